//! An entry point as a pipeline takes it: its module, its name and its specialisation constants.

use crate::objects::{Objects, make};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Reflection;
use ash::vk;
use std::collections::BTreeMap;
use std::ffi::CString;

pub struct Shader {
    module: vk::ShaderModule,
    name: CString,
    entries: Vec<vk::SpecializationMapEntry>,
    data: Vec<u8>,
}

impl Shader {
    /// Hands a valid module to the driver, if the device can run it.
    pub fn module(objects: &mut Objects, words: &[u32]) -> Result<vk::ShaderModule> {
        objects.device.offer.admit(words, &objects.device.adapter.name())?;
        make!(objects, create_shader_module, destroy_shader_module, vk::ShaderModuleCreateInfo::default().code(words))
    }

    pub fn new(module: vk::ShaderModule, name: &str, record: &Reflection, values: BTreeMap<u32, u64>) -> Shader {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, bits) in values {
            let size = record.spec_constants.iter().find(|known| known.id == id).map_or(4, |known| known.size.min(8));
            entries.push(vk::SpecializationMapEntry {
                constant_id: id,
                offset: data.len() as u32,
                size: size as usize,
            });
            data.extend(bits.to_le_bytes());
        }
        Shader { module, name: CString::new(name).unwrap_or_default(), entries, data }
    }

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
