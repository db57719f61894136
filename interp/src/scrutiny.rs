//! What a host knows of a checked launch that its kernel does not say, and what else it wants looked for.

use crate::Interpreted;
use aclspv_common::diagnostic::{Report, Result};
use aclspv_common::reflection::Reflection;
use aclspv_device::{Dispatch, Executable};
use std::str::FromStr;
use std::sync::Arc;

pub use crate::memory::{is_unfilled, mark_filled, mark_unfilled};

/// The codes of what the checks find. A kernel runs on after each of them.
pub const FINDING_CODES: [&str; 17] = [
    "barrier-divergence",
    "copy-divergence",
    "dangling-pointer",
    "data-race",
    "division-by-zero",
    "forbidden-access",
    "index-out-of-bounds",
    "invalid-event",
    "mapped-buffer",
    "misaligned-access",
    "nan",
    "order-dependence",
    "out-of-bounds",
    "signed-overflow",
    "subgroup-size-dependence",
    "uninitialised-value",
    "unwaited-copy",
];

/// What the host has said of one buffer argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BufferUse {
    pub is_read_only: bool,
    pub is_write_only: bool,
    /// Nothing has been put in it.
    pub is_unfilled: bool,
    /// The host is reading it through a mapping.
    pub is_mapped: bool,
}

/// The checks that run only on request, since correct kernels may fail them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extras {
    pub nan: bool,
    pub overflow: bool,
    pub order: bool,
    pub subgroup_size: bool,
}

/// A list such as `nan,overflow`.
impl FromStr for Extras {
    type Err = String;

    fn from_str(list: &str) -> Result<Extras, String> {
        list.split(',').map(str::trim).try_fold(Extras::default(), |extras, word| match word {
            "" => Ok(extras),
            "nan" => Ok(Extras { nan: true, ..extras }),
            "overflow" => Ok(Extras { overflow: true, ..extras }),
            "order" => Ok(Extras { order: true, ..extras }),
            "subgroup-size" => Ok(Extras { subgroup_size: true, ..extras }),
            "all" => Ok(Extras { nan: true, overflow: true, order: true, subgroup_size: true }),
            _ => Err(format!("'{word}' is none of nan, overflow, order, subgroup-size and all")),
        })
    }
}

/// A program, for one checked launch on a queue. Its findings go to `sink`, and do not fail the command.
pub struct Scrutinised {
    pub program: Arc<Interpreted>,
    /// For each argument.
    pub buffers: Vec<BufferUse>,
    pub sink: Box<dyn Fn(Vec<Report>) + Send + Sync>,
}

impl Executable for Scrutinised {
    fn reflection(&self) -> &Reflection {
        self.program.reflection()
    }

    fn check(&self, dispatch: &Dispatch) -> Result<()> {
        self.program.check(dispatch)
    }
}
