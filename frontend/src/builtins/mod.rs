//! OpenCL's built-in functions. Their definitions in `library/` are also their table of signatures: a call looks up
//! the templates of its name, picks one instance, and gets that instance's text, or the operation that stands for it.
//! Invariant: the work depends on the call alone. Nothing is read or built for a function that is not called.

mod catalog;
mod fold;
mod instance;
pub mod matrix;
mod overload;
mod printf;
mod text;

pub use fold::constant_call;

use crate::program::Expr;
use crate::types::{Scalar, Type, Types};
use aclspv_common::Options;
use instance::Instance;
use std::collections::BTreeSet;
use std::sync::LazyLock;

/// What Vulkan cannot give: parts of the functions' names, and what they belong to.
const REFUSED: [(&[&str], &str); 2] = [
    (&["read_pipe", "write_pipe", "get_pipe_", "is_valid_reserve_id"], "pipes"),
    (&["enqueue_kernel", "enqueue_marker", "get_default_queue", "get_kernel_", "ndrange_"], "device-side enqueue"),
];

/// Whose text holds a call. The library also sees its own `static` helpers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caller {
    User,
    Library,
}

/// The function that a call means. Each argument converts implicitly to its parameter.
#[derive(Clone, Debug)]
pub struct Overload {
    /// Unique to this instance, such as `sin_float4`.
    pub symbol: String,
    pub params: Vec<Type>,
    pub result: Type,
    pub warning: Option<String>,
    origin: Origin,
    /// The parameters whose values are written into its text.
    fixed: Vec<(&'static str, u64)>,
}

#[derive(Clone, Debug)]
enum Origin {
    Template(Instance),
    Reinterpret,
    Printf,
    /// These statements are its body.
    Written(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// This IR operation, on the arguments.
    Op(&'static str),
    /// C's conversion of the argument, lane by lane.
    Convert,
    /// The argument's bytes.
    Reinterpret,
    /// One function definition, named by the overload's symbol.
    Source(String),
}

impl Overload {
    /// Makes this an instance for the call's constant flags, order, scope and cluster size. Those choose the operations
    /// that it needs, and what a target refuses must not depend on the optimiser.
    pub fn fix_ordering(&mut self, arguments: &[Expr]) {
        let Origin::Template(instance) = &self.origin else { return };
        for ((ty, name), argument) in instance.definition.parameters().zip(arguments) {
            if let Some(&[value]) = argument.lanes()
                && matches!(ty.trim(), "cl_mem_fence_flags" | "memory_order" | "memory_scope" | "cluster_size")
            {
                self.symbol += &format!("_{name}{value}");
                self.fixed.push((name, value));
            }
        }
    }

    /// Whether a kernel must work out its value once, as its first act.
    pub fn is_taken_at_entry(&self) -> bool {
        matches!(&self.origin, Origin::Template(instance) if instance.definition.is_taken_at_entry())
    }

    pub fn body(&self, types: &Types) -> Body {
        match &self.origin {
            Origin::Template(instance) => match instance.definition.operation() {
                Some("convert") => Body::Convert,
                Some(operation) if !instance.computes_in_float() => Body::Op(operation),
                _ => Body::Source(text::function(self, instance, types)),
            },
            Origin::Reinterpret => Body::Reinterpret,
            Origin::Written(statements) => Body::Source(matrix::function(self, statements, types)),
            Origin::Printf => Body::Source(printf::function(self, types)),
        }
    }
}

/// Whether `name` is a built-in function.
pub fn exists(name: &str, caller: Caller) -> bool {
    name == "printf"
        || matrix::FUNCTIONS.iter().any(|known| known.0 == name)
        || name.strip_prefix("as_").is_some_and(|target| reinterpreted(target, Scalar::UInt).is_some())
        || catalog::functions(name, caller).next().is_some()
}

/// The name of every function that users may call.
pub fn names() -> impl Iterator<Item = &'static str> {
    static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let names: BTreeSet<String> = catalog::public_functions().flat_map(instance::names).collect();
        let targets = names.iter().filter_map(|name| name.strip_prefix("convert_").filter(|ty| !ty.contains('_')));
        let others = targets.map(|ty| format!("as_{ty}")).chain(["printf".into()]);
        let others = others.chain(matrix::FUNCTIONS.map(|known| known.0.into())).collect();
        &names | &others
    });
    NAMES.iter().map(String::as_str)
}

/// The prototypes of `name` as its templates state them, for people to read.
pub fn prototypes(name: &str) -> Vec<String> {
    if name == "printf" {
        return vec!["int printf(constant char *format, ...)".into()];
    }
    if let Some(target) = name.strip_prefix("as_").filter(|target| reinterpreted(target, Scalar::UInt).is_some()) {
        return vec![format!("{target} {name}(T x), with T a scalar or vector of the same size")];
    }
    let definitions = catalog::functions(name, Caller::User).map(|(definition, _)| definition);
    let of_matrices = matrix::FUNCTIONS.iter().filter(|known| known.0 == name).map(|known| known.1.into());
    let plain = definitions.filter(|found| found.clause("when").is_none());
    let named = plain.map(|found| found.to_string().replacen(&format!("{}(", found.name), &format!("{name}("), 1));
    named.chain(of_matrices).collect()
}

/// Why an undeclared function of OpenCL C 2.0 is not offered.
pub fn refusal(name: &str) -> Option<String> {
    let (_, feature) = REFUSED.iter().find(|(parts, _)| parts.iter().any(|part| name.contains(part)))?;
    Some(format!("'{name}' needs {feature}, which Vulkan does not have"))
}

/// Picks the overload of `name` for these arguments, or gives the message for the call.
pub fn resolve(
    name: &str,
    args: &[Type],
    caller: Caller,
    options: &Options,
    types: &mut Types,
) -> Result<Overload, String> {
    if let Some(result) = name.strip_prefix("as_").and_then(|target| reinterpreted(target, types.size_t)) {
        return reinterpretation(name, args, result, types);
    }
    if name == "printf" {
        return printf::overload(args, types);
    }
    overload::best(name, args, caller, options, types)
}

/// The type that `as_{target}` gives.
fn reinterpreted(target: &str, size_t: Scalar) -> Option<Type> {
    match target {
        "size_t" | "uintptr_t" => Some(Type::Scalar(size_t)),
        "ptrdiff_t" | "intptr_t" => Some(Type::Scalar(size_t.signed())),
        _ => Type::named(target).filter(|&ty| ty != Type::BOOL),
    }
}

fn reinterpretation(name: &str, args: &[Type], result: Type, types: &Types) -> Result<Overload, String> {
    let bytes = |ty: Type| Some(ty.element()?.bytes() * u32::from(ty.lanes().next_power_of_two()));
    match *args {
        [arg] if arg != Type::BOOL && bytes(arg) == bytes(result) => Ok(Overload {
            symbol: name.into(),
            params: vec![arg],
            result,
            warning: None,
            origin: Origin::Reinterpret,
            fixed: Vec::new(),
        }),
        _ => {
            let (size, given) = (bytes(result).unwrap_or_default(), overload::spell_all(args, types));
            Err(format!("'{name}' takes one scalar or vector of {size} bytes, not ({given})"))
        }
    }
}
