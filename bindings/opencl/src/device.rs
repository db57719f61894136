//! The devices, and what they say about themselves. Each announces only what it does.

use crate::answer::{Answer, version};
use crate::object::{Handle, Kind};
use crate::platform::PLATFORM;
use crate::{BUILD, Result, extensions};
use aclspv_common::profile::Api;
use aclspv_device::{Info, Queue, View};
use aclspv_driver::Feature;
use aclspv_driver::run::{Backend, Candidate, DeviceKind, Interpreter, Stage};
use opencl_sys::*;
use std::sync::{LazyLock, OnceLock};

/// OpenCL promises that one buffer can take this much, or else a quarter of the memory. Vulkan can always allocate it.
const PROMISED_BUFFER_SIZE: u64 = 1 << 30;

/// With `1`, the interpreter is the only device, and its checks are on.
const CHECK_VARIABLE: &str = "ACLSPV_CHECK";
/// The instructions that a work-item may run on the interpreter. By default there is no limit.
const STEPS_VARIABLE: &str = "ACLSPV_MAX_STEPS";
/// The bytes of a kernel's arguments, as OpenCL promises.
const MAX_PARAMETER_SIZE: usize = 1024;

pub static IS_CHECKED: LazyLock<bool> = LazyLock::new(|| std::env::var(CHECK_VARIABLE).is_ok_and(|value| value == "1"));

pub struct Device {
    candidate: Candidate,
    opened: OnceLock<Result<Opened>>,
}

pub struct Opened {
    pub backend: Backend,
    /// For the copies that belong to no queue of the program's.
    pub own_queue: Queue,
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
}

impl Device {
    pub fn all() -> Vec<Device> {
        let listed = if *IS_CHECKED { vec![Candidate::interpreter()] } else { Candidate::shown() };
        listed.into_iter().map(|candidate| Device { candidate, opened: OnceLock::new() }).collect()
    }

    pub fn info(&self) -> &Info {
        &self.candidate.info
    }

    pub fn is_interpreter(&self) -> bool {
        self.info().kind == DeviceKind::Interpreter
    }

    pub fn open(&self) -> Result<&Opened> {
        let open = || {
            let steps = std::env::var(STEPS_VARIABLE).ok().and_then(|steps| steps.parse().ok()).unwrap_or(0);
            // Above `spirv` pointers are whole values, which shared virtual memory needs.
            let stage = if *IS_CHECKED { Stage::Cl } else { Stage::Ssa };
            let interpreter = Interpreter::new().stage(stage).check(*IS_CHECKED).max_steps(steps);
            let interpreter = Interpreter { extras: *crate::checking::EXTRAS, ..interpreter };
            let backend = self.candidate.open_for(interpreter, false).map_err(|_| CL_DEVICE_NOT_AVAILABLE)?;
            Ok(Opened { own_queue: Queue::new(backend.device(), Default::default()), backend })
        };
        self.opened.get_or_init(open).as_ref().map_err(|&code| code)
    }

    pub fn device_type(&self) -> cl_device_type {
        match self.info().kind {
            DeviceKind::Cpu | DeviceKind::Interpreter => CL_DEVICE_TYPE_CPU,
            DeviceKind::Other => CL_DEVICE_TYPE_ACCELERATOR,
            _ => CL_DEVICE_TYPE_GPU,
        }
    }

    /// Whether kernels reach buffers by address. A Vulkan device does so only if its bindings are too small for
    /// OpenCL, since those are faster and their bounds are checked.
    pub fn uses_addresses(&self) -> bool {
        let Info { profile, limits, .. } = self.info();
        let has_addresses = matches!(profile.api, Api::Vulkan1_3 | Api::Vulkan1_4) && self.has(Feature::Int64);
        self.is_interpreter() || has_addresses && limits.max_buffer_size < PROMISED_BUFFER_SIZE
    }

    pub fn address_bits(&self) -> cl_uint {
        if self.uses_addresses() { 64 } else { 32 }
    }

    pub fn max_buffer_size(&self) -> u64 {
        let limits = &self.info().limits;
        let by_address = if self.uses_addresses() { limits.memory_size.min(PROMISED_BUFFER_SIZE) } else { 0 };
        limits.max_buffer_size.max(by_address)
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.info().profile.has(feature)
    }

    /// The names that the compiler defines for this device, of those that start with `prefix`.
    fn offers(&self, prefix: &'static str) -> impl Iterator<Item = &'static str> {
        self.candidate.optional_features().into_iter().filter(move |name| name.starts_with(prefix))
    }

    /// The lanes of a vector of `feature`'s type that it likes: one, or none if it lacks the type.
    fn width(&self, feature: Feature) -> Answer {
        cl_uint::from(self.has(feature)).into()
    }

    fn float_config(&self, feature: Feature, config: cl_device_fp_config) -> Answer {
        (if self.has(feature) { CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | config } else { 0 }).into()
    }
}

/// A root device is never freed, so it has no count.
pub fn retain_or_release(device: Handle<Device>) -> Result {
    device.get().map(drop)
}

pub fn partition(
    device: Handle<Device>,
    _: *const cl_device_partition_property,
    _: cl_uint,
    _: *mut cl_device_id,
    _: *mut cl_uint,
) -> Result {
    device.get().and(Err(CL_INVALID_VALUE))
}

pub fn info(device: Handle<Device>, name: cl_device_info) -> Result<Answer> {
    let device = device.get()?;
    [identity, language, extensions::info, limits, absences]
        .into_iter()
        .find_map(|part| part(&device, name))
        .ok_or(CL_INVALID_VALUE)
}

fn identity(device: &Device, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_TYPE => device.device_type().into(),
        CL_DEVICE_NAME => device.info().name.as_str().into(),
        // Programs take paths for one maker's compiler, such as inline assembly, if these two name the maker.
        CL_DEVICE_VENDOR => "aclspv".into(),
        CL_DEVICE_VENDOR_ID => 0u32.into(),
        CL_DEVICE_PLATFORM => PLATFORM.handle().into(),
        CL_DEVICE_PROFILE => "FULL_PROFILE".into(),
        CL_DEVICE_VERSION => "OpenCL 3.0 aclspv".into(),
        CL_DEVICE_NUMERIC_VERSION => version(3, 0).into(),
        CL_DRIVER_VERSION => BUILD.into(),
        // The form that says that no version has been passed.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => true.into(),
        CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => crate::queue::OFFERED_PROPERTIES.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => device.info().is_unified.into(),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        CL_DEVICE_SVM_CAPABILITIES if device.is_interpreter() => {
            (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER).into()
        }
        _ => return None,
    })
}

fn language(device: &Device, name: cl_device_info) -> Option<Answer> {
    let extensions = || device.offers("cl_").filter(|name| extensions::is_announced(name)).chain(["cl_khr_icd"]);
    let atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL;
    Some(match name {
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 aclspv".into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Answer::versioned(
            [(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| ("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            Answer::versioned(device.offers("__opencl_c_").map(|name| (name, version(3, 0))))
        }
        CL_DEVICE_EXTENSIONS => Vec::from_iter(extensions()).join(" ").as_str().into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Answer::versioned(extensions().map(|name| (name, extensions::version_of(name))))
        }
        CL_DEVICE_ADDRESS_BITS => device.address_bits().into(),
        CL_DEVICE_ENDIAN_LITTLE | CL_DEVICE_IMAGE_SUPPORT | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => true.into(),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => true.into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES | CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            (atomics | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP | CL_DEVICE_ATOMIC_SCOPE_DEVICE).into()
        }
        CL_DEVICE_SINGLE_FP_CONFIG => {
            let denormals = if device.is_interpreter() { CL_FP_DENORM | CL_FP_FMA } else { 0 };
            (CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT | denormals).into()
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => {
            device.float_config(Feature::Float64, CL_FP_DENORM | CL_FP_FMA | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF)
        }
        CL_DEVICE_HALF_FP_CONFIG => device.float_config(Feature::Float16, 0),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            device.width(Feature::Float64)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => device.width(Feature::Float16),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => 1u32.into(),
        _ => return None,
    })
}

fn limits(device: &Device, name: cl_device_info) -> Option<Answer> {
    let (limits, size) = (&device.info().limits, |value: u32| Answer::from(value as usize));
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => limits.compute_units.into(),
        // Vulkan does not say. Programs weigh devices by it, so it must not be 0.
        CL_DEVICE_MAX_CLOCK_FREQUENCY => 1000u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::list(&limits.max_group_size.map(|size| size as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => size(limits.max_group_invocations),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(limits.subgroup_size),
        CL_DEVICE_MAX_NUM_SUB_GROUPS if device.has(Feature::Subgroups) => {
            limits.max_group_invocations.div_ceil(limits.subgroup_size).into()
        }
        CL_DEVICE_GLOBAL_MEM_SIZE if device.max_buffer_size() < PROMISED_BUFFER_SIZE => {
            limits.memory_size.min(4 * device.max_buffer_size()).into()
        }
        CL_DEVICE_GLOBAL_MEM_SIZE => limits.memory_size.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => device.max_buffer_size().into(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => limits.max_buffer_size.min(1 << 20).into(),
        CL_DEVICE_MAX_CONSTANT_ARGS | CL_DEVICE_MAX_SAMPLERS => 16u32.into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => MAX_PARAMETER_SIZE.into(),
        CL_DEVICE_LOCAL_MEM_TYPE if device.device_type() == CL_DEVICE_TYPE_CPU => CL_GLOBAL.into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => limits.local_memory_size.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * View::ALIGNMENT as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => 128u32.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => 64u32.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => aclspv_device::printf::BUFFER_SIZE.into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => limits.max_read_images.min(128).into(),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            limits.max_written_images.min(64).into()
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(limits.max_image_size),
        CL_DEVICE_IMAGE3D_MAX_WIDTH | CL_DEVICE_IMAGE3D_MAX_HEIGHT | CL_DEVICE_IMAGE3D_MAX_DEPTH => {
            size(limits.max_image_size_3d)
        }
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(limits.max_image_layers),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(limits.max_buffer_texels),
        _ => return None,
    })
}

/// The answers that say that something is not offered, or not known.
fn absences(_: &Device, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_BUILT_IN_KERNELS | CL_DEVICE_IL_VERSION => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_ILS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => {
            Answer::Bytes(Vec::new())
        }
        CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES
        | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => 0usize.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_GLOBAL_MEM_CACHE_SIZE
        | CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0u64.into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_GLOBAL_MEM_CACHE_TYPE
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_MAX_NUM_SUB_GROUPS
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => 0u32.into(),
        _ => return None,
    })
}
