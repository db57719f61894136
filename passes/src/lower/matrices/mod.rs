//! Gives cooperative matrices to the device's matrix units, or else computes them with shuffles.
//! Invariant: a module does all of its matrices in one way, since a fragment in memory may reach any function.
//!
//! ```text
//! matrix.fill %fragment, %x   =>   matrix.fill %cell, %x                                      // with matrix units
//!                                  for slot in 0..length { mem.store %fragment + slot, %x }   // without
//! ```

mod cells;

use aclspv_common::diagnostic::Result;
use aclspv_common::options::MemoryModel;
use aclspv_common::{Diagnostic, Feature, Options};
use aclspv_dialects::matrix::{self, Matrix};
use aclspv_dialects::mem;
use aclspv_ir::{Body, Builder, Module, Op, PassContext, PassDef, Run, Type};

pub const PASS: PassDef = PassDef::new(
    "lower-matrices",
    "Moves cooperative matrices into cells for the device's matrix units, or else emulates them with shuffles.",
    Run::Module(run),
)
.needs_gone(&["cl", "cf"]);

/// Memory that is seen as words cannot be read from the middle of one.
const LEAST_ALIGNMENT: u32 = 4;

fn operations(body: &Body) -> Vec<Op> {
    body.walk().into_iter().filter(|&op| matrix::ON_FRAGMENTS.contains(&body.kind(op))).collect()
}

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let options = pass.options;
    let mut all =
        module.items().flat_map(|item| operations(&item.body).into_iter().map(|op| (&item.body, op))).peekable();
    if all.peek().is_none() {
        return Ok(());
    }
    let has_units = options.profile.has(Feature::CooperativeMatrix);
    let obstacle = all.filter(|_| has_units).find_map(|(body, op)| Some((body.loc(op), obstacle(body, op, options)?)));
    let is_native = has_units && obstacle.is_none();
    if let Some((loc, why)) = obstacle {
        let message = format!("the module's matrices are computed without the matrix units, which {why}");
        pass.diagnostics.push(Diagnostic::warning("emulated-matrix", loc, message));
    }
    for body in module.items_mut().map(|item| &mut item.body) {
        let ops = operations(body);
        if is_native {
            cells::introduce(pass.cx, body, &ops);
            continue;
        }
        for op in ops {
            let results = matrix::emulate(&mut Builder::before(pass.cx, body, op), op, false);
            body.replace(op, &results);
        }
    }
    Ok(())
}

/// Why the matrix units cannot do `op`, as the end of a sentence about them.
fn obstacle(body: &Body, op: Op, options: &Options) -> Option<String> {
    let (own, profile) = (Matrix::of(body, op), &options.profile);
    let is_unlisted =
        |is_it: &dyn Fn(&_) -> bool| !profile.matrix_products.is_empty() && !profile.matrix_products.iter().any(is_it);
    let arithmetic = match own.scalar() {
        Type::I8 => &[Feature::Int8, Feature::Storage8][..],
        Type::I16 => &[Feature::Int16, Feature::Storage16],
        Type::F16 => &[Feature::Float16, Feature::Storage16],
        _ => &[],
    };
    if options.memory_model() != MemoryModel::Vulkan {
        Some("need Vulkan's memory model".into())
    } else if let Some(feature) = arithmetic.iter().find(|&&feature| !profile.has(feature)) {
        Some(format!("need the feature '{}' for these elements", feature.name()))
    } else if let Some(product) = matrix::product_of(body, op).filter(|own| is_unlisted(&|listed| listed == own)) {
        Some(format!("cannot compute {product}"))
    } else if is_unlisted(&|listed| own.takes_part_in(listed)) {
        Some(format!("hold no {} of {} {}x{}", own.role.name(), own.element_name(), own.rows, own.columns))
    } else if matches!(body.kind(op), matrix::LOAD | matrix::STORE) && mem::align(body, op) < LEAST_ALIGNMENT {
        Some("need rows of whole words".into())
    } else {
        None
    }
}
