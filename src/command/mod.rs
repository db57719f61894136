//! What both commands do around their own work: read the command line, start the log, and report a failure.

pub mod arguments;
mod logging;

use crate::Result;
use crate::flags::Flags;
use crate::terminal::print;
use std::process::ExitCode;

/// Reads the process's arguments, runs `command` on them, and reports its failure.
pub fn run_command<Args: clap::Parser>(command: impl FnOnce(Args, &Flags) -> Result) -> ExitCode {
    survive_file_size_limit();
    aclspv_common::inputs::protect();
    crate::libraries::report_panics();
    let outcome = aclspv_common::with_deep_stack(|| {
        let parsed = arguments::parse(&Vec::from_iter(std::env::args_os()))?;
        parsed.map_or(Ok(()), |(args, flags)| command(args, &flags))
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    print(error.diagnostics());
    ExitCode::from(if error.is_usage() { 2 } else { 1 })
}

/// Makes a write past `ulimit -f` fail like one to a full disk, where it would kill the process.
fn survive_file_size_limit() {
    #[cfg(unix)]
    #[allow(unsafe_code)]
    // SAFETY: ignoring a signal installs no handler, so no code of ours runs in signal context.
    unsafe {
        libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
    }
}
