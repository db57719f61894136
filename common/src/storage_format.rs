//! The formats of the images that a WebGPU shader can write. The shader must name one.

use crate::reflection::NumberClass::{self, Float, Signed, Unsigned};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StorageFormat {
    /// Its name in WebGPU.
    pub name: &'static str,
    /// SPIR-V's number for it.
    pub number: u32,
    /// What a shader reads and writes it as.
    pub class: NumberClass,
    /// OpenCL's `CLK_*` channel order and data type.
    pub codes: [u32; 2],
}

const R: u32 = 0x10b0;
const RG: u32 = 0x10b2;
const RGBA: u32 = 0x10b5;
const SNORM8: u32 = 0x10d0;
const UNORM8: u32 = 0x10d2;
const INT8: u32 = 0x10d7;
const INT16: u32 = 0x10d8;
const INT32: u32 = 0x10d9;
const UINT8: u32 = 0x10da;
const UINT16: u32 = 0x10db;
const UINT32: u32 = 0x10dc;
const HALF: u32 = 0x10dd;
const FLOAT: u32 = 0x10de;

const fn format(name: &'static str, number: u32, class: NumberClass, codes: [u32; 2]) -> StorageFormat {
    StorageFormat { name, number, class, codes }
}

impl StorageFormat {
    /// Those that every device has. In each class the widest comes first.
    pub const ALL: [StorageFormat; 16] = [
        format("rgba32float", 1, Float, [RGBA, FLOAT]),
        format("rgba16float", 2, Float, [RGBA, HALF]),
        format("rgba8unorm", 4, Float, [RGBA, UNORM8]),
        format("rgba8snorm", 5, Float, [RGBA, SNORM8]),
        format("rg32float", 6, Float, [RG, FLOAT]),
        format("r32float", 3, Float, [R, FLOAT]),
        format("rgba32sint", 21, Signed, [RGBA, INT32]),
        format("rgba16sint", 22, Signed, [RGBA, INT16]),
        format("rgba8sint", 23, Signed, [RGBA, INT8]),
        format("rg32sint", 25, Signed, [RG, INT32]),
        format("r32sint", 24, Signed, [R, INT32]),
        format("rgba32uint", 30, Unsigned, [RGBA, UINT32]),
        format("rgba16uint", 31, Unsigned, [RGBA, UINT16]),
        format("rgba8uint", 32, Unsigned, [RGBA, UINT8]),
        format("rg32uint", 35, Unsigned, [RG, UINT32]),
        format("r32uint", 33, Unsigned, [R, UINT32]),
    ];

    pub fn named(name: &str) -> Option<StorageFormat> {
        Self::ALL.into_iter().find(|format| format.name == name)
    }

    pub fn with_codes(codes: [u32; 2]) -> Option<StorageFormat> {
        Self::ALL.into_iter().find(|format| format.codes == codes)
    }

    /// The format of this class that loses the least precision. An image that is also read can have only one channel.
    pub fn usual(class: NumberClass, is_read: bool) -> Option<StorageFormat> {
        Self::ALL.into_iter().find(|format| format.class == class && (!is_read || format.has_one_channel()))
    }

    pub fn has_two_channels(self) -> bool {
        self.codes[0] == RG
    }

    pub fn has_one_channel(self) -> bool {
        self.codes[0] == R
    }
}
