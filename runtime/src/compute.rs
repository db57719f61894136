//! Runs a compute kernel. A launch with more groups than the device takes is split into parts,
//! each of which learns its place in the whole through specialisation constants.

use crate::batch::Batch;
use crate::bindings::Bindings;
use crate::device::Recorded;
use crate::{Module, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Kernel;
use aclspv_device::{Arg, Dispatch, Executable, Within};
use ash::vk;
use std::sync::Arc;

/// Each part is a pipeline for the driver to compile.
const MAX_PARTS: u64 = 4096;

/// The groups of one dispatch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Part {
    first: [u32; 3],
    count: [u32; 3],
}

impl Batch<'_> {
    /// Records a checked dispatch.
    pub fn dispatch(&mut self, module: &Arc<Module>, dispatch: &Dispatch) -> Result<Recorded> {
        let kernel = module.reflection().entry(&dispatch.kernel)?;
        let (layout, loaded) = (module.layout(kernel)?, module.loaded_for(&[(kernel, dispatch)])?);
        let (mut pipelines, mut counts) = (Vec::new(), Vec::new());
        for uniform in dispatch.uniform_parts() {
            let parts = split(uniform.grid.groups(), self.gpu.limits().max_compute_work_group_count, kernel)?;
            for part in &parts {
                let mut constants = uniform.spec_values(kernel);
                if parts.len() > 1 {
                    let Within { whole, first_group } = uniform.place();
                    let first = [0, 1, 2].map(|axis| first_group[axis] + part.first[axis]);
                    for (ids, place) in
                        [(kernel.group_offset_spec_ids, first), (kernel.group_count_spec_ids, whole.groups())]
                    {
                        constants.extend(ids.into_iter().flatten().zip(place.map(u64::from)));
                    }
                }
                pipelines.push(match parts.len() == 1 && uniform.within.is_none() {
                    true => module.best_pipeline(&loaded, (kernel, dispatch), constants)?,
                    false => module.pipeline(&loaded, dispatch, layout, constants)?,
                });
                counts.push(part.count);
            }
        }

        let mut bindings = Bindings::default();
        let record = || {
            bindings.add(self, kernel, dispatch)?;
            self.commands_for_dispatch()?;
            let start = self.stamp();
            bindings.bind(self, layout, vk::PipelineBindPoint::COMPUTE)?;
            let (device, commands) = (self.gpu.raw(), self.commands()?);
            for (pipeline, [x, y, z]) in pipelines.iter().zip(counts) {
                // SAFETY: all that the pipeline's layout names is bound, and the counts are within the device's limits.
                unsafe {
                    device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
                    device.cmd_dispatch(commands, x, y, z);
                }
            }
            self.end_dispatch();
            Ok(Recorded { start, printf_buffers: bindings.finish(self)? })
        };
        // What follows a dispatch that failed half way still needs its full barrier.
        let recorded = record().inspect_err(|_| _ = self.barrier(&[]));
        bindings.release(self);
        self.hold(pipelines);
        recorded
    }
}

pub fn check_groups(limits: &vk::PhysicalDeviceLimits, kernel: &Kernel, dispatch: &Dispatch) -> Result<()> {
    let names = ["the local size in dimension 0", "the local size in dimension 1", "the local size in dimension 2"];
    for (axis, name) in names.into_iter().enumerate() {
        within(name, dispatch.grid.local[axis], limits.max_compute_work_group_size[axis])?;
    }
    within("invocations in a work-group", dispatch.grid.group_size(), limits.max_compute_work_group_invocations)?;
    let passed = dispatch.args.iter().map(|arg| if let Arg::Local(bytes) = *arg { u64::from(bytes) } else { 0 });
    let local_memory = passed.sum::<u64>() + u64::from(kernel.workgroup_memory_size);
    within("bytes of __local memory", local_memory, limits.max_compute_shared_memory_size)?;
    split(dispatch.grid.groups(), limits.max_compute_work_group_count, kernel).map(drop)
}

/// Covers `groups` with parts of at most `most` groups.
fn split(groups: [u32; 3], most: [u32; 3], kernel: &Kernel) -> Result<Vec<Part>> {
    let steps = [0, 1, 2].map(|axis| groups[axis].div_ceil(most[axis]));
    let total = steps.iter().fold(1u64, |total, &steps| total.saturating_mul(steps.into()));
    if total > MAX_PARTS || total > 1 && kernel.group_offset_spec_ids.is_none() {
        let why = if total > MAX_PARTS { "too many to split" } else { "and this module's launches cannot be split" };
        return Err(unsupported(format!("the launch has {groups:?} groups where the device takes {most:?}, {why}")));
    }
    let part = |index: u32| {
        let step = [index % steps[0], index / steps[0] % steps[1], index / steps[0] / steps[1]];
        let first = [0, 1, 2].map(|axis| step[axis] * most[axis]);
        Part { first, count: [0, 1, 2].map(|axis| most[axis].min(groups[axis] - first[axis])) }
    };
    Ok((0..total as u32).map(part).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_the_launch_once() {
        let mut kernel = Kernel::default();
        kernel.group_offset_spec_ids = Some([0, 1, 2]);
        let parts = split([5, 1, 4], [3, 3, 3], &kernel).unwrap();
        let places: Vec<_> = parts.iter().map(|part| (part.first, part.count)).collect();
        assert_eq!(
            places,
            [([0, 0, 0], [3, 1, 3]), ([3, 0, 0], [2, 1, 3]), ([0, 0, 3], [3, 1, 1]), ([3, 0, 3], [2, 1, 1])]
        );
    }

    #[test]
    fn a_module_that_cannot_be_told_its_place_is_not_split() {
        assert!(split([4, 1, 1], [3, 3, 3], &Kernel::default()).unwrap_err().message.contains("cannot be split"));
    }
}
