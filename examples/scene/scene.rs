//! The scene, and the four draws that make its picture: the shadow map, the solids, the sky and the glass.

use aclspv::run::{
    Backend, Blend, ChannelOrder, ChannelType, Compare, Cull, Image, ImageFormat, Launch, Sampler, Target,
};
use std::array::from_fn;
use std::f32::consts::PI;

pub type Vector = [f32; 3];
/// As the shaders have it: a place, a normal and a colour, each in the room of four floats.
type Vertex = [[f32; 4]; 3];
/// Column by column.
type Matrix = [[f32; 4]; 4];

const RGBA8: ImageFormat = ImageFormat { order: ChannelOrder::Rgba, channel: ChannelType::Unorm8 };
const DEPTHS: ImageFormat = ImageFormat { order: ChannelOrder::Depth, channel: ChannelType::Float32 };
const SKY_SIZE: u32 = 32;

pub const EYE: Vector = [0.0, 2.5, 7.0];
pub const TO_SUN: Vector = [-0.6, 0.64, -0.48];
pub const FLOOR: [f32; 4] = [0.9, 0.85, 0.7, 0.0];
pub const BOX: [f32; 4] = [0.9, 0.25, 0.2, 0.0];
pub const GLASS: [f32; 4] = [0.1, 0.9, 0.5, 0.4];

/// The pixels of a square picture, row by row.
pub fn draw(backend: &Backend, size: u32) -> aclspv::Result<Vec<[u8; 4]>> {
    let program = backend.compile(&aclspv::Compiler::new(), "shaders.cl", include_str!("shaders.cl"))?;
    let view = [&to_screen()[..], &to_shadow_map(), &[widened(EYE), widened(TO_SUN)]].concat();
    let (solids, glass) = (solids(), square([0.0, 0.5, 2.5], [0.7, 0.0, 0.0], [0.0, 0.5, 0.0], GLASS));
    let (sky, blended) = (sky(), Sampler { linear: true, ..Sampler::default() });
    let sky = || Image::input(RGBA8, [SKY_SIZE, SKY_SIZE, 6], &sky).sampled_with(blended);
    let (extent, count) = ([size, size, 1], (size * size) as usize);
    let (mut pixels, mut depths) = (vec![[0u8; 4]; count], vec![1f32; count]);
    let (shadow_extent, mut shadows) = ([2 * size, 2 * size, 1], vec![1f32; 4 * count]);

    // A null stands for each input or output that the pipeline connects, and for the view that the stages share.
    let vertices = Launch::new("place_for_sun", [solids.len() as u32]).input(&view).input(&solids).null();
    let target = Target::depth_only(Image::output(DEPTHS, shadow_extent, &mut shadows), Compare::Less);
    program.draw_into(vertices, Launch::new("only_depth", [1]), target)?;

    let vertices = Launch::new("place", [solids.len() as u32]).input(&view).input(&solids).null().null();
    let shadows = Image::input(DEPTHS, shadow_extent, &shadows).sampled_with(blended);
    let fragments = Launch::new("light", [1]).null().null().image(shadows).image(sky()).null();
    let target = Target::new(Image::output(RGBA8, extent, &mut pixels)).cull(Cull::Back);
    program.draw_into(vertices, fragments, target.depth(Image::output(DEPTHS, extent, &mut depths), Compare::Less))?;

    let vertices = Launch::new("place_sky", [3]).input(&view).null().null().null();
    let fragments = Launch::new("paint_sky", [1]).null().image(sky()).null();
    let target = Target::new(Image::output(RGBA8, extent, &mut pixels));
    program.draw_into(
        vertices,
        fragments,
        target.depth(Image::input(DEPTHS, extent, &depths), Compare::LessOrEqual),
    )?;

    let vertices = Launch::new("place", [glass.len() as u32]).input(&view).input(&glass).null().null();
    let target = Target::new(Image::output(RGBA8, extent, &mut pixels)).blend(Blend::Alpha);
    let target = target.depth(Image::input(DEPTHS, extent, &depths), Compare::Less);
    program.draw_into(vertices, Launch::new("tint", [1]).null().null(), target)?;
    Ok(pixels)
}

/// A box, a ball that mirrors the sky, and the floor that they stand on.
fn solids() -> Vec<Vertex> {
    let mut all = Vec::new();
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, 0.7), (axis, -0.7)]) {
        let along = |step: usize, length: f32| from_fn(|at| if at == (axis + step) % 3 { length } else { 0.0 });
        all.extend(square(sum([-1.6, 0.7, 0.0], along(0, sign), 1.0), along(1, sign), along(2, 0.7), BOX));
    }
    const RINGS: u16 = 16;
    for (ring, slice) in (0..RINGS).flat_map(|ring| (0..2 * RINGS).map(move |slice| (ring, slice))) {
        all.extend([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)].map(|(down, round)| {
            let [down, round] = [PI * f32::from(ring + down), PI * f32::from(slice + round)];
            let [down, round] = [down, round].map(|angle| angle / f32::from(RINGS));
            let normal = [down.sin() * round.sin(), down.cos(), down.sin() * round.cos()];
            [widened(sum([1.5, 1.0, -0.5], normal, 1.0)), widened(normal), [0.9, 0.7, 0.2, 0.55]]
        }));
    }
    all.extend(square([0.0; 3], [4.0, 0.0, 0.0], [0.0, 0.0, -4.0], FLOOR));
    all
}

/// Two triangles, which face whoever sees `right` to the right and `up` above.
fn square(centre: Vector, right: Vector, up: Vector, colour: [f32; 4]) -> [Vertex; 6] {
    let corner = |(x, y)| [widened(sum(sum(centre, right, x), up, y)), widened(cross(right, up)), colour];
    [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(corner)
}

/// Pale at the horizon, blue above and brown below.
pub fn sky_colour(direction: Vector) -> Vector {
    let (horizon, height) = ([0.85, 0.9, 0.95], unit(direction)[1]);
    let far = if height > 0.0 { [0.1, 0.3, 0.8] } else { [0.3, 0.25, 0.2] };
    sum(horizon, sum(far, horizon, -1.0), (2.5 * height.abs()).tanh())
}

/// The faces +x, -x, +y, -y, +z and -z.
fn sky() -> Vec<[u8; 4]> {
    let texel = |index: u32| {
        let [s, t] = [index, index / SKY_SIZE].map(|at| (2 * (at % SKY_SIZE) + 1) as f32 / SKY_SIZE as f32 - 1.0);
        let faces = [[1.0, -t, -s], [-1.0, -t, s], [s, 1.0, t], [s, -1.0, -t], [s, -t, 1.0], [-s, -t, -1.0]];
        let [red, green, blue] = sky_colour(faces[(index / SKY_SIZE.pow(2)) as usize]);
        [red, green, blue, 1.0].map(|channel| (255.0 * channel).round() as u8)
    };
    (0..6 * SKY_SIZE.pow(2)).map(texel).collect()
}

/// For each of right, down and ahead, the plane whose distance gives that coordinate to someone at `eye`.
fn seen_from(eye: Vector, aim: Vector) -> [[f32; 4]; 3] {
    let ahead = unit(sum(aim, eye, -1.0));
    let right = unit(cross(ahead, [0.0, 1.0, 0.0]));
    [right, cross(ahead, right), ahead].map(|axis @ [x, y, z]| [x, y, z, -dot(axis, eye)])
}

pub fn to_screen() -> Matrix {
    let ([right, down, ahead], zoom, [near, far]) = (seen_from(EYE, [0.0, 1.2, 0.0]), 2.0, [0.5, 40.0]);
    let depth = |at: usize| (ahead[at] - if at == 3 { near } else { 0.0 }) * far / (far - near);
    from_fn(|at| [zoom * right[at], zoom * down[at], depth(at), ahead[at]])
}

/// The sun's rays are parallel, and it sees a box of 12 by 12 by 16 round the origin.
fn to_shadow_map() -> Matrix {
    let [right, down, ahead] = seen_from(sum([0.0; 3], TO_SUN, 8.0), [0.0; 3]);
    from_fn(|at| [right[at] / 6.0, down[at] / 6.0, ahead[at] / 16.0, if at == 3 { 1.0 } else { 0.0 }])
}

/// `a + times * b`
pub fn sum(a: Vector, b: Vector, times: f32) -> Vector {
    from_fn(|axis| a[axis] + times * b[axis])
}

fn dot(a: Vector, b: Vector) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn cross(a: Vector, b: Vector) -> Vector {
    [(1, 2), (2, 0), (0, 1)].map(|(i, j)| a[i] * b[j] - a[j] * b[i])
}

fn unit(vector: Vector) -> Vector {
    vector.map(|part| part / dot(vector, vector).sqrt())
}

fn widened([x, y, z]: Vector) -> [f32; 4] {
    [x, y, z, 0.0]
}
