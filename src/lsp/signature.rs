//! Signature help: the prototypes of the function or macro whose call the cursor is in.

use super::document::Query;
use super::unfinished::Unfinished;
use aclspv_frontend::builtin_prototypes;
use aclspv_frontend::index::{CURSOR, EntityKind};
use indexmap::IndexSet;
use serde_json::{Value, json};
use std::ops::Range;

struct Signature {
    /// The declaration up to the end of its parameter list.
    label: String,
    /// Where each parameter is in the label.
    parameters: Vec<Range<usize>>,
    /// The types that a built-in function takes, or the body of a macro.
    remark: String,
}

impl Signature {
    /// Finds the parameter list that follows `name` in a declaration.
    fn parse(name: &str, text: &str) -> Option<Signature> {
        let list_start = match text.strip_prefix("#define ") {
            Some(definition) => text.len() - definition.strip_prefix(name)?.strip_prefix('(')?.len(),
            None => text.find(&format!("{name}("))? + name.len() + 1,
        };
        let (mut parameters, mut start, mut depth) = (Vec::new(), list_start, 0);
        for (at, letter) in text.char_indices().skip_while(|&(at, _)| at < list_start) {
            if depth == 0 && matches!(letter, ',' | ')') {
                let parameter = text[start..at].trim_start();
                parameters.extend((!matches!(parameter, "" | "void")).then_some(at - parameter.len()..at));
                start = at + 1;
            }
            match letter {
                ')' if depth == 0 => {
                    let remark = text[start..].trim_start_matches([',', ' ']).into();
                    return Some(Signature { label: text[..start].into(), parameters, remark });
                }
                '(' => depth += 1,
                ')' => depth -= 1,
                _ => {}
            }
        }
        None
    }

    /// The parameter that takes the argument at this index.
    fn parameter_for(&self, argument: usize) -> Option<usize> {
        let last = self.parameters.len().checked_sub(1)?;
        (argument <= last || self.label.ends_with("...)")).then_some(argument.min(last))
    }

    fn to_json(&self) -> Value {
        let units = |offset: usize| self.label[..offset].encode_utf16().count();
        let parameters = self.parameters.iter().map(|range| json!({"label": [units(range.start), units(range.end)]}));
        json!({"label": self.label, "documentation": self.remark, "parameters": Vec::from_iter(parameters)})
    }
}

impl Query<'_> {
    pub fn signature_help(&self) -> Option<Value> {
        let before = format!("{} {CURSOR}", &self.document.lines.text[..self.cursor]);
        // In a string, which is often `printf`'s format, the help is that of the string's start.
        let before_string = before.rfind('"').map(|quote| format!("{}{CURSOR}", &before[..quote]));
        let code = Unfinished::read(&before).or_else(|| Unfinished::read(before_string.as_ref()?))?;
        let mut calls = code.calls().map(|(name, argument)| (self.signatures(name), argument));
        let (signatures, argument) = calls.find(|(signatures, _)| !signatures.is_empty())?;
        let mut fitting = signatures.iter().enumerate().filter_map(|(at, it)| Some((at, it.parameter_for(argument)?)));
        let (active, parameter) = fitting.next().unwrap_or((0, argument));
        let signatures = Vec::from_iter(signatures.iter().map(Signature::to_json));
        Some(json!({"signatures": signatures, "activeSignature": active, "activeParameter": parameter}))
    }

    fn signatures(&self, name: &str) -> Vec<Signature> {
        let current = self.document.index.items.iter().filter(|item| item.entity.name == name);
        let own = current.chain(self.document.remembered.get(name)).map(|item| &item.entity);
        let callable = own.filter(|entity| matches!(entity.kind, EntityKind::Function | EntityKind::Macro));
        let declarations = callable.flat_map(|entity| match entity.kind {
            EntityKind::Macro => vec![entity.description.clone()],
            _ => entity.description.lines().map(String::from).collect(),
        });
        let texts = IndexSet::<_>::from_iter(declarations.chain(builtin_prototypes(name)));
        texts.iter().filter_map(|text| Signature::parse(name, text)).collect()
    }
}
