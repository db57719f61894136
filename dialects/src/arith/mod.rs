//! Arithmetic on signless integers, floats and booleans. Nothing here traps.

mod convert;
mod fold;

pub use convert::width_fault;

use aclspv_ir::Class::{self, Any, Bool, Exactly, Float, Int, IntOrBool, Like, MaskOf, Number};
use aclspv_ir::PointerUse::{Derives, Inspects};
use aclspv_ir::{Builder, OpDef, Traits, Type, Value, eval, ops};

pub(crate) const fn elementwise(operands: &'static [Class]) -> OpDef {
    OpDef::new().with(Traits::PURE.or(Traits::ELEMENTWISE)).takes(operands).gives(&[Like(0)])
}

const INTS: OpDef = elementwise(&[Int, Like(0)]);
const WORDS: OpDef = elementwise(&[Exactly(Type::I32), Like(0)]);
const BITS: OpDef = elementwise(&[IntOrBool, Like(0)]).with(COMMUTES);
pub(crate) const FLOATS: OpDef = elementwise(&[Float, Like(0)]);
pub(crate) const TEST: &[Class] = &[MaskOf(0)];
const COMMUTES: Traits = Traits::COMMUTATIVE;

const fn conversion(from: &'static [Class], to: &'static [Class]) -> OpDef {
    elementwise(from).gives(to).verify(convert::verify)
}

ops! {
    /// Integer, float and boolean arithmetic, on scalars and lane by lane on vectors.
    dialect arith;

    /// Adds, wrapping around.
    ADDI "addi" = INTS.with(COMMUTES).eval(unsigned!(|a, b| a.wrapping_add(b))).fold(fold::neutral::<0>);
    /// Subtracts, wrapping around.
    SUBI "subi" = INTS.eval(unsigned!(|a, b| a.wrapping_sub(b))).fold(fold::difference);
    /// Multiplies, keeping the low half.
    MULI "muli" = INTS.with(COMMUTES).eval(unsigned!(|a, b| a.wrapping_mul(b))).fold(fold::product);
    /// The high half of a signed product.
    MULHSI "mulhsi" = INTS.with(COMMUTES).eval(signed!(|a, b| ((a as i128 * b as i128) >> T::BITS) as T));
    /// The high half of an unsigned product.
    MULHUI "mulhui" = INTS.with(COMMUTES).eval(unsigned!(|a, b| ((a as u128 * b as u128) >> T::BITS) as T));
    /// Divides signed values, towards zero. A zero divisor, or an overflow, gives some value.
    DIVSI "divsi" = INTS.eval(signed!(|a, b| if b == 0 { 0 } else { a.wrapping_div(b) })).fold(fold::on_right::<1>);
    /// Divides unsigned values. A zero divisor gives some value.
    DIVUI "divui" = INTS.eval(words!(|a, b| a.checked_div(b).unwrap_or(0))).fold(fold::on_right::<1>);
    /// What `divsi` leaves over. It has the sign of the dividend.
    REMSI "remsi" = INTS.eval(signed!(|a, b| if b == 0 { a } else { a.wrapping_rem(b) }));
    /// What `divui` leaves over.
    REMUI "remui" = INTS.eval(words!(|a, b| a.checked_rem(b).unwrap_or(a)));
    /// The lesser signed value.
    MINSI "minsi" = INTS.with(COMMUTES).eval(signed!(|a, b| a.min(b)));
    /// The lesser unsigned value.
    MINUI "minui" = INTS.with(COMMUTES).eval(words!(|a, b| a.min(b)));
    /// The greater signed value.
    MAXSI "maxsi" = INTS.with(COMMUTES).eval(signed!(|a, b| a.max(b)));
    /// The greater unsigned value.
    MAXUI "maxui" = INTS.with(COMMUTES).eval(words!(|a, b| a.max(b)));

    /// Bitwise or logical and.
    ANDI "andi" = BITS.eval(words!(|a, b| a & b)).fold(fold::lattice::<{ u64::MAX }>);
    /// Bitwise or logical or.
    ORI "ori" = BITS.eval(words!(|a, b| a | b)).fold(fold::lattice::<0>);
    /// Bitwise or logical exclusive or. With all ones, it is "not".
    XORI "xori" = BITS.eval(words!(|a, b| a ^ b)).fold(fold::exclusive_or);
    /// Shifts left, by the count modulo the width.
    SHLI "shli" = INTS.eval(unsigned!(|a, b| a << (b & (T::BITS - 1) as T))).fold(fold::on_right::<0>);
    /// Shifts right, copying the sign, by the count modulo the width.
    SHRSI "shrsi" = INTS.eval(signed!(|a, b| a >> (b & (T::BITS - 1) as T))).fold(fold::on_right::<0>);
    /// Shifts right, filling with zeros, by the count modulo the width.
    SHRUI "shrui" = INTS.eval(unsigned!(|a, b| a >> (b & (T::BITS - 1) as T))).fold(fold::on_right::<0>);
    /// Counts the bits that are set.
    POPCOUNT "popcount" = elementwise(&[Int]).eval(words!(|a| a.count_ones() as T));
    /// Counts leading zeros: the width, for 0.
    CLZ "clz" = elementwise(&[Int]).eval(unsigned!(|a| a.leading_zeros() as T));
    /// Reverses the order of the bits.
    REVERSE "reverse" = elementwise(&[Int]).eval(unsigned!(|a| a.reverse_bits()));
    /// The dot product of the four signed bytes of two words.
    DOTSI "dotsi" = WORDS.with(COMMUTES).eval(dot::<true, true>);
    /// The dot product of the four unsigned bytes of two words.
    DOTUI "dotui" = WORDS.with(COMMUTES).eval(dot::<false, false>);
    /// The dot product of the signed bytes of the first word and the unsigned bytes of the second.
    DOTSUI "dotsui" = WORDS.eval(dot::<true, false>);

    /// Equal integers or booleans.
    EQ "eq" = BITS.gives(TEST).eval(words!(|a, b| a == b)).fold(fold::with_itself::<1>);
    /// Different integers or booleans.
    NE "ne" = BITS.gives(TEST).eval(words!(|a, b| a != b)).fold(fold::inequality);
    /// Signed less than.
    SLT "slt" = INTS.gives(TEST).eval(signed!(|a, b| a < b)).fold(fold::with_itself::<0>);
    /// Signed less than or equal.
    SLE "sle" = INTS.gives(TEST).eval(signed!(|a, b| a <= b)).fold(fold::with_itself::<1>);
    /// Unsigned less than.
    ULT "ult" = INTS.gives(TEST).eval(words!(|a, b| a < b)).fold(fold::with_itself::<0>);
    /// Unsigned less than or equal.
    ULE "ule" = INTS.gives(TEST).eval(words!(|a, b| a <= b)).fold(fold::with_itself::<1>);

    /// Adds, rounding to nearest.
    ADDF "addf" = FLOATS.with(COMMUTES).eval(float!(|a, b| a + b));
    /// Subtracts, rounding to nearest.
    SUBF "subf" = FLOATS.eval(float!(|a, b| a - b));
    /// Multiplies, rounding to nearest.
    MULF "mulf" = FLOATS.with(COMMUTES).eval(float!(|a, b| a * b));
    /// Divides, as exactly as the device does.
    DIVF "divf" = FLOATS.eval(float!(|a, b| a / b));
    /// Flips the sign.
    NEGF "negf" = elementwise(&[Float]).eval(float!(|a| -a));
    /// Equal, and neither is NaN.
    FEQ "feq" = FLOATS.with(COMMUTES).gives(TEST).eval(float!(|a, b| a == b));
    /// Different, or either is NaN.
    FNE "fne" = FLOATS.with(COMMUTES).gives(TEST).eval(float!(|a, b| a != b));
    /// Less than, and neither is NaN.
    FLT "flt" = FLOATS.gives(TEST).eval(float!(|a, b| a < b));
    /// Less than or equal, and neither is NaN.
    FLE "fle" = FLOATS.gives(TEST).eval(float!(|a, b| a <= b));

    /// The second operand where the first is true, else the third. It takes pointers too, and one condition for a vector.
    SELECT "select" as Select(condition, then, otherwise) = elementwise(&[Bool, Any, Like(1)]).gives(&[Like(1)])
        .pointers(&[Inspects, Derives, Derives]).eval(select).fold(fold::select);

    /// Widens an integer, copying its sign.
    EXTSI "extsi" = conversion(&[Int], &[Int]).eval(convert::extend_signed);
    /// Widens an integer with zeros.
    EXTUI "extui" = conversion(&[Int], &[Int]).eval(convert::keep_bits).canonicalize(fold::mask_for_round_trip);
    /// Keeps an integer's low bits.
    TRUNCI "trunci" = conversion(&[Int], &[Int]).eval(convert::keep_bits).fold(fold::round_trip);
    /// The float nearest to a signed integer.
    SITOFP "sitofp" = conversion(&[Int], &[Float]).eval(convert::signed_to_float);
    /// The float nearest to an unsigned integer.
    UITOFP "uitofp" = conversion(&[Int], &[Float]).eval(convert::unsigned_to_float);
    /// Rounds towards zero to a signed integer. Out of range, it gives some value.
    FPTOSI "fptosi" = conversion(&[Float], &[Int]).eval(convert::float_to_signed);
    /// Rounds towards zero to an unsigned integer. Out of range, it gives some value.
    FPTOUI "fptoui" = conversion(&[Float], &[Int]).eval(convert::float_to_unsigned);
    /// The nearest float of another width.
    CONVERTF "convertf" = conversion(&[Float], &[Float]).eval(convert::float_to_float);
    /// The same bits in each lane, as another type of that width.
    BITCAST "bitcast" = conversion(&[Number], &[Number]).eval(convert::keep_bits).fold(fold::round_trip);
}

fn select(_: &[Type], result: Type) -> Option<eval::Kernel> {
    match result.bits() {
        0 => None,
        64 => Some(eval::ternary(|condition: bool, a: u64, b: u64| if condition { a } else { b })),
        _ => Some(eval::ternary(|condition: bool, a: u32, b: u32| if condition { a } else { b })),
    }
}

fn dot<const IS_LEFT_SIGNED: bool, const IS_RIGHT_SIGNED: bool>(_: &[Type], result: Type) -> Option<eval::Kernel> {
    let widen = |byte: u8, is_signed| if is_signed { i32::from(byte as i8) } else { i32::from(byte) };
    let dot = move |a: u32, b: u32| {
        let pairs = a.to_le_bytes().into_iter().zip(b.to_le_bytes());
        pairs.map(|(a, b)| widen(a, IS_LEFT_SIGNED) * widen(b, IS_RIGHT_SIGNED)).sum::<i32>()
    };
    (result.bits() == 32).then(|| eval::binary(dot))
}

/// Flips a boolean, or every bit of an integer.
pub fn not(b: &mut Builder, value: Value) -> Value {
    b.apply_with(XORI, value, u64::MAX)
}

/// Brings an integer to the width of `to`. A boolean becomes 0 or 1.
pub fn resize(b: &mut Builder, value: Value, to: Type, is_signed: bool) -> Value {
    let from = b.ty(value);
    if from.is_bool() {
        let choices = [value, b.constant(to, 1), b.constant(to, 0)];
        return b.apply(SELECT, &choices);
    }
    match from.bits().cmp(&to.bits()) {
        std::cmp::Ordering::Less => b.convert(if is_signed { EXTSI } else { EXTUI }, value, to),
        std::cmp::Ordering::Equal => value,
        std::cmp::Ordering::Greater => b.convert(TRUNCI, value, to),
    }
}

/// Whether the flag `precise` means something on an operation: a driver could fuse it with another, or drop it.
#[doc(hidden)]
pub fn rounds(kind: aclspv_ir::OpKind) -> bool {
    matches!(kind, ADDF | SUBF | MULF | DIVF | FPTOSI | FPTOUI | CONVERTF | crate::math::MAD)
}
