//! Proves to WGSL that each barrier is reached by a whole work-group.
//!
//! A condition that comes from local or writable memory is often the same for all, but WGSL does not believe it. So the
//! group's first invocation hands its own to the others, in a function that becomes `workgroupUniformLoad`.
//! Invariant: that is done only to a condition that is uniform anyway, so it changes no result.
//!
//! ```text
//! if %more { barrier }    =>    if @aclspv.broadcast(%more) { barrier }
//! ```

use super::group::{first_does, local_barrier, local_word, word_in};
use super::synchronising_ops;
use aclspv_analysis::uniformity::{Function, Level, Rules, Uniformity};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::{arith, func, gpu, mem, scf};
use aclspv_ir::{Body, Builder, Context, Item, Module, Op, PassContext, PassDef, Run, Type};

pub const PASS: PassDef = PassDef::new(
    "broadcast-conditions",
    "For WebGPU, shows WGSL that the conditions around each barrier are uniform, and refuses those that may not be.",
    Run::Module(broadcast_conditions),
)
.needs_gone(&["cf", "mem.offset"]);

fn broadcast_conditions(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let is_due = pass.options.is_for_webgpu() && module.item(gpu::BROADCAST).is_none();
    let synchronising = if is_due { synchronising_ops(module) } else { Vec::new() };
    if synchronising.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let [truth, wgsl] = [Rules::Semantic, Rules::Wgsl].map(|rules| Uniformity::new(module, rules));
    let mut doubted = Vec::new();
    for (index, ops) in synchronising.iter().enumerate() {
        let (body, wgsl) = (&module.items[index].body, wgsl.function(index));
        let mut deciders = wgsl.deciders(ops);
        deciders.retain(|&decider| wgsl.value(scf::selector(body, decider)) == Level::Varying);
        let varies = |&decider: &Op| truth.function(index).value(scf::selector(body, decider)) == Level::Varying;
        if let Some(decider) = deciders.iter().copied().find(varies) {
            pass.diagnostics.extend(pass.options.browser_refuses(divergent(body, wgsl, ops, decider))?);
            return Ok(());
        }
        doubted.extend(deciders.into_iter().map(|decider| (index, decider)));
    }

    for &(index, decider) in &doubted {
        broadcast(&mut Builder::before(pass.cx, &mut module.items[index].body, decider), decider);
    }
    if let Some(&(index, decider)) = doubted.first() {
        define_broadcast(pass.cx, module, module.items[index].body.loc(decider));
    }
    pass.count("conditions broadcast", doubted.len());
    Ok(())
}

/// The refusal of the first of `barriers` that `decider` decides.
fn divergent(body: &Body, uniformity: &Function, barriers: &[Op], decider: Op) -> Diagnostic {
    let is_decided = |barriers: &[Op]| uniformity.deciders(barriers).contains(&decider);
    let first = Vec::from_iter(1..barriers.len()).partition_point(|&count| !is_decided(&barriers[..count]));
    let message = "WGSL takes a barrier only where a whole work-group certainly reaches it";
    Diagnostic::error("non-uniform-barrier", body.loc(barriers[first]), message)
        .note(body.loc(decider), "this condition may differ between its work-items")
        .help("keep the barrier outside the condition, and put only the work under it")
}

fn broadcast(b: &mut Builder, decider: Op) {
    let selector = scf::selector(b.body, decider);
    let (ty, word) = (b.ty(selector), arith::resize(b, selector, Type::I32, false));
    let call = func::call(b, gpu::BROADCAST.into(), &[word], &[Type::I32]);
    let shared = b.body.result(call);
    let selector = if ty.is_bool() { b.apply_with(arith::NE, shared, 0) } else { arith::resize(b, shared, ty, false) };
    b.body.set_operand(decider, 0, selector);
}

fn define_broadcast(cx: &mut Context, module: &mut Module, loc: Loc) {
    let slot = module.unused_name("broadcast_slot");
    module.insert(local_word(cx, slot.clone(), loc));

    let mut body = Body::with_params(&[Type::I32]);
    let (entry, own) = (body.entry(), body.params()[0]);
    let b = &mut Builder::at_end(cx, &mut body, entry, loc);
    let cell = word_in(b, slot);
    first_does(b, |b| _ = mem::store(b, cell, own, 4));
    local_barrier(b);
    let shared = mem::load(b, cell, Type::I32, 4);
    local_barrier(b);
    b.jump(func::RETURN, &[shared], &[]);
    module.insert(Item::new(cx.def(func::FUNC), gpu::BROADCAST, loc, vec![Type::I32]).with_body(body));
}
