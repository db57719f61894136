//! The objects that a program names itself: globals, functions, stage inputs and outputs, and the printf buffer.

use super::{Binder, MAX_OBJECT_SIZE, checked_size, size_of_object};
use crate::code::{Interface, Source};
use crate::machine::bytes::Bytes;
use crate::machine::objects::Storage;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{ArgumentKind, Binding};
use aclspv_device::{Grid, Sort, ValueBlocks, printf, refusal};
use aclspv_dialects::spirv::enums::BuiltIn;
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Attr, Item, Space, Type};

impl Binder<'_, '_, '_> {
    /// The object of the source with this index.
    pub(super) fn source(&mut self, index: usize, blocks: &ValueBlocks, grid: Grid) -> Result<u64> {
        let variable = self.program.sources[index];
        match self.program.sources.keys()[index].clone() {
            Source::Null => Ok(0),
            Source::Function(function) => {
                Ok(self.plan.objects.add(Storage::Function(function), Space::Generic, 0, 1, variable))
            }
            Source::Printf => Ok(self.printf(variable)),
            Source::UnreadPrintf => {
                let storage = Storage::Shared(Bytes::owned(&printf::empty_buffer(), printf::BUFFER_SIZE));
                Ok(self.plan.objects.add(storage, Space::Global, printf::BUFFER_SIZE as u32, 1, variable))
            }
            Source::Stage { is_output, place, size } => self.stage(is_output, place, size, grid),
            Source::Global(name) => self.global(&self.module.items[&name], blocks, variable),
        }
    }

    fn global(&mut self, item: &Item, blocks: &ValueBlocks, variable: u32) -> Result<u64> {
        let space = item.results.first().and_then(|ty| ty.space()).unwrap_or(Space::Global);
        let number = |key| item.attrs.int(key).map(|number| number as u32);
        let place = number(keys::BINDING).map(|binding| Binding { set: number(keys::SET).unwrap_or(0), binding });
        let block = place.and_then(|place| blocks.uniform_buffers.get(&place));
        if let Some(block) = block.or((space == Space::PushConstant).then_some(&blocks.push_constants)) {
            let size = checked_size(block.len().next_multiple_of(16) as u64, item.loc)?;
            let storage = self.own(Space::Constant, size, block)?;
            return Ok(self.plan.objects.add(storage, Space::Constant, size, 1, variable));
        }
        if let Some((place @ Binding { set, binding }, kernel)) = place.zip(self.record) {
            let arguments = kernel.args.iter().zip(&self.plan.holders);
            let mut bound =
                arguments.filter(|(argument, _)| argument.binding() == Some(place)).map(|(_, &object)| object);
            if item.attrs.has(keys::LENGTH) && !item.attrs.has(keys::INDEX) {
                let elements = Storage::Descriptors(bound.collect());
                return Ok(self.plan.objects.add(elements, Space::Handle, 0, 1, variable));
            }
            return match bound.nth(number(keys::INDEX).unwrap_or(0) as usize) {
                Some(object) => Ok(object),
                None if kernel.printf == Some(place) => Ok(self.printf(variable)),
                None => Err(refusal(format!("no argument is bound at set {set}, binding {binding}"))),
            };
        }
        let (size, first) =
            (size_of_object(&item.attrs, self.spec, item.loc)?, item.attrs.get(keys::INIT).and_then(Attr::as_bytes));
        let storage = self.own(space, size, first.unwrap_or_default())?;
        let object = self.plan.objects.add(storage, space, size, number(keys::ALIGN).unwrap_or(1), variable);
        self.plan.initialised.extend(first.map(|_| object));
        Ok(object)
    }

    fn printf(&mut self, variable: u32) -> u64 {
        let fresh = || Bytes::owned(&printf::empty_buffer(), printf::BUFFER_SIZE);
        let storage = Storage::Shared(self.plan.printf.get_or_insert_with(fresh).clone());
        self.plan.objects.add(storage, Space::Global, printf::BUFFER_SIZE as u32, 1, variable)
    }

    /// The object of a stage's input or output, which has `stride` bytes for each invocation.
    fn stage(&mut self, is_output: bool, place: Interface, stride: u32, grid: Grid) -> Result<u64> {
        let stage_of = |index: usize| match self.record.map(|kernel| &kernel.args[index]) {
            Some(argument) if argument.sort() != Sort::Varying => None,
            Some(argument) => Some((matches!(argument.kind, ArgumentKind::Output { .. }), Interface::of(argument))),
            None => crate::decode::stage_parameter(self.parameter(index)),
        };
        let given = (0..self.plan.holders.len()).find(|&index| stage_of(index) == Some((is_output, place)));
        let size = grid.global.iter().fold(u64::from(stride), |product, &size| product.saturating_mul(size.into()));
        if let Some(connect) = self.connect {
            let size = checked_size(size, Loc::UNKNOWN)?;
            let storage = Storage::Shared(connect(is_output, place, stride));
            return Ok(self.plan.objects.add(storage, Space::Global, size, 1, self.program.sources[0]));
        }
        match given.map(|index| self.plan.holders[index]) {
            None | Some(0) if is_output || matches!(place, Interface::BuiltIn(_)) => {
                let size = checked_size(size, Loc::UNKNOWN)?;
                let storage = self.own(Space::Global, size, &[])?;
                if let (Storage::Shared(bytes), Interface::BuiltIn(number)) = (&storage, place) {
                    fill_built_in(bytes, number, grid);
                }
                Ok(self.plan.objects.add(storage, Space::Global, size, 1, self.program.sources[0]))
            }
            Some(object) if u64::from(self.plan.objects.get(object).size) >= size => Ok(object),
            _ => Err(refusal(format!("the argument for {place} needs {size} bytes: one value for each invocation"))),
        }
    }

    /// Writes the pointers that globals start with, now that all have addresses.
    pub(super) fn relocate(&mut self) -> Result<()> {
        let size = mem::size_of(self.module, Type::pointer(Space::Generic)) as usize;
        if size == 4 && self.plan.objects.end() > MAX_OBJECT_SIZE && self.program.takes_addresses() {
            return Err(refusal("the buffers do not fit in the 4 GiB that this kernel's pointers can address"));
        }
        for (source, &object) in self.program.sources.keys().zip(&self.plan.sources) {
            let Source::Global(name) = source else { continue };
            for relocation in self.module.items[name].attrs.list(keys::RELOCATIONS).iter().filter_map(Attr::as_list) {
                let [Attr::Int(offset), Attr::Symbol(target), Attr::Int(addend)] = relocation else { continue };
                let target = self.program.source_of(target).map_or(0, |index| self.plan.sources[index]);
                let address = self.plan.objects.get(target).address.wrapping_add(*addend as u64);
                for (at, &byte) in (*offset as u32 as usize..).zip(&address.to_le_bytes()[..size]) {
                    let object = self.plan.objects.get(object);
                    match &object.storage {
                        Storage::Shared(bytes) => _ = bytes.write::<u8>(at, byte.into()),
                        Storage::Private { first, .. } if at < object.size as usize => {
                            self.plan.private_words[first + at / 4] |= u32::from(byte) << (at % 4 * 8);
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }
}

/// What a built-in input is where the launch does not say: vertices count up, and fragments cover the grid.
fn fill_built_in(bytes: &Bytes, number: u32, Grid { global: [width, height, _], offset, .. }: Grid) {
    let word = |index: u32| match BuiltIn::from_u32(number) {
        Some(BuiltIn::VertexIndex) => index.wrapping_add(offset[0]),
        Some(BuiltIn::FrontFacing | BuiltIn::SampleMask) => 1,
        Some(BuiltIn::SamplePosition) => 0.5f32.to_bits(),
        Some(BuiltIn::FragCoord) => {
            let centre = |id: u32, axis: usize| id.wrapping_add(offset[axis]) as f32 + 0.5;
            [centre(index / 4 % width, 0), centre(index / 4 / width % height, 1), 0.0, 1.0][index as usize % 4]
                .to_bits()
        }
        _ => 0,
    };
    (0..bytes.len() / 4).for_each(|index| _ = bytes.write::<u32>(4 * index, word(index as u32).into()));
}
