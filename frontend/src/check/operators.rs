//! Binary operators, assignments and `?:`, on scalars, vectors and pointers.

use super::conversions::encloses;
use super::{Checked, Checker, Reported};
use crate::program::{BinaryOp, Expr, Kind, Store};
use crate::syntax::tree::{self, ExprKind, UnaryOp};
use crate::types::{Scalar, Space, Type};
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Quirk};

/// What comparing two values of this type gives: an `int`, or a mask as wide as each lane.
pub fn comparison_type(ty: Type) -> Type {
    if let Type::Vector(element, lanes) = ty { Type::Vector(element.signed(), lanes) } else { Type::INT }
}

fn node(op: BinaryOp, operands: [Expr; 2], ty: Type, loc: Loc) -> Expr {
    Expr::new(Kind::Binary(op, Box::new(operands)), ty, loc).folded()
}

fn negated(value: Expr) -> Expr {
    let ty = value.ty;
    value.wrapped(Kind::Negate, ty).folded()
}

/// Joins a sum or difference with a product among its operands.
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
        (left, right) => return node(op, [left, right], ty, loc),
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
            self.warn(
                "chained-comparison",
                loc,
                "this compares the 0 or 1 of the comparison before it; is '&&' meant?",
            );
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
            _ if op.is_comparison() => {
                node(op, operands, Type::with_lanes(Scalar::Bool, ty.lanes()), loc).converted(comparison_type(ty))
            }
            Add | Subtract if is_float && self.context.contracts => contracted(op, operands, loc),
            Divide if self.must_round_division(&operands) => {
                return self.call_builtin("__builtin_divide", operands.into(), loc);
            }
            _ => node(op, operands, ty, loc),
        })
    }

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
                    return Err(self.report(
                        Diagnostic::error("invalid-operands", loc, message)
                            .help(format!("cast it to '{}'", element.name())),
                    ));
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
        Ok(node(op, [left.converted(ty), widened(right, ty)], ty, loc))
    }

    /// On vectors there is no short circuit.
    fn logical(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
        let (op, [left, right]) = match left.ty.is_vector() || right.ty.is_vector() {
            true => (
                if op == BinaryOp::And { BinaryOp::BitAnd } else { BinaryOp::BitOr },
                self.arithmetic(op.spelling(), [left, right], loc)?,
            ),
            false => (op, [left, right]),
        };
        let result = comparison_type(left.ty);
        let operands = [self.truth(left)?, self.truth(right)?];
        let ty = operands[0].ty;
        Ok(node(op, operands, ty, loc).converted(result))
    }

    fn pointer_binary(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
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
                Ok(Expr::new(
                    Kind::Difference(Box::new(operands)),
                    Type::Scalar(self.program.types.size_t.signed()),
                    loc,
                ))
            }
            _ if op.is_comparison() => {
                Ok(node(op, self.common_pointers(op.spelling(), [left, right], loc)?, Type::BOOL, loc)
                    .converted(Type::INT))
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
    fn common_pointers(&mut self, operator: &str, operands: [Expr; 2], loc: Loc) -> Checked<[Expr; 2]> {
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
                        self.warn(
                            "incompatible-pointers",
                            loc,
                            format!("'{left}' and '{right}' point to different types"),
                        );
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
                types[usize::from(types[0].is_integer())]
            }
            _ => return Err(self.misfit(operator, types, loc)),
        };
        Ok(operands.map(|operand| operand.converted(ty)))
    }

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
                return self.fail(
                    "invalid-operands",
                    loc,
                    format!("'++' and '--' do not apply to '{}'", self.spell(ty)),
                );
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

    fn sign_bits(&self, mask: Expr) -> Expr {
        let (signed, truths, loc) = (comparison_type(mask.ty), Type::Vector(Scalar::Bool, mask.ty.lanes()), mask.loc);
        match mask.kind {
            Kind::Convert(comparison) if comparison.ty == truths => *comparison,
            _ => node(BinaryOp::Less, [mask.converted(signed), Expr::constant(signed, 0, loc)], truths, loc),
        }
    }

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
