//! Large copies between the host and a discrete GPU. One core cannot fill or empty staging as fast as the bus carries
//! it, so several threads share the pieces, each with a batch of its own.

use crate::batch::{Batch, STAGING_SIZE};
use crate::device::Vulkan;
use aclspv_common::diagnostic::Result;
use aclspv_device::{Device, Place, Transfer, lock};
use std::sync::Mutex;

const MAX_THREADS: u64 = 4;

impl Vulkan {
    /// Records a small copy, and runs a large one to its end.
    pub(crate) fn stream(&self, batch: &mut Batch, transfer: &Transfer) -> Result<()> {
        let is_on_host = |end: &Place| matches!(end, Place::Linear(block) if block.view.mapped().is_some());
        let ((from, to), threads) = (transfer.ends(), transfer.byte_count().div_ceil(STAGING_SIZE).min(MAX_THREADS));
        if threads <= 1 || self.info().is_unified || is_on_host(from) == is_on_host(to) {
            return batch.transfer(transfer);
        }
        batch.flush()?;
        let pieces = Mutex::new(transfer.pieces(STAGING_SIZE));
        let copy = |batch: &mut Batch| {
            let mut own = std::iter::from_fn(|| lock(&pieces).next());
            own.try_for_each(|piece| batch.transfer(&piece).and(batch.flush()))
        };
        std::thread::scope(|scope| {
            let start = |_| std::thread::Builder::new().spawn_scoped(scope, || self.with_batch(false, copy)?).ok();
            let helpers = Vec::from_iter((1..threads).filter_map(start));
            helpers.into_iter().fold(copy(batch), |all, helper| all.and(helper.join().expect("a copy never panics")))
        })
    }
}
