//! Builds a launch from buffers that are already on a device.

use super::sizes::Sizes;
use super::{Buffer, Device, Pod};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Reflection;
use aclspv_device::Arg;

/// One run of a kernel on a [`Device`]: its sizes, then its arguments in the order of the parameters.
/// It is the twin of [`Launch`](super::Launch) that borrows nothing, so it can be kept, cloned and submitted again.
#[derive(Clone, Debug)]
#[must_use = "a dispatch does nothing until it is submitted"]
pub struct Dispatch {
    kernel: String,
    sizes: Sizes,
    args: Vec<Arg>,
    specs: Vec<(u32, u64)>,
    /// The device of each of its buffers. It can be submitted only to that one.
    pub(super) devices: Vec<Device>,
}

impl Dispatch {
    /// A run of `kernel` over a global size of one, two or three dimensions.
    pub fn new(kernel: &str, global: impl AsRef<[u32]>) -> Dispatch {
        let (args, specs, devices) = Default::default();
        Dispatch { kernel: kernel.into(), sizes: Sizes::new(global.as_ref()), args, specs, devices }
    }

    /// Sets the work-group size. By default it is the one that the source fixes, or one that divides the global size.
    pub fn local_size(mut self, size: impl AsRef<[u32]>) -> Self {
        self.sizes.local = Some(size.as_ref().into());
        self
    }

    /// Sets the first global id.
    pub fn offset(mut self, offset: impl AsRef<[u32]>) -> Self {
        self.sizes.offset = offset.as_ref().into();
        self
    }

    /// Sets a specialisation constant to the bits of a value, such as `7` or `0.5f32.to_bits().into()`.
    pub fn spec(mut self, id: u32, bits: u64) -> Self {
        self.specs.push((id, bits));
        self
    }

    /// Adds a buffer. A slice of one must start at a multiple of 256 bytes. Buffers may overlap, unless `restrict`.
    pub fn buffer<T: Pod>(mut self, buffer: &Buffer<T>) -> Self {
        self.devices.push(buffer.device.clone());
        self.arg(Arg::Buffer(buffer.view().clone()))
    }

    /// Adds a by-value argument. A vector is an array, and one of three lanes has a fourth as padding.
    pub fn value<T: Pod>(self, value: &T) -> Self {
        self.arg(Arg::Value(bytemuck::bytes_of(value).into()))
    }

    /// Adds a `__local` pointer to this many bytes.
    pub fn local_memory(self, bytes: u32) -> Self {
        self.arg(Arg::Local(bytes))
    }

    /// Adds a null pointer.
    pub fn null(self) -> Self {
        self.arg(Arg::Null)
    }

    #[doc(hidden)]
    pub fn arg(mut self, arg: Arg) -> Self {
        self.args.push(arg);
        self
    }

    pub(super) fn resolve(self, record: &Reflection) -> Result<aclspv_device::Dispatch> {
        let grid = self.sizes.grid(record.entry(&self.kernel)?.workgroup_size)?;
        Ok(aclspv_device::Dispatch { specs: self.specs, ..aclspv_device::Dispatch::new(self.kernel, grid, self.args) })
    }
}
