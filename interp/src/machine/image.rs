//! Images: reading, writing and filtering texels. An image has one level of detail.

use super::bytes::Bytes;
use super::mask::{MAX_LANES, Mask};
use super::objects::Storage;
use super::rows::Lanes;
use super::state::State;
use crate::code::{ImageAction, Instruction, Slot};
use aclspv_device::{AddressMode, ImageFormat, Sampler};
use aclspv_ir::eval::CHUNK;

const MAX_TEXEL_SIZE: usize = 16;

#[derive(Clone)]
pub struct Texture<'a> {
    pub texels: Bytes<'a>,
    pub format: ImageFormat,
    pub size: [u32; 3],
    /// Its last coordinate is a layer.
    pub is_layered: bool,
    /// For when it is bound together with one.
    pub sampler: Sampler,
}

impl Texture<'_> {
    #[inline]
    fn offset(&self, at: &[u32]) -> Option<usize> {
        let ([width, height, depth], along) = (self.size, |axis: usize| at.get(axis).copied().unwrap_or(0));
        let (x, y, z) = (along(0), along(1), along(2));
        let index = || (z as usize * height as usize + y as usize) * width as usize + x as usize;
        (x < width && y < height && z < depth).then(|| index() * self.format.texel_size())
    }

    fn read(&self, at: &[u32]) -> Option<[u32; 4]> {
        let mut texel = [0; MAX_TEXEL_SIZE];
        self.texels.copy_to(self.offset(at)?, &mut texel);
        Some(self.format.read(&texel))
    }

    fn write(&self, at: &[u32], rgba: [u32; 4]) -> Option<()> {
        let (mut texel, offset) = ([0; MAX_TEXEL_SIZE], self.offset(at)?);
        self.format.write(&mut texel, rgba);
        (offset..)
            .zip(&texel[..self.format.texel_size()])
            .try_for_each(|(at, &byte)| self.texels.write::<u8>(at, byte.into()))
    }

    /// The two texels around a coordinate along one axis, and the weight of the second.
    fn neighbours(&self, sampler: Sampler, axis: usize, coordinate: f32, is_layer: bool) -> ([u32; 2], f32) {
        let size = i64::from(self.size[axis]);
        if is_layer {
            return ([(coordinate.round_ties_even() as i64).clamp(0, size - 1) as u32; 2], 0.0);
        }
        let scaled = if sampler.normalized { coordinate * size as f32 } else { coordinate };
        let centred = if sampler.linear { scaled - 0.5 } else { scaled };
        let wrap = |index: i64| match sampler.address {
            AddressMode::Repeat => index.rem_euclid(size),
            AddressMode::MirroredRepeat => index.rem_euclid(2 * size).min(2 * size - 1 - index.rem_euclid(2 * size)),
            AddressMode::Clamp => index.clamp(-1, size),
            AddressMode::ClampToEdge | AddressMode::None => index.clamp(0, size - 1),
        } as u32;
        let below = i64::from(centred.floor() as i32);
        ([wrap(below), wrap(below + 1)], centred - centred.floor())
    }

    /// The weight of the second neighbour along each axis, and the texel at a corner, which has a bit for each axis.
    fn footprint(&self, sampler: Sampler, coordinates: &[u32]) -> ([f32; 3], impl Fn(usize) -> [u32; 4]) {
        let is_layer = |axis: usize| self.is_layered && axis + 1 == coordinates.len();
        let axes: [_; 3] = std::array::from_fn(|axis| match coordinates.get(axis) {
            Some(&bits) => self.neighbours(sampler, axis, f32::from_bits(bits), is_layer(axis)),
            None => ([0; 2], 0.0),
        });
        let corner = move |corner: usize| {
            let at = [0, 1, 2].map(|axis| axes[axis].0[corner >> axis & 1]);
            self.read(&at).unwrap_or_else(|| self.format.read(&[0; MAX_TEXEL_SIZE]))
        };
        (axes.map(|axis| axis.1), corner)
    }

    fn gather(&self, sampler: Sampler, coordinates: &[u32], channel: u32) -> [u32; 4] {
        let (_, corner) = self.footprint(Sampler { linear: true, ..sampler }, coordinates);
        [0b10, 0b11, 0b01, 0b00].map(|index| corner(index)[channel as usize % 4])
    }

    fn sample(&self, sampler: Sampler, coordinates: &[u32]) -> [u32; 4] {
        let (count, (weights, corner)) = (coordinates.len().min(3), self.footprint(sampler, coordinates));
        if !sampler.linear || !self.format.channel.is_float() {
            return corner(0);
        }
        let mut sum = [0f32; 4];
        for index in 0..1 << count {
            let weight: f32 = (0..count)
                .map(|axis| if index >> axis & 1 == 1 { weights[axis] } else { 1.0 - weights[axis] })
                .product();
            sum.iter_mut().zip(corner(index)).for_each(|(sum, channel)| *sum += weight * f32::from_bits(channel));
        }
        sum.map(f32::to_bits)
    }
}

impl ImageAction {
    /// The coordinates of a lane that reads or writes outside its image.
    pub fn misses(self, state: &State, Instruction { inputs, .. }: &Instruction, lane: usize) -> Option<Vec<i32>> {
        let Storage::Image(image) = &state.objects.get(state.bits(inputs[0], lane)).storage else { return None };
        let coordinates = match self {
            ImageAction::Read => &inputs[1..],
            ImageAction::Write => &inputs[1..inputs.len() - 4],
            _ => return None,
        };
        let at = || coordinates.iter().map(|&slot| state.bits(slot, lane) as u32);
        at().zip(image.size).any(|(at, size)| at >= size).then(|| at().map(|at| at as i32).collect())
    }

    /// What a lane gets for the numbers among its inputs, or `None` if they name no texel.
    #[inline]
    fn on(self, image: &Texture, sampler: Option<Sampler>, numbers: &[u32]) -> Option<[u32; 4]> {
        let sampler = || sampler.unwrap_or(Sampler { normalized: true, ..image.sampler });
        match self {
            ImageAction::Read => image.read(numbers),
            ImageAction::Write => {
                numbers.split_last_chunk().and_then(|(at, &rgba)| image.write(at, rgba)).map(|()| [0; 4])
            }
            ImageAction::Size => Some([image.size[0], image.size[1], image.size[2], 1]),
            ImageAction::Format => Some([image.format.order as u32, image.format.channel as u32, 0, 0]),
            ImageAction::Sample => Some(image.sample(sampler(), numbers)),
            ImageAction::Gather => numbers.split_last().map(|(&channel, at)| image.gather(sampler(), at, channel)),
        }
    }

    /// Gives whether every lane named a texel.
    pub fn run(self, state: &mut State, Instruction { inputs, outputs, .. }: &Instruction, mask: &Mask) -> bool {
        let is_same = inputs.iter().all(|&slot| state.get(slot).same().is_some());
        let (handles, given) = inputs.split_at(inputs.iter().take_while(|slot| slot.is_wide).count());
        let given: Vec<&Lanes> = given.iter().map(|&slot| state.get(slot)).collect();
        let (mut texels, mut numbers, mut is_inside) =
            (vec![[0; 4]; mask.words().len() * CHUNK], vec![0; given.len()], true);
        mask.lanes().take(if is_same { 1 } else { MAX_LANES }).for_each(|lane| {
            let storage = |handle: &Slot| &state.objects.get(state.bits(*handle, lane)).storage;
            for index in 0..given.len() {
                numbers[index] = given[index].get(lane);
            }
            let texel = match (storage(&handles[0]), handles.get(1).map(storage)) {
                (Storage::Image(image), Some(&Storage::Sampler(sampler))) => self.on(image, Some(sampler), &numbers),
                (Storage::Image(image), _) => self.on(image, None, &numbers),
                _ => None,
            };
            is_inside &= texel.is_some();
            texels[lane] = texel.unwrap_or_default();
        });
        for (channel, &output) in outputs.iter().enumerate() {
            let row = state.rows.tabulate(mask, false, is_same, |lane| texels[lane][channel % 4].into());
            state.set(output, row);
        }
        is_inside
    }
}
