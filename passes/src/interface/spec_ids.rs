//! Numbers the specialisation constants through which a host tells a kernel about its launch.
//! Kernels may share functions, so all kernels that need one fact get the same ids for it.

use super::reach::Reach;
use aclspv_common::Options;
use aclspv_common::reflection::{Kernel, SpecConstant, Stage};
use aclspv_dialects::gpu;
use aclspv_ir::OpKind;
use rustc_hash::FxHashSet;

/// The record of each kernel, with what its code uses.
type Kernels<'a> = [(&'a mut Kernel, &'a Reach)];

/// Hands out the lowest ids that the source does not name.
pub struct SpecIds {
    next: u32,
    taken: FxHashSet<u32>,
}

impl SpecIds {
    pub fn avoiding(stated: &[SpecConstant]) -> SpecIds {
        SpecIds { next: 0, taken: stated.iter().map(|constant| constant.id).collect() }
    }

    pub fn take(&mut self) -> u32 {
        while !self.taken.insert(self.next) {
            self.next += 1;
        }
        self.next
    }

    /// The ids for the size of a work-group, the launch's offset and the number of its dimensions.
    pub fn describe_launch(&mut self, kernels: &mut Kernels, options: &Options) {
        // Below Vulkan 1.3, one kernel's ids override the sizes of all.
        let is_open = |kernel: &Kernel| kernel.stage == Stage::Compute && kernel.workgroup_size.is_none();
        let overrides_all =
            options.profile.api.vulkan_minor() < Some(3) && kernels.iter().any(|(kernel, _)| is_open(kernel));
        let needs_size =
            |kernel: &Kernel, _: &Reach| is_open(kernel) || overrides_all && kernel.stage == Stage::Compute;
        self.share(kernels, needs_size, |kernel, ids| kernel.workgroup_size_spec_ids = Some(ids));

        let reads_offset = reads(&[gpu::GLOBAL_OFFSET]);
        if options.pushes_offset && options.profile.max_push_constant_size as usize >= size_of::<[u32; 3]>() {
            self.share(kernels, reads_offset, |kernel, [id]| kernel.pushed_offset_spec_id = Some(id));
        } else {
            self.share(kernels, reads_offset, |kernel, ids| kernel.global_offset_spec_ids = Some(ids));
        }
        self.share(kernels, reads(&[gpu::WORK_DIM]), |kernel, [id]| kernel.work_dim_spec_id = Some(id));
    }

    /// The ids for a launch that the host splits into several dispatches: where a part starts, and the size of the whole.
    pub fn describe_parts(&mut self, kernels: &mut Kernels) {
        let reads_place = reads(&[gpu::GLOBAL_ID, gpu::GROUP_ID, gpu::NUM_GROUPS, gpu::GLOBAL_SIZE]);
        self.share(kernels, reads_place, |kernel, ids| kernel.group_offset_spec_ids = Some(ids));
        let reads_count = reads(&[gpu::NUM_GROUPS, gpu::GLOBAL_SIZE]);
        self.share(kernels, reads_count, |kernel, ids| kernel.group_count_spec_ids = Some(ids));

        let partial_and =
            |kinds: &'static [_]| |kernel: &Kernel, reach: &Reach| kernel.allows_partial_groups && reach.uses(kinds);
        let reads_full_size = partial_and(&[gpu::GLOBAL_ID, gpu::ENQUEUED_LOCAL_SIZE]);
        self.share(kernels, reads_full_size, |kernel, ids| kernel.enqueued_size_spec_ids = Some(ids));
        self.share(kernels, partial_and(&[gpu::GLOBAL_SIZE]), |kernel, ids| kernel.global_size_spec_ids = Some(ids));
    }

    /// Gives the same ids to all kernels that need them.
    fn share<const N: usize>(
        &mut self,
        kernels: &mut Kernels,
        needs: impl Fn(&Kernel, &Reach) -> bool,
        give: impl Fn(&mut Kernel, [u32; N]),
    ) {
        let mut ids = None;
        for (kernel, _) in kernels.iter_mut().filter(|(kernel, reach)| needs(kernel, reach)) {
            give(kernel, *ids.get_or_insert_with(|| [(); N].map(|()| self.take())));
        }
    }
}

fn reads(kinds: &'static [OpKind]) -> impl Fn(&Kernel, &Reach) -> bool {
    move |_, reach| reach.uses(kinds)
}
