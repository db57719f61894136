//! What an operation is. One entry says all: name, manual, traits, signature, and hooks to verify, fold and run it.

use crate::eval::Kernel;
use crate::rewrite::Rewrite;
use crate::{
    AttrKind, Attrs, Body, Builder, Class, Context, Count, Flow, Item, Op, PointerUse, Surroundings, Traits, Type,
    Value,
};
use aclspv_common::Diagnostic;
use std::fmt;

/// Names an operation. It is computed from the name, so it is the same in every context and works in a `match`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct OpKind(u64);

const fn fnv1a(text: &str) -> u32 {
    let (mut hash, mut at) = (0x811c_9dc5_u32, 0);
    while at < text.len() {
        hash = (hash ^ text.as_bytes()[at] as u32).wrapping_mul(0x0100_0193);
        at += 1;
    }
    hash
}

impl OpKind {
    /// The operation `dialect.name`.
    pub const fn named(dialect: &str, name: &str) -> OpKind {
        OpKind::numbered(dialect, fnv1a(name))
    }

    /// For a dialect whose operations have numbers of their own.
    #[doc(hidden)]
    pub const fn numbered(dialect: &str, number: u32) -> OpKind {
        OpKind((fnv1a(dialect) as u64) << 32 | number as u64)
    }

    #[doc(hidden)]
    pub const fn number(self) -> u32 {
        self.0 as u32
    }
}

/// An operation with one result, as hooks see it: it need not exist yet.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Proposal<'a> {
    /// They fit its signature.
    pub operands: &'a [Value],
    /// The type of its result. For an expansion, that of the first of several, or a boolean if it has none.
    pub result: Type,
    /// Its attributes.
    pub attrs: &'a Attrs,
}

impl<'a> Proposal<'a> {
    #[doc(hidden)]
    pub fn new(operands: &'a [Value], result: Type, attrs: &'a Attrs) -> Self {
        Proposal { operands, result, attrs }
    }
}

type Verify = fn(&Body, Op, Surroundings) -> Result<(), String>;
type VerifyItem = fn(&Item) -> Result<(), String>;
type Fold = fn(&mut Body, Proposal) -> Option<Value>;
type Eval = fn(&[Type], Type) -> Option<Kernel>;
type Expand = fn(&mut Builder, Proposal) -> Value;
type VerifyTypes = fn(&Context, &Body, Op) -> Result<(), String>;
type EvalWithAttrs = fn(&Attrs, &[Type], Type) -> Option<Kernel>;
type Canonicalize = fn(&mut Builder, Op) -> Rewrite;
type Lower = fn(&mut Builder, Op) -> Result<Rewrite, Diagnostic>;

/// The definition of an operation. Start from [`OpDef::new`], and name it in [`ops!`](crate::ops).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct OpDef {
    /// What [`Body::kind`] gives for its instances.
    pub kind: OpKind,
    /// The part of its name before the dot.
    pub dialect: &'static str,
    /// The part after it.
    pub name: &'static str,
    /// Its manual.
    pub doc: &'static str,
    /// What passes may assume.
    pub traits: Traits,
    /// The types that it takes.
    pub operands: &'static [Class],
    /// The types that it gives.
    pub results: &'static [Class],
    /// The attributes that it must have.
    pub attrs: &'static [(&'static str, AttrKind)],
    #[doc(hidden)]
    pub optional_attrs: &'static [(&'static str, AttrKind)],
    #[doc(hidden)]
    pub regions: Count,
    #[doc(hidden)]
    pub successors: Count,
    #[doc(hidden)]
    pub flow: Flow,
    #[doc(hidden)]
    pub pointers: &'static [PointerUse],
    #[doc(hidden)]
    pub verify: Option<Verify>,
    #[doc(hidden)]
    pub verify_item: Option<VerifyItem>,
    #[doc(hidden)]
    pub fold: Option<Fold>,
    #[doc(hidden)]
    pub eval: Option<Eval>,
    #[doc(hidden)]
    pub expand: Option<Expand>,
    pub(crate) verify_types: Option<VerifyTypes>,
    pub(crate) eval_with_attrs: Option<EvalWithAttrs>,
    pub(crate) canonicalize: Option<Canonicalize>,
    #[doc(hidden)]
    pub lower: Option<Lower>,
    #[doc(hidden)]
    pub instruction: Option<&'static str>,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident($argument:ident: $ty:ty) sets $field:ident = $value:expr;)*) => {$(
        $(#[$doc])*
        pub const fn $method(mut self, $argument: $ty) -> OpDef {
            self.$field = $value;
            self
        }
    )*};
}

impl OpDef {
    /// An operation with no operands, results or traits, which [`ops!`](crate::ops) then names.
    pub const fn new() -> OpDef {
        OpDef {
            kind: OpKind(0),
            dialect: "",
            name: "",
            doc: "",
            traits: Traits::NONE,
            operands: &[],
            results: &[],
            attrs: &[],
            optional_attrs: &[],
            regions: Count::Exactly(0),
            successors: Count::Exactly(0),
            flow: Flow::Opaque,
            pointers: &[],
            verify: None,
            verify_item: None,
            fold: None,
            eval: None,
            expand: None,
            verify_types: None,
            eval_with_attrs: None,
            canonicalize: None,
            lower: None,
            instruction: None,
        }
    }

    #[doc(hidden)]
    pub const fn named(self, kind: OpKind, dialect: &'static str, name: &'static str, doc: &'static str) -> OpDef {
        OpDef { kind, dialect, name, doc, ..self }
    }

    /// Adds traits.
    pub const fn with(mut self, traits: Traits) -> OpDef {
        self.traits = self.traits.or(traits);
        self
    }

    setters! {
        /// Sets the types of its operands.
        takes(classes: &'static [Class]) sets operands = classes;
        /// Sets the types of its results.
        gives(classes: &'static [Class]) sets results = classes;
        /// Sets the attributes that it must have. It may have others.
        attrs(required: &'static [(&'static str, AttrKind)]) sets attrs = required;
        /// Sets the attributes that must be of these kinds if it has them.
        optional_attrs(optional: &'static [(&'static str, AttrKind)]) sets optional_attrs = optional;
        /// Sets how many regions it holds.
        regions(count: Count) sets regions = count;
        /// Sets how many blocks it may go to.
        successors(count: Count) sets successors = count;
        /// Sets how control and values pass through it.
        flow(flow: Flow) sets flow = flow;
        /// Sets what it does with each operand, from the first, where that is a pointer.
        pointers(uses: &'static [PointerUse]) sets pointers = uses;
        /// Sets the check of an item, like [`verify`](Self::verify) for an operation.
        #[doc(hidden)]
        verify_item(hook: VerifyItem) sets verify_item = Some(hook);
        /// Sets the check of what the signature cannot say. Its refusal ends a sentence that starts with the name.
        verify(hook: Verify) sets verify = Some(hook);
        /// Sets the search for an existing value, or a constant, that can stand for the result.
        fold(hook: Fold) sets fold = Some(hook);
        /// Sets the meaning of an element-wise operation, given its scalar operand and result types.
        eval(hook: Eval) sets eval = Some(hook);
        /// Sets how it is said in other operations, for the stages that do not know it.
        ///
        /// The hook returns the value for its result. If it has several, the hook builds an operation that gives them
        /// all, such as a scope, and returns any one of them. If it has none, what the hook returns is ignored.
        expand(hook: Expand) sets expand = Some(hook);
        /// Sets a check like [`verify`](Self::verify) that can look into the types of dialects.
        verify_types(hook: VerifyTypes) sets verify_types = Some(hook);
        /// Sets a meaning like [`eval`](Self::eval) that depends on the operation's attributes.
        eval_with_attrs(hook: EvalWithAttrs) sets eval_with_attrs = Some(hook);
        /// Sets a rewrite to a plainer form, which the pass `canonicalize` tries. Unlike a fold, it may build.
        canonicalize(hook: Canonicalize) sets canonicalize = Some(hook);
        /// Sets how it is said in other operations once the optimiser is done with it, and for the interpreter.
        /// Unlike [`expand`](Self::expand), the hook has the operation itself, with its regions and all its results.
        lower(hook: Lower) sets lower = Some(hook);
        /// Makes it one instruction of SPIR-V, as in `"UDotAccSat, capability=DotProduct, feature=.."`.
        /// If it has a [`lower`](Self::lower) hook too, that serves the targets other than Vulkan.
        instruction(description: &'static str) sets instruction = Some(description);
    }

    /// Whether it has any of `traits`.
    #[inline]
    pub const fn is(&self, traits: Traits) -> bool {
        self.traits.any(traits)
    }

    /// Whether its result follows from the bits of its operands alone, so that constants fold and rules can name it.
    pub const fn has_meaning(&self) -> bool {
        self.eval.is_some()
    }

    /// Its meaning on scalars, by whichever hook it has.
    #[doc(hidden)]
    pub fn kernel(&self, attrs: &Attrs, operands: &[Type], result: Type) -> Option<Kernel> {
        match self.eval_with_attrs {
            Some(hook) => hook(attrs, operands, result),
            None => self.eval?(operands, result),
        }
    }

    /// Whether [`kernel`](Self::kernel) has a hook to ask.
    #[doc(hidden)]
    pub const fn has_kernel(&self) -> bool {
        self.eval.is_some() || self.eval_with_attrs.is_some()
    }

    /// How many operands it has before any [`Class::Rest`].
    #[doc(hidden)]
    pub const fn fixed_operand_count(&self) -> usize {
        self.operands.len() - matches!(self.operands, [.., Class::Rest]) as usize
    }

    /// The type of its one result, where the signature fixes it.
    pub fn result_type(&self, operand_type: impl Fn(usize) -> Option<Type>) -> Option<Type> {
        match *self.results {
            [Class::Exactly(ty)] => Some(ty),
            [Class::Like(index)] => operand_type(index),
            [Class::MaskOf(index)] => Some(Type::BOOL.with_lanes(operand_type(index)?.lanes())),
            _ => None,
        }
    }
}

impl Default for OpDef {
    fn default() -> OpDef {
        OpDef::new()
    }
}

/// The full name, as in `arith.addi`.
impl fmt::Display for OpDef {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.dialect, self.name)
    }
}
