//! Where each sort of argument goes.

use crate::{arguments, assembly, assert_refused, on_every_backend, record};
use aclspv::run::Launch;
use serde_json::json;

const PLACE: &[&str] = &["kind", "set", "binding", "offset", "size"];

#[test]
fn kernels_are_compute_entry_points_and_other_functions_are_not() {
    let source = "int one(void) { return 1; }
        kernel void first(global int *out) { *out = one(); }
        __kernel void second(global int *out) { first(out); *out += 10; }";
    let module = assembly("-O0", source);
    let entries: Vec<_> =
        module.all("OpEntryPoint GLCompute").iter().filter_map(|entry| entry.split('"').nth(1)).collect();
    assert_eq!(entries, ["first", "second"]);
    on_every_backend("-O0", source, |program| {
        let mut out = [0];
        program.run(Launch::new("second", [1]).buffer(&mut out)).unwrap();
        assert_eq!(out, [11]);
    });
}

#[test]
fn a_source_without_kernels_gives_a_valid_module_and_an_empty_record() {
    assert_eq!(record("", "int unused(void) { return 1; }")["kernels"], json!([]));
    assembly("", "").has("OpEntryPoint GLCompute");
}

#[test]
fn bindings_count_from_left_to_right_across_sets_whether_used_or_not() {
    let source = "kernel void k(global int *unused, int n, aclspv_set(2) constant int *table, local int *scratch,
        aclspv_set(1) global int *in, global int *out) { *out = table[n] + *in; }";
    let places = [
        "storage_buffer 0 0",
        "push_constant 0 4",
        "uniform_buffer 2 1",
        "workgroup",
        "storage_buffer 1 2",
        "storage_buffer 0 3",
    ];
    assert_eq!(arguments("", source, PLACE), places);
    on_every_backend("", source, |program| {
        let mut out = [0];
        let launch = Launch::new("k", [1]).input(&[0]).value(&1).input(&[5, 70]).local_memory(4).input(&[3]);
        program.run(launch.buffer(&mut out)).unwrap();
        assert_eq!(out, [73]);
    });
}

#[test]
fn values_are_push_constants_each_at_a_multiple_of_four_bytes() {
    let source = "typedef struct { char tag; short list[3]; } Pack;
        kernel void k(global float *out, char c, float4 v, short s, long l, Pack p, uchar3 u) {
            out[get_global_id(0)] = c + v.w + s + (l >> 32) + p.list[get_global_id(0)] + u.z;
        }";
    assert_eq!(arguments("", source, &["offset", "size"])[1..], ["0 1", "4 16", "20 2", "24 8", "32 8", "40 4"]);
    assert_eq!(record("", source)["kernels"][0]["push_constant_size"], 44);
    on_every_backend("", source, |program| {
        let mut out = [0f32; 3];
        let launch = Launch::new("k", [3]).buffer(&mut out).value(&-1i8).value(&[0.0f32, 0.0, 0.0, 0.5]).value(&-20i16);
        program.run(launch.value(&(300i64 << 32)).value(&[0i16, 1000, 2000, 3000]).value(&[0u8, 0, 200, 0])).unwrap();
        assert_eq!(out, [1479.5, 2479.5, 3479.5]);
    });
}

#[test]
fn values_past_the_limit_go_into_one_uniform_buffer_after_the_other_bindings() {
    let kernel = |count| {
        format!(
            "typedef struct {{ float4 rows[{count}]; }} Table;
            kernel void k(int row, Table table, global float4 *out) {{ *out = table.rows[row]; }}"
        )
    };
    assert_eq!(arguments("", &kernel(7), PLACE), ["push_constant 0 4", "push_constant 4 112", "storage_buffer 0 0"]);
    assert_eq!(
        arguments("", &kernel(8), PLACE),
        ["uniform_value 0 1 0 4", "uniform_value 0 1 4 128", "storage_buffer 0 0"]
    );
    on_every_backend("", &kernel(8), |program| {
        let (table, mut out): ([f32; 32], _) = (std::array::from_fn(|index| index as f32), [0f32; 4]);
        program.run(Launch::new("k", [1]).value(&7).value(&table).buffer(&mut out)).unwrap();
        assert_eq!(out, [28.0, 29.0, 30.0, 31.0]);
    });
    assert_refused("", &kernel(4096), 2, &["65540 bytes", "65536"]);
}

#[test]
fn every_view_of_a_global_buffer_reads_the_same_bytes() {
    let source = "void mark(global uchar *bytes) { bytes[5] = 0xAB; }
        kernel void k(global uint *words) {
            mark((global uchar *)words);
            words[4] = (*(global uint4 *)words).y + ((global ushort *)words)[1] + (*(global ulong *)words >> 40);
        }";
    assembly("", source).has("OpTypePointer StorageBuffer").has("OpDecorate %words Aliased");
    on_every_backend("", source, |program| {
        let mut words = [0x7_0000u32, 0x11, 0, 0, 0];
        program.run(Launch::new("k", [1]).buffer(&mut words)).unwrap();
        assert_eq!(words[4], 0xAB11 + 7 + 0xAB);
    });
    assert_refused("", "global int counter;\nkernel void k(global int *out) { *out = counter; }", 1, &[]);
}

#[test]
fn one_buffer_may_be_passed_twice_unless_it_is_restricted() {
    let kernel = |qualifier| {
        format!(
            "kernel void k(global int *{qualifier} out, global int *{qualifier} in) {{ out[0] = in[0] + 1; out[1] = in[0]; }}"
        )
    };
    assembly("", &kernel("")).has("%out Aliased").has("%in Aliased").lacks("NonWritable").lacks("Restrict");
    let restricted = assembly("", &kernel("restrict"));
    restricted.has("%in Restrict").has(" 0 NonWritable").lacks("Aliased");
    assert_ne!(restricted.all("%in = OpVariable"), restricted.all("%out = OpVariable"));
    on_every_backend("", &kernel(""), |program| {
        let mut data = [5, 0];
        program.run(Launch::new("k", [1]).buffer(&mut data).same_as(0)).unwrap();
        assert_eq!(data, [6, 6]);
    });
}

#[test]
fn a_kernel_that_writes_last_reads_through_the_read_only_cache() {
    let source = "kernel void k(global int *out, global int *in) { out[0] = in[0] + in[2]; }";
    assembly("", source).has(" 0 NonWritable").has("%in Aliased").lacks("Restrict");
    on_every_backend("", source, |program| {
        let mut data = [5, 0, 2];
        program.run(Launch::new("k", [1]).buffer(&mut data).same_as(0)).unwrap();
        assert_eq!(data, [7, 0, 2]);
    });
}

#[test]
fn a_buffer_may_be_null() {
    let source = "int first(global int *p) { return p ? *p : -1; }
        kernel void k(global int *out, global int *a, global int *b) { out[0] = first(a); out[1] = first(b); }";
    on_every_backend("", source, |program| {
        let mut out = [0; 2];
        program.run(Launch::new("k", [1]).buffer(&mut out).null().input(&[9])).unwrap();
        assert_eq!(out, [-1, 9]);
    });
    for test in ["(size_t)a == 0", "a == b", "a == none"] {
        let parameters = "global int *out, global int *a, global int *b";
        let source = format!("kernel void k({parameters}) {{ global int *none = 0; *out = {test}; }}");
        on_every_backend("", &source, |program| {
            let mut out = [0];
            program.run(Launch::new("k", [1]).buffer(&mut out).null().null()).unwrap();
            assert_eq!(out, [1], "{test}");
        });
    }
}

#[test]
fn local_memory_is_words_that_the_source_or_the_host_sizes() {
    let source = "kernel void k(global uint *out, local char *bytes) {
        local ushort fixed[3];
        size_t i = get_local_id(0);
        bytes[i] = i + 1;
        if (i < 3) fixed[i] = 0x100 << i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = ((local uint *)bytes)[0] + bytes[5] + ((local uchar *)fixed)[5];
    }";
    let kernel = &record("", source)["kernels"][0];
    assert_eq!((&kernel["args"][1]["kind"], &kernel["workgroup_memory_size"]), (&json!("workgroup"), &json!(6)));
    assert_eq!(assembly("", source).all("Binding"), ["0"]);
    on_every_backend("", source, |program| {
        let mut out = [0u32; 6];
        program.run(Launch::new("k", [6]).local_size([6]).buffer(&mut out).local_memory(6)).unwrap();
        assert_eq!(out, [0x0403_0201 + 6 + 4; 6]);
    });
}

#[test]
fn a_constant_argument_is_a_uniform_buffer_of_vectors_and_other_constants_are_data() {
    let source = "constant short steps[] = {100, 200, 300};
        kernel void k(global int *out, constant uchar *table) { size_t i = get_global_id(0); out[i] = table[7 * i + 3] + steps[i]; }";
    assert_eq!(arguments("", source, &["kind", "max_size"])[1], "uniform_buffer 65536");
    assembly("", source).has("OpTypeArray %v4uint %uint_4096").has("ArrayStride 16").has("OpConstantComposite");
    assert_eq!(arguments("--constant-args storage", source, &["kind", "read_only"])[1], "storage_buffer true");
    for flags in ["", "--constant-args storage"] {
        on_every_backend(flags, source, |program| {
            let (table, mut out): ([u8; 18], _) = (std::array::from_fn(|index| index as u8), [0; 3]);
            program.run(Launch::new("k", [3]).buffer(&mut out).input(&table)).unwrap();
            assert_eq!(out, [103, 210, 317]);
        });
    }
}

#[test]
fn a_table_may_be_longer_than_one_instruction() {
    let source = "constant uint table[70000] = {[3] = 5, [40000] = 6};
        kernel void k(global uint *io) { io[get_global_id(0)] = table[io[get_global_id(0)]]; }";
    let program =
        aclspv::run::Backend::from(aclspv::run::Interpreter::new()).load(&crate::compile("", source)).unwrap();
    let mut io = [3, 40000, 69999];
    program.run(Launch::new("k", [3]).local_size([1]).buffer(&mut io)).unwrap();
    assert_eq!(io, [5, 6, 0]);
}

#[test]
fn the_compilers_ids_are_the_lowest_that_the_source_leaves_and_null_where_unneeded() {
    let source = "kernel void k(global int *out, local int *scratch) {
            aclspv_specid(1) int bias = 2;
            out[get_global_id(0)] = get_work_dim() + bias;
        }
        kernel aclspv_wrkgroup_size(1, 1, 1) void plain(global int *out) { *out = 0; }";
    let [k, plain] = [0, 1].map(|index| record("", source)["kernels"][index].clone());
    let fields = ["workgroup_size_spec_ids", "global_offset_spec_ids", "work_dim_spec_id"];
    assert_eq!(json!([fields.map(|field| &k[field]), k["args"][1]["spec_id"]]), json!([[[0, 2, 3], [4, 5, 6], 7], 8]));
    assert!(fields.iter().all(|&field| plain[field].is_null()));
}
