//! Brings a function to its plainest form: folds operations, simplifies control flow and erases what is left unused.
//! Invariant: no convergent operation changes the set of invocations that reach it.
//!
//! ```text
//! %y = arith.addi %x, 0    =>   %r = arith.select %c, %x, 1
//! %r = scf.if %c : i32 {
//!   scf.exit %y
//! } else { scf.exit 1 }
//! ```

mod constants;
mod control;
mod guards;

use super::dce;
use crate::define::function_pass;
use aclspv_plugin::dialects::{mem, scf};
use aclspv_plugin::{Block, Body, Builder, Context, Module, Op, PassDef, rewrite};

/// A sweep goes forwards, so another is needed only for what a loop carries back or dead code hid.
const MAX_SWEEPS: usize = 6;

pub const PASS: PassDef = function_pass(
    "canonicalize",
    "Folds constants and identities, simplifies control flow, and turns small branches into selects.",
    |pass, body, around| {
        canonicalize(pass.cx, body, around.module);
        Ok(())
    },
)
.needs_gone(&["cf"]);

pub fn canonicalize(cx: &mut Context, body: &mut Body, module: &Module) {
    for _ in 0..MAX_SWEEPS {
        let mut sweep = Sweep { cx, body, module, needs_another: false };
        sweep.block(sweep.body.entry());
        let needs_another = sweep.needs_another;
        dce::erase_unused(body);
        if !needs_another {
            break;
        }
    }
}

struct Sweep<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    module: &'a Module,
    needs_another: bool,
}

impl Sweep<'_> {
    fn block(&mut self, block: Block) {
        let mut next = self.body.first(block);
        while let Some(op) = next {
            next = self.body.next(op);
            if self.body.is_construct(op) {
                self.construct(op);
                next = next.filter(|&next| !self.body.is_erased(next));
            } else if self.body.kind(op) == mem::LOAD {
                constants::fold_load(&mut Builder::before(self.cx, self.body, op), op, self.module);
            } else if !rewrite::fold(self.body, op) {
                self.needs_another |= rewrite::canonicalize(self.cx, self.body, op);
            }
        }
    }

    fn construct(&mut self, op: Op) {
        control::choose_known_arm(&mut Builder::before(self.cx, self.body, op), op);
        control::drop_constant_loop_variables(self.body, op);
        for arm in 0..self.body.regions(op).len() {
            let block = self.body.arm(op, arm);
            self.block(block);
            self.needs_another |= guards::nest_early_exits(&mut Builder::before(self.cx, self.body, op), block);
        }
        let b = &mut Builder::before(self.cx, self.body, op);
        self.needs_another |=
            control::drop_constant_loop_variables(b.body, op) | control::dissolve_single_iteration(b, op);
        control::drop_constant_results(b.body, op);
        match b.body.kind(op) {
            scf::SCOPE if scf::splice(b.body, op) => {}
            scf::IF if control::convert_to_selects(b, op) => {}
            _ if scf::exits(b.body, op).next().is_none() => control::cut_off_after(b, op),
            scf::IF => guards::flatten_guard(b.body, op),
            _ => self.needs_another |= rewrite::canonicalize(b.cx, b.body, op),
        }
    }
}
