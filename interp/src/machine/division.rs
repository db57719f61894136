//! Divides a row of 32-bit integers by one number. A CPU has no vector instruction for that, so this multiplies by the
//! reciprocal, as in Granlund and Montgomery's "Division by invariant integers using multiplication".

use super::mask::Mask;
use super::shortcut::Sign;
use aclspv_ir::eval::{CHUNK, vectorised};

#[derive(Clone, Copy)]
pub struct Divisor {
    bits: u32,
    /// All ones if the top bit of an operand is its sign, and else 0.
    signedness: u32,
    /// The low 32 bits of the 33 that the reciprocal has.
    reciprocal: u32,
    shifts: [u32; 2],
}

impl Divisor {
    /// `bits` is not 0.
    pub fn new(bits: u32, sign: Sign) -> Divisor {
        let signedness = if sign == Sign::Signed { u32::MAX } else { 0 };
        let magnitude = u64::from(negated_if(bits, sign_of(bits) & signedness));
        let power = magnitude.next_power_of_two();
        let reciprocal = (((power - magnitude) << 32) / magnitude + 1) as u32;
        Divisor { bits, signedness, reciprocal, shifts: [power.ilog2().min(1), power.ilog2().saturating_sub(1)] }
    }

    #[inline(always)]
    fn quotient(self, dividend: u32) -> u32 {
        let magnitude = negated_if(dividend, sign_of(dividend) & self.signedness);
        let high = ((u64::from(magnitude) * u64::from(self.reciprocal)) >> 32) as u32;
        let quotient = (high + ((magnitude - high) >> self.shifts[0])) >> self.shifts[1];
        negated_if(quotient, sign_of(dividend ^ self.bits) & self.signedness)
    }

    /// Gives at least the lanes of `mask` their quotients, or else their remainders.
    pub fn divide(self, dividends: &[[u32; CHUNK]], wants_remainder: bool, mask: &Mask, out: &mut [[u32; CHUNK]]) {
        vectorised(
            #[inline(always)]
            move || {
                for (index, _) in mask.chunks() {
                    let (dividends, mut results) = (&dividends[index], [0; CHUNK]);
                    for lane in 0..CHUNK {
                        results[lane] = self.quotient(dividends[lane]);
                    }
                    if wants_remainder {
                        for lane in 0..CHUNK {
                            results[lane] = dividends[lane].wrapping_sub(results[lane].wrapping_mul(self.bits));
                        }
                    }
                    out[index] = results;
                }
            },
        );
    }
}

/// All ones if the top bit is set, and else 0.
#[inline(always)]
fn sign_of(bits: u32) -> u32 {
    (bits as i32 >> 31) as u32
}

/// `condition` is all ones or 0.
#[inline(always)]
fn negated_if(bits: u32, condition: u32) -> u32 {
    (bits ^ condition).wrapping_sub(condition)
}
