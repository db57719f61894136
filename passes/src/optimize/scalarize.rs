//! Splits vector arithmetic into lanes, as every GPU does in the end. Lanes that nothing uses then fall away.
//! Vectors stay only where they move as a whole: at memory, calls and `gpu` operations.
//!
//! ```text
//! %s = arith.addf %a, %b : vector<2xf32>   =>   %s1 = arith.addf %a.1, %b.1
//! use(vector.extract %s lane=1)                 use(%s1)
//! ```

use crate::define::function_pass;
use aclspv_plugin::dialects::vector;
use aclspv_plugin::rewrite::{self, Converter, Pattern, Rewrite, TypeConversion, Types};
use aclspv_plugin::{Body, Builder, Context, Flow, Op, PassDef, Result, Traits, Type, Value, Values};

pub const PASS: PassDef =
    function_pass("scalarize", "Turns element-wise operations on vectors into one for each lane.", |pass, body, _| {
        scalarize(pass.cx, body)
    })
    .leaves_gone(&["vector.bitcast"]);

pub fn scalarize(cx: &mut Context, body: &mut Body) -> Result<()> {
    let patterns = [Pattern::on(&[vector::BITCAST], rewrite::expand), Pattern::any(split)];
    rewrite::apply(cx, body, &patterns, &mut Converter::default()).map(drop)
}

fn split(b: &mut Builder, op: Op, converter: &mut Converter<Lanes>) -> Result<Rewrite> {
    let def = b.body.def(op);
    let has_vector = |values: &[Value]| values.iter().any(|&value| b.ty(value).is_vector());
    if def.is(Traits::ELEMENTWISE) && has_vector(b.body.results(op)) {
        return Ok(split_elementwise(b, op));
    }
    let passes_vector =
        b.body.flow(op) != Flow::Opaque && (has_vector(b.body.operands(op)) || has_vector(b.body.results(op)));
    Ok(if passes_vector && converter.convert(&mut Lanes, b, op) { Rewrite::Done } else { Rewrite::Declined })
}

fn split_elementwise(b: &mut Builder, op: Op) -> Rewrite {
    let count = b.ty(b.body.result(op)).lanes();
    let (kind, operands, attrs) = (b.body.kind(op), Values::from(b.body.operands(op)), b.body.attrs(op).clone());
    let types: Types = b.body.results(op).iter().map(|&result| b.ty(result).scalar()).collect();
    // The lanes of each result.
    let mut results = vec![Values::new(); types.len()];
    for lane in 0..count {
        let scalars: Values = operands.iter().map(|&operand| vector::extract(b, operand, lane)).collect();
        if let [ty] = types[..] {
            results[0].push(b.value(kind, &scalars, ty, attrs.clone()));
        } else {
            let copy = b.create(kind, &scalars, &types, attrs.clone());
            results.iter_mut().zip(b.body.results(copy)).for_each(|(lanes, &scalar)| lanes.push(scalar));
        }
    }
    Rewrite::Replace(results.iter().map(|lanes| vector::build(b, lanes)).collect())
}

/// A vector passes into and out of a construct as its lanes.
struct Lanes;

impl TypeConversion for Lanes {
    type Layout = Type;

    fn layout(&self, body: &Body, receiver: Value) -> Option<Type> {
        Some(body.ty(receiver)).filter(|ty| ty.is_vector())
    }

    fn part_types(&self, vector: &Type) -> Types {
        Types::from_elem(vector.scalar(), vector.lanes() as usize)
    }

    fn split(&self, b: &mut Builder, value: Value, _: &Type) -> Values {
        vector::lanes(b, value)
    }

    fn assemble(&mut self, b: &mut Builder, receiver: Value, _: &Type, lanes: &[Value]) {
        let whole = vector::build(b, lanes);
        b.body.replace_uses(receiver, whole);
    }
}
