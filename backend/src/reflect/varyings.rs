//! The arguments that a module's input and output variables stand for. In each, the scalars lie with no gaps.

use super::derive::Foreign;
use aclspv_common::reflection::{Argument, ArgumentKind, Interpolation, Varying};
use aclspv_dialects::cl;
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::enums::StorageClass;
use aclspv_dialects::spirv::{self, Member, Shape};
use aclspv_ir::{Attrs, Item, Type, TypeKind};

/// More than any device has. The rest of a longer array is left out.
const MAX_PARTS: usize = 1024;
/// The bytes that one location holds.
const LOCATION_SIZE: u32 = 16;

/// Where the next part goes.
#[derive(Default)]
struct Cursor {
    location: u32,
    offset: u32,
    parts: Vec<Varying>,
}

/// What the parts of a variable or a member inherit from it.
#[derive(Clone, Copy, Default)]
struct Qualities {
    component: u32,
    blend_index: u32,
    interpolation: Interpolation,
}

fn number(decorations: &Attrs, name: &str) -> Option<u32> {
    decorations.int(name).map(|word| word as u32)
}

impl Qualities {
    fn with(self, decorations: &Attrs) -> Qualities {
        let named =
            [(decoration::FLAT, Interpolation::Flat), (decoration::NO_PERSPECTIVE, Interpolation::NoPerspective)];
        let interpolation =
            named.into_iter().find(|way| decorations.has(way.0)).map_or(self.interpolation, |way| way.1);
        let component = number(decorations, decoration::COMPONENT).unwrap_or(self.component);
        Qualities {
            component,
            blend_index: number(decorations, decoration::INDEX).unwrap_or(self.blend_index),
            interpolation,
        }
    }
}

impl Foreign<'_> {
    /// One argument, or for a block with no location of its own, one for each member but the built-in arrays.
    pub fn varyings(&self, variable: &Item, class: StorageClass, ty: Type) -> Vec<Argument> {
        let own = spirv::decorations(&variable.attrs);
        let varying = |ty, decorations: &Attrs| {
            let location = number(decorations, decoration::LOCATION);
            let kind = if class == StorageClass::Input {
                ArgumentKind::Input { location }
            } else {
                ArgumentKind::Output { location }
            };
            let mut argument = self.argument(decorations.str(keys::NAME).unwrap_or(&variable.name), kind, ty);
            argument.builtin = number(decorations, decoration::BUILT_IN);
            if let Some(location) = location {
                let mut cursor = Cursor { location, ..Cursor::default() };
                self.add_parts(ty, Qualities::default().with(own).with(decorations), &mut cursor);
                argument.varyings = cursor.parts;
                if argument.varyings.len() < MAX_PARTS {
                    argument.type_size = cursor.offset;
                }
            }
            argument
        };
        match Shape::of(self.cx, ty) {
            Some(Shape::Struct { members, .. }) if !own.has(decoration::LOCATION) => {
                let is_listed = |member: &&Member| {
                    member.ty.kind() != TypeKind::Dialect || member.decorations.has(decoration::LOCATION)
                };
                members.iter().filter(is_listed).map(|member| varying(member.ty, &member.decorations)).collect()
            }
            _ => vec![varying(ty, own)],
        }
    }

    fn add_parts(&self, ty: Type, qualities: Qualities, cursor: &mut Cursor) {
        let (element, count) = match Shape::of(self.cx, ty) {
            _ if cursor.parts.len() == MAX_PARTS => return,
            Some(Shape::Array { element, length, .. }) => {
                (element, length.map_or(0, |length| self.constant(&length).0))
            }
            Some(Shape::Matrix { column, columns }) => (column, columns),
            Some(Shape::Struct { members, .. }) => {
                for Member { ty, decorations } in members {
                    cursor.location = number(&decorations, decoration::LOCATION).unwrap_or(cursor.location);
                    self.add_parts(ty, qualities.with(&decorations), cursor);
                }
                return;
            }
            _ => {
                let Some(number) = cl::number_type(ty).filter(|number| number.lanes <= 4) else { return };
                let mut part = Varying::new(cursor.location, cursor.offset, number, qualities.interpolation);
                (part.component, part.blend_index) = (qualities.component, qualities.blend_index);
                cursor.location = cursor.location.saturating_add(part.size().div_ceil(LOCATION_SIZE));
                cursor.offset += part.size();
                return cursor.parts.push(part);
            }
        };
        for _ in 0..count {
            let before = cursor.parts.len();
            self.add_parts(element, qualities, cursor);
            if cursor.parts.len() == before {
                break;
            }
        }
    }
}
