//! A Vulkan device as the device layer sees it.

use crate::batch::{Batch, Stamp};
use crate::buffer::{self, Placement};
use crate::gpu::Gpu;
use crate::kit::Kit;
use crate::{Adapter, Module, image, not_ours};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Reflection;
use aclspv_device::{
    Access, Action, Device, Image, ImageFormat, ImageLayout, ImageShape, ImageStorage, Info, Report, Status, Task,
    View, lock, printf,
};
use rspirv::spirv::Capability;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// Recording this many commands takes longer than one more submission.
const LONG_BATCH: usize = 8;

pub struct Vulkan {
    pub(crate) gpu: Arc<Gpu>,
    info: Info,
    /// Those that no batch is using.
    kits: Mutex<Vec<Kit>>,
}

/// A command that has been recorded.
pub struct Recorded {
    pub start: Stamp,
    /// Where the calls of `printf` will arrive.
    pub printf_buffers: Vec<View>,
}

/// A task that is complete once its batch has been flushed this often.
struct Pending<'t> {
    task: &'t Task,
    recorded: Result<Recorded>,
    end: Stamp,
    flushes: usize,
}

impl Vulkan {
    pub fn open(adapter: Adapter) -> Result<Vulkan> {
        let device = Vulkan::open_for(adapter, true)?;
        device.gpu.open()?;
        Ok(device)
    }

    /// The same for a caller that knows whether it will draw. The driver opens the device only at its first use.
    pub fn open_for(adapter: Adapter, draws: bool) -> Result<Vulkan> {
        let info = adapter.info()?;
        Ok(Vulkan { gpu: Gpu::new(adapter, draws)?, info, kits: Mutex::default() })
    }

    /// Stages every copy as a discrete GPU must, so that tests on a CPU driver cover that path.
    pub fn without_mapping(mut self) -> Vulkan {
        self.info.is_unified = false;
        self
    }

    pub fn has_memory_model(&self) -> bool {
        self.gpu.offer.has(Capability::VulkanMemoryModel)
            && self.gpu.offer.has(Capability::VulkanMemoryModelDeviceScope)
    }

    /// `words` is a valid module, and `record` has been checked against it.
    pub fn load(&self, words: Vec<u32>, record: Reflection) -> Module {
        Module::new(self.gpu.clone(), words, record)
    }

    /// Gives `work` a batch, which it must leave flushed.
    pub(crate) fn with_batch<T>(&self, is_timed: bool, work: impl FnOnce(&mut Batch) -> T) -> Result<T> {
        self.gpu.check_alive()?;
        let spare = lock(&self.kits).pop();
        let mut kit = spare.map_or_else(|| Kit::new(&self.gpu), Ok)?;
        let mut batch = Batch::new(&self.gpu, &mut kit, is_timed);
        let done = work(&mut batch);
        if batch.failure.is_none() {
            lock(&self.kits).push(kit);
        }
        Ok(done)
    }
}

impl Device for Vulkan {
    fn info(&self) -> &Info {
        &self.info
    }

    fn allocate(&self, size: u64) -> Result<View> {
        self.gpu.check_alive()?;
        buffer::allocate(&self.gpu, size, if self.info.is_unified { Placement::Unified } else { Placement::Device })
    }

    fn create_image(&self, layout: ImageLayout) -> Result<Image> {
        self.gpu.check_alive()?;
        let storage = match layout.shape {
            ImageShape::D1Buffer => ImageStorage::Linear(self.allocate(layout.byte_size())?),
            _ => ImageStorage::Opaque(Arc::new(image::Texture::new(&self.gpu, layout)?), 0),
        };
        Ok(Image { layout, storage })
    }

    fn supports_image(&self, format: ImageFormat, shape: ImageShape, access: Access) -> bool {
        image::supports(&self.gpu, format, shape, access)
    }

    fn execute(&self, tasks: &[Task], is_timed: bool, finish: &mut dyn FnMut(&Task, Report)) {
        let ran = self.with_batch(is_timed, |batch| {
            let mut pending = VecDeque::new();
            for (index, task) in tasks.iter().enumerate() {
                if index == 1 && tasks.len() >= LONG_BATCH {
                    batch.send_ahead();
                }
                task.event.advance(Status::Running);
                let (recorded, end) = (record(self, batch, task), batch.stamp());
                // Each launch that prints holds two large buffers, so they are not left to pile up.
                if recorded.as_ref().is_ok_and(|recorded| !recorded.printf_buffers.is_empty()) {
                    _ = batch.flush();
                }
                pending.push_back(Pending {
                    task,
                    recorded,
                    end,
                    flushes: batch.flushes + usize::from(batch.is_recording),
                });
                while let Some(done) = pending.pop_front_if(|first| first.flushes <= batch.flushes) {
                    finish(done.task, done.report(batch));
                }
            }
            // A failure stays in the batch, and the reports have it from there.
            _ = batch.flush();
            pending.into_iter().for_each(|done| finish(done.task, done.report(batch)));
        });
        if let Err(failure) = ran {
            tasks.iter().for_each(|task| finish(task, failure.clone().into()));
        }
    }
}

fn record(device: &Vulkan, batch: &mut Batch, task: &Task) -> Result<Recorded> {
    if let Action::Dispatch(executable, dispatch) = task.command.action() {
        let module = Arc::downcast::<Module>(executable.clone()).ok();
        let module = module.filter(|module| Arc::ptr_eq(&module.gpu, batch.gpu));
        return batch.dispatch(&module.ok_or_else(|| not_ours("the program"))?, dispatch);
    }
    let start = batch.stamp();
    match task.command.action() {
        Action::Transfer(transfer) => device.stream(batch, transfer)?,
        Action::Fill(view, pattern) => batch.fill(view, pattern)?,
        Action::Dispatch(..) | Action::Marker => {}
    }
    Ok(Recorded { start, printf_buffers: Vec::new() })
}

impl Pending<'_> {
    fn report(self, batch: &Batch) -> Report {
        let recorded = match self.recorded.and_then(|recorded| batch.failure.clone().map_or(Ok(recorded), Err)) {
            Ok(recorded) => recorded,
            Err(failure) => return failure.into(),
        };
        let mut report = Report { ran: batch.time(recorded.start)..batch.time(self.end), ..Report::default() };
        for calls in recorded.printf_buffers {
            printf::render_buffer(&calls.to_vec().unwrap_or_default(), &mut report.printed);
        }
        report
    }
}
