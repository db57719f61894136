//! The interpreter's own memory. Each allocation has one address for as long as it lives, so a kernel with 64-bit
//! pointers can keep one in a buffer, and a later launch can follow it.

use crate::shared_memory::Tail;
use aclspv_common::diagnostic::Result;
use aclspv_device::{View, lock};
use std::collections::BTreeMap;
use std::sync::Mutex;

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

/// What a [`View`] of this memory is known by.
struct Lasting {
    address: u64,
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
    unsafe { View::new(padded, mapped, Lasting { address }) }.slice(0, size)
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
