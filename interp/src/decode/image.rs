//! Decodes the operations on images. Each optional operand gets a constant, so that an action has one list of inputs.

use super::{Decoder, unimplemented};
use crate::code::{Action, ImageAction, Slot, Slots};
use crate::machine::image::LookupForm;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::gpu;
use aclspv_dialects::texture::{Level, Lookup};
use aclspv_ir::{Op, Type, Value};

impl Decoder<'_, '_> {
    pub(super) fn image(&mut self, op: Op) -> Result<()> {
        let (body, operands) = (self.body, self.body.operands(op));
        let numbers = operands.iter().chain(body.results(op)).map(|&value| body.ty(value));
        if let Some(ty) = numbers.filter(|ty| !ty.is_pointer()).find(|ty| ty.bits() != 32) {
            return Err(unimplemented(self.loc, format_args!("'{}' on {ty}", body.def(op))));
        }
        let (fixed, plane) = operands.split_at(body.def(op).fixed_operand_count());
        let mut inputs = Slots::from_elem(self.slots(fixed[0])[0], 1);
        let action = match body.kind(op) {
            gpu::IMAGE_WRITE if body.ty(gpu::ImageWrite::at(body, op).texel).lanes() != 4 => {
                return Err(unimplemented(self.loc, "an image write of fewer than four channels"));
            }
            gpu::IMAGE_READ => ImageAction::Read,
            gpu::IMAGE_WRITE => ImageAction::Write,
            gpu::IMAGE_SIZE => ImageAction::Size,
            gpu::IMAGE_FORMAT => ImageAction::Format,
            gpu::IMAGE_LEVELS => ImageAction::Planes,
            gpu::IMAGE_GATHER => ImageAction::Gather(self.lookup(op, &mut inputs)?),
            gpu::IMAGE_LEVEL_OF => ImageAction::LevelOf(self.lookup(op, &mut inputs)?),
            _ => ImageAction::Sample(self.lookup(op, &mut inputs)?),
        };
        if matches!(action, ImageAction::Read | ImageAction::Write | ImageAction::Size) {
            inputs.push(self.word_or_zero(plane.first().copied(), 0));
            inputs.extend(self.all_slots(&fixed[1..]));
        }
        let outputs = self.define_all(body.results(op))?;
        self.emit(Action::Image(action), &inputs, &outputs);
        Ok(())
    }

    fn word_or_zero(&mut self, number: Option<Value>, lane: usize) -> Slot {
        let slot = number.and_then(|number| self.slots(number).get(lane).copied());
        slot.filter(|slot| !slot.is_wide).unwrap_or_else(|| self.constant(0, false))
    }

    /// Adds the sampler and the numbers of a lookup. An implicit level becomes the derivatives of the coordinates.
    fn lookup(&mut self, op: Op, inputs: &mut Slots) -> Result<LookupForm> {
        let Some(lookup) = Lookup::of(self.body, op) else { return self.refuse(op) };
        let coordinates = self.slots(lookup.coordinates);
        let (level, gradients) = match lookup.level {
            Level::Implicit(_) if self.body.kind(op) == gpu::IMAGE_GATHER => (None, Slots::new()),
            Level::Implicit(bias) => {
                let each = [false, true].into_iter().flat_map(|down| coordinates.iter().map(move |&slot| (slot, down)));
                (bias, each.map(|(slot, is_vertical)| self.derivative(slot, Type::F32, is_vertical)).collect())
            }
            Level::Explicit(level) => (Some(level), Slots::new()),
            Level::Gradients(gradients) => (None, self.all_slots(&gradients)),
        };
        inputs.push(self.slots(lookup.sampler)[0]);
        let scalars = [lookup.reference.or(lookup.channel), level, lookup.min_level];
        inputs.extend(scalars.map(|number| self.word_or_zero(number, 0)));
        inputs.extend([0, 1, 2].map(|axis| self.word_or_zero(lookup.offset, axis)));
        inputs.extend(coordinates.iter().chain(&gradients).copied());
        Ok(LookupForm { coordinates: coordinates.len() as u8, compares: lookup.reference.is_some() })
    }
}
