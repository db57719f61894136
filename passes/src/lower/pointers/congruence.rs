//! What is known of a number's low bits. It proves alignment, and tells which lane of a vector an offset names.

use aclspv_analysis::loops::Induction;
use aclspv_dialects::{arith, scf};
use aclspv_ir::{Block, Body, Value, ValueDef};

/// No view is wider than this, so more bits would prove nothing.
const MAX_MODULUS: u32 = 128;
/// How many operations deep an integer is examined.
const DEPTH: u32 = 6;

/// The number leaves `residue` when divided by `modulus`, a power of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Congruence {
    pub modulus: u32,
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
    pub const ANY: Congruence = Congruence { modulus: 1, residue: 0 };

    fn new(modulus: u32, residue: u32) -> Self {
        let modulus = modulus.min(MAX_MODULUS);
        Congruence { modulus, residue: residue & (modulus - 1) }
    }

    pub fn exactly(number: i64) -> Self {
        Congruence::new(MAX_MODULUS, number as u32)
    }

    pub fn alignment(self) -> u32 {
        self.modulus.min(lowest_bit(self.residue.into()))
    }

    /// Adds an access's promise of alignment, unless the known bits contradict it.
    pub fn promised(self, align: u32) -> Self {
        if self.residue == 0 { Congruence::new(self.modulus.max(lowest_bit(align.into())), 0) } else { self }
    }

    pub fn plus(self, other: Self) -> Self {
        Congruence::new(self.modulus.min(other.modulus), self.residue + other.residue)
    }

    pub fn times(self, other: Self) -> Self {
        let modulus = (self.modulus * other.alignment()).min(other.modulus * self.alignment());
        Congruence::new(modulus, self.residue * other.residue)
    }

    /// What holds of both.
    pub fn either(self, other: Self) -> Self {
        let agreed = lowest_bit((self.residue ^ other.residue).into());
        Congruence::new(self.modulus.min(other.modulus).min(agreed), self.residue)
    }

    pub fn of(body: &Body, integer: Value) -> Self {
        examine(body, integer, DEPTH)
    }
}

fn examine(body: &Body, integer: Value, depth: u32) -> Congruence {
    let op = match body.value_def(integer) {
        ValueDef::Constant(bits) => return Congruence::exactly(bits as i64),
        ValueDef::Argument(block) if depth > 0 => {
            return counter(body, block, integer, depth - 1).unwrap_or(Congruence::ANY);
        }
        ValueDef::Result(op) if depth > 0 => op,
        _ => return Congruence::ANY,
    };
    let operand = |index| examine(body, body.operand(op, index), depth - 1);
    match body.kind(op) {
        arith::ADDI => operand(0).plus(operand(1)),
        arith::SUBI => operand(0).plus(operand(1).times(Congruence::exactly(-1))),
        arith::MULI => operand(0).times(operand(1)),
        arith::SHLI => match body.as_constant(body.operand(op, 1)) {
            Some(count) => operand(0).times(Congruence::exactly(1 << (count % u64::from(body.ty(integer).bits())))),
            None => Congruence::new(operand(0).alignment(), 0),
        },
        arith::ANDI => Congruence::new(operand(0).alignment().max(operand(1).alignment()), 0),
        arith::ORI => {
            let (left, right) = (operand(0), operand(1));
            Congruence::new(left.modulus.min(right.modulus), left.residue | right.residue)
        }
        arith::SELECT => operand(1).either(operand(2)),
        arith::EXTSI | arith::EXTUI | arith::TRUNCI => operand(0),
        _ => Congruence::ANY,
    }
}

fn counter(body: &Body, block: Block, argument: Value, depth: u32) -> Option<Congruence> {
    let repeat = body.parent(block).filter(|&op| body.kind(op) == scf::LOOP)?;
    let Induction { index, step } = Induction::of(body, repeat, argument)?;
    let steps = examine(body, step, depth).times(Congruence::ANY);
    Some(examine(body, body.operand(repeat, index), depth).plus(steps))
}
