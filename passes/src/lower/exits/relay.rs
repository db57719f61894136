//! Relays a jump that SPIR-V cannot make. It leaves the innermost construct with a code for its target and its values,
//! and a test after that construct jumps on. Each construct has at most four tests, however many targets pass through.
//!
//! ```text
//! scf.loop { ^outer:                scf.loop { ^outer:
//!   scf.loop { ^inner:                %code, %slot = scf.loop { ^inner:
//!     scf.exit ^outer(%x) ..   =>       scf.exit ^inner(1, %x) ..
//!   } ..                              }
//! }                                   scf.if (%code == 1) { scf.exit ^outer(%slot) } ..
//!                                   }
//! ```

use super::arm_around;
use aclspv_dialects::{arith, scf};
use aclspv_ir::{Block, Body, Builder, Context, Op, OpKind, SideTable, Type, Value, Values};
use rustc_hash::{FxHashMap, FxHashSet};

/// Where a jump goes: its kind, and the construct that it leaves or restarts.
type Target = (OpKind, Op);

/// The innermost constructs around a block.
#[derive(Clone, Copy, Default)]
struct Nest {
    /// A loop, switch or scope: what a break leaves.
    breakable: Option<Op>,
    repeat: Option<Op>,
}

/// A jump that has to leave a construct on its way.
struct Departure {
    jump: Op,
    code: Value,
    values: Values,
}

/// The far jumps that leave one construct, and where they are going.
#[derive(Default)]
struct Traffic {
    departures: Vec<Departure>,
    targets: FxHashSet<Target>,
}

struct Relay<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    breaks_cross_switches: bool,
    nests: SideTable<Block, Nest>,
    traffic: FxHashMap<Op, Traffic>,
    /// The number of each target. They start at 1, since 0 stands for a construct's own exit.
    codes: FxHashMap<Target, u64>,
}

/// Relays each jump that goes too far, and gives how many there were.
pub fn far_jumps(cx: &mut Context, body: &mut Body, breaks_cross_switches: bool) -> usize {
    let (nests, traffic, codes) = Default::default();
    let ops = body.walk();
    let mut relay = Relay { cx, body, breaks_cross_switches, nests, traffic, codes };
    let count = ops.iter().filter(|&&op| relay.note(op)).count();
    for op in ops.into_iter().rev().filter(|_| count > 0) {
        if let Some(traffic) = relay.traffic.remove(&op) {
            relay.pass_through(op, traffic);
        }
    }
    count
}

impl Relay<'_> {
    /// Says whether `op` is a far jump.
    fn note(&mut self, op: Op) -> bool {
        let (kind, mut nest) = (self.body.kind(op), self.nests[self.body.block_of(op)]);
        if matches!(kind, scf::EXIT | scf::CONTINUE) && !scf::is_yield(self.body, op) {
            let target = (kind, scf::target(self.body, op));
            let Some(first_left) = nest.breakable.filter(|_| !self.near_targets(nest).any(|near| near == target))
            else {
                return false;
            };
            let fresh = self.codes.len() as u64 + 1;
            let code = self.body.constant(Type::I32, *self.codes.entry(target).or_insert(fresh));
            let traffic = self.traffic.entry(first_left).or_default();
            traffic.departures.push(Departure { jump: op, code, values: self.body.operands(op).into() });
            traffic.targets.insert(target);
            return true;
        }
        if matches!(kind, scf::LOOP | scf::SWITCH | scf::SCOPE) {
            nest = Nest { breakable: Some(op), repeat: if kind == scf::LOOP { Some(op) } else { nest.repeat } };
        }
        self.body.inner_blocks(op).for_each(|block| self.nests[block] = nest);
        false
    }

    /// The targets that one jump can reach.
    fn near_targets(&self, nest: Nest) -> impl Iterator<Item = Target> + use<> {
        let crossing = nest.repeat.filter(|_| self.breaks_cross_switches);
        let exits = nest.breakable.into_iter().chain(crossing).map(|construct| (scf::EXIT, construct));
        exits.chain(nest.repeat.map(|repeat| (scf::CONTINUE, repeat)))
    }

    /// Lets the jumps leave `construct`, and builds the tests that send them on.
    fn pass_through(&mut self, construct: Op, Traffic { departures, mut targets }: Traffic) {
        let (code, slots) = self.add_results(construct, departures);
        let nest = self.nests[self.body.block_of(construct)];
        let near_targets = self.near_targets(nest);
        let mut b = Builder::new(self.cx, self.body, self.body.after(construct), self.body.loc(construct));
        for (kind, target) in near_targets.filter(|target| targets.remove(target)) {
            let block = arm_around(b.body, target, construct);
            let wanted = b.body.types(if kind == scf::EXIT { b.body.results(target) } else { b.body.arguments(block) });
            let values: Values = slots_for(&b.body.types(&slots), &wanted).flatten().map(|slot| slots[slot]).collect();
            let is_meant = b.apply_with(arith::EQ, code, self.codes[&(kind, target)]);
            scf::jump_if(&mut b, (is_meant, true), kind, &[block], &values);
        }
        if let Some(outer) = nest.breakable.filter(|_| !targets.is_empty()) {
            let goes_on = b.apply_with(arith::NE, code, 0);
            let jump = scf::jump_if(&mut b, (goes_on, true), scf::UNREACHABLE, &[], &[]);
            let traffic = self.traffic.entry(outer).or_default();
            traffic.departures.push(Departure { jump, code, values: slots });
            // The smaller set moves, which keeps a long chain linear.
            if traffic.targets.len() < targets.len() {
                std::mem::swap(&mut traffic.targets, &mut targets);
            }
            traffic.targets.extend(targets);
        }
    }

    /// Makes the departures exits from `construct`, and gives its new results: the code, and slots for their values.
    fn add_results(&mut self, construct: Op, departures: Vec<Departure>) -> (Value, Values) {
        let body = &mut *self.body;
        let mut slot_types = Vec::new();
        for departure in &departures {
            let types = body.types(&departure.values);
            let missing = slots_for(&slot_types, &types).zip(&types).filter(|(slot, _)| slot.is_none());
            slot_types.extend(missing.map(|(_, &ty)| ty).collect::<Vec<_>>());
        }
        let mut undefined = |types: &[Type]| -> Values { types.iter().map(|&ty| body.undef(ty)).collect() };
        let unused_slots = undefined(&slot_types);
        let unused_results: Values = body.types(body.results(construct)).iter().map(|&ty| body.undef(ty)).collect();

        let own: Values = [body.constant(Type::I32, 0)].into_iter().chain(unused_slots.iter().copied()).collect();
        for exit in scf::exits(body, construct).collect::<Vec<_>>() {
            body.append_operands(exit, &own);
        }
        for Departure { jump, code, values } in departures.into_iter().rev() {
            let mut slots = unused_slots.clone();
            slots_for(&slot_types, &body.types(&values))
                .flatten()
                .zip(values)
                .for_each(|(at, value)| slots[at] = value);
            body.set_def(jump, self.cx.def(scf::EXIT));
            body.set_operands(jump, &[&unused_results[..], &[code], &slots].concat());
            body.set_successors(jump, &[arm_around(body, construct, jump)]);
        }
        (body.add_result(construct, Type::I32), slot_types.iter().map(|&ty| body.add_result(construct, ty)).collect())
    }
}

/// Where each of `wanted` travels: the nth value of a type is in the nth slot of that type.
fn slots_for(slots: &[Type], wanted: &[Type]) -> impl Iterator<Item = Option<usize>> + use<> {
    let mut free = FxHashMap::<Type, Vec<usize>>::default();
    slots.iter().enumerate().rev().for_each(|(slot, &ty)| free.entry(ty).or_default().push(slot));
    wanted.iter().map(|ty| free.get_mut(ty)?.pop()).collect::<Vec<_>>().into_iter()
}
