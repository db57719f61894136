//! Code made ready for one backend, and what a run of it gives back.

use super::{Backend, Image, Interpreter, Launch, Stage, Vulkan};
use crate::reflection::Reflection;
use crate::session::{Session, with_deep_stack};
use crate::source::{Format, Source};
use crate::{Diagnostic, Error, Result};
use aclspv_common::Options;
use aclspv_common::launch::refusal;
use aclspv_common::profile::Api;
use aclspv_frontend::preprocess::Files;
use aclspv_interp::{Progress, Settings};
use aclspv_ir::Context;
use aclspv_runtime::Draw;
use std::time::Duration;

/// Kernels that are ready to run on one backend.
pub struct Program {
    cx: Context,
    code: Code,
    reflection: Reflection,
    warnings: Vec<Diagnostic>,
}

enum Code {
    Interpreted(aclspv_ir::Module, Interpreter),
    Native(Vec<u32>, Vulkan),
}

/// What a run leaves besides its buffers.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    printed: Vec<u8>,
    times: Vec<Duration>,
    #[doc(hidden)]
    pub diagnostics: Vec<Diagnostic>,
    /// The trace and the profile, as text.
    #[doc(hidden)]
    pub observations: String,
    /// The bits of each lane of what a host function returned.
    #[doc(hidden)]
    pub results: Vec<u64>,
}

/// The ways to look inside a run of the interpreter.
#[derive(Clone, Copy, Default)]
pub struct Watch<'a> {
    pub trace: Option<[u32; 3]>,
    pub profile: bool,
    pub progress: Option<Progress<'a>>,
}

impl Program {
    #[doc(hidden)]
    pub fn new(backend: &Backend, mut options: Options, source: &Source, files: &dyn Files) -> Result<Program> {
        let lower_stage = match *backend {
            Backend::Interpreter(interpreter) => {
                let is_readable = source.format() != Format::Spirv;
                let wants_c = is_readable && (interpreter.check || options.profile.api == Api::Host);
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
        with_deep_stack(|| match lower_stage {
            Some((stage, interpreter)) => {
                let (module, reflection) = session.described_module(source, files, stage)?;
                Ok(Program::finish(session, Code::Interpreted(module, interpreter), reflection))
            }
            None => session.words(source, files).and_then(|words| Program::from_words(backend, session, words)),
        })
    }

    #[doc(hidden)]
    pub fn from_words(backend: &Backend, mut session: Session, words: Vec<u32>) -> Result<Program> {
        let reflection = session.reflection(&words)?;
        let code = match backend {
            Backend::Vulkan(device) => Code::Native(words, device.clone()),
            Backend::Interpreter(interpreter) => Code::Interpreted(session.import(&words)?, *interpreter),
        };
        Ok(Program::finish(session, code, reflection))
    }

    fn finish(mut session: Session, code: Code, reflection: Reflection) -> Program {
        Program { warnings: session.take_warnings(), cx: session.cx, code, reflection }
    }

    /// The kernels, and what their parameters take.
    pub fn reflection(&self) -> &Reflection {
        &self.reflection
    }

    /// What the compiler warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Fails, naming the instruction, if the program holds one that the interpreter cannot run.
    /// A caller can then turn to Vulkan before anything has run.
    pub fn preflight(&self) -> Result {
        match &self.code {
            Code::Interpreted(module, _) => {
                self.reported(with_deep_stack(|| aclspv_interp::preflight(&self.cx, module)))
            }
            Code::Native(..) => Ok(()),
        }
    }

    /// Runs a kernel, and waits for it. After a fault in mid-run, buffers hold what had been written by then.
    pub fn run(&self, launch: Launch) -> Result<Outcome> {
        let outcome = self.watch(launch, Watch::default())?;
        Ok(Outcome { diagnostics: Error::if_any(outcome.diagnostics)?, ..outcome })
    }

    /// Fails only if the launch is refused. The faults of a run are among the diagnostics of its outcome.
    #[doc(hidden)]
    pub fn watch(&self, launch: Launch, watch: Watch) -> Result<Outcome> {
        let fixed = self.reflection.kernel(launch.kernel).and_then(|kernel| kernel.workgroup_size);
        let repeats = launch.repeats;
        let mut launch = self.reported(launch.resolve(fixed))?;
        let outcome = match &self.code {
            Code::Native(words, device) => {
                let times = self.reported(device.0.run(words, &self.reflection, &mut launch, repeats))?;
                Outcome { times, ..Outcome::default() }
            }
            Code::Interpreted(..) if repeats > 0 => return self.reported(Err(refusal("only Vulkan times a kernel"))),
            Code::Interpreted(module, interpreter) => {
                self.reported(launch.check(&self.reflection))?;
                let settings = settings(interpreter, watch);
                self.describe(with_deep_stack(|| aclspv_interp::run(&self.cx, module, &mut launch, &settings)))
            }
        };
        Ok(Outcome { printed: launch.printed, ..outcome })
    }

    /// Draws triangles into `target` on Vulkan, with no depth test, blending or culling.
    ///
    /// The global size of `vertex` is the number of vertices, and each of its inputs with a location takes an
    /// [`input`](Launch::input) of one value a vertex. The other inputs and outputs take [`null`](Launch::null).
    /// The sizes of `fragment` are not read.
    pub fn draw<'a>(&self, vertex: Launch<'a>, fragment: Launch<'a>, target: Image<'a>) -> Result {
        let Code::Native(words, device) = &self.code else { return self.reported(Err(refusal("only Vulkan draws"))) };
        let (vertex, fragment) =
            (&mut self.reported(vertex.resolve(None))?, &mut self.reported(fragment.resolve(None))?);
        let draw = Draw { vertex, fragment, target: target.0 };
        self.reported(device.0.draw(words, &self.reflection, draw))
    }

    fn describe(&self, outcome: aclspv_interp::Outcome) -> Outcome {
        let sources = &self.cx.sources;
        let profile = if outcome.profile.is_empty() { String::new() } else { outcome.render_profile(sources) };
        Outcome {
            diagnostics: outcome.diagnostics.iter().map(|diagnostic| sources.report(diagnostic)).collect(),
            observations: outcome.render_trace(sources) + &profile,
            results: outcome.results,
            ..Outcome::default()
        }
    }

    fn reported<T>(&self, outcome: Result<T, aclspv_common::Diagnostic>) -> Result<T> {
        outcome.map_err(|diagnostic| Error { diagnostics: vec![self.cx.sources.report(&diagnostic)] })
    }
}

fn settings<'a>(interpreter: &Interpreter, Watch { trace, profile, progress }: Watch<'a>) -> Settings<'a> {
    let defaults = Settings::default();
    let max_steps = interpreter.max_steps.unwrap_or(defaults.max_steps);
    Settings { max_steps, check: interpreter.check, trace, profile, progress, ..defaults }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("Program").field("reflection", &self.reflection).finish_non_exhaustive()
    }
}

impl Outcome {
    /// What the kernel wrote with `printf`.
    pub fn printed(&self) -> &[u8] {
        &self.printed
    }

    /// How long each run of [`Launch::repeat`] took, by the device's own clock.
    pub fn times(&self) -> &[Duration] {
        &self.times
    }

    /// What the interpreter warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}
