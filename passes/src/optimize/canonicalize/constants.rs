//! Reads constant data at compile time.
//!
//! ```text
//! mem.global @table init=x"0700000009000000" ..      =>   use(9)
//! %p = mem.offset (mem.address @table), 1 stride=4
//! use(mem.load %p : i32)
//! ```

use aclspv_plugin::analyses::address;
use aclspv_plugin::dialects::{keys, mem, vector};
use aclspv_plugin::{Attr, Body, Builder, Item, Module, Op, Space, Type, Value, Values};

/// Replaces a load from a known place in a constant global.
pub fn fold_load(b: &mut Builder, load: Op, module: &Module) {
    let ty = b.ty(b.body.result(load));
    let Some((global, start)) = constant_place(b.body, load, module) else { return };
    let folded =
        if ty.is_pointer() { pointer_at(b, module, global, start, ty) } else { number_at(b, global, start, ty) };
    if let Some(value) = folded {
        b.body.replace(load, &[value]);
    }
}

/// The constant global that a load reads, and the offset in it, if both are known and the load stays inside.
fn constant_place<'a>(body: &Body, load: Op, module: &'a Module) -> Option<(&'a Item, i64)> {
    let pointer = mem::Load::at(body, load).pointer;
    if body.ty(pointer) != Type::pointer(Space::Constant) || mem::is_volatile(body, load) {
        return None;
    }
    let (base, start) = address::split_constant(body, pointer);
    let global = module.item(mem::addressed_global(body, base)?)?;
    let end = start.checked_add(mem::size_of(module, mem::access_type(body, load)).into())?;
    (global.attrs.has(keys::INIT) && start >= 0 && end <= global.attrs.int(keys::SIZE)?).then_some((global, start))
}

fn relocations(global: &Item) -> impl Iterator<Item = &[Attr]> {
    global.attrs.list(keys::RELOCATIONS).iter().filter_map(Attr::as_list)
}

fn pointer_at(b: &mut Builder, module: &Module, global: &Item, start: i64, ty: Type) -> Option<Value> {
    let [_, Attr::Symbol(symbol), Attr::Int(addend)] =
        relocations(global).find(|entry| entry.first() == Some(&start.into()))?
    else {
        return None;
    };
    let target = module.item(symbol).filter(|target| target.def.kind == mem::GLOBAL && target.results == [ty])?;
    let address = mem::address(b, target.name.clone(), ty.space()?);
    Some(mem::offset_by_bytes(b, address, *addend))
}

/// `None` if the bytes may overlap a pointer, whose address is not known yet.
fn number_at(b: &mut Builder, global: &Item, start: i64, ty: Type) -> Option<Value> {
    const WIDEST_POINTER: i64 = 8;
    let is_near = |entry: &[Attr]| {
        entry
            .first()
            .and_then(Attr::as_int)
            .is_none_or(|at| at > start - WIDEST_POINTER && at < start + i64::from(ty.size()))
    };
    if ty.size() == 0 || relocations(global).any(is_near) {
        return None;
    }
    let (bytes, lane_size) = (global.attrs.get(keys::INIT)?.as_bytes()?, ty.scalar().size() as usize);
    let bits_at = |at: usize| {
        (at..at + lane_size).rfold(0, |bits, at| bits << 8 | bytes.get(at).map_or(0, |&byte| u64::from(byte)))
    };
    let starts = (0..ty.lanes() as usize).map(|lane| start as usize + lane * lane_size);
    let lanes: Values = starts.map(|at| b.constant(ty.scalar(), bits_at(at))).collect();
    Some(vector::build(b, &lanes))
}
