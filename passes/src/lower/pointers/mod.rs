//! Lowers untyped pointers to indices into typed arrays, once, with no case left over.
//!
//! An analysis finds the objects (*roots*) that each pointer may point into. The pointer becomes an index, with a tag
//! if it has several roots, and each access is cut into pieces that the root's view can hold.
//! Invariant: afterwards a pointer is a root's address, or one `mem.element` of it that feeds an access.
//!
//! ```text
//! %p = arith.select %c, @a, @b           %tag = arith.select %c, 2, 3
//! %q = mem.offset %p, %i stride=4   =>   %x = scf.switch %tag cases=[[2]] : f32 {
//! %x = mem.load %q : f32                   scf.exit (mem.load (mem.element @a, %i view=f32))
//!                                        } else {
//!                                          scf.exit (mem.load (mem.element @b, %i view=f32))
//!                                        }
//! ```

mod access;
mod addresses;
mod analysis;
mod atomic;
mod bulk;
mod heap;
mod limits;
mod low_words;
mod matrix;
mod outline;
mod position;
mod rewrite;
mod roots;
mod share;
mod solver;
mod twins;
mod views;

use aclspv_common::Options;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{func, keys};
use aclspv_ir::{Module, Name, PassContext, PassDef, Run};
use addresses::Addresses;
use analysis::Analysis;
use rewrite::Rewriter;
use rustc_hash::FxHashSet;

pub const PASS: PassDef = PassDef::new(
    "lower-pointers",
    "Turns pointers into indices into typed views of the objects that they may point to.",
    Run::Module(lower_pointers),
)
.needs_gone(&["cl", "cf", "func.address", "func.call_indirect"])
.leaves_gone(&[
    "mem.offset",
    "mem.cast",
    "mem.is_in",
    "mem.to_int",
    "mem.diff",
    "mem.eq",
    "mem.lt",
    "mem.copy",
    "mem.zero",
]);

fn lower_pointers(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let mut analysis = analyse(module, pass.options)?;
    if share::objects(pass.cx, module, &analysis) {
        analysis = analyse(module, pass.options)?;
    }
    limits::check(&analysis, module)?;
    let addresses = Addresses::lay_out(&analysis.roots, module)?;
    analysis.roots.declare(pass.cx, module, &addresses);

    let copies = copy_functions(&analysis, module);
    let mut names = vec![None; analysis.instances.len()];
    for (&instance, &item) in analysis.live.iter().zip(&copies) {
        names[instance] = Some(module.items[item].name.clone());
    }
    let mut ambiguous = roots::RootSet::default();
    for (&instance, &item) in analysis.live.iter().zip(&copies) {
        let mut rewriter = Rewriter::new(&analysis, instance, &addresses, &names, pass.options);
        rewriter.rewrite(pass.cx, &mut module.items[item])?;
        ambiguous.extend(&rewriter.ambiguous);
    }
    addresses.state_limits(&analysis.roots, &ambiguous, module);

    let kept: FxHashSet<&Name> = names.iter().flatten().collect();
    module.items.retain(|name, item| item.def.kind != func::FUNC || item.body.is_empty() || kept.contains(name));
    Ok(())
}

fn analyse(module: &Module, options: &Options) -> Result<Analysis> {
    let mut analysis = Analysis::of(module, options)?;
    views::choose(&mut analysis, module, options);
    Ok(analysis)
}

/// Gives the index of an item for each live instance. The first of a function takes the function itself.
fn copy_functions(analysis: &Analysis, module: &mut Module) -> Vec<usize> {
    let mut taken = FxHashSet::default();
    let functions = analysis.live.iter().map(|&instance| analysis.instances[instance].function);
    functions
        .map(|function| {
            if taken.insert(function) {
                return function;
            }
            let mut copy = module.items[function].clone();
            copy.name = module.unused_name(&copy.name);
            copy.attrs.remove(keys::KERNEL);
            copy.attrs.remove(keys::PUBLIC);
            module.insert(copy);
            module.items.len() - 1
        })
        .collect()
}
