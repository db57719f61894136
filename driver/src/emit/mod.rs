//! A finished module in the forms that other tools take.

mod c_header;
#[cfg(feature = "naga")]
mod shading;
mod table;

pub use c_header::c_header;
#[cfg(feature = "naga")]
pub use shading::{check_for_webgpu, translate_entry};

pub use table::{kernel_table, kind_of, place_of};

use crate::reflection::{Binding, Reflection};
use crate::{Error, Result};
use aclspv_common::options::ShadingLanguage;
use aclspv_common::profile::Api;
use aclspv_common::{Feature, Options, Profile};
use std::path::Path;

/// A module in a shading language.
pub struct Shader {
    pub text: String,
    /// The name of each in the source, and in the text.
    entry_points: Vec<(String, String)>,
    group_counts: Option<Binding>,
}

impl Shader {
    /// Adds to the module's record what a host of this text must know.
    pub fn describe(&self, record: &mut Reflection) {
        for kernel in &mut record.kernels {
            if let Some((name, written)) = self.entry_points.iter().find(|(name, _)| *name == kernel.name) {
                kernel.entry_point = (name != written).then(|| written.clone());
                kernel.group_count_buffer = self.group_counts;
            }
        }
    }
}

/// Prepares the options for output in a shading language. Only a module for WebGPU can be translated, so any other
/// target becomes that one, and keeps those of its features that the language can express.
pub fn aim_at(language: ShadingLanguage, options: &mut Options) {
    options.shading_language = Some(language);
    if !matches!(options.profile.api, Api::WebGpu | Api::Host) {
        options.constant_args = Some(options.constant_args());
        options.memory_model = None;
        let profile = &mut options.profile;
        let is_kept =
            |feature| matches!(feature, Feature::Int64 | Feature::Float64 | Feature::Subgroups | Feature::FusedFma);
        profile.features.retain(|&feature| language != ShadingLanguage::Wgsl && is_kept(feature));
        let web = Profile::of(Api::WebGpu);
        (profile.api, profile.limits, profile.max_push_constant_size) =
            (web.api, web.limits, web.max_push_constant_size);
    }
}

pub fn translate(words: &[u32], language: ShadingLanguage) -> Result<Shader> {
    translate_entry(words, language, None)
}

#[cfg(not(feature = "naga"))]
pub fn translate_entry(_: &[u32], _: ShadingLanguage, _: Option<&str>) -> Result<Shader> {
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
