//! What a target offers, as data.

use crate::Quirk;
use crate::reflection::MatrixProduct;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// Something that a device may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Feature {
    /// Arithmetic on `char`.
    Int8,
    /// Arithmetic on `short`.
    Int16,
    /// `long`.
    Int64,
    /// Arithmetic on `half`.
    Float16,
    /// `double`.
    Float64,
    /// Loads and stores of single bytes in buffers.
    Storage8,
    /// Loads and stores of 16 bits in buffers.
    Storage16,
    /// The `sub_group_*` functions.
    Subgroups,
    /// Atomics on `long`.
    Int64Atomics,
    /// The hardware's multiply-add rounds once.
    FusedFma,
    /// An instruction for the dot product of four bytes.
    IntegerDot,
    /// Instructions that reduce the clusters of a sub-group.
    ClusteredSubgroups,
    /// An atomic addition of `float`s.
    Float32AtomicAdd,
    /// An atomic addition of `double`s.
    Float64AtomicAdd,
    /// An atomic minimum and maximum of `float`s.
    Float32AtomicMinMax,
    /// Matrix units, which a sub-group uses together.
    CooperativeMatrix,
    /// The work-items of a sub-group meet again after each branch.
    Reconvergence,
    /// The hardware's `exp2` of a `float` is within 2 ulps, which is more than Vulkan promises.
    AccurateExp2,
    /// The driver has a quick way to the high half of a 64-bit product.
    WideMulHi,
}

impl Feature {
    #[doc(hidden)]
    pub const ALL: [Feature; 19] = {
        use Feature::*;
        [
            Int8,
            Int16,
            Int64,
            Float16,
            Float64,
            Storage8,
            Storage16,
            Subgroups,
            Int64Atomics,
            FusedFma,
            IntegerDot,
            ClusteredSubgroups,
            Float32AtomicAdd,
            Float64AtomicAdd,
            Float32AtomicMinMax,
            CooperativeMatrix,
            Reconvergence,
            AccurateExp2,
            WideMulHi,
        ]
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
            Feature::IntegerDot => "integer-dot",
            Feature::ClusteredSubgroups => "clustered-subgroups",
            Feature::Float32AtomicAdd => "float32-atomic-add",
            Feature::Float64AtomicAdd => "float64-atomic-add",
            Feature::Float32AtomicMinMax => "float32-atomic-min-max",
            Feature::CooperativeMatrix => "cooperative-matrix",
            Feature::Reconvergence => "reconvergence",
            Feature::AccurateExp2 => "accurate-exp2",
            Feature::WideMulHi => "wide-mul-hi",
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
    #[serde(rename = "vulkan1.4")]
    Vulkan1_4,
}

impl Api {
    /// In the order of [`Profile::NAMES`].
    const ALL: [Api; 7] =
        [Api::Vulkan1_1, Api::Vulkan1_2, Api::Vulkan1_3, Api::Vulkan1_4, Api::OpenGl4_5, Api::WebGpu, Api::Host];

    /// The second number of its version, if it is Vulkan.
    pub fn vulkan_minor(self) -> Option<u32> {
        (1..).zip(&Api::ALL[..4]).find(|known| *known.1 == self).map(|known| known.0)
    }

    fn name(self) -> &'static str {
        Profile::NAMES[Api::ALL.iter().position(|&known| known == self).expect("all are listed")]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    pub name: String,
    pub api: Api,
    pub features: BTreeSet<Feature>,
    /// The faults to work round. A built-in profile has all, since its modules may run on any driver.
    #[serde(default = "Quirk::all")]
    pub quirks: BTreeSet<Quirk>,
    /// In bytes; 0 where there are no push constants.
    pub max_push_constant_size: u32,
    pub max_uniform_buffer_size: u32,
    #[serde(default)]
    pub limits: WebLimits,
    #[serde(default)]
    pub floats: FloatControls,
    /// The products that its matrix units compute. With none listed, they are taken to compute any.
    #[serde(default)]
    pub matrix_products: Vec<MatrixProduct>,
}

/// What a Vulkan module may ask of the device's floats. Each lists the types for which it may.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FloatControls {
    /// NaNs, infinities and the sign of zero are kept.
    pub special_values: BTreeSet<FloatWidth>,
    /// Results round to the nearest, and not towards zero.
    pub round_to_nearest: BTreeSet<FloatWidth>,
    /// Denormals are not flushed.
    pub denormals: BTreeSet<FloatWidth>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FloatWidth {
    Half = 16,
    Float = 32,
    Double = 64,
}

impl FloatWidth {
    pub const ALL: [FloatWidth; 3] = [FloatWidth::Half, FloatWidth::Float, FloatWidth::Double];
}

/// A module that asks for more than this is shut out of many devices.
impl Default for FloatControls {
    fn default() -> Self {
        let none = BTreeSet::new;
        FloatControls { special_values: FloatWidth::ALL.into(), round_to_nearest: none(), denormals: none() }
    }
}

/// WebGPU fixes the work-group size in the module, so a kernel that states none gets this.
pub const WEB_WORKGROUP_SIZE: [u32; 3] = [64, 1, 1];

/// What one entry point may use of a WebGPU device. The other targets leave these to the launch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct WebLimits {
    /// In work-items.
    pub max_workgroup_size: Option<u32>,
    /// In bytes.
    pub max_local_memory_size: Option<u32>,
    pub max_storage_buffers: Option<u32>,
    pub max_uniform_buffers: Option<u32>,
    pub max_images: Option<u32>,
    pub max_writable_images: Option<u32>,
}

impl WebLimits {
    /// Those of a device that was not asked for more.
    const STANDARD: WebLimits = WebLimits {
        max_workgroup_size: Some(256),
        max_local_memory_size: Some(16 << 10),
        max_storage_buffers: Some(8),
        max_uniform_buffers: Some(12),
        max_images: Some(16),
        max_writable_images: Some(4),
    };
}

impl Profile {
    pub const NAMES: [&str; 7] = ["vulkan1.1", "vulkan1.2", "vulkan1.3", "vulkan1.4", "opengl4.5", "webgpu", "host"];

    pub fn named(name: &str) -> Option<Profile> {
        Profile::NAMES.iter().position(|known| *known == name).map(|index| Profile::of(Api::ALL[index]))
    }

    /// The built-in profile of an interface.
    pub fn of(api: Api) -> Profile {
        use Feature::*;
        let all = &[Int8, Int16, Int64, Float16, Float64, Storage8, Storage16, Subgroups, Int64Atomics][..];
        let (features, max_push_constant_size) = match api {
            Api::Vulkan1_1 | Api::Vulkan1_2 | Api::Vulkan1_3 => (all, 128),
            Api::Vulkan1_4 => (all, 256),
            Api::OpenGl4_5 => (&[Int64, Float64][..], 0),
            Api::WebGpu => (&[][..], 0),
            Api::Host => (all, 0),
        };
        // Every device has it from Vulkan 1.3 on.
        let has_dot = api.vulkan_minor() >= Some(3);
        let features = features.iter().copied().chain(has_dot.then_some(IntegerDot)).collect();
        let name = api.name().into();
        let limits = if api == Api::WebGpu { WebLimits::STANDARD } else { WebLimits::default() };
        Profile {
            name,
            api,
            features,
            quirks: Quirk::all(),
            max_push_constant_size,
            max_uniform_buffer_size: 64 << 10,
            limits,
            floats: FloatControls::default(),
            matrix_products: Vec::new(),
        }
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.features.contains(&feature)
    }

    pub fn has_quirk(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}

impl Default for Profile {
    fn default() -> Self {
        Profile::of(Api::Vulkan1_3)
    }
}
