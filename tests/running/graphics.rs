//! Draws with vertex and fragment entry points on each backend, and checks the pixels.

use crate::support::{compiler, vulkan};
use aclspv::run::{
    Backend, Blend, ChannelOrder, ChannelType, Compare, Cull, Image, ImageFormat, Interpreter, Launch, Program, Stage,
    Target,
};

const TRIANGLE_SHADERS: &str = include_str!("../../examples/triangle/shaders.cl");
const RGBA8: ImageFormat = ImageFormat { order: ChannelOrder::Rgba, channel: ChannelType::Unorm8 };
pub const FLOATS: ImageFormat = ImageFormat { channel: ChannelType::Float32, ..RGBA8 };
pub const DEPTHS: ImageFormat = ImageFormat { order: ChannelOrder::Depth, ..FLOATS };
const BACKGROUND: [u8; 4] = [1, 2, 3, 4];

/// A triangle that covers the whole target, with no vertex buffer.
pub const COVER: &str = "#include <aclspv.h>
aclspv_vertex kernel void cover(aclspv_vertex_index int index, aclspv_position float4 *position,
                                aclspv_out(0) float2 *uv, aclspv_out(1) aclspv_flat int *tag) {
    *uv = (float2)(index & 1, index >> 1) * 2.0f;
    *position = (float4)(*uv * 2.0f - 1.0f, 0.0f, 1.0f);
    *tag = index - 70000;
}";

/// The shaders on Vulkan, and on the interpreter at its first and last stages, optimised and not.
pub fn programs(source: &str) -> Vec<Program> {
    let checked = Interpreter::new().check(true);
    let interpreters = [(checked, ""), (Interpreter::new(), "-O0"), (checked.stage(Stage::Spirv), "")];
    let backends = interpreters.map(|(interpreter, flags)| (Backend::from(interpreter), flags));
    let backends = backends.into_iter().chain(vulkan().map(|device| (device.clone(), "")));
    backends.map(|(backend, flags)| backend.compile(&compiler(flags), "shaders.cl", source).unwrap()).collect()
}

pub fn cover<'a>() -> Launch<'a> {
    Launch::new("cover", [3]).null().null().null().null()
}

#[test]
fn the_example_draws_a_textured_triangle() {
    for program in programs(TRIANGLE_SHADERS) {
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
}

#[test]
fn fragments_see_their_place_derivatives_flat_integers_and_uniforms() {
    let shade = "aclspv_fragment kernel void shade(aclspv_frag_coord float4 at, aclspv_in(0) float2 uv,
            aclspv_in(1) aclspv_flat int tag, constant float *bias, float gain, aclspv_out(0) float4 *pixel) {
        *pixel = (float4)(at.x + 10.0f * at.y, aclspv_dfdx(uv.x) + aclspv_dfdy(uv.y), tag, gain * uv.x + bias[1]);
    }";
    for program in programs(&format!("{COVER}\n{shade}")) {
        let fragment = Launch::new("shade", [1]).null().null().null().input(&[0.0f32, 100.0]).value(&8.0f32).null();
        let mut pixels = [[[0.0f32; 4]; 4]; 2];
        program.draw(cover(), fragment, Image::output(FLOATS, [4, 2, 1], &mut pixels)).unwrap();
        assert_eq!(pixels[1][2], [17.5, 0.75, -70000.0, 105.0]);
    }
}

#[test]
fn a_vertex_reads_its_own_write_through_another_parameter() {
    let source = "#include <aclspv.h>
        aclspv_vertex kernel void place(global const int *seen, global int *x, aclspv_vertex_index int index,
                                        aclspv_position float4 *position) {
            x[index] = -index;
            x[index + 3] = 2 * seen[index];
            *position = (float4)(index & 1, index >> 1, 0.0f, 1.0f);
        }
        aclspv_fragment kernel void paint(aclspv_out(0) float4 *pixel) { *pixel = 1.0f; }";
    for program in programs(source) {
        let (mut data, mut pixel) = ([9; 6], BACKGROUND);
        let vertex = Launch::new("place", [3]).buffer(&mut data).same_as(0).null().null();
        program.draw(vertex, Launch::new("paint", [1]).null(), Image::output(RGBA8, [1; 3], &mut pixel)).unwrap();
        assert_eq!(data, [0, -1, -2, 0, -2, -4]);
    }
}

#[test]
fn an_input_that_no_output_feeds_is_refused() {
    let shade = "aclspv_fragment kernel void shade(aclspv_in(5) float4 in, aclspv_out(0) float4 *out) { *out = in; }";
    for program in programs(&format!("{COVER}\n{shade}")) {
        let mut pixel = BACKGROUND;
        let drawn =
            program.draw(cover(), Launch::new("shade", [1]).null().null(), Image::output(RGBA8, [1; 3], &mut pixel));
        assert!(drawn.unwrap_err().to_string().contains("'in' needs a float4 output of 'cover' at location 5"));
    }
}

/// Each vertex is its clip coordinates and its colour.
const PLAIN: &str = "#include <aclspv.h>
typedef struct { float4 position, colour; } Vertex;
aclspv_vertex kernel void place(aclspv_in(0) Vertex in, aclspv_position float4 *position, aclspv_out(0) float4 *colour) {
    *position = in.position;
    *colour = in.colour;
}
aclspv_fragment kernel void paint(aclspv_in(0) float4 colour, aclspv_out(0) float4 *pixel) { *pixel = colour; }";

type Vertex = [[f32; 4]; 2];

/// It covers the target, and faces away.
fn sheet(depth: f32, colour: [f32; 4]) -> [Vertex; 3] {
    [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]].map(|[x, y]| [[x, y, depth, 1.0], colour])
}

fn draw_plainly(program: &Program, vertices: &[Vertex], target: Target) {
    let vertex = Launch::new("place", [vertices.len() as u32]).input(vertices).null().null();
    program.draw_into(vertex, Launch::new("paint", [1]).null().null(), target).unwrap();
}

#[test]
fn the_depth_test_keeps_what_passes_and_notes_its_depth_in_an_output() {
    let sheets = [sheet(0.5, [1.0; 4]), sheet(0.25, [2.0; 4]), sheet(0.75, [3.0; 4]), sheet(-0.5, [4.0; 4])].concat();
    let cases = [
        (Compare::Less, [0.0, 2.0, 2.0], [0.125, 0.25, 0.25]),
        (Compare::Greater, [3.0, 3.0, 0.0], [0.75, 0.75, 1.0]),
        (Compare::Equal, [0.0, 1.0, 0.0], [0.125, 0.5, 1.0]),
    ];
    for program in programs(PLAIN) {
        for (test, colours, noted) in cases {
            let (mut pixels, mut depths) = ([[0f32; 4]; 3], [0.125f32, 0.5, 1.0]);
            let target = Target::new(Image::output(FLOATS, [3, 1, 1], &mut pixels));
            draw_plainly(&program, &sheets, target.depth(Image::output(DEPTHS, [3, 1, 1], &mut depths), test));
            assert_eq!((pixels.map(|pixel| pixel[0]), depths), (colours, noted), "{test:?}");
        }
        let (mut pixel, shorts) = ([0f32; 4], ImageFormat { channel: ChannelType::Unorm16, ..DEPTHS });
        let target = Target::new(Image::output(FLOATS, [1; 3], &mut pixel));
        draw_plainly(&program, &sheets, target.depth(Image::input(shorts, [1; 3], &[60000u16]), Compare::Less));
        assert_eq!(pixel[0], 3.0, "an input keeps its depth, so the last sheet in view stays");
    }
}

#[test]
fn colours_are_blended_and_triangles_are_culled() {
    let cases = [
        (Blend::Alpha, Cull::None, [1.75, 0.875, 0.0, 0.625]),
        (Blend::Premultiplied, Cull::Front, [2.5, 1.25, 0.0, 0.625]),
        (Blend::Add, Cull::None, [3.0, 1.5, 0.0, 0.75]),
        (Blend::Replace, Cull::Back, [2.0, 1.0, 0.0, 0.5]),
    ];
    for program in programs(PLAIN) {
        for (blend, cull, expected) in cases {
            let mut pixel = [2f32, 1.0, 0.0, 0.5];
            let target = Target::new(Image::output(FLOATS, [1; 3], &mut pixel)).blend(blend).cull(cull);
            draw_plainly(&program, &sheet(0.0, [1.0, 0.5, 0.0, 0.25]), target);
            assert_eq!(pixel, expected, "{blend:?}");
        }
    }
}

#[test]
fn a_fan_through_the_centres_of_pixels_covers_each_once() {
    let rim = [[-9.0, -9.0], [0.0, -9.0], [9.0, -9.0], [9.0, 0.0], [9.0, 9.0], [0.0, 9.0], [-9.0, 9.0], [-9.0, 0.0]];
    let corners = (0..8).flat_map(|index| [[0.0, 0.0], rim[index], rim[(index + 1) % 8]]);
    let fan = Vec::from_iter(corners.map(|[x, y]| [[x, y, 0.5, 1.0], [1.0; 4]]));
    for program in programs(PLAIN) {
        let mut pixels = [[0f32; 4]; 25];
        draw_plainly(&program, &fan, Target::new(Image::output(FLOATS, [5, 5, 1], &mut pixels)).blend(Blend::Add));
        assert_eq!(pixels, [[1.0; 4]; 25]);
    }
}

#[test]
fn members_of_a_struct_are_interpolated_each_in_its_way_and_distances_clip() {
    let source = "#include <aclspv.h>
        typedef struct { float smooth; aclspv_no_perspective float linear; aclspv_flat float first; int row[2]; } Passed;
        aclspv_vertex kernel void place(aclspv_vertex_index int index, aclspv_instance_index int instance,
                aclspv_position float4 *position, aclspv_clip_distance float2 *clip, aclspv_out(2) Passed *out) {
            float2 corner = (float2)(index & 1, index >> 1) * 4.0f - 1.0f;
            *position = (float4)(corner, 0.0f, 1.0f) * (index == 1 ? 3.0f : 1.0f);
            *clip = (float2)(0.5f - corner.x, instance ? corner.y : -corner.y) * position->w;
            *out = (Passed){index == 1, index == 1, 7 + index, {0, -5 - instance}};
        }
        aclspv_fragment kernel void paint(aclspv_in(2) Passed in, aclspv_out(0) float4 *pixel, aclspv_out(1) int *tag) {
            in.first *= 2;
            *pixel = (float4)(in.smooth, in.linear, in.first, 0.0f);
            *tag = in.row[1];
        }";
    for program in programs(source) {
        let (mut pixels, mut tags) = ([[[0f32; 4]; 4]; 2], [[0i32; 4]; 2]);
        let words = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Int32 };
        let target = Target::new(Image::output(FLOATS, [4, 2, 1], &mut pixels));
        let target = target.colour(Image::output(words, [4, 2, 1], &mut tags));
        let vertex = Launch::new("place", [3, 2]).null().null().null().null().null();
        program.draw_into(vertex, Launch::new("paint", [1]).null().null().null(), target).unwrap();

        assert_eq!(tags, [[-5, -5, -5, 0], [-6, -6, -6, 0]]);
        let ([smooth, linear, first, _], on_screen) = (pixels[0][2], 2.5 / 8.0);
        let in_space = on_screen / 3.0 / (on_screen / 3.0 + 1.0 - on_screen);
        assert!((smooth - in_space).abs() < 1e-3 && (linear - on_screen).abs() < 1e-3, "{smooth} {linear}");
        assert_eq!(first, 14.0);
    }
}

#[test]
fn a_target_that_does_not_fit_is_refused() {
    let vertices = sheet(0.0, [1.0; 4]);
    for program in programs(PLAIN) {
        let (mut texel, depths) = ([0u8; 4], [0f32; 2]);
        let mut refusal = |format, depth: Option<Image>| {
            let vertex = Launch::new("place", [3]).input(&vertices).null().null();
            let mut target = Target::new(Image::output(format, [1; 3], &mut texel));
            if let Some(depth) = depth {
                target = target.depth(depth, Compare::Less);
            }
            program.draw_into(vertex, Launch::new("paint", [1]).null().null(), target).unwrap_err().to_string()
        };
        assert!(refusal(RGBA8, Some(Image::input(DEPTHS, [2, 1, 1], &depths))).contains("must have one size"));
        assert!(refusal(RGBA8, Some(Image::input(RGBA8, [1; 3], &depths[..1]))).contains("one channel of float"));
        assert!(refusal(ImageFormat { channel: ChannelType::Uint8, ..RGBA8 }, None).contains("'pixel' does not fit"));
    }
}

#[test]
fn only_the_fragments_that_are_drawn_print() {
    let shade = "aclspv_fragment kernel void shade(aclspv_frag_coord float4 at) { printf(\"%g %g;\", at.x, at.y); }";
    for program in programs(&format!("{COVER}\n{shade}")) {
        let mut pixel = BACKGROUND;
        let target = Target::new(Image::output(RGBA8, [1; 3], &mut pixel));
        let outcome = program.draw_into(cover(), Launch::new("shade", [1]).null(), target).unwrap();
        assert_eq!((outcome.printed(), pixel), (&b"0.5 0.5;"[..], BACKGROUND));
    }
}
