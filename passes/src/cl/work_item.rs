//! Lowers `get_global_id` and its kin. Nearly every kernel calls them, so they have no library text to parse and inline.
//!
//! ```text
//! cl.builtin 1 op="work_item.local_id"   =>   vector.extract (gpu.local_id) lane=1
//! ```

use aclspv_dialects::{arith, gpu, vector};
use aclspv_ir::{Attrs, Builder, OpKind, Type, Value};

/// The value of `get_{query}(axis)`, if there is such a function. Past the third axis, ids are 0 and sizes are 1.
pub fn lower(b: &mut Builder, query: &str, axis: Value, ty: Type) -> Option<Value> {
    // The operation that gives the three axes, how to combine it with a second one, and the value past the third axis.
    let (kind, combined, beyond): (_, Option<(OpKind, OpKind)>, _) = match query {
        "global_id" => (gpu::GLOBAL_ID, Some((arith::ADDI, gpu::GLOBAL_OFFSET)), 0),
        "global_offset" => (gpu::GLOBAL_OFFSET, None, 0),
        "global_size" => (gpu::NUM_GROUPS, Some((arith::MULI, gpu::LOCAL_SIZE)), 1),
        "exact_global_size" => (gpu::GLOBAL_SIZE, None, 1),
        "enqueued_local_size" => (gpu::ENQUEUED_LOCAL_SIZE, None, 1),
        "group_id" => (gpu::GROUP_ID, None, 0),
        "local_id" => (gpu::LOCAL_ID, None, 0),
        "local_size" => (gpu::LOCAL_SIZE, None, 1),
        "num_groups" => (gpu::NUM_GROUPS, None, 1),
        _ => return None,
    };
    let value = along(b, kind, axis, beyond, ty);
    let Some((operation, other)) = combined else { return Some(value) };
    let other = along(b, other, axis, beyond, ty);
    Some(b.apply(operation, &[value, other]))
}

/// One lane of what `kind` gives, or `beyond` if `axis` names none.
fn along(b: &mut Builder, kind: OpKind, axis: Value, beyond: u64, ty: Type) -> Value {
    let (axes, known) = (b.value(kind, &[], Type::I32.with_lanes(3), Attrs::NONE), b.body.as_constant(axis));
    let mut chosen = b.constant(Type::I32, beyond);
    for lane in (0..3).filter(|&lane| known.is_none_or(|known| known == u64::from(lane))) {
        let (is_asked, value) = (b.apply_with(arith::EQ, axis, lane.into()), vector::extract(b, axes, lane));
        chosen = b.apply(arith::SELECT, &[is_asked, value, chosen]);
    }
    arith::resize(b, chosen, ty, false)
}
