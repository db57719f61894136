//! Builds the steps by which a work-group shares a word through local memory.

use aclspv_common::Loc;
use aclspv_dialects::{arith, gpu, keys, mem, scf, vector};
use aclspv_ir::{Attrs, Builder, Context, Item, Name, Space, Type, Value, Values};

/// A global for one word.
pub fn local_word(cx: &Context, name: Name, loc: Loc) -> Item {
    let global = Item::new(cx.def(mem::GLOBAL), name, loc, vec![Type::pointer(Space::Local)]);
    global.with_attrs(Attrs::of(keys::ALIGN, 4).with(keys::SIZE, 4))
}

/// The pointer to the word of such a global.
pub fn word_in(b: &mut Builder, global: Name) -> Value {
    let (object, zero) = (mem::address(b, global, Space::Local), b.constant(Type::I32, 0));
    mem::element(b, object, Type::I32, &[zero])
}

/// Builds `work` for the group's first invocation alone.
pub fn first_does(b: &mut Builder, work: impl FnOnce(&mut Builder)) {
    let (zero, id) = (b.constant(Type::I32, 0), b.apply(gpu::LOCAL_ID, &[]));
    let any_axis = vector::lanes(b, id).into_iter().fold(zero, |bits, axis| b.apply(arith::ORI, &[bits, axis]));
    let is_first = b.apply(arith::EQ, &[any_axis, zero]);
    let then = |b: &mut Builder| {
        work(b);
        Values::new()
    };
    scf::if_else(b, is_first, then, |_| Values::new());
}

pub fn local_barrier(b: &mut Builder) {
    let local_memory = b.constant(Type::I32, gpu::FENCE_LOCAL);
    b.create(gpu::BARRIER, &[local_memory], &[], Attrs::NONE);
}
