//! Turns `OpLine` into places. Where the module carries its source, they point into that text.

use crate::binary::{Instruction, string};
use aclspv_common::source::Origin;
use aclspv_common::{Loc, Sources};
use aclspv_dialects::spirv::enums::Op as Opcode;
use aclspv_ir::Name;
use rustc_hash::FxHashMap;

/// The offsets of a line's characters.
enum Columns {
    /// With its length.
    Ascii(usize),
    Listed(Vec<usize>),
}

impl Columns {
    fn of(line: &str) -> Columns {
        if line.is_ascii() {
            return Columns::Ascii(line.len());
        }
        Columns::Listed(line.char_indices().map(|(offset, _)| offset).collect())
    }

    fn offset(&self, index: usize) -> Option<usize> {
        match self {
            Columns::Ascii(length) => (index < *length).then_some(index),
            Columns::Listed(offsets) => offsets.get(index).copied(),
        }
    }
}

#[derive(Default)]
pub struct Lines {
    /// By the id of the file's name: where each line starts, and where each of its characters does.
    files: FxHashMap<u32, Vec<(Loc, Columns)>>,
}

impl Lines {
    pub fn add_sources(&mut self, sources: &mut Sources, head: &[Instruction], names: &FxHashMap<u32, Name>) {
        let mut texts: Vec<(u32, String)> = Vec::new();
        for instruction in head {
            match (instruction.opcode, instruction.operands, texts.last_mut()) {
                (Opcode::Source, [_, _, file, text @ ..], _) => texts.push((*file, string(text).0)),
                (Opcode::SourceContinued, more, Some((_, text))) => text.push_str(&string(more).0),
                _ => {}
            }
        }
        // With `#line`, the module's numbers are not those of the text.
        for (file, text) in texts.into_iter().filter(|(_, text)| !text.is_empty() && !text.contains("#line")) {
            let Some(name) = names.get(&file) else { continue };
            let mut next = sources.add(name.clone(), text.as_str(), Loc::UNKNOWN);
            let line = |line: &str| {
                let start = next;
                next = next.plus(line.len());
                (start, Columns::of(line))
            };
            self.files.insert(file, text.split_inclusive('\n').map(line).collect());
        }
    }

    pub fn place(&self, sources: &mut Sources, name: Option<&Name>, [file, line, column]: [u32; 3]) -> Loc {
        let known = self.files.get(&file).and_then(|lines| lines.get((line as usize).checked_sub(1)?));
        match (known, name) {
            (Some((start, columns)), _) => start.plus(columns.offset(column.saturating_sub(1) as usize).unwrap_or(0)),
            (None, Some(name)) => sources.derive(Origin::Named { file: name.clone(), line, column }),
            (None, None) => Loc::UNKNOWN,
        }
    }
}
