//! Reads numbers, characters and strings.

use super::fold::float_bits;
use super::{Checked, Checker};
use crate::preprocess::{Token, TokenKind, simple_escape};
use crate::program::{Data, Expr, Kind};
use crate::types::{Length, Scalar, Space, Type};
use aclspv_common::{Feature, Loc};

impl Checker<'_> {
    pub(super) fn constant(&mut self, token: Token) -> Checked<Expr> {
        let (text, loc) = (&self.symbols[token.text], token.loc);
        if token.kind == TokenKind::Char {
            let bytes = self.unquote(token)?;
            return self.character(&bytes, loc);
        }
        let (radix, digits) = match text.as_bytes() {
            [b'0', b'x' | b'X', ..] => (16, &text[2..]),
            [b'0', b'b' | b'B', ..] => (2, &text[2..]),
            [b'0', ..] => (8, text),
            _ => (10, text),
        };
        let is_float = radix != 2 && digits.contains(if radix == 16 { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] });
        let read = if is_float { self.float(digits, radix == 16) } else { integer(digits, radix) };
        match read {
            Ok((scalar, bits)) => Ok(Expr::constant(Type::Scalar(scalar), bits, loc)),
            Err(fault) => self.fail("invalid-literal", loc, format!("the number '{text}' {fault}")),
        }
    }

    fn float(&self, text: &str, is_hexadecimal: bool) -> Result<(Scalar, u64), &'static str> {
        let digits = text.trim_end_matches(['f', 'F', 'h', 'H', 'l', 'L']);
        let wants_single = self.options.float.single_precision_constant && !self.context.is_library;
        let scalar = match &text[digits.len()..] {
            "f" | "F" => Scalar::Float,
            "h" | "H" => Scalar::Half,
            "" if wants_single || !self.options.profile.has(Feature::Float64) => Scalar::Float,
            "" | "l" | "L" => Scalar::Double,
            _ => return Err("has an unknown suffix"),
        };
        let bits = match scalar {
            _ if is_hexadecimal => hexadecimal_float(digits, scalar).map(|value| float_bits(scalar, value)),
            Scalar::Float => digits.parse::<f32>().ok().map(|value| value.to_bits().into()),
            _ => digits.parse().ok().map(|value| float_bits(scalar, value)),
        };
        Ok((scalar, bits.ok_or("is malformed")?))
    }

    fn character(&mut self, bytes: &[u8], loc: Loc) -> Checked<Expr> {
        let value = match *bytes {
            [] => return self.fail("invalid-literal", loc, "this character constant is empty"),
            [byte] => byte as i8 as u64,
            _ => {
                self.warn("multi-character", loc, "this constant has more than one character");
                bytes.iter().fold(0, |value, &byte| value << 8 | u64::from(byte))
            }
        };
        Ok(Expr::constant(Type::INT, value, loc))
    }

    /// The bytes of neighbouring string literals, with no terminator.
    pub(super) fn string_bytes(&mut self, tokens: &[Token]) -> Checked<Vec<u8>> {
        Ok(tokens.iter().map(|&token| self.unquote(token)).collect::<Checked<Vec<_>>>()?.concat())
    }

    pub(super) fn string(&mut self, tokens: &[Token]) -> Checked<Expr> {
        self.string_bytes(tokens).map(|bytes| self.string_of(bytes, tokens[0].loc))
    }

    /// A literal is `__constant` data in OpenCL. Code that the host shares must ask for that.
    pub(super) fn string_of(&mut self, mut bytes: Vec<u8>, loc: Loc) -> Expr {
        bytes.push(0);
        let ty = self.program.types.array_of(Type::Scalar(Scalar::Char), Length::Fixed(bytes.len() as u64));
        let space = if self.function.runs_on_host || self.context.is_host { Space::Global } else { Space::Constant };
        self.function.definition.is_suspect |= space != Space::Constant;
        let object = ty.in_space(space);
        let id = self.anonymous_static(object, Data { bytes, relocations: Vec::new() }, true, loc);
        Expr::place(Kind::Variable(id), object, loc)
    }

    fn unquote(&mut self, token: Token) -> Checked<Vec<u8>> {
        let text = &self.symbols[token.text];
        let text = text.strip_prefix("u8").unwrap_or(text);
        if !text.starts_with(['"', '\'']) {
            return self.fail("unsupported", token.loc, "wide characters and strings are not supported");
        }
        match unescape(&text[1..text.len() - 1]) {
            Some(bytes) => Ok(bytes),
            None => self.fail("invalid-literal", token.loc, "an escape sequence here is malformed or out of range"),
        }
    }
}

/// An integer literal has the first type that its suffix allows and that holds its value.
fn integer(text: &str, radix: u32) -> Result<(Scalar, u64), &'static str> {
    let digits = text.trim_end_matches(['u', 'U', 'l', 'L']);
    let suffix = &text[digits.len()..];
    let length = suffix.strip_prefix(['u', 'U']).or(suffix.strip_suffix(['u', 'U'])).unwrap_or(suffix);
    if !matches!(length, "" | "l" | "L" | "ll" | "LL") {
        return Err("has an unknown suffix");
    }
    let value = u64::from_str_radix(digits, radix).map_err(|error| match error.kind() {
        std::num::IntErrorKind::PosOverflow => "is too large for any integer type",
        _ => "has an invalid digit or suffix",
    })?;
    let is_unsigned = length.len() < suffix.len();
    let is_allowed = |scalar: Scalar| {
        let has_sign = if scalar.is_signed() { !is_unsigned } else { is_unsigned || radix != 10 };
        has_sign && (length.is_empty() || scalar.bits() == 64) && scalar.holds(value.into())
    };
    let ty = [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(|&ty| is_allowed(ty));
    Ok((ty.unwrap_or(Scalar::ULong), value))
}

/// A double that rounds to `scalar` as the number itself does.
fn hexadecimal_float(text: &str, scalar: Scalar) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mut exponent = exponent.parse::<i64>().ok()?.clamp(-1 << 40, 1 << 40) - 4 * fraction.len() as i64;
    let mut mantissa = 0u64;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits that do not fit still break a tie.
            (mantissa, exponent) = (mantissa | u64::from(digit != 0), exponent + 4);
        }
    }
    // Converting to a double must not round first, so for a narrower type the last bits only break a tie too.
    if scalar != Scalar::Double && mantissa >> 53 != 0 {
        (mantissa, exponent) = (mantissa >> 11 | u64::from(mantissa & 0x7ff != 0), exponent + 11);
    }
    // In two steps, since the whole power of two may be out of range where the product is not.
    let exponent = exponent.clamp(-2040, 2040);
    let power = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    (digits.len() > usize::from(digits.contains('.')))
        .then(|| mantissa as f64 * power(exponent / 2) * power(exponent - exponent / 2))
}

fn unescape(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len());
    while let Some((plain, escape)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let letter = escape.chars().next()?;
        let rest = &escape[letter.len_utf8()..];
        let (digits, radix, most) = match letter {
            '0'..='7' => (escape, 8, 3),
            'x' => (rest, 16, usize::MAX),
            'u' => (rest, 16, 4),
            'U' => (rest, 16, 8),
            _ => {
                bytes.extend(simple_escape(letter).encode_utf8(&mut [0; 4]).bytes());
                text = rest;
                continue;
            }
        };
        let count = digits.chars().take(most).take_while(|digit| digit.is_digit(radix)).count();
        let value = u32::from_str_radix(&digits[..count], radix).ok()?;
        match letter {
            'u' | 'U' if count < most => return None,
            'u' | 'U' => bytes.extend(char::from_u32(value)?.encode_utf8(&mut [0; 4]).bytes()),
            _ => bytes.push(value.try_into().ok()?),
        }
        text = &digits[count..];
    }
    bytes.extend(text.bytes());
    Some(bytes)
}
