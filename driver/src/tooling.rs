//! Runs pipelines for a session, with whatever tools were asked to watch them.
//! Invariant: a tool that was not asked for costs nothing.

use crate::session::Session;
use crate::{Result, plugins};
use aclspv_common::{Diagnostic, Instant, Loc, Options, with_deep_stack};
use aclspv_ir::manager::{Observer, Pipeline, Registry, Step};
use aclspv_ir::{Context, Module, PassContext};
use aclspv_passes::peephole;
use aclspv_plugin::Plugin;
use std::time::Duration;

/// What a session runs its passes with.
pub struct Tooling {
    plugins: Vec<Plugin>,
    /// The outermost comes first.
    pub tools: Vec<Box<dyn Tool>>,
}

impl Tooling {
    /// With no tools. It tells the options what the plug-ins add to the language.
    pub(crate) fn new(options: &mut Options) -> Tooling {
        let plugins = plugins::of_compile(options);
        let declaring = plugins.iter().filter(|plugin| !plugin.declarations.is_empty());
        options.plugins.declarations = declaring.map(|plugin| (plugin.name, plugin.declarations)).collect();
        options.plugins.pragmas = plugins.iter().flat_map(|plugin| plugin.pragmas).copied().collect();
        Tooling { plugins, tools: Vec::new() }
    }

    pub fn context(&self) -> Context {
        plugins::context(&self.plugins)
    }
}

/// An observer that lives for a whole command.
pub trait Tool: Observer + Send {
    /// Called before the first pass.
    fn start(&mut self, _pipeline: &Pipeline, _pass: &mut PassContext, _module: &Module) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Called with the module as a step that failed left it.
    fn failed(&mut self, _step: &Step, _pass: &mut PassContext, _module: &Module) {}

    /// Called after a phase that is no pass, with the time that it took.
    fn phase(&mut self, _name: &'static str, _time: Duration) {}

    /// Called when the command has done its work, or failed.
    fn finish(&mut self, _cx: &Context) -> Result {
        Ok(())
    }
}

impl Session {
    /// Every pass and named pipeline that can be named.
    pub fn registry(&self) -> Registry {
        plugins::registry(&self.tooling.plugins, &self.options)
    }

    /// Parses pipeline text.
    pub fn pipeline(&mut self, text: &str) -> Result<Pipeline> {
        let registry = self.registry();
        let parsed = Pipeline::parse(&mut self.cx, &registry, text);
        self.check(parsed)
    }

    /// Runs the pipeline `text`.
    pub fn run_passes(&mut self, module: &mut Module, text: &str) -> Result {
        let pipeline = self.pipeline(text)?;
        self.run_pipeline(module, &pipeline)
    }

    pub fn run_pipeline(&mut self, module: &mut Module, pipeline: &Pipeline) -> Result {
        let rules = self.options.rules.iter().try_for_each(|file| {
            let start = self.cx.sources.add(&*file.name, &*file.text, Loc::UNKNOWN);
            peephole::check_rules(&self.cx, &file.text, start)
        });
        self.check(rules)?;
        let registry = self.registry();
        self.check(check_names(&self.options, &registry))?;
        let mut pass = PassContext::new(&mut self.cx, &self.options);
        pass.registry = registry;
        let Tooling { plugins, tools } = &mut self.tooling;
        if let Err(fault) = tools.iter_mut().try_for_each(|tool| tool.start(pipeline, &mut pass, module)) {
            return self.check(Err(fault));
        }
        let mut observers: Vec<_> = tools.iter_mut().map(|tool| &mut **tool as &mut dyn Observer).collect();
        if let Err(index) = with_deep_stack(|| pipeline.run(&mut pass, module, &mut observers)) {
            plugins::name_culprit(plugins, &pipeline.steps[index], &mut pass.diagnostics);
            tools.iter_mut().for_each(|tool| tool.failed(&pipeline.steps[index], &mut pass, module));
        }
        let diagnostics = pass.diagnostics;
        self.add(diagnostics)
    }

    /// Runs a phase that is no pass, under its own name in logs and in `--timing`.
    pub fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce(&mut Session) -> T) -> T {
        let _span = tracing::info_span!("phase", name = phase).entered();
        let start = (!self.tooling.tools.is_empty()).then(Instant::now);
        let outcome = work(self);
        if let Some(time) = start.map(|start| start.elapsed()) {
            self.tooling.tools.iter_mut().for_each(|tool| tool.phase(phase, time));
        }
        outcome
    }
}

/// Refuses options that name a pass or a pipeline which there is not.
fn check_names(options: &Options, registry: &Registry) -> Result<(), Diagnostic> {
    let unknown =
        |what, name: &str| Diagnostic::error(crate::error::USAGE, Loc::UNKNOWN, format!("unknown {what} '{name}'"));
    let passes = || registry.passes.iter().map(|pass| pass.name).chain(["all"]);
    let pipelines = || registry.pipelines.iter().map(|named| named.name);
    if let Some(name) = options.remarks.iter().find(|&name| passes().all(|known| known != name)) {
        return Err(unknown("pass", name).suggest(name, passes()));
    }
    let mistyped = options.pipelines.iter().find(|(name, _)| pipelines().all(|known| known != name));
    mistyped.map_or(Ok(()), |(name, _)| Err(unknown("pipeline", name).suggest(name, pipelines())))
}
