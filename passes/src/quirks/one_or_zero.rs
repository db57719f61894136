//! Mesa turns a choice between 1.0 and 0.0 into a conversion of the condition, and one between -1.0 and -0.0 into the
//! negation of that. It takes either zero for the other, so `c ? -1.0f : 0.0f` gives -0.0. Its constants have no types,
//! so integers with those bits change too.
//!
//! So the choice is made between two other constants, which differ from those in one bit, and that bit is flipped back.
//!
//! ```text
//! %x = arith.select %c, 0xbf800000, 0    =>    %other = arith.select %c, 0xbf000000, 0x00800000
//!                                              %x = arith.xori %other, 0x00800000
//! ```

use aclspv_analysis::floats::as_integer;
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Builder, Context, Module, Op, PassContext, PassDef, Run, Type, Value, eval};
use std::collections::BTreeSet;

pub const PASS: PassDef = PassDef::new(
    "disguise-one-or-zero",
    "For the quirk `one-or-zero`: changes the constants of a choice between a one and the zero of the other sign.",
    Run::Module(run),
);

/// An operation, and the index of one of its operands.
type Operand = (Op, usize);

pub fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if !pass.options.profile.has_quirk(Quirk::OneOrZero) {
        return Ok(());
    }
    for body in module.items_mut().map(|item| &mut item.body) {
        for op in body.walk() {
            // The driver makes a select of a small branch.
            if body.kind(op) == arith::SELECT {
                disguise(pass.cx, body, op, body.result(op), &[(op, 1), (op, 2)]);
            } else if scf::is_construct(body, op) {
                for index in 0..body.results(op).len() {
                    let choices = Vec::from_iter(scf::exits(body, op).map(|exit| (exit, index)));
                    disguise(pass.cx, body, op, body.results(op)[index], &choices);
                }
            }
        }
    }
    Ok(())
}

/// `result` is one of `choices`, as `op` decides.
fn disguise(cx: &mut Context, body: &mut Body, op: Op, result: Value, choices: &[Operand]) {
    let ty = body.ty(result);
    // The bit is the lowest of the exponent, so that both new constants are normal numbers.
    let (float, bit) = match ty.bits() {
        16 => (Type::F16, 1 << 10),
        32 => (Type::F32, 1 << 23),
        64 => (Type::F64, 1 << 52),
        _ => return,
    };
    let constants = choices.iter().map(|&(user, index)| body.as_constant(body.operand(user, index)));
    let Some(constants) = constants.collect::<Option<Vec<u64>>>() else { return };
    let distinct = BTreeSet::from_iter(constants.iter().copied());
    let is_pair = |pair: [f64; 2]| distinct == pair.map(|number| eval::float_to_bits(float, number)).into();
    if !is_pair([1.0, -0.0]) && !is_pair([-1.0, 0.0]) {
        return;
    }
    for (&(user, index), bits) in choices.iter().zip(constants) {
        let other = body.constant(ty, bits ^ bit);
        body.set_operand(user, index, other);
    }

    let uses = Vec::from_iter(body.uses(result).map(|used| (used.op, used.index)));
    let (after, loc) = (body.after(op), body.loc(op));
    let b = &mut Builder::new(cx, body, after, loc);
    let restored = if ty.is_float() {
        let bits = b.convert(arith::BITCAST, result, as_integer(ty));
        let flipped = b.apply_with(arith::XORI, bits, bit);
        b.convert(arith::BITCAST, flipped, ty)
    } else {
        b.apply_with(arith::XORI, result, bit)
    };
    uses.into_iter().for_each(|(user, index)| body.set_operand(user, index, restored));
}
