//! `aclspv test`: finds test files, runs them on several threads, and reports in their order as `cargo test` does.

pub mod file;
mod suite;
pub mod value;

use super::run::place::Place;
use crate::flags::Flags;
use crate::session::with_deep_stack;
use crate::{Error, Result, output};
use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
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
    /// Test files, or folders to search for .cl and .program_test files
    #[arg(required = true, value_name = "FILE|DIR")]
    paths: Vec<PathBuf>,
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
    let mut paths = Vec::new();
    args.paths.iter().try_for_each(|path| find_files(path, &mut paths))?;
    if paths.is_empty() {
        return Err(Error::new("no-tests", "there is no .cl or .program_test file to run"));
    }
    let mut suites = paths.iter().map(|path| Suite::read(path)).collect::<Result<Vec<_>>>()?;
    let filtered_out: usize = suites.iter_mut().map(|suite| suite.keep_matching(&args.filter)).sum();
    let total: usize = suites.iter().map(Suite::len).sum();
    output::print(&format!("\nrunning {total} test{}\n", if total == 1 { "" } else { "s" }))?;

    let mut tally = Tally::default();
    let jobs = args.jobs.or(std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
    in_order(
        &suites,
        jobs,
        |suite| suite.run(&place, flags),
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

/// Links to folders are followed only where the user names them, so that a cycle cannot form.
fn find_files(path: &Path, found: &mut Vec<PathBuf>) -> Result {
    if !path.is_dir() {
        found.push(path.into());
        return Ok(());
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut entries: Vec<_> =
        entries.map_err(|why| Error::new("unreadable-file", format!("cannot read '{}': {why}", path.display())))?;
    entries.sort();
    let is_test = |entry: &Path| entry.extension().is_some_and(|ending| ending == "cl" || ending == "program_test");
    entries.retain(|entry| if entry.is_dir() { !entry.is_symlink() } else { is_test(entry) });
    entries.iter().try_for_each(|entry| find_files(entry, found))
}

/// Does `work` on each item with `jobs` threads, and gives the results to `report` in the order of the items.
fn in_order<Item: Sync, Done: Send>(
    items: &[Item],
    jobs: usize,
    work: impl Fn(&Item) -> Done + Sync,
    mut report: impl FnMut(Done) -> Result,
) -> Result {
    let (next, work) = (&AtomicUsize::new(0), &work);
    std::thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, jobs.min(items.len())) {
            let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            let mut done = claims.map_while(move |index| Some((index, work(items.get(index)?))));
            scope.spawn(move || with_deep_stack(|| done.try_for_each(|result| sender.send(result)).is_ok()));
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, result) in results {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                report(result)?;
                due += 1;
            }
        }
        Ok(())
    })
}

fn paint(text: &str, colour: u8) -> String {
    if super::wants_colour(&std::io::stdout()) { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.into() }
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
