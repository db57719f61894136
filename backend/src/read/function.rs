//! Reads one function. `OpPhi` becomes a block argument, whose values the branches pass.

use super::{Reader, id_words, unsupported, wide_literal};
use crate::binary::{Instruction, invalid, leading_ids};
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::keys;
use aclspv_dialects::spirv::{self, Operand, Shape, enums::Op as Opcode};
use aclspv_ir::{Attr, Attrs, Block, Body, Item, Op, Place, Value, Values};
use rspirv::grammar::INSTRUCTION_TABLE;
use rustc_hash::FxHashMap;

struct FunctionReader<'r, 'a> {
    reader: &'r mut Reader<'a>,
    body: Body,
    values: FxHashMap<u32, Value>,
    blocks: FxHashMap<u32, Block>,
    /// The ids that one label passes to another.
    passed: FxHashMap<(u32, u32), Vec<u32>>,
    label: u32,
    loc: Loc,
}

impl Reader<'_> {
    pub fn function(&mut self, instructions: &[Instruction]) -> Result<()> {
        let mut from_start = instructions.iter().skip_while(|instruction| instruction.opcode != Opcode::Function);
        let Some(&[result, id, control, _]) = from_start.next().map(|start| start.operands) else { return Ok(()) };
        let mut function = FunctionReader {
            reader: self,
            body: Body::with_params(&[]),
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            passed: FxHashMap::default(),
            label: 0,
            loc: Loc::UNKNOWN,
        };
        from_start.clone().try_for_each(|&instruction| function.declare(instruction))?;
        from_start.try_for_each(|&instruction| function.read(instruction))?;

        let body = function.body;
        let (def, results) = (spirv::def(Opcode::Function), Vec::from_iter(self.types.get(&result).copied()));
        let attrs = self.decorated(if control == 0 { Attrs::NONE } else { spirv::with_literals(&[control]) }, id);
        let item = Item::new(def, self.symbol_for(id, None), Loc::UNKNOWN, results);
        self.module.insert(item.with_attrs(attrs).with_body(body));
        Ok(())
    }
}

impl FunctionReader<'_, '_> {
    fn define(&mut self, id: u32, value: Value) {
        self.values.insert(id, value);
        if let Some(name) = self.reader.names.get(&id) {
            self.body.set_name(value, name.clone());
        }
    }

    /// Creates the blocks and their arguments, which code may name before it reaches them.
    fn declare(&mut self, instruction: Instruction) -> Result<()> {
        match (instruction.opcode, instruction.operands) {
            (Opcode::Label, &[label]) => {
                let block =
                    if self.blocks.is_empty() { self.body.entry() } else { self.body.add_block(self.body.root(), &[]) };
                self.blocks.insert(label, block);
                self.label = label;
            }
            (Opcode::FunctionParameter | Opcode::Phi, [ty, id, sources @ ..]) => {
                let block = self.blocks.get(&self.label).copied().unwrap_or(self.body.entry());
                let argument = self.body.add_argument(block, self.reader.ty(*ty)?);
                self.define(*id, argument);
                for &[value, from] in sources.as_chunks().0 {
                    self.passed.entry((from, self.label)).or_default().push(value);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn block(&self, label: u32) -> Result<Block> {
        self.blocks.get(&label).copied().ok_or_else(|| invalid(format!("%{label} is no block of its function")))
    }

    fn value(&mut self, id: u32) -> Result<Value> {
        if let Some(&known) = self.values.get(&id) {
            return Ok(known);
        }
        let value = match self.reader.operand(id)? {
            Operand::Constant(ty, bits) => self.body.constant(ty, bits),
            Operand::Undef(ty) => self.body.undef(ty),
            Operand::Symbol(name) => {
                let global =
                    self.reader.module.items.get(&name).filter(|item| item.def.kind != spirv::kind(Opcode::Function));
                let ty = global.map(|item| item.results[0]).unwrap_or_else(|| {
                    // The optimiser knows no use of a function but a call, so it would drop this one.
                    self.reader.module.attrs.set(keys::UNREAD, "a function that is an operand");
                    Shape::Opaque(Opcode::TypeFunction).intern(self.reader.cx)
                });
                let (start, def) = (self.body.start_of(self.body.entry()), &spirv::REFERENCE_DEF);
                let op = self.body.insert(start, def, Loc::UNKNOWN, &[], Attrs::of(keys::SYMBOL, Attr::Symbol(name)));
                self.body.add_result(op, ty)
            }
            Operand::Literal(_) => return Err(invalid(format!("%{id} is no value"))),
        };
        self.values.insert(id, value);
        Ok(value)
    }

    fn append(&mut self, opcode: Opcode, operands: &[Value], attrs: Attrs) -> Result<Op> {
        let (place, def) = (Place::End(self.block(self.label)?), spirv::def(opcode));
        Ok(self.body.insert(place, def, self.loc, operands, attrs))
    }

    fn read(&mut self, Instruction { opcode, operands }: Instruction) -> Result<()> {
        match (opcode, operands) {
            (Opcode::FunctionParameter | Opcode::Phi | Opcode::FunctionEnd | Opcode::Nop, _) => {}
            (Opcode::Label, &[label]) => self.label = label,
            (Opcode::NoLine, _) => self.loc = Loc::UNKNOWN,
            (Opcode::Line, &[file, line, column]) => {
                let Reader { cx, lines, strings, .. } = &mut *self.reader;
                self.loc = lines.place(&mut cx.sources, strings.get(&file), [file, line, column]);
            }
            (Opcode::Undef, &[ty, id]) => {
                let value = self.body.undef(self.reader.ty(ty)?);
                self.values.insert(id, value);
            }
            (Opcode::SelectionMerge | Opcode::LoopMerge, _) => {
                let (labels, controls) = operands.split_at(if opcode == Opcode::LoopMerge { 2 } else { 1 });
                let blocks: Vec<Block> = labels.iter().map(|&label| self.block(label)).collect::<Result<_>>()?;
                let merge = self.append(opcode, &[], spirv::with_literals(controls))?;
                self.body.set_successors(merge, &blocks);
            }
            (Opcode::Branch, _) => self.branch(opcode, None, operands, Attrs::NONE)?,
            (Opcode::BranchConditional, &[condition, then, otherwise, ..]) => {
                let condition = self.value(condition)?;
                self.branch(opcode, Some(condition), &[then, otherwise], Attrs::NONE)?;
            }
            (Opcode::Switch, [selector, default, cases @ ..]) => {
                let selector = self.value(*selector)?;
                let ty = self.body.ty(selector);
                let cases = cases.chunks(if ty.bits() == 64 { 3 } else { 2 }).filter_map(<[u32]>::split_last);
                let labels: Vec<u32> = [*default].into_iter().chain(cases.clone().map(|case| *case.0)).collect();
                let literals = Attr::from_iter(cases.map(|case| wide_literal(case.1) & ty.mask()));
                self.branch(opcode, Some(selector), &labels, Attrs::of(spirv::LITERALS, literals))?;
            }
            _ => self.plain(opcode, operands)?,
        }
        Ok(())
    }

    fn branch(&mut self, opcode: Opcode, chooser: Option<Value>, labels: &[u32], attrs: Attrs) -> Result<()> {
        let (mut operands, mut targets) = (Values::from_iter(chooser), Vec::new());
        for &label in labels {
            let (target, passed) =
                (self.block(label)?, self.passed.get(&(self.label, label)).cloned().unwrap_or_default());
            for (index, ty) in self.body.types(self.body.arguments(target)).into_iter().enumerate() {
                // A block that nothing reaches may pass a value from further down.
                let value = passed.get(index).and_then(|&id| self.value(id).ok());
                operands.push(value.unwrap_or_else(|| self.body.undef(ty)));
            }
            targets.push(target);
        }
        let branch = self.append(opcode, &operands, attrs)?;
        self.body.set_successors(branch, &targets);
        Ok(())
    }

    fn plain(&mut self, opcode: Opcode, words: &[u32]) -> Result<()> {
        let grammar = INSTRUCTION_TABLE.get(opcode);
        let (result, words) = match words {
            [ty, id, rest @ ..] if spirv::has_result(grammar) => (Some((*ty, *id)), rest),
            _ => (None, words),
        };
        let (mut attrs, skipped) = match (opcode, words) {
            (Opcode::FunctionCall, [callee, ..]) => {
                (Attrs::of(keys::CALLEE, Attr::Symbol(self.reader.symbol_for(*callee, None))), 1)
            }
            (Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR, [set, ..]) => match self.reader.strings.get(set) {
                Some(set) if !set.starts_with("NonSemantic.") && !set.contains("DebugInfo") => {
                    (Attrs::of(keys::SET, &**set), 1)
                }
                _ => return Ok(()),
            },
            _ => (Attrs::NONE, 0),
        };
        // The writer puts all literals in one place. These two may have an id between their masks, but are never written.
        let has_two_masks =
            matches!(opcode, Opcode::CooperativeMatrixLoadTensorNV | Opcode::CooperativeMatrixStoreTensorNV);
        let (mut operands, mut literals) = (Values::new(), Vec::new());
        for (at, (&word, is_id)) in words.iter().zip(id_words(opcode, words)).enumerate().skip(skipped) {
            if is_id {
                operands.push(self.value(word)?);
            } else if has_two_masks || at == leading_ids(grammar) + literals.len() {
                literals.push(word);
            } else {
                return Err(unsupported(format!("these operands of Op{opcode:?}")));
            }
        }
        if !literals.is_empty() {
            attrs.set(spirv::LITERALS, Attr::from_iter(literals));
        }
        let Some((ty, id)) = result else { return self.append(opcode, &operands, attrs).map(drop) };
        let op = self.append(opcode, &operands, self.reader.decorated(attrs, id))?;
        if let Some(&ty) = self.reader.types.get(&ty) {
            let value = self.body.add_result(op, ty);
            self.define(id, value);
        }
        Ok(())
    }
}
