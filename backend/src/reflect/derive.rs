//! Derives a reflection record from a module's declarations.
//! A derived kernel's arguments are its bindings in order, then its push constants, then its inputs and outputs.

use super::descriptors::compared_variables;
use aclspv_common::Feature;
use aclspv_common::reflection::{Argument, ArgumentKind, DataType, Kernel, Reflection, SpecConstant, Stage};
use aclspv_dialects::cl;
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::enums::{BuiltIn, ExecutionMode, ExecutionModel, StorageClass};
use aclspv_dialects::spirv::{self, EntryPoint, Member, Operand, Shape};
use aclspv_ir::{Attr, Attrs, Context, Item, Module, Name, Type};
use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

pub fn derive(cx: &Context, module: &Module) -> Reflection {
    let foreign = Foreign::new(cx, module);
    let capabilities = module.attrs.list(spirv::CAPABILITIES).iter().filter_map(Attr::as_str);
    let features: BTreeSet<Feature> = capabilities.filter_map(feature_of).collect();
    let mut record = Reflection::current();
    record.kernels = spirv::entry_points(module).filter_map(|entry| foreign.kernel(&entry)).collect();
    for kernel in record.kernels.iter_mut().filter(|kernel| kernel.stage == Stage::Compute) {
        kernel.needs_full_subgroups = features.contains(&Feature::CooperativeMatrix);
    }
    record.features = features.into_iter().collect();
    record.spec_constants = module.items.values().filter_map(|item| spec_constant(cx, item)).collect();
    record
}

pub fn feature_of(capability: &str) -> Option<Feature> {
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

fn spec_constant(cx: &Context, item: &Item) -> Option<SpecConstant> {
    let (id, ty) = (decoration(item, decoration::SPEC_ID)?, item.results[0]);
    let ty = if ty.is_bool() { Type::I32 } else { Shape::stored(cx, ty) };
    let (type_name, data_type) = describe(ty);
    let mut constant = SpecConstant::new(id, item.name.to_string(), type_name, ty.size());
    constant.data_type = data_type;
    Some(constant)
}

/// A number or a vector, with the name that OpenCL C gives it. Other types have no name.
fn describe(ty: Type) -> (String, DataType) {
    cl::number_type(ty).and_then(|number| Some((number.name()?, DataType::Number(number)))).unwrap_or_default()
}

pub struct Foreign<'a> {
    pub cx: &'a Context,
    pub module: &'a Module,
    /// The images and samplers that shadow lookups use.
    pub compared: FxHashSet<Name>,
}

impl<'a> Foreign<'a> {
    pub fn new(cx: &'a Context, module: &'a Module) -> Self {
        Foreign { cx, module, compared: compared_variables(module) }
    }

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
        kernel.args = variables.iter().flat_map(|variable| self.descriptors(variable)).collect();
        // Several variables may be views of one binding.
        let place = |argument: &Argument| (argument.binding(), argument.array_index.unwrap_or(0));
        kernel.args.sort_by_key(|argument| (place(argument), argument.read_only, argument.array_index.is_none()));
        kernel.args.dedup_by_key(|argument| place(argument));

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
        varyings.sort_by_key(|argument: &Argument| {
            let place = argument.varyings.first().map(|first| (first.location, first.blend_index, first.component));
            (matches!(argument.kind, ArgumentKind::Output { .. }), argument.builtin, place)
        });
        kernel.args.extend(varyings);
        Some(kernel)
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
    pub fn constant(&self, operand: &Operand) -> (u32, Option<u32>) {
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

    pub fn argument(&self, name: &str, kind: ArgumentKind, ty: Type) -> Argument {
        let mut argument = Argument::new(name, kind);
        (argument.type_name, argument.data_type) = describe(ty);
        argument.type_size = self.size(ty, &Attrs::NONE);
        argument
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
            _ => Shape::stored(self.cx, ty).size(),
        };
        size.min(1 << 31)
    }
}
