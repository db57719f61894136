//! `printf`, the one variadic built-in: each list of argument types gets a function that writes one record.

use super::overload::symbol;
use super::{Origin, Overload, text};
use crate::types::{Scalar, Space, Type, Types};

const CHAR: Type = Type::Scalar(Scalar::Char);

pub fn overload(args: &[Type], types: &mut Types) -> Result<Overload, String> {
    if !args.first().is_some_and(|&format| is_string(format, types)) {
        return Err("the first argument of 'printf' must be a string in __constant memory".into());
    }
    let promote = |&arg: &Type| match (arg, types.pointee(arg)) {
        (Type::Scalar(scalar), _) => Ok(Type::Scalar(scalar.promoted())),
        (Type::Vector(..), _) => Ok(arg),
        (_, Some(mut pointee)) => {
            pointee.ty = if is_string(arg, types) { CHAR } else { Type::Void };
            pointee.qualifiers.is_const = true;
            Ok(types.pointer_to(pointee))
        }
        _ => Err(format!("'printf' cannot print a value of type '{}'", types.spell(arg))),
    };
    let params = args.iter().map(promote).collect::<Result<Vec<_>, _>>()?;
    let symbol = symbol("printf", &params, types);
    Ok(Overload { symbol, params, result: Type::INT, warning: None, origin: Origin::Printf, fixed: Vec::new() })
}

/// A buffer of chars may have no end, so it prints only as an address.
fn is_string(ty: Type, types: &Types) -> bool {
    types.pointee(ty).is_some_and(|to| to.ty == CHAR && !matches!(to.qualifiers.space, Space::Global | Space::Local))
}

pub fn function(overload: &Overload, types: &Types) -> String {
    let names = (0..overload.params.len()).map(|index| format!("argument{index}"));
    let (mut words, mut steps) = (Vec::new(), Vec::new());
    for (name, &ty) in names.clone().zip(&overload.params) {
        if is_string(ty, types) {
            words.push(format!("string_words({name})"));
            steps.push(format!("print_string(at, {name})"));
            continue;
        }
        let lane_bytes = ty.element().unwrap_or(types.size_t).bytes().max(4);
        let bytes = lane_bytes * u32::from(ty.lanes());
        words.push((1 + bytes / 4).to_string());
        steps.push(format!("print_word(at, {bytes})"));
        steps.extend((0..ty.lanes()).map(|lane| match ty {
            Type::Vector(..) => format!("print_lane(at, {name}.s{lane:x})"),
            Type::Pointer(_) => format!("print_lane(at, (size_t){name})"),
            _ => format!("print_lane(at, {name})"),
        }));
    }
    let (head, words, steps) = (text::head(overload, names, types), words.join(" + "), steps.join("; at = "));
    format!("{head}{{ uint at = reserve_record({words}); if (at == 0) return -1; at = {steps}; return 0; }}")
}
