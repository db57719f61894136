//! The meaning of conversions, which depends on two widths.

use super::{BITCAST, CONVERTF, EXTSI, EXTUI, TRUNCI};
use crate::ensure;
use aclspv_ir::eval::{Kernel, round_to_half, unary};
use aclspv_ir::{Body, Op, OpKind, Surroundings, Type};
use half::f16;

/// Defines an `eval` hook for each pair of a source and a target width. In a target, `$value` is the source.
macro_rules! conversion {
    ($name:ident($value:ident) from [$($bits:pat => $from:ty $(: $widen:expr)?),*] to $targets:tt) => {
        #[allow(clippy::unnecessary_cast)] // One of the pairs is often the same type twice.
        pub fn $name(operands: &[Type], result: Type) -> Option<Kernel> {
            match operands[0].bits() {
                $($bits => conversion!(@ result, $value, $from, ($($widen)?), $targets),)*
                _ => None,
            }
        }
    };
    (@ $result:ident, $value:ident, $from:ty, $widen:tt, [$($bits:pat => $converted:expr),*]) => {
        match $result.bits() {
            $($bits => Some(unary(|$value: $from| {
                let $value = conversion!(@ $widen $value);
                $converted
            })),)*
            _ => None,
        }
    };
    (@ () $value:ident) => { $value };
    (@ ($widen:expr) $value:ident) => { $widen($value) };
}

conversion!(keep_bits(a) from [8..=32 => u32, 64 => u64] to [8 => a as u8, 16 => a as u16, 32 => a as u32, 64 => a as u64]);
conversion!(extend_signed(a) from [8 => i8, 16 => i16, 32 => i32] to [16 => a as i16, 32 => a as i32, 64 => a as i64]);
conversion!(signed_to_float(a) from [8 => i8, 16 => i16, 32 => i32, 64 => i64]
    to [16 => round_to_half(a as f64), 32 => a as f32, 64 => a as f64]);
conversion!(unsigned_to_float(a) from [8..=32 => u32, 64 => u64]
    to [16 => round_to_half(a as f64), 32 => a as f32, 64 => a as f64]);
conversion!(float_to_signed(a) from [16 => f16: widen_half, 32 => f32, 64 => f64]
    to [8 => a as i8, 16 => a as i16, 32 => a as i32, 64 => a as i64]);
conversion!(float_to_unsigned(a) from [16 => f16: widen_half, 32 => f32, 64 => f64]
    to [8 => a as u8, 16 => a as u16, 32 => a as u32, 64 => a as u64]);
conversion!(float_to_float(a) from [16 => f16: widen_half, 32 => f32, 64 => f64]
    to [16 => round_to_half(a as f64), 32 => a as f32, 64 => a as f64]);

/// The same as `f32::from`, which asks for the CPU's features in every lane and so cannot be vectorised.
#[inline(always)]
fn widen_half(half: f16) -> f32 {
    let (sign, magnitude) = (u32::from(half.to_bits() & 0x8000) << 16, u32::from(half.to_bits() & 0x7fff));
    let widened = match magnitude {
        ..0x400 => (magnitude as i32 as f32 / (1 << 24) as f32).to_bits(),
        0x400..0x7c00 => (magnitude << 13) + ((127 - 15) << 23),
        _ => magnitude << 13 | f32::INFINITY.to_bits() | u32::from(magnitude > 0x7c00) << 22,
    };
    f32::from_bits(sign | widened)
}

pub fn verify(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let (from, to) = (body.ty(body.operand(op, 0)), body.ty(body.result(op)));
    ensure(from.lanes() == to.lanes(), "must keep the number of lanes")?;
    width_fault(body.kind(op), from, to).map_or(Ok(()), |fault| Err(fault.into()))
}

/// Why an operation of this kind cannot go from one width to the other, if it cannot.
pub fn width_fault(kind: OpKind, from: Type, to: Type) -> Option<&'static str> {
    match kind {
        EXTSI | EXTUI if from.bits() >= to.bits() => Some("must widen"),
        TRUNCI if from.bits() <= to.bits() => Some("must narrow"),
        CONVERTF if from.bits() == to.bits() => Some("must change the width"),
        BITCAST if from.bits() != to.bits() => Some("must keep the width"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_half_widens_to_the_same_bits_as_in_the_library() {
        for half in (0..=u16::MAX).map(half::f16::from_bits) {
            assert_eq!(super::widen_half(half).to_bits(), half.to_f32().to_bits());
        }
    }
}
