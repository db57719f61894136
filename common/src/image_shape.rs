//! The dimensions that an image can have.

use serde::{Deserialize, Serialize};

/// Which type of image it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ImageShape {
    /// `image1d_t`
    #[serde(rename = "1d")]
    D1,
    /// `image1d_buffer_t`
    #[serde(rename = "1d_buffer")]
    D1Buffer,
    /// `image1d_array_t`
    #[serde(rename = "1d_array")]
    D1Array,
    /// `image2d_t`
    #[serde(rename = "2d")]
    D2,
    /// `image2d_array_t`
    #[serde(rename = "2d_array")]
    D2Array,
    /// `image3d_t`
    #[serde(rename = "3d")]
    D3,
    /// `imagecube_t`. Its layers are the faces +x, -x, +y, -y, +z and -z.
    #[serde(rename = "cube")]
    Cube,
    /// `imagecube_array_t`, with six layers for each cube.
    #[serde(rename = "cube_array")]
    CubeArray,
    /// A 2D image with several samples in each texel, as other compilers' modules have.
    #[serde(rename = "2d_multisample")]
    D2Multisample,
    /// An array of those.
    #[serde(rename = "2d_multisample_array")]
    D2MultisampleArray,
}

impl ImageShape {
    const NAMES: [(ImageShape, &str); 10] = [
        (ImageShape::D1, "1d"),
        (ImageShape::D1Buffer, "1d_buffer"),
        (ImageShape::D1Array, "1d_array"),
        (ImageShape::D2, "2d"),
        (ImageShape::D2Array, "2d_array"),
        (ImageShape::D3, "3d"),
        (ImageShape::Cube, "cube"),
        (ImageShape::CubeArray, "cube_array"),
        (ImageShape::D2Multisample, "2d_multisample"),
        (ImageShape::D2MultisampleArray, "2d_multisample_array"),
    ];

    /// As the record and IR text spell it.
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        ImageShape::NAMES[self as usize].1
    }

    #[doc(hidden)]
    pub fn named(name: &str) -> Option<ImageShape> {
        ImageShape::NAMES.iter().find(|known| known.1 == name).map(|known| known.0)
    }

    /// The number of coordinates of a texel, the layer included.
    pub fn coordinates(self) -> usize {
        self.axes() + usize::from(self.is_layered())
    }

    /// The number of coordinates along which texels are neighbours.
    #[doc(hidden)]
    pub fn axes(self) -> usize {
        match self {
            ImageShape::D1 | ImageShape::D1Buffer | ImageShape::D1Array => 1,
            ImageShape::D3 => 3,
            _ => 2,
        }
    }

    #[doc(hidden)]
    pub fn is_layered(self) -> bool {
        self.is_array() || self.is_cube()
    }

    #[doc(hidden)]
    pub fn is_array(self) -> bool {
        use ImageShape::*;
        matches!(self, D1Array | D2Array | CubeArray | D2MultisampleArray)
    }

    #[doc(hidden)]
    pub fn is_cube(self) -> bool {
        matches!(self, ImageShape::Cube | ImageShape::CubeArray)
    }

    #[doc(hidden)]
    pub fn is_multisampled(self) -> bool {
        matches!(self, ImageShape::D2Multisample | ImageShape::D2MultisampleArray)
    }
}
