//! Lays `__local` arrays end to end where one pointer may go to either, as in ping-pong buffers.
//! The pointer is then one index, where it would have been a tag that each access must switch on.
//!
//! ```text
//! mem.global @ping size=256            =>   mem.global @ping size=512
//! mem.global @pong size=256                 %p = arith.select %c, @ping, (mem.offset @ping, 256)
//! %p = arith.select %c, @ping, @pong
//! ```

use crate::define::module_pass;
use aclspv_plugin::analyses::address;
use aclspv_plugin::dialects::{arith, keys, mem};
use aclspv_plugin::{Body, Builder, Module, Name, PassContext, PassDef, Result, Space, Type};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

const LOCAL: Type = Type::pointer(Space::Local);

pub const PASS: PassDef =
    module_pass("join-locals", "Makes one object of the local arrays that a pointer chooses among.", run);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if module.items().filter(|item| item.def.kind == mem::GLOBAL && item.results == [LOCAL]).count() < 2 {
        return Ok(());
    }
    // How many items name each global.
    let mut users = FxHashMap::<Name, usize>::default();
    for item in module.items() {
        let mut named = IndexSet::new();
        item.for_each_symbol(|name| _ = named.insert(name));
        named.into_iter().for_each(|name| *users.entry(name.clone()).or_default() += 1);
    }

    for index in 0..module.item_count() {
        let mut chosen = chosen_among(&module[index].body);
        // An array that another function uses too, or that the host sizes, stays apart.
        let is_fixed = |name: &Name| module[name].attrs.has(keys::SIZE) && !module[name].attrs.has(keys::SPEC_ID);
        chosen.retain(|name| users[name] == 1 && is_fixed(name));
        if chosen.len() > 1 {
            join(pass, module, index, &chosen);
            pass.count("arrays joined", chosen.len());
        }
    }
    super::dce::erase_unused_items(module);
    Ok(())
}

/// The local arrays whose addresses go into a select, or into or out of a construct.
fn chosen_among(body: &Body) -> IndexSet<Name> {
    let mut merges = body.walk();
    merges.retain(|&op| body.kind(op) == arith::SELECT || body.destination(op).is_some());
    let pointers = merges.iter().flat_map(|&op| body.operands(op)).filter(|&&value| body.ty(value) == LOCAL);
    pointers.filter_map(|&pointer| mem::addressed_global(body, address::base(body, pointer))).cloned().collect()
}

/// The first array grows to hold the others.
fn join(pass: &mut PassContext, module: &mut Module, function: usize, arrays: &IndexSet<Name>) {
    let (mut size, mut align, mut starts) = (0_u64, 1, Vec::new());
    for attrs in arrays.iter().map(|name| &module[name].attrs) {
        let own_align = attrs.int(keys::ALIGN).unwrap_or(1) as u64;
        let start = size.next_multiple_of(own_align);
        (size, align) = (start + attrs.int(keys::SIZE).unwrap_or(0) as u64, align.max(own_align));
        starts.push(start);
    }
    let joined = &mut module[&arrays[0]].attrs;
    *joined = joined.clone().with(keys::SIZE, size).with(keys::ALIGN, align);
    joined.remove(keys::TYPE);

    let body = &mut module[function].body;
    for op in body.walk() {
        let name = body.results(op).first().and_then(|&result| mem::addressed_global(body, result));
        if let Some(place @ 1..) = name.and_then(|name| arrays.get_index_of(name)) {
            let b = &mut Builder::before(pass.cx, body, op);
            let whole = mem::address(b, arrays[0].clone(), Space::Local);
            let part = mem::offset_by_bytes(b, whole, starts[place] as i64);
            body.replace(op, &[part]);
        }
    }
}
