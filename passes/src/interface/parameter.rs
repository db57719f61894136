//! One parameter of a kernel, and what the source says of it in the kernel's `params`.

use aclspv_dialects::keys;
use aclspv_ir::{Attr, Attrs, Item, Space, Type, Value};

/// SPIR-V's numbers, which `aclspv_storage_class` takes.
pub mod class {
    pub const INPUT: i64 = 1;
    pub const UNIFORM: i64 = 2;
    pub const OUTPUT: i64 = 3;
    pub const WORKGROUP: i64 = 4;
    pub const PUSH_CONSTANT: i64 = 9;
    pub const STORAGE_BUFFER: i64 = 12;
}

pub struct Parameter {
    pub name: String,
    pub value: Value,
    pub ty: Type,
    /// Empty in IR that was written by hand.
    pub attrs: Attrs,
}

impl Parameter {
    pub fn all(kernel: &Item) -> Vec<Parameter> {
        let parameter = |(index, &value): (usize, &Value)| {
            let attrs = kernel.attrs.list(keys::PARAMS).get(index).and_then(Attr::as_dict).cloned().unwrap_or_default();
            let name = attrs.str(keys::NAME).or(kernel.body.name(value).map(|name| &**name));
            let name = name.map_or_else(|| format!("arg{index}"), str::to_owned);
            Parameter { name, value, ty: kernel.body.ty(value), attrs }
        };
        kernel.body.params().iter().enumerate().map(parameter).collect()
    }

    /// The bytes of the value, or of what a pointer points to.
    pub fn size(&self) -> u32 {
        self.attrs.int(keys::SIZE).map_or(self.ty.size(), |size| size.clamp(0, u32::MAX.into()) as u32)
    }

    pub fn align(&self) -> u32 {
        self.attrs.int(keys::ALIGN).map_or(4, |align| align.clamp(1, 1 << 30) as u32)
    }

    pub fn class(&self) -> Option<i64> {
        self.attrs.int(keys::STORAGE_CLASS)
    }

    /// Whether the host passes the bytes themselves, though the code may see a pointer to them.
    pub fn is_by_value(&self) -> bool {
        matches!(self.ty.space(), None | Some(Space::Private)) || self.class() == Some(class::PUSH_CONSTANT)
    }
}

/// An attribute that is a 32-bit number.
pub fn number(attrs: &Attrs, key: &str) -> Option<u32> {
    attrs.int(key).map(|number| number as u32)
}
