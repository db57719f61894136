//! The options that say where a kernel runs, which `run` and `test` share.

use crate::flags::Flags;
use crate::launch::argument::Given;
use crate::reflection::Kernel;
use crate::run::{Backend, Interpreter, Launch, Outcome, Program, Stage, Vulkan};
use crate::source::Source;
use crate::{Error, Result, terminal};
use aclspv_common::Options;
use aclspv_common::profile::{Api, WEB_WORKGROUP_SIZE};
use aclspv_common::storage_format::StorageFormat;
use aclspv_driver::exec::Allowance;
use aclspv_frontend::preprocess::Disk;
use aclspv_interp::scrutiny::Extras;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Kind {
    /// The interpreter
    Interp,
    /// A Vulkan device
    Vulkan,
    /// The interpreter, or Vulkan for a module that it cannot run
    Auto,
}

#[derive(Clone, clap::Args)]
pub struct Place {
    /// Where to run
    #[arg(long, default_value = "interp")]
    backend: Kind,
    /// The Vulkan device: its index in `aclspv devices`, or a part of its name [env: ACLSPV_DEVICE]
    #[arg(long, value_name = "DEVICE")]
    device: Option<String>,
    /// The level that the interpreter runs [default: spirv; cl with --check, --trace, --profile or --side host]
    #[arg(long, value_parser = crate::command::arguments::stage())]
    pub stage: Option<Stage>,
    /// Report races, out-of-bounds and uninitialised accesses, and divergent barriers
    #[arg(long)]
    check: bool,
    /// Look for these too: nan, overflow, order, subgroup-size or all
    #[arg(long, value_name = "LIST", requires = "check")]
    also: Option<Extras>,
    /// Do not report these findings; a part may end in `*`
    #[arg(long, value_name = "CODE[:KERNEL[:LINE]]", requires = "check")]
    allow: Vec<Allowance>,
    /// The instructions that an invocation may run on the interpreter; 0 for no limit [default: 1000000]
    #[arg(long, value_name = "N")]
    max_steps: Option<u64>,
    /// The size of the interpreter's sub-groups, unless the kernel requires one: 4, 8, .. 128 [default: 32]
    #[arg(long, value_name = "N")]
    subgroup_size: Option<u32>,
}

/// A [`Place`] with its device open.
pub struct OpenPlace {
    backend: Backend,
    /// With `--backend auto`, a module that the interpreter cannot run goes to Vulkan, and to `device` if that is given.
    falls_back: bool,
    device: Option<String>,
    allowed: Vec<Allowance>,
}

impl Place {
    pub fn require_interpreter(&mut self, options: &str) -> Result {
        match std::mem::replace(&mut self.backend, Kind::Interp) {
            Kind::Vulkan => Err(Error::usage(format!("{options} need the interpreter, not --backend vulkan"))),
            _ => Ok(()),
        }
    }

    pub fn require_vulkan(&self, option: &str) -> Result {
        if self.backend == Kind::Vulkan {
            Ok(())
        } else {
            Err(Error::usage(format!("{option} needs --backend vulkan")))
        }
    }

    pub fn open(mut self) -> Result<OpenPlace> {
        if self.check || self.stage.is_some_and(|stage| stage != Stage::Spirv) {
            self.require_interpreter("--check and --stage")?;
        }
        if self.subgroup_size.is_some() && self.backend == Kind::Vulkan {
            return Err(Error::usage("--subgroup-size needs the interpreter, not --backend vulkan"));
        }
        let backend = match self.backend {
            Kind::Vulkan => Vulkan::choose(self.device.as_deref())?.into(),
            Kind::Interp if self.device.is_some() => return Err(Error::usage("--device needs --backend vulkan")),
            _ => Interpreter {
                stage: self.stage,
                check: self.check,
                extras: self.also.unwrap_or_default(),
                max_steps: self.max_steps,
                subgroup_size: self.subgroup_size,
            }
            .into(),
        };
        Ok(OpenPlace { backend, falls_back: self.backend == Kind::Auto, device: self.device, allowed: self.allow })
    }
}

impl OpenPlace {
    /// The options of `flags`, for the profile of the device that is open unless they name a target.
    pub fn options(&self, flags: &Flags) -> Result<Options> {
        self.backend.aim(flags).options()
    }

    /// Fails with the faults of a run that are not allowed, or gives its warnings.
    pub fn verdict(&self, kernel: &str, outcome: &Outcome) -> Result<Vec<crate::Diagnostic>> {
        let is_told = |found: &&crate::Diagnostic| !self.allowed.iter().any(|rule| rule.covers(kernel, found));
        Error::if_any(outcome.diagnostics.iter().filter(is_told).cloned().collect())
    }

    pub fn program(&self, options: Options, sources: &[Source]) -> Result<Program> {
        if !self.falls_back {
            return Program::linked(&self.backend, options, sources, &Disk);
        }
        let interpreted = Program::linked(&self.backend, options.clone(), sources, &Disk);
        let refusal = match interpreted.and_then(|program| program.preflight().map(|()| program)) {
            Err(error) if error.diagnostics().iter().any(|each| each.code == "unimplemented-opcode") => error,
            settled => return settled,
        };
        let why = refusal.diagnostics().last().map_or("", |last| &last.message);
        terminal::warn("backend-fallback", format!("running on Vulkan: {why}"), None);
        Program::linked(&Vulkan::choose(self.device.as_deref())?.into(), options, sources, &Disk)
    }
}

/// WebGPU fixes the work-group size when it compiles, so there a launch's own stands for `--workgroup-size`. Without
/// one, the module is the one that `compile` gives. If that cannot cover the launch, this picks a size and returns it.
pub fn fix_group_size(options: &mut Options, launch: &Launch) -> Option<[u32; 3]> {
    let is_open = options.profile.api == Api::WebGpu && options.workgroup_size.is_none();
    let grid = launch.sizes.grid(None).ok().filter(|_| is_open)?;
    let fits_default = grid.global.iter().zip(WEB_WORKGROUP_SIZE).all(|(global, size)| global.is_multiple_of(size));
    options.workgroup_size = (launch.sizes.local.is_some() || !fits_default).then_some(grid.local);
    options.workgroup_size.filter(|_| launch.sizes.local.is_none())
}

/// WebGPU also fixes the format of a writable image when it compiles, so there a launch's own stands for
/// `--image-format`. Returns whether the options have changed, and the kernel must be compiled again.
pub fn fix_image_formats(options: &mut Options, kernel: &Kernel, given: &[Given]) -> bool {
    let mut has_changed = false;
    for (parameter, given) in kernel.args.iter().zip(given) {
        if let (Some(fixed), Given::Image { format, .. }) = (&parameter.image_format, given)
            && let Some(wanted) = StorageFormat::with_codes(format.codes())
            && wanted.name != fixed
            && options.image_formats.of(&parameter.name).is_none()
        {
            options.image_formats.set(Some(&parameter.name), wanted);
            // Another kernel may have a parameter of this name, which the format does not fit.
            options.entries = vec![kernel.name.clone()];
            has_changed = true;
        }
    }
    has_changed
}

/// Warns that the module which runs has another work-group size than the one that `compile` gives.
pub fn warn_of_group_size([x, y, z]: [u32; 3]) {
    let message = format!("the global size is no multiple of WebGPU's default work-group, so this one is {x},{y},{z}");
    let help = format!("`compile --workgroup-size {x},{y},{z}` gives the module that runs here");
    terminal::warn("other-workgroup-size", message, Some(help));
}
