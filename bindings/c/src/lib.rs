//! The C interface, as `include/aclspv_compiler.h` declares and documents it.
//! Invariant: no panic crosses into C, and a null pointer is a message and not a crash.

#![allow(unsafe_code, reason = "this crate is the boundary with C")]

use aclspv_driver::{Compiler, Module};
use std::ffi::{CStr, CString, c_char};
use std::ptr::null;

#[repr(C)]
pub struct File {
    name: *const c_char,
    text: *const u8,
    size: usize,
}

/// `aclspv_result`. C sees only the fields before `owned`, and they point into it.
#[repr(C)]
pub struct Compiled {
    words: *const u32,
    word_count: usize,
    reflection: *const c_char,
    messages: *const c_char,
    owned: (Option<(Module, CString)>, CString),
}

/// # Safety
/// Each pointer is null, or valid for what the header says of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aclspv_compile(files: *const File, count: usize, options: *const c_char) -> *mut Compiled {
    // SAFETY: the caller's promise.
    let (files, options) = unsafe {
        let files: Vec<_> =
            slice(files, count).iter().map(|file| (text(file.name), slice(file.text, file.size))).collect();
        (files, text(options))
    };
    let outcome = std::panic::catch_unwind(|| compile(&files, &options));
    let (module, messages) = match outcome.unwrap_or_else(|_| Err("error: aclspv failed, which is a bug\n".into())) {
        Ok(module) => {
            let warnings = module.warnings().iter().map(|warning| format!("{warning}\n")).collect();
            let reflection = c_string(module.reflection().to_json());
            (Some((module, reflection)), warnings)
        }
        Err(messages) => (None, messages),
    };
    let messages = c_string(messages);
    let (words, word_count, reflection) = module.as_ref().map_or((null(), 0, null()), |(module, reflection)| {
        (module.words().as_ptr(), module.words().len(), reflection.as_ptr())
    });
    Box::into_raw(Box::new(Compiled {
        words,
        word_count,
        reflection,
        messages: messages.as_ptr(),
        owned: (module, messages),
    }))
}

/// # Safety
/// `result` is null, or came from [`aclspv_compile`] and has not been freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aclspv_free_result(result: *mut Compiled) {
    if !result.is_null() {
        // SAFETY: the caller's promise.
        drop(unsafe { Box::from_raw(result) });
    }
}

fn compile(files: &[(String, &[u8])], options: &str) -> Result<Module, String> {
    let ((name, source), headers) = files.split_first().ok_or("error: there is no file to compile\n")?;
    let compiler = headers.iter().fold(Compiler::new(), |compiler, (name, text)| compiler.header(name, *text));
    compiler.flags(options).and_then(|compiler| compiler.compile(name, source)).map_err(|error| format!("{error}\n"))
}

/// A message may quote a source line that holds a zero.
fn c_string(text: String) -> CString {
    CString::new(text.replace('\0', "\u{FFFD}")).unwrap_or_default()
}

unsafe fn slice<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise.
    if start.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

unsafe fn text(start: *const c_char) -> String {
    // SAFETY: the caller's promise.
    if start.is_null() { String::new() } else { unsafe { CStr::from_ptr(start) }.to_string_lossy().into() }
}
