//! Structs and unions.
//! Invariant: what a record holds is summed up once, at its closing brace, so no use of it walks its members.

use super::{Alias, Layout, Qualified, RecordId, Scalar, Type, Types};
use crate::preprocess::Symbol;
use aclspv_common::Loc;
use aclspv_common::reflection::Interpolation;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

#[derive(Debug, Default)]
pub struct Record {
    pub is_union: bool,
    /// Its tag, or else the first typedef of it.
    pub name: Option<String>,
    pub loc: Loc,
    pub members: Vec<Member>,
    /// Absent until the closing brace.
    pub layout: Option<Layout>,
    pub contents: Contents,
    /// If this is the type of an anonymous member, that member.
    holder: Option<MemberId>,
    /// The members that have names, with those inside anonymous members. Only the outermost record keeps this table.
    named: FxHashMap<Symbol, MemberId>,
}

/// A record, and an index into its members.
type MemberId = (RecordId, usize);

#[derive(Clone, Debug)]
pub struct Member {
    /// Absent for an anonymous struct or union, and for padding bits.
    pub name: Option<Symbol>,
    pub loc: Loc,
    pub ty: Qualified,
    pub alias: Option<Alias>,
    pub offset: u64,
    pub bits: Option<BitField>,
    pub placement: Placement,
}

/// What a member's attributes say of it as a part of a stage's input or output.
#[derive(Clone, Copy, Debug, Default)]
pub struct Placement {
    pub interpolation: Interpolation,
    /// Where it asks for a location or a built-in variable, which only a parameter can have.
    pub misplaced: Option<Loc>,
}

/// The bits of a member within the bytes at its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BitField {
    pub shift: u8,
    pub width: u8,
}

/// What an object holds, through all its members and elements.
#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    /// How many structs, unions and arrays are around its deepest part.
    pub depth: usize,
    pub has_pointer: bool,
    pub has_const_member: bool,
    /// Whether a part is a `double`, or points to one.
    pub has_double: bool,
}

/// A member whose name an earlier one has.
pub struct Clash {
    pub name: Symbol,
    pub loc: Loc,
    pub earlier: Loc,
}

impl Types {
    pub fn add_record(&mut self, is_union: bool, name: Option<String>, loc: Loc) -> RecordId {
        self.records.push(Record { is_union, name, loc, ..Record::default() });
        RecordId(self.records.len() as u32 - 1)
    }

    pub fn record_mut(&mut self, id: RecordId) -> &mut Record {
        &mut self.records[id.0 as usize]
    }

    pub fn contents(&self, ty: Type) -> Contents {
        let dimensions = self.derivations(ty).take_while(|ty| matches!(ty, Type::Array(_))).count();
        let inner = match self.innermost(ty) {
            Type::Record(id) => self[id].contents,
            ty => Contents {
                has_pointer: ty.is_pointer(),
                has_double: self.scalar_within(ty) == Some(Scalar::Double),
                ..Contents::default()
            },
        };
        Contents { depth: inner.depth + dimensions, ..inner }
    }

    /// The number type that a value is made of, or that a pointer points to.
    pub fn scalar_within(&self, ty: Type) -> Option<Scalar> {
        match self.innermost(self.pointee(ty).map_or(ty, |pointee| pointee.ty)) {
            Type::Matrix(matrix) => Some(matrix.element),
            Type::Scalar(scalar) | Type::Vector(scalar, _) | Type::Atomic(scalar) => Some(scalar),
            _ => None,
        }
    }

    /// Gives a record its members, and returns those whose names are used twice.
    pub fn complete(&mut self, id: RecordId, members: Vec<Member>, layout: Layout) -> Vec<Clash> {
        let contents = members.iter().fold(Contents { depth: 1, ..Contents::default() }, |all, member| {
            let own = self.contents(member.ty.ty);
            Contents {
                depth: all.depth.max(own.depth + 1),
                has_pointer: all.has_pointer || own.has_pointer,
                has_const_member: all.has_const_member || own.has_const_member || member.ty.qualifiers.is_const,
                has_double: all.has_double || own.has_double,
            }
        });
        let record = self.record_mut(id);
        (record.members, record.layout, record.contents) = (members, Some(layout), contents);
        self.index_members(id)
    }

    fn index_members(&mut self, id: RecordId) -> Vec<Clash> {
        let (mut named, mut clashes) = (FxHashMap::default(), Vec::new());
        for index in 0..self[id].members.len() {
            let Member { name, ty, .. } = self[id].members[index];
            let mut inner_names = FxHashMap::default();
            if let (None, Type::Record(inner)) = (name, ty.ty) {
                let inner = self.record_mut(inner);
                (inner.holder, inner_names) = (Some((id, index)), std::mem::take(&mut inner.named));
            }
            // The smaller table is the one that moves, so that nesting does not multiply the work.
            let is_swapped = inner_names.len() > named.len();
            if is_swapped {
                std::mem::swap(&mut inner_names, &mut named);
            }
            for (name, member) in inner_names.into_iter().chain(name.map(|name| (name, (id, index)))) {
                let Some(other) = named.insert(name, member) else { continue };
                let pair = if is_swapped { [other, member] } else { [member, other] };
                let [loc, earlier] = pair.map(|(record, index)| self[record].members[index].loc);
                clashes.push(Clash { name, loc, earlier });
            }
        }
        self.record_mut(id).named = named;
        clashes.sort_by_key(|clash| clash.loc);
        clashes
    }

    /// The members that lead to `name`: anonymous ones by their index, and then the named one.
    pub fn member_path(&self, id: RecordId, name: Symbol) -> Option<SmallVec<[usize; 2]>> {
        let outermost = std::iter::successors(Some(id), |&inner| Some(self[inner].holder?.0)).last()?;
        let (mut member, mut path) = (*self[outermost].named.get(&name)?, SmallVec::new());
        loop {
            path.insert(0, member.1);
            if member.0 == id {
                return Some(path);
            }
            member = self[member.0].holder?;
        }
    }
}
