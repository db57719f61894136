//! Turns a file as an editor saved it into text.
//! Invariant: files that differ only in encoding, byte-order mark or line ends give the same text.

use super::MAX_FILE_SIZE;
use std::borrow::Cow;

/// The text, or the reason why these bytes are no source file.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if bytes.len() > MAX_FILE_SIZE {
        return Err(format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20));
    }
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return Err("it is UTF-32; save it as UTF-8".into()),
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [1..0x80, 0, 1..0x80, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0, 1..0x80, 0, 1..0x80, ..] => utf16(bytes, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] => utf8_or_latin1(rest),
        _ => utf8_or_latin1(bytes),
    };
    // Hosts that embed a kernel as a C string often pass its terminator too.
    if text.trim_end_matches('\0').contains('\0') {
        return Err("it holds NUL bytes, so it is not text".into());
    }
    Ok(if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text })
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, String> {
    let (pairs, rest) = bytes.as_chunks();
    let text: Option<String> = char::decode_utf16(pairs.iter().copied().map(unit)).map(Result::ok).collect();
    text.filter(|_| rest.is_empty()).map(Cow::Owned).ok_or_else(|| "it starts as UTF-16, but is malformed".into())
}

fn utf8_or_latin1(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = std::str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text.into()
}
