//! Applies patterns to each operation of a function, and then to the operations that they build, until none is left.
//! Invariant: an operation is visited once, after those that give its operands. So the work is linear in the result.

use crate::{Body, Builder, Context, Op, OpKind, Value, Values};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;

/// How many rewrites may lie between an operation of the input and one of the result.
const MAX_DEPTH: u32 = 32;

/// What a pattern has made of an operation.
#[derive(Clone, Debug)]
pub enum Rewrite {
    /// It built nothing, and the next pattern may try.
    Declined,
    /// It changed or erased the operation itself.
    Done,
    /// The operation is to be erased, and these values take the place of its results.
    Replace(Values),
}

impl From<Value> for Rewrite {
    fn from(value: Value) -> Rewrite {
        Rewrite::Replace(Values::from_elem(value, 1))
    }
}

impl From<Option<Value>> for Rewrite {
    fn from(value: Option<Value>) -> Rewrite {
        value.map_or(Rewrite::Declined, Rewrite::from)
    }
}

/// A local rewrite. Its builder stands before the operation, and `S` is what the patterns of one pass share.
pub struct Pattern<S = ()> {
    /// Empty for a pattern that looks at every operation.
    kinds: &'static [OpKind],
    rewrite: fn(&mut Builder, Op, &mut S) -> Result<Rewrite>,
}

impl<S> Pattern<S> {
    /// A pattern for operations of these kinds.
    pub const fn on(kinds: &'static [OpKind], rewrite: fn(&mut Builder, Op, &mut S) -> Result<Rewrite>) -> Self {
        Pattern { kinds, rewrite }
    }

    /// A pattern that chooses its operations itself, such as by their traits.
    pub const fn any(rewrite: fn(&mut Builder, Op, &mut S) -> Result<Rewrite>) -> Self {
        Pattern { kinds: &[], rewrite }
    }
}

/// Gives each operation to the first of `patterns` that does not decline it. Returns how many they rewrote.
pub fn apply<S>(cx: &mut Context, body: &mut Body, patterns: &[Pattern<S>], state: &mut S) -> Result<usize> {
    let (mut original, mut built, mut rewritten) = (body.walk().into_iter(), Vec::new(), 0);
    while let Some((op, depth)) = built.pop().or_else(|| Some((original.next()?, 0))) {
        let known = body.op_count();
        if body.is_erased(op) || !rewrite(&mut Builder::before(cx, body, op), op, patterns, state)? {
            continue;
        }
        if depth == MAX_DEPTH {
            let message = format!("'{}' still expands after {MAX_DEPTH} rounds", body.def(op));
            return Err(Diagnostic::error("endless-expansion", body.loc(op), message));
        }
        built.extend(body.ops_since(known).rev().map(|new| (new, depth + 1)));
        rewritten += 1;
    }
    Ok(rewritten)
}

/// Says whether some pattern took the operation.
fn rewrite<S>(b: &mut Builder, op: Op, patterns: &[Pattern<S>], state: &mut S) -> Result<bool> {
    let kind = b.body.kind(op);
    for Pattern { kinds, rewrite } in patterns {
        if kinds.is_empty() || kinds.contains(&kind) {
            match rewrite(b, op, state)? {
                Rewrite::Declined => continue,
                Rewrite::Done => {}
                Rewrite::Replace(values) => b.body.replace(op, &values),
            }
            return Ok(true);
        }
    }
    Ok(false)
}
