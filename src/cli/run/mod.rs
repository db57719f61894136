//! `aclspv run`: reads a launch from the command line, runs it, and prints or saves what it left.

pub mod place;
mod replay;
mod results;

use super::recipe::RecipeArgs;
use crate::flags::Flags;
use crate::launch::LaunchArgs;
use crate::launch::argument::Given;
use crate::launch::options::{Sizes, sizes};
use crate::reflection::{Kernel, Reflection};
use crate::source::{Format, Source};
use crate::{Diagnostic, Error, Result, output};
use aclspv_common::Options;
use aclspv_common::profile::Api;
use aclspv_driver::run::{Program, Stage, Watch};
use aclspv_interp::debug::Debugger;
use aclspv_interp::scrutiny::BufferUse;
use place::{OpenPlace, Place};
use replay::Replay;
use results::Wanted;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// A shorter run shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);

const HELP: &str = "\
Forms of --arg, one for each parameter in order:
  7   1,2,3   0..16   0..1:0.25    a number, a list, a span with its step
  zeros[:N]  range[:N]             N elements, or WxH; by default one for each work-item
  fill:N:LIST  random[:N[:SEED]]   floats from 0 to 1, integers of any value
  @FILE                            raw bytes, a .npy array or a .png picture
  'int:1 float:2,3'                named types, for structs and casts
  local:BYTES  same:INDEX  null    __local memory, another argument's buffer, no buffer
  read-only:..  write-only:..  unfilled:..    before a buffer: what --check is to assume of it
  rgba-unorm8:zeros:640x480        an image: r|rg|rgba|bgra - unorm8|uint8|int32|half|float|..
  linear,normalized,repeat         a sampler

Examples:
  aclspv run saxpy.cl --global 8 --arg range --arg fill:8:1 --arg 2.5
  aclspv run blur.cl --global 640,480 --arg @in.png --arg zeros --save 1=out.png
  aclspv run reduce.cl --global 256 --local 64 --arg random --arg zeros:4 --arg local:256 --check
  aclspv run k.spv --global 1048576 --arg @x.npy --backend vulkan --repeat 20
  aclspv run captured.program_test --check";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// OpenCL C, IR text or SPIR-V. Several C files are linked. Without --global, a capture or a test file, whose first launch is run
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    recipe: RecipeArgs,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    wanted: Wanted,
    #[command(flatten)]
    place: Place,
    /// With `host`, call a function of the host side on the interpreter
    #[arg(long, value_parser = ["host", "device"])]
    side: Option<String>,
    /// Time this many more runs by the Vulkan device's clock
    #[arg(long, value_name = "N")]
    repeat: Option<u32>,
    /// Show each line that this work-item runs, with what it assigns
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    trace: Option<Sizes>,
    /// Count instructions and memory traffic by source line
    #[arg(long)]
    profile: bool,
}

/// Where a run's output goes: to the terminal, or to the editor that debugs it.
pub struct Sink<'a> {
    pub results: &'a dyn Fn(&[u8]) -> Result,
    pub warnings: &'a dyn Fn(&[Diagnostic]),
}

pub fn main(args: Args, flags: &Flags) -> Result {
    let sink =
        Sink { results: &|bytes| output::write("-".as_ref(), bytes), warnings: &|all| crate::terminal::print(all) };
    launch(args, flags, sink, None)
}

pub fn launch(mut args: Args, flags: &Flags, sink: Sink, debugger: Option<&Mutex<dyn Debugger>>) -> Result {
    let source = Source::read(&args.files[0])?;
    let is_stated = args.launch.has_global_size() || args.side.is_some();
    let replay = (!is_stated).then(|| Replay::read(&args.files[0], &source, &mut args.launch)).transpose()?;
    let (flags, sources) = args.flags_and_sources(flags, source, replay.as_ref())?;
    let (mut program, place, mut options) = args.program(&flags, &sources, debugger.is_some())?;
    let arguments = args.arguments(program.reflection(), replay.as_ref());
    if let Ok((kernel, given, _)) = &arguments
        && place::fix_image_formats(&mut options, kernel, given)
    {
        program = place.program(options, &sources)?;
    }
    (sink.warnings)(program.warnings());
    let (record, (kernel, mut given, buffers)) = (program.reflection(), arguments?);
    let kernel = record.entry(&kernel.name).map_err(Error::placeless)?;
    let plan = args.wanted.plan(kernel, &given)?;
    let launch = args.launch.launch(record, kernel, &mut given)?.repeat(args.repeat.unwrap_or(0));
    let trace = args.trace.as_ref().map(|id| [0, 1, 2].map(|axis| id.get(axis).copied().unwrap_or(0)));
    let watch = Watch { trace, profile: args.profile, buffers: &buffers, debugger, ..Watch::default() };
    let outcome = with_progress(|progress| program.watch(launch, Watch { progress, ..watch }))?;
    (sink.results)(outcome.printed())?;
    (sink.results)(outcome.observations.as_bytes())?;
    (sink.warnings)(&place.verdict(&kernel.name, &outcome)?);
    let printed = plan.deliver(kernel, &record.structs, &given, &args.launch.shape())?;
    (sink.results)((printed + &results::summary(kernel, &outcome)).as_bytes())
}

impl Args {
    /// All that is compiled, by the command line, the test file if there is one, and the recipe.
    fn flags_and_sources(&self, flags: &Flags, first: Source, replay: Option<&Replay>) -> Result<(Flags, Vec<Source>)> {
        let (flags, mut sources) = match replay {
            Some(replay) => (Flags::parse(&replay.file.flags)?.followed_by(flags), replay.file.sources(&first)?),
            None => (flags.clone(), vec![first]),
        };
        for path in &self.files[1..] {
            sources.push(Source::read(path)?);
        }
        let flags = if self.side.as_deref() == Some("host") { flags.for_host() } else { flags };
        let is_capture = replay.is_some_and(|replay| replay.file.is_capture);
        if is_capture { Ok((flags, sources)) } else { self.recipe.program(sources, &flags) }
    }

    /// The kernel that is meant, the data of its arguments, and what the checks are to assume of them.
    fn arguments(&self, record: &Reflection, replay: Option<&Replay>) -> Result<(Kernel, Vec<Given>, Vec<BufferUse>)> {
        let Some(Replay { test, .. }) = replay else {
            let (kernel, given) = self.launch.arguments(record)?;
            return Ok((kernel.clone(), given, self.launch.buffer_uses()));
        };
        let kernel = record.entry(&test.kernel).map_err(Error::placeless)?;
        let (given, uses) = test.arguments(kernel)?;
        Ok((kernel.clone(), given, uses))
    }

    /// Opens the device, and compiles for it.
    fn program(&self, flags: &Flags, sources: &[Source], is_debugged: bool) -> Result<(Program, OpenPlace, Options)> {
        let is_watched = self.trace.is_some() || self.profile || is_debugged;
        let mut place = self.place.clone();
        if is_watched || flags.options()?.profile.api == Api::Host {
            place.require_interpreter("--trace, --profile, --side host and the debugger")?;
        } else if self.repeat.is_some() {
            place.require_vulkan("--repeat")?;
        }
        let has_source = sources.iter().all(|source| source.format() != Format::Spirv);
        if is_watched && has_source {
            place.stage.get_or_insert(Stage::Cl);
        }
        let place = place.open()?;
        let mut options = place.options(flags)?;
        options.debug_info |= is_watched;
        let picked = place::fix_group_size(&mut options, &self.launch.sizes(""));
        let may_warn = !options.no_warnings && has_source;
        let program = place.program(options.clone(), sources)?;
        let is_used =
            |size: &[u32; 3]| program.reflection().kernels.iter().any(|kernel| kernel.workgroup_size == Some(*size));
        if let Some(size) = picked.filter(|size| may_warn && is_used(size)) {
            place::warn_of_group_size(size);
        }
        Ok((program, place, options))
    }
}

/// Gives `run` a callback that keeps a line of progress on a terminal, and clears that line afterwards.
fn with_progress<T>(run: impl FnOnce(Option<aclspv_interp::Progress>) -> T) -> T {
    let (start, is_terminal) = (Instant::now(), std::io::stderr().is_terminal());
    let show = |line: &str| {
        if is_terminal && start.elapsed() > QUIET_TIME {
            _ = write!(std::io::stderr(), "\r\x1b[K{line}");
        }
    };
    let report =
        |done: u64, all: u64| show(&format!("{done} of {all} work-groups ({:.0}%)", 100.0 * done as f64 / all as f64));
    let outcome = run(is_terminal.then_some(&report));
    show("");
    outcome
}
