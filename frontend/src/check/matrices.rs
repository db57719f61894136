//! Cooperative matrices: their types, their functions, and what C's operators and conversions do to them.

use super::{Checked, Checker, Reported};
use crate::program::{BinaryOp, Expr, Kind, MatrixOp};
use crate::syntax::tree::Argument;
use crate::types::{Matrix, Scalar, Space, Type, predefined_constant};
use aclspv_common::{Diagnostic, Feature, Loc};
use aclspv_dialects::matrix::{self, Role};

const PREFIX: &str = "aclspv_coop_mat_";
/// Each function, after the prefix, with what it takes.
const FUNCTIONS: [(&str, &str); 5] = [
    ("load", "a pointer, a layout and a stride"),
    ("store", "a pointer, a matrix, a layout and a stride"),
    ("mul_add", "three matrices"),
    ("mul_add_sat", "three matrices of integers"),
    ("length", "a matrix, or its type"),
];

pub fn is_matrix_function(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|name| FUNCTIONS.iter().any(|function| function.0 == name))
}

impl Checker<'_> {
    /// The shape that `aclspv_coop_mat(scope, rows, columns, role)` states. Its element is the declaration's to give.
    pub(super) fn matrix_attribute(&mut self, arguments: [&Argument; 4], loc: Loc) -> Checked<Matrix> {
        let mut numbers = [0; 4];
        for (number, argument) in numbers.iter_mut().zip(arguments) {
            let value = self.argument(argument)?.as_integer();
            *number =
                value.ok_or_else(|| self.error("not-constant", argument.loc(), "this must be an integer constant"))?;
        }
        let ([scope, rows, columns, role], most) = (numbers, matrix::Matrix::MAX_EXTENT);
        let fault = match usize::try_from(role).ok().and_then(|role| Role::ALL.get(role)) {
            _ if predefined_constant("memory_scope_sub_group").is_none_or(|(_, own)| scope != own.into()) => {
                "a cooperative matrix's scope must be memory_scope_sub_group".into()
            }
            _ if [rows, columns].iter().any(|extent| !(1..=most.into()).contains(extent)) => {
                format!("a cooperative matrix must have 1 to {most} rows and columns")
            }
            Some(&role) => {
                return Ok(Matrix { element: Scalar::Float, rows: rows as u8, columns: columns as u8, role });
            }
            None => "a cooperative matrix must be ACLSPV_COOP_MAT_A, _B or _ACCUMULATOR".into(),
        };
        self.fail("invalid-attribute", loc, fault)
    }

    pub(super) fn matrix_of(&mut self, element: Type, shape: Matrix, loc: Loc) -> Checked<Type> {
        match element {
            Type::Scalar(element) if element != Scalar::Bool => Ok(Type::Matrix(Matrix { element, ..shape })),
            _ => self.fail("invalid-type", loc, format!("a matrix cannot have elements of '{}'", self.spell(element))),
        }
    }

    /// Builds an operation on matrices, or refuses it where there are no sub-groups.
    fn on_matrices(&mut self, op: MatrixOp, operands: Vec<Expr>, ty: Type, loc: Loc) -> Checked<Expr> {
        if self.context.is_host || !self.options.profile.has(Feature::Subgroups) {
            let profile = &self.options.profile.name;
            let message = format!("cooperative matrices need sub-groups, which the profile '{profile}' lacks");
            return self.fail("profile-lacks", loc, message);
        }
        self.function.definition.uses_sub_groups = true;
        Ok(Expr::new(Kind::Matrix(op, operands), ty, loc))
    }

    /// The type of a matrix that must have a shape by now.
    pub(super) fn shape_of(&mut self, matrix: Matrix, loc: Loc) -> Checked<Matrix> {
        if matrix.is_shaped() {
            return Ok(matrix);
        }
        let error = Diagnostic::error("invalid-operands", loc, "nothing gives this matrix a shape");
        Err(self.report(error.help("assign what is loaded to a matrix, or cast it to a matrix type")))
    }

    pub(super) fn matrix_function(&mut self, name: &str, arguments: &[Argument], loc: Loc) -> Checked<Expr> {
        let function = &name[PREFIX.len()..];
        if let ("length", [argument]) = (function, arguments) {
            let ty = match argument {
                Argument::Type(name) => self.type_name(name)?.ty,
                Argument::Expr(operand) => self.unevaluated(operand)?.ty,
            };
            let Type::Matrix(matrix) = ty else { return Err(self.misused(name, loc)) };
            let length = MatrixOp::Length(self.shape_of(matrix, loc)?);
            return self.on_matrices(length, Vec::new(), Type::Scalar(Scalar::UInt), loc);
        }
        let mut values = self.arguments(arguments)?;
        match (function, &Vec::from_iter(values.iter().map(|value| value.ty))[..]) {
            ("load", [Type::Pointer(_), _, _]) => {
                let (element, is_column_major, operands) = self.stored_matrix(values)?;
                let ty = Type::Matrix(Matrix::unshaped(element));
                self.on_matrices(MatrixOp::Load { is_column_major }, operands, ty, loc)
            }
            ("store", &[Type::Pointer(pointer), Type::Matrix(matrix), _, _]) => {
                let stored = values.remove(1);
                let (element, is_column_major, mut operands) = self.stored_matrix(values)?;
                self.shape_of(matrix, stored.loc)?;
                self.ensure_same_elements(element, matrix, loc)?;
                if self.program.types[pointer].is_read_only() {
                    return self.fail("read-only", loc, "cannot write to something that is 'const'");
                }
                operands.push(stored);
                self.on_matrices(MatrixOp::Store { is_column_major }, operands, Type::Void, loc)
            }
            ("mul_add" | "mul_add_sat", &[Type::Matrix(left), Type::Matrix(right), Type::Matrix(sum)])
                if function == "mul_add" || sum.element.is_integer() =>
            {
                for (matrix, value) in [left, right, sum].into_iter().zip(&values) {
                    self.shape_of(matrix, value.loc)?;
                }
                if let Err(why) = sum.in_ir().accumulates(left.in_ir(), right.in_ir()) {
                    let message = format!("'{name}' {why}, not '{left}', '{right}' and '{sum}'");
                    return self.fail("no-overload", loc, message);
                }
                let saturates = function == "mul_add_sat";
                self.on_matrices(MatrixOp::MultiplyAdd { saturates }, values, Type::Matrix(sum), loc)
            }
            _ => Err(self.misused(name, loc)),
        }
    }

    fn misused(&mut self, name: &str, loc: Loc) -> Reported {
        let takes =
            FUNCTIONS.iter().find(|function| function.0 == &name[PREFIX.len()..]).map_or("", |function| function.1);
        self.error("no-overload", loc, format!("'{name}' takes {takes}"))
    }

    /// Checks a pointer, a layout and a stride. Gives the elements' type, whether columns lie together, and the operands.
    fn stored_matrix(&mut self, arguments: Vec<Expr>) -> Checked<(Scalar, bool, Vec<Expr>)> {
        let Ok([pointer, layout, stride]) = <[Expr; 3]>::try_from(arguments) else { return Err(Reported) };
        let pointee = self.program.types.pointee(pointer.ty).ok_or(Reported)?;
        let is_shared = matches!(pointee.qualifiers.space, Space::Global | Space::Local | Space::Generic);
        let Some(element) = pointee.ty.element().filter(|_| is_shared) else {
            let message = format!(
                "a matrix lies among numbers in __global or __local memory, not at a '{}'",
                self.spell(pointer.ty)
            );
            return self.fail("invalid-operands", pointer.loc, message);
        };
        let Some(order @ (0 | 1)) = layout.as_integer() else {
            let message = "the layout must be the constant ACLSPV_COOP_MAT_ROW_MAJOR or ACLSPV_COOP_MAT_COLUMN_MAJOR";
            return self.fail("not-constant", layout.loc, message);
        };
        let (word, loc) = (Type::Scalar(Scalar::UInt), stride.loc);
        let factors =
            [self.assignable(stride, word)?, Expr::constant(word, self.program.types.size_of(pointee.ty), loc)];
        let bytes = Expr::new(Kind::Binary(BinaryOp::Multiply, Box::new(factors)), word, loc).folded();
        Ok((element, order == 1, vec![pointer, bytes]))
    }

    fn ensure_same_elements(&mut self, in_memory: Scalar, matrix: Matrix, loc: Loc) -> Checked<()> {
        if in_memory == matrix.element {
            return Ok(());
        }
        let message = format!("the memory holds '{}', but the matrix is '{matrix}'", in_memory.name());
        let error = Diagnostic::error("invalid-operands", loc, message);
        Err(self.report(error.help("cast the pointer to read its bytes, or the matrix to convert its elements")))
    }

    /// A scalar fills a matrix, and a load takes its shape. Only a cast converts the elements of another matrix.
    pub(super) fn matrix_from(&mut self, value: Expr, to: Matrix, is_cast: bool) -> Checked<Expr> {
        let (ty, loc) = (Type::Matrix(to), value.loc);
        match (value.ty, &value.kind) {
            (from, _) if from == ty => Ok(value),
            (Type::Scalar(_), _) => {
                let scalar = self.assignable(value, Type::Scalar(to.element))?;
                self.on_matrices(MatrixOp::Fill, vec![scalar], ty, loc)
            }
            (Type::Matrix(from), Kind::Matrix(MatrixOp::Load { .. }, _)) if !from.is_shaped() => {
                self.ensure_same_elements(from.element, to, loc).map(|()| Expr { ty, ..value })
            }
            (Type::Matrix(from), _) if is_cast && from.in_ir().is_shaped_like(to.in_ir()) => {
                self.on_matrices(MatrixOp::Convert, vec![value], ty, loc)
            }
            (from, _) => {
                self.fail("invalid-conversion", loc, format!("cannot convert '{}' to '{to}'", self.spell(from)))
            }
        }
    }

    /// `+`, `-`, `*` and `/` work element by element, on two matrices of one type or on a matrix and a scalar.
    pub(super) fn matrix_binary(&mut self, op: BinaryOp, left: Expr, right: Expr, loc: Loc) -> Checked<Expr> {
        let name = match op {
            BinaryOp::Add => Some("add"),
            BinaryOp::Subtract => Some("sub"),
            BinaryOp::Multiply => Some("mul"),
            BinaryOp::Divide => Some("div"),
            _ => None,
        };
        let types = [left.ty, right.ty];
        let (name, matrix) = match (name, types) {
            (Some(name), [Type::Matrix(matrix), other]) if other == types[0] => (name, matrix),
            // As beside a vector, a float does not join integers.
            (
                Some(name),
                [Type::Matrix(matrix), Type::Scalar(scalar)] | [Type::Scalar(scalar), Type::Matrix(matrix)],
            ) if matrix.element.is_float() || !scalar.is_float() => (name, matrix),
            _ => return Err(self.misfit(op.spelling(), types, loc)),
        };
        self.shape_of(matrix, loc)?;
        let operands = vec![self.matrix_from(left, matrix, false)?, self.matrix_from(right, matrix, false)?];
        self.on_matrices(MatrixOp::Combine(name), operands, Type::Matrix(matrix), loc)
    }

    /// `target += value` and its kin, with the target evaluated once.
    pub(super) fn update_matrix(&mut self, op: BinaryOp, target: Expr, value: Expr, loc: Loc) -> Checked<Expr> {
        let object = target.object();
        let address = self.address(target, object);
        let [first, again] = self.evaluated_once(address);
        let current = self.dereference(first, loc).and_then(|place| self.load(place))?;
        let (target, value) = (self.dereference(again, loc)?, self.binary(op, current, value, loc)?);
        self.assign(None, target, value, loc)
    }
}
