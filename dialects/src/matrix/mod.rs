//! Cooperative matrices. Each invocation of a sub-group holds a *fragment* of a matrix: some of its elements, side
//! by side in private memory. Operations take the addresses of fragments, so C's arrays, structs and pointers of
//! matrices need nothing new, and neither does any pass.
//! Invariant: which element lies where is the device's secret, but it depends only on the matrix's shape and role.

mod emulate;
mod shape;

pub use emulate::emulate;
pub use shape::{Matrix, Role, product_of};

use crate::{ensure, keys};
use aclspv_ir::AttrKind::{self, Alignment, List};
use aclspv_ir::Class::{Any, Int, Number, Pointer};
use aclspv_ir::PointerUse::{Inspects, Reads, Writes};
use aclspv_ir::{Body, Op, OpDef, OpKind, Surroundings, Traits, Type, ops};
use smallvec::{SmallVec, smallvec};

const TYPED: OpDef = OpDef::new().attrs(&[(keys::MATRIX, List)]).verify(verify);
const WRITES: OpDef = TYPED.with(Traits::WRITES).pointers(&[Writes, Reads, Reads, Reads]);
const MOVES: OpDef = WRITES
    .with(Traits::CONVERGENT)
    .takes(&[Pointer, Int, Any])
    .attrs(&[(keys::MATRIX, List), (keys::ALIGN, Alignment)]);

ops! {
    /// Matrices that a sub-group holds together. An operation takes the address of the invocation's fragment of each.
    /// `matrix` is the `[element, rows, columns, role]` of the one that it gives, and a role is "a", "b" or "accumulator".
    dialect matrix;

    /// How many elements an invocation holds.
    LENGTH "length" = TYPED.with(Traits::PURE).gives(&[Int]);
    /// Sets every element to a scalar.
    FILL "fill" as Fill(target, scalar) = WRITES.takes(&[Any, Number]);
    /// Copies the second matrix to the first. With `source`, the second's type, it converts each element as C does.
    COPY "copy" as Assignment(target, source) = WRITES.takes(&[Any, Any]);
    /// Combines two matrices element by element. `operation` is "add", "sub", "mul" or "div".
    COMBINE "combine" as Combine(target, left, right) =
        WRITES.takes(&[Any, Any, Any]).attrs(&[(keys::MATRIX, List), (keys::OPERATION, AttrKind::Str)]);
    /// Reads a matrix whose rows start `stride` bytes apart, or with the flag `column_major` its columns.
    /// Each starts at a multiple of `align`. Once pointers are lowered, the stride counts elements of the pointer's view.
    LOAD "load" as Load(pointer, stride, target) = MOVES.pointers(&[Reads, Inspects, Writes]);
    /// Writes a matrix in the same way.
    STORE "store" as Store(pointer, stride, source) = MOVES.pointers(&[Writes, Inspects, Reads]);
    /// Sets the first matrix, which is none of the others, to the last plus the product of the two between.
    /// `left` and `right` are their types. With the flag `saturates`, the addition of integers does.
    MULTIPLY_ADD "multiply_add" as MultiplyAdd(target, left, right, addend) = WRITES.with(Traits::CONVERGENT)
        .takes(&[Any, Any, Any, Any]).attrs(&[(keys::MATRIX, List), (keys::LEFT, List), (keys::RIGHT, List)]);

    /// `count` matrices in the device's own form. It is a `!matrix.cell`, which the operations above take in place of
    /// an address. Only `lower-matrices` makes cells.
    VARIABLE "variable" = WRITES.gives(&[Any]).attrs(&[(keys::MATRIX, List), (keys::COUNT, AttrKind::Size)]);
    /// The cell at an index, in a variable of several.
    CELL "cell" as Cell(variable, index) = WRITES.takes(&[Any, Int]).gives(&[Any]);
    /// Reads one of the invocation's elements of a cell.
    EXTRACT "extract" as Extract(cell, index) = WRITES.takes(&[Any, Int]).gives(&[Number]);
    /// Writes one.
    INSERT "insert" as Insert(cell, index, scalar) = WRITES.takes(&[Any, Int, Number]);
}

/// The operations that a source can ask for, which [`emulate`] knows.
pub const ON_FRAGMENTS: [OpKind; 7] = [LENGTH, FILL, COPY, COMBINE, LOAD, STORE, MULTIPLY_ADD];

/// The name of the type of a cell.
pub const CELL_TYPE: &str = "matrix.cell";

/// An operand that is a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Fragment {
    /// Its place among the operands.
    pub index: usize,
    /// Its type.
    pub matrix: Matrix,
    /// Whether the operation sets it, rather than reads it.
    pub is_target: bool,
}

/// The operands of `op` that are matrices. An operation that is not among [`ON_FRAGMENTS`] has none.
pub fn fragments(body: &Body, op: Op) -> SmallVec<[Fragment; 4]> {
    let typed = |key| Matrix::stated(body.attrs(op), key);
    if !ON_FRAGMENTS.contains(&body.kind(op)) {
        return SmallVec::new();
    }
    let Some(own) = typed(keys::MATRIX) else { return SmallVec::new() };
    let target = |index| Fragment { index, matrix: own, is_target: true };
    let source = |index, key| Fragment { index, matrix: typed(key).unwrap_or(own), is_target: false };
    match body.kind(op) {
        FILL => smallvec![target(0)],
        COPY => smallvec![target(0), source(1, keys::SOURCE)],
        COMBINE => smallvec![target(0), source(1, keys::MATRIX), source(2, keys::MATRIX)],
        LOAD => smallvec![target(2)],
        STORE => smallvec![source(2, keys::MATRIX)],
        MULTIPLY_ADD => smallvec![target(0), source(1, keys::LEFT), source(2, keys::RIGHT), source(3, keys::MATRIX)],
        _ => SmallVec::new(),
    }
}

fn verify(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let attrs = body.attrs(op);
    for key in [keys::MATRIX, keys::SOURCE, keys::LEFT, keys::RIGHT].into_iter().filter(|key| attrs.has(key)) {
        Matrix::stated(attrs, key).ok_or_else(|| format!("needs '{key}' to be [element, rows, columns, role]"))?;
    }
    let (own, fragments) = (Matrix::of(body, op), fragments(body, op));
    let is_holder = |ty: Type| ty.is_pointer() || ty.kind() == aclspv_ir::TypeKind::Dialect;
    let are_held = fragments.iter().all(|fragment| is_holder(body.ty(body.operand(op, fragment.index))));
    ensure(are_held, "takes each matrix by its address or its cell")?;
    let counts = match body.kind(op) {
        LENGTH => body.results(op),
        LOAD | STORE | CELL | EXTRACT | INSERT => &body.operands(op)[1..2],
        _ => &[],
    };
    ensure(counts.iter().all(|&count| body.ty(count).signless() == Type::I32), "counts in 32 bits")?;
    match (body.kind(op), &fragments[..]) {
        (FILL | INSERT | EXTRACT, _) => {
            let scalar = body.results(op).first().or(body.operands(op).last()).map(|&scalar| body.ty(scalar));
            ensure(scalar.map(Type::signless) == Some(own.scalar()), "needs a scalar of the elements' type")
        }
        (COPY, [_, source]) => ensure(own.is_shaped_like(source.matrix), "must keep the shape and the role"),
        (COMBINE, _) => {
            let operation = own.operation(attrs.str(keys::OPERATION).unwrap_or_default());
            ensure(operation.is_some(), "has an unknown operation")
        }
        (MULTIPLY_ADD, [_, left, right, _]) => own.accumulates(left.matrix, right.matrix).map_err(String::from),
        _ => Ok(()),
    }
}
