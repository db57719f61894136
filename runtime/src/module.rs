//! A module on a device, and the pipelines that have been made from it.

use crate::adaptation::Adaptation;
use crate::gpu::{Gpu, Owned, make};
use crate::layout::Layout;
use crate::overlap::{self, Entry};
use crate::{compute, special};
use aclspv_common::Feature;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Kernel, Reflection, Stage};
use aclspv_device::cache::{self, Cache};
use aclspv_device::{Dispatch, Executable, Facts, Grid, Specializer, Variants, lock};
use ash::vk;
use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

/// The bytes of a pipeline cache that holds no pipeline.
const EMPTY_CACHE_SIZE: usize = 32;
/// Each holds a copy of the module. A program that goes past this many starts afresh.
const MAX_ADAPTATIONS: usize = 64;

static DISK: LazyLock<Option<Cache>> = LazyLock::new(Cache::of_user);

pub struct Module {
    pub(crate) gpu: Arc<Gpu>,
    words: Vec<u32>,
    record: Reflection,
    /// It is made at the first launch, which reports a refusal.
    loaded: OnceLock<Result<Arc<Loaded>>>,
    adapted: Mutex<HashMap<Adaptation, Arc<Loaded>>>,
    /// These two have one for each kernel of the record.
    layouts: Vec<OnceLock<Result<Layout>>>,
    specializers: Vec<Specializer<Owned<vk::Pipeline>>>,
}

/// One form of the module, as the driver has it.
pub(crate) struct Loaded {
    handle: Owned<vk::ShaderModule>,
    /// Of its words.
    hash: u128,
    pipelines: Variants<Owned<vk::Pipeline>>,
}

/// An entry point as a pipeline takes it: its module, its name and its specialisation constants.
pub struct Shader {
    module: vk::ShaderModule,
    name: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

impl Module {
    /// `words` is a valid module, and `record` has been checked against it.
    pub(crate) fn new(gpu: Arc<Gpu>, words: Vec<u32>, record: Reflection) -> Module {
        let layouts = record.kernels.iter().map(|_| OnceLock::new()).collect();
        let specializers = record.kernels.iter().map(|_| Specializer::default()).collect();
        Module { gpu, words, record, loaded: OnceLock::new(), adapted: Mutex::default(), layouts, specializers }
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    fn load(&self, words: &[u32]) -> Result<Arc<Loaded>> {
        let info = vk::ShaderModuleCreateInfo::default().code(words);
        let handle = make!(self.gpu, create_shader_module, destroy_shader_module, info)?;
        Ok(Arc::new(Loaded { handle, hash: cache::key(words), pipelines: Variants::default() }))
    }

    fn loaded(&self) -> Result<&Arc<Loaded>> {
        let admit_and_load = || {
            self.gpu.offer.admit(&self.words, &self.gpu.adapter.name())?;
            self.gpu.offer.admit_products(&self.record, &self.gpu.adapter.name())?;
            self.load(&self.words)
        };
        self.loaded.get_or_init(admit_and_load).as_ref().map_err(Clone::clone)
    }

    /// The form that serves these arguments.
    pub(crate) fn loaded_for(&self, entries: &[Entry]) -> Result<Arc<Loaded>> {
        let plain = self.loaded()?;
        let Some(adaptation) = Adaptation::of(&self.gpu, entries) else { return Ok(plain.clone()) };
        let mut known = lock(&self.adapted);
        if let Some(loaded) = known.get(&adaptation) {
            return Ok(loaded.clone());
        } else if known.len() == MAX_ADAPTATIONS {
            known.clear();
        }
        let loaded = self.load(&adaptation.apply(&self.words))?;
        known.insert(adaptation, loaded.clone());
        Ok(loaded)
    }

    /// The layout of one of the record's own kernels.
    pub(crate) fn layout(&self, kernel: &Kernel) -> Result<&Layout> {
        let make = || Layout::new(&self.gpu, &[kernel], vk::ShaderStageFlags::COMPUTE);
        self.layouts[self.index_of(kernel)].get_or_init(make).as_ref().map_err(Clone::clone)
    }

    fn index_of(&self, kernel: &Kernel) -> usize {
        self.record.kernels.element_offset(kernel).expect("a kernel of this record")
    }

    pub(crate) fn shader(&self, loaded: &Loaded, name: &str, constants: &BTreeMap<u32, u64>) -> Shader {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (&constant_id, bits) in constants {
            let known = self.record.spec_constants.iter().find(|known| known.id == constant_id);
            let size = known.map_or(4, |known| known.size.min(8)) as usize;
            entries.push(vk::SpecializationMapEntry { constant_id, offset: data.len() as u32, size });
            data.extend(bits.to_le_bytes());
        }
        Shader { module: loaded.handle.raw, name: CString::new(name).unwrap_or_default(), entries, data }
    }

    /// Has the driver compile a kernel for its default constants, with no launch.
    pub fn compile(&self, kernel: &str) -> Result<()> {
        let layout = self.layout(self.record.entry(kernel)?)?;
        self.pipeline(self.loaded()?, &Dispatch::new(kernel, Grid::SINGLE, Vec::new()), layout, BTreeMap::new())
            .map(drop)
    }

    /// The pipeline for these constants, which is kept once it is made.
    pub(crate) fn pipeline(
        &self,
        loaded: &Loaded,
        dispatch: &Dispatch,
        layout: &Layout,
        constants: BTreeMap<u32, u64>,
    ) -> Result<Arc<Owned<vk::Pipeline>>> {
        let make = |constants: &_| self.make_pipeline(loaded, &dispatch.kernel, layout, constants);
        loaded.pipelines.get_or_prepare(dispatch, constants, make)
    }

    /// The same for a launch that is one dispatch. If its kernel is hot, the pipeline may count on more than `constants`.
    pub(crate) fn best_pipeline(
        self: &Arc<Self>,
        loaded: &Arc<Loaded>,
        (kernel, dispatch): (&Kernel, &Dispatch),
        constants: BTreeMap<u32, u64>,
    ) -> Result<Arc<Owned<vk::Pipeline>>> {
        let general = |constants| self.pipeline(loaded, dispatch, self.layout(kernel)?, constants);
        // Only our own compiler gives a kernel these ids, and `special` knows only what that writes.
        let is_ours = kernel.group_offset_spec_ids.is_some();
        let could_differ =
            self.record.features.contains(&Feature::Subgroups) && self.gpu.offer.subgroup_sizes.may_vary_for(kernel);
        if !is_ours || could_differ || !self.gpu.adapter.kind().specializes() || !Arc::ptr_eq(loaded, self.loaded()?) {
            return general(constants);
        }
        let (module, index) = (self.clone(), self.index_of(kernel));
        let special = move |facts: &Facts, mut constants| {
            let kernel = &module.record.kernels[index];
            let loaded = module.load(&special::variant(&module.words, kernel, facts, &mut constants)?).ok()?;
            module.make_pipeline(&loaded, &kernel.name, module.layout(kernel).ok()?, &constants).ok()
        };
        let items = dispatch.grid.global.iter().fold(1u64, |items, &size| items.saturating_mul(size.into()));
        self.specializers[index].choose((items, special::facts(kernel, dispatch)), constants, general, special)
    }

    /// By way of the cache on disk, or else from the driver's compiler.
    fn make_pipeline(
        &self,
        loaded: &Loaded,
        name: &str,
        layout: &Layout,
        constants: &BTreeMap<u32, u64>,
    ) -> Result<Owned<vk::Pipeline>> {
        let (gpu, shader) = (&self.gpu, self.shader(loaded, name, constants));
        let vk::PhysicalDeviceProperties { vendor_id, device_id, driver_version, pipeline_cache_uuid, .. } =
            gpu.adapter.properties;
        let driver = (vendor_id, device_id, driver_version, pipeline_cache_uuid);
        let key = cache::key(("pipeline", driver, loaded.hash, name, constants));
        let stored = DISK.as_ref().and_then(|disk| disk.get(key));
        let info = vk::PipelineCacheCreateInfo::default().initial_data(stored.as_deref().unwrap_or_default());
        let cache = make!(gpu, create_pipeline_cache, destroy_pipeline_cache, info)?;

        let values = shader.specialization();
        let mut stage = shader.stage(vk::ShaderStageFlags::COMPUTE, &values);
        let (kernel, mut wish) =
            (self.record.entry(name)?, vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default());
        if let Some(size) = gpu.offer.subgroup_sizes.to_require(kernel) {
            wish.required_subgroup_size = size;
            stage = stage.push_next(&mut wish);
        }
        if kernel.needs_full_subgroups && gpu.offer.fills_subgroups() {
            stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
        }
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout.handle.raw);
        // SAFETY: the module is valid and admitted, and the layout follows its record.
        let pipeline = gpu.own_pipeline(unsafe { gpu.raw().create_compute_pipelines(cache.raw, &[info], None) })?;
        // SAFETY: a query about a live cache.
        if let (Some(disk), None) = (&*DISK, stored)
            && let Ok(data) = unsafe { gpu.raw().get_pipeline_cache_data(cache.raw) }
            && data.len() > EMPTY_CACHE_SIZE
        {
            disk.put(key, &data);
        }
        Ok(pipeline)
    }
}

impl Executable for Module {
    fn reflection(&self) -> &Reflection {
        &self.record
    }

    fn check(&self, dispatch: &Dispatch) -> Result<()> {
        let kernel = dispatch.check_stage(&self.record, Stage::Compute)?;
        self.gpu.check_alive()?;
        compute::check_groups(self.gpu.limits(), kernel, dispatch)?;
        self.gpu.offer.subgroup_sizes.check(kernel, &dispatch.grid)?;
        self.loaded()?;
        self.layout(kernel)?;
        crate::bindings::check(&self.gpu, kernel, dispatch)?;
        overlap::check(&self.gpu, &[(kernel, dispatch)])
    }
}

impl Shader {
    pub fn specialization(&self) -> vk::SpecializationInfo<'_> {
        vk::SpecializationInfo::default().map_entries(&self.entries).data(&self.data)
    }

    pub fn stage<'a>(
        &'a self,
        stage: vk::ShaderStageFlags,
        values: &'a vk::SpecializationInfo,
    ) -> vk::PipelineShaderStageCreateInfo<'a> {
        vk::PipelineShaderStageCreateInfo::default()
            .stage(stage)
            .module(self.module)
            .name(&self.name)
            .specialization_info(values)
    }
}
