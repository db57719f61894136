//! Writes 64-bit arithmetic in the forms that GPUs, which compute in 32 bits, run fastest.
//!
//! ```text
//! (x << 5) | (x >> 59)   =>   (x << 5) + (x >> 59)
//! (a * b + c) + d        =>   a * b + (c + d)
//! ```
//!
//! NVIDIA's driver compiles a rotation that it recognises to longer code than the sum of the same two shifts.
//! And a widening product takes one 64-bit addend for free, so it should be the last thing added.

use crate::define::function_pass;
use aclspv_plugin::dialects::arith::{ADDI, EXTUI, MULI, ORI, SHLI, SHRUI, XORI};
use aclspv_plugin::rewrite::{self, Pattern, Rewrite};
use aclspv_plugin::{Body, Builder, Op, PassDef, Result, Type, Value};

pub const PASS: PassDef =
    function_pass("select-wide", "Writes 64-bit rotations and sums of products as GPUs like them.", |pass, body, _| {
        let patterns = [Pattern::on(&[ORI, XORI], add_rotated_parts), Pattern::on(&[ADDI], add_product_last)];
        rewrite::apply(pass.cx, body, &patterns, &mut ()).map(drop)
    });

/// The two operands of a commutative operation on 64 bits, in each order.
fn both_orders(body: &Body, op: Op) -> impl Iterator<Item = [Value; 2]> + use<> {
    let ([left, right], is_wide) = (body.first_operands(op), body.ty(body.result(op)) == Type::I64);
    [[left, right], [right, left]].into_iter().filter(move |_| is_wide)
}

fn add_rotated_parts(b: &mut Builder, op: Op, _: &mut ()) -> Result<Rewrite> {
    let shift = |part, kind| {
        let [value, count] = b.body.first_operands(b.body.defined_by(part, kind)?);
        Some((value, b.body.as_constant(count).filter(|count| (1..64).contains(count))?))
    };
    let is_rotation = |&[up, down]: &[Value; 2]| {
        shift(up, SHLI).is_some_and(|(value, count)| shift(down, SHRUI) == Some((value, 64 - count)))
    };
    Ok(both_orders(b.body, op).find(is_rotation).map(|parts| b.apply(ADDI, &parts)).into())
}

fn add_product_last(b: &mut Builder, op: Op, _: &mut ()) -> Result<Rewrite> {
    let body = &*b.body;
    let regroup = |[sum, outer]: [Value; 2]| {
        // A sum from outside a loop is better left there.
        let inner = body.defined_by(sum, ADDI).filter(|&inner| body.block_of(inner) == body.block_of(op))?;
        let [product, other] = both_orders(body, inner).find(|&[term, _]| is_widening_product(body, term))?;
        let is_alone = !is_widening_product(body, other) && !is_widening_product(body, outer);
        (body.has_one_use(sum) && is_alone).then_some((product, [other, outer]))
    };
    let Some((product, others)) = both_orders(body, op).find_map(regroup) else { return Ok(Rewrite::Declined) };
    let addend = b.apply(ADDI, &others);
    Ok(b.apply(ADDI, &[product, addend]).into())
}

fn is_widening_product(body: &Body, value: Value) -> bool {
    let is_word = |&factor: &Value| {
        body.defined_by(factor, EXTUI).is_some() || body.as_constant(factor).is_some_and(|bits| bits >> 32 == 0)
    };
    body.defined_by(value, MULI).is_some_and(|product| body.operands(product).iter().all(is_word))
}
