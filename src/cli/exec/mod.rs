//! `aclspv exec`: runs an OpenCL program with aclspv as its only platform.

mod capture;
mod child;
mod summary;

use crate::source::Source;
use crate::{Error, Result, output, terminal};
use aclspv_driver::exec::scrutiny::Extras;
use aclspv_driver::exec::{self, Allowance, Choice};
use aclspv_driver::run::Candidate;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use summary::Summary;

const HELP: &str = "\
Examples:
  aclspv exec -- clinfo
  aclspv exec --device interp -- python3 script.py
  aclspv exec --check -- ./app
  aclspv exec --check --allow data-race:reduce --json faults.json -- ./app
  aclspv exec --capture blur.program_test --launch blur:3 -- ./app";

/// The first line of a file of suppressions.
const SUPPRESSIONS_VERSION: &str = "version 1";
const JOURNAL: &str = "findings";
const CAPTURED: &str = "captured";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Show this device alone: `interp`, an index in `aclspv devices`, or a part of a name [env: ACLSPV_DEVICE]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// Show the interpreter alone, with its checks on, and exit with 1 if one fails
    #[arg(long, conflicts_with = "device")]
    check: bool,
    /// Look for these too: nan, overflow, order, subgroup-size or all
    #[arg(long, value_name = "LIST", requires = "check", value_parser = extras)]
    also: Option<String>,
    /// Do not report these findings; a part may end in `*`
    #[arg(long, value_name = "CODE[:KERNEL[:LINE]]", requires = "check")]
    allow: Vec<Allowance>,
    /// A file with one such rule on each line
    #[arg(long, value_name = "FILE", requires = "check")]
    suppressions: Option<PathBuf>,
    /// Write the findings as JSON
    #[arg(long, value_name = "FILE", requires = "check")]
    json: Option<PathBuf>,
    /// Save one launch as a .program_test file, for `run`, `test` and `dap`
    #[arg(long, value_name = "FILE", value_parser = test_path)]
    capture: Option<PathBuf>,
    /// Which: the Nth of the program, or of one kernel [default: 1]
    #[arg(long, value_name = "N|KERNEL[:N]", requires = "capture")]
    launch: Option<Choice>,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    words: Vec<OsString>,
}

fn extras(list: &str) -> Result<String, String> {
    list.parse::<Extras>().map(|_| list.into())
}

fn test_path(name: &str) -> Result<PathBuf, &'static str> {
    if name.ends_with(".program_test") { Ok(name.into()) } else { Err("its name must end in .program_test") }
}

pub fn main(args: Args) -> Result {
    // A wrong device or output is refused before the program runs, which may take long.
    if let Some(device) = &args.device {
        Candidate::named(device)?;
    }
    args.json.iter().chain(&args.capture).try_for_each(|path| output::check(path))?;
    let folder = tempfile::tempdir().map_err(|why| output::failure(&std::env::temp_dir(), why))?;
    let status = run(&args, folder.path())?;
    let summary = Summary::of(&std::fs::read_to_string(folder.path().join(JOURNAL)).unwrap_or_default());
    if args.check {
        terminal::report(&summary.text());
    }
    if let Some(path) = &args.json {
        output::write(path, (serde_json::to_string_pretty(&summary).expect("it is plain data") + "\n").as_bytes())?;
    }
    if let Some(path) = &args.capture {
        save_capture(&folder.path().join(CAPTURED), path, &args.choice())?;
    }
    // `exit` runs no destructors, and the folder must go.
    drop(folder);
    std::process::exit(if summary.faults() > 0 { 1 } else { child::exit_code(status) })
}

impl Args {
    fn choice(&self) -> Choice {
        self.launch.clone().unwrap_or(Choice { kernel: None, number: 1 })
    }
}

/// The loader finds its platforms by the files in `folder`.
fn run(args: &Args, folder: &Path) -> Result<ExitStatus> {
    output::write(&folder.join("aclspv.icd"), format!("{}\n", library()?.display()).as_bytes())?;
    let mut command = Command::new(&args.words[0]);
    command.args(&args.words[1..]).env("OCL_ICD_VENDORS", folder.join("")).env_remove("OCL_ICD_FILENAMES");
    if let Some(device) = &args.device {
        command.env(aclspv_runtime::DEVICE_VARIABLE, device);
    }
    if args.check {
        let from_file = args.suppressions.as_deref().map(read_suppressions).transpose()?.unwrap_or_default();
        let rules = args.allow.iter().chain(&from_file).map(Allowance::to_string);
        let rules = Vec::from_iter(rules.chain(std::env::var(exec::ALLOW_VARIABLE))).join(",");
        command.env("ACLSPV_CHECK", "1").env(exec::JOURNAL_VARIABLE, folder.join(JOURNAL));
        command.env(exec::ALLOW_VARIABLE, rules);
        if let Some(list) = &args.also {
            command.env(exec::ALSO_VARIABLE, list);
        }
    }
    if args.capture.is_some() {
        command
            .env(exec::LAUNCH_VARIABLE, args.choice().to_string())
            .env(exec::CAPTURE_VARIABLE, folder.join(CAPTURED));
    }
    let name = args.words[0].to_string_lossy();
    child::run(&mut command).map_err(|why| Error::new("unreadable-file", format!("cannot start '{name}': {why}")))
}

fn read_suppressions(path: &Path) -> Result<Vec<Allowance>> {
    let source = Source::read(path)?;
    let text = source.text()?;
    let lines = (1..).zip(text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()));
    let rule = |(number, line): (usize, &str)| {
        let rule = if line.starts_with("version ") {
            Err(format!("this aclspv reads only {SUPPRESSIONS_VERSION}"))
        } else {
            line.parse()
        };
        rule.map_err(|why| Error::usage(format!("{}:{number}: {why}", source.name)))
    };
    lines.filter(|(_, line)| !["", SUPPRESSIONS_VERSION].contains(line)).map(rule).collect()
}

fn save_capture(folder: &Path, path: &Path, choice: &Choice) -> Result {
    let failure = |why: String| Error::new("no-capture", format!("nothing is captured: {why}"));
    let of_kernel = choice.kernel.as_ref().map(|name| format!(" of '{name}'")).unwrap_or_default();
    let missing = || failure(format!("the program has not finished a launch {}{of_kernel}", choice.number));
    let capture = capture::read(folder).ok_or_else(missing)?;
    output::write(path, capture::test_file(&capture, folder).map_err(failure)?.as_bytes())?;
    if capture.has_overlap {
        let message = "two arguments overlap in the program, but are apart in the capture";
        terminal::warn("inexact-capture", message, None);
    }
    Ok(())
}

/// The platform is beside the command in a checkout, and in `lib` beside `bin` once installed.
fn library() -> Result<PathBuf> {
    let name = format!("{DLL_PREFIX}aclspv_opencl{DLL_SUFFIX}");
    let command = std::env::current_exe().unwrap_or_default();
    let places = [command.with_file_name(&name), command.with_file_name("../lib").join(&name)];
    places.into_iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
        let message = format!("{name} is not beside this command: `scripts/install` in a checkout installs both");
        Error::new("unreadable-file", message)
    })
}
