//! What a device offers to shaders, and whether that covers what a module declares.
//! Invariant: a device is opened with all of its offer, so any module that passes here may be given to it.

pub mod demands;

use crate::adapter::needs;
use crate::subgroups::{self, SubgroupSizes};
use crate::{Adapter, attempt, unsupported};
use aclspv_common::Feature;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::{FloatControls, FloatWidth};
use aclspv_common::reflection::Stage;
use aclspv_common::reflection::{MatrixProduct, Reflection};
use ash::{ext, khr, vk};
use demands::Demand;
use rspirv::spirv::Capability;
use std::ffi::CStr;

/// The Vulkan version of an extension that no version includes.
const NEVER: u32 = u32::MAX;
/// Extensions with no features to switch on.
const PLAIN_EXTENSIONS: [&CStr; 5] = [
    khr::format_feature_flags2::NAME,
    khr::shader_float_controls::NAME,
    khr::shader_non_semantic_info::NAME,
    khr::spirv_1_4::NAME,
    khr::portability_subset::NAME,
];

/// Declares the optional feature structures: each with its extension, and the Vulkan 1.x that includes it.
macro_rules! optional_features {
    ($($field:ident: $structure:ident, $extension:expr, $minor:expr;)*) => {
        #[derive(Clone, Copy, Default)]
        struct Optional {
            $($field: vk::$structure<'static>,)*
        }

        const FEATURE_EXTENSIONS: &[&CStr] = &[$($extension),*];

        impl Optional {
            /// Links the structures that the device knows. They must not move or be copied while it is in use.
            fn chain<'a>(&'a mut self, offer: &Offer) -> vk::PhysicalDeviceFeatures2<'a> {
                let mut all = vk::PhysicalDeviceFeatures2::default().features(offer.core);
                $(if offer.minor_version >= $minor || offer.extensions.contains(&$extension) {
                    self.$field.p_next = std::ptr::null_mut();
                    all = all.push_next(&mut self.$field);
                })*
                all
            }
        }
    };
}

optional_features! {
    storage16: PhysicalDevice16BitStorageFeatures, khr::_16bit_storage::NAME, 1;
    pointers: PhysicalDeviceVariablePointersFeatures, khr::variable_pointers::NAME, 1;
    draw_parameters: PhysicalDeviceShaderDrawParametersFeatures, khr::shader_draw_parameters::NAME, 1;
    storage8: PhysicalDevice8BitStorageFeatures, khr::_8bit_storage::NAME, 2;
    narrow: PhysicalDeviceShaderFloat16Int8Features, khr::shader_float16_int8::NAME, 2;
    atomics64: PhysicalDeviceShaderAtomicInt64Features, khr::shader_atomic_int64::NAME, 2;
    memory_model: PhysicalDeviceVulkanMemoryModelFeatures, khr::vulkan_memory_model::NAME, 2;
    addresses: PhysicalDeviceBufferDeviceAddressFeatures, khr::buffer_device_address::NAME, 2;
    subgroup_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures, khr::shader_subgroup_extended_types::NAME, 2;
    scalar_layout: PhysicalDeviceScalarBlockLayoutFeatures, ext::scalar_block_layout::NAME, 2;
    uniform_layout: PhysicalDeviceUniformBufferStandardLayoutFeatures, khr::uniform_buffer_standard_layout::NAME, 2;
    indexing: PhysicalDeviceDescriptorIndexingFeatures, ext::descriptor_indexing::NAME, 2;
    query_reset: PhysicalDeviceHostQueryResetFeatures, ext::host_query_reset::NAME, 2;
    local_size_id: PhysicalDeviceMaintenance4Features, khr::maintenance4::NAME, 3;
    demote: PhysicalDeviceShaderDemoteToHelperInvocationFeatures, ext::shader_demote_to_helper_invocation::NAME, 3;
    terminate: PhysicalDeviceShaderTerminateInvocationFeatures, khr::shader_terminate_invocation::NAME, 3;
    zeroed: PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures, khr::zero_initialize_workgroup_memory::NAME, 3;
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR, khr::shader_float_controls2::NAME, 4;
    hints: PhysicalDeviceShaderExpectAssumeFeaturesKHR, khr::shader_expect_assume::NAME, 4;
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR, khr::shader_maximal_reconvergence::NAME, NEVER;
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT, ext::shader_atomic_float::NAME, NEVER;
    more_float_atomics: PhysicalDeviceShaderAtomicFloat2FeaturesEXT, ext::shader_atomic_float2::NAME, NEVER;
    dot_products: PhysicalDeviceShaderIntegerDotProductFeatures, khr::shader_integer_dot_product::NAME, 3;
    size_control: PhysicalDeviceSubgroupSizeControlFeatures, ext::subgroup_size_control::NAME, 3;
    rotation: PhysicalDeviceShaderSubgroupRotateFeaturesKHR, khr::shader_subgroup_rotate::NAME, 4;
    matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR, khr::cooperative_matrix::NAME, NEVER;
}

#[derive(Default)]
pub struct Offer {
    minor_version: u32,
    extensions: Vec<&'static CStr>,
    core: vk::PhysicalDeviceFeatures,
    optional: Optional,
    subgroups: vk::SubgroupFeatureFlags,
    floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    pub max_allocation_size: u64,
    pub subgroup_sizes: SubgroupSizes,
    pub matrix_products: Vec<MatrixProduct>,
    /// 0 if the driver does not say.
    pub compute_units: u32,
}

impl Offer {
    pub fn of(adapter: &Adapter) -> Result<Offer> {
        let instance = &adapter.instance.raw;
        // SAFETY: a query about a device of this instance.
        let listed =
            attempt("list extensions", unsafe { instance.enumerate_device_extension_properties(adapter.raw) })?;
        let is_listed = |name: &&CStr| listed.iter().any(|extension| extension.extension_name_as_c_str() == Ok(name));
        let extensions = FEATURE_EXTENSIONS.iter().copied().chain(PLAIN_EXTENSIONS).filter(is_listed).collect();
        let mut offer = Offer { minor_version: adapter.version().1, extensions, ..Default::default() };

        let mut optional = Optional::default();
        let mut features = optional.chain(&offer);
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut sizes = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut subgroups).push_next(&mut sizes);
        if offer.minor_version >= 2 || offer.extensions.contains(&khr::shader_float_controls::NAME) {
            properties = properties.push_next(&mut offer.floats);
        }
        let mut control = vk::PhysicalDeviceSubgroupSizeControlProperties::default();
        if offer.minor_version >= 3 || offer.extensions.contains(&ext::subgroup_size_control::NAME) {
            properties = properties.push_next(&mut control);
        }
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        if is_listed(&ash::nv::shader_sm_builtins::NAME) {
            properties = properties.push_next(&mut nvidia);
        }
        let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        if is_listed(&ash::amd::shader_core_properties2::NAME) {
            properties = properties.push_next(&mut amd);
        }
        // SAFETY: both chains hold only structures that the device knows, and borrow them.
        unsafe {
            instance.get_physical_device_features2(adapter.raw, &mut features);
            instance.get_physical_device_properties2(adapter.raw, &mut properties);
        }
        // Bounds checks would slow a GPU. On the CPU they keep a stray access out of this process's memory.
        let is_cpu = adapter.properties.device_type == vk::PhysicalDeviceType::CPU;
        offer.core = features.features.robust_buffer_access(is_cpu);
        optional.addresses = optional.addresses.buffer_device_address_capture_replay(false);
        (offer.subgroups, offer.max_allocation_size) =
            (subgroups.supported_operations, sizes.max_memory_allocation_size);
        let compute_units = nvidia.shader_sm_count.max(amd.active_compute_unit_count);
        let takes_wishes = optional.size_control.subgroup_size_control == vk::TRUE
            && control.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        let subgroup_sizes = SubgroupSizes {
            usual: subgroups.subgroup_size,
            choices: takes_wishes.then_some(control.min_subgroup_size..=control.max_subgroup_size),
            max_count: control.max_compute_workgroup_subgroups,
        };
        if optional.matrices.cooperative_matrix == vk::TRUE {
            offer.matrix_products = subgroups::matrix_products(adapter)?;
        }
        optional.matrices.cooperative_matrix_robust_buffer_access &= vk::Bool32::from(is_cpu);
        Ok(Offer { optional, subgroup_sizes, compute_units, ..offer })
    }

    /// Opens the device with the whole offer, and one queue of `family`.
    pub fn open(&self, adapter: &Adapter, family: u32) -> Result<ash::Device> {
        let mut optional = self.optional;
        let mut features = optional.chain(self);
        let extensions: Vec<_> = self.extensions.iter().map(|name| name.as_ptr()).collect();
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut features);
        // SAFETY: the device itself reported these features and extensions.
        attempt("open the device", unsafe { adapter.instance.raw.create_device(adapter.raw, &info, None) })
    }

    /// Whether a pipeline may ask for sub-groups that are all full.
    pub fn fills_subgroups(&self) -> bool {
        self.optional.size_control.compute_full_subgroups == vk::TRUE
    }

    /// Whether the compiler may use `feature`, which for an atomic it does in local memory too.
    pub fn has_feature(&self, feature: Feature) -> bool {
        let (atomics, more_atomics) = (&self.optional.float_atomics, &self.optional.more_float_atomics);
        let has_rest = match feature {
            Feature::Float32AtomicAdd => atomics.shader_shared_float32_atomic_add == vk::TRUE,
            Feature::Float64AtomicAdd => atomics.shader_shared_float64_atomic_add == vk::TRUE,
            Feature::Float32AtomicMinMax => more_atomics.shader_shared_float32_atomic_min_max == vk::TRUE,
            Feature::CooperativeMatrix => !self.matrix_products.is_empty(),
            Feature::Int64Atomics => self.meets(Demand::LocalAtomics64),
            Feature::Reconvergence => self.meets(Demand::Reconvergence),
            // A feature with no capability, such as a fused multiply-add, cannot be asked of Vulkan.
            _ => !needs(feature).is_empty(),
        };
        has_rest && needs(feature).iter().all(|&capability| self.has(capability))
    }

    pub fn has(&self, capability: Capability) -> bool {
        use Capability::*;
        use vk::SubgroupFeatureFlags as Subgroup;
        let (core, optional, indexing) = (&self.core, &self.optional, &self.optional.indexing);
        let subgroup = |operations| self.subgroups.contains(operations).into();
        let flag: vk::Bool32 = match capability {
            Shader
            | Matrix
            | Sampled1D
            | Image1D
            | SampledBuffer
            | ImageBuffer
            | ImageQuery
            | DerivativeControl
            | StorageImageExtendedFormats => vk::TRUE,
            Int8 => optional.narrow.shader_int8,
            Int16 => core.shader_int16,
            Int64 => core.shader_int64,
            Float16 => optional.narrow.shader_float16,
            Float64 => core.shader_float64,
            Int64Atomics => optional.atomics64.shader_buffer_int64_atomics,
            AtomicFloat32AddEXT => optional.float_atomics.shader_buffer_float32_atomic_add,
            AtomicFloat64AddEXT => optional.float_atomics.shader_buffer_float64_atomic_add,
            AtomicFloat32MinMaxEXT => optional.more_float_atomics.shader_buffer_float32_atomic_min_max,
            DotProduct | DotProductInput4x8BitPacked | DotProductInput4x8Bit | DotProductInputAll => {
                optional.dot_products.shader_integer_dot_product
            }
            CooperativeMatrixKHR => optional.matrices.cooperative_matrix,
            GroupNonUniformRotateKHR => optional.rotation.shader_subgroup_rotate,
            StorageBuffer8BitAccess => optional.storage8.storage_buffer8_bit_access,
            UniformAndStorageBuffer8BitAccess => optional.storage8.uniform_and_storage_buffer8_bit_access,
            StoragePushConstant8 => optional.storage8.storage_push_constant8,
            StorageBuffer16BitAccess => optional.storage16.storage_buffer16_bit_access,
            UniformAndStorageBuffer16BitAccess => optional.storage16.uniform_and_storage_buffer16_bit_access,
            StoragePushConstant16 => optional.storage16.storage_push_constant16,
            StorageInputOutput16 => optional.storage16.storage_input_output16,
            VulkanMemoryModel => optional.memory_model.vulkan_memory_model,
            VulkanMemoryModelDeviceScope => optional.memory_model.vulkan_memory_model_device_scope,
            PhysicalStorageBufferAddresses if self.minor_version >= 2 => optional.addresses.buffer_device_address,
            VariablePointers => optional.pointers.variable_pointers,
            VariablePointersStorageBuffer => optional.pointers.variable_pointers_storage_buffer,
            // With these flags the capability is always allowed, and each format says what it offers.
            StorageImageReadWithoutFormat | StorageImageWriteWithoutFormat if self.has_format_features2() => vk::TRUE,
            StorageImageReadWithoutFormat => core.shader_storage_image_read_without_format,
            StorageImageWriteWithoutFormat => core.shader_storage_image_write_without_format,
            ImageGatherExtended => core.shader_image_gather_extended,
            SampledCubeArray | ImageCubeArray => core.image_cube_array,
            MinLod => core.shader_resource_min_lod,
            SparseResidency => core.shader_resource_residency,
            UniformBufferArrayDynamicIndexing => core.shader_uniform_buffer_array_dynamic_indexing,
            StorageBufferArrayDynamicIndexing => core.shader_storage_buffer_array_dynamic_indexing,
            SampledImageArrayDynamicIndexing => core.shader_sampled_image_array_dynamic_indexing,
            StorageImageArrayDynamicIndexing => core.shader_storage_image_array_dynamic_indexing,
            RuntimeDescriptorArray | ShaderNonUniform => indexing.runtime_descriptor_array,
            UniformBufferArrayNonUniformIndexing => indexing.shader_uniform_buffer_array_non_uniform_indexing,
            StorageBufferArrayNonUniformIndexing => indexing.shader_storage_buffer_array_non_uniform_indexing,
            SampledImageArrayNonUniformIndexing => indexing.shader_sampled_image_array_non_uniform_indexing,
            StorageImageArrayNonUniformIndexing => indexing.shader_storage_image_array_non_uniform_indexing,
            FloatControls2 => optional.float_controls.shader_float_controls2,
            ExpectAssumeKHR => optional.hints.shader_expect_assume,
            ClipDistance => core.shader_clip_distance,
            CullDistance => core.shader_cull_distance,
            SampleRateShading | InterpolationFunction => core.sample_rate_shading,
            Geometry => core.geometry_shader,
            DrawParameters => optional.draw_parameters.shader_draw_parameters,
            DemoteToHelperInvocation => optional.demote.shader_demote_to_helper_invocation,
            // `demands` asks for each width.
            SignedZeroInfNanPreserve | DenormPreserve | DenormFlushToZero | RoundingModeRTE | RoundingModeRTZ => {
                let modes = FloatWidth::ALL.map(|width| self.has_float_control(capability, width));
                modes.contains(&true).into()
            }
            GroupNonUniform => subgroup(Subgroup::BASIC),
            GroupNonUniformVote => subgroup(Subgroup::VOTE),
            GroupNonUniformArithmetic => subgroup(Subgroup::ARITHMETIC),
            GroupNonUniformBallot => subgroup(Subgroup::BALLOT),
            GroupNonUniformShuffle => subgroup(Subgroup::SHUFFLE),
            GroupNonUniformShuffleRelative => subgroup(Subgroup::SHUFFLE_RELATIVE),
            GroupNonUniformClustered => subgroup(Subgroup::CLUSTERED),
            GroupNonUniformQuad => subgroup(Subgroup::QUAD),
            _ => vk::FALSE,
        };
        flag == vk::TRUE
    }

    /// Refuses a module that needs a product which the matrix units lack.
    pub fn admit_products(&self, record: &Reflection, device: &str) -> Result<()> {
        match record.matrix_products.iter().find(|product| !self.matrix_products.contains(product)) {
            Some(product) => Err(unsupported(format!("the matrix units of {device} cannot compute {product}"))
                .help("compile with --disable cooperative-matrix, or with the device's own profile")),
            None => Ok(()),
        }
    }

    pub fn meets(&self, demand: Demand) -> bool {
        let optional = &self.optional;
        let flag = match demand {
            Demand::FloatControl(control, width) => self.has_float_control(control, width).into(),
            Demand::SubgroupTypes => optional.subgroup_types.shader_subgroup_extended_types,
            Demand::LocalAtomics64 => optional.atomics64.shader_shared_int64_atomics,
            Demand::Reconvergence => optional.reconvergence.shader_maximal_reconvergence,
        };
        flag == vk::TRUE
    }

    fn has_float_control(&self, control: Capability, width: FloatWidth) -> bool {
        let all = &self.floats;
        let by_width = match control {
            Capability::SignedZeroInfNanPreserve => [
                all.shader_signed_zero_inf_nan_preserve_float16,
                all.shader_signed_zero_inf_nan_preserve_float32,
                all.shader_signed_zero_inf_nan_preserve_float64,
            ],
            Capability::DenormPreserve => [
                all.shader_denorm_preserve_float16,
                all.shader_denorm_preserve_float32,
                all.shader_denorm_preserve_float64,
            ],
            Capability::DenormFlushToZero => [
                all.shader_denorm_flush_to_zero_float16,
                all.shader_denorm_flush_to_zero_float32,
                all.shader_denorm_flush_to_zero_float64,
            ],
            Capability::RoundingModeRTE => [
                all.shader_rounding_mode_rte_float16,
                all.shader_rounding_mode_rte_float32,
                all.shader_rounding_mode_rte_float64,
            ],
            _ => [
                all.shader_rounding_mode_rtz_float16,
                all.shader_rounding_mode_rtz_float32,
                all.shader_rounding_mode_rtz_float64,
            ],
        };
        FloatWidth::ALL.into_iter().zip(by_width).any(|found| found == (width, vk::TRUE))
    }

    /// The controls that OpenCL wants and the device has. A `float`'s denormals are optional, and slow on some devices.
    pub fn float_controls(&self) -> FloatControls {
        use FloatWidth::*;
        use vk::ShaderFloatControlsIndependence as Independence;
        let widths = |control, independence, wanted: &[FloatWidth]| {
            let tied: &[&[FloatWidth]] = match independence {
                Independence::ALL => &[&[Half], &[Float], &[Double]],
                Independence::TYPE_32_ONLY => &[&[Half, Double], &[Float]],
                _ => &[&[Half, Float, Double]],
            };
            let is_usable = |width: &FloatWidth| wanted.contains(width) && self.has_float_control(control, *width);
            tied.iter().filter(|group| group.iter().all(is_usable)).flat_map(|group| group.iter().copied()).collect()
        };
        let floats = &self.floats;
        FloatControls {
            special_values: widths(Capability::SignedZeroInfNanPreserve, Independence::ALL, &FloatWidth::ALL),
            round_to_nearest: widths(Capability::RoundingModeRTE, floats.rounding_mode_independence, &FloatWidth::ALL),
            denormals: widths(Capability::DenormPreserve, floats.denorm_behavior_independence, &[Half, Double]),
        }
    }

    /// Whether a shader can read, and write, every storage image without naming its format.
    pub fn takes_any_storage_format(&self) -> [bool; 2] {
        let core = &self.core;
        [core.shader_storage_image_read_without_format, core.shader_storage_image_write_without_format]
            .map(|flag| flag == vk::TRUE)
    }

    pub fn has_format_features2(&self) -> bool {
        self.minor_version >= 3 || self.extensions.contains(&khr::format_feature_flags2::NAME)
    }

    /// Whether a shader of this stage may write to buffers and images.
    pub fn has_stores_in(&self, stage: Stage) -> bool {
        match stage {
            Stage::Vertex => self.core.vertex_pipeline_stores_and_atomics == vk::TRUE,
            Stage::Fragment => self.core.fragment_stores_and_atomics == vk::TRUE,
            _ => true,
        }
    }

    /// Refuses a valid module whose version or capabilities are beyond the device called `device`.
    pub fn admit(&self, words: &[u32], device: &str) -> Result<()> {
        let version = words.get(1).map_or(0, |word| word >> 8 & 0xFF);
        let newest = [0, 3, 5, 6][self.minor_version as usize];
        if version > newest {
            return Err(unsupported(format!("the module is SPIR-V 1.{version}, but {device} stops at 1.{newest}"))
                .help(format!("compile with --target vulkan1.{}", self.minor_version)));
        }
        let Some(missing) = demands::capabilities(words).find(|&capability| !self.has(capability)) else {
            return match demands::beyond_capabilities(words).into_iter().find(|&demand| !self.meets(demand)) {
                Some(demand) => Err(unsupported(format!("the module needs {demand}, which {device} lacks"))
                    .help("compile with the device's own profile, which `aclspv devices` writes")),
                None => Ok(()),
            };
        };
        let lack = unsupported(format!("the module needs the capability {missing:?}, which {device} lacks"));
        Err(match Feature::ALL.into_iter().find(|&feature| needs(feature).contains(&missing)) {
            Some(feature) => lack.help(format!("compile with --disable {}", feature.name())),
            None if missing == Capability::VulkanMemoryModel => lack.help("compile with --memory-model glsl450"),
            None => lack,
        })
    }
}
