//! Programs: what they were made from, and how far each device has got with them.

use crate::answer::Answer;
use crate::border::{In, Out, UserData, bytes_at};
use crate::compile::{self, Code, Outcome};
use crate::context::Context;
use crate::device::Device;
use crate::object::{Handle, Kind, Notify, Object, Ref};
use crate::{Result, ensure};
use aclspv_device::lock;
use aclspv_driver::ErrorKind;
use opencl_sys::*;
use std::ffi::c_char;
use std::sync::{Arc, Mutex};

/// The link options that are accepted. Each only permits an optimisation, so it is right to ignore them.
const LINK_OPTIONS: [&str; 6] = [
    "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",
    "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only",
    "-cl-fast-relaxed-math",
    "-cl-no-subgroup-ifp",
];

pub struct Program {
    pub context: Ref<Context>,
    source: Option<Vec<u8>>,
    builds: Vec<(Ref<Device>, Mutex<Build>)>,
    /// Each of its kernels holds a clone, so the count says whether there are any.
    pub attachment: Arc<()>,
}

#[derive(Default)]
struct Build {
    /// `None` before the first build.
    status: Option<cl_build_status>,
    options: String,
    log: String,
    code: Option<Code>,
}

impl Kind for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
}

/// The error codes with which a build, a compile or a link refuses wrong options, and wrong source.
type Failures = [cl_int; 2];

impl Program {
    fn new(context: Ref<Context>, source: Option<Vec<u8>>, devices: &[Ref<Device>]) -> Ref<Program> {
        let builds = devices.iter().map(|device| (device.clone(), Mutex::default())).collect();
        Object::new(Program { context, source, builds, attachment: Arc::default() })
    }

    pub fn devices(&self) -> impl Iterator<Item = &Ref<Device>> {
        self.builds.iter().map(|(device, _)| device)
    }

    fn build_for(&self, device: &Ref<Device>) -> Result<&Mutex<Build>> {
        self.builds.iter().find(|(own, _)| own == device).map(|(_, build)| build).ok_or(CL_INVALID_DEVICE)
    }

    /// The executable for a device, once it is built.
    pub fn executable(&self, device: &Ref<Device>) -> Option<Code> {
        let build = lock(self.build_for(device).ok()?);
        build.code.as_ref().filter(|code| code.kernels.is_some() && build.status == Some(CL_BUILD_SUCCESS)).cloned()
    }

    pub fn first_executable(&self) -> Result<Arc<aclspv_driver::run::Program>> {
        self.devices().find_map(|device| self.executable(device)?.kernels).ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    /// Runs one step for each device, and keeps what it gives.
    fn advance(
        &self,
        devices: &[Ref<Device>],
        options: &str,
        [wrong_options, wrong_code]: Failures,
        step: impl Fn(&Ref<Device>, Option<Code>, &[String]) -> Outcome,
    ) -> Result {
        ensure(Arc::strong_count(&self.attachment) == 1, CL_INVALID_OPERATION)?;
        let (words, mut verdict) = (compile::split_options(options).ok_or(wrong_options)?, Ok(()));
        for device in devices {
            let mut build = lock(self.build_for(device)?);
            ensure(build.status.replace(CL_BUILD_IN_PROGRESS) != Some(CL_BUILD_IN_PROGRESS), CL_INVALID_OPERATION)?;
            let earlier = build.code.clone();
            drop(build);
            let run = std::panic::AssertUnwindSafe(|| step(device, earlier.clone(), &words));
            let panicked = |_| (Err(ErrorKind::Input), "the compiler panicked, which is a bug in aclspv\n".into());
            let (code, log) = std::panic::catch_unwind(run).unwrap_or_else(panicked);
            if let Err(kind) = code {
                verdict = Err(if kind == ErrorKind::Usage { wrong_options } else { wrong_code });
            }
            let status = Some(if code.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR });
            // A program that was made from a binary has no source to build again, so a failure leaves it its code.
            let code = code.ok().or(earlier.filter(|_| self.source.is_none()));
            *lock(self.build_for(device)?) = Build { status, options: options.into(), log, code };
        }
        verdict
    }
}

/// The build log of the first device that has one.
pub fn first_log(program: &Program) -> String {
    program.builds.iter().map(|(_, build)| lock(build).log.clone()).find(|log| !log.is_empty()).unwrap_or_default()
}

/// The devices that a call names, which must be among `all`. If it names none, they are `all`.
fn chosen(count: cl_uint, named: In<Handle<Device>>, all: Vec<Ref<Device>>) -> Result<Vec<Ref<Device>>> {
    let named = named.list(count, CL_INVALID_VALUE)?.iter().map(Handle::get).collect::<Result<Vec<_>>>()?;
    ensure(named.iter().all(|device| all.contains(device)), CL_INVALID_DEVICE)?;
    Ok(if named.is_empty() { all } else { named })
}

/// Does `work`, and then calls the program's callback, whatever came of it.
fn notifying(
    program: &Ref<Program>,
    callback: Option<Notify>,
    data: UserData,
    work: impl FnOnce() -> Result,
) -> Result {
    ensure(callback.is_some() || data.raw().is_null(), CL_INVALID_VALUE)?;
    let verdict = work();
    if let Some(callback) = callback {
        // SAFETY: the caller gave this function for just this call.
        unsafe { callback(program.handle(), data.raw()) }
    }
    verdict
}

pub fn create_with_source(
    context: Handle<Context>,
    count: cl_uint,
    texts: Out<In<c_char>>,
    lengths: In<usize>,
) -> Result<cl_program> {
    let (context, mut source) = (context.get()?, Vec::new());
    ensure(count > 0, CL_INVALID_VALUE)?;
    for (index, text) in texts.given::<In<c_char>>().list(count, CL_INVALID_VALUE)?.iter().enumerate() {
        let bytes = text.bytes(lengths.at(index).unwrap_or(0)).ok_or(CL_INVALID_VALUE)?;
        // Many programs count the zero at the end into the length.
        source.extend(bytes.split(|&byte| byte == 0).next().unwrap_or_default());
    }
    Ok(Program::new(context.clone(), Some(source), &context.devices).retained())
}

pub fn create_with_binary(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    lengths: In<usize>,
    binaries: Out<*const u8>,
    statuses: Out<cl_int>,
) -> Result<cl_program> {
    let context = context.get()?;
    ensure(count > 0, CL_INVALID_VALUE)?;
    let devices = chosen(count, devices, context.devices.clone())?;
    let (lengths, binaries) =
        (lengths.list(count, CL_INVALID_VALUE)?, binaries.given::<*const u8>().list(count, CL_INVALID_VALUE)?);
    let (program, mut verdict) = (Program::new(context, None, &devices), Ok(()));
    for (index, (device, build)) in program.builds.iter().enumerate() {
        let binary = bytes_at(binaries[index].cast(), lengths[index]).filter(|binary| !binary.is_empty());
        let code = binary.ok_or(CL_INVALID_VALUE).and_then(|binary| Code::from_binary(device, &binary));
        statuses.set_at(index, code.as_ref().err().copied().unwrap_or(CL_SUCCESS));
        verdict = verdict.and(code.map(|code| lock(build).code = Some(code)));
    }
    verdict.map(|()| program.retained())
}

/// No device has a built-in kernel, so whichever is named is unknown.
pub fn create_with_built_in_kernels(
    context: Handle<Context>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    _: In<c_char>,
) -> Result<cl_program> {
    chosen(count, devices, context.get()?.devices.clone()).and(Err(CL_INVALID_VALUE))
}

pub fn build(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    callback: Option<Notify>,
    data: UserData,
) -> Result {
    let program = program.get()?;
    let devices = chosen(count, devices, program.devices().cloned().collect())?;
    let step = |device: &Ref<Device>, earlier: Option<Code>, words: &[String]| match (&program.source, earlier) {
        (Some(source), _) => compile::build(device, source, words),
        (_, Some(code)) if code.kernels.is_some() => (Ok(code), String::new()),
        (_, code) => compile::link(device, code.map(|code| code.units).unwrap_or_default(), false),
    };
    let failures = [CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE];
    notifying(&program, callback, data, || {
        program.advance(&devices, &options.text().unwrap_or_default(), failures, step)
    })
}

pub fn compile(
    program: Handle<Program>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    options: In<c_char>,
    header_count: cl_uint,
    headers: In<Handle<Program>>,
    header_names: Out<In<c_char>>,
    callback: Option<Notify>,
    data: UserData,
) -> Result {
    let program = program.get()?;
    let devices = chosen(count, devices, program.devices().cloned().collect())?;
    let names = header_names.given::<In<c_char>>().list(header_count, CL_INVALID_VALUE)?;
    let header = |(name, header): (In<c_char>, Handle<Program>)| {
        Ok((name.text().ok_or(CL_INVALID_VALUE)?, header.get()?.source.clone().ok_or(CL_INVALID_OPERATION)?))
    };
    let headers =
        names.into_iter().zip(headers.list(header_count, CL_INVALID_VALUE)?).map(header).collect::<Result<Vec<_>>>()?;
    let source = program.source.as_ref().ok_or(CL_INVALID_OPERATION)?;
    let step = |device: &Ref<Device>, _, words: &[String]| compile::compile(device, source, &headers, words);
    let failures = [CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE];
    notifying(&program, callback, data, || {
        program.advance(&devices, &options.text().unwrap_or_default(), failures, step)
    })
}

/// A link that fails still gives its program, for the sake of its log. So this sets the error code itself.
pub fn link(
    context: Handle<Context>,
    (count, devices): (cl_uint, In<Handle<Device>>),
    options: In<c_char>,
    (input_count, inputs): (cl_uint, In<Handle<Program>>),
    (callback, data): (Option<Notify>, UserData),
    made: &mut cl_program,
) -> Result {
    let context = context.get()?;
    let mut devices = chosen(count, devices, context.devices.clone())?;
    ensure(input_count > 0 && (callback.is_some() || data.raw().is_null()), CL_INVALID_VALUE)?;
    let inputs = inputs.list(input_count, CL_INVALID_VALUE)?.iter().map(Handle::get).collect::<Result<Vec<_>>>()?;
    let options = options.text().unwrap_or_default();
    let words = compile::split_options(&options).ok_or(CL_INVALID_LINKER_OPTIONS)?;
    let is_library = words.iter().any(|word| word == "-create-library");
    let is_known = |word: &str| {
        LINK_OPTIONS.contains(&word) || is_library && ["-create-library", "-enable-link-options"].contains(&word)
    };
    ensure(words.iter().all(|word| is_known(word)), CL_INVALID_LINKER_OPTIONS)?;

    let objects = |device: &Ref<Device>| {
        let object = |input: &Ref<Program>| {
            lock(input.build_for(device).ok()?).code.clone().filter(|code| code.kernels.is_none())
        };
        Vec::from_iter(inputs.iter().filter_map(object))
    };
    let program = Program::new(context, None, &devices);
    devices.retain(|device| !objects(device).is_empty());
    ensure(
        !devices.is_empty() && devices.iter().all(|device| objects(device).len() == inputs.len()),
        CL_INVALID_OPERATION,
    )?;
    let step = |device: &Ref<Device>, _, _: &[String]| {
        compile::link(device, objects(device).into_iter().flat_map(|code| code.units).collect(), is_library)
    };
    *made = program.retained();
    notifying(&program, callback, data, || program.advance(&devices, &options, [CL_LINK_PROGRAM_FAILURE; 2], step))
}

pub fn info(program: Handle<Program>, name: cl_program_info) -> Result<Answer> {
    let program = program.get()?;
    let binary = |(device, build): &(Ref<Device>, Mutex<Build>)| {
        lock(build).code.as_ref().map(|code| code.to_binary(device)).unwrap_or_default()
    };
    let names = || -> Result<Vec<String>> {
        Ok(program.first_executable()?.reflection().kernels.iter().map(|kernel| kernel.name.clone()).collect())
    };
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => program.reference_count().into(),
        CL_PROGRAM_CONTEXT => program.context.handle().into(),
        CL_PROGRAM_NUM_DEVICES => (program.builds.len() as cl_uint).into(),
        CL_PROGRAM_DEVICES => Answer::list(&Vec::from_iter(program.devices().map(|device| device.handle()))),
        CL_PROGRAM_SOURCE => Answer::Bytes([program.source.as_deref().unwrap_or_default(), &[0]].concat()),
        CL_PROGRAM_IL => Answer::Bytes(Vec::new()),
        CL_PROGRAM_BINARY_SIZES => {
            Answer::list(&Vec::from_iter(program.builds.iter().map(|build| binary(build).len())))
        }
        CL_PROGRAM_BINARIES => Answer::Binaries(program.builds.iter().map(binary).collect()),
        CL_PROGRAM_NUM_KERNELS => names()?.len().into(),
        CL_PROGRAM_KERNEL_NAMES => names()?.join(";").as_str().into(),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => false.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn build_info(program: Handle<Program>, device: Handle<Device>, name: cl_program_build_info) -> Result<Answer> {
    let program = program.get()?;
    let build = lock(program.build_for(&device.get()?)?);
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => build.status.unwrap_or(CL_BUILD_NONE).into(),
        CL_PROGRAM_BUILD_OPTIONS => build.options.as_str().into(),
        CL_PROGRAM_BUILD_LOG => build.log.as_str().into(),
        CL_PROGRAM_BINARY_TYPE => build.code.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |code| code.kind).into(),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => 0usize.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}
