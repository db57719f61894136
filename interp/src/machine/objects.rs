//! The objects that pointers point into, and the flat addresses that they have as integers.
//! Invariant: the objects' places rise with their numbers, and object 0 is null. An object's address is its place,
//! unless it is pinned to the lasting address of its memory.

use super::bytes::Bytes;
use super::image::Texture;
use aclspv_device::Sampling;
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
    Sampler(Sampling),
    /// An array of descriptors: the object of each.
    Descriptors(Vec<u64>),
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
    place: u64,
    pub variable: u32,
}

impl Object<'_> {
    /// An offset near the top of its range comes from a negative index.
    pub fn signed(&self, offset: u32) -> i64 {
        if offset > self.size.max(1 << 31) { (offset as i32).into() } else { offset.into() }
    }

    fn end(&self) -> u64 {
        self.place + u64::from(self.size)
    }

    /// How far an address is from being in the object, or one past it.
    fn distance(&self, address: u64) -> u64 {
        self.address.saturating_sub(address).max(address.saturating_sub(self.address + u64::from(self.size)))
    }

    /// Of the 32-bit offsets that are outside the object, the upper half are positions before it.
    fn reach_before(&self) -> u32 {
        (u32::MAX - self.size) / 2
    }
}

#[derive(Clone, Default)]
pub struct Objects<'a> {
    pub all: Vec<Object<'a>>,
    /// The numbers of the pinned arguments, which may overlap.
    arguments: Vec<u64>,
    /// The numbers of the pinned objects that are whole allocations, in the order of their addresses.
    allocations: Vec<u64>,
}

impl<'a> Objects<'a> {
    /// Gives its number.
    pub fn add(&mut self, storage: Storage<'a>, space: Space, size: u32, align: u32, variable: u32) -> u64 {
        let address = self.all.last().map_or(0, |last| last.end() + gap(last.end(), space));
        let address = address.next_multiple_of(align.max(256).into());
        self.all.push(Object { storage, space, size, address, place: address, variable });
        self.all.len() as u64 - 1
    }

    pub fn pin_argument(&mut self, number: u64, address: u64) {
        self.all[number as usize].address = address;
        self.arguments.push(number);
    }

    /// Allocations are pinned in the order of their addresses.
    pub fn pin_allocation(&mut self, number: u64, address: u64) {
        self.all[number as usize].address = address;
        self.allocations.push(number);
    }

    /// The pinned argument that is all of the allocation at `address`.
    pub fn argument_covering(&self, address: u64, size: u32) -> Option<u64> {
        self.arguments
            .iter()
            .copied()
            .find(|&number| self.get(number).address == address && self.get(number).size >= size)
    }

    /// The pinned object that an address is in. For an address beyond all places, the one that it is near.
    fn pinned_at(&self, address: u64) -> Option<u64> {
        let is_inside = |number: &u64| address.wrapping_sub(self.get(*number).address) < self.get(*number).size.into();
        self.arguments.iter().copied().find(is_inside).or_else(|| {
            let above = self.allocations.partition_point(|&number| self.get(number).address <= address);
            let around = self.allocations[above.saturating_sub(1)..].iter().take(2).copied();
            let nearest = around.min_by_key(|&number| self.get(number).distance(address))?;
            let reach = if address > self.end() { self.get(nearest).reach_before().into() } else { 0 };
            (self.get(nearest).distance(address) <= reach).then_some(nearest)
        })
    }

    /// The null object stands in for a number that names none.
    #[inline]
    pub fn get(&self, number: u64) -> &Object<'a> {
        usize::try_from(number).ok().and_then(|number| self.all.get(number)).unwrap_or(&self.all[0])
    }

    /// The object that an element of an array of descriptors is bound to, or null's.
    pub fn descriptor(&self, array: u64, index: u32) -> u64 {
        let Storage::Descriptors(elements) = &self.get(array).storage else { return 0 };
        elements.get(index as usize).copied().unwrap_or(0)
    }

    /// One past the highest place.
    pub fn end(&self) -> u64 {
        self.all.last().map_or(0, Object::end)
    }

    pub fn address_of(&self, number: u64, offset: u32) -> u64 {
        let (object, beyond) = (self.get(number & u64::from(u32::MAX)), number >> 32 << 32);
        let before = object.reach_before();
        object.address.wrapping_add(beyond | u64::from(offset.wrapping_add(before))).wrapping_sub(before.into())
    }

    /// The inverse of [`Self::address_of`]. What does not fit in the offset is kept above the object's number.
    pub fn pointer_at(&self, address: u64) -> (u64, u32) {
        let number = self.pinned_at(address).map_or_else(|| self.nearest(address), |number| number as usize);
        let (base, before) = (self.all[number].address, self.all[number].reach_before());
        let distance = address.wrapping_add(before.into()).wrapping_sub(base);
        (distance >> 32 << 32 | number as u64, (distance as u32).wrapping_sub(before))
    }

    /// The number of the object that an address is in or nearest to, or null's if it is far beyond them all.
    fn nearest(&self, address: u64) -> usize {
        let below = self.all.partition_point(|object| object.place <= address) - 1;
        let end = self.all[below].end();
        match self.all.get(below + 1) {
            Some(above) if address > end.midpoint(above.place) => below + 1,
            None if address > end + gap(end, Space::Global) / 2 => 0,
            _ => below,
        }
    }
}
