//! The entry points. They are declared last, since each lists what its functions turned out to use.

use super::Target;
use super::function::Uses;
use super::modes::local_size;
use super::needs::version;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::reflection::{FORMAT_VERSION, Kernel, Reflection, Stage};
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::gpu;
use aclspv_dialects::spirv::enums::{ExecutionModel, Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, EntryPoint, Shape};
use aclspv_ir::{Attr, Attrs, Body, Module, Name, Place, Type};
use indexmap::IndexSet;

/// Vulkan takes no module without an entry point.
const EMPTY_ENTRY: &str = "aclspv_empty";

fn stage_name(stage: Stage) -> &'static str {
    match stage {
        Stage::Vertex => "vertex",
        Stage::Fragment => "fragment",
        _ => "compute",
    }
}

/// Refuses what only another stage can do.
fn check_stage(kernel: &Kernel, reached: &[&Uses]) -> Result<()> {
    let mut demands = reached.iter().flat_map(|uses| &uses.stage_bound);
    let Some(&(stage, loc, what)) = demands.find(|(stage, ..)| *stage != kernel.stage) else { return Ok(()) };
    let (name, needed, actual) = (&kernel.name, stage_name(stage), stage_name(kernel.stage));
    let message = format!("{what} needs the {needed} stage, but '{name}' is a {actual} entry point");
    Err(Diagnostic::error("wrong-stage", loc, message))
}

impl Target<'_> {
    pub fn finish(mut self, mut record: Reflection) -> Result<Module> {
        let shares_size = self.declare_shared_size(&record)?;
        let entries = record.kernels.iter_mut().map(|kernel| self.entry_point(kernel, shares_size));
        let mut entries: Vec<EntryPoint> = entries.collect::<Result<_>>()?;
        self.decorate_buffers();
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
        record.matrix_products = self.needs.matrix_products.iter().cloned().collect();
        record.requirements = self.needs.asked.clone();
        let attrs = self.needs.declare().with(spirv::ENTRY_POINTS, Attr::from_iter(entries));
        self.module.attrs = attrs;
        gpu::set_record(&mut self.module, record);
        Ok(self.module)
    }

    /// What a function and all that it calls use.
    pub fn reached(&self, function: &Name) -> Vec<&Uses> {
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
        check_stage(kernel, &reached)?;
        let buffer_write = reached.iter().find_map(|uses| uses.first_buffer_write);
        let orders_buffers = reached.iter().any(|uses| uses.orders_buffers);
        let globals: IndexSet<Name> = reached.iter().flat_map(|uses| uses.globals.keys()).cloned().collect();
        if self.needs.is_web() {
            self.check_vertex_writes(kernel, buffer_write)?;
            self.check_device_limits(kernel, &globals)?;
        }
        self.note_buffers(kernel, &globals, orders_buffers);
        self.report_images(kernel, &globals);

        let interface: Vec<Name> = globals.into_iter().filter(|global| self.is_in_interface(global)).collect();
        let (model, modes) = self.model_and_modes(kernel, &interface, shares_size)?;
        Ok(EntryPoint { function: name.clone(), name, model, interface, modes })
    }

    /// An entry point lists its inputs and outputs, and from SPIR-V 1.4 on every variable that it uses.
    pub fn is_in_interface(&self, global: &Name) -> bool {
        match Shape::pointer(self.cx, self.module.items[global].results[0]) {
            Some((StorageClass::Input | StorageClass::Output, _)) => true,
            Some(_) => self.needs.version >= version(4),
            None => false,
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
