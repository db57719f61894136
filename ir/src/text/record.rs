//! The reflection record in IR text, where it is a dictionary with the fields of its JSON.
//! A field that is `null` or `false` is left out, and one that is `true` is a flag. In a list, `null` is `unit`.

use crate::{Attr, Attrs};
use aclspv_common::reflection::Reflection;
use serde_json::Value;

pub(super) fn to_attr(record: &Reflection) -> Attr {
    attr_of(serde_json::to_value(record).expect("a record has only strings as keys"))
}

pub(super) fn from_attr(fields: &Attr) -> Result<Reflection, String> {
    serde_json::from_value(json_of(fields)?).map_err(|why| why.to_string())
}

fn attr_of(value: Value) -> Attr {
    match value {
        Value::Null | Value::Bool(_) => Attr::Unit,
        Value::Number(number) => Attr::Int(number.as_i64().expect("a record's numbers have 32 bits")),
        Value::String(text) => Attr::Str(text.into()),
        Value::Array(items) => items.into_iter().map(attr_of).collect(),
        Value::Object(fields) => {
            let mut attrs = Attrs::NONE;
            let stated = fields.into_iter().filter(|(_, value)| !matches!(value, Value::Null | Value::Bool(false)));
            stated.for_each(|(key, value)| attrs.set(key, attr_of(value)));
            attrs.into()
        }
    }
}

fn json_of(attr: &Attr) -> Result<Value, String> {
    let field = |(key, value): (&str, &Attr)| {
        Ok::<_, String>((key.to_owned(), if *value == Attr::Unit { Value::Bool(true) } else { json_of(value)? }))
    };
    Ok(match attr {
        Attr::Unit => Value::Null,
        Attr::Int(number) => (*number).into(),
        Attr::Str(text) => Value::from(&**text),
        Attr::List(items) => Value::Array(items.iter().map(json_of).collect::<Result<_, _>>()?),
        Attr::Dict(attrs) => Value::Object(attrs.iter().map(field).collect::<Result<_, _>>()?),
        _ => return Err("it holds only numbers, strings, lists and dictionaries".into()),
    })
}
