//! Splits vector arithmetic into lanes, as every GPU does in the end. Lanes that nothing uses then fall away.
//! Vectors stay only where they move as a whole: at memory, calls and `gpu` operations.

use super::expand;
use aclspv_dialects::{scf, vector};
use aclspv_ir::{Body, Builder, Context, Op, PassDef, Place, Run, Traits, Type, Value, Values};

pub const PASS: PassDef = PassDef::new(
    "scalarize",
    "Turns element-wise operations on vectors into one for each lane.",
    Run::Function(|pass, body, _| {
        scalarize(pass.cx, body);
        Ok(())
    }),
)
.leaves_gone(&["vector.bitcast"]);

pub fn scalarize(cx: &mut Context, body: &mut Body) {
    for op in body.walk() {
        match body.kind(op) {
            vector::BITCAST => expand::expand(cx, body, op),
            scf::EXIT | scf::CONTINUE => split_operands(&mut Builder::before(cx, body, op), op),
            _ if scf::is_construct(body, op) => split_construct(&mut Builder::before(cx, body, op), op),
            _ if body.is(op, Traits::ELEMENTWISE) && has_vector(body, body.results(op)) => {
                split_elementwise(&mut Builder::before(cx, body, op), op);
            }
            _ => {}
        }
    }
}

fn has_vector(body: &Body, values: &[Value]) -> bool {
    values.iter().any(|&value| body.ty(value).is_vector())
}

fn split_elementwise(b: &mut Builder, op: Op) {
    let (ty, operands) = (b.ty(b.body.result(op)), Values::from(b.body.operands(op)));
    let mut lanes = Values::new();
    for lane in 0..ty.lanes() {
        let scalars: Values = operands.iter().map(|&operand| vector::extract(b, operand, lane)).collect();
        lanes.push(b.value(b.body.kind(op), &scalars, ty.scalar(), b.body.attrs(op).clone()));
    }
    let whole = vector::build(b, &lanes);
    b.body.replace(op, &[whole]);
}

fn split_operands(b: &mut Builder, op: Op) {
    if has_vector(b.body, b.body.operands(op)) {
        let lanes: Values =
            Values::from(b.body.operands(op)).into_iter().flat_map(|operand| vector::lanes(b, operand)).collect();
        b.body.set_operands(op, &lanes);
    }
}

fn split_construct(b: &mut Builder, construct: Op) {
    if b.body.kind(construct) == scf::LOOP && has_vector(b.body, b.body.operands(construct)) {
        split_operands(b, construct);
        let block = b.body.arm(construct, 0);
        let (variables, start) = (Values::from(b.body.arguments(block)), b.body.start_of(block));
        let lanes = split_receivers(b, &variables, start, |body, ty| body.add_argument(block, ty));
        b.body.set_arguments(block, &lanes);
    }
    if has_vector(b.body, b.body.results(construct)) {
        let (results, after) = (Values::from(b.body.results(construct)), b.body.after(construct));
        let lanes = split_receivers(b, &results, after, |body, ty| body.add_result(construct, ty));
        b.body.set_results(construct, &lanes);
    }
}

/// Gives each vector among `receivers` new ones for its lanes, and builds it again from them at `place`.
fn split_receivers(
    b: &mut Builder,
    receivers: &[Value],
    place: Place,
    add: impl Fn(&mut Body, Type) -> Value,
) -> Values {
    b.place = place;
    let mut all = Values::new();
    for &receiver in receivers {
        let ty = b.ty(receiver);
        if ty.is_vector() {
            let lanes: Values = (0..ty.lanes()).map(|_| add(b.body, ty.scalar())).collect();
            let whole = vector::build(b, &lanes);
            b.body.replace_uses(receiver, whole);
            all.extend(lanes);
        } else {
            all.push(receiver);
        }
    }
    all
}
