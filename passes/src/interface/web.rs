//! What the web fixes in a module, where Vulkan leaves it to the launch: local memory, formats and samplers.

use super::reach::Reach;
use aclspv_common::Options;
use aclspv_common::options::ShadingLanguage;
use aclspv_common::profile::Api;
use aclspv_common::reflection::{Argument, ArgumentKind, Binding, Kernel};
use aclspv_dialects::gpu;

/// WebGPU counts each variable of a work-group as a multiple of this many bytes.
const GRANULE: u32 = 16;

/// Adds these to a kernel that has taken `bindings` binding numbers. Gives how many it then has taken.
pub fn complete(options: &Options, reach: &Reach, kernel: &mut Kernel, mut bindings: u32) -> u32 {
    if options.profile.api != Api::WebGpu {
        return bindings;
    }
    share_out(options, kernel, reach.items.len());
    let has_samplers = options.shading_language.is_some() && reach.uses(&[gpu::IMAGE_SAMPLE, gpu::IMAGE_GATHER]);
    for argument in &mut kernel.args {
        match argument.kind {
            ArgumentKind::StorageImage { .. } => {
                argument.image_format = options.image_formats.of(&argument.name).map(|format| format.name.into());
            }
            ArgumentKind::SampledImage { set, .. } if has_samplers => {
                argument.sampler = Some(Binding { set, binding: bindings });
                bindings += 1;
            }
            _ => {}
        }
    }
    bindings
}

/// Only WGSL can leave a `__local` argument's size to the host.
pub fn is_sized_at_launch(options: &Options, name: &str) -> bool {
    let is_wgsl = options.shading_language == Some(ShadingLanguage::Wgsl);
    options.profile.api != Api::WebGpu || is_wgsl && options.local_memory.of(name).is_none()
}

/// Sizes the other `__local` arguments: as the options say, or else with equal shares of the local memory that is left.
/// The kernel has at most `variables` others, counting one that the compiler may add.
fn share_out(options: &Options, kernel: &mut Kernel, variables: usize) {
    let is_fixed = |argument: &&mut Argument| matches!(argument.kind, ArgumentKind::Workgroup { spec_id: None, .. });
    let mut fixed = Vec::from_iter(kernel.args.iter_mut().filter(is_fixed));
    let mut taken = kernel.workgroup_memory_size.saturating_add(GRANULE.saturating_mul(variables as u32));
    for argument in &mut fixed {
        argument.size_limit = options.local_memory.of(&argument.name).map(|bytes| bytes.next_multiple_of(GRANULE));
        taken = taken.saturating_add(argument.size_limit.unwrap_or(0));
    }
    fixed.retain(|argument| argument.size_limit.is_none());
    let left = options.profile.limits.max_local_memory_size.unwrap_or(0).saturating_sub(taken);
    let share = left.checked_div(fixed.len() as u32).unwrap_or(0) / GRANULE * GRANULE;
    fixed.into_iter().for_each(|argument| argument.size_limit = Some(share.max(GRANULE)));
}
