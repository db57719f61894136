//! What lies just below the root of an expression, as one word. A pattern can match only where that covers its own.

use super::rule::Term;
use aclspv_plugin::OpKind;
use aclspv_plugin::dialects::arith::*;

/// For each level of operands, a bit for constants and one for each kind of operation. Rare kinds share theirs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outline(u64);

impl Outline {
    pub const EMPTY: Outline = Outline(0);
    /// The root's operands are level 0.
    pub const LEVELS: u32 = 2;

    /// That of a pattern whose root has these operands.
    pub fn of(operands: &[Term], is_constant: &impl Fn(usize) -> bool, level: u32) -> Outline {
        operands.iter().fold(Outline::EMPTY, |outline, term| match term {
            Term::Variable(index) if !is_constant(*index) => outline,
            Term::Variable(_) | Term::Literal(_) => outline.with_constant(level),
            Term::Apply(def, inner) => {
                outline.with_operation(level, def.kind).with_all(Outline::of(inner, is_constant, level + 1))
            }
        })
    }

    pub fn covers(self, other: Outline) -> bool {
        other.0 & !self.0 == 0
    }

    pub const fn with_all(self, other: Outline) -> Outline {
        Outline(self.0 | other.0)
    }

    pub const fn with_constant(self, level: u32) -> Outline {
        self.with_bit(level, 0)
    }

    pub const fn with_operation(self, level: u32, kind: OpKind) -> Outline {
        let bit = match kind {
            ADDI => 1,
            SUBI => 2,
            MULI => 3,
            ANDI => 4,
            ORI => 5,
            XORI => 6,
            SHLI => 7,
            SHRUI | SHRSI => 8,
            DIVUI | DIVSI => 9,
            REMUI | REMSI => 10,
            EQ | NE => 11,
            SLT | SLE => 12,
            ULT | ULE => 13,
            SELECT => 14,
            EXTUI => 15,
            EXTSI => 16,
            ADDF => 17,
            MULF => 18,
            NEGF => 19,
            _ => 20,
        };
        self.with_bit(level, bit)
    }

    const fn with_bit(self, level: u32, bit: u32) -> Outline {
        if level < Outline::LEVELS { Outline(self.0 | 1 << (level * u64::BITS / Outline::LEVELS + bit)) } else { self }
    }
}
