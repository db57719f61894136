//! One function being converted: what stands for each value, and how instructions are appended.

use super::control::Constructs;
use super::variables::Layout;
use super::{Target, arithmetic, dot, matrix, too_early, web};
use aclspv_analysis::effects;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Stage;
use aclspv_common::{Diagnostic, Loc, Quirk};
use aclspv_dialects::spirv::enums::{FunctionControl, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Member, Operand, Shape};
use aclspv_dialects::{func, keys, raw, vector};
use aclspv_ir::{Attr, Attrs, Block, Body, Item, Name, Op, Place, SideTable, Sign, Type, Value, ValueDef, Values};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// The widest vector of a shader.
const MAX_LANES: u32 = 4;

/// What an entry point must know of the functions that it reaches.
#[derive(Default)]
pub struct Uses {
    /// The globals that it names, with the value that stands for each.
    pub globals: IndexMap<Name, Value, FxBuildHasher>,
    pub callees: Vec<Name>,
    /// For each stage, the first thing that only it can do.
    pub stage_bound: Vec<(Stage, Loc, &'static str)>,
    /// It orders its accesses to global memory for other invocations.
    pub orders_buffers: bool,
    /// On the web, where a vertex shader may have none.
    pub first_buffer_write: Option<Loc>,
}

pub struct Function<'a, 'm> {
    pub target: &'a mut Target<'m>,
    pub item: &'a Item,
    pub source: &'a Body,
    pub body: Body,
    /// Where instructions go.
    pub block: Block,
    /// Of the operation being converted.
    pub loc: Loc,
    pub constructs: Constructs,
    pub uses: Uses,
    /// By their storage class and decorations.
    pub stage_variables: FxHashMap<(StorageClass, Attrs), Name>,
    /// For each `mem.alloca`: its variable, how that is laid out, and its one view.
    pub locals: FxHashMap<Value, (Value, Layout, Type)>,
    values: SideTable<Value, Option<Value>>,
}

pub fn convert(target: &mut Target, item: &Item) -> Result<()> {
    let source = &item.body;
    if source.is_empty() {
        return Err(Diagnostic::error("undefined-function", item.loc, format!("'{}' has no definition", item.name)));
    }
    if target.needs.is_web() {
        web::check_function(&target.needs, item)?;
    }
    let body = Body::with_params(&[]);
    let mut function = Function {
        target,
        item,
        source,
        block: body.entry(),
        constructs: Constructs::starting_at(body.entry()),
        body,
        loc: item.loc,
        uses: Uses::default(),
        stage_variables: FxHashMap::default(),
        locals: FxHashMap::default(),
        values: SideTable::default(),
    };
    let params = function.add_arguments(function.block, source.params())?;
    function.bind_all(source.params(), &params);
    let result = function.packed_type(&item.results)?;
    function.convert_body()?;

    let Function { body, uses, .. } = function;
    let converted = &mut target.module.items[&item.name];
    (converted.body, converted.results) = (body, Vec::from_iter(result));
    if item.attrs.has(keys::NOINLINE) && !target.options.profile.has_quirk(Quirk::DontInline) {
        converted.attrs = spirv::with_literals(&[FunctionControl::DONT_INLINE.bits()]);
    }
    target.uses.insert(item.name.clone(), uses);
    Ok(())
}

impl Function<'_, '_> {
    /// The type of a value that is computed with. A vector too wide for a shader is an array.
    pub fn ty(&mut self, ty: Type) -> Result<Type> {
        if ty.is_pointer() {
            return Err(too_early(self.loc, "lower-pointers"));
        }
        self.target.needs.arithmetic(ty, self.loc)?;
        if ty.lanes() <= MAX_LANES {
            return Ok(ty);
        }
        let length = Some(Operand::Constant(Type::I32, ty.lanes().into()));
        Ok(Shape::Array { element: ty.scalar(), length, stride: None }.intern(self.target.cx))
    }

    pub fn result_type(&mut self, op: Op) -> Result<Type> {
        self.ty(self.source.ty(self.source.result(op)))
    }

    /// The one type that holds several results.
    pub fn packed_type(&mut self, types: &[Type]) -> Result<Option<Type>> {
        let member = |&ty: &Type| Ok(Member { ty: self.ty(ty)?, decorations: Attrs::NONE });
        let members: Vec<Member> = types.iter().map(member).collect::<Result<_>>()?;
        Ok(match &members[..] {
            [] => None,
            [only] => Some(only.ty),
            _ => Some(Shape::Struct { members, decorations: Attrs::NONE }.intern(self.target.cx)),
        })
    }

    /// The counterpart of a value that is computed with.
    pub fn value(&mut self, value: Value) -> Result<Value> {
        let source_type = self.source.ty(value);
        let ty = self.ty(source_type)?;
        Ok(match (self.values[value], self.source.value_def(value)) {
            (Some(known), _) => known,
            (None, ValueDef::Constant(bits)) if ty == source_type => self.body.constant(ty, bits),
            (None, ValueDef::Constant(bits)) => {
                let lane = Operand::Constant(source_type.scalar(), bits);
                let lanes = std::iter::repeat_n(lane, source_type.lanes() as usize);
                let array = self.target.add_constant("splat", Opcode::ConstantComposite, ty, lanes);
                self.reference(&array)
            }
            (None, _) => self.body.undef(ty),
        })
    }

    pub fn values(&mut self, values: &[Value]) -> Result<Values> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    pub fn operands(&mut self, op: Op) -> Result<Values> {
        self.values(self.source.operands(op))
    }

    /// The counterpart of a result or an argument, with no demand on the device.
    pub fn known(&self, value: Value) -> Option<Value> {
        self.values[value]
    }

    pub fn bind(&mut self, value: Value, counterpart: Value) {
        self.values[value] = Some(counterpart);
        if self.target.options.keeps_names()
            && let Some(name) = self.source.name(value)
        {
            self.body.set_name(counterpart, name.clone());
        }
    }

    pub fn bind_all(&mut self, values: &[Value], counterparts: &[Value]) {
        values.iter().zip(counterparts).for_each(|(&value, &counterpart)| self.bind(value, counterpart));
    }

    /// Gives a block an argument of the type of each of `like`.
    pub fn add_arguments(&mut self, block: Block, like: &[Value]) -> Result<Values> {
        let add = |&value: &Value| self.ty(self.source.ty(value)).map(|ty| self.body.add_argument(block, ty));
        like.iter().map(add).collect()
    }

    pub fn word(&mut self, word: u32) -> Value {
        self.body.constant(Type::I32, word.into())
    }

    /// Appends an instruction that gives nothing.
    pub fn effect(&mut self, opcode: Opcode, operands: &[Value], attrs: Attrs) -> Op {
        self.body.insert(Place::End(self.block), spirv::def(opcode), self.loc, operands, attrs)
    }

    pub fn emit_with(&mut self, opcode: Opcode, operands: &[Value], result: Type, attrs: Attrs) -> Value {
        let op = self.effect(opcode, operands, attrs);
        self.body.add_result(op, result)
    }

    pub fn emit(&mut self, opcode: Opcode, operands: &[Value], result: Type) -> Value {
        self.emit_with(opcode, operands, result, Attrs::NONE)
    }

    /// The same bits as another type, such as a signed one.
    pub fn retype(&mut self, value: Value, ty: Type) -> Value {
        if self.body.ty(value) == ty { value } else { self.emit(Opcode::Bitcast, &[value], ty) }
    }

    /// An integer as one of a signed type.
    pub fn as_signed(&mut self, value: Value) -> Value {
        let ty = self.body.ty(value).with_sign(Sign::Signed);
        match self.body.as_constant(value) {
            Some(bits) => self.body.constant(ty, bits),
            None => self.retype(value, ty),
        }
    }

    /// Declares a variable of this function, and gives the pointer to it.
    pub fn function_variable(&mut self, ty: Type, loc: Loc) -> Value {
        let (class, start) = (StorageClass::Function, self.body.start_of(self.body.entry()));
        let op = self.body.insert(start, spirv::def(Opcode::Variable), loc, &[], spirv::with_literals(&[class as u32]));
        self.body.add_result(op, self.target.pointer_to(class, ty))
    }

    pub fn extract(&mut self, composite: Value, index: u32, ty: Type) -> Value {
        self.emit_with(Opcode::CompositeExtract, &[composite], ty, spirv::with_literals(&[index]))
    }

    /// The value of a global of the new module.
    pub fn reference(&mut self, name: &Name) -> Value {
        if let Some(&known) = self.uses.globals.get(name) {
            return known;
        }
        let (start, def) = (self.body.start_of(self.body.entry()), &spirv::REFERENCE_DEF);
        let op = self.body.insert(start, def, self.loc, &[], Attrs::of(keys::SYMBOL, Attr::Symbol(name.clone())));
        let value = self.body.add_result(op, self.target.module.items[name].results[0]);
        self.uses.globals.insert(name.clone(), value);
        value
    }

    pub fn only_in(&mut self, stage: Stage, what: &'static str) {
        if self.uses.stage_bound.iter().all(|bound| bound.0 != stage) {
            self.uses.stage_bound.push((stage, self.loc, what));
        }
    }

    /// Converts an operation that neither holds a region nor ends a block.
    pub fn convert_plain(&mut self, op: Op) -> Result<()> {
        let result = match self.source.kind(op) {
            func::CALL => return self.call(op),
            vector::EXTRACT => {
                let vector::Extract { vector, lane, .. } = vector::Extract::at(self.source, op);
                let (vector, ty) = (self.value(vector)?, self.result_type(op)?);
                Some(self.extract(vector, lane, ty))
            }
            raw::PURE | raw::STABLE | raw::READS | raw::EFFECT | raw::VARIABLE | raw::END | raw::REFERENCE => {
                self.verbatim(op)?
            }
            kind if arithmetic::is_computation(kind) => Some(self.compute(op)?),
            kind if let Some(opcode) = dot::instruction(kind) => Some(self.dot(op, opcode)?),
            kind if matrix::is_matrix_operation(kind) => self.matrix(op)?,
            _ if effects::involves_memory(self.source, op) => self.access(op)?,
            _ => self.invocation(op)?,
        };
        self.bind_all(self.source.results(op), result.as_slice());
        Ok(())
    }

    pub fn unconvertible(&self, op: Op) -> Diagnostic {
        Diagnostic::error("not-lowered", self.loc, format!("SPIR-V has nothing for '{}'", self.source.def(op)))
    }

    fn call(&mut self, op: Op) -> Result<()> {
        let callee = func::callee(self.source, op).ok_or_else(|| self.unconvertible(op))?;
        self.uses.callees.push(callee.clone());
        let (arguments, results) = (self.operands(op)?, self.source.results(op));
        let call = self.effect(Opcode::FunctionCall, &arguments, Attrs::of(keys::CALLEE, Attr::Symbol(callee.clone())));
        let Some(ty) = self.packed_type(&self.source.types(results))? else { return Ok(()) };
        let packed = self.body.add_result(call, ty);
        for (index, &result) in (0..).zip(results).filter(|&(_, &result)| self.source.is_used(result)) {
            let ty = self.ty(self.source.ty(result))?;
            let member = if results.len() == 1 { packed } else { self.extract(packed, index, ty) };
            self.bind(result, member);
        }
        Ok(())
    }

    /// Ends a block that nothing reaches. naga would let control run on from an `OpUnreachable`, so the web returns.
    pub fn unreachable(&mut self) -> Result<()> {
        if !self.target.needs.is_web() {
            self.effect(Opcode::Unreachable, &[], Attrs::NONE);
            return Ok(());
        }
        let result = self.packed_type(&self.item.results)?.map(|ty| self.body.undef(ty));
        self.effect(result.map_or(Opcode::Return, |_| Opcode::ReturnValue), result.as_slice(), Attrs::NONE);
        Ok(())
    }

    pub fn return_values(&mut self, op: Op) -> Result<()> {
        let mut values = self.operands(op)?;
        if let Some(ty) = self.packed_type(&self.item.results)?.filter(|_| values.len() > 1) {
            values = Values::from_elem(self.emit(Opcode::CompositeConstruct, &values, ty), 1);
        }
        self.effect(if values.is_empty() { Opcode::Return } else { Opcode::ReturnValue }, &values, Attrs::NONE);
        Ok(())
    }
}
