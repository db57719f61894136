//! The real consumers of the web target and the shading languages. `scripts/install-web-tools` installs two of them.
//!
//! | form | read by | run by |
//! |---|---|---|
//! | WGSL | Chrome's Tint and Dawn, and wgpu | wgpu |
//! | the SPIR-V of `--target webgpu` | wgpu | wgpu |
//! | GLSL and HLSL | glslang | Vulkan |

#![allow(dead_code, reason = "each test binary uses a part of this module")]

mod server;

use crate::support::{self, Scratch};
use aclspv::Module;
use aclspv::reflection::{ArgumentKind, Binding, ImageShape, Kernel, Reflection, Stage};
use aclspv::run::Launch;
use aclspv_common::launch::Sort;
use serde_json::json;
use server::{DAWN, WGPU};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Wgsl,
    Spirv,
    Glsl,
    Hlsl,
}

#[derive(Debug, PartialEq)]
pub enum Failure {
    /// By aclspv, with these messages.
    Refused(String),
    /// aclspv gave something that its consumer does not take.
    Rejected(String),
}

/// A launch of a kernel of `k.cl`.
#[derive(Clone, Default)]
pub struct Job {
    pub flags: String,
    pub kernel: String,
    pub global: Vec<u32>,
    pub local: Vec<u32>,
    pub offset: Vec<u32>,
    /// The bytes of each argument.
    pub args: Vec<Vec<u8>>,
    /// Of its images, which have four floats in a texel.
    pub image_size: [u32; 3],
}

/// The bytes of each binding, with its type as WebGPU names it.
type Bound = BTreeMap<u32, (&'static str, Vec<u8>)>;

const CLK_RGBA: u32 = 0x10b5;
const CLK_FLOAT: u32 = 0x10de;

impl Form {
    pub const ALL: [Form; 4] = [Form::Wgsl, Form::Spirv, Form::Glsl, Form::Hlsl];

    /// Whether its consumers are here. If not, that is a [`support::skip`].
    pub fn can_run(self) -> bool {
        match self {
            Form::Wgsl => DAWN.is_up() && WGPU.is_up(),
            Form::Spirv => WGPU.is_up(),
            Form::Glsl | Form::Hlsl => support::has_tool("glslangValidator") && support::vulkan().is_some(),
        }
    }

    fn file(self) -> &'static str {
        ["k.wgsl", "k.spv", "k.glsl", "k.hlsl"][self as usize]
    }
}

/// Compiles the folder's `k.cl` to `output`, and gives the record.
pub fn compile(folder: &Scratch, output: &str, flags: &str) -> Result<Reflection, Failure> {
    let finished = folder.aclspv(&format!("compile k.cl --target webgpu -o {output} --reflect k.json {flags}"));
    match finished.status {
        0 => Ok(Reflection::from_json(&String::from_utf8_lossy(&folder.read("k.json"))).expect("a record")),
        1 => Err(Failure::Refused(finished.stderr)),
        _ => Err(Failure::Rejected(finished.stderr)),
    }
}

fn entry_point(kernel: &Kernel) -> &str {
    kernel.entry_point.as_ref().unwrap_or(&kernel.name)
}

/// Has Chrome's WebGPU read the folder's `k.wgsl`, and make a pipeline of each kernel.
pub fn show_to_chrome(folder: &Scratch, record: &Reflection, constants: &BTreeMap<u32, u32>) -> Result<(), Failure> {
    let kernels = record.kernels.iter().filter(|kernel| kernel.stage == Stage::Compute).map(entry_point);
    let job = json!({"shader": folder.path("k.wgsl"), "kernels": Vec::from_iter(kernels), "constants": constants});
    DAWN.ask(&job).map_err(Failure::Rejected)
}

impl Job {
    /// Compiles and runs it, and gives the bytes of each argument afterwards.
    pub fn run(&self, folder: &Scratch, form: Form) -> Result<Vec<Vec<u8>>, Failure> {
        let size = self.local.iter().map(u32::to_string).collect::<Vec<_>>().join(",");
        let only = if matches!(form, Form::Glsl | Form::Hlsl) { format!("--entry {}", self.kernel) } else { "".into() };
        // The newest wgpu that comes prebuilt crashes on what this warning is about.
        let flags = format!("{} --workgroup-size {size} {only} -Werror=wgpu-compare-exchange", self.flags);
        let record = compile(folder, form.file(), &flags)?;
        let kernel = record.kernel(&self.kernel).expect("the kernel is in the record");
        let mut bound = self.bind(kernel);
        match form {
            Form::Wgsl | Form::Spirv => self.run_in_wgpu(folder, form, &record, &mut bound)?,
            Form::Glsl | Form::Hlsl => self.run_after_glslang(folder, form, kernel, &mut bound)?,
        }
        let after = kernel.args.iter().zip(&self.args).map(|(argument, before)| match argument.kind {
            ArgumentKind::StorageBuffer { binding, .. } | ArgumentKind::StorageImage { binding, .. } => {
                bound[&binding].1[..before.len()].to_vec()
            }
            _ => before.clone(),
        });
        Ok(after.collect())
    }

    fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global.get(axis).map_or(1, |global| global / self.local[axis]))
    }

    /// Follows the record and nothing else, as a host would.
    fn bind(&self, kernel: &Kernel) -> Bound {
        let mut bound = Bound::new();
        for (argument, bytes) in kernel.args.iter().zip(&self.args) {
            let (binding, kind, offset) = match argument.kind {
                ArgumentKind::StorageBuffer { binding, .. } if argument.read_only => (binding, "read-only-storage", 0),
                ArgumentKind::StorageBuffer { binding, .. } => (binding, "storage", 0),
                ArgumentKind::UniformValue { binding, offset, .. } => (binding, "uniform", offset as usize),
                ArgumentKind::SampledImage { binding, .. } => (binding, "texture", 0),
                ArgumentKind::StorageImage { binding, .. } => (binding, "storage-texture", 0),
                ArgumentKind::Workgroup { .. } => continue,
                ref other => panic!("this host cannot bind {other:?}"),
            };
            let block = &mut bound.entry(binding).or_insert((kind, Vec::new())).1;
            block.resize((offset + bytes.len()).next_multiple_of(16), 0);
            block[offset..][..bytes.len()].copy_from_slice(bytes);
        }
        bound
    }

    fn run_in_wgpu(&self, folder: &Scratch, form: Form, record: &Reflection, bound: &mut Bound) -> Result<(), Failure> {
        let kernel = record.kernel(&self.kernel).expect("the kernel is in the record");
        let offsets = kernel.global_offset_spec_ids.into_iter().flatten().zip(self.offset.iter().copied());
        let formats = kernel.args.iter().filter_map(|argument| argument.image_format_spec_ids);
        let lengths = kernel.args.iter().zip(&self.args).filter_map(|(argument, bytes)| match argument.kind {
            ArgumentKind::Workgroup { spec_id, element_size } => {
                Some((spec_id?, (bytes.len() as u32).div_ceil(element_size)))
            }
            _ => None,
        });
        let mut constants: BTreeMap<u32, u32> = offsets
            .chain(lengths)
            .chain(kernel.work_dim_spec_id.map(|id| (id, self.global.len() as u32)))
            .chain(formats.flat_map(|[order, data_type]| [(order, CLK_RGBA), (data_type, CLK_FLOAT)]))
            .collect();
        // WebGPU refuses a constant that the module does not declare.
        let (text, mark): (String, fn(&u32) -> String) = match form {
            Form::Wgsl => (String::from_utf8_lossy(&folder.read("k.wgsl")).into(), |id| format!("@id({id})")),
            _ if constants.is_empty() => (String::new(), u32::to_string),
            _ => (folder.aclspv("compile k.spv --emit spvasm").success(), |id| format!("SpecId {id}\n")),
        };
        constants.retain(|id, _| text.contains(&mark(id)));
        if form == Form::Wgsl {
            show_to_chrome(folder, record, &constants)?;
        }

        let view = kernel.args.iter().find_map(|argument| match argument.sort() {
            Sort::Image(ImageShape::D2Array) => Some("2d-array"),
            Sort::Image(ImageShape::D3) => Some("3d"),
            Sort::Image(ImageShape::D1) => Some("1d"),
            _ => None,
        });
        let bindings = bound.iter().map(|(binding, (kind, bytes))| {
            let file = folder.path(&format!("binding{binding}"));
            std::fs::write(&file, bytes).unwrap();
            json!({"binding": binding, "type": kind, "file": file, "size": self.image_size, "view": view.unwrap_or("2d")})
        });
        let launch = json!({
            "shader": folder.path(form.file()),
            "entry_point": entry_point(kernel),
            "groups": self.groups(),
            "constants": constants,
            "bindings": Vec::from_iter(bindings),
        });
        WGPU.ask(&launch).map_err(Failure::Rejected)?;
        bound.iter_mut().for_each(|(binding, (_, bytes))| *bytes = folder.read(&format!("binding{binding}")));
        Ok(())
    }

    fn run_after_glslang(
        &self,
        folder: &Scratch,
        form: Form,
        kernel: &Kernel,
        bound: &mut Bound,
    ) -> Result<(), Failure> {
        let name = entry_point(kernel);
        let language = if form == Form::Hlsl { format!("-D -e {name}") } else { String::new() };
        let compiled = folder.run("glslangValidator", &format!("-V -S comp {language} {} -o again.spv", form.file()));
        if compiled.status != 0 {
            return Err(Failure::Rejected(compiled.stdout));
        }
        let rejected = |error: aclspv::Error| Failure::Rejected(error.to_string());
        let module = Module::from_bytes(&folder.read("again.spv")).map_err(rejected)?;

        let (groups, mut buffers) = (self.groups(), bound.iter_mut().collect::<BTreeMap<_, _>>());
        let group_counts = [groups[0], groups[1], groups[2], 0];
        let mut launch = Launch::new(name, &self.global).local_size(&self.local);
        for argument in &module.reflection().kernels[0].args {
            let (ArgumentKind::StorageBuffer { set, binding } | ArgumentKind::UniformBuffer { set, binding, .. }) =
                argument.kind
            else {
                panic!("this host cannot bind {argument:?}")
            };
            launch = match kernel.group_count_buffer == Some(Binding { set, binding }) {
                true => launch.input(&group_counts),
                false => launch.buffer(&mut buffers.remove(&binding).expect("the record has the binding").1),
            };
        }
        let program = support::vulkan().expect("there is a device").load(&module).map_err(rejected)?;
        program.run(launch).map(drop).map_err(rejected)
    }
}
