//! Lowers what plug-ins have kept through the optimiser: operations by their hooks, and types to their carriers.
//!
//! ```text
//! %z = mem.load %p : !complex.number         %z = mem.load %p : vector<2xf32>
//! %n = complex.norm %z                  =>   %n = raw.pure %z, %z op="Dot"
//! ```

use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::carrier;
use aclspv_dialects::raw::{self, Description};
use aclspv_ir::rewrite::{self, Pattern, Rewrite, Types};
use aclspv_ir::{Builder, Dialect, Module, Op, PassContext, PassDef, Run, Traits, Values};

pub const PASS: PassDef = PassDef::new(
    "lower-dialects",
    "Lowers the operations and types of plug-ins, and runs `optimize` again if there were any.",
    Run::Module(run),
);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let is_late = |dialect: &Dialect| {
        !dialect.types.is_empty() || dialect.ops.iter().any(|def| def.lower.is_some() || def.instruction.is_some())
    };
    if !pass.cx.dialects().iter().any(is_late) {
        return Ok(());
    }
    let (mut lowered, mut has_carried) = (0, false);
    let mut is_vulkan = pass.options.profile.api.vulkan_minor().is_some();
    for item in module.items_mut().filter(|item| !item.body.is_empty()) {
        lowered += rewrite::apply(pass.cx, &mut item.body, &[Pattern::any(lower)], &mut is_vulkan)?;
        has_carried |= carrier::strip(pass.cx, &mut item.body);
        item.results.iter_mut().for_each(|ty| *ty = pass.cx.carrier(*ty).unwrap_or(*ty));
    }
    pass.count("operations lowered", lowered);
    if lowered > 0 || has_carried { pass.run("optimize", module) } else { Ok(()) }
}

fn lower(b: &mut Builder, op: Op, is_vulkan: &mut bool) -> Result<Rewrite> {
    let def = b.body.def(op);
    match def.instruction {
        Some(text) if *is_vulkan || def.lower.is_none() => instruction(b, op, text)
            .map_err(|why| Diagnostic::error("invalid-instruction", b.loc, format!("cannot lower '{def}': {why}"))),
        _ if def.lower.is_some() => rewrite::lower(b, op, &mut ()),
        _ => Ok(Rewrite::Declined),
    }
}

fn instruction(b: &mut Builder, op: Op, text: &str) -> Result<Rewrite, String> {
    let mut description = Description::parse(text)?;
    if b.body.is(op, Traits::PURE) {
        description.kind = raw::PURE;
    }
    let operands: Values =
        Values::from(b.body.operands(op)).into_iter().map(|value| carrier::unwrap(b, value)).collect();
    let types = b.body.types(b.body.results(op));
    let carriers: Types = types.iter().map(|&ty| b.cx.carrier(ty).unwrap_or(ty)).collect();
    let built = description.build(b, &operands, &carriers)?;
    let results = Values::from(b.body.results(built)).into_iter().zip(types);
    Ok(Rewrite::Replace(results.map(|(bits, ty)| carrier::wrap(b, bits, ty)).collect()))
}
