//! The pattern that replaces an operation by what its definition's `expand` hook builds.

use super::Rewrite;
use crate::text::type_name;
use crate::{Builder, Op, Proposal, Traits, Type, Value, Values};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;

/// Declines an operation that has no such hook. [`OpDef::expand`](crate::OpDef::expand) says what the hook must give.
pub fn expand<S>(b: &mut Builder, op: Op, _: &mut S) -> Result<Rewrite> {
    let def = b.body.def(op);
    let Some(hook) = def.expand else { return Ok(Rewrite::Declined) };
    let refuse = |b: &Builder, why: &str| {
        Diagnostic::error("invalid-expansion", b.body.loc(op), format!("cannot expand '{def}': {why}"))
    };
    if !b.body.regions(op).is_empty() || def.is(Traits::TERMINATOR) {
        return Err(refuse(b, "the hook is not for operations that hold regions or end a block"));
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
        let list =
            |values: &[Value]| Vec::from_iter(values.iter().map(|&value| type_name(b.cx, b.ty(value)))).join(", ");
        let why = format!("it gives ({}), but its expansion gives ({})", list(b.body.results(op)), list(&values));
        return Err(refuse(b, &why).help("for several results, return one of an operation that gives them all"));
    }
    Ok(Rewrite::Replace(values))
}
