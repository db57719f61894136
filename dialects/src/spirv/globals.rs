//! What stands outside functions: the operands of constants and variables, decorations and entry points.

use super::enums::{Decoration, ExecutionMode, ExecutionModel};
use super::{DECORATIONS, ENTRY_POINTS, OPERANDS};
use crate::keys;
use aclspv_ir::{Attr, Attrs, Item, Module, Name, Type};

/// An operand outside a function, where there are no values.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// An item.
    Symbol(Name),
    /// A scalar, or a vector with these bits in each lane.
    Constant(Type, u64),
    Undef(Type),
    /// A word that is no id. The default of a `SpecConstant` is one literal, whatever its width.
    Literal(u64),
}

impl Operand {
    pub fn of(attr: &Attr) -> Option<Operand> {
        Some(match attr {
            Attr::Symbol(name) => Operand::Symbol(name.clone()),
            Attr::Int(literal) => Operand::Literal(*literal as u64),
            Attr::Type(ty) => Operand::Undef(*ty),
            Attr::List(pair) => Operand::Constant(pair.first()?.as_type()?, pair.get(1)?.as_int()? as u64),
            _ => return None,
        })
    }
}

impl From<Operand> for Attr {
    fn from(operand: Operand) -> Attr {
        match operand {
            Operand::Symbol(name) => Attr::Symbol(name),
            Operand::Constant(ty, bits) => Attr::from_iter([Attr::Type(ty), bits.into()]),
            Operand::Undef(ty) => Attr::Type(ty),
            Operand::Literal(literal) => literal.into(),
        }
    }
}

/// What follows a global's result id. A variable has only its initialiser here: its type gives the storage class.
pub fn global_operands(item: &Item) -> impl Iterator<Item = Operand> {
    item.attrs.list(OPERANDS).iter().filter_map(Operand::of)
}

/// The name that the specification gives an enumerant.
pub(super) fn name_of(enumerant: impl std::fmt::Debug) -> Attr {
    format!("{enumerant:?}").as_str().into()
}

/// Adds to a set of decorations.
pub fn decorate(decorations: &mut Attrs, decoration: Decoration, words: &[u32]) {
    let value = match *words {
        [] => Attr::Unit,
        [word] => word.into(),
        _ => words.iter().copied().collect(),
    };
    decorations.set(format!("{decoration:?}"), value);
}

/// The decorations among the attributes of an item or an operation.
pub fn decorations(attrs: &Attrs) -> &Attrs {
    static NONE: Attrs = Attrs::NONE;
    attrs.get(DECORATIONS).and_then(Attr::as_dict).unwrap_or(&NONE)
}

/// An execution mode, with its operands.
pub type Mode = (ExecutionMode, Vec<Operand>);

#[derive(Clone, Debug, PartialEq)]
pub struct EntryPoint {
    pub name: Name,
    pub function: Name,
    pub model: ExecutionModel,
    pub interface: Vec<Name>,
    pub modes: Vec<Mode>,
}

impl EntryPoint {
    fn of(attr: &Attr) -> Option<EntryPoint> {
        let attrs = attr.as_dict()?;
        let mode = |mode: &Attr| {
            let (name, operands) = mode.as_list()?.split_first()?;
            Some((name.as_str()?.parse().ok()?, operands.iter().filter_map(Operand::of).collect()))
        };
        Some(EntryPoint {
            name: attrs.str(keys::NAME)?.into(),
            function: attrs.symbol(keys::FUNCTION)?.clone(),
            model: attrs.str(keys::MODEL)?.parse().ok()?,
            interface: attrs.list(keys::INTERFACE).iter().filter_map(Attr::as_symbol).cloned().collect(),
            modes: attrs.list(keys::MODES).iter().map(mode).collect::<Option<_>>()?,
        })
    }
}

impl From<EntryPoint> for Attr {
    fn from(entry: EntryPoint) -> Attr {
        let mode = |(mode, operands): Mode| -> Attr {
            std::iter::once(name_of(mode)).chain(operands.into_iter().map(Attr::from)).collect()
        };
        Attrs::of(keys::NAME, Attr::Str(entry.name))
            .with(keys::FUNCTION, Attr::Symbol(entry.function))
            .with(keys::MODEL, name_of(entry.model))
            .with(keys::INTERFACE, Attr::from_iter(entry.interface.into_iter().map(Attr::Symbol)))
            .with(keys::MODES, Attr::from_iter(entry.modes.into_iter().map(mode)))
            .into()
    }
}

pub fn entry_points(module: &Module) -> impl Iterator<Item = EntryPoint> {
    module.attrs.list(ENTRY_POINTS).iter().filter_map(EntryPoint::of)
}
