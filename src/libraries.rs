//! Loads plug-ins from the libraries that a command line names.

use crate::{Error, Result, terminal};
use aclspv_device::lock;
use aclspv_driver::{libraries, plugins};
use aclspv_plugin::border;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// The flag that loads a library, in both commands.
pub const FLAG: &str = "load-pass-plugin";

static LIBRARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files that were loaded.
pub fn loaded() -> Vec<PathBuf> {
    lock(&LIBRARIES).clone()
}

pub fn argument() -> clap::Arg {
    let argument = clap::Arg::new(FLAG).long(FLAG).value_name("LIBRARY").value_parser(clap::value_parser!(PathBuf));
    let argument = argument.alias("load-dialect-plugin").action(clap::ArgAction::Append).global(true);
    argument.help("Load passes and dialects from a plug-in; may repeat").help_heading("Plug-ins")
}

pub fn requested(matches: &clap::ArgMatches) -> Vec<PathBuf> {
    matches.get_many(FLAG).into_iter().flatten().cloned().collect()
}

/// Opens a library, and installs its plug-in.
pub fn load(path: &Path) -> Result {
    let (_, plugin) = libraries::open(path).map_err(Error::placeless)?;
    lock(&LIBRARIES).push(path.into());
    plugins::install(plugin)
}

/// Makes a plug-in's panic end the command like any other error.
pub fn report_panics() {
    _ = libraries::LAST_RESORT.set(give_up);
}

fn give_up(plugin: &str, description: &str) -> ! {
    terminal::print(Error::new(border::PANIC, format!("the plug-in '{plugin}' panicked: {description}")).diagnostics());
    std::process::exit(1)
}
