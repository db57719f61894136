//! Gives the text the names of the source. naga keeps those of variables and parameters, but not those of values.

use aclspv_common::words::instructions;
use aclspv_dialects::spirv::enums::Op as Opcode;
use naga::{AddressSpace, Expression, Function, Module, TypeInner};
use std::collections::{HashMap, HashSet};

/// What naga calls the variable that stands for an `OpPhi`, before its id.
const PHI_PREFIX: &str = "phi_";

/// `module` is as naga has read it from `words`, so the span of an expression tells which instruction it was.
pub fn name_values(module: &mut Module, words: &[u32]) {
    let (mut by_id, mut by_place) = (HashMap::<u32, String>::new(), HashMap::new());
    // The values that flow into a named phi.
    let mut next_of = HashMap::new();
    // naga miscounts the words before the first function, so places count from there.
    let starts = module.functions.iter().filter_map(|(handle, _)| module.functions.get_span(handle).to_range());
    let (mut first_function, first_span) = (None, starts.map(|span| span.start).min().unwrap_or(0));
    for instruction in instructions(words) {
        match (Opcode::from_u32(instruction.opcode), instruction.operands) {
            (Some(Opcode::Name), [id, text @ ..]) => {
                let bytes = text.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
                by_id.insert(*id, String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned());
            }
            (Some(Opcode::Store), _) => {}
            (Some(Opcode::Function), _) => _ = first_function.get_or_insert(instruction.start),
            (opcode, [_, result, rest @ ..]) if let Some(first) = first_function => {
                if let Some(name) = by_id.get(result).filter(|_| opcode == Some(Opcode::Phi)) {
                    next_of.extend(rest.iter().step_by(2).map(|&source| (source, format!("next_{name}"))));
                }
                by_place.insert(first_span + (instruction.start - first) * size_of::<u32>(), *result);
            }
            _ => {}
        }
    }
    for (_, Function { expressions, named_expressions, local_variables, .. }) in module.functions.iter_mut() {
        // An instruction may become several expressions, of which the last is its result.
        let mut is_named = HashSet::new();
        for (handle, _) in expressions.iter().rev().filter(|(_, expression)| is_plain_value(expression)) {
            let id = expressions.get_span(handle).to_range().and_then(|span| by_place.get(&span.start));
            if let Some(name) = id.filter(|&id| is_named.insert(id)).and_then(|id| by_id.get(id)) {
                named_expressions.insert(handle, name.clone());
            }
        }
        for (_, variable) in local_variables.iter_mut() {
            let id = variable.name.as_ref().and_then(|name| name.strip_prefix(PHI_PREFIX)?.parse().ok());
            if let Some(name) = id.and_then(|id: u32| by_id.get(&id).or(next_of.get(&id))) {
                variable.name = Some(name.clone());
            }
        }
    }
}

/// Whether every language can keep it in a variable.
fn is_plain_value(expression: &Expression) -> bool {
    use Expression::*;
    matches!(expression, Binary { .. } | Unary { .. } | Select { .. } | Math { .. } | As { .. } | Bitcast { .. })
        || matches!(expression, Load { .. } | Compose { .. } | ImageLoad { .. } | ImageSample { .. })
}

/// Leaves the name of a kernel to its entry point, which calls the function that has its code, and takes the dots out
/// of the names that the compiler made. Constants lose theirs, so a table is written once, where it initialises.
pub fn tidy(module: &mut Module) {
    let tidy = |name: &mut Option<String>| *name = name.as_ref().map(|name| name.replace('.', "_"));
    let kernels: HashSet<&String> = module.entry_points.iter().map(|entry| &entry.name).collect();
    for (_, function) in module.functions.iter_mut() {
        if let Some(name) = function.name.as_mut().filter(|name| kernels.contains(&**name)) {
            name.push_str("_body");
        }
        tidy(&mut function.name);
        for (_, variable) in function.local_variables.iter_mut() {
            tidy(&mut variable.name);
            variable.name.get_or_insert_with(|| "unnamed".into());
        }
        function.named_expressions.values_mut().for_each(|name| *name = name.replace('.', "_"));
    }
    module.global_variables.iter_mut().for_each(|(_, global)| tidy(&mut global.name));
    module.constants.iter_mut().for_each(|(_, constant)| constant.name = None);
    name_blocks(module);
}

/// Names the structs that wrap the words of a buffer.
fn name_blocks(module: &mut Module) {
    let blocks = module.global_variables.iter().filter(|(_, global)| global.binding.is_some());
    for (_, global) in blocks {
        let mut ty = module.types[global.ty].clone();
        if let (None, TypeInner::Struct { members, .. }) = (&ty.name, &mut ty.inner)
            && let [member] = &mut members[..]
        {
            member.name = Some("words".into());
            ty.name = Some(if global.space == AddressSpace::Uniform { "Values" } else { "Words" }.into());
            if module.types.get(&ty).is_none() {
                module.types.replace(global.ty, ty);
            }
        }
    }
}
