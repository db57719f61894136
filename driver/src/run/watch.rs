//! A run that is traced, profiled, debugged or shown with its progress. The commands and Python use it.

use super::program::Code;
use super::{Launch, Outcome, Program};
use crate::Result;
use aclspv_common::{Loc, Sources};
use aclspv_interp::debug::Debugger;
use aclspv_interp::scrutiny::BufferUse;
use aclspv_interp::{LineCost, Progress, Settings, Visit};
use serde_json::{Value, json};
use std::sync::Mutex;

/// The ways to look inside a run of the interpreter.
#[derive(Clone, Copy, Default)]
pub struct Watch<'a> {
    /// The global id of the work-item to trace.
    pub trace: Option<[u32; 3]>,
    pub profile: bool,
    pub progress: Option<Progress<'a>>,
    /// What the checks are to assume of each argument.
    pub buffers: &'a [BufferUse],
    pub debugger: Option<&'a Mutex<dyn Debugger>>,
    pub cancellation: Option<&'a std::sync::atomic::AtomicBool>,
    /// The observations are JSON, and not text for people.
    pub is_json: bool,
}

impl Program {
    /// Fails only if the launch is refused. The faults of a run are among the diagnostics of its outcome.
    #[doc(hidden)]
    pub fn watch(&self, launch: Launch, watch: Watch) -> Result<Outcome> {
        let Watch { trace, profile, progress, buffers, debugger, cancellation, is_json } = watch;
        self.with_loan(launch, |queue, command, dispatch| {
            let Code::Interpreted(interpreted) = &self.code else {
                return Ok(Outcome::of(queue.run(command, Vec::new()).wait()));
            };
            let settings =
                Settings { trace, profile, progress, buffers, debugger, cancellation, ..interpreted.settings() };
            let (found, sources) = (interpreted.run(dispatch, &settings), interpreted.sources());
            let observations = if is_json { as_json(&found, sources) } else { as_text(&found, sources) };
            Ok(Outcome { observations, ..Outcome::of_interpreter(found, interpreted) })
        })
    }
}

fn as_text(found: &aclspv_interp::Outcome, sources: &Sources) -> String {
    let profile = if found.profile.is_empty() { String::new() } else { found.render_profile(sources) };
    found.render_trace(sources) + &profile
}

/// The keys are the fields of Python's `Visit` and `LineCost`.
fn as_json(found: &aclspv_interp::Outcome, sources: &Sources) -> String {
    let on_line = |loc: Loc, mut fields: Value| {
        let at = sources.position(loc);
        let (file, line, text) = at.map_or(("", 0, ""), |at| (at.file, at.line, at.text.unwrap_or_default()));
        (fields["file"], fields["line"], fields["text"]) = (file.into(), line.into(), text.trim().into());
        fields
    };
    let visit = |visit: &Visit| on_line(visit.loc, json!({"assignments": visit.assignments}));
    let cost = |cost: &LineCost| {
        let fields = json!({
            "instructions": cost.instructions,
            "global_bytes_read": cost.global_bytes[0],
            "global_bytes_written": cost.global_bytes[1],
            "local_bytes_read": cost.local_bytes[0],
            "local_bytes_written": cost.local_bytes[1],
            "sectors": cost.sectors.taken,
            "least_sectors": cost.sectors.least,
            "bank_passes": cost.bank_passes.taken,
            "least_bank_passes": cost.bank_passes.least,
        });
        on_line(cost.loc, fields)
    };
    let trace: Vec<Value> = found.trace.iter().map(visit).collect();
    let profile: Vec<Value> = found.profile.iter().map(cost).collect();
    json!({"trace": trace, "profile": profile}).to_string()
}
