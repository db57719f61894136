//! The objects that pointers point into, and the flat addresses that they have as integers.
//! Invariant: addresses rise with the objects' numbers, and object 0 is null.

use super::bytes::Bytes;
use super::image::Texture;
use aclspv_common::launch::Sampler;
use aclspv_ir::Space;

/// How far before an object an address still belongs to it. Objects are further apart than twice this.
const LEEWAY: u32 = 1 << 10;
/// Between objects that are no allocas. An integer that has strayed less than this is still known to be astray.
const WIDE_GAP: u64 = 1 << 16;

#[derive(Clone)]
pub enum Storage<'a> {
    Nothing,
    Shared(Bytes<'a>),
    /// Each invocation's own: a register for each word, from `first` on.
    /// `waiting` is how many sets of lanes were waiting when it came to be; they never see it.
    Private {
        first: usize,
        waiting: usize,
    },
    Function(u32),
    Image(Box<Texture<'a>>),
    Sampler(Sampler),
}

impl<'a> Storage<'a> {
    /// What an atomic may change, apart from private objects.
    pub fn bytes(&self) -> Option<&Bytes<'a>> {
        match self {
            Storage::Shared(bytes) => Some(bytes),
            Storage::Image(image) => Some(&image.texels),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Object<'a> {
    pub storage: Storage<'a>,
    pub space: Space,
    pub size: u32,
    pub address: u64,
    pub variable: u32,
}

#[derive(Clone, Default)]
pub struct Objects<'a>(pub Vec<Object<'a>>);

impl<'a> Objects<'a> {
    /// Gives its number.
    pub fn add(&mut self, storage: Storage<'a>, space: Space, size: u32, align: u32, variable: u32) -> u64 {
        let gap = if space == Space::Private { 2 * u64::from(LEEWAY) + 1 } else { WIDE_GAP };
        let address = self.0.last().map_or(0, |last| last.address + u64::from(last.size) + gap);
        let address = address.next_multiple_of(align.max(256).into());
        self.0.push(Object { storage, space, size, address, variable });
        self.0.len() as u64 - 1
    }

    /// The null object stands in for a number that names none.
    #[inline]
    pub fn get(&self, number: u64) -> &Object<'a> {
        usize::try_from(number).ok().and_then(|number| self.0.get(number)).unwrap_or(&self.0[0])
    }

    /// One past the highest address.
    pub fn end(&self) -> u64 {
        self.0.last().map_or(0, |last| last.address + u64::from(last.size))
    }

    pub fn address_of(&self, number: u64, offset: u32) -> u64 {
        let (base, beyond) = (self.get(number & u64::from(u32::MAX)).address, number >> 32 << 32);
        base.wrapping_add(beyond | u64::from(offset.wrapping_add(LEEWAY))).wrapping_sub(LEEWAY.into())
    }

    /// The inverse of [`Self::address_of`]. What does not fit in the offset is kept above the object's number.
    pub fn pointer_at(&self, address: u64) -> (u64, u32) {
        let shifted = address.wrapping_add(LEEWAY.into());
        let is_far = shifted > self.end() + WIDE_GAP;
        let number = if is_far { 0 } else { self.0.partition_point(|object| object.address <= shifted) - 1 };
        let distance = shifted - self.0[number].address;
        (distance >> 32 << 32 | number as u64, (distance as u32).wrapping_sub(LEEWAY))
    }
}
