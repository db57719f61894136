//! The faults of drivers that the compiler works round. `docs/targets.md` says what each work-around does.

use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;

/// A fault that a device's driver may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Quirk {
    /// A work-item that leaves a loop before others loses the values of its last iteration.
    LostLoopValues,
    /// Lanes past the end of a work-group keep a loop going, and later loops are then cut short.
    IdleLanes,
    /// `trunc` and `rint` of a `double` are wrong at ties, at zero and above 2^24.
    DoubleToWhole,
    /// Sub-groups that are not full are left out of the count, and get the id of another.
    SubGroupCount,
    /// A widened `int` compares wrongly with a 64-bit constant.
    WideSignedCompare,
    /// `(long)(float)x` is folded to `x`.
    FoldedConversions,
    /// A swap of a `short`'s two bytes is compiled to garbage.
    ByteSwap,
    /// `NonWritable` on a variable is taken to hold for all variables of its type.
    NonWritableSpreads,
    /// A loop after a call with `DontInline` can run extra iterations.
    DontInline,
    /// An atomic's operand is refused if it comes out of a construct by any other way than a phi.
    OperandWithoutPhi,
    /// A multiply-add of constants is folded with one rounding, though the device rounds twice.
    FmaFoldedAsFused,
    /// Division of `double`s is a reciprocal and a multiplication.
    InexactDoubleDivision,
    /// A choice between a one and the zero of the other sign gives the wrong zero.
    OneOrZero,
    /// Some arithmetic on 8 and 16 bits is folded as if it had more.
    NarrowArithmetic,
}

impl Quirk {
    /// What a module must allow for when its device is not known.
    pub fn all() -> BTreeSet<Quirk> {
        use Quirk::*;
        BTreeSet::from([
            LostLoopValues,
            IdleLanes,
            DoubleToWhole,
            SubGroupCount,
            WideSignedCompare,
            FoldedConversions,
            ByteSwap,
            NonWritableSpreads,
            DontInline,
            OperandWithoutPhi,
            FmaFoldedAsFused,
            InexactDoubleDivision,
            OneOrZero,
            NarrowArithmetic,
        ])
    }

    /// As profiles and `aclspv devices` spell it.
    pub fn name(self) -> &'static str {
        match self {
            Quirk::LostLoopValues => "lost-loop-values",
            Quirk::IdleLanes => "idle-lanes",
            Quirk::DoubleToWhole => "double-to-whole",
            Quirk::SubGroupCount => "sub-group-count",
            Quirk::WideSignedCompare => "wide-signed-compare",
            Quirk::FoldedConversions => "folded-conversions",
            Quirk::ByteSwap => "byte-swap",
            Quirk::NonWritableSpreads => "non-writable-spreads",
            Quirk::DontInline => "dont-inline",
            Quirk::OperandWithoutPhi => "operand-without-phi",
            Quirk::FmaFoldedAsFused => "fma-folded-as-fused",
            Quirk::InexactDoubleDivision => "inexact-double-division",
            Quirk::OneOrZero => "one-or-zero",
            Quirk::NarrowArithmetic => "narrow-arithmetic",
        }
    }
}
