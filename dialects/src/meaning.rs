//! Macros that turn one scalar closure into an operation's `eval` hook, for each width of its first operand.
//! Inside the closure, `T` is the Rust type of the operands.

use aclspv_ir::eval::{Lane, round_to_half};
use half::f16;

macro_rules! stamp {
    ($ty:ty, $($rest:tt)*) => {{
        type T = $ty;
        stamp!(@ $($rest)*)
    }};
    (@ |$a:ident| $meaning:expr) => { aclspv_ir::eval::unary(|$a: T| $meaning) };
    (@ |$a:ident, $b:ident| $meaning:expr) => { aclspv_ir::eval::binary(|$a: T, $b: T| $meaning) };
    (@ |$a:ident, $b:ident, $c:ident| $meaning:expr) => { aclspv_ir::eval::ternary(|$a: T, $b: T, $c: T| $meaning) };
}

macro_rules! by_width {
    ([$($bits:pat => $ty:ty),*] $closure:tt) => {
        |operands, _| match operands[0].bits() {
            $($bits => Some(by_width!(@ $ty, $closure)),)*
            _ => None,
        }
    };
    (@ $ty:ty, ($($closure:tt)*)) => { stamp!($ty, $($closure)*) };
}

macro_rules! unsigned {
    ($($closure:tt)*) => { by_width!([8 => u8, 16 => u16, 32 => u32, 64 => u64] ($($closure)*)) };
}

macro_rules! signed {
    ($($closure:tt)*) => { by_width!([8 => i8, 16 => i16, 32 => i32, 64 => i64] ($($closure)*)) };
}

/// For a meaning that is right on zero-extended lanes and keeps them so. One copy then serves all widths up to 32 bits.
macro_rules! words {
    ($($closure:tt)*) => { by_width!([1..=32 => u32, 64 => u64] ($($closure)*)) };
}

/// Halves are computed as doubles, which hold their sums and products exactly, and rounded once.
macro_rules! float {
    (|$($operand:ident),*| $meaning:expr) => {
        |operands, _| match operands[0].bits() {
            16 => Some(stamp!(half::f16, |$($operand),*| {
                type T = f64;
                $(let $operand = T::from($operand);)*
                $crate::meaning::AsHalf::narrow($meaning)
            })),
            32 => Some(stamp!(f32, |$($operand),*| $meaning)),
            _ => Some(stamp!(f64, |$($operand),*| $meaning)),
        }
    };
}

/// A result computed on doubles, as the operation on halves gives it.
pub trait AsHalf {
    type Narrow: Lane;
    fn narrow(self) -> Self::Narrow;
}

impl AsHalf for f64 {
    type Narrow = f16;

    fn narrow(self) -> f16 {
        round_to_half(self)
    }
}

impl AsHalf for bool {
    type Narrow = bool;

    fn narrow(self) -> bool {
        self
    }
}
