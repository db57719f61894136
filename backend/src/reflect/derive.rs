//! Derives a reflection record from a module's declarations.
//! A derived kernel's arguments are its bindings in order, then its push constants, then its inputs and outputs.

use aclspv_common::Feature;
use aclspv_common::launch::ImageShape;
use aclspv_common::reflection::{Argument, ArgumentKind, DataType, Kernel, Reflection, SpecConstant, Stage};
use aclspv_dialects::cl;
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::enums::{BuiltIn, Dim, ExecutionMode, ExecutionModel, StorageClass};
use aclspv_dialects::spirv::{self, EntryPoint, Image, Member, Operand, Shape};
use aclspv_ir::{Attr, Attrs, Context, Item, Module, Name, Type, TypeKind};
use indexmap::IndexSet;
use std::collections::BTreeSet;

pub fn derive(cx: &Context, module: &Module) -> Reflection {
    let foreign = Foreign { cx, module };
    let capabilities = module.attrs.list(spirv::CAPABILITIES).iter().filter_map(Attr::as_str);
    let features: BTreeSet<Feature> = capabilities.filter_map(feature_of).collect();
    let mut record = Reflection::current();
    record.kernels = spirv::entry_points(module).filter_map(|entry| foreign.kernel(&entry)).collect();
    for kernel in record.kernels.iter_mut().filter(|kernel| kernel.stage == Stage::Compute) {
        kernel.needs_full_subgroups = features.contains(&Feature::CooperativeMatrix);
    }
    record.features = features.into_iter().collect();
    record.spec_constants = module.items.values().filter_map(spec_constant).collect();
    record
}

fn feature_of(capability: &str) -> Option<Feature> {
    Some(match capability {
        "Int64Atomics" => Feature::Int64Atomics,
        "DotProduct" => Feature::IntegerDot,
        "GroupNonUniformClustered" => Feature::ClusteredSubgroups,
        "AtomicFloat32AddEXT" => Feature::Float32AtomicAdd,
        "AtomicFloat64AddEXT" => Feature::Float64AtomicAdd,
        "AtomicFloat32MinMaxEXT" => Feature::Float32AtomicMinMax,
        "CooperativeMatrixKHR" => Feature::CooperativeMatrix,
        _ if capability.starts_with("GroupNonUniform") => Feature::Subgroups,
        _ if capability.ends_with("8BitAccess") => Feature::Storage8,
        _ if capability.ends_with("16BitAccess") => Feature::Storage16,
        _ => Feature::ALL.into_iter().find(|feature| feature.name().eq_ignore_ascii_case(capability))?,
    })
}

pub fn decoration(item: &Item, name: &str) -> Option<u32> {
    spirv::decorations(&item.attrs).int(name).map(|word| word as u32)
}

fn spec_constant(item: &Item) -> Option<SpecConstant> {
    let (id, ty) = (decoration(item, decoration::SPEC_ID)?, item.results[0]);
    let ty = if ty.is_bool() { Type::I32 } else { ty };
    let (type_name, data_type) = describe(ty);
    let mut constant = SpecConstant::new(id, item.name.to_string(), type_name, ty.size());
    constant.data_type = data_type;
    Some(constant)
}

/// A number or a vector, with the name that OpenCL C gives it. Other types have no name.
fn describe(ty: Type) -> (String, DataType) {
    cl::number_type(ty).and_then(|number| Some((number.name()?, DataType::Number(number)))).unwrap_or_default()
}

fn image_shape(image: Image) -> ImageShape {
    match (image.dim, image.arrayed) {
        (Dim::Dim1D, false) => ImageShape::D1,
        (Dim::Dim1D, true) => ImageShape::D1Array,
        (Dim::DimBuffer, _) => ImageShape::D1Buffer,
        (Dim::Dim3D, _) => ImageShape::D3,
        (Dim::DimCube, _) | (_, true) => ImageShape::D2Array,
        (_, false) => ImageShape::D2,
    }
}

pub struct Foreign<'a> {
    pub cx: &'a Context,
    pub module: &'a Module,
}

impl Foreign<'_> {
    pub fn kernel(&self, entry: &EntryPoint) -> Option<Kernel> {
        let stage = match entry.model {
            ExecutionModel::Vertex => Stage::Vertex,
            ExecutionModel::Fragment => Stage::Fragment,
            ExecutionModel::GLCompute => Stage::Compute,
            _ => return None,
        };
        let mut kernel = Kernel::new(&*entry.name, stage);
        if stage == Stage::Compute {
            self.workgroup_size(entry, &mut kernel);
        }
        let mut variables = self.reached(entry);
        variables.retain(|item| item.def.kind == spirv::GLOBAL_VARIABLE);
        let mut bound: Vec<_> = variables.iter().filter_map(|variable| self.binding(variable)).collect();
        // Several variables may be views of one binding.
        bound.sort_by_key(|(place, argument)| (*place, argument.read_only));
        bound.dedup_by_key(|(place, _)| *place);
        kernel.args = bound.into_iter().map(|(_, argument)| argument).collect();

        let mut varyings = Vec::new();
        for variable in variables {
            let Some((class, ty)) = Shape::pointer(self.cx, variable.results[0]) else { continue };
            match class {
                StorageClass::PushConstant => self.push_constants(ty, &mut kernel),
                StorageClass::Workgroup => {
                    kernel.workgroup_memory_size =
                        kernel.workgroup_memory_size.saturating_add(self.size(ty, &Attrs::NONE));
                }
                StorageClass::Input | StorageClass::Output if stage != Stage::Compute => {
                    varyings.extend(self.varyings(variable, class, ty));
                }
                _ => {}
            }
        }
        varyings.sort_by_key(|argument: &Argument| match argument.kind {
            ArgumentKind::Input { location } => (0, argument.builtin, location),
            ArgumentKind::Output { location } => (1, argument.builtin, location),
            _ => (2, None, None),
        });
        kernel.args.extend(varyings);
        Some(kernel)
    }

    /// A stage input or output, or each number and vector in a block of built-in ones.
    fn varyings(&self, variable: &Item, class: StorageClass, ty: Type) -> Vec<Argument> {
        let varying = |name: &str, ty, decorations: &Attrs| {
            let [location, builtin] =
                [decoration::LOCATION, decoration::BUILT_IN].map(|key| decorations.int(key).map(|word| word as u32));
            let kind = if class == StorageClass::Input {
                ArgumentKind::Input { location }
            } else {
                ArgumentKind::Output { location }
            };
            let mut argument = self.argument(decorations.str(keys::NAME).unwrap_or(name), kind, ty);
            argument.builtin = builtin;
            argument
        };
        match Shape::of(self.cx, ty) {
            Some(Shape::Struct { members, .. }) if decoration(variable, decoration::LOCATION).is_none() => {
                let plain = members.iter().filter(|member| member.ty.kind() != TypeKind::Dialect);
                plain.map(|member| varying(&variable.name, member.ty, &member.decorations)).collect()
            }
            _ => vec![varying(&variable.name, ty, spirv::decorations(&variable.attrs))],
        }
    }

    /// The functions, variables and constants that the entry point lists or reaches.
    pub fn reached(&self, entry: &EntryPoint) -> Vec<&Item> {
        let mut reached: IndexSet<&Name> = entry.interface.iter().chain([&entry.function]).collect();
        let mut items = Vec::new();
        while let Some(item) = reached.get_index(items.len()).and_then(|&name| self.module.items.get(name)) {
            item.for_each_symbol(|name| _ = reached.insert(name));
            items.push(item);
        }
        items
    }

    /// The default of a constant, and its specialisation id.
    fn constant(&self, operand: &Operand) -> (u32, Option<u32>) {
        match operand {
            Operand::Constant(_, bits) | Operand::Literal(bits) => (*bits as u32, None),
            Operand::Symbol(name) if let Some(id) = decoration(&self.module.items[name], decoration::SPEC_ID) => {
                let default = spirv::global_operands(&self.module.items[name]).next();
                (default.map_or(1, |default| self.constant(&default).0), Some(id))
            }
            _ => (1, None),
        }
    }

    fn workgroup_size(&self, entry: &EntryPoint, kernel: &mut Kernel) {
        let is_built_in = |item: &&Item| decoration(item, decoration::BUILT_IN) == Some(BuiltIn::WorkgroupSize as u32);
        let built_in = self.module.items.values().find(is_built_in).map(|item| spirv::global_operands(item).collect());
        let mode =
            entry.modes.iter().find(|mode| matches!(mode.0, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId));
        let operands: Vec<Operand> = built_in.or(mode.map(|mode| mode.1.clone())).unwrap_or_default();
        let axes = [0, 1, 2].map(|axis| operands.get(axis).map_or((1, None), |operand| self.constant(operand)));
        match axes.map(|axis| axis.1) {
            [Some(x), Some(y), Some(z)] => kernel.workgroup_size_spec_ids = Some([x, y, z]),
            ids => {
                kernel.workgroup_size = Some(axes.map(|axis| axis.0));
                kernel.workgroup_axis_spec_ids = ids.iter().any(Option::is_some).then_some(ids);
            }
        }
    }

    fn argument(&self, name: &str, kind: ArgumentKind, ty: Type) -> Argument {
        let mut argument = Argument::new(name, kind);
        (argument.type_name, argument.data_type) = describe(ty);
        argument.type_size = self.size(ty, &Attrs::NONE);
        argument
    }

    fn binding(&self, variable: &Item) -> Option<((u32, u32), Argument)> {
        let (set, binding) =
            (decoration(variable, decoration::DESCRIPTOR_SET).unwrap_or(0), decoration(variable, decoration::BINDING)?);
        let (class, ty) = Shape::pointer(self.cx, variable.results[0])?;
        let mut argument = Argument::new(&*variable.name, ArgumentKind::Sampler { set, binding });
        argument.read_only = spirv::decorations(&variable.attrs).has(decoration::NON_WRITABLE);
        match Shape::of(self.cx, ty)? {
            Shape::Sampler => {}
            Shape::Image(image) if image.sampled == 2 => {
                argument.kind = ArgumentKind::StorageImage { set, binding, shape: image_shape(image) };
            }
            Shape::Image(image) => {
                argument.kind = ArgumentKind::SampledImage { set, binding, shape: image_shape(image) }
            }
            Shape::SampledImage(image) if let Some(Shape::Image(image)) = Shape::of(self.cx, image) => {
                argument.kind = ArgumentKind::CombinedImageSampler { set, binding, shape: image_shape(image) };
            }
            Shape::Struct { members, decorations } => {
                let is_uniform = class == StorageClass::Uniform && !decorations.has(decoration::BUFFER_BLOCK);
                let kind = match is_uniform {
                    true => ArgumentKind::UniformBuffer {
                        set,
                        binding,
                        max_size: self.size(ty, &Attrs::NONE).next_multiple_of(16),
                    },
                    false => ArgumentKind::StorageBuffer { set, binding },
                };
                let read_only = argument.read_only
                    || is_uniform
                    || members.iter().all(|member| member.decorations.has(decoration::NON_WRITABLE));
                let (name, element) = match &members[..] {
                    [only] => (only.decorations.str(keys::NAME), self.element(only.ty)),
                    _ => (None, ty),
                };
                argument = self.argument(name.unwrap_or(&variable.name), kind, element);
                argument.read_only = read_only;
            }
            _ => return None,
        }
        Some(((set, binding), argument))
    }

    fn element(&self, ty: Type) -> Type {
        if let Some(Shape::Array { element, .. }) = Shape::of(self.cx, ty) { element } else { ty }
    }

    fn push_constants(&self, block: Type, kernel: &mut Kernel) {
        let Some(Shape::Struct { members, .. }) = Shape::of(self.cx, block) else { return };
        for Member { ty, decorations } in members {
            let (offset, size) = (decorations.int(decoration::OFFSET).unwrap_or(0) as u32, self.size(ty, &decorations));
            let name = decorations.str(keys::NAME).map_or_else(|| format!("push{offset}"), str::to_owned);
            let kind = match Shape::pointer(self.cx, ty) {
                Some(_) => ArgumentKind::PointerPushConstant { offset },
                None => ArgumentKind::PushConstant { offset, size },
            };
            let mut argument = self.argument(&name, kind, ty);
            argument.type_size = size;
            kernel.args.push(argument);
            kernel.push_constant_size =
                kernel.push_constant_size.max(offset.saturating_add(size).saturating_add(3) & !3);
        }
    }

    /// The bytes of a type, by its decorations and those of the member that has it. It stops growing at 2 GiB.
    pub fn size(&self, ty: Type, member: &Attrs) -> u32 {
        let size = match Shape::of(self.cx, ty) {
            Some(Shape::Pointer { .. }) => Type::I64.size(),
            Some(Shape::Array { element, length, stride }) => {
                let length = length.map_or(0, |length| self.constant(&length).0);
                stride.unwrap_or_else(|| self.size(element, member)).saturating_mul(length)
            }
            Some(Shape::Struct { members, .. }) => members.iter().fold(0, |end, Member { ty, decorations }| {
                let offset = decorations.int(decoration::OFFSET).map_or(end, |offset| offset as u32);
                offset.saturating_add(self.size(*ty, decorations)).max(end)
            }),
            Some(Shape::Matrix { column, columns }) => {
                let vectors = if member.has(decoration::ROW_MAJOR) { column.lanes() } else { columns };
                member
                    .int(decoration::MATRIX_STRIDE)
                    .map_or(column.size(), |stride| stride as u32)
                    .saturating_mul(vectors)
            }
            _ => ty.size(),
        };
        size.min(1 << 31)
    }
}
