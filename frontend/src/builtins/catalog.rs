//! Finds definitions in the library, which the build script has sorted by name, and reads their heads.

use super::Caller;
use crate::types::{Scalar, Scalar::*, VECTOR_WIDTHS};
use aclspv_common::profile::Api;
use aclspv_common::{Feature, Options, Quirk};
use smallvec::SmallVec;
use std::fmt;
use std::str::Split;

include!(concat!(env!("OUT_DIR"), "/library.rs"));

/// The words that `R` and `OP` stand for.
pub const ROUNDINGS: [&str; 4] = ["rte", "rtz", "rtp", "rtn"];
pub const OPERATIONS: [&str; 10] = ["add", "sub", "mul", "and", "or", "xor", "min", "max", "strong", "weak"];
const VARIABLE_PIECES: [&str; 6] = ["Dn", "R", "OP", "halfn", "vloadn", "vstoren"];

/// A function template or a macro.
#[derive(Clone, Copy, Debug)]
pub struct Definition {
    pub name: &'static str,
    /// The clauses of the `#pragma overload` above it.
    pragma: &'static str,
    result: &'static str,
    parameters: &'static str,
    pub body: &'static str,
}

/// The template variables that a name such as `convert_int4_rtz` fixes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Named {
    pub element: Option<Scalar>,
    pub destination: Option<Scalar>,
    pub lanes: Option<u8>,
    pub word: &'static str,
}

impl Definition {
    fn at(start: &u32) -> Definition {
        let mut fields = RECORDS[*start as usize..].lines().next().unwrap_or_default().splitn(5, '\t');
        let [name, pragma, result, parameters, body] = [(); 5].map(|()| fields.next().unwrap_or_default());
        Definition { name, pragma, result, parameters, body }
    }

    fn is_macro(&self) -> bool {
        self.result == "#define"
    }

    fn is_visible_to(&self, caller: Caller) -> bool {
        !self.is_macro() && (caller == Caller::Library || !self.result.starts_with("static "))
    }

    /// Whether it is a rare path, which stays one function however many calls it has.
    pub fn is_cold(&self) -> bool {
        self.result.starts_with("static cold ")
    }

    pub fn is_taken_at_entry(&self) -> bool {
        self.pragma.contains("at_entry")
    }

    pub fn result(&self) -> &'static str {
        self.result.trim_start_matches("static ").trim_start_matches("cold ")
    }

    /// The type and the name of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&'static str, &'static str)> + use<> {
        self.parameters.split(',').filter_map(|parameter| Some(parameter.split_at(parameter.rfind([' ', '*'])? + 1)))
    }

    /// The operation that stands in place of a body.
    pub fn operation(&self) -> Option<&'static str> {
        self.body.strip_prefix("asm(\"")?.strip_suffix("\");")
    }

    /// Whether its pragma has the clause `flag`, which helpers ignore.
    pub fn has(&self, flag: &str) -> bool {
        self.is_visible_to(Caller::User) && self.pragma.contains(flag)
    }

    /// The words between the parentheses of a clause.
    pub fn clause(&self, name: &str) -> Option<Split<'static, &'static str>> {
        let mut clauses = self.pragma.split(')').filter_map(|clause| clause.split_once('('));
        Some(clauses.find(|&(found, _)| found.rsplit(' ').next() == Some(name))?.1.split(", "))
    }

    /// The types that `T` or `D` ranges over. A variable without a clause has one value, which nothing uses.
    pub fn scalars(&self, variable: &str) -> SmallVec<[Scalar; 12]> {
        let Some(words) = self.clause(variable) else { return SmallVec::from_slice(&[Bool]) };
        let mut scalars = SmallVec::new();
        for word in words {
            match word {
                "signed" => scalars.extend([Int, Long, Short, Char]),
                "unsigned" => scalars.extend([UInt, ULong, UShort, UChar]),
                "integer" => scalars.extend([Int, UInt, Long, ULong, Short, UShort, Char, UChar]),
                "real" => scalars.extend([Float, Double, Half]),
                _ => scalars.extend(Scalar::named(word)),
            }
        }
        scalars
    }

    /// Whether the width `n` or `m` may be `lanes`. Without a clause it may be any.
    pub fn allows_width(&self, variable: &str, lanes: u8) -> bool {
        self.clause(variable).is_none_or(|mut words| words.any(|word| word.parse() == Ok(lanes)))
    }

    pub fn allows_word(&self, word: &str) -> bool {
        let is_allowed = |mut words: Split<_>| words.any(|listed| listed == word);
        match self.name.split('_').find(|piece| matches!(*piece, "R" | "OP")) {
            Some("R") => ROUNDINGS.contains(&word),
            Some(_) => self.clause("OP").is_some_and(is_allowed),
            None => true,
        }
    }

    pub fn applies_under(&self, options: &Options) -> bool {
        self.clause("when").is_none_or(|mut conditions| {
            conditions.any(|condition| match condition {
                "relaxed_math" => options.float.fast_relaxed,
                "unsafe_math" => options.float.unsafe_math,
                "exact_divide_sqrt" => options.float.correctly_rounded_divide_sqrt,
                "webgpu" => options.profile.api == Api::WebGpu,
                "partial_groups" => options.allows_partial_groups(),
                "quirk_double_to_whole" => options.profile.has_quirk(Quirk::DoubleToWhole),
                "quirk_fma_folded_as_fused" => options.profile.has_quirk(Quirk::FmaFoldedAsFused),
                "quirk_sub_group_count" => options.profile.has_quirk(Quirk::SubGroupCount),
                _ if let Some(feature) = feature_named(condition) => options.profile.has(feature),
                _ => unreachable!("the library names the condition {condition}"),
            })
        })
    }
}

/// A pragma spells a feature with underscores.
fn feature_named(word: &str) -> Option<Feature> {
    Feature::ALL.into_iter().find(|feature| feature.name().split('-').eq(word.split('_')))
}

impl fmt::Display for Definition {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}({})", self.result, self.name, self.parameters)?;
        self.clause("T").map_or(Ok(()), |types| write!(f, ", with T {}", types.collect::<Vec<_>>().join(" or ")))
    }
}

/// The index of the first record whose name is not less than `name`, if that one has the name.
fn find(name: &str) -> Option<usize> {
    let name_at = |start: &u32| RECORDS.as_bytes()[*start as usize..].iter().copied().take_while(|&byte| byte != b'\t');
    let index = STARTS.partition_point(|start| name_at(start).lt(name.bytes()));
    name_at(STARTS.get(index)?).eq(name.bytes()).then_some(index)
}

/// The definitions that share the name of the one at `index`.
fn run_from(index: Option<usize>) -> impl Iterator<Item = Definition> {
    let mut name = None;
    let records = STARTS[index.unwrap_or(STARTS.len())..].iter().map(Definition::at);
    records.take_while(move |definition| *name.get_or_insert(definition.name) == definition.name)
}

/// The templates that a call of `name` may mean.
pub fn functions(name: &str, caller: Caller) -> impl Iterator<Item = (Definition, Named)> + use<> {
    let (template, named) = template_name(name);
    let is_template = template.split('_').any(|piece| VARIABLE_PIECES.contains(&piece));
    let (index, named) = match find(name) {
        // A template's own name, such as `vloadn`, names no function.
        Some(index) => ((template != name || !is_template).then_some(index), Named::default()),
        None => c_function(name).unwrap_or_else(|| (find(&template), named)),
    };
    let admits = move |definition: &Definition| {
        named.lanes.is_none_or(|lanes| definition.allows_width("n", lanes))
            && named.destination.is_none_or(|scalar| definition.scalars("D").contains(&scalar))
            && named.element.is_none_or(|scalar| definition.scalars("T").contains(&scalar))
            && definition.allows_word(named.word)
    };
    run_from(index).filter(move |found| found.is_visible_to(caller) && admits(found)).map(move |found| (found, named))
}

/// clang's names for C's maths: `__builtin_sin` and `__builtin_sinl` are `sin` of a double, and `__builtin_sinf` of a float.
fn c_function(name: &str) -> Option<(Option<usize>, Named)> {
    let name = name.strip_prefix("__builtin_")?;
    let (index, element) = match find(name) {
        Some(index) => (index, (!name.starts_with("is") && name != "signbit").then_some(Double)),
        None if let Some(name) = name.strip_suffix('l') => (find(name)?, Some(Double)),
        None => (find(name.strip_suffix('f')?)?, Some(Float)),
    };
    Some((Some(index), Named { element, lanes: Some(1), ..Named::default() }))
}

/// Puts variables for the type, width and rounding in a name: `convert_int4_rtz` gives `convert_Dn_R`.
fn template_name(name: &str) -> (String, Named) {
    let (mut template, mut named) = (String::new(), Named::default());
    for piece in name.split('_') {
        let stem = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        let width = &piece[stem.len()..];
        let lanes = width.parse().ok().filter(|lanes| VECTOR_WIDTHS.contains(lanes) && !width.starts_with('0'));
        let lanes = lanes.or(width.is_empty().then_some(1));
        if let Some(rounding) = ROUNDINGS.into_iter().find(|&rounding| rounding == piece) {
            named.word = rounding;
            template += "R";
        } else if let Some(operation) = OPERATIONS.into_iter().find(|&word| word == piece && !template.is_empty()) {
            named.word = operation;
            template += "OP";
        } else if template == "convert_" && lanes.is_some() && Scalar::named(stem).is_some() {
            (named.destination, named.lanes) = (Scalar::named(stem), lanes);
            template += "Dn";
        } else if lanes.is_some() && (stem == "half" || stem != piece && stem.starts_with('v')) {
            named.lanes = lanes;
            template.extend([stem, "n"]);
        } else {
            template += piece;
        }
        template += "_";
    }
    template.pop();
    (template, named)
}

pub fn public_functions() -> impl Iterator<Item = Definition> {
    STARTS.iter().map(Definition::at).filter(|definition| definition.is_visible_to(Caller::User))
}

/// The text of the macro `name` where `T` is `element`.
pub fn macro_body(name: &str, element: Scalar) -> Option<&'static str> {
    let fits = |found: &Definition| found.clause("T").is_none() || found.scalars("T").contains(&element);
    run_from(find(name)).find(|found| found.is_macro() && fits(found)).map(|found| found.body)
}
