//! On request, runs a launch again in ways that a device is free to choose, and reports the buffers that then differ:
//! with its work-items in the opposite order, and with sub-groups of other sizes.

use crate::machine::Job;
use crate::machine::batch::Batches;
use crate::machine::objects::Storage;
use crate::schedule::{self, Pace};
use crate::watch::Difference;
use crate::{Outcome, Settings};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::Space;

const SUBGROUP_SIZES: [usize; 4] = [8, 16, 32, 64];
/// A work-group that waits for the one before it never ends in the opposite order, so that run always has a limit.
const MAX_REVERSED_STEPS: u64 = 1_000_000;

/// The bytes of each buffer, image and global.
type Snapshot = Vec<Vec<u8>>;

/// Runs a checked launch. `fixes_subgroups` says that its kernel requires one size.
pub fn run(job: Job, pace: &Pace, fixes_subgroups: bool) -> Result<Outcome> {
    let (extras, usual) = (job.settings.extras, job.batches);
    let mut variations = Vec::new();
    if extras.order {
        let how = "when the work-items run in the opposite order".to_owned();
        variations.push(("order-dependence", how, Batches { is_reversed: true, groups_each: 1, ..usual }));
    }
    let varies_size = extras.subgroup_size && !fixes_subgroups && job.program.knows_subgroups();
    if varies_size {
        for size in SUBGROUP_SIZES.into_iter().filter(|&size| size != usual.subgroup_size) {
            let how = format!("with sub-groups of {size} instead of {}", usual.subgroup_size);
            variations.push(("subgroup-size-dependence", how, Batches { subgroup_size: size, ..usual }));
        }
    }
    if variations.is_empty() {
        return schedule::run(job, pace, &[]);
    }

    let before = snapshot(job);
    let (expected, ends) = rehearse(job, usual, &before)?;
    if !ends {
        return schedule::run(job, pace, &[]);
    }
    let (mut differences, mut failures) = (Vec::<Difference>::new(), Vec::new());
    for (code, how, batches) in variations {
        let (found, ends) = rehearse(job, batches, &before)?;
        if !ends {
            failures.push(Diagnostic::error(code, Loc::UNKNOWN, format!("the kernel does not come to its end {how}")));
            continue;
        }
        for (object, (expected, found)) in (0..).zip(expected.iter().zip(found)) {
            let is_new = !differences.iter().any(|known| (known.code, known.object) == (code, object));
            if let Some(offset) = expected.iter().zip(&found).position(|(a, b)| a != b).filter(|_| is_new) {
                let values = [expected.clone(), found];
                differences.push(Difference { code, how: how.clone(), object, offset: offset as u32, values });
            }
        }
    }
    let mut outcome = schedule::run(job, pace, &differences)?;
    outcome.diagnostics.extend(failures);
    Ok(outcome)
}

fn snapshot(job: Job) -> Snapshot {
    let copy = |storage: &Storage| {
        let Some(bytes) = storage.bytes() else { return Vec::new() };
        let mut copy = vec![0; bytes.len()];
        bytes.copy_to(0, &mut copy);
        copy
    };
    let objects = job.plan.objects.all.iter();
    objects.map(|object| if object.space == Space::Global { copy(&object.storage) } else { Vec::new() }).collect()
}

/// Runs without the checks, and puts memory back as it was `before`. Gives what the run left, and whether it ended.
fn rehearse(job: Job, batches: Batches, before: &Snapshot) -> Result<(Snapshot, bool)> {
    let Settings { max_steps, cancellation, .. } = *job.settings;
    let max_steps =
        if max_steps == 0 && batches.is_reversed && job.program.waits { MAX_REVERSED_STEPS } else { max_steps };
    let settings = Settings { max_steps, cancellation, threads: 1, ..Settings::default() };
    let outcome = schedule::run(Job { batches, settings: &settings, ..job }, &Pace::default(), &[])?;
    let mut left = snapshot(job);
    for ((object, before), left) in job.plan.objects.all.iter().zip(before).zip(&mut left) {
        let Some(bytes) = object.storage.bytes() else { continue };
        bytes.copy_from(before);
        // The order of printed lines is unspecified, so it does not count as a difference.
        if job.plan.printf.as_ref().is_some_and(|printf| printf.is_same_as(bytes)) {
            left.clear();
        }
    }
    Ok((left, outcome.error().is_none()))
}
