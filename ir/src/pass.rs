//! What a pass is: a function, with a name, a manual, options, and a contract that the manager checks.

use crate::manager::{Argument, Registry};
use crate::{Body, Context, Module, OpDef, Surroundings};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Feature, Loc, Options, Severity};

/// The function of a pass, by what it is given.
#[derive(Clone, Copy, Debug)]
pub enum Run {
    /// Runs once, on the whole module.
    Module(fn(&mut PassContext, &mut Module) -> Result<()>),
    /// Runs on each item that has a body.
    Function(fn(&mut PassContext, &mut Body, Surroundings) -> Result<()>),
    /// Reads the module, and reports on it.
    Analysis(fn(&mut PassContext, &Module) -> Result<()>),
}

/// A number or a text that a pipeline may set, as in `peephole{iterations=4}`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassOption {
    /// As pipeline text spells it.
    pub name: &'static str,
    /// Its value where the pipeline sets none.
    pub default: u32,
    /// Its manual.
    pub doc: &'static str,
    #[doc(hidden)]
    pub is_text: bool,
}

impl PassOption {
    /// An option, for [`PassDef::options`] to list and [`PassContext::argument`] to read.
    pub const fn new(name: &'static str, default: u32, doc: &'static str) -> PassOption {
        PassOption { name, default, doc, is_text: false }
    }

    /// An option that takes a word or a quoted text, for [`PassContext::text`] to read.
    pub const fn text(name: &'static str, doc: &'static str) -> PassOption {
        PassOption { name, default: 0, doc, is_text: true }
    }
}

/// The definition of a pass.
#[derive(Clone, Copy, Debug)]
pub struct PassDef {
    /// As pipeline text spells it.
    pub name: &'static str,
    /// Its manual.
    pub doc: &'static str,
    #[doc(hidden)]
    pub run: Run,
    #[doc(hidden)]
    pub options: &'static [PassOption],
    #[doc(hidden)]
    pub needs_gone: &'static [&'static str],
    #[doc(hidden)]
    pub leaves_gone: &'static [&'static str],
    #[doc(hidden)]
    pub inexact: bool,
    /// Whether it runs on a module of [final](crate::Traits::FINAL) items too.
    #[doc(hidden)]
    pub takes_final: bool,
    /// Each run goes through this. A plug-in catches its own panics here, since the host cannot.
    #[doc(hidden)]
    pub guard: fn(&mut dyn FnMut() -> Result<()>) -> Result<()>,
}

impl PassDef {
    #[doc(hidden)]
    pub const fn new(name: &'static str, doc: &'static str, run: Run) -> PassDef {
        PassDef {
            name,
            doc,
            run,
            options: &[],
            needs_gone: &[],
            leaves_gone: &[],
            inexact: false,
            takes_final: false,
            guard: |run| run(),
        }
    }

    /// Sets the options that a pipeline may give it.
    pub const fn options(self, options: &'static [PassOption]) -> PassDef {
        PassDef { options, ..self }
    }

    /// Sets the dialects (`cl`) or operations (`mem.offset`) that must be gone before it runs.
    pub const fn needs_gone(self, needs_gone: &'static [&'static str]) -> PassDef {
        PassDef { needs_gone, ..self }
    }

    /// Sets those that it promises to remove.
    pub const fn leaves_gone(self, leaves_gone: &'static [&'static str]) -> PassDef {
        PassDef { leaves_gone, ..self }
    }

    /// Declares that it may change how floats round.
    pub const fn inexact(self) -> PassDef {
        PassDef { inexact: true, ..self }
    }

    /// A function pass skips the items that are no `anchor`.
    pub(crate) fn run_on(&self, pass: &mut PassContext, module: &mut Module, anchor: Option<&OpDef>) -> Result<()> {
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
    /// The compile's dialects and types.
    pub cx: &'a mut Context,
    #[doc(hidden)]
    pub options: &'a Options,
    /// The pass options that the pipeline set.
    #[doc(hidden)]
    pub arguments: Vec<(&'static str, Argument)>,
    /// Warnings, and errors that the pass went on after. An error here fails it too.
    pub diagnostics: Vec<Diagnostic>,
    #[doc(hidden)]
    pub statistics: Vec<(&'static str, usize)>,
    /// The passes that it may run in its turn.
    #[doc(hidden)]
    pub registry: Registry,
    /// The name of the pass that is running.
    pub(crate) name: &'static str,
    /// How many other passes it runs inside.
    pub(crate) depth: usize,
}

impl<'a> PassContext<'a> {
    #[doc(hidden)]
    pub fn new(cx: &'a mut Context, options: &'a Options) -> Self {
        let (arguments, diagnostics, statistics, registry) = Default::default();
        PassContext { cx, options, arguments, diagnostics, statistics, registry, name: "", depth: 0 }
    }

    /// The value that the pipeline gave one of the pass's options, or else its default.
    pub fn argument(&self, option: &PassOption) -> u32 {
        if let Some(Argument::Number(number)) = self.given(option) { *number } else { option.default }
    }

    /// The same for an option that is a [text](PassOption::text). It has no default.
    pub fn text(&self, option: &PassOption) -> Option<&str> {
        if let Some(Argument::Text(text)) = self.given(option) { Some(text) } else { None }
    }

    fn given(&self, option: &PassOption) -> Option<&Argument> {
        self.arguments.iter().rfind(|given| given.0 == option.name).map(|given| &given.1)
    }

    /// Whether `--remarks` asks this pass to explain itself.
    pub fn wants_remarks(&self) -> bool {
        self.options.remarks.iter().any(|name| name == self.name || name == "all")
    }

    /// Tells the user what the pass did not do, and why, if that was asked for and the place is in the user's code.
    pub fn remark(&mut self, loc: Loc, message: impl Into<String>) {
        if self.wants_remarks() && !self.cx.sources.is_built_in(loc) {
            let mut remark = Diagnostic::warning(self.name, loc, message);
            remark.severity = Severity::Remark;
            self.diagnostics.push(remark);
        }
    }

    /// The text of each file that `--rules` names.
    pub fn rule_files(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.options.rules.iter().map(|file| &*file.text)
    }

    /// Whether `-cl-no-signed-zeros` holds, so that the sign of a zero may be lost.
    pub fn ignores_signed_zeros(&self) -> bool {
        self.options.float.no_signed_zeros
    }

    /// Whether the target has a feature of its own, so that it is neither emulated nor absent.
    pub fn has_feature(&self, feature: Feature) -> bool {
        self.options.profile.has(feature)
    }

    /// Whether `-cl-unsafe-math-optimizations` holds, so that float arithmetic may be reassociated.
    pub fn allows_unsafe_math(&self) -> bool {
        self.options.float.unsafe_math
    }

    /// Whether `-cl-finite-math-only` holds, so that no float is a NaN or an infinity.
    pub fn assumes_finite_math(&self) -> bool {
        self.options.float.finite_only
    }

    /// Adds to a statistic, which `--pass-statistics` shows.
    pub fn count(&mut self, what: &'static str, amount: usize) {
        match self.statistics.iter_mut().find(|entry| entry.0 == what) {
            Some(entry) => entry.1 += amount,
            None => self.statistics.push((what, amount)),
        }
    }
}
