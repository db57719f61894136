//! How messages name what a machine holds.

use super::Machine;
use super::objects::Object;
use crate::c_types::{self, Goal, Place, Types};
use aclspv_dialects::keys;
use aclspv_ir::Type;

impl<'a> Machine<'a> {
    pub fn types(&self) -> Types<'a> {
        Types { cx: self.cx, module: self.module }
    }

    /// As the source has it.
    pub fn function_name(&self, index: usize) -> &'a str {
        let item = &self.module.items[&self.program.items[index]];
        item.attrs.str(keys::NAME).unwrap_or(&item.name)
    }

    /// The part of an object at an offset, if the object has a C type.
    pub fn place(&self, object: &Object, offset: u32, goal: Goal) -> Option<Place> {
        self.types().place(&self.program.variables[object.variable as usize], object.signed(offset), goal)
    }

    /// A pointer, as in `&p[3]`. One to the start of a buffer is the buffer's name.
    pub fn show_pointer(&self, (number, offset): (u64, u32), pointee: Option<Type>) -> String {
        let object = self.state.objects.get(number);
        let variable = &self.program.variables[object.variable as usize];
        let name = variable.name.as_deref().unwrap_or("an unnamed object");
        let place = pointee.and_then(|pointee| self.place(object, offset, Goal::Typed(pointee)));
        match (object.address, object.signed(offset), place.filter(|place| place.is_exact)) {
            (0, 0, _) => "NULL".into(),
            (0, offset, _) => format!("{offset:#x}"),
            (_, _, Some(place)) if place.path != format!("{name}[0]") => format!("&{}", place.path),
            (_, 0, _) => name.into(),
            (_, offset, _) => format!("{name} + {offset} bytes"),
        }
    }
}

/// Bytes that a function gives, with pointers into a machine's objects.
pub struct Seen<'m, 'a, F>(pub &'m Machine<'a>, pub F);

impl<F: Fn(u64) -> u8> c_types::Bytes for Seen<'_, '_, F> {
    fn byte(&self, offset: u64) -> u8 {
        self.1(offset)
    }

    fn pointer(&self, address: u64, pointee: Type) -> String {
        self.0.show_pointer(self.0.state.objects.pointer_at(address), Some(pointee))
    }
}
