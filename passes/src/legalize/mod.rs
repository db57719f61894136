//! Rewrites, within the SSA dialects, the operations that the target lacks or leaves undefined.
//! Afterwards each operation is one instruction of SPIR-V, or a fixed few.
//!
//! ```text
//! %h = arith.convertf %double : f16    =>    %f = <%double as a float, rounded to odd>
//!                                            %h = arith.convertf %f : f16
//! ```

mod integers;
mod web_atomics;
mod web_constants;
mod web_floats;

pub use integers::{by_words, long_multiplication};

use aclspv_analysis::bits::KnownBits;
use aclspv_common::Feature;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::{Api, FloatWidth};
use aclspv_dialects::{arith, math, vector};
use aclspv_ir::rewrite::{self, Pattern, Rewrite};
use aclspv_ir::{Body, Builder, Module, Op, PassContext, PassDef, Proposal, Run, Traits, Value, Values, eval};

pub const PASS: PassDef = PassDef::new(
    "legalize",
    "Rewrites the operations that the target lacks or leaves undefined. `convert-to-spirv` starts with it.",
    Run::Module(run),
)
.needs_gone(&["cl", "cf"]);

/// The widest vector of a shader.
pub const MAX_LANES: u32 = 4;

struct State {
    is_web: bool,
    /// The driver may assume that no float is a NaN or an infinity.
    tests_bits: bool,
    has_wide_mul_hi: bool,
    known: KnownBits,
}

const PATTERNS: &[Pattern<State>] = &[
    Pattern::any(split_vector),
    Pattern::any(|b, op, state| {
        Ok(if state.tests_bits { web_floats::rewrite(b, op).into() } else { Rewrite::Declined })
    }),
    Pattern::on(&[vector::EXTRACT], fold_extract),
    Pattern::on(&[arith::SELECT], splat_condition),
    Pattern::on(&[arith::CONVERTF], round_once),
    Pattern::on(&[arith::REMSI], integers::signed_remainder),
    Pattern::on(&[arith::SHLI, arith::SHRSI, arith::SHRUI], integers::mask_shift_count),
    Pattern::on(&[arith::MULHSI, arith::MULHUI], integers::high_product),
    Pattern::on(&[arith::POPCOUNT, arith::CLZ, arith::REVERSE], integers::bits_by_words),
    Pattern::any(expand),
];

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    operations(pass, module)?;
    constants(pass, module);
    Ok(())
}

pub fn operations(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let is_web = pass.options.profile.api == Api::WebGpu;
    let tests_bits = is_web || !pass.options.profile.floats.special_values.contains(&FloatWidth::Float);
    let has_wide_mul_hi = pass.options.profile.has(Feature::WideMulHi);
    if is_web {
        web_atomics::match_signs(pass.cx, pass.options, module);
    }
    for body in module.items_mut().map(|item| &mut item.body).filter(|body| !body.is_empty()) {
        let mut state = State { is_web, tests_bits, has_wide_mul_hi, known: KnownBits::default() };
        rewrite::apply(pass.cx, body, PATTERNS, &mut state)?;
        erase_unused_values(body);
    }
    Ok(())
}

/// Hides from WGSL the constants that it would refuse. It must come last, since any other rewrite may build more.
pub fn constants(pass: &mut PassContext, module: &mut Module) {
    if pass.options.profile.api == Api::WebGpu {
        module.items_mut().for_each(|item| web_constants::hide(pass.cx, &mut item.body));
    }
}

pub fn erase_unused_values(body: &mut Body) {
    for op in body.walk().into_iter().rev() {
        if body.is(op, Traits::PURE) && !body.results(op).iter().any(|&result| body.is_used(result)) {
            body.erase(op);
        }
    }
}

/// Computes lane by lane where the vector is too wide. The web splits all, since WGSL lacks `&&` and `||` on vectors.
fn split_vector(b: &mut Builder, op: Op, state: &mut State) -> Result<Rewrite> {
    let max_lanes = if state.is_web || b.body.kind(op) == math::UNPACK_HALF { 1 } else { MAX_LANES };
    Ok(match *b.body.results(op) {
        [result] if b.ty(result).lanes() > max_lanes && b.body.is(op, Traits::ELEMENTWISE) => {
            lane_by_lane(b, op).into()
        }
        _ => Rewrite::Declined,
    })
}

/// The result of an elementwise operation on vectors, from that operation on each lane.
pub fn lane_by_lane(b: &mut Builder, op: Op) -> Value {
    let ty = b.ty(b.body.result(op));
    let (vectors, attrs) = (Values::from(b.body.operands(op)), b.body.attrs(op).clone());
    let lane = |lane| {
        let operands: Values = vectors.iter().map(|&operand| vector::extract(b, operand, lane)).collect();
        b.value(b.body.kind(op), &operands, ty.scalar(), attrs.clone())
    };
    let lanes: Values = (0..ty.lanes()).map(lane).collect();
    vector::build(b, &lanes)
}

/// Takes a lane straight from the scalars that a split left, so that their vector falls out of use.
fn fold_extract(b: &mut Builder, op: Op, _: &mut State) -> Result<Rewrite> {
    let (operands, attrs) = (Values::from(b.body.operands(op)), b.body.attrs(op).clone());
    let (def, lane) = (b.body.def(op), b.ty(b.body.result(op)));
    Ok(eval::fold(b.body, def, Proposal::new(&operands, lane, &attrs)).map_or(Rewrite::Done, Rewrite::from))
}

/// Drivers turn a `double` into a `half` by way of a `float`, which rounds twice.
fn round_once(b: &mut Builder, op: Op, _: &mut State) -> Result<Rewrite> {
    let [value] = b.body.first_operands(op);
    if b.ty(value).bits() == 64 && b.ty(b.body.result(op)).bits() == 16 {
        let float = crate::lower::round_to_odd(b, value);
        b.body.set_operand(op, 0, float);
    }
    Ok(Rewrite::Done)
}

/// Before SPIR-V 1.4, choosing between vectors takes a vector of conditions.
fn splat_condition(b: &mut Builder, op: Op, _: &mut State) -> Result<Rewrite> {
    let (condition, lanes) = (arith::Select::at(b.body, op).condition, b.ty(b.body.result(op)).lanes());
    if b.ty(condition).lanes() != lanes {
        let conditions = vector::splat(b, condition, lanes);
        b.body.set_operand(op, 0, conditions);
    }
    Ok(Rewrite::Done)
}

/// Expands an operation into simpler ones, unless it is a cast between short vectors, which SPIR-V has.
fn expand(b: &mut Builder, op: Op, state: &mut State) -> Result<Rewrite> {
    let is_short = |&value: &Value| b.ty(value).lanes() <= MAX_LANES;
    if b.body.kind(op) == vector::BITCAST && b.body.operands(op).iter().chain(b.body.results(op)).all(is_short) {
        return Ok(Rewrite::Declined);
    }
    rewrite::expand(b, op, state)
}
