//! Writes the OpenCL C of one instance: the template's body with its variables and macros replaced, or a wrapper that
//! calls the scalar instance on each lane. The text needs no preprocessing.

use super::Overload;
use super::catalog;
use super::instance::Instance;
use crate::types::{Scalar, Space, Type, Types};

pub fn function(overload: &Overload, instance: &Instance, types: &Types) -> String {
    let definition = instance.definition;
    let mut out = head(overload, definition.parameters().map(|(_, name)| name), types);
    if definition.is_cold() {
        out.insert_str(0, "__attribute__((noinline)) ");
    }
    if instance.computes_in_float() || instance.lanes > 1 && definition.has("elementwise") {
        return out + &wrapper(overload, instance, types);
    }
    let space =
        overload.params.iter().find_map(|&param| types.pointee(param)).map_or(Space::Private, |to| to.qualifiers.space);
    Expansion { instance, fixed: &overload.fixed, space, lane: 0 }.expand(definition.body, &mut out);
    out
}

/// The result, symbol and parameters.
pub fn head(overload: &Overload, names: impl Iterator<Item = impl AsRef<str>>, types: &Types) -> String {
    let declare = |(&ty, name): (&Type, &str)| format!("{} {name}", types.spell(ty));
    let params: Vec<_> = overload.params.iter().zip(names).map(|(ty, name)| declare((ty, name.as_ref()))).collect();
    let params = if params.is_empty() { "void".into() } else { params.join(", ") };
    format!("{}({params}) ", declare((&overload.result, &overload.symbol)))
}

/// Widens a scalar function to vectors, or narrows a `float` one to `half`. A pointer is a second result.
fn wrapper(overload: &Overload, instance: &Instance, types: &Types) -> String {
    let lanes = if instance.definition.has("elementwise") { instance.lanes } else { 1 };
    let callee = Instance { lanes: 1, ..*instance }.name();
    let inner = |ty: Type| match ty.element() {
        Some(Scalar::Half) if lanes == 1 => types.spell(Type::with_lanes(Scalar::Float, ty.lanes())),
        element => element.map_or("", Scalar::name).into(),
    };
    let join = |ty: Type, lane: &dyn Fn(u8) -> String| match lanes {
        1 => format!("convert_{}({})", types.spell(ty), lane(0)),
        _ => format!("({})({})", types.spell(ty), (0..lanes).map(lane).collect::<Vec<_>>().join(", ")),
    };
    let params = || instance.definition.parameters().map(|(_, name)| name).zip(overload.params.iter().copied());
    let call = |lane| {
        let args = params().map(|(name, ty)| match ty {
            Type::Pointer(_) => format!("&second[{lane}]"),
            _ if lanes > 1 => format!("{name}.s{lane:x}"),
            _ => format!("convert_{}({name})", inner(ty)),
        });
        format!("{callee}({})", args.collect::<Vec<_>>().join(", "))
    };
    let (result_type, result) = (types.spell(overload.result), join(overload.result, &call));
    match params().find_map(|(name, ty)| Some((name, types.pointee(ty)?.ty))) {
        None => format!("{{ return {result}; }}"),
        Some((name, ty)) => {
            let (element, second) = (inner(ty), join(ty, &|lane| format!("second[{lane}]")));
            format!(
                "{{ {element} second[{lanes}]; {result_type} first = {result}; *{name} = {second}; return first; }}"
            )
        }
    }
}

struct Expansion<'a> {
    instance: &'a Instance,
    fixed: &'a [(&'static str, u64)],
    /// `space`: the address space of the first pointer parameter.
    space: Space,
    /// `LANE`, inside `EACH_LANE(..)`.
    lane: u8,
}

impl Expansion<'_> {
    fn expand(&self, mut text: &str, out: &mut String) {
        while let Some(first) = text.bytes().next() {
            let (token, rest) = text.split_at(token_length(text.as_bytes()));
            text = rest;
            match token {
                "EACH_LANE" => text = self.each_lane(text, out),
                "LANE" => *out += &self.lane.to_string(),
                "n" => *out += &self.instance.lanes.to_string(),
                "m" => *out += &self.instance.other_lanes.to_string(),
                "space" => *out += self.space.keyword(),
                _ if let Some((_, value)) = self.fixed.iter().find(|fixed| fixed.0 == token) => {
                    *out += &format!("{value}u")
                }
                _ if first.is_ascii_alphabetic() || first == b'_' => self.identifier(token, out),
                _ if first.is_ascii_digit() => out.extend([token, self.suffix(token)]),
                _ => *out += token,
            }
        }
    }

    /// Repeats what stands in the parentheses at the start of `text`, with commas between. Gives the rest.
    fn each_lane<'t>(&self, text: &'t str, out: &mut String) -> &'t str {
        let mut depth = 0;
        let closes = |c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        };
        let end = text.find(closes).expect("the library's parentheses are balanced");
        for lane in 0..self.instance.lanes {
            out.extend((lane > 0).then_some(", "));
            Expansion { lane, ..*self }.expand(&text[1..end], out);
        }
        &text[end + 1..]
    }

    fn identifier(&self, token: &str, out: &mut String) {
        let start = out.len();
        self.instance.substitute(token, out);
        if out[start..].contains(|c: char| c.is_ascii_uppercase())
            && let Some(body) = catalog::macro_body(&out[start..], self.instance.element)
        {
            out.truncate(start);
            self.expand(body, out);
        }
    }

    /// A floating literal with no suffix has the type `T`.
    fn suffix(&self, number: &str) -> &'static str {
        let is_floating = number.contains(['.', 'p']) && number.ends_with(|c: char| c.is_ascii_digit());
        match self.instance.element {
            Scalar::Float if is_floating => "f",
            Scalar::Half if is_floating => "h",
            _ => "",
        }
    }
}

/// The length of the identifier or number that `text` starts with, or of all up to the next one.
fn token_length(text: &[u8]) -> usize {
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let continues = |at: usize| match text[at] {
        b'.' if text[0].is_ascii_digit() => true,
        b'+' | b'-' if text[0].is_ascii_digit() => text[at - 1] == b'p',
        byte => is_word(byte) == is_word(text[0]),
    };
    (1..text.len()).find(|&at| !continues(at)).unwrap_or(text.len())
}
