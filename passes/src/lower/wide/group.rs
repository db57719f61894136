//! A sub-group's reductions and scans of 64-bit integers. Carries and comparisons tie the two words together, so each
//! invocation fetches the values of the others in turn, and combines those that count for it.
//!
//! ```text
//! %sum = gpu.subgroup_fold %x operation="addi"    =>    %sum = scf.loop <for each lane> {
//!                                                         %theirs = gpu.subgroup_shuffle %x, %lane
//!                                                         <add %theirs, if that lane is active>
//!                                                       }
//! ```

use aclspv_dialects::arith::*;
use aclspv_dialects::{gpu, keys, scf, vector};
use aclspv_ir::{Builder, Op, Type, Value};

/// `None` for an operation that is not one on integers.
pub fn fold(b: &mut Builder, op: Op) -> Option<Value> {
    let ([own], attrs) = (b.body.first_operands(op), b.body.attrs(op).clone());
    let (combine, identity) = match attrs.str(keys::OPERATION)? {
        "addi" => (ADDI, 0),
        "muli" => (MULI, 1),
        "andi" => (ANDI, u64::MAX),
        "ori" => (ORI, 0),
        "xori" => (XORI, 0),
        "minui" => (MINUI, u64::MAX),
        "maxui" => (MAXUI, 0),
        "minsi" => (MINSI, i64::MAX as u64),
        "maxsi" => (MAXSI, i64::MIN as u64),
        _ => return None,
    };
    let always = b.constant(Type::BOOL, 1);
    let (active, own_lane) = (b.apply(gpu::SUBGROUP_BALLOT, &[always]), b.apply(gpu::SUBGROUP_LOCAL_ID, &[]));
    let (size, start) = (b.apply(gpu::SUBGROUP_SIZE, &[]), [b.constant(Type::I32, 0), b.constant(Type::I64, identity)]);

    let (repeat, block) = scf::repeat(b, &start, &[Type::I64]);
    let b = &mut b.inside(block);
    let (lane, so_far) = (b.body.arguments(block)[0], b.body.arguments(block)[1]);
    let is_past_the_end = b.apply(ULE, &[size, lane]);
    scf::jump_if(b, (is_past_the_end, true), scf::EXIT, &[block], &[so_far]);
    let is_covered = match (attrs.str(keys::SCAN), attrs.int(keys::CLUSTER)) {
        (Some("inclusive"), _) => b.apply(ULE, &[lane, own_lane]),
        (Some("exclusive"), _) => b.apply(ULT, &[lane, own_lane]),
        (_, Some(cluster)) => {
            let difference = b.apply(XORI, &[lane, own_lane]);
            b.apply_with(ULT, difference, cluster as u64)
        }
        _ => always,
    };
    let is_active = has_bit(b, active, lane);
    let (counts, theirs) = (b.apply(ANDI, &[is_covered, is_active]), b.apply(gpu::SUBGROUP_SHUFFLE, &[own, lane]));
    let combined = b.apply(combine, &[so_far, theirs]);
    let next = [b.apply_with(ADDI, lane, 1), b.apply(SELECT, &[counts, combined, so_far])];
    b.jump(scf::CONTINUE, &next, &[block]);
    Some(b.body.result(repeat))
}

fn has_bit(b: &mut Builder, ballot: Value, lane: Value) -> Value {
    let (words, index) = (vector::lanes(b, ballot), b.apply_with(SHRUI, lane, 5));
    let mut chosen = words[0];
    for (number, &word) in (1..).zip(&words[1..]) {
        let is_wanted = b.apply_with(EQ, index, number);
        chosen = b.apply(SELECT, &[is_wanted, word, chosen]);
    }
    let moved = b.apply(SHRUI, &[chosen, lane]);
    let bit = b.apply_with(ANDI, moved, 1);
    b.apply_with(NE, bit, 0)
}
