//! Loops that lanes leave one by one, so that those which remain are packed together. No lane may notice.

use crate::execution::{at_each_stage, interpreted};
use aclspv::run::{Interpreter, Launch, Program, Stage};

/// Global and local sizes: a full batch, odd groups alone and together, and a last batch that is not full.
const GRIDS: [(u32, u32); 4] = [(1024, 1024), (666, 333), (301, 7), (97, 97)];

/// How often an invocation goes round. Neighbours differ widely, and ever fewer go on for ever longer.
const TRIPS: &str = "static uint trips(uint id) { return 600 / (id * 37 % 61 + 2) + id % 3; }";

fn trips(id: u32) -> u32 {
    600 / (id * 37 % 61 + 2) + id % 3
}

/// Runs a kernel that writes a `ulong` for each invocation.
fn assert_gives(source: &str, expected: impl Fn(u32, u32) -> u64) {
    for program in at_each_stage(&format!("{TRIPS}\n{source}")) {
        for (global, local) in GRIDS {
            let mut out = vec![0u64; global as usize];
            program.run(Launch::new("k", [global]).local_size([local]).buffer(&mut out)).unwrap();
            assert_eq!(out, Vec::from_iter((0..global).map(|id| expected(id, local))), "in groups of {local}");
        }
    }
}

#[test]
fn each_way_out_of_nested_loops_keeps_a_lanes_values() {
    let source = "kernel void k(global ulong *out) {
        uint id = get_global_id(0), i = 0;
        ulong sum = (ulong)id << 40;
        if (id % 5 == 4) return;
        for (; i < trips(id); i++) {
            if ((i + id) % 7 == 0) continue;
            for (uint j = 0; j < trips(id + i) / 4; j++) {
                sum = sum * 3 + j + get_local_id(0);
                if (sum % 1021 == 0) goto done;
                if (sum % 1031 == 1) { out[id] = ~sum; return; }
                if (sum % 53 == 2) break;
            }
        }
        sum ^= 0xff00;
    done:
        out[id] = sum + i;
    }";
    assert_gives(source, |id, local| {
        let mut sum = u64::from(id) << 40;
        if id % 5 == 4 {
            return 0;
        }
        for i in (0..trips(id)).filter(|i| (i + id) % 7 != 0) {
            for j in 0..trips(id + i) / 4 {
                sum = sum.wrapping_mul(3).wrapping_add((j + id % local).into());
                match (sum % 1021, sum % 1031, sum % 53) {
                    (0, _, _) => return sum + u64::from(i),
                    (_, 1, _) => return !sum,
                    (_, _, 2) => break,
                    _ => {}
                }
            }
        }
        (sum ^ 0xff00) + u64::from(trips(id))
    });
}

#[test]
fn private_memory_and_ids_follow_a_lane_into_calls() {
    let source = "__attribute__((noinline)) static uint stir(uint *own, uint i) {
        uint more[3] = {i, get_global_id(0), get_group_id(0)};
        for (uint j = 0; j < trips(own[0]) / 8; j++)
            if ((own[1 + (i + j) % 4] += more[j % 3]) % 16 == 0) return j;
        return 1;
    }
    kernel void k(global ulong *out) {
        uint id = get_global_id(0), own[5] = {id, 1, 2, 3, id * id}, i = 0;
        do own[0] += stir(own, i); while (++i < trips(id));
        out[id] = upsample(own[0] + own[1], own[2] ^ own[3] ^ own[4]);
    }";
    assert_gives(source, |id, local| {
        let mut own = [id, 1, 2, 3, id * id];
        for i in 0..trips(id) {
            let stop = (0..trips(own[0]) / 8).find(|&j| {
                let word = &mut own[1 + (i + j) as usize % 4];
                *word += [i, id, id / local][j as usize % 3];
                *word % 16 == 0
            });
            own[0] += stop.unwrap_or(1);
        }
        u64::from(own[0] + own[1]) << 32 | u64::from(own[2] ^ own[3] ^ own[4])
    });
}

#[test]
fn cycles_of_goto_may_overlap_and_have_two_entries() {
    let source = "kernel void k(global ulong *out) {
        uint id = get_global_id(0), left = trips(id);
        ulong sum = id;
        if (id & 2) goto second;
    first:
        sum = sum * 5 + 1;
    second:
        sum ^= left--;
        if (left > 0 && sum % 3 != 0) goto first;
        sum += id;
        if (left > 0) goto second;
        out[id] = sum;
    }";
    assert_gives(source, |id, _| {
        let (mut sum, mut is_first) = (u64::from(id), id & 2 == 0);
        for left in (1..=trips(id)).rev() {
            sum = if is_first { sum.wrapping_mul(5).wrapping_add(1) } else { sum } ^ u64::from(left);
            is_first = left > 1 && sum % 3 != 0;
            sum = sum.wrapping_add(if is_first { 0 } else { id.into() });
        }
        sum
    });
}

#[test]
fn small_groups_in_one_batch_keep_their_own_local_memory() {
    let source = "kernel void k(global ulong *out) {
        local uint ring[1024];
        uint own = get_local_id(0);
        ring[own] = get_global_id(0);
        for (uint i = 0; i < trips(get_group_id(0)); i++) {
            barrier(CLK_LOCAL_MEM_FENCE);
            uint next = ring[(own + 1) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            ring[own] = next + 1;
        }
        out[get_global_id(0)] = ring[own];
    }";
    assert_gives(source, |id, local| {
        let (group, trips) = (id / local, trips(id / local));
        (group * local + (id + trips) % local + trips).into()
    });
}

#[test]
fn sub_groups_keep_their_members() {
    let source = "__attribute__((noinline)) static uint total(uint x) { return sub_group_non_uniform_reduce_add(x); }
    kernel void k(global uint2 *out) {
        uint id = get_global_id(0), a = 0, b = 0;
        for (uint i = 0; i < trips(id); i++) a += sub_group_non_uniform_reduce_add(id);
        for (uint i = 0; i < trips(id); i++) b += total(id + 1);
        out[id] = (uint2)(a, b);
    }";
    for stage in [Stage::Cl, Stage::Ssa, Stage::Spirv] {
        let program = interpreted(Interpreter::new().stage(stage).subgroup_size(4), &format!("{TRIPS}\n{source}"));
        let mut out = vec![[0u32; 2]; 256];
        program.run(Launch::new("k", [256]).local_size([256]).buffer(&mut out)).unwrap();
        let total = |id: u32, more: u32| -> u32 {
            (id & !3..=id | 3).map(|other| trips(id).min(trips(other)) * (other + more)).sum()
        };
        let expected = (0..256).map(|id| [total(id, 0), total(id, 1)]);
        assert_eq!(out, Vec::from_iter(expected));
    }
}

#[test]
fn atomics_stores_and_printf_keep_the_order_of_the_lanes() {
    let source = "kernel void k(global uint *log, global uint *count, global uint *last) {
        uint id = get_global_id(0);
        for (uint i = 0; i < trips(id); i++) {
            log[atomic_inc(count)] = last[i] = id;
            if (i % 64 == 63) printf(\"%u \", id);
        }
    }";
    let round = |i: u32| (0..333).filter(move |&id| i < trips(id));
    let rounds = (0..333).map(trips).max().unwrap();
    let expected = Vec::from_iter((0..rounds).flat_map(round));
    let printed = String::from_iter((63..rounds).step_by(64).flat_map(round).map(|id| format!("{id} ")));
    for program in at_each_stage(&format!("{TRIPS}\n{source}")) {
        let (mut log, mut count, mut last) = (vec![0u32; expected.len()], [0u32], vec![0u32; rounds as usize]);
        let launch = Launch::new("k", [333]).local_size([333]).buffer(&mut log).buffer(&mut count).buffer(&mut last);
        assert_eq!(String::from_utf8_lossy(program.run(launch).unwrap().printed()), printed);
        assert_eq!(log, expected);
        assert_eq!(last, Vec::from_iter((0..rounds).filter_map(|i| round(i).next_back())));
    }
}

#[test]
fn steps_are_counted_for_each_invocation_in_and_out_of_a_pack() {
    let source = "kernel void k(global uint2 *rounds) {
        uint2 own = rounds[get_global_id(0)];
        uint sum = 1;
        for (uint i = 0; i < own.x; i++) sum = sum * sum + i;
        for (uint i = 0; i < own.y; i++) sum = sum * sum ^ i;
        rounds[get_global_id(0)].x = sum;
    }";
    // Invocation 211 runs longest in all, but in neither loop.
    let rounds = |id| match id {
        211 => [400, 400],
        _ if id % 2 == 0 => [trips(id) * 2, 0],
        _ => [0, trips(id) * 2],
    };
    let report = |program: Program| {
        let mut rounds = Vec::from_iter((0..300).map(rounds));
        let launch = Launch::new("k", [300]).local_size([300]).buffer(&mut rounds);
        program.run(launch).err().map(|error| error.to_string())
    };
    // At this stage a checked run counts the same steps, and is never packed.
    let limited = |check, steps| {
        report(interpreted(Interpreter::new().stage(Stage::Spirv).check(check).max_steps(steps), source))
    };
    let limits = Vec::from_iter(1..1 << 14);
    let least = limits[limits.partition_point(|&steps| limited(false, steps).is_some())];
    assert_eq!(limited(true, least), None);
    for steps in [least - 1, least - 100] {
        assert!(limited(false, steps).is_some_and(|report| report.contains("invocation 211 ")), "{steps}");
        assert!(limited(true, steps).is_some_and(|report| report.contains("invocation 211 ")), "{steps}");
    }
}
