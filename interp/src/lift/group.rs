//! Sub-group instructions, in terms of a fold, a shuffle and a ballot. A sub-group fits in the first word of a ballot.

use super::glsl::highest_bit;
use super::table::Rule::{self, Each, Whole};
use super::table::{Wanted, low_bits};
use super::term::{Term, Terms};
use aclspv_dialects::spirv::enums::{GroupOperation, Op as Opcode};
use aclspv_dialects::{arith, gpu, keys, vector};
use aclspv_ir::{Attrs, Type};

/// The first operand of each is its scope, which in Vulkan is the sub-group.
pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        GroupNonUniformElect => Each(|[scope, ..], _| own_lane(scope).equals(first_lane(scope))),
        GroupNonUniformAll => Each(|[_, vote, ..], _| ballot(!vote).equals(0)),
        GroupNonUniformAny => Each(|[_, vote, ..], _| !ballot(vote).equals(0)),
        GroupNonUniformAllEqual => Whole(|args, _| {
            let differs = args[1].iter().map(|&value| !value.equals(shuffle(value, first_lane(value))));
            differs.reduce(|a, b| a | b).map(|differs| ballot(differs).equals(0)).into_iter().collect()
        }),

        GroupNonUniformBroadcast | GroupNonUniformShuffle => Each(|[_, value, lane, _], _| shuffle(value, word(lane))),
        GroupNonUniformBroadcastFirst => Each(|[_, value, ..], _| shuffle(value, first_lane(value))),
        GroupNonUniformShuffleXor => Each(|[_, value, mask, _], _| shuffle(value, own_lane(value) ^ word(mask))),
        GroupNonUniformShuffleUp => Each(|[_, value, delta, _], _| shuffle(value, own_lane(value) - word(delta))),
        GroupNonUniformShuffleDown => Each(|[_, value, delta, _], _| shuffle(value, own_lane(value) + word(delta))),
        GroupNonUniformQuadBroadcast => {
            Each(|[_, value, index, _], _| shuffle(value, own_lane(value) & !3 | word(index)))
        }
        GroupNonUniformQuadSwap => {
            Each(|[_, value, direction, _], _| shuffle(value, own_lane(value) ^ (word(direction) + 1)))
        }

        GroupNonUniformBallot => Whole(|args, _| args[1][0].apply(gpu::SUBGROUP_BALLOT).lanes()),
        GroupNonUniformInverseBallot => Whole(|args, _| vec![is_set(args[1][0], own_lane(args[1][0]))]),
        GroupNonUniformBallotBitExtract => Whole(|args, _| vec![is_set(args[1][0], word(args[2][0]))]),
        GroupNonUniformBallotFindLSB => Whole(|args, _| vec![highest_bit(args[1][0] & -args[1][0])]),
        GroupNonUniformBallotFindMSB => Whole(|args, _| vec![highest_bit(args[1][0])]),
        GroupNonUniformBallotBitCount => Whole(|args, wanted| {
            let (bits, lane) = (args[1][0], own_lane(args[1][0]));
            let counted = match scan(wanted) {
                "inclusive" => bits & low_bits(lane + 1, Type::I32),
                "exclusive" => bits & low_bits(lane, Type::I32),
                _ => bits,
            };
            vec![counted.apply(arith::POPCOUNT)]
        }),

        GroupNonUniformIAdd => Whole(|args, wanted| fold(args, wanted, "addi")),
        GroupNonUniformFAdd => Whole(|args, wanted| fold(args, wanted, "addf")),
        GroupNonUniformIMul => Whole(|args, wanted| fold(args, wanted, "muli")),
        GroupNonUniformFMul => Whole(|args, wanted| fold(args, wanted, "mulf")),
        GroupNonUniformSMin => Whole(|args, wanted| fold(args, wanted, "minsi")),
        GroupNonUniformUMin => Whole(|args, wanted| fold(args, wanted, "minui")),
        GroupNonUniformFMin => Whole(|args, wanted| fold(args, wanted, "minf")),
        GroupNonUniformSMax => Whole(|args, wanted| fold(args, wanted, "maxsi")),
        GroupNonUniformUMax => Whole(|args, wanted| fold(args, wanted, "maxui")),
        GroupNonUniformFMax => Whole(|args, wanted| fold(args, wanted, "maxf")),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Whole(|args, wanted| fold(args, wanted, "andi")),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Whole(|args, wanted| fold(args, wanted, "ori")),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Whole(|args, wanted| fold(args, wanted, "xori")),
        _ => return None,
    })
}

fn word(index: Term) -> Term {
    index.resize(Type::I32, false)
}

fn is_set<'t>(bits: Term<'t>, index: Term<'t>) -> Term<'t> {
    ((bits >> index) & 1).equals(1)
}

fn own_lane(any: Term) -> Term {
    any.query(gpu::SUBGROUP_LOCAL_ID)
}

fn ballot(vote: Term) -> Term {
    let words = vote.apply(gpu::SUBGROUP_BALLOT);
    words.then(|b| vector::extract(b, words.value, 0))
}

fn first_lane(any: Term) -> Term {
    let active = ballot(any.then(|b| b.constant(Type::BOOL, 1)));
    highest_bit(active & -active)
}

fn shuffle<'t>(value: Term<'t>, lane: Term<'t>) -> Term<'t> {
    value.with(gpu::SUBGROUP_SHUFFLE, lane)
}

fn scan(wanted: Wanted) -> &'static str {
    match wanted.literals.first().and_then(|&operation| GroupOperation::from_u32(operation as u32)) {
        Some(GroupOperation::Reduce | GroupOperation::ClusteredReduce) => "reduce",
        Some(GroupOperation::InclusiveScan) => "inclusive",
        Some(GroupOperation::ExclusiveScan) => "exclusive",
        _ => "partition",
    }
}

fn fold<'t>(args: &[Terms<'t>], wanted: Wanted, operation: &'static str) -> Terms<'t> {
    let fold = |value: &Term<'t>| {
        value.then(|b| {
            let mut attrs = Attrs::of(keys::OPERATION, operation).with(keys::SCAN, scan(wanted));
            if let Some(size) = args.get(2).and_then(|size| b.body.as_constant(size[0].value)) {
                attrs.set(keys::CLUSTER, size);
            }
            b.value(gpu::SUBGROUP_FOLD, &[value.value], value.ty, attrs)
        })
    };
    args[1].iter().map(fold).collect()
}
