//! Bounds the work of lifting. A value is the list of its scalars, so one instruction on a large array costs much.

use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};

/// The most scalars that one value may have.
const MAX_SCALARS: u64 = 1 << 20;
/// A piece of work that costs at most this is not counted, so a long module of small values never meets the limit.
const FREE_COST: u64 = 1 << 10;
/// The limit on all counted work together.
const MAX_COST: u64 = 1 << 22;

/// What is done with a value's scalars, and what that costs for each.
#[derive(Clone, Copy)]
pub enum Work {
    /// They are only listed.
    Listing = 1,
    /// Each gets an operation or an argument.
    Building = 16,
}

#[derive(Default)]
pub struct Budget {
    spent: u64,
}

impl Budget {
    pub fn spend(&mut self, work: Work, scalars: u64, loc: Loc) -> Result<()> {
        check_size(scalars, loc)?;
        let cost = scalars * work as u64;
        if cost <= FREE_COST {
            return Ok(());
        }
        self.spent += cost;
        if self.spent > MAX_COST {
            let message = "the module has more large arrays and structs as values than the interpreter takes";
            return Err(Diagnostic::error("limit-exceeded", loc, message));
        }
        Ok(())
    }
}

pub fn check_size(scalars: u64, loc: Loc) -> Result<()> {
    let message = || format!("a value has {scalars} scalars, but the interpreter takes {MAX_SCALARS}");
    if scalars <= MAX_SCALARS { Ok(()) } else { Err(Diagnostic::error("limit-exceeded", loc, message())) }
}
