//! The places where SPIR-V or its drivers promise less than OpenCL does.

use crate::assembly;
use crate::support::assert_maps;

#[test]
fn floats_round_as_written_unless_the_flags_say_otherwise() {
    let source = "kernel void k(global float *f, global double *d) { f[0] = f[1] + f[2]; d[0] = d[1] * d[2]; }";
    let exact = assembly("", source);
    assert_eq!((exact.all("NoContraction").len(), exact.all("%k SignedZeroInfNanPreserve")), (2, vec!["32", "64"]));
    assembly("-cl-fast-relaxed-math", source).lacks("NoContraction").lacks("SignedZeroInfNanPreserve");
    let source = "kernel void k(global float *f) { float x = f[get_global_id(0)]; f[get_global_id(0)] = x != x ? 1 : x + 1e9f - 1e9f; }";
    assert_maps("", source, &[f32::NAN, 3.0], &[1.0, 0.0]);
}

#[test]
fn a_conversion_and_its_inverse_both_round() {
    assert_maps("", "kernel void k(global long *io) { *io = (float)*io; }", &[(1i64 << 24) + 1], &[1 << 24]);
    assert_maps("", "kernel void k(global uint *io) { *io = (float)*io; }", &[(1u32 << 24) + 1], &[1 << 24]);
    assert_maps("", "kernel void k(global double *io) { *io = (float)*io; }", &[0.1], &[f64::from(0.1f32)]);
}

#[test]
fn a_widened_integer_compares_with_a_constant() {
    let source = "kernel void k(global int *io) {
        long x = io[get_global_id(0)];
        aclspv_specid(0) long bound = 100;
        io[get_global_id(0)] = (x < 1) | (x <= -5) << 1 | (x < bound) << 2 | (x > -5000000000) << 3 | (min(x, 2L) == x) << 4;
    }";
    for flags in ["-O0", "-O2"] {
        assert_maps(flags, &crate::with_header(source), &[-1, -5, 3, i32::MAX], &[0b11101, 0b11111, 0b01100, 0b01000]);
    }
}

#[test]
fn remainders_and_long_shifts_are_defined() {
    let source = "kernel void k(global int2 *io) { int2 v = io[get_global_id(0)]; io[get_global_id(0)] = (int2)(v.x % v.y, v.x << v.y); }";
    assembly("", source).lacks("OpSRem").lacks("OpSMod");
    assert_maps("", source, &[[-7, 33], [7, -30], [-70, -31]], &[[-7, -14], [7, 28], [-8, -140]]);
}

#[test]
fn the_bytes_of_a_short_are_swapped_by_an_unsigned_bit_field() {
    // Where C shifts an `int`, one right shift stays, and gives the field its sign.
    for (swap, signs) in [
        ("x << 8 | x >> 8", 1),
        ("rotate(x, (ushort)8)", 1),
        ("as_ushort(as_uchar2(x).yx)", 0),
        ("x << 8 | (short)x >> 8 & 255", 1),
    ] {
        let source = format!(
            "kernel void k(global ushort *io) {{ ushort x = io[get_global_id(0)]; io[get_global_id(0)] = {swap}; }}"
        );
        let code = assembly("", &source);
        code.has("OpBitFieldUExtract").lacks("OpShiftRightLogical").lacks("OpBitFieldSExtract");
        assert_eq!(code.all("OpShiftRight").len(), signs, "{swap}");
        assert_maps("", &source, &[0xAABBu16, 0x0FF0], &[0xBBAA, 0xF00F]);
    }
}

#[test]
fn a_shift_count_that_is_in_range_is_not_masked() {
    assembly("", "kernel void k(global uint *p) { p[0] = p[1] << (p[2] >> 27); }").lacks("OpBitwiseAnd");
    assembly("", "kernel void k(global uint *p) { p[0] = p[1] << (p[2] >> 26); }").has("OpBitwiseAnd");
}

#[test]
fn bits_are_counted_and_high_halves_taken_at_every_width() {
    let source = "kernel void k(global long8 *io) {
        long a = io[get_global_id(0)].s0, b = io[get_global_id(0)].s1;
        io[get_global_id(0)] = (long8)(mul_hi(a, b), mul_hi((ulong)a, (ulong)b), mul_hi((int)a, (int)b),
            mul_hi((char)a, (char)b), clz(a), clz((ushort)b), popcount(a), popcount((short)b));
    }";
    let pairs = [
        (0i64, 0i64),
        (-1, -1),
        (i64::MIN, 3),
        (0x1234, -0x7654_3210_fedc),
        (0x0123_4567_89ab_cdef, 0x7fff_ffff_8000_0080),
    ];
    let expected = pairs.map(|(a, b)| {
        let (signed, unsigned) = (a as i128 * b as i128, a as u64 as u128 * b as u64 as u128);
        let narrow = [(a as i32 as i64 * b as i32 as i64) >> 32, (a as i8 as i64 * b as i8 as i64) >> 8];
        let counts =
            [a.leading_zeros(), (b as u16).leading_zeros(), a.count_ones(), (b as u16).count_ones()].map(i64::from);
        [
            (signed >> 64) as i64,
            (unsigned >> 64) as i64,
            narrow[0],
            narrow[1],
            counts[0],
            counts[1],
            counts[2],
            counts[3],
        ]
    });
    assert_maps("", source, &pairs.map(|(a, b)| [a, b, 0, 0, 0, 0, 0, 0]), &expected);
}

fn exchange(flags: &str) -> String {
    format!("kernel void k(global int *p) {{ local int s[2]; s[p[0]] = p[1]; barrier({flags}); p[2] = s[p[3]]; }}")
}

#[test]
fn a_barrier_orders_the_memory_that_it_names_and_no_other() {
    let is_ordered = |flags| {
        assembly("", &exchange(flags))
            .all("OpStore")
            .iter()
            .map(|store| store.contains("NonPrivatePointer"))
            .collect::<Vec<_>>()
    };
    assert_eq!(is_ordered("CLK_LOCAL_MEM_FENCE"), [true, false]);
    assert_eq!(is_ordered("CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"), [true, true]);
    // Acquire and release on work-group memory, which the Vulkan model must also make available and visible.
    assembly("", &exchange("CLK_LOCAL_MEM_FENCE")).has(&format!("OpControlBarrier %uint_2 %uint_2 %uint_{}", 0x6108));
    let older = |flags| assembly("--memory-model glsl450", &exchange(flags));
    older("CLK_LOCAL_MEM_FENCE").has(&format!("OpControlBarrier %uint_2 %uint_2 %uint_{}", 0x108)).lacks("Coherent");
    older("CLK_GLOBAL_MEM_FENCE").has(" 0 Coherent").lacks("NonPrivatePointer");
}

#[test]
fn atomics_are_relaxed_and_volatile_accesses_coherent() {
    let source =
        "kernel void k(global int *count, volatile global int *flag) { flag[1] = flag[0] + atomic_inc(count); }";
    let module = assembly("", source);
    // The scope is the queue family, and there are no semantics.
    assert!(module.all("OpAtomicIAdd")[0].ends_with("%uint_5 %uint_0 %uint_1"), "{}", module.0);
    module
        .has("Volatile|MakePointerVisible|NonPrivatePointer %uint_5")
        .has("Volatile|MakePointerAvailable|NonPrivatePointer %uint_5");
    assert_eq!(assembly("--memory-model glsl450", source).all(" 0 Coherent").len(), 1);
}

#[test]
fn a_loop_that_stays_carries_the_wish_to_unroll_it() {
    let kernel = |pragma| {
        format!("kernel void k(global int *p, int n) {{\n#pragma {pragma}\nfor (int i = 0; i < n; i++) p[i] = i; }}")
    };
    assembly("-O1", &kernel("unroll 4")).has("PartialCount 4");
    assembly("", &kernel("unroll 1")).has("DontUnroll");
    assembly("", &kernel("unroll")).has(" Unroll");
}
