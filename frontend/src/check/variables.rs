//! Variables: where each object lives, and what it starts as.

use super::declarators::Derived;
use super::references::Target;
use super::scope::Entity;
use super::specifiers::Base;
use super::{Checked, Checker};
use crate::preprocess::Symbol;
use crate::program::{Data, Expr, Kind, Linkage, Statement, StatementKind, Storage, Store, Variable, VariableId};
use crate::syntax::tree::{Initializer, Name};
use crate::syntax::{Parser, Storage as Class};
use crate::types::{Qualified, Space, Type};
use aclspv_common::Loc;

/// The size of the largest variable, in bytes.
pub const MAX_OBJECT_SIZE: u64 = 64 << 20;

impl Checker<'_> {
    fn add_variable(&mut self, name: Option<Symbol>, ty: Qualified, storage: Storage, loc: Loc) -> VariableId {
        let align = self.program.types.align_of(ty);
        self.program.variables.push(Variable {
            name,
            loc,
            ty,
            alias: None,
            align,
            storage,
            known_value: None,
            interface: None,
            annotations: Default::default(),
        });
        VariableId(self.program.variables.len() - 1)
    }

    pub(super) fn automatic(&mut self, name: Option<Symbol>, ty: Qualified, loc: Loc) -> VariableId {
        self.add_variable(name, ty, Storage::Automatic, loc)
    }

    pub(super) fn anonymous_static(&mut self, ty: Qualified, data: Data, is_string: bool, loc: Loc) -> VariableId {
        let storage = Storage::Static { data: Some(data), linkage: Linkage::Internal, is_string, is_host_only: true };
        self.add_variable(None, ty, storage, loc)
    }

    pub(super) fn variable(
        &mut self,
        base: &Base,
        name: Name,
        mut derived: Derived,
        is_initialized: bool,
        out: &mut Vec<Statement>,
    ) -> Checked<()> {
        let deduced = base.is_deduced.then(|| self.deducing_initializer(is_initialized, name.loc)).transpose()?;
        derived.ty.ty = deduced.as_ref().map_or(derived.ty.ty, |value| value.ty);
        let has_linkage = self.function.id.is_none() || base.storage == Some(Class::Extern);
        let is_static = has_linkage || base.storage == Some(Class::Static);
        // A device has no mutable globals, so there a static specialisation constant need not say `const`.
        derived.ty.qualifiers.is_const |=
            is_static && derived.attributes.interface.spec_id.is_some() && !self.context.is_host;
        derived.ty.qualifiers.space = self.space_of(&derived, is_static, is_initialized, name.loc)?;
        let is_static = is_static || derived.ty.qualifiers.space != Space::Private;
        let linkage =
            if has_linkage && base.storage != Some(Class::Static) { Linkage::External } else { Linkage::Internal };
        let storage = match base.storage {
            Some(Class::Extern) if !is_initialized => Storage::Extern,
            _ if is_static => {
                Storage::Static { data: None, linkage, is_string: false, is_host_only: !self.is_device_code() }
            }
            _ => Storage::Automatic,
        };
        let id = self.declare_variable(name, derived.ty, storage, has_linkage, is_initialized)?;
        self.program[id].alias = base.alias;
        let annotations = self.with_pragmas(derived.attributes.interface.annotations);
        self.program[id].annotations = self.program[id].annotations.and(annotations, &mut self.symbols);
        // An earlier declaration may have had an incomplete type.
        let align = self.program.types.align_of(derived.ty).max(derived.attributes.aligned.unwrap_or(1));
        self.program[id].align = self.program[id].align.max(align);
        let kind = match derived.variable_length {
            Some(length) if is_static || is_initialized => {
                return Err(self.misplaced_variable_length(length.loc));
            }
            Some(length) => {
                self.function.definition.is_suspect = true;
                StatementKind::DeclareVariableLength(id, length)
            }
            None => {
                let stores = match deduced {
                    Some(value) => Some(vec![Store { offset: 0, bits: None, value }]),
                    None => is_initialized.then(|| self.stores_of(id)).transpose()?,
                };
                StatementKind::Declare(id, self.initialize(id, stores, derived.attributes.interface.spec_id)?)
            }
        };
        self.refer_in_declaration(name, Target::Variable(id));
        match kind {
            StatementKind::Declare(_, Some(stores)) if is_static => self.set_data(id, &stores)?,
            _ if is_static => {}
            kind => out.push(Statement::new(kind, name.loc)),
        }
        Ok(())
    }

    /// The address space of a variable. Constant data that states none is private, so that plain pointers can point to it.
    fn space_of(&mut self, derived: &Derived, is_static: bool, is_initialized: bool, loc: Loc) -> Checked<Space> {
        let Qualified { ty, qualifiers } = derived.ty;
        let space = self.storage_class_of_variable(&derived.attributes.interface, qualifiers.space)?;
        let is_kernel_scope = self.function.id.is_some_and(|id| self.program[id].is_kernel) && self.scopes.depth() == 2;
        let is_private_by_attribute = derived.attributes.interface.storage_class.is_some() && space == Space::Private;
        let fault = match space {
            _ if matches!(ty, Type::Image(_)) => "an image can only be a parameter",
            _ if ty == Type::Event && (is_static || space > Space::Private) => {
                "an event can only be a private variable"
            }
            _ if self.program.types.innermost(ty).is_matrix() && (is_static || space > Space::Private) => {
                "a cooperative matrix can only be a private variable"
            }
            Space::Local if is_initialized => "a __local variable cannot have an initialiser",
            Space::Local if !is_kernel_scope && !self.context.is_library => {
                "a __local variable must be declared in the outermost block of a kernel"
            }
            Space::Generic => "no variable can be in the generic address space, though a pointer can point there",
            Space::Global if !is_static => {
                "a function's variable cannot be in __global memory, though it can point there"
            }
            Space::Private if is_static && !is_private_by_attribute => "a static variable cannot be __private",
            Space::Unstated if is_static && ty == Type::Sampler => return Ok(Space::Constant),
            Space::Unstated if is_static && (self.context.is_host || !qualifiers.is_const) => return Ok(Space::Global),
            Space::Unstated => return Ok(Space::Private),
            space => return Ok(space),
        };
        self.fail("address-space", loc, fault)
    }

    /// Binds the name, to an earlier declaration's variable if there is one.
    fn declare_variable(
        &mut self,
        name: Name,
        ty: Qualified,
        storage: Storage,
        has_linkage: bool,
        is_initialized: bool,
    ) -> Checked<VariableId> {
        let earlier = self.linked_names.get(&name.symbol).filter(|_| has_linkage);
        let Some(&Entity::Variable(id)) = earlier else {
            let id = self.add_variable(Some(name.symbol), ty, storage, name.loc);
            self.bind_new(name.symbol, Entity::Variable(id), name.loc)?;
            if has_linkage {
                self.linked_names.insert(name.symbol, Entity::Variable(id));
            }
            return Ok(id);
        };
        let earlier = &self.program[id];
        if is_initialized && matches!(earlier.storage, Storage::Static { data: Some(_), .. }) {
            return Err(self.redefinition(name.symbol, name.loc, earlier.loc));
        }
        if earlier.ty.qualifiers != ty.qualifiers || !self.is_compatible(earlier.ty.ty, ty.ty) {
            return Err(self.conflict(name, ty, earlier.ty, earlier.loc));
        }
        if self.program.types.layout(ty.ty).is_some() {
            self.program[id].ty = ty;
        }
        if matches!(self.program[id].storage, Storage::Extern) {
            (self.program[id].storage, self.program[id].loc) = (storage, name.loc);
        }
        self.scopes.bind_name(name.symbol, Entity::Variable(id), name.loc);
        Ok(id)
    }

    fn deducing_initializer(&mut self, is_initialized: bool, loc: Loc) -> Checked<Expr> {
        match is_initialized.then(|| self.parse(Parser::initializer)).transpose()? {
            Some(Initializer::Expr(value)) => self.value(&value),
            _ => self.fail("invalid-initializer", loc, "'__auto_type' needs an expression to take its type from"),
        }
    }

    /// Reads and checks the initialiser, which may complete the variable's type.
    fn stores_of(&mut self, id: VariableId) -> Checked<Vec<Store>> {
        let initializer = self.parse(Parser::initializer).inspect_err(|_| self.program[id].ty.ty = Type::Error)?;
        let mut ty = self.program[id].ty.ty;
        let stores = self.initializer(&mut ty, &initializer);
        self.program[id].ty.ty =
            if stores.is_err() && self.program.types.layout(ty).is_none() { Type::Error } else { ty };
        stores
    }

    /// Checks the variable now that its type is final, and gives the stores that it starts with.
    fn initialize(
        &mut self,
        id: VariableId,
        mut stores: Option<Vec<Store>>,
        spec_id: Option<(u32, Loc)>,
    ) -> Checked<Option<Vec<Store>>> {
        let Variable { ty: Qualified { ty, qualifiers }, loc, .. } = self.program[id];
        if matches!(self.program[id].storage, Storage::Extern) {
            return Ok(None);
        }
        self.ensure_complete(ty, loc, "a variable").inspect_err(|_| self.program[id].ty.ty = Type::Error)?;
        self.ensure_size(ty, MAX_OBJECT_SIZE, loc)?;
        if let Some((spec_id, loc)) = spec_id {
            self.specialize(id, spec_id, &mut stores, loc)?;
        }
        if qualifiers.space == Space::Constant && stores.is_none() {
            return self.fail("invalid-initializer", loc, "a __constant variable needs an initialiser");
        }
        let is_read_only = self.program[id].ty.is_read_only() && !qualifiers.is_volatile;
        match stores.as_deref() {
            Some([Store { value: value @ Expr { kind: Kind::Constant(_) | Kind::SpecConstant { .. }, .. }, .. }])
                if is_read_only && value.ty == ty =>
            {
                self.program[id].known_value = Some(value.clone());
            }
            _ if self.function.id.is_some() => self.ensure_in_profile(ty, loc),
            _ => {}
        }
        self.function.definition.is_suspect |= self.program.types.holds_function_pointer(ty);
        Ok(stores)
    }

    fn set_data(&mut self, id: VariableId, stores: &[Store]) -> Checked<()> {
        // Every read of a specialised constant gives the constant, so its bytes need only the default.
        let filled = match self.program[id].known_value {
            Some(Expr { kind: Kind::SpecConstant { default, .. }, ty, loc, .. }) => {
                self.data(&[Store { offset: 0, bits: None, value: Expr::constant(ty, default, loc) }])?
            }
            _ => self.data(stores)?,
        };
        if let Storage::Static { data, .. } = &mut self.program[id].storage {
            *data = Some(filled);
        }
        Ok(())
    }
}
