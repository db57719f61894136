//! Changes to the text that naga writes: the names of entry points, and what some compilers would refuse.

use aclspv_common::options::ShadingLanguage;
use std::collections::{HashMap, HashSet};

/// How the types and functions of HLSL and MSL end, before the digits in their names: `uint2`, `float4x4`, `exp10`.
const NUMBERED_WORDS: [&str; 16] = [
    "bool", "char", "short", "int", "long", "dword", "half", "float", "double", "_t", "exp", "log", "atan", "tof",
    "msad", "UBYTE",
];

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// Whether a kernel can have its own name, which naga has changed to `written`.
fn is_allowed(name: &str, written: &str, language: ShadingLanguage) -> bool {
    let is_plain = name.chars().all(is_in_name) && name != "_" && !name.starts_with("__");
    if language == ShadingLanguage::Wgsl {
        let starts_with_digit = name.starts_with(|letter: char| letter.is_ascii_digit());
        return is_plain && !starts_with_digit && !naga::keywords::wgsl::RESERVED.contains(&name);
    }
    // naga puts `_` after every name that ends in a digit. Its other reasons are its secret, so they are taken as good.
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == 'x');
    let may_be_built_in = NUMBERED_WORDS.iter().any(|word| stem.ends_with(word)) || name.starts_with("M_");
    name.ends_with(|letter: char| letter.is_ascii_digit())
        && written.strip_suffix('_') == Some(name)
        && !may_be_built_in
}

/// Gives entry points their own names back where the language allows it. Each has the name in the source, and the one
/// in the text, which is kept up to date.
pub fn restore_names(text: String, entries: &mut [(String, String)], language: ShadingLanguage) -> String {
    if entries.iter().all(|(name, written)| name == written) {
        return text;
    }
    let taken: HashSet<&str> = text.split(|letter| !is_in_name(letter)).collect();
    let mut restored = HashMap::new();
    for (name, written) in entries {
        if !taken.contains(name.as_str()) && is_allowed(name, written, language) {
            restored.insert(std::mem::replace(written, name.clone()), name.clone());
        }
    }
    let restore = |piece| {
        let word = str::trim_end_matches(piece, |letter| !is_in_name(letter));
        [restored.get(word).map_or(word, String::as_str), &piece[word.len()..]]
    };
    text.split_inclusive(|letter| !is_in_name(letter)).flat_map(restore).collect()
}

/// The names of the entry points, in their order. naga's WGSL writer does not tell.
pub fn wgsl_entry_points(text: &str) -> Vec<String> {
    let is_stage = |line: &str| ["@compute", "@vertex", "@fragment"].iter().any(|stage| line.starts_with(stage));
    let headers = text.lines().zip(text.lines().skip(1)).filter(|(attributes, _)| is_stage(attributes));
    headers.filter_map(|(_, header)| Some(header.strip_prefix("fn ")?.split_once('(')?.0.into())).collect()
}

/// Mends what Tint refuses: the shortest digits that round to `FLT_MAX` are a number above it, and a ballot needs its operand.
pub fn respell_wgsl(text: &str) -> String {
    text.replace(&format!("{}f", f32::MAX), "0x1.fffffep+127f").replace("subgroupBallot()", "subgroupBallot(true)")
}

/// naga finds a sampler in a heap, through a buffer of indices. This is the declaration of one that has a register.
fn plain_hlsl_sampler(declaration: &str, value: &str) -> Option<String> {
    let (_, place) = value.strip_suffix("]];")?.split_once("SamplerHeap[nagaGroup")?;
    let (space, register) = place.split_once("SamplerIndexArray[")?;
    Some(format!("{} : register(s{register}, space{space});\n", declaration.strip_prefix("static const ")?))
}

/// Gives samplers registers, and avoids three forms of HLSL that glslang does not compile.
pub fn simplify_hlsl(text: &str) -> String {
    let simplify = |line: &str| {
        let (declaration, value) = line.split_once(" = ").unwrap_or((line, ""));
        let elements = value.strip_prefix("Constructarray").and_then(|call| call.split_once('(')?.1.strip_suffix(");"));
        match elements {
            _ if let Some(sampler) = plain_hlsl_sampler(declaration, value) => sampler,
            _ if line.contains("SamplerHeap[2048]") || line.starts_with("StructuredBuffer<uint> nagaGroup") => {
                String::new()
            }
            Some(elements) if line.starts_with("static ") => format!("{declaration} = {{ {elements} }};\n"),
            // An array is cast from 0 where it has no initialiser, and C does not promise zeros there.
            _ if value.starts_with('(') && value.ends_with("])0;") => format!("{declaration};\n"),
            // An atomic load.
            _ if line.trim_start().starts_with("uint ") && line.contains("InterlockedOr(") => {
                line.replace(", 0, ", ", 0u, ") + "\n"
            }
            _ => format!("{line}\n"),
        }
    };
    text.lines().map(simplify).collect()
}
