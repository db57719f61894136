//! What the interpreter can run, asked of a SPIR-V binary before it is loaded.
//! The answers come from the tables that running uses.

use aclspv_common::words::framed;
use aclspv_dialects::spirv::enums::{FPEncoding, GlslStd450Op, Op};

/// Whether the interpreter knows the instruction with this opcode. It may still refuse some of its forms, such as
/// a read of an image of 64-bit integers, which the pre-flight of a loaded program tells.
pub fn is_implemented(opcode: u32) -> bool {
    Op::from_u32(opcode).is_some_and(crate::lift::knows)
}

/// The same for the instruction of `GLSL.std.450` with this number.
pub fn is_glsl_implemented(number: u32) -> bool {
    GlslStd450Op::from_u32(number).is_some_and(crate::lift::knows_glsl)
}

/// The first opcode of a module that is not implemented, and its name, such as `OpTraceRayKHR`.
pub fn first_unimplemented_opcode(words: &[u32]) -> Option<(u32, String)> {
    let opcode = framed(words).map(|(opcode, _)| opcode).find(|&opcode| !is_implemented(opcode))?;
    Some((opcode, Op::from_u32(opcode).map_or_else(|| format!("opcode {opcode}"), |known| format!("Op{known:?}"))))
}

/// The width and the name of the first float type of a module that the interpreter cannot compute in.
pub fn first_unsupported_float(words: &[u32]) -> Option<(u32, String)> {
    framed(words).filter(|&(opcode, _)| opcode == Op::TypeFloat as u32).find_map(|(_, operands)| match *operands {
        [_, 16 | 32 | 64] => None,
        [_, _, encoding] if FPEncoding::from_u32(encoding).is_some() => None,
        [_, bits, encoding, ..] => Some((bits, format!("a float of the encoding {encoding}"))),
        [_, bits, ..] => Some((bits, format!("a float of {bits} bits"))),
        _ => None,
    })
}
