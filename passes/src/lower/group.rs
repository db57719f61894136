//! Gathers a long row of constructs into a shallow tree, which the validator checks in far less time.
//!
//! The validator answers "does this block dominate that one?" by walking up all of the second's dominators. In a row,
//! each construct dominates the next, so the time is quadratic. Inside an `if (true)`, a part of the row dominates
//! nothing after it. Drivers fold such an `if` away before they do anything else.
//!
//! ```text
//! %a = scf.if %c0 ..        %b = scf.if true {
//! %b = scf.if %c1 ..          %a = scf.if %c0 ..
//!                             %inner = scf.if %c1 ..
//!                             scf.exit %inner
//!                           } else { scf.exit undef }
//! use(%b)                   use(%b)
//! ```

use aclspv_dialects::scf;
use aclspv_ir::{
    Block, Body, Builder, Context, Mapping, Op, PassDef, PassOption, Place, Run, Type, Use, Value, Values,
};
use rustc_hash::FxHashSet;

const LONGEST: PassOption = PassOption::new("longest", 200, "A row of up to this many constructs stays as it is.");
const SIZE: PassOption = PassOption::new("size", 16, "How many constructs form one group.");

/// No group is added where the code would then nest deeper than this. WGSL takes 60 levels.
const MAX_NESTING: usize = 50;

pub const PASS: PassDef = PassDef::new(
    "group-branches",
    "Wraps the parts of a long row of branches and loops in `if (true)`, which keeps validation close to linear.",
    Run::Function(|pass, body, _| {
        let [longest, size] = [LONGEST, SIZE].map(|option| pass.argument(&option).max(2) as usize);
        let mut grouper = Grouper { cx: pass.cx, body, longest, size, groups: 0 };
        grouper.visit(grouper.body.entry(), 0);
        let groups = grouper.groups;
        if groups > 0 {
            pass.count("groups", groups);
        }
        Ok(())
    }),
)
.options(&[LONGEST, SIZE])
.needs_gone(&["cf", "scf.scope"]);

struct Grouper<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    longest: usize,
    size: usize,
    groups: usize,
}

impl Grouper<'_> {
    /// Groups a block that is inside `depth` constructs, and all in it. Gives how many levels it then holds.
    fn visit(&mut self, block: Block, depth: usize) -> usize {
        let mut row: Vec<Op> = self.body.ops(block).filter(|&op| scf::is_construct(self.body, op)).collect();
        let arms: Vec<Block> = row.iter().flat_map(|&op| self.body.inner_blocks(op)).collect();
        let mut height = arms.into_iter().map(|arm| 1 + self.visit(arm, depth + 1)).max().unwrap_or(0);
        if row.len() > self.longest {
            keep_pointers_close(self.body, block);
            while row.len() > 2 * self.size && depth + height < MAX_NESTING {
                row = self.group_row(&row);
                height += 1;
            }
        }
        height
    }

    /// Gives the new row.
    fn group_row(&mut self, row: &[Op]) -> Vec<Op> {
        let mut groups: Vec<Op> = Vec::new();
        for part in row.chunks(self.size) {
            let first = groups.last().map_or(Some(row[0]), |&previous| self.body.next(previous));
            let ops = std::iter::successors(first, |&op| self.body.next(op).filter(|_| Some(&op) != part.last()));
            groups.push(self.wrap(&Vec::from_iter(ops)));
        }
        self.groups += groups.len();
        groups
    }

    fn wrap(&mut self, ops: &[Op]) -> Op {
        let b = &mut Builder::before(self.cx, self.body, ops[0]);
        let always = b.constant(Type::BOOL, 1);
        let (group, [taken, skipped]) = scf::branch(b, always, &[]);
        ops.iter().for_each(|&op| b.body.move_op(op, Place::End(taken)));

        let inside: FxHashSet<Op> = b.body.walk_inside(group).into_iter().collect();
        let mut leaving = Values::new();
        for value in Vec::<Value>::from_iter(ops.iter().flat_map(|&op| b.body.results(op)).copied()) {
            let later: Vec<Use> = b.body.uses(value).filter(|used| !inside.contains(&used.op)).collect();
            if !later.is_empty() {
                let result = b.body.add_result(group, b.ty(value));
                later.into_iter().for_each(|used| b.body.set_operand(used.op, used.index, result));
                leaving.push(value);
            }
        }
        let undefined: Values = b.body.types(&leaving).into_iter().map(|ty| b.body.undef(ty)).collect();
        scf::yield_values(&mut b.inside(taken), &leaving);
        scf::yield_values(&mut b.inside(skipped), &undefined);
        group
    }
}

/// A pointer cannot be the result of a construct. So an object's address moves to the top, and each user of any other
/// pointer gets a copy of its own.
fn keep_pointers_close(body: &mut Body, block: Block) {
    let makes_pointer = |&op: &Op| body.results(op).iter().any(|&result| body.ty(result).is_pointer());
    let makers: Vec<Op> = body.ops(block).filter(makes_pointer).collect();
    for op in makers.into_iter().rev() {
        if body.operands(op).is_empty() {
            if body.first(block) != Some(op) {
                body.move_op(op, body.start_of(block));
            }
            continue;
        }
        for used in Vec::from_iter(body.uses(body.result(op))) {
            let copy = body.copy_op(None, op, Place::Before(used.op), &mut Mapping::default());
            body.set_operand(used.op, used.index, body.result(copy));
        }
        body.erase(op);
    }
}
