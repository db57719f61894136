//! The formats of texels, and samplers. The numbers of the enums are OpenCL's `CLK_*` constants.

use half::f16;

/// The channels of a texel, in the order of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChannelOrder {
    /// Red alone.
    R = 0x10B0,
    /// Red, green.
    Rg = 0x10B2,
    /// Red, green, blue, alpha.
    Rgba = 0x10B5,
    /// Blue, green, red, alpha.
    Bgra = 0x10B6,
    /// A depth, which reads as red.
    Depth = 0x10BD,
}

/// How one channel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChannelType {
    /// A signed byte that stands for -1 to 1.
    Snorm8 = 0x10D0,
    /// A signed short that stands for -1 to 1.
    Snorm16 = 0x10D1,
    /// An unsigned byte that stands for 0 to 1.
    Unorm8 = 0x10D2,
    /// An unsigned short that stands for 0 to 1.
    Unorm16 = 0x10D3,
    /// `char`
    Int8 = 0x10D7,
    /// `short`
    Int16 = 0x10D8,
    /// `int`
    Int32 = 0x10D9,
    /// `uchar`
    Uint8 = 0x10DA,
    /// `ushort`
    Uint16 = 0x10DB,
    /// `uint`
    Uint32 = 0x10DC,
    /// `half`
    Float16 = 0x10DD,
    /// `float`
    Float32 = 0x10DE,
}

/// The layout of one texel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageFormat {
    /// Which channels it has.
    pub order: ChannelOrder,
    /// How each is stored.
    pub channel: ChannelType,
}

/// What a coordinate outside the image reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AddressMode {
    /// The kernel promises to stay inside.
    None = 0,
    /// The nearest texel of the image.
    #[default]
    ClampToEdge = 2,
    /// The border colour.
    Clamp = 4,
    /// The image tiles the plane.
    Repeat = 6,
    /// The image tiles the plane, flipped at each border.
    MirroredRepeat = 8,
}

/// How an image is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Coordinates run from 0 to 1, not from 0 to the size.
    pub normalized: bool,
    /// What a coordinate outside the image reads.
    pub address: AddressMode,
    /// Neighbouring texels are blended, where otherwise the nearest is taken.
    pub linear: bool,
}

impl ChannelOrder {
    /// For each channel in memory, its place in an RGBA vector.
    #[doc(hidden)]
    pub fn components(self) -> &'static [usize] {
        match self {
            ChannelOrder::R | ChannelOrder::Depth => &[0],
            ChannelOrder::Rg => &[0, 1],
            ChannelOrder::Rgba => &[0, 1, 2, 3],
            ChannelOrder::Bgra => &[2, 1, 0, 3],
        }
    }
}

impl ChannelType {
    /// In bytes.
    pub fn size(self) -> usize {
        use ChannelType::*;
        match self {
            Snorm8 | Unorm8 | Int8 | Uint8 => 1,
            Snorm16 | Unorm16 | Int16 | Uint16 | Float16 => 2,
            Int32 | Uint32 | Float32 => 4,
        }
    }

    /// Whether kernels see the channel as a `float`.
    pub fn is_float(self) -> bool {
        use ChannelType::*;
        matches!(self, Snorm8 | Snorm16 | Unorm8 | Unorm16 | Float16 | Float32)
    }

    fn decode(self, stored: u32) -> u32 {
        use ChannelType::*;
        match self {
            Snorm8 => (f32::from(stored as i8) / 127.0).max(-1.0).to_bits(),
            Snorm16 => (f32::from(stored as i16) / 32767.0).max(-1.0).to_bits(),
            Unorm8 => (stored as f32 / 255.0).to_bits(),
            Unorm16 => (stored as f32 / 65535.0).to_bits(),
            Int8 => stored as i8 as u32,
            Int16 => stored as i16 as u32,
            Float16 => f16::from_bits(stored as u16).to_f32().to_bits(),
            Uint8 | Uint16 | Int32 | Uint32 | Float32 => stored,
        }
    }

    fn encode(self, value: u32) -> u32 {
        use ChannelType::*;
        let scaled = |by: f32| (f32::from_bits(value) * by).round_ties_even();
        match self {
            Snorm8 => scaled(127.0) as i8 as u32,
            Snorm16 => scaled(32767.0) as i16 as u32,
            Unorm8 => u32::from(scaled(255.0) as u8),
            Unorm16 => u32::from(scaled(65535.0) as u16),
            Int8 => (value as i32).clamp(i8::MIN.into(), i8::MAX.into()) as u32,
            Int16 => (value as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u32,
            Uint8 => value.min(u8::MAX.into()),
            Uint16 => value.min(u16::MAX.into()),
            Float16 => f16::from_f32(f32::from_bits(value)).to_bits().into(),
            Int32 | Uint32 | Float32 => value,
        }
    }
}

impl ImageFormat {
    /// The size of one texel in bytes.
    pub fn texel_size(self) -> usize {
        self.order.components().len() * self.channel.size()
    }

    /// OpenCL's numbers for its order and its channel type.
    #[doc(hidden)]
    pub fn codes(self) -> [u32; 2] {
        [self.order as u32, self.channel as u32]
    }

    /// The bits of the RGBA vector that a kernel reads from the texel at the start of `texel`.
    /// Missing colours are 0, and a missing alpha is 1.
    #[doc(hidden)]
    pub fn read(self, texel: &[u8]) -> [u32; 4] {
        let mut rgba = [0, 0, 0, if self.channel.is_float() { 1f32.to_bits() } else { 1 }];
        for (stored, &component) in texel.chunks_exact(self.channel.size()).zip(self.order.components()) {
            let mut word = [0; 4];
            word[..stored.len()].copy_from_slice(stored);
            rgba[component] = self.channel.decode(u32::from_le_bytes(word));
        }
        rgba
    }

    /// Stores the bits of an RGBA vector at the start of `texel`, rounding and saturating as OpenCL does.
    #[doc(hidden)]
    pub fn write(self, texel: &mut [u8], rgba: [u32; 4]) {
        for (stored, &component) in texel.chunks_exact_mut(self.channel.size()).zip(self.order.components()) {
            stored.copy_from_slice(&self.channel.encode(rgba[component]).to_le_bytes()[..stored.len()]);
        }
    }
}

impl Sampler {
    const LINEAR: u32 = 0x20;
    const NEAREST: u32 = 0x10;

    /// The value of the `sampler_t` in OpenCL C: its `CLK_*` constants, or-ed together.
    pub fn bits(self) -> u32 {
        u32::from(self.normalized) | self.address as u32 | if self.linear { Self::LINEAR } else { Self::NEAREST }
    }

    /// The sampler that these `CLK_*` constants describe.
    pub fn from_bits(bits: u32) -> Sampler {
        use AddressMode::*;
        let address = [ClampToEdge, Clamp, Repeat, MirroredRepeat].into_iter().find(|&mode| mode as u32 == bits & 0xE);
        Sampler { normalized: bits & 1 != 0, address: address.unwrap_or(None), linear: bits & Self::LINEAR != 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalised_texels_round_and_saturate() {
        let format = ImageFormat { order: ChannelOrder::Bgra, channel: ChannelType::Unorm8 };
        let mut texel = [0; 4];
        format.write(&mut texel, [0.5, -1.0, 2.0, f32::NAN].map(f32::to_bits));
        assert_eq!(texel, [255, 0, 128, 0]);
        assert_eq!(format.read(&texel).map(f32::from_bits), [128.0 / 255.0, 0.0, 1.0, 0.0]);
    }

    #[test]
    fn missing_channels_read_as_opaque_black() {
        let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Int16 };
        assert_eq!(format.read(&(-7i16).to_le_bytes()), [-7i32 as u32, 0, 0, 1]);
    }
}
