//! `aclspv compile`: one module in the form asked for, with its record and its dependency file.

use super::check::MessageFormat;
use crate::emit;
use crate::flags::Flags;
use crate::session::{Session, Stage};
use crate::source::{Format, Source};
use crate::tools::Dumps;
use crate::{Diagnostic, Error, Result, output};
use aclspv_common::Loc;
use aclspv_common::options::ShadingLanguage;
use aclspv_frontend::preprocess::{Disk, Files};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  aclspv compile blur.cl -o blur.spv --reflect blur.json
  aclspv compile main.cl helpers.cl -o app.spv -DTILE=16 --target vulkan1.1 --disable int8
  aclspv compile blur.cl --emit ir --stage cl
  aclspv compile blur.cl -o blur.wgsl --workgroup-size 8,8")]
pub struct Args {
    /// OpenCL C, IR text or SPIR-V; - is standard input. Several C files are linked into one module
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The output; - is standard output [default: NAME.spv, and standard output for text]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The form of the output [default: by its extension, else spv]
    #[arg(long, value_name = "FORM")]
    emit: Option<Emit>,
    /// The same as --emit preprocessed
    #[arg(short = 'E', conflicts_with = "emit")]
    preprocess_only: bool,
    /// Accepted for clang's sake
    #[arg(short = 'c', hide = true)]
    _compile_only: bool,
    /// The level that --emit ir shows
    #[arg(long, default_value = "ssa", value_parser = crate::command::arguments::stage())]
    stage: Stage,
    /// Write the reflection record, as JSON
    #[arg(long, value_name = "FILE")]
    reflect: Option<PathBuf>,
    /// The prefix of the names in a C header [default: the output's name]
    #[arg(long, value_name = "NAME")]
    prefix: Option<String>,
    /// (or -MD) Write a dependency file for make or ninja, beside the output
    #[arg(long = "MD")]
    writes_depfile: bool,
    /// (or -MF) Write it here
    #[arg(long = "MF", value_name = "FILE")]
    depfile: Option<PathBuf>,
    /// (or -MT) Give its rule this target
    #[arg(long = "MT", value_name = "TARGET")]
    depfile_target: Option<String>,
    /// (or -MP) Add an empty rule for each header
    #[arg(long = "MP")]
    has_phony_rules: bool,
    #[command(flatten)]
    messages: MessageFormat,
    #[command(flatten)]
    dumps: Dumps,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Emit {
    Spv,
    Spvasm,
    Ir,
    Preprocessed,
    CHeader,
    Wgsl,
    Msl,
    Hlsl,
    Glsl,
}

impl Emit {
    fn for_output(path: &Path) -> Option<Emit> {
        Some(match path.extension()?.to_str()? {
            "spvasm" => Emit::Spvasm,
            "ir" => Emit::Ir,
            "i" => Emit::Preprocessed,
            "h" => Emit::CHeader,
            "wgsl" => Emit::Wgsl,
            "metal" | "msl" => Emit::Msl,
            "hlsl" => Emit::Hlsl,
            "glsl" => Emit::Glsl,
            _ => return None,
        })
    }

    fn language(self) -> Option<ShadingLanguage> {
        match self {
            Emit::Wgsl => Some(ShadingLanguage::Wgsl),
            Emit::Msl => Some(ShadingLanguage::Msl),
            Emit::Hlsl => Some(ShadingLanguage::Hlsl),
            Emit::Glsl => Some(ShadingLanguage::Glsl),
            _ => None,
        }
    }
}

pub fn main(mut args: Args, flags: &Flags) -> Result {
    let dumps = std::mem::take(&mut args.dumps);
    args.messages.show(compile(&args, dumps, flags))
}

fn compile(args: &Args, dumps: Dumps, flags: &Flags) -> Result<Vec<Diagnostic>> {
    let by_flag = args.emit.or(args.preprocess_only.then_some(Emit::Preprocessed));
    let emit = by_flag.or_else(|| Emit::for_output(args.output.as_ref()?)).unwrap_or(Emit::Spv);
    let path = args.output.clone().unwrap_or_else(|| match emit {
        Emit::Spv if args.files[0] != *"-" => format!("{}.spv", stem(&args.files[0])).into(),
        _ => "-".into(),
    });
    let depfile = args.depfile.clone().or_else(|| args.writes_depfile.then(|| path.with_extension("d")));
    check_usage(args, emit, &path, depfile.as_deref())?;

    // naga reads the modules of the WebGPU profile.
    let defaults = if emit.language().is_some() { Flags::default().with_target("webgpu") } else { Flags::default() };
    let mut options = defaults.followed_by(flags).options()?;
    if let Some(language) = emit.language() {
        emit::aim_at(language, &mut options);
    }
    let mut session = Session::new(options);
    session.dependencies.extend(flags.profile_file());
    let sources = args.files.iter().map(|file| Source::read(file)).collect::<Result<Vec<_>>>()?;
    let (bytes, record) = dumps.watch(&mut session, flags, |session| produce(args, emit, &path, session, &sources))?;

    let mut outputs = vec![(&*path, &bytes[..])];
    outputs.extend(args.reflect.as_deref().map(|path| (path, record.as_bytes())));
    let rule = depfile.as_ref().map(|_| dependency_rule(args, &path, &session.dependencies)).transpose()?;
    outputs.extend(depfile.as_deref().zip(rule.as_deref().map(str::as_bytes)));
    output::write_all(&outputs)?;
    Ok(session.take_warnings())
}

fn stem(path: &Path) -> String {
    path.file_stem().filter(|stem| *stem != "-").map_or("module".into(), |stem| stem.to_string_lossy().into())
}

fn check_usage(args: &Args, emit: Emit, path: &Path, depfile: Option<&Path>) -> Result {
    if matches!(emit, Emit::Preprocessed | Emit::Ir) && args.reflect.is_some() {
        return Err(Error::usage("--reflect needs a module, and this form of output stops before there is one"));
    }
    if path == "-" && emit == Emit::Spv && std::io::stdout().is_terminal() {
        return Err(Error::usage(
            "a module is binary, and standard output is a terminal; use -o FILE or --emit spvasm",
        ));
    }
    if path == "-" && depfile.is_some() && (args.depfile.is_none() || args.depfile_target.is_none()) {
        return Err(Error::usage("a dependency file needs -o FILE, or else both -MF and -MT"));
    }
    let outputs: Vec<&Path> = [Some(path), args.reflect.as_deref(), depfile].into_iter().flatten().collect();
    if args.messages.is_json() && outputs.iter().any(|&output| output == "-") {
        return Err(Error::usage("messages in JSON go to standard output, so the outputs need files"));
    }
    for (index, &output) in outputs.iter().enumerate() {
        let is_device = output.metadata().is_ok_and(|file| !file.is_file());
        if !is_device && outputs[..index].iter().any(|earlier| Disk.identity(earlier) == Disk.identity(output)) {
            return Err(Error::usage(format!("two outputs would both go to '{}'", output.display())));
        }
    }
    Ok(())
}

/// The main output, and the record if it was asked for.
fn produce(
    args: &Args,
    emit: Emit,
    path: &Path,
    session: &mut Session,
    sources: &[Source],
) -> Result<(Vec<u8>, String)> {
    let (words, mut record) = match emit {
        Emit::Preprocessed => {
            let text: Result<String> = sources.iter().map(|source| session.preprocess(source, &Disk)).collect();
            return Ok((text?.into(), String::new()));
        }
        Emit::Ir => return Ok((session.ir_text(sources, &Disk, args.stage)?.into(), String::new())),
        _ if args.reflect.is_none() => (session.link(sources, &Disk)?, None),
        _ => session.link_described(sources, &Disk).map(|(words, record)| (words, Some(record)))?,
    };
    let bytes = match (emit, emit.language()) {
        (_, Some(language)) => {
            if sources.iter().any(|source| source.format() == Format::Spirv) {
                check_finished_module(session, &words)?;
            }
            let shader = emit::translate(&words, language)?;
            if let Some(record) = &mut record {
                shader.describe(record);
            }
            shader.text.into()
        }
        (Emit::Spvasm, _) => session.disassemble(&words)?.into(),
        (Emit::CHeader, _) => {
            let prefix = args.prefix.clone().unwrap_or_else(|| stem(if path == "-" { &args.files[0] } else { path }));
            emit::c_header(&prefix, &words, &session.reflection(&words)?).into()
        }
        _ => emit::bytes(&words),
    };
    Ok((bytes, record.as_ref().map(emit::record).unwrap_or_default()))
}

/// A module that is translated as it stands has missed what the compiler does for a shading language.
fn check_finished_module(session: &mut Session, words: &[u32]) -> Result {
    let help = "compile its source to this language instead";
    if session.reflection(words)?.kernels.iter().any(|kernel| kernel.workgroup_size_spec_ids.is_some()) {
        let message = "this module leaves its work-group size to the host, which no shading language can";
        return session.check(Err(aclspv_common::Diagnostic::error("naga-refusal", Loc::UNKNOWN, message).help(help)));
    }
    let message = "a finished module is translated as it is, and not held to the rules of the language";
    session.add(vec![aclspv_common::Diagnostic::warning("unchecked-translation", Loc::UNKNOWN, message).help(help)])
}

fn dependency_rule(args: &Args, output: &Path, headers: &[PathBuf]) -> Result<String> {
    let target = args.depfile_target.clone().map_or_else(|| emit::make_word(output), Ok)?;
    let files = args.files.iter().filter(|file| *file != "-");
    let inputs = files.chain(headers).map(|path| emit::make_word(path)).collect::<Result<Vec<_>>>()?;
    let mut rule = format!("{target}: {}\n", inputs.join(" \\\n  "));
    if args.has_phony_rules {
        for header in &inputs[inputs.len() - headers.len()..] {
            rule += &format!("{header}:\n");
        }
    }
    Ok(rule)
}
