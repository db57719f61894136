//! Mesa's CPU drivers keep a loop going for lanes that hold no work-item.
//!
//! They run a row of a work-group in vectors of eight lanes. The spare lanes of a row's last vector load 0 and store
//! nothing, but they take part in control flow, so a search may never end for them. The driver cuts it off after 65,535
//! iterations. All loops share that allowance, and so each later one ends after one iteration, in the real lanes too.
//!
//! So the kernel starts with `if (size.x % 8 != 0 && x >= size.x) return`. A driver knows the size when it compiles the
//! module, and drops the test for the usual sizes.

use super::lockstep::uneven_loops;
use super::reach;
use crate::interface::spec_constant;
use aclspv_analysis::uniformity::{Function, Level, Rules, Uniformity};
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::reflection::{Kernel, Stage};
use aclspv_dialects::{arith, func, gpu, scf, vector};
use aclspv_ir::{Body, Builder, Context, Item, Module, PassContext, PassDef, Run, Traits, Type, Value};

const LANES: u32 = 8;

pub const PASS: PassDef = PassDef::new(
    "stop-idle-lanes",
    "For the quirk `idle-lanes`: returns from the lanes past a work-group's end, where they could keep a loop going.",
    Run::Module(run),
)
.needs_gone(&["cf"]);

pub fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if !pass.options.profile.has_quirk(Quirk::IdleLanes) {
        return Ok(());
    }
    let may_spin = reach(module, |body| !uneven_loops(body).is_empty());
    if !may_spin.contains(&true) {
        return Ok(());
    }
    // WGSL refuses a barrier after a return that depends on the work-item, even if none takes it.
    let is_web = pass.options.profile.api == Api::WebGpu;
    let must_stay = reach(module, |body| is_web && body.walk().iter().any(|&op| body.is(op, Traits::CONVERGENT)));

    let record = gpu::record(module).cloned().unwrap_or_default();
    let wgsl = must_stay.contains(&true).then(|| Uniformity::new(module, Rules::Wgsl));
    for kernel in record.kernels.iter().filter(|kernel| may_have_idle_lanes(kernel)) {
        let index = module.items.get_index_of(kernel.name.as_str());
        let Some(index) = index.filter(|&index| may_spin[index]) else { continue };
        let Item { body, loc, results, .. } = &mut module.items[index];
        if let Some(wgsl) = wgsl.as_ref().filter(|_| must_stay[index]) {
            leave_divergent_loops(pass.cx, body, kernel, wgsl.function(index));
        } else {
            let b = &mut Builder::new(pass.cx, body, body.start_of(body.entry()), *loc);
            let (is_idle, nothing) = (is_idle(b, kernel), Vec::from_iter(results.iter().map(|&ty| b.body.undef(ty))));
            scf::jump_if(b, (is_idle, true), func::RETURN, &[], &nothing);
            pass.count("kernels guarded", 1);
        }
    }
    Ok(())
}

/// Where idle lanes cannot return, they leave those loops that WGSL takes to be divergent already.
fn leave_divergent_loops(cx: &mut Context, body: &mut Body, kernel: &Kernel, wgsl: &Function) {
    let mut loops = uneven_loops(body);
    loops.retain(|&repeat| {
        let needs_uniformity =
            |op| body.is(op, Traits::CONVERGENT) || matches!(body.kind(op), func::CALL | func::RETURN);
        body.results(repeat).iter().all(|&result| wgsl.value(result) == Level::Varying)
            && !body.walk_inside(repeat).into_iter().any(needs_uniformity)
    });
    for repeat in loops {
        let is_idle = is_idle(&mut Builder::before(cx, body, repeat), kernel);
        let (block, loc) = (body.arm(repeat, 0), body.loc(repeat));
        let zeros = Vec::from_iter(body.types(body.results(repeat)).into_iter().map(|ty| body.constant(ty, 0)));
        let top = body.start_of(block);
        scf::jump_if(&mut Builder::new(cx, body, top, loc), (is_idle, true), scf::EXIT, &[block], &zeros);
    }
}

fn may_have_idle_lanes(kernel: &Kernel) -> bool {
    kernel.stage == Stage::Compute && kernel.workgroup_size.is_none_or(|[width, ..]| width % LANES != 0)
}

fn is_idle(b: &mut Builder, kernel: &Kernel) -> Value {
    let [width, height] = [0, 1].map(|axis| match (kernel.workgroup_size, kernel.workgroup_size_spec_ids) {
        (None, Some(ids)) => spec_constant(b, ids[axis], 1),
        (size, _) => b.constant(Type::I32, size.map_or(1, |size| size[axis].into())),
    });
    // Where the width is 1, Mesa folds the id's x to 0. The index still has the lane's true place.
    let (id, index) = (b.apply(gpu::LOCAL_ID, &[]), b.apply(gpu::LOCAL_INDEX, &[]));
    let [y, z] = [1, 2].map(|axis| vector::extract(b, id, axis));
    let rows_below = b.apply(arith::MULI, &[z, height]);
    let row = b.apply(arith::ADDI, &[rows_below, y]);
    let row_start = b.apply(arith::MULI, &[row, width]);
    let x = b.apply(arith::SUBI, &[index, row_start]);
    let is_past_the_end = b.apply(arith::ULE, &[width, x]);

    let spare = b.apply_with(arith::ANDI, width, (LANES - 1).into());
    let has_spare_lanes = b.apply_with(arith::NE, spare, 0);
    b.apply(arith::ANDI, &[has_spare_lanes, is_past_the_end])
}
