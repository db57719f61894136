//! Optimisations, and the checks and expansions that clear the way for them.

mod align;
mod canonicalize;
mod dce;
mod expand;
mod gather;
mod gvn;
mod inline;
mod join_locals;
mod licm;
mod mem2reg;
mod merge;
pub mod peephole;
mod recursion;
mod round;
mod scalarize;
mod simplify;
mod sroa;
mod unroll;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[
    recursion::PASS,
    inline::PASS,
    dce::SYMBOL_PASS,
    expand::PASS,
    scalarize::PASS,
    sroa::PASS,
    mem2reg::PASS,
    canonicalize::PASS,
    dce::PASS,
    simplify::PASS,
    unroll::PASS,
    gvn::PASS,
    peephole::PASS,
    licm::PASS,
    merge::PASS,
    join_locals::PASS,
    align::PASS,
    gather::PASS,
];
