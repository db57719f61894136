//! Which pointers the memory of one entry point may hold. Fields are not told apart.
//! A pointer whose bytes are seen as a number is *exposed*, and any number may be an exposed pointer.

use super::roots::{Root, RootSet, Roots};
use rustc_hash::FxHashMap;

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub pointers: RootSet,
    pub has_numbers: bool,
}

impl Contents {
    pub fn numbers() -> Contents {
        Contents { pointers: RootSet::default(), has_numbers: true }
    }

    pub fn pointers(pointers: RootSet) -> Contents {
        Contents { pointers, has_numbers: false }
    }

    fn extend(&mut self, other: &Contents) -> bool {
        let gains_numbers = other.has_numbers && !self.has_numbers;
        self.has_numbers |= other.has_numbers;
        self.pointers.extend(&other.pointers) || gains_numbers
    }
}

#[derive(Debug)]
pub struct Heap {
    contents: FxHashMap<Root, Contents>,
    exposed: RootSet,
}

impl Heap {
    pub fn new(has_device_addresses: bool) -> Heap {
        let mut exposed = RootSet::of(Root::NULL);
        if has_device_addresses {
            exposed.extend(&RootSet::of(Root::DEVICE));
        }
        Heap { contents: FxHashMap::default(), exposed }
    }

    pub fn read(&self, roots: &Roots, sources: &RootSet) -> Contents {
        let mut all = Contents::default();
        for &source in sources.objects() {
            all.has_numbers |= !roots[source].starts_undefined();
            all.pointers.extend(&roots[source].pointees);
            if let Some(contents) = self.contents.get(&source) {
                all.extend(contents);
            }
        }
        all
    }

    /// Says whether anything changed. The host may bind one buffer twice, so a pointer that a buffer holds is exposed.
    pub fn write(&mut self, roots: &Roots, targets: &RootSet, written: &Contents) -> bool {
        let mut is_news = false;
        for &target in targets.objects() {
            is_news |= match roots[target].is_buffer() {
                true => self.expose(&written.pointers),
                false => self.contents.entry(target).or_default().extend(written),
            };
        }
        is_news
    }

    /// Says whether any was not exposed before.
    pub fn expose(&mut self, pointers: &RootSet) -> bool {
        self.exposed.extend(pointers)
    }

    /// Where these bytes may point, taken as a pointer.
    pub fn as_pointer(&self, mut contents: Contents) -> RootSet {
        if contents.has_numbers {
            contents.pointers.extend(&self.exposed);
        }
        contents.pointers
    }
}
