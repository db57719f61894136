//! What is sure about an integer: its greatest unsigned value, and which of its bits can be set.

use super::loops::Counter;
use aclspv_dialects::arith::*;
use aclspv_dialects::{gpu, scf, vector};
use aclspv_ir::{Body, Op, OpDef, SideTable, Traits, Type, Value, ValueDef, eval};
use smallvec::SmallVec;

/// No device has a larger work-group than this.
pub const MAX_LOCAL_SIZE: u64 = 0xffff;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub ty: Type,
    pub constant: Option<u64>,
    pub max: u64,
    /// The other bits are zero.
    pub possible: u64,
}

impl Facts {
    pub fn unknown(ty: Type) -> Facts {
        Facts { ty, constant: None, max: ty.mask(), possible: ty.mask() }
    }

    pub fn constant(ty: Type, bits: u64) -> Facts {
        let bits = bits & ty.mask();
        Facts { ty, constant: Some(bits), max: bits, possible: bits }
    }

    /// Each of the two bounds tightens the other.
    fn bounded(ty: Type, max: u64, possible: u64) -> Facts {
        let possible = possible & ty.mask() & u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        Facts { ty, constant: (possible == 0).then_some(0), max: max.min(possible), possible }
    }

    /// What holds when both descriptions do.
    pub fn and(self, other: Facts) -> Facts {
        match self.constant.or(other.constant) {
            Some(bits) => Facts::constant(self.ty, bits),
            None => Facts::bounded(self.ty, self.max.min(other.max), self.possible & other.possible),
        }
    }

    pub fn is_nonnegative(self) -> bool {
        self.max <= self.ty.mask() >> 1
    }

    /// Of the result of an element-wise operation.
    pub fn after(def: &OpDef, operands: &[Facts], ty: Type) -> Facts {
        let constants: Option<SmallVec<[_; 4]>> =
            operands.iter().map(|facts| Some((facts.ty, facts.constant?))).collect();
        if let Some(bits) = constants.and_then(|constants| eval::evaluate(def, &constants, ty)) {
            return Facts::constant(ty, bits);
        }
        let bounds = if ty.is_int() { bounds(def, operands, ty) } else { None };
        bounds.map_or(Facts::unknown(ty), |(max, possible)| Facts::bounded(ty, max, possible))
    }
}

/// The result's greatest value and possible bits.
fn bounds(def: &OpDef, operands: &[Facts], ty: Type) -> Option<(u64, u64)> {
    const ANY: u64 = u64::MAX;
    let (a, b) = (*operands.first()?, *operands.last()?);
    let unless_wrapped = |max: Option<u64>| max.filter(|&max| max <= ty.mask()).unwrap_or(ANY);
    let low_zeros = |count: u32| ANY.checked_shl(count).unwrap_or(0);
    let shift = b.constant.map(|count| count as u32 % ty.bits());
    let are_nonnegative = a.is_nonnegative() && b.is_nonnegative();
    Some(match def.kind {
        ADDI => (unless_wrapped(a.max.checked_add(b.max)), low_zeros((a.possible | b.possible).trailing_zeros())),
        SUBI => (ANY, low_zeros((a.possible | b.possible).trailing_zeros())),
        MULI => (
            unless_wrapped(a.max.checked_mul(b.max)),
            low_zeros(a.possible.trailing_zeros() + b.possible.trailing_zeros()),
        ),
        DIVUI => (a.max.checked_div(b.constant?)?, ANY),
        DIVSI if are_nonnegative => (a.max.checked_div(b.constant?)?, ANY),
        REMUI => (a.max.min(b.constant?.checked_sub(1)?), ANY),
        REMSI if are_nonnegative => (a.max.min(b.constant?.checked_sub(1)?), ANY),
        ANDI => (a.max.min(b.max), a.possible & b.possible),
        ORI | XORI => (ANY, a.possible | b.possible),
        SHLI => (unless_wrapped(a.max.checked_mul(1 << shift?)), a.possible << shift?),
        SHRUI | SHRSI if def.kind == SHRUI || a.is_nonnegative() => {
            shift.map_or((a.max, ANY), |by| (a.max >> by, a.possible >> by))
        }
        MINUI => (a.max.min(b.max), a.possible | b.possible),
        MINSI if are_nonnegative => (a.max.min(b.max), a.possible | b.possible),
        MAXUI => (a.max.max(b.max), a.possible | b.possible),
        MAXSI if a.is_nonnegative() || b.is_nonnegative() => {
            (a.max.max(b.max).min(ty.mask() >> 1), a.possible | b.possible)
        }
        SELECT => (operands[1].max.max(b.max), operands[1].possible | b.possible),
        POPCOUNT | CLZ => (ty.bits().into(), ANY),
        EXTUI | TRUNCI => (a.max, a.possible),
        EXTSI if a.is_nonnegative() => (a.max, a.possible),
        _ => return None,
    })
}

/// The facts of every value of a function.
#[derive(Default)]
pub struct KnownBits(SideTable<Value, Option<Facts>>);

impl KnownBits {
    /// `ops` are those of the body, in order.
    pub fn new(body: &Body, ops: &[Op]) -> KnownBits {
        let mut known = KnownBits::default();
        for &op in ops {
            match (body.kind(op), body.results(op)) {
                (scf::LOOP, _) => known.bound_counter(body, op).unwrap_or_default(),
                (vector::EXTRACT, &[lane]) => {
                    let source = body.defining_op(body.operand(op, 0)).map(|source| body.kind(source));
                    if matches!(source, Some(gpu::LOCAL_ID | gpu::LOCAL_SIZE)) {
                        known.0[lane] = Some(Facts::bounded(Type::I32, MAX_LOCAL_SIZE, u64::MAX));
                    }
                }
                (_, &[result]) if body.is(op, Traits::ELEMENTWISE) && body.ty(result).is_int() => {
                    let operands: SmallVec<[_; 4]> =
                        body.operands(op).iter().map(|&value| known.of(body, value)).collect();
                    known.0[result] = Some(Facts::after(body.def(op), &operands, body.ty(result)));
                }
                _ => {}
            }
        }
        known
    }

    pub fn of(&self, body: &Body, value: Value) -> Facts {
        match body.value_def(value) {
            ValueDef::Constant(bits) => Facts::constant(body.ty(value), bits),
            _ => self.0[value].unwrap_or(Facts::unknown(body.ty(value))),
        }
    }

    /// A counter stops one step past its limit.
    fn bound_counter(&mut self, body: &Body, repeat: Op) -> Option<()> {
        let Counter { variable, first, step, limit, is_signed, is_inclusive, .. } = Counter::of(body, repeat)?;
        let (ty, first) = (body.ty(variable), self.of(body, first));
        let ceiling = ty.mask() >> u32::from(is_signed);
        let last = self.of(body, limit).max.min(ceiling).saturating_sub(u64::from(!is_inclusive));
        let max = last.checked_add(step)?.max(first.max);
        let possible = u64::MAX.checked_shl((first.possible | step).trailing_zeros())?;
        self.0[variable] = (max <= ceiling).then(|| Facts::bounded(ty, max, possible));
        Some(())
    }
}
