//! What a module declares for each target, and what a target refuses.

use crate::support;
use crate::{arguments, assembly, assert_refused, compile, on_every_backend, record};
use aclspv::run::Launch;
use serde_json::json;

const COPY: &str = "kernel void k(global int *p) { p[0] = p[1]; }";
const MIXED: &str =
    "kernel aclspv_wrkgroup_size(4, 1, 1) void k(global uchar *out, constant short *table, float gain) {
    local int shared[4];
    size_t i = get_local_id(0);
    shared[i] = mul_hi(table[i], (short)0x4000) + mul_hi((uint)table[i], 0x80000000u) + isnan(gain);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = gain * shared[3 - i];
}";

#[test]
fn a_module_has_only_the_capabilities_that_it_uses() {
    let capabilities = |flags, source| assembly(flags, source).all("OpCapability").join(" ");
    assert_eq!(capabilities("", COPY), "Shader VulkanMemoryModel");
    assert_eq!(capabilities("--memory-model glsl450", COPY), "Shader");
    assert_eq!(capabilities("--target opengl4.5", COPY), "Shader");
    assert_eq!(
        capabilities("--addressing physical", COPY),
        "Shader Int64 VulkanMemoryModel PhysicalStorageBufferAddresses"
    );
    let bytes = "kernel void k(global uchar *p, global uint *q) { *q = *p; }";
    assert_eq!(capabilities("--memory-model glsl450", bytes), "Shader StorageBuffer8BitAccess");
    let dead = "kernel void k(global int *p) { double unused = p[0] * 0.5; p[0] = 1; }";
    assert_eq!(capabilities("", dead), "Shader VulkanMemoryModel");
}

#[test]
fn the_record_lists_the_features_that_the_module_uses() {
    assert_eq!(record("", COPY)["features"], json!([]));
    let source = "kernel void k(global double *d, global ulong *n) { *d += atom_inc(n) + get_sub_group_id(); }";
    assert_eq!(record("", source)["features"], json!(["int64", "float64", "subgroups", "int64-atomics"]));
}

#[test]
fn the_storage_buffer_extension_is_declared_when_one_is_bound() {
    const EXTENSION: &str = "SPV_KHR_storage_buffer_storage_class";
    assembly("", COPY).has(EXTENSION);
    assembly("", "kernel void k(int n) {}").lacks(EXTENSION);
    assembly("--target opengl4.5", COPY).lacks(EXTENSION).has("BufferBlock").has("OpTypePointer Uniform");
}

#[test]
fn every_target_gives_the_same_answer_in_its_own_version() {
    for (flags, minor) in
        [("vulkan1.1", 3), ("vulkan1.1 --memory-model glsl450", 3), ("vulkan1.2", 5), ("vulkan1.3", 6), ("webgpu", 3)]
    {
        let flags = format!("--target {flags}");
        assert_eq!(compile(&flags, MIXED).words()[1], 0x1_0000 | minor << 8);
        on_every_backend(&flags, MIXED, |program| {
            let mut out = [0u8; 4];
            program.run(Launch::new("k", [4]).buffer(&mut out).input(&[4i16, 8, 40, 100]).value(&2f32)).unwrap();
            assert_eq!(out, [150, 60, 12, 6]);
        });
    }
    assert_eq!(compile("--target opengl4.5", MIXED).words()[1], 0x1_0000);
}

#[test]
fn narrow_types_may_be_stored_without_being_computed_with() {
    let source = "kernel void k(global char *c, global ushort *s) { c[1] = c[0] / s[0]; c[2] = -3; s[1] = 0xBEEF; }";
    for disabled in ["int8,int16", "storage8,storage16", "int8,int16,storage8,storage16"] {
        let flags = format!("--disable {disabled}");
        let features = record(&flags, source)["features"].to_string();
        assert!(disabled.split(',').all(|feature| !features.contains(feature)), "{features}");
        on_every_backend(&flags, source, |program| {
            let (mut c, mut s) = ([-100i8, 0, 0, 9], [7u16, 0]);
            program.run(Launch::new("k", [1]).buffer(&mut c).buffer(&mut s)).unwrap();
            assert_eq!((c, s), ([-100, -14, -3, 9], [7, 0xBEEF]));
        });
    }
}

#[test]
fn an_absent_feature_is_refused_at_its_line() {
    let kernel = |code| format!("kernel void k(global int *p) {{\n{code}; }}");
    assert_refused("--disable float64", &kernel("*p = (double)*p * *p"), 2, &["double"]);
    assert_refused("--disable int64", &kernel("atom_inc((global ulong *)p)"), 2, &["'int64'"]);
    assert_refused("--disable subgroups", &kernel("*p = get_sub_group_id()"), 2, &["sub"]);
    assert_refused("--disable int64-atomics", &kernel("atom_inc((global ulong *)p)"), 2, &["atomics"]);
}

#[test]
fn physical_pointers_are_addresses_among_the_values() {
    let source = "typedef struct Node { global struct Node *next; int value; } Node;
        kernel void k(int count, global Node *nodes, global int *sum) {
            for (int i = 0; i < count; i++) nodes[i] = (Node){i ? nodes + i - 1 : 0, 1 << i};
            for (global Node *node = nodes + count - 1; node; node = node->next) atomic_add(sum, node->value);
        }";
    let places = ["push_constant 0", "pointer_push_constant 4", "pointer_push_constant 12"];
    assert_eq!(arguments("--addressing physical", source, &["kind", "offset"]), places);
    for flags in ["--addressing physical", "--addressing physical --target vulkan1.1 --memory-model glsl450"] {
        on_every_backend(flags, source, |program| {
            let (mut nodes, mut sum) = ([0u64; 8], [0]);
            program.run(Launch::new("k", [1]).value(&4).buffer(&mut nodes).buffer(&mut sum)).unwrap();
            assert_eq!(sum, [15]);
        });
    }
}

const NON_FINITE: &str = "constant float edges[] = {1, INFINITY, NAN};
kernel void k(global float *io) { float x = io[get_global_id(0)]; io[get_global_id(0)] = x < 0 ? -INFINITY : edges[(int)x]; }";

#[test]
fn the_web_has_infinities_though_it_has_no_constants_for_them() {
    support::assert_maps(
        "--target webgpu --workgroup-size 1",
        NON_FINITE,
        &[-1f32, 0.0, 1.0],
        &[f32::NEG_INFINITY, 1.0, f32::INFINITY],
    );
}

#[test]
#[cfg(feature = "naga")]
fn naga_turns_modules_for_the_web_into_wgsl() {
    for source in [MIXED, NON_FINITE] {
        let folder = support::Scratch::new().with("k.cl", crate::with_header(source));
        assert!(folder.aclspv("compile k.cl --target webgpu --emit wgsl -o -").success().contains("@compute"));
    }
}

#[test]
fn a_launch_of_more_groups_than_the_web_takes_is_split() {
    let source =
        "kernel void k(global uint *last) { if (get_group_id(0) == get_num_groups(0) - 1) *last = get_global_id(0); }";
    let Some(vulkan) = support::vulkan() else { return };
    let (program, mut last) = (vulkan.load(&compile("--target webgpu --workgroup-size 1", source)).unwrap(), [0]);
    program.run(Launch::new("k", [70_000]).buffer(&mut last)).unwrap();
    assert_eq!(last, [69_999]);
}

#[test]
fn on_the_web_a_buffer_that_is_only_read_says_so() {
    let source = "kernel void k(global int *out, global int *in) { *out = *in; }";
    assembly("--target webgpu", source).has("%in NonWritable").lacks("%out NonWritable");
}

#[test]
fn on_the_web_an_atomic_takes_a_value_out_of_a_loop() {
    let source = "kernel void k(global uint *p) { uint v = p[0]; do v *= 3; while (v < 100); atomic_or(p + 1, v); }";
    on_every_backend("--target webgpu --workgroup-size 1", source, |program| {
        let mut words = [2, 1];
        program.run(Launch::new("k", [1]).buffer(&mut words)).unwrap();
        assert_eq!(words, [2, 163]);
    });
}

#[test]
fn what_the_web_lacks_is_refused_by_name() {
    let refused = |source, line, what| assert_refused("--target webgpu", source, line, &[what]);
    refused("kernel void k(global long *p) {\n atom_inc(p); }", 2, "int64-atomics");
    refused("kernel void k(write_only image1d_buffer_t i) {\n write_imagef(i, 0, (float4)0); }", 2, "image buffers");
    refused(
        "kernel void k(global int *p) { aclspv_specid(0) local int a[2];\n a[*p] = 1; *p = a[0]; }",
        2,
        "specialisation constant",
    );
    assert_eq!(record("--target webgpu", COPY)["kernels"][0]["workgroup_size"], json!([64, 1, 1]));
}
