//! The inputs and outputs of the graphics stages, location by location.

use super::{Argument, ArgumentKind, NumberClass, NumberType};
use serde::{Deserialize, Serialize};

/// How a fragment's input follows from the outputs of its triangle's vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Interpolation {
    /// It is linear in space, before the perspective division.
    #[default]
    Smooth,
    /// It is the first vertex's.
    Flat,
    /// It is linear on the screen.
    NoPerspective,
}

/// One scalar or vector among a stage's inputs or outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Varying {
    /// Its location.
    pub location: u32,
    /// The first of the location's four words that it takes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub component: u32,
    /// 1 for the second source of a blend.
    #[serde(default, skip_serializing_if = "is_default")]
    pub blend_index: u32,
    /// Where it is in its argument, in bytes.
    #[serde(default)]
    pub offset: u32,
    /// What it holds.
    #[serde(rename = "type")]
    pub number: NumberType,
    /// For a fragment's input.
    #[serde(default, skip_serializing_if = "is_default")]
    pub interpolation: Interpolation,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Varying {
    /// Only floats of up to 32 bits can be interpolated, so the others are flat whatever is asked.
    #[doc(hidden)]
    pub fn new(location: u32, offset: u32, number: NumberType, asked: Interpolation) -> Varying {
        let is_interpolated = number.class == NumberClass::Float && number.size <= 4;
        let interpolation = if is_interpolated { asked } else { Interpolation::Flat };
        Varying { location, component: 0, blend_index: 0, offset, number, interpolation }
    }

    /// In bytes, with no padding.
    #[doc(hidden)]
    pub fn size(&self) -> u32 {
        u32::from(self.number.size) * u32::from(self.number.lanes)
    }
}

impl Argument {
    /// Its [`varyings`](Self::varyings). A record of release 0.1 has none, and one is inferred from the type.
    #[doc(hidden)]
    pub fn located_parts(&self) -> Vec<Varying> {
        use ArgumentKind::{Input, Output};
        match (&self.kind, self.data_type.number()) {
            (&(Input { location: Some(location) } | Output { location: Some(location) }), Some(number))
                if self.varyings.is_empty() =>
            {
                vec![Varying::new(location, 0, number, Interpolation::Smooth)]
            }
            _ => self.varyings.clone(),
        }
    }
}
