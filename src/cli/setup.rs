//! `aclspv completions` and `aclspv headers`: files that the command carries for other tools.

use crate::command::arguments::takes_flags;
use crate::flags::Flags;
use crate::{Result, output};
use aclspv_frontend::preprocess::RUNTIME_HEADERS;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  aclspv completions bash > ~/.local/share/bash-completion/completions/aclspv")]
pub struct CompletionsArgs {
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  aclspv headers include && gcc -I include -c shared.c")]
pub struct HeadersArgs {
    /// Where they go. It is made if it does not exist
    folder: PathBuf,
}

pub fn completions(args: CompletionsArgs, command: clap::Command) -> Result {
    let mut command = command.mut_subcommands(|command| match takes_flags(&command) {
        true => command.args(Flags::long_options().map(argument)),
        false => command,
    });
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "aclspv", &mut script);
    output::write("-".as_ref(), &script)
}

fn argument((name, help, choices): (&'static str, &'static str, Option<Vec<&'static str>>)) -> clap::Arg {
    let argument = clap::Arg::new(name).long(name).help(help);
    match choices {
        None => argument.action(clap::ArgAction::SetTrue),
        Some(choices) if choices.is_empty() => argument,
        Some(choices) => argument.value_parser(choices),
    }
}

pub fn headers(args: HeadersArgs) -> Result {
    let files = Vec::from_iter(RUNTIME_HEADERS.iter().map(|(name, text)| (args.folder.join(name), text.as_bytes())));
    for folder in files.iter().filter_map(|(path, _)| path.parent()) {
        std::fs::create_dir_all(folder).map_err(|error| output::failure(folder, error))?;
    }
    output::write_all(&Vec::from_iter(files.iter().map(|(path, bytes)| (&**path, *bytes))))
}
