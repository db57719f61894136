//! Makes a function's code shorter, for runs that nothing watches. It drops computations that nothing reads and jumps at
//! which no lanes meet, and joins the bitwise operations that hashes are made of:
//!
//! ```text
//! t = shli x, 25
//! u = shrui x, 7     becomes     r = fused x, 25, 7
//! r = ori t, u
//! ```
//!
//! Invariant: every path counts as many steps as before, so a limit on them ends the same runs.

use super::fused::{NARROW, WIDE};
use crate::code::{Action, Address, Instruction, Shortcut, Slot, Slots};
use aclspv_dialects::arith;
use aclspv_ir::OpKind;

/// The function is the code from `start` on. Its targets are still `labels`, and it has `locals` values.
pub fn shorten(code: &mut Vec<Instruction>, start: Address, labels: &mut [Address], locals: u32) {
    labels.iter_mut().for_each(|label| *label = label.saturating_sub(start));
    let mut function = Function::new(code.split_off(start as usize), labels, locals);
    function.skip_empty_arms();
    function.drop_jumps_to_next();
    function.drop_unread();
    function.fuse();
    let addresses = function.append_to(code);
    labels.iter_mut().for_each(|label| *label = addresses[*label as usize]);
}

struct Function<'a> {
    /// An instruction that is dropped becomes a copy of nothing, which keeps its steps.
    code: Vec<Instruction>,
    /// The index in `code` of each label.
    labels: &'a [Address],
    /// For each instruction, how many targets name it.
    arrivals: Vec<u32>,
    /// For each value, how many inputs name it.
    readers: Vec<u32>,
    /// For each value that a single operation computes, the index of that.
    makers: Vec<Option<usize>>,
}

impl<'a> Function<'a> {
    fn new(mut code: Vec<Instruction>, labels: &'a [Address], locals: u32) -> Self {
        let mut arrivals = vec![0; code.len()];
        for instruction in &mut code {
            instruction.action.for_each_target(|label| arrivals[labels[*label as usize] as usize] += 1);
        }
        let mut readers = vec![0; locals as usize];
        for slot in code.iter().flat_map(|instruction| &instruction.inputs).filter(|slot| slot.is_local) {
            readers[slot.index as usize] += 1;
        }
        Function { code, labels, arrivals, readers, makers: vec![None; locals as usize] }
    }

    /// Gives the inputs that the instruction had.
    fn erase(&mut self, at: usize) -> Slots {
        let Instruction { action, inputs, outputs, .. } = &mut self.code[at];
        (*action, *outputs) = (Action::Copy, Default::default());
        std::mem::take(inputs)
    }

    /// The index of a label's instruction, if the one jump to that label is the only way there.
    fn sole_arrival(&self, label: Address) -> Option<usize> {
        let at = self.labels[label as usize] as usize;
        let follows_jump = matches!(self.code[at.checked_sub(1)?].action, Action::Jump(_) | Action::Branch(_));
        (follows_jump && self.arrivals[at] == 1).then_some(at)
    }

    /// A branch to an arm that only jumps ahead goes there itself. That is how the test of a loop leads to its body.
    fn skip_empty_arms(&mut self) {
        for at in 0..self.code.len() {
            if let Action::Branch([then, otherwise]) = self.code[at].action
                && let Some(arm) = self.sole_arrival(then)
                && let Action::Jump(label) = self.code[arm].action
                && let Some(target) = self.sole_arrival(label).filter(|&target| target > arm && arm > at)
            {
                self.code[at].action = Action::Branch([label, otherwise]);
                self.code[target].steps += std::mem::take(&mut self.code[arm].steps);
                self.arrivals[arm] = 0;
                self.erase(arm);
            }
        }
    }

    /// A jump to the next instruction is needed only where other lanes may wait there.
    fn drop_jumps_to_next(&mut self) {
        for at in 0..self.code.len() {
            if let Action::Jump(label) = self.code[at].action
                && self.sole_arrival(label) == Some(at + 1)
            {
                self.arrivals[at + 1] = 0;
                self.erase(at);
            }
        }
    }

    /// Readers go first, so one sweep clears a chain.
    fn drop_unread(&mut self) {
        for at in (0..self.code.len()).rev() {
            let Instruction { action, outputs, .. } = &self.code[at];
            if matches!(action, Action::Compute(..)) && self.readers[outputs[0].index as usize] == 0 {
                for slot in self.erase(at).into_iter().filter(|slot| slot.is_local) {
                    self.readers[slot.index as usize] -= 1;
                }
            }
        }
    }

    fn fuse(&mut self) {
        // From here on the code has run straight, and has overwritten no register. So a computation may be put off.
        let mut straight = 0;
        for at in 0..self.code.len() {
            if self.arrivals[at] > 0 {
                straight = at;
            }
            match self.code[at].action {
                Action::Compute(..) => {
                    let output = self.code[at].outputs[0].index as usize;
                    self.makers[output] = self.fuse_at(at, straight).is_none().then_some(at);
                }
                Action::Load(_) | Action::Store(_) => {}
                Action::Copy if self.code[at].outputs.is_empty() => {}
                _ => straight = at + 1,
            }
        }
    }

    /// The place and the kind of the computation that makes a value for one reader alone, from `straight` on.
    fn sole_maker(&self, slot: Slot, straight: usize) -> Option<(usize, OpKind)> {
        let local = slot.is_local.then_some(slot.index as usize).filter(|&local| self.readers[local] == 1)?;
        let at = self.makers[local].filter(|&at| at >= straight)?;
        match self.code[at].action {
            // The kernels here shift as types of 32 and 64 bits do.
            Action::Compute(_, kind, ty, _) if ty.bits() >= 32 => Some((at, kind)),
            _ => None,
        }
    }

    /// Joins an `ori` or `xori` with what makes its operands, if there is a kernel for that.
    fn fuse_at(&mut self, at: usize, straight: usize) -> Option<()> {
        let Action::Compute(_, outer @ (arith::ORI | arith::XORI), ty, _) = self.code[at].action else { return None };
        let (a, b) = (self.code[at].inputs[0], self.code[at].inputs[1]);
        let kernels = if a.is_wide { &WIDE } else { &NARROW };
        let (kernel, inputs) = match [a, b].map(|slot| self.sole_maker(slot, straight)) {
            [Some((left, arith::SHLI)), Some((right, arith::SHRUI))]
            | [Some((right, arith::SHRUI)), Some((left, arith::SHLI))]
                if outer == arith::ORI && self.code[left].inputs[0] == self.code[right].inputs[0] =>
            {
                let (mut inputs, right) = (self.erase(left), self.erase(right));
                inputs.push(right[1]);
                ((kernels.rotation)(), inputs)
            }
            makers => {
                let (kernel, inner, other) = makers.into_iter().zip([b, a]).find_map(|(maker, other)| {
                    let (inner, kind) = maker?;
                    Some(((kernels.pair)(kind, outer)?, inner, other))
                })?;
                let mut inputs = self.erase(inner);
                inputs.push(other);
                (kernel, inputs)
            }
        };
        (self.code[at].action, self.code[at].inputs) = (Action::Compute(kernel, outer, ty, Shortcut::None), inputs);
        Some(())
    }

    /// Leaves out what was dropped, and gives the new address of each instruction.
    fn append_to(self, code: &mut Vec<Instruction>) -> Vec<Address> {
        let (mut addresses, mut steps) = (Vec::with_capacity(self.code.len()), 0);
        for (at, instruction) in self.code.into_iter().enumerate() {
            addresses.push(code.len() as Address);
            steps += instruction.steps;
            // Steps pass to the next instruction, unless other ways lead there too. The last one is the return.
            let is_empty = matches!(instruction.action, Action::Copy) && instruction.outputs.is_empty();
            if !is_empty || steps > 0 && self.arrivals[at + 1] > 0 {
                code.push(Instruction { steps: std::mem::take(&mut steps), ..instruction });
            }
        }
        addresses
    }
}
