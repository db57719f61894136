//! Images: their texels, and the instructions that reach them.
//! An image is a row of *planes*, which are its mip levels or else the samples of a multisampled one.

mod cube;
mod filter;

use super::bytes::Bytes;
use super::mask::{MAX_LANES, Mask};
use super::objects::Storage;
use super::rows::Lanes;
use super::state::State;
use crate::code::{Instruction, Slot};
use aclspv_device::{ImageLayout, Sampling};
use filter::Lookup;

const MAX_TEXEL_SIZE: usize = 16;
/// The inputs of a lookup before its coordinates: two objects, three scalars and three offsets.
const LOOKUP_HEAD: usize = 8;

/// The first input is the image's object.
#[derive(Clone, Copy, Debug)]
pub enum ImageAction {
    /// Takes a plane, and then coordinates.
    Read,
    /// The same, and then four channels.
    Write,
    /// Takes a level.
    Size,
    Format,
    /// Counts the levels or the samples.
    Planes,
    /// This and the next two take the sampler's object, and then the numbers of a [`Lookup`].
    Sample(LookupForm),
    Gather(LookupForm),
    LevelOf(LookupForm),
}

/// What the numbers of a [`Lookup`] hold.
#[derive(Clone, Copy, Debug)]
pub struct LookupForm {
    pub coordinates: u8,
    pub compares: bool,
}

#[derive(Clone, Copy)]
struct Plane {
    /// Its first byte.
    start: usize,
    size: [u32; 3],
}

#[derive(Clone)]
pub struct Texture<'a> {
    pub texels: Bytes<'a>,
    pub layout: ImageLayout,
    planes: Vec<Plane>,
    /// For when it is bound together with a sampler.
    sampling: Sampling,
}

impl<'a> Texture<'a> {
    pub fn new(texels: Bytes<'a>, layout: ImageLayout, sampling: Sampling) -> Texture<'a> {
        let sample_size = layout.level_offset(1) / u64::from(layout.samples);
        let plane = |index: u32| match layout.samples {
            1 => Plane { start: layout.level_offset(index) as usize, size: layout.level(index).size },
            _ => Plane { start: (sample_size * u64::from(index)) as usize, size: layout.size },
        };
        let planes = (0..layout.levels * layout.samples).map(plane).collect();
        Texture { texels, layout, planes, sampling: sampling.normalized() }
    }

    /// Zeros for a plane that it lacks.
    fn size(&self, plane: u32) -> [u32; 3] {
        self.planes.get(plane as usize).map_or([0; 3], |plane| plane.size)
    }

    #[inline]
    fn offset(&self, plane: u32, at: &[u32]) -> Option<usize> {
        let Plane { start, size: [width, height, depth] } = *self.planes.get(plane as usize)?;
        let [x, y, z] = [0, 1, 2].map(|axis| at.get(axis).copied().unwrap_or(0));
        let index = || (z as usize * height as usize + y as usize) * width as usize + x as usize;
        (x < width && y < height && z < depth).then(|| start + index() * self.layout.format.texel_size())
    }

    fn read(&self, plane: u32, at: &[u32]) -> Option<[u32; 4]> {
        let mut texel = [0; MAX_TEXEL_SIZE];
        self.texels.copy_to(self.offset(plane, at)?, &mut texel);
        Some(self.layout.format.read(&texel))
    }

    fn write(&self, plane: u32, at: &[u32], rgba: [u32; 4]) -> Option<()> {
        let (mut texel, offset, format) = ([0; MAX_TEXEL_SIZE], self.offset(plane, at)?, self.layout.format);
        format.write(&mut texel, rgba);
        (offset..)
            .zip(&texel[..format.texel_size()])
            .try_for_each(|(at, &byte)| self.texels.write::<u8>(at, byte.into()))
    }
}

impl ImageAction {
    /// For a lane that reads or writes outside its image: the coordinates, and the size of the plane that they are in.
    pub fn misses(self, state: &State, Instruction { inputs, .. }: &Instruction, lane: usize) -> Option<[Vec<i32>; 2]> {
        let Storage::Image(image) = &state.objects.get(state.bits(inputs[0], lane)).storage else { return None };
        let coordinates = match self {
            ImageAction::Read => &inputs[2..],
            ImageAction::Write => &inputs[2..inputs.len() - 4],
            _ => return None,
        };
        let size = image.size(state.bits(inputs[1], lane) as u32);
        let axes = || coordinates.iter().map(|&slot| state.bits(slot, lane) as u32).zip(size);
        axes().any(|(at, size)| at >= size).then(|| {
            let both: (Vec<_>, Vec<_>) = axes().map(|(at, size)| (at as i32, size as i32)).unzip();
            both.into()
        })
    }

    /// Where the texel is that a lane reads or writes. For a sampler, the one of the first level that its coordinates are in.
    pub fn texel_offset(self, state: &State, inputs: &[Slot], lane: usize) -> Option<usize> {
        let storage = |index: usize| &state.objects.get(state.bits(inputs[index], lane)).storage;
        let Storage::Image(image) = storage(0) else { return None };
        let numbers =
            |slots: &[Slot]| [0, 1, 2].map(|axis| slots.get(axis).map_or(0, |&it| state.bits(it, lane) as u32));
        let plane = || state.bits(inputs[1], lane) as u32;
        match (self, matches!(self, ImageAction::Sample(_)).then(|| storage(1))) {
            (ImageAction::Read, _) => image.offset(plane(), &numbers(&inputs[2..])),
            (ImageAction::Write, _) => image.offset(plane(), &numbers(&inputs[2..inputs.len() - 4])),
            (ImageAction::Sample(form), Some(Storage::Sampler(sampling))) if !image.layout.shape.is_cube() => {
                let (size, given) = (image.size(0), numbers(&inputs[LOOKUP_HEAD..][..form.coordinates.into()]));
                let is_scaled = |axis: usize| sampling.sampler.normalized && axis < image.layout.shape.axes();
                let along =
                    |axis: usize| f32::from_bits(given[axis]) * if is_scaled(axis) { size[axis] as f32 } else { 1.0 };
                image.offset(0, &[0, 1, 2].map(|axis| (along(axis) as u32).min(size[axis] - 1)))
            }
            _ => None,
        }
    }

    /// What a lane gets for the numbers among its inputs, or `None` if they name no texel.
    #[inline]
    fn on(self, image: &Texture, sampling: Option<Sampling>, numbers: &[u32]) -> Option<[u32; 4]> {
        let lookup = |form| Lookup::new(image, sampling.unwrap_or(image.sampling), form, numbers);
        let ImageLayout { format, shape, .. } = image.layout;
        match self {
            ImageAction::Read => image.read(numbers[0], &numbers[1..]),
            ImageAction::Write => {
                let (at, &rgba) = numbers[1..].split_last_chunk()?;
                image.write(numbers[0], at, rgba).map(|()| [0; 4])
            }
            ImageAction::Size => {
                let [width, height, depth] = image.size(numbers[0]);
                Some([width, height, if shape.is_cube() { depth / cube::FACES } else { depth }, 1])
            }
            ImageAction::Format => Some([format.order as u32, format.channel as u32, 0, 0]),
            ImageAction::Planes => Some([image.planes.len() as u32; 4]),
            ImageAction::Sample(form) => Some(lookup(form).sample()),
            ImageAction::Gather(form) => Some(lookup(form).gather()),
            ImageAction::LevelOf(form) => Some(lookup(form).levels()),
        }
    }

    /// Gives whether every lane named a texel.
    pub fn run(self, state: &mut State, Instruction { inputs, outputs, .. }: &Instruction, mask: &Mask) -> bool {
        let is_same = inputs.iter().all(|&slot| state.get(slot).same().is_some());
        let (handles, given) = inputs.split_at(inputs.iter().take_while(|slot| slot.is_wide).count());
        let given: Vec<&Lanes> = given.iter().map(|&slot| state.get(slot)).collect();
        // One for each active lane. In divergent code those are few of a batch's.
        let (mut texels, mut numbers, mut is_inside) = (Vec::new(), vec![0; given.len()], true);
        mask.lanes().take(if is_same { 1 } else { MAX_LANES }).for_each(|lane| {
            let storage = |handle: &Slot| &state.objects.get(state.bits(*handle, lane)).storage;
            for index in 0..given.len() {
                numbers[index] = given[index].get(lane);
            }
            let texel = match (storage(&handles[0]), handles.get(1).map(storage)) {
                (Storage::Image(image), Some(&Storage::Sampler(sampling))) => self.on(image, Some(sampling), &numbers),
                (Storage::Image(image), None | Some(Storage::Image(_))) => self.on(image, None, &numbers),
                _ => None,
            };
            is_inside &= texel.is_some();
            texels.push(texel.unwrap_or_default());
        });
        for (channel, &output) in outputs.iter().enumerate() {
            let mut each = texels.iter().map(|texel| u64::from(texel[channel % 4]));
            let row = state.rows.tabulate(mask, false, is_same, |_| each.next().unwrap_or(0));
            state.set(output, row);
        }
        is_inside
    }
}
