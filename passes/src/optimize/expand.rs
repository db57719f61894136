//! Replaces each operation that can be said in others by what its definition says.
//!
//! ```text
//! %w = vector.bitcast %pair : i32   =>   %high = arith.shli (arith.extui %pair.1), 16
//!                                        %w = arith.ori (arith.extui %pair.0), %high
//! ```

use crate::define::function_pass;
use aclspv_plugin::PassDef;
use aclspv_plugin::rewrite::{self, Pattern};

pub const PASS: PassDef = function_pass("expand", "Replaces operations by their expansions.", |pass, body, _| {
    let expanded = rewrite::apply(pass.cx, body, &[Pattern::any(rewrite::expand)], &mut ())?;
    if expanded > 0 {
        pass.count("operations expanded", expanded);
    }
    Ok(())
});
