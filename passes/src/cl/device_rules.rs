//! What plain C allows and a device does not: mutable globals, strings, function pointers, variable-length arrays and
//! calls into the host. What has no form in the IR, such as C++ and `asm`, the front end has refused already.

use aclspv_analysis::call_graph::CallGraph;
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_dialects::{cl, func, keys, mem};
use aclspv_ir::{Body, Item, Module, Op, PassContext, PassDef, Run, Space};

pub const PASS: PassDef =
    PassDef::new("check-device-rules", "Refuses the C that only a host can run.", Run::Module(run));

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if pass.options.profile.api == Api::Host {
        return Ok(());
    }
    for item in module.items.values() {
        pass.diagnostics.extend(global_fault(item));
        pass.diagnostics.extend(item.body.walk().into_iter().filter_map(|op| operation_fault(&item.body, op)));
    }
    for call in CallGraph::new(module).calls() {
        let (caller, callee) = (&module.items[call.caller], &module.items[call.callee]);
        if let Some(reason) = callee.attrs.str(keys::HOST_ONLY) {
            let message =
                format!("'{}' runs on the device, so it cannot call '{}', which {reason}", name(caller), name(callee));
            pass.diagnostics
                .push(Diagnostic::error("host-call", call.loc, message).note(callee.loc, "it is declared here"));
        }
    }
    Ok(())
}

/// What the source calls an item.
pub fn name(item: &Item) -> &str {
    item.attrs.str(keys::NAME).unwrap_or(&item.name)
}

fn global_fault(item: &Item) -> Option<Diagnostic> {
    let space = item.results.first().filter(|_| item.def.kind == mem::GLOBAL)?.space()?;
    if item.attrs.has(keys::STRING) && space != Space::Constant {
        let error = Diagnostic::error("string-literal", item.loc, "string literals are not allowed in device code");
        return Some(error.help("one can still be a format for printf, or __constant data"));
    }
    if item.attrs.has(keys::FUNCTION_POINTER) {
        return Some(Diagnostic::error(
            "function-pointer",
            item.loc,
            "function pointers are not allowed in device code",
        ));
    }
    (space == Space::Global && !item.attrs.has(keys::CONSTANT)).then(|| {
        let message = format!("mutable globals such as '{}' are not allowed in device code", name(item));
        Diagnostic::error("mutable-global", item.loc, message).help("make it const, or pass a buffer to the kernel")
    })
}

fn operation_fault(body: &Body, op: Op) -> Option<Diagnostic> {
    let (code, message) = match body.kind(op) {
        func::CALL_INDIRECT => ("indirect-call", "device code cannot call through a function pointer"),
        func::ADDRESS => ("function-pointer", "device code cannot take the address of a function"),
        cl::VARIABLE if body.attrs(op).has(keys::FUNCTION_POINTER) => {
            ("function-pointer", "function pointers are not allowed in device code")
        }
        cl::VARIABLE_LENGTH_ARRAY => ("variable-length-array", "variable-length arrays are not allowed in device code"),
        _ => return None,
    };
    Some(Diagnostic::error(code, body.loc(op), message))
}
