//! What is sure about one integer, and how each operation changes that.

use super::congruence::{Congruence, MAX_MODULUS};
use aclspv_dialects::arith::*;
use aclspv_ir::{OpDef, OpKind, Type, eval};
use smallvec::SmallVec;

/// What is sure about one value, in each of its lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Facts {
    /// The type of the value.
    pub ty: Type,
    /// Its bits, if all are known.
    pub constant: Option<u64>,
    /// The greatest unsigned value.
    pub max: u64,
    /// The bits that may be set. The others are zero.
    pub possible: u64,
    /// These bits are set.
    pub ones: u64,
}

impl Facts {
    /// Nothing but the type is known.
    pub fn unknown(ty: Type) -> Facts {
        Facts { ty, constant: None, max: ty.mask(), possible: ty.mask(), ones: 0 }
    }

    /// All is known.
    pub fn constant(ty: Type, bits: u64) -> Facts {
        let bits = bits & ty.mask();
        Facts { ty, constant: Some(bits), max: bits, possible: bits, ones: bits }
    }

    /// Each of the two bounds tightens the other.
    pub(super) fn bounded(ty: Type, max: u64, possible: u64) -> Facts {
        let possible = possible & ty.mask() & u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        Facts { ty, constant: (possible == 0).then_some(0), max: max.min(possible), possible, ones: 0 }
    }

    /// The same, with some more bits known to be set or clear.
    fn with_bits(self, ones: u64, zeros: u64) -> Facts {
        let possible = self.possible & !zeros;
        let ones = (self.ones | ones) & possible;
        Facts { constant: (ones == possible).then_some(ones), max: self.max.min(possible), possible, ones, ..self }
    }

    pub(super) fn with_low_bits(self, Congruence { modulus, residue }: Congruence) -> Facts {
        self.with_bits(residue.into(), (modulus - 1 - residue).into())
    }

    /// What the run of known bits at the low end says.
    #[doc(hidden)]
    pub fn low_bits(self) -> Congruence {
        let known = (self.ones | !self.possible).trailing_ones();
        Congruence::new(1 << known.min(MAX_MODULUS.ilog2()), self.ones as u32)
    }

    /// What holds when both descriptions do.
    pub fn and(self, other: Facts) -> Facts {
        match self.constant.or(other.constant) {
            Some(bits) => Facts::constant(self.ty, bits),
            None => Facts::bounded(self.ty, self.max.min(other.max), self.possible & other.possible)
                .with_bits(self.ones | other.ones, 0),
        }
    }

    /// Whether the sign bit is clear.
    pub fn is_nonnegative(self) -> bool {
        self.max <= self.ty.mask() >> 1
    }

    /// The facts of the result of an element-wise operation, given those of its operands.
    pub fn after(def: &OpDef, operands: &[Facts], ty: Type) -> Facts {
        let constants: Option<SmallVec<[_; 4]>> =
            operands.iter().map(|facts| Some((facts.ty, facts.constant?))).collect();
        if let Some(bits) = constants.and_then(|constants| eval::evaluate(def, &constants, ty)) {
            return Facts::constant(ty, bits);
        }
        if !ty.is_int() || operands.is_empty() {
            return Facts::unknown(ty);
        }
        let bounds = bounds(def.kind, operands, ty);
        bounds
            .map_or(Facts::unknown(ty), |(max, possible)| Facts::bounded(ty, max, possible))
            .with_bits_of(def.kind, operands)
    }

    /// Adds the bits of a result that follow from those which are set in its operands.
    fn with_bits_of(self, kind: OpKind, operands: &[Facts]) -> Facts {
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let shift = b.constant.map(|count| count as u32 % self.ty.bits());
        match (kind, shift) {
            (ADDI, _) => self.with_low_bits(a.low_bits().plus(b.low_bits())),
            (SUBI, _) => self.with_low_bits(a.low_bits().plus(b.low_bits().times(Congruence::exactly(-1)))),
            (MULI, _) => self.with_low_bits(a.low_bits().times(b.low_bits())),
            (ANDI, _) => self.with_bits(a.ones & b.ones, 0),
            (ORI, _) => self.with_bits(a.ones | b.ones, 0),
            (XORI, _) => self.with_bits(a.ones & !b.possible | b.ones & !a.possible, a.ones & b.ones),
            (SHLI, Some(by)) => self.with_bits(a.ones << by, 0),
            (SHLI, None) => self.with_low_bits(a.low_bits().times(Congruence::ANY)),
            (SHRUI | SHRSI, Some(by)) => self.with_bits(a.ones >> by, (!a.possible & a.ty.mask() >> 1) >> by),
            (SELECT, _) => self.with_bits(operands[1].ones & b.ones, 0),
            (EXTSI | EXTUI | TRUNCI, _) => self.with_bits(a.ones, !a.possible & a.ty.mask()),
            _ => self,
        }
    }
}

/// The result's greatest value and possible bits.
fn bounds(kind: OpKind, operands: &[Facts], ty: Type) -> Option<(u64, u64)> {
    const ANY: u64 = u64::MAX;
    let (a, b) = (*operands.first()?, *operands.last()?);
    let unless_wrapped = |max: Option<u64>| max.filter(|&max| max <= ty.mask()).unwrap_or(ANY);
    let low_zeros = |count: u32| ANY.checked_shl(count).unwrap_or(0);
    let shift = b.constant.map(|count| count as u32 % ty.bits());
    let are_nonnegative = a.is_nonnegative() && b.is_nonnegative();
    Some(match kind {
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
        SHRUI | SHRSI if kind == SHRUI || a.is_nonnegative() => {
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

#[cfg(test)]
mod tests {
    use super::*;

    /// What is true of `bits`, for one who knows only those in `known`, and a bound that is `slack` too high.
    fn partly(ty: Type, bits: u64, known: u64, slack: u64) -> Facts {
        Facts::bounded(ty, bits.saturating_add(slack), u64::MAX).with_bits(bits & known, !bits & known)
    }

    #[test]
    fn every_result_fits_what_was_said_of_it() {
        let mut random = fastrand::Rng::with_seed(1);
        let types = [Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64];
        let mut tried = 0;
        for _ in 0..200_000 {
            let def = &DIALECT.ops[random.usize(..DIALECT.ops.len())];
            let [ty, other] = [(); 2].map(|()| types[random.usize(1..types.len())]);
            let mut from = vec![ty; def.operands.len()];
            from[0] = if def.kind == SELECT { Type::BOOL } else { ty };
            let to = def.result_type(|index| Some(from[index])).unwrap_or(other);
            if !def.accepts(&from, &[to]) || width_fault(def.kind, from[0], to).is_some() {
                continue;
            }
            let mut number = || [random.u64(..), random.u64(..) >> random.u32(..64), u64::MAX, 0][random.usize(..4)];
            let values: Vec<_> = from.iter().map(|&ty| (ty, number() & ty.mask())).collect();
            let facts: Vec<_> = values.iter().map(|&(ty, bits)| partly(ty, bits, number(), number())).collect();
            let (said, bits) = (Facts::after(def, &facts, to), eval::evaluate(def, &values, to).unwrap());
            let fits = bits <= said.max && bits & !said.possible == 0 && said.ones & !bits == 0;
            assert!(fits && said.constant.is_none_or(|it| it == bits), "{def} {values:?} gives {bits}, not {said:?}");
            tried += 1;
        }
        assert!(tried > 100_000);
    }
}
