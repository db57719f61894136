//! Images that stay on a device.

use crate::{ImageFormat, ImageShape, Place, Strided, View};
use std::any::Any;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    pub format: ImageFormat,
    pub shape: ImageShape,
    /// One size for each coordinate, the rest 1. So the layers of a 1D array are second, and of a 2D array third.
    pub size: [u32; 3],
}

/// Its clones share the texels.
#[derive(Clone, Debug)]
pub struct Image {
    pub layout: ImageLayout,
    pub storage: ImageStorage,
}

#[derive(Clone, Debug)]
pub enum ImageStorage {
    /// Packed tightly in a buffer: x varies fastest, then y, then z or the layer.
    Linear(View),
    /// In an order that only the device knows.
    Opaque(Arc<dyn Any + Send + Sync>),
}

/// What a kernel does with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl ImageLayout {
    /// Of the texels, packed tightly.
    pub fn byte_size(&self) -> u64 {
        self.size.iter().fold(self.format.texel_size() as u64, |bytes, &size| bytes.saturating_mul(size.into()))
    }

    /// A block of texels as a [`Transfer`](crate::Transfer) measures it.
    pub fn extent(&self, [width, height, depth]: [u32; 3]) -> [u64; 3] {
        [u64::from(width) * self.format.texel_size() as u64, height.into(), depth.into()]
    }

    /// Whether the size fits the shape. If not, the end of a sentence that says why.
    pub fn check(&self) -> Result<(), String> {
        let ([width, height, depth], coordinates) = (self.size, self.shape.coordinates());
        if self.size.contains(&0) || self.size[coordinates..].iter().any(|&size| size != 1) {
            return Err(format!("has {coordinates} coordinates, so its size cannot be {width}x{height}x{depth}"));
        }
        Ok(())
    }
}

impl Image {
    /// The texels from `origin` on, as one end of a transfer.
    pub fn place(&self, origin: [u32; 3]) -> Place {
        match &self.storage {
            ImageStorage::Linear(view) => {
                let whole = Strided::tight(view.clone(), self.layout.extent(self.layout.size));
                Place::Linear(whole.moved(self.layout.extent(origin)))
            }
            ImageStorage::Opaque(_) => Place::Texels(self.clone(), origin),
        }
    }
}
