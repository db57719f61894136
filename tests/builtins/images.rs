//! Reading, writing and querying images. Sampling is compared with the formulas of OpenCL's specification.

use crate::probe::{backends, compile};
use crate::support::random::Random;
use aclspv::run::{AddressMode, ChannelOrder, ChannelType, Image, ImageFormat, Launch, Sampler};

const RED_FLOATS: ImageFormat = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Float32 };

/// The type, the swizzle of a coordinate, the size, and how many axes are filtered. Any further axis is the layer.
const SHAPES: [(&str, &str, [u32; 3], usize); 5] = [
    ("image1d_t", "x", [5, 1, 1], 1),
    ("image1d_array_t", "xy", [5, 3, 1], 1),
    ("image2d_t", "xy", [5, 3, 1], 2),
    ("image2d_array_t", "xyzw", [5, 3, 2], 2),
    ("image3d_t", "xyzw", [5, 3, 2], 3),
];

/// The texels that one axis blends, with their weights. `None` is the border.
fn taps(sampler: Sampler, at: f32, size: u32) -> Vec<(Option<u32>, f32)> {
    let at = match sampler.address {
        AddressMode::Repeat => at - at.floor(),
        AddressMode::MirroredRepeat => (at - 2.0 * (at / 2.0).round_ties_even()).abs(),
        _ => at,
    };
    let at = if sampler.normalized { at * size as f32 } else { at };
    let texel = |index: f32| match sampler.address {
        AddressMode::Repeat => Some(index.rem_euclid(size as f32) as u32),
        AddressMode::Clamp => (0.0..size as f32).contains(&index).then_some(index as u32),
        _ => Some((index as u32).min(size - 1)),
    };
    let (first, beyond) = ((at - 0.5).floor(), (at - 0.5).rem_euclid(1.0));
    if sampler.linear {
        vec![(texel(first), 1.0 - beyond), (texel(first + 1.0), beyond)]
    } else {
        vec![(texel(at.floor()), 1.0)]
    }
}

/// Samples an image whose texels count up from 1.
fn sample(sampler: Sampler, at: [f32; 4], size: [u32; 3], filtered: usize) -> f32 {
    let mut blend = vec![(Some(0), 1.0)];
    for axis in (0..3).rev() {
        let layer = (Some((at[axis].round_ties_even() as u32).min(size[axis] - 1)), 1.0);
        let taps = if axis < filtered { taps(sampler, at[axis], size[axis]) } else { vec![layer] };
        let extend = |(outer, share): (Option<u32>, f32)| {
            taps.iter().map(move |(inner, weight)| (outer.zip(*inner).map(|(a, b)| a * size[axis] + b), share * weight))
        };
        blend = blend.into_iter().flat_map(extend).collect();
    }
    blend.iter().map(|(index, weight)| index.map_or(0.0, |index| index as f32 + 1.0) * weight).sum()
}

#[test]
fn every_sampler_on_every_shape() {
    use AddressMode::*;
    let modes = [
        (false, ClampToEdge),
        (false, Clamp),
        (true, ClampToEdge),
        (true, Clamp),
        (true, Repeat),
        (true, MirroredRepeat),
    ];
    let texels: Vec<f32> = (1..=30u8).map(f32::from).collect();
    let mut random = Random(1);
    let points: Vec<[f32; 4]> = (0..128).map(|_| [(); 4].map(|()| random.below(96) as f32 / 16.0 - 1.5)).collect();
    for (backend, (ty, swizzle, size, filtered)) in
        backends().iter().flat_map(|backend| SHAPES.map(|shape| (backend, shape)))
    {
        let source = format!(
            "kernel void k(read_only {ty} image, sampler_t sampler, global float4 *points) {{
                points[get_global_id(0)] = read_imagef(image, sampler, points[get_global_id(0)].{swizzle});
            }}"
        );
        let program = compile(backend, "", &source);
        for ((normalized, address), linear) in modes.into_iter().flat_map(|mode| [(mode, false), (mode, true)]) {
            let (sampler, mut colours) = (Sampler { normalized, address, linear }, points.clone());
            let image = Image::input(RED_FLOATS, size, &texels[..size.iter().product::<u32>() as usize]);
            program.run(Launch::new("k", [128]).image(image).sampler(sampler).buffer(&mut colours)).unwrap();
            for (&at, colour) in points.iter().zip(colours) {
                let wanted = [sample(sampler, at, size, filtered), 0.0, 0.0, 1.0];
                assert_eq!(colour, wanted, "{ty} at {at:?} with {sampler:?} on {backend:?}");
            }
        }
    }
}

#[test]
fn integer_images_are_read_written_and_queried() {
    let source = "
        constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        kernel void k(read_only image2d_t from, write_only image3d_t to, write_only image1d_buffer_t facts) {
            int x = get_global_id(0);
            write_imagei(to, (int4)(0, 0, x, 0), 100 * read_imagei(from, border, (int2)(x - 1, 0)));
            int4 sizes = (int4)(get_image_dim(from), get_image_depth(to), get_image_width(facts));
            int4 format = (int4)(get_image_channel_order(from), get_image_channel_data_type(to), 0, 0);
            if (x < 2) write_imageui(facts, x, as_uint4(x == 0 ? sizes : format));
        }";
    let rgba = |channel| ImageFormat { order: ChannelOrder::Rgba, channel };
    for backend in backends() {
        let (mut to, mut facts) = ([[7i16; 4]; 3], [[0u32; 4]; 2]);
        let launch = Launch::new("k", [3])
            .image(Image::input(rgba(ChannelType::Int8), [2, 1, 1], &[[1i8, -2, 3, 4], [5, 6, 7, -128]]))
            .image(Image::output(rgba(ChannelType::Int16), [1, 1, 3], &mut to))
            .image(Image::output(rgba(ChannelType::Uint32), [2, 1, 1], &mut facts));
        compile(&backend, "", source).run(launch).unwrap();
        assert_eq!(to, [[0; 4], [100, -200, 300, 400], [500, 600, 700, -12800]], "{backend:?}");
        assert_eq!(facts, [[2, 1, 3, 2], [ChannelOrder::Rgba as u32, ChannelType::Int16 as u32, 0, 0]], "{backend:?}");
    }
}
