//! Moves matrices out of private memory and into cells, which have the device's own form.
//!
//! ```text
//! %all = mem.alloca size=1024                   %all = matrix.variable count=4
//! %one = mem.offset %all, %i stride=256    =>   %one = matrix.cell %all, %i
//! matrix.fill %one, %x                          matrix.fill %one, %x
//! ```
//!
//! That takes an object which is only ever matrices of one type. Any other fragment stays in memory, and is copied
//! into a cell or out of one, element by element, for each operation on it.

use aclspv_analysis::address;
use aclspv_dialects::matrix::{self, Fragment, Matrix};
use aclspv_dialects::{arith, keys, mem, scf};
use aclspv_ir::{Attrs, Body, Builder, Context, Op, Type, Value, Values};
use indexmap::IndexMap;
use smallvec::SmallVec;

/// An offset from the start of an object: a constant, and some indices with their strides. All count bytes.
#[derive(Clone, Default)]
struct Offset {
    constant: i64,
    steps: SmallVec<[(Value, i64); 2]>,
}

/// An operand that points into the object.
struct Access {
    op: Op,
    operand: usize,
    offset: Offset,
}

/// An object that holds nothing but matrices of one type.
struct Object {
    alloca: Op,
    matrix: Matrix,
    accesses: Vec<Access>,
    /// The offsets and casts on the way to the accesses.
    pointers: Vec<Op>,
}

/// `ops` are all the function's operations on fragments.
pub fn introduce(cx: &mut Context, body: &mut Body, ops: &[Op]) {
    let mut candidates = IndexMap::new();
    for &op in ops {
        for Fragment { index, matrix, .. } in matrix::fragments(body, op) {
            if let Some(alloca) = body.defined_by(address::base(body, body.operand(op, index)), mem::ALLOCA) {
                candidates.insert(alloca, matrix);
            }
        }
    }
    for (alloca, matrix) in candidates {
        if let Some(object) = Object::of(body, alloca, matrix) {
            object.replace(cx, body);
        }
    }
    for &op in ops {
        for fragment in matrix::fragments(body, op) {
            if body.ty(body.operands(op)[fragment.index]).is_pointer() {
                go_through_cell(cx, body, op, fragment);
            }
        }
    }
}

impl Object {
    fn of(body: &Body, alloca: Op, matrix: Matrix) -> Option<Object> {
        let size = mem::size(body, alloca);
        if body.attrs(alloca).has(keys::SPEC_ID) || size == 0 || !size.is_multiple_of(matrix.size().into()) {
            return None;
        }
        let mut object = Object { alloca, matrix, accesses: Vec::new(), pointers: Vec::new() };
        let mut pending = vec![(body.result(alloca), Offset::default())];
        while let Some((pointer, offset)) = pending.pop() {
            for used in body.uses(pointer) {
                let (op, operand) = (used.op, used.index);
                if matches!(body.kind(op), mem::OFFSET | mem::CAST) {
                    pending.push((body.result(op), offset.after(body, op)?));
                    object.pointers.push(op);
                    continue;
                }
                let is_it = |fragment: &Fragment| fragment.index == operand && fragment.matrix == matrix;
                let fits = match body.kind(op) {
                    mem::LOAD | mem::STORE => {
                        operand == 0 && mem::access_type(body, op) == matrix.scalar() && offset.reaches_element(matrix)
                    }
                    _ => matrix::fragments(body, op).iter().any(is_it) && offset.reaches_matrix(matrix),
                };
                if !fits || mem::is_volatile(body, op) || !(0..size as i64).contains(&offset.constant) {
                    return None;
                }
                object.accesses.push(Access { op, operand, offset: offset.clone() });
            }
        }
        Some(object)
    }

    fn replace(self, cx: &mut Context, body: &mut Body) {
        let (matrix, attrs) = (self.matrix, Attrs::of(keys::MATRIX, self.matrix));
        let count = mem::size(body, self.alloca) / u64::from(matrix.size());
        let variable = variable(cx, body, self.alloca, matrix, count);
        body.inherit_name(variable, body.result(self.alloca));
        for Access { op, operand, offset } in self.accesses {
            let b = &mut Builder::before(cx, body, op);
            let [which, element] = offset.indices(b, matrix);
            let cell = if count == 1 {
                variable
            } else {
                b.value(matrix::CELL, &[variable, which], b.ty(variable), attrs.clone())
            };
            match b.body.kind(op) {
                mem::LOAD => {
                    let scalar = b.value(matrix::EXTRACT, &[cell, element], matrix.scalar(), attrs.clone());
                    b.body.replace(op, &[scalar]);
                }
                mem::STORE => {
                    b.create(matrix::INSERT, &[cell, element, mem::Store::at(b.body, op).value], &[], attrs.clone());
                    b.body.erase(op);
                }
                _ => b.body.set_operand(op, operand, cell),
            }
        }
        self.pointers.iter().rev().chain([&self.alloca]).for_each(|&op| body.erase(op));
    }
}

impl Offset {
    /// `None` if a constant overflows.
    fn after(&self, body: &Body, step: Op) -> Option<Offset> {
        let mut moved = self.clone();
        if let Some(mem::Offset { index, stride, .. }) = mem::Offset::of(body, step) {
            match body.as_signed(index) {
                Some(index) => moved.constant = moved.constant.checked_add(index.checked_mul(stride)?)?,
                None => moved.steps.push((index, stride)),
            }
        }
        Some(moved)
    }

    fn reaches_matrix(&self, matrix: Matrix) -> bool {
        self.steps
            .iter()
            .map(|&(_, stride)| stride)
            .chain([self.constant])
            .all(|bytes| bytes % i64::from(matrix.size()) == 0)
    }

    fn reaches_element(&self, matrix: Matrix) -> bool {
        let (size, element) = (i64::from(matrix.size()), i64::from(matrix.element.size()));
        self.constant % element == 0 && self.steps.iter().all(|&(_, stride)| stride == element || stride % size == 0)
    }

    /// Which matrix it is in, and which element of that.
    fn indices(&self, b: &mut Builder, matrix: Matrix) -> [Value; 2] {
        let (size, element) = (i64::from(matrix.size()), i64::from(matrix.element.size()));
        let mut indices =
            [self.constant / size, self.constant % size / element].map(|n| b.constant(Type::I32, n as u64));
        for &(index, stride) in &self.steps {
            let (sum, unit) = if stride % size == 0 { (&mut indices[0], size) } else { (&mut indices[1], element) };
            let index = arith::resize(b, index, Type::I32, true);
            let step = b.apply_with(arith::MULI, index, (stride / unit) as u64);
            *sum = b.apply(arith::ADDI, &[*sum, step]);
        }
        indices
    }
}

/// Declares cells at the start of the function, where every block sees them.
fn variable(cx: &mut Context, body: &mut Body, cause: Op, matrix: Matrix, count: u64) -> Value {
    let (ty, start, loc) =
        (cx.intern_type(matrix::CELL_TYPE, Vec::new()), body.start_of(body.entry()), body.loc(cause));
    let attrs = Attrs::of(keys::MATRIX, matrix).with(keys::COUNT, count);
    Builder::new(cx, body, start, loc).value(matrix::VARIABLE, &[], ty, attrs)
}

/// Gives `op` a cell in place of a fragment in memory, and copies between the two.
fn go_through_cell(cx: &mut Context, body: &mut Body, op: Op, Fragment { index, matrix, is_target }: Fragment) {
    let (address, cell) = (body.operands(op)[index], variable(cx, body, op, matrix, 1));
    body.set_operand(op, index, cell);
    let (after, attrs, size) = (body.after(op), Attrs::of(keys::MATRIX, matrix), matrix.element.size());
    let b = &mut Builder::before(cx, body, op);
    if is_target {
        b.place = after;
    }
    let slots = [b.constant(Type::I32, 0), b.value(matrix::LENGTH, &[], Type::I32, attrs.clone())];
    scf::for_range(b, slots, &[], |b, slot, _| {
        let place = mem::offset(b, address, slot, size.into());
        if is_target {
            let element = b.value(matrix::EXTRACT, &[cell, slot], matrix.scalar(), attrs);
            mem::store(b, place, element, size);
        } else {
            let element = mem::load(b, place, matrix.scalar(), size);
            b.create(matrix::INSERT, &[cell, slot, element], &[], attrs);
        }
        Values::new()
    });
}
