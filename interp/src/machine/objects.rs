//! The objects that pointers point into, and the flat addresses that they have as integers.
//! Invariant: addresses rise with the objects' numbers, and object 0 is null.

use super::bytes::Bytes;
use super::image::Texture;
use aclspv_common::launch::Sampler;
use aclspv_ir::Space;

/// Objects lie far apart, so that a pointer such as `a - (1 + lda)` is still nearest to its own when it is read back from
/// memory. The gap before each is a share of what is left below this address, which keeps room for 32-bit pointers.
const ROOMY_END: u64 = 3 << 30;

/// The gap before an object in `space` that follows the address `end`.
fn gap(end: u64, space: Space) -> u64 {
    let (parts, least) = if space == Space::Private { (512, 1 << 11) } else { (64, 1 << 16) };
    (ROOMY_END.saturating_sub(end) / parts).max(least)
}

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

impl Object<'_> {
    fn end(&self) -> u64 {
        self.address + u64::from(self.size)
    }

    /// Of the 32-bit offsets that are outside the object, the upper half are positions before it.
    fn reach_before(&self) -> u32 {
        (u32::MAX - self.size) / 2
    }
}

#[derive(Clone, Default)]
pub struct Objects<'a>(pub Vec<Object<'a>>);

impl<'a> Objects<'a> {
    /// Gives its number.
    pub fn add(&mut self, storage: Storage<'a>, space: Space, size: u32, align: u32, variable: u32) -> u64 {
        let address = self.0.last().map_or(0, |last| last.end() + gap(last.end(), space));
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
        self.0.last().map_or(0, Object::end)
    }

    pub fn address_of(&self, number: u64, offset: u32) -> u64 {
        let (object, beyond) = (self.get(number & u64::from(u32::MAX)), number >> 32 << 32);
        let before = object.reach_before();
        object.address.wrapping_add(beyond | u64::from(offset.wrapping_add(before))).wrapping_sub(before.into())
    }

    /// The inverse of [`Self::address_of`]. What does not fit in the offset is kept above the object's number.
    pub fn pointer_at(&self, address: u64) -> (u64, u32) {
        let number = self.nearest(address);
        let (base, before) = (self.0[number].address, self.0[number].reach_before());
        let distance = address.wrapping_add(before.into()).wrapping_sub(base);
        (distance >> 32 << 32 | number as u64, (distance as u32).wrapping_sub(before))
    }

    /// The number of the object that an address is in or nearest to, or null's if it is far beyond them all.
    fn nearest(&self, address: u64) -> usize {
        let below = self.0.partition_point(|object| object.address <= address) - 1;
        let end = self.0[below].end();
        match self.0.get(below + 1) {
            Some(above) if address > end.midpoint(above.address) => below + 1,
            None if address > end + gap(end, Space::Global) / 2 => 0,
            _ => below,
        }
    }
}
