//! Constants and variables outside functions. Specialisation constants take their values here, so all constants fold.

use super::Lifter;
use super::budget::Work;
use super::composite::replicate;
use super::function::{Function, Instruction};
use super::layout::{Form, Layout, space_of};
use crate::bind::checked_size;
use crate::decode::unimplemented;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Operand, Shape};
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Attr, Attrs, Context, Item, Name, Space, Type, Values};
use smallvec::SmallVec;
use std::rc::Rc;

/// The type and the bits of each scalar.
pub type Constant = Rc<[(Type, u64)]>;

/// Where a constant gets its value, unless the launch gives it one.
pub enum Initial {
    /// 1 or 0, in each scalar.
    Truth(bool),
    Literal,
    Parts,
    /// One part, as often as it fits.
    Replicated,
    Operation,
}

pub fn initial(opcode: Opcode) -> Option<Initial> {
    Some(match opcode {
        Opcode::ConstantNull | Opcode::ConstantFalse | Opcode::SpecConstantFalse => Initial::Truth(false),
        Opcode::ConstantTrue | Opcode::SpecConstantTrue => Initial::Truth(true),
        Opcode::Constant | Opcode::SpecConstant => Initial::Literal,
        Opcode::ConstantComposite | Opcode::SpecConstantComposite => Initial::Parts,
        Opcode::ConstantCompositeReplicateEXT | Opcode::SpecConstantCompositeReplicateEXT => Initial::Replicated,
        Opcode::SpecConstantOp => Initial::Operation,
        _ => return None,
    })
}

impl Lifter<'_> {
    /// Works out every constant, in the module's order, so that a long chain of them takes no deep recursion.
    /// One that cannot be worked out is refused only where it is used.
    pub fn evaluate_constants(&mut self) {
        let module = self.module;
        for item in
            module.items.values().filter(|item| spirv::opcode(item.def).is_some_and(|opcode| opcode.is_constant()))
        {
            // A null constant is not listed, since it may be a huge array that only initialises a variable.
            if self.null_type(&item.name).is_none() {
                let constant = Function::new(self, item.loc).evaluate(item);
                self.constants.insert(item.name.clone(), constant);
            }
        }
    }

    /// The type of an `OpConstantNull`.
    pub fn null_type(&self, symbol: &Name) -> Option<Type> {
        let item = self.module.items.get(symbol).filter(|item| item.def.kind == spirv::kind(Opcode::ConstantNull))?;
        item.results.first().copied()
    }

    /// `None` if the item is no constant, or a null one.
    pub fn constant(&self, symbol: &Name) -> Result<Option<Constant>> {
        self.constants.get(symbol).cloned().transpose()
    }

    /// The value of a scalar constant.
    pub fn number(&self, operand: &Operand, loc: Loc) -> Result<u64> {
        let bits = match operand {
            Operand::Constant(_, bits) | Operand::Literal(bits) => Some(*bits),
            Operand::Symbol(symbol) => self.constant(symbol)?.and_then(|scalars| Some(scalars.first()?.1)),
            Operand::Undef(_) => None,
        };
        bits.ok_or_else(|| unimplemented(loc, "a size that is no constant"))
    }

    pub fn pointee(&mut self, pointer: Type, loc: Loc) -> Result<Rc<Layout>> {
        let (class, pointee) =
            Shape::pointer(self.cx, pointer).ok_or_else(|| unimplemented(loc, "an access through no pointer"))?;
        self.layout_in(class, pointee, loc)
    }

    /// The name and the space of the global that stands for a variable.
    pub fn variable(&mut self, symbol: &Name) -> Result<(Name, Space)> {
        let item = self.module.items.get(symbol).filter(|item| item.def.kind == spirv::GLOBAL_VARIABLE);
        let item = item.ok_or_else(|| unimplemented(Loc::UNKNOWN, format_args!("'{symbol}' as a value")))?;
        let (class, pointee) =
            Shape::pointer(self.cx, item.results[0]).ok_or_else(|| unimplemented(item.loc, "an untyped variable"))?;
        let space =
            space_of(class).ok_or_else(|| unimplemented(item.loc, format_args!("the storage class {class:?}")))?;
        if class == StorageClass::Workgroup && self.is_block(pointee) {
            return self.shared_blocks(item.loc).map(|name| (name, space));
        }
        let name: Name = format!("variable {symbol}").into();
        if !self.lifted.items.contains_key(&name) {
            let layout = self.layout_in(class, pointee, item.loc)?;
            let attrs = self.variable_attrs(item, &layout)?;
            let global = Item::new(self.scratch.def(mem::GLOBAL), name.clone(), item.loc, vec![Type::pointer(space)]);
            self.lifted.insert(global.with_attrs(attrs));
        }
        Ok((name, space))
    }

    fn is_block(&self, ty: Type) -> bool {
        matches!(Shape::of(self.cx, ty), Some(Shape::Struct { decorations, .. }) if decorations.has(decoration::BLOCK))
    }

    /// The one global for all blocks in work-group memory, which are views of the same bytes.
    fn shared_blocks(&mut self, loc: Loc) -> Result<Name> {
        let (name, module, mut size) = (Name::from("shared blocks"), self.module, 0);
        if self.lifted.items.contains_key(&name) {
            return Ok(name);
        }
        let mut attrs = Attrs::NONE;
        for item in module.items.values().filter(|item| item.def.kind == spirv::GLOBAL_VARIABLE) {
            if let Some((StorageClass::Workgroup, block)) = Shape::pointer(self.cx, item.results[0])
                && self.is_block(block)
            {
                size = size.max(self.layout(block, loc)?.size);
                if spirv::global_operands(item).next().is_some() {
                    attrs.set(keys::INIT, Attr::Bytes(Vec::new().into()));
                }
            }
        }
        let global = Item::new(self.scratch.def(mem::GLOBAL), name.clone(), loc, vec![Type::pointer(Space::Local)]);
        self.lifted.insert(global.with_attrs(attrs.with(keys::SIZE, checked_size(size, loc)?)));
        Ok(name)
    }

    fn variable_attrs(&mut self, item: &Item, layout: &Layout) -> Result<Attrs> {
        let decorations = spirv::decorations(&item.attrs);
        self.note_coherence(decorations);
        let attrs = Attrs::of(keys::NAME, Attr::Str(item.name.clone()));
        if let Some(binding) = decorations.int(decoration::BINDING) {
            // A bound variable is a block, a handle, or an array of descriptors. An image with its sampler is a
            // sequence too, but one of scalars.
            let is_array =
                matches!(&layout.form, Form::Sequence { element, .. } if !matches!(element.form, Form::Scalar(_)));
            let attrs = if is_array { attrs.with(keys::LENGTH, layout.size) } else { attrs };
            return Ok(attrs
                .with(keys::BINDING, binding)
                .with(keys::SET, decorations.int(decoration::DESCRIPTOR_SET).unwrap_or(0)));
        }
        let attrs = attrs.with(keys::SIZE, checked_size(layout.size, item.loc)?);
        let scalars = match spirv::global_operands(item).next() {
            Some(Operand::Symbol(symbol)) if self.null_type(&symbol).is_some() => Constant::default(),
            Some(Operand::Symbol(symbol)) => {
                self.constant(&symbol)?.ok_or_else(|| unimplemented(item.loc, "a variable that starts as a pointer"))?
            }
            Some(Operand::Constant(ty, bits)) => (0..ty.lanes()).map(|_| (ty.scalar(), bits)).collect(),
            _ => return Ok(attrs),
        };
        if !scalars.is_empty() {
            // Decorations may spread a few scalars over many bytes.
            self.budget.spend(Work::Listing, layout.size / 16, item.loc)?;
        }
        Ok(attrs.with(keys::INIT, Attr::Bytes(bytes_of(layout, &scalars).into())))
    }
}

fn bytes_of(layout: &Layout, scalars: &[(Type, u64)]) -> Vec<u8> {
    let (mut bytes, mut bits) = (Vec::new(), scalars.iter().map(|scalar| scalar.1));
    if !scalars.is_empty() {
        layout.for_each_run(0, &mut |offset, ty| {
            let size = ty.scalar().size().max(1) as usize;
            for (at, bits) in (offset as usize..).step_by(size).zip(bits.by_ref().take(ty.lanes() as usize)) {
                bytes.resize(bytes.len().max(at + size), 0);
                bytes[at..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
            }
        });
    }
    bytes
}

/// The validator does not look at the types of an `OpSpecConstantOp`, so what the rules count on is checked here.
fn is_well_typed(cx: &Context, Instruction { opcode, types, result, .. }: &Instruction) -> bool {
    use Opcode::*;
    let Some(result) = *result else { return false };
    let are = |class: fn(Type) -> bool| !types.is_empty() && types.iter().all(|&ty| class(ty));
    let is_lane_by_lane = types.iter().all(|ty| ty.lanes() == result.lanes());
    let float_lanes = |ty: Type| match Shape::of(cx, ty) {
        Some(Shape::SmallFloat { lanes, .. }) => Some(lanes),
        _ => ty.is_float().then(|| ty.lanes()),
    };
    match (opcode, &types[..]) {
        (CompositeExtract | CooperativeMatrixLengthKHR, [_]) | (CompositeInsert, [_, _]) => true,
        (Select, &[condition, then, otherwise]) => condition.is_bool() && then == result && otherwise == result,
        (VectorShuffle, _) => are(Type::is_vector) && result.is_vector(),
        (FConvert, &[from]) => float_lanes(from).is_some() && float_lanes(from) == float_lanes(result),
        (QuantizeToF16, _) => is_lane_by_lane && are(Type::is_float) && result.is_float(),
        (LogicalOr | LogicalAnd | LogicalNot | LogicalEqual | LogicalNotEqual, _) => {
            is_lane_by_lane && are(Type::is_bool) && result.is_bool()
        }
        (IEqual | INotEqual | ULessThan | SLessThan | UGreaterThan | SGreaterThan, _)
        | (ULessThanEqual | SLessThanEqual | UGreaterThanEqual | SGreaterThanEqual, _) => {
            is_lane_by_lane && are(Type::is_int) && result.is_bool()
        }
        (SConvert | UConvert | SNegate | Not | IAdd | ISub | IMul | UDiv | SDiv | UMod | SRem | SMod, _)
        | (ShiftRightLogical | ShiftRightArithmetic | ShiftLeftLogical | BitwiseOr | BitwiseXor | BitwiseAnd, _) => {
            is_lane_by_lane && are(Type::is_int) && result.is_int()
        }
        _ => false,
    }
}

impl Function<'_, '_> {
    fn evaluate(mut self, item: &Item) -> Result<Constant> {
        let (mut args, mut types, mut literals) = (SmallVec::new(), SmallVec::new(), SmallVec::new());
        for operand in spirv::global_operands(item) {
            let (ty, scalars) = match operand {
                Operand::Literal(literal) => {
                    literals.push(literal);
                    continue;
                }
                Operand::Constant(ty, bits) => (ty, self.filled(ty, Some(bits))?),
                Operand::Undef(ty) => (ty, self.filled(ty, Some(0))?),
                Operand::Symbol(symbol) => (self.lifter.module.items[&symbol].results[0], self.global(&symbol)?),
            };
            args.push(scalars);
            types.push(ty);
        }
        let (opcode, result) = (spirv::opcode(item.def).unwrap_or(Opcode::Nop), item.results[0]);
        let mut instruction = Instruction {
            opcode,
            args,
            types,
            result: Some(result),
            literals,
            attrs: &item.attrs,
            loc: item.loc,
            site: None,
        };
        let given =
            spirv::decorations(&item.attrs).int(decoration::SPEC_ID).and_then(|id| (self.lifter.spec)(id as u32));
        let scalars: Values = match initial(opcode) {
            Some(Initial::Truth(default)) => {
                self.filled(result, Some(given.map_or(default, |bits| bits != 0).into()))?
            }
            Some(Initial::Literal) => self.filled(result, given.or(Some(instruction.literal(0))))?,
            Some(Initial::Parts) => {
                self.layout(result).and_then(|_| self.filled_if_matrix(result, instruction.args.concat().into()))?
            }
            Some(Initial::Replicated) => replicate(&mut self, &instruction)?,
            Some(Initial::Operation) if !instruction.literals.is_empty() => {
                instruction.opcode =
                    Opcode::from_u32(instruction.literals.remove(0) as u32).ok_or_else(|| instruction.invalid())?;
                if !is_well_typed(self.lifter.cx, &instruction) {
                    return Err(instruction.invalid());
                }
                self.instruction(&instruction)?
            }
            _ => return Err(unimplemented(item.loc, format_args!("Op{opcode:?}"))),
        };
        if self.body.types(&scalars)[..] != self.layout(result)?.scalars() {
            return Err(instruction.invalid());
        }
        let constant = |&scalar| Some((self.body.ty(scalar), self.body.as_constant(scalar)?));
        scalars.iter().map(constant).collect::<Option<_>>().ok_or_else(|| instruction.invalid())
    }
}
