//! A finished module in the forms that other tools take.

mod c_header;
#[cfg(feature = "naga")]
mod shading;
mod table;

pub use c_header::c_header;
#[cfg(feature = "naga")]
pub use shading::{check_for_webgpu, translate};

pub use table::{kernel_table, kind_of, place_of};

use crate::reflection::Reflection;
use crate::{Error, Result};
use std::path::Path;

#[derive(Clone, Copy)]
pub enum Language {
    Wgsl,
    Msl,
    Hlsl,
    Glsl,
}

#[cfg(not(feature = "naga"))]
pub fn translate(_: &[u32], _: Language) -> Result<String> {
    Err(Error::usage("this form of output needs a build of aclspv with the cargo feature 'naga'"))
}

/// The content of a `.spv` file.
pub fn bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// The content of the file that `--reflect` writes.
pub fn record(reflection: &Reflection) -> String {
    serde_json::to_string_pretty(reflection).expect("a record is plain data") + "\n"
}

/// A path as a dependency file spells it.
pub fn make_word(path: &Path) -> Result<String> {
    let text = path.to_str().filter(|text| !text.contains('\n'));
    let text = text.ok_or_else(|| Error::new("write-failed", format!("a dependency file cannot name {path:?}")))?;
    let mut word = String::new();
    for letter in text.chars() {
        match letter {
            ' ' | '\t' => word += &"\\".repeat(word.len() - word.trim_end_matches('\\').len() + 1),
            '#' => word.push('\\'),
            ':' if !cfg!(windows) => word.push('\\'),
            '$' => word.push('$'),
            _ => {}
        }
        word.push(letter);
    }
    Ok(word)
}
