//! Following a pointer back through the offsets that made it.

use aclspv_dialects::mem;
use aclspv_ir::{Body, Name, Op, Traits, Value};

/// The bytes that a `mem.offset` adds, where that is a constant.
pub fn constant_step(body: &Body, offset: Op) -> Option<i64> {
    let mem::Offset { index, stride, .. } = mem::Offset::at(body, offset);
    body.as_signed(index)?.checked_mul(stride)
}

/// A pointer as the first one behind it that is not a constant step or a cast away, and the bytes from there.
pub fn split_constant(body: &Body, mut pointer: Value) -> (Value, i64) {
    let mut bytes = 0_i64;
    while let Some(op) = body.defining_op(pointer) {
        let step = match body.kind(op) {
            mem::OFFSET => constant_step(body, op),
            mem::CAST => Some(0),
            _ => break,
        };
        let Some(sum) = step.and_then(|step| bytes.checked_add(step)) else { break };
        ([pointer], bytes) = (body.first_operands(op), sum);
    }
    (pointer, bytes)
}

/// The first pointer behind this one that is no offset or cast at all.
pub fn base(body: &Body, mut pointer: Value) -> Value {
    while let Some(op) = body.defining_op(pointer).filter(|&op| matches!(body.kind(op), mem::OFFSET | mem::CAST)) {
        [pointer] = body.first_operands(op);
    }
    pointer
}

/// The alignment that is left `bytes` after an address aligned to `align`.
pub fn align_after(align: u32, bytes: u64) -> u32 {
    1 << (u64::from(align) | bytes).trailing_zeros()
}

/// Once pointers are lowered: the global that an operation stores to, or is an atomic on.
pub fn written_global(body: &Body, op: Op) -> Option<&Name> {
    let pointer = *body.operands(op).first().filter(|_| body.is(op, Traits::WRITES))?;
    mem::addressed_global(body, mem::Element::defining(body, pointer)?.object)
}
