//! `--verify-by-running`: interprets one launch after every pass, and names the first pass that changes what it leaves.
//! Each run is compared with the one before, so the rounding of inexact passes does not add up.

use super::Tool;
use crate::Error;
use crate::launch::LaunchArgs;
use crate::launch::argument::Given;
use crate::launch::array::Array;
use crate::launch::element::{Class, Number};
use crate::reflection::Reflection;
use aclspv_backend as backend;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_interp::Settings;
use aclspv_ir::manager::{Observer, Pipeline, Step};
use aclspv_ir::{Context, Module, PassContext};
use clap::Parser;

/// How far an inexact pass may move a float, relative to the larger of its size and 1.
const TOLERANCE: f64 = 1e-3;
/// The interpreter's code for an operation that it has no meaning for.
const UNKNOWN_OPERATION: &str = "unimplemented-opcode";
const RACE: &str = "data-race";
/// Where memory has no bytes, this pass reads a whole word for one. A neighbour may write the word's other bytes
/// meanwhile, which does no harm but looks like a race.
const WIDENS_READS: &str = "lower-pointers";

#[derive(Parser)]
#[command(name = "--verify-by-running", no_binary_name = true, disable_help_flag = true)]
struct Args {
    #[command(flatten)]
    launch: LaunchArgs,
    #[arg(long)]
    max_steps: Option<u64>,
}

/// All that a run leaves.
struct Effects {
    /// By the names of their parameters.
    arguments: Vec<(String, Given)>,
    /// Sorted, since the order of invocations is open.
    printed: Vec<String>,
    returned: Vec<u64>,
}

pub struct Runner {
    args: Args,
    /// The record of the first stage that runs. Later stages have no parameters to describe.
    record: Option<Reflection>,
    earlier: Option<Effects>,
    ignores_races: bool,
}

impl Runner {
    /// `launch` holds options of `aclspv run`.
    pub fn new(launch: &str) -> crate::Result<Runner> {
        let refuse = |why: &str| Error::usage(format!("in the launch '{launch}': {why}"));
        let words = shlex::split(launch).ok_or_else(|| refuse("a quote is not closed"))?;
        let args = Args::try_parse_from(words).map_err(|error| {
            refuse(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "))
        })?;
        args.launch.note_files();
        Ok(Runner { args, record: None, earlier: None, ignores_races: false })
    }

    fn run(&mut self, pass: &mut PassContext, module: &Module) -> Result<Effects> {
        if !aclspv_dialects::spirv::is_stage_of(module) {
            aclspv_interp::preflight(pass.cx, module)?;
            let record =
                self.record.take().map_or_else(|| aclspv_passes::describe(pass.cx, module, pass.options), Ok)?;
            let effects = self.interpret(pass, module, &record);
            self.record = Some(record);
            return effects;
        }
        let words = backend::write(pass.cx, module, pass.options)?;
        backend::validate(&words, module, pass.options)?;
        let module = backend::read(pass.cx, &words)?;
        self.interpret(pass, &module, &backend::reflection(&words)?)
    }

    fn interpret(&self, pass: &mut PassContext, module: &Module, record: &Reflection) -> Result<Effects> {
        let (kernel, mut given) = self.args.launch.arguments(record).map_err(Error::into_placeless)?;
        let launch = self.args.launch.launch(record, kernel, &mut given).map_err(Error::into_placeless)?;
        // One thread keeps atomics in one order. Invocations run in step, which hides a lost barrier from all but the checks.
        let mut settings = Settings { threads: 1, check: true, ..Settings::default() };
        settings.max_steps = self.args.max_steps.unwrap_or(settings.max_steps);
        let outcome = launch.interpret((pass.cx, module), record, &settings)?;
        let counts = |fault: &&Diagnostic| fault.is_error() && !(self.ignores_races && fault.code == RACE);
        if let Some(fault) = outcome.diagnostics.iter().find(counts) {
            return Err(fault.clone());
        }
        let mut printed: Vec<_> = String::from_utf8_lossy(&outcome.printed).lines().map(String::from).collect();
        printed.sort();
        let arguments = kernel.args.iter().map(|parameter| parameter.name.clone()).zip(given).collect();
        Ok(Effects { arguments, printed, returned: outcome.results })
    }

    fn run_first(&mut self, pass: &mut PassContext, module: &Module) -> Result<()> {
        match self.run(pass, module) {
            Ok(effects) => self.earlier = Some(effects),
            Err(fault) if fault.code == UNKNOWN_OPERATION => {}
            Err(fault) => return Err(fault.help("--verify-by-running needs a launch whose result is defined")),
        }
        Ok(())
    }
}

impl Observer for Runner {
    fn after(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        if self.earlier.is_none() {
            return self.run_first(pass, module);
        }
        let blame = Diagnostic::error("miscompile", Loc::UNKNOWN, format!("the pass '{step}' changed the result"));
        let later = match self.run(pass, module) {
            Ok(effects) => effects,
            Err(fault) if fault.code == UNKNOWN_OPERATION => {
                let message = format!("the pass '{step}' is checked only with the next: {}", fault.message);
                pass.diagnostics.push(Diagnostic::warning("unchecked-pass", fault.loc, message));
                return Ok(());
            }
            Err(fault) if fault.code == RACE && step.def.name == WIDENS_READS => {
                let message = format!("races are not looked for from '{step}' on, since bytes now share words");
                pass.diagnostics.push(Diagnostic::warning("unchecked-pass", fault.loc, message));
                self.ignores_races = true;
                return self.after(step, pass, module);
            }
            Err(fault) => return Err(blame.note(fault.loc, format!("the run now fails: {}", fault.message))),
        };
        let difference = self.earlier.as_ref().and_then(|earlier| earlier.difference(&later, step.def.inexact));
        self.earlier = Some(later);
        difference.map_or(Ok(()), |difference| Err(blame.help(difference)))
    }
}

impl Tool for Runner {
    fn start(&mut self, _: &Pipeline, pass: &mut PassContext, module: &Module) -> Result<()> {
        self.run_first(pass, module)
    }

    fn finish(&mut self, _: &Context) -> crate::Result {
        let message = "--verify-by-running checked nothing: the interpreter can run no stage of this pipeline";
        self.earlier.as_ref().map(drop).ok_or_else(|| Error::new("unchecked-pass", message))
    }
}

impl Effects {
    fn difference(&self, later: &Effects, is_inexact: bool) -> Option<String> {
        let in_argument = |((name, before), (_, after)): (&(String, Given), &(String, Given))| {
            first_difference(name, before.array()?, after.array()?, is_inexact)
        };
        let in_text = (self.printed != later.printed && !is_inexact).then(|| "it prints another text".into());
        let in_result = (self.returned != later.returned && !is_inexact).then(|| "it returns another value".into());
        self.arguments.iter().zip(&later.arguments).find_map(in_argument).or(in_text).or(in_result)
    }
}

fn first_difference(name: &str, before: &Array, after: &Array, is_inexact: bool) -> Option<String> {
    let (element, scalar) = (before.element, before.element.scalar);
    let agree = |before: Number, after: Number| {
        let (before_float, after_float) = (before.to_f64(), after.to_f64());
        match scalar.class {
            Class::Float if before_float.is_nan() => after_float.is_nan(),
            Class::Float if is_inexact && before_float.is_finite() => {
                (before_float - after_float).abs() <= TOLERANCE * before_float.abs().max(1.0)
            }
            Class::Float => before_float.to_bits() == after_float.to_bits(),
            _ => before == after,
        }
    };
    let mut pairs = element.unpack(&before.bytes).zip(element.unpack(&after.bytes)).enumerate();
    let (at, (was, is)) = pairs.find(|&(_, (was, is))| !agree(was, is))?;
    let lane = if element.lanes > 1 { format!(".s{:x}", at % element.lanes) } else { String::new() };
    Some(format!("{name}[{}]{lane} was {}, and is now {}", at / element.lanes, scalar.show(was), scalar.show(is)))
}
