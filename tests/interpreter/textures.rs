//! Other compilers' textures, arrays of descriptors, helper invocations and modes of rounding.

use crate::foreign::{FLOATS, TILING, assert_agrees_with, compiled, has_tools, loaded, picture};
use crate::support::{Scratch, compiler};
use aclspv::run::{Backend, ChannelOrder, Compare, Image, ImageFormat, Interpreter, Launch, Sampler};

const REDS: ImageFormat = ImageFormat { order: ChannelOrder::R, ..FLOATS };

#[test]
fn levels_cubes_shadows_and_arrays_of_descriptors_agree_with_vulkan() {
    if !has_tools() {
        return;
    }
    let texels: &[f32] = picture(12 * 21).leak();
    let image = |size, count: usize| Image::input(FLOATS, size, &texels[..4 * count]).sampled_with(TILING);
    assert_agrees_with("textures.comp", &compiled("textures.comp", "vulkan1.1"), &|launch| {
        let launch = launch
            .image(image([8, 4, 1], 32 + 8 + 2 + 1).with_levels(4))
            .image(image([4, 4, 12], 12 * (16 + 4)).with_levels(2))
            .image(Image::input(REDS, [4, 4, 1], &texels[..16]))
            .comparing_sampler(TILING, Compare::Greater);
        let maps = texels.chunks(4).take(4).map(|texel| Image::input(FLOATS, [1; 3], texel));
        maps.fold(launch, Launch::image).input(&texels[..4]).input(&texels[8..16])
    });
}

#[test]
fn samples_sparse_reads_and_demotion_which_a_device_may_lack() {
    if !has_tools() {
        return;
    }
    let backend = Backend::from(Interpreter::new().check(true));
    let program =
        backend.compile(&compiler("--descriptors 3"), "m.spv", compiled("lookups.frag", "vulkan1.3")).unwrap();
    let (levels, four) = ([&[10f32; 16][..], &[11.0; 4], &[12.0]].concat(), [0.2f32, 0.4, 0.6, 0.8]);
    let (mut results, mut kept, square) = ([0f32; 20], [0f32; 4], || Image::input(REDS, [2, 2, 1], &four));
    let launch = Launch::new("frag", [2, 2])
        .local_size([2, 2])
        .buffer(&mut results)
        .image(Image::input(REDS, [4, 4, 1], &levels).with_levels(3).sampled_with(Sampler { linear: true, ..TILING }))
        .image(square())
        .image(Image::input(REDS, [2, 1, 1], &four).with_samples(2))
        .image(square())
        .image(square())
        .input(&[100f32])
        .input(&[200f32])
        .input(&[300f32]);
    program.run(launch.input(&[5f32; 4]).input(&[2f32; 4]).null().buffer(&mut kept)).unwrap();

    assert_eq!((results[0].to_bits(), kept), (3, [1.0, 0.0, 1.0, 1.0]), "a helper changes nothing");
    assert_eq!(results[1..11], [1.0, 2.0, 3.0, 11.75, 0.0, 1.0, 2.0, 0.8, 0.6 - 0.2, 305.0]);
    assert_eq!(results[11..], [1.0, 11.0, 12.0, 11.0, 10.0, 0.8, 1.0, 0.0, 3.0]);
}

#[test]
fn results_round_and_flush_as_the_module_asks() {
    if !has_tools() {
        return;
    }
    let (above_one, row) =
        (1.0 + f32::EPSILON, |a: f32, b: f32, c: i32, d: f32| [a.to_bits(), b.to_bits(), c as u32, d.to_bits()]);
    let mut rows = [
        row(1.0, -1e-20, i32::MAX, 1.0001),
        row(f32::MAX, f32::MAX, -0x100_0003, -1.0009),
        row(-1e-40, 1e-40, 7, 1e6),
        row(above_one, -1.5, i32::MIN, -1e6),
    ];
    let program = loaded(&Interpreter::new().into(), &compiled("modes.spvasm", "vulkan1.3"));
    program.run(Launch::new("main", [4]).buffer(&mut rows)).unwrap();
    let floats = rows.map(|[sum, product, converted, _]| [sum, product, converted].map(f32::from_bits));
    assert_eq!(floats[0], [1f32.next_down(), -1e-20, 2f32.powi(31).next_down()]);
    assert_eq!(floats[1], [f32::MAX, f32::MAX, -16777218.0]);
    assert_eq!(floats[2], [0.0, -0.0, 7.0]);
    assert_eq!(floats[3], [above_one - 1.5, (-1.5f32).next_down(), -(2f32.powi(31))]);
    assert_eq!(rows.map(|row| row[3] as u16), [0x3c01, 0xbc00, 0x7c00, 0xfbff]);
}

#[test]
fn the_command_takes_levels_samplers_and_each_descriptor() {
    if !has_tools() {
        return;
    }
    let source = "#version 460
        layout(binding = 0) uniform sampler2D map;
        layout(binding = 1) buffer Part { float amount; } parts[2];
        void main() { parts[1].amount = parts[0].amount + textureLod(map, vec2(0.5), 0.25).x; }";
    let scratch = Scratch::new().with("m.comp", source);
    scratch.run("glslangValidator", "-V m.comp -o m.spv").success();
    let run = |levels: &str| {
        scratch.aclspv(&format!("run m.spv --global 1 --arg 'linear:levels:{levels}' --arg 100 --arg 0"))
    };
    assert!(run("fill:2x2:4 fill:1x1:8").success().contains("105"));
    assert!(scratch.aclspv("reflect m.spv").success().contains("parts[1]"));
    run("fill:4x4:4 fill:1x1:8").assert_failure(1, "needs the format of the first, and the size [2, 2, 1]");
}
