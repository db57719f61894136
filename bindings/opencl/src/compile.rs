//! Compiles for one device: sources to objects, and either of them to kernels. Also the binaries that programs keep.
//!
//! An object is preprocessed text with the options that still matter, and linking compiles those texts together.
//! A binary is sealed. It holds a line of JSON, and then an executable's SPIR-V or IR text.

use crate::device::{Device, IS_CHECKED};
use crate::{BUILD, Result};
use aclspv_device::cache;
use aclspv_driver::exec::Origin;
use aclspv_driver::flags::Flags;
use aclspv_driver::run::Program;
use aclspv_driver::session::Session;
use aclspv_driver::source::Source;
use aclspv_driver::{Compiler, Diagnostic, Error, ErrorKind};
use opencl_sys::*;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const SOURCE_NAME: &str = "program.cl";
/// Options for other vendors' compilers, which programs pass to whatever platform they find.
const FOREIGN_OPTIONS: [&str; 8] =
    ["-cl-nv-", "-cl-intel-", "-cl-amd-", "-cl-arm-", "-cl-qcom-", "-nv-", "-fno-bin-", "-fbin-"];
const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// One preprocessed source.
#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    text: String,
    /// Its `-cl-` options.
    options: Vec<String>,
}

/// What a build, a compile or a link has made.
#[derive(Clone, Serialize, Deserialize)]
pub struct Code {
    pub kind: cl_program_binary_type,
    pub has_argument_info: bool,
    /// Empty for an executable.
    pub units: Vec<Unit>,
    /// Only an executable has them.
    #[serde(skip)]
    pub kernels: Option<Arc<Program>>,
    /// The sources of an executable, if its launches are checked or may be captured.
    pub origin: Option<Arc<Origin>>,
}

/// The code or the kind of error, and the build log.
pub type Outcome = (std::result::Result<Code, ErrorKind>, String);

pub fn split_options(options: &str) -> Option<Vec<String>> {
    let mut words = shlex::split(options)?;
    words.retain(|word| !FOREIGN_OPTIONS.iter().any(|prefix| word.starts_with(prefix)));
    Some(words)
}

/// The options that come before the program's own.
fn own_options(device: &Device) -> Vec<&'static str> {
    // A `__constant` argument may be any buffer, so it cannot be held to the size of a uniform one.
    let mut own = vec!["-U__OPENCL_VERSION__", "-D__OPENCL_VERSION__=300", "--constant-args=storage"];
    own.extend(device.uses_addresses().then_some("--addressing=physical"));
    own.extend((!device.is_interpreter()).then_some("--push-offset"));
    own
}

fn compiler(device: &Device, options: &[String]) -> aclspv_driver::Result<Compiler> {
    let flags = Flags::from_words(own_options(device))?.followed_by(&Flags::from_words(options)?);
    let opened = device.open().map_err(|_| Error::new("device-lost", "the device cannot be opened"))?;
    Ok(Compiler { flags: opened.backend.aim(&flags), ..Compiler::new() })
}

fn logged(made: aclspv_driver::Result<(Code, Vec<Diagnostic>)>) -> Outcome {
    let log = |diagnostics: &[Diagnostic]| diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect();
    match made {
        Ok((code, warnings)) => (Ok(code), log(&warnings)),
        Err(error) => (Err(error.kind()), log(error.diagnostics())),
    }
}

fn executable(
    device: &Device,
    sources: &[Source],
    options: &[String],
) -> aclspv_driver::Result<(Code, Vec<Diagnostic>)> {
    let compiler = compiler(device, options)?;
    let backend = &device.open().expect("it was opened for the compiler").backend;
    let program = Program::linked(backend, compiler.options()?, sources, &compiler.files)?;
    let warnings = program.warnings().to_vec();
    let code = Code {
        kind: CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        has_argument_info: options.iter().any(|word| word == ARGUMENT_INFO),
        units: Vec::new(),
        kernels: Some(Arc::new(program)),
        origin: keeps_origins().then(|| origin(device, &compiler, sources, options).map(Arc::new)).transpose()?,
    };
    Ok((code, warnings))
}

/// Whether programs must keep their source, for a report to quote or for a capture to hold. A binary then holds
/// the source in the place of compiled code, and loading it compiles again.
fn keeps_origins() -> bool {
    *IS_CHECKED || crate::capture::WANTED.is_some()
}

/// The sources as they are, or preprocessed if they may need a file, or if a test file could not hold their options.
fn origin(
    device: &Device,
    compiler: &Compiler,
    sources: &[Source],
    options: &[String],
) -> aclspv_driver::Result<Origin> {
    let mut texts =
        sources.iter().map(|source| source.text().map(String::from)).collect::<aclspv_driver::Result<Vec<_>>>()?;
    let is_plain = texts.iter().chain(options).all(|text| !text.contains("include"))
        && !options.concat().contains(['#', '\\', '\n']);
    if !is_plain {
        for (text, source) in texts.iter_mut().zip(sources) {
            *text = Session::new(compiler.options()?).preprocess(source, &compiler.files)?;
        }
    }
    let kept = options.iter().filter(|word| is_plain || word.starts_with("-cl-") || *word == "-w").cloned();
    Ok(Origin { texts, options: own_options(device).into_iter().map(Into::into).chain(kept).collect() })
}

pub fn build(device: &Device, source: &[u8], options: &[String]) -> Outcome {
    logged(executable(device, &[Source::new(SOURCE_NAME, source)], options))
}

pub fn compile(device: &Device, source: &[u8], headers: &[(String, Vec<u8>)], options: &[String]) -> Outcome {
    let compile = || {
        let compiler =
            headers.iter().rfold(compiler(device, options)?, |own, (name, text)| own.header(name, &text[..]));
        let (source, mut session) = (Source::new(SOURCE_NAME, source), Session::new(compiler.options()?));
        session.analyse(&source, &compiler.files)?;
        let text = session.preprocess(&source, &compiler.files)?;
        let options: Vec<_> = options.iter().filter(|word| word.starts_with("-cl-")).cloned().collect();
        let has_argument_info = options.iter().any(|word| word == ARGUMENT_INFO);
        let (kind, units) = (CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, vec![Unit { text, options }]);
        Ok((Code { kind, has_argument_info, units, kernels: None, origin: None }, session.take_warnings()))
    };
    logged(compile())
}

pub fn link(device: &Device, units: Vec<Unit>, is_library: bool) -> Outcome {
    if is_library {
        let code =
            Code { kind: CL_PROGRAM_BINARY_TYPE_LIBRARY, has_argument_info: false, units, kernels: None, origin: None };
        return (Ok(code), String::new());
    }
    // The units are compiled together, with one set of options. One that relaxes the rules is kept only if every
    // unit has it. Sorting puts the newest `-cl-std` last, where it wins.
    let is_kept = |word: &&String| {
        word.starts_with("-cl-std")
            || *word == ARGUMENT_INFO
            || word.starts_with("-cl-fp32")
            || units.iter().all(|unit| unit.options.contains(word))
    };
    let mut options: Vec<_> = units.iter().flat_map(|unit| &unit.options).filter(is_kept).cloned().collect();
    options.sort();
    options.push("-w".into());
    let source = |(index, unit): (usize, &Unit)| Source::new(format!("object{index}.cl"), unit.text.as_bytes());
    logged(executable(device, &Vec::from_iter(units.iter().enumerate().map(source)), &options))
}

/// Names this build and the device's profile. A binary is loaded only if it holds the same text.
fn maker(device: &Device) -> String {
    format!("{BUILD} {:?} {}", device.info().profile, keeps_origins())
}

impl Code {
    pub fn to_binary(&self, device: &Device) -> Vec<u8> {
        let mut content = serde_json::to_vec(&(maker(device), self)).expect("it is plain data");
        content.push(b'\n');
        if let (Some(program), None) = (&self.kernels, &self.origin) {
            content.extend(program.to_bytes());
        }
        cache::seal(&content)
    }

    /// Fails with the code that makes a program build again from its source.
    pub fn from_binary(device: &Device, binary: &[u8]) -> Result<Code> {
        let mut parts = cache::unseal(binary).ok_or(CL_INVALID_BINARY)?.splitn(2, |&byte| byte == b'\n');
        let (made_by, code): (String, Code) =
            serde_json::from_slice(parts.next().unwrap_or_default()).or(Err(CL_INVALID_BINARY))?;
        crate::ensure(made_by == maker(device), CL_INVALID_BINARY)?;
        if code.kind != CL_PROGRAM_BINARY_TYPE_EXECUTABLE {
            return Ok(code);
        } else if let Some(Origin { texts, options }) = code.origin.as_deref() {
            let sources = Vec::from_iter(texts.iter().map(|text| Source::new(SOURCE_NAME, text.as_bytes())));
            let (built, _) = executable(device, &sources, options).or(Err(CL_INVALID_BINARY))?;
            return Ok(Code { kernels: built.kernels, ..code });
        }
        let options = compiler(device, &[]).and_then(|compiler| compiler.options()).or(Err(CL_INVALID_BINARY))?;
        let program = Program::from_bytes(&device.open()?.backend, options, parts.next().unwrap_or_default());
        Ok(Code { kernels: Some(Arc::new(program.or(Err(CL_INVALID_BINARY))?)), ..code })
    }
}
