//! Runs the file tests, and shows that their runner can fail.

use crate::assert_has;
use crate::support::{Finished, Scratch};
use std::process::Command;

#[test]
fn every_case_holds() {
    Finished::of(Command::new(env!("CARGO_BIN_EXE_aclspv-opt")).args(["--test", "tests/passes"])).success();
}

const INPUT: &str = "\
func.func @f(%x: i32) -> i32 {
  %a = arith.addi %x, 1
  %ab = arith.muli %a, 2
  func.return %ab
}
func.func @g() { func.return }
";

fn judge(directives: &str) -> Finished {
    let comments: String = directives.split("; ").map(|line| format!("// {line}\n")).collect();
    Scratch::new().with("case.ir", comments + INPUT).opt("--test case.ir")
}

#[test]
fn true_directives_pass() {
    for directives in [
        "CHECK: %[[v]] = arith.addi; CHECK-NEXT: muli   %[[v]],; CHECK-SAME: {{[0-9]}}",
        "CHECK-DAG: muli; CHECK-DAG: addi; CHECK-NOT: arith; CHECK: return",
        "CHECK-LABEL: @f; CHECK-COUNT-2: arith; CHECK-LABEL: @g; CHECK-NOT: arith",
        "EXPECT: @f(-3) == 0xfffffffc",
        "RUN: gvm; ERROR: did you mean 'gvn'?",
    ] {
        assert_eq!(judge(directives).success(), "1 of 1 cases passed\n");
    }
}

#[test]
fn false_directives_fail_at_their_line() {
    for (directives, failure) in [
        ("CHECK: muli; CHECK: addi", "2: CHECK: no match"),
        ("CHECK: @f; CHECK-NEXT: muli", "2: CHECK-NEXT: no match"),
        ("CHECK: addi; CHECK-SAME: muli", "2: CHECK-SAME: no match"),
        ("CHECK: addi; CHECK-NOT: muli; CHECK: return", "2: CHECK-NOT"),
        ("CHECK-DAG: addi; CHECK-DAG: addi", "2: CHECK-DAG: no match"),
        ("CHECK-COUNT-3: arith", "1: CHECK-COUNT-3: no match"),
        ("CHECK: %[[v]] = arith.addi; CHECK: return %[[v]]", "2: CHECK: no match"),
        ("CHECK-LABEL: @f; CHECK-COUNT-2: return; CHECK-LABEL: @g", "2: CHECK-COUNT-2: no match"),
        ("EXPECT: @f(1) == 5", "1: EXPECT: before the passes, @f gives 4, not 5"),
        ("ERROR: anything", "1: there was no error"),
        ("CHEKC: addi", "1: unknown directive"),
        ("RUN: gvn", "1: a case needs"),
    ] {
        let finished = judge(directives);
        assert_eq!(finished.status, 1, "{directives}");
        assert_has(&finished.stdout, &format!("FAIL case.ir:{failure}"));
    }
}
