//! Matrices in expressions. Their operators are calls of built-in functions, and their literals fill a temporary.

use super::{Checked, Checker};
use crate::builtins::Overload;
use crate::builtins::matrix::{self, Formula, Gives};
use crate::program::{BinaryOp, Expr, Store};
use crate::types::{ColumnMatrix, Space, Type};
use aclspv_common::Loc;

impl Checker<'_> {
    pub(super) fn column_matrix_type(&mut self, matrix: ColumnMatrix) -> Type {
        self.program.types.column_matrix(matrix, |name| self.symbols.intern(name))
    }

    pub(super) fn matrix_overload(&mut self, name: &str, formula: Formula) -> Overload {
        let result = match formula.gives {
            Gives::Matrix(matrix) => self.column_matrix_type(matrix),
            Gives::Plain(ty) => ty,
        };
        formula.into_overload(name, result, &self.program.types)
    }

    pub(super) fn column_matrix_binary(&mut self, op: BinaryOp, operands: [Expr; 2], loc: Loc) -> Checked<Expr> {
        let types = [operands[0].ty, operands[1].ty];
        let fits = |name: &&str| matches!(matrix::formula(name, &types, &self.program.types), Some(Ok(_)));
        match matrix::operator(op).filter(fits) {
            Some(name) => self.call_builtin(name, operands.into(), loc),
            None => Err(self.misfit(op.spelling(), types, loc)),
        }
    }

    /// `(float2x2)(..)` takes columns, or all elements column by column, or one number for the diagonal, or a matrix.
    pub(super) fn column_matrix_literal(
        &mut self,
        matrix: ColumnMatrix,
        mut parts: Vec<Expr>,
        loc: Loc,
    ) -> Checked<Expr> {
        let (ty, [columns, rows]) = (self.column_matrix_type(matrix), [matrix.columns, matrix.rows].map(usize::from));
        match &parts[..] {
            [only] if only.ty == ty => return Ok(parts.remove(0)),
            [only] if matches!(only.ty, Type::Scalar(_)) || self.program.types.as_column_matrix(only.ty).is_some() => {
                return self.call_builtin(&matrix::conversion(matrix), parts, loc);
            }
            _ if parts.len() == columns * rows => {
                let column = |elements: &[Expr]| self.vector_literal(matrix.column(), elements.into(), loc);
                parts = parts.chunks(rows).map(column).collect::<Checked<_>>()?;
            }
            _ if parts.len() == columns && parts.iter().all(|part| part.ty.is_vector()) => {}
            _ => {
                let message =
                    format!("'{matrix}' needs {columns} columns, {} numbers, one number or a matrix", columns * rows);
                return self.fail("invalid-matrix", loc, message);
            }
        }
        let stride = self.program.types.size_of(matrix.column());
        let store = |(index, part): (u64, Expr)| {
            Ok(Store { offset: index * stride, bits: None, value: self.assignable(part, matrix.column())? })
        };
        let stores = (0..).zip(parts).map(store).collect::<Checked<_>>()?;
        let literal = self.temporary(ty.in_space(Space::Private), stores, loc);
        self.load(literal)
    }
}
