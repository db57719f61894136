//! The C preprocessor: bytes in, tokens out. Tokens are pulled through three layers: the lexer, directives, and macros.
//! Invariant: no directive or pragma is left among the tokens, and every token knows the macros that it came through.

mod computed;
mod condition;
mod decode;
mod directive;
mod expand;
mod files;
mod include;
mod lexer;
mod macros;
mod pragma;
mod predefined;
mod print;
mod quote;
mod runtime;
mod side;
#[cfg(test)]
mod tests;
mod token;

pub use decode::decode;
pub use files::{Disk, Files, MAX_FILE_SIZE, Memory, without_dots};
pub use lexer::{WrittenToken, written_tokens};
pub use pragma::{Pragma, PragmaKind};
pub use predefined::{definition as predefined_definition, optional_features, predefined_names};
pub(crate) use quote::simple_escape;
pub use runtime::RUNTIME_HEADERS;
pub use side::{Side, declared_side};
pub use token::{Symbol, Symbols, Token, TokenKind};

use aclspv_common::diagnostic::{Quota, Result};
use aclspv_common::options::MacroFlag;
use aclspv_common::{Diagnostic, Loc, Options, Sources};
use include::{HeaderName, Place};
use lexer::Lexer;
use std::path::PathBuf;
use std::sync::Arc;

const MAX_INCLUDE_DEPTH: usize = 200;
const MAX_INCLUDES: usize = 20_000;
/// The bytes of one unit's files, each counted as often as it is read.
const MAX_TOTAL_SOURCE: usize = 16 << 20;
/// Macro calls inside the arguments of macro calls.
const MAX_ARGUMENT_NESTING: usize = 256;
const MAX_CONDITION_NESTING: usize = 256;
/// Tokens that macros copy, intermediate ones included.
const MAX_EXPANSION_WORK: usize = 8_000_000;
const MAX_OUTPUT_TOKENS: usize = 4_000_000;
/// The text of the result, in bytes.
const MAX_OUTPUT_SIZE: usize = 16 << 20;
/// In bytes. The name of a type is copied to each variable that has it.
const MAX_NAME_LENGTH: usize = 1024;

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
    /// The macros that the source left defined, and where.
    pub macros: Vec<(Symbol, Loc)>,
}

/// Preprocesses the user's file `name`, after the `-D`, `-U` and `-include` options.
pub fn preprocess(
    sources: &mut Sources,
    symbols: &mut Symbols,
    name: &str,
    bytes: &[u8],
    options: &Options,
    files: &dyn Files,
) -> Preprocessed {
    let mut preprocessor = Preprocessor {
        sources,
        symbols,
        options,
        files,
        macros: Vec::new(),
        stack: Vec::new(),
        includes: Default::default(),
        expansion: Default::default(),
        saved: Default::default(),
        side: None,
        counter: 0,
        quota: Quota::default(),
        output: Preprocessed::default(),
        output_size: 0,
    };
    if let Err(error) = preprocessor.unit(name, bytes) {
        preprocessor.stop(error);
    }
    let Preprocessor { includes, macros, output, .. } = preprocessor;
    let dependencies = includes.read.into_keys().collect();
    let defined = macros.iter().filter_map(|slot| slot.definition.as_ref()).filter(|known| known.loc != Loc::UNKNOWN);
    let macros = defined.map(|known| (known.symbol, known.loc)).collect();
    Preprocessed { dependencies, macros, ..output }
}

/// The tokens of a piece of the built-in library, which has no directives and sees no macros.
pub(crate) fn tokenize(sources: &mut Sources, symbols: &mut Symbols, name: &str, text: &str) -> Preprocessed {
    let text: Arc<str> = text.into();
    let mut lexer = Lexer::new(&text, sources.add_built_in(name, text.clone()));
    let tokens = std::iter::from_fn(|| lexer.next(symbols)).collect();
    Preprocessed { tokens, end: lexer.loc(), ..Preprocessed::default() }
}

struct Preprocessor<'a> {
    sources: &'a mut Sources,
    symbols: &'a mut Symbols,
    options: &'a Options,
    files: &'a dyn Files,
    /// Indexed by symbol.
    macros: Vec<macros::Slot>,
    stack: Vec<include::OpenFile>,
    includes: include::Includes,
    expansion: expand::Expansion,
    saved: pragma::Saved,
    side: Option<Side>,
    /// What `__COUNTER__` gives next.
    counter: i64,
    quota: Quota,
    output: Preprocessed,
    output_size: usize,
}

impl Preprocessor<'_> {
    fn unit(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        runtime::check(self.options)?;
        for flag in &self.options.macros {
            self.macro_flag(flag)?;
        }
        let forced = &self.options.forced_includes;
        let declarations = &self.options.plugins.declarations;
        let side = if forced.is_empty() && declarations.is_empty() { None } else { declared_side(bytes) };
        for (plugin, text) in declarations {
            self.set_side(side, Loc::UNKNOWN);
            self.enter_file(Place::new(format!("<{plugin}>"), false), text.as_bytes(), Loc::UNKNOWN)?;
            self.drain();
        }
        for path in forced {
            self.set_side(side, Loc::UNKNOWN);
            self.include(&HeaderName { name: path.to_string_lossy().into(), is_quoted: true }, false, Loc::UNKNOWN)?;
            self.drain();
        }
        self.set_side(side, Loc::UNKNOWN);
        self.enter_file(Place::new(name, false), bytes, Loc::UNKNOWN)?;
        self.drain();
        Ok(())
    }

    fn macro_flag(&mut self, flag: &MacroFlag) -> Result<()> {
        let text = match flag {
            MacroFlag::Define(text) if text.contains('=') => text.replacen('=', " ", 1),
            MacroFlag::Define(name) => format!("{name} 1"),
            MacroFlag::Undefine(name) => name.clone(),
        };
        let text: Arc<str> = text.into();
        let start = self.sources.add_built_in("<command line>", text.clone());
        let line = Lexer::new(&text, start).rest_of_line(self.symbols);
        match flag {
            MacroFlag::Define(_) => self.define(&line, start)?,
            MacroFlag::Undefine(_) => {
                self.slot(macros::macro_name(line.first().copied(), start)?.text).definition = None
            }
        }
        Ok(())
    }

    /// Reads the open file to its end.
    fn drain(&mut self) {
        while let Some(token) = self.next_expanded() {
            let text = &self.symbols[token.text];
            self.output_size += text.len();
            if self.output_size > MAX_OUTPUT_SIZE || self.output.tokens.len() == MAX_OUTPUT_TOKENS {
                let limit = format!("{MAX_OUTPUT_TOKENS} tokens or {} MiB", MAX_OUTPUT_SIZE >> 20);
                let message = format!("the preprocessed source passes the limit of {limit}");
                self.stop(Diagnostic::error("limit-exceeded", token.loc, message));
            } else if text.len() > MAX_NAME_LENGTH && token.kind == TokenKind::Identifier {
                let message = format!("this name is longer than the limit of {MAX_NAME_LENGTH} bytes");
                self.stop(Diagnostic::error("limit-exceeded", token.loc, message));
            } else if token.kind == TokenKind::Invalid {
                self.stop(invalid_token(text, token.loc));
            } else if token.text != Symbol::PRAGMA {
                self.output.tokens.push(token);
            } else if let Err(fault) = self.pragma_operator(token.loc) {
                self.report(fault);
            }
        }
    }

    fn report(&mut self, diagnostic: Diagnostic) {
        if !self.output.is_cut_short && self.quota.admits(&diagnostic) {
            self.output.diagnostics.push(diagnostic);
            self.output.is_cut_short = self.quota.is_spent();
        }
    }

    /// Reports an error after which the tokens would make no sense. From here on, every read finds the end.
    fn stop(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.output.is_cut_short, true) {
            self.output.diagnostics.push(error);
        }
    }
}

fn invalid_token(text: &str, loc: Loc) -> Diagnostic {
    match (text.chars().find(|letter| matches!(letter, '"' | '\'')), text.chars().next().unwrap_or_default()) {
        (Some(quote), _) => Diagnostic::error("unclosed-literal", loc, format!("this literal has no closing {quote}")),
        (None, stray) => {
            let message = format!("stray '{}' (U+{:04X}) in the program", stray.escape_debug(), u32::from(stray));
            Diagnostic::error("stray-character", loc, message)
        }
    }
}
