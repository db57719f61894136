//! The arithmetic types, and C's rules for mixing them.

/// In order of conversion rank. `char` is signed, and `long` has 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

use Scalar::*;

impl Scalar {
    pub const ALL: [Scalar; 12] = [Bool, Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double];

    pub fn name(self) -> &'static str {
        ["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"]
            [self as usize]
    }

    pub fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.name() == name)
    }

    /// The narrowest integer type with at least this many bits, up to 64.
    pub fn integer(bits: u32, is_signed: bool) -> Scalar {
        let (signed, unsigned) = match bits {
            0..=8 => (Char, UChar),
            9..=16 => (Short, UShort),
            17..=32 => (Int, UInt),
            _ => (Long, ULong),
        };
        if is_signed { signed } else { unsigned }
    }

    /// The width in memory.
    pub fn bits(self) -> u32 {
        match self {
            Bool | Char | UChar => 8,
            Short | UShort | Half => 16,
            Int | UInt | Float => 32,
            Long | ULong | Double => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub fn is_float(self) -> bool {
        self >= Half
    }

    /// True of `bool` too.
    pub fn is_integer(self) -> bool {
        !self.is_float()
    }

    /// Whether it is a signed integer.
    pub fn is_signed(self) -> bool {
        matches!(self, Char | Short | Int | Long)
    }

    /// The signed integer of the same width: what comparing vectors of this type gives.
    pub fn signed(self) -> Scalar {
        Scalar::integer(self.bits(), true)
    }

    /// The unsigned integer of the same width.
    pub fn unsigned(self) -> Scalar {
        Scalar::integer(self.bits(), false)
    }

    /// The integer that these zero-extended bits stand for.
    pub fn value_of(self, bits: u64) -> i128 {
        let unused = 64 - self.bits();
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { bits.into() }
    }

    /// The bits of an integer, wrapped to this type.
    pub fn bits_of(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits())
    }

    pub fn holds(self, value: i128) -> bool {
        self.value_of(self.bits_of(value)) == value
    }

    /// The integer promotions.
    pub fn promoted(self) -> Scalar {
        self.max(Int)
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Scalar) -> Scalar {
        self.max(other).promoted()
    }
}
