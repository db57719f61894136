//! How a plug-in or a prototype names an instruction, with all that it needs.
//!
//! ```text
//! UDotAccSat, capability=DotProduct, extension=SPV_KHR_integer_dot_product, feature=shaderIntegerDotProduct
//! GLSL.std.450:43, pure
//! ```

use super::{EFFECT, PURE, named};
use crate::keys;
use crate::spirv::enums::{Capability, Op as Opcode};
use crate::spirv::{self, opcode_named};
use aclspv_ir::{Attr, Attrs, Body, Builder, Count, Op, OpKind, Traits, Type, Value, Values};
use rspirv::grammar::{INSTRUCTION_TABLE, Instruction, OperandKind, OperandQuantifier};

pub struct Description {
    opcode: Opcode,
    attrs: Attrs,
    /// Operands after the call's own.
    last_literals: Vec<u32>,
    /// The operation that stands for it.
    pub kind: OpKind,
}

impl Description {
    pub fn parse(text: &str) -> Result<Description, String> {
        let mut words = text.split(',').map(str::trim);
        let (opcode, mut attrs) = instruction(words.next().unwrap_or_default())?;
        let (mut kind, mut last_literals) = (EFFECT, Vec::new());
        for word in words {
            let (key, value) = match word.split_once('=').map(|(key, value)| (key.trim(), value.trim())) {
                None if word == "pure" => {
                    kind = PURE;
                    continue;
                }
                Some(("capability", name)) if name.parse::<Capability>().is_err() => {
                    return Err(format!("SPIR-V has no capability '{name}'"));
                }
                Some(("capability", name)) => (spirv::CAPABILITIES, name),
                Some(("extension", name)) if !name.is_empty() => (spirv::EXTENSIONS, name),
                Some(("literal", word)) if let Ok(word) = word.parse() => {
                    last_literals.push(word);
                    continue;
                }
                Some(("feature", name)) if !name.is_empty() => (keys::FEATURES, name),
                _ => {
                    return Err(format!(
                        "expected 'capability=', 'extension=', 'feature=', 'literal=' or 'pure', not '{word}'"
                    ));
                }
            };
            attrs.set(key, Attr::from_iter(attrs.list(key).iter().cloned().chain([value.into()])));
        }
        Ok(Description { opcode, attrs, last_literals, kind })
    }

    /// Whether an operation of the `spirv` dialect is this instruction.
    pub fn matches(&self, opcode: Opcode, attrs: &Attrs) -> bool {
        let number = |attrs| spirv::literals(attrs).next().filter(|_| opcode == Opcode::ExtInst);
        opcode == self.opcode
            && attrs.str(keys::SET) == self.attrs.str(keys::SET)
            && number(attrs) == number(&self.attrs)
    }

    /// Builds it. An operand that the instruction takes as a literal must be a constant.
    pub fn build(&self, b: &mut Builder, operands: &[Value], results: &[Type]) -> Result<Op, String> {
        let grammar = INSTRUCTION_TABLE.get(self.opcode);
        let last = self.last_literals.iter().map(|&word| b.body.constant(Type::I32, word.into()));
        let operands = &Values::from_iter(operands.iter().copied().chain(last))[..];
        if let Some(ty) = b.body.types(operands).iter().chain(results).find(|ty| ty.bits() == 0 || ty.lanes() > 4) {
            return Err(format!("an instruction takes and gives only numbers and vectors of up to four, not {ty}"));
        } else if results.len() != usize::from(spirv::has_result(grammar)) && self.opcode != Opcode::ExtInst {
            return Err(format!("Op{} gives {} result", grammar.opname, if results.is_empty() { "a" } else { "no" }));
        } else if self.opcode == Opcode::ExtInst {
            return Ok(b.create(self.kind, operands, results, self.attrs.clone()));
        }
        let (values, literals) = split_operands(b.body, grammar, operands)?;
        let mut attrs = self.attrs.clone();
        if !literals.is_empty() {
            attrs.set(spirv::LITERALS, Attr::from_iter(literals));
        }
        Ok(b.create(self.kind, &values, results, attrs))
    }
}

/// The operands that the instruction takes as ids, and the bits of those that it takes as literals.
fn split_operands(body: &Body, grammar: &Instruction, operands: &[Value]) -> Result<(Values, Vec<u64>), String> {
    let name = grammar.opname;
    let is_input = |kind| !matches!(kind, OperandKind::IdResultType | OperandKind::IdResult);
    let inputs: Vec<_> = grammar.operands.iter().filter(|input| is_input(input.kind)).collect();
    let needed = inputs.iter().filter(|input| input.quantifier == OperandQuantifier::One).count();
    let last_repeats = inputs.last().is_some_and(|input| input.quantifier == OperandQuantifier::ZeroOrMore);
    if operands.len() < needed || operands.len() > inputs.len() && !last_repeats {
        return Err(format!("Op{name} cannot take {} operands", operands.len()));
    }
    let (mut values, mut literals) = (Values::new(), Vec::new());
    for (index, &operand) in operands.iter().enumerate() {
        let kind = inputs[index.min(inputs.len() - 1)].kind;
        if matches!(kind, OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics) {
            values.push(operand);
        } else if let Some(bits) = body.as_constant(operand) {
            literals.push(bits);
        } else {
            return Err(format!("Op{name} takes a literal as its operand {}, so that must be a constant", index + 1));
        }
    }
    Ok((values, literals))
}

/// Reads `Name`, `OpName`, or `set:number`.
fn instruction(name: &str) -> Result<(Opcode, Attrs), String> {
    if let Some((set, number)) = name.split_once(':') {
        let number: u32 = number.trim().parse().map_err(|_| format!("expected a number after '{set}:'"))?;
        let attrs = named(Opcode::ExtInst).with(keys::SET, set.trim());
        return Ok((Opcode::ExtInst, attrs.with(spirv::LITERALS, Attr::from_iter([number]))));
    }
    let opcode = opcode_named(name).or_else(|| opcode_named(name.strip_prefix("Op")?));
    let opcode = opcode.ok_or_else(|| format!("SPIR-V has no instruction '{name}'"))?;
    let def = spirv::def(opcode);
    let is_structure = def.is(Traits::ITEM.or(Traits::TERMINATOR)) || def.successors != Count::Exactly(0);
    if is_structure || opcode.is_type() || !def.attrs.is_empty() || matches!(opcode, Opcode::Label | Opcode::Phi) {
        return Err(format!("Op{} gives a module its shape, so no function can stand for it", def.name));
    }
    Ok((opcode, named(opcode)))
}
