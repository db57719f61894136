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
    let mut spread = Spread { body, varies: SideTable::default(), splits: SideTable::default(), news: Vec::new() };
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

/// The constructs that a jump leaves or restarts, from the innermost. Any other operation has none.
pub fn left_by(body: &Body, op: Op) -> impl Iterator<Item = Op> {
    let is_jump = matches!(body.kind(op), scf::EXIT | scf::CONTINUE);
    let beyond = is_jump.then(|| body.ancestors(scf::target(body, op)).next()).flatten();
    let leaves = is_jump || matches!(body.kind(op), func::RETURN | gpu::DISCARD);
    body.ancestors(op).take_while(move |&outer| leaves && Some(outer) != beyond)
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
        let Some(outer) = body.ancestors(construct).next().filter(|&outer| !self.splits[outer]) else { return };
        if body.walk_inside(construct).into_iter().any(|op| left_by(body, op).any(|left| left == outer)) {
            self.split(outer);
        }
    }
}
