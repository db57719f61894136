//! The interpreter's own memory. Each allocation has one address for as long as it lives, so a kernel with 64-bit
//! pointers can keep one in a buffer, and a later launch can follow it.

use crate::shared_memory::Tail;
use aclspv_common::diagnostic::Result;
use aclspv_device::{Place, Strided, Transfer, View, lock};
use std::collections::BTreeMap;
use std::sync::{Mutex, OnceLock};

/// Above the addresses of a launch's own objects, and above any that the host has.
const FIRST_ADDRESS: u64 = 1 << 58;
/// So far apart that a pointer which has stepped out of its allocation is still nearest to it.
const SPACING: u64 = 1 << 33;
const SLOTS: u64 = 1 << 28;

struct Live {
    by_address: BTreeMap<u64, View>,
    next_slot: u64,
}

static LIVE: Mutex<Live> = Mutex::new(Live { by_address: BTreeMap::new(), next_slot: 0 });

/// The [owner](View::owner) of an allocation of this memory.
struct Lasting {
    address: u64,
    /// For the checks: one mark for each byte of the allocation, which is 0xff until something has filled that byte.
    unfilled: OnceLock<View>,
}

impl Drop for Lasting {
    fn drop(&mut self) {
        // The memory is freed after the lock is gone.
        let _block = lock(&LIVE).by_address.remove(&self.address);
    }
}

/// With `is_shared`, kernels know it by the address that the host knows it by.
#[allow(unsafe_code)]
pub fn allocate(size: u64, is_shared: bool) -> Result<View> {
    let block = View::on_host(size.max(1))?;
    let (mapped, padded, mut live) = (block.mapped(), block.padded_size(View::GRANULE), lock(&LIVE));
    let address = match mapped {
        Some(start) if is_shared => start.addr().get() as u64,
        _ => loop {
            live.next_slot = (live.next_slot + 1) % SLOTS;
            let address = FIRST_ADDRESS + live.next_slot * SPACING;
            if !live.by_address.contains_key(&address) {
                break address;
            }
        },
    };
    live.by_address.insert(address, block);
    drop(live);
    // SAFETY: the block stays among the live ones until its `Lasting` is dropped.
    unsafe { View::new(padded, mapped, Lasting { address, unfilled: OnceLock::new() }) }.slice(0, size)
}

/// The lasting address of a view's first byte. Memory that was only lent has none.
pub fn address(view: &View) -> Option<u64> {
    let start = match view.owner::<Tail>() {
        Some(Tail(rest)) => address(rest)?,
        None => view.owner::<Lasting>()?.address,
    };
    Some(start + view.offset())
}

/// Every allocation, in the order of their addresses.
pub fn all() -> Vec<(u64, View)> {
    lock(&LIVE).by_address.iter().map(|(&address, view)| (address, view.clone())).collect()
}

/// Has the checks follow which bytes of a new allocation get filled. Without this, all count as filled.
pub fn mark_unfilled(whole: &View) {
    if let (Some(lasting), Ok(marks)) = (whole.owner::<Lasting>(), View::on_host(whole.size())) {
        marks.fill_on_host(&[u8::MAX]);
        _ = lasting.unfilled.set(marks);
    }
}

pub fn mark_filled(view: &View) {
    if let Some(marks) = marks_of(view) {
        marks.fill_on_host(&[0]);
    }
}

/// Whether nothing has filled any byte of it.
pub fn is_unfilled(view: &View) -> bool {
    marks_of(view).and_then(|marks| marks.to_vec()).is_some_and(|marks| marks.iter().all(|&mark| mark != 0))
}

/// The marks of the whole allocation that a view is in, if it has any.
pub fn all_marks(view: &View) -> Option<&View> {
    view.owner::<Lasting>()?.unfilled.get()
}

fn marks_of(view: &View) -> Option<View> {
    all_marks(view)?.slice(view.offset(), view.size()).ok()
}

/// Copies the marks along with a transfer, so a copy of unfilled bytes is unfilled too.
pub fn transfer_marks(transfer: &Transfer) {
    let (Place::Linear(from), Place::Linear(to)) = transfer.ends() else { return };
    let marks = |block: &Strided| Some(Strided { view: marks_of(&block.view)?, ..block.clone() });
    let (Some(to), extent) = (marks(to), transfer.extent()) else { return };
    if let Some(from) = marks(from) {
        _ = Transfer::new(Place::Linear(from), Place::Linear(to), extent).map(|marks| marks.run_on_host());
    } else {
        let rows = transfer.rows().flat_map(|row| to.view.slice(to.offset_of(row), extent[0]));
        rows.for_each(|row| _ = row.fill_on_host(&[0]));
    }
}
