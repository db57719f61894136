//! Breakpoints: where they really are, and whether they stop a work-item.

use aclspv_interp::debug::{Expression, Frame, Line, Paused};
use emmy_dap_types::types::{Breakpoint, SourceBreakpoint};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct Breakpoints {
    /// The lines that the run can stop at, each with the full path of its file.
    lines: Vec<(PathBuf, Line)>,
    placed: Vec<Placed>,
    last_id: i64,
}

/// A breakpoint on a line that has code.
struct Placed {
    id: i64,
    /// An index into the lines.
    line: usize,
    condition: Option<Expression>,
    /// How many more arrivals it lets pass, by its hit count.
    ignored: u64,
    /// A log point prints this instead of stopping.
    message: Option<String>,
}

/// A breakpoint stops a work-item.
pub struct Hit {
    pub id: i64,
    pub item: usize,
}

/// Editors and compilers spell one file in different ways.
pub fn full_path(path: impl AsRef<Path>) -> PathBuf {
    std::fs::canonicalize(&path).unwrap_or_else(|_| path.as_ref().into())
}

impl Breakpoints {
    pub fn new(lines: &[Line]) -> Breakpoints {
        let lines = lines.iter().map(|line| (full_path(&line.file), line.clone())).collect();
        Breakpoints { lines, ..Breakpoints::default() }
    }

    /// Replaces the breakpoints of a file. `first_line` is 0 or 1: the number that the editor gives a file's first line.
    pub fn replace(&mut self, path: &str, wanted: Vec<SourceBreakpoint>, first_line: i64) -> Vec<Breakpoint> {
        let path = full_path(path);
        self.placed.retain(|placed| self.lines[placed.line].0 != path);
        let add = |wanted: SourceBreakpoint| {
            self.last_id += 1;
            let (id, asked) = (Some(self.last_id), Some(wanted.line));
            match self.add(&path, SourceBreakpoint { line: wanted.line.saturating_add(1 - first_line), ..wanted }) {
                Ok(line) => Breakpoint { id, verified: true, line: Some(line - 1 + first_line), ..Default::default() },
                Err(why) => Breakpoint { id, verified: false, line: asked, message: Some(why), ..Default::default() },
            }
        };
        wanted.into_iter().map(add).collect()
    }

    /// Places a breakpoint on the line asked for, or on the next one of that function that has code. Gives that line.
    fn add(&mut self, path: &Path, wanted: SourceBreakpoint) -> Result<i64, String> {
        let covers = |line: &Line| {
            (i64::from(line.function_number.min(line.number))..=line.number.into()).contains(&wanted.line)
        };
        let candidates = self.lines.iter().enumerate().filter(|(_, (file, line))| file == path && covers(line));
        let (line, (_, found)) =
            candidates.min_by_key(|(_, (_, line))| line.number).ok_or("this kernel runs no code on that line")?;
        let stated = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let count = stated(wanted.hit_condition).map(|count| count.trim().parse::<u64>()).transpose();
        let ignored = count.or(Err("a hit count is a whole number"))?.unwrap_or(0).saturating_sub(1);
        let condition = stated(wanted.condition).map(|text| text.parse()).transpose()?;
        self.placed.push(Placed { id: self.last_id, line, condition, ignored, message: stated(wanted.log_message) });
        Ok(found.number.into())
    }

    /// The active work-items have come to a line. What is to be printed for them is added to `log`.
    pub fn arrive(&mut self, run: &Paused, line: usize, log: &mut String) -> Option<Hit> {
        let mut hit = None;
        for placed in self.placed.iter_mut().filter(|placed| placed.line == line) {
            let mut failure = None;
            // A condition that cannot be evaluated stops the run. Otherwise a mistyped one would look as if it never held.
            let holds = |frame: &Frame| {
                let answer = placed.condition.as_ref().map_or(Ok(true), |condition| run.holds(frame, condition));
                answer.map_err(|why| failure.get_or_insert(why)).unwrap_or(true)
            };
            let frames: Vec<Frame> =
                run.active_items().filter_map(|item| run.stack(item).into_iter().next()).filter(holds).collect();
            log.extend(failure.map(|why| format!("the breakpoint's condition cannot be evaluated: {why}\n")));
            match (frames.first(), &placed.message) {
                (None, _) => {}
                _ if placed.ignored > 0 => placed.ignored -= 1,
                (_, Some(message)) => log.extend(frames.iter().map(|frame| interpolate(run, frame, message) + "\n")),
                (Some(frame), None) => _ = hit.get_or_insert(Hit { id: placed.id, item: frame.item }),
            }
        }
        hit
    }
}

/// Replaces each `{expression}` by its value.
fn interpolate(run: &Paused, frame: &Frame, message: &str) -> String {
    let piece = |(index, piece): (usize, &str)| match piece.split_once('}') {
        _ if index == 0 => piece.to_owned(),
        Some((text, rest)) => {
            let value = text.parse().and_then(|expression| run.evaluate(frame, &expression));
            value.map_or_else(|why| format!("({why})"), |value| run.show(frame.item, value)) + rest
        }
        None => format!("{{{piece}"),
    };
    message.split('{').enumerate().map(piece).collect()
}
