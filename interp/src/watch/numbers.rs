//! On request, finds the lines that make a NaN of numbers, and signed integers that overflow.

use super::findings::{Culprits, Findings};
use crate::c_types::show_number;
use crate::code::{Action, Instruction, Slot, widths};
use crate::machine::Machine;
use crate::machine::mask::Mask;
use aclspv_common::Diagnostic;
use aclspv_dialects::arith;
use aclspv_ir::eval::float_from_bits;
use aclspv_ir::{OpKind, Type};

pub fn check_overflow(machine: &Machine, inputs: &[Slot], kind: OpKind, ty: Type, findings: &mut Findings) {
    let operands = |lane| [0, 1].map(|index| i128::from(ty.sign_extend(machine.state.bits(inputs[index], lane))));
    let (sign, exact): (_, fn([i128; 2]) -> i128) = match kind {
        arith::ADDI => ('+', |[a, b]| a + b),
        arith::SUBI => ('-', |[a, b]| a - b),
        arith::MULI => ('*', |[a, b]| a * b),
        // C leaves the remainder undefined where the quotient overflows.
        _ => (if kind == arith::DIVSI { '/' } else { '%' }, |[a, b]| a.checked_div(b).unwrap_or(0)),
    };
    let limit = 1i128 << (ty.bits() - 1);
    let lanes = machine.flow.active.filter(|lane| !(-limit..limit).contains(&exact(operands(lane))));
    let Some(culprits @ Culprits(lane, _)) = Culprits::of(&lanes) else { return };
    findings.add(machine, ("signed-overflow", 0), culprits, |loc| {
        let ([a, b], who, bits) = (operands(lane), machine.describe(lane), ty.bits());
        let message = format!("{a} {sign} {b} overflows a signed integer of {bits} bits, in {who}");
        Diagnostic::error("signed-overflow", loc, message)
    });
}

/// A built-in function makes and drops NaNs as it works, so it is judged by its arguments and its result alone.
#[derive(Default)]
pub struct NanFinder {
    call: Option<Call>,
}

/// The user's call of a built-in function.
struct Call {
    function: usize,
    /// The depth of the call stack inside the function.
    depth: usize,
    /// The floats among its arguments, each for all lanes.
    arguments: Vec<(Type, Vec<u64>)>,
}

fn is_nan(ty: Type, bits: u64) -> bool {
    float_from_bits(ty, bits).is_nan()
}

/// The type of each register of these values.
fn scalars(types: &[Type]) -> impl Iterator<Item = Type> {
    types.iter().flat_map(|&ty| widths(ty).map(move |_| if ty.is_float() { ty.scalar() } else { Type::I32 }))
}

impl NanFinder {
    pub fn follow(&mut self, machine: &Machine, instruction: &Instruction, findings: &mut Findings) {
        let (state, active, inputs) = (&machine.state, &machine.flow.active, &instruction.inputs);
        match (&instruction.action, &self.call) {
            (&Action::Compute(ref kernel, kind, ty, _), None) if ty.is_float() => {
                if matches!(kind, arith::SELECT | arith::CONVERTF | arith::SITOFP | arith::UITOFP) {
                    return;
                }
                let operands = |lane| [0, 1, 2].map(|index| inputs.get(index).map_or(0, |&it| state.bits(it, lane)));
                let lanes = active.filter(|lane| is_nan(ty, kernel.one(operands(lane))));
                let given = |lane| operands(lane)[..inputs.len()].iter().map(|&bits| (ty, bits)).collect();
                report(machine, &lanes, "this operation", given, findings);
            }
            (&Action::Call(index), None) if machine.program.functions[index as usize].is_library => {
                let passed = scalars(&machine.program.functions[index as usize].signature.params);
                let floats = passed.zip(&machine.program.transfers).filter(|(ty, _)| ty.is_float());
                let arguments = floats.map(|(ty, &slot)| {
                    let bits = |lane| state.registers[slot as usize].bits(lane, ty.bits() == 64);
                    (ty, (0..machine.batches.lanes()).map(bits).collect())
                });
                let (function, depth) = (index as usize, state.depth() + 1);
                self.call = Some(Call { function, depth, arguments: arguments.collect() });
            }
            (Action::Return, Some(call)) if call.depth == state.depth() => {
                let types = &machine.program.functions[call.function].signature.results;
                let results = || scalars(types).zip(inputs).filter(|(ty, _)| ty.is_float());
                let lanes = active.filter(|lane| results().any(|(ty, &slot)| is_nan(ty, state.bits(slot, lane))));
                let given = |lane: usize| call.arguments.iter().map(|(ty, all)| (*ty, all[lane])).collect();
                // Without a float among its arguments it only fetches or reinterprets one, as `vload4` and `nan` do.
                if !call.arguments.is_empty() {
                    report(machine, &lanes, "this call", given, findings);
                }
                self.call = None;
            }
            _ => {}
        }
    }
}

/// `lanes` have a NaN as their result. It is a new one unless they were `given` one.
fn report(
    machine: &Machine,
    lanes: &Mask,
    maker: &str,
    given: impl Fn(usize) -> Vec<(Type, u64)>,
    findings: &mut Findings,
) {
    let lanes = lanes.filter(|lane| !given(lane).into_iter().any(|(ty, bits)| is_nan(ty, bits)));
    let Some(culprits @ Culprits(lane, _)) = Culprits::of(&lanes) else { return };
    findings.add(machine, ("nan", 0), culprits, |loc| {
        let numbers = Vec::from_iter(given(lane).into_iter().map(|(ty, bits)| show_number(ty, bits))).join(", ");
        Diagnostic::error("nan", loc, format!("{maker} makes a NaN of {numbers}, in {}", machine.describe(lane)))
    });
}
