//! Every compile option: its spelling, its line of help, and what it does.

use crate::Error;
use crate::error::USAGE;
use crate::source::Source;
use aclspv_common::diagnostic::Result;
use aclspv_common::options::{
    Addressing, ConstantArgs, FloatMode, MacroFlag, MemoryModel, OptLevel, RuleFile, Standard,
};
use aclspv_common::reflection::MAX_ARRAY_LENGTH;
use aclspv_common::storage_format::StorageFormat;
use aclspv_common::{Diagnostic, Feature, Loc, Options};
use aclspv_frontend::preprocess::Disk;

#[derive(Debug)]
pub struct Flag {
    pub name: &'static str,
    pub takes: Takes,
    pub scope: Scope,
    pub help: &'static str,
    pub apply: Apply,
}

type Apply = fn(&mut Options, &str) -> Result<()>;

/// The form of a flag's value, and its name in the help.
#[derive(Clone, Copy, Debug)]
pub enum Takes {
    Nothing,
    /// Joined only: `-O2`.
    Suffix(&'static str),
    /// Joined or separate: `-DN`, `-D N`.
    Text(&'static str),
    Path(&'static str),
    /// After `=`, or separate.
    Value(&'static str),
    /// The same, for a file that the flag reads.
    File,
}

/// Which side of a source a flag is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Any,
    /// It shows that the source is OpenCL C, and holds on the host side too.
    OpenCl,
    /// It is dropped when the host side is compiled.
    Device,
}

use {Scope::*, Takes::*};

macro_rules! flag {
    ($scope:ident $name:literal, $takes:expr, $help:literal, |$options:pat_param, $value:pat_param| $effect:expr) => {
        Flag {
            name: $name,
            takes: $takes,
            scope: $scope,
            help: $help,
            apply: |$options, $value| {
                $effect;
                Ok(())
            },
        }
    };
}

pub const TARGET: Flag = flag!(Device "--target", Value("PROFILE"),
    "vulkan1.1, vulkan1.2, vulkan1.3 (default), vulkan1.4, opengl4.5, webgpu, host, or FILE.toml", |_, _| {});

pub static FLAGS: &[Flag] = &[
    flag!(Any "-D", Text("NAME[=VALUE]"), "define a macro", |options, text| {
        options.macros.push(MacroFlag::Define(text.into()))
    }),
    flag!(Any "-U", Text("NAME"), "undefine a macro", |options, name| {
        options.macros.push(MacroFlag::Undefine(name.into()))
    }),
    flag!(Any "-I", Path("FOLDER"), "search a folder for includes", |options, path| {
        options.include_dirs.push(path.into())
    }),
    flag!(Any "-isystem", Path("FOLDER"), "the same", |options, path| options.include_dirs.push(path.into())),
    flag!(Any "-include", Path("FILE"), "include a file before the source", |options, path| {
        options.forced_includes.push(path.into())
    }),
    flag!(Any "-w", Nothing, "show no warnings", |options, _| options.no_warnings = true),
    flag!(Any "-W", Suffix("error[=CODE], -Wno-CODE"), "make warnings errors, or hide one kind", |options, word| {
        warning(options, word)
    }),
    flag!(Any "-O", Suffix("0|1|2"), "how much to optimise (default 2)", |options, level| {
        options.is_level_given = true;
        options.opt_level = match level {
            "" => OptLevel::O1,
            "3" | "s" | "z" => OptLevel::O2,
            _ => choose("level", level, [("0", OptLevel::O0), ("1", OptLevel::O1), ("2", OptLevel::O2)])?,
        }
    }),
    flag!(Any "-g", Nothing, "keep source text, lines and names in the module", |options, _| options.debug_info = true),
    flag!(Any "-g0", Nothing, "keep none (default)", |options, _| options.debug_info = false),
    TARGET,
    flag!(Device "--enable", Value("FEATURE,.."), "add device features to the profile", |options, list| {
        options.profile.features.extend(features(list)?)
    }),
    flag!(Device "--disable", Value("FEATURE,.."), "take device features from it", |options, list| {
        options.profile.features = &options.profile.features - &features(list)?.into_iter().collect()
    }),
    flag!(Device "--memory-model", Value("vulkan|glsl450"), "default vulkan; glsl450 on opengl4.5 and webgpu", |options, name| {
        options.memory_model = Some(memory_model(name)?)
    }),
    flag!(Device "--addressing", Value("logical|physical"), "buffers by binding (default) or by address", |options, name| {
        options.addressing = choose("addressing", name, [("logical", Addressing::Logical), ("physical", Addressing::Physical)])?
    }),
    flag!(Device "--size-t", Value("32|64"), "bits in size_t; default 32 under logical addressing", |options, bits| {
        options.size_t_bits = Some(choose("width", bits, [("32", 32), ("64", 64)])?)
    }),
    flag!(Device "--constant-args", Value("uniform|storage"), "the buffer behind a __constant argument", |options, name| {
        let kinds = [("uniform", ConstantArgs::Uniform), ("storage", ConstantArgs::Storage)];
        options.constant_args = Some(choose("kind of buffer", name, kinds)?)
    }),
    flag!(Device "--workgroup-size", Value("X,Y,Z"), "fix the size of kernels that state none", |options, sizes| {
        options.workgroup_size = Some(workgroup_size(sizes)?)
    }),
    flag!(Device "--local-memory", Value("[ARG=]BYTES"), "on webgpu, fix the size of __local arguments", |options, text| {
        let (name, bytes) = for_argument(text);
        let bytes = bytes.parse().ok().filter(|bytes| (1..=1 << 30).contains(bytes));
        options.local_memory.set(name, bytes.ok_or_else(|| refusal(format!("'{text}' does not end in a number of bytes")))?)
    }),
    flag!(Device "--image-format", Value("[ARG=]FORMAT"), "on webgpu, the format of writable images", |options, text| {
        let (name, format) = for_argument(text);
        options.image_formats.set(name, choose("format", format, StorageFormat::ALL.map(|format| (format.name, format)))?)
    }),
    flag!(Device "--entry", Value("NAME"), "keep only this kernel; may repeat", |options, name| options.entries.push(name.into())),
    flag!(Any "--rules", File, "add rewrite rules to the peephole pass; may repeat", |options, path| {
        options.rules.push(read_rules(path).map_err(Error::into_placeless)?)
    }),
    flag!(Any "--push-offset", Nothing, "take a launch's offset from push constants", |options, _| {
        options.pushes_offset = true
    }),
    flag!(Any "--descriptors", Value("N"), "the length of a .spv file's open arrays of descriptors", |options, length| {
        let length = length.parse().ok().filter(|length| (1..=MAX_ARRAY_LENGTH).contains(length));
        options.open_array_length = Some(length.ok_or_else(|| refusal(format!("an array holds 1 to {MAX_ARRAY_LENGTH} descriptors")))?)
    }),
    flag!(Any "--plugin", File, "load a plug-in for this compile alone; may repeat", |options, path| {
        crate::plugins::add_library(options, path)?
    }),
    flag!(Any "--pipeline", Value("NAME=PASSES"), "redefine a named pipeline, such as optimize; may repeat", |options, text| {
        let (name, passes) = text.split_once('=').ok_or_else(|| refusal(format!("'{text}' names no pipeline")))?;
        options.pipelines.push((name.trim().into(), passes.into()))
    }),
    flag!(Any "--remarks", Value("PASS,.."), "have these passes, or all, say what they did not do, and why", |options, list| {
        options.remarks.extend(list.split(',').map(|name| name.trim().to_owned()))
    }),
    flag!(Any "--no-validate", Nothing, "skip the SPIR-V validator", |options, _| options.skip_validation = true),
    flag!(OpenCl "-cl-std", Value("CL1.0|CL1.1|CL1.2|CL2.0|CL3.0"), "the language version (default CL1.2)", |options, name| {
        use Standard::*;
        let versions = [("CL1.0", Cl1_0), ("CL1.1", Cl1_1), ("CL1.2", Cl1_2), ("CL2.0", Cl2_0), ("CL3.0", Cl3_0)];
        options.standard = choose("language version", &name.replace("cl", "CL"), versions)?
    }),
    flag!(OpenCl "-cl-opt-disable", Nothing, "the same as -O0", |options, _| options.opt_level = OptLevel::O0),
    flag!(OpenCl "-cl-single-precision-constant", Nothing, "1.0 is a float", |options, _| {
        options.float.single_precision_constant = true
    }),
    flag!(OpenCl "-cl-fp32-correctly-rounded-divide-sqrt", Nothing, "round float / and sqrt correctly", |options, _| {
        options.float.correctly_rounded_divide_sqrt = true
    }),
    flag!(OpenCl "-cl-denorms-are-zero", Nothing, "denormals may be flushed", |options, _| options.float.denorms_are_zero = true),
    flag!(OpenCl "-cl-mad-enable", Nothing, "a * b + c may be fused", |options, _| options.float.mad_enable = true),
    flag!(OpenCl "-cl-no-signed-zeros", Nothing, "the sign of zero may be lost", |options, _| options.float.no_signed_zeros = true),
    flag!(OpenCl "-cl-unsafe-math-optimizations", Nothing, "the last two, and reassociation", |options, _| {
        allow_unsafe_math(&mut options.float)
    }),
    flag!(OpenCl "-cl-finite-math-only", Nothing, "assume no NaN and no infinity", |options, _| options.float.finite_only = true),
    flag!(OpenCl "-cl-fast-relaxed-math", Nothing, "the last two, and the hardware's maths functions", |options, _| {
        allow_unsafe_math(&mut options.float);
        (options.float.finite_only, options.float.fast_relaxed) = (true, true)
    }),
    flag!(OpenCl "-cl-kernel-arg-info", Nothing, "no effect: the record always has it", |_, _| {}),
    flag!(OpenCl "-cl-uniform-work-group-size", Nothing, "the work-group size divides every launch", |options, _| options.uniform_groups = true),
    flag!(OpenCl "-cl-strict-aliasing", Nothing, "no effect", |_, _| {}),
    flag!(OpenCl "-cl-no-subgroup-ifp", Nothing, "no effect", |_, _| {}),
];

impl Flag {
    /// If `word` is this flag: its value, or `None` where the next word is the value.
    pub fn value_in<'a>(&self, word: &'a str) -> Option<Option<&'a str>> {
        match (self.takes, word.strip_prefix(self.name)?) {
            (Text(_) | Path(_) | Value(_) | File, "") => Some(None),
            (Nothing, rest @ "") | (Suffix(_) | Text(_) | Path(_), rest) => Some(Some(rest)),
            (Value(_) | File, rest) => rest.strip_prefix('=').map(Some),
            (Nothing, _) => None,
        }
    }

    pub fn usage(&self) -> String {
        match self.takes {
            Nothing => self.name.into(),
            File => format!("{} FILE", self.name),
            Suffix(value) => format!("{}{value}", self.name),
            Value(value) if !self.name.starts_with("--") => format!("{}={value}", self.name),
            Text(value) | Path(value) | Value(value) => format!("{} {value}", self.name),
        }
    }
}

fn refusal(message: String) -> Diagnostic {
    Diagnostic::error(USAGE, Loc::UNKNOWN, message)
}

pub fn unknown(what: &str, typed: &str, known: &[&str]) -> Diagnostic {
    refusal(format!("unknown {what} '{typed}'; the choices are {}", known.join(", ")))
        .suggest(typed, known.iter().copied())
}

fn choose<T: Copy, const N: usize>(what: &str, typed: &str, choices: [(&str, T); N]) -> Result<T> {
    let chosen = choices.iter().find(|(name, _)| *name == typed).map(|&(_, value)| value);
    chosen.ok_or_else(|| unknown(what, typed, &choices.map(|(name, _)| name)))
}

fn features(list: &str) -> Result<Vec<Feature>> {
    let names = list.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(|name| choose("feature", name, Feature::ALL.map(|feature| (feature.name(), feature)))).collect()
}

fn memory_model(name: &str) -> Result<MemoryModel> {
    if ["opencl", "simple"].contains(&name.to_lowercase().as_str()) {
        return Err(refusal(format!(
            "the memory model '{name}' is not offered, since Vulkan and OpenGL do not take it"
        )));
    }
    choose("memory model", name, [("vulkan", MemoryModel::Vulkan), ("glsl450", MemoryModel::Glsl450)])
}

fn read_rules(path: &str) -> crate::Result<RuleFile> {
    let source = Source::read_from(&Disk, path.as_ref())?;
    Ok(RuleFile { text: source.text()?.into_owned(), name: source.name })
}

/// Splits `NAME=VALUE`, where the name is optional.
fn for_argument(text: &str) -> (Option<&str>, &str) {
    text.split_once('=').map_or((None, text), |(name, value)| (Some(name), value))
}

fn workgroup_size(text: &str) -> Result<[u32; 3]> {
    let sizes: Option<Vec<u32>> =
        text.split(',').map(|size| size.trim().parse().ok().filter(|&size| size > 0)).collect();
    let sizes = sizes.filter(|sizes| sizes.len() <= 3);
    let sizes = sizes.ok_or_else(|| refusal(format!("'{text}' is not one to three positive numbers")))?;
    Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

/// Every warning is on by default, so `-Wall` and its kin have nothing to add.
fn warning(options: &mut Options, word: &str) {
    let (name, is_on) = word.strip_prefix("no-").map_or((word, true), |name| (name, false));
    match name.strip_prefix("error=") {
        Some(code) => options.error_overrides.push((code.into(), is_on)),
        None if name == "error" => options.warnings_are_errors = is_on,
        None if is_on => options.muted_warnings.retain(|muted| muted != name),
        None => options.muted_warnings.push(name.into()),
    }
}

fn allow_unsafe_math(float: &mut FloatMode) {
    (float.unsafe_math, float.mad_enable, float.no_signed_zeros) = (true, true, true);
}
