//! One function being raised: what stands for each value, and the instructions that are no branches.
//!
//! In SPIR-V a value is visible wherever its definition dominates, but in `scf` only to the end of its block. So a value
//! that is used further out goes through a variable, as each phi does. `promote-variables` removes those again.

use super::effects::Effects;
use super::{Arithmetic, unraised};
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Shape};
use aclspv_dialects::{func, keys, raw, scf};
use aclspv_ir::{Attr, Attrs, Block, Body, Builder, Context, Item, Op, OpKind, SideTable, Type, Value, Values};

pub struct Function<'a> {
    cx: &'a mut Context,
    pub source: &'a Body,
    pub body: Body,
    effects: &'a Effects,
    arithmetic: Arithmetic,
    /// Where it builds.
    pub block: Block,
    pub loc: Loc,
    values: SideTable<Value, Option<Value>>,
    /// The variable of each phi of the source.
    phis: SideTable<Value, Option<Value>>,
    /// The variable of each new value that is used outside its block.
    spills: SideTable<Value, Option<Value>>,
    /// For each block of the source that ends or restarts an open construct: the jump that goes there.
    pub jumps: SideTable<Block, Option<(OpKind, Block)>>,
    pub is_raised: SideTable<Block, bool>,
}

impl<'a> Function<'a> {
    pub fn raise(cx: &mut Context, item: &Item, effects: &Effects, arithmetic: Arithmetic) -> Result<Body> {
        let (source, body) = (&item.body, Body::with_params(&item.body.types(item.body.params())));
        let (values, phis, spills, jumps, is_raised) = Default::default();
        let (block, loc) = (body.entry(), item.loc);
        let mut function =
            Function { cx, source, body, effects, arithmetic, block, loc, values, phis, spills, jumps, is_raised };
        for (&old, new) in source.params().iter().zip(Values::from(function.body.params())) {
            function.define(old, new);
        }
        function.run_from(source.entry())?;
        Ok(function.body)
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::at_end(self.cx, &mut self.body, self.block, self.loc)
    }

    fn define(&mut self, old: Value, new: Value) {
        self.values[old] = Some(new);
        if let Some(name) = self.source.name(old) {
            self.body.set_name(new, name.clone());
        }
    }

    /// The counterpart of a value, as it can be used in the present block.
    pub fn value(&mut self, old: Value) -> Value {
        let Some(new) = self.values[old] else {
            let ty = self.source.ty(old);
            return if let Some(bits) = self.source.as_constant(old) {
                self.body.constant(ty, bits)
            } else {
                self.body.undef(ty)
            };
        };
        let body = &self.body;
        let mut around = std::iter::successors(Some(self.block), |&block| Some(body.block_of(body.parent(block)?)));
        let is_visible = body.defining_block(new).is_none_or(|home| around.any(|block| block == home));
        let Some(definition) = body.defining_op(new).filter(|_| !is_visible) else { return new };
        if let Some(again) = self.handle_again(old) {
            return again;
        }
        let variable = self.spills[new].unwrap_or_else(|| {
            let variable = self.variable(self.body.ty(new));
            let after = self.body.after(definition);
            store(&mut Builder::new(self.cx, &mut self.body, after, self.loc), variable, new);
            variable
        });
        self.spills[new] = Some(variable);
        self.load(variable, self.body.ty(new))
    }

    /// No variable may hold a pointer or an image, so one that is needed further out is made once more.
    fn handle_again(&mut self, old: Value) -> Option<Value> {
        let (op, shape) = (self.source.defining_op(old)?, Shape::of(self.cx, self.source.ty(old))?);
        let is_repeatable = match shape {
            Shape::Pointer { .. } => {
                matches!(
                    spirv::opcode(self.source.def(op)),
                    None | Some(Opcode::AccessChain | Opcode::InBoundsAccessChain)
                )
            }
            Shape::Image(_) | Shape::Sampler | Shape::SampledImage(_) => {
                matches!(spirv::opcode(self.source.def(op)), Some(Opcode::Load | Opcode::Image))
            }
            _ => false,
        };
        is_repeatable.then(|| self.instruction(op).ok().flatten())?
    }

    fn variable(&mut self, ty: Type) -> Value {
        let class = StorageClass::Function;
        let pointer = Shape::Pointer { class, pointee: ty, stride: None }.intern(self.cx);
        let start = self.body.start_of(self.body.entry());
        let attrs = raw::named(Opcode::Variable).with(spirv::LITERALS, Attr::from_iter([class as u32]));
        Builder::new(self.cx, &mut self.body, start, self.loc).value(raw::VARIABLE, &[], pointer, attrs)
    }

    fn load(&mut self, variable: Value, ty: Type) -> Value {
        self.builder().value(raw::READS, &[variable], ty, raw::named(Opcode::Load))
    }

    fn phi(&mut self, argument: Value) -> Value {
        let variable = self.phis[argument].unwrap_or_else(|| self.variable(self.source.ty(argument)));
        *self.phis[argument].insert(variable)
    }

    /// Gives the phis of `target` the values of one edge.
    pub fn pass(&mut self, target: Block, values: &[Value]) {
        for (&argument, &value) in self.source.arguments(target).iter().zip(values) {
            let (variable, value) = (self.phi(argument), self.value(value));
            store(&mut self.builder(), variable, value);
        }
    }

    /// Raises the phis and instructions of a block, but for its merge and its branch.
    pub fn instructions(&mut self, block: Block) -> Result<()> {
        let source = self.source;
        for &argument in source.arguments(block).iter().filter(|_| block != source.entry()) {
            let variable = self.phi(argument);
            let value = self.load(variable, source.ty(argument));
            self.define(argument, value);
        }
        for op in source.ops(block).filter(|&op| source.successors(op).is_empty()) {
            self.loc = source.loc(op);
            if let (Some(new), Some(&old)) = (self.instruction(op)?, source.results(op).first()) {
                self.define(old, new);
            }
        }
        Ok(())
    }

    fn instruction(&mut self, op: Op) -> Result<Option<Value>> {
        let (source, arithmetic) = (self.source, self.arithmetic);
        let operands: Values = source.operands(op).iter().map(|&operand| self.value(operand)).collect();
        let (attrs, results) = (source.attrs(op), source.types(source.results(op)));
        let opcode = spirv::opcode(source.def(op));
        let kind = opcode.map(|opcode| self.effects.kind(self.cx, source, op, opcode));
        let b = &mut self.builder();
        let built = match (opcode.zip(kind), &operands[..], &results[..]) {
            (None, ..) if source.kind(op) == spirv::REFERENCE => b.create(raw::REFERENCE, &[], &results, attrs.clone()),
            (None, ..) => return Err(unraised(b.loc, format_args!("'{}' among SPIR-V", source.def(op)))),
            (Some((Opcode::Return | Opcode::ReturnValue, _)), ..) => b.jump(func::RETURN, &operands, &[]),
            (Some((Opcode::Unreachable, _)), ..) => b.jump(scf::UNREACHABLE, &[], &[]),
            (Some((Opcode::FunctionCall, _)), ..) if let Some(callee) = attrs.symbol(keys::CALLEE) => {
                func::call(b, callee.clone(), &operands, &results)
            }
            (Some((Opcode::CopyObject, _)), &[same], _) if attrs.is_empty() => return Ok(Some(same)),
            (Some((opcode, _)), _, &[ty]) if let Some(value) = arithmetic.raise(b, opcode, &operands, ty, attrs) => {
                return Ok(Some(value));
            }
            // Inlining may take a variable into a loop, where its initialiser must run each time.
            (Some((Opcode::Variable, kind)), &[initial], &[ty]) => {
                let variable = b.value(kind, &[], ty, named(attrs, Opcode::Variable));
                store(b, variable, initial);
                return Ok(Some(variable));
            }
            (Some((opcode, kind)), ..) => b.create(kind, &operands, &results, named(attrs, opcode)),
        };
        Ok(b.body.results(built).first().copied())
    }
}

fn named(attrs: &Attrs, opcode: Opcode) -> Attrs {
    attrs.clone().with(keys::OP, spirv::def(opcode).name)
}

fn store(b: &mut Builder, variable: Value, value: Value) {
    b.create(raw::EFFECT, &[variable, value], &[], raw::named(Opcode::Store));
}
