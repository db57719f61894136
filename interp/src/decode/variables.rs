//! What reports, traces and the debugger know of each variable: its C type, and the code in which it lives.

use super::Decoder;
use crate::code::{Action, Address, Life, Shape, Variable};
use aclspv_dialects::cl::{self, CType};
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Attrs, Type, Value};

impl Decoder<'_, '_> {
    /// `ty` is that of its registers, if it lives in some.
    pub(super) fn variable_of(&mut self, value: Value, ty: Option<Type>, shape: Shape) -> u32 {
        let name = self.body.name(value).cloned();
        self.program.variable(Variable { name, loc: self.loc, ty, shape, ..Variable::default() })
    }

    /// The shape of the object that a parameter points to, or of its value. Only a kernel's has `attrs`.
    pub(super) fn shape_of_parameter(&self, param: Value, attrs: Option<&Attrs>) -> Shape {
        let cx = self.request.cx;
        let Some(declared) = attrs.and_then(|attrs| attrs.ty(keys::DECLARED)) else {
            // A struct is passed as the address of a copy, and its members say what it is.
            let within = self.body.uses(param).find_map(|used| self.body.attrs(used.op).ty(keys::WITHIN));
            return within.map_or(Shape::Unknown, Shape::One);
        };
        match CType::of(cx, cl::underlying(cx, declared)) {
            Some(CType::Pointer { pointee, .. }) => Shape::Many(pointee),
            _ => Shape::One(declared),
        }
    }

    /// The variable of an alloca. It lives from here to the end of the region.
    pub(super) fn declare(&mut self, pointer: Value, ty: Option<Type>, attrs: &Attrs) -> u32 {
        let variable = self.variable_of(pointer, ty, attrs.ty(keys::TYPE).map_or(Shape::Unknown, Shape::One));
        self.program.variables[variable as usize].life = Life(self.program.code.len() as Address..Address::MAX);
        self.living.push(variable);
        variable
    }

    /// Ends the lives of all but the first `outer` variables.
    pub(super) fn end_lives(&mut self, outer: usize) {
        for variable in self.living.drain(outer..) {
            self.program.variables[variable as usize].life.0.end = self.program.code.len() as Address;
        }
    }

    /// Tells a trace of a value that has a name.
    pub(super) fn note(&mut self, value: Value) {
        if self.body.name(value).is_some() {
            let variable = self.variable_of(value, Some(self.body.ty(value)), Shape::Unknown);
            let slots = self.slots(value);
            self.emit(Action::Note(variable), &slots, &[]);
        }
    }

    /// A parameter that is only put in a variable is noted there.
    pub(super) fn note_parameters(&mut self) {
        let body = self.body;
        for (&param, variable) in body.params().iter().zip(self.function.params.clone()) {
            if body.name(param).is_some() && body.uses(param).any(|used| body.kind(used.op) != mem::STORE) {
                let slots = self.slots(param);
                self.emit(Action::Note(variable), &slots, &[]);
            }
        }
    }
}
