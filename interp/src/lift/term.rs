//! A scalar with operators, so that an instruction's meaning reads as its formula. Each operator builds its operation.

use aclspv_dialects::{arith, func, math, mem, scf, vector};
use aclspv_ir::{Attrs, Block, Builder, Name, OpKind, Place, Proposal, Type, Value, Values};
use std::cell::RefCell;

/// Hides the lifetime of a builder.
pub trait Build {
    fn lend(&self, build: &mut dyn FnMut(&mut Builder));
}

impl Build for RefCell<Builder<'_>> {
    fn lend(&self, build: &mut dyn FnMut(&mut Builder)) {
        build(&mut self.borrow_mut());
    }
}

fn with_builder<R>(builder: &dyn Build, mut build: impl FnMut(&mut Builder) -> R) -> R {
    let mut result = None;
    builder.lend(&mut |b| result = Some(build(b)));
    result.expect("the builder was lent")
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
        with_builder(builder, |b| {
            let value = build(b);
            Term { builder, value, ty: b.ty(value) }
        })
    }

    /// Uses its builder for something that is not one value, such as a store.
    pub fn build<R>(self, build: impl FnMut(&mut Builder) -> R) -> R {
        with_builder(self.builder, build)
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

    /// A constant of 32 bits, whatever its own type.
    pub fn word(self, number: i64) -> Term<'t> {
        self.then(|b| b.constant(Type::I32, number as u64))
    }

    /// A constant boolean, whatever its own type.
    pub fn truth(self, holds: bool) -> Term<'t> {
        self.then(|b| b.constant(Type::BOOL, holds.into()))
    }

    /// `self` is a pointer.
    pub fn offset(self, index: Term<'t>, stride: i64) -> Term<'t> {
        self.then(|b| mem::offset(b, self.value, index.value, stride))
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

    /// The remainder of signed integers that has the sign of the divisor.
    pub fn modulo(self, divisor: Term<'t>) -> Term<'t> {
        let rest = self.with(arith::REMSI, divisor);
        ((rest ^ divisor).less(0) & !rest.equals(0)).select(rest + divisor, rest)
    }

    pub fn saturating_add(self, other: Term<'t>, is_signed: bool) -> Term<'t> {
        let sum = self + other;
        if !is_signed {
            return sum.with(arith::ULT, self).select(sum.like(-1), sum);
        }
        let greatest = sum.like((sum.ty.mask() >> 1) as i64);
        let overflows = ((sum ^ self) & (sum ^ other)).less(0);
        overflows.select(other.less(0).select(!greatest, greatest), sum)
    }

    /// A branch: `self` is the condition, and what `then` builds runs only where it holds.
    pub fn when(self, then: impl FnOnce() -> Terms<'t>, otherwise: &[Term<'t>]) -> Terms<'t> {
        let types = Vec::from_iter(otherwise.iter().map(|term| term.ty));
        let (branch, [taken, other]) = self.build(|b| scf::branch(b, self.value, &types));
        self.build(|b| scf::yield_values(&mut b.inside(other), &values(otherwise)));
        let given = self.inside(taken, then);
        self.build(|b| scf::yield_values(&mut b.inside(taken), &values(&given)));
        self.siblings(|b| b.body.results(branch).into())
    }

    /// [`Self::when`] for something that gives nothing.
    pub fn only_then(self, act: impl FnOnce()) {
        self.when(
            || {
                act();
                Vec::new()
            },
            &[],
        );
    }

    /// A loop of `self` iterations. Each is given its index and what the one before gave, or at first `initial`.
    pub fn times(self, initial: &[Term<'t>], iteration: impl FnOnce(Term<'t>, &[Term<'t>]) -> Terms<'t>) -> Terms<'t> {
        let (start, types) =
            (values(&[&[self.like(0)], initial].concat()), Vec::from_iter(initial.iter().map(|term| term.ty)));
        let (repeat, block) = self.build(|b| scf::repeat(b, &start, &types));
        self.inside(block, || {
            let arguments = self.siblings(|b| b.body.arguments(block).into());
            let (index, carried) = (arguments[0], &arguments[1..]);
            let has_more = index.less(self);
            self.build(|b| scf::jump_if(b, (has_more.value, false), scf::EXIT, &[block], &values(carried)));
            let mut next = iteration(index, carried);
            next.insert(0, index + 1);
            self.build(|b| b.jump(scf::CONTINUE, &values(&next), &[block]));
        });
        self.siblings(|b| b.body.results(repeat).into())
    }

    /// While `build` runs, all terms of its builder build at the end of `block`.
    fn inside<R>(self, block: Block, build: impl FnOnce() -> R) -> R {
        let outer = self.build(|b| std::mem::replace(&mut b.place, Place::End(block)));
        let built = build();
        self.build(|b| b.place = outer);
        built
    }

    fn siblings(self, build: impl FnMut(&mut Builder) -> Values) -> Terms<'t> {
        self.build(build).into_iter().map(|value| self.then(|_| value)).collect()
    }

    /// The lanes of a vector, or else the scalar.
    pub fn lanes(self) -> Terms<'t> {
        (0..self.ty.lanes()).map(|lane| self.then(|b| vector::extract(b, self.value, lane))).collect()
    }
}

pub fn values(terms: &[Term]) -> Values {
    terms.iter().map(|term| term.value).collect()
}

/// Calls a function that takes something, and gives one scalar.
pub fn call<'t>(callee: &Name, arguments: &[Term<'t>], result: Type) -> Term<'t> {
    arguments[0].then(|b| {
        let call = func::call(b, callee.clone(), &values(arguments), &[result]);
        b.body.result(call)
    })
}

/// One vector of these scalars.
pub fn join<'t>(lanes: &[Term<'t>]) -> Term<'t> {
    lanes[0].then(|b| vector::build(b, &values(lanes)))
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
    Rem rem: REMUI, REMUI;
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
