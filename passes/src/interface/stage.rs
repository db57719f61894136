//! A stage's inputs and outputs. The shader works on a private copy of each struct or pointer, and each scalar or
//! vector in it is a variable of the stage.
//!
//! ```text
//! kernel(out Light *light) { .. return }        %light = mem.alloca; ..
//!                                               gpu.stage_output (mem.load %light) location 0
//!                                               gpu.stage_output (mem.load %light + 16) location 1; return
//! ```

use super::parameter::Parameter;
use aclspv_common::reflection::{Interpolation, Varying};
use aclspv_dialects::{arith, cl, func, gpu, keys, mem};
use aclspv_ir::{Attr, Attrs, Builder, Place, Sign, Type, Value};

/// One variable of the stage.
struct Part {
    ty: Type,
    offset: u32,
    /// Those of the operation that moves it.
    attrs: Attrs,
}

fn parts(parameter: &Parameter) -> Vec<Part> {
    let first = parameter.attrs.int(keys::LOCATION).unwrap_or(0);
    let part = |(index, described): (i64, &Attrs), name: String| {
        let (ty, mut attrs) = (described.ty(keys::VALUE).unwrap_or(parameter.ty), Attrs::of(keys::NAME, name.as_str()));
        for key in [keys::BUILTIN, keys::FLAT, keys::NO_PERSPECTIVE] {
            if let Some(value) = described.get(key) {
                attrs.set(key, value.clone());
            }
        }
        if !attrs.has(keys::BUILTIN) {
            attrs.set(keys::LOCATION, first + index);
        }
        if ty.sign() == Sign::Signed {
            attrs.set(keys::SIGNED, ());
        }
        Part { ty, offset: described.int(keys::OFFSET).unwrap_or(0) as u32, attrs }
    };
    if !parameter.attrs.has(keys::PARTS) {
        return vec![part((0, &parameter.attrs), parameter.name.clone())];
    }
    let members = (0..).zip(parameter.attrs.list(keys::PARTS).iter().filter_map(Attr::as_dict));
    members
        .map(|member| part(member, format!("{}.{}", parameter.name, member.1.str(keys::NAME).unwrap_or(""))))
        .collect()
}

/// What the record says of a parameter's locations.
pub fn varyings(parameter: &Parameter) -> Vec<Varying> {
    let varying = |Part { ty, offset, attrs }| {
        let interpolation = match (attrs.has(keys::FLAT), attrs.has(keys::NO_PERSPECTIVE)) {
            (true, _) => Interpolation::Flat,
            (_, true) => Interpolation::NoPerspective,
            _ => Interpolation::Smooth,
        };
        Some(Varying::new(attrs.int(keys::LOCATION)? as u32, offset, cl::number_type(ty)?, interpolation))
    };
    parts(parameter).into_iter().filter_map(varying).collect()
}

impl Part {
    /// Where it is in the private copy, and how that place is aligned.
    fn place_in(&self, b: &mut Builder, copy: Value, parameter: &Parameter) -> (Value, u32) {
        let align = parameter.align().min(1 << self.offset.trailing_zeros().min(31));
        (mem::offset_by_bytes(b, copy, self.offset.into()), align)
    }
}

pub fn input(b: &mut Builder, parameter: &Parameter) -> Value {
    let read = |b: &mut Builder, part: &Part| b.value(gpu::STAGE_INPUT, &[], part.ty.signless(), part.attrs.clone());
    let parts = parts(parameter);
    if let ([only], false) = (&parts[..], parameter.ty.is_pointer()) {
        let value = read(b, only);
        return if b.ty(value) == parameter.ty { value } else { arith::resize(b, value, parameter.ty, false) };
    }
    let copy = mem::alloca(b, parameter.size().into(), parameter.align());
    for part in &parts {
        let (value, (place, align)) = (read(b, part), part.place_in(b, copy, parameter));
        let value = if part.ty.is_bool() { arith::resize(b, value, Type::I8, false) } else { value };
        mem::store(b, place, value, align);
    }
    copy
}

/// Each return writes the copy out.
pub fn output(b: &mut Builder, parameter: &Parameter) -> Value {
    let (copy, parts) = (mem::alloca(b, parameter.size().into(), parameter.align()), parts(parameter));
    let start = b.place;
    for op in b.body.walk() {
        if b.body.kind(op) != func::RETURN {
            continue;
        }
        b.place = Place::Before(op);
        for part in &parts {
            let (place, align) = part.place_in(b, copy, parameter);
            let value = mem::load(b, place, part.ty.signless(), align);
            b.create(gpu::STAGE_OUTPUT, &[value], &[], part.attrs.clone());
        }
    }
    b.place = start;
    copy
}
