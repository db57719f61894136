//! The floats of four bits (E2M1) of `SPV_EXT_ocp_microscaling_types`. They have no arithmetic and lie in no buffer, so
//! a word can hold each. Only the instructions that cut them out of integers or convert them need rewriting:
//!
//! ```text
//! %f = OpBitcastExtractEXT %float4 %byte %offset        %f = uint(%byte >> %offset) & 15
//! %r = OpFConvert %float %f                             %r = ±{0, 0.5, 1, 1.5, 2, 3, 4, 6}[%f & 7]
//! ```

use super::{CAPABILITY, Writer, declares, rewritten};
use aclspv_common::words::framed;
use aclspv_dialects::spirv::{self, enums::Op as Opcode};
use rspirv::grammar::INSTRUCTION_TABLE;
use rustc_hash::FxHashMap;

/// `Float4EXT` and `BitcastExtractEXT`.
const CAPABILITIES: [u32; 2] = [4229, 4232];
const E2M1: u32 = 4225;
const BITCAST_EXTRACT: u32 = 4195;
/// Twice each of the eight magnitudes, in four bits.
const DOUBLED_MAGNITUDES: u32 = 0xc864_3210;
const MAX_LANES: u32 = 16;

/// Any other use of these floats, such as rounding to one, makes the rewritten module invalid. It then stays as it
/// was, to be refused for its extension.
pub fn rewrite(words: &[u32]) -> Option<Vec<u32>> {
    if !declares(words, &CAPABILITIES) {
        return None;
    }
    let mut rewriter = Rewriter { old: words, ..Rewriter::default() };
    let new = rewritten(words, "SPV_EXT_ocp_microscaling_types", |new, opcode, operands| {
        rewriter.instruction(new, opcode, operands)
    });
    crate::validate_foreign(&new).is_ok().then_some(new)
}

/// A scalar or vector type of the old module.
#[derive(Clone, Copy)]
struct Number {
    /// The type of a lane in the new module.
    lane: u32,
    lanes: u32,
    bits: u32,
    is_float4: bool,
}

#[derive(Default)]
struct Rewriter<'a> {
    old: &'a [u32],
    /// The types of 32 bits. They are 0 until they are declared.
    word: u32,
    float: u32,
    constants: FxHashMap<u32, u32>,
    numbers: FxHashMap<u32, Number>,
    /// The type of each value that is a number.
    values: FxHashMap<u32, Number>,
    /// SPIR-V allows each vector and function type only once, and now two may have become the same.
    declared: FxHashMap<(Opcode, Vec<u32>), u32>,
    /// What stands for each type that is no longer declared.
    merged: FxHashMap<u32, u32>,
}

impl Rewriter<'_> {
    fn instruction(&mut self, new: &mut Writer, number: u32, operands: &[u32]) {
        let opcode = Opcode::from_u32(number);
        let has_result =
            opcode.map_or(number == BITCAST_EXTRACT, |opcode| spirv::has_result(INSTRUCTION_TABLE.get(opcode)));
        match (opcode, operands) {
            (_, [capability]) if number == CAPABILITY && CAPABILITIES.contains(capability) => {}
            (Some(opcode), [id, rest @ ..]) if opcode.is_type() => self.declare_type(new, opcode, *id, rest),
            (Some(Opcode::Function), &[result, id, control, ty]) => {
                new.put(number, &[self.ty(result), id, control, self.ty(ty)])
            }
            (_, &[ty, id, ref rest @ ..]) if has_result => {
                let made = self.numbers.get(&ty).copied();
                self.values.extend(made.map(|made| (id, made)));
                let (opcode, rest) = match made.and_then(|made| self.lanes(new, number, made, rest)) {
                    Some(lanes) if lanes.len() == 1 => (Opcode::CopyObject as u32, lanes),
                    Some(lanes) => (Opcode::CompositeConstruct as u32, lanes),
                    None => (number, rest.into()),
                };
                new.put(opcode, &[&[self.ty(ty), id], &rest[..]].concat());
            }
            _ => new.put(number, operands),
        }
    }

    fn ty(&self, old: u32) -> u32 {
        self.merged.get(&old).copied().unwrap_or(old)
    }

    /// Declares what the rewritten instructions need, before all else. A type that the module has keeps its id.
    fn declare_basics(&mut self, new: &mut Writer) {
        [self.word, self.float] =
            [(Opcode::TypeInt, &[32, 0][..]), (Opcode::TypeFloat, &[32])].map(|(opcode, rest)| {
                let own = framed(self.old)
                    .find(|&(number, operands)| number == opcode as u32 && operands.get(1..) == Some(rest));
                let id = own.map_or_else(|| new.new_id(), |(_, operands)| operands[0]);
                new.put(opcode as u32, &[&[id], rest].concat());
                self.declared.insert((opcode, rest.into()), id);
                id
            });
        for bits in (0..4 * MAX_LANES).step_by(4).chain([2, 7, 15, DOUBLED_MAGNITUDES]) {
            self.constants.insert(bits, new.value(Opcode::Constant, self.word, &[bits]));
        }
        let half = 0.5f32.to_bits();
        self.constants.insert(half, new.value(Opcode::Constant, self.float, &[half]));
    }

    fn declare_type(&mut self, new: &mut Writer, opcode: Opcode, id: u32, old: &[u32]) {
        use Opcode::*;
        if self.word == 0 {
            self.declare_basics(new);
        }
        let number = match (opcode, old) {
            (TypeFloat, [4, E2M1]) => {
                self.merged.insert(id, self.word);
                self.numbers.insert(id, Number { lane: self.word, lanes: 1, bits: 4, is_float4: true });
                return;
            }
            (TypeInt | TypeFloat, &[bits @ 8..=64, ..]) => Some(Number { lane: id, lanes: 1, bits, is_float4: false }),
            (TypeVector, &[lane, lanes @ 2..=MAX_LANES]) => {
                self.numbers.get(&lane).map(|&lane| Number { lanes, ..lane })
            }
            _ => None,
        };
        self.numbers.extend(number.map(|number| (id, number)));
        let names_type = |at| match opcode {
            TypeVector | TypeArray => at == 0,
            TypePointer => at == 1,
            _ => matches!(opcode, TypeStruct | TypeFunction | TypeRuntimeArray),
        };
        let operands =
            Vec::from_iter(old.iter().enumerate().map(|(at, &word)| if names_type(at) { self.ty(word) } else { word }));
        let key = (opcode, operands);
        if let Some(&first) = self.declared.get(&key) {
            self.merged.insert(id, first);
            return;
        }
        new.put(opcode as u32, &[&[id], &key.1[..]].concat());
        if matches!(opcode, TypeVector | TypeFunction) {
            self.declared.insert(key, id);
        }
    }

    /// The lanes of an instruction's result, unless the instruction can stay.
    fn lanes(&self, new: &mut Writer, number: u32, made: Number, operands: &[u32]) -> Option<Vec<u32>> {
        let (&source, rest) = operands.split_first()?;
        let given = *self.values.get(&source)?;
        let lane = |new: &mut Writer, index: u32| match given.lanes {
            1 => source,
            _ => new.value(Opcode::CompositeExtract, given.lane, &[source, index]),
        };
        let mut each =
            |make: &dyn Fn(&mut Writer, u32) -> u32| Some((0..made.lanes).map(|index| make(new, index)).collect());
        match (Opcode::from_u32(number), given.is_float4, made.is_float4, rest) {
            (None, false, true, &[offset]) => each(&|new, index| {
                let base = lane(new, index);
                self.cut(new, given, base, offset)
            }),
            (Some(Opcode::Bitcast), false, true, []) if given.bits * given.lanes == 4 * made.lanes => {
                each(&|new, index| {
                    let base = lane(new, 4 * index / given.bits);
                    self.cut(new, given, base, self.constants[&(4 * index % given.bits)])
                })
            }
            (Some(opcode @ (Opcode::FConvert | Opcode::ConvertFToS | Opcode::ConvertFToU)), true, false, []) => {
                each(&|new, index| {
                    let code = lane(new, index);
                    let float = self.decode(new, code);
                    if made.lane == self.float { float } else { new.value(opcode, made.lane, &[float]) }
                })
            }
            _ => None,
        }
    }

    /// The four bits of an integer from `offset` up.
    fn cut(&self, new: &mut Writer, ty: Number, base: u32, offset: u32) -> u32 {
        let shifted = new.value(Opcode::ShiftRightLogical, ty.lane, &[base, offset]);
        let word = if ty.bits == 32 { shifted } else { new.value(Opcode::UConvert, self.word, &[shifted]) };
        new.value(Opcode::BitwiseAnd, self.word, &[word, self.constants[&15]])
    }

    /// The float that four bits mean. The highest is the sign.
    fn decode(&self, new: &mut Writer, code: u32) -> u32 {
        let (word, constant) = (self.word, |bits: u32| self.constants[&bits]);
        let index = new.value(Opcode::BitwiseAnd, word, &[code, constant(7)]);
        let shift = new.value(Opcode::ShiftLeftLogical, word, &[index, constant(2)]);
        let entry = new.value(Opcode::ShiftRightLogical, word, &[constant(DOUBLED_MAGNITUDES), shift]);
        let doubled = new.value(Opcode::BitwiseAnd, word, &[entry, constant(15)]);
        let doubled = new.value(Opcode::ConvertUToF, self.float, &[doubled]);
        let magnitude = new.value(Opcode::FMul, self.float, &[doubled, constant(0.5f32.to_bits())]);
        let magnitude = new.value(Opcode::Bitcast, word, &[magnitude]);
        let sign = new.value(Opcode::BitwiseAnd, word, &[code, constant(8)]);
        let sign = new.value(Opcode::ShiftLeftLogical, word, &[sign, constant(28)]);
        let bits = new.value(Opcode::BitwiseOr, word, &[magnitude, sign]);
        new.value(Opcode::Bitcast, self.float, &[bits])
    }
}
