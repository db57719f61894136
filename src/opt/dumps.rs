//! The flags that watch a pipeline, which `aclspv compile` and `aclspv-opt` share. mlir-opt's spellings work too.

use super::printing::{self, Printer};
use super::timing::{Statistics, Timings};
use super::verifying::Verifier;
use super::{Tool, report};
use crate::error::USAGE;
use crate::session::Session;
use crate::{Error, Result};
use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::manager::{Observer, Pipeline};
use aclspv_ir::{Module, PassContext};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt;

/// Holds a filter such as `info` or `aclspv_passes=trace`.
const LOG_VARIABLE: &str = "ACLSPV_LOG";

#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Watching the passes")]
pub struct Dumps {
    #[command(flatten)]
    pub(super) printing: printing::Args,
    /// Verify the IR after each pass [default in aclspv-opt]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(super) verify_each: Option<bool>,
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
    pub(super) fn verifying_each() -> Dumps {
        Dumps { verify_each: Some(true), ..Dumps::default() }
    }

    fn tools(self) -> Vec<Box<dyn Tool>> {
        fn boxed(tool: Option<impl Tool + 'static>) -> Option<Box<dyn Tool>> {
            tool.map(|tool| Box::new(tool) as _)
        }
        let tools = [
            boxed(self.dump_pass_pipeline.then_some(PipelinePrinter)),
            boxed(self.verify_each.unwrap_or_default().then_some(Verifier)),
            boxed(Printer::new(self.printing)),
            boxed(self.pass_statistics.then(Statistics::default)),
        ];
        tools.into_iter().flatten().collect()
    }
}

impl Session {
    /// Does `work` with the tools that `dumps` asks for. They report even if it fails.
    pub fn with_dumps<T>(&mut self, dumps: Dumps, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        start_logging()?;
        for name in dumps.printing.pass_names() {
            let passes = self.registry().passes.into_iter().map(|pass| pass.name);
            if !passes.clone().any(|known| known == name) {
                let error = Diagnostic::error(USAGE, Loc::UNKNOWN, format!("unknown pass '{name}'"));
                return Err(Error::placeless(error.suggest(name, passes)));
            }
        }
        self.tooling.timings = dumps.timing.then(Timings::starting_now);
        self.tooling.tools = dumps.tools();
        let outcome = work(self);
        self.tooling.timings.take().inspect(|timings| report(&timings.table()));
        let finished = self.tooling.tools.drain(..).try_for_each(|mut tool| tool.finish(&self.cx));
        outcome.and_then(|value| finished.map(|()| value))
    }
}

fn start_logging() -> Result {
    let Ok(filter) = std::env::var(LOG_VARIABLE) else { return Ok(()) };
    let filter: Targets = filter.parse().map_err(|error| Error::usage(format!("{LOG_VARIABLE}: {error}")))?;
    let format = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_span_events(FmtSpan::CLOSE);
    let format = format.with_timer(tracing_subscriber::fmt::time::uptime());
    // A program that embeds the compiler may have a subscriber of its own, which then stays.
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(format).with(filter));
    Ok(())
}

struct PipelinePrinter;

impl Observer for PipelinePrinter {}

impl Tool for PipelinePrinter {
    fn start(&mut self, pipeline: &Pipeline, _: &mut PassContext, _: &Module) -> Result<(), Diagnostic> {
        report(&format!("{pipeline}\n"));
        Ok(())
    }
}
