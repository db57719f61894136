//! One run of a kernel, the same for every backend.

/// What the host passes for one parameter.
#[derive(Debug)]
pub enum Arg<'a> {
    /// A buffer that the kernel may change.
    Buffer(&'a mut [u8]),
    /// A by-value argument, or a buffer whose changes are not wanted.
    Bytes(&'a [u8]),
    /// The size in bytes of a `__local` pointer argument.
    Local(u32),
    /// The same buffer as the argument at this index.
    SameAs(usize),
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
}

impl Grid {
    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global[axis] / self.local[axis])
    }
}
