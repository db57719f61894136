//! What a module asks of its device: capabilities, extensions and features. One that the profile lacks is refused here.

use aclspv_common::diagnostic::Result;
use aclspv_common::options::{Addressing, MemoryModel, ShadingLanguage};
use aclspv_common::profile::Api;
use aclspv_common::reflection::{MatrixProduct, Requirements};
use aclspv_common::{Diagnostic, Feature, Loc, Options};
use aclspv_dialects::spirv;
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode};
use aclspv_ir::{Attr, Attrs, Type, TypeKind};
use indexmap::IndexSet;
use std::collections::BTreeSet;

pub const fn version(minor: u32) -> u32 {
    1 << 16 | minor << 8
}

/// The version of an extension that no version includes.
const NEVER: u32 = u32::MAX;

pub struct Needs<'a> {
    options: &'a Options,
    /// As the module's header has it.
    pub version: u32,
    pub capabilities: BTreeSet<Capability>,
    pub has_storage_buffer: bool,
    pub features: BTreeSet<Feature>,
    pub matrix_products: BTreeSet<MatrixProduct>,
    /// The widths of the floats that it computes with, or-ed together.
    pub float_widths: u32,
    /// What instructions have asked for by name.
    pub asked: Requirements,
}

/// What a device needs to compute with a type.
pub fn arithmetic_feature(ty: Type) -> Option<(Feature, Capability)> {
    Some(match (ty.kind(), ty.bits()) {
        (TypeKind::Int, 8) => (Feature::Int8, Capability::Int8),
        (TypeKind::Int, 16) => (Feature::Int16, Capability::Int16),
        (TypeKind::Int, 64) => (Feature::Int64, Capability::Int64),
        (TypeKind::Float, 16) => (Feature::Float16, Capability::Float16),
        (TypeKind::Float, 64) => (Feature::Float64, Capability::Float64),
        _ => return None,
    })
}

/// The extension that brings a capability, and the version that no longer needs it.
fn extension(capability: Capability) -> Option<(&'static str, u32)> {
    Some(match capability {
        Capability::StorageBuffer16BitAccess => ("SPV_KHR_16bit_storage", version(3)),
        Capability::SignedZeroInfNanPreserve | Capability::RoundingModeRTE | Capability::DenormPreserve => {
            ("SPV_KHR_float_controls", version(4))
        }
        Capability::StorageBuffer8BitAccess => ("SPV_KHR_8bit_storage", version(5)),
        Capability::VulkanMemoryModel => ("SPV_KHR_vulkan_memory_model", version(5)),
        Capability::PhysicalStorageBufferAddresses => ("SPV_KHR_physical_storage_buffer", version(5)),
        Capability::DotProduct => ("SPV_KHR_integer_dot_product", version(6)),
        Capability::AtomicFloat32AddEXT | Capability::AtomicFloat64AddEXT => ("SPV_EXT_shader_atomic_float_add", NEVER),
        Capability::AtomicFloat32MinMaxEXT => ("SPV_EXT_shader_atomic_float_min_max", NEVER),
        Capability::CooperativeMatrixKHR => ("SPV_KHR_cooperative_matrix", NEVER),
        _ => return None,
    })
}

impl<'a> Needs<'a> {
    pub fn new(options: &'a Options) -> Result<Self> {
        let minor = match options.profile.api {
            Api::OpenGl4_5 => 0,
            Api::Vulkan1_1 | Api::WebGpu => 3,
            Api::Vulkan1_2 => 5,
            Api::Vulkan1_3 | Api::Vulkan1_4 => 6,
            _ => return Err(Diagnostic::error("no-module", Loc::UNKNOWN, "the host profile has no SPIR-V module")),
        };
        let mut needs = Needs {
            options,
            version: version(minor),
            capabilities: BTreeSet::from([Capability::Shader]),
            has_storage_buffer: false,
            features: BTreeSet::new(),
            matrix_products: BTreeSet::new(),
            float_widths: 0,
            asked: Requirements::default(),
        };
        for (is_asked, what, capability) in [
            (needs.has_vulkan_memory_model(), "the Vulkan memory model", Capability::VulkanMemoryModel),
            (needs.is_physical(), "physical addressing", Capability::PhysicalStorageBufferAddresses),
        ] {
            if is_asked && !needs.is_vulkan() {
                return Err(needs.lacks(Loc::UNKNOWN, what));
            }
            needs.capabilities.extend(is_asked.then_some(capability));
        }
        Ok(needs)
    }

    pub fn is_vulkan(&self) -> bool {
        !matches!(self.options.profile.api, Api::OpenGl4_5 | Api::WebGpu)
    }

    pub fn is_web(&self) -> bool {
        self.options.profile.api == Api::WebGpu
    }

    pub fn is_wgsl(&self) -> bool {
        self.options.shading_language == Some(ShadingLanguage::Wgsl)
    }

    pub fn has_vulkan_memory_model(&self) -> bool {
        self.options.memory_model() == MemoryModel::Vulkan
    }

    fn is_physical(&self) -> bool {
        self.options.addressing == Addressing::Physical
    }

    pub fn lacks(&self, loc: Loc, what: &str) -> Diagnostic {
        let profile = &self.options.profile.name;
        Diagnostic::error("missing-feature", loc, format!("this needs {what}, which the profile '{profile}' lacks"))
    }

    pub fn not_on_the_web(&self, loc: Loc, what: &str) -> Result<()> {
        if self.is_web() { Err(self.lacks(loc, what)) } else { Ok(()) }
    }

    pub fn feature(&mut self, feature: Feature, capability: Capability, loc: Loc) -> Result<()> {
        if self.features.insert(feature) && !self.options.profile.has(feature) {
            return Err(self.lacks(loc, &format!("the feature '{}'", feature.name())));
        }
        self.capabilities.insert(capability);
        Ok(())
    }

    pub fn arithmetic(&mut self, ty: Type, loc: Loc) -> Result<()> {
        if ty.is_float() {
            self.float_widths |= ty.bits();
        }
        arithmetic_feature(ty).map_or(Ok(()), |(feature, capability)| self.feature(feature, capability, loc))
    }

    /// For a type in a buffer. A narrow one may be loaded and stored where it cannot be computed with.
    pub fn storage(&mut self, ty: Type, loc: Loc) -> Result<()> {
        match ty.bits() {
            8 => self.feature(Feature::Storage8, Capability::StorageBuffer8BitAccess, loc),
            16 => self.feature(Feature::Storage16, Capability::StorageBuffer16BitAccess, loc),
            64 => self.arithmetic(ty, loc),
            _ => Ok(()),
        }
    }

    pub fn atomic(&mut self, opcode: Opcode, ty: Type, loc: Loc) -> Result<()> {
        let (feature, capability) = match (opcode, ty) {
            (Opcode::AtomicFAddEXT, Type::F32) => (Feature::Float32AtomicAdd, Capability::AtomicFloat32AddEXT),
            (Opcode::AtomicFAddEXT, Type::F64) => (Feature::Float64AtomicAdd, Capability::AtomicFloat64AddEXT),
            (_, Type::F32) => (Feature::Float32AtomicMinMax, Capability::AtomicFloat32MinMaxEXT),
            _ if ty.is_float() => return Err(self.lacks(loc, &format!("this atomic on {ty}"))),
            _ if ty.bits() == 64 => (Feature::Int64Atomics, Capability::Int64Atomics),
            _ => return Ok(()),
        };
        self.feature(feature, capability, loc)
    }

    /// The attributes of the module that say all this.
    pub fn declare(&self) -> Attrs {
        let names = self.capabilities.iter().map(|capability| Attr::from(format!("{capability:?}").as_str()));
        let extensions = self.capabilities.iter().filter_map(|&capability| extension(capability));
        let extensions = extensions.filter(|&(_, core)| self.version < core).map(|(name, _)| name);
        let storage = self.has_storage_buffer.then_some("SPV_KHR_storage_buffer_storage_class");
        let asked = self.asked.extensions.iter().map(String::as_str);
        let reconvergence = self.features.contains(&Feature::Reconvergence).then_some("SPV_KHR_maximal_reconvergence");
        let extensions: IndexSet<&str> =
            storage.into_iter().chain(extensions).chain(reconvergence).chain(asked).collect();
        Attrs::of(spirv::VERSION, self.version)
            .with(spirv::CAPABILITIES, Attr::from_iter(names))
            .with(spirv::EXTENSIONS, Attr::from_iter(extensions))
            .with(spirv::ADDRESSING_MODEL, if self.is_physical() { "PhysicalStorageBuffer64" } else { "Logical" })
            .with(spirv::MEMORY_MODEL, if self.has_vulkan_memory_model() { "Vulkan" } else { "GLSL450" })
    }
}
