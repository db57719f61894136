//! The plug-ins of this process. Invariant: none is ever removed or unloaded, so what they define is `'static`.

use crate::{Error, Result, cli, pipeline};
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_ir::Context;
use aclspv_ir::manager::{Pipeline, Registry, Step};
use aclspv_plugin::Plugin;
use aclspv_plugin::border::{self, Guest, Host};
use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The flag that loads a library, in both commands.
pub(super) const FLAG: &str = "load-pass-plugin";

struct Installed {
    plugins: Vec<Plugin>,
    libraries: Vec<PathBuf>,
}

static INSTALLED: Mutex<Installed> = Mutex::new(Installed { plugins: Vec::new(), libraries: Vec::new() });

fn lock() -> MutexGuard<'static, Installed> {
    INSTALLED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn installed() -> Vec<Plugin> {
    lock().plugins.clone()
}

/// The files that were loaded.
pub fn libraries() -> Vec<PathBuf> {
    lock().libraries.clone()
}

/// The built-in dialects, and those of `plugins`.
pub(super) fn context(plugins: &[Plugin]) -> Context {
    let mut cx = aclspv_dialects::context();
    plugins.iter().flat_map(|plugin| plugin.dialects).for_each(|&&dialect| cx.register(dialect));
    cx
}

pub(super) fn registry(plugins: &[Plugin], options: &Options) -> Registry {
    let built_in = aclspv_passes::all().chain(aclspv_backend::PASSES);
    let passes = built_in.chain(plugins.iter().flat_map(|plugin| plugin.passes)).collect();
    let mut pipelines = pipeline::named(options);
    for (point, text) in plugins.iter().flat_map(|plugin| plugin.additions).filter(|(_, text)| !text.is_empty()) {
        for named in pipelines.iter_mut().filter(|named| named.name == point.name()) {
            named.text = if named.text.is_empty() { (*text).into() } else { format!("{},{text}", named.text).into() };
        }
    }
    Registry { passes, pipelines }
}

fn refusal(name: &str, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("invalid-plugin", Loc::UNKNOWN, format!("cannot use the plug-in '{name}': {why}"))
}

pub fn install(plugin: Plugin) -> Result {
    let mut installed = lock();
    let all = [&installed.plugins[..], &[plugin]].concat();
    let (mut cx, registry) = (context(&all), registry(&all, &Options::default()));
    let repeated = first_repeat(all.iter().map(|plugin| plugin.name))
        .or_else(|| first_repeat(registry.names()))
        .or_else(|| first_repeat(cx.all_dialects().map(|dialect| dialect.name)));
    if let Some(name) = repeated {
        return Err(Error::placeless(refusal(plugin.name, format!("the name '{name}' is taken"))));
    }
    for (point, _) in plugin.additions {
        if let Err(error) = Pipeline::parse(&mut cx, &registry, point.name()) {
            let mut refused = refusal(plugin.name, error.message);
            (refused.loc, refused.notes) = (error.loc, error.notes);
            return Err(Error { diagnostics: vec![cx.sources.report(&refused)] });
        }
    }
    installed.plugins = all;
    Ok(())
}

fn first_repeat<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.find(|&name| !seen.insert(name))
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
    let guest = connect(path).map_err(Error::placeless)?;
    // The host's code may panic on what a plug-in's pass hands it, and that panic could not unwind past the pass.
    let outer_hook = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |info| match (guest.is_running)() {
        true => give_up(guest.plugin.name, &border::describe(info)),
        false => outer_hook(info),
    }));
    lock().libraries.push(path.into());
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
    cli::print(Error::new(border::PANIC, format!("the plug-in '{plugin}' panicked: {description}")).diagnostics());
    std::process::exit(1)
}

/// A pass does not know which plug-in it is from, so the message of its panic is completed here.
pub(super) fn name_culprit(plugins: &[Plugin], step: &Step, diagnostics: &mut [Diagnostic]) {
    let pass = step.def.name;
    for plugin in plugins.iter().filter(|plugin| plugin.passes.iter().any(|own| own.name == pass)) {
        for panic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == border::PANIC) {
            panic.message = format!("the plug-in '{}' panicked in its pass '{pass}': {}", plugin.name, panic.message);
        }
    }
}
