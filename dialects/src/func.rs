//! Functions and calls.

use crate::{ensure_types, keys};
use aclspv_ir::Class::{Pointer, Rest};
use aclspv_ir::{
    Attr, AttrKind, Attrs, Body, Builder, Item, Name, Op, OpDef, Space, Surroundings, Traits, Type, Value, ops,
};

const CALLEE: &[(&str, AttrKind)] = &[(keys::CALLEE, AttrKind::Symbol)];

ops! {
    /// Functions and calls.
    dialect func;

    /// A function. With the flag `kernel` it is an entry point, and with `public` it is kept though nothing calls it.
    /// `noinline` and `always_inline` are the source's wishes. `params`, if it is there, has a dictionary for each parameter.
    FUNC "func" = OpDef::new().with(Traits::ITEM).verify_item(crate::launchable::verify);
    /// Calls `callee`.
    CALL "call" = OpDef::new().takes(&[Rest]).gives(&[Rest]).attrs(CALLEE).verify(verify_call);
    /// Leaves the function, from any depth.
    RETURN "return" = OpDef::new().with(Traits::TERMINATOR).takes(&[Rest]).verify(verify_return);
    /// A pointer to `callee`. Only the host has them.
    ADDRESS "address" = OpDef::new().with(Traits::PURE).gives(&[Pointer]).attrs(CALLEE);
    /// Calls the function that its first operand points to.
    CALL_INDIRECT "call_indirect" = OpDef::new().takes(&[Pointer, Rest]).gives(&[Rest]);
}

/// Builds a call.
pub fn call(b: &mut Builder, callee: Name, arguments: &[Value], results: &[Type]) -> Op {
    b.create(CALL, arguments, results, Attrs::of(keys::CALLEE, Attr::Symbol(callee)))
}

/// The function that `op` calls; `None` unless it is a direct call.
pub fn callee(body: &Body, op: Op) -> Option<&Name> {
    (body.kind(op) == CALL).then(|| body.attrs(op).symbol(keys::CALLEE))?
}

/// Whether an item is an entry point.
pub fn is_kernel(item: &Item) -> bool {
    item.def.kind == FUNC && item.attrs.has(keys::KERNEL)
}

/// Gives a kernel one more parameter, after its own, and returns it. It must come before `bind-arguments`.
///
/// With a `space` it points to `element`s there, and with none it is one of them. The reflection record lists it, and takes
/// the name of its type from the sign of `element`.
pub fn add_kernel_parameter(kernel: &mut Item, name: &str, element: Type, space: Option<Space>) -> Value {
    let size = element.size().next_power_of_two();
    let attrs = Attrs::of(keys::NAME, name).with(keys::TYPE, element).with(keys::VALUE, element);
    let mut described = kernel.attrs.list(keys::PARAMS).to_vec();
    described.resize(kernel.body.params().len(), Attrs::NONE.into());
    described.push(attrs.with(keys::SIZE, size).with(keys::ALIGN, size).into());
    kernel.attrs.set(keys::PARAMS, Attr::from_iter(described));

    let ty = space.map_or(element.signless(), Type::pointer);
    let parameter = kernel.body.add_argument(kernel.body.entry(), ty);
    kernel.body.set_name(parameter, name.into());
    parameter
}

fn verify_call(body: &Body, op: Op, around: Surroundings) -> Result<(), String> {
    let function = callee(body, op).and_then(|name| around.module.items.get(name)).filter(|item| item.def.kind == FUNC);
    let function = function.ok_or("must name a function")?;
    if !function.body.is_empty() {
        ensure_types(body, body.operands(op), &function.body.types(function.body.params()), "the callee takes")?;
    }
    ensure_types(body, body.results(op), &function.results, "the callee gives")
}

fn verify_return(body: &Body, op: Op, around: Surroundings) -> Result<(), String> {
    ensure_types(body, body.operands(op), &around.item.results, "the function gives")
}
