//! What modules ask of their targets, and how kernels meet their hosts.

#[path = "../support/mod.rs"]
mod support;

mod arguments;
mod attributes;
mod binaries;
mod instructions;
mod profiles;
mod quirks;
mod records;

use aclspv::Module;
use serde_json::Value as Json;

/// Every source here may use the short names of the attributes.
fn with_header(source: &str) -> String {
    format!("#include <aclspv.h>\n#line 1\n{source}")
}

#[track_caller]
fn compile(flags: &str, source: &str) -> Module {
    let module = support::compiler(flags).compile("test.cl", with_header(source)).unwrap();
    // A module from a file has its record checked, and none that the compiler wrote may fail that.
    Module::from_bytes(&module.to_bytes()).unwrap();
    module
}

/// A module's text, with the source's names.
struct Assembly(String);

#[track_caller]
fn assembly(flags: &str, source: &str) -> Assembly {
    let text = aclspv_backend::disassemble(compile(&format!("-g {flags}"), source).words()).unwrap();
    let is_instruction = |line: &&str| line.starts_with("Op") || line.starts_with('%');
    let is_text = |line: &&str| line.contains("OpString") || line.contains("OpSource");
    Assembly(
        text.lines().map(str::trim).filter(is_instruction).filter(|line| !is_text(line)).collect::<Vec<_>>().join("\n"),
    )
}

impl Assembly {
    #[track_caller]
    fn has(&self, text: &str) -> &Self {
        assert!(self.0.contains(text), "no '{text}' in\n{}", self.0);
        self
    }

    #[track_caller]
    fn lacks(&self, text: &str) -> &Self {
        assert!(!self.0.contains(text), "'{text}' in\n{}", self.0);
        self
    }

    /// What follows `start` on each line that has it.
    fn all(&self, start: &str) -> Vec<&str> {
        self.0.lines().filter_map(|line| Some(line.split_once(start)?.1.trim())).collect()
    }
}

/// The record as a host reads it.
#[track_caller]
fn record(flags: &str, source: &str) -> Json {
    serde_json::to_value(compile(flags, source).reflection()).unwrap()
}

/// For each argument of the first kernel, those of `fields` that it has.
#[track_caller]
fn arguments(flags: &str, source: &str, fields: &[&str]) -> Vec<String> {
    let describe = |argument: &Json| {
        let values = fields.iter().filter_map(|&field| argument.get(field));
        values.map(|value| value.to_string().replace('"', "")).collect::<Vec<_>>().join(" ")
    };
    record(flags, source)["kernels"][0]["args"].as_array().unwrap().iter().map(describe).collect()
}

/// Holds a source to an error on `line` that has each of `texts`.
#[track_caller]
fn assert_refused(flags: &str, source: &str, line: u32, texts: &[&str]) {
    let Err(error) = support::compiler(flags).compile("test.cl", with_header(source)) else {
        panic!("accepted: {source}")
    };
    let (shown, place) = (error.to_string(), format!("test.cl:{line}:"));
    let messages: String = shown.lines().filter(|line| !line.contains('|')).collect();
    assert!(
        shown.contains(&place) && texts.iter().all(|text| messages.contains(text)),
        "wanted {place} {texts:?} in\n{shown}"
    );
}

fn on_every_backend(flags: &str, source: &str, test: impl FnMut(&aclspv::run::Program)) {
    support::on_every_backend(flags, &with_header(source), test);
}
