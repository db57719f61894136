//! Runs an element-wise operation in the cheapest way that its operands allow: on one lane, by a shortcut, or on rows.

use super::mask::Mask;
use super::rows::{Lanes, NO_OPERAND};
use super::shortcut::Shortcut;
use super::state::State;
use crate::code::Slot;
use aclspv_ir::eval::Kernel;

impl State<'_> {
    /// Only the two commonest ways are inlined, to keep the machine's loop small.
    #[inline(always)]
    pub fn compute(&mut self, kernel: &Kernel, shortcut: Shortcut, inputs: &[Slot], output: Slot, mask: &Mask) {
        let operands = operands(&self.registers, inputs);
        match operands {
            [(&Lanes::Same(a), _), (&Lanes::Same(b), _), (&Lanes::Same(c), _)] => {
                self.set(output, Lanes::Same(kernel.one([a, b, c])));
            }
            [(Lanes::Linear(_), _), _, _] | [_, (Lanes::Linear(_), _), _] => {
                self.compute_linear(kernel, shortcut, inputs, output, mask);
            }
            _ if shortcut.takes_rows() => self.compute_by_shortcut(kernel, shortcut, inputs, output, mask),
            _ => {
                let row = self.rows.compute(kernel, operands, output.is_wide, mask);
                self.set(output, Lanes::Row(row));
            }
        }
    }

    #[inline(never)]
    fn compute_linear(&mut self, kernel: &Kernel, shortcut: Shortcut, inputs: &[Slot], output: Slot, mask: &Mask) {
        match shortcut.on_linear(operands(&self.registers, inputs)) {
            Some(linear) => self.set(output, linear.into_lanes(output.is_wide)),
            None => self.compute_by_shortcut(kernel, shortcut, inputs, output, mask),
        }
    }

    #[inline(never)]
    fn compute_by_shortcut(&mut self, kernel: &Kernel, shortcut: Shortcut, inputs: &[Slot], output: Slot, mask: &Mask) {
        let operands = operands(&self.registers, inputs);
        match shortcut.on_rows(operands, &mut self.rows, mask) {
            Some(value) => self.set(output, value),
            None => {
                let row = self.rows.compute(kernel, operands, output.is_wide, mask);
                self.set(output, Lanes::Row(row));
            }
        }
    }
}

/// The values of up to three inputs, each with whether it is wide.
#[inline(always)]
fn operands<'r>(registers: &'r [Lanes], inputs: &[Slot]) -> [(&'r Lanes, bool); 3] {
    let operand =
        |index| inputs.get(index).map_or(NO_OPERAND, |slot: &Slot| (&registers[slot.index as usize], slot.is_wide));
    [operand(0), operand(1), operand(2)]
}
