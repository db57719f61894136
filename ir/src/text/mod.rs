//! IR as text. One line-oriented syntax follows from each [`OpDef`](crate::OpDef), so no dialect has code for it.
//! Invariant: printing what was parsed from printed text gives that text again.
//!
//! ```text
//! %sum = arith.addi %x, 1                  // results = name operands
//! %word = mem.load %cell align=4 : i32     // attributes, then the result types that the signature leaves open
//! ```

mod cursor;
mod literal;
mod parse;
mod parse_body;
mod parse_data;
mod print;
mod print_data;
mod record;

pub use literal::{format_constant, parse_constant};
pub use parse::parse;
pub use print::{Line, Style, lines, print, print_body, print_with};
pub use print_data::type_name;

use crate::{AttrKind, Class, Count, OpDef};

/// The version of the syntax, which the first line of printed text states. Earlier ones are read too.
pub const VERSION: u32 = 2;
const HEADER: &str = "aclspv.ir";
/// Stands before the definition of a type that equals no other.
const DISTINCT: &str = "distinct";
/// Stands before the fields of a reflection record.
const RECORD: &str = "reflection";
/// What the module is called in text and in pipelines.
pub const MODULE: &str = "builtin.module";

/// The most regions that may stand inside each other.
pub const MAX_REGION_DEPTH: usize = 2048;
/// The most attributes and dialect types that may stand inside each other.
pub const MAX_ATTRIBUTE_DEPTH: usize = 300;

/// A jump hands all its operands to one block. It is written `^block(operands)`, or without its own block.
fn is_jump(def: &OpDef) -> bool {
    def.successors == Count::Exactly(1) && def.operands == [Class::Rest]
}

/// The attribute that names what an operation is about. It is written first, as in `func.call @f(%x)`.
fn subject(def: &OpDef) -> Option<&'static str> {
    def.attrs.iter().find(|(_, kind)| *kind == AttrKind::Symbol).map(|&(key, _)| key)
}

fn is_word_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '.' | '$')
}

/// Whether a name can be written without quotes.
fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit()) && name.chars().all(is_word_character)
}

/// Whether a word starts an operand or a location, and so cannot be the bare name of an attribute.
fn is_reserved(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "undef" | "inf" | "loc" | "ptr" | "vector")
        || parse_data::scalar_type(word).is_some()
}
