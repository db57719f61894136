//! Loads plug-ins from the libraries that a command line names.

use crate::{Error, Result, terminal};
use aclspv_common::Diagnostic;
use aclspv_driver::plugins::{install, refusal};
use aclspv_plugin::border::{self, Guest, Host};
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The flag that loads a library, in both commands.
pub const FLAG: &str = "load-pass-plugin";

static LIBRARIES: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// The files that were loaded.
pub fn loaded() -> Vec<PathBuf> {
    LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner).clone()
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
    aclspv_common::inputs::note(path);
    let guest = connect(path).map_err(Error::placeless)?;
    // The host's code may panic on what a plug-in's pass hands it, and that panic could not unwind past the pass.
    let outer_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| match (guest.is_running)() {
        true => give_up(guest.plugin.name, &border::describe(info)),
        false => outer_hook(info),
    }));
    LIBRARIES.lock().unwrap_or_else(PoisonError::into_inner).push(path.into());
    install(guest.plugin)
}

#[allow(unsafe_code)]
fn connect(path: &Path) -> Result<Guest, Diagnostic> {
    let refuse = |why: &dyn std::fmt::Display| refusal(&path.to_string_lossy(), why);
    let no_plugin = |_| refuse(&"it has no `export!`");
    // A bare name would be looked for among the system's libraries.
    let path = path.canonicalize().map_err(|error| refuse(&error))?;
    // SAFETY: the user chose this library to run in this process, its initialisers included.
    let library = Box::leak(Box::new(unsafe { libloading::Library::new(path) }.map_err(|error| refuse(&error))?));
    // SAFETY: in every release this symbol has this C signature, and gives a C string that is never freed.
    let theirs = unsafe {
        let fingerprint = library.get::<extern "C" fn() -> *const c_char>(b"aclspv_plugin_fingerprint");
        CStr::from_ptr(fingerprint.map_err(no_plugin)?())
    };
    let ours = border::fingerprint();
    if theirs != &*ours {
        return Err(refuse(&"it was built for another aclspv, or by another compiler")
            .help(format!("it has {}", theirs.to_string_lossy()))
            .help(format!("this is {}", ours.to_string_lossy())));
    }
    // SAFETY: equal fingerprints mean one compiler and one definition of this signature and its types.
    let connect = unsafe { library.get::<fn(Host) -> Guest>(b"aclspv_plugin_connect") }.map_err(no_plugin)?;
    Ok(connect(Host { log: tracing::dispatcher::get_default(Clone::clone), give_up }))
}

fn give_up(plugin: &str, description: &str) -> ! {
    terminal::print(Error::new(border::PANIC, format!("the plug-in '{plugin}' panicked: {description}")).diagnostics());
    std::process::exit(1)
}
