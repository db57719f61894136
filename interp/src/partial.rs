//! Runs a launch whose last work-groups are smaller, as one uniform part after another.

use crate::machine::batch::Batches;
use crate::scrutiny::FINDING_CODES;
use crate::settings::USUAL_SUBGROUP_SIZE;
use crate::{Outcome, Settings};
use aclspv_common::reflection::{Kernel, Reflection};
use aclspv_device::Dispatch;

/// `record` says whether the kernel allows such a launch, and `run` takes only uniform ones.
pub fn run_in_parts(
    dispatch: &Dispatch,
    record: Option<&Reflection>,
    settings: &Settings,
    run: impl Fn(&Dispatch, &Settings) -> Outcome,
) -> Outcome {
    if dispatch.grid.is_uniform() {
        return run(dispatch, settings);
    }
    let kernel = record.and_then(|record| record.kernel(&dispatch.kernel));
    if let Err(refusal) = dispatch.grid.check(kernel.unwrap_or(&Kernel::default())) {
        return refusal.into();
    }
    let parts = Vec::from_iter(dispatch.uniform_parts());
    let holds_traced = |part: &Dispatch| {
        let batches = Batches::new(part, USUAL_SUBGROUP_SIZE, 1).ok();
        batches.zip(settings.trace).is_some_and(|(batches, invocation)| batches.locate(invocation).is_some())
    };
    // If no part holds the traced invocation, the first refuses the launch.
    let traced = parts.iter().position(holds_traced).unwrap_or(0);
    let mut whole = Outcome::default();
    for (index, part) in parts.iter().enumerate() {
        whole.merge(run(part, &Settings { trace: settings.trace.filter(|_| index == traced), ..*settings }));
        if whole.diagnostics.iter().any(|found| found.is_error() && !FINDING_CODES.contains(&found.code)) {
            break;
        }
    }
    whole
}
