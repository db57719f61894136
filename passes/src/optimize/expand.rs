//! Replaces each operation that can be said in others by what its definition says.

use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_ir::{Body, Builder, Context, Op, PassContext, PassDef, Proposal, Run, Surroundings, Values};

/// An expansion may use operations that expand in turn, but not for ever.
const MAX_DEPTH: usize = 16;

pub const PASS: PassDef = PassDef::new("expand", "Replaces operations by their expansions.", Run::Function(run));

fn run(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    for depth in 0.. {
        let mut ops = body.walk();
        ops.retain(|&op| body.def(op).expand.is_some());
        match ops.first() {
            None => break,
            Some(&op) if depth == MAX_DEPTH => {
                let message = format!("'{}' still expands after {MAX_DEPTH} rounds", body.def(op));
                return Err(Diagnostic::error("endless-expansion", body.loc(op), message));
            }
            Some(_) => pass.count("operations expanded", ops.len()),
        }
        ops.into_iter().for_each(|op| expand(pass.cx, body, op));
    }
    Ok(())
}

pub fn expand(cx: &mut Context, body: &mut Body, op: Op) {
    let Some(expansion) = body.def(op).expand else { return };
    let (operands, attrs) = (Values::from(body.operands(op)), body.attrs(op).clone());
    let proposal = Proposal::new(&operands, body.ty(body.result(op)), &attrs);
    let value = expansion(&mut Builder::before(cx, body, op), proposal);
    body.replace(op, &[value]);
}
