//! The extended instructions of `GLSL.std.450`, and AMD's that order three numbers.

use super::extra;
use super::function::{Function, Instruction};
use super::table::Rule::{self, Custom, Each, Is, Whole};
use super::table::{Wanted, pairs};
use super::term::{Term, Terms, dot, reinterpret};
use crate::decode::unimplemented;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::GlslStd450Op;
use aclspv_dialects::{arith, gpu, keys, math};
use aclspv_ir::{Type, Values};
use std::f64::consts::PI;

/// Lifts an `OpExtInst`.
pub fn extended(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let (set, number) = (instruction.attrs.str(keys::SET).unwrap_or_default(), instruction.literal(0) as u32);
    if set == "SPV_AMD_shader_trinary_minmax" && (1..=9).contains(&number) && instruction.args.len() == 3 {
        return of_three(function, instruction, number as usize - 1);
    }
    match GlslStd450Op::from_u32(number).filter(|_| set == "GLSL.std.450").and_then(rule) {
        Some(rule) => function.apply(rule, instruction),
        None => super::described::lift(function, instruction)
            .ok_or_else(|| unimplemented(instruction.loc, format_args!("instruction {number} of the set '{set}'"))),
    }
}

/// They come as the least, the greatest and the middle one, each of floats, unsigned and signed integers.
fn of_three(function: &mut Function, instruction: &Instruction, index: usize) -> Result<Values> {
    let [min, max] = [[math::MINF, math::MAXF], [arith::MINUI, arith::MAXUI], [arith::MINSI, arith::MAXSI]][index % 3];
    // The validator does not know this set.
    let (result, is_number) = (instruction.result, if min == math::MINF { Type::is_float } else { Type::is_int });
    if instruction.types.iter().any(|&ty| Some(ty) != result || !is_number(ty)) {
        return Err(instruction.invalid());
    }
    Ok(function.formula(&instruction.args, |args| {
        let chosen = |lane: usize| match (index / 3, [0, 1, 2].map(|operand| args[operand][lane])) {
            (0, [a, b, c]) => a.with(min, b).with(min, c),
            (1, [a, b, c]) => a.with(max, b).with(max, c),
            (_, [a, b, c]) => a.with(min, b).with(max, a.with(max, b).with(min, c)),
        };
        (0..args[0].len()).map(chosen).collect()
    }))
}

pub fn rule(instruction: GlslStd450Op) -> Option<Rule> {
    use GlslStd450Op::*;
    Some(match instruction {
        Round | RoundEven => Is(math::ROUNDEVEN),
        Trunc => Is(math::TRUNC),
        Floor => Is(math::FLOOR),
        Ceil => Is(math::CEIL),
        Fract => Each(|[x, ..], _| x - x.apply(math::FLOOR)),
        FAbs => Is(math::ABSF),
        SAbs => Each(|[x, ..], _| x.with(arith::MAXSI, -x)),
        FSign => Each(|[x, ..], _| x.less(0.0).select(x.like(-1.0), x.like(0.0).less(x).select(x.like(1.0), x))),
        SSign => Each(|[x, ..], _| x.with(arith::MAXSI, -1).with(arith::MINSI, 1)),
        Radians => Each(|[x, ..], _| x * (PI / 180.0)),
        Degrees => Each(|[x, ..], _| x * (180.0 / PI)),

        Sin => Is(math::SIN),
        Cos => Is(math::COS),
        Tan => Is(math::TAN),
        Asin => Is(math::ASIN),
        Acos => Is(math::ACOS),
        Atan => Is(math::ATAN),
        Sinh => Is(math::SINH),
        Cosh => Is(math::COSH),
        Tanh => Is(math::TANH),
        Asinh => Is(math::ASINH),
        Acosh => Is(math::ACOSH),
        Atanh => Is(math::ATANH),
        Atan2 => Is(math::ATAN2),
        Pow => Is(math::POW),
        Exp => Is(math::EXP),
        Log => Is(math::LOG),
        Exp2 => Is(math::EXP2),
        Log2 => Is(math::LOG2),
        Sqrt => Is(math::SQRT),
        InverseSqrt => Is(math::RSQRT),

        FMin | NMin => Is(math::MINF),
        FMax | NMax => Is(math::MAXF),
        UMin => Is(arith::MINUI),
        UMax => Is(arith::MAXUI),
        SMin => Is(arith::MINSI),
        SMax => Is(arith::MAXSI),
        FClamp | NClamp => Each(|[x, low, high, _], _| x.with(math::MAXF, low).with(math::MINF, high)),
        UClamp => Each(|[x, low, high, _], _| x.with(arith::MAXUI, low).with(arith::MINUI, high)),
        SClamp => Each(|[x, low, high, _], _| x.with(arith::MAXSI, low).with(arith::MINSI, high)),
        FMix => Each(|[x, y, a, _], _| x * (a.like(1.0) - a) + y * a),
        // Its number is reserved, and it has no meaning.
        IMix => return None,
        Step => Each(|[edge, x, ..], _| x.less(edge).select(x.like(0.0), 1.0)),
        SmoothStep => Each(|[low, high, x, _], _| {
            let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
            t * t * (t.like(3.0) - t * 2.0)
        }),
        Fma => Is(math::MAD),

        Ldexp => Each(|[x, exponent, ..], _| extra::scale(x, exponent)),
        ModfStruct => Whole(modf),
        FrexpStruct => Whole(frexp),
        Modf => Custom(|function, instruction| function.second_through_pointer(instruction, modf)),
        Frexp => Custom(|function, instruction| function.second_through_pointer(instruction, frexp)),

        PackSnorm4x8 | PackSnorm2x16 => Whole(|args, _| pack(&args[0], true)),
        PackUnorm4x8 | PackUnorm2x16 => Whole(|args, _| pack(&args[0], false)),
        UnpackSnorm4x8 | UnpackSnorm2x16 => Whole(|args, wanted| unpack(&args[0], wanted, true)),
        UnpackUnorm4x8 | UnpackUnorm2x16 => Whole(|args, wanted| unpack(&args[0], wanted, false)),
        PackHalf2x16 => Whole(|args, _| reinterpret(&converted(&args[0], Type::F16), Type::I32, 1)),
        UnpackHalf2x16 => Whole(|args, _| converted(&reinterpret(&args[0], Type::F16, 2), Type::F32)),
        PackDouble2x32 | UnpackDouble2x32 => {
            Whole(|args, wanted| reinterpret(&args[0], wanted.scalars[0], wanted.scalars.len()))
        }

        FindILsb => Each(|[x, ..], _| highest_bit(x & -x)),
        FindUMsb => Each(|[x, ..], _| highest_bit(x)),
        FindSMsb => Each(|[x, ..], _| highest_bit(x.less(0).select(!x, x))),

        Length => Whole(|args, _| vec![length(&args[0])]),
        Distance => Whole(|args, _| vec![length(&zip(args, |a, b| a - b))]),
        Normalize => Whole(|args, _| {
            let length = length(&args[0]);
            args[0].iter().map(|&x| x / length).collect()
        }),
        Cross => Whole(|args, _| {
            [(1, 2), (2, 0), (0, 1)].map(|(i, j)| args[0][i] * args[1][j] - args[0][j] * args[1][i]).into()
        }),
        FaceForward => Whole(|args, _| {
            let faces = dot(args[2].iter().copied(), &args[1]).less(0.0);
            args[0].iter().map(|&normal| faces.select(normal, -normal)).collect()
        }),
        Reflect => Whole(|args, _| {
            let twice = dot(args[1].iter().copied(), &args[0]) * 2.0;
            zip(args, |incident, normal| incident - twice * normal)
        }),
        Refract => Whole(|args, _| {
            let cosine = dot(args[1].iter().copied(), &args[0]);
            let (ratio, one) = (args[2][0].convert(arith::CONVERTF, cosine.ty), cosine.like(1.0));
            let square = one - ratio * ratio * (one - cosine * cosine);
            let bend = ratio * cosine + square.apply(math::SQRT);
            zip(args, |incident, normal| square.less(0.0).select(one.like(0.0), ratio * incident - bend * normal))
        }),
        Determinant => Whole(|args, _| vec![determinant(&args[0])]),
        MatrixInverse => Whole(|args, Wanted { rows, .. }| {
            let determinant = determinant(&args[0]);
            (0..rows * rows).map(|at| cofactor(&args[0], at % rows, at / rows) / determinant).collect()
        }),

        // There is one sample, at the centre, and an input is given for each fragment and not as a plane.
        InterpolateAtCentroid | InterpolateAtSample => Custom(super::memory::load),
        InterpolateAtOffset => Custom(|function, instruction| {
            let centre = super::memory::load(function, instruction)?;
            Ok(function.formula(&[centre, instruction.args[1].clone()], |args| {
                let axes = [gpu::DERIVATIVE_X, gpu::DERIVATIVE_Y];
                args[0]
                    .iter()
                    .map(|&value| value + dot(axes.map(|axis| value.apply(axis)), &converted(&args[1], value.ty)))
                    .collect()
            }))
        }),
    })
}

fn zip<'t>(args: &[Terms<'t>], each: impl Fn(Term<'t>, Term<'t>) -> Term<'t>) -> Terms<'t> {
    args[0].iter().zip(&args[1]).map(|(&a, &b)| each(a, b)).collect()
}

fn converted<'t>(floats: &[Term<'t>], to: Type) -> Terms<'t> {
    floats.iter().map(|float| float.convert(arith::CONVERTF, to)).collect()
}

fn modf<'t>(args: &[Terms<'t>], _: Wanted) -> Terms<'t> {
    pairs(args, |x, _| {
        let whole = x.apply(math::TRUNC);
        [x.apply(math::ISINF).select(x.like(0.0), x - whole), whole]
    })
}

fn frexp<'t>(args: &[Terms<'t>], _: Wanted) -> Terms<'t> {
    pairs(args, |x, _| extra::fraction_and_exponent(x))
}

/// The integer that each of `count` fields of a word is, and the number that stands for 1.
fn field(count: usize, is_signed: bool) -> (Type, f64) {
    let ty = Type::int(32 / count as u32);
    (ty, (ty.mask() >> u32::from(is_signed)) as f64)
}

fn pack<'t>(floats: &[Term<'t>], is_signed: bool) -> Terms<'t> {
    let ((ty, one), lowest) = (field(floats.len(), is_signed), if is_signed { -1.0 } else { 0.0 });
    let rounded = |x: &Term<'t>| (x.clamp(lowest, 1.0) * one).apply(math::ROUNDEVEN).convert(arith::FPTOSI, Type::I32);
    reinterpret(&floats.iter().map(|x| rounded(x).resize(ty, true)).collect::<Terms>(), Type::I32, 1)
}

fn unpack<'t>(word: &[Term<'t>], wanted: Wanted, is_signed: bool) -> Terms<'t> {
    let ((ty, one), to_float) =
        (field(wanted.scalars.len(), is_signed), if is_signed { arith::SITOFP } else { arith::UITOFP });
    reinterpret(word, ty, wanted.scalars.len())
        .iter()
        .map(|x| (x.convert(to_float, Type::F32) / one).clamp(-1.0, 1.0))
        .collect()
}

/// -1 where no bit is set.
pub fn highest_bit(x: Term) -> Term {
    x.like(i64::from(x.ty.bits()) - 1) - x.apply(arith::CLZ)
}

fn length<'t>(vector: &[Term<'t>]) -> Term<'t> {
    if let [x] = vector { x.apply(math::ABSF) } else { dot(vector.iter().copied(), vector).apply(math::SQRT) }
}

fn cofactor<'t>(matrix: &[Term<'t>], column: usize, row: usize) -> Term<'t> {
    let size = matrix.len().isqrt();
    let minor: Terms =
        (0..matrix.len()).filter(|at| at / size != column && at % size != row).map(|at| matrix[at]).collect();
    if (column + row).is_multiple_of(2) { determinant(&minor) } else { -determinant(&minor) }
}

fn determinant<'t>(matrix: &[Term<'t>]) -> Term<'t> {
    if let [only] = matrix { *only } else { dot((0..matrix.len().isqrt()).map(|row| cofactor(matrix, 0, row)), matrix) }
}
