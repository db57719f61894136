//! The values that a debugger shows, and their parts.

use super::Paused;
use crate::c_types::{Bytes, lane_name};
use crate::machine::naming::Seen;
use crate::machine::objects::Storage;
use aclspv_dialects::cl::{self, CType};
use aclspv_ir::Type;

/// A value that is valid for as long as the run is stopped. A place in memory is an object's number and an offset.
#[derive(Clone, Copy, Debug)]
pub enum Value {
    /// Something in memory. A bit-field has its first bit and its width.
    Object {
        ty: Type,
        at: (u64, u32),
        bits: Option<(u32, u32)>,
    },
    Pointer {
        pointee: Type,
        to: (u64, u32),
    },
    /// A scalar, whose type has its sign.
    Number {
        ty: Type,
        bits: u64,
    },
}

pub enum Parts {
    /// Members or lanes.
    Named(Vec<(String, Value)>),
    /// This many elements, which [`Paused::element`] gives.
    Indexed(u64),
}

impl Paused<'_> {
    fn bytes(&self, item: usize, number: u64) -> impl Bytes {
        Seen(self.machine, move |at: u64| self.machine.state.peek(number, at as u32, item))
    }

    /// Whether all of an object lies within its buffer or variable.
    pub(super) fn is_inside(&self, ty: Type, (number, offset): (u64, u32)) -> bool {
        let size = self.machine.types().size(ty).unwrap_or(0);
        u64::from(offset).saturating_add(size) <= self.machine.state.objects.get(number).size.into()
    }

    /// What C makes of an object where it wants a value: a scalar is read, and an array is its first element's address.
    pub(super) fn load(&self, item: usize, value: Value) -> Result<Value, String> {
        let (Value::Object { ty, at, bits }, types) = (value, self.machine.types()) else { return Ok(value) };
        let (bytes, size) = (self.bytes(item, at.0), types.size(ty).unwrap_or(0).min(8));
        Ok(match types.of(ty) {
            Some(CType::Array { element, .. }) => Value::Pointer { pointee: element, to: at },
            _ if bits.is_none() && !self.is_inside(ty, at) => return Err("it is out of bounds".into()),
            Some(CType::Pointer { pointee, .. }) => {
                Value::Pointer { pointee, to: self.machine.state.objects.pointer_at(bytes.bits(at.1.into(), size)) }
            }
            Some(CType::Number(number) | CType::Atomic(number)) if !number.is_vector() => {
                let field = bits.map(|bits| bytes.field(at.1.into(), bits, types.is_signed(ty)));
                Value::Number {
                    ty: number,
                    bits: field.unwrap_or_else(|| bytes.bits(at.1.into(), size)) & number.mask(),
                }
            }
            _ => return Err(format!("a {} is no number or pointer", self.type_name(value))),
        })
    }

    pub fn show(&self, item: usize, value: Value) -> String {
        let types = self.machine.types();
        match value {
            Value::Number { ty, bits } => types.show_scalar(ty, bits),
            Value::Pointer { pointee, to } => self.machine.show_pointer(to, Some(pointee)),
            Value::Object { ty, at, bits: Some(bits) } => {
                types.show_scalar(ty, self.bytes(item, at.0).field(at.1.into(), bits, types.is_signed(ty)))
            }
            Value::Object { ty, at, .. } => match &self.machine.state.objects.get(at.0).storage {
                Storage::Image(image) => format!("an image of size {:?}", image.layout.size),
                _ if !self.is_inside(ty, at) => "(out of bounds)".into(),
                _ => types.show(ty, at.1.into(), &self.bytes(item, at.0)),
            },
        }
    }

    /// The name of a value's type, as the source has written it.
    pub fn type_name(&self, value: Value) -> String {
        let cx = self.machine.cx;
        let pointer = |space: &str, pointee| format!("{space} {} *", cl::spell_as_written(cx, pointee));
        match value {
            Value::Object { ty, .. } if let Some(CType::Pointer { pointee, space, .. }) = CType::of(cx, ty) => {
                pointer(space.name(), pointee)
            }
            Value::Object { ty, .. } | Value::Number { ty, .. } => cl::spell_as_written(cx, ty),
            Value::Pointer { pointee, to } => pointer(self.space_of(to).name(), pointee),
        }
    }

    /// A pointer has the elements from its own to the end of their buffer or variable.
    pub fn parts(&self, item: usize, value: Value) -> Parts {
        let types = self.machine.types();
        let moved = |(number, offset): (u64, u32), by: u64| (number, offset.wrapping_add(by as u32));
        if let Value::Object { ty, at, .. } = value {
            match types.of(ty) {
                Some(CType::Array { length, .. }) => return Parts::Indexed(length.unwrap_or(0)),
                Some(CType::Number(ty)) if ty.is_vector() => {
                    let at = |lane: u32| moved(at, (lane * ty.scalar().size()).into());
                    let value = |lane| Value::Object { ty: ty.scalar(), at: at(lane), bits: None };
                    return Parts::Named(
                        (0..ty.lanes()).map(|lane| (lane_name(lane, ty.lanes()), value(lane))).collect(),
                    );
                }
                Some(CType::Aggregate(aggregate)) => {
                    let members = aggregate.members().flat_map(|member| {
                        let value = Value::Object { ty: member.ty, at: moved(at, member.offset), bits: member.bits };
                        // The members of an anonymous struct or union count as its parent's.
                        match member.name.is_empty().then(|| self.parts(item, value)) {
                            Some(Parts::Named(inner)) => inner,
                            Some(Parts::Indexed(_)) => Vec::new(),
                            None => vec![(member.name.to_string(), value)],
                        }
                    });
                    return Parts::Named(members.collect());
                }
                _ => {}
            }
        }
        let Ok(Value::Pointer { pointee, to }) = self.load(item, value) else { return Parts::Indexed(0) };
        let left = self.machine.state.objects.get(to.0).size.saturating_sub(to.1);
        Parts::Indexed(types.size(pointee).map_or(0, |size| u64::from(left) / size))
    }

    /// `value[index]`, for an array or a pointer.
    pub fn element(&self, item: usize, value: Value, index: i64) -> Result<Value, String> {
        let Value::Pointer { pointee, to: (number, offset) } = self.load(item, value)? else {
            return Err(format!("a {} is no array or pointer", self.type_name(value)));
        };
        let size = self.machine.types().size(pointee).ok_or("what it points to has no size")?;
        let at = (number, offset.wrapping_add((index as u64).wrapping_mul(size) as u32));
        Ok(Value::Object { ty: pointee, at, bits: None })
    }
}
