//! The settings of one compile.

use crate::diagnostic::{Diagnostic, Result, Severity};
use crate::profile::{Api, Profile};
use crate::storage_format::StorageFormat;
use std::path::PathBuf;

/// The environment variable that sets [`Options::runtime_headers`].
pub const HEADERS_VARIABLE: &str = "ACLSPV_RUNTIME_HEADERS";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standard {
    Cl1_0,
    Cl1_1,
    #[default]
    Cl1_2,
    Cl2_0,
    Cl3_0,
}

impl Standard {
    /// As `__OPENCL_C_VERSION__` gives it.
    pub fn number(self) -> u32 {
        [100, 110, 120, 200, 300][self as usize]
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryModel {
    Vulkan,
    Glsl450,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    #[default]
    Logical,
    Physical,
}

/// The kind of buffer that a `__constant` argument is bound to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstantArgs {
    Uniform,
    Storage,
}

/// A language that a module of the `webgpu` target is translated to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShadingLanguage {
    Wgsl,
    Msl,
    Hlsl,
    Glsl,
}

/// A `-D` or `-U`, as typed after the flag.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MacroFlag {
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuleFile {
    pub name: String,
    pub text: String,
}

/// What the plug-ins of one compile add to it, besides those of the process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plugins {
    /// The numbers under which the driver has registered them.
    pub keys: Vec<usize>,
    /// The files of those that were loaded from one.
    pub libraries: Vec<PathBuf>,
    /// For every plug-in in use that has some: its name, and the C that comes before each source.
    pub declarations: Vec<(&'static str, &'static str)>,
    /// The first words of their pragmas.
    pub pragmas: Vec<&'static str>,
}

/// The liberties that the `-cl-*` flags allow with floats. A flag that implies others sets them too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloatMode {
    pub mad_enable: bool,
    pub no_signed_zeros: bool,
    pub unsafe_math: bool,
    pub finite_only: bool,
    pub fast_relaxed: bool,
    pub denorms_are_zero: bool,
    pub single_precision_constant: bool,
    pub correctly_rounded_divide_sqrt: bool,
}

/// The values of an option such as `--local-memory [ARG=]BYTES`, each for the parameters of one name or for all.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PerArgument<T>(Vec<(Option<String>, T)>);

impl<T> Default for PerArgument<T> {
    fn default() -> Self {
        PerArgument(Vec::new())
    }
}

impl<T: Copy> PerArgument<T> {
    pub fn set(&mut self, name: Option<&str>, value: T) {
        self.0.push((name.map(str::to_owned), value));
    }

    /// The last setting that names the parameter, or else the last for all.
    pub fn of(&self, name: &str) -> Option<T> {
        let last = |wanted| self.0.iter().rev().find(|(known, _)| known.as_deref() == wanted);
        last(Some(name)).or_else(|| last(None)).map(|&(_, value)| value)
    }
}

/// A field that is `None` follows the profile: read it through the method of the same name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub profile: Profile,
    pub standard: Standard,
    pub opt_level: OptLevel,
    /// Whether an `-O` option was given. An input that is SPIR-V is optimised only then.
    pub is_level_given: bool,
    pub debug_info: bool,
    pub float: FloatMode,
    pub macros: Vec<MacroFlag>,
    pub include_dirs: Vec<PathBuf>,
    pub forced_includes: Vec<PathBuf>,
    /// A folder that replaces the built-in runtime headers.
    pub runtime_headers: Option<PathBuf>,
    pub no_warnings: bool,
    pub warnings_are_errors: bool,
    /// The codes of the warnings that are not shown.
    pub muted_warnings: Vec<String>,
    /// Codes of warnings, each with whether it is an error. The last for a code outweighs `warnings_are_errors`.
    pub error_overrides: Vec<(String, bool)>,
    pub addressing: Addressing,
    pub memory_model: Option<MemoryModel>,
    pub size_t_bits: Option<u32>,
    pub constant_args: Option<ConstantArgs>,
    /// The work-group size of the kernels that state none.
    pub workgroup_size: Option<[u32; 3]>,
    /// On the web: the bytes of `__local` arguments.
    pub local_memory: PerArgument<u32>,
    /// On the web: the formats of writable images.
    pub image_formats: PerArgument<StorageFormat>,
    /// A launch's offset comes in push constants, so that a new one needs no new pipeline.
    pub pushes_offset: bool,
    /// The host promises that the work-group size divides every launch.
    pub uniform_groups: bool,
    /// For the arrays of descriptors whose length another compiler's module leaves to the host.
    pub open_array_length: Option<u32>,
    /// The kernels to keep; all of them when empty.
    pub entries: Vec<String>,
    /// Rewrites for the peephole pass, besides its own.
    pub rules: Vec<RuleFile>,
    pub plugins: Plugins,
    /// Named pipelines, each with the text that replaces its own.
    pub pipelines: Vec<(String, String)>,
    /// The passes that are to explain themselves, or `all`.
    pub remarks: Vec<String>,
    pub skip_validation: bool,
    /// What the module will be translated to, if it does not stay SPIR-V.
    pub shading_language: Option<ShadingLanguage>,
}

impl Options {
    pub fn memory_model(&self) -> MemoryModel {
        let is_vulkan = !matches!(self.profile.api, Api::OpenGl4_5 | Api::WebGpu);
        self.memory_model.unwrap_or(if is_vulkan { MemoryModel::Vulkan } else { MemoryModel::Glsl450 })
    }

    /// The width of `size_t`, and of a pointer in memory.
    pub fn size_t_bits(&self) -> u32 {
        let is_wide = self.addressing == Addressing::Physical || self.profile.api == Api::Host;
        self.size_t_bits.unwrap_or(if is_wide { 64 } else { 32 })
    }

    /// Whether the last work-groups of a launch may be smaller, as they may from OpenCL C 2.0 on.
    #[doc(hidden)]
    pub fn allows_partial_groups(&self) -> bool {
        self.standard >= Standard::Cl2_0 && !self.uniform_groups && !matches!(self.profile.api, Api::WebGpu | Api::Host)
    }

    /// Whether the module goes to WebGPU, as WGSL or as SPIR-V, rather than to Metal, Direct3D or OpenGL.
    pub fn is_for_webgpu(&self) -> bool {
        self.profile.api == Api::WebGpu && matches!(self.shading_language, None | Some(ShadingLanguage::Wgsl))
    }

    /// Whether the module keeps the names of the source's values.
    pub fn keeps_names(&self) -> bool {
        self.debug_info || self.shading_language.is_some()
    }

    /// Whether the output can have a memory fence without a barrier.
    pub fn has_fences(&self) -> bool {
        self.profile.api != Api::WebGpu
            || matches!(self.shading_language, Some(ShadingLanguage::Hlsl | ShadingLanguage::Glsl))
    }

    /// What a browser would refuse is an error in WGSL, and a warning in SPIR-V, which native wgpu may still take.
    pub fn browser_refuses(&self, mut fault: Diagnostic) -> Result<Option<Diagnostic>> {
        if self.shading_language == Some(ShadingLanguage::Wgsl) {
            return Err(fault);
        }
        fault.severity = Severity::Warning;
        Ok(self.is_for_webgpu().then_some(fault))
    }

    pub fn constant_args(&self) -> ConstantArgs {
        let is_web = self.profile.api == Api::WebGpu;
        self.constant_args.unwrap_or(if is_web { ConstantArgs::Storage } else { ConstantArgs::Uniform })
    }
}
