//! A kernel's reflection record as a table for people. It is made from the JSON, so a new field shows up by itself.

use crate::reflection::{Argument, Kernel};
use serde::Serialize;
use serde_json::{Value, json};

pub fn kernel_table(kernel: &Kernel) -> String {
    let header = ["#", "argument", "type", "kind", "place"].map(String::from);
    let rows = kernel.args.iter().enumerate().map(|(index, argument)| {
        [index.to_string(), argument.name.clone(), argument.type_name.clone(), kind_of(argument), place_of(argument)]
    });
    let rows: Vec<_> = (!kernel.args.is_empty()).then_some(header).into_iter().chain(rows).collect();
    let widths = [0, 1, 2, 3, 4].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let lines = rows.iter().map(|row| row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect());
    let lines = facts(kernel, &["name", "args"]).into_iter().chain(lines);
    let text =
        format!("kernel {}\n", kernel.name) + &lines.map(|line| format!("  {}\n", line.trim_end())).collect::<String>();
    text.replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}

pub fn kind_of(argument: &Argument) -> String {
    words(&json!(argument.kind)["kind"])
}

/// Such as `set 0, binding 1`.
pub fn place_of(argument: &Argument) -> String {
    facts(&argument.kind, &["kind"]).join(", ").replace(':', "")
}

/// A `name: value` for each field that is not null, false or empty, in the order of their declaration.
fn facts(record: &impl Serialize, except: &[&str]) -> Vec<String> {
    let is_blank = |value: &Value| value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty);
    let (object, text) = (json!(record), serde_json::to_string(record).unwrap_or_default());
    let mut fields = Vec::from_iter(object.as_object().into_iter().flatten());
    fields.retain(|(name, value)| !except.contains(&name.as_str()) && !is_blank(value));
    // A JSON object sorts its keys, but the text keeps their order.
    fields.sort_by_key(|(name, _)| text.find(&format!("\"{name}\":")));
    fields.iter().map(|(name, value)| format!("{}: {}", name.replace('_', " "), words(value))).collect()
}

fn words(value: &Value) -> String {
    match value {
        Value::String(text) => text.replace('_', " "),
        Value::Array(items) => items.iter().map(words).collect::<Vec<_>>().join(","),
        Value::Object(_) => format!("({})", facts(value, &[]).join(", ")),
        other => other.to_string(),
    }
}
