//! Runs pipelines of passes, and holds each pass to its contract.
//! A pipeline is a flat list: nesting and names are resolved when its text is parsed.

mod nested;
mod parse;

use crate::text::MODULE;
use crate::{Body, Context, Item, Module, OpDef, PassContext, PassDef, Traits};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use std::borrow::Cow;
use std::fmt;

/// Text that a pipeline may use by name. An empty one is an extension point.
#[derive(Clone, Debug)]
pub struct NamedPipeline {
    pub name: &'static str,
    pub doc: &'static str,
    pub text: Cow<'static, str>,
}

impl NamedPipeline {
    pub fn new(name: &'static str, doc: &'static str, text: impl Into<Cow<'static, str>>) -> NamedPipeline {
        NamedPipeline { name, doc, text: text.into() }
    }
}

/// The names that a pipeline may use.
#[derive(Clone, Debug, Default)]
pub struct Registry {
    pub passes: Vec<&'static PassDef>,
    pub pipelines: Vec<NamedPipeline>,
}

impl Registry {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.passes.iter().map(|pass| pass.name).chain(self.pipelines.iter().map(|pipeline| pipeline.name))
    }
}

/// One run of one pass.
#[derive(Clone, Debug)]
pub struct Step {
    pub def: &'static PassDef,
    /// The only kind of item that it runs on.
    pub anchor: Option<&'static OpDef>,
    pub arguments: Vec<(&'static str, Argument)>,
}

/// The value that a pipeline gives an option.
#[derive(Clone, Debug)]
pub enum Argument {
    Number(u32),
    Text(String),
}

impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Argument::Number(number) => write!(f, "{number}"),
            Argument::Text(text) => write!(f, "\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Pipeline {
    pub steps: Vec<Step>,
}

/// Watches a pipeline run. An error from it stops the run, and counts as an error of that pass.
pub trait Observer {
    fn before(&mut self, _step: &Step, _pass: &mut PassContext, _module: &Module) -> Result<()> {
        Ok(())
    }

    /// Called only if the pass succeeded. Observers are called in reverse order here, so the last is the innermost.
    fn after(&mut self, _step: &Step, _pass: &mut PassContext, _module: &Module) -> Result<()> {
        Ok(())
    }
}

impl Pipeline {
    /// Reads mlir-opt's syntax. A fault points into `text`, which is then added to the sources.
    pub fn parse(cx: &mut Context, registry: &Registry, text: &str) -> Result<Pipeline> {
        parse::parse(cx, registry, text)
    }

    /// Stops at the first step that fails, and gives its index. Why it failed is in `pass.diagnostics`.
    pub fn run(
        &self,
        pass: &mut PassContext,
        module: &mut Module,
        observers: &mut [&mut dyn Observer],
    ) -> Result<(), usize> {
        for (index, step) in self.steps.iter().enumerate() {
            let known = pass.diagnostics.len();
            let outcome = step.run(pass, module, observers);
            pass.diagnostics.extend(outcome.err());
            if pass.diagnostics[known..].iter().any(Diagnostic::is_error) {
                return Err(index);
            }
        }
        Ok(())
    }
}

impl Step {
    fn run(&self, pass: &mut PassContext, module: &mut Module, observers: &mut [&mut dyn Observer]) -> Result<()> {
        let (def, known) = (self.def, pass.diagnostics.len());
        if !def.takes_final
            && let Some(item) = module.items().find(|item| item.def.is(Traits::FINAL))
        {
            let message = format!("the built-in passes leave a module in the '{}' dialect as it is", item.def.dialect);
            let warning = Diagnostic::warning("skipped-pass", Loc::UNKNOWN, message);
            pass.diagnostics.push(warning.help("the pipeline 'optimize-spirv' raises it first"));
            return Ok(());
        }
        pass.arguments.clone_from(&self.arguments);
        pass.statistics.clear();
        pass.name = def.name;
        observers.iter_mut().try_for_each(|observer| observer.before(self, pass, module))?;
        self.check_order(parts(module))?;

        let span = tracing::info_span!("pass", name = def.name).entered();
        (def.guard)(&mut || def.run_on(pass, module, self.anchor))?;
        tracing::debug!(statistics = ?pass.statistics, "finished");
        drop(span);

        if pass.diagnostics[known..].iter().any(Diagnostic::is_error) {
            return Ok(());
        }
        observers.iter_mut().rev().try_for_each(|observer| observer.after(self, pass, module))?;
        find_any(parts(module), def.leaves_gone).map_or(Ok(()), |(loc, found)| {
            let message = format!("the pass '{}' left '{found}' in the IR, against its contract", def.name);
            Err(Diagnostic::error("pass-contract", loc, message))
        })
    }

    fn check_order<'a>(&self, parts: impl Iterator<Item = (&'a Item, &'a Body)>) -> Result<()> {
        let Some((loc, found)) = find_any(parts, self.def.needs_gone) else { return Ok(()) };
        let message = format!("the pass '{}' cannot run while the IR holds '{found}'", self.def.name);
        Err(Diagnostic::error("pass-order", loc, message).help("lower that with an earlier pass"))
    }
}

fn parts(module: &Module) -> impl Iterator<Item = (&Item, &Body)> {
    module.items().map(|item| (item, &item.body))
}

/// The first item or operation that one of `names` covers, by its dialect or its full name.
fn find_any<'a>(
    mut parts: impl Iterator<Item = (&'a Item, &'a Body)>,
    names: &[&str],
) -> Option<(Loc, &'static OpDef)> {
    if names.is_empty() {
        return None;
    }
    let names: Vec<_> = names.iter().map(|name| name.split_once('.').unwrap_or((name, ""))).collect();
    let is_named = |def: &OpDef| {
        names.iter().any(|&(dialect, name)| dialect == def.dialect && (name.is_empty() || name == def.name))
    };
    // Few kinds of operation occur, so a small cache of those that were seen saves most comparisons of names.
    let mut seen = [None; 64];
    parts.find_map(|(item, body)| {
        let mut is_new = |def: &OpDef| seen[def.kind.number() as usize % 64].replace(def.kind) != Some(def.kind);
        body.defs().chain([item.def]).find(|def| is_new(def) && is_named(def))?;
        seen = [None; 64];
        let ops = body.walk().into_iter().map(|op| (body.loc(op), body.def(op)));
        std::iter::once((item.loc, item.def)).chain(ops).find(|(_, def)| is_named(def))
    })
}

/// Text that parses to the same steps.
impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let groups = self.steps.chunk_by(|a, b| a.anchor.map(|def| def.kind) == b.anchor.map(|def| def.kind));
        let groups = groups.map(|steps| {
            let list = steps.iter().map(Step::to_string).collect::<Vec<_>>().join(",");
            if let Some(anchor) = steps[0].anchor { format!("{anchor}({list})") } else { list }
        });
        write!(f, "{MODULE}({})", groups.collect::<Vec<_>>().join(","))
    }
}

/// The pass with its options, as in `peephole{iterations=4}`.
impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let arguments: Vec<_> = self.arguments.iter().map(|(name, value)| format!("{name}={value}")).collect();
        f.write_str(self.def.name)?;
        if arguments.is_empty() { Ok(()) } else { write!(f, "{{{}}}", arguments.join(" ")) }
    }
}
