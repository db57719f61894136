//! What can be said only once all functions are converted: the entry points, and how their buffers may overlap.

use super::Target;
use super::function::Uses;
use super::needs::version;
use super::variables::BufferUse;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::reflection::{ArgumentKind, FORMAT_VERSION, Kernel, Reflection, Stage};
use aclspv_common::{Diagnostic, Loc, Quirk};
use aclspv_dialects::gpu;
use aclspv_dialects::spirv::enums::{BuiltIn, Capability, ExecutionMode, ExecutionModel, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, EntryPoint, Mode, Operand, Shape};
use aclspv_ir::{Attr, Attrs, Body, Module, Name, Place, Space, Type};
use indexmap::IndexSet;

/// Vulkan takes no module without an entry point.
const EMPTY_ENTRY: &str = "aclspv_empty";

fn local_size(size: [u32; 3]) -> Mode {
    (ExecutionMode::LocalSize, size.map(|extent| Operand::Literal(extent.into())).into())
}

fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vertex",
        Stage::Fragment => "fragment",
        _ => "compute",
    }
}

impl Target<'_> {
    pub fn finish(mut self, mut record: Reflection) -> Result<Module> {
        let shares_size = self.declare_shared_size(&record)?;
        let entries = record.kernels.iter_mut().map(|kernel| self.entry_point(kernel, shares_size));
        let mut entries: Vec<EntryPoint> = entries.collect::<Result<_>>()?;
        self.decorate_buffers();
        self.retype_references();
        if entries.is_empty() {
            entries.push(self.empty_entry_point());
        }
        if self.options.profile.api == Api::OpenGl4_5 {
            // OpenGL fails on an id that the host sets and the module lacks.
            for id in record.spec_ids() {
                self.spec_constant(id, Type::I32, 1, Loc::UNKNOWN)?;
            }
        }
        record.format_version = FORMAT_VERSION;
        record.features = self.needs.features.iter().copied().collect();
        let attrs = self.needs.declare().with(spirv::ENTRY_POINTS, Attr::from_iter(entries));
        self.module.attrs = attrs;
        gpu::set_record(&mut self.module, record);
        Ok(self.module)
    }

    fn size_constants(&mut self, ids: [u32; 3]) -> Result<Vec<Operand>> {
        ids.into_iter().map(|id| self.spec_constant(id, Type::I32, 1, Loc::UNKNOWN).map(Operand::Symbol)).collect()
    }

    /// Declares the `WorkgroupSize` built-in if every kernel takes ids. It needs no device feature, unlike `LocalSizeId`.
    fn declare_shared_size(&mut self, record: &Reflection) -> Result<bool> {
        let kernels = record.kernels.iter().filter(|kernel| kernel.stage == Stage::Compute);
        let ids: Option<Vec<_>> = kernels.map(|kernel| kernel.workgroup_size_spec_ids).collect();
        let Some(&[ids, ..]) = ids.as_deref() else { return Ok(false) };
        let lanes = self.size_constants(ids)?;
        let size = self.add_constant("workgroup_size", Opcode::SpecConstantComposite, Type::I32.with_lanes(3), lanes);
        self.decorate(&size, "BuiltIn", BuiltIn::WorkgroupSize as u32);
        Ok(true)
    }

    /// What a function and all that it calls use.
    fn reached(&self, function: &Name) -> Vec<&Uses> {
        let mut functions = IndexSet::from([function]);
        let mut reached = Vec::new();
        while let Some(uses) = functions.get_index(reached.len()).and_then(|&name| self.uses.get(name)) {
            functions.extend(&uses.callees);
            reached.push(uses);
        }
        reached
    }

    fn entry_point(&mut self, kernel: &mut Kernel, shares_size: bool) -> Result<EntryPoint> {
        let name = Name::from(kernel.name.as_str());
        let reached = self.reached(&name);
        let mut bound = reached.iter().flat_map(|uses| &uses.stage_bound);
        if let Some(&(stage, loc, what)) = bound.find(|bound| bound.0 != kernel.stage) {
            let (needed, actual) = (stage_name(stage), stage_name(kernel.stage));
            let message = format!("{what} needs the {needed} stage, but '{name}' is a {actual} entry point");
            return Err(Diagnostic::error("wrong-stage", loc, message));
        }
        let buffer_write = reached.iter().find_map(|uses| uses.first_buffer_write);
        let orders_buffers = reached.iter().any(|uses| uses.orders_buffers);
        let globals: IndexSet<Name> = reached.iter().flat_map(|uses| uses.globals.keys()).cloned().collect();
        let buffers: IndexSet<Name> =
            globals.iter().filter_map(|name| self.variables.buffer_of.get(name)).cloned().collect();
        if let Some(loc) = buffer_write.filter(|_| kernel.stage == Stage::Vertex) {
            let fault = self.needs.lacks(loc, "vertex shaders that write to buffers");
            self.warnings.extend(self.options.browser_refuses(fault)?);
        }
        if self.needs.is_web() {
            self.check_device_limits(kernel, &globals)?;
        }
        let gathers = self.source.items.get(&name).is_some_and(|function| function.attrs.has(gpu::GATHERS));
        self.note_buffer_demands(&buffers, orders_buffers, gathers);
        buffers.iter().for_each(|name| self.report_buffer(name, kernel));

        let is_listed = |name: &Name| match Shape::pointer(self.cx, self.module.items[name].results[0]) {
            Some((StorageClass::Input | StorageClass::Output, _)) => true,
            pointer => pointer.is_some() && self.needs.version >= version(4),
        };
        let interface: Vec<Name> = globals.into_iter().filter(is_listed).collect();
        let (model, mut modes) = match (kernel.stage, kernel.workgroup_size_spec_ids) {
            (Stage::Vertex, _) => (ExecutionModel::Vertex, Vec::new()),
            (Stage::Fragment, _) => (ExecutionModel::Fragment, self.fragment_modes(&interface)),
            (_, Some(ids)) if !shares_size => {
                (ExecutionModel::GLCompute, vec![(ExecutionMode::LocalSizeId, self.size_constants(ids)?)])
            }
            _ => (ExecutionModel::GLCompute, vec![local_size(kernel.workgroup_size.unwrap_or([1; 3]))]),
        };
        modes.extend(self.float_modes());
        Ok(EntryPoint { function: name.clone(), name, model, interface, modes })
    }

    fn fragment_modes(&self, interface: &[Name]) -> Vec<Mode> {
        let is_opengl = self.options.profile.api == Api::OpenGl4_5;
        let origin = if is_opengl { ExecutionMode::OriginLowerLeft } else { ExecutionMode::OriginUpperLeft };
        let is_depth = |name: &Name| {
            spirv::decorations(&self.module.items[name].attrs).int("BuiltIn") == Some(BuiltIn::FragDepth as i64)
        };
        let depth = interface.iter().any(is_depth).then_some(ExecutionMode::DepthReplacing);
        [origin].into_iter().chain(depth).map(|mode| (mode, Vec::new())).collect()
    }

    /// Left alone, a driver may assume that there are no NaNs, infinities or signed zeros.
    fn float_modes(&mut self) -> Vec<Mode> {
        let is_waived = self.options.float.finite_only && self.options.float.no_signed_zeros;
        let widths = if is_waived || !self.needs.is_vulkan() { 0 } else { self.needs.float_widths };
        self.needs.capabilities.extend((widths != 0).then_some(Capability::SignedZeroInfNanPreserve));
        let mode = |width: u32| (ExecutionMode::SignedZeroInfNanPreserve, vec![Operand::Literal(width.into())]);
        [16, 32, 64].into_iter().filter(|width| widths & width != 0).map(mode).collect()
    }

    /// Notes what one kernel needs of its buffers. SPIR-V assumes that two variables never overlap. Two views of a buffer
    /// do, and so may two arguments.
    fn note_buffer_demands(&mut self, buffers: &IndexSet<Name>, orders_buffers: bool, gathers: bool) {
        let (source, is_web) = (self.source, self.needs.is_web());
        let stands_alone = |name: &Name| {
            source.items[name].attrs.has("restrict") || source.items[name].results[0].space() == Some(Space::Constant)
        };
        let shared: Vec<&Name> = buffers.iter().filter(|name| !stands_alone(name)).collect();
        let is_shared_written = shared.iter().any(|&name| self.variables.buffers[name].is_written);
        for name in buffers {
            let buffer = self.variables.buffers.get_mut(name).expect("a buffer has a view");
            let may_change = if stands_alone(name) { buffer.is_written } else { is_shared_written };
            buffer.is_aliased |= may_change && (buffer.views.len() > 1 || !stands_alone(name) && shared.len() > 1);
            buffer.is_coherent |= buffer.is_volatile || may_change && orders_buffers;
            // NVIDIA reads a `NonWritable` buffer through a cache that stores do not reach, even if it is `Aliased`.
            // A kernel that gathers never needs them to, and WebGPU lets no buffer that is written overlap another.
            buffer.sees_writes |=
                buffer.is_volatile && !is_web || if is_web || gathers { buffer.is_written } else { may_change };
        }
    }

    /// Kernels may share a buffer, so this waits for the demands of all.
    fn decorate_buffers(&mut self) {
        let (is_web, spreads) = (self.needs.is_web(), self.options.profile.has_quirk(Quirk::NonWritableSpreads));
        for BufferUse { views, is_written, is_aliased, is_coherent, sees_writes, .. } in
            std::mem::take(&mut self.variables.buffers).into_values()
        {
            let is_fixed = !is_written && !sees_writes;
            for view in views {
                if is_fixed && spreads {
                    self.decorate_member(&view, "NonWritable");
                }
                // naga looks for it only on the variable.
                if is_fixed && (is_web || !spreads) {
                    self.decorate(&view, "NonWritable", ());
                }
                if !is_fixed && is_coherent && !self.needs.has_vulkan_memory_model() {
                    self.decorate_member(&view, "Coherent");
                }
                match (is_fixed, is_web) {
                    (false, true) if is_coherent && self.options.has_fences() => self.decorate(&view, "Coherent", ()),
                    (_, false) if is_aliased => self.decorate(&view, "Aliased", ()),
                    (true, false) => self.decorate(&view, "Restrict", ()),
                    _ => {}
                }
            }
        }
    }

    /// Gives a buffer's variable a block type with this decoration.
    fn decorate_member(&mut self, variable: &Name, decoration: &'static str) {
        if let Some((class, block)) = Shape::pointer(self.cx, self.module.items[variable].results[0])
            && let Some(Shape::Struct { mut members, decorations }) = Shape::of(self.cx, block)
        {
            members[0].decorations.set(decoration, ());
            let block = Shape::Struct { members, decorations }.intern(self.cx);
            self.module.items[variable].results[0] = self.pointer_to(class, block);
        }
    }

    /// Brings the functions up to date with the types of the variables that they name.
    fn retype_references(&mut self) {
        for (function, uses) in &self.uses {
            for (global, &value) in &uses.globals {
                let ty = self.module.items[global].results[0];
                self.module.items[function].body.set_type(value, ty);
            }
        }
    }

    /// Adds to the record what lowering has found out about a buffer.
    fn report_buffer(&self, name: &Name, kernel: &mut Kernel) {
        let number = |key| self.source.items[name].attrs.int(key).map(|number| number as u32);
        for argument in &mut kernel.args {
            if matches!(argument.kind, ArgumentKind::StorageBuffer { binding, .. } if Some(binding) == number("binding"))
            {
                (argument.read_only, argument.size_limit) =
                    (!self.variables.buffers[name].is_written, number("max_size"));
            }
        }
    }

    fn empty_entry_point(&mut self) -> EntryPoint {
        let (name, mut body) = (self.module.unused_name(EMPTY_ENTRY), Body::with_params(&[]));
        body.insert(Place::End(body.entry()), spirv::def(Opcode::Return), Loc::UNKNOWN, &[], Attrs::NONE);
        self.add_function(name.clone(), Loc::UNKNOWN);
        self.module.items[&name].body = body;
        let (model, modes) = (ExecutionModel::GLCompute, vec![local_size([1; 3])]);
        EntryPoint { function: name.clone(), name, model, interface: Vec::new(), modes }
    }
}
