//! Memory that has the same address in kernels as on the host.

use crate::bind::checked_size;
use crate::memory;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_device::View;

/// The [owner](View::owner) of a [`tail`]: the slice that it stands for.
pub(crate) struct Tail(pub View);

pub fn allocate(size: u64) -> Result<View> {
    checked_size(size, Loc::UNKNOWN)?;
    memory::allocate(size, true)
}

/// The rest of `whole` from any byte on. A plain slice would be refused as an argument unless its offset were aligned,
/// so this is a view of its own, at offset 0.
#[allow(unsafe_code)]
pub fn tail(whole: &View, offset: u64) -> Option<View> {
    let rest = whole.slice(offset, whole.size().checked_sub(offset)?).ok()?;
    // SAFETY: the new view owns the slice, which is exactly these bytes.
    Some(unsafe { View::new(rest.size(), rest.mapped(), Tail(rest)) })
}
