//! `aclspv test`: finds test files, runs them on several threads, and reports in their order as `cargo test` does.

pub mod file;
mod suite;
pub mod value;

use super::recipe::RecipeArgs;
use super::run::place::Place;
use crate::flags::Flags;
use crate::project::is_for_device;
use crate::source::{Source, find_files};
use crate::{Error, Result, output, parallel};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::Instant;
use suite::{Suite, Verdict};

const HELP: &str = "\
Examples:
  aclspv test kernels/
  aclspv test reduce.cl --check
  aclspv test kernels/ --backend vulkan --filter scan";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Test files, or folders to search for .cl and .program_test files [default: the recipe's]
    #[arg(value_name = "FILE|DIR")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    recipe: RecipeArgs,
    /// Run only the tests whose names contain this
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    filter: String,
    /// The number of files to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Show only the failures and the count
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    place: Place,
}

#[derive(Default)]
struct Tally {
    passed: usize,
    ignored: usize,
    failures: Vec<(String, String)>,
}

pub fn main(args: Args, flags: &Flags) -> Result {
    let start = Instant::now();
    flags.options()?;
    let place = args.place.open()?;
    let paths = match args.files.is_empty() {
        true => args.recipe.listed_files(false)?.into_iter().filter(|path| !is_host_file(path)).collect(),
        false => find_files(&args.files, &["cl", "program_test"])?,
    };
    if paths.is_empty() {
        return Err(Error::new("no-tests", "there is no .cl or .program_test file to run"));
    }
    let mut suites = paths.iter().map(|path| Suite::read(path)).collect::<Result<Vec<_>>>()?;
    let filtered_out: usize = suites.iter_mut().map(|suite| suite.keep_matching(&args.filter)).sum();
    let total: usize = suites.iter().map(Suite::len).sum();
    output::print(&format!("\nrunning {total} test{}\n", if total == 1 { "" } else { "s" }))?;

    let mut tally = Tally::default();
    parallel::in_order(
        &suites,
        args.jobs,
        |suite| suite.run(&place, &args.recipe, flags),
        |verdicts| {
            let lines: String = verdicts.into_iter().map(|(name, verdict)| tally.add(name, verdict)).collect();
            if args.quiet { Ok(()) } else { output::print(&lines) }
        },
    )?;
    output::print(&format!(
        "{}; {filtered_out} filtered out; finished in {:.2}s\n\n",
        tally.report(),
        start.elapsed().as_secs_f64()
    ))?;
    if tally.failures.is_empty() { Ok(()) } else { Err(Error::silent()) }
}

fn is_host_file(path: &Path) -> bool {
    Source::read(path).is_ok_and(|source| !is_for_device(&source))
}

fn paint(text: &str, colour: u8) -> String {
    if crate::terminal::wants_colour(&std::io::stdout()) { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.into() }
}

const RED: u8 = 31;
const GREEN: u8 = 32;
const YELLOW: u8 = 33;

impl Tally {
    /// Counts a verdict, and returns its line.
    fn add(&mut self, name: String, verdict: Verdict) -> String {
        let word = match verdict {
            Verdict::Passed => {
                self.passed += 1;
                paint("ok", GREEN)
            }
            Verdict::Ignored(why) => {
                self.ignored += 1;
                paint(&format!("ignored, {why}"), YELLOW)
            }
            Verdict::Failed(why) => {
                self.failures.push((name.clone(), why));
                paint("FAILED", RED)
            }
        };
        format!("test {name} ... {word}\n")
    }

    fn report(&self) -> String {
        let details = self.failures.iter().map(|(name, why)| format!("---- {name} ----\n{}\n\n", why.trim_end()));
        let names = self.failures.iter().map(|(name, _)| format!("    {name}\n"));
        let (details, word) = match self.failures.len() {
            0 => (String::new(), paint("ok", GREEN)),
            _ => {
                let (details, names): (String, String) = details.zip(names).unzip();
                (format!("\nfailures:\n\n{details}failures:\n{names}"), paint("FAILED", RED))
            }
        };
        let Tally { passed, ignored, failures } = self;
        format!("{details}\ntest result: {word}. {passed} passed; {} failed; {ignored} ignored", failures.len())
    }
}
