//! bfloat16 and the two floats of 8 bits. The machine holds their bits in integers, so moving them needs nothing
//! more. Their only arithmetic is conversions and products, which go by way of doubles.
//!
//! ```text
//! %r = OpDot %bfloat16 %a %b        %r = encode(decode(%a.x) * decode(%b.x) + decode(%a.y) * decode(%b.y))
//! ```

use super::function::{Function, Instruction};
use super::term::{Term, Terms, dot};
use super::{composite, cooperative, flow, rearrange, tensor};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{FPEncoding, Op as Opcode};
use aclspv_dialects::spirv::{self, Shape};
use aclspv_dialects::{arith, math};
use aclspv_ir::{Type, Values};

const SATURATES: &str = "SaturatedToLargestFloat8NormalConversionEXT";
const DOUBLE_FRACTION: i64 = 52;
const DOUBLE_BIAS: i64 = 1023;
/// More than any small float holds, and little enough to scale.
const BEYOND_ALL: f64 = 1e60;

#[derive(Clone, Copy)]
pub struct SmallFloat {
    stored: Type,
    /// The narrowest of IEEE 754's floats that has each of its values.
    pub wider: Type,
    fraction_bits: i64,
    /// The exponent of the least normal number.
    least_exponent: i64,
    /// The bits of the greatest finite number. The next are an infinity, unless they are all ones, which is a NaN.
    greatest: i64,
}

impl SmallFloat {
    fn new(encoding: FPEncoding) -> SmallFloat {
        let (stored, wider, fraction_bits, least_exponent, greatest) = match encoding {
            FPEncoding::BFloat16KHR => (Type::I16, Type::F32, 7, -126, 0x7f7f),
            FPEncoding::Float8E4M3EXT => (Type::I8, Type::F16, 3, -6, 0x7e),
            FPEncoding::Float8E5M2EXT => (Type::I8, Type::F16, 2, -14, 0x7b),
        };
        SmallFloat { stored, wider, fraction_bits, least_exponent, greatest }
    }

    fn sign(self) -> i64 {
        1 << (self.stored.bits() - 1)
    }

    /// The double that these bits mean.
    pub fn decode(self, bits: Term) -> Term {
        let (bits, nan) = (bits.resize(Type::I64, false), self.sign() - 1);
        let size = bits & nan;
        let doublings = (size >> self.fraction_bits).with(arith::MAXSI, 1) - 1;
        let steps = (size - (doublings << self.fraction_bits)).convert(arith::SITOFP, Type::F64);
        let finite = steps * power_of_two(doublings + (self.least_exponent - self.fraction_bits));
        let is_infinite = size.equals(self.greatest + 1) & !size.equals(nan);
        let other = is_infinite.select(finite.like(f64::INFINITY), f64::NAN);
        let number = size.less(self.greatest + 1).select(finite, other);
        bits.less(self.sign()).select(number, -number)
    }

    /// The bits of the nearest to a float. One that is too large becomes the greatest if it `saturates`.
    pub fn encode(self, float: Term, saturates: bool) -> Term {
        let double = float.convert(arith::CONVERTF, Type::F64);
        let size = double.apply(math::ABSF);
        let size = size.less(BEYOND_ALL).select(size, BEYOND_ALL);
        let exponent = (size.convert(arith::BITCAST, Type::I64) >> DOUBLE_FRACTION) - DOUBLE_BIAS;
        let exponent = exponent.with(arith::MAXSI, self.least_exponent);
        let steps = (size * power_of_two(-exponent + self.fraction_bits)).apply(math::ROUNDEVEN);
        // The leading one of a normal number adds to the exponent, and so does a fraction that rounds up to one.
        let bits = ((exponent - self.least_exponent) << self.fraction_bits) + steps.convert(arith::FPTOSI, Type::I64);
        let bits = bits.with(arith::MINSI, self.greatest + i64::from(!saturates));
        let bits = double.apply(math::ISNAN).select(bits.like(self.sign() - 1), bits);
        let is_negative = double.convert(arith::BITCAST, Type::I64).less(0);
        is_negative.select(bits | self.sign(), bits).resize(self.stored, false)
    }
}

fn power_of_two(exponent: Term) -> Term {
    ((exponent + DOUBLE_BIAS) << DOUBLE_FRACTION).convert(arith::BITCAST, Type::F64)
}

impl Function<'_, '_> {
    /// What a scalar, a vector or a cooperative matrix is made of, if that is a small float.
    pub fn small_float(&self, ty: Option<Type>) -> Option<SmallFloat> {
        match Shape::of(self.lifter.cx, ty?)? {
            Shape::SmallFloat { encoding, .. } => Some(SmallFloat::new(encoding)),
            Shape::CooperativeMatrix { element, .. } => self.small_float(Some(element)),
            _ => None,
        }
    }

    /// Whether the instruction's own rule would take the bits of a small float for an integer.
    pub fn computes_with_small_floats(&self, Instruction { opcode, types, result, .. }: &Instruction) -> bool {
        types.iter().chain(result).any(|&ty| self.small_float(Some(ty)).is_some())
            && !matches!(opcode, Opcode::Load | Opcode::Store | Opcode::Select | Opcode::Bitcast)
            && [composite::rule, cooperative::rule, rearrange::rule, tensor::rule, flow::rule]
                .iter()
                .all(|table| table(*opcode).is_none())
    }

    pub fn in_doubles(&mut self, instruction: &Instruction) -> Result<Values> {
        use Opcode::*;
        let (ty, opcode) = (self.result_scalar(instruction)?, instruction.opcode);
        let (conversion, is_from_float, is_to_float) = match opcode {
            FConvert | Dot => (arith::CONVERTF, true, true),
            ConvertFToS => (arith::FPTOSI, true, false),
            ConvertFToU => (arith::FPTOUI, true, false),
            ConvertSToF => (arith::SITOFP, false, true),
            ConvertUToF => (arith::UITOFP, false, true),
            _ => return Err(instruction.invalid()),
        };
        let (from, to) = (self.small_float(instruction.types.first().copied()), self.small_float(instruction.result));
        if (from.is_some() && !is_from_float) || (to.is_some() && !is_to_float) {
            return Err(instruction.invalid());
        }
        let saturates = spirv::decorations(instruction.attrs).has(SATURATES);
        Ok(self.formula(&instruction.args, |args| {
            let mut numbers = decoded(from, &args[0]);
            if opcode == Dot {
                numbers = vec![dot(numbers, &decoded(from, &args[1]))];
            }
            let convert = |number| match to {
                Some(small) => small.encode(Term::convert(number, conversion, Type::F64), saturates),
                None => number.convert(conversion, ty),
            };
            numbers.into_iter().map(convert).collect()
        }))
    }
}

fn decoded<'t>(small: Option<SmallFloat>, scalars: &[Term<'t>]) -> Terms<'t> {
    scalars.iter().map(|&scalar| small.map_or(scalar, |small| small.decode(scalar))).collect()
}
