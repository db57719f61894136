//! Runs loads and stores. In shared memory, up to four neighbouring elements of a vector move together, so that their
//! offsets are read and checked once.

use super::bytes::{Element, element_at, with_element};
use super::flow::Flow;
use super::mask::Mask;
use super::objects::Storage;
use super::rows::Lanes;
use super::shared::Places;
use super::state::{Part, State};
use crate::code::Slot;
use aclspv_ir::Space;

impl State<'_> {
    /// The number of the object that all lanes point into, if it is plain memory that is the same for all.
    #[inline(always)]
    fn sole_object(&self, object: Slot) -> Option<u64> {
        let number = self.get(object).same()?;
        let object = self.objects.get(number);
        let has_copies = object.space == Space::Local && self.groups.is_some();
        (matches!(object.storage, Storage::Shared(_)) && !has_copies).then_some(number)
    }

    /// Reads an element of `size` bytes for each output, through the pointer in `inputs`.
    #[inline]
    pub fn load_vector(&mut self, inputs: &[Slot], outputs: &[Slot], size: u32, mask: &Mask) {
        let Some(object) = self.sole_object(inputs[0]) else {
            let pointer = self.pointer(inputs);
            for (&output, part) in outputs.iter().zip(Part::each(size)) {
                let value = self.load(&pointer, part, mask);
                self.set(output, value);
            }
            return;
        };
        let mut rest = outputs;
        while !rest.is_empty() {
            let place = (object, inputs[1], (outputs.len() - rest.len()) as u32 * size);
            rest = with_element!(E = size => match rest.len() {
                1 => self.load_some::<E, 1>(place, rest, mask),
                2 | 3 => self.load_some::<E, 2>(place, rest, mask),
                _ => self.load_some::<E, 4>(place, rest, mask),
            });
        }
    }

    /// Loads up to `N` of `outputs`, and gives the others.
    fn load_some<'s, E: Element, const N: usize>(
        &mut self,
        (object, offset, skip): (u64, Slot, u32),
        outputs: &'s [Slot],
        mask: &Mask,
    ) -> &'s [Slot] {
        let Some(bytes) = self.objects.get(object).storage.bytes() else { return &[] };
        let offset = &self.registers[offset.index as usize];
        if let Some(offset) = offset.same() {
            let bits = bytes.read::<E>(element_at::<E>(offset as u32, skip, 0));
            self.has_strayed |= bits.is_none();
            self.set(outputs[0], Lanes::Same(bits.unwrap_or(0)));
            return &outputs[1..];
        }
        let (rows, is_inside) = Places { bytes, offset, skip, mask }.load::<E, N>(&mut self.rows);
        self.has_strayed |= !is_inside;
        for (&output, row) in outputs.iter().zip(rows) {
            self.set(output, Lanes::Row(row));
        }
        &outputs[N..]
    }

    /// Writes the inputs that follow the pointer, as elements of `size` bytes.
    #[inline]
    pub fn store_vector(&mut self, inputs: &[Slot], size: u32, flow: &Flow) {
        let values = &inputs[2..];
        let Some(object) = self.sole_object(inputs[0]) else {
            let pointer = self.pointer(inputs);
            for (&input, part) in values.iter().zip(Part::each(size)) {
                self.store(&pointer, part, &self.get(input).clone(), flow);
            }
            return;
        };
        let mut rest = values;
        while !rest.is_empty() {
            let place = (object, inputs[1], (values.len() - rest.len()) as u32 * size);
            rest = with_element!(E = size => match rest.len() {
                1 => self.store_some::<E, 1>(place, rest, &flow.active),
                2 | 3 => self.store_some::<E, 2>(place, rest, &flow.active),
                _ => self.store_some::<E, 4>(place, rest, &flow.active),
            });
        }
    }

    /// Stores the first `N` of `inputs`, and gives the others.
    fn store_some<'s, E: Element, const N: usize>(
        &mut self,
        (object, offset, skip): (u64, Slot, u32),
        inputs: &'s [Slot],
        mask: &Mask,
    ) -> &'s [Slot] {
        let Some(bytes) = self.objects.get(object).storage.bytes() else { return &[] };
        let places = Places { bytes, offset: &self.registers[offset.index as usize], skip, mask };
        let values = std::array::from_fn(|part| &self.registers[inputs[part].index as usize]);
        self.has_strayed |= !places.store::<E, N>(&mut self.rows, values);
        &inputs[N..]
    }
}
