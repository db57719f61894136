//! Reads the expressions of C that change nothing, as people type them into a debugger.

use aclspv_common::reflection::{NumberClass, NumberType};
use aclspv_ir::{Sign, Type};
use std::str::FromStr;

/// The longest text that is read. That also bounds how deep the parser recurses.
const MAX_LENGTH: usize = 1000;

/// The binary operators, from the lowest precedence to the highest.
const LEVELS: [&[&str]; 10] = [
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
/// The tokens of two characters.
const PAIRS: [&str; 9] = ["||", "&&", "==", "!=", "<=", ">=", "<<", ">>", "->"];

#[derive(Clone, Debug)]
pub struct Expression(pub(super) Node);

#[derive(Clone, Debug)]
pub(super) enum Node {
    Number(Type, u64),
    Name(String),
    /// Such as `get_global_id(0)`.
    Call(String, Option<Box<Node>>),
    Member(Box<Node>, String),
    Index(Box<[Node; 2]>),
    Cast(Type, Box<Node>),
    Unary(&'static str, Box<Node>),
    Binary(&'static str, Box<[Node; 2]>),
    Conditional(Box<[Node; 3]>),
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Expression, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("an expression may have {MAX_LENGTH} characters"));
        }
        let mut parser = Parser(text.trim());
        let node = parser.conditional()?;
        parser.expect("").map(|()| Expression(node))
    }
}

/// The text that is left, which starts with no blank.
#[derive(Clone, Copy)]
struct Parser<'t>(&'t str);

impl<'t> Parser<'t> {
    /// The next token, or nothing at the end.
    fn peek(self) -> &'t str {
        let (text, mut previous) = (self.0, ' ');
        let is_number = text.strip_prefix('.').unwrap_or(text).starts_with(|first: char| first.is_ascii_digit());
        let ends_word = |letter: char| {
            let follows_exponent =
                matches!(std::mem::replace(&mut previous, letter), 'e' | 'E') && !text.starts_with("0x");
            let is_in_number = is_number && (letter == '.' || follows_exponent && matches!(letter, '+' | '-'));
            !(letter.is_alphanumeric() || letter == '_' || is_in_number)
        };
        match text.find(ends_word).unwrap_or(text.len()) {
            0 if PAIRS.iter().any(|pair| text.starts_with(pair)) => &text[..2],
            0 => &text[..text.ceil_char_boundary(1)],
            length => &text[..length],
        }
    }

    fn next(&mut self) -> &'t str {
        let token = self.peek();
        self.0 = self.0[token.len()..].trim_start();
        token
    }

    fn take(&mut self, choices: &[&'static str]) -> Option<&'static str> {
        choices.iter().copied().find(|&choice| choice == self.peek()).inspect(|_| _ = self.next())
    }

    fn expect(&mut self, token: &'static str) -> Result<(), String> {
        self.take(&[token]).map(drop).ok_or_else(|| self.unexpected())
    }

    fn unexpected(self) -> String {
        if self.0.is_empty() { "the expression ends too early".into() } else { format!("unexpected '{}'", self.peek()) }
    }

    fn name(&mut self) -> Result<String, String> {
        let is_name = self.0.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if is_name { Ok(self.next().into()) } else { Err(self.unexpected()) }
    }

    fn conditional(&mut self) -> Result<Node, String> {
        let condition = self.binary(0)?;
        if self.take(&["?"]).is_none() {
            return Ok(condition);
        }
        let yes = self.conditional()?;
        self.expect(":")?;
        Ok(Node::Conditional([condition, yes, self.conditional()?].into()))
    }

    fn binary(&mut self, level: usize) -> Result<Node, String> {
        let Some(operators) = LEVELS.get(level) else { return self.unary() };
        let mut left = self.binary(level + 1)?;
        while let Some(operator) = self.take(operators) {
            left = Node::Binary(operator, [left, self.binary(level + 1)?].into());
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Node, String> {
        if let Some(operator) = self.take(&["-", "+", "!", "~", "*", "&"]) {
            return Ok(Node::Unary(operator, self.unary()?.into()));
        }
        let mut ahead = *self;
        if let ("(", Some(ty), ")") = (ahead.next(), scalar_named(ahead.next()), ahead.next()) {
            *self = ahead;
            return Ok(Node::Cast(ty, self.unary()?.into()));
        }
        let mut node = self.primary()?;
        while let Some(operator) = self.take(&["[", ".", "->"]) {
            node = match operator {
                "[" => Node::Index([node, self.closed_by("]")?].into()),
                "." => Node::Member(node.into(), self.name()?),
                _ => Node::Member(Node::Unary("*", node.into()).into(), self.name()?),
            };
        }
        Ok(node)
    }

    fn closed_by(&mut self, bracket: &'static str) -> Result<Node, String> {
        let inner = self.conditional()?;
        self.expect(bracket).map(|()| inner)
    }

    fn primary(&mut self) -> Result<Node, String> {
        if self.take(&["("]).is_some() {
            return self.closed_by(")");
        } else if let Some(number) = number(self.peek()) {
            self.next();
            return Ok(number);
        }
        let name = self.name()?;
        Ok(match self.take(&["("]) {
            None => Node::Name(name),
            Some(_) if self.take(&[")"]).is_some() => Node::Call(name, None),
            Some(_) => Node::Call(name, Some(self.closed_by(")")?.into())),
        })
    }
}

pub(super) fn integer(bits: u32, is_signed: bool) -> Type {
    Type::int(bits).with_sign(if is_signed { Sign::Signed } else { Sign::Unsigned })
}

fn scalar_named(name: &str) -> Option<Type> {
    let NumberType { class, size, .. } = NumberType::named(name).filter(|ty| ty.lanes == 1)?;
    let bits = 8 * u32::from(size);
    Some(if class == NumberClass::Float { Type::float(bits) } else { integer(bits, class == NumberClass::Signed) })
}

/// A literal, with the type that C gives it.
fn number(token: &str) -> Option<Node> {
    if !token.starts_with(|first: char| first == '.' || first.is_ascii_digit()) {
        return None;
    }
    let token = token.to_ascii_lowercase();
    let hexadecimal = token.strip_prefix("0x");
    if hexadecimal.is_none() && token.contains(['.', 'e']) {
        return Some(match token.strip_suffix('f') {
            Some(digits) => Node::Number(Type::F32, digits.parse::<f32>().ok()?.to_bits().into()),
            None => Node::Number(Type::F64, token.parse::<f64>().ok()?.to_bits()),
        });
    }
    let radix = hexadecimal.map_or(if token.starts_with('0') { 8 } else { 10 }, |_| 16);
    let value = u64::from_str_radix(hexadecimal.unwrap_or(&token).trim_end_matches(['u', 'l']), radix).ok()?;
    // It has the first of `int`, `uint`, `long` and `ulong` that its suffix and radix allow, and that holds it.
    let fits = |&(bits, is_signed): &(u32, bool)| {
        let has_width = bits == 64 || !token.contains('l');
        let has_sign = if token.contains('u') { !is_signed } else { is_signed || radix != 10 };
        has_width && has_sign && value >> (bits - u32::from(is_signed)) == 0
    };
    let (bits, is_signed) = [(32, true), (32, false), (64, true)].into_iter().find(fits).unwrap_or((64, false));
    Some(Node::Number(integer(bits, is_signed), value))
}
