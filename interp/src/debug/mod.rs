//! Lets a debugger stop a run at each line and each fault, and look at it in the source's terms.
//! One work-group runs at a time, in lock step. So all of its work-items stop together, though not all at one line.

mod evaluate;
mod expression;
mod paused;
mod value;

pub use expression::Expression;
pub use paused::{Frame, Paused};
pub use value::{Parts, Value};

use aclspv_common::diagnostic::Report;
use aclspv_common::{Loc, Sources};

/// The run goes on when a method returns.
pub trait Debugger: Send {
    /// Nothing has run yet. `lines` are those that it can stop at.
    fn start(&mut self, lines: &[Line]);
    /// The active work-items are about to run the line with this index.
    fn at_line(&mut self, run: &Paused, line: usize);
    /// The checks have found a new fault, which this work-item is about to commit.
    fn at_fault(&mut self, run: &Paused, item: usize, fault: Report);
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Line {
    pub file: String,
    pub number: u32,
    /// The number of the line on which its function is declared.
    pub function_number: u32,
}

/// The file, line and column at which the text really stands, whatever `#line` says.
pub(crate) fn position(sources: &Sources, loc: Loc) -> Option<aclspv_common::source::Position<'_>> {
    let in_file = sources.file_offset(sources.user_site(loc)).map(|(file, offset)| file.position(offset));
    in_file.or_else(|| sources.position(loc))
}
