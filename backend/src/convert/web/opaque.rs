//! Keeps WGSL from evaluating a constant when the shader is created. A value read from a variable is no constant.

use crate::convert::function::Function;
use aclspv_dialects::spirv::enums::Op as Opcode;
use aclspv_ir::{Attrs, Value};

impl Function<'_, '_> {
    /// On the web, passes a value through a variable. It is one of the function, which WGSL still knows to be uniform.
    pub fn hidden(&mut self, value: Value) -> Value {
        if !self.target.needs.is_web() {
            return value;
        }
        let ty = self.body.ty(value);
        let variable = self.function_variable(ty, self.loc);
        self.effect(Opcode::Store, &[variable, value], Attrs::NONE);
        self.emit(Opcode::Load, &[variable], ty)
    }

    /// An index into `length` elements. WGSL refuses a constant one that is out of range.
    pub fn index_within(&mut self, index: Value, length: u64) -> Value {
        match self.body.as_constant(index) {
            Some(constant) if constant >= length => self.hidden(index),
            _ => index,
        }
    }
}
