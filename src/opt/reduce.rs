//! `--reduce`: shrinks a pipeline and its input while they fail in the same way.
//! Each attempt runs in a process of its own, so a crash or a hang is a failure like any other.

use crate::libraries;
use crate::session::Session;
use crate::terminal::report;
use crate::tools::Replay;
use crate::{Error, Result};
use aclspv_ir::manager::Pipeline;
use aclspv_ir::text::Style;
use aclspv_ir::{Body, Context, Module, Name, Op, Place, Traits, Values, verify};
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

/// An attempt that takes longer counts as a hang.
const PATIENCE: Duration = Duration::from_secs(20);

/// The text of a small reproducer.
pub fn reduce(session: &mut Session, mut module: Module, mut replay: Replay) -> Result<String> {
    // The passes before the one that fails are simply run.
    for step in session.pipeline(&replay.pipeline)?.steps {
        let single = Pipeline { steps: vec![step] };
        replay.pipeline = single.to_string();
        let Some(failure) = attempt(&replay.with_module(&session.cx, &module, Style::default()))? else {
            session.run_pipeline(&mut module, &single)?;
            continue;
        };
        let (before, mut reducer) = (size(&module), Reducer { cx: &session.cx, replay, failure, module });
        reducer.shrink()?;
        report(&format!("reduced from {before} operations to {}\n", size(&reducer.module)));
        return Ok(reducer.replay.with_module(reducer.cx, &reducer.module, Style::default()));
    }
    Err(Error::new("nothing-to-reduce", "the pipeline does not fail on this input, so there is nothing to reduce"))
}

fn size(module: &Module) -> usize {
    module.items.values().map(|item| 1 + item.body.walk().len()).sum()
}

struct Reducer<'a> {
    cx: &'a Context,
    replay: Replay,
    failure: String,
    module: Module,
}

/// Changes an operation, if it is of a kind that the edit is for.
type Edit = fn(&mut Body, Op);

impl Reducer<'_> {
    fn shrink(&mut self) -> Result {
        loop {
            let before = size(&self.module);
            let names: Vec<Name> = self.module.items.keys().cloned().collect();
            self.try_in_runs(&names, |module, name| drop(module.items.shift_remove(name)))?;
            for edit in [replace_by_zero as Edit, replace_by_operand, unwrap_region::<0>, unwrap_region::<1>] {
                let items = self.module.items.values().enumerate();
                let ops: Vec<_> =
                    items.flat_map(|(at, item)| item.body.walk().into_iter().map(move |op| (at, op))).collect();
                self.try_in_runs(&ops, |module, &(at, op)| {
                    let body = &mut module.items[at].body;
                    if !body.is_erased(op) && !body.is(op, Traits::TERMINATOR) {
                        edit(body, op);
                    }
                })?;
            }
            if size(&self.module) == before {
                return Ok(());
            }
        }
    }

    /// Applies `change` to ever shorter runs of `targets`, and keeps each result that is smaller and still fails.
    fn try_in_runs<T>(&mut self, targets: &[T], change: impl Fn(&mut Module, &T)) -> Result {
        let lengths = std::iter::successors(Some(targets.len().max(1)), |&length| (length > 1).then_some(length / 2));
        for run in lengths.flat_map(|length| targets.rchunks(length)) {
            let mut candidate = self.module.clone();
            run.iter().for_each(|target| change(&mut candidate, target));
            if size(&candidate) >= size(&self.module) || verify(self.cx, &candidate).is_err() {
                continue;
            }
            let failure = attempt(&self.replay.with_module(self.cx, &candidate, Style::default()))?;
            if failure.as_ref() == Some(&self.failure) {
                self.module = candidate;
            }
        }
        Ok(())
    }
}

fn replace_by_zero(body: &mut Body, op: Op) {
    let zeros: Values = body.types(body.results(op)).into_iter().map(|ty| body.constant(ty, 0)).collect();
    body.replace(op, &zeros);
}

fn replace_by_operand(body: &mut Body, op: Op) {
    let alike = |&result| body.operands(op).iter().copied().find(|&operand| body.ty(operand) == body.ty(result));
    if let Some(operands) = body.results(op).iter().map(alike).collect::<Option<Values>>().filter(|all| !all.is_empty())
    {
        body.replace(op, &operands);
    }
}

/// Replaces an `if` or a loop by the operations of one of its regions, unless one of those exits from the region early.
fn unwrap_region<const INDEX: usize>(body: &mut Body, op: Op) {
    let Some(&[block]) = body.regions(op).get(INDEX).map(|&region| body.blocks(region)) else { return };
    let Some(last) = body.last(block).filter(|&last| body.predecessors(block) == [last]) else { return };
    if body.arguments(block).len() > body.operands(op).len() {
        return;
    }
    for (index, argument) in Values::from(body.arguments(block)).into_iter().enumerate() {
        body.replace_uses(argument, body.operand(op, index));
    }
    while let Some(first) = body.first(block).filter(|&first| first != last) {
        body.move_op(first, Place::Before(op));
    }
    if body.types(body.operands(last)) == body.types(body.results(op)) {
        body.replace(op, &Values::from(body.operands(last)));
    } else {
        replace_by_zero(body, op);
    }
}

/// How a reproducer fails, if it does.
fn attempt(reproducer: &str) -> Result<Option<String>> {
    run_again(reproducer)
        .map_err(|error| Error::new("cannot-reduce", format!("cannot run this program again: {error}")))
}

fn run_again(reproducer: &str) -> io::Result<Option<String>> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("--run-reproducer").env("NO_COLOR", "1").env_remove("RUST_BACKTRACE");
    for library in libraries::loaded() {
        command.arg(format!("--{}", libraries::FLAG)).arg(library);
    }
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let (mut input, mut errors) = child.stdin.take().zip(child.stderr.take()).expect("both are piped");
    // If it exits without reading, its status tells why.
    _ = input.write_all(reproducer.as_bytes());
    drop(input);
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        let mut messages = String::new();
        _ = errors.read_to_string(&mut messages);
        sender.send(messages)
    });
    let messages = receiver.recv_timeout(PATIENCE).or_else(|_| child.kill().map(|()| "error: a hang".into()))?;
    let status = child.wait()?;
    Ok((!status.success()).then(|| format!("{status}\n{}", headlines(&messages))))
}

/// What the messages say, without their places in the input and the numbers that shift as it shrinks.
fn headlines(messages: &str) -> String {
    let headline = |line: &str| match line.find("panicked at") {
        Some(at) => Some(line[at..].to_owned()),
        None => Some(line[line.find("error:").or(line.find("warning:"))?..].replace(char::is_numeric, "")),
    };
    messages.lines().filter_map(headline).collect::<Vec<_>>().join("\n")
}
