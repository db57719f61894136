//! `aclspv exec`: runs an OpenCL program with aclspv as its only platform.

use crate::{Error, Result, output};
use aclspv_driver::run::Candidate;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

const HELP: &str = "\
Examples:
  aclspv exec -- clinfo
  aclspv exec --device interp -- python3 script.py
  aclspv exec --check -- ./app";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Show this device alone: `interp`, an index in `aclspv devices`, or a part of a name [env: ACLSPV_DEVICE]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// Show the interpreter alone, with its checks on, and exit with 1 if one fails
    #[arg(long, conflicts_with = "device")]
    check: bool,
    /// The program and its arguments
    #[arg(last = true, required = true, value_name = "PROGRAM")]
    words: Vec<OsString>,
}

pub fn main(args: Args) -> Result {
    args.device.as_deref().map(Candidate::named).transpose()?;
    let folder = tempfile::tempdir().map_err(|why| output::failure(&std::env::temp_dir(), why))?;
    let status = run(&args, folder.path())?;
    let has_findings = folder.path().join("findings").exists();
    drop(folder);
    std::process::exit(if has_findings { 1 } else { exit_code(status) })
}

/// The loader finds its platforms by the files in `folder`.
fn run(args: &Args, folder: &Path) -> Result<ExitStatus> {
    output::write(&folder.join("aclspv.icd"), format!("{}\n", library()?.display()).as_bytes())?;
    let mut command = Command::new(&args.words[0]);
    command.args(&args.words[1..]).env("OCL_ICD_VENDORS", folder.join("")).env_remove("OCL_ICD_FILENAMES");
    command.envs(args.device.iter().map(|device| ("ACLSPV_DEVICE", device)));
    if args.check {
        command.env("ACLSPV_CHECK", "1").env("ACLSPV_FINDINGS", folder.join("findings"));
    }
    let name = args.words[0].to_string_lossy();
    command.status().map_err(|why| Error::new("unreadable-file", format!("cannot start '{name}': {why}")))
}

/// The platform is beside the command in a checkout, and in `lib` beside `bin` once installed.
fn library() -> Result<PathBuf> {
    let (name, command) =
        (format!("{DLL_PREFIX}aclspv_opencl{DLL_SUFFIX}"), std::env::current_exe().unwrap_or_default());
    let places = [command.with_file_name(&name), command.with_file_name("../lib").join(&name)];
    places.into_iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
        let message = format!("{name} is not beside this command: `scripts/install` in a checkout installs both");
        Error::new("unreadable-file", message)
    })
}

/// A signal counts as in a shell.
fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
