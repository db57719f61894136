//! What one compile shares: its sources, the registered dialects and their types. Nothing is global.

use crate::{Attr, Dialect, Module, Name, OpDef, OpKind, Type};
use aclspv_common::diagnostic::Location;
use aclspv_common::source::Origin;
use aclspv_common::{Loc, Sources};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A type that a dialect defines, written `!cl.array<f32, 4>`. Equal names and parameters make equal types.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct DialectType {
    /// With its dialect, as in `cl.array`.
    pub name: Name,
    /// What stands between the angle brackets.
    pub params: Vec<Attr>,
}

/// The name of a dialect, and the function that defines it.
type Deferred = (&'static str, fn() -> Dialect);

/// Rewrites what IR text of an earlier version said in another way.
pub(crate) type Upgrade = fn(&mut Context, &mut Module) -> Result<(), String>;

/// The indices of distinct types start here, above those of interned ones.
const FIRST_DISTINCT: usize = 1 << 23;

/// What one compile shares: its dialects, their types, and its sources.
#[derive(Debug, Default)]
pub struct Context {
    #[doc(hidden)]
    pub sources: Sources,
    dialects: Vec<Dialect>,
    deferred: Vec<Deferred>,
    defs: FxHashMap<OpKind, &'static OpDef>,
    types: IndexSet<DialectType, FxBuildHasher>,
    distinct_types: Vec<DialectType>,
    pub(crate) upgrades: Vec<Upgrade>,
}

impl Context {
    #[doc(hidden)]
    pub fn register(&mut self, dialect: Dialect) {
        self.defs.extend(dialect.ops.iter().map(|def| (def.kind, def)));
        self.dialects.push(dialect);
    }

    /// Registers a dialect that is too large to define at start-up. Its operations are slower to look up.
    #[doc(hidden)]
    pub fn defer(&mut self, name: &'static str, define: fn() -> Dialect) {
        self.deferred.push((name, define));
    }

    /// Registers what to do with a module that was read from text of an earlier version, or of no stated one.
    #[doc(hidden)]
    pub fn on_old_text(&mut self, upgrade: Upgrade) {
        self.upgrades.push(upgrade);
    }

    /// The registered dialects, but for `spirv`.
    pub fn dialects(&self) -> &[Dialect] {
        &self.dialects
    }

    /// The deferred dialects too, each of which is defined when the iterator reaches it.
    #[doc(hidden)]
    pub fn all_dialects(&self) -> impl Iterator<Item = Dialect> {
        self.dialects.iter().copied().chain(self.deferred.iter().map(|(_, define)| define()))
    }

    #[doc(hidden)]
    pub fn all_defs(&self) -> impl Iterator<Item = &'static OpDef> {
        self.all_dialects().flat_map(|dialect| dialect.ops)
    }

    /// The definition of an operation.
    ///
    /// # Panics
    /// If the operation's dialect was not registered.
    #[inline]
    pub fn def(&self, kind: OpKind) -> &'static OpDef {
        let def = self.defs.get(&kind).copied().or_else(|| self.all_defs().find(|def| def.kind == kind));
        def.expect("the dialect of an operation is registered before it is built")
    }

    /// Looks up a full name, such as `arith.addi`.
    pub fn find_def(&self, full_name: &str) -> Option<&'static OpDef> {
        let (dialect, name) = full_name.split_once('.')?;
        let by_hash = self.defs.get(&OpKind::named(dialect, name)).copied().filter(|def| def.name == name);
        by_hash.or_else(|| {
            let deferred = self.deferred.iter().filter(|known| known.0 == dialect).map(|(_, define)| define());
            let found = self.dialects.iter().copied().chain(deferred).find(|known| known.name == dialect)?;
            found.ops.iter().find(|def| def.name == name)
        })
    }

    /// The type `!name<params>`. It needs no other declaration.
    pub fn intern_type(&mut self, name: impl Into<Name>, params: Vec<Attr>) -> Type {
        Type::from_dialect_index(self.types.insert_full(DialectType { name: name.into(), params }).0)
    }

    /// What [`intern_type`](Self::intern_type) made a type of; `None` for a built-in one.
    pub fn dialect_type(&self, ty: Type) -> Option<&DialectType> {
        let index = ty.dialect_index()?;
        index.checked_sub(FIRST_DISTINCT).map_or_else(|| self.types.get_index(index), |at| self.distinct_types.get(at))
    }

    /// The number or vector that carries a type which has a [definition](crate::TypeDef).
    pub fn carrier(&self, ty: Type) -> Option<Type> {
        self.checked_carrier(ty).ok().flatten()
    }

    /// The same, or why the type's dialect refuses it.
    pub(crate) fn checked_carrier(&self, ty: Type) -> Result<Option<Type>, String> {
        let Some(DialectType { name, params }) = self.dialect_type(ty) else { return Ok(None) };
        let prefix = name.split('.').next();
        let owner = self.dialects.iter().find(|dialect| Some(dialect.name) == prefix && !dialect.types.is_empty());
        let Some(owner) = owner else { return Ok(None) };
        let def = owner.types.iter().find(|def| def.name == &**name).ok_or("its dialect has no such type")?;
        let carrier = (def.carrier)(params)?;
        if carrier.size() > 0 { Ok(Some(carrier)) } else { Err("its carrier is no number or vector".into()) }
    }

    /// The file, line and column of a place: outside macros, and in the innermost function that the user wrote.
    pub fn location(&self, loc: Loc) -> Option<Location> {
        self.sources.location(loc)
    }

    /// The place of an operation of a callee, once that is copied to a call.
    pub fn inlined_loc(&mut self, callee: Loc, call: Loc) -> Loc {
        self.sources.derive(Origin::Inlined { callee, call })
    }

    /// A context with the same dialects and types, for a caller that must build but cannot change this one.
    #[doc(hidden)]
    pub fn scratch(&self) -> Context {
        Context {
            dialects: self.dialects.clone(),
            deferred: self.deferred.clone(),
            defs: self.defs.clone(),
            types: self.types.clone(),
            distinct_types: self.distinct_types.clone(),
            ..Context::default()
        }
    }

    /// A new *distinct* type, which equals no other, as a struct does in C.
    /// It is defined afterwards, so that its parameters can lead back to it.
    #[doc(hidden)]
    pub fn declare_type(&mut self) -> Type {
        self.distinct_types.push(DialectType { name: Name::default(), params: Vec::new() });
        Type::from_dialect_index(FIRST_DISTINCT + self.distinct_types.len() - 1)
    }

    /// Says what a type of [`declare_type`](Self::declare_type) is.
    #[doc(hidden)]
    pub fn define_type(&mut self, ty: Type, name: impl Into<Name>, params: Vec<Attr>) {
        let index = ty.dialect_index().and_then(|index| index.checked_sub(FIRST_DISTINCT)).expect("a distinct type");
        self.distinct_types[index] = DialectType { name: name.into(), params };
    }

    #[doc(hidden)]
    pub fn is_distinct(&self, ty: Type) -> bool {
        ty.dialect_index().is_some_and(|index| index >= FIRST_DISTINCT)
    }
}
