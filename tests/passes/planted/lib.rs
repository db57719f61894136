//! A plug-in in which each pass and hook has one fault.

use aclspv_plugin::dialects::{arith, gpu};
use aclspv_plugin::*;

pub static PLUGIN: Plugin = Plugin::new("planted").dialects(&[&DIALECT]).passes(PASSES);

const PASSES: &[PassDef] =
    &[
        function_pass("swap-subtraction", "Miscompiles.", |_, body, _| each(body, arith::SUBI, swap)),
        function_pass("nudge", "Rounds differently, and says so.", nudge).inexact(),
        function_pass("nudge-in-secret", "Rounds differently.", nudge),
        function_pass("swap-floats", "Is worse than inexact.", |_, body, _| each(body, arith::SUBF, swap)).inexact(),
        function_pass("erase-products", "Leaves ill-formed IR.", |_, body, _| each(body, arith::MULI, Body::erase)),
        function_pass("keep-products", "Breaks its contract.", |_, _, _| Ok(())).leaves_gone(&["arith.muli"]),
        function_pass("fear-xor", "Panics.", |_, body, _| each(body, arith::XORI, |_, _| panic!("an xor"))),
        function_pass("drop-barriers", "Makes a race.", |_, body, _| each(body, gpu::BARRIER, Body::erase)),
        function_pass("add-parameter", "Forgets `params`.", |_, body, _| {
            Ok(_ = body.add_argument(body.entry(), Type::I32))
        }),
        function_pass("misbuild", "Makes the host's folder panic.", misbuild),
    ];

export!(PLUGIN);

ops! {
    /// Operations whose hooks panic.
    dialect planted;

    /// Its folder panics.
    BOMB "bomb" = OpDef::new().with(Traits::PURE).gives(&[Class::Int]).fold(|_, _| panic!("a folder"));
}

fn each(body: &mut Body, kind: OpKind, change: fn(&mut Body, Op)) -> Result<()> {
    let mut ops = body.walk();
    ops.retain(|&op| body.kind(op) == kind);
    ops.into_iter().for_each(|op| change(body, op));
    Ok(())
}

fn swap(body: &mut Body, op: Op) {
    body.set_operands(op, &[body.operand(op, 1), body.operand(op, 0)]);
}

fn nudge(_: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    each(body, arith::MULF, |body, op| {
        let factor = body.operand(op, 1);
        let next = body.constant(body.ty(factor), body.as_constant(factor).unwrap_or_default() + 1);
        body.set_operand(op, 1, next);
    })
}

fn misbuild(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    let (first, lone) = (body.walk()[0], body.undef(Type::I32));
    Builder::before(pass.cx, body, first).apply(arith::SUBI, &[lone]);
    Ok(())
}
