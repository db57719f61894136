//! Assignments to numbers, vectors and pointers. As in clang, the right side is evaluated before the target.
//! A swizzle is written lane by lane, so that other invocations may write the other lanes.

use super::Writer;
use super::objects::Address;
use crate::program::{Expr, Kind};
use crate::types::Type;
use aclspv_dialects::{cl, keys};
use aclspv_ir::{Attr, Attrs, Value, Values};
use smallvec::SmallVec;

/// The most conversions between a target's old value and the operator that takes it.
const MAX_PROMOTIONS: usize = 3;

/// The address of a target, or of each lane of a swizzle. The padding lane of a vector of three has none.
type Lanes = SmallVec<[Option<Address>; 1]>;

/// An assignment whose right side is being evaluated.
pub struct Assignment<'a> {
    target: &'a Expr,
    /// The target's address and old value, once a compound assignment has read them.
    read: Option<(Lanes, Value)>,
}

/// Whether an operand is the old value of an assignment's target.
pub fn is_current(operand: &Expr) -> bool {
    let inner = std::iter::successors(Some(operand), |&expr| match &expr.kind {
        Kind::Convert(inner) => Some(&**inner),
        _ => None,
    });
    inner.take(MAX_PROMOTIONS + 1).any(|expr| matches!(expr.kind, Kind::Current))
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn assign(&mut self, target: &'a Expr, value: &'a Expr, gives_old: bool, expr: &Expr) -> Value {
        self.assignments.push(Assignment { target, read: None });
        let new = self.value(value);
        let (lanes, old) = self.assignments.pop().and_then(|assignment| assignment.read).unzip();
        let lanes = lanes.unwrap_or_else(|| self.target_lanes(target));
        self.loc = expr.loc;
        self.write_lanes(&lanes, new);
        match (old, lanes[0]) {
            (Some(old), _) if gives_old => old,
            // What a bit-field holds may be less than it was given.
            (_, Some(address @ Address { bits: Some(_), .. })) => self.load(address, target.ty),
            _ => new,
        }
    }

    /// The old value of the innermost assignment's target.
    pub(super) fn read_target(&mut self) -> Value {
        let innermost = self.assignments.len() - 1;
        let target = self.assignments[innermost].target;
        let lanes = self.target_lanes(target);
        let old = self.read_lanes(&lanes, target.ty);
        self.assignments[innermost].read = Some((lanes, old));
        old
    }

    fn target_lanes(&mut self, target: &'a Expr) -> Lanes {
        let Kind::Swizzle(vector, picks) = &target.kind else { return [Some(self.address(target))].into() };
        let (whole, bytes) = (self.address(vector), vector.ty.element().map_or(0, |element| element.bytes()));
        picks
            .iter()
            .map(|&pick| (pick < vector.ty.lanes()).then(|| self.part(whole, u64::from(bytes) * u64::from(pick))))
            .collect()
    }

    fn read_lanes(&mut self, lanes: &Lanes, ty: Type) -> Value {
        let lane_type = if lanes.len() == 1 { ty } else { ty.element().map_or(ty, Type::Scalar) };
        let read = |lane: &Option<Address>| match *lane {
            Some(address) => self.load(address, lane_type),
            None => self.body.constant(self.ty(lane_type), 0),
        };
        match &lanes.iter().map(read).collect::<Values>()[..] {
            [whole] => *whole,
            values => self.op(cl::VECTOR, values, self.ty(ty), Attrs::NONE),
        }
    }

    fn write_lanes(&mut self, lanes: &Lanes, value: Value) {
        for (index, address) in (0u32..).zip(lanes).filter_map(|(index, lane)| Some((index, (*lane)?))) {
            let part = if lanes.len() == 1 {
                value
            } else {
                let attrs = Attrs::of(keys::LANES, Attr::from_iter([index]));
                self.op(cl::SWIZZLE, &[value], self.body.ty(value).scalar(), attrs)
            };
            self.store(address, part);
        }
    }
}
