//! Finds the objects that a program may write to. The others cannot race, so their reads need not be remembered.
//! It follows each pointer that is written through back to where it comes from.

use crate::bind::Plan;
use crate::code::Program;
use aclspv_dialects::{arith, func, gpu, mem};
use aclspv_ir::{Body, Op, Space, Traits, Value, ValueDef};
use rustc_hash::FxHashSet;

/// For each object that exists before the run.
pub fn objects(program: &Program, plan: &Plan) -> Vec<bool> {
    let targets = targets(program, plan);
    let may_be_written = |(number, space)| match space {
        Space::Global | Space::Physical => targets.as_ref().is_none_or(|targets| targets.contains(&number)),
        space => space == Space::Local,
    };
    (0..).zip(plan.objects.0.iter().map(|object| object.space)).map(may_be_written).collect()
}

/// The operands that an operation may write through, calls aside.
fn written_through(body: &Body, op: Op) -> &[Value] {
    let is_harmless = body.is(op, Traits::PURE.or(Traits::READS).or(Traits::TERMINATOR).or(Traits::TRANSPARENT));
    match body.kind(op) {
        mem::STORE | mem::COPY => &body.operands(op)[..1],
        kind if is_harmless || kind == func::CALL => &[],
        _ => body.operands(op),
    }
}

/// `None` if some pointer cannot be followed.
fn targets(program: &Program, plan: &Plan) -> Option<FxHashSet<u64>> {
    let (mut pending, mut calls) = (Vec::new(), vec![Vec::new(); program.items.len()]);
    for (function, body) in program.items.values().map(|item| &item.body).enumerate() {
        for op in body.walk() {
            pending.extend(written_through(body, op).iter().map(|&pointer| (function, pointer)));
            if let Some(callee) = func::callee(body, op).and_then(|name| program.items.get_index_of(&**name)) {
                calls[callee].push((function, op));
            }
        }
    }
    let (mut targets, mut seen) = (FxHashSet::default(), FxHashSet::default());
    while let Some((function, pointer)) = pending.pop() {
        let body = &program.items[function].body;
        let may_be_global = matches!(body.ty(pointer).space(), Some(Space::Global | Space::Generic | Space::Physical));
        if !may_be_global || !seen.insert((function, pointer)) {
            continue;
        }
        match body.value_def(pointer) {
            ValueDef::Constant(_) | ValueDef::Undef => {}
            ValueDef::Argument(_) => {
                let index = body.params().iter().position(|&param| param == pointer)?;
                targets.extend(plan.holders.get(index).filter(|_| function == 0));
                pending.extend(
                    calls[function]
                        .iter()
                        .map(|&(caller, call)| (caller, program.items[caller].body.operand(call, index))),
                );
            }
            ValueDef::Result(op) if body.kind(op) == mem::ADDRESS => {
                targets.insert(plan.sources[program.source_of(body.attrs(op).symbol("symbol")?)?]);
            }
            ValueDef::Result(op) => pending.extend(sources(body, op)?.into_iter().map(|source| (function, source))),
        }
    }
    Some(targets)
}

/// The pointers that an operation's result may be derived from.
fn sources(body: &Body, op: Op) -> Option<Vec<Value>> {
    match body.kind(op) {
        mem::OFFSET | mem::ELEMENT | mem::CAST | arith::SELECT => Some(body.operands(op).to_vec()),
        gpu::PRINTF_BUFFER => Some(Vec::new()),
        mem::LOAD => {
            let variable = body.result(body.defined_by(body.operand(op, 0), mem::ALLOCA)?);
            let stores = body.uses(variable).filter(|used| body.kind(used.op) != mem::LOAD);
            let stored = |op| Some(body.operand(op, 1)).filter(|&value| body.ty(value).is_pointer());
            stores.map(|used| (body.kind(used.op) == mem::STORE && used.index == 0).then(|| stored(used.op))?).collect()
        }
        _ => None,
    }
}
