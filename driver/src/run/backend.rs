//! The two places where a kernel can run, and their settings.

use super::{Program, Stage};
use crate::flags::Flags;
use crate::source::Source;
use crate::{Compiler, Error, Module, Result};
use aclspv_device::Device;
use aclspv_runtime::Adapter;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

/// Where kernels run. By default, on the interpreter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Backend {
    /// On this machine's cores, with no driver.
    Interpreter(Interpreter),
    /// On a device with a Vulkan driver.
    Vulkan(Vulkan),
}

/// The interpreter's settings.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interpreter {
    #[doc(hidden)]
    pub stage: Option<Stage>,
    #[doc(hidden)]
    pub check: bool,
    #[doc(hidden)]
    pub extras: aclspv_interp::scrutiny::Extras,
    #[doc(hidden)]
    pub max_steps: Option<u64>,
    #[doc(hidden)]
    pub subgroup_size: Option<u32>,
}

/// An open Vulkan device. Its clones share it.
#[derive(Clone)]
pub struct Vulkan(pub(super) Arc<aclspv_runtime::Vulkan>);

// All that a command changes in a device is behind locks, which a panic leaves whole.
impl UnwindSafe for Vulkan {}
impl RefUnwindSafe for Vulkan {}

impl Backend {
    /// The best Vulkan device, or the one that the environment variable `ACLSPV_DEVICE` names.
    pub fn vulkan() -> Result<Backend> {
        Vulkan::choose(None).map(Backend::Vulkan)
    }

    /// Compiles OpenCL C, IR text or the bytes of a SPIR-V module, as far as this backend needs.
    /// Unless the options name a `--target`, a Vulkan device is compiled for by its own profile.
    pub fn compile(&self, compiler: &Compiler, name: &str, source: impl AsRef<[u8]>) -> Result<Program> {
        let compiler = Compiler { flags: self.aim(&compiler.flags), ..compiler.clone() };
        Program::new(self, compiler.options()?, &Source::new(name, source.as_ref()), &compiler.files)
    }

    /// Takes a compiled module. The interpreter can only run it at [`Stage::Spirv`], so its checks name
    /// source lines only if the module was compiled with `-g`.
    pub fn load(&self, module: &Module) -> Result<Program> {
        Program::from_words(self, crate::session::Session::new(Default::default()), module.words().to_vec())
    }

    #[doc(hidden)]
    pub fn device(&self) -> Arc<dyn Device> {
        match self {
            Backend::Interpreter(_) => aclspv_interp::Interpreter::get(),
            Backend::Vulkan(device) => device.0.clone(),
        }
    }

    /// `flags`, after those that aim a compile at the open device, unless they name a target of their own.
    #[doc(hidden)]
    pub fn aim(&self, flags: &Flags) -> Flags {
        let (Backend::Vulkan(Vulkan(device)), None) = (self, flags.target()) else { return flags.clone() };
        let (profile, model) = (&device.info().profile, if device.has_memory_model() { "vulkan" } else { "glsl450" });
        let own = Flags::from_words(["--memory-model", model]).expect("both are memory models");
        own.followed_by(flags).with_profiles(vec![profile.clone()]).with_target(&profile.name)
    }
}

impl Default for Backend {
    fn default() -> Self {
        Interpreter::new().into()
    }
}

impl From<Interpreter> for Backend {
    fn from(interpreter: Interpreter) -> Self {
        Backend::Interpreter(interpreter)
    }
}

impl From<Vulkan> for Backend {
    fn from(device: Vulkan) -> Self {
        Backend::Vulkan(device)
    }
}

impl Interpreter {
    /// An interpreter that runs the final SPIR-V, without checks.
    pub fn new() -> Interpreter {
        Interpreter::default()
    }

    /// Makes races, stray and misaligned accesses, undefined values and divergent barriers errors of a run.
    pub fn check(self, check: bool) -> Interpreter {
        Interpreter { check, ..self }
    }

    /// The level of the IR to run. By default it is [`Stage::Cl`] with checks, and [`Stage::Spirv`] without.
    pub fn stage(self, stage: Stage) -> Interpreter {
        Interpreter { stage: Some(stage), ..self }
    }

    /// The instructions that one invocation may run: 1,000,000 by default, and 0 for no limit.
    pub fn max_steps(self, steps: u64) -> Interpreter {
        Interpreter { max_steps: Some(steps), ..self }
    }

    /// The size of sub-groups, for the kernels that require none: a power of two from 4 to 128, and 32 by default.
    pub fn subgroup_size(self, size: u32) -> Interpreter {
        Interpreter { subgroup_size: Some(size), ..self }
    }
}

impl Vulkan {
    /// Opens the device that has `name` in its own, or that index in the list of `aclspv devices`.
    pub fn open(name: &str) -> Result<Vulkan> {
        Vulkan::choose(Some(name))
    }

    #[doc(hidden)]
    pub fn choose(name: Option<&str>) -> Result<Vulkan> {
        let opened = Adapter::choose(name).and_then(aclspv_runtime::Vulkan::open);
        opened.map(Vulkan::from_open).map_err(Error::placeless)
    }

    #[doc(hidden)]
    pub fn from_open(device: aclspv_runtime::Vulkan) -> Vulkan {
        Vulkan(Arc::new(device))
    }

    /// The name that the driver gives the device.
    pub fn name(&self) -> String {
        self.0.info().name.clone()
    }
}

impl fmt::Debug for Vulkan {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("Vulkan").field(&self.name()).finish()
    }
}
