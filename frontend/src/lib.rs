//! The OpenCL C front end: preprocess, parse, check, and write what the kernels reach in the `cl` dialect.

#![forbid(unsafe_code)]

mod builtins;
mod check;
mod emit;
pub mod index;
pub mod preprocess;
mod program;
mod syntax;
mod types;

pub use builtins::{names as builtin_names, prototypes as builtin_prototypes};

use aclspv_common::{Diagnostic, Options, Sources, with_deep_stack};
use aclspv_ir::{Context, Module};
use check::Checker;
use preprocess::{Files, Preprocessed};
use std::path::PathBuf;

/// One source file.
#[derive(Clone, Copy, Debug)]
pub struct Unit<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

#[derive(Debug, Default)]
pub struct Translation {
    /// Absent if there is an error among the diagnostics.
    pub module: Option<Module>,
    pub diagnostics: Vec<Diagnostic>,
    /// The files that were included.
    pub dependencies: Vec<PathBuf>,
}

/// Checks the units, and links them into one module.
pub fn translate(cx: &mut Context, units: &[Unit], options: &Options, files: &dyn Files) -> Translation {
    with_deep_stack(|| {
        let mut checker = Checker::new(options);
        let check = |&unit| check(&mut checker, &mut cx.sources, unit, options, files).dependencies;
        let dependencies = units.iter().flat_map(check).collect();
        let module = link(&mut checker, cx, options);
        Translation { module, diagnostics: checker.diagnostics, dependencies }
    })
}

/// Every use and declaration of a name in a unit, however faulty that is.
pub fn index(sources: &mut Sources, unit: Unit, options: &Options, files: &dyn Files) -> index::Index {
    with_deep_stack(|| {
        let mut checker = Checker::new(options);
        checker.references = Some(check::References::default());
        let macros = check(&mut checker, sources, unit, options, files).macros;
        checker.into_index(&macros)
    })
}

/// Preprocesses and checks one unit. Of the result, only `dependencies` and `macros` are filled in.
fn check(
    checker: &mut Checker,
    sources: &mut Sources,
    unit: Unit,
    options: &Options,
    files: &dyn Files,
) -> Preprocessed {
    let span = tracing::debug_span!("preprocess").entered();
    let mut tokens = preprocess::preprocess(sources, &mut checker.symbols, unit.name, unit.bytes, options, files);
    checker.diagnostics.append(&mut tokens.diagnostics);
    drop(span);
    let (dependencies, macros) = (std::mem::take(&mut tokens.dependencies), std::mem::take(&mut tokens.macros));
    if !tokens.is_cut_short {
        tracing::debug_span!("check").in_scope(|| checker.unit(tokens));
    }
    Preprocessed { dependencies, macros, ..Preprocessed::default() }
}

/// Joins the checked units, adds the built-in functions that they call, and writes the module.
fn link(checker: &mut Checker, cx: &mut Context, options: &Options) -> Option<Module> {
    if checker.has_errors() {
        return None;
    }
    checker.link();
    let entries = checker.entry_points();
    tracing::debug_span!("library").in_scope(|| checker.instantiate_reached(&entries, &mut cx.sources));
    for &kernel in &entries {
        checker.complete_kernel(kernel);
    }
    let _span = tracing::debug_span!("emit").entered();
    let emitter = emit::Emitter::new(cx, &checker.program, &checker.symbols, options);
    (!checker.has_errors()).then(|| emitter.module(&entries))
}
