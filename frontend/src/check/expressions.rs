//! Expressions by their kind: names, unary operators, casts and queries here, and the rest by way of other files.

use super::references::Target;
use super::scope::Entity;
use super::{Checked, Checker, Reported};
use crate::builtins;
use crate::program::{BinaryOp, Expr, Kind};
use crate::syntax::tree::{self, ExprKind, Name, Query, Suffix, TypeName, UnaryOp};
use crate::types::{Length, Qualified, Scalar, Type, predefined_constant};
use aclspv_common::{Diagnostic, Loc};

impl Checker<'_> {
    /// Checks an expression, and reads it if it is a place.
    pub(super) fn value(&mut self, expr: &tree::Expr) -> Checked<Expr> {
        let value = self.expr(expr).and_then(|expr| self.load(expr))?;
        if value.lanes().is_none() {
            self.ensure_in_profile(value.ty, value.loc);
        }
        Ok(value)
    }

    /// Checks an expression. A place stays a place.
    pub(super) fn expr(&mut self, expr: &tree::Expr) -> Checked<Expr> {
        let loc = expr.loc;
        match &expr.kind {
            ExprKind::Name(symbol) => self.name(Name { symbol: *symbol, loc }),
            ExprKind::Constant(token) => self.constant(*token),
            ExprKind::String(tokens) => self.string(tokens),
            ExprKind::Parenthesized(inner) => self.expr(inner),
            ExprKind::Unary(op, operand) => self.unary(*op, operand, loc),
            ExprKind::TypeQuery(query, name) => self.type_name(name).and_then(|ty| self.query(*query, ty, loc)),
            ExprKind::Postfix(base, suffixes) => self.postfix(base, suffixes),
            ExprKind::Cast(name, operand) => self.cast_or_vector(name, operand, loc),
            ExprKind::CompoundLiteral(name, list) => {
                self.type_name(name).and_then(|ty| self.compound_literal(ty, list, loc))
            }
            ExprKind::Binary(op, left, right) => self.binary_expr(*op, left, right, loc),
            ExprKind::Assign(op, target, value) => {
                let (target, value) = (self.expr(target), self.value(value));
                self.assign(*op, target?, value?, loc)
            }
            ExprKind::Conditional(condition, yes, no) => self.conditional(condition, yes.as_deref(), no, loc),
            ExprKind::Comma(list) => {
                let values = self.values(list)?;
                let ty = values[values.len() - 1].ty;
                Ok(Expr::new(Kind::Sequence(values), ty, loc))
            }
            ExprKind::Statements(block) => self.statement_expression(*block, loc),
            ExprKind::Generic(selector, associations) => self.generic_selection(selector, associations),
            ExprKind::Foreign(foreign) => Err(self.refuse(*foreign, loc)),
        }
    }

    /// Checks them all, even after a fault.
    pub(super) fn values<'t>(&mut self, list: impl IntoIterator<Item = &'t tree::Expr>) -> Checked<Vec<Expr>> {
        list.into_iter().map(|expr| self.value(expr)).collect::<Vec<_>>().into_iter().collect()
    }

    /// Checks an expression of which only the type is wanted. The functions that it calls do not count as used.
    pub(super) fn unevaluated(&mut self, expr: &tree::Expr) -> Checked<Expr> {
        let callees = self.function.definition.callees.len();
        let checked = self.expr(expr);
        self.function.definition.callees.truncate(callees);
        checked
    }

    pub(super) fn integer_constant(&mut self, expr: &tree::Expr) -> Checked<i128> {
        let value = self.value(expr)?.as_integer();
        value.ok_or_else(|| self.error("not-constant", expr.loc, "this must be an integer constant"))
    }

    fn name(&mut self, name: Name) -> Checked<Expr> {
        let Some(binding) = self.scopes.name(name.symbol) else { return self.predefined(name) };
        match binding.meaning.clone() {
            Entity::Variable(id) if self.program[id].ty.ty != Type::Error => {
                self.refer(name, Target::Variable(id));
                Ok(Expr::place(Kind::Variable(id), self.program[id].ty, name.loc))
            }
            Entity::Enumerator(ty, bits) => {
                self.refer(name, Target::Enumerator(binding.loc, ty.value_of(bits)));
                Ok(Expr::constant(Type::Scalar(ty), bits, name.loc))
            }
            Entity::Functions(overloads) => {
                let id = overloads.iter().copied().find(|&id| self.runs_here(id)).unwrap_or(overloads[0]);
                self.use_function(name, id)?;
                Ok(Expr::new(Kind::Function(id), Type::Function(self.program[id].signature), name.loc))
            }
            Entity::Typedef(..) => {
                self.fail("syntax", name.loc, format!("'{}' is a type, not a value", &self.symbols[name.symbol]))
            }
            Entity::Variable(_) | Entity::Broken { .. } => Err(Reported),
        }
    }

    fn predefined(&mut self, name: Name) -> Checked<Expr> {
        let text = &self.symbols[name.symbol];
        match (predefined_constant(text), self.function.id) {
            (Some((ty, bits)), _) => Ok(Expr::constant(Type::Scalar(ty), bits, name.loc)),
            (_, Some(id)) if matches!(text, "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__") => {
                Ok(self.string_of(self.symbols[self.program[id].name].into(), name.loc))
            }
            _ if builtins::exists(text, self.caller()) => {
                self.fail("function-pointer", name.loc, format!("the built-in function '{text}' can only be called"))
            }
            _ => Err(self.undeclared(name, false)),
        }
    }

    pub(super) fn undeclared(&mut self, name: Name, is_called: bool) -> Reported {
        if self.excuses(name.symbol) {
            return Reported;
        }
        let text = &self.symbols[name.symbol];
        let library = is_called.then(builtins::names).into_iter().flatten();
        let known =
            library.map(|name| name as &str).chain(self.scopes.visible_names().map(|(name, _)| &self.symbols[name]));
        let error = Diagnostic::error("undeclared-identifier", name.loc, format!("'{text}' is not declared"))
            .suggest(text, known);
        // Once is enough, for the rest of the block.
        self.scopes.bind_name(name.symbol, Entity::Broken { is_type: false }, name.loc);
        self.report(error)
    }

    fn unary(&mut self, op: UnaryOp, operand: &tree::Expr, loc: Loc) -> Checked<Expr> {
        let result = match op {
            UnaryOp::Extension => return self.expr(operand),
            UnaryOp::Query(query) => {
                let operand = self.unevaluated(operand)?;
                if query == Query::Size {
                    self.ensure_no_bit_field(&operand, loc)?;
                }
                self.query(query, operand.object(), loc)?
            }
            UnaryOp::AddressOf => self.expr(operand).and_then(|place| self.address_of(place, loc))?,
            UnaryOp::Increment | UnaryOp::Decrement => {
                self.expr(operand).and_then(|target| self.step(op, target, false, loc))?
            }
            UnaryOp::Dereference => self.value(operand).and_then(|pointer| self.dereference(pointer, loc))?,
            _ => self.value(operand).and_then(|value| self.arithmetic_unary(op, value, loc))?,
        };
        Ok(Expr { loc, ..result })
    }

    fn ensure_no_bit_field(&mut self, place: &Expr, loc: Loc) -> Checked<()> {
        match place.kind {
            Kind::Member { bits: Some(_), .. } => self.fail("bit-field", loc, "a bit-field has no address or size"),
            _ => Ok(()),
        }
    }

    fn address_of(&mut self, place: Expr, loc: Loc) -> Checked<Expr> {
        self.ensure_no_bit_field(&place, loc)?;
        self.ensure_plain_data(place.ty, loc, "what a pointer points to", &[Type::Event])?;
        match place.kind {
            Kind::Swizzle(..) => self.fail("not-a-place", loc, "the components of a vector have no address"),
            _ if !place.is_place() && !matches!(place.kind, Kind::Function(_)) => {
                self.fail("not-a-place", loc, "this is only a value, so it has no address")
            }
            _ => {
                let object = place.object();
                Ok(self.address(place, object))
            }
        }
    }

    fn arithmetic_unary(&mut self, op: UnaryOp, value: Expr, loc: Loc) -> Checked<Expr> {
        let promoted = if let Type::Scalar(scalar) = value.ty { Type::Scalar(scalar.promoted()) } else { value.ty };
        match (op, value.ty.element()) {
            (UnaryOp::Not, _) => {
                let truth = self.truth(value)?;
                let ty = truth.ty;
                Ok(truth.wrapped(Kind::Not, ty).folded().converted(super::operators::comparison_type(promoted)))
            }
            (UnaryOp::Plus, _) if value.ty.is_matrix() => Ok(value),
            (UnaryOp::Negate, _) if value.ty.is_matrix() => {
                self.matrix_binary(BinaryOp::Multiply, value, Expr::constant(Type::INT, u64::MAX, loc), loc)
            }
            (UnaryOp::Plus | UnaryOp::Negate, _) if self.program.types.as_column_matrix(value.ty).is_some() => {
                let sign = Expr::constant(Type::INT, if op == UnaryOp::Plus { 1 } else { u64::MAX }, loc);
                self.binary(BinaryOp::Multiply, value, sign, loc)
            }
            (UnaryOp::Plus, Some(_)) => Ok(value.converted(promoted)),
            (UnaryOp::Negate, Some(_)) => Ok(value.converted(promoted).wrapped(Kind::Negate, promoted).folded()),
            (_, Some(scalar)) if scalar.is_integer() => {
                Ok(value.converted(promoted).wrapped(Kind::Not, promoted).folded())
            }
            _ => {
                let message = format!("this operator does not apply to '{}'", self.spell(value.ty));
                self.fail("invalid-operands", loc, message)
            }
        }
    }

    fn query(&mut self, query: Query, object: Qualified, loc: Loc) -> Checked<Expr> {
        let (ty, size_t) = (object.ty, self.size_t());
        let array = if let Type::Array(id) = ty { Some(self.program.types[id]) } else { None };
        match (query, array.map(|array| (array.length, array.element))) {
            (Query::VectorStep, _) if ty.element().is_some() => {
                Ok(Expr::constant(Type::INT, ty.lanes().next_power_of_two().into(), loc))
            }
            (Query::VectorStep, _) => self.fail("invalid-operands", loc, "'vec_step' takes a scalar or a vector"),
            (Query::Alignment, _) => Ok(Expr::constant(size_t, self.program.types.align_of(object).into(), loc)),
            (_, Some((Length::Variable, _))) if self.context.is_host => {
                self.fail("unsupported", loc, "'sizeof' a variable-length array is not supported")
            }
            (_, Some((Length::Variable, _))) => Err(self.misplaced_variable_length(loc)),
            (_, Some((Length::Specialized { id, default }, element))) => {
                let count = Expr::new(Kind::SpecConstant { id, default }, Type::Scalar(Scalar::UInt), loc);
                let element_size = Expr::constant(size_t, self.program.types.size_of(element), loc);
                self.binary(BinaryOp::Multiply, count, element_size, loc)
            }
            _ if ty == Type::Void => Ok(Expr::constant(size_t, 1, loc)),
            _ => {
                self.ensure_complete(ty, loc, "the operand of 'sizeof'")?;
                Ok(Expr::constant(size_t, self.program.types.size_of(ty), loc))
            }
        }
    }

    /// `(T)(a, b)` is a literal if `T` is a vector or a matrix, and otherwise a cast of a comma expression.
    fn cast_or_vector(&mut self, name: &TypeName, operand: &tree::Expr, loc: Loc) -> Checked<Expr> {
        let ty = self.type_name(name)?.ty;
        let (base, suffixes): (_, &[(Loc, Suffix)]) = match &operand.kind {
            ExprKind::Postfix(base, suffixes) => (&**base, suffixes),
            _ => (operand, &[]),
        };
        let matrix = self.program.types.as_column_matrix(ty);
        let mut parts = match &base.kind {
            ExprKind::Parenthesized(inner) if ty.is_vector() || matrix.is_some() => match &inner.kind {
                ExprKind::Comma(list) => self.values(list)?,
                _ => vec![self.value(inner)?],
            },
            _ => return self.value(operand).and_then(|value| self.cast(value, ty, loc)),
        };
        if let Some(matrix) = matrix {
            return self.column_matrix_literal(matrix, parts, loc).and_then(|matrix| self.suffixes(matrix, suffixes));
        }
        // In `(float2)(v).xy` where `v` is no `float2`, the suffix can only be meant for `v`.
        if matches!(&parts[..], [only] if only.ty != ty && !matches!(only.ty, Type::Scalar(_))) {
            let value = self.suffixes(parts.remove(0), suffixes).and_then(|expr| self.load(expr))?;
            return self.cast(value, ty, loc);
        }
        self.vector_literal(ty, parts, loc).and_then(|vector| self.suffixes(vector, suffixes))
    }

    fn generic_selection(
        &mut self,
        selector: &tree::Expr,
        associations: &[(Option<TypeName>, tree::Expr)],
    ) -> Checked<Expr> {
        let ty = self.unevaluated(selector).and_then(|selector| self.load(selector))?.ty;
        let (mut chosen, mut default) = (None, None);
        for (name, expr) in associations {
            let Some(name) = name else {
                default = Some(expr);
                continue;
            };
            if chosen.is_some() {
                self.skim_with(|this| _ = this.type_name(name));
            } else if self.type_name(name).map(|case| case == case.ty.into() && self.is_compatible(case.ty, ty))? {
                chosen = Some(self.expr(expr));
                continue;
            }
            // A case that is not chosen may make no sense for this type. It is only skimmed, for its syntax errors.
            self.skim_with(|this| _ = this.expr(expr));
        }
        match (chosen, default) {
            (Some(chosen), default) => {
                if let Some(expr) = default {
                    self.skim_with(|this| _ = this.expr(expr));
                }
                chosen
            }
            (None, Some(expr)) => self.expr(expr),
            (None, None) => {
                let message = format!("this '_Generic' has no case for '{}'", self.spell(ty));
                self.fail("invalid-operands", selector.loc, message)
            }
        }
    }
}
