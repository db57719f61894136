//! The instructions for `matrix`, once `lower-matrices` has put every matrix in a cell.
//! A cell is a pointer to a variable of the function, which the driver keeps in registers.

use super::function::Function;
use super::too_early;
use super::variables::array_of;
use aclspv_common::Feature;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::matrix::{self, Matrix};
use aclspv_dialects::spirv::enums::{
    Capability, CooperativeMatrixLayout, CooperativeMatrixOperands, MemoryAccess, Op as Opcode, Scope, StorageClass,
};
use aclspv_dialects::spirv::{self, Operand, Shape};
use aclspv_dialects::{arith, gpu, keys, mem};
use aclspv_ir::{Attrs, Op, OpKind, Space, Type, Value, Values};

pub fn is_matrix_operation(kind: OpKind) -> bool {
    matrix::DIALECT.ops.iter().any(|def| def.kind == kind)
}

/// The few instructions that take matrices in place of scalars.
fn elementwise_instruction(kind: OpKind) -> Option<Opcode> {
    use {Opcode::*, arith::*};
    Some(match kind {
        ADDI => IAdd,
        SUBI => ISub,
        MULI => IMul,
        DIVSI => SDiv,
        DIVUI => UDiv,
        ADDF => FAdd,
        SUBF => FSub,
        MULF => FMul,
        DIVF => FDiv,
        EXTSI => SConvert,
        EXTUI | TRUNCI => UConvert,
        SITOFP => ConvertSToF,
        UITOFP => ConvertUToF,
        FPTOSI => ConvertFToS,
        FPTOUI => ConvertFToU,
        CONVERTF => FConvert,
        _ => return None,
    })
}

impl Function<'_, '_> {
    pub fn matrix(&mut self, op: Op) -> Result<Option<Value>> {
        let (source, own) = (self.source, Matrix::of(self.source, op));
        let ty = self.matrix_type(own)?;
        Ok(Some(match source.kind(op) {
            matrix::LENGTH => {
                let of_type = self.body.undef(ty);
                self.emit(Opcode::CooperativeMatrixLengthKHR, &[of_type], Type::I32)
            }
            matrix::VARIABLE => match source.attrs(op).int(keys::COUNT) {
                Some(count @ 2..) => {
                    let array = array_of(ty, count as u64).intern(self.target.cx);
                    self.function_variable(array, self.loc)
                }
                _ => self.function_variable(ty, self.loc),
            },
            matrix::CELL => self.part_of_cell(op, ty)?,
            matrix::EXTRACT => {
                let element = self.part_of_cell(op, own.scalar())?;
                self.emit(Opcode::Load, &[element], own.scalar())
            }
            matrix::INSERT => {
                let operands =
                    [self.part_of_cell(op, own.scalar())?, self.value(matrix::Insert::at(source, op).scalar)?];
                self.effect(Opcode::Store, &operands, Attrs::NONE);
                return Ok(None);
            }
            _ => return self.between_cells(op, ty).map(|()| None),
        }))
    }

    fn matrix_type(&mut self, matrix: Matrix) -> Result<Type> {
        self.need_subgroups(Capability::GroupNonUniform)?;
        self.target.needs.feature(Feature::CooperativeMatrix, Capability::CooperativeMatrixKHR, self.loc)?;
        let constants = [Scope::Subgroup as u32, matrix.rows, matrix.columns, matrix.role as u32];
        let constants = constants.map(|word| Operand::Constant(Type::I32, word.into()));
        Ok(Shape::CooperativeMatrix { element: self.ty(matrix.scalar())?, constants }.intern(self.target.cx))
    }

    /// A pointer to what the second operand picks from the first.
    fn part_of_cell(&mut self, op: Op, part: Type) -> Result<Value> {
        let chain = self.values(&self.source.first_operands::<2>(op))?;
        let pointer = self.target.pointer_to(StorageClass::Function, part);
        Ok(self.emit(Opcode::AccessChain, &chain, pointer))
    }

    /// Loads the matrices that an operation reads, and stores the one of type `ty` that it makes of them.
    fn between_cells(&mut self, op: Op, ty: Type) -> Result<()> {
        let (source, own, fragments) = (self.source, Matrix::of(self.source, op), matrix::fragments(self.source, op));
        let (mut inputs, mut target) = (Values::new(), None);
        for fragment in &fragments {
            let cell = source.operands(op)[fragment.index];
            if source.ty(cell).is_pointer() {
                return Err(too_early(self.loc, "lower-matrices"));
            }
            let (cell, held) = (self.value(cell)?, self.matrix_type(fragment.matrix)?);
            if fragment.is_target {
                target = Some(cell);
            } else {
                inputs.push(self.emit(Opcode::Load, &[cell], held));
            }
        }
        let made = match source.kind(op) {
            matrix::FILL => {
                let scalar = self.value(matrix::Fill::at(source, op).scalar)?;
                self.emit(Opcode::CompositeConstruct, &[scalar], ty)
            }
            matrix::COPY => self.on_each_element(fragments[1].matrix.conversion(own.element), &inputs, ty),
            matrix::COMBINE => {
                let operation = own.operation(source.attrs(op).str(keys::OPERATION).unwrap_or_default());
                self.on_each_element(operation, &inputs, ty)
            }
            matrix::LOAD => {
                let (operands, attrs) = self.stored_matrix(op)?;
                self.emit_with(Opcode::CooperativeMatrixLoadKHR, &operands, ty, attrs)
            }
            matrix::STORE => {
                let ([pointer, layout, stride], attrs) = self.stored_matrix(op)?;
                self.effect(Opcode::CooperativeMatrixStoreKHR, &[pointer, inputs[0], layout, stride], attrs);
                return Ok(());
            }
            _ => self.multiply_add(op, &inputs, ty),
        };
        let target = target.ok_or_else(|| self.unconvertible(op))?;
        self.effect(Opcode::Store, &[target, made], Attrs::NONE);
        Ok(())
    }

    /// With no operation, the first input as it is.
    fn on_each_element(&mut self, operation: Option<OpKind>, inputs: &[Value], ty: Type) -> Value {
        operation.and_then(elementwise_instruction).map_or(inputs[0], |opcode| self.emit(opcode, inputs, ty))
    }

    fn multiply_add(&mut self, op: Op, inputs: &[Value], ty: Type) -> Value {
        use CooperativeMatrixOperands as Flags;
        let signs = [
            Flags::MATRIX_RESULT_SIGNED_COMPONENTS_KHR,
            Flags::MATRIX_A_SIGNED_COMPONENTS_KHR,
            Flags::MATRIX_B_SIGNED_COMPONENTS_KHR,
            Flags::MATRIX_C_SIGNED_COMPONENTS_KHR,
        ];
        let mut flags = Flags::empty();
        for (fragment, sign) in matrix::fragments(self.source, op).iter().zip(signs) {
            flags.set(sign, fragment.matrix.is_signed());
        }
        flags.set(Flags::SATURATING_ACCUMULATION_KHR, self.source.attrs(op).has(keys::SATURATES));
        self.target.needs.matrix_products.extend(matrix::product_of(self.source, op));
        let literals = spirv::with_literals(Some(flags.bits()).filter(|&bits| bits != 0).as_slice());
        self.emit_with(Opcode::CooperativeMatrixMulAddKHR, inputs, ty, literals)
    }

    /// The pointer, the layout and the stride of a load or a store, and its memory operands.
    fn stored_matrix(&mut self, op: Op) -> Result<([Value; 3], Attrs)> {
        let (source, [address, stride]) = (self.source, self.source.first_operands(op));
        let space = source.ty(address).space();
        let (pointer, is_physical) =
            (self.pointer_to_access(op, Matrix::of(source, op).scalar())?, space == Some(Space::Physical));
        let layout = match source.attrs(op).has(keys::COLUMN_MAJOR) {
            true => CooperativeMatrixLayout::ColumnMajorKHR,
            false => CooperativeMatrixLayout::RowMajorKHR,
        };
        // Barriers order only the accesses that say so.
        let fence = if space == Some(Space::Local) { gpu::FENCE_LOCAL } else { gpu::FENCE_GLOBAL };
        let mut access = MemoryAccess::NONE;
        access.set(MemoryAccess::NON_PRIVATE_POINTER, self.target.survey.ordered & fence != 0);
        access.set(MemoryAccess::ALIGNED, is_physical);
        let literals = Vec::from_iter([access.bits()].into_iter().chain(is_physical.then(|| mem::align(source, op))));
        Ok(([pointer, self.word(layout as u32), self.value(stride)?], spirv::with_literals(&literals)))
    }
}
