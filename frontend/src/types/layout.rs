//! Sizes, alignments and member offsets, as OpenCL fixes them. Bit-fields follow the System V ABI.

use super::{Alias, Array, BitField, Length, Member, Placement, Qualified, Type, Types};
use crate::preprocess::Symbol;
use aclspv_common::Loc;
use std::ops::Range;

/// In bytes. A size too great for any object saturates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub align: u32,
}

/// A member that has no offset yet.
pub struct MemberRequest {
    pub name: Option<Symbol>,
    pub loc: Loc,
    pub ty: Qualified,
    pub alias: Option<Alias>,
    /// Its alignment once `packed`, `aligned` and `#pragma pack` have had their say.
    pub align: u32,
    /// Whether a bit-field may straddle the units of its type.
    pub is_packed: bool,
    pub width: Option<u8>,
    pub placement: Placement,
}

impl Layout {
    fn natural(bytes: u32) -> Layout {
        Layout { size: bytes.into(), align: bytes }
    }
}

impl Types {
    /// Absent for incomplete types and functions. An array of specialised length has its default size.
    pub fn layout(&self, ty: Type) -> Option<Layout> {
        Some(match ty {
            Type::Error => Layout::natural(1),
            Type::Void | Type::Function(_) => return None,
            Type::Scalar(scalar) | Type::Atomic(scalar) => Layout::natural(scalar.bytes()),
            Type::Vector(element, lanes) => Layout::natural(element.bytes() * u32::from(lanes.next_power_of_two())),
            Type::Pointer(_) | Type::Image(_) => Layout::natural(self.size_t.bytes()),
            Type::Sampler | Type::Event => Layout::natural(4),
            Type::Matrix(matrix) if !matrix.is_shaped() => return None,
            Type::Matrix(matrix) => Layout { size: matrix.in_ir().size().into(), align: matrix.element.bytes() },
            Type::Record(id) => self[id].layout?,
            Type::Array(id) => self.array_layouts[id.0 as usize]?,
        })
    }

    pub(super) fn lay_out_array(&self, Array { element, length }: Array) -> Option<Layout> {
        let (Length::Fixed(count) | Length::Specialized { default: count, .. }) = length else { return None };
        self.layout(element).map(|element| Layout { size: element.size.saturating_mul(count), ..element })
    }

    /// The bytes that a pointer moves by in one step.
    pub fn stride(&self, pointer: Type) -> u64 {
        self.pointee(pointer).map_or(1, |pointee| self.size_of(pointee.ty))
    }

    /// As in GNU C, the size of `void` is 1.
    pub fn size_of(&self, ty: Type) -> u64 {
        self.layout(ty).map_or(1, |layout| layout.size)
    }

    /// The bytes that a value has, which for a vector of three leaves out the padding.
    pub fn value_size(&self, ty: Type) -> u64 {
        if let Type::Vector(element, lanes) = ty {
            u64::from(element.bytes()) * u64::from(lanes)
        } else {
            self.size_of(ty)
        }
    }

    /// The ranges of bytes in an aggregate that may hold no value: its padding, and all of any union.
    /// Absent if the aggregate has more than `most` parts.
    pub fn padding(&self, ty: Type, most: usize) -> Option<Vec<Range<u64>>> {
        let (mut pending, mut gaps, mut end) = (vec![(ty, 0)], Vec::new(), 0);
        for _ in 0..most {
            let Some((part, offset)) = pending.pop() else {
                gaps.push(end..self.size_of(ty));
                return Some(gaps.into_iter().filter(|gap| !gap.is_empty()).collect());
            };
            match part {
                // How much of a fragment is in use depends on the device.
                Type::Matrix(_) => {}
                Type::Record(id) if self[id].is_union => {}
                Type::Record(id) if self[id].members.len() <= most => {
                    let fills_bytes = |member: &&Member| member.bits.is_none() && self.layout(member.ty.ty).is_some();
                    let whole = self[id].members.iter().filter(fills_bytes);
                    pending.extend(whole.rev().map(|member| (member.ty.ty, offset + member.offset)));
                }
                Type::Array(id) if let (Length::Fixed(count), false) = (self[id].length, self.is_dense(part)) => {
                    let (element, count) = (self[id].element, count.min(most as u64));
                    pending.extend((0..count).rev().map(|index| (element, offset + index * self.size_of(element))));
                }
                Type::Record(_) => return None,
                _ => gaps.push(std::mem::replace(&mut end, offset + self.value_size(part))..offset),
            }
        }
        None
    }

    /// Whether the elements surely have no padding.
    fn is_dense(&self, array: Type) -> bool {
        !matches!(self.innermost(array), Type::Record(_) | Type::Vector(_, 3) | Type::Matrix(_))
    }

    pub fn align_of(&self, object: Qualified) -> u32 {
        let natural = || self.layout(self.innermost(object.ty)).map_or(1, |layout| layout.align);
        object.qualifiers.align.unwrap_or_else(natural)
    }

    /// Places the members of a struct or a union.
    pub fn lay_out(&self, requests: Vec<MemberRequest>, is_union: bool, least_align: u32) -> (Vec<Member>, Layout) {
        let (mut end_bit, mut align) = (0u128, least_align);
        let mut members = Vec::with_capacity(requests.len());
        for request in requests {
            let type_bits = u128::from(self.layout(request.ty.ty).map_or(0, |layout| layout.size)) * 8;
            let start = request.first_bit(if is_union { 0 } else { end_bit }, type_bits);
            end_bit = end_bit.max(start + request.width.map_or(type_bits, u128::from));
            if request.width.is_none() || request.name.is_some() {
                align = align.max(request.align);
            }
            let bits = request.width.map(|width| BitField { shift: (start % 8) as u8, width });
            let MemberRequest { name, loc, ty, alias, placement, .. } = request;
            members.push(Member { name, loc, ty, alias, offset: saturate(start / 8), bits, placement });
        }
        let size = saturate(end_bit.div_ceil(8).next_multiple_of(align.into()));
        (members, Layout { size, align })
    }
}

impl MemberRequest {
    /// Where the member starts, given the first free bit. A bit-field moves on rather than straddle two units of its type.
    fn first_bit(&self, free_bit: u128, type_bits: u128) -> u128 {
        let unit = type_bits.max(8);
        match self.width.map(u128::from) {
            None => free_bit.next_multiple_of(u128::from(self.align) * 8),
            Some(width) if width > 0 && (self.is_packed || free_bit % unit + width <= unit) => free_bit,
            Some(_) => free_bit.next_multiple_of(unit),
        }
    }
}

/// The alignment of what lies `offset` bytes into something that is aligned to `align`.
pub fn align_at(align: u32, offset: u64) -> u32 {
    align.min(1 << offset.trailing_zeros().min(31))
}

fn saturate(bytes: u128) -> u64 {
    bytes.try_into().unwrap_or(u64::MAX)
}
