//! Loads and stores of cooperative matrices. The device takes a pointer to an element of any view, and a stride that
//! counts such elements.
//!
//! ```text
//! matrix.load %p, %bytes, %cell    =>    matrix.load (mem.element @tile, %i view=vector<4xi32>), %bytes / 16, %cell
//! ```

use super::access::{Memory, Piece};
use super::position::Pointer;
use super::views;
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::matrix::{self, Matrix};
use aclspv_dialects::{arith, mem};
use aclspv_ir::{Body, Builder, Op, Type, Values};

/// What the view must suit, if `op` moves a matrix: the start of one row, as far as it is aligned.
pub fn moved_run(body: &Body, op: Op) -> Option<Type> {
    let scalar = matches!(body.kind(op), matrix::LOAD | matrix::STORE).then(|| Matrix::of(body, op).scalar())?;
    Some(scalar.with_lanes((mem::align(body, op).min(16) / scalar.size()).max(1)))
}

impl Memory<'_> {
    pub fn move_matrix(self, b: &mut Builder, op: Op, pointer: &Pointer) -> Result<Values> {
        let (scalar, at) = (Matrix::of(b.body, op).scalar(), pointer.at.promised(mem::align(b.body, op)));
        let roots = pointer.roots.objects();
        if !roots.iter().all(|&root| self.roots[root].is_contended()) {
            let message = "matrix units load and store only in buffers and in local memory";
            return Err(Diagnostic::error("address-space", b.loc, message));
        }
        let [_, bytes, cell] = b.body.first_operands(op);
        Ok(pointer.dispatch(b, roots, &[], &mut |b, root| {
            let view = self.roots[root].view.unwrap_or_else(|| views::for_buffer(scalar, scalar.size(), self.profile));
            let start = self.locate(b, Piece { root, at, view, ty: view });
            let stride = b.apply_with(arith::SHRUI, bytes, view.size().ilog2().into());
            b.create(b.body.kind(op), &[start, stride, cell], &[], b.body.attrs(op).clone());
            Values::new()
        }))
    }
}
