//! Structured control flow. `break`, `continue`, `&&` and an inlined `return` are all exits that name a block around them.
//! Invariant: a value is visible only in the rest of its own block, and what that holds.

use crate::{arith, ensure, ensure_types, keys};
use aclspv_ir::Class::{Exactly, Int, Rest};
use aclspv_ir::{
    Attr, AttrKind, Attrs, Block, Body, Builder, Count, Flow, Join, Op, OpDef, OpKind, Place, Surroundings, Traits,
    Type, Value, Values, ops,
};

const fn construct(flow: Flow, regions: Count) -> OpDef {
    OpDef::new().with(Traits::TRANSPARENT).gives(&[Rest]).regions(regions).flow(flow).verify(verify_construct)
}

const JUMP: OpDef =
    OpDef::new().with(Traits::TERMINATOR).takes(&[Rest]).successors(Count::Exactly(1)).verify(verify_jump);

ops! {
    /// Structured control flow. A construct's results are the operands of whichever `scf.exit` leaves it.
    dialect scf;

    /// Runs its region once. It is there to be left.
    SCOPE "scope" = construct(Flow::Choice, Count::Exactly(1));
    /// Runs its region on the operands, and again on those of each `scf.continue`.
    /// `unroll` is the source's wish: a count, with 0 for "fully".
    LOOP "loop" = construct(Flow::Loop, Count::Exactly(1)).takes(&[Rest]);
    /// Runs the first region if the condition holds, else the second.
    IF "if" as If(condition) = construct(Flow::Choice, Count::Exactly(2)).takes(&[Exactly(Type::BOOL)]);
    /// Runs the region whose list in `cases` holds the selector, or else the last. None falls through.
    SWITCH "switch" as Switch(selector) =
        construct(Flow::Choice, Count::Any).takes(&[Int]).attrs(&[(keys::CASES, AttrKind::List)]);
    /// Leaves the construct that holds the named block, which is its own or one around it.
    EXIT "exit" = JUMP.flow(Flow::Exit);
    /// Starts the next iteration of the loop that holds the named block.
    CONTINUE "continue" = JUMP.flow(Flow::Continue);
    /// Ends a block whose end nothing reaches.
    UNREACHABLE "unreachable" = OpDef::new().with(Traits::TERMINATOR);
}

/// Builds a scope, and gives it with its empty block.
pub fn scope(b: &mut Builder, results: &[Type]) -> (Op, Block) {
    let op = b.create(SCOPE, &[], results, Attrs::NONE);
    (op, b.body.add_arm(op, &[]))
}

/// Builds a loop, and gives it with its empty block.
pub fn repeat(b: &mut Builder, initial: &[Value], results: &[Type]) -> (Op, Block) {
    let op = b.create(LOOP, initial, results, Attrs::NONE);
    let carried = b.body.types(initial);
    (op, b.body.add_arm(op, &carried))
}

/// Builds an `if`, and gives it with its two empty blocks.
pub fn branch(b: &mut Builder, condition: Value, results: &[Type]) -> (Op, [Block; 2]) {
    let op = b.create(IF, &[condition], results, Attrs::NONE);
    (op, [(); 2].map(|()| b.body.add_arm(op, &[])))
}

/// Builds a switch, and gives it with an empty block for each list of cases and one for the default.
pub fn switch(b: &mut Builder, selector: Value, cases: &[Vec<u64>], results: &[Type]) -> (Op, Vec<Block>) {
    let lists: Attr = cases.iter().map(|values| Attr::from_iter(values.iter().copied())).collect();
    let op = b.create(SWITCH, &[selector], results, Attrs::of(keys::CASES, lists));
    (op, (0..=cases.len()).map(|_| b.body.add_arm(op, &[])).collect())
}

/// Leaves the construct that holds `target`, with `values` as its results.
pub fn exit(b: &mut Builder, target: Block, values: &[Value]) -> Op {
    b.jump(EXIT, values, &[target])
}

/// Leaves the innermost construct.
pub fn yield_values(b: &mut Builder, values: &[Value]) -> Op {
    exit(b, b.body.block_at(b.place), values)
}

/// Builds a whole `if`. Each closure fills an arm, and gives what it yields.
#[doc(hidden)]
pub fn if_else(
    b: &mut Builder,
    condition: Value,
    then: impl FnOnce(&mut Builder) -> Values,
    otherwise: impl FnOnce(&mut Builder) -> Values,
) -> Values {
    let (op, arms) = branch(b, condition, &[]);
    let yielded = [then(&mut b.inside(arms[0])), otherwise(&mut b.inside(arms[1]))];
    for (arm, values) in arms.into_iter().zip(&yielded) {
        yield_values(&mut b.inside(arm), values);
    }
    yielded[0].iter().map(|&value| b.body.add_result(op, b.body.ty(value))).collect()
}

/// Builds a loop over `from..to`. `body` is given the index and what the iteration before gave, or at first `initial`.
#[doc(hidden)]
pub fn for_range(
    b: &mut Builder,
    [from, to]: [Value; 2],
    initial: &[Value],
    body: impl FnOnce(&mut Builder, Value, &[Value]) -> Values,
) -> Values {
    let results = b.body.types(initial);
    let (op, block) = repeat(b, &[&[from], initial].concat(), &results);
    let arguments = Values::from(b.body.arguments(block));
    let b = &mut b.inside(block);
    let (index, carried) = (arguments[0], &arguments[1..]);
    let has_more = b.apply(arith::ULT, &[index, to]);
    jump_if(b, (has_more, false), EXIT, &[block], carried);
    let mut next = body(b, index, carried);
    next.insert(0, b.apply_with(arith::ADDI, index, 1));
    b.jump(CONTINUE, &next, &[block]);
    b.body.results(op).into()
}

/// The condition of an `if`, or the selector of a switch.
#[doc(hidden)]
pub fn selector(body: &Body, choice: Op) -> Value {
    body.operand(choice, 0)
}

/// The values of each region of a switch but the last, zero-extended.
pub fn cases(body: &Body, switch: Op) -> Vec<Vec<u64>> {
    let mask = body.ty(Switch::at(body, switch).selector).mask();
    let values = |list: &Attr| {
        list.as_list().unwrap_or_default().iter().filter_map(Attr::as_int).map(|value| value as u64 & mask).collect()
    };
    body.attrs(switch).list(keys::CASES).iter().map(values).collect()
}

/// The construct that an `scf.exit` leaves or an `scf.continue` restarts.
pub fn target(body: &Body, jump: Op) -> Op {
    body.parent(body.successors(jump)[0]).expect("a jump names a block of a construct")
}

/// Whether `op` is an exit from the construct right around it.
pub fn is_yield(body: &Body, op: Op) -> bool {
    body.kind(op) == EXIT && body.successors(op)[0] == body.block_of(op)
}

/// Whether `op` is the last of a block of the source, which nothing else leaves by name and which gives nothing.
#[doc(hidden)]
pub fn ends_lexical_scope(body: &Body, op: Op) -> bool {
    is_yield(body, op) && lexical_block(body, target(body, op)).is_some()
}

/// The one block of a scope that only ends the lives of variables. Its operations could as well stand in its place.
#[doc(hidden)]
pub fn lexical_block(body: &Body, scope: Op) -> Option<Block> {
    let is_lexical = body.kind(scope) == SCOPE && body.attrs(scope).has(keys::LEXICAL);
    let &[block] = body.blocks(*body.regions(scope).first().filter(|_| is_lexical)?) else { return None };
    let is_left_at_its_end =
        body.predecessors(block).iter().all(|&jump| body.block_of(jump) == block && is_yield(body, jump));
    (is_left_at_its_end && body.results(scope).is_empty()).then_some(block)
}

/// The exits that give a construct its results.
pub fn exits(body: &Body, construct: Op) -> impl Iterator<Item = Op> {
    body.senders(Join::Results(construct))
}

/// The jumps that start a loop's next iteration.
pub fn continues(body: &Body, construct: Op) -> impl Iterator<Item = Op> {
    let jumps = body.inner_blocks(construct).flat_map(|block| body.predecessors(block)).copied();
    jumps.filter(|&jump| body.flow(jump) == Flow::Continue)
}

/// Whether it is one of this dialect's operations that have regions.
pub fn is_construct(body: &Body, op: Op) -> bool {
    matches!(body.kind(op), SCOPE | LOOP | IF | SWITCH)
}

/// Builds a guard: an `if` that makes this jump where `condition` is as `wanted`, and else goes on. Gives the jump.
pub fn jump_if(
    b: &mut Builder,
    (condition, wanted): (Value, bool),
    kind: OpKind,
    to: &[Block],
    values: &[Value],
) -> Op {
    let (_, arms) = branch(b, condition, &[]);
    yield_values(&mut b.inside(arms[usize::from(wanted)]), &[]);
    b.inside(arms[usize::from(!wanted)]).jump(kind, values, to)
}

/// Replaces a scope that is left at most from its end by what it holds. Says whether it was one.
pub fn splice(body: &mut Body, scope: Op) -> bool {
    let block = body.arm(scope, 0);
    let (Some(first), Some(last)) = (body.first(block), body.last(block)) else { return false };
    let falls_out = is_yield(body, last);
    // Any jump but the one at its end needs the scope.
    if body.predecessors(block).len() > usize::from(falls_out) {
        return false;
    }
    body.move_tail(first, Place::Before(scope));
    if falls_out {
        let results = Values::from(body.operands(last));
        body.erase(last);
        body.replace(scope, &results);
    } else {
        body.erase_after(last);
    }
    true
}

fn verify_construct(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    ensure(body.regions(op).iter().all(|&region| !body.blocks(region).is_empty()), "has an empty region")?;
    if body.kind(op) == LOOP {
        return ensure_types(body, body.operands(op), &body.types(body.arguments(body.arm(op, 0))), "its block takes");
    }
    ensure(body.inner_blocks(op).all(|block| body.arguments(block).is_empty()), "has a block with arguments")?;
    if body.kind(op) == SWITCH {
        ensure(!body.ty(Switch::at(body, op).selector).is_vector(), "cannot select by a vector")?;
        let cases = cases(body, op);
        ensure(cases.len() + 1 == body.regions(op).len(), "needs one list of cases for each region but the last")?;
        let mut values = cases.concat();
        values.sort_unstable();
        ensure(values.is_sorted_by(|a, b| a < b), "has one case twice")?;
    }
    Ok(())
}

fn verify_jump(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let block = body.successors(op)[0];
    let is_around = std::iter::once(op)
        .chain(body.ancestors(op))
        .any(|op| body.region_of(body.block_of(op)) == body.region_of(block));
    let construct = body.parent(block).filter(|_| is_around).ok_or("must name a block of a construct around it")?;
    if body.kind(op) == EXIT {
        return ensure_types(body, body.operands(op), &body.types(body.results(construct)), "the construct gives");
    }
    ensure(body.flow(construct) == Flow::Loop && body.arm(construct, 0) == block, "must name the block of a loop")?;
    ensure_types(body, body.operands(op), &body.types(body.arguments(block)), "the loop takes")
}
