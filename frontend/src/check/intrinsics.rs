//! The `__builtin_` forms that no function could be: they take types, give constants, or reach into the compiler.

use super::access::swizzled;
use super::calls::VARIADIC_SLOT;
use super::fold::float_bits;
use super::{Checked, Checker};
use crate::builtins::{self, Caller};
use crate::program::{BinaryOp, Expr, Kind};
use crate::syntax::tree::{self, Argument, ExprKind, Name, Suffix};
use crate::types::{Scalar, Space, Type, VECTOR_WIDTHS};
use aclspv_common::Loc;

const INTRINSICS: &str = "assume astype bcmp choose_expr classify_type constant_p convertvector expect \
    expect_with_probability huge_val huge_valf huge_vall inf inff infl memcmp nan nanf nanl nans nansf nansl offsetof op \
    shufflevector strcmp strlen strncmp trap types_compatible_p unpredictable unreachable va_arg va_copy va_end va_start";
const SPACE_CASTS: [(&str, Space); 3] =
    [("to_global", Space::Global), ("to_local", Space::Local), ("to_private", Space::Private)];

pub fn is_intrinsic(name: &str) -> bool {
    name.strip_prefix("__builtin_").is_some_and(|name| INTRINSICS.split(' ').any(|known| known == name))
        || SPACE_CASTS.iter().any(|cast| cast.0 == name)
}

/// The answer of `__has_builtin`.
pub fn has_builtin(name: &str) -> bool {
    is_intrinsic(name) || name.starts_with("__builtin_") && builtins::exists(name, Caller::User)
}

impl Checker<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[Argument], loc: Loc) -> Checked<Expr> {
        use Argument::{Expr as Value, Type as Of};
        let float = |scalar, value| Ok(Expr::constant(Type::Scalar(scalar), float_bits(scalar, value), loc));
        let truth = |holds: bool| Expr::constant(Type::INT, holds.into(), loc);
        let nothing = || truth(false).converted(Type::Void);
        match (name.strip_prefix("__builtin_").unwrap_or(name), arguments) {
            ("inff" | "huge_valf", []) => float(Scalar::Float, f64::INFINITY),
            ("inf" | "infl" | "huge_val" | "huge_vall", []) => float(Scalar::Double, f64::INFINITY),
            (form @ ("nanf" | "nansf"), [Value(payload)]) => self.nan(Scalar::Float, form.contains('s'), payload, loc),
            (form @ ("nan" | "nanl" | "nans" | "nansl"), [Value(payload)]) => {
                self.nan(Scalar::Double, form.contains('s'), payload, loc)
            }
            ("strlen", [Value(text)]) => self.string_length(text, loc),
            ("strcmp", [Value(left), Value(right)]) => self.compare_strings([left, right], None, true, loc),
            (form @ ("strncmp" | "memcmp" | "bcmp"), [Value(left), Value(right), Value(count)]) => {
                self.compare_strings([left, right], Some(count), form == "strncmp", loc)
            }
            ("classify_type", [Value(operand)]) => {
                let ty = self.unevaluated(operand).and_then(|operand| self.load(operand))?.ty;
                Ok(Expr::constant(Type::INT, self.type_class(ty) as u64, loc))
            }
            ("unreachable", []) => Ok(nothing()),
            ("trap", []) => Ok(Expr::new(Kind::Operation("scf.unreachable".into(), Vec::new()), Type::Void, loc)),
            ("assume" | "va_end", [Value(operand)]) => self.unevaluated(operand).map(|_| nothing()),
            ("unpredictable", [Value(value)]) => self.value(value),
            ("expect", [Value(value), Value(expected)])
            | ("expect_with_probability", [Value(value), Value(expected), _]) => {
                let (value, expected) = (self.value(value)?, self.value(expected)?);
                // The hint means nothing here, but its side effects must still happen.
                let ty = value.ty;
                Ok(if expected.is_simple() { value } else { Expr::new(Kind::Sequence(vec![expected, value]), ty, loc) })
            }
            ("constant_p", [Value(operand)]) => {
                Ok(truth(self.unevaluated(operand).and_then(|operand| self.load(operand))?.lanes().is_some()))
            }
            ("choose_expr", [Value(choice), Value(yes), Value(no)]) => {
                self.integer_constant(choice).and_then(|choice| self.expr(if choice == 0 { no } else { yes }))
            }
            ("types_compatible_p", [Of(left), Of(right)]) => {
                let (left, right) = (self.type_name(left)?.ty, self.type_name(right)?.ty);
                Ok(truth(self.is_compatible(left, right)))
            }
            ("offsetof", [Of(record), Value(member)]) => {
                let offset = self.type_name(record).and_then(|record| self.offset_of(record.ty, member))?;
                Ok(Expr::constant(self.size_t(), offset, loc))
            }
            (form @ ("astype" | "convertvector"), [Value(value), Of(ty)]) => {
                let (value, ty) = (self.value(value)?, self.type_name(ty)?.ty);
                self.change_type(value, ty, form == "astype", loc)
            }
            ("shufflevector", [Value(first), Value(second), lanes @ ..]) => self.shuffle([first, second], lanes, loc),
            ("op", [Of(result), Value(tree::Expr { kind: ExprKind::String(operation), .. }), operands @ ..])
                if self.context.is_library =>
            {
                let operation = String::from_utf8_lossy(&self.string_bytes(operation)?).into();
                Ok(Expr::new(Kind::Operation(operation, self.arguments(operands)?), self.type_name(result)?.ty, loc))
            }
            ("va_start", [Value(list), ..]) if let Some(id) = self.function.variadic_arguments => {
                let (list, start) =
                    (self.expr(list)?, self.load(Expr::place(Kind::Variable(id), self.program[id].ty, loc))?);
                self.assign(None, list, start, loc)
            }
            ("va_copy", [Value(target), Value(source)]) => {
                let (target, source) = (self.expr(target)?, self.value(source)?);
                self.assign(None, target, source, loc)
            }
            ("va_arg", [Value(list), Of(ty)]) => self.type_name(ty).and_then(|ty| self.next_variadic(list, ty.ty, loc)),
            (_, [Value(pointer)]) if let Some(cast) = SPACE_CASTS.iter().find(|cast| cast.0 == name) => {
                self.cast_to_space(pointer, cast.1, loc)
            }
            _ => self.fail("no-overload", loc, format!("'{name}' cannot be used here with these arguments")),
        }
    }

    /// The number that gcc and clang give to a kind of type.
    fn type_class(&self, ty: Type) -> i32 {
        match ty {
            Type::Void => 0,
            Type::BOOL => 4,
            Type::Scalar(scalar) if scalar.is_float() => 8,
            Type::Scalar(_) => 1,
            Type::Pointer(_) => 5,
            Type::Record(id) => 12 + i32::from(self.program.types[id].is_union),
            Type::Vector(..) => 19,
            _ => -1,
        }
    }

    fn offset_of(&mut self, mut ty: Type, designator: &tree::Expr) -> Checked<u64> {
        let (first, rest) = match &designator.kind {
            ExprKind::Postfix(first, rest) => (&**first, &rest[..]),
            _ => (designator, &[][..]),
        };
        let ExprKind::Name(symbol) = first.kind else {
            return self.fail("syntax", first.loc, "expected the name of a member");
        };
        let (first, mut offset) = ((first.loc, Suffix::Member(Name { symbol, loc: first.loc })), 0u64);
        for (loc, step) in [&first].into_iter().chain(rest) {
            match (step, ty) {
                (Suffix::Member(name), _) => {
                    for index in self.member_path(ty, *name)? {
                        let Type::Record(id) = ty else { break };
                        let member = &self.program.types[id].members[index];
                        (offset, ty) = (offset.wrapping_add(member.offset), member.ty.ty);
                    }
                }
                (Suffix::Subscript(index), Type::Array(id)) => {
                    ty = self.program.types[id].element;
                    let index = self.integer_constant(index)? as u64;
                    offset = offset.wrapping_add(index.wrapping_mul(self.program.types.size_of(ty)));
                }
                _ => return self.fail("syntax", *loc, "only members and the elements of arrays have offsets"),
            }
        }
        Ok(offset)
    }

    fn change_type(&mut self, value: Expr, to: Type, keeps_bits: bool, loc: Loc) -> Checked<Expr> {
        let (from, types) = (value.ty, &self.program.types);
        let fits = if keeps_bits { types.size_of(from) == types.size_of(to) } else { from.lanes() == to.lanes() };
        if !fits || [from, to].iter().any(|ty| ty.element().is_none_or(|element| element == Scalar::Bool)) {
            let message = format!("cannot convert '{}' to '{}'", self.spell(from), self.spell(to));
            return self.fail("invalid-conversion", loc, message);
        }
        Ok(if keeps_bits { value.wrapped(Kind::Reinterpret, to).folded() } else { value.converted(to) })
    }

    fn shuffle(&mut self, vectors: [&tree::Expr; 2], lanes: &[Argument], loc: Loc) -> Checked<Expr> {
        let (vectors, lanes) = (self.values(vectors)?, self.arguments(lanes)?);
        let count = vectors[0].ty.lanes() + vectors[1].ty.lanes();
        // -1 stands for any lane.
        let pick = |lane: &Expr| {
            lane.as_integer().filter(|&lane| (-1..count.into()).contains(&lane)).map(|lane| lane.max(0) as u8)
        };
        match (vectors[0].ty, lanes.iter().map(pick).collect()) {
            (Type::Vector(element, _), Some(picks))
                if vectors[1].ty.element() == Some(element)
                    && VECTOR_WIDTHS.map(usize::from).contains(&lanes.len()) =>
            {
                Ok(swizzled(Expr::new(Kind::Vector(vectors), Type::Vector(element, count), loc).folded(), picks, loc))
            }
            _ => {
                let message = "'__builtin_shufflevector' takes two vectors, and then constant lane numbers";
                self.fail("no-overload", loc, message)
            }
        }
    }

    /// `va_arg`: moves the list past one argument, and reads that argument.
    fn next_variadic(&mut self, list: &tree::Expr, ty: Type, loc: Loc) -> Checked<Expr> {
        let step =
            Expr::constant(self.size_t(), self.program.types.size_of(ty).next_multiple_of(VARIADIC_SLOT.into()), loc);
        let moved = self.expr(list).and_then(|list| self.assign(Some(BinaryOp::Add), list, step.clone(), loc))?;
        let mut argument = ty.in_space(Space::Generic);
        argument.qualifiers.align = Some(self.program.types.align_of(argument).min(VARIADIC_SLOT));
        let pointer = self.binary(BinaryOp::Subtract, moved, step, loc)?.converted(self.pointer_to(argument));
        self.dereference(pointer, loc).and_then(|place| self.load(place))
    }

    /// The pointer if it points into `space`, and else null.
    fn cast_to_space(&mut self, pointer: &tree::Expr, space: Space, loc: Loc) -> Checked<Expr> {
        let pointer = self.value(pointer)?;
        let Some(mut pointee) =
            self.program.types.pointee(pointer.ty).filter(|pointee| pointee.qualifiers.space != Space::Constant)
        else {
            return self.fail("no-overload", loc, format!("'{}' is not a generic pointer", self.spell(pointer.ty)));
        };
        let [generic, named] = [Space::Generic, space].map(|space| {
            pointee.qualifiers.space = space;
            self.pointer_to(pointee)
        });
        let [first, again] = self.evaluated_once(pointer.converted(generic));
        let test = format!("mem.is_in space={}", space.keyword().trim_start_matches('_'));
        let is_in = Expr::new(Kind::Operation(test.into(), vec![first]), Type::BOOL, loc);
        let operands = [is_in, again.converted(named), Expr::constant(named, 0, loc)];
        Ok(Expr::new(Kind::Conditional(Box::new(operands)), named, loc))
    }
}
