//! Checks the arguments of `printf` against a constant format, and warns of what would print wrongly.

use super::Checker;
use crate::program::{Expr, Kind, Storage};
use crate::types::{Scalar, Space, Type, VECTOR_WIDTHS};
use aclspv_common::Loc;

const CODE: &str = "format";
const INTEGER_LETTERS: &str = "diouxX";
const FLOAT_LETTERS: &str = "fFeEgGaA";

/// `%[flags][width][.precision][vLANES][length]LETTER`
struct Conversion<'a> {
    /// All of it but the `%`.
    text: &'a str,
    lanes: &'a str,
    length: &'a str,
    letter: char,
}

impl<'a> Conversion<'a> {
    /// Reads what follows a `%`. At the end of the format, the letter is a NUL.
    fn parse(start: &'a str) -> Conversion<'a> {
        let mut rest = start;
        let mut take = |set: &str| {
            let taken;
            (taken, rest) = rest.split_at(rest.find(|letter| !set.contains(letter)).unwrap_or(rest.len()));
            taken
        };
        take("-+ #0123456789.");
        let lanes = if take("v").is_empty() { "1" } else { take("0123456789") };
        let length = take("hlzjt");
        let end = start.len() - rest.len() + rest.ceil_char_boundary(1);
        Conversion { text: &start[..end], lanes, length, letter: rest.chars().next().unwrap_or_default() }
    }

    /// Why no argument could fit it.
    fn fault(&self) -> Option<&'static str> {
        let is_number = INTEGER_LETTERS.contains(self.letter) || FLOAT_LETTERS.contains(self.letter);
        let has_width = self.lanes.parse().is_ok_and(|lanes| VECTOR_WIDTHS.contains(&lanes));
        match self.letter {
            '\0' => Some("is not finished"),
            '*' => Some("takes its width from an argument, which OpenCL's 'printf' cannot do"),
            'c' | 's' | 'p' if self.lanes == "1" => None,
            _ if !is_number => Some("is not a conversion of OpenCL's 'printf'"),
            _ if self.lanes != "1" && !has_width => Some("needs a vector width of 2, 3, 4, 8 or 16"),
            _ => None,
        }
    }

    fn takes_number(&self, element: Scalar, lanes: u8) -> bool {
        // A narrower scalar is promoted, and `%hhx` of an `int` is the usual way to print its low byte.
        let most_bits = match self.length {
            "hh" if lanes > 1 => 8,
            "h" if lanes > 1 => 16,
            "" | "hh" | "h" | "hl" => 32,
            _ => 64,
        };
        let has_letter = if element.is_float() {
            FLOAT_LETTERS.contains(self.letter)
        } else {
            (INTEGER_LETTERS.contains(self.letter) || self.letter == 'c') && element.bits() <= most_bits
        };
        has_letter && self.lanes.parse() == Ok(lanes)
    }
}

/// The conversion that prints a number of this type.
fn conversion_for(element: Scalar, lanes: u8) -> String {
    let length = match element.bits() {
        64 if lanes > 1 || !element.is_float() => "l",
        _ if lanes == 1 => "",
        8 => "hh",
        16 => "h",
        _ => "hl",
    };
    let vector = if lanes > 1 { format!("v{lanes}") } else { String::new() };
    let letter = match element {
        _ if element.is_float() => 'f',
        _ if element.is_signed() => 'd',
        _ => 'u',
    };
    format!("%{vector}{length}{letter}")
}

impl Checker<'_> {
    pub(super) fn check_format(&mut self, arguments: &[Expr]) {
        let Some((format, values)) = arguments.split_first() else { return };
        let Some(text) = self.constant_text(format) else { return };
        let (mut rest, mut values) = (text.as_str(), values.iter());
        while let Some((_, after)) = rest.split_once('%') {
            let conversion = Conversion::parse(after);
            rest = &after[conversion.text.len()..];
            if conversion.letter == '%' {
                continue;
            }
            // After either of these faults, it is not known which argument is meant for which conversion.
            if let Some(fault) = conversion.fault() {
                return self.warn_of_conversion(&conversion, format.loc, fault);
            }
            let Some(value) = values.next() else {
                return self.warn_of_conversion(&conversion, format.loc, "has no argument");
            };
            if let Some(advice) = self.mismatch(&conversion, value.ty) {
                let fault = format!("cannot print '{}'; {advice}", self.spell(value.ty));
                self.warn_of_conversion(&conversion, value.loc, &fault);
            }
        }
        if let Some(unused) = values.next() {
            self.warn(CODE, unused.loc, "the format has no conversion for this argument");
        }
    }

    fn warn_of_conversion(&mut self, conversion: &Conversion, loc: Loc, fault: &str) {
        self.warn(CODE, loc, format!("'%{}' {fault}", conversion.text.escape_debug()));
    }

    /// What to do instead, if `conversion` would misprint a value of type `ty`.
    fn mismatch(&self, conversion: &Conversion, ty: Type) -> Option<String> {
        if let Some(element) = ty.element() {
            let advice = || format!("use '{}'", conversion_for(element, ty.lanes()));
            return (!conversion.takes_number(element, ty.lanes())).then(advice);
        }
        let pointee = self.program.types.pointee(ty)?;
        let is_in_buffer = !self.context.is_host && matches!(pointee.qualifiers.space, Space::Global | Space::Local);
        let is_text = pointee.ty == Type::Scalar(Scalar::Char);
        let advice = match conversion.letter {
            's' if is_text && is_in_buffer => "a string must be in __constant or private memory",
            's' if is_text => return None,
            'p' => return None,
            _ if is_text && !is_in_buffer => "use '%s'",
            _ => "use '%p'",
        };
        Some(advice.into())
    }

    /// The text of a string literal, or of a constant array, that `pointer` points to the start of.
    fn constant_text(&self, pointer: &Expr) -> Option<String> {
        let array = match &pointer.kind {
            Kind::Convert(inner) => return self.constant_text(inner),
            Kind::Address(array) => array,
            _ => return None,
        };
        let Kind::Variable(id) = array.kind else { return None };
        let Storage::Static { data: Some(data), is_string, .. } = &self.program[id].storage else { return None };
        let bytes = data.bytes.split(|&byte| byte == 0).next()?;
        (*is_string || self.program[id].ty.is_read_only()).then(|| String::from_utf8_lossy(bytes).into())
    }
}
