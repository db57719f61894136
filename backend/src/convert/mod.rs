//! Converts the SSA dialects to the `spirv` dialect, in one walk over each function.
//! Invariant: variables, constants and capabilities are declared on first use, so a module has none that it does not use.

mod arithmetic;
mod buffers;
mod control;
mod dot;
mod entry;
mod function;
mod image;
mod invocation;
mod matrix;
mod memory;
mod modes;
mod needs;
mod raw;
mod restore;
mod stage;
mod survey;
mod tables;
mod variables;
mod web;

pub use restore::restore;

use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::Op as Opcode;
use aclspv_dialects::{func, gpu, spirv};
use aclspv_ir::{Attrs, Context, Item, Module, Name, PassContext};
use rustc_hash::FxHashMap;

/// The module being built, and what its functions share.
struct Target<'a> {
    cx: &'a mut Context,
    options: &'a Options,
    source: &'a Module,
    module: Module,
    needs: needs::Needs<'a>,
    survey: survey::Survey,
    variables: variables::Variables,
    uses: FxHashMap<Name, function::Uses>,
    /// The attributes of an instruction that must round as it is written.
    exact: Attrs,
    warnings: &'a mut Vec<Diagnostic>,
}

/// The module must be legalised.
pub fn convert(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if module.attrs.has(spirv::VERSION) {
        return restore(pass, module);
    }
    let record = match module.items.values().find(|item| func::is_kernel(item)) {
        Some(kernel) if gpu::record(module).is_none() => return Err(too_early(kernel.loc, "bind-arguments")),
        _ => gpu::record(module).cloned().unwrap_or_default(),
    };
    let mut target = Target::new(pass.cx, pass.options, module, &mut pass.diagnostics)?;
    target.convert_functions()?;
    *module = target.finish(record)?;
    Ok(())
}

impl<'a> Target<'a> {
    fn new(
        cx: &'a mut Context,
        options: &'a Options,
        module: &'a Module,
        warnings: &'a mut Vec<Diagnostic>,
    ) -> Result<Self> {
        Ok(Target {
            cx,
            options,
            source: module,
            module: Module::default(),
            needs: needs::Needs::new(options)?,
            survey: survey::Survey::of(module, options.profile.api == Api::WebGpu),
            variables: variables::Variables::default(),
            uses: FxHashMap::default(),
            exact: Attrs::of(spirv::DECORATIONS, Attrs::of(decoration::NO_CONTRACTION, ())),
            warnings,
        })
    }

    fn convert_functions(&mut self) -> Result<()> {
        let module = self.source;
        let functions = || module.items.values().filter(|item| item.def.kind == func::FUNC);
        // The functions take their names before any global can.
        for item in functions() {
            self.add_function(item.name.clone(), item.loc);
        }
        for item in functions() {
            function::convert(self, item)?;
        }
        Ok(())
    }

    fn add_function(&mut self, name: Name, loc: Loc) {
        self.module.insert(Item::new(spirv::def(Opcode::Function), name, loc, Vec::new()));
    }
}

fn too_early(loc: Loc, pass: &str) -> Diagnostic {
    Diagnostic::error("not-lowered", loc, format!("this cannot be converted to SPIR-V before '{pass}' has run"))
}
