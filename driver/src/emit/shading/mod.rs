//! The other shading languages, through naga, which also decides what wgpu takes.

mod lengths;
mod mend;
mod names;
mod text;
mod uniform;

use super::Shader;
use crate::reflection::Binding;
use crate::{Error, Result};
use aclspv_common::options::ShadingLanguage;
use naga::back::{glsl, hlsl, msl, pipeline_constants, wgsl};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, BuiltIn, Expression, Module, ShaderStage, TypeInner};

fn refusal(what: &str, error: &dyn std::error::Error) -> Error {
    let causes: Vec<_> = std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect();
    Error::new("naga-refusal", format!("naga cannot {what}: {}", causes.join(": ")))
}

fn read(words: &[u32]) -> Result<Module> {
    let options = naga::front::spv::Options { adjust_coordinate_space: false, ..Default::default() };
    let module = naga::front::spv::Frontend::new(words.iter().copied(), &options).parse();
    module.map_err(|error| refusal("read this module", &error))
}

fn validate(module: &Module) -> Result<ModuleInfo> {
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module);
    info.map_err(|error| refusal("validate this module", error.as_inner()))
}

/// Reads a module as wgpu will.
pub fn check_for_webgpu(words: &[u32]) -> Result {
    validate(&read(words)?).map(drop)
}

/// With `only`, the text has just that entry point.
pub fn translate_entry(words: &[u32], language: ShadingLanguage, only: Option<&str>) -> Result<Shader> {
    aclspv_backend::check_signs(words).map_err(Error::placeless)?;
    let (words, open_lengths) =
        if language == ShadingLanguage::Wgsl { lengths::fix(words) } else { (words.into(), Vec::new()) };
    let mut module = read(&words)?;
    names::name_values(&mut module, &words);
    module.entry_points.retain(|entry| only.is_none_or(|name| entry.name == name));
    mend::query_layers(&mut module);
    mend::name_deep_expressions(&mut module);
    if matches!(language, ShadingLanguage::Wgsl | ShadingLanguage::Msl) {
        mend::retry_weak_exchanges(&mut module);
    }
    if language == ShadingLanguage::Wgsl {
        uniform::load_broadcasts_uniformly(&mut module);
        uniform::pass_uniform_built_ins(&mut module);
    }
    names::tidy(&mut module);
    let info = validate(&module)?;

    // Only WGSL has specialisation constants. In the others they take their default values.
    let with_defaults = |write: &dyn Fn(&Module, &ModuleInfo) -> Result<Written>| {
        let fixed = pipeline_constants::process_overrides(&module, &info, None, &Default::default());
        let (module, info) = fixed.map_err(|error| refusal("fix the specialisation constants", &error))?;
        write(&module, &info)
    };
    let group_counts = group_count_buffer(&module).filter(|_| language == ShadingLanguage::Hlsl);
    let (text, names) = match language {
        ShadingLanguage::Wgsl => write_wgsl(&module, &info)?,
        ShadingLanguage::Msl => with_defaults(&write_msl)?,
        ShadingLanguage::Hlsl => with_defaults(&|module, info| write_hlsl(module, info, group_counts))?,
        ShadingLanguage::Glsl => with_defaults(&write_glsl)?,
    };
    let mut entry_points: Vec<_> = module.entry_points.iter().map(|entry| entry.name.clone()).zip(names).collect();
    let text = text::restore_names(lengths::restore(text, &open_lengths), &mut entry_points, language);
    Ok(Shader { text, entry_points, group_counts })
}

/// The text, and the names of the entry points in it.
type Written = (String, Vec<String>);

fn write_wgsl(module: &Module, info: &ModuleInfo) -> Result<Written> {
    let text = wgsl::write_string(module, info, wgsl::WriterFlags::empty());
    let text = text::respell_wgsl(&text.map_err(|error| refusal("write WGSL", &error))?);
    let expressions =
        || module.functions.iter().flat_map(|(_, function)| function.expressions.iter().map(|each| each.1));
    let has_subgroups = text.contains("@builtin(subgroup_")
        || text.contains("@builtin(num_subgroups)")
        || expressions()
            .any(|each| matches!(each, Expression::SubgroupBallotResult | Expression::SubgroupOperationResult { .. }));
    // In C, as in SPIR-V, these may stand under any condition.
    let directives = [
        (has_subgroups, "enable subgroups;\ndiagnostic(off, subgroup_uniformity);\n"),
        (
            expressions().any(|each| matches!(each, Expression::Derivative { .. } | Expression::ImageSample { .. })),
            "diagnostic(off, derivative_uniformity);\n",
        ),
    ];
    let directives: String = directives.into_iter().filter_map(|(is_needed, text)| is_needed.then_some(text)).collect();
    let names = text::wgsl_entry_points(&text);
    Ok((directives + &text, names))
}

/// Binding numbers run on across descriptor sets, so they serve as slots in languages that have no sets.
fn slot(binding: u32) -> Result<u8> {
    binding.try_into().map_err(|_| Error::new("naga-refusal", "this language has no slot for a binding above 255"))
}

fn write_msl(module: &Module, info: &ModuleInfo) -> Result<Written> {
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
    let names = written.entry_point_names.into_iter().collect::<Result<_, _>>();
    Ok((text, names.map_err(|error| refusal("write MSL", &error))?))
}

/// HLSL cannot ask for the number of work-groups. If a kernel does, this is the place of the buffer that holds them.
/// It has a register space to itself, so it never meets an argument.
fn group_count_buffer(module: &Module) -> Option<Binding> {
    let asks =
        module.entry_points.iter().any(|entry| uniform::copy_of(&entry.function, BuiltIn::NumWorkGroups).is_some());
    asks.then(|| Binding { set: unused_set(module), binding: 0 })
}

fn unused_set(module: &Module) -> u32 {
    module.global_variables.iter().filter_map(|(_, global)| Some(global.binding?.group + 1)).fold(1, u32::max)
}

fn write_hlsl(module: &Module, info: &ModuleInfo, group_counts: Option<Binding>) -> Result<Written> {
    let target = |set, register| Ok::<_, Error>(hlsl::BindTarget { space: slot(set)?, register, ..Default::default() });
    let options = hlsl::Options {
        special_constants_binding: group_counts.map(|place| target(place.set, place.binding)).transpose()?,
        immediates_target: Some(target(unused_set(module), 1)?),
        zero_initialize_workgroup_memory: false,
        ..Default::default()
    };
    let mut text = String::new();
    // Direct3D links stages by the order of their variables, so a vertex shader keeps those that its partner reads.
    let of_stage = |stage| Vec::from_iter(module.entry_points.iter().filter(|entry| entry.stage == stage));
    let partner = match (&of_stage(ShaderStage::Vertex)[..], &of_stage(ShaderStage::Fragment)[..]) {
        ([_], [fragment]) => hlsl::FragmentEntryPoint::new(module, &fragment.name),
        _ => None,
    };
    let written = hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, partner.as_ref());
    let names = written.map_err(|error| refusal("write HLSL", &error))?.entry_point_names;
    let names = names.into_iter().collect::<Result<_, _>>();
    Ok((text::simplify_hlsl(&text), names.map_err(|error| refusal("write HLSL", &error))?))
}

fn write_glsl(module: &Module, info: &ModuleInfo) -> Result<Written> {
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
        // OpenCL promises no zeros there, and a driver may take minutes over the list of them that naga would write.
        zero_initialize_workgroup_memory: false,
    };
    let pipeline =
        glsl::PipelineOptions { shader_stage: entry.stage, entry_point: entry.name.clone(), multiview: None };
    let mut text = String::new();
    let writer = glsl::Writer::new(&mut text, module, info, &options, &pipeline, Default::default());
    writer.and_then(|mut writer| writer.write()).map_err(|error| refusal("write GLSL", &error))?;
    Ok((text, vec!["main".into()]))
}
