//! The few operations that SPIR-V has and the other dialects lack. Those on floats are exact, and work on doubles.

use super::term::Term;
use aclspv_dialects::arith;
use aclspv_ir::Class::{Exactly, Like, Pointer};
use aclspv_ir::eval::{binary, unary};
use aclspv_ir::{OpDef, Traits, Type, ops};

const DOUBLE: OpDef = OpDef::new().with(Traits::PURE).takes(&[Exactly(Type::F64)]).gives(&[Like(0)]);

ops! {
    /// Operations that exist only between lifting and decoding.
    dialect extra;

    /// What is left after dividing towards zero.
    REMAINDER "remainder" = DOUBLE.takes(&[Exactly(Type::F64), Like(0)]).eval(|_, _| Some(binary(|a: f64, b: f64| a % b)));
    /// Multiplies by a power of two.
    SCALE "scale" = DOUBLE.takes(&[Exactly(Type::F64), Exactly(Type::I32)]).eval(|_, _| Some(binary(libm::ldexp)));
    /// The power of two that leaves a fraction from a half to one.
    EXPONENT "exponent" = DOUBLE.gives(&[Exactly(Type::I32)]).eval(|_, _| Some(unary(|a: f64| libm::frexp(a).1)));
    /// What one element of an array of descriptors is bound to. The pointer's offset in the array is its index.
    DESCRIPTOR "descriptor" = OpDef::new().with(Traits::PURE).takes(&[Pointer]).gives(&[Like(0)]);
    /// The bytes from a pointer to the end of its object.
    BYTES_LEFT "bytes_left" = OpDef::new().with(Traits::PURE).takes(&[Pointer]).gives(&[Exactly(Type::I32)]);
}

fn double(float: Term) -> Term {
    float.convert(arith::CONVERTF, Type::F64)
}

pub fn remainder<'t>(a: Term<'t>, b: Term<'t>) -> Term<'t> {
    double(a).with(REMAINDER, double(b)).convert(arith::CONVERTF, a.ty)
}

pub fn scale<'t>(float: Term<'t>, exponent: Term<'t>) -> Term<'t> {
    double(float).with(SCALE, exponent.resize(Type::I32, true)).convert(arith::CONVERTF, float.ty)
}

pub fn fraction_and_exponent(float: Term) -> [Term; 2] {
    let exponent = double(float).apply(EXPONENT);
    [scale(float, -exponent), exponent]
}
