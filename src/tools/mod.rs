//! The tools that watch a pipeline, in either command.

mod directive;
mod dumps;
mod graph;
mod page;
mod printing;
mod reproducer;
mod running;
mod timing;
mod verifying;

pub use directive::Directive;
pub use dumps::Dumps;
pub use reproducer::Replay;

use crate::terminal::report;
use aclspv_driver::tooling::Tool;
