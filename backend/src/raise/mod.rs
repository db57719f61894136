//! Raises any compiler's module from the `spirv` dialect to where the optimiser works: structured control flow, plain
//! calls and signless scalar arithmetic. Every other instruction becomes a `raw` operation, with its types as they are.
//! Invariant: variables, types, decorations, entry points and capabilities are untouched, so the interface stays.
//!
//! ```text
//! %x = spirv.Load %p : si32              %x = raw.reads %p op="Load" : si32
//! %y = spirv.IAdd %x, %x : si32    =>    %y = arith.addi (arith.bitcast %x), (arith.bitcast %x)
//! ```

mod control;
mod effects;
mod function;
mod scalars;

use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::{ExecutionMode, FunctionControl, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Shape};
use aclspv_dialects::{func, keys, raw};
use aclspv_ir::{Attrs, Context, Item, Module, PassContext};
use effects::Effects;
use function::Function;

/// The code of the error for a valid module that cannot be raised.
pub const UNRAISED: &str = "unsupported-spirv";

fn unraised(loc: Loc, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(UNRAISED, loc, format!("the optimiser cannot take a module with {what}"))
}

/// Which scalar instructions become `arith` operations, besides those on integers.
#[derive(Clone, Copy)]
struct Arithmetic {
    floats: bool,
}

/// It leaves a module of other dialects as it is.
pub fn raise(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if !spirv::is_stage_of(module) {
        return Ok(());
    } else if let Some(what) = module.attrs.str(keys::UNREAD) {
        return Err(unraised(Loc::UNKNOWN, what));
    }
    let entries: Vec<_> = spirv::entry_points(module).collect();
    // Constants fold as IEEE 754 says, and these modes ask for something else.
    let changes_floats = |mode| matches!(mode, ExecutionMode::DenormFlushToZero | ExecutionMode::RoundingModeRTZ);
    let arithmetic =
        Arithmetic { floats: !entries.iter().flat_map(|entry| &entry.modes).any(|mode| changes_floats(mode.0)) };
    let (effects, mut raised) = (Effects::of(pass.cx, module), Module::default());
    raised.attrs = module.attrs.clone();
    for item in module.items() {
        raised.insert(match spirv::opcode(item.def) {
            Some(Opcode::Function) if !item.body.is_empty() => {
                let body = Function::raise(pass.cx, item, &effects, arithmetic)?;
                let mut attrs = Attrs::NONE;
                if entries.iter().any(|entry| entry.function == item.name) {
                    attrs.set(keys::PUBLIC, ());
                }
                if spirv::literals(&item.attrs).any(|bits| bits as u32 & FunctionControl::DONT_INLINE.bits() != 0) {
                    attrs.set(keys::NOINLINE, ());
                }
                let function = Item::new(pass.cx.def(func::FUNC), item.name.clone(), item.loc, item.results.clone());
                function.with_attrs(attrs).with_body(body)
            }
            Some(opcode) if opcode != Opcode::Function && item.results.len() == 1 => global(pass.cx, item, opcode),
            _ => return Err(unraised(item.loc, format_args!("'{} @{}'", item.def, item.name))),
        });
    }
    *module = raised;
    Ok(())
}

/// What a host can see, or a type can name, is `public`, and so stays though no code uses it.
fn global(cx: &Context, item: &Item, opcode: Opcode) -> Item {
    let is_own = match Shape::pointer(cx, item.results[0]) {
        Some((class, _)) => matches!(class, StorageClass::Private | StorageClass::Workgroup),
        None => matches!(opcode, Opcode::ConstantComposite | Opcode::ConstantNull),
    };
    let mut attrs = item.attrs.clone().with(keys::OP, spirv::def(opcode).name);
    if !is_own || item.attrs.has(spirv::DECORATIONS) {
        attrs.set(keys::PUBLIC, ());
    }
    Item::new(cx.def(raw::GLOBAL), item.name.clone(), item.loc, item.results.clone()).with_attrs(attrs)
}
