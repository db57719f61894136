//! Constant data. A table is a private variable whose initialiser is the global's bytes, cut into elements.

use super::Target;
use super::variables::{Layout, View, array_of, element_count};
use aclspv_analysis::floats::{as_integer, has_no_literal};
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_common::options::ShadingLanguage;
use aclspv_dialects::keys;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Operand};
use aclspv_ir::{Attr, Attrs, Item, Name, Type};

/// One instruction cannot list all of a long table, so such a table is an array of rows of this length.
pub const ROW_LENGTH: u32 = 1 << 15;

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn are_zeros(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte == 0)
}

impl Target<'_> {
    fn initialised_variable(&mut self, name: &str, ty: Type, data: Operand) -> Name {
        let variable = self.add_variable(name, StorageClass::Private, ty, Attrs::NONE);
        self.module.items[&variable].attrs.set(spirv::OPERANDS, Attr::from_iter([data]));
        variable
    }

    pub fn table(&mut self, global: &Item, view: Type, loc: Loc) -> Result<View> {
        let bytes = global.attrs.get(keys::INIT).and_then(Attr::as_bytes).unwrap_or_default();
        let mut lanes = bytes.chunks(view.scalar().size() as usize).map(little_endian);
        let needs_bits = self.needs.is_web() && lanes.any(|bits| has_no_literal(view, bits));
        let view = if needs_bits { as_integer(view) } else { view };
        let count = element_count(&global.attrs, view, loc)?;
        let (mut ty, mut layout) = self.object_type(&global.attrs, view, loc)?;
        // naga writes a null array in a form of HLSL that glslang lacks.
        let lists_zeros = self.options.shading_language == Some(ShadingLanguage::Hlsl);
        let data = if are_zeros(bytes) && layout != Layout::Single && !lists_zeros {
            Operand::Symbol(self.add_constant("zeros", Opcode::ConstantNull, ty, []))
        } else if global.attrs.has(keys::SPEC_ID) {
            return Err(self.needs.lacks(global.loc, "data in an array sized by a specialisation constant"));
        } else if layout == Layout::Single {
            self.element(view, bytes)
        } else if count <= ROW_LENGTH.into() {
            self.composite(ty, count, view.size(), bytes, &mut |target, bytes| target.element(view, bytes))
        } else {
            let (row, rows) = (array_of(view, ROW_LENGTH.into()).intern(self.cx), count.div_ceil(ROW_LENGTH.into()));
            (ty, layout) = (array_of(row, rows).intern(self.cx), Layout::Rows);
            self.composite(ty, rows, ROW_LENGTH * view.size(), bytes, &mut |target, bytes| match bytes {
                _ if are_zeros(bytes) => Operand::Symbol(target.add_constant("zeros", Opcode::ConstantNull, row, [])),
                _ => target.composite(row, ROW_LENGTH.into(), view.size(), bytes, &mut |target, bytes| {
                    target.element(view, bytes)
                }),
            })
        };
        self.check_size(ty, global.loc)?;
        let variable = self.initialised_variable(&global.name, ty, data);
        Ok(View { variable, class: StorageClass::Private, layout, element: view })
    }

    /// A constant of `count` parts, each made from `size` bytes. The bytes may end early.
    fn composite(
        &mut self,
        ty: Type,
        count: u64,
        size: u32,
        bytes: &[u8],
        part: &mut dyn FnMut(&mut Self, &[u8]) -> Operand,
    ) -> Operand {
        let pieces = bytes.chunks(size as usize).chain(std::iter::repeat(&[][..])).take(count as usize);
        let parts: Vec<Operand> = pieces.map(|piece| part(self, piece)).collect();
        Operand::Symbol(self.add_constant("data", Opcode::ConstantComposite, ty, parts))
    }

    fn element(&mut self, ty: Type, bytes: &[u8]) -> Operand {
        if ty.is_vector() && !are_zeros(bytes) {
            let lane = ty.scalar();
            return self.composite(ty, ty.lanes().into(), lane.size(), bytes, &mut |target, bytes| {
                target.element(lane, bytes)
            });
        }
        Operand::Constant(ty, little_endian(&bytes[..bytes.len().min(ty.size() as usize)]))
    }
}
