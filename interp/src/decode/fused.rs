//! Kernels that do two or three bitwise operations at once. A shift is by its count modulo the width, as in `arith`.

use aclspv_dialects::arith;
use aclspv_ir::OpKind;
use aclspv_ir::eval::{Kernel, ternary};

/// The fused kernels of one width.
pub struct Kernels {
    /// `a << b | a >> c`.
    pub rotation: fn() -> Kernel,
    /// `(a inner b) outer c`.
    pub pair: fn(inner: OpKind, outer: OpKind) -> Option<Kernel>,
}

macro_rules! kernels {
    ($word:ty) => {
        Kernels {
            rotation: || ternary(|a: $word, b: $word, c: $word| a.wrapping_shl(b as u32) | a.wrapping_shr(c as u32)),
            pair: |inner, outer| match inner {
                arith::ANDI => kernels!($word, outer, |a, b| a & b),
                arith::ORI => kernels!($word, outer, |a, b| a | b),
                arith::XORI => kernels!($word, outer, |a, b| a ^ b),
                arith::SHLI => kernels!($word, outer, |a, b| a.wrapping_shl(b as u32)),
                arith::SHRUI => kernels!($word, outer, |a, b| a.wrapping_shr(b as u32)),
                _ => None,
            },
        }
    };
    ($word:ty, $outer:ident, |$a:ident, $b:ident| $inner:expr) => {
        match $outer {
            arith::ORI => Some(ternary(|$a: $word, $b: $word, c: $word| ($inner) | c)),
            arith::XORI => Some(ternary(|$a: $word, $b: $word, c: $word| ($inner) ^ c)),
            _ => None,
        }
    };
}

pub const NARROW: Kernels = kernels!(u32);
pub const WIDE: Kernels = kernels!(u64);
