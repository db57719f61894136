//! The reflection record: all that a host needs to launch a module's kernels. Fields are only ever added.

use crate::Feature;
use serde::{Deserialize, Serialize};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Reflection {
    pub format_version: u32,
    pub kernels: Vec<Kernel>,
    /// The device features that the module uses.
    pub features: Vec<Feature>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    pub name: String,
    /// Where the source fixes it.
    pub workgroup_size: Option<[u32; 3]>,
    /// Where present, the host sets these ids to the work-group size.
    pub workgroup_size_spec_ids: Option<[u32; 3]>,
    pub global_offset_spec_ids: Option<[u32; 3]>,
    pub work_dim_spec_id: Option<u32>,
    pub push_constant_size: u32,
    /// One for each parameter in the source, used or not.
    pub args: Vec<Argument>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    #[serde(flatten)]
    pub kind: ArgumentKind,
    /// The value's type, or a pointer's element type, without typedefs: `float4`, `struct Particle`.
    #[serde(default, rename = "type")]
    pub type_name: String,
    /// The size of that type in bytes.
    #[serde(default)]
    pub type_size: u32,
}

/// How an argument reaches the kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ArgumentKind {
    StorageBuffer { set: u32, binding: u32 },
    UniformBuffer { set: u32, binding: u32, max_size: u32 },
    /// The host sets `spec_id` to the bytes it wants divided by `element_size`, rounded up.
    Workgroup { spec_id: Option<u32>, element_size: u32 },
    PushConstant { offset: u32, size: u32 },
    UniformValue { set: u32, binding: u32, offset: u32, size: u32 },
}

impl Reflection {
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}
