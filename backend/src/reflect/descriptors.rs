//! The arguments that a module's bound variables stand for: one for each descriptor.

use super::derive::{Foreign, decoration};
use aclspv_common::reflection::{Argument, ArgumentKind, ImageShape, MAX_ARRAY_LENGTH};
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::enums::{Dim, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Image, Member, Operand, Shape};
use aclspv_ir::{Attrs, Body, Item, Module, Name, Op, Type, Value};
use rustc_hash::FxHashSet;

fn image_shape(image: Image) -> ImageShape {
    match (image.dim, image.arrayed, image.multisampled) {
        (Dim::Dim1D, false, _) => ImageShape::D1,
        (Dim::Dim1D, true, _) => ImageShape::D1Array,
        (Dim::DimBuffer, ..) => ImageShape::D1Buffer,
        (Dim::Dim3D, ..) => ImageShape::D3,
        (Dim::DimCube, false, _) => ImageShape::Cube,
        (Dim::DimCube, true, _) => ImageShape::CubeArray,
        (_, false, false) => ImageShape::D2,
        (_, true, false) => ImageShape::D2Array,
        (_, false, true) => ImageShape::D2Multisample,
        (_, true, true) => ImageShape::D2MultisampleArray,
    }
}

fn ops_of(body: &Body, is_wanted: impl Fn(Opcode) -> bool) -> impl Iterator<Item = Op> {
    body.walk().into_iter().filter(move |&op| spirv::opcode(body.def(op)).is_some_and(&is_wanted))
}

fn compares(opcode: Opcode) -> bool {
    use Opcode::*;
    matches!(opcode, ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod | ImageDrefGather)
        || matches!(opcode, ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod)
        || matches!(opcode, ImageSparseSampleDrefImplicitLod | ImageSparseSampleDrefExplicitLod | ImageSparseDrefGather)
}

/// The images and samplers that comparisons of depths use. Each is followed back from its use to its variable.
pub fn compared_variables(module: &Module) -> FxHashSet<Name> {
    let functions = || module.items.values().filter(|item| !item.body.is_empty());
    let mut pending: Vec<(&Item, Value)> = Vec::new();
    for function in functions() {
        pending.extend(ops_of(&function.body, compares).map(|op| (function, function.body.operands(op)[0])));
    }
    let (mut seen, mut found) = (FxHashSet::default(), FxHashSet::default());
    while let Some((function @ Item { body, name, .. }, value)) = pending.pop() {
        if !seen.insert((name, value)) {
            continue;
        }
        if let Some(op) = body.defining_op(value) {
            found.extend(body.attrs(op).symbol(keys::SYMBOL).cloned());
            // An unoptimised module may keep a handle in a variable.
            let stores = body.uses(value).map(|used| used.op).filter(|&op| body.kind(op) == spirv::kind(Opcode::Store));
            let sources = stores.chain([op]).flat_map(|op| body.operands(op));
            pending.extend(sources.filter(|&&source| body.ty(source).bits() == 0).map(|&source| (function, source)));
        } else if let Some(index) = body.params().iter().position(|&param| param == value) {
            for caller in functions() {
                let calls = ops_of(&caller.body, |opcode| opcode == Opcode::FunctionCall);
                let calls = calls.filter(|&call| caller.body.attrs(call).symbol(keys::CALLEE) == Some(name));
                pending.extend(calls.filter_map(|call| Some((caller, *caller.body.operands(call).get(index)?))));
            }
        }
    }
    found
}

impl Foreign<'_> {
    /// An array of several dimensions is flat. One whose length is open reaches as far as its constant indices do.
    pub fn descriptors(&self, variable: &Item) -> Vec<Argument> {
        let Some((class, mut ty)) = Shape::pointer(self.cx, variable.results[0]) else { return Vec::new() };
        let (mut count, mut is_open) = (None, false);
        while let Some(Shape::Array { element, length, .. }) = Shape::of(self.cx, ty) {
            is_open |= !matches!(length, Some(Operand::Constant(..)));
            let length = length.map_or_else(|| self.reach_of_constants(variable), |length| self.constant(&length).0);
            (ty, count) = (element, Some(length.saturating_mul(count.unwrap_or(1))));
        }
        let Some(mut argument) = self.descriptor(variable, class, ty) else { return Vec::new() };
        let Some(count) = count else { return vec![argument] };
        argument.name = variable.name.to_string();
        argument.array_is_open = is_open || count > MAX_ARRAY_LENGTH;
        argument.array_of(if count > MAX_ARRAY_LENGTH { 1 } else { count }).collect()
    }

    fn reach_of_constants(&self, array: &Item) -> u32 {
        let mut reach = 1;
        for Item { body, .. } in self.module.items.values().filter(|item| !item.body.is_empty()) {
            for chain in ops_of(body, |opcode| matches!(opcode, Opcode::AccessChain | Opcode::InBoundsAccessChain)) {
                let &[base, index, ..] = body.operands(chain) else { continue };
                let variable = body.defining_op(base).and_then(|op| body.attrs(op).symbol(keys::SYMBOL));
                let index = body.as_constant(index).filter(|_| variable == Some(&array.name));
                reach = index.map_or(reach, |index| reach.max((index as u32).saturating_add(1)));
            }
        }
        reach
    }

    fn descriptor(&self, variable: &Item, class: StorageClass, ty: Type) -> Option<Argument> {
        let set = decoration(variable, decoration::DESCRIPTOR_SET).unwrap_or(0);
        let binding = decoration(variable, decoration::BINDING)?;
        let mut read_only = spirv::decorations(&variable.attrs).has(decoration::NON_WRITABLE);
        let kind = match Shape::of(self.cx, ty)? {
            Shape::Sampler => ArgumentKind::Sampler { set, binding },
            Shape::Image(image) if image.sampled == 2 => {
                read_only |= image.dim == Dim::DimSubpassData;
                ArgumentKind::StorageImage { set, binding, shape: image_shape(image) }
            }
            Shape::Image(image) => ArgumentKind::SampledImage { set, binding, shape: image_shape(image) },
            Shape::SampledImage(image) if let Some(Shape::Image(image)) = Shape::of(self.cx, image) => {
                ArgumentKind::CombinedImageSampler { set, binding, shape: image_shape(image) }
            }
            Shape::Struct { members, decorations } => {
                let is_uniform = class == StorageClass::Uniform && !decorations.has(decoration::BUFFER_BLOCK);
                let max_size = self.size(ty, &Attrs::NONE).next_multiple_of(16);
                let kind = match is_uniform {
                    true => ArgumentKind::UniformBuffer { set, binding, max_size },
                    false => ArgumentKind::StorageBuffer { set, binding },
                };
                let mut argument = self.buffer(variable, kind, ty, &members);
                let is_only_read = |member: &Member| member.decorations.has(decoration::NON_WRITABLE);
                argument.read_only = read_only || is_uniform || members.iter().all(is_only_read);
                return Some(argument);
            }
            _ => return None,
        };
        let mut argument = Argument::new(&*variable.name, kind);
        argument.read_only = read_only
            || matches!(argument.kind, ArgumentKind::SampledImage { .. } | ArgumentKind::CombinedImageSampler { .. });
        argument.compares = self.compared.contains(&variable.name);
        Some(argument)
    }

    /// A block with one member goes by that member's name, and its element type.
    fn buffer(&self, variable: &Item, kind: ArgumentKind, block: Type, members: &[Member]) -> Argument {
        let [only] = members else { return self.argument(&variable.name, kind, block) };
        let element =
            if let Some(Shape::Array { element, .. }) = Shape::of(self.cx, only.ty) { element } else { only.ty };
        self.argument(only.decorations.str(keys::NAME).unwrap_or(&variable.name), kind, element)
    }
}
