//! Cooperative matrices. A value is the list of the invocation's own elements, so most instructions need nothing
//! more. Loads, stores and products look at the whole matrix. They become operations of `matrix` where that dialect
//! has the type, and loops over the invocation's elements where it has not: for a work-group's matrix, or a large one.

use super::Lifter;
use super::budget::Work;
use super::function::{Function, Instruction};
use super::layout::Layout;
use super::spread::{Array, Element, Spread};
use super::table::Rule::{self, Custom};
use super::term::{Term, Terms};
use crate::decode::unimplemented;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::matrix::{self, Matrix, Role};
use aclspv_dialects::spirv::Shape;
use aclspv_dialects::spirv::enums::{CooperativeMatrixLayout, CooperativeMatrixOperands, Op as Opcode, Scope};
use aclspv_dialects::{arith, keys, mem};
use aclspv_ir::{Attrs, Sign, Type, Value, Values};

/// The most rows or columns.
const MAX_EXTENT: u64 = 1024;

pub fn rule(opcode: Opcode) -> Option<Rule> {
    Some(Custom(match opcode {
        Opcode::CooperativeMatrixLengthKHR => |function, instruction| {
            Ok(Values::from_elem(function.body.constant(Type::I32, instruction.args[0].len() as u64), 1))
        },
        Opcode::CooperativeMatrixLoadKHR => load,
        Opcode::CooperativeMatrixStoreKHR => store,
        Opcode::CooperativeMatrixMulAddKHR => multiply_add,
        _ => return None,
    }))
}

impl Lifter<'_> {
    /// `None` for a type that is no cooperative matrix.
    pub fn cooperative_matrix(&self, ty: Type, loc: Loc) -> Result<Option<Spread>> {
        let Some(Shape::CooperativeMatrix { element, constants }) = Shape::of(self.cx, ty) else { return Ok(None) };
        let element = Shape::stored(self.cx, element);
        let [scope, rows, columns, role] = constants.map(|constant| self.number(&constant, loc));
        let (rows, columns, extents) = (rows?, columns?, 1..=MAX_EXTENT);
        let (is_of_group, sharers) = match (Scope::from_u32(scope? as u32), self.group_size) {
            (Some(Scope::Subgroup), _) => (false, self.subgroup_size),
            (Some(Scope::Workgroup), Some(group_size)) => (true, group_size),
            _ => {
                return Err(unimplemented(
                    loc,
                    "a cooperative matrix that is neither a sub-group's nor a work-group's",
                ));
            }
        };
        let what = match Role::ALL.get(role? as usize) {
            _ if element.size() == 0 => "a cooperative matrix of floats with an unknown encoding".into(),
            Some(&role) if extents.contains(&rows) && extents.contains(&columns) => {
                let matrix = Matrix { element, rows: rows as u32, columns: columns as u32, role };
                return Ok(Some(Spread { matrix, is_of_group, sharers }));
            }
            _ => format!("a cooperative matrix of {rows} by {columns}"),
        };
        Err(unimplemented(loc, what))
    }
}

fn dialect_has(spread: Spread) -> bool {
    !spread.is_of_group && spread.matrix.rows.max(spread.matrix.columns) <= Matrix::MAX_EXTENT
}

impl Function<'_, '_> {
    /// A cooperative matrix is built from one scalar, which every element takes. Other values stay as they are.
    pub fn filled_if_matrix(&mut self, ty: Type, scalars: Values) -> Result<Values> {
        Ok(match (self.lifter.cooperative_matrix(ty, self.loc)?, &scalars[..]) {
            (Some(spread), &[scalar]) => Values::from_elem(scalar, spread.length()),
            _ => scalars,
        })
    }

    /// The type of a matrix that an instruction takes or gives. The budget pays for work on each of its slots.
    pub fn matrix_of(&mut self, instruction: &Instruction, ty: Option<Type>) -> Result<Spread> {
        let ty = ty.ok_or_else(|| instruction.invalid())?;
        let spread = self.lifter.cooperative_matrix(ty, self.loc)?.ok_or_else(|| instruction.invalid())?;
        self.spend(Work::Building, spread.length() as u64).map(|()| spread)
    }

    /// A private object for a matrix, which holds `scalars` if there are any.
    fn fragment(&mut self, spread: Spread, scalars: &[Value]) -> Result<Value> {
        let layout = Layout::fragment(spread);
        let pointer = mem::alloca(&mut self.builder(), layout.size, spread.matrix.element.size());
        if !scalars.is_empty() {
            self.store(pointer, &layout, scalars)?;
        }
        Ok(pointer)
    }

    /// Where a load or a store finds its matrix. The operand at `at` says whether it lies by rows or by columns.
    fn stored_matrix(&mut self, instruction: &Instruction, at: usize) -> Result<Stored> {
        let unit = self.pointee(instruction, 0)?.stride();
        let Some([layout, stride]) = instruction.args.get(at..at + 2) else { return Err(instruction.invalid()) };
        let layout = self.body.as_constant(layout[0]).and_then(|n| CooperativeMatrixLayout::from_u32(n as u32));
        let is_column_major = match layout {
            Some(CooperativeMatrixLayout::RowMajorKHR) => false,
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => true,
            _ => return Err(unimplemented(self.loc, "a cooperative matrix that lies neither by rows nor by columns")),
        };
        let b = &mut self.builder();
        let stride = arith::resize(b, stride[0], Type::I32, false);
        Ok(Stored { pointer: instruction.args[0][0], stride: b.apply_with(arith::MULI, stride, unit), is_column_major })
    }
}

#[derive(Clone, Copy)]
struct Stored {
    pointer: Value,
    /// In bytes.
    stride: Value,
    is_column_major: bool,
}

impl Stored {
    /// Those of a `matrix.load` or a `matrix.store`.
    fn attrs(self, matrix: Matrix) -> Attrs {
        let attrs = Attrs::of(keys::MATRIX, matrix).with(keys::ALIGN, matrix.alignment(self.is_column_major));
        if self.is_column_major { attrs.with(keys::COLUMN_MAJOR, ()) } else { attrs }
    }

    /// The row or the column in memory that has an element, and the element's index in that.
    fn line_of(self, at: Element, ty: Type) -> (Array, Term) {
        let [pointer, stride] = [self.pointer, self.stride].map(|value| at.row.then(|_| value));
        let (line, within) = if self.is_column_major { (at.column, at.row) } else { (at.row, at.column) };
        (Array { start: pointer.offset(line * stride, 1), ty }, within)
    }
}

fn load(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let spread = function.matrix_of(instruction, instruction.result)?;
    let stored = function.stored_matrix(instruction, 1)?;
    if dialect_has(spread) {
        let fragment = function.fragment(spread, &[])?;
        function.builder().create(
            matrix::LOAD,
            &[stored.pointer, stored.stride, fragment],
            &[],
            stored.attrs(spread.matrix),
        );
        return function.load(fragment, &Layout::fragment(spread));
    }
    Ok(function.formula(&instruction.args, |args| {
        spread.tabulate(args[0][0], |at| {
            let (line, within) = stored.line_of(at, spread.matrix.scalar());
            line.get(within)
        })
    }))
}

fn store(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let spread = function.matrix_of(instruction, Some(instruction.types[1]))?;
    let stored = function.stored_matrix(instruction, 2)?;
    if dialect_has(spread) {
        let fragment = function.fragment(spread, &instruction.args[1])?;
        function.builder().create(
            matrix::STORE,
            &[stored.pointer, stored.stride, fragment],
            &[],
            stored.attrs(spread.matrix),
        );
        return Ok(Values::new());
    }
    Ok(function.formula(&instruction.args, |args| {
        let own = Array::holding(&args[1]);
        spread.for_each(args[0][0], |at| {
            let (line, within) = stored.line_of(at, own.ty);
            line.set(within, own.get(at.slot));
        });
        Vec::new()
    }))
}

/// `left * right + addend`.
struct Product {
    /// Those of the three operands, and of the result.
    types: [Spread; 4],
    operands: [Values; 3],
    saturates: bool,
}

/// The instruction says which integers are signed, whatever their types say. Small floats are multiplied as wider ones.
fn multiply_add(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    use CooperativeMatrixOperands as Flags;
    let flags = Flags::from_bits_retain(instruction.literal(0) as u32);
    let mut type_of =
        |ty, sign| {
            let spread = function.matrix_of(instruction, ty)?;
            let sign = if flags.contains(sign) { Sign::Signed } else { Sign::Unsigned };
            Result::Ok(spread.with_element(
                function.small_float(ty).map_or(spread.matrix.element.with_sign(sign), |small| small.wider),
            ))
        };
    let types @ [left, right, addend, sum] = [
        type_of(Some(instruction.types[0]), Flags::MATRIX_A_SIGNED_COMPONENTS_KHR)?,
        type_of(Some(instruction.types[1]), Flags::MATRIX_B_SIGNED_COMPONENTS_KHR)?,
        type_of(Some(instruction.types[2]), Flags::MATRIX_C_SIGNED_COMPONENTS_KHR)?,
        type_of(instruction.result, Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR)?,
    ];
    // The dialect takes no factor that is wider than the sum. The loops do, if all are floats.
    let is_of_floats = types.iter().all(|ty| ty.matrix.element.is_float());
    let widest_sum = if is_of_floats { sum.with_element(Type::F64) } else { sum };
    if addend.matrix.scalar() != sum.matrix.scalar()
        || !sum.matrix.is_shaped_like(addend.matrix)
        || widest_sum.matrix.accumulates(left.matrix, right.matrix).is_err()
        || types.iter().any(|ty| ty.is_of_group != sum.is_of_group)
    {
        return Err(instruction.invalid());
    }
    let operands = std::array::from_fn(|index| match function.small_float(Some(instruction.types[index])) {
        Some(small) => function.formula(&instruction.args[index..=index], |args| {
            args[0].iter().map(|&bits| small.decode(bits).convert(arith::CONVERTF, small.wider)).collect()
        }),
        None => instruction.args[index].clone(),
    });
    let product = Product { types, operands, saturates: flags.contains(Flags::SATURATING_ACCUMULATION_KHR) };
    let fits_dialect = types.into_iter().all(dialect_has) && sum.matrix.accumulates(left.matrix, right.matrix).is_ok();
    let elements = if fits_dialect { product.by_the_dialect(function)? } else { product.by_loops(function)? };
    let Some(small) = function.small_float(instruction.result) else { return Ok(elements) };
    Ok(function.formula(&[elements], |args| args[0].iter().map(|&sum| small.encode(sum, false)).collect()))
}

impl Product {
    fn by_the_dialect(self, function: &mut Function) -> Result<Values> {
        let [left, right, _, sum] = self.types;
        let mut fragments = vec![function.fragment(sum, &[])?];
        for (spread, scalars) in self.types.into_iter().zip(&self.operands) {
            fragments.push(function.fragment(spread, scalars)?);
        }
        let mut attrs =
            Attrs::of(keys::MATRIX, sum.matrix).with(keys::LEFT, left.matrix).with(keys::RIGHT, right.matrix);
        if self.saturates {
            attrs.set(keys::SATURATES, ());
        }
        function.builder().create(matrix::MULTIPLY_ADD, &fragments, &[], attrs);
        function.load(fragments[0], &Layout::fragment(sum))
    }

    /// It computes as the dialect does: halves are summed as floats and rounded once, and only the addend saturates.
    fn by_loops(self, function: &mut Function) -> Result<Values> {
        let [left, right, addend, sum] = self.types;
        let wide = match sum.matrix.scalar() {
            integer if integer.is_int() => integer,
            _ if self.types.iter().any(|ty| ty.matrix.element == Type::F64) => Type::F64,
            _ => Type::F32,
        };
        let rooms = [function.room_for(left.with_element(wide))?, function.room_for(right.with_element(wide))?];
        let saturates = self.saturates && wide.is_int();
        Ok(function.formula(&[&self.operands[..], &rooms].concat(), |args| {
            let lefts = left.gather(args[3][0], &converted(&args[0], left, wide));
            let rights = right.gather(args[4][0], &converted(&args[1], right, wide));
            let addends = Array::holding(&converted(&args[2], addend, wide));
            sum.tabulate(args[0][0], |at| {
                let addend = addends.get(at.slot);
                let start = if saturates { addend.like(0) } else { addend };
                let total = at.row.word(left.columns()).times(&[start], |step, total| {
                    vec![total[0] + lefts.get(at.row, step) * rights.get(step, at.column)]
                })[0];
                match saturates {
                    true => total.saturating_add(addend, sum.matrix.is_signed()),
                    false => total.convert(arith::CONVERTF, sum.matrix.scalar()),
                }
            })
        }))
    }
}

fn converted<'t>(own: &[Term<'t>], spread: Spread, to: Type) -> Terms<'t> {
    let conversion = spread.matrix.conversion(to);
    own.iter().map(|&element| conversion.map_or(element, |kind| element.convert(kind, to))).collect()
}
