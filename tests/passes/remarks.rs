//! What the passes tell of their work: remarks, counts of rules, and dumps of one function.

use crate::support::Scratch;
use crate::{assert_has, messages, with_kernel};

const SLOW: &str = "\
__attribute__((noinline)) int far(int x) { return x * x; }
kernel void k(global int *x, int n) {
    int table[64];
    for (int i = 0; i < n; i++)
        table[i & 63] = x[i];
    for (int i = 0; i < 3; i++)
        x[i] = far(table[n & 63]);
}
";

#[test]
fn remarks_say_what_was_not_done_and_why() {
    let folder = Scratch::new().with("k.cl", SLOW);
    assert_eq!(messages(folder.aclspv("compile k.cl -o plain.spv")), "");
    let all = messages(folder.aclspv("compile k.cl --remarks all -Werror"));
    assert_has(&all, "k.cl:4:5: remark: this loop is not unrolled: the number of its iterations is not known");
    assert_has(&all, "k.cl:3:9: remark: 'table' stays in memory: it is indexed by a value that is not known");
    assert_has(&all, "remark: 'far' is not inlined here: it is declared 'noinline'");
    assert!(all.matches("remark:").count() == 3 && folder.read("k.spv") == folder.read("plain.spv"), "{all}");

    let one = folder.aclspv("compile k.cl --remarks unroll --message-format json").success();
    assert!(one.lines().count() == 1 && one.contains(r#""severity":"remark""#), "{one}");
    folder.aclspv("compile k.cl --remarks unrol").assert_failure(2, "did you mean 'unroll'?");
}

#[test]
fn rules_are_counted_and_can_be_kept_to_one_width_or_left_out() {
    let function = |ty| {
        format!(
            "func.func @{ty}(%x: {ty}, %y: {ty}) -> {ty} {{\n%a = arith.ori %x, %y\n%b = arith.andi %x, %y\n%c = arith.addi %a, %b\nfunc.return %c\n}}\n"
        )
    };
    let folder = Scratch::new()
        .with("k.ir", function("i32") + &function("i64"))
        .with("own.rules", "or-plus-and: (addi (ori ?x ?y) (andi ?x ?y)) => (addi ?x ?y) if i64(?x)");
    let finished = folder.opt("k.ir --rules own.rules -p peephole,dce --pass-statistics");
    assert_has(&finished.stderr, "or-plus-and");
    let text = finished.success();
    assert!(text.split("func.func").map(|part| part.contains("arith.ori")).eq([false, true, false]), "{text}");

    let without = |name| folder.opt(&format!("k.ir --rules own.rules -p 'peephole{{without={name}}},dce'"));
    assert_eq!(without("or-plus-and").success().matches("arith.ori").count(), 2);
    without("or-plus-end").assert_failure(1, "did you mean 'or-plus-and'?");
}

#[test]
fn the_e_graph_holds_only_what_is_near_a_match() {
    let nodes = |factor: u32| {
        let chain: String = (0..50).map(|at| format!("%v{} = arith.mulhui %v{at}, %v0\n", at + 1)).collect();
        let text =
            format!("func.func @f(%v0: i32) -> i32 {{\n{chain}%r = arith.muli %v50, {factor}\nfunc.return %r\n}}");
        let counts = Scratch::new().with("k.ir", text).opt("k.ir -p peephole --pass-statistics").stderr;
        counts.lines().find_map(|line| line.strip_suffix("e-nodes")?.trim().parse::<u32>().ok()).unwrap()
    };
    assert_eq!(nodes(7), 0);
    assert!((1..20).contains(&nodes(8)));
}

#[test]
fn a_dump_can_be_of_one_function() {
    let folder = with_kernel();
    let dump = messages(folder.aclspv("compile k.cl --print-ir-after=lower-cl --print-function twice"));
    assert!(dump.contains("func.func @twice") && !dump.contains("func.func @k"), "{dump}");
    assert_has(
        &messages(folder.aclspv("compile k.cl --print-ir-after=lower-cl --print-function twise")),
        "did you mean 'twice'?",
    );
}
