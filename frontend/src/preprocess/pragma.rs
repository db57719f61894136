//! `#pragma` and `_Pragma`. Those that bear on code are worked out here, and handed on as data.
//! A pragma that we do not know is ignored, as C asks; one that we know but cannot read gets a diagnostic.

use super::directive::malformed;
use super::lexer::Lexer;
use super::macros::Macro;
use super::token::{Gap, Symbol, Token, TokenKind};
use super::{Preprocessor, Side, predefined};
use crate::check::changes_results;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// This many words at the start of a pragma tell which it is.
const MAX_TELLING_WORDS: usize = 9;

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
    /// Whether `float_control(precise, ..)` is on, with `push` and `pop` resolved.
    Precise(bool),
    /// The greatest alignment of struct members from here on, with `push` and `pop` resolved.
    Pack(Option<u32>),
    /// `#pragma OPENCL EXTENSION`, for an extension that the profile has or for `all`.
    Extension { name: Symbol, enabled: bool },
    /// The side of the tokens from here on. A file that declares none has the side of the file that includes it.
    Side(Option<Side>),
    /// The whole text of a plug-in's pragma.
    Annotation(Symbol),
}

/// What `push` has saved.
#[derive(Default)]
pub struct Saved {
    pack: Option<u32>,
    packs: Vec<(Option<Symbol>, Option<u32>)>,
    is_precise: bool,
    precisions: Vec<bool>,
    macros: FxHashMap<Symbol, Vec<Option<Arc<Macro>>>>,
}

fn ignored(loc: Loc, why: &str) -> Diagnostic {
    Diagnostic::warning("ignored-pragma", loc, format!("{why}, so the pragma is ignored"))
}

fn refused(loc: Loc, what: &str) -> Diagnostic {
    Diagnostic::error(
        "unsupported",
        loc,
        format!("{what} is not supported, and ignoring the pragma could change results"),
    )
}

impl Preprocessor<'_> {
    pub(super) fn emit_pragma(&mut self, kind: PragmaKind, loc: Loc) {
        self.output.pragmas.push(Pragma { before: self.output.tokens.len(), loc, kind });
    }

    /// Takes the operand of `_Pragma`.
    pub(super) fn pragma_operator(&mut self, loc: Loc) -> Result<()> {
        let operand = [(); 3].map(|()| self.next_expanded());
        let text = match operand {
            [Some(Token { text: Symbol::OPEN, .. }), Some(string), Some(Token { text: Symbol::CLOSE, .. })] => {
                self.unquote(&string)
            }
            _ => None,
        };
        let text = text.ok_or_else(|| malformed(loc, "'_Pragma' takes one string literal in parentheses"))?;
        self.charge(text.len(), loc);
        let line: Vec<_> = Lexer::split(&text, self.symbols).into_iter().map(|token| Token { loc, ..token }).collect();
        self.pragma(&line, loc)
    }

    /// Takes the line of a `#pragma`, after that word.
    pub(super) fn pragma(&mut self, line: &[Token], loc: Loc) -> Result<()> {
        let words: Vec<String> =
            line.iter().take(MAX_TELLING_WORDS).map(|token| self.symbols[token.text].into()).collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match words[..] {
            ["once"] => self.guard_file(None),
            ["unroll", ..] => self.unroll(&line[1..], loc)?,
            ["GCC", "unroll", ..] => self.unroll(&line[2..], loc)?,
            ["nounroll"] => self.emit_pragma(PragmaKind::Unroll(Some(1)), loc),
            ["clang", "loop" | "fp", ..] => self.clang_options(&line[2..], loc)?,
            ["OPENCL" | "STDC", "FP_CONTRACT", ref state @ ..] => match state {
                ["ON" | "on"] => self.emit_pragma(PragmaKind::Contract(Some(true)), loc),
                ["OFF" | "off"] => self.emit_pragma(PragmaKind::Contract(Some(false)), loc),
                ["DEFAULT" | "default"] => self.emit_pragma(PragmaKind::Contract(None), loc),
                _ => return Err(ignored(loc, "expected ON, OFF or DEFAULT")),
            },
            ["OPENCL", "EXTENSION", name, ":", state @ ("enable" | "disable")] => {
                if name != "all" && !predefined::has_extension(name, self.options) {
                    let why = format!("the profile '{}' has no extension '{name}'", self.options.profile.name);
                    return Err(ignored(line[2].loc, &why));
                }
                self.emit_pragma(PragmaKind::Extension { name: line[2].text, enabled: state == "enable" }, loc);
            }
            ["OPENCL", "EXTENSION", ..] => return Err(ignored(loc, "expected 'NAME : enable' or 'NAME : disable'")),
            ["pack", "(", ..] if let [_, _, operands @ .., Token { text: Symbol::CLOSE, .. }] = line => {
                self.pack(operands, loc)?
            }
            ["pack", ..] => return Err(ignored(loc, "expected parentheses after 'pack'")),
            ["options", "align", "=", kind] | ["align", "=", kind] => self.align(kind, loc)?,
            ["float_control", "(", ref operands @ .., ")"] => self.float_control(operands, loc)?,
            ["float_control", ..] => return Err(ignored(loc, "expected 'float_control(precise, on)' or the like")),
            ["OPENCL", "SELECT_ROUNDING_MODE", "rte"] | ["STDC", "FENV_ROUND", "FE_TONEAREST" | "FE_DYNAMIC"] => {}
            ["OPENCL", "SELECT_ROUNDING_MODE", ..] | ["STDC", "FENV_ROUND", ..] => {
                return Err(refused(loc, "a rounding mode other than to nearest"));
            }
            ["STDC", "FENV_ACCESS", "ON"] => return Err(ignored(loc, "a device has no floating-point environment")),
            ["ms_struct", "on"] => return Err(refused(loc, "Microsoft's layout of structs")),
            ["scalar_storage_order", "big", ..] => return Err(refused(loc, "big-endian storage")),
            ["redefine_extname", ..] | ["weak", _, "=", _] => return Err(refused(loc, "a second name for a symbol")),
            ["clang", "attribute", ..] => {
                if let Some(name) =
                    line.iter().map(|token| &self.symbols[token.text]).find(|name| changes_results(name))
                {
                    return Err(refused(loc, &format!("applying '{name}' to many declarations")));
                }
            }
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                self.save_or_restore(name.trim_matches('"'), action == "push_macro");
            }
            ["message", ..] | ["GCC", "warning", ..] => {
                return Err(Diagnostic::warning("warning-directive", loc, self.strings_in(line)));
            }
            ["GCC", "error", ..] => return Err(Diagnostic::error("error-directive", loc, self.strings_in(line))),
            ["aclspv", ref rest @ ..] => self.check_side(rest, loc)?,
            [first, ..] if self.options.plugins.pragmas.contains(&first) => self.annotation(line, loc),
            _ => {}
        }
        Ok(())
    }

    /// Macros are expanded after the first word, and one blank stands for each gap.
    fn annotation(&mut self, line: &[Token], loc: Loc) {
        let mut text = self.symbols[line[0].text].to_owned();
        for (index, token) in self.expand_line(&line[1..]).into_iter().enumerate() {
            let is_apart = token.gap != Gap::None || index == 0 && token.text != Symbol::OPEN;
            text.extend([if is_apart { " " } else { "" }, &self.symbols[token.text]]);
        }
        let text = self.symbols.intern(&text);
        self.emit_pragma(PragmaKind::Annotation(text), loc);
    }

    fn strings_in(&mut self, line: &[Token]) -> String {
        self.expand_line(line).iter().filter_map(|token| self.unquote(token)).collect()
    }

    fn unroll(&mut self, count: &[Token], loc: Loc) -> Result<()> {
        let count = self.expand_line(count);
        // A count that only the compiler proper could work out still asks for unrolling.
        let is_plain = !count.is_empty() && count.iter().all(|token| token.kind != TokenKind::Identifier);
        let count = match is_plain.then(|| self.evaluate(&count, loc)).transpose()? {
            Some(..0) => return Err(malformed(loc, "the unroll count is negative")),
            count => count.map(|count| count.clamp(1, u32::MAX.into()) as u32),
        };
        self.emit_pragma(PragmaKind::Unroll(count), loc);
        Ok(())
    }

    /// Takes a list of `name(value)`.
    fn clang_options(&mut self, options: &[Token], loc: Loc) -> Result<()> {
        let mut depth = 0;
        let ends_option = |token: &Token| {
            depth += i64::from(token.text == Symbol::OPEN) - i64::from(token.text == Symbol::CLOSE);
            depth == 0 && token.text == Symbol::CLOSE
        };
        for option in options.split_inclusive(ends_option) {
            let [name, _, value, ..] = option else { return Err(ignored(loc, "expected 'option(value)'")) };
            let kind = match (&self.symbols[name.text], &self.symbols[value.text]) {
                ("unroll_count", _) => {
                    self.unroll(&option[1..], loc)?;
                    continue;
                }
                ("unroll", state) => PragmaKind::Unroll((state == "disable").then_some(1)),
                ("contract", state) => PragmaKind::Contract(Some(state != "off")),
                ("reassociate", state) => PragmaKind::Reassociate(state == "on"),
                ("reciprocal", "off") => PragmaKind::Precise(true),
                ("eval_method", "double" | "extended") => return Err(refused(loc, "excess precision")),
                _ => continue,
            };
            self.emit_pragma(kind, loc);
        }
        Ok(())
    }

    /// Takes `[push | pop] [, label] [, alignment]`.
    fn pack(&mut self, operands: &[Token], loc: Loc) -> Result<()> {
        let operands = self.expand_line(operands);
        let mut names = operands.iter().filter(|token| token.kind == TokenKind::Identifier).map(|token| token.text);
        let (action, label) = (names.next(), names.next());
        let alignment = match operands.last().filter(|token| token.kind == TokenKind::Number) {
            Some(number) => Some(self.evaluate(&[*number], loc)?),
            None => None,
        };
        if !matches!(alignment, None | Some(0 | 1 | 2 | 4 | 8 | 16)) {
            return Err(ignored(loc, "the alignment is not 1, 2, 4, 8 or 16"));
        }
        self.charge(label.map_or(0, |_| self.saved.packs.len()), loc);
        let Saved { pack, packs, .. } = &mut self.saved;
        match action.map(|action| &self.symbols[action]) {
            None => *pack = None,
            Some("push") => packs.push((label, *pack)),
            Some("pop") => {
                let pushed = packs.iter().rposition(|(pushed, _)| label.is_none() || *pushed == label);
                let pushed = pushed.ok_or_else(|| ignored(loc, "no 'push' matches this 'pop'"))?;
                *pack = packs[pushed].1;
                packs.truncate(pushed);
            }
            Some(_) => return Err(ignored(loc, "expected 'push', 'pop' or an alignment")),
        }
        if let Some(alignment) = alignment {
            *pack = (alignment != 0).then_some(alignment as u32);
        }
        self.emit_pragma(PragmaKind::Pack(self.saved.pack), loc);
        Ok(())
    }

    /// `options align=..` shares the stack of `pack`.
    fn align(&mut self, kind: &str, loc: Loc) -> Result<()> {
        let Saved { pack, packs, .. } = &mut self.saved;
        match kind {
            "reset" => *pack = packs.pop().and_then(|(_, pushed)| pushed),
            "packed" => packs.push((None, pack.replace(1))),
            "natural" | "native" | "power" => packs.push((None, pack.take())),
            _ => return Err(refused(loc, &format!("the alignment '{kind}'"))),
        }
        self.emit_pragma(PragmaKind::Pack(self.saved.pack), loc);
        Ok(())
    }

    fn float_control(&mut self, operands: &[&str], loc: Loc) -> Result<()> {
        let Saved { is_precise, precisions, .. } = &mut self.saved;
        if operands.last() == Some(&"push") {
            precisions.push(*is_precise);
        }
        match operands {
            ["precise", ",", "off", ..] => *is_precise = false,
            ["precise", ..] => *is_precise = true,
            ["pop"] => *is_precise = precisions.pop().ok_or_else(|| ignored(loc, "no 'push' matches this 'pop'"))?,
            _ => return Ok(()),
        }
        self.emit_pragma(PragmaKind::Precise(self.saved.is_precise), loc);
        Ok(())
    }

    fn save_or_restore(&mut self, name: &str, saves: bool) {
        let name = self.symbols.intern(name);
        if saves {
            let definition = self.slot(name).definition.clone();
            self.saved.macros.entry(name).or_default().push(definition);
        } else if let Some(definition) = self.saved.macros.get_mut(&name).and_then(Vec::pop) {
            self.slot(name).definition = definition;
        }
    }

    /// The side took effect when the file was opened. This finds the declarations that did not.
    fn check_side(&mut self, words: &[&str], loc: Loc) -> Result<()> {
        let error = |message: String| Diagnostic::error("side-declaration", loc, message);
        let ["side", "(", name, ")"] = words else {
            return Err(error("expected 'side(host)', 'side(device_only)' or 'side(host_and_device)'".into()));
        };
        let Some(side) = Side::named(name) else {
            let error = error(format!("unknown side '{name}'")).suggest(name, Side::ALL.map(Side::name));
            return Err(error.help("the sides are 'host', 'device_only' and 'host_and_device'"));
        };
        match self.stack.last().and_then(|file| file.declared_side) {
            Some(declared) if declared == side => Ok(()),
            Some(declared) => Err(error(format!("this file's side is already '{}'", declared.name()))),
            None => Err(error("the side must be declared at the head of the file, before any code".into())),
        }
    }
}
