//! Assignments, compound assignments, `++` and `--`.

use super::{Checked, Checker};
use crate::program::{BinaryOp, Expr, Kind};
use crate::syntax::tree::UnaryOp;
use crate::types::{Space, Type};
use aclspv_common::{Diagnostic, Loc};

impl Checker<'_> {
    pub(super) fn assign(&mut self, op: Option<BinaryOp>, target: Expr, mut value: Expr, loc: Loc) -> Checked<Expr> {
        self.ensure_writable(&target, loc)?;
        let ty = target.ty;
        if let Some(op) = op {
            if ty.is_matrix() || self.program.types.as_column_matrix(ty).is_some() {
                return self.update_matrix(op, target, value, loc);
            }
            let is_narrow_field = matches!(target.kind, Kind::Member { bits: Some(bits), .. } if bits.width < 32);
            let current = Expr::new(Kind::Current, ty, loc).converted(if is_narrow_field { Type::INT } else { ty });
            value = self.binary(op, current, value, loc)?;
        }
        let (target, value) = (Box::new(target), Box::new(self.assignable(value, ty)?));
        Ok(Expr::new(Kind::Assign { target, value, gives_old: false }, ty, loc))
    }

    /// `++` and `--`.
    pub(super) fn step(&mut self, op: UnaryOp, target: Expr, is_postfix: bool, loc: Loc) -> Checked<Expr> {
        let one = match target.ty {
            Type::Vector(element, _) if element.is_integer() => Expr::constant(target.ty, 1, loc),
            Type::Scalar(_) | Type::Pointer(_) => Expr::constant(Type::INT, 1, loc),
            ty => {
                let message = format!("'++' and '--' do not apply to '{}'", self.spell(ty));
                return self.fail("invalid-operands", loc, message);
            }
        };
        let op = if op == UnaryOp::Increment { BinaryOp::Add } else { BinaryOp::Subtract };
        let mut assignment = self.assign(Some(op), target, one, loc)?;
        if let Kind::Assign { gives_old, .. } = &mut assignment.kind {
            *gives_old = is_postfix;
        }
        Ok(assignment)
    }

    fn ensure_writable(&mut self, target: &Expr, loc: Loc) -> Checked<()> {
        let (code, fault) = match (&target.kind, target.ty) {
            _ if !target.is_place() => ("not-a-place", "this is only a value, so it cannot be assigned to".into()),
            (_, Type::Array(_) | Type::Function(_) | Type::Void | Type::Image(_) | Type::Sampler | Type::Atomic(_)) => {
                ("not-a-place", format!("'{}' cannot be assigned to", self.spell(target.ty)))
            }
            _ if target.qualifiers.space == Space::Constant => {
                ("read-only", "cannot write to __constant memory".into())
            }
            _ if target.qualifiers.is_const => ("read-only", "cannot write to something that is 'const'".into()),
            (_, Type::Record(id)) if self.program.types[id].contents.has_const_member => {
                ("read-only", format!("'{}' has a 'const' member", self.spell(target.ty)))
            }
            (Kind::Swizzle(_, picks), _) if (1..picks.len()).any(|at| picks[..at].contains(&picks[at])) => {
                ("invalid-vector", "this assigns to one component twice".into())
            }
            _ => return Ok(()),
        };
        let error = Diagnostic::error(code, loc, fault);
        Err(self.report(match target.kind {
            Kind::Variable(id) => error.note(self.program[id].loc, "it is declared here"),
            _ => error,
        }))
    }
}
