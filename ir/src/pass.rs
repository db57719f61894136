//! What a pass is: a function, with a name, a manual, options, and a contract that the manager checks.

use crate::{Body, Context, Module, OpDef, Surroundings};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Options};

#[derive(Clone, Copy, Debug)]
pub enum Run {
    Module(fn(&mut PassContext, &mut Module) -> Result<()>),
    /// Runs on each item that has a body.
    Function(fn(&mut PassContext, &mut Body, Surroundings) -> Result<()>),
    /// Reads the module, and reports on it.
    Analysis(fn(&mut PassContext, &Module) -> Result<()>),
}

/// A number that a pipeline may set, as in `peephole{iterations=4}`.
#[derive(Clone, Copy, Debug)]
pub struct PassOption {
    pub name: &'static str,
    pub default: u32,
    pub doc: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub struct PassDef {
    pub name: &'static str,
    pub doc: &'static str,
    pub run: Run,
    pub options: &'static [PassOption],
    /// Dialects (`cl`) or operations (`mem.offset`) that must be gone before it runs.
    pub needs_gone: &'static [&'static str],
    /// The same, for afterwards.
    pub leaves_gone: &'static [&'static str],
    /// It may change how floats round.
    pub inexact: bool,
    /// Each run goes through this. A plug-in catches its own panics here, since the host cannot.
    pub guard: fn(&mut dyn FnMut() -> Result<()>) -> Result<()>,
}

impl PassDef {
    pub const fn new(name: &'static str, doc: &'static str, run: Run) -> PassDef {
        PassDef { name, doc, run, options: &[], needs_gone: &[], leaves_gone: &[], inexact: false, guard: |run| run() }
    }

    pub const fn options(self, options: &'static [PassOption]) -> PassDef {
        PassDef { options, ..self }
    }

    pub const fn needs_gone(self, needs_gone: &'static [&'static str]) -> PassDef {
        PassDef { needs_gone, ..self }
    }

    pub const fn leaves_gone(self, leaves_gone: &'static [&'static str]) -> PassDef {
        PassDef { leaves_gone, ..self }
    }

    pub const fn inexact(self) -> PassDef {
        PassDef { inexact: true, ..self }
    }

    pub fn run_on(&self, pass: &mut PassContext, module: &mut Module) -> Result<()> {
        self.run_on_items(pass, module, None)
    }

    /// A function pass skips the items that are no `anchor`.
    pub(crate) fn run_on_items(
        &self,
        pass: &mut PassContext,
        module: &mut Module,
        anchor: Option<&OpDef>,
    ) -> Result<()> {
        let run = match self.run {
            Run::Module(run) => return run(pass, module),
            Run::Analysis(run) => return run(pass, module),
            Run::Function(run) => run,
        };
        for index in 0..module.items.len() {
            let item = &module.items[index];
            if !item.body.is_empty() && anchor.is_none_or(|anchor| anchor.kind == item.def.kind) {
                let _span = tracing::debug_span!("function", name = &*item.name).entered();
                let mut body = std::mem::take(&mut module.items[index].body);
                let outcome = run(pass, &mut body, Surroundings { module, item: &module.items[index] });
                module.items[index].body = body;
                outcome?;
            }
        }
        Ok(())
    }
}

/// What one run of a pass is given, and what it reports.
#[derive(Debug)]
pub struct PassContext<'a> {
    pub cx: &'a mut Context,
    pub options: &'a Options,
    /// The pass options that the pipeline set.
    pub arguments: Vec<(&'static str, u32)>,
    /// Warnings, and errors that the pass went on after. An error here fails it too.
    pub diagnostics: Vec<Diagnostic>,
    pub statistics: Vec<(&'static str, usize)>,
}

impl<'a> PassContext<'a> {
    pub fn new(cx: &'a mut Context, options: &'a Options) -> Self {
        PassContext { cx, options, arguments: Vec::new(), diagnostics: Vec::new(), statistics: Vec::new() }
    }

    pub fn argument(&self, option: &PassOption) -> u32 {
        self.arguments.iter().rfind(|given| given.0 == option.name).map_or(option.default, |given| given.1)
    }

    /// Adds to a statistic.
    pub fn count(&mut self, what: &'static str, amount: usize) {
        match self.statistics.iter_mut().find(|entry| entry.0 == what) {
            Some(entry) => entry.1 += amount,
            None => self.statistics.push((what, amount)),
        }
    }
}
