//! Draws with vertex and fragment entry points on Vulkan, and checks the pixels.

use crate::support::{compiler, vulkan};
use aclspv::run::{ChannelOrder, ChannelType, Image, ImageFormat, Launch, Program};

const TRIANGLE_SHADERS: &str = include_str!("../../examples/triangle/shaders.cl");
const RGBA8: ImageFormat = ImageFormat { order: ChannelOrder::Rgba, channel: ChannelType::Unorm8 };
const BACKGROUND: [u8; 4] = [1, 2, 3, 4];

/// A triangle that covers the whole target, with no vertex buffer.
pub const COVER: &str = "#include <aclspv.h>
aclspv_vertex kernel void cover(aclspv_vertex_index int index, aclspv_position float4 *position,
                                aclspv_out(0) float2 *uv, aclspv_out(1) aclspv_flat int *tag) {
    *uv = (float2)(index & 1, index >> 1) * 2.0f;
    *position = (float4)(*uv * 2.0f - 1.0f, 0.0f, 1.0f);
    *tag = index - 70000;
}";

fn program(source: &str) -> Option<Program> {
    Some(vulkan()?.compile(&compiler(""), "shaders.cl", source).unwrap())
}

fn cover<'a>() -> Launch<'a> {
    Launch::new("cover", [3]).null().null().null().null()
}

#[test]
fn the_example_draws_a_textured_triangle() {
    let Some(program) = program(TRIANGLE_SHADERS) else { return };
    // After the zoom, the triangle is the half of the target above its rising diagonal.
    let corners = [[-2.0f32, -2.0], [2.0, -2.0], [-2.0, 2.0]];
    let (texels, tints) = ([[0.0f32, 0.0], [2.0, 0.0], [0.0, 1.0]], [[1.0f32, 1.0, 0.0, 1.0]; 3]);
    let vertex =
        Launch::new("place", [3]).input(&corners).input(&texels).input(&tints).value(&0.5f32).null().null().null();
    let texture = [[255u8, 0, 255, 255], [0, 255, 255, 255], [9, 9, 9, 0], [51, 102, 255, 255]];
    let fragment = Launch::new("paint", [1]).null().null().image(Image::input(RGBA8, [2, 2, 1], &texture)).null();
    let mut pixels = [[BACKGROUND; 16]; 16];
    program.draw(vertex, fragment, Image::output(RGBA8, [16, 16, 1], &mut pixels)).unwrap();

    assert_eq!(pixels[1][1], [255, 0, 0, 255], "the first texel, tinted");
    assert_eq!(pixels[1][5], [0, 255, 0, 255], "the second");
    assert_eq!(pixels[9][1], BACKGROUND, "the third is clear, so it is discarded");
    assert_eq!(pixels[8][5], [51, 102, 0, 255], "the fourth");
    assert_eq!(pixels[12][12], BACKGROUND, "outside the triangle");
}

#[test]
fn fragments_see_their_place_derivatives_flat_integers_and_uniforms() {
    let shade = "aclspv_fragment kernel void shade(aclspv_frag_coord float4 at, aclspv_in(0) float2 uv,
            aclspv_in(1) aclspv_flat int tag, constant float *bias, float gain, aclspv_out(0) float4 *pixel) {
        *pixel = (float4)(at.x + 10.0f * at.y, aclspv_dfdx(uv.x) + aclspv_dfdy(uv.y), tag, gain * uv.x + bias[1]);
    }";
    let Some(program) = program(&format!("{COVER}\n{shade}")) else { return };
    let fragment = Launch::new("shade", [1]).null().null().null().input(&[0.0f32, 100.0]).value(&8.0f32).null();
    let mut pixels = [[[0.0f32; 4]; 4]; 2];
    let format = ImageFormat { channel: ChannelType::Float32, ..RGBA8 };
    program.draw(cover(), fragment, Image::output(format, [4, 2, 1], &mut pixels)).unwrap();
    assert_eq!(pixels[1][2], [17.5, 0.75, -70000.0, 105.0]);
}

#[test]
fn an_input_that_no_output_feeds_is_refused() {
    let shade = "aclspv_fragment kernel void shade(aclspv_in(5) float4 in, aclspv_out(0) float4 *out) { *out = in; }";
    let Some(program) = program(&format!("{COVER}\n{shade}")) else { return };
    let mut pixel = BACKGROUND;
    let drawn =
        program.draw(cover(), Launch::new("shade", [1]).null().null(), Image::output(RGBA8, [1; 3], &mut pixel));
    assert!(drawn.unwrap_err().to_string().contains("'in' needs a float4 output of 'cover' at location 5"));
}
