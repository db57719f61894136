//! Finds a host and a device that use one buffer at the same time. A mapping lends it to the host, and at all other
//! times it is the device's. Here both see the same bytes, so such a program works; on a GPU one of them sees old ones.
//!
//! The host's writes cannot be seen as they happen. So each command runs as soon as it is enqueued, and a buffer whose
//! address the host knows is hashed after it. The next command on that buffer must find the same.

use crate::device::IS_CHECKED;
use crate::kernel::Kernel;
use crate::mapping::address;
use crate::memory::Memory;
use crate::object::Ref;
use crate::storage::{Held, Storage};
use aclspv_device::cache;
use aclspv_device::{Action, Arg, Command, Dispatch, Event, ImageStorage, Place, Report, Status, View, failure, lock};
use aclspv_driver::exec::LaunchInfo;
use aclspv_driver::exec::scrutiny::{self, BufferUse};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, Weak};

/// By the address of their storage, which the `Weak` in each keeps from being used again.
static EXPOSED: Mutex<BTreeMap<usize, Exposed>> = Mutex::new(BTreeMap::new());

/// A buffer or image whose address the host knows.
struct Exposed {
    storage: Weak<Storage>,
    /// `None` where the host may write at any time, or has only a copy.
    bytes: Option<View>,
    mappings: Vec<Mapped>,
    /// The commands on it that have not run yet.
    pending: Vec<Event>,
    /// The bytes after the last command. It is `None` while the host or a pending command may change them.
    snapshot: Option<Snapshot>,
}

struct Snapshot {
    hash: u128,
    /// The host had the buffer mapped for reading.
    was_mapped: bool,
}

struct Mapped {
    pointer: usize,
    rows: Vec<View>,
    is_for_writing: bool,
}

fn key(memory: &Memory) -> usize {
    Arc::as_ptr(&memory.storage).addr()
}

fn hash(bytes: &View) -> u128 {
    cache::key(bytes.to_vec())
}

fn rows(place: &Place, [row, rows, slices]: [u64; 3]) -> Vec<View> {
    let Place::Linear(block) = place else { return Vec::new() };
    let starts = (0..slices).flat_map(|slice| (0..rows).map(move |row| block.offset_of([0, row, slice])));
    starts.flat_map(|start| block.view.slice(start, row)).collect()
}

fn whole_buffer(memory: &Memory) -> Option<View> {
    if let Ok(Held::Buffer(view)) = memory.storage.on(&memory.context, 0) { Some(view.clone()) } else { None }
}

fn expose<T>(memory: &Memory, change: impl FnOnce(&mut Exposed) -> T) -> T {
    let mut all = lock(&EXPOSED);
    all.retain(|_, exposed| exposed.storage.strong_count() > 0);
    change(all.entry(key(memory)).or_insert_with(|| {
        let is_shared = crate::svm::view_at(&memory.context, memory.host_pointer()).is_some();
        let bytes = whole_buffer(memory).filter(|_| !is_shared);
        Exposed {
            storage: Arc::downgrade(&memory.storage),
            bytes,
            mappings: Vec::new(),
            pending: Vec::new(),
            snapshot: None,
        }
    }))
}

fn tell(code: &'static str, message: String, advice: &str, launch: Option<&LaunchInfo>) {
    super::tell(&Report::from(failure(code, &message).help(advice)).diagnostics[0], launch, &message);
}

/// A memory object with storage of its own has been made.
pub fn created(memory: &Memory) {
    if !*IS_CHECKED {
        return;
    }
    if memory.host.is_some() {
        let snapshot = |bytes: &View| Snapshot { hash: hash(bytes), was_mapped: false };
        expose(memory, |exposed| exposed.snapshot = exposed.bytes.as_ref().map(snapshot));
    } else if memory.flags & CL_MEM_COPY_HOST_PTR == 0
        && let Some(bytes) = whole_buffer(memory)
    {
        scrutiny::mark_unfilled(&bytes);
    }
}

/// What the host may write through a mapping counts as filled.
pub fn mapped(memory: &Memory, place: &Place, extent: [u64; 3], pointer: usize, is_for_writing: bool) {
    if *IS_CHECKED {
        let rows = rows(place, extent);
        if is_for_writing {
            rows.iter().for_each(scrutiny::mark_filled);
        }
        expose(memory, |exposed| exposed.mappings.push(Mapped { pointer, rows, is_for_writing }));
    }
}

pub fn unmapped(memory: &Memory, pointer: usize) {
    if *IS_CHECKED {
        expose(memory, |Exposed { mappings, .. }| {
            mappings.iter().rposition(|mapped| mapped.pointer == pointer).map(|index| mappings.remove(index))
        });
    }
}

/// Finds a mapping that forbids the device to read these bytes, or to write them. Gives "reading" or "writing",
/// by what the host has mapped them for.
fn forbidding_mapping(used: &[View], writes: bool) -> Option<&'static str> {
    let all = lock(&EXPOSED);
    let mut mappings = all.values().filter(|it| it.storage.strong_count() > 0).flat_map(|exposed| &exposed.mappings);
    let overlaps = |mapped: &Mapped| {
        used.first().zip(mapped.rows.first()).is_some_and(|(used, row)| used.shares_memory_with(row))
            && mapped.rows.iter().any(|row| used.iter().any(|used| used.overlaps(row)))
    };
    let found = mappings.find(|mapped| (writes || mapped.is_for_writing) && overlaps(mapped))?;
    Some(if found.is_for_writing { "writing" } else { "reading" })
}

const UNMAP_FIRST: &str = "call clEnqueueUnmapMemObject first";

/// Whether a kernel writes to a buffer shows only as it runs, so a mapping for reading is noted in `uses`.
pub fn check_launch(kernel: &Kernel, dispatch: &Dispatch, uses: &mut [BufferUse], launch: &LaunchInfo) {
    for ((arg, parameter), stated) in dispatch.args.iter().zip(&kernel.record.args).zip(uses) {
        let (view, writes) = match arg {
            Arg::Buffer(view) => (std::slice::from_ref(view), false),
            Arg::Image(image, _) if let ImageStorage::Linear(view) = &image.storage => {
                (std::slice::from_ref(view), !parameter.read_only)
            }
            _ => continue,
        };
        match forbidding_mapping(view, writes) {
            Some(purpose) => {
                let message =
                    format!("the kernel is given '{}', which the host has mapped for {purpose}", parameter.name);
                tell("mapped-buffer", message, UNMAP_FIRST, Some(launch));
            }
            None => stated.is_mapped = forbidding_mapping(view, true).is_some(),
        }
    }
}

fn check_copy(command: &Command) {
    let ends = match command.action() {
        Action::Transfer(copy) => {
            vec![(rows(copy.ends().0, copy.extent()), false), (rows(copy.ends().1, copy.extent()), true)]
        }
        Action::Fill(view, _) => vec![(vec![view.clone()], true)],
        _ => return,
    };
    for (used, writes) in ends {
        if let Some(purpose) = forbidding_mapping(&used, writes) {
            let (call, verb) = (super::calls::current(), if writes { "writes" } else { "reads" });
            let message = format!("{call} {verb} a buffer that the host has mapped for {purpose}");
            tell("mapped-buffer", message, UNMAP_FIRST, None);
        }
    }
}

/// OpenCL lets the host change its own memory, and then say so by writing that to the buffer which uses it.
fn is_announcement(command: &Command) -> bool {
    let Action::Transfer(copy) = command.action() else { return false };
    matches!(copy.ends(), (Place::Linear(from), Place::Linear(to)) if address(from) == address(to))
}

fn check_unchanged(memory: &Memory) {
    let taken = lock(&EXPOSED).get_mut(&key(memory)).and_then(|it| it.snapshot.take().zip(it.bytes.clone()));
    let Some((before, bytes)) = taken else { return };
    if before.hash == hash(&bytes) {
        return;
    }
    let when = if before.was_mapped { "it was mapped only for reading" } else { "it was not mapped" };
    let message = format!("the host has written to a buffer of {} bytes while {when}", bytes.size());
    let advice =
        format!("{} has found the change, which a GPU may never see: map with CL_MAP_WRITE", super::calls::current());
    tell("host-write", message, &advice, None);
}

/// Checks a command that is about to be submitted against the mappings, and its buffers against their snapshots.
pub fn before(kind: cl_command_type, command: &Command, memories: &[Ref<Memory>]) {
    if !*IS_CHECKED {
        return;
    }
    if ![CL_COMMAND_MAP_IMAGE, CL_COMMAND_UNMAP_MEM_OBJECT].contains(&kind) {
        check_copy(command);
    }
    if !is_announcement(command) {
        memories.iter().for_each(|memory| check_unchanged(memory));
    }
}

/// Takes new snapshots of the buffers of a command that has been submitted, if it has run by now.
pub fn after(event: &Event, memories: &[Ref<Memory>]) {
    if !*IS_CHECKED {
        return;
    }
    for memory in memories {
        let mut all = lock(&EXPOSED);
        let Some(Exposed { bytes, mappings, snapshot, pending, .. }) = all.get_mut(&key(memory)) else { continue };
        pending.push(event.clone());
        pending.retain(|event| event.status() != Status::Complete);
        let is_settled = pending.is_empty() && mappings.iter().all(|mapped| !mapped.is_for_writing);
        let was_mapped = !mappings.is_empty();
        *snapshot = bytes.as_ref().filter(|_| is_settled).map(|bytes| Snapshot { hash: hash(bytes), was_mapped });
    }
}
