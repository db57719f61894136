//! Meaning, written once: a scalar closure is stamped into a loop over a row of lanes.
//! The interpreter runs it on a work-group, and constant folding on one lane.

use crate::{Body, OpDef, Proposal, Type, Value};
use half::f16;
use smallvec::SmallVec;

/// Fills a row from the rows of the operands, which have at least as many lanes.
/// A lane of 32 bits or fewer is one word, zero-extended; a 64-bit lane is two, the low one first.
pub type Kernel = Box<dyn Fn(&mut [u32], &[&[u32]]) + Send + Sync>;

/// A Rust type that stands for one lane.
pub trait Lane: Copy + 'static {
    type Words: Copy;
    fn row(words: &[u32]) -> &[Self::Words];
    fn row_mut(words: &mut [u32]) -> &mut [Self::Words];
    fn read(words: Self::Words) -> Self;
    fn write(self) -> Self::Words;
}

macro_rules! lanes {
    ($($ty:ty: [$count:literal] |$words:pat_param| $read:expr, |$value:ident| $write:expr;)*) => {$(
        impl Lane for $ty {
            type Words = [u32; $count];

            #[inline(always)]
            fn row(words: &[u32]) -> &[Self::Words] {
                words.as_chunks().0
            }

            #[inline(always)]
            fn row_mut(words: &mut [u32]) -> &mut [Self::Words] {
                words.as_chunks_mut().0
            }

            #[inline(always)]
            fn read($words: Self::Words) -> Self {
                $read
            }

            #[inline(always)]
            fn write(self) -> Self::Words {
                let $value = self;
                $write
            }
        }
    )*};
}

lanes! {
    bool: [1] |[word]| word != 0, |value| [value as u32];
    u8: [1] |[word]| word as u8, |value| [value as u32];
    i8: [1] |[word]| word as i8, |value| [value as u8 as u32];
    u16: [1] |[word]| word as u16, |value| [value as u32];
    i16: [1] |[word]| word as i16, |value| [value as u16 as u32];
    u32: [1] |[word]| word, |value| [value];
    i32: [1] |[word]| word as i32, |value| [value as u32];
    u64: [2] |[low, high]| low as u64 | (high as u64) << 32, |value| [value as u32, (value >> 32) as u32];
    i64: [2] |words| u64::read(words) as i64, |value| (value as u64).write();
    f16: [1] |[word]| f16::from_bits(word as u16), |value| [value.to_bits() as u32];
    f32: [1] |[word]| f32::from_bits(word), |value| [value.to_bits()];
    f64: [2] |words| f64::from_bits(u64::read(words)), |value| value.to_bits().write();
}

macro_rules! stamps {
    ($($name:ident($($row:ident: $lane:ident = $index:literal),*);)*) => {$(
        pub fn $name<$($lane: Lane,)* R: Lane>(meaning: impl Fn($($lane),*) -> R + Send + Sync + 'static) -> Kernel {
            widest(
                #[inline(always)]
                move |out, operands| {
                    let out = R::row_mut(out);
                    $(let $row = &$lane::row(operands[$index])[..out.len()];)*
                    for (lane, out) in out.iter_mut().enumerate() {
                        *out = meaning($($lane::read($row[lane])),*).write();
                    }
                },
            )
        }
    )*};
}

stamps! {
    unary(a: A = 0);
    binary(a: A = 0, b: B = 1);
    ternary(a: A = 0, b: B = 1, c: C = 2);
}

/// Compiles `rows` for the CPU's vector extensions too, and picks the best that this one has.
#[allow(unsafe_code)]
fn widest(rows: impl Fn(&mut [u32], &[&[u32]]) + Send + Sync + 'static) -> Kernel {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2(rows: &impl Fn(&mut [u32], &[&[u32]]), out: &mut [u32], operands: &[&[u32]]) {
            rows(out, operands)
        }

        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            // SAFETY: the CPU has just reported both features.
            return Box::new(move |out, operands| unsafe { with_avx2(&rows, out, operands) });
        }
    }
    Box::new(rows)
}

/// The bits of an element-wise operation's result, given those of its operands.
pub fn evaluate(def: &OpDef, operands: &[(Type, u64)], result: Type) -> Option<u64> {
    let types: SmallVec<[Type; 4]> = operands.iter().map(|operand| operand.0.scalar()).collect();
    let kernel = def.eval?(&types, result.scalar())?;
    let words: SmallVec<[[u32; 2]; 4]> = operands.iter().map(|operand| operand.1.write()).collect();
    let rows: SmallVec<[&[u32]; 4]> = words.iter().map(|words| &words[..]).collect();
    let mut out = [0; 2];
    kernel(&mut out[..if result.bits() == 64 { 2 } else { 1 }], &rows);
    Some(u64::read(out))
}

/// A value that can stand for the result of `def` with no new operation.
pub fn fold(body: &mut Body, def: &OpDef, proposal: Proposal) -> Option<Value> {
    if def.eval.is_some() && proposal.operands.iter().all(|&operand| body.as_constant(operand).is_some()) {
        let operands: SmallVec<[_; 4]> =
            proposal.operands.iter().filter_map(|&value| Some((body.ty(value), body.as_constant(value)?))).collect();
        if let Some(bits) = evaluate(def, &operands, proposal.result) {
            return Some(body.constant(proposal.result, canonical_nan(proposal, &operands, bits)));
        }
    }
    def.fold?(body, proposal)
}

/// Hosts differ in the sign of a NaN that arithmetic creates, and modules must not.
fn canonical_nan(proposal: Proposal, operands: &[(Type, u64)], bits: u64) -> u64 {
    let ty = proposal.result;
    let is_nan = |ty: Type, bits| ty.is_float() && float_from_bits(ty, bits).is_nan();
    let is_created = is_nan(ty, bits) && operands.iter().all(|&(from, bits)| from.is_float() && !is_nan(from, bits));
    if is_created { float_to_bits(ty, f64::NAN) } else { bits }
}

pub fn float_from_bits(ty: Type, bits: u64) -> f64 {
    match ty.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to the nearest value of `ty`.
pub fn float_to_bits(ty: Type, value: f64) -> u64 {
    match ty.bits() {
        16 => round_to_half(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Rounds once. Going through an `f32` would round twice, so that step rounds to odd.
#[inline]
pub fn round_to_half(value: f64) -> f16 {
    let near = value as f32;
    if f64::from(near) == value || !near.is_finite() {
        return f16::from_f32(near);
    }
    let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f16::from_f32(f32::from_bits(towards_zero | 1))
}
