//! The other shading languages, through naga, which also decides what WebGPU takes.

use super::Language;
use crate::{Error, Result};
use naga::back::{glsl, hlsl, msl, pipeline_constants, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, TypeInner};

fn refusal(what: &str, error: &dyn std::error::Error) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    Error::new("naga-refusal", format!("naga cannot {what}: {}", causes.join(": ")))
}

fn read(words: &[u32]) -> Result<(Module, ModuleInfo)> {
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let module = naga::front::spv::Frontend::new(words.iter().copied(), &options).parse();
    let module = module.map_err(|error| refusal("read this module", &error))?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    Ok((module, info.map_err(|error| refusal("validate this module", error.as_inner()))?))
}

pub fn check_for_webgpu(words: &[u32]) -> Result {
    read(words).map(drop)
}

pub fn translate(words: &[u32], language: Language) -> Result<String> {
    let (module, info) = read(words)?;
    let write = match language {
        Language::Wgsl => {
            return wgsl::write_string(&module, &info, wgsl::WriterFlags::empty())
                .map_err(|error| refusal("write WGSL", &error));
        }
        Language::Msl => write_msl,
        Language::Hlsl => write_hlsl,
        Language::Glsl => write_glsl,
    };
    // Only WGSL has specialisation constants. In the others they take their default values.
    let fixed = pipeline_constants::process_overrides(&module, &info, None, &Default::default());
    let (module, info) = fixed.map_err(|error| refusal("fix the specialisation constants", &error))?;
    write(&module, &info)
}

/// Binding numbers run on across descriptor sets, so they serve as slots in languages that have no sets.
fn slot(binding: u32) -> Result<u8> {
    binding.try_into().map_err(|_| Error::new("naga-refusal", "this language has no slot for a binding above 255"))
}

fn write_msl(module: &Module, info: &ModuleInfo) -> Result<String> {
    let mut options = msl::Options { lang_version: (2, 1), fake_missing_bindings: false, ..Default::default() };
    for (index, entry) in module.entry_points.iter().enumerate() {
        let mut resources = msl::EntryPointResources::default();
        let mut free = 0;
        for (handle, global) in module.global_variables.iter() {
            let Some(binding) = global.binding.filter(|_| !info.get_entry_point(index)[handle].is_empty()) else {
                continue;
            };
            let (own, mut target) = (slot(binding.binding)?, msl::BindTarget::default());
            match module.types[global.ty].inner {
                TypeInner::Image { .. } => target.texture = Some(own),
                TypeInner::Sampler { .. } => target.sampler = Some(msl::BindSamplerTarget::Resource(own)),
                _ => target.buffer = Some(own),
            }
            target.mutable = global.space != AddressSpace::Uniform;
            resources.resources.insert(binding, target);
            free = free.max(binding.binding + 1);
        }
        (resources.sizes_buffer, resources.immediates_buffer) = (Some(slot(free)?), Some(slot(free + 1)?));
        options.per_entry_point_map.insert(entry.name.clone(), resources);
    }
    let (text, written) =
        msl::write_string(module, info, &options, &Default::default()).map_err(|error| refusal("write MSL", &error))?;
    written
        .entry_point_names
        .into_iter()
        .find_map(Result::err)
        .map_or(Ok(text), |error| Err(refusal("write MSL", &error)))
}

fn write_hlsl(module: &Module, info: &ModuleInfo) -> Result<String> {
    let mut text = String::new();
    let written = hlsl::Writer::new(&mut text, &Default::default(), &Default::default()).write(module, info, None);
    let names = written.map_err(|error| refusal("write HLSL", &error))?.entry_point_names;
    names.into_iter().find_map(Result::err).map_or(Ok(text), |error| Err(refusal("write HLSL", &error)))
}

fn write_glsl(module: &Module, info: &ModuleInfo) -> Result<String> {
    let [entry] = &module.entry_points[..] else {
        let names: Vec<_> = module.entry_points.iter().map(|entry| entry.name.as_str()).collect();
        return Err(Error::usage(format!(
            "a GLSL file has one entry point; choose with --entry from {}",
            names.join(", ")
        )));
    };
    let bindings = module.global_variables.iter().filter_map(|(_, global)| global.binding);
    let binding_map = bindings.map(|binding| Ok((binding, slot(binding.binding)?))).collect::<Result<_>>()?;
    let options = glsl::Options {
        version: glsl::Version::Desktop(450),
        binding_map,
        writer_flags: glsl::WriterFlags::empty(),
        ..Default::default()
    };
    let pipeline =
        glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut text = String::new();
    let writer = glsl::Writer::new(&mut text, module, info, &options, &pipeline, Default::default());
    writer.and_then(|mut writer| writer.write()).map_err(|error| refusal("write GLSL", &error))?;
    Ok(text)
}
