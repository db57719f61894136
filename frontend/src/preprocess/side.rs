//! `#pragma aclspv side(..)`, read from the head of a file by its tokens alone, with no macros and no parser.
//! The head is everything before the first line of code: comments and directives.

use super::decode::decode;
use super::lexer::Lexer;
use super::token::{Symbol, Symbols};
use aclspv_common::Loc;
use std::sync::Arc;

/// Where the code of a file runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    DeviceOnly,
    HostAndDevice,
}

impl Side {
    pub const ALL: [Side; 3] = [Side::Host, Side::DeviceOnly, Side::HostAndDevice];

    pub fn name(self) -> &'static str {
        match self {
            Side::Host => "host",
            Side::DeviceOnly => "device_only",
            Side::HostAndDevice => "host_and_device",
        }
    }

    pub(super) fn named(name: &str) -> Option<Side> {
        Side::ALL.into_iter().find(|side| side.name() == name)
    }
}

/// The side that a file declares.
pub fn declared_side(bytes: &[u8]) -> Option<Side> {
    declared_in(&decode(bytes).ok()?.into())
}

pub(super) fn declared_in(text: &Arc<str>) -> Option<Side> {
    if !(text.contains("aclspv") && text.contains("side")) {
        return None;
    }
    let (mut lexer, mut symbols) = (Lexer::new(text, Loc::UNKNOWN), Symbols::default());
    while lexer.next(&mut symbols)?.text == Symbol::HASH {
        let line = lexer.rest_of_line(&mut symbols);
        let words: Vec<_> = line.iter().map(|token| &symbols[token.text]).collect();
        if let ["pragma", "aclspv", "side", "(", name, ")"] = words[..] {
            return Side::named(name);
        }
    }
    None
}
