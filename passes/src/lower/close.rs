//! Gives a second exit to a loop whose results are computed on the way to its only one, so that they meet in phis.
//!
//! Mesa 22's CPU drivers keep computing such a value for the invocations that have left, and so overwrite it, unless it
//! goes through a phi. The new exit is taken when an even number is odd. NVIDIA's compiler sees that, and Mesa does not.

use aclspv_analysis::effects::Memories;
use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Builder, Context, Op, PassDef, Run, Type, Values};

pub const PASS: PassDef = PassDef::new(
    "close-loops",
    "Adds an exit that is never taken to the loops whose last round computes a result, which Mesa 22 would lose.",
    Run::Function(|pass, body, _| {
        for op in body.walk() {
            if body.kind(op) == scf::LOOP && lets_a_value_out(body, op) {
                close(pass.cx, body, op);
                pass.count("loops closed", 1);
            }
        }
        Ok(())
    }),
)
.needs_gone(&["cf"]);

fn lets_a_value_out(body: &Body, repeat: Op) -> bool {
    let exits: Vec<Op> = scf::exits(body, repeat).collect();
    let is_inside = |value| body.defining_op(value).is_some_and(|op| body.ancestors(op).any(|outer| outer == repeat));
    // Where the exits give different values, those meet in a phi, which is safe too.
    let is_computed = |index| {
        let mut given = exits.iter().map(|&exit| body.operand(exit, index)).filter(|&value| !body.is_undef(value));
        given.next().is_some_and(|first| given.all(|other| other == first) && is_inside(first))
    };
    // The driver turns private memory into values as well.
    let assigns_before_leaving = || {
        let is_exit = |&op: &Op| body.kind(op) == scf::EXIT && scf::target(body, op) == repeat;
        let mut on_the_way = body.walk_inside(repeat).into_iter().take_while(|op| !is_exit(op));
        on_the_way.any(|op| Memories::changed_by(body, op).meets(Memories::PRIVATE))
    };
    !exits.is_empty() && ((0..body.results(repeat).len()).any(is_computed) || assigns_before_leaving())
}

fn close(cx: &mut Context, body: &mut Body, repeat: Op) {
    let (block, loc) = (body.arm(repeat, 0), body.loc(repeat));
    let (even, top) = (body.add_argument(block, Type::I32), body.start_of(block));
    let b = &mut Builder::new(cx, body, top, loc);
    let (zero, next) = (b.constant(Type::I32, 0), b.apply_with(arith::ADDI, even, 2));
    b.body.append_operands(repeat, &[zero]);
    for jump in scf::continues(b.body, repeat).collect::<Vec<_>>() {
        b.body.append_operands(jump, &[next]);
    }
    let lowest_bit = b.apply_with(arith::ANDI, even, 1);
    let is_odd = b.apply_with(arith::NE, lowest_bit, 0);
    // Zeros, since a driver drops the phi of a value and an undefined one.
    let results: Values = b.body.types(b.body.results(repeat)).into_iter().map(|ty| b.constant(ty, 0)).collect();
    scf::jump_if(b, (is_odd, true), scf::EXIT, &[block], &results);
}
