//! What is known of a number's low bits. It proves alignment, and tells which lane of a vector an offset names.

/// No view is wider than this, so more bits would prove nothing.
pub(super) const MAX_MODULUS: u32 = 128;

/// The number leaves `residue` when divided by `modulus`, a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Congruence {
    /// A power of two.
    pub modulus: u32,
    /// Below the modulus.
    pub residue: u32,
}

impl Default for Congruence {
    fn default() -> Self {
        Congruence::exactly(0)
    }
}

/// The greatest power of two that divides `number`, as far as it matters.
pub fn lowest_bit(number: u64) -> u32 {
    1 << number.trailing_zeros().min(MAX_MODULUS.ilog2())
}

impl Congruence {
    /// Nothing is known.
    pub const ANY: Congruence = Congruence { modulus: 1, residue: 0 };

    pub(super) fn new(modulus: u32, residue: u32) -> Self {
        let modulus = modulus.min(MAX_MODULUS);
        Congruence { modulus, residue: residue & (modulus - 1) }
    }

    /// What holds of one number.
    pub fn exactly(number: i64) -> Self {
        Congruence::new(MAX_MODULUS, number as u32)
    }

    /// The greatest power of two that is sure to divide the number.
    pub fn alignment(self) -> u32 {
        self.modulus.min(lowest_bit(self.residue.into()))
    }

    /// Adds an access's promise of alignment, unless the known bits contradict it.
    pub fn promised(self, align: u32) -> Self {
        if self.residue == 0 { Congruence::new(self.modulus.max(lowest_bit(align.into())), 0) } else { self }
    }

    /// What holds of the sum.
    pub fn plus(self, other: Self) -> Self {
        Congruence::new(self.modulus.min(other.modulus), self.residue + other.residue)
    }

    /// What holds of the product.
    pub fn times(self, other: Self) -> Self {
        let modulus = (self.modulus * other.alignment()).min(other.modulus * self.alignment());
        Congruence::new(modulus, self.residue * other.residue)
    }

    /// What holds of a number that may be either of the two.
    pub fn either(self, other: Self) -> Self {
        let agreed = lowest_bit((self.residue ^ other.residue).into());
        Congruence::new(self.modulus.min(other.modulus).min(agreed), self.residue)
    }
}
