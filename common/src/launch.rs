//! One run of a kernel, the same for every backend.
//! Invariant: a backend calls [`Launch::check`] first, and so never meets arguments that do not fit their kernel.

mod check;
pub mod image;
pub mod printf;
mod values;

pub use check::Sort;
pub use image::{AddressMode, ChannelOrder, ChannelType, Image, ImageFormat, ImageShape, Sampler, Texels};
pub use values::ValueBlocks;

use crate::{Diagnostic, Loc};

/// What the host passes for one parameter.
#[derive(Debug)]
#[non_exhaustive]
pub enum Arg<'a> {
    /// A buffer that the kernel may change.
    Buffer(&'a mut [u8]),
    /// A by-value argument, or a buffer whose changes are not wanted.
    Bytes(&'a [u8]),
    /// The size in bytes of a `__local` pointer argument.
    Local(u32),
    /// The same buffer as the argument at this index.
    SameAs(usize),
    /// A null pointer in place of a buffer.
    Null,
    /// An image, read or written.
    Image(Image<'a>),
    /// A `sampler_t`.
    Sampler(Sampler),
}

/// The invocations to run. Dimensions that are not used have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: u32,
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u32; 3],
}

#[derive(Debug)]
pub struct Launch<'a> {
    pub kernel: &'a str,
    pub grid: Grid,
    pub args: Vec<Arg<'a>>,
    /// The user's specialisation constants: an id, and the bits of its value.
    pub specs: Vec<(u32, u64)>,
    /// What `printf` wrote. The backend appends to it, also when the run fails.
    pub printed: Vec<u8>,
}

impl Arg<'_> {
    /// The contents of a buffer, value or image; nothing for the other sorts.
    pub fn bytes(&self) -> &[u8] {
        match self {
            Arg::Buffer(bytes) => bytes,
            Arg::Bytes(bytes) => bytes,
            Arg::Image(image) => image.bytes(),
            _ => &[],
        }
    }

    /// Where the kernel's changes go, if the host wants them.
    pub fn bytes_mut(&mut self) -> Option<&mut [u8]> {
        match self {
            Arg::Buffer(bytes) | Arg::Image(Image { texels: Texels::Mutable(bytes), .. }) => Some(bytes),
            _ => None,
        }
    }
}

impl Grid {
    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global[axis] / self.local[axis])
    }

    /// The invocations in one work-group.
    pub fn group_size(&self) -> u64 {
        self.local.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
    }
}

impl<'a> Launch<'a> {
    pub fn new(kernel: &'a str, grid: Grid, args: Vec<Arg<'a>>) -> Self {
        Launch { kernel, grid, args, specs: Vec::new(), printed: Vec::new() }
    }

    /// The argument that holds the buffer of argument `index`: itself, unless it is [`Arg::SameAs`].
    pub fn holder(&self, index: usize) -> usize {
        if let Arg::SameAs(other) = self.args[index] { other } else { index }
    }
}

/// A launch that cannot be run as it stands.
pub fn refusal(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-launch", Loc::UNKNOWN, message)
}
