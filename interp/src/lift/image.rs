//! Image instructions. Every image is wholly resident, so a sparse instruction is the plain one and a code of 0.

use super::function::{Function, Instruction};
use super::table::Rule::{self, Custom, Each, Whole};
use super::term::{Term, Terms, join};
use crate::decode::unimplemented;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{BuiltIn, Dim, ImageOperands, Op as Opcode};
use aclspv_dialects::spirv::{Image, Shape};
use aclspv_dialects::texture::{Level, Lookup};
use aclspv_dialects::{arith, gpu, mem, vector};
use aclspv_ir::{Attrs, Builder, OpKind, Space, Type, Value, Values};

const CUBE_FACES: i64 = 6;

pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        Image => Whole(|args, _| vec![args[0][0]]),
        ImageRead | ImageFetch | ImageSparseRead | ImageSparseFetch => Custom(read),
        ImageWrite => Custom(write),
        ImageTexelPointer => Custom(texel_pointer),

        ImageSampleImplicitLod | ImageSampleExplicitLod => Custom(sample::<false, false>),
        ImageSparseSampleImplicitLod | ImageSparseSampleExplicitLod => Custom(sample::<false, false>),
        ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => Custom(sample::<true, false>),
        ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod => Custom(sample::<true, false>),
        ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => Custom(sample::<false, true>),
        ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => Custom(sample::<true, true>),
        ImageGather | ImageSparseGather => Custom(gather::<false>),
        ImageDrefGather | ImageSparseDrefGather => Custom(gather::<true>),
        ImageSparseTexelsResident => Each(|[code, ..], _| code.equals(0)),

        ImageQuerySize | ImageQuerySizeLod => Whole(|args, wanted| {
            let size = size(args[0][0], args.get(1).map(|level| word(level[0])));
            size.iter().zip(wanted.scalars).map(|(size, &ty)| size.resize(ty, false)).collect()
        }),
        ImageQueryLevels | ImageQuerySamples => {
            Whole(|args, wanted| vec![args[0][0].apply(gpu::IMAGE_LEVELS).resize(wanted.scalars[0], false)])
        }
        ImageQueryLod => Custom(|function, instruction| {
            let lookup = Access::of(function, instruction, 2)?.lookup(function, None, false);
            let levels = look_up(&mut function.builder(), gpu::IMAGE_LEVEL_OF, lookup, Type::F32.with_lanes(2));
            results(function, instruction, |_, _| levels)
        }),
        _ => return None,
    })
}

fn size<'t>(image: Term<'t>, level: Option<Term<'t>>) -> Terms<'t> {
    let operands: Values = std::iter::once(image).chain(level).map(|term| term.value).collect();
    image.then(|b| b.value(gpu::IMAGE_SIZE, &operands, Type::I32.with_lanes(3), Attrs::NONE)).lanes()
}

/// The number in 32 bits, which is what the image operations take.
fn word(number: Term) -> Term {
    resized(number, channel_type(number.ty))
}

fn resized(number: Term, to: Type) -> Term {
    if to.is_float() { number.convert(arith::CONVERTF, to) } else { number.resize(to, true) }
}

fn channel_type(like: Type) -> Type {
    if like.is_float() { Type::F32 } else { Type::I32 }
}

/// What an instruction says of the place that it reaches.
struct Access<'i> {
    image: Image,
    handles: &'i [Value],
    coordinates: &'i Values,
    /// The optional operands. `Grad` is there twice.
    optional: Vec<(ImageOperands, &'i Values)>,
}

impl<'i> Access<'i> {
    /// `fixed` is the number of operands before the optional ones.
    fn of(function: &Function, instruction: &'i Instruction, fixed: usize) -> Result<Access<'i>> {
        let (cx, ty) = (function.lifter.cx, instruction.types[0]);
        let ty = match Shape::of(cx, ty) {
            Some(Shape::SampledImage(image) | Shape::Pointer { pointee: image, .. }) => image,
            _ => ty,
        };
        let Some(Shape::Image(image)) = Shape::of(cx, ty) else { return Err(instruction.invalid()) };
        if matches!(image.dim, Dim::DimRect | Dim::DimTileImageDataEXT) {
            return Err(unimplemented(instruction.loc, format_args!("images of the dimensionality {:?}", image.dim)));
        } else if image.channel.bits() == 64 {
            return Err(unimplemented(instruction.loc, "images of 64-bit integers"));
        }
        let ids = |operand: ImageOperands| match operand {
            ImageOperands::GRAD => 2,
            ImageOperands::NON_PRIVATE_TEXEL | ImageOperands::VOLATILE_TEXEL | ImageOperands::NONTEMPORAL => 0,
            ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND => 0,
            _ => 1,
        };
        let given = ImageOperands::from_bits_retain(instruction.literal(0) as u32);
        let names = given.iter().flat_map(|operand| std::iter::repeat_n(operand, ids(operand)));
        let optional = names.zip(&instruction.args[fixed..]).collect();
        Ok(Access { image, handles: &instruction.args[0], coordinates: &instruction.args[1], optional })
    }

    /// The operands that are one of `wanted`.
    fn given(&self, wanted: ImageOperands) -> impl Iterator<Item = &'i Values> {
        self.optional.iter().filter(move |(name, _)| wanted.contains(*name)).map(|&(_, scalars)| scalars)
    }

    fn offset(&self) -> Option<&'i Values> {
        self.given(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET).next()
    }

    /// The mip level or the sample.
    fn plane(&self, function: &mut Function) -> Option<Value> {
        self.given(ImageOperands::LOD | ImageOperands::SAMPLE).next().map(|plane| words(function, plane))
    }

    /// The coordinates that it needs. A cube's texel has its face and its layer in one.
    fn count(&self, is_sampled: bool) -> usize {
        let axes = match self.image.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::DimCube if !is_sampled => return 3,
            Dim::Dim3D | Dim::DimCube => 3,
            _ => 2,
        };
        axes + usize::from(self.image.arrayed)
    }

    /// The integer coordinates, as one vector. Those of an input attachment count from the fragment.
    fn texel_place(&self, function: &mut Function) -> Value {
        let mut offset = self.offset().cloned().unwrap_or_default();
        if self.image.dim == Dim::DimSubpassData {
            let centre = function.built_in_input(BuiltIn::FragCoord, Type::F32.with_lanes(4));
            let b = &mut function.builder();
            offset = vector::lanes(b, centre)[..2].iter().map(|&at| b.convert(arith::FPTOSI, at, Type::I32)).collect();
        }
        function.formula(&[self.coordinates.clone(), offset], |args| {
            let moved = |axis: usize| match args[1].get(axis) {
                Some(&by) => word(args[0][axis]) + word(by),
                None => word(args[0][axis]),
            };
            vec![join(&(0..self.count(false).min(args[0].len())).map(moved).collect::<Terms>())]
        })[0]
    }

    /// A projection divides the coordinates and the reference by one more coordinate.
    fn lookup(&self, function: &mut Function, reference: Option<&Values>, is_projected: bool) -> Lookup {
        let count = self.count(true).min(self.coordinates.len() - usize::from(is_projected));
        let place = function.formula(&[self.coordinates.clone(), reference.cloned().unwrap_or_default()], |args| {
            let projected = |&number| if is_projected { word(number) / word(args[0][count]) } else { word(number) };
            let coordinates = join(&args[0][..count].iter().map(projected).collect::<Terms>());
            std::iter::once(coordinates).chain(args[1].iter().map(projected)).collect()
        });
        let mut all = |wanted| self.given(wanted).map(|scalars| words(function, scalars)).collect::<Values>();
        let level = match (&all(ImageOperands::LOD)[..], &all(ImageOperands::GRAD)[..]) {
            (&[level], _) => Level::Explicit(level),
            (_, &[across, down]) => Level::Gradients([across, down]),
            _ => Level::Implicit(all(ImageOperands::BIAS).pop()),
        };
        Lookup {
            image: self.handles[0],
            sampler: self.handles[self.handles.len() - 1],
            coordinates: place[0],
            reference: place.get(1).copied(),
            channel: None,
            level,
            min_level: all(ImageOperands::MIN_LOD).pop(),
            offset: self.offset().map(|offset| words(function, offset)),
        }
    }
}

/// One vector of 32-bit numbers.
fn words(function: &mut Function, scalars: &[Value]) -> Value {
    function.formula(&[scalars.into()], |args| vec![join(&args[0].iter().copied().map(word).collect::<Terms>())])[0]
}

fn look_up(b: &mut Builder, kind: OpKind, lookup: Lookup, ty: Type) -> Value {
    let (operands, flags) = lookup.parts();
    b.value(kind, &operands, ty, flags)
}

/// The instruction's result, from the vector that `texel` builds of the type that it is given.
fn results(
    function: &mut Function,
    instruction: &Instruction,
    texel: impl FnOnce(&mut Builder, Type) -> Value,
) -> Result<Values> {
    let wanted = function.scalar_types(instruction.result)?;
    let is_sparse = instruction.result.and_then(|ty| Shape::of(function.lifter.cx, ty)).is_some();
    let (code, channels) = wanted.split_at(is_sparse.into());
    let texel = texel(&mut function.builder(), channel_type(channels[0]).with_lanes(4));
    Ok(function.formula(&[Values::from_elem(texel, 1)], |args| {
        let code = code.iter().map(|&ty| args[0][0].then(|b| b.constant(ty, 0)));
        code.chain(args[0][0].lanes().into_iter().zip(channels).map(|(channel, &ty)| resized(channel, ty))).collect()
    }))
}

fn read(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let access = Access::of(function, instruction, 2)?;
    let mut operands = Values::from_slice(&[access.handles[0], access.texel_place(function)]);
    operands.extend(access.plane(function));
    results(function, instruction, |b, ty| b.value(gpu::IMAGE_READ, &operands, ty, Attrs::NONE))
}

fn write(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let access = Access::of(function, instruction, 3)?;
    let texel = words(function, &instruction.args[2].iter().copied().cycle().take(4).collect::<Values>());
    let mut operands = Values::from_slice(&[access.handles[0], access.texel_place(function), texel]);
    operands.extend(access.plane(function));
    function.unless_helper(&[], |function| {
        function.builder().create(gpu::IMAGE_WRITE, &operands, &[], Attrs::NONE);
        Ok(Values::new())
    })
}

/// A pointer into the texels, which for atomics are single numbers. One outside the image points outside its bytes.
fn texel_pointer(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let access = Access::of(function, instruction, 3)?;
    let texel = function.lifter.pointee(instruction.result.ok_or_else(|| instruction.invalid())?, instruction.loc)?;
    let args = [access.handles[0], access.texel_place(function), instruction.args[2][0]];
    Ok(function.formula(&[args[..].into()], |args| {
        let (image, mut place, mut sizes) = (args[0][0], args[0][1].lanes(), size(args[0][0], None));
        if access.image.dim == Dim::DimCube {
            sizes[2] = sizes[2] * CUBE_FACES;
        }
        place.resize(3, sizes[0].like(0));
        if access.image.multisampled {
            place.push(word(args[0][2]));
            sizes.push(image.apply(gpu::IMAGE_LEVELS));
        }
        let axes = place.into_iter().zip(sizes.clone());
        let index = axes.clone().rev().fold(sizes[0].like(0), |index, (at, size)| index * size + at);
        let index = axes.fold(index, |index, (at, size)| at.with(arith::ULT, size).select(index, -1));
        let texels = image.convert(mem::CAST, Type::pointer(Space::Global));
        vec![texels.offset(index, texel.size as i64)]
    }))
}

fn sample<const COMPARES: bool, const IS_PROJECTED: bool>(
    function: &mut Function,
    instruction: &Instruction,
) -> Result<Values> {
    let access = Access::of(function, instruction, 2 + usize::from(COMPARES))?;
    let lookup = access.lookup(function, COMPARES.then(|| &instruction.args[2]), IS_PROJECTED);
    results(function, instruction, |b, ty| look_up(b, gpu::IMAGE_SAMPLE, lookup, ty))
}

fn gather<const COMPARES: bool>(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let access = Access::of(function, instruction, 3)?;
    let mut lookup = access.lookup(function, COMPARES.then(|| &instruction.args[2]), false);
    if lookup.level != Level::Implicit(None) {
        return Err(unimplemented(instruction.loc, "a gather from a mip level"));
    }
    lookup.channel = (!COMPARES).then(|| words(function, &instruction.args[2]));
    let Some(offsets) = access.given(ImageOperands::CONST_OFFSETS | ImageOperands::OFFSETS).next() else {
        return results(function, instruction, |b, ty| look_up(b, gpu::IMAGE_GATHER, lookup, ty));
    };
    // Each offset gives the texel that a gather puts last, which is the first of its footprint.
    let offsets: Values = offsets.chunks(2).map(|offset| words(function, offset)).collect();
    results(function, instruction, |b, ty| {
        let first = |&offset| {
            let four = look_up(b, gpu::IMAGE_GATHER, Lookup { offset: Some(offset), ..lookup }, ty);
            vector::extract(b, four, 3)
        };
        let texels: Values = offsets.iter().map(first).collect();
        vector::build(b, &texels)
    })
}
