//! Makes a loop leave from its top, where what it gives would otherwise be computed on the way to its one exit.
//!
//! Mesa 22's CPU drivers keep computing such a value for the invocations that have left, and so overwrite it. They do
//! keep a loop's own variables. So each exit becomes a `continue` that carries the results, with a flag to leave.

use crate::analysis::effects::Memories;
use aclspv_dialects::scf;
use aclspv_ir::{Body, Builder, Context, Op, PassDef, Run, Type, Value, Values};

pub const PASS: PassDef = PassDef::new(
    "close-loops",
    "Carries what a loop's last round computes out through its variables, which Mesa 22 needs to keep it.",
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
    let block = body.arm(repeat, 0);
    let variables = Values::from(body.arguments(block));
    let types: Vec<Type> = std::iter::once(Type::BOOL).chain(body.types(body.results(repeat))).collect();
    // Zeros, since a driver drops the phi of a value and an undefined one.
    let goes_on: Values = types.iter().map(|&ty| body.constant(ty, 0)).collect();
    for source in scf::continues(body, repeat).chain([repeat]).collect::<Vec<_>>() {
        body.append_operands(source, &goes_on);
    }
    let leaves = body.constant(Type::BOOL, 1);
    for exit in scf::exits(body, repeat).collect::<Vec<_>>() {
        body.set_operands(exit, &[&variables[..], &[leaves], body.operands(exit)].concat());
        body.set_def(exit, cx.def(scf::CONTINUE));
    }
    let added: Vec<Value> = types.iter().map(|&ty| body.add_argument(block, ty)).collect();
    let (top, loc) = (body.start_of(block), body.loc(repeat));
    scf::jump_if(&mut Builder::new(cx, body, top, loc), (added[0], true), scf::EXIT, &[block], &added[1..]);
}
