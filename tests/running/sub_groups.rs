//! What a launch does about the sizes of sub-groups and work-groups, and the example that multiplies matrices.

use crate::support::{backends, compiler, vulkan};
use aclspv::run::{Backend, Interpreter, Launch, Program, Stage};
use half::f16;

fn compiled(backend: &Backend, flags: &str, source: &str) -> Program {
    backend.compile(&compiler(flags), "k.cl", source).unwrap()
}

/// What `k` leaves in one word, or why it was refused.
fn word_of(program: &Program, global: u32, local: u32) -> Result<u32, String> {
    let mut word = [0];
    let outcome = program.run(Launch::new("k", [global]).local_size([local]).buffer(&mut word));
    outcome.map(|_| word[0]).map_err(|refusal| refusal.to_string())
}

fn requiring(size: u32) -> String {
    format!(
        "__attribute__((intel_reqd_sub_group_size({size})))
        kernel void k(global uint *most) {{ atomic_max(most, sub_group_reduce_add(1u)); }}"
    )
}

#[test]
fn the_interpreter_keeps_a_required_size_over_its_own() {
    for stage in [Stage::Cl, Stage::Spirv] {
        let backend = Interpreter::new().stage(stage).subgroup_size(8).into();
        assert_eq!(word_of(&compiled(&backend, "", &requiring(64)), 128, 128), Ok(64));
        assert!(word_of(&compiled(&backend, "", &requiring(2)), 128, 128).unwrap_err().contains("from 4 to 128"));
    }
}

#[test]
fn vulkan_keeps_a_required_size_or_refuses_the_launch() {
    let Some(device) = vulkan() else { return };
    let is_kept = |size| {
        let outcome = word_of(&compiled(device, "", &requiring(size)), 128, 128);
        match &outcome {
            Ok(found) => assert_eq!(*found, size),
            Err(why) => assert!(why.contains("sub-groups of"), "{why}"),
        }
        outcome.is_ok()
    };
    let kept = [1, 4, 8, 16, 32, 64, 128].map(is_kept);
    assert!(kept.contains(&true) && kept.contains(&false), "{kept:?}");
}

#[test]
fn a_last_group_may_be_smaller_only_where_the_source_allows_it() {
    let source = "kernel void k(global uint *sum) { atomic_add(sum, get_local_size(0)); }";
    for backend in &backends() {
        assert_eq!(word_of(&compiled(backend, "-cl-std=CL3.0", source), 11, 4), Ok(8 * 4 + 3 * 3));
        for flags in ["", "-cl-std=CL2.0 -cl-uniform-work-group-size"] {
            assert!(word_of(&compiled(backend, flags, source), 11, 4).unwrap_err().contains("does not divide"));
        }
    }
}

const FILLS: &str = "
    typedef float Sum __attribute__((aclspv_coop_mat(memory_scope_sub_group, 3, 5, ACLSPV_COOP_MAT_ACCUMULATOR)));
    typedef float Left __attribute__((aclspv_coop_mat(memory_scope_sub_group, 3, 7, ACLSPV_COOP_MAT_A)));
    typedef float Right __attribute__((aclspv_coop_mat(memory_scope_sub_group, 7, 5, ACLSPV_COOP_MAT_B)));
    kernel void k(global uint *out) {
        local float cells[15];
        if (get_sub_group_id() == 0) aclspv_coop_mat_store(cells, aclspv_coop_mat_mul_add((Left)2, (Right)3, (Sum)1), 0, 5);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) < 15) atomic_add(out, (uint)cells[get_local_id(0)]);
    }";

#[test]
fn matrices_of_any_shape_need_full_sub_groups() {
    for backend in &backends() {
        let program = compiled(backend, "", FILLS);
        assert_eq!(word_of(&program, 64, 64), Ok(15 * 43));
        assert!(word_of(&program, 17, 17).unwrap_err().contains("must be a multiple of"));
    }
}

#[test]
fn the_record_names_the_products_and_a_device_without_them_refuses() {
    let flags = "--target vulkan1.3 --enable cooperative-matrix";
    let program = compiled(&Backend::default(), flags, FILLS);
    let products = Vec::from_iter(program.reflection().matrix_products.iter().map(ToString::to_string));
    assert_eq!(products, ["float 3x7 times float 7x5 into float"]);
    assert_eq!(word_of(&program, 32, 32), Ok(15 * 43));
    if let Some(device) = vulkan() {
        assert!(word_of(&compiled(device, flags, FILLS), 64, 64).unwrap_err().contains("--disable cooperative-matrix"));
    }
}

#[test]
fn the_example_multiplies_matrices() {
    const M: usize = 32;
    const N: usize = 64;
    const K: usize = 48;
    let numbers = |count, step| Vec::from_iter((0..count).map(|at: usize| (at * step % 13) as f32 - 6.0));
    let (a, b) = (numbers(M * K, 5), numbers(K * N, 7));
    let wanted =
        Vec::from_iter((0..M * N).map(|at| (0..K).map(|k| a[at / N * K + k] * b[k * N + at % N]).sum::<f32>()));
    let halves = |floats: &[f32]| Vec::from_iter(floats.iter().map(|&float| f16::from_f32(float).to_bits()));

    let tiles = "-DTILE_M=32 -DTILE_N=32 -DPART_M=16 -DPART_N=32 -DSLAB=16";
    for (interpreter, units) in
        [(Interpreter::new().check(true), ""), (Interpreter::new(), "--enable cooperative-matrix")]
    {
        let program = compiled(
            &interpreter.into(),
            &format!("{tiles} {units}"),
            include_str!("../../examples/matrix_product.cl"),
        );
        let (a, b, mut c) = (halves(&a), halves(&b), vec![0u16; M * N]);
        let launch = Launch::new("product", [128, 1]).buffer(&mut c).input(&a).input(&b);
        program.run(launch.value(&(N as u32)).value(&(K as u32))).unwrap();
        assert_eq!(c, halves(&wanted));
    }
}
