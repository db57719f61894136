//! The `aclspv` command, and its subcommands.

mod build;
mod check;
mod compile;
mod dap;
mod devices;
mod exec;
mod recipe;
mod reflect;
pub mod run;
mod setup;
pub mod test;

use crate::command::run_command;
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
    /// Run an OpenCL program with aclspv as its only platform
    Exec(exec::Args),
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
    /// Debug a kernel step by step in an editor, over the Debug Adapter Protocol
    #[command(after_help = "Example:\n  aclspv dap -I include    with options before those of each launch")]
    Dap,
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
        Command::Exec(args) => exec::main(args),
        Command::Devices(args) => devices::main(args),
        Command::Lsp { .. } => crate::lsp::serve(flags),
        Command::Dap => dap::serve(flags),
        Command::Headers(args) => setup::headers(args),
        Command::Completions(args) => setup::completions(args, <Command as clap::CommandFactory>::command()),
    })
}
