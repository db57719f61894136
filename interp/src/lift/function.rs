//! Lifts the body of one function, instruction by instruction. Each value becomes the list of its scalars.

use super::Lifter;
use super::budget::{Work, check_size};
use super::layout::{Form, Layout};
use super::rounding::rounded;
use super::table::{self, Rule, Wanted};
use super::term::{Term, Terms, values};
use crate::decode::unimplemented;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{FPRoundingMode, Op as Opcode};
use aclspv_dialects::{arith, keys, mem, spirv};
use aclspv_ir::{Attrs, Block, Body, Builder, Name, Op, OpKind, SideTable, Type, Value, ValueDef, Values};
use smallvec::SmallVec;
use std::cell::RefCell;
use std::rc::Rc;

/// An instruction whose operands are lifted.
pub struct Instruction<'a> {
    pub opcode: Opcode,
    pub args: SmallVec<[Values; 3]>,
    /// SPIR-V's types of the operands, and of the result.
    pub types: SmallVec<[Type; 4]>,
    pub result: Option<Type>,
    pub literals: SmallVec<[u64; 4]>,
    pub attrs: &'a Attrs,
    pub loc: Loc,
    /// `None` for the instruction of an `OpSpecConstantOp`.
    pub site: Option<(&'a Body, Op)>,
}

impl Instruction<'_> {
    pub fn literal(&self, index: usize) -> u64 {
        self.literals.get(index).copied().unwrap_or(0)
    }

    /// The function that the operand at `index` names.
    pub fn function(&self, index: usize) -> Option<&Name> {
        let (source, op) = self.site?;
        let reference = source.defined_by(*source.operands(op).get(index)?, spirv::REFERENCE)?;
        source.attrs(reference).symbol(keys::SYMBOL)
    }

    pub fn invalid(&self) -> Diagnostic {
        unimplemented(self.loc, format_args!("Op{:?} on these operands", self.opcode))
    }
}

pub struct Function<'l, 'm> {
    pub lifter: &'l mut Lifter<'m>,
    pub body: Body,
    /// The block that new operations are added to.
    pub block: Block,
    pub loc: Loc,
    /// The counterpart of each of the source's blocks that is reached.
    pub blocks: SideTable<Block, Option<Block>>,
    /// The new blocks, as they were filled.
    order: Vec<Block>,
    values: SideTable<Value, Option<Values>>,
    /// What a pointer points to, where its type does not say all of that.
    pointees: SideTable<Value, Option<Rc<Layout>>>,
}

impl<'l, 'm> Function<'l, 'm> {
    pub fn new(lifter: &'l mut Lifter<'m>, loc: Loc) -> Self {
        let body = Body::with_params(&[]);
        let (blocks, values, pointees) = Default::default();
        Function { lifter, block: body.entry(), body, loc, blocks, order: Vec::new(), values, pointees }
    }

    pub fn lift(mut self, source: &Body) -> Result<Body> {
        let blocks = super::flow::structured_order(source);
        for &block in &blocks {
            let new = if block == source.entry() { self.block } else { self.body.add_block(self.body.root(), &[]) };
            self.blocks[block] = Some(new);
            for &argument in source.arguments(block) {
                let types = self.scalar_types(Some(source.ty(argument)))?;
                let scalars = types.into_iter().map(|ty| self.body.add_argument(new, ty)).collect();
                self.define(source, argument, scalars);
            }
        }
        for block in blocks {
            self.continue_in(self.blocks[block].unwrap_or(self.block));
            source.ops(block).try_for_each(|op| self.op(source, op))?;
        }
        self.body.set_blocks(self.body.root(), &self.order);
        Ok(self.body)
    }

    pub fn continue_in(&mut self, block: Block) -> Block {
        self.order.push(block);
        self.block = block;
        block
    }

    pub fn builder(&mut self) -> Builder<'_> {
        Builder::at_end(&mut self.lifter.scratch, &mut self.body, self.block, self.loc)
    }

    fn op(&mut self, source: &Body, op: Op) -> Result<()> {
        let (attrs, result) = (source.attrs(op), source.results(op).first().copied());
        self.loc = source.loc(op);
        let scalars = match (spirv::opcode(source.def(op)), attrs.symbol(keys::SYMBOL)) {
            (Some(opcode), _) => {
                let args =
                    source.operands(op).iter().map(|&value| self.scalars(source, value)).collect::<Result<_>>()?;
                let (types, literals) = (source.types(source.operands(op)), spirv::literals(attrs).collect());
                let (result, site) = (result.map(|result| source.ty(result)), Some((source, op)));
                self.instruction(&Instruction { opcode, args, types, result, literals, attrs, loc: self.loc, site })?
            }
            (None, Some(symbol)) if source.kind(op) == spirv::REFERENCE => self.global(symbol)?,
            _ => return Err(unimplemented(self.loc, format_args!("'{}' among SPIR-V", source.def(op)))),
        };
        if let Some(result) = result {
            self.define(source, result, scalars);
        }
        Ok(())
    }

    pub fn instruction(&mut self, instruction: &Instruction) -> Result<Values> {
        let opcode = instruction.opcode;
        let Some(rule) = table::rule(opcode) else {
            return super::described::lift(self, instruction)
                .ok_or_else(|| unimplemented(self.loc, format_args!("Op{opcode:?}")));
        };
        let rounding = spirv::decorations(instruction.attrs).int(decoration::FP_ROUNDING_MODE);
        let is_small = self.computes_with_small_floats(instruction);
        let scalars = match (rule, rounding.and_then(|mode| FPRoundingMode::from_u32(mode as u32))) {
            (_, None | Some(FPRoundingMode::RTE)) if is_small => self.in_doubles(instruction)?,
            (Rule::Is(kind), Some(mode))
                if !is_small && matches!(kind, arith::CONVERTF | arith::SITOFP | arith::UITOFP) =>
            {
                let ty = self.result_scalar(instruction)?;
                self.formula(&instruction.args, |args| args[0].iter().map(|&x| rounded(kind, &[x], ty, mode)).collect())
            }
            (_, None | Some(FPRoundingMode::RTE)) => self.apply(rule, instruction)?,
            (_, Some(mode)) => return Err(unimplemented(self.loc, format_args!("Op{opcode:?} that rounds {mode:?}"))),
        };
        let scalars = self.moved_for_new_role(instruction, scalars)?;
        // The validator cannot count the parts of an array whose length is specialised.
        match instruction.result {
            Some(ty) if self.layout(ty)?.count != scalars.len() as u64 => Err(instruction.invalid()),
            _ => Ok(scalars),
        }
    }

    pub fn apply(&mut self, rule: Rule, instruction: &Instruction) -> Result<Values> {
        let args = &instruction.args;
        match rule {
            Rule::Custom(lift) => lift(self, instruction),
            Rule::Is(kind) => self.componentwise(kind, instruction),
            Rule::Each(formula) => {
                let types = self.scalar_types(instruction.result)?;
                Ok(self.formula(args, |args| {
                    let operands =
                        |at: usize| [0, 1, 2, 3].map(|index| component(&args[index.min(args.len() - 1)], at));
                    types.iter().enumerate().map(|(at, &ty)| formula(operands(at), ty)).collect()
                }))
            }
            Rule::Whole(formula) => {
                let layout = self.layout(instruction.result.ok_or_else(|| instruction.invalid())?)?;
                let rows = if let Form::Sequence { element, .. } = &layout.form { element.count as usize } else { 1 };
                let wanted = Wanted { scalars: &layout.scalars(), rows, literals: &instruction.literals };
                Ok(self.formula(args, |args| formula(args, wanted)))
            }
        }
    }

    fn componentwise(&mut self, kind: OpKind, instruction: &Instruction) -> Result<Values> {
        let (ty, count) = (self.result_scalar(instruction)?, instruction.args[0].len());
        let b = &mut self.builder();
        let operands = |at| instruction.args.iter().map(|arg| component(arg, at)).collect::<Values>();
        Ok((0..count).map(|at| b.value(kind, &operands(at), ty, Attrs::NONE)).collect())
    }

    pub fn formula(&mut self, args: &[Values], formula: impl for<'t> FnOnce(&[Terms<'t>]) -> Terms<'t>) -> Values {
        let builder = RefCell::new(self.builder());
        let terms = |arg: &Values| arg.iter().map(|&value| Term::new(&builder, |_| value)).collect();
        values(&formula(&args.iter().map(terms).collect::<Vec<_>>()))
    }

    /// For an instruction with two results, of which its last operand points to where the second goes.
    pub fn second_through_pointer(
        &mut self,
        instruction: &Instruction,
        both: for<'t> fn(&[Terms<'t>], Wanted) -> Terms<'t>,
    ) -> Result<Values> {
        let both =
            self.formula(&instruction.args[..1], |args| both(args, Wanted { scalars: &[], rows: 1, literals: &[] }));
        let ((first, second), pointee) = (both.split_at(both.len() / 2), self.pointee(instruction, 1)?);
        self.store(instruction.args[1][0], &pointee, second)?;
        Ok(first.into())
    }

    fn define(&mut self, source: &Body, value: Value, scalars: Values) {
        if let (Some(name), &[scalar]) = (source.name(value), &scalars[..]) {
            self.body.set_name(scalar, name.clone());
        }
        self.values[value] = Some(scalars);
    }

    pub fn scalars(&mut self, source: &Body, value: Value) -> Result<Values> {
        match (&self.values[value], source.value_def(value)) {
            (Some(known), _) => {
                self.lifter.budget.spend(Work::Listing, known.len() as u64, self.loc).map(|()| known.clone())
            }
            (None, ValueDef::Constant(bits)) => self.filled(source.ty(value), Some(bits)),
            (None, _) => self.filled(source.ty(value), None),
        }
    }

    /// A value with these bits in each scalar, or else an undefined one.
    pub fn filled(&mut self, ty: Type, bits: Option<u64>) -> Result<Values> {
        let layout = self.layout(ty)?;
        let mut scalar = |ty| if let Some(bits) = bits { self.body.constant(ty, bits) } else { self.body.undef(ty) };
        if let Form::Scalar(ty) = layout.form {
            return Ok(Values::from_elem(scalar(ty), 1));
        }
        self.lifter.budget.spend(Work::Listing, layout.count, self.loc)?;
        Ok(layout.scalars().into_iter().map(scalar).collect())
    }

    pub fn global(&mut self, symbol: &Name) -> Result<Values> {
        // An instruction that takes a function finds it by name.
        if self.lifter.module.items.get(symbol).is_some_and(|item| item.def.kind == spirv::kind(Opcode::Function)) {
            return Ok(Values::new());
        }
        if let Some(ty) = self.lifter.null_type(symbol) {
            return self.filled(ty, Some(0));
        }
        if let Some(scalars) = self.lifter.constant(symbol)? {
            self.spend(Work::Listing, scalars.len() as u64)?;
            return Ok(scalars.iter().map(|&(ty, bits)| self.body.constant(ty, bits)).collect());
        }
        let (name, space) = self.lifter.variable(symbol)?;
        Ok(Values::from_elem(mem::address(&mut self.builder(), name, space), 1))
    }

    /// The layout of a type that is to be a value, which is refused if it has too many scalars.
    pub fn layout(&mut self, ty: Type) -> Result<Rc<Layout>> {
        let layout = self.lifter.layout(ty, self.loc)?;
        check_size(layout.count, self.loc).map(|()| layout)
    }

    pub fn spend(&mut self, work: Work, scalars: u64) -> Result<()> {
        self.lifter.budget.spend(work, scalars, self.loc)
    }

    /// The types of the scalars to build for a value of this type.
    pub fn scalar_types(&mut self, ty: Option<Type>) -> Result<Vec<Type>> {
        let Some(ty) = ty else { return Ok(Vec::new()) };
        let layout = self.layout(ty)?;
        self.spend(Work::Building, layout.count)?;
        Ok(layout.scalars())
    }

    /// The type of the result's first scalar.
    pub fn result_scalar(&mut self, instruction: &Instruction) -> Result<Type> {
        let mut layout = self.layout(instruction.result.ok_or_else(|| instruction.invalid())?)?;
        while let Some((first, ..)) = layout.part(0) {
            layout = first.clone();
        }
        if let Form::Scalar(ty) = layout.form { Ok(ty) } else { Err(instruction.invalid()) }
    }

    /// The new name of the function that an operand names, which must take and give these scalars.
    pub fn callback(
        &mut self,
        instruction: &Instruction,
        operand: usize,
        params: &[Type],
        result: Type,
    ) -> Result<Name> {
        let module = self.lifter.module;
        let item = instruction.function(operand).and_then(|name| module.items.get(name));
        let item = item.filter(|item| !item.body.is_empty()).ok_or_else(|| instruction.invalid())?;
        let mut taken = Vec::new();
        for &param in item.body.params() {
            taken.extend(self.scalar_types(Some(item.body.ty(param)))?);
        }
        if taken != params || self.scalar_types(item.results.first().copied())? != [result] {
            return Err(instruction.invalid());
        }
        Ok(self.lifter.function_name(&item.name))
    }

    pub fn pointee(&mut self, instruction: &Instruction, operand: usize) -> Result<Rc<Layout>> {
        let known = instruction.site.and_then(|(source, op)| self.pointees[source.operand(op, operand)].clone());
        known.map_or_else(|| self.lifter.pointee(instruction.types[operand], self.loc), Ok)
    }

    pub fn set_pointee(&mut self, instruction: &Instruction, layout: Rc<Layout>) {
        if let Some((source, op)) = instruction.site {
            self.pointees[source.result(op)] = Some(layout);
        }
    }

    /// The result points to what the first operand does, if that is a pointer.
    pub fn inherit_pointee(&mut self, instruction: &Instruction) {
        if let Ok(layout) = self.pointee(instruction, 0) {
            self.set_pointee(instruction, layout);
        }
    }
}

/// The component at `at` of a vector. A scalar stands for a vector that has it in every component.
fn component<T: Copy>(scalars: &[T], at: usize) -> T {
    scalars[at.min(scalars.len() - 1)]
}
