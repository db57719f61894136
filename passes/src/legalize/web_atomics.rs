//! An atomic of WGSL has the sign of its object. So an object that has signed minima or maxima holds signed words.
//! If it has unsigned ones too, it stays unsigned, and the signed ones become loops of compare-and-exchange.
//!
//! ```text
//! %old = mem.atomic_minsi %p, %v    =>    %old = scf.loop {
//!                                           %seen = mem.atomic_load %p
//!                                           %least = arith.minsi %seen, %v
//!                                           <exit with %seen if it is %least, or if %least can be exchanged for it>
//!                                         }
//! ```

use aclspv_analysis::address::written_global;
use aclspv_common::Options;
use aclspv_common::options::ShadingLanguage;
use aclspv_dialects::{arith, mem, scf};
use aclspv_ir::{Attrs, Builder, Context, Module, Name, Op, OpKind, Values};
use rustc_hash::FxHashSet;

const SIGNED: [OpKind; 2] = [mem::ATOMIC_MINSI, mem::ATOMIC_MAXSI];
const UNSIGNED: [OpKind; 2] = [mem::ATOMIC_MINUI, mem::ATOMIC_MAXUI];

/// Leaves signed atomics only on the globals that can hold signed words.
pub fn match_signs(cx: &mut Context, options: &Options, module: &mut Module) {
    let mut signed = &globals_with(module, SIGNED) - &globals_with(module, UNSIGNED);
    // A buffer of HLSL has no type, and its compilers differ on the sign of an atomic there.
    if options.shading_language == Some(ShadingLanguage::Hlsl) {
        signed.clear();
    }
    for body in module.items_mut().map(|item| &mut item.body) {
        for op in body.walk() {
            if SIGNED.contains(&body.kind(op)) && written_global(body, op).is_none_or(|name| !signed.contains(name)) {
                exchange_in_loop(&mut Builder::before(cx, body, op), op);
            }
        }
    }
}

fn globals_with(module: &Module, kinds: [OpKind; 2]) -> FxHashSet<Name> {
    let mut globals = FxHashSet::default();
    for body in module.items().map(|item| &item.body) {
        let atomics = body.walk().into_iter().filter(|&op| kinds.contains(&body.kind(op)));
        globals.extend(atomics.filter_map(|op| written_global(body, op)).cloned());
    }
    globals
}

/// Exchanges until the word needs no change. It looks at the exchange's result only if the old value is wanted.
fn exchange_in_loop(b: &mut Builder, atomic: Op) {
    let combine = if b.body.kind(atomic) == mem::ATOMIC_MINSI { arith::MINSI } else { arith::MAXSI };
    let [pointer, value] = b.body.first_operands(atomic);
    let (ty, is_wanted) = (b.ty(value), b.body.is_used(b.body.result(atomic)));
    let (repeat, block) = scf::repeat(b, &[], &[ty]);
    let b = &mut b.inside(block);
    let expected = b.value(mem::ATOMIC_LOAD, &[pointer], ty, Attrs::NONE);
    let combined = b.apply(combine, &[expected, value]);
    let is_unchanged = b.apply(arith::EQ, &[combined, expected]);
    scf::jump_if(b, (is_unchanged, true), scf::EXIT, &[block], &[expected]);
    let found = b.apply(mem::ATOMIC_COMPARE_EXCHANGE, &[pointer, expected, combined]);
    if is_wanted {
        let is_exchanged = b.apply(arith::EQ, &[found, expected]);
        scf::jump_if(b, (is_exchanged, true), scf::EXIT, &[block], &[found]);
    }
    b.jump(scf::CONTINUE, &[], &[block]);
    let results = Values::from(b.body.results(repeat));
    b.body.replace(atomic, &results);
}
