//! What each SPIR-V instruction means. Lifting and the pre-flight both ask [`rule`], so they cannot differ.

use super::function::{Function, Instruction};
use super::term::{Term, Terms, dot, reinterpret};
use super::{composite, cooperative, extra, flow, group, helper, image, memory, rearrange, tensor};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::Op as Opcode;
use aclspv_dialects::{arith, gpu, math, mem};
use aclspv_ir::{OpKind, Type, Values};

/// What a formula is to give.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The type of each scalar.
    pub scalars: &'a [Type],
    /// Of a matrix.
    pub rows: usize,
    pub literals: &'a [u64],
}

#[derive(Clone, Copy)]
pub enum Rule {
    /// This operation, on each component.
    Is(OpKind),
    /// A formula for each component, given the type of its result. A scalar operand is part of every component.
    Each(for<'t> fn([Term<'t>; 4], Type) -> Term<'t>),
    /// A formula on all scalars of the operands. A matrix comes column by column.
    Whole(for<'t> fn(&[Terms<'t>], Wanted) -> Terms<'t>),
    /// Anything else.
    Custom(fn(&mut Function, &Instruction) -> Result<Values>),
}

use Rule::{Custom, Each, Is, Whole};

/// The meaning of an instruction in a function's body, or in an `OpSpecConstantOp`.
pub fn rule(opcode: Opcode) -> Option<Rule> {
    [
        numbers,
        comparisons,
        matrices,
        composite::rule,
        cooperative::rule,
        rearrange::rule,
        tensor::rule,
        memory::rule,
        flow::rule,
        group::rule,
        helper::rule,
        image::rule,
    ]
    .iter()
    .find_map(|table| table(opcode))
}

fn numbers(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        IAdd => Is(arith::ADDI),
        ISub => Is(arith::SUBI),
        IMul => Is(arith::MULI),
        UDiv => Is(arith::DIVUI),
        SDiv => Is(arith::DIVSI),
        UMod => Is(arith::REMUI),
        SRem => Is(arith::REMSI),
        SMod => Each(|[a, b, ..], _| a.modulo(b)),
        SNegate | FNegate => Each(|[a, ..], _| -a),
        IAddCarry => Whole(|args, _| pairs(args, |a, b| [a + b, (a + b).with(arith::ULT, a).resize(a.ty, false)])),
        ISubBorrow => Whole(|args, _| pairs(args, |a, b| [a - b, a.with(arith::ULT, b).resize(a.ty, false)])),
        UMulExtended => Whole(|args, _| pairs(args, |a, b| [a * b, a.with(arith::MULHUI, b)])),
        SMulExtended => Whole(|args, _| pairs(args, |a, b| [a * b, a.with(arith::MULHSI, b)])),

        FAdd => Is(arith::ADDF),
        FSub => Is(arith::SUBF),
        FMul | VectorTimesScalar => Is(arith::MULF),
        // A cooperative matrix may hold integers.
        MatrixTimesScalar => Each(|[a, b, ..], _| a * b),
        FDiv => Is(arith::DIVF),
        FRem => Each(|[a, b, ..], _| extra::remainder(a, b)),
        FMod => Each(|[a, b, ..], _| a - b * (a / b).apply(math::FLOOR)),
        IsNan => Is(math::ISNAN),
        IsInf => Is(math::ISINF),

        BitwiseAnd | LogicalAnd => Is(arith::ANDI),
        BitwiseOr | LogicalOr => Is(arith::ORI),
        BitwiseXor => Is(arith::XORI),
        Not | LogicalNot => Each(|[a, ..], _| !a),
        ShiftLeftLogical => Each(|[a, b, ..], ty| a << b.resize(ty, false)),
        ShiftRightLogical => Each(|[a, b, ..], ty| a >> b.resize(ty, false)),
        ShiftRightArithmetic => Each(|[a, b, ..], ty| a.with(arith::SHRSI, b.resize(ty, false))),
        BitCount => Each(|[a, ..], ty| a.apply(arith::POPCOUNT).resize(ty, false)),
        BitReverse => Is(arith::REVERSE),
        BitFieldUExtract => Each(|[a, offset, count, _], ty| (a >> offset.resize(ty, false)) & low_bits(count, ty)),
        BitFieldSExtract => Each(|[a, offset, count, _], ty| {
            let mask = low_bits(count, ty);
            let sign = mask ^ (mask >> 1);
            (((a >> offset.resize(ty, false)) & mask) ^ sign) - sign
        }),
        BitFieldInsert => Each(|[base, field, offset, count], ty| {
            let offset = offset.resize(ty, false);
            let mask = low_bits(count, ty) << offset;
            base & !mask | (field << offset) & mask
        }),

        UConvert => Each(|[a, ..], ty| a.resize(ty, false)),
        SConvert => Each(|[a, ..], ty| a.resize(ty, true)),
        FConvert => Is(arith::CONVERTF),
        ConvertFToU => Is(arith::FPTOUI),
        ConvertFToS => Is(arith::FPTOSI),
        ConvertUToF => Is(arith::UITOFP),
        ConvertSToF => Is(arith::SITOFP),
        ConvertPtrToU => Is(mem::TO_INT),
        ConvertUToPtr => Is(mem::FROM_INT),
        QuantizeToF16 => Each(|[a, ..], ty| {
            let rounded = a.convert(arith::CONVERTF, Type::F16).convert(arith::CONVERTF, ty);
            rounded.apply(math::ABSF).less(f64::from(half::f16::MIN_POSITIVE)).select(rounded * 0.0, rounded)
        }),
        Bitcast => Whole(|args, Wanted { scalars, .. }| match (args[0][0].ty.is_pointer(), scalars[0].is_pointer()) {
            (true, true) => args[0].clone(),
            (true, false) => reinterpret(&[args[0][0].convert(mem::TO_INT, Type::I64)], scalars[0], scalars.len()),
            (false, true) => vec![reinterpret(&args[0], Type::I64, 1)[0].convert(mem::FROM_INT, scalars[0])],
            (false, false) => reinterpret(&args[0], scalars[0], scalars.len()),
        }),

        // A coarse derivative may be as fine as the device likes.
        DPdx | DPdxFine | DPdxCoarse => Is(gpu::DERIVATIVE_X),
        DPdy | DPdyFine | DPdyCoarse => Is(gpu::DERIVATIVE_Y),
        Fwidth | FwidthFine | FwidthCoarse => Each(|[a, ..], _| {
            a.apply(gpu::DERIVATIVE_X).apply(math::ABSF) + a.apply(gpu::DERIVATIVE_Y).apply(math::ABSF)
        }),
        _ => return None,
    })
}

/// The first results of all components, and then their second ones.
pub fn pairs<'t>(args: &[Terms<'t>], both: impl Fn(Term<'t>, Term<'t>) -> [Term<'t>; 2]) -> Terms<'t> {
    let pairs: Vec<_> = args[0].iter().zip(&args[args.len() - 1]).map(|(&a, &b)| both(a, b)).collect();
    (0..2).flat_map(|half| pairs.iter().map(move |pair| pair[half])).collect()
}

/// A mask of `count` bits, which may be all of them.
pub fn low_bits(count: Term, ty: Type) -> Term {
    let count = count.resize(ty, false);
    count.with(arith::ULT, i64::from(ty.bits())).select((count.like(1) << count) - 1, -1)
}

fn comparisons(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        IEqual | LogicalEqual => Is(arith::EQ),
        INotEqual | LogicalNotEqual => Is(arith::NE),
        ULessThan => Is(arith::ULT),
        ULessThanEqual => Is(arith::ULE),
        UGreaterThan => Each(|[a, b, ..], _| b.with(arith::ULT, a)),
        UGreaterThanEqual => Each(|[a, b, ..], _| b.with(arith::ULE, a)),
        SLessThan => Is(arith::SLT),
        SLessThanEqual => Is(arith::SLE),
        SGreaterThan | FOrdGreaterThan => Each(|[a, b, ..], _| b.less(a)),
        SGreaterThanEqual => Each(|[a, b, ..], _| b.with(arith::SLE, a)),

        FOrdEqual => Is(arith::FEQ),
        FOrdNotEqual => Each(|[a, b, ..], _| a.less(b) | b.less(a)),
        FOrdLessThan => Is(arith::FLT),
        FOrdLessThanEqual => Is(arith::FLE),
        FOrdGreaterThanEqual => Each(|[a, b, ..], _| b.with(arith::FLE, a)),
        FUnordEqual => Each(|[a, b, ..], _| !(a.less(b) | b.less(a))),
        FUnordNotEqual => Is(arith::FNE),
        FUnordLessThan => Each(|[a, b, ..], _| !b.with(arith::FLE, a)),
        FUnordLessThanEqual => Each(|[a, b, ..], _| !b.less(a)),
        FUnordGreaterThan => Each(|[a, b, ..], _| !a.with(arith::FLE, b)),
        FUnordGreaterThanEqual => Each(|[a, b, ..], _| !a.less(b)),

        PtrEqual => Is(mem::EQ),
        PtrNotEqual => Each(|[a, b, ..], _| !a.with(mem::EQ, b)),
        Any => Whole(|args, _| args[0].iter().copied().reduce(|a, b| a | b).into_iter().collect()),
        All => Whole(|args, _| args[0].iter().copied().reduce(|a, b| a & b).into_iter().collect()),
        Select => Each(|[condition, a, b, _], _| condition.select(a, b)),
        _ => return None,
    })
}

fn matrices(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        Dot => Whole(|args, _| vec![dot(args[0].iter().copied(), &args[1])]),
        SDot => Whole(|args, wanted| integer_dot(args, wanted, [true, true])),
        UDot => Whole(|args, wanted| integer_dot(args, wanted, [false, false])),
        SUDot => Whole(|args, wanted| integer_dot(args, wanted, [true, false])),
        SDotAccSat => Whole(|args, wanted| saturating_dot(args, wanted, [true, true])),
        UDotAccSat => Whole(|args, wanted| saturating_dot(args, wanted, [false, false])),
        SUDotAccSat => Whole(|args, wanted| saturating_dot(args, wanted, [true, false])),
        VectorTimesMatrix => {
            Whole(|args, _| args[1].chunks(args[0].len()).map(|column| dot(args[0].iter().copied(), column)).collect())
        }
        MatrixTimesVector => Whole(|args, wanted| product(&args[0], wanted.scalars.len(), &args[1])),
        MatrixTimesMatrix => Whole(|args, wanted| product(&args[0], wanted.rows, &args[1])),
        OuterProduct => Whole(|args, _| product(&args[0], args[0].len(), &args[1])),
        Transpose => Whole(|args, wanted| {
            let rows = args[0].len() / wanted.rows;
            (0..rows).flat_map(|index| row(&args[0], rows, index)).collect()
        }),
        ExtInst => Custom(super::glsl::extended),
        _ => return None,
    })
}

/// An operand that is a scalar holds four bytes.
fn integer_dot<'t>(args: &[Terms<'t>], wanted: Wanted, are_signed: [bool; 2]) -> Terms<'t> {
    let [left, right] = [0, 1].map(|side| -> Terms {
        let lanes = if args[side].len() == 1 { reinterpret(&args[side], Type::I8, 4) } else { args[side].clone() };
        lanes.iter().map(|lane| lane.resize(wanted.scalars[0], are_signed[side])).collect()
    });
    vec![dot(left, &right)]
}

/// Only the addition of the accumulator saturates. SPIR-V leaves an overflow before it undefined.
fn saturating_dot<'t>(args: &[Terms<'t>], wanted: Wanted, are_signed: [bool; 2]) -> Terms<'t> {
    vec![integer_dot(args, wanted, are_signed)[0].saturating_add(args[2][0], are_signed[0])]
}

fn row<'t>(matrix: &[Term<'t>], rows: usize, index: usize) -> impl Iterator<Item = Term<'t>> {
    matrix[index..].iter().step_by(rows).copied()
}

fn product<'t>(left: &[Term<'t>], rows: usize, right: &[Term<'t>]) -> Terms<'t> {
    let columns = right.chunks(left.len() / rows);
    columns.flat_map(|column| (0..rows).map(|index| dot(row(left, rows, index), column))).collect()
}
