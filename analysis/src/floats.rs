//! Floats that must travel as their bits.

use aclspv_ir::{Type, eval};

/// 7.038531e-26. Compilers read these, its shortest digits, as a double first, and that rounds to the next float.
const MISREAD_FLOAT: u64 = 0x15ae_43fd;

/// Whether a constant cannot be written in a shading language, which has no infinity and no NaN.
pub fn has_no_literal(ty: Type, bits: u64) -> bool {
    let is_misread = ty.bits() == 32 && bits & ty.mask() >> 1 == MISREAD_FLOAT;
    ty.is_float() && (is_misread || !eval::float_from_bits(ty, bits).is_finite())
}

/// The type of a float's bits.
pub fn as_integer(float: Type) -> Type {
    Type::int(float.bits()).with_lanes(float.lanes())
}
