//! Replaces each operation that can be said in others by what its definition says.

use aclspv_ir::rewrite::{self, Pattern};
use aclspv_ir::{PassDef, Run};

pub const PASS: PassDef = PassDef::new(
    "expand",
    "Replaces operations by their expansions.",
    Run::Function(|pass, body, _| {
        let expanded = rewrite::apply(pass.cx, body, &[Pattern::any(rewrite::expand)], &mut ())?;
        if expanded > 0 {
            pass.count("operations expanded", expanded);
        }
        Ok(())
    }),
);
