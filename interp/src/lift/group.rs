//! Sub-group instructions, in terms of a fold, a shuffle and a ballot.

use super::glsl::highest_bit;
use super::table::Rule::{self, Each, Whole};
use super::table::{Wanted, low_bits};
use super::term::{Term, Terms};
use aclspv_dialects::spirv::enums::{BuiltIn, GroupOperation, Op as Opcode};
use aclspv_dialects::{arith, gpu, keys};
use aclspv_ir::{Attrs, Type};

/// The first operand of each is its scope, which in Vulkan is the sub-group.
pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        GroupNonUniformElect => Each(|[scope, ..], _| own_lane(scope).equals(first_lane(scope))),
        GroupNonUniformAll => Each(|[_, vote, ..], _| !any(!vote)),
        GroupNonUniformAny => Each(|[_, vote, ..], _| any(vote)),
        GroupNonUniformAllEqual => Whole(|args, _| all_equal(&args[1])),

        GroupNonUniformBroadcast | GroupNonUniformShuffle => Each(|[_, value, lane, _], _| shuffle(value, word(lane))),
        GroupNonUniformBroadcastFirst => Each(|[_, value, ..], _| shuffle(value, first_lane(value))),
        GroupNonUniformShuffleXor => Each(|[_, value, mask, _], _| shuffle(value, own_lane(value) ^ word(mask))),
        GroupNonUniformShuffleUp => Each(|[_, value, delta, _], _| shuffle(value, own_lane(value) - word(delta))),
        GroupNonUniformShuffleDown => Each(|[_, value, delta, _], _| shuffle(value, own_lane(value) + word(delta))),
        GroupNonUniformRotateKHR => Whole(|args, _| {
            let lane = own_lane(args[0][0]);
            let size = args.get(3).map_or_else(|| lane.query(gpu::SUBGROUP_SIZE), |cluster| word(cluster[0]));
            let source = lane & -size | (lane + word(args[2][0])) & (size - 1);
            args[1].iter().map(|&value| shuffle(value, source)).collect()
        }),
        GroupNonUniformQuadBroadcast => {
            Each(|[_, value, index, _], _| shuffle(value, own_lane(value) & !3 | word(index)))
        }
        GroupNonUniformQuadSwap => {
            Each(|[_, value, direction, _], _| shuffle(value, own_lane(value) ^ (word(direction) + 1)))
        }

        GroupNonUniformBallot => Whole(|args, _| ballot(args[1][0])),
        GroupNonUniformInverseBallot => Whole(|args, _| vec![is_set(&args[1], own_lane(args[1][0]))]),
        GroupNonUniformBallotBitExtract => Whole(|args, _| vec![is_set(&args[1], word(args[2][0]))]),
        GroupNonUniformBallotFindLSB => Whole(|args, _| vec![lowest_lane(&within_subgroup(&args[1]))]),
        GroupNonUniformBallotFindMSB => Whole(|args, _| vec![highest_lane(&within_subgroup(&args[1]))]),
        GroupNonUniformBallotBitCount => Whole(|args, wanted| {
            let lane = own_lane(args[1][0]);
            let counted = match scan(wanted) {
                "inclusive" => below(&args[1], lane + 1),
                "exclusive" => below(&args[1], lane),
                _ => within_subgroup(&args[1]),
            };
            counted.into_iter().map(|bits| bits.apply(arith::POPCOUNT)).reduce(|a, b| a + b).into_iter().collect()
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
        _ => return without_scope(opcode),
    })
}

/// The instructions that came before Vulkan 1.1's, and the votes of a quad.
fn without_scope(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        SubgroupAllKHR => Each(|[vote, ..], _| !any(!vote)),
        SubgroupAnyKHR => Each(|[vote, ..], _| any(vote)),
        SubgroupAllEqualKHR => Whole(|args, _| all_equal(&args[0])),
        SubgroupBallotKHR => Whole(|args, _| ballot(args[0][0])),
        SubgroupFirstInvocationKHR => Each(|[value, ..], _| shuffle(value, first_lane(value))),
        SubgroupReadInvocationKHR => Each(|[value, lane, ..], _| shuffle(value, word(lane))),
        GroupNonUniformQuadAllKHR => Each(|[vote, ..], _| !any_of_quad(!vote)),
        GroupNonUniformQuadAnyKHR => Each(|[vote, ..], _| any_of_quad(vote)),
        _ => return None,
    })
}

fn all_equal<'t>(scalars: &[Term<'t>]) -> Terms<'t> {
    let differs = scalars.iter().map(|&value| !value.equals(shuffle(value, first_lane(value))));
    differs.reduce(|a, b| a | b).map(|differs| !any(differs)).into_iter().collect()
}

fn any_of_quad(vote: Term) -> Term {
    let (votes, lane) = (ballot(vote), own_lane(vote));
    (1..4).fold(vote, |found, other| found | is_set(&votes, lane ^ other))
}

fn word(index: Term) -> Term {
    index.resize(Type::I32, false)
}

/// The four words of a built-in mask such as `SubgroupLtMask`.
pub fn lane_mask(built_in: BuiltIn, lane: Term) -> Option<Terms> {
    let size = lane.query(gpu::SUBGROUP_SIZE);
    let (from, to) = match built_in {
        BuiltIn::SubgroupEqMask => (lane, lane + 1),
        BuiltIn::SubgroupGeMask => (lane, size),
        BuiltIn::SubgroupGtMask => (lane + 1, size),
        BuiltIn::SubgroupLeMask => (lane.like(0), lane + 1),
        BuiltIn::SubgroupLtMask => (lane.like(0), lane),
        _ => return None,
    };
    let all = [lane.like(-1); 4];
    Some(below(&all, to).into_iter().zip(below(&all, from)).map(|(to, from)| to & !from).collect())
}

/// Each word of a ballot, with the lane of its first bit.
fn words<'t>(ballot: &[Term<'t>]) -> impl DoubleEndedIterator<Item = (i64, Term<'t>)> {
    ballot.iter().enumerate().map(|(index, &bits)| (32 * index as i64, bits))
}

/// The bits of the lanes before `end`.
fn below<'t>(ballot: &[Term<'t>], end: Term<'t>) -> Terms<'t> {
    words(ballot).map(|(first, bits)| bits & low_bits((end - first).with(arith::MAXSI, 0), Type::I32)).collect()
}

fn within_subgroup<'t>(ballot: &[Term<'t>]) -> Terms<'t> {
    below(ballot, ballot[0].query(gpu::SUBGROUP_SIZE))
}

fn is_set<'t>(ballot: &[Term<'t>], lane: Term<'t>) -> Term<'t> {
    let bits = words(ballot).skip(1).fold(ballot[0], |found, (first, bits)| lane.less(first).select(found, bits));
    ((bits >> lane) & 1).equals(1)
}

fn highest_lane<'t>(ballot: &[Term<'t>]) -> Term<'t> {
    words(ballot)
        .fold(ballot[0].like(-1), |found, (first, bits)| bits.equals(0).select(found, highest_bit(bits) + first))
}

fn lowest_lane<'t>(ballot: &[Term<'t>]) -> Term<'t> {
    let lower = |found, (first, bits): (i64, Term<'t>)| bits.equals(0).select(found, highest_bit(bits & -bits) + first);
    words(ballot).rfold(ballot[0].like(-1), lower)
}

fn own_lane(any: Term) -> Term {
    any.query(gpu::SUBGROUP_LOCAL_ID)
}

fn ballot(vote: Term) -> Terms {
    vote.apply(gpu::SUBGROUP_BALLOT).lanes()
}

fn any(vote: Term) -> Term {
    !ballot(vote).into_iter().reduce(|a, b| a | b).unwrap_or(vote).equals(0)
}

fn first_lane(any: Term) -> Term {
    lowest_lane(&ballot(any.truth(true)))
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
