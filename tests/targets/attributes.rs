//! The attributes of aclspv's dialect of OpenCL C.

use crate::{arguments, assembly, assert_refused, compile, on_every_backend, record, support};
use aclspv::run::Launch;
use serde_json::json;

#[test]
fn a_specialisation_constant_takes_its_type_and_default_from_its_first_use() {
    let source = "kernel void k(global float *out) {
        aclspv_specid(7) float gain = 1.5f;
        aclspv_specid(7) float again = 100.0f;
        aclspv_specid(9) long wide = -1;
        __attribute__((annotate(\"aclspv_specid( 0xFFFFFFFF )\"))) int plain = 3;
        *out = gain + again + (wide >> 32) + plain;
    }";
    assembly("", source).has("SpecId 7").has("OpSpecConstant %float 1.5").lacks("4294967295");
    let float = json!({"kind": "number", "class": "float", "size": 4, "lanes": 1});
    let gain = json!({"id": 7, "name": "gain", "type": "float", "size": 4, "data_type": float});
    assert_eq!(record("", source)["spec_constants"][0], gain);
    on_every_backend("", source, |program| {
        let mut out = [0f32; 2];
        program.run(Launch::new("k", [1]).buffer(&mut out[..1])).unwrap();
        program
            .run(Launch::new("k", [1]).buffer(&mut out[1..]).spec(7, 4f32.to_bits().into()).spec(9, 20 << 32))
            .unwrap();
        assert_eq!(out, [5.0, 31.0]);
    });
}

#[test]
fn a_specialisation_constant_sizes_local_and_private_arrays() {
    let source = "kernel void k(global int *out) {
        aclspv_specid(0) int length = 2;
        aclspv_specid(0) local short2 shared[2];
        aclspv_specid(0) long own[2];
        for (int i = 0; i < length; i++) own[i] = shared[i].y = i + 1;
        for (int i = 0; i < length; i++) *out += ((local short *)shared)[2 * i + 1] * ((int *)own)[2 * i];
    }";
    on_every_backend("", source, |program| {
        let mut out = [0; 2];
        program.run(Launch::new("k", [1]).buffer(&mut out[..1])).unwrap();
        program.run(Launch::new("k", [1]).buffer(&mut out[1..]).spec(0, 10)).unwrap();
        assert_eq!(out, [5, 385]);
    });
}

#[test]
fn a_specialisation_constant_is_refused_or_ignored_where_it_cannot_apply() {
    assert_refused("", "kernel void k(global int *out) {\n aclspv_specid(1) int n;\n *out = n; }", 2, &["default"]);
    assert_refused(
        "",
        "kernel void k(global int2 *out) {\n aclspv_specid(1) int2 n = 1;\n *out = n; }",
        2,
        &["integer or a float"],
    );
    assert_refused("", "struct S {\n aclspv_specid(1) int list[4]; };", 2, &["member"]);
    assert_refused("", "kernel void k() { aclspv_specid(1) int a[4];\n enum { SIZE = sizeof a }; }", 2, &["constant"]);
    for ignored in ["enum { N aclspv_specid(1) = 4 };", "aclspv_specid(1) constant int N = 4;"] {
        let module = compile("", &format!("{ignored} kernel void k(global int *out) {{ *out = N; }}"));
        assert!(module.reflection().spec_constants.is_empty() && module.warnings()[0].message.contains("ignored"));
    }
}

#[test]
fn an_attribute_stands_before_the_type_after_the_star_or_after_the_name() {
    let source = "kernel void k(aclspv_set(1) global int *a, global int *aclspv_set(2) b, global int *c aclspv_set(3),
        global int *out) { *out = *a + *b + *c; }";
    assert_eq!(arguments("", source, &["set"]), ["1", "2", "3", "0"]);
    assembly("", source).has("%c DescriptorSet 3");
    assert_eq!(arguments("--target opengl4.5", source, &["set", "binding"]), ["0 0", "0 1", "0 2", "0 3"]);
    on_every_backend("", source, |program| {
        let mut out = [0];
        program.run(Launch::new("k", [1]).input(&[1]).input(&[20]).input(&[300]).buffer(&mut out)).unwrap();
        assert_eq!(out, [321]);
    });
}

#[test]
fn each_kernel_has_its_own_work_group_size() {
    let source = "__attribute__((noinline)) void report(global uint *out) { *out = get_local_size(0) * 10 + get_local_size(1); }
        kernel aclspv_wrkgroup_size(2, 3, 1) void a(global uint *out) { if (get_global_linear_id() == 0) report(out); }
        kernel __attribute__((reqd_work_group_size(4, 1, 1))) void b(global uint *out) { if (get_global_linear_id() == 0) report(out); }
        kernel __attribute__((annotate(\"reqd_work_group_size(1, 2, 1)\"))) void c(global uint *out) { if (get_global_linear_id() == 0) report(out); }
        kernel void open(global uint *out) { if (get_global_linear_id() == 0) report(out); }";
    let has_ids = |flags| record(flags, source)["kernels"][0]["workgroup_size_spec_ids"].is_array();
    assert_eq!([has_ids("-cl-std=CL2.0"), has_ids("-cl-std=CL2.0 --target vulkan1.2")], [false, true]);
    assert_eq!(
        record("-cl-std=CL2.0 --workgroup-size 8,1,1", source)["kernels"][3]["workgroup_size"],
        json!([8, 1, 1])
    );
    for flags in ["-cl-std=CL2.0", "-cl-std=CL2.0 --target vulkan1.2"] {
        on_every_backend(flags, source, |program| {
            for (kernel, size) in [("a", [2, 3]), ("b", [4, 1]), ("c", [1, 2]), ("open", [3, 2])] {
                let mut out = [0];
                program.run(Launch::new(kernel, size).local_size(size).buffer(&mut out)).unwrap();
                assert_eq!(out, [size[0] * 10 + size[1]]);
            }
        });
    }
    assembly("", "aclspv_vertex aclspv_wrkgroup_size(2, 2, 2) kernel void k() {}").lacks("LocalSize");
}

#[test]
fn three_execution_models_work_and_the_others_are_refused() {
    for (number, model) in [(0, "Vertex"), (4, "Fragment"), (5, "GLCompute")] {
        let source = format!("kernel __attribute__((annotate(\"aclspv_execmodel( {number} )\"))) void k() {{}}");
        assembly("", &source).has(&format!("OpEntryPoint {model}"));
    }
    for number in [1, 2, 3, 6, 5313] {
        assert_refused("", &format!("kernel aclspv_execmodel({number}) void k() {{}}"), 1, &["execution model"]);
    }
}

#[test]
fn what_one_stage_alone_can_do_is_refused_in_the_others() {
    let vertex =
        |code| format!("aclspv_vertex kernel void k(aclspv_in(0) float x, aclspv_out(0) float *y) {{\n {code}; }}");
    assert_refused("", &vertex("*y = aclspv_dfdx(x)"), 2, &["derivative", "fragment", "'k' is a vertex"]);
    assert_refused("", &vertex("*y = get_local_id(0)"), 2, &["work-item function", "compute"]);
    assert_refused("", "kernel void k(global int *p) {\n if (*p) aclspv_discard(); }", 2, &["discard", "fragment"]);
}

#[test]
fn storage_classes_move_parameters() {
    let source =
        "kernel void k(aclspv_storage_class(12) constant int *stored, aclspv_storage_class(2) global const int *table,
            aclspv_storage_class(9) int pushed, aclspv_storage_class(2) int uniform, global int *out) {
        aclspv_storage_class(4) int shared[2];
        aclspv_storage_class(6) int own = stored[1];
        aclspv_storage_class(7) int automatic = table[5];
        shared[get_local_id(0)] = own + automatic + pushed + uniform + get_local_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_local_id(0)] = shared[1 - get_local_id(0)];
    }";
    let kinds = ["storage_buffer 0", "uniform_buffer 1", "push_constant", "uniform_value 3", "storage_buffer 2"];
    assert_eq!(arguments("", source, &["kind", "binding"]), kinds);
    on_every_backend("", source, |program| {
        let mut out = [0; 2];
        let launch = Launch::new("k", [2]).local_size([2]).input(&[0, 10]).input(&[0, 0, 0, 0, 0, 200]);
        program.run(launch.value(&3000).value(&40000).buffer(&mut out)).unwrap();
        assert_eq!(out, [43211, 43210]);
    });
    let image = "kernel void k(aclspv_storage_class(0) read_only image2d_t image, global int *out) { *out = get_image_width(image); }";
    assembly("", image).has("OpTypePointer UniformConstant");
    for class in [5, 8, 10, 11, 5349] {
        assert_refused(
            "",
            &format!("kernel void k(\naclspv_storage_class({class}) global int *p) {{}}"),
            2,
            &["storage class"],
        );
    }
}

#[test]
fn inputs_and_outputs_have_locations() {
    let source = "aclspv_fragment kernel void k(aclspv_storage_class(1) float4 color, aclspv_in(3) int2 tag,
        aclspv_storage_class(3) float4 *pixel, aclspv_out(1) global int *id, aclspv_frag_depth float *depth) {
        *pixel = color; *id = tag.y; *depth = 0.5f;
    }";
    let places = ["input 0", "input 3", "output 0", "output 1", "output null 22"];
    assert_eq!(arguments("", source, &["kind", "location", "builtin"]), places);
    let module = assembly("", source);
    module
        .has("%tag Location 3")
        .has("OpTypePointer Input %v2int")
        .has("OpTypePointer Output %int")
        .has("DepthReplacing");
    assert_eq!(module.0.matches(" Flat").count(), 1);
}

#[test]
fn two_inputs_or_two_outputs_at_one_location_are_both_named() {
    let stage = |parameters| format!("aclspv_vertex kernel void k({parameters}) {{}}");
    assert_refused("", &stage("aclspv_in(2) float first,\naclspv_in(2) float second"), 2, &["first", "second"]);
    assert_refused(
        "",
        &stage("aclspv_out(0) float *first,\naclspv_storage_class(3) float *second"),
        2,
        &["first", "second"],
    );
}

#[test]
fn arguments_of_attributes_are_decimal_words() {
    for argument in ["0x1", "-1", "1.0", "4294967296", "one", "1 + 1", "", "1, 2"] {
        for name in ["set", "location", "storage_class"] {
            let attribute = format!("__attribute__((annotate(\"aclspv_{name}({argument})\")))");
            assert_refused("", &format!("kernel void k(\n{attribute} global int *p) {{}}"), 2, &[name]);
        }
        for name in ["execmodel", "wrkgroup_size"] {
            let attribute = format!("__attribute__((annotate(\"aclspv_{name}({argument})\")))");
            assert_refused("", &format!("kernel\n{attribute} void k() {{}}"), 2, &[name]);
        }
    }
}

#[test]
fn no_block_needs_a_relaxed_layout() {
    let source = "typedef struct __attribute__((packed)) { char tag; float3 at; double weight; } Item;
        kernel void k(global Item *out, constant Item *in, char c, float4 v, Item item) { out[c] = *in; out->at = v.xyz + item.at; }";
    for flags in ["--target vulkan1.1", "--target opengl4.5"] {
        // Each block is one array, at offset 0 and with a stride that is its element's alignment.
        let module = assembly(flags, source);
        assert!(
            module
                .all("OpMemberDecorate")
                .iter()
                .all(|member| !member.contains("Offset") || member.ends_with(" 0 Offset 0")),
            "{}",
            module.0
        );
        assert!(module.all("ArrayStride").iter().all(|stride| stride.parse::<u32>().unwrap().is_power_of_two()));
        module.lacks("OpTypeRuntimeArray %v3");
    }
}

#[test]
fn what_is_not_offered_is_refused_by_name() {
    for model in ["opencl", "simple"] {
        let finished =
            support::Scratch::new().with("k.cl", "").aclspv(&format!("compile k.cl -o k.spv --memory-model {model}"));
        finished.assert_failure(2, &format!("the memory model '{model}' is not offered"));
    }
    assert_refused("", "class S { int member; };", 1, &["classes"]);
}
