//! Declarations and definitions of functions, and the sides that they run on.

use super::declarators::Derived;
use super::parameters::ParameterList;
use super::references::Target;
use super::scope::Entity;
use super::specifiers::Base;
use super::{Checked, Checker, Context};
use crate::preprocess::Side;
use crate::program::{Body, Function, FunctionId, Interface, Linkage, Sides, VariableId, may_complete};
use crate::syntax::Storage;
use crate::syntax::tree::{Declarator, Derivation, Name, Unread};
use crate::types::{Space, Type};
use aclspv_common::{Diagnostic, Loc};
use smallvec::SmallVec;

/// Each declaration and each call of a name looks at all its overloads.
const MAX_OVERLOADS: usize = 1024;
/// Later passes take more than linear time in the size of a function.
const MAX_FUNCTION_TOKENS: usize = 1_000_000;

impl Checker<'_> {
    pub(super) fn function(
        &mut self,
        base: &Base,
        declarator: &Declarator,
        name: Name,
        derived: Derived,
        body: Option<Unread>,
    ) -> Checked<()> {
        let (restrictions, exception_specification) = match declarator.derivations.last() {
            Some((_, Derivation::Function(list))) => (&list.restrictions[..], list.exception_specification),
            _ if body.is_some() => {
                return self.fail("syntax", name.loc, "a function's definition needs a parameter list");
            }
            _ => (&[][..], None),
        };
        if body.is_some() && self.function.id.is_some() {
            if !std::mem::replace(&mut self.function.holds_function, true) {
                self.error("syntax", name.loc, "a function cannot be defined inside another; is a '}' missing?");
            }
            // Most likely a brace is missing, so the function is checked as if it stood at file scope.
            let check = |this: &mut Self| this.function(base, declarator, name, derived, body);
            return self.outside_function(|this| this.in_scope(this.scopes.file_scope(), check));
        }
        // A prototype of `printf` must not hide the built-in function.
        if body.is_none() && derived.parameters.ellipsis.is_some() && &self.symbols[name.symbol] == "printf" {
            return Ok(());
        }
        let Type::Function(signature) = derived.ty.ty else { return Ok(()) };
        let annotations = self.with_pragmas(derived.attributes.interface.annotations);
        let function = Function {
            name: name.symbol,
            loc: name.loc,
            signature,
            linkage: match base.storage {
                Some(Storage::Static) => Linkage::Internal,
                _ if base.is_inline => Linkage::Inline,
                _ => Linkage::External,
            },
            sides: self.sides(restrictions, base.is_kernel)?,
            is_restricted: !restrictions.is_empty(),
            is_kernel: base.is_kernel && !self.context.is_host,
            is_overloadable: derived.attributes.is_overloadable,
            is_library: self.context.is_library,
            inline: derived.attributes.inline,
            interface: Interface { annotations, ..derived.attributes.interface },
            body: Body::Missing,
        };
        if function.sides.device && !self.context.is_host {
            self.check_restrictions(&function, base, &derived, exception_specification);
        }
        if function.is_kernel {
            self.check_kernel_declaration(&function, &derived.parameters);
        }
        let id = self.declare_function(function, body.is_some())?;
        if let Some(body) = body {
            self.define(id, derived.parameters, body);
        }
        self.refer_in_declaration(name, Target::Function(id));
        Ok(())
    }

    /// Where a function runs: as `restrict(..)` says, or else as its file does.
    /// A kernel in a shared file is the device's alone.
    fn sides(&mut self, restrictions: &[Name], is_kernel: bool) -> Checked<Sides> {
        let mut sides = Sides { host: false, device: false };
        for word in restrictions {
            match &self.symbols[word.symbol] {
                "amp" => sides.device = true,
                "cpu" => sides.host = true,
                other => {
                    let message = format!("there is no restriction '{other}': 'amp' is the device, and 'cpu' the host");
                    return self.fail("restriction", word.loc, message);
                }
            }
        }
        Ok(match self.context.side {
            _ if !restrictions.is_empty() => sides,
            None => Sides { host: self.context.is_host, device: !self.context.is_host },
            Some(side) => Sides {
                host: side == Side::Host || side == Side::HostAndDevice && !is_kernel,
                device: side != Side::Host,
            },
        })
    }

    pub(super) fn runs_here(&self, id: FunctionId) -> bool {
        let function = &self.program[id];
        function.is_library || if self.context.is_host { function.sides.host } else { function.sides.device }
    }

    /// What the declaration of a function for the device may not say.
    fn check_restrictions(
        &mut self,
        function: &Function,
        base: &Base,
        derived: &Derived,
        exception_specification: Option<Loc>,
    ) {
        let has_two_restrictions = function.is_restricted && function.sides.host;
        let faults = [
            (derived.parameters.ellipsis, "variadic", "cannot be variadic"),
            (
                exception_specification.or(derived.attributes.nothrow),
                "exception-specification",
                "cannot have an exception specification",
            ),
            (base.extern_c.filter(|_| has_two_restrictions), "extern-c", "and the host cannot be 'extern \"C\"'"),
            (base.virtual_keyword, "virtual", "cannot be 'virtual'"),
        ];
        for (loc, code, fault) in faults {
            if let Some(loc) = loc {
                self.error(code, loc, format!("a function that runs on the device {fault}"));
            }
        }
        let outer = std::mem::take(&mut self.function.has_refused_double);
        self.ensure_wholly_in_profile(self.program.types[function.signature].result, function.loc);
        for &parameter in &derived.parameters.variables {
            self.ensure_wholly_in_profile(self.program[parameter].ty.ty, self.program[parameter].loc);
        }
        self.function.has_refused_double |= outer;
    }

    /// Binds the name, to an earlier declaration's function if there is one.
    fn declare_function(&mut self, function: Function, is_definition: bool) -> Checked<FunctionId> {
        let name = Name { symbol: function.name, loc: function.loc };
        let mut overloads = match self.linked_names.get(&name.symbol) {
            Some(Entity::Functions(overloads)) => overloads.clone(),
            _ => SmallVec::new(),
        };
        let id = match overloads.iter().find(|&&earlier| self.is_same_function(&self.program[earlier], &function)) {
            Some(&earlier) => self.redeclare(earlier, function, is_definition).map(|()| earlier)?,
            None if overloads.len() == MAX_OVERLOADS => {
                let message = format!("this name has more than {MAX_OVERLOADS} overloads");
                return self.fail("limit-exceeded", name.loc, message);
            }
            None => {
                self.program.functions.push(function);
                overloads.push(FunctionId(self.program.functions.len() - 1));
                overloads[overloads.len() - 1]
            }
        };
        match self.scopes.name_here(name.symbol) {
            Some(earlier) if !matches!(earlier.meaning, Entity::Functions(_) | Entity::Broken { .. }) => {
                return Err(self.redefinition(name.symbol, name.loc, earlier.loc));
            }
            _ => self.scopes.bind_name(name.symbol, Entity::Functions(overloads.clone()), name.loc),
        }
        self.linked_names.insert(name.symbol, Entity::Functions(overloads));
        Ok(id)
    }

    fn is_same_function(&self, earlier: &Function, later: &Function) -> bool {
        let parameters = |function: &Function| &self.program.types[function.signature].parameters;
        let is_overload =
            (earlier.is_overloadable || later.is_overloadable) && parameters(earlier) != parameters(later);
        let share_a_side = earlier.sides.host && later.sides.host || earlier.sides.device && later.sides.device;
        !is_overload && (share_a_side || !earlier.is_restricted && !later.is_restricted)
    }

    fn redeclare(&mut self, id: FunctionId, later: Function, is_definition: bool) -> Checked<()> {
        let (earlier, name) = (&self.program[id], Name { symbol: later.name, loc: later.loc });
        let types = [earlier, &later].map(|function| Type::Function(function.signature));
        if !self.is_compatible(types[0], types[1]) {
            return Err(self.conflict(name, types[1].into(), types[0].into(), earlier.loc));
        }
        if earlier.sides != later.sides && earlier.is_restricted && later.is_restricted {
            let message = format!("the restrictions of '{}' overlap with those of another", &self.symbols[name.symbol]);
            return Err(
                self.report(Diagnostic::error("restriction", name.loc, message).note(earlier.loc, "the other is here"))
            );
        }
        if is_definition && !matches!(earlier.body, Body::Missing) {
            return Err(self.redefinition(name.symbol, name.loc, earlier.loc));
        }
        let interface = self.merged_interface(earlier.interface, later.interface)?;
        let function = &mut self.program[id];
        function.interface = interface;
        function.inline = later.inline.or(function.inline);
        function.is_kernel |= later.is_kernel;
        function.linkage = function.linkage.min(later.linkage);
        if later.is_restricted || is_definition && !function.is_restricted {
            (function.sides, function.is_restricted) = (later.sides, later.is_restricted);
        }
        if is_definition {
            function.loc = later.loc;
        }
        Ok(())
    }

    /// What two declarations of one function say together. They must not contradict each other.
    fn merged_interface(&mut self, mut interface: Interface, later: Interface) -> Checked<Interface> {
        if let Some((size, loc)) = later.workgroup_size {
            self.set_once(&mut interface.workgroup_size, size, loc)?;
        }
        if let Some((model, loc)) = later.execution_model {
            self.set_once(&mut interface.execution_model, model, loc)?;
        }
        if let Some((size, loc)) = later.sub_group_size {
            self.set_once(&mut interface.sub_group_size, size, loc)?;
        }
        if let Some((operation, loc)) = later.operation {
            self.set_once(&mut interface.operation, operation, loc)?;
        }
        if let Some((instruction, loc)) = later.instruction {
            self.set_once(&mut interface.instruction, instruction, loc)?;
        }
        interface.annotations = interface.annotations.and(later.annotations, &mut self.symbols);
        interface.hints = interface.hints.and(later.hints, &mut self.symbols);
        Ok(interface)
    }

    fn define(&mut self, id: FunctionId, parameters: ParameterList, body: Unread) {
        if body.end - body.start > MAX_FUNCTION_TOKENS {
            let message = format!("this function has more than {MAX_FUNCTION_TOKENS} tokens");
            self.error("limit-exceeded", self.program[id].loc, message);
        } else if self.runs_here(id) {
            let has_refused_double = std::mem::take(&mut self.function.has_refused_double);
            self.in_body(|this| {
                this.function.has_refused_double = has_refused_double;
                this.in_scope(parameters.scope, |this| this.check_body(id, &parameters.variables, body))
            });
        } else {
            self.program[id].body = Body::Skipped;
            self.in_scope(parameters.scope, |this| this.skim(body));
        }
    }

    /// Parses a body that cannot be checked: one of the other side, or of a faulty declaration.
    pub(super) fn skim(&mut self, body: Unread) {
        self.skim_with(|this| _ = this.statements(body, &mut Vec::new()));
    }

    /// Checks code of which nothing is made, and reports only its syntax.
    pub(super) fn skim_with(&mut self, check: impl FnOnce(&mut Self)) {
        self.in_body(|this| {
            this.context.is_skimmed = true;
            check(this);
        });
    }

    /// Checks a body with a fresh [`FunctionState`](super::FunctionState). Its pragmas end with it, except `pack`.
    fn in_body(&mut self, check: impl FnOnce(&mut Self)) {
        let outer = self.context;
        self.outside_function(check);
        self.context = Context { pack: self.context.pack, ..outer };
    }

    fn check_body(&mut self, id: FunctionId, parameters: &[VariableId], body: Unread) {
        let function = &self.program[id];
        let (loc, signature) = (function.loc, self.program.types[function.signature].clone());
        (self.function.id, self.function.runs_on_host) = (Some(id), function.sides.host);
        self.function.definition.is_suspect = function.is_restricted;
        self.function.definition.parameters = parameters.to_vec();
        if signature.result != Type::Void {
            _ = self.ensure_complete(signature.result, loc, "the result of a function");
        }
        if signature.is_variadic {
            let arguments = self.automatic(None, self.size_t().in_space(Space::Private), loc);
            self.function.variadic_arguments = Some(arguments);
            self.function.definition.parameters.push(arguments);
        }
        self.check_interface(id, parameters);
        let (errors, mut statements) = (self.quota.errors(), Vec::new());
        for &parameter in parameters {
            self.check_parameter(parameter);
        }
        self.statements(body, &mut statements);
        let end = self.parser.end_of(body);
        self.check_labels();
        // A faulty or skipped statement may have been the `return`.
        let is_faultless = errors == self.quota.errors() && self.struck_out.is_empty();
        if signature.result != Type::Void && is_faultless && may_complete(&statements) {
            self.warn_of_missing_return(id, end);
        }
        let mut definition = std::mem::take(&mut self.function.definition);
        (definition.statements, definition.end) = (statements, end);
        self.program[id].body = Body::Defined(Box::new(definition));
    }

    fn check_parameter(&mut self, id: VariableId) {
        let (ty, loc) = (self.program[id].ty.ty, self.program[id].loc);
        if self.ensure_complete(ty, loc, "a parameter").is_err() {
            self.program[id].ty.ty = Type::Error;
        }
        self.function.definition.is_suspect |= self.program.types.holds_function_pointer(ty);
    }

    fn warn_of_missing_return(&mut self, id: FunctionId, end: Loc) {
        let name = &self.symbols[self.program[id].name];
        if name != "main" {
            self.warn("missing-return", end, format!("'{name}' can reach its end without returning a value"));
        }
    }
}
