//! The integer expressions of `#if`. Every value is a 64-bit integer, signed or unsigned, held in an `i128`.

use super::token::{Symbol, Symbols, Token, TokenKind};
use super::{MAX_CONDITION_NESTING, Preprocessor, simple_escape};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};

fn invalid(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-condition", loc, message)
}

impl Preprocessor<'_> {
    pub(super) fn evaluate(&mut self, line: &[Token], directive: Loc) -> Result<i128> {
        self.expansion.in_condition = true;
        let tokens = self.expand_line(line);
        self.expansion.in_condition = false;
        let end = tokens.last().map_or(directive, |last| last.loc);
        let mut parser = Parser { rest: &tokens, symbols: self.symbols, end, depth: 0, is_evaluated: true };
        let value = parser.expression(0)?;
        match parser.rest.first() {
            Some(extra) => {
                Err(invalid(extra.loc, format!("expected an operator, not '{}'", &self.symbols[extra.text])))
            }
            None => Ok(value.number),
        }
    }

    /// Takes the operand of `defined`.
    pub(super) fn defined_operator(&mut self, operator: Token) -> Token {
        let has_parentheses = self.next_is_open() && self.next_raw().is_some();
        let name = self.next_raw().filter(|name| name.kind == TokenKind::Identifier);
        let is_closed = !has_parentheses || self.next_raw().is_some_and(|close| close.text == Symbol::CLOSE);
        if name.is_none() || !is_closed {
            self.report(invalid(operator.loc, "'defined' takes one macro name"));
        }
        truth(name.is_some_and(|name| self.is_defined(name.text)), operator.loc)
    }
}

/// The token `1` or `0`.
pub fn truth(holds: bool, loc: Loc) -> Token {
    Token::new(TokenKind::Number, if holds { Symbol::ONE } else { Symbol::ZERO }, loc)
}

#[derive(Clone, Copy)]
struct Value {
    number: i128,
    is_unsigned: bool,
}

impl Value {
    fn wrapped(number: i128, is_unsigned: bool) -> Value {
        Value { number: if is_unsigned { (number as u64).into() } else { (number as i64).into() }, is_unsigned }
    }

    fn of(holds: bool) -> Value {
        Value::wrapped(holds.into(), false)
    }
}

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 12] = [
    &[","],
    &["?"],
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", ">", "<=", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

struct Parser<'a> {
    rest: &'a [Token],
    symbols: &'a Symbols,
    end: Loc,
    depth: usize,
    /// False in the operand that `&&`, `||` or `?:` passes over.
    is_evaluated: bool,
}

impl Parser<'_> {
    /// An expression whose operators bind at least as tightly as `loosest`.
    fn expression(&mut self, loosest: usize) -> Result<Value> {
        self.depth += 1;
        if self.depth > MAX_CONDITION_NESTING {
            let message = format!("the condition is nested more than {MAX_CONDITION_NESTING} deep");
            return Err(Diagnostic::error("limit-exceeded", self.next_loc(), message));
        }
        let mut left = self.operand()?;
        while let Some(token) = self.rest.first()
            && let operator = &self.symbols[token.text]
            && let Some(level) = OPERATORS.iter().position(|level| level.contains(&operator))
            && level >= loosest
        {
            self.rest = &self.rest[1..];
            let holds = left.number != 0;
            left = match operator {
                "?" => {
                    let first = self.expression_if(holds, 0)?;
                    self.expect(":")?;
                    let second = self.expression_if(!holds, level)?;
                    Value::wrapped(if holds { first } else { second }.number, first.is_unsigned || second.is_unsigned)
                }
                "&&" => Value::of(self.expression_if(holds, level + 1)?.number != 0 && holds),
                "||" => Value::of(self.expression_if(!holds, level + 1)?.number != 0 || holds),
                _ => {
                    let right = self.expression(level + 1)?;
                    if matches!(operator, "/" | "%") && right.number == 0 && self.is_evaluated {
                        return Err(invalid(token.loc, "division by zero in a condition"));
                    }
                    binary(operator, left, right)
                }
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn expression_if(&mut self, is_evaluated: bool, loosest: usize) -> Result<Value> {
        let outer = self.is_evaluated;
        self.is_evaluated &= is_evaluated;
        let value = self.expression(loosest);
        self.is_evaluated = outer;
        value
    }

    fn operand(&mut self) -> Result<Value> {
        let token = self.rest.split_off_first().ok_or_else(|| invalid(self.end, "expected a value"))?;
        let text = &self.symbols[token.text];
        let value = match (token.kind, text) {
            (TokenKind::Identifier, _) if self.rest.first().is_some_and(|next| next.text == Symbol::OPEN) => {
                return Err(invalid(token.loc, format!("'{text}' is not a macro that takes arguments")));
            }
            (TokenKind::Identifier, _) => Some(Value::of(text == "true")),
            (TokenKind::Number, _) => integer(text),
            (TokenKind::Char, _) => character(text),
            (_, "(") => {
                let inner = self.expression(0)?;
                self.expect(")")?;
                Some(inner)
            }
            (_, "+" | "-" | "~" | "!") => {
                let Value { number, is_unsigned } = self.expression(OPERATORS.len())?;
                Some(match text {
                    "+" => Value::wrapped(number, is_unsigned),
                    "-" => Value::wrapped(-number, is_unsigned),
                    "~" => Value::wrapped(!number, is_unsigned),
                    _ => Value::of(number == 0),
                })
            }
            _ => None,
        };
        value.ok_or_else(|| invalid(token.loc, format!("expected an integer of at most 64 bits, not '{text}'")))
    }

    fn next_loc(&self) -> Loc {
        self.rest.first().map_or(self.end, |token| token.loc)
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        let loc = self.next_loc();
        let found = self.rest.split_off_first().filter(|token| &self.symbols[token.text] == text);
        found.map(drop).ok_or_else(|| invalid(loc, format!("expected '{text}'")))
    }
}

fn binary(operator: &str, left: Value, right: Value) -> Value {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let [a, b] = [left, right].map(|value| Value::wrapped(value.number, is_unsigned).number);
    let count = (right.number as u64).min(64);
    let number = match operator {
        "," => return right,
        "<<" => return Value::wrapped(left.number << count, left.is_unsigned),
        ">>" => return Value::wrapped(left.number >> count, left.is_unsigned),
        "==" => return Value::of(a == b),
        "!=" => return Value::of(a != b),
        "<" => return Value::of(a < b),
        ">" => return Value::of(a > b),
        "<=" => return Value::of(a <= b),
        ">=" => return Value::of(a >= b),
        "|" => a | b,
        "^" => a ^ b,
        "&" => a & b,
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Value::wrapped(number, is_unsigned)
}

fn integer(text: &str) -> Option<Value> {
    let text = text.to_ascii_lowercase();
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix =
        Some(&text[digits.len()..]).filter(|suffix| ["", "u", "l", "ul", "lu", "ll", "ull", "llu"].contains(suffix))?;
    let number = match digits.as_bytes() {
        [b'0', b'x', ..] => u64::from_str_radix(&digits[2..], 16),
        [b'0', b'b', ..] => u64::from_str_radix(&digits[2..], 2),
        [b'0', ..] => u64::from_str_radix(digits, 8),
        _ => digits.parse(),
    };
    number.ok().map(|number| Value::wrapped(number.into(), suffix.contains('u') || number > i64::MAX as u64))
}

/// A constant of one character.
fn character(text: &str) -> Option<Value> {
    let (prefix, quoted) = text.split_once('\'')?;
    let inside = quoted.strip_suffix('\'')?;
    let code = match inside.as_bytes() {
        [b'\\', b'x' | b'u' | b'U', ..] => u32::from_str_radix(&inside[2..], 16).ok()?,
        [b'\\', b'0'..=b'7', ..] => u32::from_str_radix(&inside[1..], 8).ok()?,
        [b'\\', letter] => simple_escape(char::from(*letter)).into(),
        _ => inside.parse::<char>().ok()?.into(),
    };
    Some(Value::wrapped(if prefix.is_empty() { (code as i8).into() } else { code.into() }, false))
}
