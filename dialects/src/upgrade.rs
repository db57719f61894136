//! Reads IR text of version 1, which spelled C's types as strings and held the reflection record as JSON.
//! Each step looks for the old form, so text that states no version may have either.

use crate::cl::{self, Aggregate, CType, Member};
use crate::{gpu, keys};
use aclspv_common::reflection::{DataType, FORMAT_VERSION, NumberClass, NumberType, Reflection};
use aclspv_ir::{Attr, Attrs, Context, Module, Sign, Type};
use std::collections::HashMap;

/// A module's list of the structs that its kernels take, with their `members`, each an array if it has a `count`.
const STRUCTS: &str = "structs";
const MEMBERS: &str = "members";
const COUNT: &str = "count";
/// An array with more dimensions than C's types may have is left as a name.
const MAX_DIMENSIONS: usize = 256;

pub fn from_version_1(cx: &mut Context, module: &mut Module) -> Result<(), String> {
    if let Some(json) = module.attrs.str(gpu::RECORD) {
        let mut record = Reflection::from_json(json).ok_or("the module's reflection record is damaged")?;
        record.format_version = record.format_version.max(FORMAT_VERSION);
        gpu::set_record(module, record);
    }
    let mut types = OldTypes { cx, structs: HashMap::new() };
    let structs = module.attrs.remove(STRUCTS);
    structs.iter().filter_map(Attr::as_list).flatten().filter_map(Attr::as_dict).for_each(|old| types.add_struct(old));
    for item in module.items.values_mut() {
        types.upgrade(&mut item.attrs);
        for op in item.body.walk() {
            if item.body.attrs(op).has(keys::TYPE) && matches!(item.body.kind(op), cl::VARIABLE | crate::mem::ALLOCA) {
                types.upgrade(item.body.attrs_mut(op));
            }
        }
    }
    Ok(())
}

struct OldTypes<'a> {
    cx: &'a mut Context,
    /// By name and size, which is all that tells unnamed ones apart. Of two that agree in both, the later counts.
    structs: HashMap<(String, i64), Type>,
}

impl OldTypes<'_> {
    fn add_struct(&mut self, old: &Attrs) {
        let (spelling, size) = (old.str(keys::NAME).unwrap_or_default(), old.int(keys::SIZE).unwrap_or(0));
        let members = old.list(MEMBERS).iter().filter_map(Attr::as_dict).map(|member| {
            let (size, length) = (member.int(keys::SIZE).unwrap_or(0), member.int(COUNT));
            let element = self.named(member.str(keys::TYPE).unwrap_or_default(), size / length.unwrap_or(1).max(1));
            let array = length.map(|length| CType::Array { element, length: Some(length as u64) }.intern(self.cx));
            let (name, offset) = (member.str(keys::NAME).unwrap_or_default(), member.int(keys::OFFSET).unwrap_or(0));
            Member { name: name.into(), ty: array.unwrap_or(element), offset: offset as u64, bits: None }
        });
        let (keyword, name) = spelling.split_once(' ').unwrap_or(("struct", spelling));
        let layout = (size as u64, old.int(keys::ALIGN).unwrap_or(1) as u32);
        let aggregate = Aggregate::new(keyword == "union", name.into(), Some(layout), members);
        self.structs.insert((spelling.into(), size), CType::Aggregate(aggregate).intern(self.cx));
    }

    /// Turns the spelled types of an object, a parameter or a function into types.
    fn upgrade(&mut self, attrs: &mut Attrs) {
        for key in [keys::TYPE, keys::RESULT_TYPE] {
            if let Some(spelling) = attrs.str(key) {
                let ty = self.named(spelling, attrs.int(keys::SIZE).unwrap_or(0));
                attrs.set(key, ty);
            }
        }
        if let Some(Attr::List(params)) = attrs.get(keys::PARAMS).cloned() {
            let mut params = params.to_vec();
            for param in &mut params {
                if let Attr::Dict(param) = param {
                    self.upgrade(param);
                }
            }
            attrs.set(keys::PARAMS, Attr::from_iter(params));
        }
    }

    /// The type of `size` bytes with this spelling.
    fn named(&mut self, spelling: &str, size: i64) -> Type {
        let opaque = CType::Opaque { name: spelling.into(), size: size as u64 };
        let mut parts = spelling.split('[');
        let base = parts.next().unwrap_or_default();
        let lengths: Option<Vec<i64>> = parts.map(|part| part.strip_suffix(']')?.parse().ok()).collect();
        let Some(lengths) = lengths.filter(|lengths| lengths.len() <= MAX_DIMENSIONS) else {
            return opaque.intern(self.cx);
        };
        let size = lengths.iter().fold(size, |size, length| size / length.max(&1));
        let element = match (self.structs.get(&(base.into(), size)), DataType::named(base)) {
            (Some(&known), _) => known,
            (_, DataType::Bool) => Type::BOOL,
            (_, DataType::Number(number)) => built_in(number),
            (_, DataType::Atomic(number)) => CType::Atomic(built_in(number)).intern(self.cx),
            (_, DataType::Sampler) => CType::Sampler.intern(self.cx),
            _ => return opaque.intern(self.cx),
        };
        let array = |element, &length| CType::Array { element, length: Some(length as u64) }.intern(self.cx);
        lengths.iter().rfold(element, array)
    }
}

fn built_in(NumberType { class, size, lanes }: NumberType) -> Type {
    let bits = 8 * u32::from(size);
    let scalar = match class {
        NumberClass::Signed => Type::int(bits).with_sign(Sign::Signed),
        NumberClass::Unsigned => Type::int(bits).with_sign(Sign::Unsigned),
        NumberClass::Float => Type::float(bits),
    };
    scalar.with_lanes(lanes.into())
}
