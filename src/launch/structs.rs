//! Prints a buffer of structs by its members, from the layouts in the record.

use super::array::show_list;
use super::element::Element;
use aclspv_common::reflection::{Argument, DataType, Member, Struct};

/// A line such as `p: struct Body[1] = {at = (0.0, 1.0), mass = 5.0}`, unless the bytes are not such structs.
pub fn show(parameter: &Argument, structs: &[Struct], bytes: &[u8], is_whole: bool) -> Option<String> {
    let DataType::Struct { index } = parameter.data_type else { return None };
    let layout = structs.get(index as usize).filter(|layout| layout.size > 0)?;
    let size = Some(layout.size as usize).filter(|&size| bytes.len().is_multiple_of(size))?;
    let one = |bytes: &[u8]| value(parameter.data_type, bytes, structs);
    // If the first struct cannot be shown, none can.
    one(bytes.get(..size)?)?;
    let values = show_list(bytes.chunks_exact(size), is_whole, |bytes| one(bytes).unwrap_or_default());
    Some(format!("{}: {}[{}] ={values}\n", parameter.name, layout.name, bytes.len() / size))
}

/// The recursion ends because a struct's members can only be the structs that come before it in the record.
fn value(ty: DataType, bytes: &[u8], structs: &[Struct]) -> Option<String> {
    Some(match ty {
        DataType::Struct { index } => {
            let (layout, inner) = (structs.get(index as usize)?, &structs[..index as usize]);
            // The record does not say where a bit-field's bits are, and only bit-fields overlap in a struct.
            let overlaps =
                layout.members.windows(2).any(|pair| pair[1].offset < pair[0].offset.saturating_add(pair[0].size));
            if overlaps && !layout.name.starts_with("union") {
                return None;
            }
            let members = layout.members.iter().map(|it| member(it, bytes, inner));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(", "))
        }
        DataType::Bool => bytes.iter().any(|&byte| byte != 0).to_string(),
        _ => match Element::of(ty) {
            Some(element) => element.show(element.unpack(bytes)),
            None => bytes.iter().rfold("0x".into(), |digits, byte| format!("{digits}{byte:02x}")),
        },
    })
}

fn member(member: &Member, whole: &[u8], structs: &[Struct]) -> Option<String> {
    let bytes = whole.get(member.offset as usize..)?.get(..member.size as usize)?;
    let text = match member.count {
        None => value(member.data_type, bytes, structs)?,
        Some(count) => {
            let elements = bytes.chunks((member.size / count.max(1)).max(1) as usize);
            let elements = elements.map(|bytes| value(member.data_type, bytes, structs));
            format!("{{{}}}", elements.collect::<Option<Vec<_>>>()?.join(", "))
        }
    };
    Some(if member.name.is_empty() { text } else { format!("{} = {text}", member.name) })
}
