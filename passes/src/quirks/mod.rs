//! Work-arounds for faults of drivers, one to a file. None changes what a correct driver computes.

mod close_loops;
mod idle_lanes;
mod lockstep;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[close_loops::PASS, idle_lanes::PASS];
