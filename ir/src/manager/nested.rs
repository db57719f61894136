//! Lets a pass run others. They count and fail as part of it, and the tools that watch a pipeline see only the whole.

use super::{Pipeline, Step};
use crate::{Body, Module, PassContext, Run, Surroundings};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};

/// How many passes may be running each other.
const MAX_DEPTH: usize = 16;

impl PassContext<'_> {
    /// Runs the pipeline `text` on a module.
    pub fn run(&mut self, text: &str, module: &mut Module) -> Result<()> {
        self.run_each(text, |pass, step| {
            let earlier = std::mem::take(&mut pass.statistics);
            let outcome = step.run(pass, module, &mut []);
            for (what, amount) in std::mem::replace(&mut pass.statistics, earlier) {
                pass.count(what, amount);
            }
            outcome
        })
    }

    /// Runs the pipeline `text`, which holds only function passes, on one function.
    pub fn run_on(&mut self, text: &str, body: &mut Body, around: Surroundings) -> Result<()> {
        self.run_each(text, |pass, step| {
            let Run::Function(run) = step.def.run else {
                let message = format!("'{}' runs on the whole module, not on one function", step.def.name);
                return Err(Diagnostic::error("invalid-pipeline", Loc::UNKNOWN, message));
            };
            step.check_order(std::iter::once((around.item, &*body)))?;
            (pass.name, pass.arguments) = (step.def.name, step.arguments.clone());
            (step.def.guard)(&mut || run(pass, body, around))
        })
    }

    fn run_each(&mut self, text: &str, mut run: impl FnMut(&mut Self, &Step) -> Result<()>) -> Result<()> {
        if self.depth == MAX_DEPTH {
            let message = format!("passes may run each other {MAX_DEPTH} deep, and '{}' goes further", self.name);
            return Err(Diagnostic::error("limit-exceeded", Loc::UNKNOWN, message));
        }
        let pipeline = Pipeline::parse(self.cx, &self.registry, text)?;
        let (own, known) = ((self.name, std::mem::take(&mut self.arguments)), self.diagnostics.len());
        self.depth += 1;
        let outcome = pipeline.steps.iter().try_for_each(|step| {
            run(self, step)?;
            let error = self.diagnostics[known..].iter().rposition(Diagnostic::is_error);
            error.map_or(Ok(()), |at| Err(self.diagnostics.remove(known + at)))
        });
        self.depth -= 1;
        (self.name, self.arguments) = own;
        outcome
    }
}
