//! `SPV_NV_tensor_addressing`, and the loads and stores of cooperative matrices that use it.
//!
//! A *layout* describes a tensor in memory, and a slice of it. A *view* clips the matrix, and permutes the order in
//! which its elements fill the slice. Each is a list of words here. An element finds its place in three steps:
//!
//! ```text
//! (row, column) ──view──▶ index in the slice ──layout──▶ coordinates in the tensor ──strides──▶ index in memory
//! ```

use super::Lifter;
use super::function::{Function, Instruction};
use super::spread::{Array, Element, Spread};
use super::table::Rule::{self, Custom};
use super::term::{Term, Terms, call, dot};
use crate::decode::unimplemented;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{Op as Opcode, TensorAddressingOperands, TensorClampMode};
use aclspv_dialects::spirv::{Operand, Shape};
use aclspv_dialects::{arith, mem};
use aclspv_ir::{Name, Space, Type, Values};

const MAX_RANK: u64 = 5;

pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(Custom(match opcode {
        CreateTensorLayoutNV | TensorLayoutSetBlockSizeNV | TensorLayoutSetDimensionNV | TensorLayoutSetStrideNV => {
            set_layout
        }
        TensorLayoutSliceNV | TensorLayoutSetClampValueNV => set_layout,
        CreateTensorViewNV | TensorViewSetDimensionNV | TensorViewSetStrideNV | TensorViewSetClipNV => set_view,
        CooperativeMatrixLoadTensorNV => load,
        CooperativeMatrixStoreTensorNV => store,
        _ => return None,
    }))
}

#[derive(Clone, Copy)]
pub struct LayoutType {
    rank: usize,
    /// What becomes of coordinates outside the tensor.
    clamp: TensorClampMode,
}

/// Each list has an entry for each dimension, from the outermost in.
struct Layout<'t> {
    block_sizes: Terms<'t>,
    extents: Terms<'t>,
    /// They count blocks.
    strides: Terms<'t>,
    /// Where the slice starts, and how far it reaches from there.
    offsets: Terms<'t>,
    spans: Terms<'t>,
    /// The bits of an element outside the tensor.
    clamp_value: Term<'t>,
}

pub struct ViewType {
    /// Without extents and strides of its own, it goes by the spans of the layout.
    has_extents: bool,
    permutation: Vec<usize>,
}

struct View<'t> {
    extents: Terms<'t>,
    strides: Terms<'t>,
    /// The first row, the number of rows, the first column and the number of columns.
    clip: Terms<'t>,
}

impl LayoutType {
    pub fn words(self) -> usize {
        5 * self.rank + 1
    }

    fn unpack<'t>(self, words: &[Term<'t>]) -> Layout<'t> {
        let [block_sizes, extents, strides, offsets, spans] =
            std::array::from_fn(|list| words[list * self.rank..][..self.rank].to_vec());
        Layout { block_sizes, extents, strides, offsets, spans, clamp_value: words[5 * self.rank] }
    }
}

impl ViewType {
    pub fn words(&self) -> usize {
        2 * self.permutation.len() + 4
    }

    fn unpack<'t>(&self, words: &[Term<'t>]) -> View<'t> {
        let rank = self.permutation.len();
        View { extents: words[..rank].into(), strides: words[rank..2 * rank].into(), clip: words[2 * rank..].into() }
    }
}

/// The constants may be specialised, so the validator has not seen their values.
impl Lifter<'_> {
    pub fn tensor_layout(&self, [rank, clamp]: &[Operand; 2], loc: Loc) -> Result<LayoutType> {
        let (rank, clamp) = (self.number(rank, loc)?, self.number(clamp, loc)?);
        match TensorClampMode::from_u32(clamp as u32) {
            Some(clamp) if (1..=MAX_RANK).contains(&rank) => Ok(LayoutType { rank: rank as usize, clamp }),
            _ => Err(unimplemented(
                loc,
                format_args!("a tensor layout of {rank} dimensions with the clamp mode {clamp}"),
            )),
        }
    }

    pub fn tensor_view(&self, constants: &[Operand], loc: Loc) -> Result<ViewType> {
        let numbers: Vec<u64> = constants.iter().map(|constant| self.number(constant, loc)).collect::<Result<_>>()?;
        match numbers[..] {
            [rank @ 1..=MAX_RANK, has_extents, ref order @ ..]
                if order.len() as u64 == rank && (0..rank).all(|axis| order.contains(&axis)) =>
            {
                Ok(ViewType {
                    has_extents: has_extents != 0,
                    permutation: order.iter().map(|&axis| axis as usize).collect(),
                })
            }
            _ => Err(unimplemented(loc, "a tensor view that is no permutation of one to five dimensions")),
        }
    }
}

impl Function<'_, '_> {
    fn layout_type(&self, instruction: &Instruction, ty: Option<Type>) -> Result<LayoutType> {
        match ty.and_then(|ty| Shape::of(self.lifter.cx, ty)) {
            Some(Shape::TensorLayout(constants)) => self.lifter.tensor_layout(&constants, self.loc),
            _ => Err(instruction.invalid()),
        }
    }

    fn view_type(&self, instruction: &Instruction, ty: Option<Type>) -> Result<ViewType> {
        match ty.and_then(|ty| Shape::of(self.lifter.cx, ty)) {
            Some(Shape::TensorView(constants)) => self.lifter.tensor_view(&constants, self.loc),
            _ => Err(instruction.invalid()),
        }
    }

    /// The layout or the view that an instruction starts from, and the `count` numbers that it sets.
    /// One that creates it starts from zeros.
    fn old_and_given(&mut self, instruction: &Instruction, words: usize, count: usize) -> Result<[Values; 2]> {
        match instruction.args.split_first() {
            None => Ok([Values::from_elem(self.body.constant(Type::I32, 0), words), Values::new()]),
            Some((old, given)) if old.len() == words && given.concat().len() == count => {
                Ok([old.clone(), given.concat().into()])
            }
            _ => Err(instruction.invalid()),
        }
    }
}

/// The strides of a tensor that has no gaps.
fn tight_strides<'t>(extents: &[Term<'t>]) -> Terms<'t> {
    let stride = |axis: usize| extents[axis + 1..].iter().fold(extents[0].like(1), |product, &extent| product * extent);
    (0..extents.len()).map(stride).collect()
}

fn set_layout(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    use Opcode::*;
    let ty = function.layout_type(instruction, instruction.result)?;
    let count = match instruction.opcode {
        TensorLayoutSetClampValueNV => 1,
        TensorLayoutSliceNV => 2 * ty.rank,
        _ => ty.rank,
    };
    let args = function.old_and_given(instruction, ty.words(), count)?;
    Ok(function.formula(&args, |args| {
        let (mut layout, given) = (ty.unpack(&args[0]), args[1].clone());
        match instruction.opcode {
            CreateTensorLayoutNV => layout.block_sizes.fill(args[0][0].like(1)),
            TensorLayoutSetBlockSizeNV => layout.block_sizes = given,
            TensorLayoutSetStrideNV => layout.strides = given,
            TensorLayoutSetClampValueNV => layout.clamp_value = given[0],
            TensorLayoutSliceNV => {
                for (axis, &[offset, span]) in given.as_chunks().0.iter().enumerate() {
                    (layout.offsets[axis], layout.spans[axis]) = (layout.offsets[axis] + offset, span);
                }
            }
            _ => {
                let blocks = given.iter().zip(&layout.block_sizes).map(|(&extent, &size)| (extent + size - 1) / size);
                layout.strides = tight_strides(&Vec::from_iter(blocks));
                layout.offsets.fill(given[0].like(0));
                (layout.extents, layout.spans) = (given.clone(), given);
            }
        }
        let Layout { block_sizes, extents, strides, offsets, spans, clamp_value } = layout;
        [block_sizes, extents, strides, offsets, spans, vec![clamp_value]].concat()
    }))
}

fn set_view(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    use Opcode::*;
    let ty = function.view_type(instruction, instruction.result)?;
    let count = if instruction.opcode == TensorViewSetClipNV { 4 } else { ty.permutation.len() };
    let args = function.old_and_given(instruction, ty.words(), count)?;
    Ok(function.formula(&args, |args| {
        let (mut view, given) = (ty.unpack(&args[0]), args[1].clone());
        match instruction.opcode {
            CreateTensorViewNV => view.clip = [0, -1, 0, -1].map(|number| args[0][0].word(number)).into(),
            TensorViewSetClipNV => view.clip = given,
            TensorViewSetStrideNV => view.strides = given,
            _ => (view.strides, view.extents) = (tight_strides(&given), given),
        }
        [view.extents, view.strides, view.clip].concat()
    }))
}

/// A load or a store. Both take a pointer, a matrix and a layout, and at the end a view and a decoding function.
struct Access {
    spread: Spread,
    layout: LayoutType,
    /// Each with its place among the operands.
    view: Option<(ViewType, usize)>,
    decoder: Option<usize>,
}

/// Where one element of the matrix is.
struct Location<'t> {
    is_clipped: Term<'t>,
    /// It is outside the tensor, and the layout has a clamp mode.
    is_outside: Term<'t>,
    /// Of its block in memory. Unless the layout says otherwise, a block is one element.
    index: Term<'t>,
    /// The coordinates of its block, and then its coordinates in that block.
    coordinates: Terms<'t>,
}

impl Access {
    fn of(function: &mut Function, instruction: &Instruction) -> Result<Access> {
        use TensorAddressingOperands as Flags;
        function.compute_group_size()?;
        let spread = function.matrix_of(instruction, Some(instruction.types[1]))?;
        let layout = function.layout_type(instruction, Some(instruction.types[2]))?;
        let flags = Flags::from_bits(instruction.literals.last().map_or(0, |&mask| mask as u32))
            .ok_or_else(|| instruction.invalid())?;
        let last = instruction.args.len() - 1;
        let decoder = flags.contains(Flags::DECODE_FUNC).then_some(last);
        let view = flags.contains(Flags::TENSOR_VIEW).then(|| last - usize::from(decoder.is_some()));
        let view = view
            .map(|at| Result::Ok((function.view_type(instruction, Some(instruction.types[at]))?, at)))
            .transpose()?;
        if view.as_ref().is_some_and(|(view, _)| !view.has_extents && view.permutation.len() != layout.rank) {
            return Err(instruction.invalid());
        }
        Ok(Access { spread, layout, view, decoder })
    }

    /// The index of an element in the slice, and whether the view clips it.
    fn index_in_slice<'t>(&self, args: &[Terms<'t>], spans: &[Term<'t>], at: Element<'t>) -> (Term<'t>, Term<'t>) {
        let Some((ty, operand)) = &self.view else {
            return (at.row * self.spread.columns() + at.column, at.row.truth(false));
        };
        let View { mut extents, mut strides, clip } = ty.unpack(&args[*operand]);
        if !ty.has_extents {
            (extents, strides) = (spans.into(), tight_strides(spans));
        }
        let is_within = |n: Term<'t>, first, count| !n.with(arith::ULT, first) & (n - first).with(arith::ULT, count);
        let is_clipped = !(is_within(at.row, clip[0], clip[1]) & is_within(at.column, clip[2], clip[3]));
        let index = (at.row - clip[0]) * clip[3].with(arith::MINUI, self.spread.columns()) + (at.column - clip[2]);
        let permuted = |list: &[Term<'t>]| Vec::from_iter(ty.permutation.iter().map(|&axis| list[axis]));
        (dot(digits(index, &permuted(&extents)), &permuted(&strides)), is_clipped)
    }

    fn locate<'t>(&self, args: &[Terms<'t>], at: Element<'t>) -> Location<'t> {
        let layout = self.layout.unpack(&args[2]);
        let (index, is_clipped) = self.index_in_slice(args, &layout.spans, at);
        let (mut is_outside, mut blocks, mut within) = (index.truth(false), Vec::new(), Vec::new());
        for (axis, digit) in digits(index, &layout.spans).into_iter().enumerate() {
            let (coordinate, extent) = (digit + layout.offsets[axis], layout.extents[axis]);
            if self.layout.clamp != TensorClampMode::Undefined {
                is_outside = is_outside | coordinate.less(0) | !coordinate.with(arith::ULT, extent);
            }
            let coordinate = clamped(coordinate, extent, self.layout.clamp);
            blocks.push(coordinate / layout.block_sizes[axis]);
            within.push(coordinate % layout.block_sizes[axis]);
        }
        let index = dot(blocks.iter().copied(), &layout.strides);
        Location { is_clipped, is_outside, index, coordinates: [blocks, within].concat() }
    }
}

/// The coordinates of an index, where the last varies fastest.
fn digits<'t>(mut index: Term<'t>, extents: &[Term<'t>]) -> Terms<'t> {
    let mut digits = Vec::new();
    for &extent in extents.iter().rev() {
        digits.insert(0, index % extent);
        index = index / extent;
    }
    digits
}

fn clamped<'t>(coordinate: Term<'t>, extent: Term<'t>, mode: TensorClampMode) -> Term<'t> {
    match mode {
        TensorClampMode::Undefined | TensorClampMode::Constant => coordinate,
        TensorClampMode::ClampToEdge => coordinate.with(arith::MAXSI, 0).with(arith::MINSI, extent - 1),
        TensorClampMode::Repeat => coordinate.modulo(extent),
        TensorClampMode::RepeatMirrored => {
            let period = (extent * 2 - 2).with(arith::MAXSI, 1);
            let phase = coordinate.modulo(period);
            phase.less(extent).select(phase, period - phase)
        }
    }
}

/// The function that makes an element from a pointer to its block and its coordinates, and the size of a block.
fn decoder(function: &mut Function, instruction: &Instruction, access: &Access, operand: usize) -> Result<(Name, u64)> {
    let params = [vec![Type::pointer(Space::Physical)], vec![Type::I32; 2 * access.layout.rank]].concat();
    let callee = function.callback(instruction, operand, &params, access.spread.matrix.scalar())?;
    let body = &function.lifter.module.items[instruction.function(operand).ok_or_else(|| instruction.invalid())?].body;
    let block = function.lifter.pointee(body.ty(body.params()[0]), function.loc)?;
    Ok((callee, block.size.checked_next_multiple_of(block.scalar_align()).unwrap_or(u64::MAX)))
}

/// An element that is clipped keeps the value that it has in the operand.
fn load(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let access = Access::of(function, instruction)?;
    let decoder = access.decoder.map(|operand| decoder(function, instruction, &access, operand)).transpose()?;
    Ok(function.formula(&instruction.args, |args| {
        let (pointer, old) = (args[0][0], Array::holding(&args[1]));
        let clamp_value = access.layout.unpack(&args[2]).clamp_value;
        let clamp_value = clamp_value.resize(Type::int(old.ty.bits()), false).convert(arith::BITCAST, old.ty);
        access.spread.tabulate(pointer, |at| {
            let Location { is_clipped, is_outside, index, coordinates } = access.locate(args, at);
            let read = || match &decoder {
                Some((callee, block_size)) => {
                    let block =
                        pointer.offset(index, *block_size as i64).convert(mem::CAST, Type::pointer(Space::Physical));
                    call(callee, &[vec![block], coordinates].concat(), old.ty)
                }
                None => Array { start: pointer, ty: old.ty }.get(index),
            };
            let is_constant = is_outside & index.truth(access.layout.clamp == TensorClampMode::Constant);
            let unread = is_clipped.select(old.get(at.slot), clamp_value);
            (!(is_clipped | is_constant)).when(|| vec![read()], &[unread])[0]
        })
    }))
}

/// Whatever the clamp mode, an element outside the tensor is not stored.
fn store(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let access = Access::of(function, instruction)?;
    if access.decoder.is_some() {
        return Err(instruction.invalid());
    }
    Ok(function.formula(&instruction.args, |args| {
        let own = Array::holding(&args[1]);
        let tensor = Array { start: args[0][0], ty: own.ty };
        access.spread.for_each(tensor.start, |at| {
            let Location { is_clipped, is_outside, index, .. } = access.locate(args, at);
            (!(is_clipped | is_outside)).only_then(|| tensor.set(index, own.get(at.slot)));
        });
        Vec::new()
    }))
}
