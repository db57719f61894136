//! The numbers of a `random` argument.

use super::element::{Class, Number, Scalar};
use half::f16;

/// SplitMix64: the same numbers from the same seed, on every machine and in every version.
pub struct Random(pub u64);

impl Random {
    /// Any value of an integer type, or a float from 0 up to 1.
    pub fn next(&mut self, scalar: Scalar) -> Number {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mix = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
        let bits = mix(mix(mix(self.0, 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1);
        let precision = match (scalar.class, scalar.size) {
            (Class::Float, 2) => f16::MANTISSA_DIGITS,
            (Class::Float, 4) => f32::MANTISSA_DIGITS,
            (Class::Float, _) => f64::MANTISSA_DIGITS,
            _ => return scalar.load(&bits.to_le_bytes()),
        };
        Number::Float((bits >> (64 - precision)) as f64 / (1u64 << precision) as f64)
    }
}
