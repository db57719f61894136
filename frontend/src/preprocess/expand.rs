//! Macro expansion. A replacement goes on a stack of pending tokens, and is read again from there.
//! Invariant: a macro is marked as expanding until a read passes the end of its replacement.

use super::lexer::{scan, without_digraph};
use super::macros::{Macro, Part, Role};
use super::token::{Gap, Symbol, Token, TokenKind};
use super::{MAX_ARGUMENT_NESTING, MAX_EXPANSION_WORK, Preprocessor, quote};
use aclspv_common::source::Origin;
use aclspv_common::{Diagnostic, Loc};
use smallvec::SmallVec;
use std::ops::Range;

#[derive(Default)]
pub struct Expansion {
    /// The next token is last.
    pending: Vec<Token>,
    /// The macros being expanded, each with the height of `pending` below its replacement.
    active: Vec<(Symbol, usize)>,
    /// While a list is expanded on its own: the heights of `pending` and `active` that reads must not pass.
    floor: Option<(usize, usize)>,
    /// How many lists are being expanded on their own, one inside the other.
    nesting: usize,
    /// What [`Preprocessor::charge`] has counted.
    work: usize,
    /// The white space before the name of the macro that was just replaced. The next token gets it.
    gap: Gap,
    /// Inside `#if`, where `defined` is an operator.
    pub in_condition: bool,
}

/// The arguments of one call, as ranges of `tokens`.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    raw: SmallVec<[Range<usize>; 8]>,
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

impl Preprocessor<'_> {
    /// The next token that no macro replaces.
    pub(super) fn next_expanded(&mut self) -> Option<Token> {
        loop {
            let token = self.next_raw()?;
            if token.kind != TokenKind::Identifier || token.painted {
                return Some(token);
            }
            if token.text == Symbol::DEFINED && self.expansion.in_condition {
                return Some(self.defined_operator(token));
            }
            let Some(definition) = self.slot(token.text).definition.clone() else { return Some(token) };
            if let Some(computed) = definition.computed {
                return Some(Token { gap: token.gap, ..self.compute(computed, token) });
            }
            if definition.parameters.is_none() {
                self.replace(&definition, token, Arguments::default());
            } else if !self.next_is_open() {
                return Some(token);
            } else if let Some(arguments) = self.arguments(&definition, token) {
                self.replace(&definition, token, arguments);
            }
        }
    }

    /// The next token, with no macro expanded.
    #[inline]
    pub(super) fn next_raw(&mut self) -> Option<Token> {
        let Expansion { pending, active, floor, .. } = &mut self.expansion;
        let (pending_floor, active_floor) = floor.unwrap_or_default();
        while active.len() > active_floor
            && let Some((name, _)) = active.pop_if(|(_, height)| *height >= pending.len())
        {
            self.macros[name.index()].is_expanding = false;
        }
        let mut token = match floor {
            _ if self.output.is_cut_short => return None,
            _ if pending.len() > pending_floor => pending.pop()?,
            Some(_) => return None,
            None => self.next_in_file()?,
        };
        token.gap = token.gap.max(std::mem::take(&mut self.expansion.gap));
        token.painted |= self.macros.get(token.text.index()).is_some_and(|slot| slot.is_expanding);
        Some(token)
    }

    /// Whether the next token is `(`.
    pub(super) fn next_is_open(&self) -> bool {
        let Expansion { pending, floor, .. } = &self.expansion;
        match pending[floor.unwrap_or_default().0..].last() {
            Some(token) => token.text == Symbol::OPEN,
            None => floor.is_none() && self.stack.last().is_some_and(|file| file.lexer.peek_past_space() == Some(b'(')),
        }
    }

    /// Expands the operands of a directive, whose text is about to be read.
    pub(super) fn expand_line(&mut self, line: &[Token]) -> Vec<Token> {
        let tokens = self.expand_alone(line);
        let is_affordable = line.first().is_none_or(|first| self.charge_text(&tokens, first.loc));
        if is_affordable { tokens } else { Vec::new() }
    }

    fn charge_text(&mut self, tokens: &[Token], loc: Loc) -> bool {
        self.charge(tokens.iter().map(|token| self.symbols[token.text].len()).sum(), loc)
    }

    /// Expands `tokens` as if nothing came after them.
    fn expand_alone(&mut self, tokens: &[Token]) -> Vec<Token> {
        let mut expanded = Vec::with_capacity(tokens.len());
        let Some(first) = tokens.first() else { return expanded };
        if self.expansion.nesting == MAX_ARGUMENT_NESTING {
            let message = format!("macro calls are nested in arguments more than {MAX_ARGUMENT_NESTING} deep");
            self.stop(Diagnostic::error("limit-exceeded", first.loc, message));
        }
        self.charge(tokens.len(), first.loc);
        let state = &mut self.expansion;
        let outer = state.floor.replace((state.pending.len(), state.active.len()));
        state.pending.extend(tokens.iter().rev());
        state.nesting += 1;
        while let Some(token) = self.next_expanded() {
            expanded.push(token);
        }
        self.expansion.nesting -= 1;
        (self.expansion.floor, self.expansion.gap) = (outer, Gap::None);
        expanded
    }

    /// Counts tokens copied and bytes made, which bounds both time and memory. Returns whether work may go on.
    pub(super) fn charge(&mut self, amount: usize, loc: Loc) -> bool {
        self.expansion.work += amount;
        if self.expansion.work > MAX_EXPANSION_WORK && !self.output.is_cut_short {
            let message = format!("macros expand to more than the limit of {MAX_EXPANSION_WORK} tokens");
            self.stop(Diagnostic::error("limit-exceeded", loc, message));
        }
        !self.output.is_cut_short
    }

    /// Reads a call from its `(` to its `)`.
    fn arguments(&mut self, definition: &Macro, name: Token) -> Option<Arguments> {
        let wanted = definition.parameters.as_ref().map_or(0, Vec::len);
        let mut arguments = Arguments { tokens: Vec::with_capacity(16), ..Arguments::default() };
        let (mut depth, mut start) = (0, 0);
        self.next_raw();
        loop {
            let Some(token) = self.next_raw() else {
                let message = format!("the call of macro '{}' has no ')'", definition.name);
                self.stop(Diagnostic::error("macro-arguments", name.loc, message));
                return None;
            };
            match token.text {
                Symbol::COMMA if definition.is_variadic && arguments.raw.len() + 1 == wanted => {}
                Symbol::COMMA | Symbol::CLOSE if depth == 0 => {
                    arguments.raw.push(start..arguments.tokens.len());
                    start = arguments.tokens.len();
                    if token.text == Symbol::CLOSE {
                        break;
                    }
                    continue;
                }
                Symbol::OPEN => depth += 1,
                Symbol::CLOSE => depth -= 1,
                _ => {}
            }
            arguments.tokens.push(Token { gap: token.gap.min(Gap::Blank), ..token });
        }
        let given = if wanted == 0 && arguments.raw.len() == 1 && start == 0 { 0 } else { arguments.raw.len() };
        let least = wanted - usize::from(definition.is_variadic);
        if !(least..=wanted).contains(&given) {
            let (bound, plural) = (if least < wanted { "at least " } else { "" }, if least == 1 { "" } else { "s" });
            let message = format!("macro '{}' takes {bound}{least} argument{plural}, not {given}", definition.name);
            let error = Diagnostic::error("macro-arguments", name.loc, message);
            let is_predefined = definition.loc == Loc::UNKNOWN;
            self.stop(if is_predefined { error } else { error.note(definition.loc, "it is defined here") });
            return None;
        }
        arguments.raw.resize(wanted, start..start);
        arguments.expanded.resize(wanted, None);
        Some(arguments)
    }

    /// Puts the replacement of one use of a macro on the stack.
    fn replace(&mut self, definition: &Macro, name: Token, mut arguments: Arguments) {
        let mut result: Vec<Token> = Vec::with_capacity(definition.body.len() + arguments.tokens.len());
        // Where the operands of the current run of `##` began.
        let mut run_start = 0;
        let mut owed_gap = Gap::None;
        let mut parts = definition.body.iter();
        while let Some(part) = parts.next() {
            let start = result.len();
            let mut joins = part.is_pasted && start > run_start;
            if !part.is_pasted {
                run_start = start;
            }
            match part.role {
                Role::Plain => result.push(Token { loc: self.loc_in(definition, part, name), ..part.token }),
                Role::Expanded(index) => result.extend_from_slice(self.expanded(&mut arguments, index)),
                Role::Raw(index) => {
                    let raw = &arguments.tokens[arguments.raw[index].clone()];
                    // In `, ## __VA_ARGS__` nothing is joined, and the comma goes if nothing follows it.
                    let is_rest = definition.is_variadic && index + 1 == arguments.raw.len();
                    if joins && is_rest && result[start - 1].text == Symbol::COMMA {
                        joins = false;
                        result.truncate(start - usize::from(raw.is_empty()));
                    }
                    result.extend_from_slice(raw);
                }
                Role::Quoted(index) => {
                    let loc = self.loc_in(definition, part, name);
                    result.push(self.stringify(&arguments.tokens[arguments.raw[index].clone()], loc));
                }
                Role::Optional(length) => {
                    let last = arguments.raw.len() - 1;
                    if self.expanded(&mut arguments, last).is_empty() {
                        parts = parts.as_slice()[length..].iter();
                    }
                }
            }
            if !self.charge(result.len().saturating_sub(start) + 1, name.loc) {
                return;
            }
            owed_gap = owed_gap.max(if part.is_pasted { Gap::None } else { part.token.gap });
            if let Some(first) = result.get_mut(start) {
                first.gap = std::mem::take(&mut owed_gap);
                if joins {
                    self.paste(&mut result, start);
                }
            }
        }
        self.slot(name.text).is_expanding = true;
        self.expansion.active.push((name.text, self.expansion.pending.len()));
        self.expansion.pending.extend(result.iter().rev());
        self.expansion.gap = name.gap;
    }

    /// The place of a token of a macro's body, in the use at `name`.
    fn loc_in(&mut self, definition: &Macro, part: &Part, name: Token) -> Loc {
        if part.token.loc == Loc::UNKNOWN {
            return name.loc;
        }
        self.sources.derive(Origin::Macro { name: definition.name.clone(), spelling: part.token.loc, site: name.loc })
    }

    /// An argument with its macros expanded. That is done once, when it is first needed.
    fn expanded<'t>(&mut self, arguments: &'t mut Arguments, index: usize) -> &'t [Token] {
        let Arguments { tokens, raw, expanded } = arguments;
        let range = expanded[index].get_or_insert_with(|| {
            let written = &tokens[raw[index].clone()];
            if !written.iter().any(|token| token.kind == TokenKind::Identifier && self.is_defined(token.text)) {
                return raw[index].clone();
            }
            let (start, result) = (tokens.len(), self.expand_alone(written));
            tokens.extend(result);
            start..tokens.len()
        });
        &tokens[range.clone()]
    }

    /// Joins the token at `right` to the one before it.
    fn paste(&mut self, tokens: &mut Vec<Token>, right: usize) {
        let left = tokens[right - 1];
        let text = [&self.symbols[left.text], &self.symbols[tokens[right].text]].concat();
        self.charge(text.len(), left.loc);
        match scan(&text) {
            (kind, length) if length == text.len() => {
                tokens.remove(right);
                let text = self.symbols.intern(without_digraph(&text));
                tokens[right - 1] = Token { kind, text, painted: false, ..left };
            }
            _ => {
                let message = format!("'##' forms '{text}', which is not one token");
                self.report(Diagnostic::error("invalid-paste", left.loc, message));
            }
        }
    }

    fn stringify(&mut self, tokens: &[Token], loc: Loc) -> Token {
        let tokens = if self.charge_text(tokens, loc) { tokens } else { &[] };
        let text = self.spell(tokens, |token, text| match token.kind {
            TokenKind::String | TokenKind::Char => quote::escape(text).into(),
            _ => text.into(),
        });
        let text = format!("\"{text}\"");
        let kind = if scan(&text) == (TokenKind::String, text.len()) { TokenKind::String } else { TokenKind::Invalid };
        Token::new(kind, self.symbols.intern(&text), loc)
    }
}
