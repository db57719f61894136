//! Arithmetic on pointers, and comparisons of them.

use super::conversions::encloses;
use super::operators::{binary_node, negated};
use super::{Checked, Checker};
use crate::program::{BinaryOp, Expr, Kind};
use crate::types::{Scalar, Space, Type};
use aclspv_common::Loc;

impl Checker<'_> {
    pub(super) fn pointer_binary(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
        let types = [left.ty, right.ty];
        match op {
            BinaryOp::Add if left.ty.is_integer() => self.offset(right, left, false, loc),
            BinaryOp::Add | BinaryOp::Subtract if right.ty.is_integer() => {
                self.offset(left, right, op == BinaryOp::Subtract, loc)
            }
            BinaryOp::Subtract if let [Some(first), Some(second)] = types.map(|ty| self.program.types.pointee(ty)) => {
                if !self.is_compatible(first.ty, second.ty) {
                    return Err(self.misfit("-", types, loc));
                }
                let operands = self.common_pointers("-", [left, right], loc)?;
                let ptrdiff_t = Type::Scalar(self.program.types.size_t.signed());
                Ok(Expr::new(Kind::Difference(Box::new(operands)), ptrdiff_t, loc))
            }
            _ if op.is_comparison() => {
                let operands = self.common_pointers(op.spelling(), [left, right], loc)?;
                Ok(binary_node(op, operands, Type::BOOL, loc).converted(Type::INT))
            }
            _ => Err(self.misfit(op.spelling(), types, loc)),
        }
    }

    fn offset(&mut self, pointer: Expr, index: Expr, is_backwards: bool, loc: Loc) -> Checked<Expr> {
        let (ty, types) = (pointer.ty, &self.program.types);
        let is_int = matches!(index.ty, Type::Scalar(scalar) if scalar <= Scalar::Int) && !is_backwards;
        let index = index.converted(if is_int { Type::INT } else { Type::Scalar(types.size_t.signed()) });
        if let Some(pointee) = types.pointee(ty).filter(|pointee| pointee.ty != Type::Void) {
            self.ensure_complete(pointee.ty, loc, "what a moving pointer points to")?;
        }
        Ok(Expr::new(Kind::Offset(Box::new([pointer, if is_backwards { negated(index) } else { index }])), ty, loc))
    }

    /// Gives one type to two pointers, or to a pointer and an integer.
    pub(super) fn common_pointers(&mut self, operator: &str, operands: [Expr; 2], loc: Loc) -> Checked<[Expr; 2]> {
        let types = [operands[0].ty, operands[1].ty];
        let is_null = |at: usize| operands[at].is_null() && (types[at].is_integer() || self.points_to_void(types[at]));
        let ty = match types.map(|ty| self.program.types.pointee(ty)) {
            [Some(_), _] if is_null(1) => types[0],
            [_, Some(_)] if is_null(0) => types[1],
            [Some(mut common), Some(other)] => {
                let (first, second) = (common.qualifiers, other.qualifiers);
                let spaces = [first.space, second.space];
                let meet_in_generic = (self.context.has_generic_pointers || spaces.contains(&Space::Generic))
                    && spaces.iter().all(|&space| encloses(Space::Generic, space));
                if first.space != second.space && !meet_in_generic {
                    return Err(self.changes_space(types[1], types[0], loc));
                }
                if !self.is_compatible(common.ty, other.ty) {
                    if common.ty != Type::Void && other.ty != Type::Void {
                        let [left, right] = types.map(|ty| self.spell(ty));
                        let message = format!("'{left}' and '{right}' point to different types");
                        self.warn("incompatible-pointers", loc, message);
                    }
                    common.ty = Type::Void;
                }
                common.qualifiers.space = if first.space == second.space { first.space } else { Space::Generic };
                common.qualifiers.is_const |= second.is_const;
                common.qualifiers.is_volatile |= second.is_volatile;
                common.qualifiers.align = first.align.into_iter().chain(second.align).min();
                self.pointer_to(common)
            }
            _ if types.iter().any(|ty| ty.is_integer()) => {
                self.warn("integer-pointer", loc, "this mixes a pointer with an integer");
                if types[0].is_integer() { types[1] } else { types[0] }
            }
            _ => return Err(self.misfit(operator, types, loc)),
        };
        Ok(operands.map(|operand| operand.converted(ty)))
    }
}
