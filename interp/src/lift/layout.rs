//! How a SPIR-V type is taken apart into scalars, and where those lie in memory.
//! Decorations give the places where a type has them, and natural alignment where it has none.

use super::Lifter;
use super::spread::Spread;
use crate::decode::unimplemented;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{Member, Shape};
use aclspv_ir::{Attrs, Sign, Space, Type};
use std::rc::Rc;

const POINTER_SIZE: u64 = 8;
/// A boolean has no size of its own, and is kept in memory as this.
pub const STORED_BOOL: Type = Type::I32;

#[derive(Debug)]
pub struct Layout {
    pub form: Form,
    /// The scalars in a value.
    pub count: u64,
    pub size: u64,
    pub align: u64,
}

#[derive(Debug)]
pub enum Form {
    /// A number, a boolean, a pointer, or the handle of an image or a sampler.
    Scalar(Type),
    /// A vector, a matrix, an array, or an image with its sampler.
    Sequence { element: Rc<Layout>, length: u64, stride: u64 },
    /// Each member with its offset.
    Struct(Vec<(Rc<Layout>, u64)>),
    /// An element of an array of descriptors, with the layout of what it is bound to. Its size is one byte, so that
    /// an offset into the array is an index.
    Descriptor(Rc<Layout>),
}

impl Layout {
    fn scalar(ty: Type) -> Rc<Layout> {
        let size =
            if ty.is_pointer() { POINTER_SIZE } else { (if ty.is_bool() { STORED_BOOL } else { ty }).size().into() };
        Rc::new(Layout { form: Form::Scalar(ty), count: 1, size, align: size })
    }

    fn sequence(element: Rc<Layout>, length: u64, stride: Option<u64>) -> Layout {
        let (count, align, stride) =
            (element.count.saturating_mul(length), element.align, stride.unwrap_or(element.stride()));
        Layout { count, size: stride.saturating_mul(length), align, form: Form::Sequence { element, length, stride } }
    }

    fn vector(lane: Rc<Layout>, lanes: u64, stride: Option<u64>) -> Rc<Layout> {
        Rc::new(Layout { align: lane.align * lanes.next_power_of_two(), ..Layout::sequence(lane, lanes, stride) })
    }

    fn list(scalar: Type, length: usize) -> Rc<Layout> {
        Rc::new(Layout::sequence(Layout::scalar(scalar), length as u64, None))
    }

    /// Of the elements of a cooperative matrix that one invocation holds.
    pub fn fragment(spread: Spread) -> Rc<Layout> {
        Layout::list(spread.matrix.scalar(), spread.length())
    }

    /// The size of its largest scalar, which is how C would align it.
    pub fn scalar_align(&self) -> u64 {
        match &self.form {
            Form::Scalar(_) | Form::Descriptor(_) => self.align,
            Form::Sequence { element, .. } => element.scalar_align(),
            Form::Struct(members) => members.iter().map(|member| member.0.scalar_align()).max().unwrap_or(1),
        }
    }

    /// The distance between two of them in an array without decorations.
    pub fn stride(&self) -> u64 {
        self.size.checked_next_multiple_of(self.align).unwrap_or(u64::MAX)
    }

    /// Its element or member at `index`, with the byte and the scalar that it starts at.
    pub fn part(&self, index: u64) -> Option<(&Rc<Layout>, u64, u64)> {
        match &self.form {
            Form::Scalar(_) | Form::Descriptor(_) => None,
            Form::Sequence { element, stride, .. } => {
                Some((element, index.wrapping_mul(*stride), index.saturating_mul(element.count)))
            }
            Form::Struct(members) => {
                let (member, offset) = members.get(index as usize)?;
                Some((
                    member,
                    *offset,
                    members[..index as usize].iter().fold(0, |sum, before| before.0.count.saturating_add(sum)),
                ))
            }
        }
    }

    /// Calls `visit` with the offset and the type of each scalar, or of each vector of numbers that lies tight.
    pub fn for_each_run(&self, offset: u64, visit: &mut impl FnMut(u64, Type)) {
        match &self.form {
            Form::Scalar(ty) => visit(offset, *ty),
            Form::Descriptor(bound) => bound.for_each_run(offset, visit),
            &Form::Sequence { ref element, length, stride } => match element.form {
                Form::Scalar(ty) if (2..=4).contains(&length) && stride == u64::from(ty.size()) && stride > 0 => {
                    visit(offset, ty.with_lanes(length as u32));
                }
                _ if element.count == 0 => {}
                _ => (0..length)
                    .for_each(|index| element.for_each_run(offset.wrapping_add(index.wrapping_mul(stride)), visit)),
            },
            Form::Struct(members) => {
                members.iter().for_each(|(member, at)| member.for_each_run(offset.wrapping_add(*at), visit))
            }
        }
    }

    /// The type of each scalar. There must be few enough.
    pub fn scalars(&self) -> Vec<Type> {
        let mut types = Vec::new();
        self.for_each_run(0, &mut |_, ty| types.extend((0..ty.lanes()).map(|_| ty.scalar())));
        types
    }
}

pub fn space_of(class: StorageClass) -> Option<Space> {
    use StorageClass::*;
    Some(match class {
        Function | Private | Input | Output => Space::Private,
        StorageBuffer | Uniform | Image => Space::Global,
        PhysicalStorageBuffer => Space::Physical,
        Workgroup => Space::Local,
        PushConstant => Space::PushConstant,
        UniformConstant => Space::Handle,
        _ => return None,
    })
}

impl Lifter<'_> {
    pub fn layout(&mut self, ty: Type, loc: Loc) -> Result<Rc<Layout>> {
        if let Some(known) = self.layouts.get(&ty) {
            return Ok(known.clone());
        }
        let layout = self.lay_out(ty, &Attrs::NONE, loc)?;
        self.layouts.insert(ty, layout.clone());
        Ok(layout)
    }

    /// The layout of what a pointer of this class points to.
    pub fn layout_in(&mut self, class: StorageClass, ty: Type, loc: Loc) -> Result<Rc<Layout>> {
        let is_bound =
            matches!(class, StorageClass::UniformConstant | StorageClass::Uniform | StorageClass::StorageBuffer);
        match Shape::of(self.cx, ty) {
            Some(Shape::Array { element, length, .. }) if is_bound && self.is_made_of_descriptors(element) => {
                let length = length.map(|length| self.number(&length, loc)).transpose()?.unwrap_or(0);
                let mut inner = self.layout_in(class, element, loc)?;
                if !matches!(Shape::of(self.cx, element), Some(Shape::Array { .. })) {
                    inner = Rc::new(Layout { count: inner.count, size: 1, align: 1, form: Form::Descriptor(inner) });
                }
                Ok(Rc::new(Layout::sequence(inner, length, None)))
            }
            _ => self.layout(ty, loc),
        }
    }

    fn is_made_of_descriptors(&self, ty: Type) -> bool {
        match Shape::of(self.cx, ty) {
            Some(Shape::Array { element, .. }) => self.is_made_of_descriptors(element),
            Some(Shape::Struct { decorations, .. }) => {
                decorations.has(decoration::BLOCK) || decorations.has(decoration::BUFFER_BLOCK)
            }
            shape => matches!(shape, Some(Shape::Image(_) | Shape::Sampler | Shape::SampledImage(_))),
        }
    }

    /// `member` is the decorations of the struct member that holds it, which say how its matrices lie.
    fn lay_out(&mut self, ty: Type, member: &Attrs, loc: Loc) -> Result<Rc<Layout>> {
        let handle = || Layout::scalar(Type::pointer(Space::Handle));
        let lane = |vector: Type| Layout::scalar(vector.scalar().with_sign(Sign::Signless));
        Ok(match Shape::of(self.cx, ty) {
            None if ty.is_vector() => Layout::vector(lane(ty), ty.lanes().into(), None),
            None => lane(ty),
            Some(Shape::Pointer { class, .. }) => {
                let space =
                    space_of(class).ok_or_else(|| unimplemented(loc, format_args!("the storage class {class:?}")))?;
                Layout::scalar(Type::pointer(space))
            }
            Some(Shape::Array { element, length, stride }) => {
                let length = length.map(|length| self.number(&length, loc)).transpose()?.unwrap_or(0);
                Rc::new(Layout::sequence(self.member_layout(element, member, loc)?, length, stride.map(u64::from)))
            }
            Some(Shape::Matrix { column, columns }) => {
                let stride = member.int(decoration::MATRIX_STRIDE).map(|stride| stride as u64);
                let (within, between) =
                    if member.has(decoration::ROW_MAJOR) { (stride, Some(lane(column).size)) } else { (None, stride) };
                let column = Layout::vector(lane(column), column.lanes().into(), within);
                Rc::new(Layout::sequence(column, columns.into(), between))
            }
            Some(Shape::CooperativeMatrix { .. }) => {
                self.cooperative_matrix(ty, loc)?.map_or_else(handle, Layout::fragment)
            }
            Some(Shape::TensorLayout(constants)) => {
                Layout::list(Type::I32, self.tensor_layout(&constants, loc)?.words())
            }
            Some(Shape::TensorView(constants)) => Layout::list(Type::I32, self.tensor_view(&constants, loc)?.words()),
            Some(Shape::SmallFloat { .. }) => self.layout(Shape::stored(self.cx, ty), loc)?,
            Some(Shape::Struct { members, .. }) => self.lay_out_struct(&members, loc)?,
            Some(Shape::Image(_) | Shape::Sampler) => handle(),
            Some(Shape::SampledImage(_)) => Layout::list(Type::pointer(Space::Handle), 2),
            Some(Shape::Opaque(Opcode::TypeVoid)) => self.lay_out_struct(&[], loc)?,
            Some(Shape::Opaque(opcode)) => return Err(unimplemented(loc, format_args!("Op{opcode:?}"))),
        })
    }

    fn member_layout(&mut self, ty: Type, member: &Attrs, loc: Loc) -> Result<Rc<Layout>> {
        if member.has(decoration::MATRIX_STRIDE) { self.lay_out(ty, member, loc) } else { self.layout(ty, loc) }
    }

    fn lay_out_struct(&mut self, members: &[Member], loc: Loc) -> Result<Rc<Layout>> {
        let (mut placed, mut count, mut size, mut align) = (Vec::new(), 0u64, 0u64, 1);
        for Member { ty, decorations } in members {
            self.note_coherence(decorations);
            let member = self.member_layout(*ty, decorations, loc)?;
            let natural = size.checked_next_multiple_of(member.align).unwrap_or(u64::MAX);
            let offset = decorations.int(decoration::OFFSET).map_or(natural, |offset| offset as u64);
            count = count.saturating_add(member.count);
            (size, align) = (size.max(offset.saturating_add(member.size)), align.max(member.align));
            placed.push((member, offset));
        }
        Ok(Rc::new(Layout { form: Form::Struct(placed), count, size, align }))
    }
}
