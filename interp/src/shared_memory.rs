//! Memory that has the same address in kernels as on the host.

use crate::bind::checked_size;
use crate::memory;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_device::View;

/// What a [`tail`] is known by: the view that it starts at.
pub(crate) struct Tail(pub View);

pub fn allocate(size: u64) -> Result<View> {
    checked_size(size, Loc::UNKNOWN)?;
    memory::allocate(size, true)
}

/// The rest of `whole` from any byte on. A kernel takes it, where it takes a slice only at certain offsets.
#[allow(unsafe_code)]
pub fn tail(whole: &View, offset: u64) -> Option<View> {
    let rest = whole.slice(offset, whole.size().checked_sub(offset)?).ok()?;
    // SAFETY: the new view owns the slice, which is exactly these bytes.
    Some(unsafe { View::new(rest.size(), rest.mapped(), Tail(rest)) })
}
