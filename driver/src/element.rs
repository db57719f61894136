//! OpenCL C's scalar and vector types, as far as a host needs them: to read numbers, store them and print them.

pub use aclspv_common::reflection::NumberClass as Class;

use aclspv_common::reflection::{DataType, NumberType};
use aclspv_ir::eval::round_to_half;
use half::f16;
use std::fmt;

/// The most bytes that one generated argument, such as `zeros:N`, may have.
const MAX_BYTES: u64 = 16 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    /// In bytes.
    pub size: usize,
}

/// A scalar, or a vector of `lanes` of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    pub scalar: Scalar,
    pub lanes: usize,
}

/// The exact value of any scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    pub fn to_f64(self) -> f64 {
        match self {
            Number::Integer(value) => value as f64,
            Number::Float(value) => value,
        }
    }
}

impl Scalar {
    pub const BYTE: Scalar = Scalar { class: Class::Unsigned, size: 1 };
    pub const FLOAT: Scalar = Scalar { class: Class::Float, size: 4 };

    /// The scalar type of this class and size, if OpenCL C has one.
    pub fn new(class: Class, size: usize) -> Option<Scalar> {
        NumberType { class, size: size.try_into().ok()?, lanes: 1 }.name().map(|_| Scalar { class, size })
    }

    /// Reads a number written as in C. An integer may be given as either signed or unsigned.
    pub fn parse(self, word: &str) -> Result<Number, String> {
        let lower = word.to_ascii_lowercase();
        let lower = self.without_suffix(&lower);
        let digits = lower.strip_prefix(['+', '-']).unwrap_or(lower);
        let sign = if lower.starts_with('-') { -1 } else { 1 };
        let number = match (self.class, digits.strip_prefix("0x")) {
            _ if digits.starts_with(['+', '-']) => None,
            (Class::Float, Some(hex)) => hexadecimal_float(hex).map(|value| Number::Float(value * sign as f64)),
            (Class::Float, None) if self.size == 4 => {
                lower.parse::<f32>().ok().map(|value| Number::Float(value.into()))
            }
            (Class::Float, None) => lower.parse().ok().map(Number::Float),
            (_, hex) => {
                let radix = match hex {
                    Some(_) => 16,
                    None if digits.starts_with('0') => 8,
                    None => 10,
                };
                let magnitude = u64::from_str_radix(hex.unwrap_or(digits), radix).ok();
                magnitude.map(|value| Number::Integer(sign * value as i128))
            }
        };
        number.ok_or_else(|| format!("'{word}' is not a number of type {self}"))
    }

    /// The type is known already, so a suffix such as that of `2.5f` or `7ul` has nothing to add.
    fn without_suffix(self, word: &str) -> &str {
        let ends_a_number = |rest: &&str| rest.ends_with(|last: char| last.is_ascii_digit() || last == '.');
        match self.class {
            // Without an exponent, the `f` of a hexadecimal number is a digit.
            Class::Float if word.contains('x') && !word.contains('p') => word,
            Class::Float => word.strip_suffix(['f', 'h']).filter(ends_a_number).unwrap_or(word),
            _ => ["ul", "lu", "u", "l"].into_iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word),
        }
    }

    /// Appends `number`, unless it is no value of this type. Floats are rounded.
    pub fn store(self, number: Number, out: &mut Vec<u8>) -> Result<(), String> {
        let bits = 8 * self.size;
        match (self.class, number) {
            (Class::Float, _) if self.size == 2 => out.extend(round_to_half(number.to_f64()).to_le_bytes()),
            (Class::Float, _) if self.size == 4 => out.extend((number.to_f64() as f32).to_le_bytes()),
            (Class::Float, _) => out.extend(number.to_f64().to_le_bytes()),
            (_, Number::Integer(value)) if (-1 << (bits - 1)..1 << bits).contains(&value) => {
                out.extend(&value.to_le_bytes()[..self.size]);
            }
            (_, Number::Integer(value)) => return Err(format!("{value} does not fit the type {self}")),
            (_, Number::Float(value)) => return Err(format!("{value:?} is a float, but the type is {self}")),
        }
        Ok(())
    }

    /// Like [`Self::store`], for a number from a file. Its value must be kept, so -1 does not fit an unsigned type.
    pub fn store_value(self, number: Number, out: &mut Vec<u8>) -> Result<(), String> {
        self.store(number, out)?;
        let stored = self.load(&out[out.len() - self.size..]);
        match number {
            Number::Integer(value) if self.class != Class::Float && stored != number => {
                Err(format!("{value} does not fit the type {self}"))
            }
            _ if stored.to_f64().is_infinite() && number.to_f64().is_finite() => {
                Err(format!("{:?} does not fit the type {self}", number.to_f64()))
            }
            _ => Ok(()),
        }
    }

    /// The number at the start of `bytes`.
    pub fn load(self, bytes: &[u8]) -> Number {
        let bits = bytes[..self.size].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * self.size;
        match (self.class, self.size) {
            (Class::Unsigned, _) => Number::Integer(bits.into()),
            (Class::Signed, _) => Number::Integer(((bits << spare) as i64 >> spare).into()),
            (Class::Float, 2) => Number::Float(f16::from_bits(bits as u16).into()),
            (Class::Float, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Class::Float, _) => Number::Float(f64::from_bits(bits)),
        }
    }

    /// The number, in digits that read back as it.
    pub fn show(self, number: Number) -> String {
        match number {
            Number::Integer(value) => value.to_string(),
            Number::Float(value) if self.size < 8 => format!("{:?}", value as f32),
            Number::Float(value) => format!("{value:?}"),
        }
    }
}

/// The value of what follows `0x` in `0x1.8p3`.
fn hexadecimal_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let significand = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = (i32::from(exponent.parse::<i16>().ok()?) - 4 * fraction.len() as i32).clamp(-2000, 2000);
    // In two steps, since the power alone may be out of range where the product is not.
    Some(significand as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

impl Element {
    pub const BYTE: Element = Element { scalar: Scalar::BYTE, lanes: 1 };

    /// The type with a name such as `uint` or `float4`.
    pub fn named(name: &str) -> Option<Element> {
        NumberType::named(name).map(Element::from)
    }

    /// The type that a record describes, if that is a scalar or a vector.
    pub fn of(data_type: DataType) -> Option<Element> {
        data_type.number().map(Element::from)
    }

    /// In bytes. Three lanes take the room of four.
    pub fn size(self) -> usize {
        self.lanes.next_power_of_two() * self.scalar.size
    }

    /// How many elements this many lanes make.
    pub fn count_of(self, lanes: usize) -> Result<usize, String> {
        let is_whole = lanes.is_multiple_of(self.lanes);
        is_whole.then(|| lanes / self.lanes).ok_or(format!("{lanes} numbers are no whole number of {self} vectors"))
    }

    /// The shape of the elements that an array of scalars makes. A last axis that is the lanes goes away.
    pub fn shape_of_lanes(self, shape: &[usize]) -> Result<Vec<usize>, String> {
        match (self.lanes, shape) {
            (1, _) => Ok(shape.to_vec()),
            (3, [_, .., 4]) => Err(format!("its last axis is 4, but a {self} has 3 lanes here, with no padding")),
            (lanes, [others @ .., last]) if *last == lanes => Ok(others.to_vec()),
            _ => Ok(vec![self.count_of(shape.iter().product())?]),
        }
    }

    /// The bytes of `count` elements whose lanes, in order, are `lane(0)`, `lane(1)` and so on.
    pub fn pack(self, count: usize, mut lane: impl FnMut(usize) -> Number) -> Result<Vec<u8>, String> {
        let mut bytes = self.room_for(count)?;
        for index in 0..count {
            (0..self.lanes).try_for_each(|at| self.scalar.store(lane(index * self.lanes + at), &mut bytes))?;
            bytes.resize((index + 1) * self.size(), 0);
        }
        Ok(bytes)
    }

    /// An empty vector that can take `count` elements, or a refusal where memory cannot.
    pub fn room_for(self, count: usize) -> Result<Vec<u8>, String> {
        let (mut bytes, size) = (Vec::new(), count.saturating_mul(self.size()));
        match size as u64 <= MAX_BYTES && bytes.try_reserve_exact(size).is_ok() {
            true => Ok(bytes),
            false => Err(format!("{count} elements of type {self} do not fit in memory")),
        }
    }

    /// One element with these lanes, as `7` or `(1.0, 2.0)`.
    pub fn show(self, lanes: impl Iterator<Item = Number>) -> String {
        let lanes = lanes.map(|lane| self.scalar.show(lane)).collect::<Vec<_>>().join(", ");
        if self.lanes == 1 { lanes } else { format!("({lanes})") }
    }

    /// Every lane of every whole element in `bytes`.
    pub fn unpack(self, bytes: &[u8]) -> impl Iterator<Item = Number> {
        let lanes = bytes.chunks_exact(self.size()).flat_map(move |one| one.chunks(self.scalar.size).take(self.lanes));
        lanes.map(move |lane| self.scalar.load(lane))
    }
}

impl From<NumberType> for Element {
    fn from(NumberType { class, size, lanes }: NumberType) -> Element {
        Element { scalar: Scalar { class, size: size.into() }, lanes: lanes.into() }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let name = NumberType { class: self.class, size: self.size as u8, lanes: 1 }.name();
        out.write_str(name.as_deref().unwrap_or("?"))
    }
}

impl fmt::Display for Element {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.lanes == 1 { self.scalar.fmt(out) } else { write!(out, "{}{}", self.scalar, self.lanes) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stored(ty: &str, word: &str) -> Result<String, String> {
        let element = Element::named(ty).unwrap();
        let number = element.scalar.parse(word)?;
        Ok(element.scalar.show(element.scalar.load(&element.pack(1, |_| number)?)))
    }

    #[test]
    fn numbers_are_read_as_in_c() {
        assert_eq!(stored("int", "-0x10").unwrap(), "-16");
        assert_eq!(stored("uint", "017").unwrap(), "15");
        assert_eq!(stored("char", "255").unwrap(), "-1");
        assert_eq!(stored("float", "0x1.8p1").unwrap(), "3.0");
        assert_eq!(stored("double", "0x1p-1074").unwrap(), "5e-324");
        assert_eq!(stored("half", "-INFINITY").unwrap(), "-inf");
        assert_eq!(
            [stored("float", "2.5f"), stored("float", "0x1f"), stored("ulong", "7UL")].map(Result::unwrap),
            ["2.5", "31.0", "7"]
        );
        assert_eq!(stored("half", "1.00048828125001").unwrap(), "1.0009766", "it is rounded once");
    }

    #[test]
    fn numbers_outside_their_type_are_refused() {
        assert_eq!(stored("uchar", "256").unwrap_err(), "256 does not fit the type uchar");
        assert_eq!(stored("int", "1.5").unwrap_err(), "'1.5' is not a number of type int");
    }
}
