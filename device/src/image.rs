//! Images that stay on a device.

use crate::{ChannelOrder, ChannelType, ImageFormat, ImageShape, Place, Strided, View};
use std::any::Any;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    pub format: ImageFormat,
    pub shape: ImageShape,
    /// One size for each coordinate, the rest 1. So the layers of a 1D array are second, and of a 2D array third.
    pub size: [u32; 3],
    /// Mip levels, each half as large as the one before.
    pub levels: u32,
    /// The samples in each texel. It is 1 unless the image is multisampled.
    pub samples: u32,
    /// A draw's depth test or a shadow lookup compares with it, for which a GPU needs a format of its own.
    pub is_compared: bool,
}

/// Its clones share the texels.
#[derive(Clone, Debug)]
pub struct Image {
    pub layout: ImageLayout,
    pub storage: ImageStorage,
}

#[derive(Clone, Debug)]
pub enum ImageStorage {
    /// Packed tightly in a buffer: x varies fastest, then y, then z or the layer, then the sample or level.
    Linear(View),
    /// In an order that only the device knows, from this mip level on.
    Opaque(Arc<dyn Any + Send + Sync>, u32),
}

/// What a kernel does with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    /// Both, through one parameter.
    ReadWrite,
}

impl ImageLayout {
    const MAX_SAMPLES: u32 = 64;

    /// With one level and one sample.
    pub fn new(format: ImageFormat, shape: ImageShape, size: [u32; 3]) -> ImageLayout {
        ImageLayout { format, shape, size, levels: 1, samples: 1, is_compared: false }
    }

    /// One mip level, as an image of its own. It has all the layers.
    pub fn level(&self, level: u32) -> ImageLayout {
        let along = |axis: usize| match self.size[axis] {
            size if axis < self.shape.axes() => size.checked_shr(level).unwrap_or(0).max(1),
            layers => layers,
        };
        ImageLayout { size: [0, 1, 2].map(along), levels: 1, ..*self }
    }

    /// The bytes of all texels of all levels, packed tightly.
    pub fn byte_size(&self) -> u64 {
        self.level_offset(self.levels)
    }

    /// The bytes of the levels before this one.
    pub fn level_offset(&self, level: u32) -> u64 {
        let texel_size = self.format.texel_size() as u64 * u64::from(self.samples);
        let bytes = |level| self.level(level).size.map(u64::from).into_iter().fold(texel_size, u64::saturating_mul);
        (0..level).map(bytes).fold(0, u64::saturating_add)
    }

    /// A block of texels as a [`Transfer`](crate::Transfer) measures it.
    pub fn extent(&self, [width, height, depth]: [u32; 3]) -> [u64; 3] {
        [u64::from(width) * self.format.texel_size() as u64, height.into(), depth.into()]
    }

    /// Whether the size, the levels and the samples fit the shape. If not, the end of a sentence that says why.
    pub fn check(&self) -> Result<(), String> {
        let ([width, height, depth], coordinates) = (self.size, self.shape.coordinates());
        if self.size.contains(&0) || self.size[coordinates..].iter().any(|&size| size != 1) {
            return Err(format!("has {coordinates} coordinates, so its size cannot be {width}x{height}x{depth}"));
        }
        let is_whole_cubes = width == height && depth.is_multiple_of(6) && (depth == 6 || self.shape.is_array());
        if self.shape.is_cube() && !is_whole_cubes {
            return Err(format!("has six square faces for each cube, so its size cannot be {width}x{height}x{depth}"));
        }
        let longest = self.size[..self.shape.axes()].iter().copied().max().unwrap_or(1);
        let has_levels = self.shape != ImageShape::D1Buffer && !self.shape.is_multisampled();
        let (levels, most_levels) = (self.levels, if has_levels { longest.ilog2() + 1 } else { 1 });
        if !(1..=most_levels).contains(&levels) {
            return Err(format!("cannot have {levels} mip levels: the most for its shape and size is {most_levels}"));
        }
        let most_samples = if self.shape.is_multisampled() { ImageLayout::MAX_SAMPLES } else { 1 };
        if !self.samples.is_power_of_two() || self.samples > most_samples {
            return Err(format!("cannot have {} samples: it takes a power of two up to {most_samples}", self.samples));
        }
        let is_depth = matches!(self.format.order, ChannelOrder::R | ChannelOrder::Depth)
            && matches!(self.format.channel, ChannelType::Float32 | ChannelType::Unorm16);
        if self.is_compared && !is_depth {
            return Err("holds depths, so it needs one channel of float or unorm16".into());
        }
        Ok(())
    }
}

impl Image {
    /// One of its mip levels, to copy to or from.
    pub fn level(&self, level: u32) -> Image {
        let layout = self.layout.level(level);
        let storage = match &self.storage {
            ImageStorage::Linear(view) => {
                let part = view.slice(self.layout.level_offset(level), layout.byte_size());
                ImageStorage::Linear(part.expect("an image has room for its levels"))
            }
            ImageStorage::Opaque(texels, first) => ImageStorage::Opaque(texels.clone(), first + level),
        };
        Image { layout, storage }
    }

    /// The texels of the first level from `origin` on, as one end of a transfer.
    pub fn place(&self, origin: [u32; 3]) -> Place {
        match &self.storage {
            ImageStorage::Linear(view) => {
                let whole = Strided::tight(view.clone(), self.layout.extent(self.layout.size));
                Place::Linear(whole.moved(self.layout.extent(origin)))
            }
            ImageStorage::Opaque(..) => Place::Texels(self.clone(), origin),
        }
    }
}
