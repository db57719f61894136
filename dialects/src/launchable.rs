//! Verifies what a function says of how it is launched. The host lays out the arguments by its `params`, so they must
//! describe the parameters that the code has.

use crate::{ensure, func, keys};
use aclspv_ir::{Attr, AttrKind, Attrs, Item, Space, Type};

const WORDS: [&str; 7] =
    [keys::SET, keys::BINDING, keys::INDEX, keys::LENGTH, keys::LOCATION, keys::BUILTIN, keys::STORAGE_CLASS];
const KINDS: [(&str, AttrKind); 7] = [
    (keys::NAME, AttrKind::Str),
    (keys::TYPE, AttrKind::Type),
    (keys::DECLARED, AttrKind::Type),
    (keys::SIZE, AttrKind::Int),
    (keys::ALIGN, AttrKind::Alignment),
    (keys::VALUE, AttrKind::Type),
    (keys::IMAGE, AttrKind::Str),
];

pub fn verify(function: &Item) -> Result<(), String> {
    if let Some(size) = function.attrs.get(keys::WORKGROUP_SIZE) {
        let is_valid = size.as_list().is_some_and(|extents| extents.len() == 3 && extents.iter().all(is_word));
        ensure(is_valid, "needs three extents in 'workgroup_size'")?;
    }
    if !function.attrs.has(keys::PARAMS) || function.body.is_empty() {
        return Ok(());
    }
    let (entries, types) = (function.attrs.list(keys::PARAMS), function.body.types(function.body.params()));
    // IR that is written by hand may leave out the last entries. A list with C's types is the source's, and is whole.
    let is_from_source = entries.iter().filter_map(Attr::as_dict).any(|entry| entry.has(keys::TYPE));
    if entries.len() > types.len() || entries.len() < types.len() && is_from_source {
        return Err(format!("has {} parameters, but its 'params' describe {}", types.len(), entries.len()));
    }
    for (index, (entry, ty)) in entries.iter().zip(types).enumerate() {
        let attrs = entry.as_dict().ok_or_else(|| format!("needs a dictionary for entry {index} of its 'params'"))?;
        verify_parameter(attrs, ty, func::is_kernel(function))
            .map_err(|fault| format!("has an entry {index} in its 'params' that {fault}"))?;
    }
    Ok(())
}

fn is_word(attr: &Attr) -> bool {
    attr.as_int().is_some_and(|number| u32::try_from(number).is_ok())
}

fn verify_parameter(attrs: &Attrs, ty: Type, is_of_kernel: bool) -> Result<(), String> {
    if let Some((key, kind)) = KINDS.iter().find(|(key, kind)| attrs.get(key).is_some_and(|attr| !kind.admits(attr))) {
        return Err(format!("needs '{key}' to be {kind}"));
    }
    if let Some(key) = WORDS.iter().find(|key| attrs.get(key).is_some_and(|attr| !is_word(attr))) {
        return Err(format!("needs '{key}' to be an unsigned 32-bit number"));
    }
    ensure(attrs.int(keys::SIZE).is_none_or(|size| size >= 0), "has a negative 'size'")?;
    ensure(!attrs.has(keys::BY_VALUE) || ty.is_pointer(), "is 'by_value', which only a pointer can be")?;
    let is_handle = ty.space() == Some(Space::Handle);
    ensure(!attrs.has(keys::IMAGE) || is_handle, "has an 'image', which only a handle can have")?;
    let is_inside = |part: &Attr| {
        let (offset, value) =
            part.as_dict().map_or((None, None), |part| (part.int(keys::OFFSET), part.ty(keys::VALUE)));
        let room = |value: Type| 0..=attrs.int(keys::SIZE).unwrap_or(0) - i64::from(value.size());
        offset.zip(value).is_some_and(|(offset, value)| value.bits() == 32 && room(value).contains(&offset))
    };
    let has_parts = ty.is_pointer() && attrs.list(keys::PARTS).iter().all(is_inside);
    ensure(!attrs.has(keys::PARTS) || has_parts, "needs each of its 'parts' to be words within what it points to")?;

    // A host function may be passed a wider type than it declares.
    let value = attrs.ty(keys::VALUE).filter(|_| is_of_kernel);
    let passed = Some(ty).filter(|ty| is_of_kernel && ty.size() > 0);
    if let Some((value, passed)) = value.zip(passed).filter(|(value, passed)| value.size() != passed.size()) {
        return Err(format!("has the 'value' {value}, but the parameter is {passed}"));
    }
    match (attrs.int(keys::SIZE), passed) {
        (Some(size), Some(ty)) if ![ty.size(), ty.size().next_power_of_two()].map(i64::from).contains(&size) => {
            Err(format!("has the 'size' {size}, but the parameter is {ty}"))
        }
        _ => Ok(()),
    }
}
