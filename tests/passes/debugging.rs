//! Finding a planted fault: naming its pass, replaying it and shrinking it.

use crate::{assert_has, with_kernel};

const LAUNCH: &str = "--verify-by-running='--global 4 --arg zeros --arg range --arg 5'";

#[test]
fn the_standard_pipeline_changes_no_result() {
    let finished = with_kernel().aclspv(&format!("compile k.cl {LAUNCH}"));
    assert_eq!((finished.status, &*finished.stderr), (0, ""));
}

#[test]
fn a_planted_miscompile_is_named() {
    let finished = with_kernel().planted(&format!("k.cl -p stage-ssa,swap-subtraction,lower-to-spirv {LAUNCH}"));
    finished.assert_failure(1, "the pass 'swap-subtraction' changed the result");
    finished.assert_failure(1, "out[0] was 6, and is now -6");
}

#[test]
fn only_an_inexact_pass_may_round_differently() {
    let folder = with_kernel();
    let run = |pass: &str| folder.planted(&format!("k.cl -p 'stage-ssa,{pass}' {LAUNCH}"));
    run("nudge").success();
    run("nudge-in-secret").assert_failure(1, "the pass 'nudge-in-secret' changed the result");
    run("swap-floats").assert_failure(1, "scaled[0] was -6.0, and is now 6.0");
}

#[test]
fn a_launch_that_proves_nothing_is_refused() {
    let folder = with_kernel();
    folder.opt(&format!("k.cl {LAUNCH}")).assert_failure(1, "checked nothing");
    folder.opt("k.cl -p stage-cl --verify-by-running='--global 4'").assert_failure(1, "argument");
    folder.opt("k.cl --verify-by-running='--globl 4'").assert_failure(2, "--globl");
    let short = "--verify-by-running='--global 4 --arg zeros:2 --arg range --arg 5'";
    folder.opt(&format!("k.cl -p stage-cl {short}")).assert_failure(1, "needs a launch whose result is defined");
}

#[test]
fn ill_formed_ir_is_laid_at_its_pass() {
    let finished = with_kernel().planted("k.cl -p stage-ssa,erase-products,dce");
    finished.assert_failure(1, "whose definition was erased");
    finished.assert_failure(1, "the pass 'erase-products' left the IR so");
}

#[test]
fn a_reproducer_replays_the_failure_and_only_a_failure_leaves_one() {
    let folder = with_kernel();
    folder.opt("k.cl -p standard --reproducer bug.ir").success();
    assert!(!folder.path("bug.ir").exists());

    let failing = format!("k.cl --disable int8 -p stage-ssa,swap-subtraction {LAUNCH} --reproducer bug.ir");
    folder.planted(&failing).assert_failure(1, "to replay: aclspv-opt --run-reproducer bug.ir");
    assert_has(&folder.read_text("bug.ir"), "// RUN: builtin.module(swap-subtraction)\n// FLAGS: ");
    folder.planted("--run-reproducer bug.ir").assert_failure(1, "out[0] was 6, and is now -6");

    folder.opt("k.cl -p dce,convert-to-spirv --reproducer order.ir").assert_failure(1, "cannot run while");
    folder.opt("--run-reproducer order.ir").assert_failure(1, "'convert-to-spirv' cannot run while");
}

#[test]
fn reducing_keeps_the_failure_and_little_else() {
    let folder = with_kernel();
    folder.opt("k.cl -p stage-ssa -o k.ir").success();
    for (arguments, failure, most_lines) in [
        ("-p dce,fear-xor,gvn".into(), "an xor", 9),
        (format!("-p swap-subtraction {LAUNCH}"), "'swap-subtraction' changed the result", 15),
    ] {
        folder.planted(&format!("k.ir {arguments} --reduce -o small.ir")).success();
        let small = folder.read_text("small.ir");
        assert!(small.lines().count() <= most_lines && !small.contains("scf."), "{small}");
        folder.planted("--run-reproducer small.ir").assert_failure(1, failure);
    }
    folder.opt("k.ir -p gvn --reduce").assert_failure(1, "nothing to reduce");
}

#[test]
fn a_pass_that_drops_a_barrier_is_named_though_no_result_changes() {
    let source = "kernel void k(global int *a) {
        local int tile[4];
        tile[get_local_id(0)] = a[get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_local_id(0)] = tile[3 - get_local_id(0)];
    }";
    let folder = with_kernel().with("mirror.cl", source);
    let launch = "--verify-by-running='--global 4 --local 4 --arg range'";
    folder.opt(&format!("mirror.cl -p standard {launch}")).success();
    let finished = folder.planted(&format!("mirror.cl -p stage-ssa,drop-barriers,lower-to-spirv {launch}"));
    finished.assert_failure(1, "the pass 'drop-barriers' changed the result");
    finished.assert_failure(1, "data race");
}

#[test]
fn bytes_that_come_to_share_a_word_are_no_miscompile() {
    let folder = with_kernel().with("bytes.cl", "kernel void k(global uchar *a) { a[get_global_id(0)] += 1; }");
    let finished = folder.opt("bytes.cl --disable storage8 -p standard --verify-by-running='--global 4 --arg range'");
    assert_has(&crate::messages(finished), "races are not looked for from 'lower-pointers' on");
}

#[test]
fn a_pass_that_leaves_params_behind_is_named() {
    let finished = with_kernel().planted("k.cl -p stage-ssa,add-parameter");
    finished.assert_failure(1, "has 4 parameters, but its 'params' describe 3");
    finished.assert_failure(1, "the pass 'add-parameter' left the IR so");
}
