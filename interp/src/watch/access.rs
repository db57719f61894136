//! The accesses to memory that an instruction is about to make, in one form for all watchers.

use crate::c_types::{Goal, Place};
use crate::code::{Action, Element, ImageAction, Instruction, Slot, Update};
use crate::machine::Machine;
use crate::machine::mask::Mask;
use crate::machine::objects::Object;
use crate::machine::rows::Lanes;
use aclspv_ir::Type;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// An atomic read, or a volatile one, which is how OpenCL C 1.2 spells it.
    AtomicRead,
    AtomicWrite,
}

/// What the lanes that point into one object do there.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub kind: Kind,
    /// The number of the object.
    pub number: u64,
    pub object: &'a Object<'a>,
    pub offset: &'a Lanes,
    pub lanes: &'a Mask,
    pub size: u32,
    pub align: u32,
    /// The kind of place that a report names for it.
    pub goal: Goal,
}

impl Kind {
    pub fn writes(self) -> bool {
        matches!(self, Kind::Write | Kind::AtomicWrite)
    }

    pub fn verb(self) -> &'static str {
        match self {
            Kind::Read | Kind::AtomicRead => "reads",
            Kind::Write => "writes",
            Kind::AtomicWrite => "atomically changes",
        }
    }
}

impl Access<'_> {
    /// Where a lane's access is in the source's terms, if its object has a C type.
    pub fn place(&self, machine: &Machine, lane: usize) -> Option<Place> {
        machine.place(self.object, self.offset.get(lane), self.goal)
    }

    /// As in "invocation 3 reads p[3].mass".
    pub fn tell(&self, machine: &Machine, lane: usize) -> String {
        let (offset, plural) = (self.object.signed(self.offset.get(lane)), if self.size == 1 { "" } else { "s" });
        let bytes = format!("{} byte{plural}", self.size);
        let what = match self.place(machine, lane) {
            Some(place) if place.is_exact => place.path,
            Some(place) if place.start == offset => format!("{bytes} at {}", place.path),
            _ if self.object.address == 0 => bytes,
            _ => {
                let name = machine.program.variables[self.object.variable as usize].describe();
                format!("{bytes} at offset {offset} of {name}")
            }
        };
        format!("{} {} {what}", machine.describe(lane), self.kind.verb())
    }
}

/// Calls `visit` for each object that the instruction is about to read or write.
#[inline]
pub fn for_each(machine: &Machine, instruction: &Instruction, mut visit: impl FnMut(&Access)) {
    let (Instruction { action, inputs, outputs, .. }, active) = (instruction, &machine.flow.active);
    let mut through = |pointer: &[Slot], active: &Mask, kind, goal, align| {
        let (Goal::Number { size, .. } | Goal::Block(size)) = goal else { return };
        let state = &machine.state;
        let offset = state.get(pointer[1]);
        let mut visit = |number, lanes: &Mask| {
            visit(&Access { kind, number, object: state.objects.get(number), offset, lanes, size, align, goal })
        };
        match state.get(pointer[0]) {
            &Lanes::Same(number) => visit(number, active),
            objects => objects.partition(active, true).for_each(|(number, lanes)| visit(number, &lanes)),
        }
    };
    let numbers = |element: Element, count: usize| Goal::Number {
        size: element.size() * count as u32,
        is_float: element.ty.is_float(),
    };
    match *action {
        Action::Load(element) => {
            let kind = if element.is_volatile { Kind::AtomicRead } else { Kind::Read };
            through(inputs, active, kind, numbers(element, outputs.len()), element.align);
        }
        Action::Store(element) => {
            through(inputs, active, Kind::Write, numbers(element, inputs.len() - 2), element.align)
        }
        Action::Move(ref extent) if extent.size > 0 => {
            if inputs.len() > 2 {
                through(&inputs[2..], active, Kind::Read, Goal::Block(extent.size), extent.align);
            }
            through(inputs, active, Kind::Write, Goal::Block(extent.size), extent.align);
        }
        Action::Atomic(update, ty) => {
            let (writers, mut readers) = (atomic_writers(machine, inputs, update, ty), *active);
            readers.remove(&writers);
            for (lanes, kind) in [(writers, Kind::AtomicWrite), (readers, Kind::AtomicRead)] {
                if !lanes.is_empty() {
                    through(inputs, &lanes, kind, numbers(Element::plain(ty), 1), ty.size());
                }
            }
        }
        _ => {}
    }
}

/// The lanes in which an atomic writes. A compare-and-exchange that fails only reads, and the lanes take turns.
fn atomic_writers(machine: &Machine, inputs: &[Slot], update: Update, ty: Type) -> Mask {
    let (state, active) = (&machine.state, &machine.flow.active);
    match update {
        Update::Load => return active.none(),
        Update::CompareExchange => {}
        _ => return *active,
    }
    let mut cells = FxHashMap::default();
    active.filter(|lane| {
        let [object, offset, expected, new] = [0, 1, 2, 3].map(|index| state.bits(inputs[index], lane));
        let byte = |index: u32| u64::from(state.peek(object, (offset as u32).wrapping_add(index), lane));
        let cell =
            cells.entry((object, offset)).or_insert_with(|| (0..ty.size()).rfold(0, |bits, at| bits << 8 | byte(at)));
        let succeeds = *cell == expected;
        *cell = if succeeds { new } else { *cell };
        succeeds
    })
}

/// The byte at `index` of what a lane is about to write with a store, a move or an image write.
pub fn byte_written(machine: &Machine, instruction: &Instruction, lane: usize, index: u32) -> u8 {
    let (state, inputs) = (&machine.state, &instruction.inputs);
    match &instruction.action {
        Action::Store(element) => {
            let (part, byte) = (index / element.size(), index % element.size());
            inputs.get(2 + part as usize).map_or(0, |&slot| (state.bits(slot, lane) >> (8 * byte)) as u8)
        }
        Action::Image(ImageAction::Write) => super::images::texel_written(machine, inputs, lane)[index as usize],
        _ if inputs.len() > 2 => {
            state.peek(state.bits(inputs[2], lane), (state.bits(inputs[3], lane) as u32).wrapping_add(index), lane)
        }
        _ => 0,
    }
}
