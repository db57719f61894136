//! The C preprocessor: bytes in, tokens out.
//! Invariant: no directive or pragma is left among the tokens, and every token knows the macros that it came through.

mod files;
mod token;

pub use files::{Disk, Files, MAX_FILE_SIZE, Memory, without_dots};
pub use token::{Symbol, Symbols, Token, TokenKind};

use aclspv_common::{Diagnostic, Loc};
use std::path::PathBuf;

/// One translation unit, or one piece of the built-in library.
#[derive(Debug, Default)]
pub struct Preprocessed {
    pub tokens: Vec<Token>,
    /// In the order of the tokens.
    pub pragmas: Vec<Pragma>,
    /// The end of the main file.
    pub end: Loc,
    pub diagnostics: Vec<Diagnostic>,
    /// An error cut the tokens short, so parsing them would only add noise.
    pub is_cut_short: bool,
    /// The files that were included, once each.
    pub dependencies: Vec<PathBuf>,
}

/// A pragma that bears on the code after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pragma {
    /// The index of the next token.
    pub before: usize,
    pub loc: Loc,
    pub kind: PragmaKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PragmaKind {
    /// Unroll the next loop this many times, or fully. `nounroll` is a count of 1.
    Unroll(Option<u32>),
    /// Allow or forbid contraction to the end of the enclosing block, or go back to the default.
    Contract(Option<bool>),
    /// Allow or forbid reassociation to the end of the enclosing block.
    Reassociate(bool),
    /// The greatest alignment of struct members from here on, with `push` and `pop` resolved.
    Pack(Option<u32>),
    /// `#pragma OPENCL EXTENSION`, for an extension that the profile has or for `all`.
    Extension { name: Symbol, enabled: bool },
    /// The side of the tokens from here on. A file that declares none has the side of the file that includes it.
    Side(Option<Side>),
}

/// Where the code of a file runs, as its `#pragma aclspv side` declares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Host,
    DeviceOnly,
    HostAndDevice,
}
