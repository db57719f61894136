//! Pipeline text, and what `aclspv-opt` reads and writes.

use crate::support::Scratch;
use crate::{assert_has, messages, with_kernel};

#[test]
fn the_printed_pipeline_gives_the_compilers_bytes() {
    let folder = with_kernel();
    for level in ["-O0", "-O2"] {
        let pipeline = messages(folder.aclspv(&format!("compile k.cl {level} --dump-pass-pipeline")));
        folder.opt(&format!("k.cl --pass-pipeline='{}' {level} -o again.spv", pipeline.trim())).success();
        assert_eq!(folder.read("again.spv"), folder.read("k.spv"));
    }
}

#[test]
fn a_compile_may_pause_as_text() {
    let folder = with_kernel();
    folder.opt("k.cl -p standard -o whole.spv").success();
    folder.opt("k.cl -p stage-ssa -o paused.ir").success();
    folder.opt("paused.ir -p lower-to-spirv -o resumed.spv").success();
    assert_eq!(folder.read("resumed.spv"), folder.read("whole.spv"));
    assert_has(&folder.opt("whole.spv").success(), "spirv.IAdd");
    assert_has(&folder.opt("whole.spv --emit spvasm").success(), "OpIAdd");
}

#[test]
fn no_built_in_pass_changes_an_imported_module() {
    let folder = with_kernel();
    folder.aclspv("compile k.cl").success();
    let imported = folder.opt("k.spv").success();
    let passes = aclspv_passes::all().map(|pass| pass.name).collect::<Vec<_>>().join(",");
    for pipeline in ["standard", &passes] {
        let finished = folder.opt(&format!("k.spv -p {pipeline}"));
        assert_eq!(finished.stderr.matches("leave a module in the 'spirv' dialect as it is").count(), 1);
        assert_eq!(finished.success(), imported);
    }
}

#[test]
fn nesting_and_options_are_read_as_in_mlir_opt() {
    let pipeline = " builtin.module( func.func(dce), func.func( peephole{ iterations = 2 } ), any(gvn), at-start ) ";
    let printed = messages(Scratch::new().with("e.ir", "").opt(&format!("e.ir --dump-pass-pipeline -p '{pipeline}'")));
    assert_eq!(printed, "builtin.module(func.func(dce,peephole{iterations=2}),gvn)\n");
}

#[test]
fn a_fault_points_into_the_text() {
    let folder = Scratch::new().with("e.ir", "");
    let deep = "builtin.module(".repeat(100);
    for (pipeline, column, message) in [
        ("dce,mem2rg", 5, "did you mean 'mem2reg'?"),
        ("func.fun(dce)", 1, "did you mean 'func.func'?"),
        ("peephole{iteratons=2}", 10, "did you mean 'iterations'?"),
        ("peephole{iterations=many}", 21, "expected a whole number"),
        ("peephole(iterations=2)", 1, "go in braces"),
        ("func.func(inline)", 11, "runs on the whole module"),
        ("func.func(builtin.module(dce))", 11, "cannot be nested"),
        ("func.func(dce", 14, "expected ',' or ')'"),
        ("dce,", 5, "expected the name of a pass"),
        ("standard{x}", 9, "takes no options"),
        (&deep, 481, "may nest 32 deep"),
    ] {
        let finished = folder.opt(&format!("e.ir -p '{pipeline}'"));
        finished.assert_failure(1, &format!("<pass-pipeline>:1:{column}: error"));
        finished.assert_failure(1, message);
    }
}

#[test]
fn passes_are_held_to_their_contracts() {
    let folder = with_kernel();
    folder.opt("k.cl -p convert-to-spirv").assert_failure(1, "'convert-to-spirv' cannot run while the IR holds");
    folder.planted("k.cl -p stage-cl,keep-products").assert_failure(1, "'keep-products' left 'arith.muli' in the IR");
}

#[test]
fn passes_and_dialects_are_listed_with_descriptions() {
    let listing = Scratch::new().planted("--list-passes --list-dialects").success();
    for wanted in ["peephole", "{iterations=", "Miscompiles.", "before-spirv", "Operations whose hooks panic."] {
        assert_has(&listing, wanted);
    }
}

#[test]
fn a_rule_file_is_applied_if_it_is_true() {
    let folder = Scratch::new()
        .with("true.rules", "absorb: (arith.minui (arith.maxui ?x ?y) ?x) => ?x\n")
        .with("false.rules", "wrong: (arith.minui ?x ?y) => ?x\n")
        .with("f.ir", "func.func @f(%x: i32, %y: i32) -> i32 {\n%a = arith.maxui %x, %y\n%b = arith.minui %a, %x\nfunc.return %b\n}");
    assert_has(&folder.opt("f.ir -p peephole").success(), "arith.minui");
    assert_has(&folder.opt("f.ir -p peephole --rules true.rules").success(), "func.return %x");
    folder.opt("f.ir -p peephole --rules false.rules").assert_failure(1, "false.rules:1:");
}
