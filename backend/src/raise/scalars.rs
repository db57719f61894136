//! The instructions that are one `arith` operation, where they work on booleans or on scalars of 32 or 64 bits.
//! Narrower ones stay as they are, since a module may be allowed to convert such a type and not to compute with it.
//!
//! ```text
//! %c = spirv.SGreaterThan %a, %b   =>   %c = arith.slt (arith.bitcast %b), (arith.bitcast %a)
//! ```

use super::Arithmetic;
use aclspv_dialects::arith::*;
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::{self, enums::Op as Opcode};
use aclspv_ir::{Attrs, Builder, OpKind, Type, Value, Values};

/// The operation, and whether it takes the operands the other way round.
fn operation(opcode: Opcode) -> Option<(OpKind, bool)> {
    use Opcode::*;
    let swapped = match opcode {
        UGreaterThan => Some(ULT),
        UGreaterThanEqual => Some(ULE),
        SGreaterThan => Some(SLT),
        SGreaterThanEqual => Some(SLE),
        FOrdGreaterThan => Some(FLT),
        FOrdGreaterThanEqual => Some(FLE),
        _ => None,
    };
    let kind = match opcode {
        IAdd => ADDI,
        ISub => SUBI,
        IMul => MULI,
        SDiv => DIVSI,
        UDiv => DIVUI,
        UMod => REMUI,
        BitwiseAnd | LogicalAnd => ANDI,
        BitwiseOr | LogicalOr => ORI,
        BitwiseXor | Not | LogicalNot => XORI,
        ShiftLeftLogical => SHLI,
        ShiftRightLogical => SHRUI,
        ShiftRightArithmetic => SHRSI,
        IEqual | LogicalEqual => EQ,
        INotEqual | LogicalNotEqual => NE,
        ULessThan => ULT,
        ULessThanEqual => ULE,
        SLessThan => SLT,
        SLessThanEqual => SLE,
        FAdd => ADDF,
        FSub => SUBF,
        FMul => MULF,
        FDiv => DIVF,
        FNegate => NEGF,
        FOrdEqual => FEQ,
        FUnordNotEqual => FNE,
        FOrdLessThan => FLT,
        FOrdLessThanEqual => FLE,
        ConvertSToF => SITOFP,
        ConvertUToF => UITOFP,
        ConvertFToS => FPTOSI,
        ConvertFToU => FPTOUI,
        Bitcast => BITCAST,
        Select => SELECT,
        _ => return swapped.map(|kind| (kind, true)),
    };
    Some((kind, false))
}

/// The same bits with another sign, or with none.
fn with_type(b: &mut Builder, value: Value, ty: Type) -> Value {
    if b.ty(value) == ty { value } else { b.convert(BITCAST, value, ty) }
}

impl Arithmetic {
    fn takes(self, ty: Type) -> bool {
        let is_wanted = if ty.is_float() { self.floats } else { ty.is_int() };
        !ty.is_vector() && (ty.is_bool() || is_wanted && ty.bits() >= 32)
    }

    /// Builds the operation for an instruction, if there is one.
    pub fn raise(
        self,
        b: &mut Builder,
        opcode: Opcode,
        operands: &[Value],
        result: Type,
        attrs: &Attrs,
    ) -> Option<Value> {
        let ((kind, is_swapped), decorations) = (operation(opcode)?, spirv::decorations(attrs));
        let is_precise = decorations.has(decoration::NO_CONTRACTION);
        let mut types = b.body.types(operands);
        if decorations.iter().count() > is_precise.into() || !types.iter().chain([&result]).all(|&ty| self.takes(ty)) {
            return None;
        }
        let (signless, is_negation) = (result.signless(), matches!(opcode, Opcode::Not | Opcode::LogicalNot));
        types.iter_mut().for_each(|ty| *ty = ty.signless());
        types.extend(is_negation.then_some(signless));
        if !b.cx.def(kind).accepts(&types, &[signless]) {
            return None;
        }
        let mut operands: Values = operands.iter().zip(types).map(|(&value, ty)| with_type(b, value, ty)).collect();
        operands.extend(is_negation.then(|| b.constant(signless, u64::MAX)));
        if is_swapped {
            operands.reverse();
        }
        let attrs = if is_precise && rounds(kind) { Attrs::of(keys::PRECISE, ()) } else { Attrs::NONE };
        let value = if kind == BITCAST {
            with_type(b, operands[0], signless)
        } else {
            b.value(kind, &operands, signless, attrs)
        };
        Some(with_type(b, value, result))
    }
}
