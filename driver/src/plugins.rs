//! The plug-ins of this process, and those of one compile.
//! Invariant: none is ever removed or unloaded, so what they define is `'static`.

use crate::{Error, Result, libraries, pipeline};
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_device::lock;
use aclspv_dialects::raw::Description;
use aclspv_ir::Context;
use aclspv_ir::manager::{Pipeline, Registry, Step};
use aclspv_plugin::{Plugin, border};
use std::ptr;
use std::sync::Mutex;

/// The plug-ins that every compile of this process has.
static INSTALLED: Mutex<Vec<Plugin>> = Mutex::new(Vec::new());
/// Every plug-in that a compile's options have named. Options hold indices into this list.
static KNOWN: Mutex<Vec<Plugin>> = Mutex::new(Vec::new());

const INVALID: &str = "invalid-plugin";

/// The number by which options name a plug-in.
pub(crate) fn key_of(plugin: Plugin) -> usize {
    let mut known = lock(&KNOWN);
    known.iter().position(|&other| is_same(other, plugin)).unwrap_or_else(|| {
        known.push(plugin);
        known.len() - 1
    })
}

fn is_same(a: Plugin, b: Plugin) -> bool {
    let has_same_code = ptr::eq(a.passes, b.passes) && ptr::eq(a.dialects, b.dialects);
    has_same_code
        && (a.name, a.additions, a.declarations, a.pragmas) == (b.name, b.additions, b.declarations, b.pragmas)
}

/// Those of the process, and then those that the options name. One that is named twice counts once.
pub(crate) fn of_compile(options: &Options) -> Vec<Plugin> {
    let mut all = lock(&INSTALLED).clone();
    for plugin in options.plugins.keys.iter().map(|&key| lock(&KNOWN)[key]) {
        if !all.iter().any(|&other| is_same(other, plugin)) {
            all.push(plugin);
        }
    }
    all
}

/// Adds the plug-in of a library to one compile.
pub(crate) fn add_library(options: &mut Options, path: &str) -> Result<(), Diagnostic> {
    let (path, plugin) = libraries::open(path.as_ref())?;
    options.plugins.libraries.push(path);
    options.plugins.keys.push(key_of(plugin));
    check(options).map_err(as_refusal)
}

fn as_refusal(error: Error) -> Diagnostic {
    let mut fault = error.into_placeless();
    fault.code = INVALID;
    fault
}

/// The built-in dialects, and those of `plugins`.
pub(crate) fn context(plugins: &[Plugin]) -> Context {
    let mut cx = aclspv_dialects::context();
    plugins.iter().flat_map(|plugin| plugin.dialects).for_each(|&&dialect| cx.register(dialect));
    cx
}

pub(crate) fn registry(plugins: &[Plugin], options: &Options) -> Registry {
    let built_in = aclspv_passes::all().chain(&pipeline::PASSES);
    let passes = built_in.chain(plugins.iter().flat_map(|plugin| plugin.passes)).collect();
    let mut pipelines = pipeline::named(options);
    for (point, text) in plugins.iter().flat_map(|plugin| plugin.additions).filter(|(_, text)| !text.is_empty()) {
        for named in pipelines.iter_mut().filter(|named| named.name == point.name()) {
            named.text = if named.text.is_empty() { (*text).into() } else { format!("{},{text}", named.text).into() };
        }
    }
    for (name, text) in &options.pipelines {
        pipelines.iter_mut().filter(|named| named.name == name).for_each(|named| named.text = text.clone().into());
    }
    Registry { passes, pipelines }
}

pub fn refusal(name: &str, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(INVALID, Loc::UNKNOWN, format!("cannot use the plug-in '{name}': {why}"))
}

pub fn install(plugin: Plugin) -> Result {
    let mut installed = lock(&INSTALLED);
    let all = [&installed[..], &[plugin]].concat();
    check_last(&all)?;
    *installed = all;
    Ok(())
}

/// Refuses the plug-ins that the options name if one does not fit those before it.
pub(crate) fn check(options: &Options) -> Result {
    let all = if options.plugins.keys.is_empty() { Vec::new() } else { of_compile(options) };
    (1..=all.len()).try_for_each(|count| check_last(&all[..count]))
}

/// Refuses the last plug-in if it repeats a name, or has an instruction or a pipeline that does not parse.
fn check_last(all: &[Plugin]) -> Result {
    let Some(plugin) = all.last() else { return Ok(()) };
    let (mut cx, registry) = (context(all), registry(all, &Options::default()));
    let repeated = first_repeat(all.iter().map(|plugin| plugin.name))
        .or_else(|| first_repeat(registry.names()))
        .or_else(|| first_repeat(cx.all_dialects().map(|dialect| dialect.name)));
    if let Some(name) = repeated {
        return Err(Error::placeless(refusal(plugin.name, format!("the name '{name}' is taken"))));
    }
    for def in plugin.dialects.iter().flat_map(|dialect| dialect.ops) {
        if let Some(Err(why)) = def.instruction.map(Description::parse) {
            return Err(Error::placeless(refusal(plugin.name, format!("in '{def}', {why}"))));
        }
    }
    for (point, _) in plugin.additions {
        if let Err(error) = Pipeline::parse(&mut cx, &registry, point.name()) {
            let mut refused = refusal(plugin.name, error.message);
            (refused.loc, refused.notes) = (error.loc, error.notes);
            return Err(Error { diagnostics: vec![cx.sources.report(&refused)] });
        }
    }
    Ok(())
}

fn first_repeat<'a>(mut names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.find(|&name| !seen.insert(name))
}

/// A pass does not know which plug-in it is from, so the message of its panic is completed here.
pub(crate) fn name_culprit(plugins: &[Plugin], step: &Step, diagnostics: &mut [Diagnostic]) {
    let pass = step.def.name;
    for plugin in plugins.iter().filter(|plugin| plugin.passes.iter().any(|own| own.name == pass)) {
        for panic in diagnostics.iter_mut().filter(|diagnostic| diagnostic.code == border::PANIC) {
            panic.message = format!("the plug-in '{}' panicked in its pass '{pass}': {}", plugin.name, panic.message);
        }
    }
}
