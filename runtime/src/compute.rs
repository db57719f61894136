//! Runs a compute kernel, and times it. A launch with more groups than the device takes is split into parts,
//! each of which learns its place in the whole through specialisation constants.

use crate::bindings::Bindings;
use crate::descriptors::Descriptors;
use crate::objects::{Objects, make};
use crate::shader::Shader;
use crate::{Device, attempt, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{Arg, Launch};
use aclspv_common::reflection::{Kernel, Reflection, Stage};
use ash::vk;
use std::time::Duration;

/// Each part is a pipeline for the driver to compile.
const MAX_PARTS: u64 = 4096;
/// All are recorded before the first runs.
const MAX_TIMED_DISPATCHES: usize = 100_000;

/// The groups of one dispatch.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Part {
    first: [u32; 3],
    count: [u32; 3],
}

impl Device {
    /// Runs a kernel of a valid module. Then runs it `repeats` times more on what that left in the device's
    /// buffers, and returns how long each of those took. The launch gets the results of the first run.
    pub fn run(&self, words: &[u32], record: &Reflection, launch: &mut Launch, repeats: u32) -> Result<Vec<Duration>> {
        let kernel = launch.check_stage(record, Stage::Compute)?;
        self.check_groups(kernel, launch)?;
        let parts = split(launch.grid.groups(), self.limits().max_compute_work_group_count, kernel)?;
        let objects = &mut Objects::new(self)?;
        let module = Shader::module(objects, words)?;
        let timer = (repeats > 0).then(|| Timer::new(objects, repeats, parts.len())).transpose()?;
        let mut descriptors = Descriptors::default();
        let bindings = Bindings::new(objects, kernel, launch, &mut descriptors)?;
        let layout = descriptors.bind(objects, vk::PipelineBindPoint::COMPUTE, vk::ShaderStageFlags::COMPUTE)?;
        let mut dispatches = Vec::new();
        for part in &parts {
            let mut values = launch.spec_values(kernel);
            if parts.len() > 1 {
                let places =
                    [(kernel.group_offset_spec_ids, part.first), (kernel.group_count_spec_ids, launch.grid.groups())];
                values.extend(
                    places.into_iter().flat_map(|(ids, place)| ids.into_iter().flatten().zip(place.map(u64::from))),
                );
            }
            dispatches
                .push((pipeline(objects, layout, &Shader::new(module, &kernel.name, record, values))?, part.count));
        }
        objects.barrier(&[]);
        dispatch(objects, &dispatches);
        let arrivals = bindings.download(objects, launch);
        timer.inspect(|timer| timer.record(objects, || dispatch(objects, &dispatches)));
        objects.finish()?;
        bindings.collect(objects, arrivals, launch);
        timer.map_or(Ok(Vec::new()), |timer| timer.read(self))
    }

    fn check_groups(&self, kernel: &Kernel, launch: &Launch) -> Result<()> {
        let limits = self.limits();
        for (axis, (size, most)) in launch.grid.local.into_iter().zip(limits.max_compute_work_group_size).enumerate() {
            within(&format!("the local size in dimension {axis}"), size, most)?;
        }
        within("invocations in a work-group", launch.grid.group_size(), limits.max_compute_work_group_invocations)?;
        let passed = launch.args.iter().map(|arg| if let Arg::Local(bytes) = *arg { u64::from(bytes) } else { 0 });
        let local_memory = passed.sum::<u64>() + u64::from(kernel.workgroup_memory_size);
        within("bytes of __local memory", local_memory, limits.max_compute_shared_memory_size)
    }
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

fn pipeline(objects: &mut Objects, layout: vk::PipelineLayout, shader: &Shader) -> Result<vk::Pipeline> {
    let (device, values) = (objects.device, shader.specialization());
    let stage = shader.stage(vk::ShaderStageFlags::COMPUTE, &values);
    let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
    // SAFETY: the module is valid and admitted, and the layout follows its record.
    objects.own_pipeline(unsafe { device.raw.create_compute_pipelines(device.pipeline_cache, &[info], None) })
}

fn dispatch(objects: &Objects, parts: &[(vk::Pipeline, [u32; 3])]) {
    for &(pipeline, [x, y, z]) in parts {
        // SAFETY: all that the pipeline's layout names is bound, and the counts are within the device's limits.
        unsafe {
            objects.device.raw.cmd_bind_pipeline(objects.commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            objects.device.raw.cmd_dispatch(objects.commands, x, y, z);
        }
        objects.barrier(&[]);
    }
}

/// A timestamp before the first timed run, and one after each.
#[derive(Clone, Copy)]
struct Timer {
    pool: vk::QueryPool,
    stamps: u32,
}

impl Timer {
    fn new(objects: &mut Objects, repeats: u32, parts: usize) -> Result<Timer> {
        let most = MAX_TIMED_DISPATCHES / parts;
        if objects.device.family.timestamp_valid_bits == 0 {
            return Err(unsupported("the device has no timestamps"));
        } else if repeats as usize > most {
            return Err(unsupported(format!("at most {most} runs can be timed at once")));
        }
        let stamps = repeats + 1;
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(stamps);
        Ok(Timer { pool: make!(objects, create_query_pool, destroy_query_pool, info)?, stamps })
    }

    fn record(&self, objects: &Objects, run: impl Fn()) {
        let (device, commands) = (&objects.device.raw, objects.commands);
        objects.barrier(&[]);
        // SAFETY: the pool has this many queries.
        unsafe { device.cmd_reset_query_pool(commands, self.pool, 0, self.stamps) }
        for stamp in 0..self.stamps {
            if stamp > 0 {
                run();
            }
            // SAFETY: each query is written once after its reset.
            unsafe { device.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.pool, stamp) }
        }
    }

    fn read(self, device: &Device) -> Result<Vec<Duration>> {
        let mut ticks = vec![0u64; self.stamps as usize];
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: every query was written, and there is room for each.
        attempt("read timestamps", unsafe { device.raw.get_query_pool_results(self.pool, 0, &mut ticks, flags) })?;
        let valid = u64::MAX >> (64 - device.family.timestamp_valid_bits);
        let nanoseconds = |ticks: u64| (ticks & valid) as f64 * f64::from(device.limits().timestamp_period);
        Ok(ticks
            .windows(2)
            .map(|pair| Duration::from_nanos(nanoseconds(pair[1].wrapping_sub(pair[0])) as u64))
            .collect())
    }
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
