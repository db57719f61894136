//! Opens the libraries that hold plug-ins. Each is opened once, and stays open.

use crate::plugins::refusal;
use aclspv_common::Diagnostic;
use aclspv_device::lock;
use aclspv_plugin::Plugin;
use aclspv_plugin::border::{self, Guest};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};

/// By their canonical paths.
static OPEN: Mutex<Vec<(PathBuf, Plugin)>> = Mutex::new(Vec::new());

/// Once it is set, no further library is opened. An editor opens folders that its user may not trust.
pub static IS_SEALED: AtomicBool = AtomicBool::new(false);

/// How a command reports a plug-in's panic that nothing can catch, and ends. Without it, the process aborts.
pub static LAST_RESORT: OnceLock<fn(&str, &str) -> !> = OnceLock::new();

/// Gives the library's canonical path, and its plug-in.
pub fn open(path: &Path) -> Result<(PathBuf, Plugin), Diagnostic> {
    aclspv_common::inputs::note(path);
    // A bare name would be looked for among the system's libraries.
    let whole = path.canonicalize().map_err(|error| refusal(&path.to_string_lossy(), error))?;
    let mut open = lock(&OPEN);
    if let Some(known) = open.iter().find(|(known, _)| *known == whole) {
        return Ok(known.clone());
    } else if IS_SEALED.load(Relaxed) {
        let why = "the language server runs only the plug-ins that its own command line names with --plugin";
        return Err(refusal(&path.to_string_lossy(), why));
    }
    let guest = connect(&path.to_string_lossy(), &whole)?;
    // The host's code may panic on what a plug-in's pass hands it, and that panic could not unwind past the pass.
    let outer_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| match (guest.is_running)() {
        true => give_up(guest.plugin.name, &border::describe(info)),
        false => outer_hook(info),
    }));
    open.push((whole.clone(), guest.plugin));
    Ok((whole, guest.plugin))
}

#[cfg(target_family = "wasm")]
fn connect(name: &str, _: &Path) -> Result<Guest, Diagnostic> {
    Err(refusal(name, "WebAssembly cannot load a library").help("link the plug-in into the program"))
}

#[cfg(not(target_family = "wasm"))]
#[allow(unsafe_code)]
fn connect(name: &str, path: &Path) -> Result<Guest, Diagnostic> {
    use std::ffi::{CStr, c_char};
    let refuse = |why: &dyn std::fmt::Display| refusal(name, why);
    let no_plugin = |_| refuse(&"it has no `export!`");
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
    let connect = unsafe { library.get::<fn(border::Host) -> Guest>(b"aclspv_plugin_connect") }.map_err(no_plugin)?;
    Ok(connect(border::Host { log: tracing::dispatcher::get_default(Clone::clone), give_up }))
}

fn give_up(plugin: &str, description: &str) -> ! {
    if let Some(report) = LAST_RESORT.get() {
        report(plugin, description);
    }
    eprintln!("aclspv: the plug-in '{plugin}' panicked: {description}");
    std::process::abort()
}
