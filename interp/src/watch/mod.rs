//! What looks on while a kernel runs. A watcher changes nothing, and a run without one pays nothing for them.

use crate::bind::Plan;
use crate::code::{Instruction, Program};
use crate::machine::Machine;
use crate::machine::batch::Batches;
use crate::{Outcome, Settings};
use aclspv_common::Sources;
use aclspv_common::diagnostic::Result;

pub trait Watcher {
    /// A batch is about to call its entry point.
    fn start(&mut self, machine: &Machine);
    fn before(&mut self, machine: &Machine, instruction: &Instruction);
    fn finish(self: Box<Self>, outcome: &mut Outcome);
}

pub type Watchers<'a> = Vec<Box<dyn Watcher + 'a>>;

/// Those that the settings ask for.
pub fn all<'a>(_: &'a Program, _: &Plan, _: Batches, settings: &Settings, _: &'a Sources) -> Result<Watchers<'a>> {
    if settings.check || settings.profile || settings.trace.is_some() {
        return Err(aclspv_common::launch::refusal("the interpreter cannot check, trace or profile yet"));
    }
    Ok(Vec::new())
}
