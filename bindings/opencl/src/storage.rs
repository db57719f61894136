//! Where a memory object's bytes are. In a context of several devices each has a copy, of which one is current.
//! Invariant: there, the commands that use one object run in the order of their enqueueing, whichever queue has them.

use crate::Result;
use crate::context::Context;
use crate::memory::Memory;
use crate::object::Ref;
use crate::queue::Queue;
use aclspv_common::diagnostic;
use aclspv_device::{Command, Event, Image, ImageLayout, Place, Strided, Transfer, View, lock};
use std::sync::{Mutex, OnceLock};

/// What one device holds of a buffer or an image.
#[derive(Clone)]
pub enum Held {
    Buffer(View),
    Image(Image),
}

/// Sub-buffers, and images that are made from a buffer, share their parent's.
pub struct Storage {
    size: u64,
    layout: Option<ImageLayout>,
    /// The program's own memory, which the interpreter uses in place.
    lent: Option<View>,
    /// One for each device of the context.
    copies: Vec<OnceLock<Held>>,
    /// The device that has the current copy, and the last command to use it.
    current: Mutex<(usize, Option<Event>)>,
}

impl Storage {
    /// Allocates on the context's first device, and copies `initial` there. `is_lent` is `CL_MEM_USE_HOST_PTR`.
    pub fn new(
        context: &Context,
        size: u64,
        layout: Option<ImageLayout>,
        initial: Option<Strided>,
        is_lent: bool,
    ) -> Result<Storage> {
        let lent = initial.as_ref().filter(|_| is_lent && layout.is_none()).map(|block| block.view.clone());
        let copies = context.devices.iter().map(|_| OnceLock::new()).collect();
        let storage = Storage { size, layout, lent, copies, current: Mutex::default() };
        storage.on(context, 0)?;
        if let Some(initial) = initial.filter(|_| !storage.is_in_place(context, 0)) {
            let upload = Transfer::new(Place::Linear(initial), storage.place(0), storage.extent())
                .map_err(|why| context.refuse(why))?;
            let done = context.devices[0].open()?.own_queue.run(upload.into(), Vec::new());
            done.wait().outcome().map_err(|why| context.refuse(why))?;
        }
        Ok(storage)
    }

    fn is_in_place(&self, context: &Context, device: usize) -> bool {
        self.lent.is_some() && context.devices[device].is_interpreter()
    }

    /// The copy on a device, which is made on first use.
    pub fn on(&self, context: &Context, device: usize) -> Result<&Held> {
        if let Some(held) = self.copies[device].get() {
            return Ok(held);
        }
        let owner = context.devices[device].open()?.own_queue.device();
        let made = match (self.layout, &self.lent) {
            (Some(layout), _) => owner.create_image(layout).map(Held::Image),
            (_, Some(lent)) if self.is_in_place(context, device) => Ok(Held::Buffer(lent.clone())),
            _ => owner.allocate(self.size).map(Held::Buffer),
        };
        let made = made.map_err(|why| context.refuse(why))?;
        Ok(self.copies[device].get_or_init(|| made))
    }

    fn extent(&self) -> [u64; 3] {
        self.layout.map_or([self.size, 1, 1], |layout| layout.extent(layout.size))
    }

    /// All of the copy on a device, which [`Self::on`] has made.
    fn place(&self, device: usize) -> Place {
        match self.copies[device].get().expect("the device has a copy") {
            Held::Buffer(view) => Place::tight(view.clone(), self.extent()),
            Held::Image(image) => image.place([0; 3]),
        }
    }

    /// Has the current copy brought to the queue's device, by way of the host. Gives what a command must wait for.
    fn bring_to(&self, queue: &Queue) -> diagnostic::Result<Option<Event>> {
        let mut current = lock(&self.current);
        if current.0 != queue.index {
            let whole = Transfer::new(self.place(current.0), self.place(queue.index), self.extent())?;
            let [download, upload] = whole.through(View::on_host(self.size)?)?;
            let holder = queue.context.devices[current.0].open().expect("a context's devices are open");
            // A queue of its own, since it may wait long for the last command.
            let source = aclspv_device::Queue::new(holder.backend.device(), Default::default());
            let downloaded = source.submit(download.into(), Vec::from_iter(current.1.take()));
            *current = (queue.index, Some(queue.inner.submit(upload.into(), vec![downloaded])));
        }
        Ok(current.1.clone())
    }
}

/// Submits a command in a context of several devices.
pub fn submit_among_devices(
    queue: &Queue,
    command: Command,
    after: Vec<Event>,
    memories: &[Ref<Memory>],
) -> Result<Event> {
    for memory in memories {
        memory.storage.on(&queue.context, queue.index)?;
    }
    // A refusal calls the program's error callback, which may enqueue, so that must wait until the locks are free.
    submit_in_turn(queue, command, after, memories).map_err(|why| queue.context.refuse(why))
}

fn submit_in_turn(
    queue: &Queue,
    command: Command,
    mut after: Vec<Event>,
    memories: &[Ref<Memory>],
) -> diagnostic::Result<Event> {
    // Otherwise two threads could both take the same command for the last to use an object.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = lock(&ONE_AT_A_TIME);
    for memory in memories {
        after.extend(memory.storage.bring_to(queue)?);
    }
    let event = queue.inner.submit(command, after);
    // Later commands wait for this one's end, but do not fail with it, so they wait for a marker behind it.
    let end = queue.inner.submit(Command::MARKER, Vec::new());
    memories.iter().for_each(|memory| lock(&memory.storage.current).1 = Some(end.clone()));
    Ok(event)
}
