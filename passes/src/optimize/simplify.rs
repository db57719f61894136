//! The passes that feed each other, run until they are done: a promoted pointer frees the object behind it,
//! and a folded index lets an array split.
//!
//! ```text
//! mem.store %slot, %array                =>   use(%x)
//! %p = mem.load %slot : ptr<private>
//! mem.store (mem.offset %p, 1), %x
//! use(mem.load (mem.offset %array, 1))
//! ```

use super::{canonicalize, mem2reg, scalarize, sroa};
use crate::define::function_pass;
use aclspv_plugin::{Body, Module, PassContext, PassDef, Result};

/// Each iteration removes one level of pointers to pointers. What is left after these stays in memory.
const MAX_ITERATIONS: usize = 8;

pub const PASS: PassDef = function_pass(
    "simplify",
    "Runs scalarize, sroa, mem2reg and canonicalize until no more objects leave memory.",
    |pass, body, around| simplify(pass, body, around.module),
)
.needs_gone(&["cf"]);

pub fn simplify(pass: &mut PassContext, body: &mut Body, module: &Module) -> Result<()> {
    for iteration in 0..MAX_ITERATIONS {
        let split = sroa::split_objects(pass.cx, body, module);
        let promoted = mem2reg::promote(body, |_| true);
        if iteration > 0 && split + promoted == 0 {
            break;
        }
        pass.count("variables promoted", promoted);
        scalarize::scalarize(pass.cx, body)?;
        canonicalize::canonicalize(pass.cx, body, module);
    }
    Ok(())
}
