//! The shader's interface: what an entry point may take, and which storage classes fit a parameter or a variable.

use super::parameters::ParameterList;
use super::{Checked, Checker};
use crate::program::execution_model::*;
use crate::program::storage_class::*;
use crate::program::{Function, FunctionId, Interface, Linkage, VariableId};
use crate::types::{Access, Space, Type};
use aclspv_common::options::{Addressing, Standard};
use aclspv_common::{Diagnostic, Loc};
use rustc_hash::FxHashMap;
use std::ops::Range;

fn named(names: &[&str], number: u32) -> String {
    names.get(number as usize).map_or(number.to_string(), |name| format!("{name} ({number})"))
}

fn misused_class(class: u32, loc: Loc, fault: &str) -> Diagnostic {
    Diagnostic::error("storage-class", loc, format!("the storage class {} {fault}", named(&CLASS_NAMES, class)))
}

impl Checker<'_> {
    pub(super) fn check_interface(&mut self, id: FunctionId, parameters: &[VariableId]) {
        let function = &self.program[id];
        let Interface { execution_model, workgroup_size, sub_group_size, .. } = function.interface;
        if !function.is_kernel {
            let stray = execution_model.or(sub_group_size).map(|stated| stated.1).or(workgroup_size.map(|size| size.1));
            if let Some(loc) = stray.filter(|_| !self.context.is_host) {
                self.error("invalid-attribute", loc, "only a kernel can have this attribute");
            }
            return;
        }
        if self.program.types[function.signature].result != Type::Void {
            self.error("kernel-signature", function.loc, "a kernel must return 'void'");
        }
        let (model, loc) = execution_model.unwrap_or((COMPUTE, Loc::UNKNOWN));
        if ![VERTEX, FRAGMENT, COMPUTE].contains(&model) {
            let message = format!("the execution model {} is not supported", named(&MODEL_NAMES, model));
            let refusal = Diagnostic::error("execution-model", loc, message);
            self.report(refusal.help("Vertex (0), Fragment (4) and GLCompute (5) are"));
            return;
        }
        let mut locations = FxHashMap::default();
        for &parameter in parameters {
            _ = self.entry_parameter(parameter, model).and_then(|()| self.claim_location(parameter, &mut locations));
        }
    }

    /// Refuses what a kernel's type does not show: `static`, and `size_t` as the name of a parameter's type.
    pub(super) fn check_kernel_declaration(&mut self, kernel: &Function, parameters: &ParameterList) {
        if kernel.linkage == Linkage::Internal {
            self.error("kernel-signature", kernel.loc, "a kernel cannot be 'static'");
        }
        for ty in &parameters.value_types {
            if let name @ ("size_t" | "ptrdiff_t" | "intptr_t" | "uintptr_t") = &self.symbols[ty.symbol] {
                let message = format!("a kernel cannot take a '{name}', whose size on the host may differ");
                self.error("kernel-signature", ty.loc, message);
            }
        }
    }

    fn interface_of(&self, id: VariableId) -> Interface {
        self.program[id].interface.as_deref().copied().unwrap_or_default()
    }

    fn entry_parameter(&mut self, id: VariableId, model: u32) -> Checked<()> {
        let (ty, loc, interface) = (self.program[id].ty.ty, self.program[id].loc, self.interface_of(id));
        let class = interface.storage_class.map(|class| class.0);
        self.check_parameter_attributes(id, model)?;
        let space = self.program.types.pointee(ty).map(|pointee| pointee.qualifiers.space);
        let is_for_fragments = match (class, ty) {
            (Some(class), _) => !matches!(class, WORKGROUP | STORAGE_BUFFER),
            (None, Type::Image(image)) => image.access == Access::ReadOnly,
            (None, _) => matches!(space, None | Some(Space::Constant)),
        };
        let fault = match ty {
            _ if model == FRAGMENT && !is_for_fragments => {
                let message = "a fragment shader's parameter must be an input, an output, a uniform or a sampled image";
                return self.fail("fragment-parameter", loc, message);
            }
            _ if model == VERTEX && space == Some(Space::Local) => "a vertex shader has no __local memory",
            _ if self.program.types.derivations(ty).any(Type::is_matrix) => {
                "a kernel cannot take a cooperative matrix, whose layout the host does not know"
            }
            _ if class.is_some() => return Ok(()),
            Type::BOOL | Type::Event => "a kernel cannot take a 'bool' or an event, whose sizes the host does not know",
            Type::Pointer(_) if matches!(space, Some(Space::Private | Space::Generic)) => {
                "a kernel's pointer must point to __global, __constant or __local memory"
            }
            Type::Pointer(id)
                if self.program.types[id].ty.is_pointer()
                    && self.is_logical()
                    && self.options.standard < Standard::Cl2_0 =>
            {
                "a kernel cannot take a pointer to a pointer, unless addressing is physical"
            }
            Type::Record(record) if self.is_logical() && self.program.types[record].contents.has_pointer => {
                "a struct that a kernel takes by value cannot hold pointers"
            }
            _ => return Ok(()),
        };
        self.fail("kernel-signature", loc, fault)
    }

    fn check_parameter_attributes(&mut self, id: VariableId, model: u32) -> Checked<()> {
        let (ty, interface) = (self.program[id].ty.ty, self.interface_of(id));
        if let Some((_, loc)) = interface.spec_id {
            self.warn("spec-constant", loc, "'aclspv_specid' is ignored on a parameter");
        }
        if let Some((class, loc)) = interface.storage_class
            && let Some(fault) = self.storage_class_fault(class, ty, model)
        {
            return Err(self.report(misused_class(class, loc, fault)));
        }
        if let Some((class @ (INPUT | OUTPUT), loc)) = interface.storage_class
            && let Err((fault, member)) = self.locations_of(id)
        {
            let mut error = misused_class(class, loc, fault);
            if let Some(loc) = member {
                error = error.note(loc, "the member is here");
            }
            return Err(self.report(error));
        }
        if let Some((_, loc)) = interface.location.or(interface.builtin)
            && !matches!(interface.storage_class, Some((INPUT | OUTPUT, _)))
        {
            return self.fail("invalid-attribute", loc, "only a stage's input or output can have this attribute");
        }
        Ok(())
    }

    fn is_logical(&self) -> bool {
        self.options.addressing == Addressing::Logical
    }

    fn storage_class_fault(&self, class: u32, ty: Type, model: u32) -> Option<&'static str> {
        let pointee = self.program.types.pointee(ty);
        let is_writable =
            pointee.is_some_and(|pointee| !pointee.qualifiers.is_const && pointee.qualifiers.space != Space::Constant);
        let is_handle = matches!(ty, Type::Image(_));
        match class {
            INPUT | OUTPUT if model == COMPUTE => Some("is only for vertex and fragment shaders"),
            OUTPUT => (!is_writable).then_some("needs a pointer to write through"),
            INPUT => None,
            UNIFORM_CONSTANT => (!is_handle && ty != Type::Sampler).then_some("is only for images and samplers"),
            UNIFORM | PUSH_CONSTANT => {
                (is_writable || is_handle).then_some("needs a value, or a pointer to constant data")
            }
            WORKGROUP if model != COMPUTE => Some("is only for compute kernels"),
            WORKGROUP | STORAGE_BUFFER => pointee.is_none().then_some("needs a pointer"),
            PRIVATE | FUNCTION => Some("is only for variables, since the host cannot set it"),
            _ => Some("is not supported on Vulkan"),
        }
    }

    /// The locations that a stage's input or output takes. A built-in variable takes none.
    fn locations_of(&self, id: VariableId) -> Result<Range<u32>, (&'static str, Option<Loc>)> {
        let (ty, interface, types) = (self.program[id].ty.ty, self.interface_of(id), &self.program.types);
        let value = types.pointee(ty).map_or(ty, |pointee| pointee.ty);
        let count = match interface.builtin {
            Some(_) if value == Type::BOOL => 0,
            Some(_) if value.is_aggregate() => {
                return Err(("needs a scalar or a vector for a built-in variable", None));
            }
            Some(_) => types.varying_parts(value, interface.interpolation()).map(|_| 0)?,
            None => types.varying_parts(value, interface.interpolation())?.len() as u32,
        };
        let first = interface.location.map_or(0, |location| location.0);
        Ok(first..first.checked_add(count).ok_or(("needs locations below 2^32", None))?)
    }

    fn claim_location(&mut self, id: VariableId, claimed: &mut FxHashMap<(u32, u32), VariableId>) -> Checked<()> {
        let interface = self.interface_of(id);
        let (Some((class @ (INPUT | OUTPUT), _)), None) = (interface.storage_class, interface.builtin) else {
            return Ok(());
        };
        let mut locations = self.locations_of(id).unwrap_or_default();
        let Some((location, other)) = locations.find_map(|at| Some((at, claimed.insert((class, at), id)?))) else {
            return Ok(());
        };
        let [first, second] = [other, id].map(|id| self.program[id].name.map_or("", |name| &self.symbols[name]));
        let role = if class == INPUT { "inputs" } else { "outputs" };
        let message = format!("the {role} '{first}' and '{second}' are both at location {location}");
        let clash = Diagnostic::error("duplicate-location", self.program[id].loc, message);
        Err(self.report(clash.note(self.program[other].loc, format!("'{first}' is here"))))
    }

    /// The address space of a variable, once its attribute has had its say.
    pub(super) fn storage_class_of_variable(&mut self, interface: &Interface, stated: Space) -> Checked<Space> {
        let Some((class, loc)) = interface.storage_class.filter(|_| !self.context.is_host) else { return Ok(stated) };
        let fault = match (class, stated) {
            (WORKGROUP, Space::Unstated | Space::Local) => return Ok(Space::Local),
            (FUNCTION, _) if self.function.id.is_none() => "is only for the variables of a function",
            (PRIVATE | FUNCTION, Space::Unstated | Space::Private) => return Ok(Space::Private),
            (WORKGROUP | PRIVATE | FUNCTION, _) => "contradicts the variable's address space",
            (UNIFORM_CONSTANT | INPUT | UNIFORM | OUTPUT | PUSH_CONSTANT | STORAGE_BUFFER, _) => {
                "is only for an entry point's parameters"
            }
            _ => "is not supported on Vulkan",
        };
        Err(self.report(misused_class(class, loc, fault)))
    }
}
