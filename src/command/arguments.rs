//! Reads a command line. Compile options are taken out first, since clap cannot read clang's forms; clap reads the rest.
//! Only the subcommand in use is built, unless help or an ambiguous word needs more.

use super::logging;
use crate::Result;
use crate::flags::{self, Flags};
use crate::libraries;
use crate::session::Stage;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ErrorKind};
use clap::{Arg, Command};
use std::cell::LazyCell;
use std::ffi::OsString;

/// `None` where the arguments asked for the help or the version.
pub fn parse<Args: clap::Parser>(words: &[OsString]) -> Result<Option<(Args, Flags)>> {
    let lazy_command = || Args::command().args_override_self(true).arg(libraries::argument());
    let own_options = LazyCell::new(|| own_options(&built(lazy_command()), words));
    let has_value = |word: &str| own_options.iter().any(|(spelling, has_value)| *has_value && spelling == word);
    let (own, rest) = words.split_at(words.iter().position(|word| word == "--").unwrap_or(words.len()));
    let (flags, others) = Flags::split(own.iter().map(respell).chain(rest.iter().cloned()), has_value)?;

    let wants_help = own.iter().any(|word| word == "--help" || word == "-h" || word == "help");
    let command = if wants_help { with_flags_in_help(built(lazy_command())) } else { lazy_command() };
    let read = |mut matches| Ok((libraries::requested(&matches), Args::from_arg_matches_mut(&mut matches)?));
    let error = match command.try_get_matches_from(&others).and_then(read) {
        Ok((paths, args)) => {
            logging::start()?;
            return paths.iter().try_for_each(|path| libraries::load(path)).map(|()| Some((args, flags)));
        }
        Err(error) => error,
    };
    let culprit = error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
    if error.kind() == ErrorKind::UnknownArgument && culprit.starts_with('-') {
        // Of a word with one dash, clap names only the first letter that it does not know.
        let is_cluster = |word: &str| !word.starts_with("--") && word.starts_with('-') && word.contains(&culprit[1..]);
        let word = others.iter().filter_map(|word| word.to_str()).find(|word| is_cluster(word));
        return Err(flags::unknown_option(
            word.unwrap_or(&culprit),
            own_options.iter().map(|(spelling, _)| &**spelling),
        ));
    }
    _ = error.print();
    if error.use_stderr() { std::process::exit(error.exit_code()) } else { Ok(None) }
}

fn built(mut command: Command) -> Command {
    command.build();
    command
}

/// Each spelling of an option of the subcommand in use, and whether it takes a value.
fn own_options(command: &Command, words: &[OsString]) -> Vec<(String, bool)> {
    let active = words.iter().skip(1).find_map(|word| command.find_subcommand(word)).unwrap_or(command);
    let spellings = |option: &Arg| {
        let both =
            [option.get_long().map(|name| format!("--{name}")), option.get_short().map(|letter| format!("-{letter}"))];
        let has_value = option.get_action().takes_values();
        both.into_iter().flatten().map(move |spelling| (spelling, has_value))
    };
    active.get_arguments().flat_map(spellings).collect()
}

/// The options of `compile` that clang spells with one dash.
fn respell(word: &OsString) -> OsString {
    match word.to_str().and_then(|word| word.split_at_checked(3)) {
        Some(("-MD", "") | ("-MM", "D")) => "--MD".into(),
        Some(("-MP", "")) => "--MP".into(),
        Some((name @ ("-MF" | "-MT"), "")) => format!("-{name}").into(),
        Some((name @ ("-MF" | "-MT"), value)) => format!("-{name}={value}").into(),
        _ => word.clone(),
    }
}

/// Reads `--stage`. It is not derived, which would put clap in the library's API.
pub fn stage() -> impl TypedValueParser<Value = Stage> {
    PossibleValuesParser::new(["cl", "ssa", "spirv"]).map(|name| match name.as_str() {
        "cl" => Stage::Cl,
        "ssa" => Stage::Ssa,
        _ => Stage::Spirv,
    })
}

pub fn takes_flags(command: &Command) -> bool {
    !["completions", "devices", "exec", "headers", "help"].contains(&command.get_name())
}

fn with_flags_in_help(command: Command) -> Command {
    if !takes_flags(&command) {
        return command;
    }
    if command.has_subcommands() {
        return command.mut_subcommands(with_flags_in_help);
    }
    let examples = command.get_after_help().map(|text| format!("\n{text}")).unwrap_or_default();
    command.after_help(Flags::help() + &examples)
}
