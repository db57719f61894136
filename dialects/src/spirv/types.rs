//! SPIR-V's types. Booleans, numbers and vectors are the built-in ones, with unsigned integers signless.
//! The rest hold their decorations, so that two layouts of one struct are two types.

use super::enums::{Dim, FPEncoding, Op as Opcode, StorageClass};
use super::globals::{Operand, name_of};
use aclspv_ir::{Attr, Attrs, Context, Type};

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    pub ty: Type,
    pub decorations: Attrs,
}

/// The operands of `OpTypeImage`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Image {
    pub channel: Type,
    pub dim: Dim,
    pub depth: u32,
    pub arrayed: bool,
    pub multisampled: bool,
    /// 1 for a sampled image, 2 for a storage image.
    pub sampled: u32,
    pub format: u32,
}

/// A type of this dialect.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Pointer {
        class: StorageClass,
        pointee: Type,
        stride: Option<u32>,
    },
    /// A runtime array has no length.
    Array {
        element: Type,
        length: Option<Operand>,
        stride: Option<u32>,
    },
    Struct {
        members: Vec<Member>,
        decorations: Attrs,
    },
    Matrix {
        column: Type,
        columns: u32,
    },
    /// The constants are its scope, its rows, its columns and its use.
    CooperativeMatrix {
        element: Type,
        constants: [Operand; 4],
    },
    /// Where a cooperative matrix lies in memory. The constants are its number of dimensions and its clamp mode.
    TensorLayout([Operand; 2]),
    /// The constants are its number of dimensions, whether it has extents of its own, and then the permutation.
    TensorView(Vec<Operand>),
    Image(Image),
    SampledImage(Type),
    Sampler,
    /// A bfloat16 or a float of 8 bits, or a vector of them.
    SmallFloat {
        encoding: FPEncoding,
        lanes: u32,
    },
    /// A type of which only the declaring opcode is kept: a ray query, a function that is an operand, or what a
    /// forward pointer points to.
    Opaque(Opcode),
}

impl Shape {
    pub fn intern(self, cx: &mut Context) -> Type {
        let (name, params) = match self {
            Shape::Pointer { class, pointee, stride } => {
                ("spirv.ptr", [name_of(class), pointee.into()].into_iter().chain(stride.map(Attr::from)).collect())
            }
            Shape::Array { element, length, stride } => {
                let length = length.map_or(Attr::Unit, Attr::from);
                ("spirv.array", [element.into(), length].into_iter().chain(stride.map(Attr::from)).collect())
            }
            Shape::Struct { members, decorations } => {
                let members = members.into_iter().flat_map(|member| [member.ty.into(), member.decorations.into()]);
                ("spirv.struct", members.chain([decorations.into()]).collect())
            }
            Shape::Matrix { column, columns } => ("spirv.matrix", vec![column.into(), columns.into()]),
            Shape::Image(Image { channel, dim, depth, arrayed, multisampled, sampled, format }) => {
                let numbers = [depth, arrayed.into(), multisampled.into(), sampled, format].map(Attr::from);
                ("spirv.image", [channel.into(), name_of(dim)].into_iter().chain(numbers).collect())
            }
            Shape::CooperativeMatrix { element, constants } => {
                ("spirv.cooperative_matrix", [element.into()].into_iter().chain(constants.map(Attr::from)).collect())
            }
            Shape::TensorLayout(constants) => ("spirv.tensor_layout", constants.map(Attr::from).into()),
            Shape::TensorView(constants) => ("spirv.tensor_view", constants.into_iter().map(Attr::from).collect()),
            Shape::SampledImage(image) => ("spirv.sampled_image", vec![image.into()]),
            Shape::Sampler => ("spirv.sampler", Vec::new()),
            Shape::SmallFloat { encoding, lanes } => ("spirv.small_float", vec![name_of(encoding), lanes.into()]),
            Shape::Opaque(opcode) => ("spirv.opaque", vec![(opcode as u32).into()]),
        };
        cx.intern_type(name, params)
    }

    /// `None` for a built-in type, or one of another dialect.
    pub fn of(cx: &Context, ty: Type) -> Option<Shape> {
        let ty = cx.dialect_type(ty)?;
        let word = |attr: &Attr| attr.as_int().map(|word| word as u32);
        Some(match (&*ty.name, &ty.params[..]) {
            ("spirv.ptr", [class, pointee, stride @ ..]) => Shape::Pointer {
                class: class.as_str()?.parse().ok()?,
                pointee: pointee.as_type()?,
                stride: stride.first().and_then(word),
            },
            ("spirv.array", [element, length, stride @ ..]) => Shape::Array {
                element: element.as_type()?,
                length: Operand::of(length),
                stride: stride.first().and_then(word),
            },
            ("spirv.struct", [members @ .., decorations]) => {
                let member = |[ty, decorations]: &[Attr; 2]| {
                    Some(Member { ty: ty.as_type()?, decorations: decorations.as_dict()?.clone() })
                };
                let members = members.as_chunks().0.iter().map(member).collect::<Option<_>>()?;
                Shape::Struct { members, decorations: decorations.as_dict()?.clone() }
            }
            ("spirv.matrix", [column, columns]) => Shape::Matrix { column: column.as_type()?, columns: word(columns)? },
            ("spirv.image", [channel, dim, depth, arrayed, multisampled, sampled, format]) => Shape::Image(Image {
                channel: channel.as_type()?,
                dim: dim.as_str()?.parse().ok()?,
                depth: word(depth)?,
                arrayed: word(arrayed)? != 0,
                multisampled: word(multisampled)? != 0,
                sampled: word(sampled)?,
                format: word(format)?,
            }),
            ("spirv.cooperative_matrix", [element, scope, rows, columns, usage]) => Shape::CooperativeMatrix {
                element: element.as_type()?,
                constants: [Operand::of(scope)?, Operand::of(rows)?, Operand::of(columns)?, Operand::of(usage)?],
            },
            ("spirv.tensor_layout", [rank, clamp]) => Shape::TensorLayout([Operand::of(rank)?, Operand::of(clamp)?]),
            ("spirv.tensor_view", constants) => {
                Shape::TensorView(constants.iter().map(Operand::of).collect::<Option<_>>()?)
            }
            ("spirv.sampled_image", [image]) => Shape::SampledImage(image.as_type()?),
            ("spirv.sampler", []) => Shape::Sampler,
            ("spirv.small_float", [encoding, lanes]) => {
                let lanes = word(lanes).filter(|lanes| (1..=16).contains(lanes))?;
                Shape::SmallFloat { encoding: encoding.as_str()?.parse().ok()?, lanes }
            }
            ("spirv.opaque", [opcode]) => Shape::Opaque(Opcode::from_u32(word(opcode)?)?),
            _ => return None,
        })
    }

    /// The integers that hold the bits of a small float. Any other type stays as it is.
    pub fn stored(cx: &Context, ty: Type) -> Type {
        match Shape::of(cx, ty) {
            Some(Shape::SmallFloat { encoding: FPEncoding::BFloat16KHR, lanes }) => Type::I16.with_lanes(lanes),
            Some(Shape::SmallFloat { lanes, .. }) => Type::I8.with_lanes(lanes),
            _ => ty,
        }
    }

    /// The storage class and the pointee of a pointer type.
    pub fn pointer(cx: &Context, ty: Type) -> Option<(StorageClass, Type)> {
        if let Shape::Pointer { class, pointee, .. } = Shape::of(cx, ty)? { Some((class, pointee)) } else { None }
    }
}
