//! Runs pipelines for a session, with whatever tools the user asked to watch them, and is the home of `aclspv-opt`.
//! Invariant: a tool that was not asked for costs nothing.

mod catalog;
mod command;
mod dumps;
mod file_test;
mod printing;
mod timing;
mod verifying;

pub use command::main;
pub use dumps::Dumps;

use crate::Result;
use crate::session::Session;
use aclspv_ir::manager::{Observer, Pipeline, Registry};
use aclspv_ir::{Context, Module, PassContext};
use std::io::Write;
use std::time::Instant;
use timing::Timings;

/// What a session runs its passes with.
#[derive(Default)]
pub struct Tooling {
    /// The outermost comes first.
    tools: Vec<Box<dyn Tool>>,
    timings: Option<Timings>,
}

/// An observer that lives for a whole command.
trait Tool: Observer + Send {
    /// Called before the first pass.
    fn start(&mut self, _pipeline: &Pipeline, _pass: &mut PassContext, _module: &Module) -> Result<(), Fault> {
        Ok(())
    }

    /// Called with the module as the step at `index` left it.
    fn failed(&mut self, _pipeline: &Pipeline, _index: usize, _pass: &mut PassContext, _module: &Module) {}

    /// Called when the command has done its work, or failed.
    fn finish(&mut self, _cx: &Context) -> Result {
        Ok(())
    }
}

/// A diagnostic that is not yet looked up in the sources.
type Fault = aclspv_common::Diagnostic;

impl Session {
    /// Every pass and named pipeline that this session knows.
    pub fn registry(&self) -> Registry {
        Registry {
            passes: aclspv_passes::all().chain(aclspv_backend::PASSES).collect(),
            pipelines: crate::pipeline::named(&self.options),
        }
    }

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

    fn run_pipeline(&mut self, module: &mut Module, pipeline: &Pipeline) -> Result {
        let mut pass = PassContext::new(&mut self.cx, &self.options);
        let Tooling { tools, timings } = &mut self.tooling;
        if let Err(fault) = tools.iter_mut().try_for_each(|tool| tool.start(pipeline, &mut pass, module)) {
            return self.check(Err(fault));
        }
        let tools_in_order = tools.iter_mut().map(|tool| &mut **tool as &mut dyn Observer);
        let mut observers: Vec<_> = tools_in_order.chain(timings.as_mut().map(|timings| timings as _)).collect();
        if let Err(index) = pipeline.run(&mut pass, module, &mut observers) {
            tools.iter_mut().for_each(|tool| tool.failed(pipeline, index, &mut pass, module));
        }
        let diagnostics = pass.diagnostics;
        self.add(diagnostics)
    }

    /// Runs a phase that is no pass, under its own name in logs and in `--timing`.
    pub fn timed<T>(&mut self, phase: &'static str, work: impl FnOnce(&mut Session) -> T) -> T {
        let _span = tracing::info_span!("phase", name = phase).entered();
        let start = self.tooling.timings.is_some().then(Instant::now);
        let outcome = work(self);
        if let (Some(timings), Some(start)) = (&mut self.tooling.timings, start) {
            timings.add(phase, start.elapsed());
        }
        outcome
    }
}

/// Writes to standard error, which may be gone.
fn report(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}
