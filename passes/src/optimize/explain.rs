//! Tells why each private object that is left has stayed in memory, where a GPU is slow.
//!
//! ```text
//! remark: 'table' stays in memory: it is indexed by a value that is not known at compile time, in line 7
//! ```

use crate::define::function_pass;
use aclspv_plugin::analyses::address;
use aclspv_plugin::dialects::{func, keys, mem};
use aclspv_plugin::{Body, Context, Op, PassDef, PointerUse};

pub const PASS: PassDef = function_pass(
    "explain-memory",
    "Remarks on each private variable that is still in memory. `--remarks` adds it to the standard pipeline.",
    |pass, body, around| {
        let is_wanted = pass.wants_remarks() && !around.item.attrs.has(keys::LIBRARY);
        for alloca in body.walk().into_iter().filter(|&op| is_wanted && body.kind(op) == mem::ALLOCA) {
            let name = body.name(body.result(alloca)).map_or("this object".into(), |name| format!("'{name}'"));
            let why = obstacle(pass.cx, body, alloca);
            pass.remark(body.loc(alloca), format!("{name} stays in memory: {why}"));
        }
        Ok(())
    },
);

fn obstacle(cx: &Context, body: &Body, alloca: Op) -> String {
    if body.attrs(alloca).has(keys::SPEC_ID) {
        return "a specialisation constant gives its length".into();
    }
    let mut pending = vec![body.result(alloca)];
    while let Some(pointer) = pending.pop() {
        for used in body.uses(pointer) {
            let what = match (body.kind(used.op), body.pointer_use(used.op, used.index)) {
                _ if mem::is_volatile(body, used.op) => "it is accessed as volatile".into(),
                (mem::OFFSET, _) if address::constant_step(body, used.op).is_none() => {
                    "it is indexed by a value that is not known at compile time".into()
                }
                (mem::OFFSET | mem::CAST, _) => {
                    pending.push(body.result(used.op));
                    continue;
                }
                (_, PointerUse::Reads | PointerUse::Writes) => continue,
                _ if let Some(callee) = func::callee(body, used.op) => format!("its address is passed to '{callee}'"),
                _ => "its address is stored, compared or chosen among others".into(),
            };
            let line = cx.location(body.loc(used.op)).map(|place| format!(", in line {}", place.line));
            return what + &line.unwrap_or_default();
        }
    }
    "it is large and only copied, is accessed out of bounds, or holds a pointer that shares its bytes".into()
}
