//! Cooperative matrices. A value is the list of the invocation's own elements, so most instructions need nothing
//! more. The three that look at the whole matrix put the list in memory, and become operations of `matrix`.

use super::Lifter;
use super::function::{Function, Instruction};
use super::table::Rule::{self, Custom};
use crate::decode::unimplemented;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::matrix::{self, Matrix, Role};
use aclspv_dialects::spirv::Shape;
use aclspv_dialects::spirv::enums::{CooperativeMatrixLayout, CooperativeMatrixOperands, Op as Opcode, Scope};
use aclspv_dialects::{arith, keys, mem};
use aclspv_ir::{Attrs, Sign, Type, Value, Values};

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
    pub fn cooperative_matrix(&self, ty: Type, loc: Loc) -> Result<Option<Matrix>> {
        let Some(Shape::CooperativeMatrix { element, constants }) = Shape::of(self.cx, ty) else { return Ok(None) };
        let element = Shape::stored(self.cx, element);
        let [scope, rows, columns, role] = constants.map(|constant| self.number(&constant, loc));
        let (rows, columns, extents) = (rows?, columns?, 1..=u64::from(Matrix::MAX_EXTENT));
        let what = match Role::ALL.get(role? as usize) {
            _ if scope? != Scope::Subgroup as u64 => "a cooperative matrix that is not one sub-group's".into(),
            _ if element.size() == 0 => "a cooperative matrix of floats with an unknown encoding".into(),
            Some(&role) if extents.contains(&rows) && extents.contains(&columns) => {
                return Ok(Some(Matrix { element, rows: rows as u32, columns: columns as u32, role }));
            }
            _ => format!("a cooperative matrix of {rows} by {columns}"),
        };
        Err(unimplemented(loc, what))
    }

    /// How many elements each invocation holds.
    pub fn fragment_length(&self, matrix: Matrix) -> u64 {
        (matrix.rows * matrix.columns).div_ceil(self.subgroup_size).into()
    }
}

impl Function<'_, '_> {
    /// A cooperative matrix is built from one scalar, which every element takes. Other values stay as they are.
    pub fn filled_if_matrix(&mut self, ty: Type, scalars: Values) -> Result<Values> {
        Ok(match (self.lifter.cooperative_matrix(ty, self.loc)?, &scalars[..]) {
            (Some(matrix), &[scalar]) => Values::from_elem(scalar, self.lifter.fragment_length(matrix) as usize),
            _ => scalars,
        })
    }

    /// Refuses a conversion that changes a matrix's role, since the elements would have to change places.
    pub fn ensure_role_is_kept(&self, instruction: &Instruction) -> Result<()> {
        let (Some(result), &[operand]) = (instruction.result, &instruction.types[..]) else { return Ok(()) };
        match [self.lifter.cooperative_matrix(result, self.loc)?, self.lifter.cooperative_matrix(operand, self.loc)?] {
            [Some(made), Some(given)] if !made.is_shaped_like(given) => Err(instruction.invalid()),
            _ => Ok(()),
        }
    }

    fn matrix_of(&mut self, instruction: &Instruction, ty: Option<Type>) -> Result<Matrix> {
        let ty = ty.ok_or_else(|| instruction.invalid())?;
        self.layout(ty)?;
        self.lifter.cooperative_matrix(ty, self.loc)?.ok_or_else(|| instruction.invalid())
    }

    /// A private object for a matrix, which holds `scalars` if there are any.
    fn fragment(&mut self, matrix: Matrix, scalars: &[Value]) -> Result<Value> {
        let layout = self.lifter.fragment_layout(matrix);
        let pointer = mem::alloca(&mut self.builder(), layout.size, matrix.element.size());
        if !scalars.is_empty() {
            self.store(pointer, &layout, scalars)?;
        }
        Ok(pointer)
    }

    fn elements_at(&mut self, matrix: Matrix, fragment: Value) -> Result<Values> {
        self.load(fragment, &self.lifter.fragment_layout(matrix))
    }

    /// The stride in bytes and the attributes of a load or a store, whose operand at `at` is the layout.
    fn stored_matrix(&mut self, instruction: &Instruction, at: usize, matrix: Matrix) -> Result<(Value, Attrs)> {
        let unit = self.pointee(instruction, 0)?.stride();
        let Some([layout, stride]) = instruction.args.get(at..at + 2) else { return Err(instruction.invalid()) };
        let is_column_major = match self
            .body
            .as_constant(layout[0])
            .and_then(|n| CooperativeMatrixLayout::from_u32(n as u32))
        {
            Some(CooperativeMatrixLayout::RowMajorKHR) => false,
            Some(CooperativeMatrixLayout::ColumnMajorKHR) => true,
            _ => return Err(unimplemented(self.loc, "a cooperative matrix that lies neither by rows nor by columns")),
        };
        let b = &mut self.builder();
        let stride = arith::resize(b, stride[0], Type::I32, false);
        let attrs = Attrs::of(keys::MATRIX, matrix).with(keys::ALIGN, matrix.alignment(is_column_major));
        Ok((
            b.apply_with(arith::MULI, stride, unit),
            if is_column_major { attrs.with(keys::COLUMN_MAJOR, ()) } else { attrs },
        ))
    }
}

fn load(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let matrix = function.matrix_of(instruction, instruction.result)?;
    let fragment = function.fragment(matrix, &[])?;
    let (stride, attrs) = function.stored_matrix(instruction, 1, matrix)?;
    function.builder().create(matrix::LOAD, &[instruction.args[0][0], stride, fragment], &[], attrs);
    function.elements_at(matrix, fragment)
}

fn store(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let matrix = function.matrix_of(instruction, Some(instruction.types[1]))?;
    let fragment = function.fragment(matrix, &instruction.args[1])?;
    let (stride, attrs) = function.stored_matrix(instruction, 2, matrix)?;
    function.builder().create(matrix::STORE, &[instruction.args[0][0], stride, fragment], &[], attrs);
    Ok(Values::new())
}

/// The instruction says which integers are signed, whatever their types say. Small floats are multiplied as wider ones.
fn multiply_add(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    use CooperativeMatrixOperands as Flags;
    let flags = Flags::from_bits_retain(instruction.literal(0) as u32);
    let mut operand = |ty, scalars: &[Value], sign| {
        let matrix = function.matrix_of(instruction, ty)?;
        let (element, scalars) = match function.small_float(ty) {
            Some(small) => {
                let widened = function.formula(&[scalars.into()], |args| {
                    args[0].iter().map(|&bits| small.decode(bits).convert(arith::CONVERTF, small.wider)).collect()
                });
                (small.wider, widened)
            }
            None if flags.contains(sign) => (matrix.element.with_sign(Sign::Signed), scalars.into()),
            None => (matrix.element.with_sign(Sign::Unsigned), scalars.into()),
        };
        let matrix = Matrix { element, ..matrix };
        Result::Ok((function.fragment(matrix, &scalars)?, matrix))
    };
    let (left, left_type) =
        operand(Some(instruction.types[0]), &instruction.args[0], Flags::MATRIX_A_SIGNED_COMPONENTS_KHR)?;
    let (right, right_type) =
        operand(Some(instruction.types[1]), &instruction.args[1], Flags::MATRIX_B_SIGNED_COMPONENTS_KHR)?;
    let (addend, addend_type) =
        operand(Some(instruction.types[2]), &instruction.args[2], Flags::MATRIX_C_SIGNED_COMPONENTS_KHR)?;
    let (sum, sum_type) = operand(instruction.result, &[], Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR)?;
    if addend_type.scalar() != sum_type.scalar()
        || !sum_type.is_shaped_like(addend_type)
        || sum_type.accumulates(left_type, right_type).is_err()
    {
        return Err(instruction.invalid());
    }
    let mut attrs = Attrs::of(keys::MATRIX, sum_type).with(keys::LEFT, left_type).with(keys::RIGHT, right_type);
    if flags.contains(Flags::SATURATING_ACCUMULATION_KHR) {
        attrs.set(keys::SATURATES, ());
    }
    function.builder().create(matrix::MULTIPLY_ADD, &[sum, left, right, addend], &[], attrs);
    let elements = function.elements_at(sum_type, sum)?;
    let Some(small) = function.small_float(instruction.result) else { return Ok(elements) };
    Ok(function.formula(&[elements], |args| args[0].iter().map(|&sum| small.encode(sum, false)).collect()))
}
