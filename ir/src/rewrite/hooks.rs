//! Applies the hooks of an operation's definition to one operation.

use super::Rewrite;
use crate::text::type_name;
use crate::{Body, Builder, Context, Op, Proposal, Traits, Type, Value, Values, eval};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;

/// Replaces an operation by what it folds to, and says whether it did. A constant that commutes goes to the right.
pub fn fold(body: &mut Body, op: Op) -> bool {
    let (def, &[result]) = (body.def(op), body.results(op)) else { return false };
    if !def.has_kernel() && def.fold.is_none() {
        return false;
    }
    let mut operands = Values::from_slice(body.operands(op));
    if def.is(Traits::COMMUTATIVE) && operands.len() >= 2 && body.as_constant(operands[0]).is_some() {
        operands.swap(0, 1);
        body.set_operands(op, &operands);
    }
    let attrs = body.attrs(op).clone();
    let Some(value) = eval::fold(body, def, Proposal::new(&operands, body.ty(result), &attrs)) else { return false };
    body.replace(op, &[value]);
    true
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

/// The pattern that applies an operation's [`expand`](crate::OpDef::expand) hook. It declines one that has none.
pub fn expand<S>(b: &mut Builder, op: Op, _: &mut S) -> Result<Rewrite> {
    let def = b.body.def(op);
    let Some(hook) = def.expand else { return Ok(Rewrite::Declined) };
    if !b.body.regions(op).is_empty() || def.is(Traits::TERMINATOR) {
        return Err(refusal(b, op, "expand", "the hook is not for operations that hold regions or end a block"));
    }

    let (operands, attrs) = (Values::from(b.body.operands(op)), b.body.attrs(op).clone());
    let wanted = b.body.types(b.body.results(op));
    let value = hook(b, Proposal::new(&operands, wanted.first().copied().unwrap_or(Type::BOOL), &attrs));
    let values = match (wanted.len(), b.body.defining_op(value)) {
        (0, _) => Values::new(),
        (2.., Some(source)) => b.body.results(source).into(),
        _ => Values::from_elem(value, 1),
    };
    if b.body.types(&values) != wanted {
        let error = refusal(b, op, "expand", &mismatch(b, op, "expansion", &values));
        return Err(error.help("for several results, return one of an operation that gives them all"));
    }
    Ok(Rewrite::Replace(values))
}

/// The pattern that applies an operation's `lower` hook, or else its `expand` hook.
pub fn lower<S>(b: &mut Builder, op: Op, state: &mut S) -> Result<Rewrite> {
    let Some(hook) = b.body.def(op).lower else { return expand(b, op, state) };
    let wanted = b.body.types(b.body.results(op));
    match hook(b, op)? {
        Rewrite::Replace(values) if b.body.types(&values) != wanted => {
            Err(refusal(b, op, "lower", &mismatch(b, op, "lowering", &values)))
        }
        rewrite => Ok(rewrite),
    }
}

fn refusal(b: &Builder, op: Op, verb: &str, why: &str) -> Diagnostic {
    Diagnostic::error("invalid-expansion", b.body.loc(op), format!("cannot {verb} '{}': {why}", b.body.def(op)))
}

/// Says that what a hook has `given` does not have the types of the results of `op`.
fn mismatch(b: &Builder, op: Op, hook: &str, given: &[Value]) -> String {
    let list = |values: &[Value]| Vec::from_iter(values.iter().map(|&value| type_name(b.cx, b.ty(value)))).join(", ");
    format!("it gives ({}), but its {hook} gives ({})", list(b.body.results(op)), list(given))
}
