//! Writable images, samplers, and pairs of shaders in every language.

use crate::hosts::{self, Form, Job};
use crate::support::{Scratch, has_tool};
use crate::{assert_no_wgsl, folder_with, wgsl};
use aclspv::reflection::{Binding, NumberClass, Reflection};

const PAIR: &str = "
    aclspv_vertex kernel void place(aclspv_in(0) float2 at, aclspv_position float4 *position,
                                    aclspv_out(0) float2 *unread, aclspv_out(1) float2 *uv) {
        *position = (float4)(at, 0.0f, 1.0f);
        *unread = *uv = at / 2;
    }
    aclspv_fragment kernel void paint(aclspv_in(1) float2 uv, read_only image2d_t sampled, read_only image2d_t fetched,
                                      float gain, aclspv_out(0) float4 *pixel) {
        *pixel = gain * read_imagef(fetched, (int2)0);
        if (uv.x > 0) *pixel += aclspv_sample(sampled, uv);
    }";

#[test]
fn an_image_is_written_in_wgpu() {
    let folder = folder_with(
        "kernel void k(write_only image2d_array_t ramp) { int4 at = (int4)(get_global_id(0), 0, get_global_id(1), 0);
            write_imagef(ramp, at, (float4)(at.x, -at.z, get_image_width(ramp), get_image_channel_order(ramp) == CLK_RGBA)); }",
    );
    let (global, local, args) = (vec![2, 2], vec![1, 1], vec![vec![0; 64]]);
    let job = Job { kernel: "k".into(), global, local, args, image_size: [2, 1, 2], ..Job::default() };
    let wanted = [[0f32, 0., 2., 1.], [1., 0., 2., 1.], [0., -1., 2., 1.], [1., -1., 2., 1.]];
    for form in [Form::Wgsl, Form::Spirv].into_iter().filter(|form| form.can_run()) {
        assert_eq!(job.run(&folder, form).unwrap()[0], bytemuck::bytes_of(&wanted));
    }
}

#[test]
fn a_writable_image_has_the_format_that_is_asked_for_or_the_widest() {
    let source = "kernel void k(write_only image1d_t a, write_only image3d_t b, read_write image2d_t c) {
        write_imagef(a, 0, (float4)1);
        write_imagei(b, (int4)0, (int4)-1);
        write_imageui(c, (int2)get_local_id(0), (uint4)7);
        barrier(CLK_IMAGE_MEM_FENCE);
        write_imageui(c, (int2)(get_local_id(0), 70), read_imageui(c, (int2)1));
    }";
    let flags = "-cl-std=CL2.0 --image-format a=rg32float";
    assert!(wgsl(flags, source).contains("textureBarrier"));
    let record = hosts::compile(&folder_with(source), "k.wgsl", flags).unwrap();
    let images =
        record.kernels[0].args.iter().map(|image| (image.image_format.as_deref().unwrap(), image.texel_class.unwrap()));
    use NumberClass::*;
    assert_eq!(Vec::from_iter(images), [("rg32float", Float), ("rgba32sint", Signed), ("r32uint", Unsigned)]);
    let folder = folder_with(source);
    folder.aclspv("compile k.cl --emit wgsl -cl-std=CL2.0 --image-format rgba8unorm").assert_failure(1, "k.cl:3:");

    let names = ["a", "b", "c", "d", "e"];
    let writes = names.map(|name| format!("write_imagef({name}, 0, (float4)0);")).concat();
    let five = format!("kernel void k(write_only image1d_t {}) {{ {writes} }}", names.join(", write_only image1d_t "));
    assert_no_wgsl(&five, 1, "5 writable images");
}

#[test]
fn only_a_texture_that_is_sampled_gets_a_sampler() {
    assert!(wgsl("", PAIR).contains("@group(0) @binding(3)\nvar sampled_sampler: sampler;"));
    let record = hosts::compile(&folder_with(PAIR), "k.wgsl", "").unwrap();
    let samplers = Vec::from_iter(record.kernels[1].args.iter().filter_map(|argument| argument.sampler));
    assert_eq!(samplers, [Binding { set: 0, binding: 3 }]);
    folder_with(PAIR).aclspv("compile k.cl --target webgpu").assert_failure(1, "k.cl:10:");
}

#[test]
fn a_recipe_gives_a_pair_in_every_language() {
    let recipe = "[project]\ntarget = 'webgpu'\nfiles = ['k.cl']\nemit = ['wgsl', 'msl', 'hlsl', 'glsl']";
    let folder = folder_with(PAIR).with("aclspv.toml", recipe);
    folder.aclspv("build").success();
    assert_eq!(folder.aclspv("build").stderr.matches("fresh").count(), 4);
    folder.aclspv("build --verify").success();
    let text = |name| folder.read_text(&format!("build/k.{name}"));
    assert_eq!(text("wgsl"), wgsl("", PAIR));
    assert!(["vertex place", "fragment paint", "[[sampler(3)]]"].iter().all(|part| text("metal").contains(part)));
    assert!(text("hlsl").contains("SamplerState sampled_sampler : register(s3, space0);"));
    assert_eq!(Reflection::from_json(&text("glsl.json")).unwrap().kernels[1].entry_point.as_deref(), Some("main"));
    if has_tool("glslangValidator") {
        for (stage, entry) in [("vert", "place"), ("frag", "paint")] {
            folder.run("glslangValidator", &format!("-V -D -S {stage} -e {entry} build/k.hlsl -o again.spv")).success();
        }
        let stages = Scratch::new().with("k.vert", text("place.glsl")).with("k.frag", text("paint.glsl"));
        stages.run("glslangValidator", "-l k.vert k.frag").success();
    }
}

#[test]
fn run_takes_the_format_of_its_launch_unless_one_is_stated() {
    let folder =
        folder_with("kernel void k(write_only image2d_t i) { write_imageui(i, (int2)0, (uint4)(1, 2, 3, 4)); }");
    let run = |flags| {
        folder.aclspv(&format!("run k.cl --target webgpu --global 1 --local 1 --arg rgba-uint8:zeros:1x1 {flags}"))
    };
    run("--save 0=texel.bin").success();
    assert_eq!(folder.read("texel.bin"), [1, 2, 3, 4]);
    run("--image-format r32uint").assert_failure(1, "only images of the format r32uint");
}

/// A pipe gives its bytes only once.
#[test]
fn run_reads_its_arguments_once_when_it_compiles_for_their_format() {
    let folder =
        folder_with("kernel void k(write_only image2d_t i, global uint *x) { write_imageui(i, (int2)0, *x & 255); }");
    let run = "run k.cl --target webgpu --global 1 --arg rgba-uint8:zeros:1x1 --arg @/dev/stdin --save 0=texel.bin";
    let finished = folder.run("sh", &format!(r#"-c 'printf 7abc | "$0" {run}' '{}'"#, env!("CARGO_BIN_EXE_aclspv")));
    assert_eq!(finished.stderr.matches("compile --workgroup-size").count(), 1, "{finished:?}");
    finished.success();
    assert_eq!(folder.read("texel.bin"), [b'7'; 4]);
}

#[test]
fn each_test_of_a_file_takes_the_format_of_its_own_images() {
    let test = |kernel, texel, channel| {
        format!(
            "[test]\nkernel_name: {kernel}\narg_out: 0 image {texel} image_type 2d image_width 1 image_height 1 \
            image_channel_order RGBA image_channel_data_type {channel}\n"
        )
    };
    let tests = [
        test("whole", "uchar4 7 7 7 7", "UNSIGNED_INT8"),
        test("whole", "ushort4 7 7 7 7", "UNSIGNED_INT16"),
        test("real", "uchar4 51 51 51 51", "UNORM_INT8"),
    ];
    let folder = folder_with(&format!(
        "/*!\n{}!*/
        kernel void whole(write_only image2d_t i) {{ write_imageui(i, (int2)0, 7u); }}
        kernel void real(write_only image2d_t i) {{ write_imagef(i, (int2)0, 0.2f); }}",
        tests.concat()
    ));
    assert!(folder.aclspv("test k.cl --target webgpu").success().contains("3 passed"));
    folder.aclspv("run k.cl --target webgpu --save 0=texel.bin").success();
    assert_eq!(folder.read("texel.bin"), [7; 4]);
}
