//! `aclspv check`: the diagnostics of files on each of their sides, with no output.

use super::recipe::RecipeArgs;
use crate::flags::Flags;
use crate::source::Source;
use crate::{Diagnostic, Error, Result, Side, output};
use aclspv_frontend::preprocess::Disk;
use indexmap::IndexSet;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  aclspv check blur.cl -DRADIUS=3
  aclspv check shared.c --side device --message-format json
  aclspv check                  every file of the nearest aclspv.toml")]
pub struct Args {
    /// Source files; - is standard input [default: the recipe's]
    files: Vec<PathBuf>,
    /// Analyse this side alone
    #[arg(long, value_parser = ["host", "device"])]
    side: Option<String>,
    #[command(flatten)]
    recipe: RecipeArgs,
    #[command(flatten)]
    messages: MessageFormat,
}

#[derive(Clone, clap::Args)]
pub struct MessageFormat {
    /// Text on standard error, or one JSON object a line on standard output
    #[arg(long, value_name = "FORMAT", value_parser = ["human", "json"], default_value = "human")]
    message_format: String,
}

impl MessageFormat {
    pub fn is_json(&self) -> bool {
        self.message_format == "json"
    }

    /// Shows the warnings or the errors of a command.
    pub fn show(&self, outcome: Result<Vec<Diagnostic>>) -> Result {
        if !self.is_json() || outcome.as_ref().is_err_and(Error::is_usage) {
            return outcome.map(|warnings| crate::terminal::print(&warnings));
        }
        let diagnostics = outcome.as_deref().unwrap_or_else(Error::diagnostics);
        let line = |diagnostic| serde_json::to_string(diagnostic).expect("a diagnostic is plain data") + "\n";
        output::print(&diagnostics.iter().map(line).collect::<String>())?;
        outcome.map(drop).map_err(|_| Error::silent())
    }
}

pub fn main(args: Args, flags: &Flags) -> Result {
    args.messages.show(check_all(&args, flags))
}

fn check_all(args: &Args, flags: &Flags) -> Result<Vec<Diagnostic>> {
    let paths = match args.files.is_empty() {
        true => args.recipe.listed_files(true)?,
        false => IndexSet::from_iter(args.files.iter().cloned()),
    };
    let found = paths.iter().flat_map(|path| check(path, args, flags).unwrap_or_else(|error| error.diagnostics));
    Error::if_any(without_repeats(found.collect()))
}

fn check(path: &Path, args: &Args, flags: &Flags) -> Result<Vec<Diagnostic>> {
    let source = Source::read(path)?;
    let side = args.side.as_ref().map(|side| if side == "host" { Side::Host } else { Side::Device });
    Ok(args.recipe.plan(&source, flags, side)?.analyse(&source, &Disk)?.0)
}

/// Files that share a header would each report its faults.
pub fn without_repeats(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut seen = HashSet::new();
    diagnostics.retain(|each| seen.insert((each.code.clone(), each.location.clone(), each.message.clone())));
    diagnostics
}
