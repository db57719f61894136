//! Converts a module that was raised back to the `spirv` dialect, with the declarations that it came with.

mod blocks;
mod signs;

use super::Target;
use crate::reflect::derive;
use aclspv_common::diagnostic::Result;
use aclspv_common::options::{FloatMode, MemoryModel};
use aclspv_common::{Diagnostic, Feature, Loc, Options};
use aclspv_dialects::keys::{self, decoration};
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode};
use aclspv_dialects::spirv::{self, EntryPoint, Shape};
use aclspv_dialects::{gpu, raw};
use aclspv_ir::{Attr, Item, Module, Name, PassContext, Type};
use indexmap::IndexSet;

/// The module must be legalised.
pub fn restore(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let Some(version) = module.attrs.int(spirv::VERSION) else {
        let message = "this module was not raised from SPIR-V, so there is nothing to restore";
        return Err(Diagnostic::error("pass-order", Loc::UNKNOWN, message).help("use 'lower-to-spirv'"));
    };
    if spirv::is_stage_of(module) {
        return Ok(());
    }
    // The module says itself what it needs, and which of its float operations must round as written.
    let mut options = Options {
        float: FloatMode { unsafe_math: true, ..FloatMode::default() },
        memory_model: Some(MemoryModel::Glsl450),
        debug_info: pass.options.debug_info,
        ..Options::default()
    };
    options.profile.features.extend(Feature::ALL);
    options.profile.quirks.clear();
    let mut target = Target::new(pass.cx, &options, module, &mut pass.diagnostics)?;
    target.needs.version = version as u32;
    module.items().filter(|item| item.def.kind == raw::GLOBAL).try_for_each(|global| target.adopt(global))?;
    target.convert_functions()?;

    let mut restored = target.with_old_declarations();
    for body in restored.items_mut().map(|item| &mut item.body).filter(|body| !body.is_empty()) {
        signs::drop_needless_casts(body);
        blocks::drop_needless_blocks(body);
    }
    // A record is added only to keep an argument in its place that the code no longer uses.
    if gpu::record(&restored) == Some(&derive(pass.cx, &restored)) {
        gpu::remove_record(&mut restored);
    }
    *module = restored;
    Ok(())
}

impl Target<'_> {
    fn adopt(&mut self, global: &Item) -> Result<()> {
        let def = match raw::opcode_in(&global.attrs) {
            Some(Opcode::Variable) => &spirv::GLOBAL_VARIABLE_DEF,
            Some(opcode) if opcode.is_constant() => spirv::def(opcode),
            _ => return Err(Diagnostic::error("invalid-ir", global.loc, "a global must be a variable or a constant")),
        };
        let mut item = global.clone();
        item.def = def;
        item.attrs.remove(keys::OP);
        item.attrs.remove(keys::PUBLIC);
        // A pass may have added an operation that reads the same built-in.
        let is_signless = Shape::pointer(self.cx, item.results[0]).is_some_and(|(_, ty)| ty.scalar() == Type::I32);
        if let Some(built_in) = spirv::decorations(&item.attrs).int(decoration::BUILT_IN).filter(|_| is_signless) {
            self.variables.built_ins.insert(built_in as u32, item.name.clone());
        }
        self.module.insert(item);
        Ok(())
    }

    /// The new module, with the old one's attributes and whatever passes have added to its needs.
    fn with_old_declarations(mut self) -> Module {
        let mut attrs = self.source.attrs.clone();
        let complete = |mut entry: EntryPoint| {
            let used = self.reached(&entry.function).into_iter().flat_map(|uses| uses.globals.keys());
            let used = used.filter(|global| self.is_in_interface(global)).cloned();
            entry.interface = Vec::from_iter(entry.interface.iter().cloned().chain(used).collect::<IndexSet<Name>>());
            entry
        };
        attrs.set(spirv::ENTRY_POINTS, Attr::from_iter(spirv::entry_points(self.source).map(complete)));

        // A module may hold narrow types that it only loads, converts and stores. And `Shader` may be implied.
        let unasked = [Capability::Shader, Capability::Int8, Capability::Int16, Capability::Float16];
        self.needs.capabilities.retain(|capability| !unasked.contains(capability));
        let needed = self.needs.declare();
        for key in [spirv::CAPABILITIES, spirv::EXTENSIONS] {
            let all: IndexSet<Attr> = attrs.list(key).iter().chain(needed.list(key)).cloned().collect();
            attrs.set(key, Attr::from_iter(all));
        }
        self.module.attrs = attrs;
        self.module
    }
}
