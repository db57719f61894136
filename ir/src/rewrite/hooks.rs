//! Applies the hooks of an operation's definition to one operation.

use super::Rewrite;
use crate::text::type_name;
use crate::{Body, Builder, Context, Op, Proposal, Traits, Value, Values, eval};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;

/// Replaces an operation by what it folds to, and says whether it did. A constant that commutes goes to the right.
pub fn fold(body: &mut Body, op: Op) -> bool {
    let (def, &[result]) = (body.def(op), body.results(op)) else { return false };
    if !def.has_kernel() && def.fold.is_none() {
        return false;
    }
    let mut operands = Values::from(body.operands(op));
    if def.is(Traits::COMMUTATIVE) && operands.len() >= 2 && body.as_constant(operands[0]).is_some() {
        operands.swap(0, 1);
        body.set_operands(op, &operands);
    }
    let attrs = body.attrs(op).clone();
    let folded = eval::fold(body, def, Proposal::new(&operands, body.ty(result), &attrs));
    folded.map(|value| body.replace(op, &[value])).is_some()
}

/// Tries the operation's own canonicalisation. Says whether that left some operation which may have one to try.
#[inline]
pub fn canonicalize(cx: &mut Context, body: &mut Body, op: Op) -> bool {
    let (Some(hook), known) = (body.def(op).canonicalize, body.op_count()) else { return false };
    match hook(&mut Builder::before(cx, body, op), op) {
        Rewrite::Declined => false,
        Rewrite::Done => true,
        Rewrite::Replace(values) => {
            body.replace(op, &values);
            body.ops_since(known).any(|new| body.def(new).canonicalize.is_some())
        }
    }
}

/// The pattern that applies an operation's `lower` hook, or else its `expand` hook.
pub fn lower<S>(b: &mut Builder, op: Op, state: &mut S) -> Result<Rewrite> {
    let def = b.body.def(op);
    let Some(hook) = def.lower else { return super::expand(b, op, state) };
    let wanted = b.body.types(b.body.results(op));
    match hook(b, op)? {
        Rewrite::Replace(values) if b.body.types(&values) != wanted => {
            let list =
                |values: &[Value]| Vec::from_iter(values.iter().map(|&value| type_name(b.cx, b.ty(value)))).join(", ");
            let (own, given) = (list(b.body.results(op)), list(&values));
            let message = format!("cannot lower '{def}': it gives ({own}), but its lowering gives ({given})");
            Err(Diagnostic::error("invalid-expansion", b.body.loc(op), message))
        }
        rewrite => Ok(rewrite),
    }
}
