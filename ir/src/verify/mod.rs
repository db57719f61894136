//! Checks that a module is well formed, by the definitions of its operations alone.
//! Invariant: an operation's own hook runs only once every signature in its function holds, so hooks may index freely.

mod dominators;
mod signature;
mod visibility;

use crate::text::{self, Style};
use crate::{Block, Body, Context, Item, Module, Op, Surroundings, Traits};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use visibility::Visibility;

/// What is wrong, as the rest of a sentence about the operation or, without one, about the item.
type Fault = (Option<Op>, String);

/// Reports the first fault.
pub fn verify(cx: &Context, module: &Module) -> Result<()> {
    if module.attrs.get(Module::POINTER_BITS).is_some_and(|bits| !matches!(bits.as_int(), Some(32 | 64))) {
        return Err(Diagnostic::error("invalid-ir", Loc::UNKNOWN, "the module's 'pointer_bits' must be 32 or 64"));
    }
    // Operations look at other items, so the heads of all come first.
    for check in [check_head, check_body] {
        for (index, item) in module.items.values().enumerate() {
            check(cx, Surroundings { module, item }).map_err(|fault| explain(cx, module, index, fault))?;
        }
    }
    Ok(())
}

fn explain(cx: &Context, module: &Module, index: usize, (op, message): Fault) -> Diagnostic {
    let item = &module.items[index];
    let name = item.name.escape_debug();
    let Some(op) = op else {
        return Diagnostic::error("invalid-ir", item.loc, format!("'{} @{name}' {message}", item.def));
    };
    let (def, loc) = (item.body.def(op), item.body.loc(op));
    let error = Diagnostic::error("invalid-ir", loc, format!("'{def}' {message}"));
    let is_shown = cx.sources.position(loc).and_then(|at| at.text).is_some_and(|line| line.contains(&def.to_string()));
    let lines = if is_shown { Vec::new() } else { text::lines(cx, module, Style::default()) };
    match lines.iter().find(|line| (line.item, line.op) == (Some(index), Some(op))) {
        Some(line) => error.help(format!("in @{name}: {}", line.text.trim_start())),
        None => error,
    }
}

fn check_head(cx: &Context, around: Surroundings) -> Result<(), Fault> {
    let Item { def, name, attrs, results, body, .. } = around.item;
    let check = || {
        ensure(around.module.items.contains_key(name), "is filed under another name")?;
        ensure(body.is_empty() || !body.blocks(body.root()).is_empty(), "has no entry block")?;
        if !def.results.is_empty() {
            signature::check_types(cx, "result", def.results, results, &[])?;
        }
        signature::check_defined(cx, body.types(body.params()).into_iter().chain(results.iter().copied()))?;
        signature::check_attrs(def, attrs, around.module)?;
        def.verify_item.map_or(Ok(()), |hook| hook(around.item))
    };
    check().map_err(|message| (None, message))
}

fn check_body(cx: &Context, around: Surroundings) -> Result<(), Fault> {
    let body = &around.item.body;
    if body.is_empty() {
        return Ok(());
    }
    let ops = body.walk();
    let each = |check: &mut dyn FnMut(Op) -> Result<(), String>| {
        ops.iter().try_for_each(|&op| check(op).map_err(|message| (Some(op), message)))
    };
    let mut blocks = body.blocks(body.root()).to_vec();
    blocks.extend(ops.iter().flat_map(|&op| body.inner_blocks(op)));
    let mut visibility = Visibility::new(body, &ops, &blocks);
    each(&mut |op| signature::check(cx, body, op, around.module).and_then(|()| check_place(body, op)))?;
    blocks.into_iter().try_for_each(|block| check_ending(body, block))?;
    each(&mut |op| visibility.check_successors(op))?;
    each(&mut |op| body.def(op).verify.map_or(Ok(()), |hook| hook(body, op, around)))?;
    each(&mut |op| body.def(op).verify_types.map_or(Ok(()), |hook| hook(cx, body, op)))?;
    each(&mut |op| visibility.check_operands(op))
}

fn check_place(body: &Body, op: Op) -> Result<(), String> {
    ensure(!body.is(op, Traits::ITEM), "must stand at the top of the module")?;
    ensure(!body.is(op, Traits::TERMINATOR) || body.next(op).is_none(), "must be the last in its block")
}

fn check_ending(body: &Body, block: Block) -> Result<(), Fault> {
    match body.last(block) {
        None => Err((body.parent(block), "has an empty block".into())),
        Some(last) if !body.is(last, Traits::TERMINATOR) => {
            Err((Some(last), "ends its block, but is no terminator".into()))
        }
        Some(_) => Ok(()),
    }
}

fn ensure(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
