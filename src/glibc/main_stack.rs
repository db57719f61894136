//! Tells where the main thread's stack is. Rust's runtime and `stacker` both ask at the start, and glibc reads all of
//! `/proc/self/maps` for each answer, which is a thirtieth of a small compile.

use libc::{c_int, pthread_attr_t, pthread_t};
use std::ffi::CStr;
use std::ops::Range;

// A library that is loaded later must still get the system's.
std::arch::global_asm!(".hidden pthread_getattr_np");

type Query = unsafe extern "C" fn(pthread_t, *mut pthread_attr_t) -> c_int;

/// # Safety
/// `thread` is alive, and `attributes` may be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn pthread_getattr_np(thread: pthread_t, attributes: *mut pthread_attr_t) -> c_int {
    // SAFETY: the arguments are the caller's, and every glibc has a function of this name and type.
    unsafe {
        let is_main = thread == libc::pthread_self() && libc::syscall(libc::SYS_gettid) as u32 == std::process::id();
        let Some(stack) = is_main.then(addresses).flatten() else {
            let glibcs: Query = std::mem::transmute(libc::dlsym(libc::RTLD_NEXT, c"pthread_getattr_np".as_ptr()));
            return glibcs(thread, attributes);
        };
        libc::pthread_attr_init(attributes);
        libc::pthread_attr_setstack(attributes, stack.start as *mut _, stack.len())
    }
}

/// Linux puts the program's path at the very top of the stack. A stack with no limit has no known bottom.
fn addresses() -> Option<Range<usize>> {
    // SAFETY: these only read facts about the process, and the path stays where Linux put it.
    unsafe {
        let (path, page) = (libc::getauxval(libc::AT_EXECFN) as usize, libc::getauxval(libc::AT_PAGESZ) as usize);
        let length = (path != 0).then(|| CStr::from_ptr(path as *const _).count_bytes())?;
        let top = (path + length).next_multiple_of(page);
        let mut limit = std::mem::zeroed();
        libc::getrlimit(libc::RLIMIT_STACK, &mut limit);
        Some(top.checked_sub(limit.rlim_cur as usize / page * page)?..top)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_stack_is_where_linux_lists_it() {
        let read = |name| std::fs::read_to_string(format!("/proc/self/{name}")).unwrap();
        let (maps, limits) = (read("maps"), read("limits"));
        let top = maps.lines().find(|line| line.ends_with("[stack]")).and_then(|line| line.split(['-', ' ']).nth(1));
        let top = usize::from_str_radix(top.unwrap(), 16).unwrap();
        let size = limits.lines().find_map(|line| line.strip_prefix("Max stack size")?.split_whitespace().next());
        assert_eq!(super::addresses(), size.unwrap().parse::<usize>().ok().map(|size| top - size..top));
    }
}
