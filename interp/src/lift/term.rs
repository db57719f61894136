//! A scalar with operators, so that an instruction's meaning reads as its formula. Each operator builds its operation.

use aclspv_dialects::{arith, math, vector};
use aclspv_ir::{Attrs, Builder, OpKind, Proposal, Type, Value, Values};
use std::cell::RefCell;

/// Hides the lifetime of a builder.
pub trait Build {
    fn with(&self, build: &mut dyn FnMut(&mut Builder) -> Value) -> (Value, Type);
}

impl Build for RefCell<Builder<'_>> {
    fn with(&self, build: &mut dyn FnMut(&mut Builder) -> Value) -> (Value, Type) {
        let b = &mut self.borrow_mut();
        let value = build(b);
        (value, b.ty(value))
    }
}

#[derive(Clone, Copy)]
pub struct Term<'t> {
    builder: &'t dyn Build,
    pub value: Value,
    pub ty: Type,
}

pub type Terms<'t> = Vec<Term<'t>>;

impl<'t> Term<'t> {
    pub fn new(builder: &'t dyn Build, mut build: impl FnMut(&mut Builder) -> Value) -> Term<'t> {
        let (value, ty) = builder.with(&mut build);
        Term { builder, value, ty }
    }

    /// Another term of the same builder.
    pub fn then(self, build: impl FnMut(&mut Builder) -> Value) -> Term<'t> {
        Term::new(self.builder, build)
    }

    pub fn apply(self, kind: OpKind) -> Term<'t> {
        self.then(|b| b.apply(kind, &[self.value]))
    }

    pub fn with(self, kind: OpKind, other: impl Operand<'t>) -> Term<'t> {
        let other = other.beside(self);
        self.then(|b| b.apply(kind, &[self.value, other.value]))
    }

    pub fn convert(self, kind: OpKind, to: Type) -> Term<'t> {
        if self.ty == to { self } else { self.then(|b| b.convert(kind, self.value, to)) }
    }

    pub fn resize(self, to: Type, is_signed: bool) -> Term<'t> {
        self.then(|b| arith::resize(b, self.value, to, is_signed))
    }

    /// A constant of its type.
    pub fn like(self, number: impl Operand<'t>) -> Term<'t> {
        number.beside(self)
    }

    /// An operation that takes and gives nothing else.
    pub fn query(self, kind: OpKind) -> Term<'t> {
        self.then(|b| b.apply(kind, &[]))
    }

    /// `self` is the condition.
    pub fn select(self, then: Term<'t>, otherwise: impl Operand<'t>) -> Term<'t> {
        let otherwise = otherwise.beside(then);
        self.then(|b| b.apply(arith::SELECT, &[self.value, then.value, otherwise.value]))
    }

    /// Integers are taken as signed.
    pub fn less(self, other: impl Operand<'t>) -> Term<'t> {
        self.with(if self.ty.is_float() { arith::FLT } else { arith::SLT }, other)
    }

    pub fn equals(self, other: impl Operand<'t>) -> Term<'t> {
        self.with(if self.ty.is_float() { arith::FEQ } else { arith::EQ }, other)
    }

    pub fn clamp(self, low: f64, high: f64) -> Term<'t> {
        self.with(math::MAXF, low).with(math::MINF, high)
    }

    /// The lanes of a vector, or else the scalar.
    pub fn lanes(self) -> Terms<'t> {
        (0..self.ty.lanes()).map(|lane| self.then(|b| vector::extract(b, self.value, lane))).collect()
    }
}

/// One vector of these scalars.
pub fn join<'t>(lanes: &[Term<'t>]) -> Term<'t> {
    let values: Values = lanes.iter().map(|lane| lane.value).collect();
    lanes[0].then(|b| vector::build(b, &values))
}

/// The same bytes as `count` scalars of another type.
pub fn reinterpret<'t>(from: &[Term<'t>], to: Type, count: usize) -> Terms<'t> {
    if from.len() == count {
        return from.iter().map(|lane| lane.convert(arith::BITCAST, to)).collect();
    }
    let (whole, result) = (join(from), to.with_lanes(count as u32));
    let expanded = whole.then(|b| {
        let expand = b.cx.def(vector::BITCAST).expand.expect("a vector bit cast has an expansion");
        expand(b, Proposal::new(&[whole.value], result, &Attrs::NONE))
    });
    expanded.lanes()
}

pub fn dot<'t>(a: impl IntoIterator<Item = Term<'t>>, b: &[Term<'t>]) -> Term<'t> {
    a.into_iter().zip(b).map(|(a, &b)| a * b).reduce(|sum, product| sum + product).unwrap_or(b[0])
}

/// A term, or a number that takes the type of the term beside it.
pub trait Operand<'t> {
    fn beside(self, other: Term<'t>) -> Term<'t>;
}

impl<'t> Operand<'t> for Term<'t> {
    fn beside(self, _: Term<'t>) -> Term<'t> {
        self
    }
}

impl<'t> Operand<'t> for f64 {
    fn beside(self, other: Term<'t>) -> Term<'t> {
        other.then(|b| b.float(other.ty, self))
    }
}

impl<'t> Operand<'t> for i64 {
    fn beside(self, other: Term<'t>) -> Term<'t> {
        other.then(|b| b.constant(other.ty, self as u64))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident: $int:ident, $float:ident;)*) => {$(
        impl<'t, O: Operand<'t>> std::ops::$name<O> for Term<'t> {
            type Output = Term<'t>;

            fn $method(self, other: O) -> Term<'t> {
                self.with(if self.ty.is_float() { arith::$float } else { arith::$int }, other)
            }
        }
    )*};
}

operators! {
    Add add: ADDI, ADDF;
    Sub sub: SUBI, SUBF;
    Mul mul: MULI, MULF;
    Div div: DIVUI, DIVF;
    BitAnd bitand: ANDI, ANDI;
    BitOr bitor: ORI, ORI;
    BitXor bitxor: XORI, XORI;
    Shl shl: SHLI, SHLI;
    Shr shr: SHRUI, SHRUI;
}

impl<'t> std::ops::Neg for Term<'t> {
    type Output = Term<'t>;

    fn neg(self) -> Term<'t> {
        if self.ty.is_float() { self.apply(arith::NEGF) } else { self.like(0) - self }
    }
}

impl<'t> std::ops::Not for Term<'t> {
    type Output = Term<'t>;

    fn not(self) -> Term<'t> {
        self ^ -1
    }
}
