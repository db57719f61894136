//! The `aclspv` command: its subcommands, and what they share.

mod arguments;
mod build;
mod check;
mod compile;
mod devices;
mod reflect;
pub mod run;
mod setup;
pub mod test;

use crate::flags::Flags;
use crate::{Diagnostic, Result};
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

#[derive(clap::Parser)]
#[command(name = "aclspv", version, defer = true, about = "Compiles OpenCL C to SPIR-V, and runs it")]
#[command(after_help = "Examples:
  aclspv compile saxpy.cl -o saxpy.spv --reflect saxpy.json
  aclspv check saxpy.cl -DN=4 -Werror
  aclspv test tests/ --backend vulkan

`aclspv COMMAND --help` lists a command's options.
Exit status: 0 on success, 1 if the input was refused or a run failed, 2 for wrong usage.")]
enum Command {
    /// Compile a file to a validated SPIR-V module
    Compile(Box<compile::Args>),
    /// Report the errors and warnings of files, on the host and the device side
    Check(check::Args),
    /// Build the modules that aclspv.toml lists
    Build(build::Args),
    /// Show the kernels and bindings of a module
    Reflect(reflect::Args),
    /// Run a kernel on the interpreter or on Vulkan
    Run(Box<run::Args>),
    /// Run kernel tests in the format of piglit's program tester
    Test(test::Args),
    /// List the Vulkan devices, or write the profile of one
    Devices(devices::Args),
    /// Serve an editor over the Language Server Protocol
    #[command(
        after_help = "Example:\n  aclspv lsp -I include --target webgpu    with options after those of any aclspv.toml"
    )]
    Lsp {
        /// Accepted for editors that pass it: this is the only transport
        #[arg(long)]
        stdio: bool,
    },
    /// Write the runtime headers to a folder, for gcc and clang or to adapt them
    Headers(setup::HeadersArgs),
    /// Print the completions for a shell
    Completions(setup::CompletionsArgs),
}

pub fn main() -> ExitCode {
    run_command(|command, flags| match command {
        Command::Compile(args) => compile::main(*args, flags),
        Command::Check(args) => check::main(args, flags),
        Command::Build(args) => build::main(args, flags),
        Command::Reflect(args) => reflect::main(args, flags),
        Command::Run(args) => run::main(*args, flags),
        Command::Test(args) => test::main(args, flags),
        Command::Devices(args) => devices::main(args),
        Command::Lsp { .. } => crate::lsp::serve(flags),
        Command::Headers(args) => setup::headers(args),
        Command::Completions(args) => setup::completions(args, <Command as clap::CommandFactory>::command()),
    })
}

/// Reads the process's arguments, runs `command` on them, and reports its failure.
pub fn run_command<Args: clap::Parser>(command: impl FnOnce(Args, &Flags) -> Result) -> ExitCode {
    survive_file_size_limit();
    aclspv_common::inputs::protect();
    let outcome = arguments::parse(&Vec::from_iter(std::env::args_os())).and_then(|parsed| match parsed {
        Some((args, flags)) => aclspv_common::with_deep_stack(|| command(args, &flags)),
        None => Ok(()),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    print(error.diagnostics());
    ExitCode::from(if error.is_usage() { 2 } else { 1 })
}

/// Writes diagnostics to standard error.
pub fn print(diagnostics: &[Diagnostic]) {
    let is_coloured = !diagnostics.is_empty() && wants_colour(&std::io::stderr());
    let render = |diagnostic| if is_coloured { format!("{diagnostic:#}\n") } else { format!("{diagnostic}\n") };
    // With standard error gone, there is nowhere left to complain.
    _ = std::io::stderr().write_all(diagnostics.iter().map(render).collect::<String>().as_bytes());
}

/// Follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn wants_colour(stream: &dyn IsTerminal) -> bool {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let is_forced = variable("CLICOLOR_FORCE").is_some_and(|value| value != "0");
    variable("NO_COLOR").is_none()
        && (is_forced || stream.is_terminal() && variable("TERM").is_none_or(|term| term != "dumb"))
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
