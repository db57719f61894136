//! Variables, access chains, loads, stores and atomics. A pointer keeps the layout of what it points to at its side.

use super::budget::Work;
use super::extra;
use super::function::{Function, Instruction};
use super::layout::{Form, Layout, STORED_BOOL};
use super::table::Rule::{self, Custom};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::Shape;
use aclspv_dialects::spirv::enums::{MemoryAccess, Op as Opcode};
use aclspv_dialects::{arith, mem, vector};
use aclspv_ir::{Attrs, Builder, OpKind, Space, Type, Value, Values};

pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(Custom(match opcode {
        Variable => variable,
        Load => load,
        Store => |function, instruction| {
            let pointee = function.pointee(instruction, 0)?;
            function.write(instruction.args[0][0], &pointee, &instruction.args[1])
        },
        CopyMemory => |function, instruction| {
            let [to, from] = [function.pointee(instruction, 0)?, function.pointee(instruction, 1)?];
            let scalars = function.load(instruction.args[1][0], &from)?;
            function.write(instruction.args[0][0], &to, &scalars)
        },
        AccessChain | InBoundsAccessChain => |function, instruction| chain(function, instruction, false),
        PtrAccessChain => |function, instruction| chain(function, instruction, true),
        ArrayLength => array_length,
        PtrDiff => |function, instruction| {
            let (stride, ty) = (pointer_stride(function, instruction)?, function.result_scalar(instruction)?);
            let b = &mut function.builder();
            let bytes = b.value(mem::DIFF, &[instruction.args[0][0], instruction.args[1][0]], ty, Attrs::NONE);
            Ok(Values::from_elem(b.apply_with(arith::DIVSI, bytes, stride), 1))
        },

        AtomicLoad => |function, instruction| atomic(function, instruction, mem::ATOMIC_LOAD),
        AtomicStore => |function, instruction| atomic(function, instruction, mem::ATOMIC_STORE),
        AtomicExchange => |function, instruction| atomic(function, instruction, mem::ATOMIC_EXCHANGE),
        AtomicCompareExchange => |function, instruction| atomic(function, instruction, mem::ATOMIC_COMPARE_EXCHANGE),
        AtomicIAdd | AtomicIIncrement | AtomicFAddEXT => {
            |function, instruction| atomic(function, instruction, mem::ATOMIC_ADD)
        }
        AtomicISub | AtomicIDecrement => |function, instruction| atomic(function, instruction, mem::ATOMIC_SUB),
        AtomicSMin => |function, instruction| atomic(function, instruction, mem::ATOMIC_MINSI),
        AtomicUMin => |function, instruction| atomic(function, instruction, mem::ATOMIC_MINUI),
        AtomicSMax => |function, instruction| atomic(function, instruction, mem::ATOMIC_MAXSI),
        AtomicUMax => |function, instruction| atomic(function, instruction, mem::ATOMIC_MAXUI),
        AtomicFMinEXT => |function, instruction| atomic(function, instruction, mem::ATOMIC_MINF),
        AtomicFMaxEXT => |function, instruction| atomic(function, instruction, mem::ATOMIC_MAXF),
        AtomicAnd => |function, instruction| atomic(function, instruction, mem::ATOMIC_AND),
        AtomicOr => |function, instruction| atomic(function, instruction, mem::ATOMIC_OR),
        AtomicXor => |function, instruction| atomic(function, instruction, mem::ATOMIC_XOR),
        _ => return None,
    }))
}

fn variable(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let pointee = function.lifter.pointee(instruction.result.ok_or_else(|| instruction.invalid())?, instruction.loc)?;
    let pointer = mem::alloca(&mut function.builder(), pointee.size, pointee.align as u32);
    if let Some(initial) = instruction.args.first() {
        function.store(pointer, &pointee, initial)?;
    }
    Ok(Values::from_elem(pointer, 1))
}

pub fn load(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let (pointer, pointee) = (instruction.args[0][0], function.pointee(instruction, 0)?);
    if function.body.ty(pointer).space() == Some(Space::Handle) {
        function.spend(Work::Building, pointee.count)?;
        return Ok(handles(&mut function.builder(), pointer, &pointee));
    }
    let access = MemoryAccess::from_bits_truncate(instruction.literal(0) as u32);
    function.lifter.may_poll |= access.intersects(MemoryAccess::VOLATILE | MemoryAccess::MAKE_POINTER_VISIBLE);
    function.load(pointer, &pointee)
}

/// The value of an image or a sampler is its address. An image that has its sampler with it is both.
fn handles(b: &mut Builder, pointer: Value, layout: &Layout) -> Values {
    match &layout.form {
        Form::Descriptor(bound) => Values::from_elem(b.apply(extra::DESCRIPTOR, &[pointer]), bound.count as usize),
        Form::Sequence { element, length, stride } if !matches!(element.form, Form::Scalar(_)) => {
            let of_element = |index| {
                let place = mem::offset_by_bytes(b, pointer, (index * stride) as i64);
                handles(b, place, element)
            };
            (0..*length).flat_map(of_element).collect()
        }
        _ => Values::from_elem(pointer, layout.count as usize),
    }
}

/// The distance between the elements that the first operand steps over.
fn pointer_stride(function: &mut Function, instruction: &Instruction) -> Result<u64> {
    match Shape::of(function.lifter.cx, instruction.types[0]) {
        Some(Shape::Pointer { stride: Some(stride), .. }) => Ok(stride.into()),
        _ => Ok(function.pointee(instruction, 0)?.stride()),
    }
}

fn chain(function: &mut Function, instruction: &Instruction, starts_with_element: bool) -> Result<Values> {
    let (mut pointer, mut layout) = (instruction.args[0][0], function.pointee(instruction, 0)?);
    let mut indices = instruction.args[1..].iter().map(|index| index[0]);
    if starts_with_element && let Some(element) = indices.next() {
        let stride = pointer_stride(function, instruction)?;
        pointer = mem::offset(&mut function.builder(), pointer, element, stride as i64);
    }
    for index in indices {
        let b = &mut function.builder();
        (pointer, layout) = match (&layout.form, b.body.as_signed(index).and_then(|index| layout.part(index as u64))) {
            (_, Some((part, offset, _))) => (mem::offset_by_bytes(b, pointer, offset as i64), part.clone()),
            (Form::Sequence { element, stride, .. }, _) => {
                (mem::offset(b, pointer, index, *stride as i64), element.clone())
            }
            _ => return Err(instruction.invalid()),
        };
        if let Form::Descriptor(bound) = &layout.form {
            (pointer, layout) = (b.apply(extra::DESCRIPTOR, &[pointer]), bound.clone());
        }
    }
    function.set_pointee(instruction, layout);
    Ok(Values::from_elem(pointer, 1))
}

fn array_length(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let block = function.pointee(instruction, 0)?;
    let (array, offset, _) = block.part(instruction.literal(0)).ok_or_else(|| instruction.invalid())?;
    let Form::Sequence { stride, .. } = array.form else { return Err(instruction.invalid()) };
    let b = &mut function.builder();
    let start = mem::offset_by_bytes(b, instruction.args[0][0], offset as i64);
    let bytes = b.value(extra::BYTES_LEFT, &[start], Type::I32, Attrs::NONE);
    Ok(Values::from_elem(b.apply_with(arith::DIVUI, bytes, stride), 1))
}

fn atomic(function: &mut Function, instruction: &Instruction, kind: OpKind) -> Result<Values> {
    let Form::Scalar(ty) = function.pointee(instruction, 0)?.form else { return Err(instruction.invalid()) };
    let b = &mut function.builder();
    // The scope and the semantics stand between the pointer and the values.
    let mut operands: Values = instruction.args.iter().map(|arg| arg[0]).collect();
    let orders = b.body.as_constant(operands[2]).map_or(0, super::flow::fence_flags);
    match (kind, operands.len()) {
        (mem::ATOMIC_COMPARE_EXCHANGE, _) => operands = Values::from_slice(&[operands[0], operands[5], operands[4]]),
        (mem::ATOMIC_LOAD, _) => operands.truncate(1),
        (_, 3) => operands = Values::from_slice(&[operands[0], b.constant(ty, 1)]),
        _ => drop(operands.drain(1..3)),
    }
    super::flow::fence(b, orders);
    let result = instruction.result.map(|_| ty);
    function.unless_helper(result.as_slice(), |function| {
        let op = function.builder().create(kind, &operands, result.as_slice(), Attrs::NONE);
        Ok(function.body.results(op).into())
    })
}

impl Function<'_, '_> {
    /// A store that the shader asks for, which may be to a buffer.
    fn write(&mut self, pointer: Value, layout: &Layout, scalars: &[Value]) -> Result<Values> {
        let store = |function: &mut Self| function.store(pointer, layout, scalars).map(|()| Values::new());
        if self.body.ty(pointer).space() == Some(Space::Private) { store(self) } else { self.unless_helper(&[], store) }
    }

    pub fn load(&mut self, pointer: Value, layout: &Layout) -> Result<Values> {
        self.spend(Work::Building, layout.count)?;
        let (b, mut scalars) = (&mut self.builder(), Values::new());
        layout.for_each_run(0, &mut |offset, ty| {
            let place = mem::offset_by_bytes(b, pointer, offset as i64);
            let run = mem::load(b, place, if ty.is_bool() { STORED_BOOL } else { ty }, 1);
            let run = if ty.is_bool() { b.apply_with(arith::NE, run, 0) } else { run };
            scalars.extend(vector::lanes(b, run));
        });
        Ok(scalars)
    }

    pub fn store(&mut self, pointer: Value, layout: &Layout, mut scalars: &[Value]) -> Result<()> {
        self.spend(Work::Building, layout.count)?;
        let b = &mut self.builder();
        layout.for_each_run(0, &mut |offset, ty| {
            let Some(lanes) = scalars.split_off(..ty.lanes() as usize) else { return };
            let (place, run) = (mem::offset_by_bytes(b, pointer, offset as i64), vector::build(b, lanes));
            let run = if ty.is_bool() { arith::resize(b, run, STORED_BOOL, false) } else { run };
            mem::store(b, place, run, 1);
        });
        Ok(())
    }
}
