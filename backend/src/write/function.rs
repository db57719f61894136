//! Writes one function. Block arguments become `OpPhi`.
//!
//! ```text
//! spirv.Branch ^next(%x)   =>   OpBranch %next
//! ^next(%y: si32):              %next = OpLabel
//!                               %y = OpPhi %int %x %previous
//! ```

use super::globals::number;
use super::{Writer, ill_formed, statement};
use crate::binary::leading_ids;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys;
use aclspv_dialects::spirv::{self, enums::Op as Opcode};
use aclspv_ir::{Block, Body, Item, Op, SideTable, Value, ValueDef};
use rspirv::dr::{self, Operand::IdRef, Operand::LiteralBit32};
use rspirv::grammar::INSTRUCTION_TABLE;

struct FunctionWriter<'w, 'a> {
    writer: &'w mut Writer<'a>,
    body: &'a Body,
    /// 0 until an id is needed.
    values: SideTable<Value, u32>,
    labels: SideTable<Block, u32>,
    /// For each block with arguments: the labels that branch to it, with what they pass.
    incoming: SideTable<Block, Vec<(u32, &'a [Value])>>,
}

impl<'a> Writer<'a> {
    pub fn function(&mut self, item: &'a Item, id: u32) -> Result<()> {
        let (body, mut function) = (&item.body, dr::Function::new());
        let result = self.type_or_void(item.results.first().copied())?;
        let mut signature = vec![result];
        let mut code = FunctionWriter::new(self, body);
        for &param in body.params() {
            let (ty, id) = (code.writer.ty(body.ty(param))?, code.define(param)?);
            signature.push(ty);
            function.parameters.push(dr::Instruction::new(Opcode::FunctionParameter, Some(ty), Some(id), Vec::new()));
        }
        function.blocks = body.blocks(body.root()).iter().map(|&block| code.block(block)).collect::<Result<_>>()?;

        let ty = self.function_types.get(&signature).copied();
        let ty = ty.unwrap_or_else(|| {
            self.declare(Opcode::TypeFunction, None, signature.iter().copied().map(IdRef).collect())
        });
        self.function_types.insert(signature, ty);
        let control = LiteralBit32(spirv::literals(&item.attrs).next().unwrap_or(0) as u32);
        function.def = Some(dr::Instruction::new(Opcode::Function, Some(result), Some(id), vec![control, IdRef(ty)]));
        function.end = Some(statement(Opcode::FunctionEnd, Vec::new()));
        self.out.functions.push(function);
        Ok(())
    }
}

impl<'w, 'a> FunctionWriter<'w, 'a> {
    fn new(writer: &'w mut Writer<'a>, body: &'a Body) -> Self {
        let (mut labels, mut incoming) = (SideTable::default(), SideTable::<_, Vec<(u32, _)>>::default());
        for &block in body.blocks(body.root()) {
            let label = writer.new_id();
            labels[block] = label;
            let Some(terminator) = body.terminator(block) else { continue };
            for (target, values) in spirv::edges(body, terminator) {
                // A phi lists a predecessor once, however many of its edges lead here.
                if !values.is_empty() && incoming[target].last().is_none_or(|edge| edge.0 != label) {
                    incoming[target].push((label, values));
                }
            }
        }
        FunctionWriter { writer, body, values: SideTable::default(), labels, incoming }
    }

    fn value(&mut self, value: Value) -> Result<u32> {
        if self.values[value] == 0 {
            let body = self.body;
            let symbol = body.defined_by(value, spirv::REFERENCE).and_then(|op| body.attrs(op).symbol(keys::SYMBOL));
            self.values[value] = match (body.value_def(value), symbol) {
                (ValueDef::Constant(_) | ValueDef::Undef, _) => {
                    self.writer.constant(body.ty(value), body.as_constant(value))?
                }
                (_, Some(symbol)) => self.writer.item(symbol)?,
                _ => self.writer.new_id(),
            };
        }
        Ok(self.values[value])
    }

    fn define(&mut self, value: Value) -> Result<u32> {
        let id = self.value(value)?;
        self.writer.name(id, self.body.name(value));
        Ok(id)
    }

    fn block(&mut self, block: Block) -> Result<dr::Block> {
        let (body, mut instructions) = (self.body, Vec::new());
        let incoming = std::mem::take(&mut self.incoming[block]);
        for (index, &argument) in body.arguments(block).iter().enumerate().filter(|_| block != body.entry()) {
            let mut operands = Vec::with_capacity(2 * incoming.len());
            for &(label, values) in &incoming {
                operands.extend([IdRef(self.value(values[index])?), IdRef(label)]);
            }
            let (ty, id) = (self.writer.ty(body.ty(argument))?, self.define(argument)?);
            instructions.push(dr::Instruction::new(Opcode::Phi, Some(ty), Some(id), operands));
        }
        let (mut line, mut follows_merge) = (None, false);
        for op in body.ops(block).filter(|&op| body.kind(op) != spirv::REFERENCE) {
            // Nothing may stand between a merge instruction and its branch.
            if self.writer.has_debug_info && !follows_merge {
                instructions.extend(self.writer.line(body.loc(op), &mut line));
            }
            follows_merge = !body.successors(op).is_empty();
            instructions.push(self.instruction(op)?);
        }
        let label = dr::Instruction::new(Opcode::Label, None, Some(self.labels[block]), Vec::new());
        Ok(dr::Block { label: Some(label), instructions })
    }

    fn instruction(&mut self, op: Op) -> Result<dr::Instruction> {
        let (body, def) = (self.body, self.body.def(op));
        let opcode = spirv::opcode(def).ok_or_else(|| ill_formed(format!("it holds a '{def}'")))?;
        let class = INSTRUCTION_TABLE.get(opcode);
        let operands =
            if body.successors(op).is_empty() { self.operands(op, leading_ids(class))? } else { self.targets(op)? };
        if !spirv::has_result(class) {
            return Ok(dr::Instruction { class, result_type: None, result_id: None, operands });
        }
        let result = body.results(op).first().copied();
        let ty = self.writer.type_or_void(result.map(|result| body.ty(result)))?;
        let id = match result {
            Some(result) => self.define(result)?,
            None => self.writer.new_id(),
        };
        self.writer.decorate(id, None, spirv::decorations(body.attrs(op)))?;
        Ok(dr::Instruction { class, result_type: Some(ty), result_id: Some(id), operands })
    }

    fn operands(&mut self, op: Op, leading_ids: usize) -> Result<Vec<dr::Operand>> {
        let (values, attrs) = (self.body.operands(op), self.body.attrs(op));
        let mut operands = Vec::with_capacity(values.len() + 2);
        if let Some(callee) = attrs.symbol(keys::CALLEE) {
            operands.push(IdRef(self.writer.item(callee)?));
        } else if let Some(set) = attrs.str(keys::SET) {
            operands.push(IdRef(self.instruction_set(set)));
        }
        // This instruction takes a type, for which the IR has a value of that type.
        let names_type = self.body.kind(op) == spirv::kind(Opcode::CooperativeMatrixLengthKHR);
        for &value in values {
            operands.push(IdRef(if names_type { self.writer.ty(self.body.ty(value))? } else { self.value(value)? }));
        }
        for (at, literal) in (leading_ids.min(operands.len())..).zip(spirv::literals(attrs)) {
            operands.insert(at, LiteralBit32(literal as u32));
        }
        Ok(operands)
    }

    /// The operands of a branch or a merge instruction.
    fn targets(&mut self, op: Op) -> Result<Vec<dr::Operand>> {
        let (body, mut operands) = (self.body, Vec::new());
        let (targets, mut literals) = (body.successors(op), spirv::literals(body.attrs(op)));
        let chooser = body.operands(op).first().filter(|_| body.kind(op) != spirv::kind(Opcode::Branch));
        if let Some(&chooser) = chooser {
            operands.push(IdRef(self.value(chooser)?));
        }
        for (index, &target) in targets.iter().enumerate() {
            if index > 0 && body.kind(op) == spirv::kind(Opcode::Switch) {
                operands.extend(chooser.zip(literals.next()).map(|(&selector, case)| number(body.ty(selector), case)));
            }
            operands.push(IdRef(self.labels[target]));
        }
        operands.extend(literals.map(|literal| LiteralBit32(literal as u32)));
        Ok(operands)
    }

    fn instruction_set(&mut self, name: &'a str) -> u32 {
        if let Some(&id) = self.writer.instruction_sets.get(name) {
            return id;
        }
        let id = self.writer.new_id();
        let import = dr::Instruction::new(Opcode::ExtInstImport, None, Some(id), vec![name.into()]);
        self.writer.out.ext_inst_imports.push(import);
        self.writer.instruction_sets.insert(name, id);
        id
    }
}
