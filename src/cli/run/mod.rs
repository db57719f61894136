//! `aclspv run`: reads a launch from the command line, runs it, and prints or saves what it left.

pub mod argument;
pub mod array;
pub mod element;
pub mod image;
mod npy;
mod picture;
pub mod place;
mod results;

use crate::flags::Flags;
use crate::reflection::{Kernel, Reflection};
use crate::run::{Launch, Program, Stage, Watch};
use crate::source::{Format, Source};
use crate::{Error, Result, output};
use aclspv_common::launch::refusal;
use aclspv_common::profile::Api;
use argument::{Given, whole_number};
use element::Element;
use place::Place;
use results::Wanted;
use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};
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
  rgba-unorm8:zeros:640x480        an image: r|rg|rgba|bgra - unorm8|uint8|int32|half|float|..
  linear,normalized,repeat         a sampler

Examples:
  aclspv run saxpy.cl --global 8 --arg range --arg fill:8:1 --arg 2.5
  aclspv run blur.cl --global 640,480 --arg @in.png --arg zeros --save 1=out.png
  aclspv run reduce.cl --global 256 --local 64 --arg random --arg zeros:4 --arg local:256 --check
  aclspv run k.spv --global 1048576 --arg @x.npy --backend vulkan --repeat 20";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// OpenCL C, IR text or SPIR-V
    file: PathBuf,
    /// The kernel to run, if the file has several
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes, required_unless_present = "side")]
    global: Option<Sizes>,
    /// The work-group size [default: the kernel's own, or one that divides]
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    local: Option<Sizes>,
    /// The first global id
    #[arg(long, value_name = "X[,Y,Z]", value_parser = sizes)]
    offset: Option<Sizes>,
    /// The next argument, in one of the forms below
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    args: Vec<String>,
    /// Set a specialisation constant, by its id or name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = pair)]
    specs: Vec<(String, String)>,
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

/// An alias, so that clap takes the list as one value.
type Sizes = Vec<u32>;

fn sizes(text: &str) -> Result<Sizes, String> {
    let sizes = text.split([',', 'x']).map(whole_number).collect::<Result<Sizes, _>>()?;
    if sizes.len() <= 3 { Ok(sizes) } else { Err("there are at most three dimensions".into()) }
}

fn pair(text: &str) -> Result<(String, String), String> {
    text.split_once('=').map(|(left, right)| (left.into(), right.into())).ok_or("it has no '='".into())
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn refused(message: impl Into<String>) -> Error {
    Error::placeless(refusal(message))
}

pub fn main(args: Args, flags: &Flags) -> Result {
    let program = args.program(flags)?;
    super::print(program.warnings());
    let kernel = choose_kernel(program.reflection(), args.kernel.as_deref())?;
    let shape: Vec<_> = args.global.iter().flatten().rev().map(|&size| size as usize).collect();
    let mut given = read_arguments(&args.args, kernel, &shape)?;
    let plan = args.wanted.plan(kernel, &given)?;

    let mut launch = given.iter_mut().map(Given::lend).fold(args.launch(&kernel.name), Launch::arg);
    for (name, value) in &args.specs {
        let (id, bits) = specialisation(program.reflection(), name, value)?;
        launch = launch.spec(id, bits);
    }
    let trace = args.trace.as_ref().map(|id| [0, 1, 2].map(|axis| id.get(axis).copied().unwrap_or(0)));
    let outcome = with_progress(|progress| program.watch(launch, Watch { trace, profile: args.profile, progress }))?;
    output::write("-".as_ref(), outcome.printed())?;
    output::print(&outcome.observations)?;
    super::print(&Error::if_any(outcome.diagnostics.clone())?);
    plan.deliver(kernel, &given, &shape)?;
    output::print(&results::summary(kernel, &outcome))
}

impl Args {
    fn launch<'a>(&self, kernel: &'a str) -> Launch<'a> {
        let mut launch = Launch::new(kernel, self.global.as_deref().unwrap_or(&[1]));
        launch.local = self.local.clone();
        launch.offset(self.offset.as_deref().unwrap_or_default()).repeat(self.repeat.unwrap_or(0))
    }

    fn program(&self, flags: &Flags) -> Result<Program> {
        let is_host = self.side.as_deref() == Some("host");
        let mut options = if is_host { flags.for_host().options()? } else { flags.options()? };
        let is_watched = self.trace.is_some() || self.profile;
        let mut place = self.place.clone();
        if is_watched || options.profile.api == Api::Host {
            place.require_interpreter("--trace, --profile and --side host")?;
        } else if self.repeat.is_some() {
            place.require_vulkan("--repeat")?;
        }
        let source = Source::read(&self.file)?;
        if self.trace.is_some() && source.format() != Format::Spirv {
            place.stage.get_or_insert(Stage::Cl);
        }
        options.debug_info |= is_watched;
        place::fix_group_size(&mut options, &self.launch(""));
        place.open()?.program(options, &source)
    }
}

fn choose_kernel<'r>(record: &'r Reflection, name: Option<&str>) -> Result<&'r Kernel> {
    match (name, &record.kernels[..]) {
        (None, [only]) => Ok(only),
        (None, all @ [_, ..]) => {
            let names: Vec<_> = all.iter().map(|kernel| kernel.name.as_str()).collect();
            Err(Error::usage(format!("choose a kernel with --kernel: {}", names.join(", "))))
        }
        (name, _) => record.entry(name.unwrap_or_default()).map_err(Error::placeless),
    }
}

fn read_arguments(texts: &[String], kernel: &Kernel, shape: &[usize]) -> Result<Vec<Given>> {
    kernel.check_argument_count(texts.len()).map_err(Error::placeless)?;
    let read = |(index, (text, parameter)): (usize, (&String, &crate::reflection::Argument))| {
        Given::parse(text, parameter, shape).map_err(|why| {
            let help = format!("'{}' is {}", parameter.name, parameter.expectation());
            Error::placeless(refusal(format!("argument {index}, '{text}': {why}")).help(help))
        })
    };
    texts.iter().zip(&kernel.args).enumerate().map(read).collect()
}

/// The id and bits of one `--spec`.
fn specialisation(record: &Reflection, name: &str, value: &str) -> Result<(u32, u64)> {
    let constant = record.spec_constants.iter().find(|known| known.name == name || name.parse() == Ok(known.id));
    let constant = constant.ok_or_else(|| refused(format!("the source names no specialisation constant '{name}'")))?;
    let element = Element::named(&constant.type_name).or(Element::named("uint")).expect("a type");
    let digits = ["false", "true"].into_iter().position(|word| word == value).map_or(value, |bit| ["0", "1"][bit]);
    let bytes = element.scalar.parse(digits).and_then(|number| element.pack(1, |_| number));
    let bytes = bytes.map_err(|why| refused(format!("--spec {name}: {why}")))?;
    Ok((constant.id, bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))))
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
