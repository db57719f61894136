//! Records commands, and submits them together.
//! Invariant: a barrier stands between any two commands, so every command sees all that came before it.

use crate::attempt;
use crate::buffer::{self, Placement};
use crate::gpu::Gpu;
use crate::kit::{Kit, MAX_STAMPS, Spent, descriptor_pool};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_device::{Kind, Transfer, View, now};
use ash::vk::{self, AccessFlags as Access, PipelineStageFlags as Stages};
use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

/// A larger copy goes through it in pieces, which stay in the processor's cache.
pub const STAGING_SIZE: u64 = 4 << 20;

/// The last command, if no barrier has followed it yet.
#[derive(Clone, Copy, PartialEq)]
enum Unordered {
    Dispatch,
    Other,
}

/// A point in a batch, whose time is known once the commands before it have run.
#[derive(Clone, Copy, Default)]
pub struct Stamp(usize);

pub struct Batch<'a> {
    pub gpu: &'a Arc<Gpu>,
    kit: &'a mut Kit,
    is_timed: bool,
    pub is_recording: bool,
    unordered: Option<Unordered>,
    /// The last stamp, if no command has followed it.
    fresh_stamp: Option<Stamp>,
    /// How often it has been submitted and has run.
    pub flushes: usize,
    /// Why a submission failed. Nothing runs after that.
    pub failure: Option<Diagnostic>,
    /// What the recorded commands use, besides the arguments that their tasks hold.
    held: Vec<Box<dyn Any>>,
    /// Copies out of the staging buffer, which are due when the commands have run.
    pub downloads: Vec<Transfer>,
    staged_bytes: u64,
    pools_in_use: usize,
    /// Of each [`Stamp`]. The last `recorded_stamps` are still the device's to write.
    times: Vec<Duration>,
    recorded_stamps: usize,
}

impl<'a> Batch<'a> {
    pub fn new(gpu: &'a Arc<Gpu>, kit: &'a mut Kit, is_timed: bool) -> Batch<'a> {
        let (held, downloads, times) = Default::default();
        let (flushes, staged_bytes, pools_in_use, recorded_stamps) = Default::default();
        let (is_recording, unordered, fresh_stamp, failure) = Default::default();
        Batch {
            gpu,
            kit,
            is_timed,
            is_recording,
            unordered,
            fresh_stamp,
            flushes,
            failure,
            held,
            downloads,
            staged_bytes,
            pools_in_use,
            times,
            recorded_stamps,
        }
    }

    /// The command buffer, ready for a command that must see the work of all earlier ones.
    pub fn commands(&mut self) -> Result<vk::CommandBuffer> {
        self.failure.clone().map_or(Ok(()), Err)?;
        if !self.is_recording {
            self.kit.current.make_ready()?;
            self.is_recording = true;
        }
        if self.unordered.take().is_some() {
            self.record_barrier(Stages::ALL_COMMANDS, &[]);
        }
        Ok(self.kit.current.commands)
    }

    /// The same for a dispatch. After another dispatch, a narrower barrier will do.
    pub fn commands_for_dispatch(&mut self) -> Result<vk::CommandBuffer> {
        if self.unordered.take_if(|last| *last == Unordered::Dispatch).is_some() {
            self.record_barrier(Stages::COMPUTE_SHADER, &[]);
        }
        self.commands()
    }

    /// Keeps something alive until the recorded commands have run.
    pub fn hold(&mut self, object: impl Any) {
        self.held.push(Box::new(object));
    }

    /// Ends a command. All later ones, and the host, will see its work.
    pub fn barrier(&mut self, transitions: &[vk::ImageMemoryBarrier]) -> Result<()> {
        self.commands()?;
        match transitions {
            [] => self.unordered = Some(Unordered::Other),
            _ => self.record_barrier(Stages::ALL_COMMANDS, transitions),
        }
        self.fresh_stamp = None;
        Ok(())
    }

    /// The same for a dispatch.
    pub fn end_dispatch(&mut self) {
        (self.unordered, self.fresh_stamp) = (Some(Unordered::Dispatch), None);
    }

    /// Makes these stages of later commands wait for those of earlier ones. The host is only ever a later one.
    fn record_barrier(&self, stages: Stages, transitions: &[vk::ImageMemoryBarrier]) {
        let (written, used) = match stages {
            Stages::COMPUTE_SHADER => (Access::SHADER_WRITE, Access::SHADER_READ | Access::UNIFORM_READ),
            _ => (Access::MEMORY_WRITE, Access::MEMORY_READ),
        };
        let memory = [vk::MemoryBarrier::default().src_access_mask(written).dst_access_mask(written | used)];
        let (before, commands) = (stages & !Stages::HOST, self.kit.current.commands);
        // SAFETY: the buffer is recording, and the images are this device's.
        unsafe {
            self.gpu.raw().cmd_pipeline_barrier(commands, before, stages, Default::default(), &memory, &[], transitions)
        }
    }

    /// Room for a piece of a copy. To make it, this may run what has been recorded.
    pub fn stage(&mut self, size: u64) -> Result<View> {
        if self.staged_bytes + size > STAGING_SIZE {
            self.flush()?;
        }
        let staging = match &self.kit.staging {
            Some(staging) => staging,
            None => self.kit.staging.insert(buffer::allocate(self.gpu, STAGING_SIZE, Placement::Staging)?),
        };
        let room = staging.slice(self.staged_bytes, size)?;
        self.staged_bytes += size.next_multiple_of(View::ALIGNMENT);
        Ok(room)
    }

    /// Sets that last until the next flush. They have `descriptors` in all.
    pub fn descriptor_sets(
        &mut self,
        layouts: &[vk::DescriptorSetLayout],
        descriptors: u32,
    ) -> Result<Vec<vk::DescriptorSet>> {
        loop {
            self.pools_in_use = self.pools_in_use.max(1);
            let is_new = self.pools_in_use > self.kit.current.descriptor_pools.len();
            if is_new {
                self.kit.current.descriptor_pools.push(descriptor_pool(self.gpu, descriptors)?);
            }
            let pool = self.kit.current.descriptor_pools[self.pools_in_use - 1].raw;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
            // SAFETY: the pool is this batch's, and since Vulkan 1.1 a full one says so.
            match unsafe { self.gpu.raw().allocate_descriptor_sets(&info) } {
                Err(_) if !is_new => self.pools_in_use += 1,
                sets => return attempt("allocate descriptor sets", sets),
            }
        }
    }

    /// Marks this point. With nothing recorded, or no clock on the device, it is the host's time now.
    pub fn stamp(&mut self) -> Stamp {
        if !self.is_timed {
            return Stamp::default();
        } else if let Some(stamp) = self.fresh_stamp {
            return stamp;
        }
        if let Some(pool) =
            self.kit.current.stamps.as_ref().filter(|_| self.is_recording && self.recorded_stamps < MAX_STAMPS)
        {
            let (commands, query) = (self.kit.current.commands, self.recorded_stamps as u32);
            // SAFETY: the buffer is recording, outside a render pass, and the pool has this query.
            unsafe {
                if !self.gpu.resets_queries() {
                    self.gpu.raw().cmd_reset_query_pool(commands, pool.raw, query, 1);
                }
                self.gpu.raw().cmd_write_timestamp(commands, Stages::BOTTOM_OF_PIPE, pool.raw, query);
            }
            self.recorded_stamps += 1;
            self.fresh_stamp = Some(Stamp(self.times.len()));
        } else if self.is_recording {
            // The failure is kept, and is reported for the commands that it concerns.
            _ = self.flush();
        }
        self.times.push(now());
        Stamp(self.times.len() - 1)
    }

    pub fn time(&self, stamp: Stamp) -> Duration {
        self.times.get(stamp.0).copied().unwrap_or_default()
    }

    /// Lets the device start on what has been recorded while the host records more. It is for the first command alone.
    pub fn send_ahead(&mut self) {
        if self.is_recording
            && let Err(failure) = self.kit.current.send_ahead()
        {
            (self.failure, self.is_recording) = (Some(failure), false);
        }
    }

    /// Runs what has been recorded, and waits for it.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.is_recording) {
            self.failure = self.submit().err();
            self.flushes += 1;
            self.held.clear();
            self.kit.turn(Spent { stamps: self.recorded_stamps, descriptor_pools: self.pools_in_use });
            (self.staged_bytes, self.pools_in_use, self.recorded_stamps, self.unordered, self.fresh_stamp) =
                Default::default();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn submit(&mut self) -> Result<()> {
        let downloads = std::mem::take(&mut self.downloads);
        // The end of a submission orders it before the next, so only the host can need one more barrier.
        if self.gpu.adapter.kind() != Kind::DiscreteGpu || !downloads.is_empty() {
            self.record_barrier(Stages::ALL_COMMANDS | Stages::HOST, &[]);
        }
        let Kit { current, next, .. } = &mut *self.kit;
        self.gpu.submit(current.commands, current.fence.raw).inspect_err(|_| self.gpu.wait_until_idle())?;
        // A failure to make the next one ready comes again when it is needed.
        _ = next.make_ready();
        self.gpu.wait(current.fence.raw)?;
        self.read_stamps()?;
        downloads.iter().for_each(|download| _ = download.run_on_host());
        Ok(())
    }

    /// The last stamp is taken to be now, and the device's clock says how long before that the others were.
    fn read_stamps(&mut self) -> Result<()> {
        let (Some(pool), 1..) = (&self.kit.current.stamps, self.recorded_stamps) else { return Ok(()) };
        let (end, mut ticks) = (now(), vec![0u64; self.recorded_stamps]);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: each of these queries was written, and there is room for each.
        attempt("read timestamps", unsafe { self.gpu.raw().get_query_pool_results(pool.raw, 0, &mut ticks, flags) })?;
        let (valid, last) = (u64::MAX >> (64 - self.gpu.family.timestamp_valid_bits), ticks[ticks.len() - 1]);
        for (time, ticks) in self.times.iter_mut().rev().zip(ticks.into_iter().rev()) {
            let before = (last.wrapping_sub(ticks) & valid) as f64 * f64::from(self.gpu.limits().timestamp_period);
            *time = end.saturating_sub(Duration::from_nanos(before as u64));
        }
        Ok(())
    }
}
