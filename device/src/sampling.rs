//! Comparisons of depths, and the samplers that make them.

use crate::Sampler;

/// When a new depth passes against the one in an image: `Less` means that the new one is less.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each is its operator")]
pub enum Compare {
    Never,
    Less,
    Equal,
    #[default]
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

impl Compare {
    #[doc(hidden)]
    pub fn passes(self, new: f32, stored: f32) -> bool {
        match self {
            Compare::Never => false,
            Compare::Less => new < stored,
            Compare::Equal => new == stored,
            Compare::LessOrEqual => new <= stored,
            Compare::Greater => new > stored,
            Compare::NotEqual => new != stored,
            Compare::GreaterOrEqual => new >= stored,
            Compare::Always => true,
        }
    }
}

/// A sampler as a device makes it. One that blends texels also blends mip levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub sampler: Sampler,
    /// For a shadow lookup. One that is given none compares by the default.
    pub compare: Option<Compare>,
}

impl Sampling {
    /// A texture that is bound with its sampler always has normalised coordinates.
    pub fn normalized(self) -> Sampling {
        Sampling { sampler: Sampler { normalized: true, ..self.sampler }, ..self }
    }
}

impl From<Sampler> for Sampling {
    fn from(sampler: Sampler) -> Sampling {
        Sampling { sampler, compare: None }
    }
}
