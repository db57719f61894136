//! All that a plug-in needs: passes, analyses and dialects for aclspv. `docs/plugins.md` is the tutorial.
//!
//! A plug-in is a static [`Plugin`]. A program links it and calls `aclspv::plugin::install`, or a `cdylib` hands it
//! to [`export!`] and the commands load it with `--load-pass-plugin`. Source that uses only what this crate documents
//! keeps compiling from release to release. A built library does not carry over: it is refused until it is rebuilt.
//!
//! A loaded library has its own copy of every static, and its own `TypeId`s. Share neither with the host.

#![warn(missing_docs)]

#[doc(hidden)]
pub mod border;

pub use aclspv_common::diagnostic::{Location, Result};
pub use aclspv_common::{Diagnostic, Feature, Loc, Severity};
/// The built-in operations that a pass may match and build.
pub mod dialects {
    pub use aclspv_dialects::{arith, carrier, cf, func, gpu, math, mem, scf, vector};

    /// The keys of the attributes that mean something to the built-in passes.
    pub mod keys {
        pub use aclspv_dialects::keys::{
            ALIGN, ALWAYS_INLINE, ANNOTATIONS, GATHERS, INIT, LIBRARY, NAME, NOINLINE, PARAMS, PUBLIC, RELOCATIONS,
            SIZE, SPEC_ID, TYPE, UNROLL,
        };
    }
}
/// What the built-in passes know of the IR. Each is a plain value or function, which nothing caches or keeps current.
pub mod analyses {
    pub use aclspv_analysis::{alias, call_graph, cost, loops, uniformity};

    /// Following a pointer back through the offsets that made it.
    pub mod address {
        pub use aclspv_analysis::address::{align_after, base, constant_step, split_constant};
    }
    /// What is sure about each integer of a function.
    pub mod bits {
        pub use aclspv_analysis::bits::{Facts, KnownBits};
    }
    /// Which memory an operation may change.
    pub mod effects {
        pub use aclspv_analysis::effects::{CallEffects, Memories, changed_inside, is_removable};
    }
    /// What a function does with a pointer. [`alias::Root`] tells which object that points into.
    pub mod roots {
        pub use aclspv_analysis::roots::{Usage, follow, sole_access_type};
    }
}
/// Changing a function by local rules: [patterns](rewrite::Pattern) on a worklist, and the
/// [conversion](rewrite::TypeConversion) of each value of some type into any number of others.
pub mod rewrite {
    pub use aclspv_ir::rewrite::{
        Converter, Pattern, Rewrite, TypeConversion, Types, apply, canonicalize, expand, fold,
    };
}
/// Turns a closure on scalars into the meaning of an operation, for [`OpDef::eval`].
pub mod meaning {
    pub use aclspv_ir::eval::{Kernel, binary, float_from_bits, float_to_bits, ternary, unary};
}
/// IR as text, for messages and logs.
pub mod text {
    pub use aclspv_ir::text::{print, print_body, type_name};
}
/// Events for the host's log, which `ACLSPV_LOG` shows. Each macro takes what `format!` takes.
pub mod logging {
    pub use tracing::{debug, error, info, trace, warn};
}

// Reading and changing the IR.
pub use aclspv_ir::{
    Attr, Attrs, Block, Body, Builder, Context, DialectType, Item, Join, Mapping, Module, Name, Op, Place, Region,
    SideTable, Sign, Space, Surroundings, Type, TypeKind, Use, Value, ValueDef, Values,
};
// Defining a dialect.
pub use aclspv_ir::{AttrKind, Class, Count, Dialect, Flow, OpDef, OpKind, PointerUse, Proposal, Traits, TypeDef, ops};
// Defining a pass.
pub use aclspv_ir::{PassContext, PassDef, PassOption};

use aclspv_ir::Run;

/// What a plug-in adds to the compiler.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Plugin {
    /// What messages call it.
    pub name: &'static str,
    /// Its passes and analyses, which pipelines may then name.
    pub passes: &'static [PassDef],
    /// Its dialects, which IR text may then use.
    pub dialects: &'static [&'static Dialect],
    /// Pipeline text to run at points of the standard pipeline.
    pub additions: &'static [(Point, &'static str)],
    /// OpenCL C that comes before each source.
    pub declarations: &'static str,
    /// The first words of its pragmas.
    pub pragmas: &'static [&'static str],
}

impl Plugin {
    /// A plug-in that adds nothing yet.
    pub const fn new(name: &'static str) -> Plugin {
        Plugin { name, passes: &[], dialects: &[], additions: &[], declarations: "", pragmas: &[] }
    }

    /// Sets its passes.
    pub const fn passes(self, passes: &'static [PassDef]) -> Plugin {
        Plugin { passes, ..self }
    }

    /// Sets its dialects, each the `DIALECT` that [`ops!`] defines.
    pub const fn dialects(self, dialects: &'static [&'static Dialect]) -> Plugin {
        Plugin { dialects, ..self }
    }

    /// Sets what it adds to the standard pipeline. Plug-ins run there in the order in which they were installed.
    pub const fn additions(self, additions: &'static [(Point, &'static str)]) -> Plugin {
        Plugin { additions, ..self }
    }

    /// Sets the OpenCL C that comes before each source. A prototype there with the annotation `aclspv_op(dialect.name)`
    /// is a built-in function, whose calls become that operation.
    pub const fn declarations(self, declarations: &'static str) -> Plugin {
        Plugin { declarations, ..self }
    }

    /// Sets the first words of its pragmas. The text of such a pragma joins the
    /// [annotations](dialects::keys::ANNOTATIONS) of the loop or the declaration that follows it.
    pub const fn pragmas(self, pragmas: &'static [&'static str]) -> Plugin {
        Plugin { pragmas, ..self }
    }
}

/// A place in the standard pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Point {
    /// The `cl` dialect, as the front end made it.
    Start,
    /// Just below C: every variable is in memory, and every call is there.
    BeforeOptimization,
    /// Calls are inlined and variables are values. Pointers are still untyped.
    AfterOptimization,
    /// Arguments are bound, and pointers are indices.
    BeforeSpirv,
}

impl Point {
    /// Its name in pipeline text.
    pub const fn name(self) -> &'static str {
        match self {
            Point::Start => "at-start",
            Point::BeforeOptimization => "before-optimization",
            Point::AfterOptimization => "after-optimization",
            Point::BeforeSpirv => "before-spirv",
        }
    }
}

/// A pass that runs on each function by itself.
pub const fn function_pass(
    name: &'static str,
    doc: &'static str,
    run: fn(&mut PassContext, &mut Body, Surroundings) -> Result<()>,
) -> PassDef {
    guarded(name, doc, Run::Function(run))
}

/// A pass that runs on the whole module.
pub const fn module_pass(
    name: &'static str,
    doc: &'static str,
    run: fn(&mut PassContext, &mut Module) -> Result<()>,
) -> PassDef {
    guarded(name, doc, Run::Module(run))
}

/// A pass that only reads. It reports through the diagnostics and statistics of its [`PassContext`].
pub const fn analysis(
    name: &'static str,
    doc: &'static str,
    run: fn(&mut PassContext, &Module) -> Result<()>,
) -> PassDef {
    guarded(name, doc, Run::Analysis(run))
}

const fn guarded(name: &'static str, doc: &'static str, run: Run) -> PassDef {
    PassDef { guard: border::catch_panic, takes_final: true, ..PassDef::new(name, doc, run) }
}

/// Makes a `cdylib` loadable: `export!(PLUGIN);`. A program may link only one crate that says this.
#[macro_export]
macro_rules! export {
    ($plugin:expr) => {
        // SAFETY: the names of these symbols are aclspv's own.
        #[allow(unsafe_code)]
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn aclspv_plugin_fingerprint() -> *const ::std::ffi::c_char {
                $crate::border::fingerprint().into_raw()
            }

            #[unsafe(no_mangle)]
            fn aclspv_plugin_connect(host: $crate::border::Host) -> $crate::border::Guest {
                $crate::border::connect(host, $plugin)
            }
        };
    };
}
