//! The `aclspv` command: its subcommands, and what they share.
//! Compile options are taken out of the arguments first, since clap cannot read clang's forms. clap reads the rest.

mod build;
mod check;
mod compile;
mod devices;
mod reflect;
pub mod run;
mod setup;
pub mod test;

use crate::flags::{self, Flags};
use crate::opt::{logging, plugins};
use crate::{Diagnostic, Result};
use clap::error::{ContextKind, ErrorKind};
use std::ffi::OsString;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

#[derive(clap::Parser)]
#[command(name = "aclspv", version, about = "Compiles OpenCL C to SPIR-V, and runs it")]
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
    let outcome = parse(std::env::args_os().collect()).and_then(|parsed| match parsed {
        Some((args, flags)) => crate::session::with_deep_stack(|| command(args, &flags)),
        None => Ok(()),
    });
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    print(error.diagnostics());
    ExitCode::from(if error.is_usage() { 2 } else { 1 })
}

/// `None` where the arguments asked for the help or the version.
fn parse<Args: clap::Parser>(words: Vec<OsString>) -> Result<Option<(Args, Flags)>> {
    let mut command = Args::command().args_override_self(true).arg(plugins::argument());
    if words.iter().any(|word| word == "--help" || word == "-h" || word == "help") {
        command = with_flags_in_help(command);
    }
    let active = words.iter().skip(1).find_map(|word| command.find_subcommand(word)).unwrap_or(&command);
    let spellings = |only_valued: bool| {
        let arguments =
            active.get_arguments().filter(move |argument| !only_valued || argument.get_action().takes_values());
        let short = |argument: &clap::Arg| argument.get_short().map(|letter| format!("-{letter}"));
        arguments
            .flat_map(move |argument| [argument.get_long().map(|name| format!("--{name}")), short(argument)])
            .flatten()
    };
    let has_value = |word: &str| word.starts_with('-') && spellings(true).any(|known| known == word);
    let (flags, others) = Flags::split(words.into_iter().map(respell), has_value)?;
    let known: Vec<String> = spellings(false).collect();
    let read = |mut matches| Ok((plugins::requested(&matches), Args::from_arg_matches_mut(&mut matches)?));
    let error = match command.try_get_matches_from_mut(&others).and_then(read) {
        Ok((libraries, args)) => {
            logging::start()?;
            return libraries.iter().try_for_each(|path| plugins::load(path)).map(|()| Some((args, flags)));
        }
        Err(error) => error,
    };
    let culprit = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    if error.kind() == ErrorKind::UnknownArgument && culprit.starts_with('-') {
        let word = others.iter().filter_map(|word| word.to_str()).find(|word| word.starts_with(&culprit));
        return Err(flags::unknown_option(word.unwrap_or(&culprit), known.iter().map(String::as_str)));
    }
    _ = error.print();
    if error.use_stderr() { std::process::exit(error.exit_code()) } else { Ok(None) }
}

/// The options of `compile` that clang spells with one dash.
fn respell(word: OsString) -> OsString {
    match word.to_str().and_then(|word| word.split_at_checked(3)) {
        Some(("-MD", "") | ("-MM", "D")) => "--MD".into(),
        Some(("-MP", "")) => "--MP".into(),
        Some((name @ ("-MF" | "-MT"), "")) => format!("-{name}").into(),
        Some((name @ ("-MF" | "-MT"), value)) => format!("-{name}={value}").into(),
        _ => word,
    }
}

fn takes_flags(command: &clap::Command) -> bool {
    !["completions", "devices", "headers"].contains(&command.get_name())
}

fn with_flags_in_help(command: clap::Command) -> clap::Command {
    if command.has_subcommands() {
        return command.mut_subcommands(with_flags_in_help);
    }
    if !takes_flags(&command) {
        return command;
    }
    let examples = command.get_after_help().map(|text| format!("\n{text}")).unwrap_or_default();
    command.after_help(Flags::help() + &examples)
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
