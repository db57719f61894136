//! Constant folding. Expressions fold as they are built, so a constant expression is one that came out a constant.

use crate::program::{BinaryOp, Expr, Kind, Lanes};
use crate::types::{Scalar, Type};
use aclspv_ir::eval::{float_from_bits, float_to_bits};

pub fn float_of(scalar: Scalar, bits: u64) -> f64 {
    float_from_bits(aclspv_ir::Type::float(scalar.bits()), bits)
}

pub fn float_bits(scalar: Scalar, value: f64) -> u64 {
    float_to_bits(aclspv_ir::Type::float(scalar.bits()), value)
}

impl Expr {
    /// This expression as a constant or one of its own operands, where it can be.
    pub(super) fn folded(mut self) -> Expr {
        match self.kind {
            Kind::Conditional(operands) if operands[0].as_integer().is_some() => {
                let [condition, yes, no] = *operands;
                return if condition.as_integer() == Some(0) { no } else { yes };
            }
            Kind::Binary(op @ (BinaryOp::And | BinaryOp::Or), operands) if operands[0].as_integer().is_some() => {
                let [left, right] = *operands;
                return if (left.as_integer() == Some(0)) == (op == BinaryOp::And) { left } else { right };
            }
            _ => {}
        }
        if let Some(lanes) = self.constant_lanes() {
            self.kind = Kind::Constant(lanes);
        }
        self
    }

    fn constant_lanes(&self) -> Option<Lanes> {
        let Some(scalar) = self.ty.element() else {
            let Kind::Convert(operand) = &self.kind else { return None };
            return match (self.ty, operand.lanes()?) {
                (Type::Sampler, &[bits]) => Some(Lanes::from_elem(Scalar::UInt.bits_of(bits.into()), 1)),
                (Type::Pointer(_) | Type::Event, [0]) => Some(Lanes::from_elem(0, 1)),
                _ => None,
            };
        };
        let each =
            |operand: &Expr, map: &dyn Fn(u64) -> u64| Some(operand.lanes()?.iter().map(|&bits| map(bits)).collect());
        match &self.kind {
            Kind::Convert(operand) => convert_lanes(operand, scalar, self.ty.lanes()),
            Kind::Reinterpret(operand) => reinterpret(operand, scalar, self.ty.lanes()),
            Kind::Negate(operand) if scalar.is_float() => each(operand, &|bits| bits ^ 1 << (scalar.bits() - 1)),
            Kind::Negate(operand) => each(operand, &|bits| scalar.bits_of(-i128::from(bits))),
            Kind::Not(operand) if scalar == Scalar::Bool => each(operand, &|bits| bits ^ 1),
            Kind::Not(operand) => each(operand, &|bits| scalar.bits_of((!bits).into())),
            Kind::Binary(op, operands) => {
                let pairs = operands[0].lanes()?.iter().zip(operands[1].lanes()?);
                let from = operands[0].ty.element().unwrap_or(Scalar::ULong);
                pairs.map(|(&left, &right)| binary(*op, from, left, right)).collect()
            }
            Kind::Conditional(operands) => {
                let (conditions, yes, no) = (operands[0].lanes()?, operands[1].lanes()?, operands[2].lanes()?);
                Some((0..yes.len()).map(|lane| if conditions[lane] == 0 { no[lane] } else { yes[lane] }).collect())
            }
            Kind::Vector(parts) => Some(parts.iter().map(Expr::lanes).collect::<Option<Vec<_>>>()?.concat().into()),
            Kind::Swizzle(vector, picks) => {
                let lanes = vector.lanes()?;
                Some(picks.iter().map(|&pick| lanes.get(usize::from(pick)).copied().unwrap_or(0)).collect())
            }
            _ => None,
        }
    }
}

fn convert_lanes(operand: &Expr, to: Scalar, count: u8) -> Option<Lanes> {
    let Some(from) = operand.ty.element() else {
        return Some(Lanes::from_elem(convert(Scalar::ULong, to, offset_from_null(operand)?), 1));
    };
    let lanes = operand.lanes()?;
    // In a vector, true has every bit set.
    let is_mask = from == Scalar::Bool && count > 1;
    let lane =
        |bits: u64| if is_mask { convert(Scalar::Long, to, bits.wrapping_neg()) } else { convert(from, to, bits) };
    Some(lanes.iter().cycle().take(count.into()).map(|&bits| lane(bits)).collect())
}

/// The address that a pointer or place has, where it starts from null, as in the traditional `offsetof`.
fn offset_from_null(expr: &Expr) -> Option<u64> {
    match &expr.kind {
        Kind::Constant(lanes) => Some(lanes[0]),
        Kind::Convert(inner) if inner.ty.is_pointer() => offset_from_null(inner),
        Kind::Address(inner) | Kind::Dereference(inner) => offset_from_null(inner),
        Kind::Member { record, offset, bits: None, .. } => Some(offset_from_null(record)?.wrapping_add(*offset)),
        _ => None,
    }
}

fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    match (from.is_float(), to) {
        (false, Scalar::Bool) => u64::from(bits != 0),
        (true, Scalar::Bool) => u64::from(float_of(from, bits) != 0.0),
        // Going through a double would round twice.
        (false, Scalar::Float) => (from.value_of(bits) as f32).to_bits().into(),
        (false, _) if to.is_float() => float_bits(to, from.value_of(bits) as f64),
        (false, _) => to.bits_of(from.value_of(bits)),
        (true, _) if to.is_float() => float_bits(to, float_of(from, bits)),
        // A float that is out of range saturates.
        (true, _) => {
            let span = 1i128 << (to.bits() - u32::from(to.is_signed()));
            to.bits_of((float_of(from, bits) as i128).clamp(if to.is_signed() { -span } else { 0 }, span - 1))
        }
    }
}

/// The bytes of a constant, as they lie in memory.
pub fn bytes_of(lanes: &[u64], ty: Type) -> impl Iterator<Item = u8> {
    let width = ty.element().map_or(4, Scalar::bytes) as usize;
    lanes.iter().flat_map(move |lane| lane.to_le_bytes().into_iter().take(width))
}

fn reinterpret(operand: &Expr, to: Scalar, count: u8) -> Option<Lanes> {
    let mut bytes = bytes_of(operand.lanes()?, operand.ty);
    let mut lane = || (0..to.bytes()).fold(0, |bits, at| bits | u64::from(bytes.next().unwrap_or(0)) << (8 * at));
    Some((0..count).map(|_| lane()).collect())
}

fn compare<T: PartialOrd>(op: BinaryOp, left: T, right: T) -> Option<u64> {
    Some(u64::from(match op {
        BinaryOp::Less => left < right,
        BinaryOp::Greater => left > right,
        BinaryOp::LessOrEqual => left <= right,
        BinaryOp::GreaterOrEqual => left >= right,
        BinaryOp::Equal => left == right,
        BinaryOp::NotEqual => left != right,
        _ => return None,
    }))
}

fn binary(op: BinaryOp, scalar: Scalar, left: u64, right: u64) -> Option<u64> {
    if scalar.is_float() {
        // A double holds enough bits that rounding again to a narrower type gives the right answer.
        let (left, right) = (float_of(scalar, left), float_of(scalar, right));
        let value = match op {
            BinaryOp::Add => left + right,
            BinaryOp::Subtract => left - right,
            BinaryOp::Multiply => left * right,
            BinaryOp::Divide => left / right,
            _ => return compare(op, left, right),
        };
        // Hosts differ in the sign of a new NaN.
        return Some(float_bits(scalar, if value.is_nan() { f64::NAN } else { value }));
    }
    let count = right % u64::from(scalar.bits());
    let (left, right) = (scalar.value_of(left), scalar.value_of(right));
    Some(scalar.bits_of(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Subtract => left - right,
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide => left.checked_div(right)?,
        BinaryOp::Remainder => left.checked_rem(right)?,
        BinaryOp::ShiftLeft => left << count,
        BinaryOp::ShiftRight => left >> count,
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::BitOr => left | right,
        _ => return compare(op, left, right),
    }))
}
