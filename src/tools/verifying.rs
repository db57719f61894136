//! `--verify-each`: verifies the IR after each pass, and names the pass that left it ill-formed.

use super::Tool;
use aclspv_common::diagnostic::Result;
use aclspv_ir::manager::{Observer, Pipeline, Step};
use aclspv_ir::{Module, PassContext, verify};

pub struct Verifier;

impl Tool for Verifier {
    fn start(&mut self, _: &Pipeline, pass: &mut PassContext, module: &Module) -> Result<()> {
        verify(pass.cx, module).map_err(|error| error.help("the IR was ill-formed before the first pass"))
    }
}

impl Observer for Verifier {
    fn after(&mut self, step: &Step, pass: &mut PassContext, module: &Module) -> Result<()> {
        verify(pass.cx, module).map_err(|error| error.help(format!("the pass '{step}' left the IR so")))
    }
}
