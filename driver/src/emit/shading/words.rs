//! The instructions of a valid binary, for what naga does not read from it.

use aclspv_dialects::spirv::enums::Op as Opcode;

pub const HEADER_WORDS: usize = 5;
/// The word of the header that is above every id.
pub const BOUND: usize = 3;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// In words, from the start of the module.
    pub start: usize,
    /// The first is its opcode and its length.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn opcode(self) -> Option<Opcode> {
        Opcode::from_u32(self.words[0] & 0xffff)
    }

    pub fn operands(self) -> &'a [u32] {
        &self.words[1..]
    }
}

pub fn instructions(module: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut start = HEADER_WORDS;
    std::iter::from_fn(move || {
        let length = (*module.get(start)? >> 16).max(1) as usize;
        let instruction = Instruction { start, words: module.get(start..start + length)? };
        start += length;
        Some(instruction)
    })
}

pub fn append(module: &mut Vec<u32>, opcode: Opcode, operands: &[u32]) {
    module.push((operands.len() as u32 + 1) << 16 | opcode as u32);
    module.extend(operands);
}
