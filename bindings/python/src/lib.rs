//! The native half of the Python package. It moves bytes; `aclspv/` turns NumPy's types into them.

mod argument;
mod device;

use aclspv_driver::run::{self, Candidate, Interpreter, Launch, Stage, Vulkan};
use argument::{Argument, Lender};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

pyo3::import_exception!(aclspv._diagnostics, Error);

/// How often a wait looks for Ctrl-C.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

fn json(diagnostics: &[aclspv_driver::Diagnostic]) -> String {
    let describe = |diagnostic: &aclspv_driver::Diagnostic| (serde_json::json!(diagnostic), diagnostic.to_string());
    serde_json::json!(diagnostics.iter().map(describe).collect::<Vec<_>>()).to_string()
}

fn raised(error: aclspv_driver::Error) -> PyErr {
    Error::new_err(json(error.diagnostics()))
}

#[pyclass(frozen)]
struct Backend {
    inner: run::Backend,
    /// A program is compiled again from its source for this backend. The checks need that to name lines and variables,
    /// the stages above SPIR-V to exist at all, and a Vulkan device to get code for its own profile.
    wants_source: bool,
}

#[pymethods]
impl Backend {
    #[staticmethod]
    fn interpreter(check: bool, stage: Option<&str>, max_steps: Option<u64>) -> PyResult<Backend> {
        let interpreter = Interpreter::new().check(check);
        let interpreter = match stage {
            None => interpreter,
            Some("cl") => interpreter.stage(Stage::Cl),
            Some("ssa") => interpreter.stage(Stage::Ssa),
            Some("spirv") => interpreter.stage(Stage::Spirv),
            Some(other) => {
                return Err(PyValueError::new_err(format!("a stage is 'cl', 'ssa' or 'spirv', not '{other}'")));
            }
        };
        let inner = max_steps.map_or(interpreter, |steps| interpreter.max_steps(steps)).into();
        Ok(Backend { inner, wants_source: check || stage.is_some() })
    }

    #[staticmethod]
    fn vulkan(device: Option<&str>) -> PyResult<Backend> {
        let inner = device.map_or_else(run::Backend::vulkan, |name| Vulkan::open(name).map(Into::into));
        Ok(Backend { inner: inner.map_err(raised)?, wants_source: true })
    }

    /// Opens a device as `run::Device::open` does, or without a name as `run::Device::best` does.
    #[staticmethod]
    fn named(name: Option<String>) -> PyResult<Backend> {
        let candidate = Candidate::named(&name.or_else(Candidate::wanted).unwrap_or_default()).map_err(raised)?;
        let inner = candidate.open_for(Interpreter::new(), true).map_err(raised)?;
        Ok(Backend { wants_source: matches!(inner, run::Backend::Vulkan(_)), inner })
    }
}

/// A source with its options, and the module that they give.
#[pyclass(frozen)]
struct Module {
    compiler: aclspv_driver::Compiler,
    name: String,
    source: Vec<u8>,
    module: aclspv_driver::Module,
}

#[pymethods]
impl Module {
    #[new]
    fn new(
        py: Python,
        name: String,
        source: &[u8],
        options: Vec<String>,
        headers: HashMap<String, String>,
    ) -> PyResult<Module> {
        let compiler = headers
            .into_iter()
            .fold(aclspv_driver::Compiler::new(), |compiler, (name, text)| compiler.header(name, text));
        let compiler = compiler.args(options).map_err(raised)?;
        let module = py.detach(|| compiler.compile(&name, source)).map_err(raised)?;
        Ok(Module { compiler, name, source: source.into(), module })
    }

    fn spirv(&self) -> Vec<u8> {
        self.module.to_bytes()
    }

    fn reflection(&self) -> String {
        self.module.reflection().to_json()
    }

    fn warnings(&self) -> String {
        json(self.module.warnings())
    }

    fn load(&self, py: Python, backend: &Backend) -> PyResult<Program> {
        let program = py.detach(|| match backend.wants_source {
            true => backend.inner.compile(&self.compiler, &self.name, &self.source),
            false => backend.inner.load(&self.module),
        });
        program.map(Program).map_err(raised)
    }
}

#[pyclass(frozen)]
struct Program(run::Program);

/// The global size, the local size and the offset.
type Sizes = (Vec<u32>, Option<Vec<u32>>, Vec<u32>);

fn launch<'a>(
    kernel: &'a str,
    (global, local, offset): Sizes,
    args: &'a [Option<Argument>],
    specs: Vec<(u32, u64)>,
) -> PyResult<Launch<'a>> {
    let mut launch = Launch::new(kernel, global).offset(offset);
    if let Some(local) = local {
        launch = launch.local_size(local);
    }
    for (id, bits) in specs {
        launch = launch.spec(id, bits);
    }
    let mut lender = Lender::default();
    args.iter().try_fold(launch, |launch, argument| lender.add(launch, argument))
}

/// Does `work` on another thread, since Python handles signals only on its main one. If a handler raises, as that of
/// Ctrl-C does, this sets the flag that `work` was given, waits for it to stop, and passes the exception on.
fn until_signal<T: Send>(py: Python, work: impl FnOnce(&AtomicBool) -> T + Send) -> PyResult<T> {
    let is_cancelled = &AtomicBool::new(false);
    py.detach(|| {
        thread::scope(|scope| {
            let (sender, result) = mpsc::channel();
            thread::Builder::new().spawn_scoped(scope, move || _ = sender.send(work(is_cancelled)))?;
            loop {
                match result.recv_timeout(POLL_INTERVAL) {
                    Ok(done) => return Ok(done),
                    Err(RecvTimeoutError::Disconnected) => panic!("the interpreter's thread panicked"),
                    Err(RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| is_cancelled.store(true, Relaxed))?;
                    }
                }
            }
        })
    })
}

#[pymethods]
impl Program {
    /// Returns what the kernel printed, and the warnings.
    fn run(
        &self,
        py: Python,
        kernel: &str,
        sizes: Sizes,
        args: Vec<Option<Argument>>,
        specs: Vec<(u32, u64)>,
    ) -> PyResult<(Vec<u8>, String)> {
        let launch = launch(kernel, sizes, &args, specs)?;
        let mut signal = Ok(());
        let outcome = py.detach(|| {
            self.0.run_until(launch, &mut || {
                signal = Python::attach(|py| py.check_signals());
                signal.is_err()
            })
        });
        let outcome = signal.and(outcome.map_err(raised))?;
        Ok((outcome.printed().into(), json(outcome.warnings())))
    }

    /// Like `run`, but it traces one work-item, or without `trace` makes a profile. That comes third, as JSON.
    fn watch(
        &self,
        py: Python,
        kernel: &str,
        sizes: Sizes,
        args: Vec<Option<Argument>>,
        specs: Vec<(u32, u64)>,
        trace: Option<[u32; 3]>,
    ) -> PyResult<(Vec<u8>, String, String)> {
        let launch = launch(kernel, sizes, &args, specs)?;
        let outcome = until_signal(py, |cancellation| {
            let (profile, cancellation) = (trace.is_none(), Some(cancellation));
            self.0.watch(launch, run::Watch { trace, profile, cancellation, is_json: true, ..Default::default() })
        })?
        .map_err(raised)?;
        let warnings = aclspv_driver::Error::if_any(outcome.diagnostics.clone()).map_err(raised)?;
        Ok((outcome.printed().into(), json(&warnings), outcome.observations))
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::device::{Buffer, Device, Event, devices};
    #[pymodule_export]
    use super::{Backend, Module, Program};
}
