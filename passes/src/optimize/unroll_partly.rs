//! Gives a short counted loop a twin in front that does several rounds at a time, so that their loads overlap.
//! Drivers unroll only loops whose count they know. The loop itself stays, for the rounds that are left over.

use crate::analysis::counter::Counter;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, mem, scf};
use aclspv_ir::{
    Body, Builder, Mapping, Op, PassContext, PassDef, PassOption, Run, Surroundings, Traits, Value, Values,
};

const FACTOR: PassOption =
    PassOption { name: "factor", default: 4, doc: "How many rounds the new loop does at a time." };
const SIZE: PassOption = PassOption { name: "size", default: 24, doc: "The most operations that a round may have." };
const MAX_FACTOR: u32 = 16;

pub const PASS: PassDef = PassDef::new(
    "unroll-partly",
    "Unrolls short loops that load, and whose count is known only at run time.",
    Run::Function(run),
)
.options(&[FACTOR, SIZE])
.needs_gone(&["cf"]);

fn run(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    let (factor, size) = (pass.argument(&FACTOR).clamp(1, MAX_FACTOR), pass.argument(&SIZE) as usize);
    for op in body.walk() {
        let is_short = body.kind(op) == scf::LOOP && body.ops(body.arm(op, 0)).nth(size).is_none();
        let counter = is_short.then(|| Counter::of(body, op)).flatten();
        if let Some(counter) = counter.filter(|counter| factor > 1 && suits(body, op, counter)) {
            add_twin(&mut Builder::before(pass.cx, body, op), op, &counter, factor.into());
            pass.count("loops unrolled", 1);
        }
    }
    Ok(())
}

/// The loop has a test, and then straight code with a load. Its source leaves unrolling to the compiler.
fn suits(body: &Body, repeat: Op, counter: &Counter) -> bool {
    let block = body.arm(repeat, 0);
    let is_plain = |op: Op| op == counter.guard || (body.regions(op).is_empty() && !body.is(op, Traits::CONVERGENT));
    let stays_at_once = body.first(body.arm(counter.guard, 0)).is_some_and(|first| scf::is_yield(body, first));
    let is_known = body.as_constant(counter.first).and(body.as_constant(counter.limit)).is_some();
    !body.attrs(repeat).has("unroll")
        && !is_known
        && counter.step <= u8::MAX.into()
        && body.ty(counter.variable).bits() >= 32
        && body.defining_block(counter.limit) != Some(block)
        && stays_at_once
        && body.results(counter.guard).is_empty()
        && body.ops(block).all(is_plain)
        && body.ops(block).any(|op| body.kind(op) == mem::LOAD)
}

fn add_twin(b: &mut Builder, repeat: Op, counter: &Counter, factor: u64) {
    let block = b.body.arm(repeat, 0);
    let (parameters, initial) = (Values::from(b.body.arguments(block)), Values::from(b.body.operands(repeat)));
    let (test, limit) = (if counter.is_signed { arith::SLT } else { arith::ULT }, lower_limit(b, counter, factor));
    let (twin, inner) = scf::repeat(b, &initial, &b.body.types(&initial));
    let b = &mut b.inside(inner);

    let mut variables = Values::from(b.body.arguments(inner));
    let index = parameters.iter().position(|&parameter| parameter == counter.variable).unwrap_or_default();
    let position = variables[index];
    let has_room = b.apply(test, &[position, limit]);
    let (_, [stay, leave]) = scf::branch(b, has_room, &[]);
    scf::yield_values(&mut b.inside(stay), &[]);
    scf::exit(&mut b.inside(leave), inner, &variables);

    let round: Vec<Op> = b.body.ops(block).filter(|&op| op != counter.guard).collect();
    let Some((&jump, work)) = round.split_last() else { return };
    for done in 1..=factor {
        let mut mapping = Mapping::default();
        mapping.values.extend(parameters.iter().copied().zip(variables));
        for &op in work {
            b.body.copy_op(None, op, b.place, &mut mapping);
        }
        variables =
            Values::from(b.body.operands(jump)).iter().map(|&next| b.body.mapped(None, next, &mapping)).collect();
        variables[index] = b.apply_with(arith::ADDI, position, done * counter.step);
    }
    b.jump(scf::CONTINUE, &variables, &[inner]);
    let left_over = Values::from(b.body.results(twin));
    b.body.set_operands(repeat, &left_over);
}

/// The counter is below this when `factor` more rounds are sure to run. It stops at the least value, and never wraps.
fn lower_limit(b: &mut Builder, counter: &Counter, factor: u64) -> Value {
    let (ty, span) = (b.ty(counter.limit), (factor - 1) * counter.step);
    let (max, least) = if counter.is_signed { (arith::MAXSI, 1 << (ty.bits() - 1)) } else { (arith::MAXUI, 0) };
    let raised = b.apply_with(max, counter.limit, least + span);
    b.apply_with(arith::SUBI, raised, span)
}
