//! Decides where a run stops, and serves the editor's requests until it is to go on.

use super::breakpoints::Breakpoints;
use super::client::Client;
use super::inspect::{self, Handles, item_of, thread_of};
use crate::Diagnostic;
use aclspv_interp::debug::{Debugger, Line, Paused};
use emmy_dap_types::events::{Event, StoppedEventBody};
use emmy_dap_types::requests::{Command, Request};
use emmy_dap_types::responses::*;
use emmy_dap_types::types::{
    Capabilities, ExceptionBreakpointsFilter, OutputEventCategory, StoppedEventReason, Thread,
};

const FAULTS: &str = "faults";

pub struct Session {
    pub client: Client,
    /// The request to launch, until it has been answered.
    pub launching: Option<i64>,
    /// The numbers that the editor gives the first line and the first column.
    firsts: [i64; 2],
    breakpoints: Breakpoints,
    stops_at_faults: bool,
    /// The editor wants it run without any stop.
    is_undebugged: bool,
    goal: Goal,
    stop: Option<Stop>,
}

/// Where the run is to stop next, besides at breakpoints and faults.
enum Goal {
    End,
    /// At the next line of any work-item, for this reason.
    Anywhere(StoppedEventReason),
    /// At the next line of one work-item that is at most this many calls deep. If it ends first, in the next group.
    Step {
        group: u64,
        item: usize,
        depth: usize,
    },
}

struct Stop {
    item: usize,
    fault: Option<Diagnostic>,
    handles: Handles,
}

fn capabilities() -> Capabilities {
    let (filter, label) = (FAULTS.into(), "Faults that the checks find".into());
    let faults = ExceptionBreakpointsFilter { filter, label, default: Some(true), ..Default::default() };
    Capabilities {
        supports_configuration_done_request: Some(true),
        supports_conditional_breakpoints: Some(true),
        supports_hit_conditional_breakpoints: Some(true),
        supports_log_points: Some(true),
        supports_evaluate_for_hovers: Some(true),
        supports_exception_info_request: Some(true),
        exception_breakpoint_filters: Some(vec![faults]),
        ..Default::default()
    }
}

impl Session {
    pub fn new(client: Client) -> Session {
        Session {
            client,
            launching: None,
            firsts: [1, 1],
            breakpoints: Breakpoints::default(),
            stops_at_faults: true,
            is_undebugged: false,
            goal: Goal::End,
            stop: None,
        }
    }

    pub fn prepare(&mut self, stops_on_entry: bool, is_undebugged: bool) {
        self.goal = if stops_on_entry { Goal::Anywhere(StoppedEventReason::Entry) } else { Goal::End };
        self.is_undebugged = is_undebugged;
    }

    /// There is no `run` before the kernel starts and after it ends.
    pub fn serve(&mut self, Request { seq, command }: Request, run: Option<&Paused>) {
        let is_last = matches!(command, Command::Disconnect(_));
        let answer = self.answer(command, run);
        self.client.respond(seq, answer);
        if is_last {
            std::process::exit(0);
        }
    }

    fn answer(&mut self, command: Command, run: Option<&Paused>) -> Result<ResponseBody, String> {
        Ok(match command {
            Command::Initialize(client) => {
                self.firsts =
                    [client.lines_start_at1, client.columns_start_at1].map(|is_1| is_1.unwrap_or(true).into());
                ResponseBody::Initialize(capabilities())
            }
            Command::SetBreakpoints(asked) => {
                let (path, wanted) = (asked.source.path.unwrap_or_default(), asked.breakpoints.unwrap_or_default());
                let breakpoints = self.breakpoints.replace(&path, wanted, self.firsts[0]);
                ResponseBody::SetBreakpoints(SetBreakpointsResponse { breakpoints })
            }
            Command::SetExceptionBreakpoints(asked) => {
                self.stops_at_faults = asked.filters.iter().any(|filter| filter == FAULTS);
                ResponseBody::SetExceptionBreakpoints(Default::default())
            }
            Command::ConfigurationDone => ResponseBody::ConfigurationDone,
            Command::Disconnect(_) => ResponseBody::Disconnect,
            Command::Threads => {
                let waiting = || vec![Thread { id: thread_of(0), name: "work-items".into() }];
                ResponseBody::Threads(ThreadsResponse { threads: run.map_or_else(waiting, inspect::threads) })
            }
            Command::Pause(_) => {
                self.goal = Goal::Anywhere(StoppedEventReason::Pause);
                ResponseBody::Pause
            }
            command => return self.answer_stopped(command, run.ok_or("no kernel is running")?),
        })
    }

    fn answer_stopped(&mut self, command: Command, run: &Paused) -> Result<ResponseBody, String> {
        let Stop { item, fault, handles } = self.stop.as_mut().ok_or("the kernel has not stopped")?;
        let step = |thread: i64, depth: fn(usize) -> usize| {
            item_of(run, thread).map(|item| Goal::Step { group: run.group(), item, depth: depth(run.depth(item)) })
        };
        let (goal, response) = match command {
            Command::StackTrace(asked) => return handles.stack(run, &asked, self.firsts).map(ResponseBody::StackTrace),
            Command::Scopes(asked) => {
                return Ok(ResponseBody::Scopes(ScopesResponse { scopes: handles.scopes(asked.frame_id)? }));
            }
            Command::Variables(asked) => {
                return Ok(ResponseBody::Variables(VariablesResponse { variables: handles.variables(run, &asked)? }));
            }
            Command::Evaluate(asked) => return handles.evaluate(run, *item, &asked).map(ResponseBody::Evaluate),
            Command::ExceptionInfo(_) => {
                let fault = fault.as_ref().ok_or("the kernel has not stopped at a fault")?;
                let (exception_id, description) = (fault.code.clone(), Some(fault.to_string()));
                return Ok(ResponseBody::ExceptionInfo(ExceptionInfoResponse {
                    exception_id,
                    description,
                    ..Default::default()
                }));
            }
            Command::Continue(_) => {
                (Goal::End, ResponseBody::Continue(ContinueResponse { all_threads_continued: Some(true) }))
            }
            Command::Next(asked) => (step(asked.thread_id, |depth| depth)?, ResponseBody::Next),
            Command::StepIn(asked) => (step(asked.thread_id, |_| usize::MAX)?, ResponseBody::StepIn),
            Command::StepOut(asked) => (step(asked.thread_id, |depth| depth.saturating_sub(1))?, ResponseBody::StepOut),
            _ => return Err("aclspv does not support this request".into()),
        };
        (self.goal, self.stop) = (goal, None);
        Ok(response)
    }

    /// Returns when the editor has said how to go on.
    fn halt(
        &mut self,
        run: &Paused,
        item: usize,
        reason: StoppedEventReason,
        hit: Option<i64>,
        fault: Option<Diagnostic>,
    ) {
        self.client.send(Event::Stopped(StoppedEventBody {
            reason,
            description: None,
            thread_id: Some(thread_of(item)),
            preserve_focus_hint: None,
            text: fault.as_ref().map(|fault| fault.message.clone()),
            all_threads_stopped: Some(true),
            hit_breakpoint_ids: hit.map(|id| vec![id]),
        }));
        self.stop = Some(Stop { item, fault, handles: Handles::default() });
        while self.stop.is_some() {
            self.serve(self.client.next(), Some(run));
        }
    }
}

impl Debugger for Session {
    /// Only now is it known which lines have code, so only now is the editor asked for its breakpoints.
    fn start(&mut self, lines: &[Line]) {
        let Some(launch) = self.launching.take() else { return };
        self.breakpoints = Breakpoints::new(lines);
        self.client.respond(launch, Ok(ResponseBody::Launch));
        self.client.send(Event::Initialized);
        loop {
            let request = self.client.next();
            let is_done = matches!(request.command, Command::ConfigurationDone);
            self.serve(request, None);
            if is_done {
                break;
            }
        }
    }

    fn at_line(&mut self, run: &Paused, line: usize) {
        while let Some(request) = self.client.poll() {
            self.serve(request, Some(run));
        }
        let Some(first) = run.active_items().next().filter(|_| !self.is_undebugged) else { return };
        let mut log = String::new();
        let hit = self.breakpoints.arrive(run, line, &mut log);
        self.client.print(OutputEventCategory::Console, log);
        let (item, reason) = match (&self.goal, &hit) {
            (&Goal::Step { group, item, depth }, _)
                if group == run.group() && run.active_items().any(|it| it == item) && run.depth(item) <= depth =>
            {
                (item, StoppedEventReason::Step)
            }
            (_, Some(hit)) => (hit.item, StoppedEventReason::Breakpoint),
            (&Goal::Step { group, .. }, _) if group != run.group() => (first, StoppedEventReason::Step),
            (Goal::Anywhere(reason), _) => (first, reason.clone()),
            _ => return,
        };
        self.halt(run, item, reason, hit.map(|hit| hit.id), None);
    }

    fn at_fault(&mut self, run: &Paused, item: usize, fault: Diagnostic) {
        if self.stops_at_faults && !self.is_undebugged {
            self.halt(run, item, StoppedEventReason::Exception, None, Some(fault));
        }
    }
}
