//! Macro definitions, and the table of them.
//! A body is checked once, when it is defined, and stored with each token's role, so expanding it cannot fail.

use super::Preprocessor;
use super::computed::Computed;
use super::lexer::Lexer;
use super::predefined;
use super::token::{Gap, Symbol, Symbols, Token, TokenKind};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::sync::Arc;

#[derive(Debug)]
pub struct Macro {
    pub symbol: Symbol,
    pub name: Arc<str>,
    /// Unknown for a predefined macro.
    pub loc: Loc,
    /// `None` for a macro that takes no parentheses.
    pub parameters: Option<Vec<Symbol>>,
    /// The last parameter takes all remaining arguments.
    pub is_variadic: bool,
    pub body: Vec<Part>,
    /// Set where the compiler works out the expansion.
    pub computed: Option<Computed>,
}

#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub token: Token,
    pub role: Role,
    /// `##` comes before it.
    pub is_pasted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// An argument, with its macros expanded.
    Expanded(usize),
    /// An argument as written, since it stands beside `##`.
    Raw(usize),
    /// An argument after `#`.
    Quoted(usize),
    /// `__VA_OPT__`: so many of the next parts count only if there are variable arguments.
    Optional(usize),
}

/// What one symbol means to the preprocessor.
#[derive(Clone, Debug, Default)]
pub struct Slot {
    pub definition: Option<Arc<Macro>>,
    /// Whether the predefined macros have been searched for this name. That happens at its first use, to keep start-up fast.
    is_known: bool,
    pub is_expanding: bool,
}

impl Preprocessor<'_> {
    #[inline]
    pub(super) fn slot(&mut self, name: Symbol) -> &mut Slot {
        if !self.macros.get(name.index()).is_some_and(|slot| slot.is_known) {
            self.look_up_predefined(name);
        }
        &mut self.macros[name.index()]
    }

    fn look_up_predefined(&mut self, name: Symbol) {
        if self.macros.len() <= name.index() {
            self.macros.resize(name.index() + 64, Slot::default());
        }
        let computed = Computed::named(&self.symbols[name]);
        let text = computed.map(|_| "".into()).or_else(|| predefined::definition(&self.symbols[name], self.options));
        let definition = text.and_then(|text| {
            let line = Lexer::split(&format!("{}{text}", &self.symbols[name]), self.symbols);
            parse(&line, self.symbols).ok().map(|parsed| Arc::new(Macro { computed, ..parsed }))
        });
        self.macros[name.index()] = Slot { definition, is_known: true, is_expanding: false };
    }

    pub(super) fn is_defined(&mut self, name: Symbol) -> bool {
        name == Symbol::PRAGMA || self.slot(name).definition.is_some()
    }

    /// Takes the line of a `#define`, after that word.
    pub(super) fn define(&mut self, line: &[Token], directive: Loc) -> Result<()> {
        let name = macro_name(line.first().copied(), directive)?;
        let new = Arc::new(parse(line, self.symbols)?);
        if let Some(old) = self.slot(name.text).definition.replace(new.clone())
            && !old.is_same_as(&new)
        {
            let warning = Diagnostic::warning("macro-redefined", name.loc, format!("'{}' is redefined", new.name));
            let is_predefined = old.loc == Loc::UNKNOWN;
            self.report(warning.note(old.loc, if is_predefined { "it is predefined" } else { "it was defined here" }));
        }
        Ok(())
    }
}

pub fn macro_name(token: Option<Token>, directive: Loc) -> Result<Token> {
    match token {
        Some(token) if token.text == Symbol::DEFINED => Err(malformed(token.loc, "'defined' cannot name a macro")),
        Some(token) if token.kind == TokenKind::Identifier => Ok(token),
        _ => Err(malformed(token.map_or(directive, |token| token.loc), "expected a macro name")),
    }
}

fn malformed(loc: Loc, message: &str) -> Diagnostic {
    Diagnostic::error("malformed-macro", loc, message)
}

impl Macro {
    fn is_same_as(&self, other: &Macro) -> bool {
        let spelling = |part: &Part| (part.token.text, part.token.gap == Gap::None, part.role, part.is_pasted);
        (&self.parameters, self.is_variadic, self.computed) == (&other.parameters, other.is_variadic, other.computed)
            && self.body.iter().map(spelling).eq(other.body.iter().map(spelling))
    }
}

#[derive(Default)]
struct Parameters {
    names: IndexSet<Symbol, FxBuildHasher>,
    is_variadic: bool,
}

fn parse(line: &[Token], symbols: &Symbols) -> Result<Macro> {
    let name = line[0];
    let (parameters, body) = match &line[1..] {
        [open, rest @ ..] if open.text == Symbol::OPEN && open.gap == Gap::None => {
            let close = rest.iter().position(|token| token.text == Symbol::CLOSE);
            let close = close.ok_or_else(|| malformed(open.loc, "the parameter list has no ')'"))?;
            (Some(parse_parameters(&rest[..close], rest[close].loc)?), &rest[close + 1..])
        }
        body => (None, body),
    };
    let mut body = parse_body(body, parameters.as_ref())?;
    if let Some(first) = body.first_mut() {
        first.token.gap = Gap::None;
    }
    Ok(Macro {
        symbol: name.text,
        name: symbols[name.text].into(),
        loc: name.loc,
        is_variadic: parameters.as_ref().is_some_and(|parameters| parameters.is_variadic),
        parameters: parameters.map(|parameters| parameters.names.into_iter().collect()),
        body,
        computed: None,
    })
}

fn parse_parameters(list: &[Token], close: Loc) -> Result<Parameters> {
    let mut parameters = Parameters::default();
    for parameter in list.split(|token| token.text == Symbol::COMMA).filter(|_| !list.is_empty()) {
        let loc = parameter.first().map_or(close, |token| token.loc);
        if parameters.is_variadic {
            return Err(malformed(loc, "'...' must be the last parameter"));
        }
        parameters.is_variadic = parameter.last().is_some_and(|token| token.text == Symbol::ELLIPSIS);
        let name = match &parameter[..parameter.len() - usize::from(parameters.is_variadic)] {
            [] if parameters.is_variadic => Symbol::VA_ARGS,
            [name] if name.kind == TokenKind::Identifier => name.text,
            _ => return Err(malformed(loc, "expected one parameter name")),
        };
        if !parameters.names.insert(name) {
            return Err(malformed(loc, "two parameters have this name"));
        }
    }
    Ok(parameters)
}

fn parse_body(mut rest: &[Token], parameters: Option<&Parameters>) -> Result<Vec<Part>> {
    let index_of = |token: &Token| parameters?.names.get_index_of(&token.text);
    let mut parts: Vec<Part> = Vec::with_capacity(rest.len());
    let mut is_pasted = false;
    while let Some(&token) = rest.split_off_first() {
        let mut inner = Vec::new();
        let role = match (token.text, index_of(&token)) {
            (Symbol::PASTE, _) if parts.is_empty() || rest.is_empty() => {
                return Err(malformed(token.loc, "'##' needs a token on each side"));
            }
            (Symbol::PASTE, _) => {
                is_pasted = true;
                continue;
            }
            (Symbol::HASH, _) if parameters.is_some() => match rest.split_off_first().and_then(index_of) {
                Some(index) => Role::Quoted(index),
                None => return Err(malformed(token.loc, "'#' must be followed by a macro parameter")),
            },
            (Symbol::VA_OPT, _) if parameters.is_some_and(|parameters| parameters.is_variadic) => {
                inner = parse_body(optional_tokens(&mut rest, token.loc)?, parameters)?;
                if let Some(first) = inner.first_mut() {
                    first.is_pasted = is_pasted;
                }
                Role::Optional(inner.len())
            }
            (_, Some(index)) if is_pasted || rest.first().is_some_and(|next| next.text == Symbol::PASTE) => {
                Role::Raw(index)
            }
            (_, Some(index)) => Role::Expanded(index),
            (_, None) => Role::Plain,
        };
        parts.push(Part { token, role, is_pasted: std::mem::take(&mut is_pasted) });
        parts.append(&mut inner);
    }
    Ok(parts)
}

/// Takes the parenthesised operand of `__VA_OPT__` from `rest`.
fn optional_tokens<'a>(rest: &mut &'a [Token], loc: Loc) -> Result<&'a [Token]> {
    let mut depth = 0;
    for (index, token) in rest.iter().enumerate() {
        match token.text {
            Symbol::OPEN => depth += 1,
            _ if depth == 0 => break,
            Symbol::VA_OPT => return Err(malformed(token.loc, "'__VA_OPT__' cannot be nested")),
            Symbol::CLOSE if depth == 1 => {
                let inner = &rest[1..index];
                *rest = &rest[index + 1..];
                return Ok(inner);
            }
            Symbol::CLOSE => depth -= 1,
            _ => {}
        }
    }
    Err(malformed(loc, "'__VA_OPT__' needs an operand in parentheses"))
}
