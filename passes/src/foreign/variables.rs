//! Turns the variables of a module that was raised from SPIR-V into values. They are typed, so `sroa` cannot split them.
//! One that is only accessed at constant indices becomes one value, whose parts are inserted and extracted.
//!
//! ```text
//! %v = raw.variable
//! %p = raw.pure %v, 1 op="AccessChain"
//! raw.effect %p, %x op="Store"              =>     %after = raw.pure %x, %before op="CompositeInsert" literals=[1]
//! ```

use crate::define::module_pass;
use crate::optimize::mem2reg;
use aclspv_analysis::call_graph::CallGraph;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Operand, Shape};
use aclspv_dialects::{arith, keys, mem, raw};
use aclspv_ir::{Attr, Attrs, Body, Builder, Context, Module, Name, Op, PassContext, PassDef, Type, Value, Values};
use indexmap::IndexMap;

/// A variable with a longer array stays in memory if its elements are written one by one, since each write copies it.
const MAX_LENGTH: u64 = 64;

pub const PROMOTE: PassDef = module_pass(
    "promote-variables",
    "Turns the variables of a module that was raised from SPIR-V into values, and reads its constant tables.",
    promote_variables,
)
.needs_gone(&["cf"]);

fn promote_variables(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let (calls, owners) = (CallGraph::new(module), sole_users(module));
    for index in 0..module.item_count() {
        if module[index].body.is_empty() {
            continue;
        }
        let (mut body, loc) = (std::mem::take(&mut module[index].body), module[index].loc);
        // A function that nothing calls runs once, so a private global that only it names is as good as its own.
        for (name, _) in owners.iter().filter(|&(_, &owner)| owner == Some(index) && !calls.is_called(index)) {
            let start = body.start_of(body.entry());
            promote_global(&mut Builder::new(pass.cx, &mut body, start, loc), module, name);
        }
        for op in body.walk() {
            if !body.is_erased(op) && body.kind(op) == raw::VARIABLE && body.results(op).len() == 1 {
                let pointer = body.result(op);
                promote(&mut Builder::before(pass.cx, &mut body, op), &[pointer], None);
            } else if !body.is_erased(op) && raw::opcode(&body, op) == Some(Opcode::CompositeExtract) {
                read_constant(&mut Builder::before(pass.cx, &mut body, op), module, op);
            }
        }
        pass.count("variables promoted", mem2reg::promote(&mut body, |_| true));
        module[index].body = body;
    }
    Ok(())
}

/// For each global that functions name: the one that does, or `None` if several do.
fn sole_users(module: &Module) -> IndexMap<Name, Option<usize>> {
    let mut users = IndexMap::new();
    for (index, item) in module.items().enumerate() {
        item.for_each_symbol(|name| {
            _ = users.entry(name.clone()).or_insert(Some(index)).take_if(|user| *user != index)
        });
    }
    users
}

fn referenced(body: &Body, value: Value) -> Option<&Name> {
    body.attrs(body.defined_by(value, raw::REFERENCE)?).symbol(keys::SYMBOL)
}

fn promote_global(b: &mut Builder, module: &Module, name: &Name) {
    let global = &module[name];
    if let Some((StorageClass::Private, _)) = global.results.first().and_then(|&ty| Shape::pointer(b.cx, ty)) {
        let results = b.body.walk().into_iter().flat_map(|op| b.body.results(op)).copied();
        let pointers: Values = results.filter(|&value| referenced(b.body, value) == Some(name)).collect();
        let initial = spirv::global_operands(global).next().and_then(|operand| value_of(b, module, operand));
        promote(b, &pointers, initial);
    }
}

fn value_of(b: &mut Builder, module: &Module, operand: Operand) -> Option<Value> {
    Some(match operand {
        Operand::Constant(ty, bits) => b.constant(ty, bits),
        Operand::Undef(ty) => b.body.undef(ty),
        Operand::Symbol(name) => {
            let ty = *module.item(&name)?.results.first()?;
            b.value(raw::REFERENCE, &[], ty, Attrs::of(keys::SYMBOL, Attr::Symbol(name)))
        }
        Operand::Literal(_) => return None,
    })
}

/// Replaces the extraction of a part of a constant by that part.
fn read_constant(b: &mut Builder, module: &Module, extraction: Op) -> Option<()> {
    let mut part = Operand::Symbol(referenced(b.body, *b.body.operands(extraction).first()?)?.clone());
    for index in spirv::literals(b.body.attrs(extraction)) {
        part = match part {
            Operand::Symbol(name) if raw::opcode_in(&module.item(&name)?.attrs) == Some(Opcode::ConstantComposite) => {
                spirv::global_operands(&module[&name]).nth(index as usize)?
            }
            Operand::Constant(ty, bits) => Operand::Constant(ty.scalar(), bits),
            _ => return None,
        };
    }
    let value =
        value_of(b, module, part).filter(|&value| b.body.types(b.body.results(extraction))[..] == [b.ty(value)])?;
    b.body.replace(extraction, &[value]);
    Some(())
}

/// The loads and stores of one variable, each with the indices that lead to its part, and the chains on the way.
#[derive(Default)]
struct Accesses {
    list: Vec<(Op, Vec<u64>)>,
    chains: Vec<Op>,
}

impl Accesses {
    /// `None` if anything else is done with the variable, or an index is not a constant inside it.
    fn of(cx: &Context, body: &Body, pointers: &[Value], ty: Type) -> Option<Accesses> {
        let (mut found, mut pending) =
            (Accesses::default(), Vec::from_iter(pointers.iter().map(|&it| (it, Vec::new()))));
        while let Some((pointer, path)) = pending.pop() {
            for used in body.uses(pointer) {
                let op = used.op;
                // The literals of an access are flags, such as `Volatile`.
                if used.index != 0 || body.attrs(op).has(spirv::LITERALS) {
                    return None;
                }
                match (raw::opcode(body, op)?, body.operands(op), body.results(op)) {
                    (Opcode::Load, [_], [_]) => found.list.push((op, path.clone())),
                    (Opcode::Store, [_, _], _) if has_part(cx, ty, &path, MAX_LENGTH) => {
                        found.list.push((op, path.clone()))
                    }
                    (Opcode::AccessChain | Opcode::InBoundsAccessChain, [_, indices @ ..], &[inner]) => {
                        let indices = indices.iter().map(|&index| body.as_constant(index));
                        let path = path.iter().copied().map(Some).chain(indices).collect::<Option<Vec<_>>>();
                        pending.push((inner, path.filter(|path| has_part(cx, ty, path, u64::MAX))?));
                        found.chains.push(op);
                    }
                    _ => return None,
                }
            }
        }
        Some(found)
    }
}

/// Whether `path` stays inside `ty`, and leads through no array that is longer than `longest`.
fn has_part(cx: &Context, ty: Type, path: &[u64], longest: u64) -> bool {
    let part = |ty: Type, &index: &u64| match Shape::of(cx, ty) {
        None => (index < ty.lanes().into()).then_some(ty.scalar()),
        Some(Shape::Struct { members, .. }) => members.get(index as usize).map(|member| member.ty),
        Some(Shape::Matrix { column, columns }) => (index < columns.into()).then_some(column),
        Some(Shape::Array { element, length: Some(Operand::Constant(_, length)), .. }) => {
            (index < length && length <= longest).then_some(element)
        }
        _ => None,
    };
    path.iter().try_fold(ty, part).is_some()
}

/// Makes the variable that `pointers` all are a `mem.alloca` which is accessed whole, for `mem2reg` to take at once.
fn promote(b: &mut Builder, pointers: &[Value], initial: Option<Value>) -> Option<()> {
    let (_, ty) = Shape::pointer(b.cx, b.ty(*pointers.first()?))?;
    let Accesses { list, chains } = Accesses::of(b.cx, b.body, pointers, ty)?;
    // A loop's counter is best known to the analyses with no cast around it.
    let held = if !ty.is_vector() && ty.bits() >= 32 { ty.signless() } else { ty };
    let cast =
        |b: &mut Builder, value, to| if b.ty(value) == to { value } else { b.convert(arith::BITCAST, value, to) };
    let (slot, initial) = (mem::alloca(b, 0, 1), initial.unwrap_or_else(|| b.body.undef(ty)));
    let initial = cast(b, initial, held);
    mem::store(b, slot, initial, 1);
    b.body.inherit_name(slot, pointers[0]);

    for (op, path) in list {
        let b = &mut Builder::before(b.cx, b.body, op);
        let at = |opcode| raw::named(opcode).with(spirv::LITERALS, Attr::from_iter(path.iter().copied()));
        let whole = mem::load(b, slot, held, 1);
        if let &[_, part] = b.body.operands(op) {
            let new = match path.is_empty() {
                true => cast(b, part, held),
                false => b.value(raw::PURE, &[part, whole], held, at(Opcode::CompositeInsert)),
            };
            mem::store(b, slot, new, 1);
            b.body.erase(op);
        } else {
            let part = match path.is_empty() {
                true => cast(b, whole, ty),
                false => b.value(raw::PURE, &[whole], b.ty(b.body.result(op)), at(Opcode::CompositeExtract)),
            };
            b.body.replace(op, &[part]);
        }
    }
    let definitions = pointers.iter().filter_map(|&pointer| b.body.defining_op(pointer));
    for op in Vec::from_iter(chains.into_iter().chain(definitions)) {
        b.body.erase(op);
    }
    Some(())
}
