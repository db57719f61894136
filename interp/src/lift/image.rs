//! Image instructions. An image has one level and one sample, so levels of detail and gradients change nothing.

use super::extra;
use super::function::{Function, Instruction};
use super::table::Rule::{self, Custom, Whole};
use super::term::{Term, Terms, join};
use crate::decode::unimplemented;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::Shape;
use aclspv_dialects::spirv::enums::{Dim, ImageOperands, Op as Opcode};
use aclspv_dialects::{arith, gpu, mem, vector};
use aclspv_ir::{Attrs, OpKind, Space, Type, Values};

pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        Image => Whole(|args, _| vec![args[0][0]]),
        ImageRead | ImageFetch => Custom(read),
        ImageWrite => Custom(write),
        ImageGather => Custom(gather),
        ImageTexelPointer => Custom(texel_pointer),
        ImageSampleImplicitLod | ImageSampleExplicitLod => {
            Custom(|function, instruction| sample(function, instruction, false))
        }
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => {
            Custom(|function, instruction| sample(function, instruction, true))
        }
        ImageQuerySize | ImageQuerySizeLod => Whole(|args, wanted| {
            size(args[0][0]).iter().zip(wanted.scalars).map(|(size, &ty)| size.resize(ty, false)).collect()
        }),
        ImageQueryLevels => Whole(|args, wanted| vec![args[0][0].then(|b| b.constant(wanted.scalars[0], 1))]),
        _ => return None,
    })
}

fn size(image: Term) -> Terms {
    image.convert(gpu::IMAGE_SIZE, Type::I32.with_lanes(3)).lanes()
}

/// The number of the image's coordinates, and the image, the coordinates and any offset as the arguments of a formula.
/// `fixed` is the number of operands before the optional ones.
fn address(function: &Function, instruction: &Instruction, fixed: usize) -> Result<(usize, [Values; 3])> {
    let cx = function.lifter.cx;
    let image = if let Some(Shape::SampledImage(image)) = Shape::of(cx, instruction.types[0]) {
        image
    } else {
        instruction.types[0]
    };
    let image = Shape::pointer(cx, image).map_or(image, |(_, pointee)| pointee);
    let Some(Shape::Image(image)) = Shape::of(cx, image) else { return Err(instruction.invalid()) };
    let axes = match image.dim {
        _ if image.multisampled => return Err(unimplemented(instruction.loc, "multisampled images")),
        Dim::Dim1D | Dim::DimBuffer => 1,
        Dim::Dim2D => 2,
        Dim::Dim3D => 3,
        dim => return Err(unimplemented(instruction.loc, format_args!("images of the dimensionality {dim:?}"))),
    };
    let given = ImageOperands::from_bits_retain(instruction.literal(0) as u32);
    if given.intersects(ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS) {
        return Err(unimplemented(instruction.loc, "a gather with an offset for each texel"));
    }
    let before = [(ImageOperands::BIAS, 1), (ImageOperands::LOD, 1), (ImageOperands::GRAD, 2)];
    let place =
        fixed + before.iter().filter(|(operand, _)| given.contains(*operand)).map(|(_, ids)| ids).sum::<usize>();
    let offset =
        instruction.args.get(place).filter(|_| given.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET));
    let args = [instruction.args[0].clone(), instruction.args[1].clone(), offset.cloned().unwrap_or_default()];
    Ok((axes + usize::from(image.arrayed), args))
}

fn texel_place<'t>(args: &[Terms<'t>], count: usize) -> Term<'t> {
    let word = |number: &Term<'t>| number.resize(Type::I32, true);
    let moved = |(axis, at): (usize, &Term<'t>)| args[2].get(axis).map_or(word(at), |offset| word(at) + word(offset));
    join(&args[1].iter().take(count).enumerate().map(moved).collect::<Terms>())
}

fn resized(channel: Term, to: Type) -> Term {
    if to.is_float() { channel.convert(arith::CONVERTF, to) } else { channel.resize(to, true) }
}

fn channel_type(like: Type) -> Type {
    if like.is_float() { Type::F32 } else { Type::I32 }
}

/// The channels that an operation gives, as the types that are wanted.
fn channels<'t>(kind: OpKind, operands: &[Term<'t>], wanted: &[Type]) -> Terms<'t> {
    let values: Values = operands.iter().map(|operand| operand.value).collect();
    let texel = operands[0].then(|b| b.value(kind, &values, channel_type(wanted[0]).with_lanes(4), Attrs::NONE));
    texel.lanes().into_iter().zip(wanted).map(|(channel, &ty)| resized(channel, ty)).collect()
}

fn read(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let ((count, args), wanted) = (address(function, instruction, 2)?, function.scalar_types(instruction.result)?);
    Ok(function.formula(&args, |args| channels(gpu::IMAGE_READ, &[args[0][0], texel_place(args, count)], &wanted)))
}

fn write(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let (count, [image, coordinates, offset]) = address(function, instruction, 3)?;
    let operands = function.formula(&[image, coordinates, offset, instruction.args[2].clone()], |args| {
        let channels = args[3].iter().cycle().take(4).map(|&channel| resized(channel, channel_type(channel.ty)));
        [args[0][0], texel_place(args, count)].into_iter().chain(channels).collect()
    });
    let b = &mut function.builder();
    let texel = vector::build(b, &operands[2..]);
    b.create(gpu::IMAGE_WRITE, &[operands[0], operands[1], texel], &[], Attrs::NONE);
    Ok(Values::new())
}

/// A pointer into the texels, which for atomics are single numbers. One outside the image points outside its bytes.
fn texel_pointer(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let (count, args) = address(function, instruction, 3)?;
    let texel = function.lifter.pointee(instruction.result.ok_or_else(|| instruction.invalid())?, instruction.loc)?;
    Ok(function.formula(&args, |args| {
        let (image, sizes) = (args[0][0], size(args[0][0]));
        let axes = texel_place(args, count).lanes().into_iter().zip(sizes.clone());
        let index = axes.clone().rev().fold(sizes[0].like(0), |index, (at, size)| index * size + at);
        let index = axes.fold(index, |index, (at, size)| at.with(arith::ULT, size).select(index, -1));
        let texels = image.convert(mem::CAST, Type::pointer(Space::Global));
        vec![texels.then(|b| mem::offset(b, texels.value, index.value, texel.size as i64))]
    }))
}

/// The image, its sampler, and the coordinates as one vector.
fn sampling<'t>(args: &[Terms<'t>], count: usize, is_projected: bool) -> Terms<'t> {
    let given: Terms = args[1].iter().map(|&at| resized(at, Type::F32)).collect();
    let mut place: Terms =
        given.iter().take(count).map(|&at| if is_projected { at / given[count] } else { at }).collect();
    // An offset counts texels, and only a sampler with normalised coordinates may have one.
    for (axis, (at, offset)) in place.iter_mut().zip(&args[2]).enumerate() {
        *at = *at + offset.convert(arith::SITOFP, Type::F32) / size(args[0][0])[axis].convert(arith::UITOFP, Type::F32);
    }
    vec![args[0][0], args[0][1], join(&place)]
}

fn sample(function: &mut Function, instruction: &Instruction, is_projected: bool) -> Result<Values> {
    let ((count, args), wanted) = (address(function, instruction, 2)?, function.scalar_types(instruction.result)?);
    Ok(function.formula(&args, |args| channels(gpu::IMAGE_SAMPLE, &sampling(args, count, is_projected), &wanted)))
}

fn gather(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let (count, [image, coordinates, offset]) = address(function, instruction, 3)?;
    let (args, wanted) =
        ([image, coordinates, offset, instruction.args[2].clone()], function.scalar_types(instruction.result)?);
    Ok(function.formula(&args, |args| {
        channels(extra::GATHER, &[sampling(args, count, false), args[3].clone()].concat(), &wanted)
    }))
}
