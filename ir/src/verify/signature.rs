//! Holds one operation against the signature in its definition.

use crate::text::type_name;
use crate::{Attrs, Body, Class, Context, Count, Module, Op, OpDef, Type, TypeKind};

impl OpDef {
    /// Whether these types fit its signature.
    pub fn accepts(&self, operands: &[Type], results: &[Type]) -> bool {
        [(self.operands, operands), (self.results, results)].into_iter().all(|(classes, types)| {
            let has_rest = classes.last() == Some(&Class::Rest);
            (classes.len() == types.len() || has_rest && classes.len() - 1 <= types.len())
                && classes.iter().zip(types).all(|(&class, &ty)| admits(resolve(class, operands), ty))
        })
    }
}

pub(super) fn check(cx: &Context, body: &Body, op: Op, module: &Module) -> Result<(), String> {
    let (def, operands) = (body.def(op), body.types(body.operands(op)));
    check_types(cx, "operand", def.operands, &operands, &operands)?;
    check_types(cx, "result", def.results, &body.types(body.results(op)), &operands)?;
    let arguments = body.inner_blocks(op).flat_map(|block| body.arguments(block));
    check_defined(cx, body.operands(op).iter().chain(body.results(op)).chain(arguments).map(|&value| body.ty(value)))?;
    check_count("region", def.regions, body.regions(op).len())?;
    check_count("successor", def.successors, body.successors(op).len())?;
    check_attrs(def, body.attrs(op), module)
}

/// Asks the dialect of each type whether it has such a one.
pub(super) fn check_defined(cx: &Context, mut types: impl Iterator<Item = Type>) -> Result<(), String> {
    let refuse = |ty, why| format!("has the type {}, but {why}", type_name(cx, ty));
    types.try_for_each(|ty| cx.checked_carrier(ty).map(drop).map_err(|why| refuse(ty, why)))
}

fn check_count(what: &str, wanted: Count, found: usize) -> Result<(), String> {
    match wanted {
        Count::Exactly(wanted) if wanted != found => Err(format!("needs {}, but has {found}", counted(wanted, what))),
        _ => Ok(()),
    }
}

fn counted(count: usize, what: &str) -> String {
    format!("{count} {what}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn check_types(
    cx: &Context,
    what: &str,
    classes: &[Class],
    types: &[Type],
    operands: &[Type],
) -> Result<(), String> {
    match classes {
        [fixed @ .., Class::Rest] if types.len() < fixed.len() => {
            return Err(format!("needs at least {}, but has {}", counted(fixed.len(), what), types.len()));
        }
        [.., Class::Rest] => {}
        _ => check_count(what, Count::Exactly(classes.len()), types.len())?,
    }
    for (index, (&class, &ty)) in classes.iter().zip(types).enumerate() {
        let class = resolve(class, operands);
        let is_named = |name: &str| cx.dialect_type(ty).is_some_and(|found| *found.name == *name);
        if !admits(class, ty) || matches!(class, Class::Dialect(name) if !is_named(name)) {
            let wanted = if let Class::Exactly(ty) = class { type_name(cx, ty) } else { class.to_string() };
            return Err(format!("needs {wanted} for {what} {index}, but has {}", type_name(cx, ty)));
        }
    }
    Ok(())
}

/// Turns a class that refers to an operand into the type that it asks for.
fn resolve(class: Class, operands: &[Type]) -> Class {
    let ty = match class {
        Class::Like(index) => operands.get(index).copied(),
        Class::MaskOf(index) => operands.get(index).map(|ty| Type::BOOL.with_lanes(ty.lanes())),
        _ => None,
    };
    ty.map_or(class, Class::Exactly)
}

fn admits(class: Class, ty: Type) -> bool {
    match class {
        Class::Bool => ty.is_bool(),
        Class::Int => ty.is_int(),
        Class::Float => ty.is_float(),
        Class::IntOrBool => ty.is_int() || ty.is_bool(),
        Class::Number => ty.is_int() || ty.is_float(),
        Class::Pointer => ty.is_pointer(),
        Class::Vector => ty.is_vector(),
        Class::Any | Class::Rest => true,
        Class::Exactly(wanted) => ty == wanted,
        Class::Dialect(_) => ty.kind() == TypeKind::Dialect,
        Class::Like(_) | Class::MaskOf(_) => false,
    }
}

pub(super) fn check_attrs(def: &OpDef, attrs: &Attrs, module: &Module) -> Result<(), String> {
    for &(key, kind) in def.attrs.iter().chain(def.optional_attrs.iter().filter(|(key, _)| attrs.has(key))) {
        if !attrs.get(key).is_some_and(|attr| kind.admits(attr)) {
            return Err(format!("needs the attribute '{key}' to be {kind}"));
        }
    }
    let mut missing = None;
    attrs.for_each_symbol(&mut |name| missing = missing.or((!module.items.contains_key(name)).then_some(name)));
    missing.map_or(Ok(()), |name| Err(format!("names '@{}', which the module lacks", name.escape_debug())))
}
