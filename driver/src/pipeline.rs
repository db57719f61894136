//! The standard pipelines. They are plain pipeline text, so `aclspv-opt` can print, change and run them.

use crate::session::Stage;
use aclspv_common::Options;
use aclspv_common::diagnostic::Result;
use aclspv_common::options::OptLevel;
use aclspv_common::profile::Api;
use aclspv_dialects::spirv;
use aclspv_ir::manager::NamedPipeline;
use aclspv_ir::{Module, PassContext, PassDef, Run};
use aclspv_plugin::Point;

/// It joins two crates that do not know each other. Pipelines that users keep name it alone, so it has all these steps.
const CONVERT_TO_SPIRV: PassDef = PassDef::new(
    "convert-to-spirv",
    "Runs `legalize` and the passes for quirks but `close-loops`, and converts the SSA dialects to the `spirv` dialect.",
    Run::Module(|pass, module| {
        if module.attrs.has(spirv::VERSION) {
            return restore(pass, module);
        }
        aclspv_passes::prepare_for_spirv(pass, module)?;
        aclspv_backend::convert(pass, module)
    }),
)
.needs_gone(&["cl", "cf", "mem.offset", "mem.copy", "mem.zero"])
.leaves_gone(&["func", "scf", "arith", "math", "vector", "mem", "gpu"]);

const RAISE_SPIRV: PassDef = PassDef {
    takes_final: true,
    ..PassDef::new(
        "raise-spirv",
        "Raises a module from the `spirv` dialect to `scf`, `func`, `arith` and `raw`, with its interface as it is.",
        Run::Module(aclspv_backend::raise),
    )
};

const RESTORE_SPIRV: PassDef = PassDef::new(
    "restore-spirv",
    "Converts a module that `raise-spirv` made back to the `spirv` dialect.",
    Run::Module(restore),
)
.needs_gone(&["cl", "cf", "mem"]);

/// The passes that need the back end.
pub(crate) static PASSES: [PassDef; 3] = [CONVERT_TO_SPIRV, RAISE_SPIRV, RESTORE_SPIRV];

fn restore(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    aclspv_passes::prepare_to_restore(pass, module)?;
    aclspv_backend::restore(pass, module)
}

/// The pipeline from C to `stage`.
pub fn standard(stage: Stage) -> &'static str {
    match stage {
        Stage::Cl => "stage-cl-source",
        Stage::Ssa => "stage-ssa",
        Stage::Spirv => "standard",
    }
}

pub fn named(options: &Options) -> Vec<NamedPipeline> {
    // WGSL must be shown that barriers are uniform, which takes values and not variables.
    let is_web = options.profile.api == Api::WebGpu;
    let level = if is_web { options.opt_level.max(OptLevel::O1) } else { options.opt_level };
    let (optimize, tidy) = match level {
        // A pointer in memory is a flat address, which limits the size of its buffer and how far it may stray.
        OptLevel::O0 => (
            "inline{small=12 growth=0 simplify=0},func.func(expand,mem2reg{pointers-only},scalarize)",
            "func.func(dce)",
        ),
        OptLevel::O1 => ("func.func(expand),inline{growth=300}", "func.func(gvn,canonicalize)"),
        OptLevel::O2 => (
            "func.func(expand),inline,func.func(unroll,gvn,merge-accesses),join-locals",
            "func.func(gvn,licm,unswitch,unroll-partly,align-loops,peephole,licm,select-wide,gvn,canonicalize),find-gathers",
        ),
    };
    let optimize_raised = match options.opt_level {
        OptLevel::O0 => "promote-variables",
        OptLevel::O1 => {
            "promote-variables,func.func(canonicalize),inline{growth=2400 simplify=0},promote-variables,\
                         func.func(canonicalize,gvn,canonicalize),symbol-dce"
        }
        OptLevel::O2 => {
            "promote-variables,func.func(canonicalize),inline{growth=24000 simplify=0},promote-variables,\
                         func.func(canonicalize,unroll{small=16}),promote-variables,func.func(canonicalize),\
                         promote-variables,func.func(canonicalize,gvn,licm,peephole,gvn,canonicalize),symbol-dce"
        }
    };
    let to_ssa = match options.remarks.is_empty() {
        true => "stage-cl,optimize,after-optimization",
        false => "stage-cl,optimize,after-optimization,explain-memory",
    };
    let named = NamedPipeline::new;
    let point = |point: Point, doc| named(point.name(), doc, "");
    vec![
        named("standard", "All that `aclspv compile` runs.", "stage-ssa,lower-to-spirv"),
        named(
            "stage-cl",
            "From C to unoptimised, structured code.",
            "check-device-rules,check-recursion,at-start,lower-cl,func.func(structurize),before-optimization",
        ),
        named(
            "stage-cl-source",
            "The same with C's members, elements and scopes. The interpreter runs this.",
            "check-device-rules,check-recursion,at-start,lower-cl{keep-source},func.func(structurize),\
             before-optimization",
        ),
        named("stage-ssa", "From C to optimised code.", to_ssa),
        named("optimize", "What `-O` chooses to do while pointers are untyped.", optimize),
        named("tidy", "What `-O` chooses to do once pointers are indices.", tidy),
        named(
            "lower-to-spirv",
            "From optimised code to the `spirv` dialect.",
            "lower-dialects,bind-arguments,lower-matrices,lower-pointers,tidy,emulate-wide,emulate-narrow,\
             before-spirv,replace-fences,rejoin-jumps,\
             func.func(lower-exits,open-dead-ends,close-loops),broadcast-conditions,\
             func.func(group-branches),convert-to-spirv",
        ),
        named(
            "optimize-spirv",
            "All that `aclspv compile -O2` runs on a module of SPIR-V.",
            "raise-spirv,before-optimization,func.func(expand),optimize-raised,after-optimization,lower-dialects,\
             func.func(lower-exits),restore-spirv",
        ),
        named("optimize-raised", "What `-O` chooses to do with a module that `raise-spirv` made.", optimize_raised),
        point(Point::Start, "The `cl` dialect, as the front end made it."),
        point(Point::BeforeOptimization, "Every variable is in memory, and every call is there."),
        point(Point::AfterOptimization, "Calls are inlined, and variables are values."),
        point(Point::BeforeSpirv, "Arguments are bound, and pointers are indices."),
    ]
}
