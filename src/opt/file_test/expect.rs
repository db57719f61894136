//! `EXPECT: @function(arguments) == results`, which the interpreter must confirm before the passes and after them.

use super::{Directive, Failure};
use crate::session::Session;
use aclspv_dialects::cl;
use aclspv_interp::Settings;
use aclspv_ir::text::{format_constant, parse_constant};
use aclspv_ir::{Body, Module, Type};

pub fn check(directive: &Directive, session: &Session, before: &Module, after: &Module) -> Result<(), Failure> {
    let call = directive.text.strip_prefix('@').and_then(|rest| rest.split_once('('));
    let Some((name, (arguments, results))) = call.and_then(|(name, rest)| Some((name, rest.split_once("==")?))) else {
        return directive.fails("expected the form '@function(arguments) == results'");
    };
    // C's dialect has no meaning of its own until it is lowered.
    let has_c = |body: &Body| body.walk().into_iter().any(|op| body.def(op).dialect == cl::DIALECT.name);
    let is_c = before.items.values().any(|item| has_c(&item.body));
    for (when, module) in [("before", before), ("after", after)].into_iter().skip(is_c.into()) {
        compare(session, module, name, arguments, results)
            .or_else(|why| directive.fails(format!("EXPECT: {when} the passes, @{name} {why}")))?;
    }
    Ok(())
}

fn compare(session: &Session, module: &Module, name: &str, arguments: &str, results: &str) -> Result<(), String> {
    let function = module.items.get(name).ok_or("is not in the module")?;
    let arguments = read(&lanes(&function.body.types(function.body.params())), arguments)?;
    let types = lanes(&function.results);
    let wanted = read(&types, results)?;
    let outcome = aclspv_interp::call(&session.cx, module, name, &arguments, &Settings::default());
    if let Some(error) = outcome.error() {
        return Err(format!("does not run: {}", session.report(error)));
    }
    let found: Vec<_> = types.iter().zip(&outcome.results).map(|(&ty, &bits)| format_constant(ty, bits)).collect();
    if outcome.results == wanted { Ok(()) } else { Err(format!("gives {}, not {}", found.join(", "), results.trim())) }
}

fn lanes(types: &[Type]) -> Vec<Type> {
    types.iter().flat_map(|ty| std::iter::repeat_n(ty.scalar(), ty.lanes() as usize)).collect()
}

/// One constant for each lane. Brackets are for the reader alone.
fn read(types: &[Type], text: &str) -> Result<Vec<u64>, String> {
    let words: Vec<_> = text.split([',', ' ', '(', ')', '[', ']']).filter(|word| !word.is_empty()).collect();
    if words.len() != types.len() {
        return Err(format!("has {} values where the line has {}", types.len(), words.len()));
    }
    let constant =
        |(&ty, word)| parse_constant(ty, word).ok_or_else(|| format!("needs a value of type {ty} for '{word}'"));
    types.iter().zip(words).map(constant).collect()
}
