//! Brings a function to its plainest form: folds operations, simplifies control flow and erases what is left unused.
//! Invariant: no convergent operation changes the set of invocations that reach it.

mod constants;
mod control;
mod guards;

use super::dce;
use aclspv_dialects::{arith, mem, scf};
use aclspv_ir::{Block, Body, Builder, Context, Module, Op, PassDef, Proposal, Run, Traits, Values, eval};

/// A sweep goes forwards, so another is needed only for what a loop carries back or dead code hid.
const MAX_SWEEPS: usize = 6;

pub const PASS: PassDef = PassDef::new(
    "canonicalize",
    "Folds constants and identities, simplifies control flow, and turns small branches into selects.",
    Run::Function(|pass, body, around| {
        canonicalize(pass.cx, body, around.module);
        Ok(())
    }),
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

/// Replaces an operation by what it folds to, if anything.
pub fn fold(body: &mut Body, op: Op) -> bool {
    let (def, &[result]) = (body.def(op), body.results(op)) else { return false };
    if def.eval.is_none() && def.fold.is_none() {
        return false;
    }
    let mut operands = Values::from(body.operands(op));
    if def.is(Traits::COMMUTATIVE) && operands.len() >= 2 && body.as_constant(operands[0]).is_some() {
        operands.swap(0, 1);
        body.set_operands(op, &operands);
    }
    let attrs = body.attrs(op).clone();
    let folded = eval::fold(body, def, Proposal::new(&operands, body.ty(result), &attrs));
    folded.map(|value| body.replace(op, &[value])).is_some()
}

/// Cutting an integer and widening it again is a mask, which needs no narrow type.
fn mask_for_round_trip(b: &mut Builder, widening: Op) {
    let [narrow] = b.body.first_operands(widening);
    let wide = b.body.defined_by(narrow, arith::TRUNCI).map(|cut| b.body.first_operands(cut));
    if let Some([wide]) = wide.filter(|&[wide]| b.ty(wide) == b.ty(b.body.result(widening))) {
        let masked = b.apply_with(arith::ANDI, wide, b.ty(narrow).mask());
        b.body.replace(widening, &[masked]);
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
            } else if !fold(self.body, op) && self.body.kind(op) == arith::EXTUI {
                mask_for_round_trip(&mut Builder::before(self.cx, self.body, op), op);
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
        self.needs_another |= control::drop_constant_loop_variables(b.body, op) | control::dissolve_single_round(b, op);
        control::drop_constant_results(b.body, op);
        match b.body.kind(op) {
            scf::SCOPE if scf::splice(b.body, op) => {}
            scf::IF if control::convert_to_selects(b, op) => {}
            _ if scf::exits(b.body, op).next().is_none() => control::cut_off_after(b, op),
            scf::IF => guards::flatten_guard(b.body, op),
            _ => {}
        }
    }
}
