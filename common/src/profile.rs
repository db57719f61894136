//! What a target offers, as data.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Something that a device may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Feature {
    Int8,
    Int16,
    Int64,
    Float16,
    Float64,
    Storage8,
    Storage16,
    Subgroups,
    Int64Atomics,
    /// The hardware's multiply-add rounds once.
    FusedFma,
}

impl Feature {
    #[doc(hidden)]
    pub const ALL: [Feature; 10] = {
        use Feature::*;
        [Int8, Int16, Int64, Float16, Float64, Storage8, Storage16, Subgroups, Int64Atomics, FusedFma]
    };

    /// As `--enable`, `--disable` and the reflection record spell it.
    pub fn name(self) -> &'static str {
        match self {
            Feature::Int8 => "int8",
            Feature::Int16 => "int16",
            Feature::Int64 => "int64",
            Feature::Float16 => "float16",
            Feature::Float64 => "float64",
            Feature::Storage8 => "storage8",
            Feature::Storage16 => "storage16",
            Feature::Subgroups => "subgroups",
            Feature::Int64Atomics => "int64-atomics",
            Feature::FusedFma => "fused-fma",
        }
    }
}

/// The interface that consumes the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Api {
    #[serde(rename = "vulkan1.1")]
    Vulkan1_1,
    #[serde(rename = "vulkan1.2")]
    Vulkan1_2,
    #[serde(rename = "vulkan1.3")]
    Vulkan1_3,
    #[serde(rename = "opengl4.5")]
    OpenGl4_5,
    #[serde(rename = "webgpu")]
    WebGpu,
    /// The CPU side of a shared file. It has no module.
    #[serde(rename = "host")]
    Host,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    pub name: String,
    pub api: Api,
    pub features: BTreeSet<Feature>,
    /// In bytes; 0 where there are no push constants.
    pub max_push_constant_size: u32,
    pub max_uniform_buffer_size: u32,
}

impl Profile {
    pub const NAMES: [&str; 6] = ["vulkan1.1", "vulkan1.2", "vulkan1.3", "opengl4.5", "webgpu", "host"];

    pub fn named(name: &str) -> Option<Profile> {
        use Feature::*;
        let all = &[Int8, Int16, Int64, Float16, Float64, Storage8, Storage16, Subgroups, Int64Atomics][..];
        let (api, features, max_push_constant_size) = match name {
            "vulkan1.1" => (Api::Vulkan1_1, all, 128),
            "vulkan1.2" => (Api::Vulkan1_2, all, 128),
            "vulkan1.3" => (Api::Vulkan1_3, all, 128),
            "opengl4.5" => (Api::OpenGl4_5, &[Int64, Float64][..], 0),
            "webgpu" => (Api::WebGpu, &[][..], 0),
            "host" => (Api::Host, all, 0),
            _ => return None,
        };
        let features = features.iter().copied().collect();
        Some(Profile { name: name.into(), api, features, max_push_constant_size, max_uniform_buffer_size: 64 << 10 })
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }
}

impl Default for Profile {
    fn default() -> Self {
        Profile::named("vulkan1.3").expect("a built-in profile")
    }
}
