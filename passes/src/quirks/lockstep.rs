//! Finds the loops that the lanes of a CPU driver's vector may leave in different iterations.
//!
//! This is stricter than uniformity. A load from a buffer varies even at a uniform address, since it gives 0 in a lane
//! that is switched off.

use aclspv_dialects::{func, gpu, mem, scf};
use aclspv_ir::{Body, Op, SideTable, Space, Traits, Value};

/// In the order of the text.
pub fn uneven_loops(body: &Body) -> Vec<Op> {
    let mut ops = body.walk();
    if ops.iter().all(|&op| body.kind(op) != scf::LOOP) {
        return Vec::new();
    }
    let (varies, splits, news) = Default::default();
    let mut spread = Spread { body, ways_out: ways_out(body), varies, splits, news };
    spread.vary(body.params());
    for &op in ops.iter().filter(|&&op| !follows_its_operands(body, op) && !scf::is_construct(body, op)) {
        spread.vary(body.results(op));
    }
    while let Some(value) = spread.news.pop() {
        body.uses(value).for_each(|used| spread.pass_on(used.op, used.index));
    }
    ops.retain(|&op| body.kind(op) == scf::LOOP && spread.splits[op]);
    ops
}

/// For each construct, the jumps and returns that leave it, in the order of the text.
pub fn ways_out(body: &Body) -> SideTable<Op, Vec<Op>> {
    let mut ways_out = SideTable::<Op, Vec<Op>>::default();
    for op in body.walk() {
        let first_kept = match body.kind(op) {
            scf::EXIT => body.ancestors(scf::target(body, op)).next(),
            scf::CONTINUE => Some(scf::target(body, op)),
            func::RETURN | gpu::DISCARD => None,
            _ => continue,
        };
        body.ancestors(op).take_while(|&outer| Some(outer) != first_kept).for_each(|left| ways_out[left].push(op));
    }
    ways_out
}

/// Whether the results are the same in all lanes if the operands are.
pub fn follows_its_operands(body: &Body, op: Op) -> bool {
    match body.kind(op) {
        gpu::GROUP_ID | gpu::NUM_GROUPS | gpu::SPEC_CONSTANT => true,
        mem::LOAD => body.ty(mem::Load::at(body, op).pointer).space() == Some(Space::PushConstant),
        mem::ADDRESS => true,
        _ => body.is(op, Traits::PURE) && !body.operands(op).is_empty(),
    }
}

struct Spread<'a> {
    body: &'a Body,
    ways_out: SideTable<Op, Vec<Op>>,
    varies: SideTable<Value, bool>,
    /// The constructs that lanes may take different ways through.
    splits: SideTable<Op, bool>,
    /// Values that vary, whose users have yet to hear of it.
    news: Vec<Value>,
}

impl Spread<'_> {
    fn vary(&mut self, values: &[Value]) {
        for &value in values {
            if !std::mem::replace(&mut self.varies[value], true) {
                self.news.push(value);
            }
        }
    }

    /// The operand `index` of `user` varies.
    fn pass_on(&mut self, user: Op, index: usize) {
        let body = self.body;
        match body.kind(user) {
            scf::IF | scf::SWITCH => self.split(user),
            scf::LOOP => self.vary(&body.arguments(body.arm(user, 0))[index..=index]),
            scf::CONTINUE => self.vary(&body.arguments(body.successors(user)[0])[index..=index]),
            scf::EXIT => self.vary(&body.results(scf::target(body, user))[index..=index]),
            _ => self.vary(body.results(user)),
        }
    }

    /// Only some lanes take a jump out of this construct, so all that the jump leaves is split too.
    fn split(&mut self, construct: Op) {
        let body = self.body;
        if std::mem::replace(&mut self.splits[construct], true) {
            return;
        }
        self.vary(body.results(construct));
        body.inner_blocks(construct).for_each(|block| self.vary(body.arguments(block)));
        let goes_further = |&jump: &Op| body.kind(jump) != scf::EXIT || scf::target(body, jump) != construct;
        if let Some(outer) = body.ancestors(construct).next()
            && self.ways_out[construct].iter().any(goes_further)
        {
            self.split(outer);
        }
    }
}
