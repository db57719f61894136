//! The instructions for dot products of four bytes, which each operand holds packed in a word.

use super::function::Function;
use aclspv_common::Feature;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode, PackedVectorFormat};
use aclspv_dialects::{arith, spirv};
use aclspv_ir::{Op, OpKind, Type, Value};

pub fn instruction(kind: OpKind) -> Option<Opcode> {
    Some(match kind {
        arith::DOTSI => Opcode::SDot,
        arith::DOTUI => Opcode::UDot,
        arith::DOTSUI => Opcode::SUDot,
        _ => return None,
    })
}

impl Function<'_, '_> {
    pub fn dot(&mut self, op: Op, opcode: Opcode) -> Result<Value> {
        for capability in [Capability::DotProduct, Capability::DotProductInput4x8BitPacked] {
            self.target.needs.feature(Feature::IntegerDot, capability, self.loc)?;
        }
        let format = spirv::with_literals(&[PackedVectorFormat::PackedVectorFormat4x8Bit as u32]);
        let operands = self.operands(op)?;
        Ok(self.emit_with(opcode, &operands, Type::I32, format))
    }
}
