//! The interpreter as a device. Its memory is the host's, and a command runs on the thread that has its queue's turn.

use crate::bind::{MAX_OBJECT_SIZE, checked_size};
use crate::machine::batch::{MAX_SUBGROUP_SIZE, MIN_SUBGROUP_SIZE};
use crate::machine::mask::MAX_LANES;
use crate::scrutiny::{FINDING_CODES, Scrutinised};
use crate::settings::USUAL_SUBGROUP_SIZE;
use crate::{Interpreted, Settings, memory, pool};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Loc, Profile};
use aclspv_device::{
    Access, Action, Device, Image, ImageFormat, ImageLayout, ImageShape, ImageStorage, Info, Kind, Limits, Report,
    Status, Task, View, now, refusal,
};
use std::any::Any;
use std::sync::{Arc, LazyLock};

pub struct Interpreter(Info);

impl Interpreter {
    /// What `ACLSPV_DEVICE` calls it.
    pub const NAME: &str = "interp";

    pub fn get() -> Arc<Interpreter> {
        static ONE: LazyLock<Arc<Interpreter>> = LazyLock::new(|| Arc::new(Interpreter(info())));
        ONE.clone()
    }
}

/// Where the interpreter has no limit of its own, it names one that a large GPU has.
fn info() -> Info {
    let limits = Limits {
        compute_units: *pool::CORES as u32,
        subgroup_size: USUAL_SUBGROUP_SIZE,
        subgroup_sizes: MIN_SUBGROUP_SIZE..=MAX_SUBGROUP_SIZE,
        max_group_invocations: MAX_LANES as u32,
        max_group_size: [MAX_LANES as u32; 3],
        local_memory_size: 64 << 10,
        memory_size: 4 << 30,
        max_buffer_size: MAX_OBJECT_SIZE.min(1 << 31),
        max_constant_buffers: 64,
        max_read_images: 128,
        max_written_images: 64,
        max_image_size: 1 << 14,
        max_image_size_3d: 1 << 11,
        max_image_layers: 1 << 11,
        max_buffer_texels: 1 << 27,
    };
    let (name, profile) = ("aclspv interpreter".into(), Profile::default());
    Info { name, kind: Kind::Interpreter, vendor_id: 0, profile, is_unified: true, limits }
}

impl Device for Interpreter {
    fn info(&self) -> &Info {
        &self.0
    }

    fn allocate(&self, size: u64) -> Result<View> {
        checked_size(size, Loc::UNKNOWN)?;
        memory::allocate(size, false)
    }

    fn create_image(&self, layout: ImageLayout) -> Result<Image> {
        Ok(Image { layout, storage: ImageStorage::Linear(View::on_host(layout.byte_size())?) })
    }

    fn supports_image(&self, _: ImageFormat, _: ImageShape, _: Access) -> bool {
        true
    }

    fn execute(&self, tasks: &[Task], _: bool, finish: &mut dyn FnMut(&Task, Report)) {
        for task in tasks {
            task.event.advance(Status::Running);
            let start = now();
            let report = execute(task).unwrap_or_else(|| refusal("the command is for another device").into());
            finish(task, Report { ran: start..now(), ..report });
        }
    }
}

/// `None` if the command names something that is not the interpreter's.
fn execute(task: &Task) -> Option<Report> {
    match task.command.action() {
        Action::Dispatch(executable, dispatch) => {
            let executable = &**executable as &dyn Any;
            let scrutinised = executable.downcast_ref::<Scrutinised>();
            let program = scrutinised.map(|launch| &*launch.program).or(executable.downcast_ref::<Interpreted>())?;
            let buffers = scrutinised.map_or(&[][..], |launch| &launch.buffers);
            let settings = Settings { cancellation: Some(task.event.cancellation()), buffers, ..program.settings() };
            let outcome = program.run(dispatch, &settings);
            let mut diagnostics = Vec::from_iter(outcome.diagnostics.iter().map(|it| program.sources().report(it)));
            if let Some(launch) = scrutinised {
                (launch.sink)(diagnostics.extract_if(.., |found| FINDING_CODES.contains(&&*found.code)).collect());
            }
            Some(Report { printed: outcome.printed, diagnostics, ..Report::default() })
        }
        Action::Transfer(transfer) => {
            memory::transfer_marks(transfer);
            transfer.run_on_host().then(Report::default)
        }
        Action::Fill(view, pattern) => {
            memory::mark_filled(view);
            view.fill_on_host(pattern).then(Report::default)
        }
        Action::Marker => Some(Report::default()),
    }
}
