//! The plug-ins of this process. Invariant: none is ever removed or unloaded, so what they define is `'static`.

use crate::{Error, Result, pipeline};
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_ir::Context;
use aclspv_ir::manager::{Pipeline, Registry, Step};
use aclspv_plugin::{Plugin, border};
use std::sync::{Mutex, MutexGuard, PoisonError};

static INSTALLED: Mutex<Vec<Plugin>> = Mutex::new(Vec::new());

fn lock() -> MutexGuard<'static, Vec<Plugin>> {
    INSTALLED.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn installed() -> Vec<Plugin> {
    lock().clone()
}

/// The built-in dialects, and those of `plugins`.
pub(crate) fn context(plugins: &[Plugin]) -> Context {
    let mut cx = aclspv_dialects::context();
    plugins.iter().flat_map(|plugin| plugin.dialects).for_each(|&&dialect| cx.register(dialect));
    cx
}

pub(crate) fn registry(plugins: &[Plugin], options: &Options) -> Registry {
    let built_in = aclspv_passes::all().chain([&pipeline::CONVERT_TO_SPIRV]);
    let passes = built_in.chain(plugins.iter().flat_map(|plugin| plugin.passes)).collect();
    let mut pipelines = pipeline::named(options);
    for (point, text) in plugins.iter().flat_map(|plugin| plugin.additions).filter(|(_, text)| !text.is_empty()) {
        for named in pipelines.iter_mut().filter(|named| named.name == point.name()) {
            named.text = if named.text.is_empty() { (*text).into() } else { format!("{},{text}", named.text).into() };
        }
    }
    Registry { passes, pipelines }
}

pub fn refusal(name: &str, why: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("invalid-plugin", Loc::UNKNOWN, format!("cannot use the plug-in '{name}': {why}"))
}

pub fn install(plugin: Plugin) -> Result {
    let mut installed = lock();
    let all = [&installed[..], &[plugin]].concat();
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
    *installed = all;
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
