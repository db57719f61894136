//! Replaces the calls of functions that are declared to be an operation or an instruction.
//!
//! ```text
//! func.func @cmul op="complex.mul" struct_sizes=[8, 8, 8]
//!
//! func.call @cmul(%to, %a, %b)     =>     %x = carrier.wrap (mem.load %a) : !complex.number
//!                                         %y = carrier.wrap (mem.load %b) : !complex.number
//!                                         mem.store %to, carrier.unwrap (complex.mul %x, %y)
//! ```

use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::raw::Description;
use aclspv_dialects::{carrier, cl, func, keys, mem};
use aclspv_ir::rewrite::Types;
use aclspv_ir::{
    Attr, Attrs, Builder, Class, Context, Count, Item, Module, Name, Op, OpDef, Traits, Type, Value, Values,
};
use rustc_hash::{FxHashMap, FxHashSet};

/// With `prefers_bodies`, an instruction that has a body too is left to that body.
pub fn replace_calls(cx: &mut Context, module: &mut Module, prefers_bodies: bool) -> Result<()> {
    let is_replaced = |item: &&Item| {
        item.attrs.has(keys::OP) || item.attrs.has(keys::INSTRUCTION) && (item.body.is_empty() || !prefers_bodies)
    };
    let declared: FxHashMap<Name, _> =
        module.items().filter(is_replaced).map(|item| (item.name.clone(), (item.attrs.clone(), item.loc))).collect();
    if declared.is_empty() {
        return Ok(());
    }
    let mut still_named = FxHashSet::default();
    for item in module.items_mut() {
        for call in item.body.walk() {
            if let Some((attrs, loc)) = func::callee(&item.body, call).and_then(|name| declared.get(name)) {
                let place = item.body.loc(call);
                let refuse = |why| Diagnostic::error("invalid-operands", place, why).note(*loc, "it is declared here");
                let results = replace(&mut Builder::before(cx, &mut item.body, call), call, attrs).map_err(refuse)?;
                item.body.replace(call, &results);
            }
        }
        item.for_each_symbol(|name| _ = still_named.insert(name.clone()));
    }
    module
        .retain(|item| !declared.contains_key(&item.name) || still_named.contains(&item.name) || func::is_kernel(item));
    Ok(())
}

/// Gives what stands for the results of the call.
fn replace(b: &mut Builder, call: Op, declaration: &Attrs) -> Result<Values, String> {
    let (arguments, results) = (Values::from(b.body.operands(call)), b.body.types(b.body.results(call)));
    let sizes: Vec<i64> = declaration.list(keys::STRUCT_SIZES).iter().filter_map(Attr::as_int).collect();
    if let Some(text) = declaration.str(keys::INSTRUCTION) {
        let built = Description::parse(text)?.build(b, &arguments, &results)?;
        return Ok(b.body.results(built).into());
    }
    let def = operation(b.cx, declaration.str(keys::OP).unwrap_or_default())?;
    let (&result_size, sizes) = sizes.split_first().unwrap_or((&0, &[]));
    let (place, arguments) = arguments.split_at(usize::from(result_size > 0).min(arguments.len()));

    let mut operands = Values::new();
    for (index, &argument) in arguments.iter().enumerate() {
        let own = own_type(b, def.operands.get(index), &operands)?;
        let bits = match (sizes.get(index).copied().unwrap_or(0), own) {
            (0, _) => argument,
            (size, _) => mem::load(b, argument, struct_carrier(def, own, size)?, 1),
        };
        check_carrier(def, own, b.ty(bits))?;
        operands.push(own.map_or(bits, |(ty, _)| carrier::wrap(b, bits, ty)));
    }
    let own = own_type(b, def.results.first(), &operands)?;
    let given = if result_size > 0 { Some(struct_carrier(def, own, result_size)?) } else { results.first().copied() };
    given.map_or(Ok(()), |given| check_carrier(def, own, given))?;
    let result = given.map(|given| own.map_or(given, |(ty, _)| ty));

    let operand_types: Types = b.body.types(&operands).into_iter().map(Type::signless).collect();
    if !def.accepts(&operand_types, result.map(Type::signless).as_slice()) {
        return Err(format!("the types of this function are not those of '{def}'"));
    }
    let built = b.create(def.kind, &operands, result.as_slice(), Attrs::NONE);
    let bits = b.body.results(built).first().copied().map(|value| carrier::unwrap(b, value));
    if let (&[place], Some(bits)) = (place, bits) {
        mem::store(b, place, bits, 1);
        return Ok(Values::new());
    }
    Ok(bits.into_iter().collect())
}

fn operation(cx: &Context, name: &str) -> Result<&'static OpDef, String> {
    let is_callable = |dialect: &str| dialect != cl::DIALECT.name && cx.dialects().iter().any(|it| it.name == dialect);
    let def = cx.find_def(name).filter(|def| is_callable(def.dialect));
    let def = def.ok_or_else(|| format!("there is no operation '{name}'; is its plug-in loaded?"))?;
    // A verifier's hook may know more than the signature, and nothing runs it on the way from C.
    let is_built_in = aclspv_dialects::context().find_def(name).is_some();
    let is_plain = def.regions == Count::Exactly(0) && !def.is(Traits::ITEM.or(Traits::TERMINATOR));
    match is_plain && def.attrs.is_empty() && !(is_built_in && (def.verify.is_some() || !def.has_meaning())) {
        true => Ok(def),
        false => Err(format!("no function can stand for '{def}'")),
    }
}

/// The type of a dialect that a signature asks for here, with its carrier.
fn own_type(b: &mut Builder, class: Option<&Class>, operands: &[Value]) -> Result<Option<(Type, Type)>, String> {
    match class {
        Some(&Class::Dialect(name)) => {
            let ty = b.cx.intern_type(name, Vec::new());
            let carrier =
                b.cx.carrier(ty).ok_or_else(|| format!("the type '!{name}' needs parameters, which C cannot give"))?;
            Ok(Some((ty, carrier)))
        }
        Some(&Class::Like(index)) => {
            Ok(operands.get(index).and_then(|&like| Some((b.ty(like), b.cx.carrier(b.ty(like))?))))
        }
        _ => Ok(None),
    }
}

fn struct_carrier(def: &OpDef, own: Option<(Type, Type)>, size: i64) -> Result<Type, String> {
    let carrier = own.map(|(_, carrier)| carrier).filter(|carrier| i64::from(carrier.size()) == size);
    carrier.ok_or_else(|| format!("'{def}' has no type of {size} bytes where this function has a struct"))
}

fn check_carrier(def: &OpDef, own: Option<(Type, Type)>, given: Type) -> Result<(), String> {
    match own {
        Some((_, carrier)) if carrier != given.signless() => Err(format!("'{def}' needs a {carrier}, not a {given}")),
        _ => Ok(()),
    }
}
