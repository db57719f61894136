//! What the optimiser may assume of each instruction. One that is not listed here may do anything.

use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::raw;
use aclspv_dialects::spirv::enums::{BuiltIn, GlslStd450Op, MemoryAccess, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Shape};
use aclspv_ir::{Body, Context, Module, Op, OpKind, Traits, Type, Value};
use rustc_hash::FxHashSet;

/// The runs of opcodes, from the first to the last, that only compute.
const PURE: [(Opcode, Opcode); 9] = {
    use Opcode::*;
    [
        (ImageTexelPointer, ImageTexelPointer),
        (AccessChain, ArrayLength),
        (VectorExtractDynamic, Transpose),
        (ConvertFToU, Bitcast),
        (SNegate, SMulExtended),
        (Any, FUnordGreaterThanEqual),
        (ShiftRightLogical, BitCount),
        (CopyLogical, PtrDiff),
        (SDot, SUDotAccSat),
    ]
};

/// Those that read images, or look at other invocations.
const READING: [(Opcode, Opcode); 4] = {
    use Opcode::*;
    [
        (SampledImage, ImageDrefGather),
        (Image, ImageQuerySamples),
        (DPdx, FwidthCoarse),
        (GroupNonUniformElect, GroupNonUniformQuadSwap),
    ]
};

fn is_among(opcode: Opcode, runs: &[(Opcode, Opcode)]) -> bool {
    runs.iter().any(|&(first, last)| (first as u32..=last as u32).contains(&(opcode as u32)))
}

pub struct Effects {
    /// Some variable may change by itself. That is rare, so every load outside a function's own is then left alone.
    has_volatile: bool,
}

impl Effects {
    pub fn of(cx: &Context, module: &Module) -> Effects {
        let mut seen = FxHashSet::default();
        let has_volatile = module.items().filter(|item| item.def.kind == spirv::GLOBAL_VARIABLE).any(|variable| {
            let decorations = spirv::decorations(&variable.attrs);
            decorations.has(decoration::VOLATILE)
                || decorations.int(decoration::BUILT_IN) == Some(BuiltIn::HelperInvocation as i64)
                || variable.results.iter().any(|&ty| holds_volatile(cx, ty, &mut seen))
        });
        Effects { has_volatile }
    }

    /// The `raw` operation for an instruction.
    pub fn kind(&self, cx: &Context, body: &Body, op: Op, opcode: Opcode) -> OpKind {
        match opcode {
            Opcode::Variable => raw::VARIABLE,
            Opcode::Load => self.load(cx, body, op),
            Opcode::ExtInst if is_pure_extended(body, op) => raw::PURE,
            _ if body.is(op, Traits::TERMINATOR) => raw::END,
            _ if is_among(opcode, &PURE) => raw::PURE,
            _ if is_among(opcode, &READING) => raw::READS,
            _ => raw::EFFECT,
        }
    }

    fn load(&self, cx: &Context, body: &Body, load: Op) -> OpKind {
        let access = spirv::literals(body.attrs(load)).next().unwrap_or(0) as u32;
        let Some(&pointer) = body.operands(load).first() else { return raw::EFFECT };
        match Shape::pointer(cx, body.ty(pointer)).map(|(class, _)| class) {
            _ if access & !MemoryAccess::ALIGNED.bits() != 0 => raw::EFFECT,
            Some(StorageClass::Function | StorageClass::Private) => raw::READS,
            _ if self.has_volatile => raw::EFFECT,
            Some(StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant) => raw::STABLE,
            Some(StorageClass::Uniform) if is_in_uniform_block(cx, body, pointer) => raw::STABLE,
            _ => raw::READS,
        }
    }
}

fn holds_volatile(cx: &Context, ty: Type, seen: &mut FxHashSet<Type>) -> bool {
    match Shape::of(cx, ty).filter(|_| seen.insert(ty)) {
        Some(Shape::Pointer { pointee: inner, .. } | Shape::Array { element: inner, .. }) => {
            holds_volatile(cx, inner, seen)
        }
        Some(Shape::Struct { members, .. }) => members
            .iter()
            .any(|member| member.decorations.has(decoration::VOLATILE) || holds_volatile(cx, member.ty, seen)),
        _ => false,
    }
}

fn is_pure_extended(body: &Body, op: Op) -> bool {
    use GlslStd450Op::*;
    let attrs = body.attrs(op);
    let instruction = spirv::literals(attrs).next().and_then(|number| GlslStd450Op::from_u32(number as u32));
    let takes_pointer =
        |it| matches!(it, Modf | Frexp | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset);
    attrs.str(keys::SET) == Some("GLSL.std.450") && instruction.is_some_and(|it| !takes_pointer(it))
}

/// Before SPIR-V 1.3, storage buffers have the class `Uniform` too, and only their block's decoration tells them apart.
fn is_in_uniform_block(cx: &Context, body: &Body, mut pointer: Value) -> bool {
    while let Some(chain) = body.defined_by(pointer, spirv::kind(Opcode::AccessChain)) {
        let Some(&base) = body.operands(chain).first() else { return false };
        pointer = base;
    }
    let block = Shape::pointer(cx, body.ty(pointer)).and_then(|(_, pointee)| Shape::of(cx, pointee));
    matches!(block, Some(Shape::Struct { decorations, .. }) if decorations.has(decoration::BLOCK))
}
