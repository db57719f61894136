//! Initialisers become a list of stores, each of a scalar, a vector or a whole struct at its offset.
//! A cursor walks the object as C's rules say, through designators and braces that were left out.

use super::variables::MAX_OBJECT_SIZE;
use super::{Checked, Checker, Reported};
use crate::program::{Data, Expr, Kind, Store};
use crate::syntax::tree::{self, Designator, Element, ExprKind, Initializer};
use crate::types::{BitField, Length, Qualified, Scalar, Space, Type};
use aclspv_common::Loc;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// How many values the ranges of one compile may stand for, apart from the first of each.
const MAX_RANGE_VALUES: u64 = 1 << 20;
/// A longer string is one store, which copies it from constant data.
const MAX_SEPARATE_CHARACTERS: usize = 16;
/// So is any string that comes after this many stores.
const MANY_STORES: usize = 1 << 16;

/// Sorts the stores: by offset, by the first bit of a bit-field, and then aggregates by falling size before other values.
/// So a whole struct is stored before the parts that override some of it.
type Key = (u64, u8, Reverse<Option<u64>>);
/// An offset, and how deep the type there is. So a union sorts before the unions within it.
type UnionKey = (u64, Reverse<usize>);

/// What the elements so far have put in the object.
#[derive(Default)]
struct Stores {
    values: BTreeMap<Key, Store>,
    /// The member of each union that they have chosen.
    members: BTreeMap<UnionKey, u64>,
}

/// The object, or a member or element of it at any depth.
#[derive(Clone, Copy)]
struct Slot {
    ty: Type,
    offset: u64,
    bits: Option<BitField>,
}

/// The aggregates that are being filled, outermost first, each with the index of its next part.
type Cursor = Vec<(Slot, u64)>;

impl Checker<'_> {
    /// Checks the initialiser of an object of type `ty`. An array of unknown length gets its length here.
    pub(super) fn initializer(&mut self, ty: &mut Type, initializer: &Initializer) -> Checked<Vec<Store>> {
        let (slot, loc, mut stores) = (Slot { ty: *ty, offset: 0, bits: None }, initializer.loc(), Stores::default());
        if !matches!(ty, Type::Array(_)) {
            self.ensure_complete(*ty, loc, "a variable")?;
        }
        let count = match initializer {
            Initializer::List(_, elements) => self.braces(slot, elements, loc, &mut stores)?,
            Initializer::Expr(expr) if self.is_string_for(*ty, expr) => self.characters(slot, expr, &mut stores)?,
            Initializer::Expr(_) if matches!(ty, Type::Array(_)) => {
                return self.fail("invalid-initializer", loc, "the initialiser of an array must be in braces");
            }
            Initializer::Expr(expr) => {
                let value = self.value(expr)?;
                return Ok(vec![Store { offset: 0, bits: None, value: self.assignable(value, *ty)? }]);
            }
        };
        if let Type::Array(id) = *ty
            && self.program.types[id].length == Length::Unknown
        {
            *ty = self.array_of(self.program.types[id].element, Length::Fixed(count), loc)?;
        }
        Ok(stores.values.into_values().collect())
    }

    pub(super) fn compound_literal(
        &mut self,
        mut object: Qualified,
        initializer: &Initializer,
        loc: Loc,
    ) -> Checked<Expr> {
        let stores = self.initializer(&mut object.ty, initializer)?;
        self.ensure_size(object.ty, MAX_OBJECT_SIZE, loc)?;
        object.qualifiers.space = match object.qualifiers.space {
            Space::Unstated | Space::Private => Space::Private,
            Space::Constant => {
                let data = self.data(&stores)?;
                return Ok(Expr::place(Kind::Variable(self.anonymous_static(object, data, false, loc)), object, loc));
            }
            space => {
                return self.fail("address-space", loc, format!("a compound literal cannot be {}", space.keyword()));
            }
        };
        Ok(self.temporary(object, stores, loc))
    }

    pub(super) fn temporary(&mut self, object: Qualified, stores: Vec<Store>, loc: Loc) -> Expr {
        Expr::place(Kind::Literal(self.automatic(None, object, loc), stores), object, loc)
    }

    /// Fills `whole` from one pair of braces, and gives the number of its parts that were reached.
    fn braces(&mut self, whole: Slot, elements: &[Element], loc: Loc, stores: &mut Stores) -> Checked<u64> {
        match elements {
            [Element { designators, value: Initializer::Expr(expr) }]
                if designators.is_empty() && self.is_string_for(whole.ty, expr) =>
            {
                return self.characters(whole, expr, stores);
            }
            _ if !whole.ty.has_parts() => {
                let value = self.braced_value(whole.ty, elements, loc)?;
                self.store(whole, value, stores);
                return Ok(1);
            }
            _ => {}
        }
        let (mut cursor, mut count, mut outcome) = (vec![(whole, 0)], 0, Ok(()));
        for element in elements {
            let repeats = self.designate(&mut cursor, &element.designators)?;
            let Some(slot) = self.next_slot(&mut cursor) else {
                self.warn_of_excess(whole.ty, element.value.loc());
                break;
            };
            let depth = cursor.len() - 1;
            for &(around, member) in &cursor {
                self.choose_member(around, member, stores);
            }
            outcome = self.element(slot, &element.value, &mut cursor, stores).and(outcome);
            self.repeat_element(slot, repeats, element.value.loc(), stores)?;
            cursor[depth].1 += repeats;
            count = count.max(cursor[0].1 + 1);
            self.advance(&mut cursor);
        }
        outcome.map(|()| count)
    }

    fn warn_of_excess(&mut self, ty: Type, loc: Loc) {
        self.warn("excess-initializers", loc, format!("'{}' has no room for this initialiser", self.spell(ty)));
    }

    /// Braces around a scalar or the lanes of a vector.
    fn braced_value(&mut self, ty: Type, elements: &[Element], loc: Loc) -> Checked<Expr> {
        let part = |this: &mut Self, element: &Element| match &element.value {
            _ if !element.designators.is_empty() => {
                this.fail("invalid-initializer", loc, format!("'{}' has no parts to designate", this.spell(ty)))
            }
            Initializer::Expr(expr) => this.value(expr),
            Initializer::List(loc, inner) => this.braced_value(ty.element().map_or(ty, Type::Scalar), inner, *loc),
        };
        let mut parts = elements.iter().map(|element| part(self, element)).collect::<Checked<Vec<_>>>()?;
        match &parts[..] {
            [] if ty.is_matrix() => self.assignable(Expr::constant(Type::INT, 0, loc), ty),
            [] => Ok(Expr::constant(ty, 0, loc)),
            [only] if only.lanes() == Some(&[0]) || only.ty == ty => self.assignable(parts.swap_remove(0), ty),
            _ if ty.is_vector() => self.vector_literal(ty, parts, loc),
            [_, rest @ ..] => {
                if let Some(excess) = rest.first() {
                    self.warn_of_excess(ty, excess.loc);
                }
                self.assignable(parts.swap_remove(0), ty)
            }
        }
    }

    /// Fills `slot` from one element of a list. Where braces were left out, the cursor goes down to the first scalar.
    fn element(
        &mut self,
        mut slot: Slot,
        initializer: &Initializer,
        cursor: &mut Cursor,
        stores: &mut Stores,
    ) -> Checked<()> {
        let expr = match initializer {
            Initializer::Expr(expr) => expr,
            Initializer::List(loc, elements) => {
                self.ensure_not_copied(slot, cursor, stores, *loc)?;
                self.erase(slot, stores);
                return self.braces(slot, elements, *loc, stores).map(drop);
            }
        };
        let value = self.value(expr)?;
        while slot.ty.has_parts() && slot.ty != value.ty {
            if self.is_string_for(slot.ty, expr) {
                self.ensure_not_copied(slot, cursor, stores, expr.loc)?;
                return self.characters(slot, expr, stores).map(drop);
            }
            cursor.push((slot, 0));
            let Some(first) = self.current_slot(cursor) else {
                let message = format!("'{}' is empty, so its initialiser must be '{{}}'", self.spell(slot.ty));
                return self.fail("invalid-initializer", expr.loc, message);
            };
            self.choose_member(slot, cursor[cursor.len() - 1].1, stores);
            slot = first;
        }
        let value = self.assignable(value, slot.ty)?;
        self.store(slot, value, stores);
        Ok(())
    }

    /// Braces and strings set what they leave out to zero. Inside a struct that was copied whole, no store would do that.
    fn ensure_not_copied(&mut self, slot: Slot, cursor: &Cursor, stores: &Stores, loc: Loc) -> Checked<()> {
        let own = self.keys(slot).start;
        let is_copied = |key| key < own && stores.values.contains_key(&key);
        if slot.ty.is_aggregate() && cursor.iter().any(|&(around, _)| is_copied(self.keys(around).start)) {
            let message = "this overrides an array or a struct inside one that was given whole";
            return self.fail("unsupported", loc, message);
        }
        Ok(())
    }

    /// The part that the cursor is at, if the innermost aggregate has one left.
    fn current_slot(&self, cursor: &mut Cursor) -> Option<Slot> {
        let (types, (whole, index)) = (&self.program.types, cursor.last_mut()?);
        match whole.ty {
            Type::Array(id) => {
                let offset = whole.offset.saturating_add(index.saturating_mul(types.size_of(types[id].element)));
                let has_room = matches!(types[id].length, Length::Fixed(length) if *index < length)
                    || types[id].length == Length::Unknown && whole.offset == 0;
                has_room.then_some(Slot { ty: types[id].element, offset, bits: None })
            }
            Type::Record(id) => {
                let members = types[id].members.get(*index as usize..)?;
                let skipped = members.iter().position(|member| member.name.is_some() || member.bits.is_none())?;
                *index += skipped as u64;
                let member = &members[skipped];
                types.layout(member.ty.ty).map(|_| Slot {
                    ty: member.ty.ty,
                    offset: whole.offset + member.offset,
                    bits: member.bits,
                })
            }
            _ => None,
        }
    }

    /// The next part to fill. The cursor leaves each aggregate that is full.
    fn next_slot(&self, cursor: &mut Cursor) -> Option<Slot> {
        loop {
            match self.current_slot(cursor) {
                None if cursor.len() > 1 => cursor.pop(),
                slot => return slot,
            };
            self.advance(cursor);
        }
    }

    fn advance(&self, cursor: &mut Cursor) {
        match cursor.last_mut() {
            // A union is full after one member.
            Some((Slot { ty: Type::Record(id), .. }, index)) if self.program.types[*id].is_union => {
                *index = u32::MAX.into()
            }
            Some((_, index)) => *index += 1,
            None => {}
        }
    }

    /// Moves the cursor to what the designators name. If they end in a range, gives its length less one.
    fn designate(&mut self, cursor: &mut Cursor, designators: &[Designator]) -> Checked<u64> {
        let Some(mut slot) = designators.first().map(|_| cursor[0].0) else { return Ok(0) };
        let mut repeats = 0;
        cursor.clear();
        for designator in designators {
            if repeats > 0 {
                let loc = match designator {
                    Designator::Member(name) => name.loc,
                    Designator::Index(range) => range.first.loc,
                };
                return self.fail("unsupported", loc, "a range must be the last designator");
            }
            let (path, loc) = match (designator, slot.ty) {
                (Designator::Member(name), ty) => {
                    (self.member_path(ty, *name)?.iter().map(|&index| index as u64).collect(), name.loc)
                }
                (Designator::Index(range), Type::Array(_)) => {
                    let (first, last) = self.range(range)?;
                    if last < first {
                        return self.fail("invalid-initializer", range.first.loc, "this range is empty");
                    }
                    let (Ok(first), Ok(last)) = (u32::try_from(first), u32::try_from(last)) else {
                        return Err(self.outside(slot.ty, range.first.loc));
                    };
                    self.current_slot(&mut vec![(slot, last.into())])
                        .ok_or_else(|| self.outside(slot.ty, range.first.loc))?;
                    repeats = (last - first).into();
                    (vec![first.into()], range.first.loc)
                }
                (Designator::Index(range), ty) => return Err(self.outside(ty, range.first.loc)),
            };
            for index in path {
                cursor.push((slot, index));
                slot = self.current_slot(cursor).ok_or_else(|| self.outside(slot.ty, loc))?;
            }
        }
        Ok(repeats)
    }

    fn outside(&mut self, ty: Type, loc: Loc) -> Reported {
        self.error("invalid-initializer", loc, format!("this designator names no part of '{}'", self.spell(ty)))
    }

    pub(super) fn range(&mut self, range: &tree::Range) -> Checked<(i128, i128)> {
        let first = self.integer_constant(&range.first)?;
        Ok((first, range.last.as_ref().map_or(Ok(first), |last| self.integer_constant(last))?))
    }

    /// Counts values that a range stands for, since a few tokens can ask for any number.
    pub(super) fn charge_range(&mut self, values: u64, loc: Loc) -> Checked<()> {
        self.range_values = self.range_values.saturating_add(values);
        if values > 0 && self.range_values > MAX_RANGE_VALUES {
            let message = format!("the ranges cover more than {MAX_RANGE_VALUES} values in all");
            return self.fail("limit-exceeded", loc, message);
        }
        Ok(())
    }

    /// The keys of the stores within a slot. A larger aggregate that starts at the same offset is not among them.
    fn keys(&self, slot: Slot) -> std::ops::Range<Key> {
        let size = self.program.types.size_of(slot.ty);
        let first = (slot.offset, 0, Reverse(Some(size)));
        first..first.max((slot.offset.saturating_add(size), 0, Reverse(Some(u64::MAX))))
    }

    /// The same for the unions within a slot.
    fn union_keys(&self, slot: Slot) -> std::ops::Range<UnionKey> {
        let types = &self.program.types;
        let first = (slot.offset, Reverse(types.contents(slot.ty).depth));
        first..first.max((slot.offset.saturating_add(types.size_of(slot.ty)), Reverse(usize::MAX)))
    }

    /// A union holds one member, so initialising another drops all that the first was given.
    fn choose_member(&self, whole: Slot, member: u64, stores: &mut Stores) {
        if matches!(whole.ty, Type::Record(id) if self.program.types[id].is_union) {
            let key = self.union_keys(whole).start;
            if stores.members.get(&key).is_some_and(|&earlier| earlier != member) {
                self.erase(whole, stores);
            }
            stores.members.insert(key, member);
        }
    }

    /// Copies the stores of one element to those after it.
    fn repeat_element(&mut self, slot: Slot, repeats: u64, loc: Loc, stores: &mut Stores) -> Checked<()> {
        if repeats == 0 {
            return Ok(());
        }
        let pattern: Vec<_> = stores.values.range(self.keys(slot)).map(|(key, store)| (*key, store.clone())).collect();
        let members: Vec<_> =
            stores.members.range(self.union_keys(slot)).map(|(&key, &member)| (key, member)).collect();
        self.charge_range(repeats.saturating_mul(pattern.len().max(members.len()).max(1) as u64), loc)?;
        if pattern.iter().any(|(_, store)| !store.value.is_simple()) {
            return self.fail("unsupported", loc, "the value for a range must be a constant or a variable");
        }
        for shift in (1..=repeats).map(|step| step * self.program.types.size_of(slot.ty)) {
            self.erase(Slot { offset: slot.offset + shift, ..slot }, stores);
            stores.members.extend(members.iter().map(|&((offset, depth), member)| ((offset + shift, depth), member)));
            for &((offset, bit, size), ref store) in &pattern {
                let offset = offset + shift;
                stores.values.insert((offset, bit, size), Store { offset, ..store.clone() });
            }
        }
        Ok(())
    }

    /// Forgets what earlier elements put in a slot.
    fn erase(&self, slot: Slot, stores: &mut Stores) {
        if slot.bits.is_none() {
            stores.values.extract_if(self.keys(slot), |_, _| true).for_each(drop);
            stores.members.extract_if(self.union_keys(slot), |_, _| true).for_each(drop);
        }
    }

    fn store(&self, slot: Slot, value: Expr, stores: &mut Stores) {
        self.erase(slot, stores);
        let size = slot.ty.is_aggregate().then(|| self.program.types.size_of(slot.ty));
        let key = (slot.offset, slot.bits.map_or(0, |bits| bits.shift), Reverse(size));
        stores.values.insert(key, Store { offset: slot.offset, bits: slot.bits, value });
    }

    fn is_string_for(&self, ty: Type, expr: &tree::Expr) -> bool {
        let is_text = |element| matches!(element, Type::Scalar(Scalar::Char | Scalar::UChar));
        matches!(ty, Type::Array(id) if is_text(self.program.types[id].element))
            && matches!(expr.without_parentheses().kind, ExprKind::String(_))
    }

    /// Fills an array from a string literal, and gives the length of that with its terminator.
    fn characters(&mut self, slot: Slot, string: &tree::Expr, stores: &mut Stores) -> Checked<u64> {
        let (ExprKind::String(tokens), Type::Array(id)) = (&string.without_parentheses().kind, slot.ty) else {
            return Ok(0);
        };
        let (mut bytes, array, loc) = (self.string_bytes(tokens)?, self.program.types[id], string.loc);
        let count = bytes.len() as u64;
        if let Length::Fixed(room) = array.length
            && room < count
        {
            self.warn("excess-initializers", loc, format!("this string is too long for '{}'", self.spell(slot.ty)));
            bytes.truncate(room as usize);
        }
        self.erase(slot, stores);
        if bytes.len() > MAX_SEPARATE_CHARACTERS || stores.values.len() > MANY_STORES && bytes.len() > 1 {
            let ty = self.program.types.array_of(array.element, Length::Fixed(bytes.len() as u64));
            let object = ty.in_space(Space::Constant);
            let text = self.anonymous_static(object, Data { bytes, relocations: Vec::new() }, false, loc);
            let value = Expr::place(Kind::Variable(text), object, loc).wrapped(Kind::Load, ty);
            self.store(Slot { ty, ..slot }, value, stores);
        } else {
            for (offset, byte) in (slot.offset..).zip(bytes) {
                let value = Expr::constant(array.element, byte.into(), loc);
                self.store(Slot { ty: array.element, offset, bits: None }, value, stores);
            }
        }
        Ok(count + 1)
    }
}
