//! Optimisations, and the expansions that clear the way for them.
//! Invariant: they use only what `aclspv-plugin` documents, so a plug-in could do all that they do.

mod align;
mod canonicalize;
mod dce;
mod expand;
mod explain;
mod gather;
mod gvn;
mod inline;
mod iteration;
mod join_locals;
mod licm;
pub(crate) mod mem2reg;
mod merge;
pub mod peephole;
mod scalarize;
mod simplify;
mod sroa;
mod unroll;
mod unroll_partly;
mod unswitch;
mod wide;

use aclspv_plugin::PassDef;

pub const PASSES: &[PassDef] = &[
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
    wide::PASS,
    licm::PASS,
    merge::PASS,
    join_locals::PASS,
    unswitch::PASS,
    unroll_partly::PASS,
    align::PASS,
    gather::PASS,
    explain::PASS,
];
