//! What a host sees: names, the record, images, and the module that `run` tests.

use crate::hosts::{self, Form, Job};
use crate::support::Scratch;
use crate::{assert_no_wgsl, folder_with, wgsl};

fn kernels_named(names: &[&str]) -> String {
    names.iter().map(|name| format!("kernel void {name}(global int *p) {{ *p = min(*p, 3); }}\n")).collect()
}

#[test]
fn an_entry_point_keeps_its_name_or_the_record_gives_the_new_one() {
    let kept = ["sha256", "blur_3x3", "pass", "pass_1", "k", "k_1"];
    let others =
        ["loop", "select_", "a__b", "main", "vec2f", "vec3", "float4x4", "type_1", "bitcast", "u0", "template"];
    let source = kernels_named(&[&kept[..], &others].concat());
    wgsl("", &source);
    let folder = folder_with(&source);
    for (file, before) in [("k.wgsl", "fn "), ("k.metal", "kernel void "), ("k.hlsl", "void ")] {
        let record = hosts::compile(&folder, file, "").unwrap();
        let text = folder.read_text(file);
        for kernel in &record.kernels {
            let name = kernel.entry_point.as_ref().unwrap_or(&kernel.name);
            assert_eq!(text.matches(&format!("{before}{name}(")).count(), 1, "{name} in {file}");
            let is_reserved = kernel.name == "pass" && file != "k.metal";
            assert!(*name == kernel.name || is_reserved || !kept.contains(&&*kernel.name), "{name} in {file}");
        }
    }
    let record = hosts::compile(&folder, "k.glsl", "--entry sha256").unwrap();
    assert_eq!(record.kernels[0].entry_point.as_deref(), Some("main"));
}

#[test]
fn the_record_says_read_only_exactly_where_the_module_does() {
    let source = "kernel void k(global int *out, volatile global int *polled, global atomic_int *loaded,
                                global int *passed, global int *never) {
        global int *either = *polled ? passed : out;
        if (0) *never = 1;
        *out = *either + *never + atomic_load_explicit(loaded, memory_order_relaxed);
    }";
    let (text, record) =
        (wgsl("-cl-std=CL2.0", source), hosts::compile(&folder_with(source), "k.wgsl", "-cl-std=CL2.0"));
    let arguments = &record.unwrap().kernels[0].args;
    assert_eq!(Vec::from_iter(arguments.iter().map(|argument| argument.read_only)), [false, true, false, true, true]);
    for argument in arguments {
        let access = if argument.read_only { "" } else { ", read_write" };
        assert!(text.contains(&format!("var<storage{access}> {}:", argument.name)), "{text}");
    }
}

#[test]
fn exchanges_are_strong_and_volatile_words_are_atomic() {
    let source = "kernel void k(volatile global uint *p) { while (p[1]); p[2] = atomic_cmpxchg(p, 0, 1); }";
    assert!(wgsl("", source).contains(".exchanged"));
    assert!(folder_with(source).aclspv("compile k.cl --emit msl").success().contains(".exchanged ||"));
    let polls = "kernel void k(global float *p) { volatile local float flag; flag = *p; while (flag); }";
    assert!(wgsl("", polls).contains("atomicLoad"));
}

/// Reads an array of three layers of 2 by 1 texels, whose first channels count from 0.
fn read_layers(form: Form, expression: &str) -> Result<Vec<f32>, hosts::Failure> {
    let folder = folder_with(&format!(
        "constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
        kernel void k(global float *out, read_only image2d_array_t layers) {{ int i = get_global_id(0);
            out[i] = {expression}; }}"
    ));
    let texels = (0..24).flat_map(|channel| (channel as f32 / 4.0).to_le_bytes()).collect();
    let args = vec![vec![0; 12], texels];
    let job =
        Job { kernel: "k".into(), global: vec![3], local: vec![1], args, image_size: [2, 1, 3], ..Job::default() };
    let found = job.run(&folder, form)?;
    Ok(found[0].chunks(4).map(|bytes| f32::from_le_bytes(bytes.try_into().unwrap())).collect())
}

#[test]
fn image_arrays_are_read() {
    if !Form::Wgsl.can_run() {
        return;
    }
    let plain = "read_imagef(layers, (int4)(1, 0, i, 0)).x + 10 * get_image_width(layers)";
    for form in [Form::Wgsl, Form::Spirv] {
        assert_eq!(read_layers(form, plain), Ok(vec![21.0, 23.0, 25.0]));
    }
    let clamped = "read_imagef(layers, edge, (int4)(-1, 0, 4 * i - 3, 0)).x + 10 * get_image_array_size(layers)";
    assert_eq!(read_layers(Form::Wgsl, clamped), Ok(vec![30.0, 32.0, 34.0]));
    assert!(matches!(read_layers(Form::Spirv, clamped), Err(hosts::Failure::Refused(why)) if why.contains("k.cl:3:")));
}

#[test]
fn images_of_every_shape_and_type_compile() {
    for (shape, at) in [("1d", "int"), ("2d", "int2"), ("3d", "int4"), ("2d_array", "int4")] {
        for (texel, suffix) in [("float4", "f"), ("int4", "i"), ("uint4", "ui")] {
            let source = format!(
                "kernel void k(global {texel} *out, read_only image{shape}_t image, sampler_t sampler, {at} at) {{
                    *out = read_image{suffix}(image, sampler, at); }}"
            );
            wgsl("", &source);
        }
    }
    let twice = "kernel void k(global float4 *out, read_only image2d_t image) { out[0] = read_imagef(image, (int2)0);
        out[1] = as_float4(read_imagei(image, (int2)0)); }";
    assert_no_wgsl(twice, 2, "read as two types");
}

#[test]
fn a_vertex_and_fragment_pair_compiles() {
    let source = "aclspv_vertex kernel void place(aclspv_vertex_index int i, aclspv_in(0) int2 at, float scale,
                                                 aclspv_position float4 *position, aclspv_out(0) int *kind) {
        *position = (float4)(convert_float2(at / 2) * scale, 0.0f, 1.0f);
        *kind = i >> 1;
    }
    aclspv_fragment kernel void paint(aclspv_in(0) int kind, aclspv_front_facing bool is_front, aclspv_out(0) float4 *pixel) {
        *pixel = is_front ? kind : -kind;
    }";
    wgsl("", source);
    let vertex =
        |rest| format!("aclspv_vertex kernel void v(aclspv_position float4 *at, {rest} float *p) {{\n*p = 1; }}");
    assert_no_wgsl(&vertex("global"), 2, "vertex shaders that write to buffers");
    assert_no_wgsl(&vertex("aclspv_point_size"), 1, "points larger than a pixel");
}

#[test]
fn run_tests_the_module_that_compile_gives() {
    let folder = Scratch::new().with("k.cl", "kernel void k(global int *size) { *size = get_local_size(0); }");
    let run = |launch| folder.aclspv(&format!("run k.cl --target webgpu --arg zeros:1 {launch}"));
    for (launch, size) in [("--global 256", 64), ("--global 256 --local 8", 8), ("--global 256 --workgroup-size 4", 4)]
    {
        let finished = run(launch);
        assert!(finished.stdout.ends_with(&format!("= {size}\n")) && finished.stderr.is_empty(), "{finished:?}");
    }
    assert!(run("--global 10").stderr.contains("compile --workgroup-size 10,1,1"));
}

#[test]
fn a_module_for_another_target_is_never_translated_wrongly() {
    let source = "kernel void k(global int *p) { *p /= 2 * p[1]; }";
    assert!(wgsl("--target vulkan1.3", source).contains("bitcast<i32>"));
    let folder = folder_with(source);
    for (flags, why) in [("", "leaves its work-group size"), ("--workgroup-size 1", "OpSDiv")] {
        folder.aclspv(&format!("compile k.cl --target vulkan1.1 --memory-model glsl450 {flags}")).success();
        folder.aclspv("compile k.spv --emit wgsl").assert_failure(1, why);
    }
}

#[test]
fn values_and_constants_have_the_names_of_the_source() {
    let text = wgsl(
        "",
        "kernel void k(global float *prices, local float *shared, int count) {
            float total = 0, discount = prices[0] * 0.5f;
            for (int item = get_global_id(0); item < count; item++) total += prices[item] - discount;
            shared[count] = total;
            barrier(CLK_LOCAL_MEM_FENCE);
            *prices = *shared;
        }",
    );
    for part in
        ["let discount = ", "var total: f32;", "var item: u32;", "prices.words[item", "array<f32, shared_count>"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn a_local_argument_has_its_share_or_what_the_options_say() {
    let folder = folder_with(
        "kernel void k(global int *p, local int *a, local int *b) { a[*p] = b[p[1]] = 5; barrier(1); *p = *a + *b; }",
    );
    let sizes = |file, flags| {
        let record = hosts::compile(&folder, file, flags).unwrap();
        Vec::from_iter(record.kernels[0].args[1..].iter().map(|argument| argument.size_limit))
    };
    assert_eq!(sizes("k.spv", ""), [Some(8176); 2]);
    assert_eq!(sizes("k.hlsl", "--local-memory a=100 --local-memory 32"), [Some(112), Some(32)]);
    assert_eq!(sizes("k.wgsl", "--local-memory b=64"), [None, Some(64)]);
    let run = |sizes| folder.aclspv(&format!("run k.cl --target webgpu --global 1 --local 1 --arg 0,0 {sizes}"));
    assert!(run("--arg local:8176 --arg local:4").success().contains("10 0"));
    run("--arg local:8177 --arg local:4").assert_failure(1, "--local-memory a=8177");
}

#[test]
fn halves_and_sub_groups_are_features() {
    let source = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void k(global half *h, global long *sums, half gain) {
            int id = get_global_id(0);
            h[id] = fma(h[id], gain, 0.5h) + sqrt(gain) + (half)id;
            sums[id] = sub_group_reduce_add(sums[id]) + sub_group_reduce_min(id) + sub_group_broadcast(id, 0);
        }";
    let text = wgsl("-cl-std=CL2.0 --enable float16,subgroups", source);
    assert!(text.contains("enable f16;") && text.contains("enable subgroups;"));
}
