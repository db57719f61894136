//! A reproducer is IR text with its pipeline, flags and launch in comments, as a pass test has them.
//! It is written before each pass and removed after the last, so it outlives even a crash or a hang.

use super::Directive;
use super::Tool;
use crate::output;
use aclspv_common::diagnostic::Result;
use aclspv_ir::manager::{Observer, Pipeline, Step};
use aclspv_ir::text::{self, Style};
use aclspv_ir::{Context, Module, PassContext};
use std::path::PathBuf;

/// How to run some IR again.
#[derive(Clone, Default)]
pub struct Replay {
    pub pipeline: String,
    /// Quoted as in a shell.
    pub flags: String,
    pub launch: Option<String>,
}

impl Replay {
    pub fn read(text: &str) -> Option<Replay> {
        let find = |name| Directive::all(text).find(|found| found.name == name).map(|found| found.text.to_owned());
        Some(Replay { pipeline: find("RUN")?, flags: find("FLAGS").unwrap_or_default(), launch: find("LAUNCH") })
    }

    pub fn with_module(&self, cx: &Context, module: &Module, style: Style) -> String {
        let flags = Some(&self.flags).filter(|flags| !flags.is_empty());
        let lines = [("RUN", Some(&self.pipeline)), ("FLAGS", flags), ("LAUNCH", self.launch.as_ref())];
        let line =
            |(name, text): (_, Option<&String>)| Some(format!("// {name}: {}\n", text?.replace(['\n', '\r'], " ")));
        lines.into_iter().filter_map(line).collect::<String>() + &text::print_with(cx, module, style)
    }
}

pub struct Reproducer {
    path: PathBuf,
    replay: Replay,
    /// Whether the file is there for a pass that succeeded.
    is_stale: bool,
}

impl Reproducer {
    pub fn new(path: PathBuf, replay: Replay) -> Reproducer {
        Reproducer { path, replay, is_stale: false }
    }
}

impl Observer for Reproducer {
    fn before(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        self.replay.pipeline = Pipeline { steps: vec![step.clone()] }.to_string();
        self.is_stale = true;
        let text = self.replay.with_module(pass.cx, module, Style { locations: true });
        output::write(&self.path, text.as_bytes()).map_err(crate::Error::into_placeless)
    }
}

impl Tool for Reproducer {
    fn failed(&mut self, _: &Step, pass: &mut PassContext, _: &Module) {
        if std::mem::take(&mut self.is_stale)
            && let Some(error) = pass.diagnostics.pop()
        {
            let help = format!("to replay: aclspv-opt --run-reproducer {}", self.path.display());
            pass.diagnostics.push(error.help(help));
        }
    }

    fn finish(&mut self, _: &Context) -> crate::Result {
        if self.is_stale && self.path.is_file() {
            output::remove(&self.path)?;
        }
        Ok(())
    }
}
