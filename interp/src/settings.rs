//! The settings of a run.

use crate::debug::Debugger;
use crate::scrutiny::{BufferUse, Extras};
use aclspv_common::{Diagnostic, Loc};
use aclspv_device::code;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const USUAL_SUBGROUP_SIZE: u32 = 32;

/// Told the work-groups that are done, and how many there are in all. It is called about ten times a second,
/// on the thread that started the run.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The instructions that one invocation may run; 0 for no limit. A watched run counts iterations of loops instead.
    pub max_steps: u64,
    /// Looks for races, stray and misaligned accesses, undefined values and divergent barriers.
    pub check: bool,
    /// What else the checks look for.
    pub extras: Extras,
    /// What the host has said of each argument, for the checks. It may be empty.
    pub buffers: &'a [BufferUse],
    /// Follows the invocation with this global id.
    pub trace: Option<[u32; 3]>,
    /// Counts instructions and memory traffic by source line.
    pub profile: bool,
    /// It is called at each line, and at each fault that the checks find.
    pub debugger: Option<&'a Mutex<dyn Debugger>>,
    /// The most threads to run on, or 0 for one on each core.
    pub threads: usize,
    /// The size of sub-groups, unless the kernel requires one.
    pub subgroup_size: u32,
    pub progress: Option<Progress<'a>>,
    /// Another thread sets this to stop the run.
    pub cancellation: Option<&'a AtomicBool>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        let (check, extras, buffers, trace, profile, debugger, threads, progress, cancellation) = Default::default();
        Settings {
            max_steps: 1_000_000,
            check,
            extras,
            buffers,
            trace,
            profile,
            debugger,
            threads,
            subgroup_size: USUAL_SUBGROUP_SIZE,
            progress,
            cancellation,
        }
    }
}

impl Settings<'_> {
    /// Fails if the run has been cancelled. `loc` is where it has got to.
    pub(crate) fn check_cancellation(&self, loc: Loc) -> Result<(), Diagnostic> {
        match self.cancellation {
            Some(flag) if flag.load(Relaxed) => {
                Err(Diagnostic::error(code::CANCELLED, loc, "the launch was cancelled"))
            }
            _ => Ok(()),
        }
    }
}
