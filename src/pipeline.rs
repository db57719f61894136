//! The standard pipelines. They are plain pipeline text, so `aclspv-opt` can print, change and run them.

use crate::session::Stage;
use aclspv_common::Options;
use aclspv_common::options::OptLevel;

/// Where a plug-in may add passes of its own.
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

enum Step {
    Passes(&'static str),
    Extension(Point),
    EndOf(Stage),
}

/// The passes from C to `stage`, as the text between the brackets of `builtin.module(..)`.
/// `extensions` gives the text to add at each point, in the same form.
pub fn standard(options: &Options, stage: Stage, extensions: impl Fn(Point) -> Vec<String>) -> String {
    let mut parts = Vec::new();
    for step in steps(options.opt_level) {
        match step {
            Step::Passes(text) => parts.push(text.to_owned()),
            Step::Extension(point) => parts.extend(extensions(point)),
            Step::EndOf(done) if done == stage => break,
            Step::EndOf(_) => {}
        }
    }
    parts.join(",")
}

fn steps(level: OptLevel) -> [Step; 13] {
    let (optimize, tidy) = match level {
        OptLevel::O0 => ("inline{small=12 growth=0 simplify=0},func.func(expand,scalarize)", "func.func(dce)"),
        OptLevel::O1 => ("func.func(expand),inline{growth=300}", "func.func(gvn,canonicalize)"),
        OptLevel::O2 => {
            ("func.func(expand),inline,func.func(unroll,gvn)", "func.func(gvn,peephole,licm,gvn,canonicalize)")
        }
    };
    [
        Step::Extension(Point::Start),
        Step::Passes("lower-cl,func.func(structurize),check-recursion"),
        Step::Extension(Point::BeforeOptimization),
        Step::EndOf(Stage::Cl),
        Step::Passes(optimize),
        Step::Extension(Point::AfterOptimization),
        Step::EndOf(Stage::Ssa),
        Step::Passes("bind-arguments,lower-pointers"),
        Step::Passes(tidy),
        Step::Passes("emulate-narrow"),
        Step::Extension(Point::BeforeSpirv),
        Step::Passes("func.func(lower-exits)"),
        Step::Passes("convert-to-spirv"),
    ]
}
