//! What `-g` adds: names, lines and the text of the source.

use super::{Writer, pieces, statement};
use aclspv_common::Loc;
use aclspv_dialects::spirv::enums::{Op as Opcode, SourceLanguage};
use aclspv_ir::Name;
use rspirv::dr::{self, Operand::IdRef, Operand::LiteralBit32};

/// OpenCL C 1.2, as `OpSource` numbers it.
const SOURCE_VERSION: u32 = 102_000;

impl<'a> Writer<'a> {
    /// Names a value, if the options keep names.
    pub fn name(&mut self, id: u32, name: Option<&Name>) {
        if self.names_values {
            self.always_name(id, name);
        }
    }

    pub fn always_name(&mut self, id: u32, name: Option<&Name>) {
        if let Some(name) = name.and_then(|name| pieces(name).next()) {
            self.out.debug_names.push(statement(Opcode::Name, vec![IdRef(id), name.into()]));
        }
    }

    /// An `OpLine` for `loc`, unless that is the `current` place already.
    pub fn line(&mut self, loc: Loc, current: &mut Option<[u32; 3]>) -> Option<dr::Instruction> {
        let position = self.cx.sources.position(loc)?;
        let place @ [file, line, column] = [self.file(position.file), position.line, position.column];
        let operands = vec![IdRef(file), LiteralBit32(line), LiteralBit32(column)];
        (current.replace(place) != Some(place)).then(|| statement(Opcode::Line, operands))
    }

    fn file(&mut self, name: &'a str) -> u32 {
        if let Some(&id) = self.files.get(name) {
            return id;
        }
        let id = self.add_string(pieces(name).take(1).collect());
        self.files.insert(name, id);
        let file = self.cx.sources.files().iter().find(|file| *file.name == *name && !file.built_in);
        // A string ends at its first zero byte.
        let text = file.map(|file| file.text.replace('\0', " ")).unwrap_or_default();
        for (index, piece) in pieces(&text).enumerate() {
            let head = [SourceLanguage::OpenCL_C.into(), LiteralBit32(SOURCE_VERSION), IdRef(id)];
            self.out.debug_string_source.push(match index {
                0 => statement(Opcode::Source, head.into_iter().chain([piece.into()]).collect()),
                _ => statement(Opcode::SourceContinued, vec![piece.into()]),
            });
        }
        id
    }
}
