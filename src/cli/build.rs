//! `aclspv build`: the modules of the project's recipe.

use super::check::MessageFormat;
use crate::flags::Flags;
use crate::project::{self, Mode, Outcome, Recipe};
use crate::{Error, Result, terminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  aclspv build                  build what changed, by the nearest aclspv.toml
  aclspv build --config web -O1
  aclspv build --verify         fail unless the outputs on disk are what the sources give")]
pub struct Args {
    /// The recipe or its folder [default: the nearest aclspv.toml]
    recipe: Option<PathBuf>,
    /// Build this configuration alone
    #[arg(long, value_name = "NAME")]
    config: Option<String>,
    /// Rebuild in memory, and fail unless the outputs on disk are byte-identical
    #[arg(long)]
    verify: bool,
    /// Build the modules that did not change, too
    #[arg(long, conflicts_with = "verify")]
    force: bool,
    /// Modules built at once [default: one a core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Print diagnostics only
    #[arg(short, long)]
    quiet: bool,
    #[command(flatten)]
    messages: MessageFormat,
}

pub fn main(args: Args, flags: &Flags) -> Result {
    args.messages.show(build(&args, flags))
}

fn build(args: &Args, flags: &Flags) -> Result<Vec<crate::Diagnostic>> {
    let recipe = Recipe::open(args.recipe.as_deref())?;
    let mode = match (args.verify, args.force) {
        (true, _) => Mode::Verify,
        (_, true) => Mode::All,
        _ => Mode::Changed,
    };
    let mut diagnostics = Vec::new();
    let report = |path: PathBuf, outcome: Result<Outcome>| {
        let (word, found) = match outcome {
            Ok(Outcome::Done(warnings)) => (if args.verify { "verified" } else { "built" }, warnings),
            Ok(Outcome::Fresh) => ("fresh", Vec::new()),
            Ok(Outcome::Removed) => ("removed", Vec::new()),
            Ok(Outcome::NotForDevice) => return,
            Err(error) => ("failed", error.diagnostics),
        };
        diagnostics.extend(found);
        if !args.quiet {
            terminal::report(&format!("{word:>8} {}\n", path.display()));
        }
    };
    project::build(&recipe, recipe.select(args.config.as_deref())?, flags, mode, args.jobs, report)?;
    Error::if_any(super::check::without_repeats(diagnostics))
}
