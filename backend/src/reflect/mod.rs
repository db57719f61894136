//! The reflection record of a binary: the one that it carries, or else one derived from its declarations.

mod check;
mod derive;
mod descriptors;
mod varyings;

pub(crate) use derive::{derive, feature_of};

use crate::binary::instructions;
use crate::read::{embedded_record, read, read_validated};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Reflection;
use aclspv_common::{Diagnostic, Loc};

/// The record of a module that this compiler has just made, or that has passed [`check_record`].
pub fn reflection(words: &[u32]) -> Result<Reflection> {
    if let Some(json) = embedded_record(&instructions(words)?) {
        return parse(&json);
    }
    let mut cx = aclspv_dialects::context();
    read(&mut cx, words).map(|module| derive(&cx, &module))
}

/// Refuses a valid module if it carries a record that does not describe it. A host that followed such a record would
/// hand the driver a wrong layout, and the driver does not check.
pub fn check_record(words: &[u32]) -> Result<()> {
    let Some(json) = embedded_record(&instructions(words)?) else { return Ok(()) };
    let (record, mut cx) = (parse(&json)?, aclspv_dialects::context());
    record.check_consistency().map_err(damaged)?;
    let module = read_validated(&mut cx, words)?;
    check::against_module(&cx, &module, &record).map_err(damaged)
}

pub(crate) fn parse(json: &str) -> Result<Reflection> {
    Reflection::from_json(json).ok_or_else(|| damaged("it is not the JSON of a record".into()))
}

fn damaged(why: String) -> Diagnostic {
    Diagnostic::error("invalid-spirv", Loc::UNKNOWN, format!("the module's reflection record is damaged: {why}"))
        .help("compile the module again")
}
