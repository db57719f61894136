//! Binary operators and `?:`, on scalars and vectors.

use super::{Checked, Checker, Reported};
use crate::program::{BinaryOp, Expr, Kind, Store};
use crate::syntax::tree::{self, ExprKind};
use crate::types::{Scalar, Space, Type};
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Quirk};

/// What comparing two values of this type gives: an `int`, or a mask as wide as each lane.
pub fn comparison_type(ty: Type) -> Type {
    if let Type::Vector(element, lanes) = ty { Type::Vector(element.signed(), lanes) } else { Type::INT }
}

pub fn binary_node(op: BinaryOp, operands: [Expr; 2], ty: Type, loc: Loc) -> Expr {
    Expr::new(Kind::Binary(op, Box::new(operands)), ty, loc).folded()
}

pub fn negated(value: Expr) -> Expr {
    let ty = value.ty;
    value.wrapped(Kind::Negate, ty).folded()
}

/// Makes a multiply-add of `a * b + c`, `c - a * b` and the like. Any other sum or difference stays as it is.
fn contracted(op: BinaryOp, [left, right]: [Expr; 2], loc: Loc) -> Expr {
    let signed = |value| if op == BinaryOp::Subtract { negated(value) } else { value };
    let ty = left.ty;
    let operands = match (left, right) {
        (Expr { kind: Kind::Binary(BinaryOp::Multiply, factors), .. }, addend) => {
            let [first, second] = *factors;
            [first, second, signed(addend)]
        }
        (addend, Expr { kind: Kind::Binary(BinaryOp::Multiply, factors), .. }) => {
            let [first, second] = *factors;
            [signed(first), second, addend]
        }
        (left, right) => return binary_node(op, [left, right], ty, loc),
    };
    Expr::new(Kind::MultiplyAdd(Box::new(operands)), ty, loc)
}

impl Checker<'_> {
    pub(super) fn binary_expr(
        &mut self,
        op: BinaryOp,
        left: &tree::Expr,
        right: &tree::Expr,
        loc: Loc,
    ) -> Checked<Expr> {
        let is_ordering = |op: BinaryOp| op.precedence() == BinaryOp::Less.precedence();
        if matches!(left.kind, ExprKind::Binary(inner, ..) if is_ordering(inner) && is_ordering(op)) {
            let message = "this compares the 0 or 1 of the comparison before it; is '&&' meant?";
            self.warn("chained-comparison", loc, message);
        }
        let (left, right) = (self.value(left), self.value(right));
        self.binary(op, left?, right?, loc)
    }

    pub(super) fn binary(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
        use BinaryOp::*;
        let types = [left.ty, right.ty];
        let are_integers = types.iter().all(|ty| ty.element().is_some_and(Scalar::is_integer));
        match op {
            And | Or => return self.logical(op, left, right, loc),
            _ if left.ty.is_matrix() || right.ty.is_matrix() => return self.matrix_binary(op, left, right, loc),
            _ if left.ty.is_pointer() || right.ty.is_pointer() => return self.pointer_binary(op, left, right, loc),
            _ if types.iter().any(|&ty| self.program.types.as_column_matrix(ty).is_some()) => {
                return self.column_matrix_binary(op, [left, right], loc);
            }
            Remainder | ShiftLeft | ShiftRight | BitAnd | BitXor | BitOr if !are_integers => {
                return Err(self.misfit(op.spelling(), types, loc));
            }
            ShiftLeft | ShiftRight => return self.shift(op, left, right, loc),
            _ => {}
        }
        let operands = self.arithmetic(op.spelling(), [left, right], loc)?;
        let ty = operands[0].ty;
        let is_float = ty.element().is_some_and(Scalar::is_float);
        self.function.definition.is_precise |=
            is_float && (self.context.is_precise || self.context.is_under_float_control);
        if matches!(op, Divide | Remainder) && operands[1].as_integer() == Some(0) {
            self.warn("division-by-zero", loc, "this divides by zero");
        }
        Ok(match op {
            _ if op.is_comparison() => binary_node(op, operands, Type::with_lanes(Scalar::Bool, ty.lanes()), loc)
                .converted(comparison_type(ty)),
            Add | Subtract if is_float && self.context.contracts => contracted(op, operands, loc),
            Divide if self.must_round_division(&operands) => {
                return self.call_builtin("__builtin_divide", operands.into(), loc);
            }
            _ => binary_node(op, operands, ty, loc),
        })
    }

    /// Whether a division needs the library's correctly rounded version. A division of constants is folded instead.
    fn must_round_division(&self, operands: &[Expr; 2]) -> bool {
        let (float, profile) = (self.options.float, &self.options.profile);
        let is_due = match operands[0].ty.element() {
            Some(Scalar::Float) => float.correctly_rounded_divide_sqrt,
            Some(Scalar::Double) => {
                profile.has_quirk(Quirk::InexactDoubleDivision) && profile.api != Api::Host && !float.unsafe_math
            }
            _ => false,
        };
        is_due && !self.context.is_library && operands.iter().any(|operand| operand.lanes().is_none())
    }

    pub(super) fn misfit(&mut self, operator: &str, types: [Type; 2], loc: Loc) -> Reported {
        let [left, right] = types.map(|ty| self.spell(ty));
        self.error("invalid-operands", loc, format!("'{operator}' does not apply to '{left}' and '{right}'"))
    }

    /// The usual arithmetic conversions. A scalar joins a vector, unless that could lose some of its value.
    fn arithmetic(&mut self, operator: &str, operands: [Expr; 2], loc: Loc) -> Checked<[Expr; 2]> {
        let types = [operands[0].ty, operands[1].ty];
        let ty = match types {
            [Type::Scalar(left), Type::Scalar(right)] => Type::Scalar(left.common(right)),
            [Type::Vector(..), right] if types[0] == right => right,
            [vector @ Type::Vector(element, _), Type::Scalar(scalar)]
            | [Type::Scalar(scalar), vector @ Type::Vector(element, _)] => {
                let is_constant = operands.iter().any(|operand| !operand.ty.is_vector() && operand.lanes().is_some());
                let is_tolerated = (is_constant || self.context.is_library) && scalar.is_float() == element.is_float();
                if scalar > element && !is_tolerated {
                    let message =
                        format!("'{}' has a higher rank than the elements of '{}'", scalar.name(), self.spell(vector));
                    let error = Diagnostic::error("invalid-operands", loc, message);
                    return Err(self.report(error.help(format!("cast it to '{}'", element.name()))));
                }
                vector
            }
            _ => return Err(self.misfit(operator, types, loc)),
        };
        Ok(operands.map(|operand| widened(operand, ty)))
    }

    fn shift(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
        let ty = match left.ty {
            _ if right.ty.is_vector() && right.ty.lanes() != left.ty.lanes() => {
                return Err(self.misfit(op.spelling(), [left.ty, right.ty], loc));
            }
            Type::Scalar(scalar) => Type::Scalar(scalar.promoted()),
            vector => vector,
        };
        Ok(binary_node(op, [left.converted(ty), widened(right, ty)], ty, loc))
    }

    /// On vectors there is no short circuit.
    fn logical(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
        let (op, [left, right]) = if left.ty.is_vector() || right.ty.is_vector() {
            let bitwise = if op == BinaryOp::And { BinaryOp::BitAnd } else { BinaryOp::BitOr };
            (bitwise, self.arithmetic(op.spelling(), [left, right], loc)?)
        } else {
            (op, [left, right])
        };
        let result = comparison_type(left.ty);
        let operands = [self.truth(left)?, self.truth(right)?];
        let ty = operands[0].ty;
        Ok(binary_node(op, operands, ty, loc).converted(result))
    }

    pub(super) fn conditional(
        &mut self,
        condition: &tree::Expr,
        yes: Option<&tree::Expr>,
        no: &tree::Expr,
        loc: Loc,
    ) -> Checked<Expr> {
        let (condition, yes, no) = (self.value(condition), yes.map(|yes| self.value(yes)), self.value(no));
        let [condition, yes] = match yes {
            Some(yes) => [condition?, yes?],
            None => self.evaluated_once(condition?),
        };
        let arms = self.common_arms([yes, no?], condition.ty, loc)?;
        let condition = match condition.ty {
            Type::Vector(element, _)
                if element.is_integer() && comparison_type(arms[0].ty) == comparison_type(condition.ty) =>
            {
                self.sign_bits(condition)
            }
            Type::Vector(..) => {
                let message = format!(
                    "'{}' cannot choose between values of '{}'",
                    self.spell(condition.ty),
                    self.spell(arms[0].ty)
                );
                return self.fail("invalid-operands", condition.loc, message);
            }
            _ => self.truth(condition)?,
        };
        let (ty, [yes, no]) = (arms[0].ty, arms);
        Ok(Expr::new(Kind::Conditional(Box::new([condition, yes, no])), ty, loc).folded())
    }

    /// Two expressions for a value: one that evaluates it, and one that gives it again afterwards.
    pub(super) fn evaluated_once(&mut self, value: Expr) -> [Expr; 2] {
        if value.is_simple() {
            return [value.clone(), value];
        }
        let (object, loc) = (value.ty.in_space(Space::Private), value.loc);
        let id = self.automatic(None, object, loc);
        let places = [Kind::Literal(id, vec![Store { offset: 0, bits: None, value }]), Kind::Variable(id)];
        places.map(|place| Expr::place(place, object, loc).wrapped(Kind::Load, object.ty))
    }

    /// A vector as the condition of `?:` chooses by the top bit of each lane.
    fn sign_bits(&self, mask: Expr) -> Expr {
        let (signed, truths, loc) = (comparison_type(mask.ty), Type::Vector(Scalar::Bool, mask.ty.lanes()), mask.loc);
        match mask.kind {
            Kind::Convert(comparison) if comparison.ty == truths => *comparison,
            _ => binary_node(BinaryOp::Less, [mask.converted(signed), Expr::constant(signed, 0, loc)], truths, loc),
        }
    }

    /// Converts the two arms of `?:` to one type.
    fn common_arms(&mut self, arms: [Expr; 2], condition: Type, loc: Loc) -> Checked<[Expr; 2]> {
        match [arms[0].ty, arms[1].ty] {
            [Type::Scalar(yes), Type::Scalar(no)] if condition.is_vector() => {
                Ok(arms.map(|arm| widened(arm, Type::Vector(yes.max(no), condition.lanes()))))
            }
            [Type::Void, _] | [_, Type::Void] => Ok(arms.map(|arm| arm.converted(Type::Void))),
            [Type::Pointer(_), _] | [_, Type::Pointer(_)] => self.common_pointers("?:", arms, loc),
            [yes, no] if yes == no && yes.element().is_none() => Ok(arms),
            _ => self.arithmetic("?:", arms, loc),
        }
    }
}

/// Converts an operand. Unlike a cast, this takes `true` into a vector as 1.
fn widened(operand: Expr, ty: Type) -> Expr {
    let lane = Type::with_lanes(ty.element().unwrap_or(Scalar::Int), operand.ty.lanes());
    operand.converted(lane).converted(ty)
}
