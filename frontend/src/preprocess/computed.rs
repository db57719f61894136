//! The macros whose expansion depends on where they are used, such as `__LINE__` and `__has_include`.

use super::Preprocessor;
use super::condition::truth;
use super::token::{Symbol, Token, TokenKind};
use aclspv_common::Diagnostic;

/// What a search for a file counts for, in tokens.
const LOOK_UP_COST: usize = 1000;

/// What `__has_feature` and `__has_extension` know.
const C_FEATURES: [&str; 5] =
    ["attribute_ext_vector_type", "attribute_overloadable", "c_alignas", "c_alignof", "c_static_assert"];

/// A macro whose expansion the compiler works out at each use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Computed {
    Line,
    File,
    FileName,
    Counter,
    IncludeLevel,
    Has(Query),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Include {
        is_next: bool,
    },
    Attribute,
    Builtin,
    Feature,
    /// A question about something that we have none of.
    Nothing,
}

impl Computed {
    pub fn named(name: &str) -> Option<Computed> {
        Some(match name.strip_prefix("__")? {
            "LINE__" => Computed::Line,
            "FILE__" => Computed::File,
            "FILE_NAME__" => Computed::FileName,
            "COUNTER__" => Computed::Counter,
            "INCLUDE_LEVEL__" => Computed::IncludeLevel,
            "has_include" => Computed::Has(Query::Include { is_next: false }),
            "has_include_next" => Computed::Has(Query::Include { is_next: true }),
            "has_attribute" => Computed::Has(Query::Attribute),
            "has_builtin" => Computed::Has(Query::Builtin),
            "has_feature" | "has_extension" => Computed::Has(Query::Feature),
            "has_c_attribute" | "has_declspec_attribute" | "has_warning" => Computed::Has(Query::Nothing),
            _ => return None,
        })
    }
}

impl Preprocessor<'_> {
    pub(super) fn compute(&mut self, computed: Computed, name: Token) -> Token {
        let number = match computed {
            Computed::Line => self.stack.last_mut().map_or(0, |file| file.line()),
            Computed::IncludeLevel => self.stack.len().saturating_sub(1) as i64,
            Computed::Counter => {
                self.counter += 1;
                self.counter - 1
            }
            Computed::File | Computed::FileName => {
                let path = self.stack.last().map(|file| file.shown_name.clone()).unwrap_or_default();
                let folder = path.rfind('/').filter(|_| computed == Computed::FileName).map_or(0, |slash| slash + 1);
                return self.string_token(&path[folder..], name.loc);
            }
            Computed::Has(query) => {
                let answer = self.answer(query, name).unwrap_or_else(|| {
                    let message = format!("'{}' takes one operand in parentheses", &self.symbols[name.text]);
                    self.report(Diagnostic::error("macro-arguments", name.loc, message));
                    false
                });
                return truth(answer, name.loc);
            }
        };
        Token::new(TokenKind::Number, self.symbols.intern(&number.to_string()), name.loc)
    }

    fn answer(&mut self, query: Query, name: Token) -> Option<bool> {
        self.next_is_open().then(|| self.next_raw())?;
        let (mut operand, mut depth) = (Vec::new(), 0);
        loop {
            let token = self.next_raw()?;
            depth += i64::from(token.text == Symbol::OPEN) - i64::from(token.text == Symbol::CLOSE);
            if depth < 0 {
                break;
            }
            operand.push(token);
        }
        let word = &self.symbols[operand.first()?.text];
        Some(match query {
            Query::Include { is_next } => {
                let header = self.header_name(&operand, name.loc).ok()?;
                let found = self.find(&header, is_next, name.loc).ok().flatten();
                self.charge(LOOK_UP_COST + found.as_ref().map_or(0, |(_, bytes)| bytes.len() / 16), name.loc);
                found.is_some()
            }
            Query::Attribute => crate::check::has_attribute(word),
            Query::Builtin => crate::check::has_builtin(word),
            Query::Feature => C_FEATURES.contains(&word.trim_matches('_')),
            Query::Nothing => false,
        })
    }
}
