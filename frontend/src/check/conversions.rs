//! Conversions: from places to values, by assignment, and by casts.

use super::{Checked, Checker, Reported};
use crate::program::{Expr, Kind, Storage};
use crate::types::{Length, Qualified, Scalar, Space, Type};
use aclspv_common::{Diagnostic, Loc};

impl Expr {
    /// Converts to `to`. The caller has checked that this is allowed.
    pub(super) fn converted(self, to: Type) -> Expr {
        match self.kind {
            _ if self.ty == to => self,
            // A comparison gives an `int`. Where a `bool` is wanted, take the one that it was made from.
            Kind::Convert(truth) if truth.ty == to && to.element() == Some(Scalar::Bool) => *truth,
            _ => self.wrapped(Kind::Convert, to).folded(),
        }
    }

    pub(super) fn is_null(&self) -> bool {
        self.lanes() == Some(&[0]) && (self.ty.is_integer() || self.ty.is_pointer())
    }
}

/// Whether a pointer into `inner` is one into `outer` too.
pub fn encloses(outer: Space, inner: Space) -> bool {
    outer == inner || outer == Space::Generic && inner != Space::Constant
}

impl Checker<'_> {
    /// Reads a place. Arrays and functions become pointers.
    pub(super) fn load(&mut self, expr: Expr) -> Checked<Expr> {
        let (ty, loc) = (expr.ty, expr.loc);
        match (ty, expr.kind) {
            (Type::Error, _) => Err(Reported),
            (Type::Array(id), _) if matches!(self.program.types[id].element, Type::Image(_)) => {
                self.fail("invalid-operands", loc, "an array of textures can only be indexed, or passed to a function")
            }
            (Type::Array(id), kind) => {
                let element = Qualified { ty: self.program.types[id].element, qualifiers: expr.qualifiers };
                Ok(self.address(Expr { kind, ..expr }, element))
            }
            (Type::Function(_), kind) => Ok(self.address(Expr { kind, ..expr }, ty.into())),
            (Type::Void, Kind::Dereference(pointer)) => Ok(pointer.converted(Type::Void)),
            (_, Kind::Variable(id)) if let Some(known) = &self.program[id].known_value => {
                Ok(Expr { loc, ..known.clone() })
            }
            (_, Kind::Swizzle(vector, picks)) if picks.len() > 1 || !vector.is_place() || self.is_known(&vector) => {
                Ok(Expr::new(Kind::Swizzle(Box::new(self.load(*vector)?), picks), ty, loc).folded())
            }
            (_, Kind::Literal(_, mut stores)) if !ty.is_aggregate() && stores.len() == 1 => Ok(stores.remove(0).value),
            (_, kind) => self.read(Expr { kind, ..expr }),
        }
    }

    fn is_known(&self, place: &Expr) -> bool {
        matches!(place.kind, Kind::Variable(id) if self.program[id].known_value.is_some())
    }

    fn read(&mut self, expr: Expr) -> Checked<Expr> {
        let (ty, loc) = (expr.ty, expr.loc);
        match expr.kind {
            // As in gcc, a bit-field that `int` can hold is promoted to it.
            Kind::Member { bits: Some(bits), .. } if bits.width < 32 => {
                Ok(expr.wrapped(Kind::Load, ty).converted(Type::INT))
            }
            _ if !expr.is_place() && !matches!(expr.kind, Kind::Member { .. }) => Ok(expr),
            _ if let Some(constant) = self.constant_at(&expr) => Ok(constant),
            _ if matches!(ty, Type::Atomic(_)) => {
                self.fail("atomic-access", loc, "an atomic object can only be read by the atomic functions")
            }
            _ => self.ensure_complete(ty, loc, "a value").map(|()| expr.wrapped(Kind::Load, ty)),
        }
    }

    /// A pointer to `place`, seen as a `pointee`.
    pub(super) fn address(&mut self, place: Expr, mut pointee: Qualified) -> Expr {
        let ty = self.pointer_to(pointee);
        // `&*p` is `p`. But `m[i]` of a 2D array keeps its array type, so that the checks know the bounds of the row.
        let is_row = matches!(place.ty, Type::Array(_)) && pointee.ty != place.ty;
        let address = match place.kind {
            Kind::Dereference(pointer) if !is_row || pointer.lanes().is_some() => pointer.converted(ty),
            Kind::Function(_) => {
                self.function.definition.is_suspect = true;
                Expr { ty, ..place }
            }
            _ => place.wrapped(Kind::Address, ty),
        };
        pointee.qualifiers.space = Space::Generic;
        if self.context.is_host { address.converted(self.pointer_to(pointee)) } else { address }
    }

    /// A value as a `bool`, or a vector as one for each lane.
    pub(super) fn truth(&mut self, value: Expr) -> Checked<Expr> {
        match value.ty {
            Type::Scalar(_) | Type::Pointer(_) => Ok(value.converted(Type::BOOL)),
            Type::Vector(_, lanes) => Ok(value.converted(Type::Vector(Scalar::Bool, lanes))),
            ty => self.fail("invalid-operands", value.loc, format!("'{}' is neither true nor false", self.spell(ty))),
        }
    }

    /// Whether two types are the same, apart from array lengths that one leaves out, and `restrict` or alignment on pointees.
    pub(super) fn is_compatible(&self, left: Type, right: Type) -> bool {
        let types = &self.program.types;
        match (left, right) {
            _ if left == right => true,
            (Type::Pointer(left), Type::Pointer(right)) => {
                let [left, right] = [left, right].map(|id| types[id]);
                let plain = |object: Qualified| {
                    (object.qualifiers.space, object.qualifiers.is_const, object.qualifiers.is_volatile)
                };
                plain(left) == plain(right) && self.is_compatible(left.ty, right.ty)
            }
            (Type::Array(left), Type::Array(right)) => {
                let lengths = [types[left].length, types[right].length];
                (lengths[0] == lengths[1] || lengths.contains(&Length::Unknown))
                    && self.is_compatible(types[left].element, types[right].element)
            }
            (Type::Function(left), Type::Function(right)) => {
                let (left, right) = (&types[left], &types[right]);
                (left.is_variadic, left.parameters.len()) == (right.is_variadic, right.parameters.len())
                    && self.is_compatible(left.result, right.result)
                    && std::iter::zip(&left.parameters, &right.parameters).all(|(&a, &b)| self.is_compatible(a, b))
            }
            _ => false,
        }
    }

    /// Converts as an assignment, an argument or a `return` does.
    pub(super) fn assignable(&mut self, value: Expr, to: Type) -> Checked<Expr> {
        let (from, loc) = (value.ty, value.loc);
        match (from, to) {
            (_, Type::Error) => return Err(Reported),
            _ if from == to && to != Type::Void => {}
            (_, Type::Matrix(matrix)) => return self.matrix_from(value, matrix, false),
            (Type::Scalar(_), Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Atomic(scalar)) => {
                self.warn_of_changed_value(&value, scalar);
                return Ok(value.converted(Type::with_lanes(scalar, to.lanes())));
            }
            (Type::Pointer(_), Type::BOOL) => {}
            (_, Type::Sampler) if from.is_integer() => {}
            (_, Type::Event | Type::Pointer(_))
                if value.is_null() && (from.is_integer() || self.points_to_void(from)) => {}
            (Type::Pointer(_), Type::Pointer(_)) => return self.assignable_pointer(value, to),
            _ if from.is_pointer() && to.is_integer() || from.is_integer() && to.is_pointer() => {
                let message = format!("'{}' becomes '{}' without a cast", self.spell(from), self.spell(to));
                self.warn("integer-pointer", loc, message);
            }
            _ => return Err(self.inconvertible(from, to, loc)),
        }
        Ok(value.converted(to))
    }

    pub(super) fn points_to_void(&self, ty: Type) -> bool {
        self.program.types.pointee(ty).is_some_and(|pointee| pointee.ty == Type::Void)
    }

    fn inconvertible(&mut self, from: Type, to: Type, loc: Loc) -> Reported {
        let message = format!("cannot convert '{}' to '{}'", self.spell(from), self.spell(to));
        let error = Diagnostic::error("invalid-conversion", loc, message);
        let has_function = from.is_vector() && from.lanes() == to.lanes();
        self.report(if has_function { error.help(format!("convert_{}() does that", self.spell(to))) } else { error })
    }

    fn warn_of_changed_value(&mut self, value: &Expr, to: Scalar) {
        let is_lost = |&number: &i128| {
            to.is_integer() && to != Scalar::Bool && !to.signed().holds(number) && !to.unsigned().holds(number)
        };
        if let Some(number) = value.as_integer().filter(is_lost) {
            let message = format!("{number} becomes {} in '{}'", to.value_of(to.bits_of(number)), to.name());
            self.warn("constant-conversion", value.loc, message);
        }
    }

    fn assignable_pointer(&mut self, value: Expr, to: Type) -> Checked<Expr> {
        let (value, types) = (self.placed_string(value, to), &self.program.types);
        let (from, loc) = (value.ty, value.loc);
        let (Some(source), Some(target)) = (types.pointee(from), types.pointee(to)) else { return Ok(value) };
        let (has, keeps) = (source.qualifiers, target.qualifiers);
        let conversion = |this: &Self| format!("'{}' becomes '{}'", this.spell(from), this.spell(to));
        if !encloses(keeps.space, has.space) {
            return Err(self.changes_space(from, to, loc));
        } else if source.ty != Type::Void && target.ty != Type::Void && !self.is_compatible(source.ty, target.ty) {
            self.warn("incompatible-pointers", loc, conversion(self) + " without a cast");
        } else if has.is_const && !target.is_read_only() || has.is_volatile && !keeps.is_volatile {
            self.warn("discarded-qualifier", loc, conversion(self) + ", which drops a qualifier");
        }
        Ok(value.converted(to))
    }

    /// Moves a string literal to the address space that `to` points into. The device rules later check that it may be there.
    pub(super) fn placed_string(&mut self, value: Expr, to: Type) -> Expr {
        let literal = match &value.kind {
            Kind::Convert(inner) if value.ty.is_pointer() => inner,
            _ => &value,
        };
        let (Kind::Address(array), Some(target)) = (&literal.kind, self.program.types.pointee(to)) else {
            return value;
        };
        match array.kind {
            Kind::Variable(id) if matches!(self.program[id].storage, Storage::Static { is_string: true, .. }) => {
                let space =
                    if target.qualifiers.space == Space::Generic { Space::Global } else { target.qualifiers.space };
                self.function.definition.is_suspect |= space != Space::Constant;
                self.program[id].ty.qualifiers.space = space;
                let pointer = self.pointer_to(Type::Scalar(Scalar::Char).in_space(space));
                Expr::place(Kind::Variable(id), self.program[id].ty, value.loc).wrapped(Kind::Address, pointer)
            }
            _ => value,
        }
    }

    pub(super) fn changes_space(&mut self, from: Type, to: Type, loc: Loc) -> Reported {
        let message = format!(
            "cannot convert '{}' to '{}', which points to another address space",
            self.spell(from),
            self.spell(to)
        );
        self.error("address-space", loc, message)
    }

    pub(super) fn cast(&mut self, value: Expr, to: Type, loc: Loc) -> Checked<Expr> {
        let value = self.placed_string(value, to);
        let (from, types) = (value.ty, &self.program.types);
        let is_number = |ty: Type| ty.is_integer() || ty == Type::Sampler;
        let converted = match (from, to) {
            _ if from == to && !matches!(to, Type::Array(_)) => value,
            (_, Type::Matrix(matrix)) => self.matrix_from(value, matrix, true)?,
            (_, Type::Void) | (Type::Scalar(_), Type::Scalar(_) | Type::Vector(..)) => value.converted(to),
            _ if let Some(matrix) = types.as_column_matrix(to) => {
                return self.column_matrix_literal(matrix, vec![value], loc);
            }
            (Type::Pointer(source), Type::Pointer(target)) => {
                let (source, target) = (types[source].qualifiers.space, types[target].qualifiers.space);
                if !encloses(source, target) && !encloses(target, source) && !value.is_null() {
                    return Err(self.changes_space(from, to, loc));
                }
                value.converted(to)
            }
            (Type::Vector(..), _) if to.is_integer() && types.size_of(from) == types.size_of(to) => {
                value.wrapped(Kind::Reinterpret, to).folded()
            }
            _ if (is_number(from) || from.is_pointer()) && (is_number(to) || to.is_pointer()) => value.converted(to),
            (_, Type::Event) if value.is_null() => value.converted(to),
            _ => return Err(self.inconvertible(from, to, loc)),
        };
        Ok(Expr { loc, ..converted })
    }

    /// `(float4)(a, b.xy, c)`. One scalar fills every lane.
    pub(super) fn vector_literal(&mut self, ty: Type, mut parts: Vec<Expr>, loc: Loc) -> Checked<Expr> {
        if parts.len() == 1 {
            return self.cast(parts.remove(0), ty, loc);
        }
        let element = ty.element().unwrap_or(Scalar::Int);
        let lanes: usize = parts.iter().map(|part| usize::from(part.ty.lanes())).sum();
        if lanes != usize::from(ty.lanes()) {
            let message = format!("'{}' needs {} elements, but has {lanes}", self.spell(ty), ty.lanes());
            return self.fail("invalid-vector", loc, message);
        }
        let parts = parts.into_iter().map(|part| {
            let to = Type::with_lanes(element, part.ty.lanes());
            self.assignable(part, to)
        });
        Ok(Expr::new(Kind::Vector(parts.collect::<Checked<_>>()?), ty, loc).folded())
    }
}
