//! The words of a SPIR-V module as instructions. This needs no grammar, so it also passes over those that are new.

const MAGIC_NUMBER: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;
/// The word of the header that is above every id.
const BOUND: usize = 3;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// In words, from the start of the module.
    pub start: usize,
    pub opcode: u32,
    pub operands: &'a [u32],
}

/// It ends where the words are no whole instruction.
pub fn instructions(module: &[u32]) -> impl Iterator<Item = Instruction<'_>> {
    let mut start = HEADER_WORDS;
    std::iter::from_fn(move || {
        let (opcode, length) = (module.get(start)? & 0xffff, module[start] as usize >> 16);
        let instruction = Instruction { start, opcode, operands: module.get(start + 1..start + length)? };
        start += length;
        Some(instruction)
    })
}

/// Each opcode with its operands, of words that may be no module at all.
pub fn framed(words: &[u32]) -> impl Iterator<Item = (u32, &[u32])> {
    let module = if words.first() == Some(&MAGIC_NUMBER) { words } else { &[] };
    instructions(module).map(|instruction| (instruction.opcode, instruction.operands))
}

pub fn append(module: &mut Vec<u32>, opcode: u32, operands: &[u32]) {
    module.push((operands.len() as u32 + 1) << 16 | opcode);
    module.extend(operands);
}

/// An id that the module does not use yet.
pub fn new_id(module: &mut [u32]) -> u32 {
    let id = module[BOUND];
    module[BOUND] = id.saturating_add(1);
    id
}
