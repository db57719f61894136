//! Code made ready for one backend, and a run of it on the caller's slices.

use super::{Backend, Interpreter, Launch, Outcome, Stage, Vulkan, Watch};
use crate::reflection::Reflection;
use crate::session::Session;
use crate::source::{Format, Source};
use crate::{Diagnostic, Error, Result};
use aclspv_common::profile::Api;
use aclspv_common::{Options, with_deep_stack};
use aclspv_device::launch::Loan;
use aclspv_device::{Command, Dispatch, Executable, Queue, QueueOptions, code, failure, refusal};
use aclspv_frontend::preprocess::{Files, Memory};
use aclspv_interp::scrutiny::{BufferUse, Scrutinised};
use aclspv_interp::{Interpreted, Settings};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

/// The most runs that [`Launch::repeat`] times.
const MAX_REPEATS: u32 = 100_000;
/// How often [`Program::run_until`] asks whether to go on.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Kernels that are ready to run on one backend. Each is prepared at its first launch, and later ones reuse that.
pub struct Program {
    pub(super) code: Code,
    warnings: Vec<Diagnostic>,
}

pub(super) enum Code {
    Interpreted(Arc<Interpreted>),
    Native(Arc<aclspv_runtime::Module>, Vulkan),
}

// All that a launch changes in a program are its caches, which a panic leaves whole.
impl UnwindSafe for Program {}
impl RefUnwindSafe for Program {}

impl Program {
    #[doc(hidden)]
    pub fn new(backend: &Backend, options: Options, source: &Source, files: &dyn Files) -> Result<Program> {
        Program::linked(backend, options, std::slice::from_ref(source), files)
    }

    /// Compiles one source of any format, or links several C files.
    #[doc(hidden)]
    pub fn linked(backend: &Backend, mut options: Options, sources: &[Source], files: &dyn Files) -> Result<Program> {
        // The interpreter may run a stage above SPIR-V, and then the compile stops there.
        let early_stage = match *backend {
            Backend::Interpreter(interpreter) => {
                let has_source = sources.iter().all(|source| source.format() != Format::Spirv);
                let wants_c = has_source && (interpreter.check || options.profile.api == Api::Host);
                options.debug_info |= interpreter.check;
                let stage = interpreter.stage.unwrap_or(if wants_c { Stage::Cl } else { Stage::Spirv });
                (stage != Stage::Spirv).then_some((stage, interpreter))
            }
            Backend::Vulkan(_) if matches!(options.profile.api, Api::OpenGl4_5 | Api::Host) => {
                return Err(Error::usage(format!("Vulkan cannot run code for the target '{}'", options.profile.name)));
            }
            Backend::Vulkan(_) => None,
        };
        let mut session = Session::new(options);
        with_deep_stack(|| match early_stage {
            Some((stage, interpreter)) => {
                let (module, reflection) = session.described_module(sources, files, stage)?;
                Ok(Program::interpreted(session, module, reflection, interpreter))
            }
            None => session.link(sources, files).and_then(|words| Program::from_words(backend, session, words)),
        })
    }

    #[doc(hidden)]
    pub fn from_words(backend: &Backend, mut session: Session, words: Vec<u32>) -> Result<Program> {
        let reflection = session.reflection(&words)?;
        match backend {
            Backend::Vulkan(device) => {
                let code = Code::Native(Arc::new(device.0.load(words, reflection)), device.clone());
                Ok(Program { code, warnings: session.take_warnings() })
            }
            Backend::Interpreter(interpreter) => {
                let module = session.import(&words)?;
                Ok(Program::interpreted(session, module, reflection, *interpreter))
            }
        }
    }

    fn interpreted(mut session: Session, module: aclspv_ir::Module, record: Reflection, how: Interpreter) -> Program {
        let (warnings, usual) = (session.take_warnings(), Settings::default());
        let max_steps = how.max_steps.unwrap_or(usual.max_steps);
        let interpreted = Interpreted::new(session.cx, module, record, how.check, max_steps)
            .with_extras(how.extras)
            .with_subgroup_size(how.subgroup_size.unwrap_or(usual.subgroup_size));
        Program { code: Code::Interpreted(Arc::new(interpreted)), warnings }
    }

    /// The code as the backend has it: a SPIR-V module, or IR text.
    #[doc(hidden)]
    pub fn to_bytes(&self) -> Vec<u8> {
        match &self.code {
            Code::Interpreted(interpreted) => interpreted.text().into(),
            Code::Native(module, _) => crate::emit::bytes(module.words()),
        }
    }

    /// Takes what [`Self::to_bytes`] gave on a backend like this one, with the same options.
    #[doc(hidden)]
    pub fn from_bytes(backend: &Backend, options: Options, bytes: &[u8]) -> Result<Program> {
        let (mut session, files) = (Session::new(options), &Memory::default());
        let Backend::Interpreter(interpreter) = backend else {
            let words = session.words(&Source::new("program.spv", bytes), files)?;
            return Program::from_words(backend, session, words);
        };
        let module = session.load(&[Source::new("program.ir", bytes)], files)?;
        let record = session.check(aclspv_passes::describe(&session.cx, &module, &session.options))?;
        Ok(Program::interpreted(session, module, record, *interpreter))
    }

    /// The kernels, and what their parameters take.
    pub fn reflection(&self) -> &Reflection {
        match &self.code {
            Code::Interpreted(interpreted) => interpreted.reflection(),
            Code::Native(module, _) => module.reflection(),
        }
    }

    /// What the compiler warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Fails, naming the instruction, if the program holds one that the interpreter cannot run.
    /// A caller can then turn to Vulkan before anything has run.
    pub fn preflight(&self) -> Result {
        match &self.code {
            Code::Interpreted(interpreted) => interpreted
                .preflight()
                .map_err(|refusal| Error { diagnostics: vec![interpreted.sources().report(&refusal)] }),
            Code::Native(..) => Ok(()),
        }
    }

    /// Runs a kernel, and waits for it. After a fault in mid-run, buffers hold what had been written by then.
    ///
    /// On Vulkan the slices are copied to the device and back. A [`Device`](super::Device) keeps them there.
    pub fn run(&self, launch: Launch) -> Result<Outcome> {
        self.watch(launch, Watch::default())?.checked()
    }

    /// Runs a kernel on another thread, and gives up once `is_interrupted` says so. A GPU finishes it unseen.
    #[doc(hidden)]
    pub fn run_until(&self, launch: Launch, is_interrupted: &mut dyn FnMut() -> bool) -> Result<Outcome> {
        let outcome = self.with_loan(launch, |queue, command, _| {
            let event = queue.submit(command, Vec::new());
            while event.wait_for(POLL_INTERVAL).is_none() {
                if is_interrupted() {
                    event.cancel();
                    return Err(failure(code::CANCELLED, "the launch was cancelled"));
                }
            }
            Ok(Outcome::of(event.wait()))
        });
        outcome?.checked()
    }

    /// Lends the slices of a launch, has `run` run it, and brings the results back. Then times its repeats.
    #[allow(unsafe_code)]
    pub(super) fn with_loan(
        &self,
        launch: Launch,
        run: impl FnOnce(&Queue, Command, &Dispatch) -> Result<Outcome, aclspv_common::Diagnostic>,
    ) -> Result<Outcome> {
        let repeats = launch.repeats;
        let lend_and_run = || {
            if repeats > 0 && matches!(self.code, Code::Interpreted(_)) {
                return Err(refusal("only Vulkan times a kernel"));
            } else if repeats > MAX_REPEATS {
                return Err(failure(code::UNSUPPORTED, format!("at most {MAX_REPEATS} runs can be timed at once")));
            }
            let queue = Queue::new(self.device(), QueueOptions { is_timed: repeats > 0, listener: None });
            // SAFETY: the dispatch is run by this thread or on this queue. Only its repeats outlive the loan, and they
            // are Vulkan's, which works on copies.
            let mut loan = unsafe { Loan::new(&queue) };
            let dispatch = launch.lend(&mut loan, self.reflection())?;
            let command = self.command(dispatch.clone())?;
            let outcome = run(&queue, command.clone(), &dispatch)?;
            if outcome.diagnostics.iter().all(|diagnostic| diagnostic.code != code::LOST) {
                loan.repay()?;
            }
            let events: Vec<_> = (0..repeats).map(|_| queue.submit(command.clone(), Vec::new())).collect();
            let time = |event: &aclspv_device::Event| event.wait().outcome().map(|()| event.wait().duration());
            Ok(Outcome { times: events.iter().map(time).collect::<Result<_, _>>()?, ..outcome })
        };
        lend_and_run().map_err(Error::placeless)
    }

    pub(super) fn device(&self) -> Arc<dyn aclspv_device::Device> {
        match &self.code {
            Code::Interpreted(_) => aclspv_interp::Interpreter::get(),
            Code::Native(_, device) => device.0.clone(),
        }
    }

    /// A checked run of one of its kernels, for a queue of its device.
    #[doc(hidden)]
    pub fn command(&self, dispatch: Dispatch) -> Result<Command, aclspv_common::Diagnostic> {
        match &self.code {
            Code::Interpreted(interpreted) => Command::dispatch(interpreted.clone(), dispatch),
            Code::Native(module, _) => Command::dispatch(module.clone(), dispatch),
        }
    }

    /// Like [`Self::command`], with the findings of the interpreter's checks going to `sink` instead of failing the command.
    #[doc(hidden)]
    pub fn scrutinised_command(
        &self,
        dispatch: Dispatch,
        buffers: Vec<BufferUse>,
        sink: Box<dyn Fn(Vec<Diagnostic>) + Send + Sync>,
    ) -> Result<Command, aclspv_common::Diagnostic> {
        let Code::Interpreted(program) = &self.code else { return self.command(dispatch) };
        Command::dispatch(Arc::new(Scrutinised { program: program.clone(), buffers, sink }), dispatch)
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Program").field("reflection", self.reflection()).finish_non_exhaustive()
    }
}
