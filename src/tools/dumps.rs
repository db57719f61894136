//! The flags that watch a pipeline, which `aclspv compile` and `aclspv-opt` share. mlir-opt's spellings work too.

use super::page::Page;
use super::printing::{self, Printer};
use super::reproducer::{Replay, Reproducer};
use super::running::Runner;
use super::timing::{Statistics, Timings};
use super::verifying::Verifier;
use super::{Tool, report};
use crate::error::USAGE;
use crate::flags::Flags;
use crate::session::Session;
use crate::{Error, Result};
use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::manager::{Observer, Pipeline};
use aclspv_ir::{Module, PassContext};
use std::path::PathBuf;

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Watching the passes")]
pub struct Dumps {
    #[command(flatten)]
    pub printing: printing::Args,
    /// Verify the IR after each pass [default in aclspv-opt]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub verify_each: Option<bool>,
    /// Interpret a launch after each pass, and name the first that changes its result.
    /// LAUNCH is as for `aclspv run`: '--global 8 --arg range'
    #[arg(long, value_name = "LAUNCH", allow_hyphen_values = true)]
    pub verify_by_running: Option<String>,
    /// If a pass fails, leave its input here, for `aclspv-opt --run-reproducer`
    #[arg(long, alias = "mlir-pass-pipeline-crash-reproducer", value_name = "FILE")]
    reproducer: Option<PathBuf>,
    /// Write a page with the source and every stage side by side
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the pipeline, as text that --pass-pipeline takes
    #[arg(long)]
    dump_pass_pipeline: bool,
    /// Print how long each pass took
    #[arg(long, alias = "mlir-timing")]
    timing: bool,
    /// Print what each pass counted
    #[arg(long, alias = "mlir-pass-statistics")]
    pass_statistics: bool,
}

impl Dumps {
    pub fn verifying(launch: Option<String>) -> Dumps {
        Dumps { verify_each: Some(true), verify_by_running: launch, ..Dumps::default() }
    }

    /// All that a reproducer needs but its pipeline.
    pub fn replay(&self, flags: &Flags) -> Replay {
        let flags = shlex::try_join(flags.words().iter().map(String::as_str)).unwrap_or_default();
        Replay { pipeline: String::new(), flags, launch: self.verify_by_running.clone() }
    }

    fn tools(self, flags: &Flags) -> Result<Vec<Box<dyn Tool>>> {
        fn boxed(tool: Option<impl Tool + 'static>) -> Option<Box<dyn Tool>> {
            tool.map(|tool| Box::new(tool) as _)
        }
        let tools = [
            boxed(self.dump_pass_pipeline.then_some(PipelinePrinter)),
            boxed(self.reproducer.clone().map(|path| Reproducer::new(path, self.replay(flags)))),
            boxed(self.verify_by_running.as_deref().map(Runner::new).transpose()?),
            boxed(self.verify_each.unwrap_or(self.verify_by_running.is_some()).then_some(Verifier)),
            boxed(self.html.map(Page::new)),
            boxed(Printer::new(self.printing)),
            boxed(self.pass_statistics.then(Statistics::default)),
            boxed(self.timing.then(Timings::starting_now)),
        ];
        Ok(tools.into_iter().flatten().collect())
    }

    /// Does `work` with the tools that these flags ask for. They report even if it fails.
    pub fn watch<T>(
        self,
        session: &mut Session,
        flags: &Flags,
        work: impl FnOnce(&mut Session) -> Result<T>,
    ) -> Result<T> {
        for name in self.printing.pass_names() {
            let passes = session.registry().passes.into_iter().map(|pass| pass.name);
            if !passes.clone().any(|known| known == name) {
                let error = Diagnostic::error(USAGE, Loc::UNKNOWN, format!("unknown pass '{name}'"));
                return Err(Error::placeless(error.suggest(name, passes)));
            }
        }
        session.tooling.tools = self.tools(flags)?;
        let outcome = work(session);
        let finished: Vec<_> = session.tooling.tools.drain(..).map(|mut tool| tool.finish(&session.cx)).collect();
        outcome.and_then(|value| finished.into_iter().collect::<Result>().map(|()| value))
    }
}

struct PipelinePrinter;

impl Observer for PipelinePrinter {}

impl Tool for PipelinePrinter {
    fn start(&mut self, pipeline: &Pipeline, _: &mut PassContext, _: &Module) -> Result<(), Diagnostic> {
        report(&format!("{pipeline}\n"));
        Ok(())
    }
}
