//! Cooperative matrices. Like a struct, each is known by its address, and a new one is made in a temporary.

use super::Writer;
use super::objects::Address;
use crate::program::{Expr, MatrixOp};
use crate::types::{Matrix, Type};
use aclspv_dialects::{keys, matrix};
use aclspv_ir::{self as ir, Attrs, Value, Values};

fn typed(matrix: Matrix) -> Attrs {
    Attrs::of(keys::MATRIX, matrix.in_ir())
}

fn stored(matrix: Matrix, is_column_major: bool) -> Attrs {
    let attrs = typed(matrix).with(keys::ALIGN, matrix.in_ir().alignment(is_column_major));
    if is_column_major { attrs.with(keys::COLUMN_MAJOR, ()) } else { attrs }
}

impl<'a> Writer<'_, 'a> {
    /// A matrix that it gives goes to `target`.
    pub(super) fn matrix(&mut self, op: MatrixOp, operands: &'a [Expr], expr: &Expr, target: Option<Address>) -> Value {
        // No operation changes its operands, so they need no copies.
        let mut evaluate = |operand: &'a Expr| {
            if operand.ty.is_matrix() { self.address(operand).pointer } else { self.value(operand) }
        };
        let mut values: Values = operands.iter().map(&mut evaluate).collect();
        let is_load = matches!(op, MatrixOp::Load { .. });
        values.insert_many(if is_load { values.len() } else { 0 }, target.map(|target| target.pointer));
        self.loc = expr.loc;

        let matrix_of = |ty| if let Type::Matrix(matrix) = ty { Some(matrix) } else { None };
        let inputs = Vec::from_iter(operands.iter().filter_map(|operand| matrix_of(operand.ty)));
        let (kind, attrs) = match (op, matrix_of(expr.ty).filter(|made| made.is_shaped())) {
            (MatrixOp::Length(matrix), _) => return self.op(matrix::LENGTH, &[], self.ty(expr.ty), typed(matrix)),
            (MatrixOp::Store { is_column_major }, _) => (matrix::STORE, stored(inputs[0], is_column_major)),
            // A load that nothing has given a shape is one whose value nothing uses.
            (_, None) => return self.body.undef(ir::Type::BOOL),
            (MatrixOp::Load { is_column_major }, Some(made)) => (matrix::LOAD, stored(made, is_column_major)),
            (MatrixOp::Fill, Some(made)) => (matrix::FILL, typed(made)),
            (MatrixOp::Convert, Some(made)) => (matrix::COPY, typed(made).with(keys::SOURCE, inputs[0].in_ir())),
            (MatrixOp::Combine(name), Some(made)) => (matrix::COMBINE, typed(made).with(keys::OPERATION, name)),
            (MatrixOp::MultiplyAdd { saturates }, Some(made)) => {
                let attrs = typed(made).with(keys::LEFT, inputs[0].in_ir()).with(keys::RIGHT, inputs[1].in_ir());
                (matrix::MULTIPLY_ADD, if saturates { attrs.with(keys::SATURATES, ()) } else { attrs })
            }
        };
        let made = self.builder().create(kind, &values, &[], attrs);
        self.result_of(made)
    }

    pub(super) fn copy_matrix(&mut self, target: Address, source: Address, matrix: Matrix) {
        if matrix.is_shaped() {
            self.builder().create(matrix::COPY, &[target.pointer, source.pointer], &[], typed(matrix));
        }
    }
}
