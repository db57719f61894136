//! The driver's objects that a batch needs. They are made once, and passed on to the next batch.

use crate::attempt;
use crate::gpu::{Gpu, Owned, make};
use aclspv_common::diagnostic::Result;
use aclspv_device::View;
use ash::vk::{self, DescriptorType as Type};
use std::sync::Arc;

pub const MAX_STAMPS: usize = 1024;
/// The sets in one descriptor pool, and its descriptors of each type. A batch takes as many pools as it needs.
const POOL_SETS: u32 = 256;
const POOL_DESCRIPTORS: u32 = 2048;

/// It has two submissions that take turns. One is reset while the device runs the other, so no launch waits for that.
pub struct Kit {
    pub current: Submission,
    pub next: Submission,
    pub staging: Option<View>,
}

pub struct Submission {
    pool: Owned<vk::CommandPool>,
    pub commands: vk::CommandBuffer,
    /// For the rest of the commands, if the first are sent ahead.
    spare: vk::CommandBuffer,
    pub fence: Owned<vk::Fence>,
    pub stamps: Option<Owned<vk::QueryPool>>,
    pub descriptor_pools: Vec<Owned<vk::DescriptorPool>>,
    /// What it used last time, until it is made ready again.
    spent: Option<Spent>,
}

#[derive(Clone, Copy)]
pub struct Spent {
    pub stamps: usize,
    pub descriptor_pools: usize,
}

impl Kit {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Kit> {
        Ok(Kit { current: Submission::new(gpu)?, next: Submission::new(gpu)?, staging: None })
    }

    /// Goes on to the next submission, once the current one has run.
    pub fn turn(&mut self, spent: Spent) {
        self.current.spent = Some(spent);
        std::mem::swap(&mut self.current, &mut self.next);
    }
}

impl Submission {
    fn new(gpu: &Arc<Gpu>) -> Result<Submission> {
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(gpu.family_index);
        let pool = make!(gpu, create_command_pool, destroy_command_pool, info)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool.raw).command_buffer_count(2);
        // SAFETY: the pool is this submission's alone, and frees the buffers with itself.
        let buffers = attempt("allocate commands", unsafe { gpu.raw().allocate_command_buffers(&info) })?;
        let fence = make!(gpu, create_fence, destroy_fence, vk::FenceCreateInfo::default())?;
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        let stamps = (gpu.family.timestamp_valid_bits > 0)
            .then(|| make!(gpu, create_query_pool, destroy_query_pool, info.query_count(MAX_STAMPS as u32)));
        let (stamps, descriptor_pools) = (stamps.transpose()?, Vec::new());
        let spent = Some(Spent { stamps: MAX_STAMPS, descriptor_pools: 0 });
        Ok(Submission { pool, commands: buffers[0], spare: buffers[1], fence, stamps, descriptor_pools, spent })
    }

    /// Resets all that it used, and opens its command buffer, unless that is done already.
    pub fn make_ready(&mut self) -> Result<()> {
        let (Some(spent), gpu) = (self.spent, &self.pool.gpu) else { return Ok(()) };
        // SAFETY: the commands have ended, and with them all use of these objects.
        unsafe {
            if let (Some(pool), true, 1..) = (&self.stamps, gpu.resets_queries(), spent.stamps) {
                gpu.raw().reset_query_pool(pool.raw, 0, spent.stamps as u32);
            }
            for pool in self.descriptor_pools.iter().take(spent.descriptor_pools) {
                attempt("reset descriptors", gpu.raw().reset_descriptor_pool(pool.raw, Default::default()))?;
            }
            attempt("reset a fence", gpu.raw().reset_fences(&[self.fence.raw]))?;
            attempt("reset commands", gpu.raw().reset_command_pool(self.pool.raw, Default::default()))?;
        }
        self.begin()?;
        self.spent = None;
        Ok(())
    }

    fn begin(&self) -> Result<()> {
        let once = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: the buffer has not been used since its pool was reset.
        attempt("begin commands", unsafe { self.pool.gpu.raw().begin_command_buffer(self.commands, &once) })
    }

    /// Starts what has been recorded, and goes on in the spare buffer. That can be done once between resets.
    pub fn send_ahead(&mut self) -> Result<()> {
        std::mem::swap(&mut self.commands, &mut self.spare);
        self.begin()?;
        self.pool.gpu.submit(self.spare, vk::Fence::null())
    }
}

/// A pool with room for at least `descriptors` of each type.
pub fn descriptor_pool(gpu: &Arc<Gpu>, descriptors: u32) -> Result<Owned<vk::DescriptorPool>> {
    let descriptor_count = descriptors.max(POOL_DESCRIPTORS);
    let buffers = [Type::STORAGE_BUFFER, Type::UNIFORM_BUFFER, Type::STORAGE_TEXEL_BUFFER, Type::UNIFORM_TEXEL_BUFFER];
    let images = [Type::SAMPLED_IMAGE, Type::STORAGE_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::SAMPLER];
    let sizes = [buffers, images].map(|types| types.map(|ty| vk::DescriptorPoolSize { ty, descriptor_count }));
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(POOL_SETS).pool_sizes(sizes.as_flattened());
    make!(gpu, create_descriptor_pool, destroy_descriptor_pool, info)
}
