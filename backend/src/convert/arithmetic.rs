//! The instructions for `arith`, `math` and `vector`.

use super::function::Function;
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{GlslStd450Op as Glsl, Op as Opcode};
use aclspv_dialects::{arith, keys, math, mem, spirv, vector};
use aclspv_ir::{Attr, Attrs, Op, OpKind, Sign, Type, Value};

fn core_instruction(kind: OpKind, on_booleans: bool) -> Option<Opcode> {
    use {Opcode::*, arith::*};
    Some(match kind {
        ANDI if on_booleans => LogicalAnd,
        ORI if on_booleans => LogicalOr,
        XORI | NE if on_booleans => LogicalNotEqual,
        EQ if on_booleans => LogicalEqual,
        ADDI => IAdd,
        SUBI => ISub,
        MULI => IMul,
        DIVSI => SDiv,
        DIVUI => UDiv,
        REMUI => UMod,
        ANDI => BitwiseAnd,
        ORI => BitwiseOr,
        XORI => BitwiseXor,
        SHLI => ShiftLeftLogical,
        SHRSI => ShiftRightArithmetic,
        SHRUI => ShiftRightLogical,
        POPCOUNT => BitCount,
        REVERSE => BitReverse,
        EQ => IEqual,
        NE => INotEqual,
        SLT => SLessThan,
        SLE => SLessThanEqual,
        ULT => ULessThan,
        ULE => ULessThanEqual,
        ADDF => FAdd,
        SUBF => FSub,
        MULF => FMul,
        DIVF => FDiv,
        NEGF => FNegate,
        FEQ => FOrdEqual,
        FNE => FUnordNotEqual,
        FLT => FOrdLessThan,
        FLE => FOrdLessThanEqual,
        SELECT => Select,
        EXTSI => SConvert,
        EXTUI | TRUNCI => UConvert,
        SITOFP => ConvertSToF,
        UITOFP => ConvertUToF,
        FPTOSI => ConvertFToS,
        FPTOUI => ConvertFToU,
        CONVERTF => FConvert,
        math::ISNAN => IsNan,
        math::ISINF => IsInf,
        vector::BUILD => CompositeConstruct,
        _ => return None,
    })
}

fn extended_instruction(kind: OpKind) -> Option<Glsl> {
    use {Glsl::*, math::*};
    Some(match kind {
        arith::MINSI => SMin,
        arith::MINUI => UMin,
        arith::MAXSI => SMax,
        arith::MAXUI => UMax,
        MAD => Fma,
        ABSF => FAbs,
        MINF => NMin,
        MAXF => NMax,
        FLOOR => Floor,
        CEIL => Ceil,
        TRUNC => Trunc,
        ROUNDEVEN => RoundEven,
        SQRT => Sqrt,
        RSQRT => InverseSqrt,
        EXP => Exp,
        EXP2 => Exp2,
        LOG => Log,
        LOG2 => Log2,
        POW => Pow,
        SIN => Sin,
        COS => Cos,
        TAN => Tan,
        ASIN => Asin,
        ACOS => Acos,
        ATAN => Atan,
        ATAN2 => Atan2,
        SINH => Sinh,
        COSH => Cosh,
        TANH => Tanh,
        ASINH => Asinh,
        ACOSH => Acosh,
        ATANH => Atanh,
        _ => return None,
    })
}

/// Whether [`Function::compute`] has instructions for it.
pub fn is_computation(kind: OpKind) -> bool {
    matches!(kind, arith::MULHSI | arith::MULHUI | arith::CLZ | arith::BITCAST | vector::BITCAST | math::UNPACK_HALF)
        || core_instruction(kind, false).is_some()
        || extended_instruction(kind).is_some()
}

/// How many of an operation's first operands it takes as signed, and whether its result is.
fn signed_parts(kind: OpKind) -> (usize, bool) {
    use arith::*;
    match kind {
        DIVSI | MINSI | MAXSI => (2, true),
        SHRSI | EXTSI => (1, true),
        SLT | SLE => (2, false),
        SITOFP => (1, false),
        FPTOSI => (0, true),
        _ => (0, false),
    }
}

impl Function<'_, '_> {
    pub fn compute(&mut self, op: Op) -> Result<Value> {
        if !self.target.needs.is_web()
            && let Some(converted) = self.convert_for_memory(op)?
        {
            return Ok(converted);
        }
        let (ty, mut operands) = (self.result_type(op)?, self.operands(op)?);
        // SPIR-V's opcodes say the sign, but naga takes it from the types.
        let (signed_operands, is_result_signed) =
            if self.target.needs.is_web() { signed_parts(self.source.kind(op)) } else { (0, false) };
        for operand in &mut operands[..signed_operands] {
            *operand = self.as_signed(*operand);
        }
        let result = self.select(op, &operands, if is_result_signed { ty.with_sign(Sign::Signed) } else { ty })?;
        Ok(self.retype(result, ty))
    }

    /// The instructions that give the operation's result as a `ty`.
    fn select(&mut self, op: Op, operands: &[Value], ty: Type) -> Result<Value> {
        let kind = self.source.kind(op);
        let on_booleans = self.body.ty(operands[0]).is_bool();
        let attrs = self.rounding(op);
        Ok(match kind {
            arith::XORI if self.body.as_constant(operands[1]) == Some(ty.mask()) => {
                self.emit(if on_booleans { Opcode::LogicalNot } else { Opcode::Not }, &operands[..1], ty)
            }
            arith::MULHSI | arith::MULHUI => {
                let opcode = if kind == arith::MULHSI { Opcode::SMulExtended } else { Opcode::UMulExtended };
                let halves = self.packed_type(&[ty, ty])?.unwrap_or(ty);
                let product = self.emit(opcode, operands, halves);
                self.extract(product, 1, ty)
            }
            arith::SHRUI | arith::SHRSI if self.source.attrs(op).has(keys::AS_FIELD) => {
                self.shift_as_field(kind, operands)
            }
            arith::CLZ => {
                let highest = self.extended(Glsl::FindUMsb, operands, ty, attrs);
                let last = self.body.constant(ty, 31);
                self.emit(Opcode::ISub, &[last, highest], ty)
            }
            math::UNPACK_HALF => {
                let pair = self.extended(Glsl::UnpackHalf2x16, operands, Type::F32.with_lanes(2), attrs);
                self.extract(pair, 0, ty)
            }
            arith::BITCAST | vector::BITCAST => self.retype(operands[0], ty),
            _ if let Some(opcode) = core_instruction(kind, on_booleans) => self.emit_with(opcode, operands, ty, attrs),
            _ if let Some(number) = extended_instruction(kind) => self.extended(number, operands, ty, attrs),
            _ => return Err(self.unconvertible(op)),
        })
    }

    /// A right shift as the extraction of a bit field, which Vulkan has only for words.
    fn shift_as_field(&mut self, kind: OpKind, operands: &[Value]) -> Value {
        let ty = self.body.ty(operands[0]);
        let mut as_word =
            |value| if ty == Type::I32 { value } else { self.emit(Opcode::UConvert, &[value], Type::I32) };
        let (base, offset) = (as_word(operands[0]), as_word(operands[1]));
        let width = self.word(ty.bits());
        let count = self.emit(Opcode::ISub, &[width, offset], Type::I32);
        let mut field = self.emit(Opcode::BitFieldUExtract, &[base, offset, count], Type::I32);
        // NVIDIA's driver takes a signed field for a small positive number when it divides. So shifts give the sign.
        if kind == arith::SHRSI {
            let word_width = self.word(32);
            let spare_bits = self.emit(Opcode::ISub, &[word_width, count], Type::I32);
            let raised = self.emit(Opcode::ShiftLeftLogical, &[field, spare_bits], Type::I32);
            field = self.emit(Opcode::ShiftRightArithmetic, &[raised, spare_bits], Type::I32);
        }
        if ty == Type::I32 { field } else { self.emit(Opcode::UConvert, &[field], ty) }
    }

    fn extended(&mut self, number: Glsl, operands: &[Value], ty: Type, mut attrs: Attrs) -> Value {
        attrs.set(spirv::LITERALS, Attr::from_iter([number as u32]));
        self.emit_with(Opcode::ExtInst, operands, ty, attrs.with(keys::SET, "GLSL.std.450"))
    }

    /// Keeps the driver from fusing or reordering an operation that rounds, unless the flags allow that.
    fn rounding(&self, op: Op) -> Attrs {
        let rounds = match self.source.kind(op) {
            arith::FPTOSI | arith::FPTOUI => self.target.options.profile.has_quirk(Quirk::FoldedConversions),
            kind => arith::rounds(kind),
        };
        let is_precise =
            || [self.source.attrs(op), &self.target.source.attrs].iter().any(|attrs| attrs.has(keys::PRECISE));
        if rounds && (!self.target.options.float.unsafe_math || is_precise()) {
            return self.target.exact.clone();
        }
        Attrs::NONE
    }

    /// Widening what was loaded, or narrowing what is only stored, needs no arithmetic in the narrow type.
    fn convert_for_memory(&mut self, op: Op) -> Result<Option<Value>> {
        let (source, kind) = (self.source, self.source.kind(op));
        let (arith::EXTSI | arith::EXTUI | arith::TRUNCI | arith::CONVERTF, Some(opcode)) =
            (kind, core_instruction(kind, false))
        else {
            return Ok(None);
        };
        let ([operand], result) = (source.first_operands(op), source.result(op));
        let loaded = source.defined_by(operand, mem::LOAD).and_then(|_| self.known(operand));
        let operand = loaded.map_or_else(|| self.value(operand), Ok)?;
        let is_only_stored = source.uses(result).all(|used| source.kind(used.op) == mem::STORE);
        let ty = if is_only_stored { source.ty(result) } else { self.result_type(op)? };
        Ok(Some(self.emit_with(opcode, &[operand], ty, self.rounding(op))))
    }
}
