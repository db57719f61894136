//! Inserts operations at one place, folding those that need not exist.

use crate::{Attrs, Block, Body, Context, Op, OpKind, Place, Proposal, Type, Value, eval};
use aclspv_common::Loc;

/// Inserts operations at one place, and folds those that need not exist.
#[derive(Debug)]
#[non_exhaustive]
pub struct Builder<'a> {
    /// The compile's dialects and types.
    pub cx: &'a mut Context,
    /// The function that it builds in.
    pub body: &'a mut Body,
    /// Where the next operation goes.
    pub place: Place,
    /// The location of what it builds.
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    /// Builds at `place`, with the location `loc`.
    pub fn new(cx: &'a mut Context, body: &'a mut Body, place: Place, loc: Loc) -> Self {
        Builder { cx, body, place, loc }
    }

    /// Builds before `op`, with its location.
    pub fn before(cx: &'a mut Context, body: &'a mut Body, op: Op) -> Self {
        Builder { loc: body.loc(op), place: Place::Before(op), cx, body }
    }

    /// Builds at the end of `block`.
    pub fn at_end(cx: &'a mut Context, body: &'a mut Body, block: Block, loc: Loc) -> Self {
        Builder { cx, body, place: Place::End(block), loc }
    }

    /// A builder for the end of another block, such as the arm of an operation just built.
    pub fn inside(&mut self, block: Block) -> Builder<'_> {
        Builder::at_end(self.cx, self.body, block, self.loc)
    }

    /// Builds exactly this operation.
    pub fn create(&mut self, kind: OpKind, operands: &[Value], results: &[Type], attrs: Attrs) -> Op {
        let op = self.body.insert(self.place, self.cx.def(kind), self.loc, operands, attrs);
        for &ty in results {
            self.body.add_result(op, ty);
        }
        op
    }

    /// Builds a terminator.
    pub fn jump(&mut self, kind: OpKind, operands: &[Value], successors: &[Block]) -> Op {
        let op = self.create(kind, operands, &[], Attrs::NONE);
        self.body.set_successors(op, successors);
        op
    }

    /// The result of an operation, which is built only if it does not fold.
    pub fn value(&mut self, kind: OpKind, operands: &[Value], result: Type, attrs: Attrs) -> Value {
        let def = self.cx.def(kind);
        eval::fold(self.body, def, Proposal { operands, result, attrs: &attrs }).unwrap_or_else(|| {
            let op = self.body.insert(self.place, def, self.loc, operands, attrs);
            self.body.add_result(op, result)
        })
    }

    /// [`Self::value`] for an operation whose signature fixes its result type.
    pub fn apply(&mut self, kind: OpKind, operands: &[Value]) -> Value {
        let result = self.cx.def(kind).result_type(|index| Some(self.ty(*operands.get(index)?)));
        self.value(kind, operands, result.expect("the signature fixes the result type"), Attrs::NONE)
    }

    /// [`Self::apply`] with a constant of the same type on the right.
    pub fn apply_with(&mut self, kind: OpKind, left: Value, right: u64) -> Value {
        let right = self.constant(self.ty(left), right);
        self.apply(kind, &[left, right])
    }

    /// [`Self::value`] for a conversion.
    pub fn convert(&mut self, kind: OpKind, operand: Value, to: Type) -> Value {
        self.value(kind, &[operand], to, Attrs::NONE)
    }

    /// See [`Body::constant`].
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.body.constant(ty, bits)
    }

    /// The constant of a float type that is nearest to `value`.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, eval::float_to_bits(ty, value))
    }

    /// The type of a value.
    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }
}
