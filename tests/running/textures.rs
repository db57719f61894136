//! The texture functions of fragment shaders, on each backend.

use crate::graphics::{COVER, DEPTHS, FLOATS, cover, programs};
use crate::support::compiler;
use aclspv::run::{ChannelOrder, Compare, Image, ImageFormat, Launch, Sampler};

const REDS: ImageFormat = ImageFormat { order: ChannelOrder::R, ..FLOATS };
const LINEAR: Sampler = Sampler { normalized: true, address: aclspv::run::AddressMode::ClampToEdge, linear: true };

/// Shades a square of two by two pixels, in which `uv` is 0.25 or 0.75 and `x` is 0 or 1, and checks its first row.
fn assert_shades<'a>(parameters: &str, colour: &str, images: impl Fn() -> Vec<Image<'a>>, expected: [[f32; 4]; 2]) {
    let source = format!(
        "{COVER}
        float pick(read_only image2d_t maps[3], int index) {{ return aclspv_sample_lod(maps[index], 0.5f, 0).x; }}
        aclspv_fragment kernel void shade({parameters}, aclspv_in(0) float2 uv, aclspv_out(0) float4 *pixel) {{
            int x = 2 * uv.x;
            *pixel = (float4)({colour});
        }}"
    );
    for program in programs(&source) {
        let fragment = images().into_iter().fold(Launch::new("shade", [1]), Launch::image).null().null();
        let mut pixels = [[[0f32; 4]; 2]; 2];
        program.draw(cover(), fragment, Image::output(FLOATS, [2, 2, 1], &mut pixels)).unwrap();
        let mut pairs = pixels[0].as_flattened().iter().zip(expected.as_flattened());
        assert!(pairs.all(|(found, wanted)| (found - wanted).abs() < 0.02), "{colour} gives {:?}", pixels[0]);
    }
}

#[test]
fn mip_levels_follow_derivatives_biases_and_gradients() {
    // Each texel holds the number of its level.
    let texels = [&[0f32; 64][..], &[1.0; 16], &[2.0; 4], &[3.0]].concat();
    let images = || vec![Image::input(REDS, [8, 8, 1], &texels).with_levels(4).sampled_with(LINEAR)];
    let colour = "aclspv_sample(map, uv).x, aclspv_sample_bias(map, uv, -0.5f).x, aclspv_sample_lod(map, uv, 9 * x).x,
        aclspv_sample_grad(map, uv, (float2)(0.25f, 0.0f), (float2)(0.0f, 0.125f)).x";
    assert_shades("read_only image2d_t map", colour, images, [[2.0, 1.5, 0.0, 1.0], [2.0, 1.5, 3.0, 1.0]]);
    let colour = "convert_float2(aclspv_texture_size(map, 1)), aclspv_texture_levels(map), aclspv_fetch(map, 1, 2).x";
    assert_shades("read_only image2d_t map", colour, images, [[4.0, 4.0, 4.0, 2.0]; 2]);
}

#[test]
fn a_cube_map_is_met_by_direction_and_blended_across_its_edges() {
    let texels: [f32; 24] = std::array::from_fn(|index| index as f32);
    let images = || vec![Image::input(REDS, [2, 2, 6], &texels).sampled_with(LINEAR)];
    let colour = "aclspv_sample(sky, (float3)(2, 1, 1)).x, aclspv_sample(sky, (float3)(1, -2, 1)).x,
        aclspv_sample(sky, (float3)(-1, -1, -2)).x, aclspv_sample(sky, (float3)(2, 1, 2)).x";
    assert_shades("read_only imagecube_t sky", colour, images, [[0.0, 13.0, 23.0, (0.0 + 17.0) / 2.0]; 2]);
}

#[test]
fn a_gather_takes_one_channel_of_four_texels_in_one_layer() {
    let texels: [[f32; 4]; 8] = std::array::from_fn(|index| [0.0, index as f32, -(index as f32), 0.0]);
    let images = || vec![Image::input(FLOATS, [2, 2, 2], &texels)];
    let colour = "aclspv_gather(layers, (float3)(0.5f, 0.5f, x), 1 + x)";
    assert_shades("read_only image2d_array_t layers", colour, images, [[2.0, 3.0, 1.0, 0.0], [-6.0, -7.0, -5.0, -4.0]]);
}

#[test]
fn shadow_lookups_compare_before_they_blend() {
    let depths = [0.1f32, 0.3, 0.5, 0.7];
    let shadows = || Image::input(DEPTHS, [2, 2, 1], &depths).sampled_with(LINEAR);
    let (parameters, both) =
        ("image2d_depth_t near, image2d_depth_t far", || vec![shadows(), shadows().compared_by(Compare::Greater)]);
    let colour = "aclspv_sample_compare(near, 0.5f, 0.2f), aclspv_sample_compare_lod(far, 0.5f, 0.2f, 0),
        aclspv_sample_compare(near, uv, 0.2f), read_imagef(far, (int2)(x, 1))";
    assert_shades(parameters, colour, both, [[0.75, 0.25, 0.0, 0.5], [0.75, 0.25, 1.0, 0.7]]);
    assert_shades(parameters, "aclspv_gather_compare(near, 0.5f, 0.6f)", both, [[0.0, 1.0, 0.0, 0.0]; 2]);
}

#[test]
fn each_fragment_may_pick_another_of_an_array_of_textures() {
    let texels = [[10f32], [20.0], [30.0]];
    let images = || Vec::from_iter(texels.iter().map(|texel| Image::input(REDS, [1; 3], texel)));
    let colour = "aclspv_sample(maps[1], uv).x, pick(maps, 2 * x), pick(maps, x - 1), sizeof maps / sizeof maps[0]";
    assert_shades("read_only image2d_t maps[3]", colour, images, [[20.0, 10.0, 30.0, 3.0], [20.0, 30.0, 10.0, 3.0]]);
}

#[test]
fn binding_numbers_count_round_those_that_are_stated() {
    let source = "#include <aclspv.h>
        kernel void k(image2d_t maps[2], aclspv_binding(7) global int *a, global int *b, aclspv_binding(1) global int *c) {
            *a = *b + *c + get_image_width(maps[*c]);
            printf(\"%d\", *a);
        }";
    let module = compiler("").compile("k.cl", source).unwrap();
    let kernel = &module.reflection().kernels[0];
    let places = kernel.args.iter().map(|argument| (argument.binding().unwrap().binding, argument.array_index));
    assert_eq!(Vec::from_iter(places), [(0, Some(0)), (0, Some(1)), (7, None), (2, None), (1, None)]);
    assert_eq!(kernel.printf.unwrap().binding, 8);

    let clash = compiler("").compile("k.cl", source.replace("(7)", "(1)")).unwrap_err();
    assert!(clash.to_string().contains("'a' and 'c' are both at binding 1 of set 0"), "{clash}");
}
