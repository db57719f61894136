//! The accesses to memory that an instruction is about to make, in one form for all watchers.

use crate::code::{Action, Instruction, Slot, Update};
use crate::machine::Machine;
use crate::machine::mask::Mask;
use crate::machine::objects::Object;
use crate::machine::rows::Lanes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Read,
    Write,
    /// An atomic read, or a volatile one, which is how OpenCL C 1.2 spells it.
    AtomicRead,
    AtomicWrite,
}

/// What the lanes that point into one object do there.
pub struct Access<'a> {
    pub kind: Kind,
    pub number: u64,
    pub object: &'a Object<'a>,
    pub offset: &'a Lanes,
    pub lanes: &'a Mask,
    pub size: u32,
    pub align: u32,
}

impl Kind {
    pub fn writes(self) -> bool {
        matches!(self, Kind::Write | Kind::AtomicWrite)
    }

    pub fn verb(self) -> &'static str {
        ["reads", "writes", "reads", "atomically changes"][self as usize]
    }
}

#[inline]
pub fn for_each(machine: &Machine, instruction: &Instruction, mut visit: impl FnMut(&Access)) {
    let Instruction { action, inputs, outputs, .. } = instruction;
    let mut through = |pointer: &[Slot], kind, size, align| {
        let (state, active) = (&machine.state, &machine.flow.active);
        let offset = state.get(pointer[1]);
        let mut visit = |number, lanes: &Mask| {
            visit(&Access { kind, number, object: state.objects.get(number), offset, lanes, size, align })
        };
        match state.get(pointer[0]) {
            &Lanes::Same(number) => visit(number, active),
            objects => objects.partition(active, true).for_each(|(number, lanes)| visit(number, &lanes)),
        }
    };
    match action {
        Action::Load(element) => {
            let kind = if element.is_volatile { Kind::AtomicRead } else { Kind::Read };
            through(inputs, kind, element.size() * outputs.len() as u32, element.align);
        }
        Action::Store(element) => {
            through(inputs, Kind::Write, element.size() * (inputs.len() as u32 - 2), element.align)
        }
        Action::Move(extent) if extent.size > 0 => {
            if inputs.len() > 2 {
                through(&inputs[2..], Kind::Read, extent.size, extent.align);
            }
            through(inputs, Kind::Write, extent.size, extent.align);
        }
        Action::Atomic(Update::Load, ty) => through(inputs, Kind::AtomicRead, ty.size(), ty.size()),
        Action::Atomic(_, ty) => through(inputs, Kind::AtomicWrite, ty.size(), ty.size()),
        _ => {}
    }
}

/// The byte at `index` of what a lane is about to write with a store or a move.
pub fn byte_written(machine: &Machine, instruction: &Instruction, lane: usize, index: u32) -> u8 {
    let (state, inputs) = (&machine.state, &instruction.inputs);
    match &instruction.action {
        Action::Store(element) => {
            let (part, byte) = (index / element.size(), index % element.size());
            inputs.get(2 + part as usize).map_or(0, |&slot| (state.bits(slot, lane) >> (8 * byte)) as u8)
        }
        _ if inputs.len() > 2 => {
            state.peek(state.bits(inputs[2], lane), (state.bits(inputs[3], lane) as u32).wrapping_add(index), lane)
        }
        _ => 0,
    }
}
