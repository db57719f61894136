//! The registers and the memory of a batch, and the instructions that only move bits among them.
//! The checker keeps a second state, whose bits say which of the first's are undefined, and moves them in the same way.

use super::bytes::{element_at, with_element};
use super::flow::Flow;
use super::mask::Mask;
use super::objects::{Objects, Storage};
use super::private;
use super::rows::{Lanes, Rows, ZERO};
use super::shared::Places;
use crate::code::{Function, Slot};
use aclspv_ir::Space;
use aclspv_ir::eval::CHUNK;
use std::mem::ManuallyDrop;

/// Which object each lane points into, and where.
#[derive(Clone)]
pub struct Pointer {
    pub object: Lanes,
    pub offset: Lanes,
}

/// `size` bytes, which are `skip` bytes past a pointer.
#[derive(Clone, Copy)]
pub struct Part {
    pub skip: u32,
    pub size: u32,
}

impl Part {
    /// The parts of a vector.
    pub fn each(size: u32) -> impl Iterator<Item = Part> {
        (0..).map(move |index| Part { skip: index * size, size })
    }

    /// The parts that `size` bytes are moved in.
    pub fn covering(size: u32) -> impl Iterator<Item = Part> {
        Part::each(4).take(size as usize / 4).chain((size / 4 * 4..size).map(|skip| Part { skip, size: 1 }))
    }
}

struct Frame {
    function: u32,
    first_object: usize,
    first_word: usize,
}

pub struct State<'a> {
    pub registers: Vec<Lanes>,
    pub objects: Objects<'a>,
    pub rows: Rows,
    /// Of the private objects.
    pub words: Vec<Lanes>,
    /// Which copy of local memory each lane has, where there are several.
    pub groups: Option<Lanes>,
    /// An access has missed its object.
    pub has_strayed: bool,
    frames: Vec<Frame>,
    /// For each function, the calls of it that have not returned.
    calls: Vec<u32>,
    /// The registers of the functions that have called themselves.
    saved: Vec<Lanes>,
    /// For each function, the first of the objects that are reserved for its allocas. It is empty if none are.
    homes: Vec<usize>,
}

impl<'a> State<'a> {
    pub fn new(objects: Objects<'a>, slots: usize, functions: usize, lanes: usize) -> Self {
        State {
            registers: vec![ZERO; slots],
            objects,
            rows: Rows::new(lanes),
            words: Vec::new(),
            groups: None,
            has_strayed: false,
            frames: Vec::new(),
            calls: vec![0; functions],
            saved: Vec::new(),
            homes: Vec::new(),
        }
    }

    /// Gives each alloca an object for good, so that a pointer which outlives its variable still names that one.
    pub fn reserve_objects(&mut self, functions: &[Function]) {
        for function in functions {
            self.homes.push(self.objects.all.len());
            for alloca in &function.allocas {
                self.objects.add(Storage::Nothing, Space::Private, alloca.size, alloca.align, alloca.variable);
            }
        }
    }

    /// The first reserved object of a function.
    pub fn home(&self, function: usize) -> Option<usize> {
        self.homes.get(function).copied()
    }

    #[inline]
    pub fn get(&self, slot: Slot) -> &Lanes {
        &self.registers[slot.index as usize]
    }

    #[inline]
    pub fn bits(&self, slot: Slot, lane: usize) -> u64 {
        self.get(slot).bits(lane, slot.is_wide)
    }

    #[inline(always)]
    pub fn set(&mut self, slot: Slot, value: Lanes) {
        // A value that a panic would have to drop goes through the stack, which stalls the CPU at each instruction.
        let (value, register) = (ManuallyDrop::new(value), &mut self.registers[slot.index as usize]);
        self.rows.set(register, ManuallyDrop::into_inner(value));
    }

    /// The pointer in the first two of `slots`.
    #[inline]
    pub fn pointer(&self, slots: &[Slot]) -> Pointer {
        Pointer { object: self.get(slots[0]).clone(), offset: self.get(slots[1]).clone() }
    }

    /// Copies registers, in the lanes of `only` or else in all.
    #[inline]
    pub fn copy(&mut self, from: &[Slot], to: &[Slot], only: Option<&Mask>) {
        for (&from, &to) in from.iter().zip(to) {
            match (only, self.get(from)) {
                (Some(mask), value) => {
                    let value = value.clone();
                    self.rows.blend(&mut self.registers[to.index as usize], &value, to.is_wide, mask);
                }
                (None, &Lanes::Same(bits)) => self.set(to, Lanes::Same(bits)),
                (None, &Lanes::Linear(linear)) => self.set(to, Lanes::Linear(linear)),
                (None, Lanes::Row(row)) => self.set(to, Lanes::Row(row.clone())),
            }
            // A row that has no other owner can be blended in place.
            if from.is_last_use && matches!(self.get(from), Lanes::Row(_)) {
                self.set(from, ZERO);
            }
        }
    }

    /// The registers that calls in progress hold, for the limit on memory.
    pub fn stack_size(&self) -> usize {
        self.words.len() + self.saved.len()
    }

    pub fn enter(&mut self, index: u32, function: &Function, flow: &Flow) {
        self.calls[index as usize] += 1;
        if self.calls[index as usize] > 1 {
            self.saved.extend_from_slice(&self.registers[function.slots.clone()]);
        }
        let home = self.home(index as usize).filter(|_| self.calls[index as usize] == 1);
        let first_object = home.unwrap_or(self.objects.all.len());
        self.frames.push(Frame { function: index, first_object, first_word: self.words.len() });
        for (number, alloca) in (first_object..).zip(&function.allocas) {
            let storage = Storage::Private { first: self.words.len(), waiting: flow.depth() };
            match home {
                Some(_) => self.objects.all[number].storage = storage,
                None => _ = self.objects.add(storage, Space::Private, alloca.size, alloca.align, alloca.variable),
            }
            self.words.resize(self.words.len() + alloca.size.div_ceil(4) as usize, ZERO);
        }
    }

    /// How many calls are in progress.
    pub fn depth(&self) -> usize {
        self.frames.len()
    }

    /// Gives whether there was a call to leave.
    pub fn leave(&mut self, functions: &[Function]) -> bool {
        let Some(frame) = self.frames.pop() else { return false };
        if self.calls[frame.function as usize] == 1 && !self.homes.is_empty() {
            let own = &mut self.objects.all[frame.first_object..][..functions[frame.function as usize].allocas.len()];
            own.iter_mut().for_each(|object| object.storage = Storage::Nothing);
        } else {
            self.objects.all.truncate(frame.first_object);
        }
        self.words.drain(frame.first_word..).for_each(|word| self.rows.release(word));
        self.calls[frame.function as usize] -= 1;
        if self.calls[frame.function as usize] > 0 {
            let registers = &mut self.registers[functions[frame.function as usize].slots.clone()];
            let saved = self.saved.drain(self.saved.len() - registers.len()..);
            registers.iter_mut().zip(saved).for_each(|(register, value)| self.rows.set(register, value));
        }
        true
    }

    /// The object of the current call's alloca with this index.
    pub fn alloca(&self, index: u32) -> u64 {
        (self.frames.last().map_or(0, |frame| frame.first_object) + index as usize) as u64
    }

    /// Sets each word of a private object.
    pub fn fill_private(&mut self, number: u64, word: u32) {
        let object = self.objects.get(number);
        if let Storage::Private { first, .. } = object.storage {
            let words = &mut self.words[first..][..object.size.div_ceil(4) as usize];
            words.iter_mut().for_each(|old| self.rows.set(old, Lanes::Same(word.into())));
        }
    }

    /// One byte, as a lane would read it.
    pub fn peek(&self, number: u64, offset: u32, lane: usize) -> u8 {
        let object = self.objects.get(number);
        match &object.storage {
            Storage::Private { first, .. } if offset < object.size => {
                (self.words[first + offset as usize / 4].get::<u32>(lane) >> (offset % 4 * 8)) as u8
            }
            storage => storage.bytes().and_then(|bytes| bytes.read::<u8>(offset as usize)).unwrap_or(0) as u8,
        }
    }

    /// Where a part is in the storage of a local object that has a copy for each group.
    #[inline]
    pub fn in_own_copy(&mut self, object: u64, offset: &Lanes, part: Part) -> Option<Lanes> {
        let groups = self.groups.as_ref()?;
        let stride =
            Some(self.objects.get(object)).filter(|object| object.space == Space::Local)?.size.next_multiple_of(4);
        let (end, mut spares) = ((stride + 1).saturating_sub(part.size), [[0u32; CHUNK]; 2]);
        Some(self.rows.build(|row: &mut [[u32; CHUNK]]| {
            for (index, out) in row.iter_mut().enumerate() {
                let [for_offsets, for_groups] = &mut spares;
                let (offsets, groups) = (offset.chunk(index, for_offsets), groups.chunk(index, for_groups));
                for lane in 0..CHUNK {
                    let start = offsets[lane].wrapping_add(part.skip);
                    out[lane] =
                        if start < end { start.wrapping_add(groups[lane].wrapping_mul(stride)) } else { u32::MAX };
                }
            }
        }))
    }

    #[inline]
    pub fn load(&mut self, pointer: &Pointer, part: Part, mask: &Mask) -> Lanes {
        if let Some(object) = pointer.object.same() {
            return self.load_from(object, &pointer.offset, part, mask);
        }
        let mut all = ZERO;
        for (object, lanes) in pointer.object.partition(mask, true) {
            let some = self.load_from(object, &pointer.offset, part, &lanes);
            self.rows.blend(&mut all, &some, part.size == 8, &lanes);
            self.rows.release(some);
        }
        all
    }

    #[inline]
    fn load_from(&mut self, object: u64, offset: &Lanes, part: Part, mask: &Mask) -> Lanes {
        let moved = self.in_own_copy(object, offset, part);
        let (offset, part) = moved.as_ref().map_or((offset, part), |moved| (moved, Part { skip: 0, ..part }));
        let object = self.objects.get(object);
        let (value, is_inside) = match &object.storage {
            Storage::Shared(bytes) if let Some(offset) = offset.same() => {
                let bits =
                    with_element!(E = part.size => bytes.read::<E>(element_at::<E>(offset as u32, part.skip, 0)));
                (Lanes::Same(bits.unwrap_or(0)), bits.is_some())
            }
            Storage::Shared(bytes) => {
                let places = Places { bytes, offset, skip: part.skip, mask };
                let ([row], is_inside) = with_element!(E = part.size => places.load::<E, 1>(&mut self.rows));
                (Lanes::Row(row), is_inside)
            }
            &Storage::Private { first, .. } => {
                let words = &self.words[first..][..object.size.div_ceil(4) as usize];
                private::load(&mut self.rows, words, offset, part, mask)
            }
            _ => (ZERO, false),
        };
        self.has_strayed |= !is_inside;
        moved.into_iter().for_each(|row| self.rows.release(row));
        value
    }

    #[inline]
    pub fn store(&mut self, pointer: &Pointer, part: Part, value: &Lanes, flow: &Flow) {
        match pointer.object.same() {
            Some(object) => self.store_to(object, &pointer.offset, part, value, &flow.active, flow.depth()),
            None => {
                for (object, lanes) in pointer.object.partition(&flow.active, true) {
                    self.store_to(object, &pointer.offset, part, value, &lanes, usize::MAX);
                }
            }
        }
    }

    /// `depth` is how many sets of lanes are not in `mask`.
    pub fn store_to(&mut self, object: u64, offset: &Lanes, part: Part, value: &Lanes, mask: &Mask, depth: usize) {
        let moved = self.in_own_copy(object, offset, part);
        let (offset, part) = moved.as_ref().map_or((offset, part), |moved| (moved, Part { skip: 0, ..part }));
        let object = self.objects.get(object);
        let is_inside = match &object.storage {
            Storage::Shared(bytes) => {
                let places = Places { bytes, offset, skip: part.skip, mask };
                with_element!(E = part.size => places.store::<E, 1>(&mut self.rows, [value]))
            }
            &Storage::Private { first, waiting } => {
                let words = &mut self.words[first..][..object.size.div_ceil(4) as usize];
                private::store(&mut self.rows, words, offset, part, value, mask, depth <= waiting)
            }
            _ => false,
        };
        self.has_strayed |= !is_inside;
        moved.into_iter().for_each(|row| self.rows.release(row));
    }

    /// Copies `size` bytes, or clears them where there is no source.
    pub fn move_bytes(&mut self, to: &Pointer, from: Option<&Pointer>, size: u32, flow: &Flow) {
        for part in Part::covering(size) {
            let value = from.map_or(ZERO, |from| self.load(from, part, &flow.active));
            self.store(to, part, &value, flow);
            self.rows.release(value);
        }
    }
}
