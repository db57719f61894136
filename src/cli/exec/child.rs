//! Runs the user's program. A signal ends that program and not this one, which must still write its reports.

use std::io;
use std::process::{Command, ExitStatus};

#[cfg(not(unix))]
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    command.status()
}

#[cfg(unix)]
#[allow(unsafe_code)]
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
    static CHILD: AtomicI32 = AtomicI32::new(0);
    static PENDING: AtomicI32 = AtomicI32::new(0);

    /// Ctrl-C reaches the program by itself. `kill` and `timeout` reach only this process.
    extern "C" fn pass_on(signal: libc::c_int) {
        match CHILD.load(SeqCst) {
            _ if signal == libc::SIGINT => {}
            0 => PENDING.store(signal, SeqCst),
            // SAFETY: `kill` may be called in a signal handler.
            child => _ = unsafe { libc::kill(child, signal) },
        }
    }

    for signal in [libc::SIGINT, libc::SIGTERM] {
        // SAFETY: the handler uses only atomics and `kill`. A signal that was ignored stays so, for the program too.
        unsafe {
            if libc::signal(signal, pass_on as *const () as libc::sighandler_t) == libc::SIG_IGN {
                libc::signal(signal, libc::SIG_IGN);
            }
        }
    }
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, SeqCst);
    if let signal @ 1.. = PENDING.load(SeqCst) {
        pass_on(signal);
    }
    let status = child.wait();
    CHILD.store(0, SeqCst);
    status
}

/// A program that a signal has ended gives 128 plus its number, as in a shell.
pub fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
