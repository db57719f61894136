//! The reflection record: all that a host needs to launch a module's kernels. Fields are only ever added.

mod arrays;
mod consistency;
mod stage;
mod types;

pub use crate::launch::ImageShape;
pub use crate::matrix::MatrixProduct;
#[doc(hidden)]
pub use arrays::MAX_ARRAY_LENGTH;
pub use stage::{Interpolation, Varying};
pub use types::{AccessQualifier, AddressSpace, DataType, Declaration, NumberClass, NumberType};

use crate::Feature;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// The [`Reflection::format_version`] of the records that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// The record of one module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Reflection {
    /// The version of the record's format.
    pub format_version: u32,
    /// The entry points.
    pub kernels: Vec<Kernel>,
    /// The device features that the module uses.
    pub features: Vec<Feature>,
    /// The specialisation constants that the source names.
    pub spec_constants: Vec<SpecConstant>,
    /// The structs and unions that the kernels' parameters name, each before those that hold it.
    pub structs: Vec<Struct>,
    /// The products that the module needs of a device's matrix units.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub matrix_products: Vec<MatrixProduct>,
    /// What the instructions need that a plug-in or a prototype has named.
    #[serde(default, skip_serializing_if = "Requirements::is_empty")]
    pub requirements: Requirements,
}

/// What some instructions need of a device, as the specifications name it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Requirements {
    /// Capabilities of SPIR-V, such as `DotProduct`.
    pub capabilities: BTreeSet<String>,
    /// Extensions of SPIR-V, such as `SPV_KHR_integer_dot_product`.
    pub extensions: BTreeSet<String>,
    /// Features of a Vulkan device, such as `shaderIntegerDotProduct`.
    pub features: BTreeSet<String>,
}

impl Requirements {
    /// Whether nothing is needed.
    pub fn is_empty(&self) -> bool {
        *self == Requirements::default()
    }
}

/// The layout of a struct or a union, in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Struct {
    /// As [`Argument::type_name`] spells it.
    pub name: String,
    /// With the padding at its end.
    pub size: u32,
    /// What its address is a multiple of.
    pub align: u32,
    /// In the order of their declaration.
    pub members: Vec<Member>,
}

/// One member of a struct or a union.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Empty for an anonymous one.
    pub name: String,
    /// Its type, or an array's innermost element type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// From the start of the struct.
    pub offset: u32,
    /// Of the whole member.
    pub size: u32,
    /// The elements of an array, over all its dimensions.
    pub count: Option<u32>,
    /// What [`type_name`](Self::type_name) spells.
    #[serde(default, skip_serializing_if = "DataType::is_other")]
    pub data_type: DataType,
}

/// A specialisation constant that the source names.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SpecConstant {
    /// The id that a host sets it by.
    pub id: u32,
    /// Its name in the source.
    pub name: String,
    /// Its scalar type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The bytes of the value that a host gives.
    pub size: u32,
    /// What [`type_name`](Self::type_name) spells.
    #[serde(default, skip_serializing_if = "DataType::is_other")]
    pub data_type: DataType,
}

/// The place of a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Binding {
    /// Its descriptor set.
    pub set: u32,
    /// Its number in that set.
    pub binding: u32,
}

/// What an entry point is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stage {
    /// A vertex shader.
    Vertex,
    /// A fragment shader.
    Fragment,
    /// A kernel.
    #[default]
    Compute,
}

/// One entry point.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name in the source and in the module.
    pub name: String,
    /// The work-group size, where the source or the options fix it.
    pub workgroup_size: Option<[u32; 3]>,
    /// Where present, the host sets these ids to the work-group size.
    pub workgroup_size_spec_ids: Option<[u32; 3]>,
    /// Where present, the host sets these ids to the first global id.
    pub global_offset_spec_ids: Option<[u32; 3]>,
    /// Where present, the host sets it to the number of dimensions of the launch.
    pub work_dim_spec_id: Option<u32>,
    /// The bytes of push constants that it takes.
    pub push_constant_size: u32,
    /// One for each parameter in the source, used or not.
    pub args: Vec<Argument>,
    /// What it is for.
    pub stage: Stage,
    /// For a host that splits a launch: the first group of a part. Others leave them 0.
    pub group_offset_spec_ids: Option<[u32; 3]>,
    /// For the same host: the groups of the whole launch.
    pub group_count_spec_ids: Option<[u32; 3]>,
    /// The bytes of `__local` memory that the kernel has apart from its arguments.
    pub workgroup_memory_size: u32,
    /// The storage buffer that `printf` writes to.
    pub printf: Option<Binding>,
    /// For another compiler's module: the ids of those axes of `workgroup_size` that are only defaults.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub workgroup_axis_spec_ids: Option<[Option<u32>; 3]>,
    /// What a host function returns. A kernel returns nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result_type: Option<String>,
    /// What [`result_type`](Self::result_type) spells.
    #[serde(skip_serializing_if = "DataType::is_other")]
    pub result_data_type: DataType,
    /// Its name in a shading language that cannot keep [`name`](Self::name).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry_point: Option<String>,
    /// In HLSL, which cannot ask: a constant buffer where the host puts the launch's three numbers of work-groups.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group_count_buffer: Option<Binding>,
    /// Where present, the push constants start with the first global id, as three words. They count if this id is 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pushed_offset_spec_id: Option<u32>,
    /// Its attributes that change nothing, such as `vec_type_hint(float4)`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    /// The size of sub-groups that it requires. A host that cannot give it must not launch the kernel.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subgroup_size: Option<u32>,
    /// The work-group's width must be a multiple of the sub-group's size.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_full_subgroups: bool,
    /// The work-group size need not divide the launch. A host runs the smaller groups as parts of their own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub allows_partial_groups: bool,
    /// For a part of such a launch: the size of a full work-group. Other launches leave them 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enqueued_size_spec_ids: Option<[u32; 3]>,
    /// For the same: the invocations of the whole launch.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub global_size_spec_ids: Option<[u32; 3]>,
}

/// One parameter of an entry point.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Argument {
    /// Its name in the source.
    pub name: String,
    /// How it reaches the kernel.
    #[serde(flatten)]
    pub kind: ArgumentKind,
    /// The value's type, or a pointer's element type, without typedefs: `float4`, `struct Particle`.
    #[serde(default, rename = "type")]
    pub type_name: String,
    /// The size of that type in bytes.
    #[serde(default)]
    pub type_size: u32,
    /// The kernel never writes to this buffer. The compiler finds that out, so it may differ between levels of `-O`.
    #[serde(default)]
    pub read_only: bool,
    /// Where present, the host sets it to 1 if it passes a null pointer.
    pub null_spec_id: Option<u32>,
    /// Where present, the host sets them to the image's `CLK_*` channel order and data type.
    pub image_format_spec_ids: Option<[u32; 2]>,
    /// SPIR-V's number for the built-in variable that a stage input or output is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub builtin: Option<u32>,
    /// The most bytes that a storage buffer may have, where the kernel keeps its addresses in 32 bits.
    /// For a `__local` pointer with no id, the bytes that the module has set aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub size_limit: Option<u32>,
    /// What [`type_name`](Self::type_name) spells, or for an array its innermost element.
    #[serde(default, skip_serializing_if = "DataType::is_other")]
    pub data_type: DataType,
    /// The parameter as its source declares it. Other compilers' modules, and those of release 0.1, do not say.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared: Option<Declaration>,
    /// Its place in an array of descriptors. Each element is an argument, and all have one binding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub array_index: Option<u32>,
    /// The module leaves the length of that array to the host.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub array_is_open: bool,
    /// The source states its binding number.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub binding_is_stated: bool,
    /// It is for shadow lookups: an image needs a depth format, and a sampler must compare.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub compares: bool,
    /// For a stage's input or output that is no built-in one: each scalar and vector in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub varyings: Vec<Varying>,
    /// What an image's texels are read or written as, if that is one thing. Its format must fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub texel_class: Option<NumberClass>,
    /// On the web: the one format that a writable image may have, as WebGPU names it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_format: Option<String>,
    /// In a shading language: where the host binds the sampler of a texture that has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sampler: Option<Binding>,
}

/// How an argument reaches the kernel. `set` and `binding` place its descriptor, and sizes and offsets are in bytes.
///
/// Later releases may add kinds. New facts about an old kind become fields of [`Argument`].
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the kinds share their fields, which the text above explains")]
pub enum ArgumentKind {
    /// A `__global` pointer, or a `__constant` one under `--constant-args storage`.
    StorageBuffer { set: u32, binding: u32 },
    /// A `__constant` pointer to at most `max_size` bytes.
    UniformBuffer { set: u32, binding: u32, max_size: u32 },
    /// A `__local` pointer. The host sets `spec_id` to the bytes it wants divided by `element_size`, rounded up.
    Workgroup { spec_id: Option<u32>, element_size: u32 },
    /// A value among the push constants.
    PushConstant { offset: u32, size: u32 },
    /// A value in a uniform buffer, which it shares with the kernel's other values.
    UniformValue { set: u32, binding: u32, offset: u32, size: u32 },
    /// The 8-byte device address of a buffer, among the push constants.
    PointerPushConstant { offset: u32 },
    /// The same, in a uniform buffer.
    PointerUniform { set: u32, binding: u32, offset: u32 },
    /// An image that the kernel only reads.
    SampledImage { set: u32, binding: u32, shape: ImageShape },
    /// An image that the kernel may write.
    StorageImage { set: u32, binding: u32, shape: ImageShape },
    /// An image bound together with a sampler of the host's choice.
    CombinedImageSampler { set: u32, binding: u32, shape: ImageShape },
    /// A sampler with a descriptor of its own, as other compilers' modules have.
    Sampler { set: u32, binding: u32 },
    /// A stage input; a built-in one has no location.
    Input { location: Option<u32> },
    /// A stage output; a built-in one has no location.
    Output { location: Option<u32> },
}

impl Struct {
    #[doc(hidden)]
    pub fn new(name: String, size: u32, align: u32, members: Vec<Member>) -> Struct {
        Struct { name, size, align, members }
    }
}

impl Member {
    #[doc(hidden)]
    pub fn new(name: String, type_name: String, offset: u32, size: u32, count: Option<u32>) -> Member {
        Member { name, type_name, offset, size, count, data_type: DataType::Other }
    }
}

impl SpecConstant {
    #[doc(hidden)]
    pub fn new(id: u32, name: String, type_name: String, size: u32) -> SpecConstant {
        SpecConstant { id, name, type_name, size, data_type: DataType::Other }
    }
}

impl Kernel {
    /// The bytes of push constants that come before the arguments.
    #[doc(hidden)]
    pub fn pushed_offset_size(&self) -> u32 {
        self.pushed_offset_spec_id.map_or(0, |_| size_of::<[u32; 3]>() as u32)
    }

    /// An entry point that takes nothing yet.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, stage: Stage) -> Kernel {
        Kernel { name: name.into(), stage, ..Kernel::default() }
    }
}

impl Argument {
    /// An argument of which only the place is known.
    #[doc(hidden)]
    pub fn new(name: impl Into<String>, kind: ArgumentKind) -> Argument {
        let (name, type_name) = (name.into(), String::new());
        Argument {
            name,
            kind,
            type_name,
            type_size: 0,
            read_only: false,
            null_spec_id: None,
            image_format_spec_ids: None,
            builtin: None,
            size_limit: None,
            data_type: DataType::Other,
            declared: None,
            array_index: None,
            array_is_open: false,
            binding_is_stated: false,
            compares: false,
            varyings: Vec::new(),
            texel_class: None,
            image_format: None,
            sampler: None,
        }
    }
}

impl Reflection {
    /// An empty record of the current format.
    #[doc(hidden)]
    pub fn current() -> Reflection {
        Reflection { format_version: FORMAT_VERSION, ..Reflection::default() }
    }

    /// The record as one line of JSON.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record has only strings as keys")
    }

    /// `None` if the text is no record.
    pub fn from_json(text: &str) -> Option<Reflection> {
        serde_json::from_str(text).ok().map(Reflection::with_data_types)
    }

    /// Every specialisation id that the record names. One may come more than once.
    #[doc(hidden)]
    pub fn spec_ids(&self) -> Vec<u32> {
        let mut ids: Vec<u32> = self.spec_constants.iter().map(|constant| constant.id).collect();
        for kernel in &self.kernels {
            let of_launch = [kernel.workgroup_size_spec_ids, kernel.global_offset_spec_ids];
            let of_part = [kernel.group_offset_spec_ids, kernel.group_count_spec_ids];
            ids.extend([kernel.enqueued_size_spec_ids, kernel.global_size_spec_ids].into_iter().flatten().flatten());
            ids.extend(of_launch.into_iter().chain(of_part).flatten().flatten().chain(kernel.work_dim_spec_id));
            ids.extend(kernel.pushed_offset_spec_id);
            for argument in &kernel.args {
                let length = if let ArgumentKind::Workgroup { spec_id, .. } = argument.kind { spec_id } else { None };
                let format = argument.image_format_spec_ids.into_iter().flatten();
                ids.extend(format.chain(length).chain(argument.null_spec_id));
            }
        }
        ids
    }

    /// The entry point with this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }
}
