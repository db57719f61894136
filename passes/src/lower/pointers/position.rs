//! A lowered pointer: a tag, and a position that counts in the largest unit that it can.
//! So `a[i]` is index `i` of a view with `a`'s elements, and bytes are computed only where the source counts in bytes.

use super::analysis::Fact;
use super::roots::{Root, RootSet};
use aclspv_analysis::bits::Congruence;
use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Builder, Type, Value, Values};

/// A 32-bit count of bytes within this much of 2^32 is a position before the object, not one in a buffer of 4 GiB.
const MAX_BYTES_BEFORE: u64 = 1 << 28;

pub fn gcd(a: i64, b: i64) -> i64 {
    let (mut a, mut b) = (a.unsigned_abs(), b.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a as i64
}

/// `index * unit + constant` bytes from the start of a root. With no index, `unit` is 0.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position {
    index: Option<Value>,
    unit: i64,
    constant: i64,
    pub low_bits: Congruence,
}

impl Position {
    pub fn counted(index: Value, unit: i64, low_bits: Congruence) -> Position {
        Position { index: Some(index), unit, constant: 0, low_bits }
    }

    pub fn plus(self, bytes: i64) -> Position {
        let low_bits = self.low_bits.plus(Congruence::exactly(bytes));
        Position { constant: self.constant.wrapping_add(bytes), low_bits, ..self }
    }

    pub fn promised(self, align: u32) -> Position {
        Position { low_bits: self.low_bits.promised(align), ..self }
    }

    /// Moves by `index * stride` bytes. The index has the type that the position counts in.
    pub fn advanced(self, b: &mut Builder, index: Value, stride: i64) -> Position {
        if stride == 0 {
            return self;
        }
        let unit = gcd(self.unit, stride);
        let before = Position { constant: 0, ..self }.count(b, unit, b.ty(index));
        let step = scaled(b, index, stride / unit);
        let low_bits = self.low_bits.plus(Congruence::ANY.times(Congruence::exactly(stride)));
        Position { index: Some(b.apply(arith::ADDI, &[before, step])), unit, low_bits, ..self }
    }

    /// The largest unit that the position can be counted in exactly.
    pub fn grain(self) -> i64 {
        gcd(self.unit, self.constant)
    }

    /// The position divided by `size` and rounded down. `size` is a power of two, or divides the grain.
    pub fn count(self, b: &mut Builder, size: i64, ty: Type) -> Value {
        let Some(index) = self.index else { return b.constant(ty, self.constant.div_euclid(size) as u64) };
        let common = gcd(self.unit, size);
        let index = arith::resize(b, index, ty, true);
        let index = scaled(b, index, self.unit / common);
        let sum = b.apply_with(arith::ADDI, index, self.constant.div_euclid(common) as u64);
        b.apply_with(arith::SHRUI, sum, (size / common).trailing_zeros().into())
    }

    /// A position with a 32-bit index as a signed 64-bit count of bytes.
    pub fn wide_bytes(self, b: &mut Builder) -> Value {
        if self.unit != 1 {
            return self.count(b, 1, Type::I64);
        }
        let biased = self.plus(MAX_BYTES_BEFORE as i64).count(b, 1, Type::I32);
        let biased = b.convert(arith::EXTUI, biased, Type::I64);
        b.apply_with(arith::SUBI, biased, MAX_BYTES_BEFORE)
    }

    /// Which `part` of a block of `whole` bytes the position is in.
    pub fn within(self, b: &mut Builder, whole: u32, part: u32) -> Value {
        if self.low_bits.modulus >= whole {
            return b.constant(Type::I32, (self.low_bits.residue % whole / part).into());
        }
        let count = self.count(b, part.into(), Type::I32);
        b.apply_with(arith::ANDI, count, (whole / part - 1).into())
    }
}

/// Multiplies by a constant, with a shift where that will do.
pub fn scaled(b: &mut Builder, value: Value, factor: i64) -> Value {
    match (factor as u64).is_power_of_two() && factor as u64 <= b.ty(value).mask() {
        true => b.apply_with(arith::SHLI, value, factor.trailing_zeros().into()),
        false => b.apply_with(arith::MULI, value, factor as u64),
    }
}

/// What stands for a pointer once it is lowered.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub roots: RootSet,
    /// The number of the root. It is a constant where there is one.
    pub tag: Value,
    pub at: Position,
}

impl Pointer {
    /// The pointer that `fact` describes, with a value from `carrier` for each part that the fact leaves open.
    pub fn unpack(body: &mut Body, fact: Fact, mut carrier: impl FnMut(&mut Body, Type) -> Value) -> Pointer {
        let tag = match fact.roots.all() {
            [] => body.constant(Type::I32, 0),
            [root] => body.constant(Type::I32, root.0.into()),
            _ => carrier(body, Type::I32),
        };
        let at = match fact.grain {
            0 => Position::default(),
            grain => Position::counted(carrier(body, fact.roots.index_type()), grain, fact.low_bits),
        };
        Pointer { roots: fact.roots, tag, at }
    }

    /// The values that [`Self::unpack`] takes for the same fact.
    pub fn pack(&self, b: &mut Builder, fact: &Fact) -> Values {
        let tag = (fact.roots.all().len() > 1).then_some(self.tag);
        let index = (fact.grain != 0).then(|| self.at.count(b, fact.grain, fact.roots.index_type()));
        tag.into_iter().chain(index).collect()
    }

    /// The constant that `choice` gives for the root that the tag names.
    pub fn by_root(&self, b: &mut Builder, ty: Type, choice: impl Fn(Root) -> u64) -> Value {
        let usual = self.roots.all().first().map_or(0, |&root| choice(root));
        let mut chosen = b.constant(ty, usual);
        for &root in self.roots.all().iter().filter(|&&root| choice(root) != usual) {
            let choices = [b.apply_with(arith::EQ, self.tag, root.0.into()), b.constant(ty, choice(root)), chosen];
            chosen = b.apply(arith::SELECT, &choices);
        }
        chosen
    }

    /// Builds an access for each of `roots`, and picks one by the tag. With none, the access is undefined, and gives zeros.
    pub fn dispatch(
        &self,
        b: &mut Builder,
        roots: &[Root],
        results: &[Type],
        access: &mut dyn FnMut(&mut Builder, Root) -> Values,
    ) -> Values {
        match roots {
            [] => results.iter().map(|&ty| b.constant(ty, 0)).collect(),
            [only] => access(b, *only),
            [others @ .., _] => {
                let cases: Vec<_> = others.iter().map(|root| vec![root.0.into()]).collect();
                let (switch, arms) = scf::switch(b, self.tag, &cases, results);
                for (&root, arm) in roots.iter().zip(arms) {
                    let values = access(&mut b.inside(arm), root);
                    scf::yield_values(&mut b.inside(arm), &values);
                }
                b.body.results(switch).into()
            }
        }
    }
}
