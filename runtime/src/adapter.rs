//! Finds the machine's Vulkan devices. The loader is opened here, at run time, so nothing else needs it installed.

use crate::attempt;
use crate::features::Offer;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Feature, Loc, Profile};
use aclspv_device::{Process, code};
use ash::vk;
use rspirv::spirv::Capability;
use std::fmt::Display;
use std::sync::{Arc, OnceLock};

/// The environment variable that names a device, as [`Adapter::choose`] takes it.
pub const DEVICE_VARIABLE: &str = "ACLSPV_DEVICE";

const HOW_TO_INSTALL: &str = if cfg!(target_os = "macos") {
    "install MoltenVK and the loader: brew install molten-vk vulkan-loader"
} else if cfg!(windows) {
    "install your GPU's driver from its maker, which brings Vulkan"
} else {
    "install your GPU's Vulkan driver, or Mesa's, which also runs on the CPU: apt install libvulkan1 mesa-vulkan-drivers"
};

pub(crate) struct Instance {
    pub raw: ash::Instance,
    /// It also keeps the loader's code mapped.
    pub loader: ash::Entry,
    /// The process that made it. In a forked child the driver could wait for ever for its threads.
    process: Process,
}

/// A device that has not been opened.
#[derive(Clone)]
pub struct Adapter {
    pub(crate) instance: Arc<Instance>,
    pub(crate) raw: vk::PhysicalDevice,
    pub(crate) properties: vk::PhysicalDeviceProperties,
}

fn no_device(why: impl Display) -> Diagnostic {
    Diagnostic::error(code::NO_DEVICE, Loc::UNKNOWN, format!("there is no Vulkan device: {why}"))
        .help(HOW_TO_INSTALL)
        .help("the interpreter needs no driver: --backend interp")
}

#[cfg(not(target_family = "wasm"))]
fn open_loader() -> Result<ash::Entry> {
    // macOS has no loader of its own, and does not search the folders where one is installed.
    const ON_MACOS: [&str; 4] = [
        "libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "/opt/homebrew/lib/libvulkan.1.dylib",
        "libMoltenVK.dylib",
    ];
    let others = ON_MACOS.iter().filter(|_| cfg!(target_os = "macos"));
    // SAFETY: the system's Vulkan loader is trusted, and stays loaded for as long as the instance lives.
    unsafe { others.fold(ash::Entry::load(), |found, path| found.or_else(|_| ash::Entry::load_from(path))) }
        .map_err(no_device)
}

#[cfg(target_family = "wasm")]
fn open_loader() -> Result<ash::Entry> {
    Err(Diagnostic::error(code::NO_DEVICE, Loc::UNKNOWN, "there is no Vulkan in WebAssembly"))
}

impl Instance {
    fn new() -> Result<Instance> {
        let loader = open_loader()?;
        let application = vk::ApplicationInfo::default().engine_name(c"aclspv").api_version(vk::API_VERSION_1_3);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        // SAFETY: a query without arguments.
        let offered = unsafe { loader.enumerate_instance_extension_properties(None) }.map_err(no_device)?;
        // The loader hides layered drivers such as MoltenVK unless asked for them.
        let portability = ash::khr::portability_enumeration::NAME;
        let extensions = [portability.as_ptr()];
        if offered.iter().any(|extension| extension.extension_name_as_c_str() == Ok(portability)) {
            info = info.enabled_extension_names(&extensions).flags(vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR);
        }
        // SAFETY: `info` borrows all that it points to.
        let raw = unsafe { loader.create_instance(&info, None) }.map_err(no_device)?;
        Ok(Instance { raw, loader, process: Process::current() })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.process == Process::current() {
            // SAFETY: every device holds the instance through its adapter, so none is left.
            unsafe { self.raw.destroy_instance(None) }
        }
    }
}

impl Adapter {
    /// The devices with Vulkan 1.1 or later, best first. There is at least one.
    pub fn all() -> Result<Vec<Adapter>> {
        // The last instance to go unloads the driver. Another thread may be in `exit` then, running that driver's code.
        static FIRST: OnceLock<Arc<Instance>> = OnceLock::new();
        let instance = Arc::new(Instance::new()?);
        FIRST.get_or_init(|| instance.clone());
        // SAFETY: a query on a live instance.
        let mut all: Vec<_> = unsafe { instance.raw.enumerate_physical_devices() }
            .map_err(no_device)?
            .into_iter()
            .map(|raw| Adapter {
                // SAFETY: a query about a device that the instance has named.
                properties: unsafe { instance.raw.get_physical_device_properties(raw) },
                instance: instance.clone(),
                raw,
            })
            .filter(|adapter| adapter.version() >= (1, 1))
            .collect();
        all.sort_by_key(Adapter::kind);
        if all.is_empty() { Err(no_device("no driver offers Vulkan 1.1 or later")) } else { Ok(all) }
    }

    /// The device with this index in [`Self::all`], or with this in its name; else the environment's; else the best.
    pub fn choose(wanted: Option<&str>) -> Result<Adapter> {
        let mut all = Self::all()?;
        let wanted = wanted.map(str::to_owned).or_else(|| std::env::var(DEVICE_VARIABLE).ok()).unwrap_or_default();
        let index = match wanted.parse::<usize>() {
            Ok(index) => (index < all.len()).then_some(index),
            Err(_) => all.iter().position(|adapter| adapter.name().to_lowercase().contains(&wanted.to_lowercase())),
        };
        index.map(|index| all.swap_remove(index)).ok_or_else(|| {
            let unknown =
                Diagnostic::error(code::UNKNOWN_DEVICE, Loc::UNKNOWN, format!("no Vulkan device is '{wanted}'"));
            all.iter()
                .zip(0..)
                .fold(unknown, |unknown, (each, index)| unknown.help(format!("{index}: {}", each.name())))
        })
    }

    pub fn name(&self) -> String {
        self.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into()
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        &self.properties.limits
    }

    /// The version of Vulkan that this host can use on the device.
    pub fn version(&self) -> (u32, u32) {
        let version = self.properties.api_version;
        (vk::api_version_major(version), vk::api_version_minor(version)).min((1, 3))
    }

    /// The profile under which the compiler uses all that the device has, and nothing else.
    pub fn profile(&self) -> Result<Profile> {
        let offer = Offer::of(self)?;
        let mut profile = Profile::named(&format!("vulkan1.{}", self.version().1)).expect("Vulkan 1.1 to 1.3");
        profile.name = self.name();
        profile.features = Feature::ALL.into_iter().filter(|&feature| offer.has_feature(feature)).collect();
        profile.floats = offer.float_controls();
        profile.matrix_products = offer.matrix_products;
        profile.quirks = crate::quirks::of_driver(self.driver_id(), self.properties.driver_version);
        profile.max_push_constant_size = self.properties.limits.max_push_constants_size;
        profile.max_uniform_buffer_size =
            profile.max_uniform_buffer_size.min(self.properties.limits.max_uniform_buffer_range);
        crate::quirks::vouch_for(self.driver_id(), &mut profile);
        Ok(profile)
    }

    /// Which driver this is. Vulkan 1.1 has no such query, so there it is 0.
    fn driver_id(&self) -> vk::DriverId {
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        if self.version() >= (1, 2) {
            let mut properties = vk::PhysicalDeviceProperties2::default().push_next(&mut driver);
            // SAFETY: a query about a device of this instance, with a structure that its version has.
            unsafe { self.instance.raw.get_physical_device_properties2(self.raw, &mut properties) };
        }
        driver.driver_id
    }

    /// The queue family to run on: one that also draws, if there is one.
    pub(crate) fn queue_family(&self) -> Result<(u32, vk::QueueFamilyProperties)> {
        // SAFETY: a query about a device of this instance.
        let families = unsafe { self.instance.raw.get_physical_device_queue_family_properties(self.raw) };
        let computing = (0..).zip(families).filter(|(_, family)| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let best = computing.min_by_key(|(_, family)| !family.queue_flags.contains(vk::QueueFlags::GRAPHICS));
        attempt("find a compute queue", best.ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT))
    }
}

/// The capabilities that a module may declare when it is compiled with `feature`.
pub(crate) fn needs(feature: Feature) -> &'static [Capability] {
    use Capability::*;
    match feature {
        Feature::Int8 => &[Int8],
        Feature::Int16 => &[Int16],
        Feature::Int64 => &[Int64],
        Feature::Float16 => &[Float16],
        Feature::Float64 => &[Float64],
        Feature::Storage8 => &[StorageBuffer8BitAccess],
        Feature::Storage16 => &[StorageBuffer16BitAccess],
        Feature::Subgroups => {
            &[GroupNonUniform, GroupNonUniformArithmetic, GroupNonUniformBallot, GroupNonUniformShuffle]
        }
        Feature::Int64Atomics => &[Int64Atomics],
        Feature::IntegerDot => &[DotProduct, DotProductInput4x8BitPacked],
        Feature::ClusteredSubgroups => &[GroupNonUniformClustered],
        Feature::Float32AtomicAdd => &[AtomicFloat32AddEXT],
        Feature::Float64AtomicAdd => &[AtomicFloat64AddEXT],
        Feature::Float32AtomicMinMax => &[AtomicFloat32MinMaxEXT],
        Feature::CooperativeMatrix => &[CooperativeMatrixKHR],
        _ => &[],
    }
}
