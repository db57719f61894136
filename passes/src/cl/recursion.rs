//! Refuses recursion, for which a device has no stack.

use aclspv_analysis::call_graph::CallGraph;
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_ir::{Module, PassContext, PassDef, Run};

pub const PASS: PassDef =
    PassDef::new("check-recursion", "Refuses functions that call themselves, except on the host.", Run::Module(run));

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if pass.options.profile.api == Api::Host {
        return Ok(());
    }
    let graph = CallGraph::new(module);
    let name = |item: usize| &module.items[item].name;
    for group in graph.callees_first().iter().filter(|group| graph.is_recursive(group)) {
        let Some(cycle) = group.iter().min().and_then(|&first| graph.cycle(first)) else { continue };
        let message = format!("'{}' is recursive, and a device has no call stack", name(cycle[0].caller));
        let error = Diagnostic::error("recursion", cycle[0].loc, message);
        pass.diagnostics.push(cycle.iter().fold(error, |error, call| {
            error.note(call.loc, format!("'{}' calls '{}' here", name(call.caller), name(call.callee)))
        }));
    }
    Ok(())
}
