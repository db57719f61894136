//! Running: widths, divergence, threads, limits, and what a stray access cannot do.

use crate::support::{Scratch, assert_maps, compiler};
use aclspv::run::{Backend, Interpreter, Launch, Program, Stage};

pub fn interpreted(interpreter: Interpreter, source: &str) -> Program {
    Backend::from(interpreter).compile(&compiler(""), "k.cl", source).unwrap()
}

pub fn at_each_stage(source: &str) -> [Program; 3] {
    [Stage::Cl, Stage::Ssa, Stage::Spirv].map(|stage| interpreted(Interpreter::new().stage(stage), source))
}

#[test]
fn doubles_between_floats_are_computed_in_64_bits() {
    let source = "kernel void k(global float *x) {
        float a = x[0];
        x[0] = (float)(((double3)(a, 2, 3)).y + 0.5);
        x[1] = (float)(((double2)(a, 9.5)).x + 0.25);
        x[2] = (float)(((double)a + 1e10) - 1e10);
    }";
    for program in at_each_stage(source) {
        let mut x = [1.5f32, 0.0, 0.0];
        program.run(Launch::new("k", [1]).buffer(&mut x)).unwrap();
        assert_eq!(x, [2.5, 1.75, 1.5]);
    }
}

#[test]
fn halves_and_integers_keep_their_own_widths() {
    let kernel = |value: &str| {
        format!(
            "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
            kernel void k(global uint *x) {{ uint a = x[get_global_id(0)]; x[get_global_id(0)] = {value}; }}"
        )
    };
    assert_maps("", &kernel("((half2)((half)a, 0) + (half)1).x"), &[2046u32, 2048], &[2047, 2048]);
    assert_maps("", &kernel("((uchar2)((uchar)a, 0) + (uchar)200).x"), &[55u32, 56], &[255, 0]);
    assert_maps("", &kernel("((short2)((short)a, 0) * (short)2).x"), &[1u32, 0x4000], &[2, 0xffff_8000]);
    assert_maps("", &kernel("((ulong2)(a, 0) * a).x >> 32"), &[3u32, 1 << 20], &[0, 1 << 8]);
}

#[test]
fn lanes_that_diverge_keep_their_own_values() {
    let source = "kernel void k(global uint *steps) {
        uint count = 0;
        for (ulong value = get_global_id(0) + 1; value != 1; count++) {
            if (count == 100) break;
            if (value % 2 == 0) { value /= 2; continue; }
            value = 3 * value + 1;
        }
        steps[get_global_id(0)] = count;
    }";
    let next = |&value: &u64| (value != 1).then(|| if value % 2 == 0 { value / 2 } else { 3 * value + 1 });
    let expected: Vec<u32> =
        (1..=300).map(|start| std::iter::successors(Some(start), next).count().min(101) as u32 - 1).collect();
    for program in at_each_stage(source) {
        for local in [1, 75, 300] {
            let mut steps = vec![0u32; 300];
            program.run(Launch::new("k", [300]).local_size([local]).buffer(&mut steps)).unwrap();
            assert_eq!(steps, expected, "in groups of {local}");
        }
    }
}

#[test]
fn small_groups_that_share_a_batch_have_their_own_ids() {
    let source = "kernel void k(global uint4 *ids) {
        size_t at = ((get_global_id(2) - 3) * 6 + get_global_id(1) - 2) * 10 + get_global_id(0) - 1;
        ids[at] = (uint4)(get_group_id(0), get_group_id(1), get_group_id(2), get_local_id(0) + 10 * get_local_id(1));
    }";
    let expected: Vec<_> =
        (0..420).map(|at| [at % 10 / 2, at / 10 % 6 / 3, at / 60, at % 2 + at / 10 % 3 * 10]).collect();
    for program in at_each_stage(source) {
        let mut ids = vec![[0u32; 4]; 420];
        program.run(Launch::new("k", [10, 6, 7]).local_size([2, 3, 1]).offset([1, 2, 3]).buffer(&mut ids)).unwrap();
        assert_eq!(ids, expected);
    }
}

#[test]
fn small_groups_that_share_a_batch_have_their_own_local_memory() {
    let source = "kernel void k(global int *x, int far) {
        local int ring[4], total;
        int lid = get_local_id(0), value = x[get_global_id(0)];
        total = 0;
        for (int turn = 0; turn < get_group_id(0) % 4; turn++) {
            ring[lid] = value;
            ring[lid + far] = -1;
            barrier(CLK_LOCAL_MEM_FENCE);
            value = ring[(lid + 1) % 4];
            barrier(CLK_LOCAL_MEM_FENCE);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&total, value);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = 1000 * total + value;
    }";
    let expected: Vec<i32> = (0..300).map(|at| 1000 * (at / 4 * 16 + 6) + at / 4 * 4 + (at + at / 4) % 4).collect();
    for program in at_each_stage(source) {
        let mut x: Vec<i32> = (0..300).collect();
        program.run(Launch::new("k", [300]).local_size([4]).buffer(&mut x).value(&4)).unwrap();
        assert_eq!(x, expected);
    }
}

#[test]
fn atomics_hold_across_threads() {
    let source = "kernel void k(volatile global uint *cells) {
        atomic_add(cells, get_global_id(0));
        if (get_local_id(0) != 0) return;
        while (atomic_cmpxchg(cells + 1, 0, 1)) {}
        cells[2]++;
        atomic_xchg(cells + 1, 0);
    }";
    let (program, mut cells) = (interpreted(Interpreter::new().max_steps(0), source), [0u32; 3]);
    program.run(Launch::new("k", [1 << 16]).local_size([64]).buffer(&mut cells)).unwrap();
    assert_eq!(cells, [(0..1 << 16).sum(), 0, 1 << 10]);
}

#[test]
fn an_endless_loop_stops_at_a_million_instructions() {
    let source = "kernel void k(volatile global int *x) {\n while (x[get_global_id(0)]) {}\n }";
    let program = interpreted(Interpreter::new().stage(Stage::Cl), source);
    let error = program.run(Launch::new("k", [3]).buffer(&mut [0, 0, 1])).unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "infinite-loop");
    let report = error.to_string();
    assert!(
        report.contains("invocation 2 has run more than 1000000 instructions") && report.contains("k.cl:2:"),
        "{report}"
    );
}

#[test]
fn the_limit_counts_each_invocations_own_instructions() {
    // The batch runs all 32 inner loops, one after the other, but an invocation only one of them.
    let source = "kernel void k(volatile global int *x) {
        for (int turn = 0; turn < 32; turn++)
            if (turn == get_global_id(0))
                for (int n = 0; n < 300; n++) x[turn]++;
    }";
    let run = |steps| {
        interpreted(Interpreter::new().max_steps(steps), source).run(Launch::new("k", [32]).buffer(&mut [0; 32]))
    };
    assert!(run(10_000).is_ok() && run(0).is_ok());
    assert_eq!(run(500).unwrap_err().diagnostics()[0].code, "infinite-loop");
}

#[test]
fn a_stray_access_touches_nothing_and_is_warned_of() {
    let source = "kernel void k(global int *x, int far) {
        int i = get_global_id(0), own[2] = {1, 2};
        local int tile[2];
        own[far + i] = tile[far + i] = x[far + i] = x[-1 - i] = 9;
        x[i] = x[far + i] + own[far + i] + tile[-far];
    }";
    for program in at_each_stage(source) {
        let mut around = [7; 192];
        let outcome = program.run(Launch::new("k", [64]).buffer(&mut around[64..128]).value(&64)).unwrap();
        assert_eq!(outcome.warnings()[0].code, "out-of-bounds");
        assert!(around[..64].iter().chain(&around[128..]).all(|&cell| cell == 7));
    }
}

#[test]
fn buffers_need_no_alignment_or_padding() {
    let source = "kernel void k(global uchar *x) { x[get_global_id(0)] += 1; }";
    assert_maps("--disable int8,storage8", source, &[1u8, 2, 3, 4, 5], &[2, 3, 4, 5, 6]);
    let mut bytes = [0u8; 9];
    let program = interpreted(Interpreter::new(), "kernel void k(global int *x) { atomic_inc(x + 1); }");
    program.run(Launch::new("k", [512]).buffer(&mut bytes[1..])).unwrap();
    assert_eq!(bytes, [0, 0, 0, 0, 0, 0, 2, 0, 0]);
}

#[test]
fn too_much_private_memory_is_refused() {
    let source = "kernel void k(global int *x) { int big[1 << 19]; big[x[0]] = 1; x[0] = big[x[1]]; }";
    let program = interpreted(Interpreter::new().stage(Stage::Cl), source);
    let error = program.run(Launch::new("k", [1024]).local_size([1024]).buffer(&mut [0, 0])).unwrap_err();
    assert!(error.diagnostics()[0].code == "limit-exceeded" && error.to_string().contains("MiB"), "{error}");
}

#[test]
fn small_groups_share_a_batch_only_as_far_as_their_memory_allows() {
    let source =
        "kernel void k(global int *x) { int big[1 << 20]; big[x[0]] = 7; x[get_global_id(0) + 1] = big[x[0]]; }";
    let (program, mut x) = (interpreted(Interpreter::new().stage(Stage::Cl), source), [0; 257]);
    program.run(Launch::new("k", [256]).local_size([32]).buffer(&mut x)).unwrap();
    assert_eq!(x[1..], [7; 256]);
}

#[test]
fn the_host_side_has_recursion_and_function_pointers() {
    let source = "static int even(int n), odd(int n);
        static int (*const tests[])(int) = {even, odd};
        static int even(int n) { int kept[1] = {n}; return n == 0 || (tests[1](n - 1) && kept[0] == n); }
        static int odd(int n) { return n != 0 && tests[0](n - 1); }
        int is_even(int n) { return even(n); }
        int endless(int n) { return endless(n + 1) + 1; }";
    let scratch = Scratch::new().with("host.c", source);
    let run = |arguments| scratch.aclspv(&format!("run host.c --side host --max-steps 0 --kernel {arguments}"));
    assert!(run("is_even --arg 1000").success().trim().ends_with('1'));
    assert!(run("is_even --arg 1001").success().trim().ends_with('0'));
    run("endless --arg 0").assert_failure(1, "nests calls more than");
}
