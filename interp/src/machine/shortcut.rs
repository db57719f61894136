//! Ways to an operation's result that cost less than its kernel does on rows.
//! Invariant: a shortcut gives exactly the kernel's bits, or else declines.

use super::division::Divisor;
use super::linear::{Linear, extended};
use super::mask::Mask;
use super::rows::{Lanes, Rows};
use aclspv_dialects::arith;
use aclspv_ir::{OpKind, Type};

/// What an operation does, as far as a shortcut needs to know. `a` and `b` are its first two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortcut {
    None,
    /// `a + b * factor`.
    Sum(i32),
    Product,
    ShiftLeft,
    ShiftRight,
    And,
    /// `a` in the other width.
    Resize(Sign),
    Quotient(Sign),
    Remainder(Sign),
    /// Its results where `a` is less than `b`, equal to it, and greater.
    Compare(Sign, [bool; 3]),
    Least(Sign),
    Greatest(Sign),
    Select,
    /// `a` itself.
    Identity,
}

/// How an operation reads the top bit of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Shortcut {
    /// For an element-wise operation, given the scalar types of its first operand and of its result.
    pub fn of(kind: OpKind, operand: Type, result: Type) -> Shortcut {
        use Sign::{Signed, Unsigned};
        match kind {
            arith::SELECT => Shortcut::Select,
            // Narrow lanes are kept zero-extended.
            arith::EXTUI if result.bits() <= 32 => Shortcut::Identity,
            _ if operand.bits() < 32 => Shortcut::None,
            arith::ADDI => Shortcut::Sum(1),
            arith::SUBI => Shortcut::Sum(-1),
            arith::MULI => Shortcut::Product,
            arith::SHLI => Shortcut::ShiftLeft,
            arith::SHRSI | arith::SHRUI => Shortcut::ShiftRight,
            arith::ANDI => Shortcut::And,
            arith::EXTSI | arith::TRUNCI if result.bits() >= 32 => Shortcut::Resize(Signed),
            arith::EXTUI => Shortcut::Resize(Unsigned),
            arith::DIVSI => Shortcut::Quotient(Signed),
            arith::DIVUI => Shortcut::Quotient(Unsigned),
            arith::REMSI => Shortcut::Remainder(Signed),
            arith::REMUI => Shortcut::Remainder(Unsigned),
            arith::EQ => Shortcut::Compare(Signed, [false, true, false]),
            arith::NE => Shortcut::Compare(Signed, [true, false, true]),
            arith::SLT => Shortcut::Compare(Signed, [true, false, false]),
            arith::SLE => Shortcut::Compare(Signed, [true, true, false]),
            arith::ULT => Shortcut::Compare(Unsigned, [true, false, false]),
            arith::ULE => Shortcut::Compare(Unsigned, [true, true, false]),
            arith::MINSI => Shortcut::Least(Signed),
            arith::MINUI => Shortcut::Least(Unsigned),
            arith::MAXSI => Shortcut::Greatest(Signed),
            arith::MAXUI => Shortcut::Greatest(Unsigned),
            _ => Shortcut::None,
        }
    }

    /// Whether it may help even where no operand is linear.
    #[inline(always)]
    pub fn takes_rows(self) -> bool {
        matches!(self, Shortcut::Select | Shortcut::Identity | Shortcut::Quotient(_) | Shortcut::Remainder(_))
    }

    /// The result, if it is the same in all lanes or linear. Each operand comes with whether it is wide.
    #[inline(always)]
    pub fn on_linear(self, [a, b, _]: [(&Lanes, bool); 3]) -> Option<Linear> {
        let (left, right) = match (a.0, b.0) {
            (&Lanes::Linear(left), &Lanes::Linear(right)) => (left, right),
            // Of a mask, only the low 31 bits matter to lanes that are not negative.
            (&Lanes::Linear(left), &Lanes::Same(bits)) if self == Shortcut::And && left.is_natural() => {
                (left, left.filled_with(bits as i32 & i32::MAX))
            }
            (&Lanes::Linear(left), &Lanes::Same(bits)) => (left, left.filled_with(as_signed(bits, b.1)?)),
            (&Lanes::Same(bits), &Lanes::Linear(right)) => (right.filled_with(as_signed(bits, a.1)?), right),
            _ => return None,
        };
        match self {
            Shortcut::None | Shortcut::Select | Shortcut::Identity => None,
            Shortcut::Sum(factor) => left.plus(&right.times(factor)?),
            Shortcut::Product => match left.same() {
                Some(factor) => right.times(factor),
                None => left.times(right.same()?),
            },
            Shortcut::ShiftLeft => left.times(power_of_two(right.same()?)?),
            Shortcut::ShiftRight => Some(left.divide(power_of_two(right.same()?)?)?.0),
            Shortcut::And => match right.same()? {
                i32::MAX => left.is_natural().then_some(left),
                mask if mask >= 0 && mask & (mask + 1) == 0 => Some(left.divide(mask + 1)?.1),
                _ => None,
            },
            Shortcut::Resize(sign) => (sign == Sign::Signed || left.is_natural()).then_some(left),
            Shortcut::Quotient(_) => Some(left.divide(right.same()?)?.0),
            Shortcut::Remainder(_) => Some(left.divide(right.same()?)?.1),
            Shortcut::Compare(sign, results) => Some(left.filled_with(compare(sign, &left, &right, results)?.into())),
            Shortcut::Least(sign) => Some(if is_least(sign, &left, &right)? { left } else { right }),
            Shortcut::Greatest(sign) => Some(if is_least(sign, &left, &right)? { right } else { left }),
        }
    }

    /// The result, if it is one of the operands, or if all lanes have the same divisor.
    #[inline(always)]
    pub fn on_rows(self, [a, b, c]: [(&Lanes, bool); 3], rows: &mut Rows, mask: &Mask) -> Option<Lanes> {
        match (self, a, b.0.same()) {
            (Shortcut::Identity, ..) => Some(a.0.clone()),
            (Shortcut::Select, (&Lanes::Same(condition), _), _) => Some(if condition != 0 { b.0 } else { c.0 }.clone()),
            (Shortcut::Quotient(sign) | Shortcut::Remainder(sign), (dividend, false), Some(divisor @ 1..)) => {
                let (divisor, wants_remainder) =
                    (Divisor::new(divisor as u32, sign), self == Shortcut::Remainder(sign));
                let [result] = rows.build_several(|rows, [out]| {
                    rows.with_row(dividend, mask, |dividends| divisor.divide(dividends, wants_remainder, mask, out));
                });
                Some(Lanes::Row(result))
            }
            _ => None,
        }
    }
}

impl Linear {
    /// As a register of this width holds it.
    #[inline(always)]
    pub fn into_lanes(self, is_wide: bool) -> Lanes {
        match self.same() {
            Some(value) if is_wide => Lanes::Same(extended(value)),
            Some(value) => Lanes::Same(extended::<u32>(value).into()),
            None => Lanes::Linear(self),
        }
    }
}

#[inline(always)]
fn as_signed(bits: u64, is_wide: bool) -> Option<i32> {
    if is_wide { i32::try_from(bits as i64).ok() } else { Some(bits as i32) }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> Option<i32> {
    (0..31).contains(&exponent).then(|| 1 << exponent)
}

/// The result of a comparison, if all lanes agree on it.
#[inline(always)]
fn compare(sign: Sign, left: &Linear, right: &Linear, [less, equal, greater]: [bool; 3]) -> Option<bool> {
    if sign == Sign::Unsigned && !(left.is_natural() && right.is_natural()) {
        return None;
    }
    let ((left_least, left_greatest), (right_least, right_greatest)) =
        (left.range().into_inner(), right.range().into_inner());
    let may_be_less = left_least < right_greatest;
    let may_be_equal = left_least <= right_greatest && right_least <= left_greatest;
    let may_be_greater = left_greatest > right_least;
    let may_give = |result| {
        may_be_less && less == result || may_be_equal && equal == result || may_be_greater && greater == result
    };
    (may_give(true) != may_give(false)).then(|| may_give(true))
}

/// Whether `left` is the lesser in all lanes, or else the greater in all. Equal values count as either.
#[inline(always)]
fn is_least(sign: Sign, left: &Linear, right: &Linear) -> Option<bool> {
    compare(sign, left, right, [true, true, false]).or_else(|| compare(sign, left, right, [true, false, false]))
}
