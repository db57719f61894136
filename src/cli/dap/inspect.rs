//! Answers the questions about a stopped run. A thread is a work-item of the current work-group.

use super::breakpoints::full_path;
use aclspv_interp::debug::{Frame, Parts, Paused, Value};
use emmy_dap_types::requests::{EvaluateArguments, StackTraceArguments, VariablesArguments};
use emmy_dap_types::responses::{EvaluateResponse, StackTraceResponse};
use emmy_dap_types::types::{Scope, Source, StackFrame, Thread, Variable, VariablesArgumentsFilter};

/// The elements that are sent to an editor which does not ask for them page by page.
const MAX_UNPAGED: u64 = 1000;
const IDS: [&str; 3] = ["get_global_id", "get_local_id", "get_group_id"];

/// What the editor has been given numbers for, since the run last stopped. Each number is an index plus 1.
#[derive(Default)]
pub struct Handles {
    frames: Vec<Frame>,
    containers: Vec<Container>,
}

#[derive(Clone)]
enum Container {
    Locals(Frame),
    Shared(usize),
    Ids(Frame),
    /// With the work-item that sees it, and the expression that gives it.
    Value(usize, Value, String),
}

pub fn thread_of(item: usize) -> i64 {
    item as i64 + 1
}

pub fn item_of(run: &Paused, thread: i64) -> Result<usize, String> {
    run.items().find(|&item| thread_of(item) == thread).ok_or(format!("there is no thread {thread}"))
}

pub fn threads(run: &Paused) -> Vec<Thread> {
    let thread = |item| {
        let name = match &Vec::from_iter(run.global_id(item).iter().map(u32::to_string))[..] {
            [id] => format!("work-item {id}"),
            ids => format!("work-item ({})", ids.join(", ")),
        };
        Thread { id: thread_of(item), name }
    };
    run.items().map(thread).collect()
}

fn look_up<T: Clone>(all: &[T], number: i64) -> Result<T, String> {
    all.get((number as usize).wrapping_sub(1)).cloned().ok_or("the run has gone on since then".into())
}

impl Handles {
    /// `firsts` are the numbers of the first line and the first column.
    pub fn stack(
        &mut self,
        run: &Paused,
        asked: &StackTraceArguments,
        firsts: [i64; 2],
    ) -> Result<StackTraceResponse, String> {
        let frames = run.stack(item_of(run, asked.thread_id)?);
        let total_frames = Some(frames.len() as i64);
        let count = asked.levels.filter(|&levels| levels > 0).unwrap_or(i64::MAX);
        let describe = |frame: Frame| {
            let path = full_path(&frame.file);
            let name = path.file_name().map(|name| name.to_string_lossy().into());
            let source = Some(Source { name, path: Some(path.to_string_lossy().into()), ..Default::default() });
            let (line, column) = (i64::from(frame.line) - 1 + firsts[0], i64::from(frame.column) - 1 + firsts[1]);
            let name = frame.function.clone();
            self.frames.push(frame);
            StackFrame { id: self.frames.len() as i64, name, source, line, column, ..Default::default() }
        };
        let wanted = frames.into_iter().skip(asked.start_frame.unwrap_or(0) as usize).take(count as usize);
        Ok(StackTraceResponse { stack_frames: wanted.map(describe).collect(), total_frames })
    }

    fn add(&mut self, container: Container) -> i64 {
        self.containers.push(container);
        self.containers.len() as i64
    }

    pub fn scopes(&mut self, frame: i64) -> Result<Vec<Scope>, String> {
        let frame = look_up(&self.frames, frame)?;
        let all = [
            ("Private", Container::Locals(frame.clone())),
            ("Local and constant", Container::Shared(frame.item)),
            ("Work-item", Container::Ids(frame)),
        ];
        let scope = |(name, container): (&str, _)| Scope {
            name: name.into(),
            variables_reference: self.add(container),
            ..Default::default()
        };
        Ok(all.map(scope).into())
    }

    pub fn variables(&mut self, run: &Paused, asked: &VariablesArguments) -> Result<Vec<Variable>, String> {
        let plain = |all: Vec<(String, Value)>| {
            Vec::from_iter(all.into_iter().map(|(name, value)| (name.clone(), name, value)))
        };
        let (item, parts) = match look_up(&self.containers, asked.variables_reference)? {
            Container::Locals(frame) => (frame.item, plain(run.locals(&frame))),
            Container::Shared(item) => (item, plain(run.shared())),
            Container::Ids(frame) => {
                let axes = 0..run.global_id(frame.item).len();
                let calls = IDS.iter().flat_map(|name| axes.clone().map(move |axis| format!("{name}({axis})")));
                let ids = calls.map(|call| run.evaluate(&frame, &call.parse()?).map(|value| (call, value)));
                (frame.item, plain(ids.collect::<Result<_, _>>()?))
            }
            Container::Value(item, whole, path) => (item, parts(run, item, whole, &path, asked)),
        };
        Ok(parts
            .into_iter()
            .map(|(name, path, value)| Variable { name, ..self.describe(run, item, value, path) })
            .collect())
    }

    /// Without a frame, it is evaluated where `item` is.
    pub fn evaluate(
        &mut self,
        run: &Paused,
        item: usize,
        asked: &EvaluateArguments,
    ) -> Result<EvaluateResponse, String> {
        let frame = match asked.frame_id {
            Some(frame) => look_up(&self.frames, frame)?,
            None => run.stack(item).into_iter().next().ok_or("the work-item has ended")?,
        };
        let value = run.evaluate(&frame, &asked.expression.parse()?)?;
        let Variable { value: result, type_field, variables_reference, indexed_variables, .. } =
            self.describe(run, frame.item, value, format!("({})", asked.expression));
        Ok(EvaluateResponse { result, type_field, variables_reference, indexed_variables, ..Default::default() })
    }

    fn describe(&mut self, run: &Paused, item: usize, value: Value, path: String) -> Variable {
        let (has_parts, indexed_variables) = match run.parts(item, value) {
            Parts::Named(parts) => (!parts.is_empty(), None),
            Parts::Indexed(count) => (count > 0, (count > 0).then_some(count.min(i32::MAX as u64) as i64)),
        };
        Variable {
            value: run.show(item, value),
            type_field: Some(run.type_name(value)),
            variables_reference: if has_parts { self.add(Container::Value(item, value, path.clone())) } else { 0 },
            evaluate_name: Some(path),
            indexed_variables,
            ..Default::default()
        }
    }
}

/// The name, the expression and the value of each part that is asked for.
fn parts(
    run: &Paused,
    item: usize,
    whole: Value,
    path: &str,
    asked: &VariablesArguments,
) -> Vec<(String, String, Value)> {
    match (run.parts(item, whole), &asked.filter) {
        (Parts::Named(_), Some(VariablesArgumentsFilter::Indexed))
        | (Parts::Indexed(_), Some(VariablesArgumentsFilter::Named)) => Vec::new(),
        (Parts::Named(parts), _) => {
            parts.into_iter().map(|(name, value)| (name.clone(), format!("{path}.{name}"), value)).collect()
        }
        (Parts::Indexed(count), _) => {
            let wanted = asked.count.filter(|&count| count > 0).map_or(MAX_UNPAGED, |count| count as u64);
            let element = |index: u64| {
                Some((format!("[{index}]"), format!("{path}[{index}]"), run.element(item, whole, index as i64).ok()?))
            };
            (asked.start.unwrap_or(0) as u64..count).take(wanted as usize).filter_map(element).collect()
        }
    }
}
