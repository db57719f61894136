//! Reads any compiler's binary into the `spirv` dialect.
//! Invariant: the module is validated first, so ids are defined and instructions have their operands.

mod function;
mod globals;
mod lines;

use crate::binary::{Instruction, RECORD_MARK, instructions, is_id, string};
use crate::{binary, reflect, validate_foreign};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::{
    AddressingModel, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryAccess, MemoryModel, Op as Opcode,
};
use aclspv_dialects::spirv::{self, EntryPoint, Operand};
use aclspv_dialects::{gpu, keys};
use aclspv_ir::{Attr, Attrs, Context, Module, Name, Type};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rustc_hash::{FxHashMap, FxHashSet};

struct Reader<'a> {
    cx: &'a mut Context,
    module: Module,
    /// Of `OpString` and `OpExtInstImport`.
    strings: FxHashMap<u32, Name>,
    /// Of `OpName`.
    names: FxHashMap<u32, Name>,
    /// By the id, and the member.
    decorations: FxHashMap<(u32, Option<u32>), Attrs>,
    /// Void is not among them.
    types: FxHashMap<u32, Type>,
    globals: FxHashMap<u32, Operand>,
    symbols: FxHashSet<Name>,
    lines: lines::Lines,
}

pub fn read(cx: &mut Context, words: &[u32]) -> Result<Module> {
    validate_foreign(words)?;
    read_validated(cx, words)
}

/// Reads a binary that this compiler wrote, or that has passed validation.
pub fn read_validated(cx: &mut Context, words: &[u32]) -> Result<Module> {
    let instructions = instructions(words)?;
    let mut reader = Reader {
        cx,
        module: Module { attrs: declarations(&instructions)?.with(spirv::VERSION, words[1]), ..Module::default() },
        strings: FxHashMap::default(),
        names: FxHashMap::default(),
        decorations: FxHashMap::default(),
        types: FxHashMap::default(),
        globals: FxHashMap::default(),
        symbols: FxHashSet::default(),
        lines: lines::Lines::default(),
    };
    let start = instructions.iter().position(|instruction| instruction.opcode == Opcode::Function);
    let (head, functions) = instructions.split_at(start.unwrap_or(instructions.len()));
    head.iter().for_each(|&instruction| reader.annotation(instruction));
    reader.lines.add_sources(&mut reader.cx.sources, head, &reader.strings);
    for instruction in &instructions {
        match (instruction.opcode, instruction.operands) {
            (Opcode::EntryPoint, [_, function, name @ ..]) => reader.symbol_for(*function, Some(string(name).0.into())),
            (Opcode::Function, [_, id, ..]) => reader.symbol_for(*id, None),
            _ => continue,
        };
    }
    head.iter().try_for_each(|&instruction| reader.global(instruction))?;
    for function in functions.split_inclusive(|instruction| instruction.opcode == Opcode::FunctionEnd) {
        reader.function(function)?;
    }
    let entries = reader.entry_points(head)?;
    reader.module.attrs.set(spirv::ENTRY_POINTS, Attr::from_iter(entries));
    if let Some(what) = head.iter().find_map(unread) {
        reader.module.attrs.set(keys::UNREAD, &*what);
    }
    let embedded = embedded_record(head).map(|json| reflect::parse(&json)).transpose()?;
    let record = embedded.unwrap_or_else(|| reflect::derive(reader.cx, &reader.module));
    gpu::set_record(&mut reader.module, record);
    Ok(reader.module)
}

/// What an instruction stands for, if that matters to somebody and the dialect does not keep it.
fn unread(instruction: &Instruction) -> Option<String> {
    match (instruction.opcode, instruction.operands) {
        (Opcode::ExtInstImport, [_, name @ ..]) => {
            Some(string(name).0).filter(|set| set.starts_with("NonSemantic.") && !set.contains("DebugInfo"))
        }
        (Opcode::DecorateId | Opcode::TypeTensorLayoutNV | Opcode::TypeTensorViewNV, _) => {
            Some(format!("Op{:?}", instruction.opcode))
        }
        (Opcode::Decorate | Opcode::DecorateString, &[_, number, ..])
        | (Opcode::MemberDecorate | Opcode::MemberDecorateString, &[_, _, number, ..]) => {
            Decoration::from_u32(number).is_none().then(|| format!("the decoration {number}"))
        }
        _ => None,
    }
}

/// Whether a binary carries a reflection record, as those of this compiler do.
pub fn has_record(words: &[u32]) -> bool {
    instructions(words).is_ok_and(|instructions| embedded_record(&instructions).is_some())
}

/// The reflection record that this compiler left in a module.
pub fn embedded_record(instructions: &[Instruction]) -> Option<String> {
    let strings = instructions.iter().filter(|instruction| instruction.opcode == Opcode::String);
    let strings = strings.map(|instruction| string(instruction.operands.get(1..).unwrap_or_default()).0);
    let record: String = strings.filter_map(|text| text.strip_prefix(RECORD_MARK).map(str::to_owned)).collect();
    Some(record).filter(|record| !record.is_empty())
}

fn unsupported(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("unsupported-spirv", Loc::UNKNOWN, format!("cannot read a SPIR-V module with {what}"))
}

fn known<T>(enumerant: Option<T>, number: u32) -> Result<T> {
    enumerant.ok_or_else(|| unsupported(format!("the unknown enumerant {number}")))
}

/// The module's attributes.
fn declarations(instructions: &[Instruction]) -> Result<Attrs> {
    let name = |enumerant: &dyn std::fmt::Debug| Attr::from(format!("{enumerant:?}").as_str());
    let (mut attrs, mut capabilities, mut extensions) = (Attrs::NONE, Vec::new(), Vec::new());
    for instruction in instructions {
        match (instruction.opcode, instruction.operands) {
            (Opcode::Capability, &[number]) => capabilities.push(known(Capability::from_u32(number), number)?),
            (Opcode::Extension, text) => extensions.push(Attr::from(string(text).0.as_str())),
            (Opcode::MemoryModel, &[addressing, memory]) => {
                attrs.set(spirv::ADDRESSING_MODEL, name(&known(AddressingModel::from_u32(addressing), addressing)?));
                attrs.set(spirv::MEMORY_MODEL, name(&known(MemoryModel::from_u32(memory), memory)?));
            }
            _ => {}
        }
    }
    if let Some(other) = capabilities.iter().find(|other| matches!(other, Capability::Kernel | Capability::Linkage)) {
        return Err(unsupported(format!("the capability {other:?}: it is no whole shader")));
    }
    let capabilities = Attr::from_iter(capabilities.iter().map(|capability| name(capability)));
    Ok(attrs.with(spirv::CAPABILITIES, capabilities).with(spirv::EXTENSIONS, Attr::from_iter(extensions)))
}

/// For each word after an instruction's result, whether it is an id.
fn id_words(opcode: Opcode, words: &[u32]) -> Vec<bool> {
    let mut are_ids = Vec::with_capacity(words.len());
    for operand in binary::inputs(INSTRUCTION_TABLE.get(opcode)) {
        let Some(&word) = words.get(are_ids.len()) else { break };
        are_ids.push(is_id(operand.kind));
        match operand.kind {
            OperandKind::ImageOperands | OperandKind::TensorAddressingOperands => are_ids.resize(words.len(), true),
            OperandKind::MemoryAccess => {
                let access = MemoryAccess::from_bits_retain(word);
                let scopes = access & (MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE);
                are_ids.extend(access.contains(MemoryAccess::ALIGNED).then_some(false));
                are_ids.extend(scopes.iter().map(|_| true));
            }
            kind if operand.quantifier == OperandQuantifier::ZeroOrMore => are_ids.resize(words.len(), is_id(kind)),
            _ => {}
        }
    }
    are_ids.resize(words.len(), false);
    are_ids
}

/// A literal of one or two words.
fn wide_literal(words: &[u32]) -> u64 {
    words.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl Reader<'_> {
    /// Notes a name, a string or a decoration.
    fn annotation(&mut self, instruction: Instruction) {
        match (instruction.opcode, instruction.operands) {
            (Opcode::String | Opcode::ExtInstImport, [id, text @ ..]) => {
                drop(self.strings.insert(*id, string(text).0.into()))
            }
            (Opcode::Name, [id, text @ ..]) => {
                self.names.extend(Some((*id, string(text).0.into())).filter(|_| text != [0]))
            }
            (Opcode::MemberName, [id, member, text @ ..]) => {
                self.decorations.entry((*id, Some(*member))).or_default().set(keys::NAME, string(text).0.as_str());
            }
            (Opcode::Decorate, [id, decoration, words @ ..]) => self.decorate((*id, None), *decoration, words),
            (Opcode::MemberDecorate, [id, member, decoration, words @ ..]) => {
                self.decorate((*id, Some(*member)), *decoration, words);
            }
            (Opcode::DecorateString, [id, decoration, text @ ..]) => {
                self.decorate_with_text((*id, None), *decoration, text)
            }
            (Opcode::MemberDecorateString, [id, member, decoration, text @ ..]) => {
                self.decorate_with_text((*id, Some(*member)), *decoration, text);
            }
            (Opcode::GroupDecorate, [group, ids @ ..]) => {
                ids.iter().for_each(|&id| self.apply_group(*group, (id, None)))
            }
            (Opcode::GroupMemberDecorate, [group, pairs @ ..]) => {
                pairs.as_chunks().0.iter().for_each(|&[id, member]| self.apply_group(*group, (id, Some(member))));
            }
            _ => {}
        }
    }

    fn decorate(&mut self, target: (u32, Option<u32>), decoration: u32, words: &[u32]) {
        if let Some(decoration) = Decoration::from_u32(decoration) {
            spirv::decorate(self.decorations.entry(target).or_default(), decoration, words);
        }
    }

    fn decorate_with_text(&mut self, target: (u32, Option<u32>), decoration: u32, words: &[u32]) {
        let Some(name) = Decoration::from_u32(decoration).map(|known| format!("{known:?}")) else { return };
        let (decorations, (text, rest)) = (self.decorations.entry(target).or_default(), string(words));
        if decorations.has(&name) || !rest.is_empty() {
            self.module.attrs.set(keys::UNREAD, format!("several texts for one '{name}'").as_str());
        }
        decorations.set(name, text.as_str());
    }

    fn apply_group(&mut self, group: u32, target: (u32, Option<u32>)) {
        for (name, value) in self.decorations_of(group, None).iter() {
            self.decorations.entry(target).or_default().set(name.to_owned(), value.clone());
        }
    }

    fn decorations_of(&self, id: u32, member: Option<u32>) -> Attrs {
        self.decorations.get(&(id, member)).cloned().unwrap_or_default()
    }

    /// `attrs`, with the decorations of `id`.
    fn decorated(&self, attrs: Attrs, id: u32) -> Attrs {
        match self.decorations.get(&(id, None)) {
            Some(decorations) => attrs.with(spirv::DECORATIONS, decorations.clone()),
            None => attrs,
        }
    }

    /// `attrs`, with the name that the module gives `id`. Hosts find a binding or a block by it.
    fn named(&self, attrs: Attrs, id: u32) -> Attrs {
        match self.names.get(&id) {
            Some(name) => attrs.with(keys::NAME, Attr::Str(name.clone())),
            None => attrs,
        }
    }

    /// The name of the item that `id` becomes.
    fn symbol_for(&mut self, id: u32, preferred: Option<Name>) -> Name {
        if let Some(Operand::Symbol(name)) = self.globals.get(&id) {
            return name.clone();
        }
        let mut name = preferred.or_else(|| self.names.get(&id).cloned()).unwrap_or_else(|| format!("_{id}").into());
        while !self.symbols.insert(name.clone()) {
            name = format!("{name}.{id}").into();
        }
        self.globals.insert(id, Operand::Symbol(name.clone()));
        name
    }

    fn ty(&self, id: u32) -> Result<Type> {
        self.types.get(&id).copied().ok_or_else(|| unsupported(format!("%{id} as the type of a value")))
    }

    fn operand(&self, id: u32) -> Result<Operand> {
        self.globals.get(&id).cloned().ok_or_else(|| unsupported(format!("%{id} as a value")))
    }

    fn entry_points(&mut self, head: &[Instruction]) -> Result<Vec<EntryPoint>> {
        let mut modes: FxHashMap<u32, Vec<spirv::Mode>> = FxHashMap::default();
        for instruction in head {
            if let (Opcode::ExecutionMode | Opcode::ExecutionModeId, [function, mode, words @ ..]) =
                (instruction.opcode, instruction.operands)
            {
                let operand = |&word: &u32| match instruction.opcode {
                    Opcode::ExecutionMode => Ok(Operand::Literal(word.into())),
                    // The operand of `FPFastMathDefault` that is a type.
                    _ if let Some(&ty) = self.types.get(&word) => Ok(Operand::Undef(ty)),
                    _ => self.operand(word),
                };
                let mode =
                    (known(ExecutionMode::from_u32(*mode), *mode)?, words.iter().map(operand).collect::<Result<_>>()?);
                modes.entry(*function).or_default().push(mode);
            }
        }
        let mut entries = Vec::new();
        for instruction in head {
            if let (Opcode::EntryPoint, [model, function, rest @ ..]) = (instruction.opcode, instruction.operands) {
                let (name, interface) = string(rest);
                entries.push(EntryPoint {
                    name: name.into(),
                    function: self.symbol_for(*function, None),
                    model: known(ExecutionModel::from_u32(*model), *model)?,
                    interface: interface.iter().map(|&variable| self.symbol_for(variable, None)).collect(),
                    modes: modes.get(function).cloned().unwrap_or_default(),
                });
            }
        }
        Ok(entries)
    }
}
