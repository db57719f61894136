//! Writes a module of the `spirv` dialect as a binary, with rspirv.
//! Invariant: a type, constant or variable is declared when it is first named, and so after all that it names itself.

mod debug;
mod function;
mod globals;

use crate::binary::RECORD_MARK;
use crate::limits::exceeded;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_dialects::gpu;
use aclspv_dialects::spirv::enums::{AddressingModel, Capability, MemoryModel, Op as Opcode};
use aclspv_dialects::spirv::{self, EntryPoint, Operand};
use aclspv_ir::{Attr, Context, Module, Name, Type};
use rspirv::binary::Assemble;
use rspirv::dr::{self, Operand::IdRef, Operand::LiteralBit32, Operand::LiteralString};
use rustc_hash::FxHashMap;
use std::str::FromStr;

/// An instruction counts its words in 16 bits. Three may be the opcode, the result type and the result.
const MAX_OPERANDS: usize = 0xffff - 3;
/// Longer text is split over several instructions.
const MAX_STRING: usize = 0xff00 * 4;

/// How many globals may each name a later one, which is then declared first.
const MAX_FORWARD_CHAIN: usize = 64;

struct Writer<'a> {
    cx: &'a Context,
    module: &'a Module,
    has_debug_info: bool,
    names_values: bool,
    /// Whether functions and globals keep their names. A module for the web becomes text that people read.
    names_items: bool,
    out: dr::Module,
    bound: u32,
    /// `None` is void.
    types: FxHashMap<Option<Type>, u32>,
    function_types: FxHashMap<Vec<u32>, u32>,
    /// `None` is undefined.
    constants: FxHashMap<(Type, Option<u64>), u32>,
    /// `None` while the item's operands are being declared.
    items: FxHashMap<&'a Name, Option<u32>>,
    /// How many items are being declared.
    open_items: usize,
    instruction_sets: FxHashMap<&'a str, u32>,
    files: FxHashMap<&'a str, u32>,
}

pub fn write(cx: &Context, module: &Module, options: &Options) -> Result<Vec<u32>> {
    let _span = tracing::debug_span!("write").entered();
    let version = module.attrs.int(spirv::VERSION).ok_or_else(|| ill_formed("run 'convert-to-spirv' on it first"))?;
    let mut writer = Writer {
        cx,
        module,
        has_debug_info: options.debug_info,
        names_values: options.keeps_names(),
        names_items: options.debug_info || options.profile.api == Api::WebGpu,
        out: dr::Module::new(),
        bound: 1,
        types: FxHashMap::default(),
        function_types: FxHashMap::default(),
        constants: FxHashMap::default(),
        items: FxHashMap::default(),
        open_items: 0,
        instruction_sets: FxHashMap::default(),
        files: FxHashMap::default(),
    };
    writer.preamble()?;
    for item in module.items.values() {
        let id = writer.item(&item.name)?;
        if !item.body.is_empty() {
            writer.function(item, id)?;
        }
    }
    spirv::entry_points(module).try_for_each(|entry| writer.entry_point(entry))?;

    let Writer { mut out, bound, .. } = writer;
    if out.all_inst_iter().any(|instruction| instruction.operands.len() > MAX_OPERANDS) {
        return Err(exceeded(Loc::UNKNOWN, "operands in one instruction", MAX_OPERANDS));
    }
    out.header = Some(dr::ModuleHeader { version: version as u32, generator: 0, ..dr::ModuleHeader::new(bound) });
    Ok(out.assemble())
}

fn ill_formed(reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("invalid-ir", Loc::UNKNOWN, format!("the module cannot be written as SPIR-V: {reason}"))
}

fn enumerant<T: FromStr>(name: Option<&str>) -> Result<T> {
    let name = name.unwrap_or_default();
    name.parse().map_err(|_| ill_formed(format!("'{name}' is no name in SPIR-V")))
}

/// An instruction with no result.
fn statement(opcode: Opcode, operands: Vec<dr::Operand>) -> dr::Instruction {
    dr::Instruction::new(opcode, None, None, operands)
}

/// Text, in pieces that each fit an instruction.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.floor_char_boundary(MAX_STRING));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

impl Writer<'_> {
    fn new_id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    fn add_string(&mut self, text: String) -> u32 {
        let id = self.new_id();
        self.out.debug_string_source.push(dr::Instruction::new(
            Opcode::String,
            None,
            Some(id),
            vec![LiteralString(text)],
        ));
        id
    }

    fn preamble(&mut self) -> Result<()> {
        let attrs = &self.module.attrs;
        for name in attrs.list(spirv::CAPABILITIES) {
            let capability: Capability = enumerant(name.as_str())?;
            self.out.capabilities.push(statement(Opcode::Capability, vec![capability.into()]));
        }
        for name in attrs.list(spirv::EXTENSIONS).iter().filter_map(Attr::as_str) {
            self.out.extensions.push(statement(Opcode::Extension, vec![name.into()]));
        }
        let addressing: AddressingModel = enumerant(attrs.str(spirv::ADDRESSING_MODEL))?;
        let memory: MemoryModel = enumerant(attrs.str(spirv::MEMORY_MODEL))?;
        self.out.memory_model = Some(statement(Opcode::MemoryModel, vec![addressing.into(), memory.into()]));
        // Drivers skip strings, so the record asks nothing of them.
        for piece in pieces(&gpu::record(self.module).map(|record| record.to_json()).unwrap_or_default()) {
            self.add_string([RECORD_MARK, piece].concat());
        }
        Ok(())
    }

    fn entry_point(&mut self, entry: EntryPoint) -> Result<()> {
        if entry.name.len() > MAX_STRING / 2 {
            return Err(exceeded(Loc::UNKNOWN, "bytes in the name of a kernel", MAX_STRING / 2));
        }
        let function = IdRef(self.item(&entry.function)?);
        let mut operands = vec![entry.model.into(), function.clone(), (*entry.name).into()];
        for variable in &entry.interface {
            operands.push(IdRef(self.item(variable)?));
        }
        self.out.entry_points.push(statement(Opcode::EntryPoint, operands));
        for (mode, arguments) in entry.modes {
            let are_literals = arguments.iter().all(|argument| matches!(argument, Operand::Literal(_)));
            let mut operands = vec![function.clone(), LiteralBit32(mode as u32)];
            for argument in arguments {
                operands.push(self.operand(argument)?);
            }
            let opcode = if are_literals { Opcode::ExecutionMode } else { Opcode::ExecutionModeId };
            self.out.execution_modes.push(statement(opcode, operands));
        }
        Ok(())
    }
}
