//! A type of its own, which stays itself until the optimiser is done.

use aclspv_plugin::dialects::{arith, carrier, vector};
use aclspv_plugin::rewrite::Rewrite;
use aclspv_plugin::*;

const NUMBER: TypeDef = TypeDef::new("complex.number", "A real and an imaginary float.", |params| match params {
    [] => Ok(Type::F32.with_lanes(2)),
    _ => Err("it takes no parameters".into()),
});

const COMPLEX: Class = Class::Dialect(NUMBER.name);
const UNARY: OpDef = OpDef::new().with(Traits::PURE).takes(&[COMPLEX]).gives(&[COMPLEX]);
const BINARY: OpDef = UNARY.with(Traits::COMMUTATIVE).takes(&[COMPLEX, COMPLEX]);

ops! {
    /// Complex numbers.
    dialect complex with &[NUMBER];

    /// The sum.
    ADD "add" = BINARY.lower(lower_add);
    /// The product.
    MUL "mul" = BINARY.lower(lower_mul);
    /// The mirror image in the real axis.
    CONJ "conj" as Conj(number) = UNARY.lower(lower_conj).fold(fold_conj);
    /// The square of the magnitude.
    NORM "norm" as Norm(number) = UNARY.gives(&[Class::Exactly(Type::F32)]).lower(lower_norm).canonicalize(plain_norm);
}

fn fold_conj(body: &mut Body, op: Proposal) -> Option<Value> {
    Conj::defining(body, op.operands[0]).map(|inner| inner.number)
}

/// A number and its conjugate have one norm.
fn plain_norm(b: &mut Builder, op: Op) -> Rewrite {
    let conjugate = Conj::defining(b.body, Norm::at(b.body, op).number);
    conjugate.map(|inner| b.apply(NORM, &[inner.number])).into()
}

fn parts(b: &mut Builder, number: Value) -> [Value; 2] {
    let pair = carrier::unwrap(b, number);
    [0, 1].map(|lane| vector::extract(b, pair, lane))
}

fn result(b: &mut Builder, op: Op, parts: [Value; 2]) -> Result<Rewrite> {
    let (pair, ty) = (vector::build(b, &parts), b.ty(b.body.result(op)));
    Ok(carrier::wrap(b, pair, ty).into())
}

fn lower_conj(b: &mut Builder, op: Op) -> Result<Rewrite> {
    let [re, im] = parts(b, Conj::at(b.body, op).number);
    let negated = b.apply(arith::NEGF, &[im]);
    result(b, op, [re, negated])
}

fn lower_add(b: &mut Builder, op: Op) -> Result<Rewrite> {
    let [x, y] = b.body.first_operands(op).map(|number| parts(b, number));
    let sums = [0, 1].map(|part| b.apply(arith::ADDF, &[x[part], y[part]]));
    result(b, op, sums)
}

fn lower_mul(b: &mut Builder, op: Op) -> Result<Rewrite> {
    let [x, y] = b.body.first_operands(op).map(|number| parts(b, number));
    let products = [(0, 0), (1, 1), (0, 1), (1, 0)].map(|(i, j)| b.apply(arith::MULF, &[x[i], y[j]]));
    let parts = [b.apply(arith::SUBF, &products[..2]), b.apply(arith::ADDF, &products[2..])];
    result(b, op, parts)
}

fn lower_norm(b: &mut Builder, op: Op) -> Result<Rewrite> {
    let squares = parts(b, Norm::at(b.body, op).number).map(|part| b.apply(arith::MULF, &[part, part]));
    Ok(b.apply(arith::ADDF, &squares).into())
}
