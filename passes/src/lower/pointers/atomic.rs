//! Atomics on lowered pointers: native where the view is the atomic's own type, plain where no one else can look,
//! and a loop of compare-and-exchange where the view is wider, or holds a float's bits.
//!
//! ```text
//! %old = mem.atomic_addf %p, %x   =>   %old = scf.loop (mem.atomic_load %p) { ^again(%seen):
//!                                        %found = mem.atomic_compare_exchange %p, %seen, %seen + %x
//!                                        scf.if (%found == %seen) { scf.exit ^again(%seen) }
//!                                        scf.continue %found
//!                                      }
//! ```

use super::access::{Memory, Piece};
use super::position::Pointer;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Feature, Loc};
use aclspv_dialects::{arith, math, mem, scf};
use aclspv_ir::{Attrs, Builder, Op, Value, Values};

impl Memory<'_> {
    /// Gives what stands for the results of `op`.
    pub fn atomic(self, b: &mut Builder, op: Op, pointer: &Pointer) -> Result<Values> {
        let (kind, ty) = (b.body.kind(op), mem::access_type(b.body, op));
        let roots = if kind == mem::ATOMIC_LOAD { pointer.roots.objects().into() } else { self.writable(pointer) };
        let at = pointer.at.promised(ty.size());
        let piece = |root| self.piece(root, at, ty, ty.size());
        let mut contended = roots.iter().copied().filter(|&root| self.roots[root].is_contended()).peekable();
        if ty.is_int() && ty.bits() == 64 && contended.peek().is_some() {
            self.require_wide_atomics(b.loc)?;
        }
        if contended.any(|root| piece(root).ty.size() != ty.size()) {
            let message = format!("this atomic cannot reach its {} bytes at once: they are not aligned", ty.size());
            return Err(Diagnostic::error("misaligned-atomic", b.loc, message));
        }
        let results = b.body.types(b.body.results(op));
        Ok(pointer.dispatch(b, &roots, &results, &mut |b, root| {
            let before = if !self.roots[root].is_contended() {
                let before = self.load_from(b, root, at, ty, 0);
                if kind != mem::ATOMIC_LOAD {
                    let after = updated(b, op, before);
                    self.store_to(b, root, at, after);
                }
                before
            } else if piece(root).cell() == ty {
                let mut operands = Values::from(b.body.operands(op));
                operands[0] = self.locate(b, piece(root));
                let native = b.create(kind, &operands, &results, b.body.attrs(op).clone());
                return b.body.results(native).into();
            } else {
                self.exchange_until_done(b, op, piece(root))
            };
            Values::from_elem(before, results.len())
        }))
    }

    fn require_wide_atomics(self, loc: Loc) -> Result<()> {
        let missing = [Feature::Int64Atomics, Feature::Int64].into_iter().find(|&feature| !self.profile.has(feature));
        let Some(feature) = missing else { return Ok(()) };
        let (feature, profile) = (feature.name(), &self.profile.name);
        let message = format!("this needs the feature '{feature}', which the profile '{profile}' lacks");
        Err(Diagnostic::error("missing-feature", loc, message))
    }

    /// Builds the loop of compare-and-exchange, and gives the value that it replaced.
    fn exchange_until_done(self, b: &mut Builder, op: Op, piece: Piece) -> Value {
        let (cell, ty) = (self.locate(b, piece), mem::access_type(b.body, op));
        let first = b.value(mem::ATOMIC_LOAD, &[cell], piece.cell(), Attrs::NONE);
        let (repeat, block) = scf::repeat(b, &[first], &[ty]);
        let b = &mut b.inside(block);
        let expected = b.body.arguments(block)[0];
        let before = piece.extract(b, expected);
        let before = b.convert(arith::BITCAST, before, ty);
        let after = updated(b, op, before);
        let after = b.convert(arith::BITCAST, after, piece.ty);
        let wanted = if piece.ty == piece.cell() { after } else { piece.insert(b, expected, after) };
        let found = b.apply(mem::ATOMIC_COMPARE_EXCHANGE, &[cell, expected, wanted]);
        let is_done = b.apply(arith::EQ, &[found, expected]);
        scf::jump_if(b, (is_done, true), scf::EXIT, &[block], &[before]);
        b.jump(scf::CONTINUE, &[found], &[block]);
        b.body.result(repeat)
    }
}

/// What the atomic `op` leaves where it found `before`.
fn updated(b: &mut Builder, op: Op, before: Value) -> Value {
    let operands = Values::from(b.body.operands(op));
    let combine = match b.body.kind(op) {
        mem::ATOMIC_LOAD => return before,
        mem::ATOMIC_COMPARE_EXCHANGE => {
            let is_expected = b.apply(arith::EQ, &[before, operands[1]]);
            return b.apply(arith::SELECT, &[is_expected, operands[2], before]);
        }
        mem::ATOMIC_ADD => arith::ADDI,
        mem::ATOMIC_SUB => arith::SUBI,
        mem::ATOMIC_AND => arith::ANDI,
        mem::ATOMIC_OR => arith::ORI,
        mem::ATOMIC_XOR => arith::XORI,
        mem::ATOMIC_MINSI => arith::MINSI,
        mem::ATOMIC_MINUI => arith::MINUI,
        mem::ATOMIC_MAXSI => arith::MAXSI,
        mem::ATOMIC_MAXUI => arith::MAXUI,
        mem::ATOMIC_ADDF => arith::ADDF,
        mem::ATOMIC_MINF => math::MINF,
        mem::ATOMIC_MAXF => math::MAXF,
        _ => return operands[1],
    };
    b.apply(combine, &[before, operands[1]])
}
