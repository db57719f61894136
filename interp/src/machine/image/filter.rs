//! What a sampler does, by Vulkan's rules: it chooses mip levels, finds the texels round a place in each, compares
//! them with a depth if asked to, and blends them.

use super::cube::{FACES, Face};
use super::{LookupForm, MAX_TEXEL_SIZE, Texture};
use aclspv_device::{AddressMode, ChannelType, Sampling};
use std::array::from_fn;

/// The bits of four channels.
type Texel = [u32; 4];

/// One lane's use of a texture.
pub struct Lookup<'t> {
    image: &'t Texture<'t>,
    sampling: Sampling,
    /// Along the image's axes.
    place: [f32; 3],
    /// Among all of the image's. In a cube it is that of the face.
    layer: u32,
    offset: [i64; 3],
    reference: Option<f32>,
    channel: usize,
    /// The level of detail, before it is held to the levels that there are.
    detail: f32,
    min_level: f32,
}

/// The texels round a place: the first along each axis, and the weight of the one after it.
struct Footprint {
    level: u32,
    first: [i64; 3],
    weights: [f32; 3],
}

fn blend(parts: impl Iterator<Item = (f32, Texel)>) -> Texel {
    let mut sum = [0f32; 4];
    // A texel with no weight may be infinite.
    for (weight, texel) in parts.filter(|&(weight, _)| weight != 0.0) {
        sum.iter_mut().zip(texel).for_each(|(sum, channel)| *sum += weight * f32::from_bits(channel));
    }
    sum.map(f32::to_bits)
}

impl<'t> Lookup<'t> {
    /// The numbers are a reference or a channel, a level or a bias, the least level, three offsets, the coordinates,
    /// and any gradients: first all in x, then all in y.
    pub fn new(image: &'t Texture<'t>, sampling: Sampling, form: LookupForm, numbers: &[u32]) -> Lookup<'t> {
        let (&[selector, level, min_level, ref offset @ ..], rest) =
            numbers.split_first_chunk::<6>().expect("the decoder gives these to every lookup");
        let (coordinates, gradients) = rest.split_at(form.coordinates.into());
        let float = |words: &[u32], index: usize| words.get(index).map_or(0.0, |&bits| f64::from(f32::from_bits(bits)));
        let vector = |words: &[u32]| from_fn::<_, 3, _>(|axis| float(words, axis));
        let nearest_layer = |index, count: u32| (float(coordinates, index).round_ties_even() as u32).min(count - 1);

        let (shape, size, axes) = (image.layout.shape, image.layout.size, image.layout.shape.axes());
        let (mut place, mut layer) = (vector(coordinates), 0);
        let mut changes = <[&[u32]; 2]>::from(gradients.split_at(gradients.len() / 2)).map(vector);
        if shape.is_cube() {
            let (face, widened) = (Face::towards(place), |[x, y]: [f64; 2]| [x, y, 0.0]);
            changes = changes.map(|change| widened(face.gradient(place, change)));
            (place, layer) = (widened(face.place(place)), FACES * nearest_layer(3, size[2] / FACES) + face.0);
        } else if shape.is_array() {
            layer = nearest_layer(axes, size[axes]);
        }

        let mut detail = f32::from_bits(level);
        if !gradients.is_empty() {
            let squared = |change: [f64; 3]| (0..axes).map(|axis| (change[axis] * f64::from(size[axis])).powi(2)).sum();
            detail += 0.5 * libm::log2(f64::max(squared(changes[0]), squared(changes[1]))) as f32;
        }
        // A cube has no other coordinates, and neither has a comparison.
        let sampling = if shape.is_cube() || form.compares { sampling.normalized() } else { sampling };
        let reference = match image.layout.format.channel {
            ChannelType::Unorm16 => f32::from_bits(selector).clamp(0.0, 1.0),
            _ => f32::from_bits(selector),
        };
        Lookup {
            image,
            sampling,
            place: place.map(|part| part as f32),
            layer,
            offset: offset.map(|bits| i64::from(bits as i32)),
            reference: form.compares.then_some(reference),
            channel: if form.compares { 0 } else { selector as usize % 4 },
            detail,
            min_level: f32::from_bits(min_level),
        }
    }

    pub fn sample(&self) -> Texel {
        let level = self.level();
        let (first, weight) = (level as u32, level.fract());
        if weight == 0.0 {
            return self.filtered(first);
        }
        blend([(1.0 - weight, self.filtered(first)), (weight, self.filtered(first + 1))].into_iter())
    }

    /// One channel of the four texels that a linear filter would blend in the first level.
    pub fn gather(&self) -> Texel {
        let footprint = self.footprint(0, true);
        [0b10, 0b11, 0b01, 0b00].map(|corner| self.corner(&footprint, corner)[self.channel])
    }

    /// The level that a sample would read, and the level of detail that leads to it.
    pub fn levels(&self) -> Texel {
        [self.level(), self.detail, 0.0, 0.0].map(f32::to_bits)
    }

    fn is_linear(&self) -> bool {
        self.sampling.sampler.linear && self.image.layout.format.channel.is_float()
    }

    /// It has a fraction where two levels are blended.
    fn level(&self) -> f32 {
        let last = if self.sampling.sampler.normalized { self.image.layout.levels - 1 } else { 0 };
        let level = self.detail.max(self.min_level).max(0.0).min(last as f32);
        if self.is_linear() { level } else { (level + 0.5).ceil() - 1.0 }
    }

    fn filtered(&self, level: u32) -> Texel {
        let (footprint, axes) = (self.footprint(level, self.is_linear()), self.image.layout.shape.axes());
        if !self.is_linear() {
            return self.corner(&footprint, 0);
        }
        let share = |corner: usize, axis: usize| match corner >> axis & 1 {
            0 => 1.0 - footprint.weights[axis],
            _ => footprint.weights[axis],
        };
        let weight = |corner| (0..axes).map(|axis| share(corner, axis)).product();
        blend((0..1 << axes).map(|corner| (weight(corner), self.corner(&footprint, corner))))
    }

    fn footprint(&self, level: u32, is_linear: bool) -> Footprint {
        let size = self.image.size(level);
        let in_texels: [f32; 3] = from_fn(|axis| {
            let scale = if self.sampling.sampler.normalized { size[axis] as f32 } else { 1.0 };
            self.place[axis] * scale - if is_linear { 0.5 } else { 0.0 }
        });
        let mut first = from_fn(|axis| i64::from(in_texels[axis].floor() as i32) + self.offset[axis]);
        if self.image.layout.shape.is_cube() && !is_linear {
            first = first.map(|index: i64| index.clamp(0, i64::from(size[0]) - 1));
        }
        Footprint { level, first, weights: in_texels.map(|part| part - part.floor()) }
    }

    /// `corner` has a bit for each axis.
    fn corner(&self, &Footprint { level, first, .. }: &Footprint, corner: usize) -> Texel {
        let index: [i64; 3] = from_fn(|axis| first[axis] + (corner >> axis & 1) as i64);
        let (size, axes) = (self.image.size(level), self.image.layout.shape.axes());
        if self.image.layout.shape.is_cube() {
            return self.of_cube(level, [index[0], index[1]]);
        }
        let along = |axis: usize| match axis {
            _ if axis < axes => wrapped(index[axis], size[axis].into(), self.sampling.sampler.address) as u32,
            _ if axis == axes => self.layer,
            _ => 0,
        };
        self.texel(level, from_fn(along))
    }

    /// A cube has no border: beyond an edge lies the next face, and at a corner the mean of the three that meet there.
    fn of_cube(&self, level: u32, index @ [x, y]: [i64; 2]) -> Texel {
        let size = self.image.size(level)[0];
        let [inner_x, inner_y] = index.map(|index| index.clamp(0, i64::from(size) - 1));
        match (inner_x == x, inner_y == y) {
            (true, true) => self.texel(level, [x as u32, y as u32, self.layer]),
            (false, false) if self.image.layout.format.channel.is_float() => {
                let around = [[inner_x, inner_y], [inner_x, y], [x, inner_y]];
                blend(around.into_iter().map(|index| (1.0 / 3.0, self.of_cube(level, index))))
            }
            _ => {
                let (face, [x, y]) = Face(self.layer % FACES).beyond(index, size);
                self.texel(level, [x, y, self.layer / FACES * FACES + face.0])
            }
        }
    }

    /// Outside the image it is the border colour. A comparison gives 1 or 0 in each channel.
    fn texel(&self, level: u32, at: [u32; 3]) -> Texel {
        let texel = self.image.read(level, &at).unwrap_or_else(|| self.image.layout.format.read(&[0; MAX_TEXEL_SIZE]));
        let Some(reference) = self.reference else { return texel };
        let passes = self.sampling.compare.unwrap_or_default().passes(reference, f32::from_bits(texel[0]));
        [f32::from(u8::from(passes)).to_bits(); 4]
    }
}

fn wrapped(index: i64, size: i64, mode: AddressMode) -> i64 {
    match mode {
        AddressMode::Repeat => index.rem_euclid(size),
        AddressMode::MirroredRepeat => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
        AddressMode::Clamp => index.clamp(-1, size),
        AddressMode::ClampToEdge | AddressMode::None => index.clamp(0, size - 1),
    }
}
