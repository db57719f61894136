//! Each kind of fault that `--check` looks for is found, at its line, and its corrected twin is quiet.
//!
//! A case is the body of a kernel. `«wrong|right»` marks where the twins differ, and `// here` the line at fault.
//! What stands before `/* kernel */` comes before the kernel.

use aclspv::run::{Backend, Interpreter, Launch, Stage};
use aclspv::{Compiler, Diagnostic};

/// Two groups of 64 invocations. `in` holds 0 to 127.
fn findings(stage: Stage, body: &str) -> Vec<Diagnostic> {
    let (functions, body) = body.split_once("/* kernel */").unwrap_or(("", body));
    let source = format!(
        "{functions}kernel void k(global int *out, global const int *in) {{ \
         int i = get_global_id(0), lid = get_local_id(0); {body} }}"
    );
    let backend = Backend::from(Interpreter::new().check(true).stage(stage));
    let program = backend.compile(&Compiler::new().flags("-w").unwrap(), "k.cl", source).unwrap();
    let (mut out, input): (_, Vec<i32>) = ([0; 128], (0..128).collect());
    let outcome = program.run(Launch::new("k", [128]).local_size([64]).buffer(&mut out).input(&input));
    outcome.map_or_else(|error| error.diagnostics().to_vec(), |outcome| outcome.warnings().to_vec())
}

#[track_caller]
fn assert_quiet(body: &str) {
    let found = findings(Stage::Cl, body);
    assert!(found.is_empty(), "{found:#?}");
}

#[track_caller]
fn assert_found_at(stage: Stage, case: &str, code: &str, texts: &[&str]) {
    let (before, rest) = case.split_once('«').unwrap();
    let (twins, after) = rest.split_once('»').unwrap();
    let (wrong, right) = twins.split_once('|').unwrap();
    let quiet = findings(stage, &[before, right, after].concat());
    assert!(quiet.is_empty(), "{quiet:#?}");

    let found = findings(stage, &[before, wrong, after].concat());
    let [finding] = &found[..] else { panic!("wanted one report: {found:#?}") };
    let (report, line) = (finding.to_string(), case.lines().position(|line| line.contains("// here")).unwrap() + 1);
    assert_eq!(finding.code, code, "{report}");
    for text in texts.iter().chain([&&*format!("k.cl:{line}:")]) {
        assert!(report.contains(text), "no '{text}' in:\n{report}");
    }
}

#[track_caller]
fn assert_found(case: &str, code: &str, texts: &[&str]) {
    assert_found_at(Stage::Cl, case, code, texts);
}

#[test]
fn accesses_out_of_bounds() {
    let texts = ["invocation 126 reads in[128], but 'in' has 128 elements", "2 times"];
    assert_found("\n out[i] = in[«i + 2|i»]; // here\n", "out-of-bounds", &texts);
    assert_found("\n out[«i - 1|i»] = 1; // here\n", "out-of-bounds", &["invocation 0 writes out[-1]"]);
    assert_found("int list[4] = {0};\n out[i] = list[i % «5|4»]; // here\n", "out-of-bounds", &["'list'"]);
    assert_found("local int tile[«63|64»];\n tile[lid] = 1; // here\n", "out-of-bounds", &["invocation 63", "'tile'"]);
    assert_found("global int *p = i ? out : «0|out»;\n p[i] = 1; // here\n", "out-of-bounds", &["a null pointer"]);
}

#[test]
fn a_fault_inside_a_built_in_function_is_reported_at_its_call() {
    assert_found("\n out[i] = vload4(i / «2|4», in).x; // here\n", "out-of-bounds", &["'in'"]);
    assert_found("\n atomic_inc(out + «128|127»); // here\n", "out-of-bounds", &["atomically changes", "128 times"]);
}

#[test]
fn misaligned_accesses() {
    let case = "\n out[i] = ((global int4 *)(in + «1|4»))->x; // here\n";
    assert_found(case, "misaligned-access", &["reads in[1], but its type is aligned to 16"]);
    assert_found(
        "\n out[i] = *(global int *)((global char *)in + «2|4»); // here\n",
        "misaligned-access",
        &["aligned to 4"],
    );
}

#[test]
fn races_in_local_memory() {
    let case = "local int tile[64];
        tile[lid] = i;
        «|barrier(CLK_LOCAL_MEM_FENCE);»
        out[i] = tile[63 - lid]; // here\n";
    assert_found(
        case,
        "data-race",
        &["'tile': invocation 0 reads", "invocation 63 writes it here", "k.cl:2:", "128 times"],
    );
    let after_a_read = "local int tile[64];
        tile[lid] = i;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[0];
        «|barrier(CLK_LOCAL_MEM_FENCE);»
        if (lid == 0) tile[0] = 5; // here\n";
    assert_found(after_a_read, "data-race", &["invocation 0 writes", "invocation 1 reads it here"]);
}

#[test]
fn races_in_global_memory() {
    assert_found("\n «out[0] = i|atomic_xchg(out, i)»; // here\n", "data-race", &["'out'"]);
    assert_found("\n if (lid == 0) «out[0]++|atomic_inc(out)»; // here\n", "data-race", &["different work-groups"]);
    let wrong_fence = "out[i] = i;
        barrier(«CLK_LOCAL_MEM_FENCE|CLK_GLOBAL_MEM_FENCE»);
        int other = out[i ^ 1]; // here\n";
    assert_found(wrong_fence, "data-race", &["CLK_GLOBAL_MEM_FENCE"]);
    assert_found(
        "atomic_inc(out);\n if (i == 127) «out[0] = 0|atomic_xchg(out, 0)»; // here\n",
        "data-race",
        &["atomically"],
    );
    assert_found("\n ((global char *)out)[«i / 2|i»] = i; // here\n", "data-race", &["invocation 1 writes out[0]"]);
}

#[test]
fn what_only_looks_like_a_race_is_quiet() {
    assert_quiet("out[0] = 7;");
    assert_quiet("volatile global int *p = out; int old; do old = *p; while (atomic_cmpxchg(p, old, old + i) != old);");
    assert_quiet(
        "if (lid == 0) {
            out[1 + get_group_id(0)] = i;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            if (atomic_inc(out) == 1) out[3] = out[1] + out[2];
        }",
    );
}

#[test]
fn uninitialised_values() {
    let case = "int sum«| = 0»;\n sum += in[i];\n out[i] = sum; // here\n";
    assert_found(case, "uninitialised-value", &["from 'sum' is written to 'out'", "128 times"]);
    let case = "int flag;\n if (i «> 0|>= 0») flag = 1;\n if (flag) out[i] = 1; // here\n";
    assert_found(case, "uninitialised-value", &["from 'flag' decides a branch, in invocation 0"]);
    let case = "int list[2];\n list[0] = 0; «|list[1] = 1;»\n out[i] = in[list[i % 2]]; // here\n";
    assert_found(case, "uninitialised-value", &["from 'list' decides an address", "64 times"]);
    let case = "local int tile[64];
        if (lid «< 63|< 64») tile[lid] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        out[i] = tile[63]; // here\n";
    assert_found(case, "uninitialised-value", &["from 'tile'"]);
    let case = "typedef struct { char kind; int id; } Item;
        Item item; item.kind = 1; «|item.id = 2;»
        if (i < 64) ((global Item *)out)[i] = item; // here\n";
    assert_found(case, "uninitialised-value", &["from 'item'"]);
}

#[test]
fn undefined_bits_that_reach_nothing_are_quiet() {
    assert_quiet("int unused; int copy = unused + 1; out[i] = i < 0 ? copy : 1;");
    assert_quiet("int4 v; v.xy = (int2)(1, 2); v += 1; out[i] = v.y;");
    assert_quiet("int bits; bits &= ~0xff; bits |= 5; out[i] = bits << 24;");
    assert_quiet("union { char low; int all; } u; u.low = 3; out[i] = (char)u.all;");
}

#[test]
fn divergent_barriers() {
    let texts = ["only 10 of the 64", "invocation 0 reaches it, but invocation 10 does not", "2 times"];
    assert_found("if («lid < 10|i < 64»)\n barrier(CLK_LOCAL_MEM_FENCE); // here\n", "barrier-divergence", &texts);
    assert_found("if («i|i / 64» == 1) return;\n barrier(0); // here\n", "barrier-divergence", &["only 63"]);
    assert_found(
        "for (int n = 0; n < 2 + «lid / 32|in[1]»; n++)\n barrier(0); // here\n",
        "barrier-divergence",
        &["only 32"],
    );
}

#[test]
fn a_division_by_zero_whose_value_is_used() {
    let case = "int share = 100 / in[i];\n out[i] = «share|i ? share : 0»; // here\n";
    assert_found(case, "division-by-zero", &["invocation 0", "the divisor is 0 here", "k.cl:1:"]);
    assert_found("\n if (7 % («|1 +» in[i])) out[i] = 1; // here\n", "division-by-zero", &["decides a branch"]);
}

#[test]
fn an_index_that_leaves_a_member_or_a_row() {
    let case = "struct { int slots[3], count; } b[2] = {0};\n b[1].slots[i % «4|3»] = 1; // here\n";
    let texts = ["invocation 3 writes b[1].slots[3], but 'b[1].slots' has 3 elements", "within b[1].count", "32 times"];
    assert_found(case, "index-out-of-bounds", &texts);
    let case = "int m[3][4] = {0};\n out[i] = m[1][(long)(i % 4) «- 1|»]; // here\n";
    assert_found(case, "index-out-of-bounds", &["invocation 0 reads m[1][-1]", "within m[0][3]"]);
    let case = "typedef struct { int bins[2], total; } S;\n atomic_inc(&((global S *)out)->bins[i % «3|2»]); // here\n";
    assert_found(case, "index-out-of-bounds", &["atomically changes element 2 of an array that has 2 elements"]);
}

#[test]
fn arrays_that_are_left_on_purpose_are_quiet() {
    assert_quiet("typedef struct { int count, data[1]; } List; out[i] = ((global List *)in)->data[lid];");
    assert_quiet("int m[3][4] = {0}; out[i] = m[0][i % 12] + (&m[1][0])[i % 8] + ((int *)m)[i % 12];");
    assert_quiet("struct { int a[4], b; } s = {0}; for (int *p = s.a; p < &s.a[in[4]]; p++) out[i] += *p;");
    assert_quiet("struct { int a[4], b; } s = {0}; out[i] = *(s.a + in[5] - 2);");
}

#[test]
fn a_plain_store_that_races_with_atomics() {
    let case = "local int count; if (lid == 0) count = 0;
        «|barrier(CLK_LOCAL_MEM_FENCE);»
        atomic_inc(&count); // here\n";
    assert_found(case, "data-race", &["invocation 1 atomically changes count", "invocation 0 writes it here"]);
    // An exchange that fails only reads.
    let case = "if (i < 64 && atomic_cmpxchg(out, «lid|0», lid + 1) == 0)\n out[1] = out[0]; // here\n";
    assert_found(case, "data-race", &["atomically changes it here"]);
}

#[test]
fn group_copies() {
    let copy = |arguments: &str| format!("event_t e = async_work_group_copy({arguments}, 0);");
    let (tile, wait, whole) = ("local int tile[64];", "wait_group_events(1, &e);", copy("tile, in, 64"));
    let early =
        format!("{tile} {whole} barrier(3); int n = 0;\n «n = tile[lid];|» // here\n {wait} out[i] = n + tile[0];");
    assert_found(&early, "data-race", &["invocation 0 reads tile[0]", "this group copy may still write it"]);
    let filled = format!("{tile} tile[lid] = -1; «|barrier(CLK_LOCAL_MEM_FENCE);»\n {whole} // here\n {wait}");
    assert_found(&filled, "data-race", &["this group copy writes tile[0]"]);
    let apart = format!("{tile}\n {} // here\n {wait}", copy("tile, in + «lid|1», 8"));
    assert_found(&apart, "copy-divergence", &["invocation 0 and invocation 1 give this group copy different"]);
    let some = format!("{tile} {whole}\n if («lid|1») async_work_group_copy(tile, in, 0, e); // here\n {wait}");
    assert_found(&some, "copy-divergence", &["only 63 of the 64"]);
    assert_found(&format!("{tile}\n {whole} // here\n «|{wait}»"), "unwaited-copy", &["2 times"]);
    assert_found(&format!("{tile} {whole} {wait}\n «{wait}|» // here\n"), "invalid-event", &[]);
}

#[test]
fn copies_into_two_buffers_by_turns_are_quiet() {
    assert_quiet(
        "local int tile[2][16]; event_t e[2];
        e[0] = async_work_group_copy(tile[0], in, 16, 0);
        for (int n = 0; n < 4; n++) {
            if (n < 3) e[~n & 1] = async_work_group_strided_copy(tile[~n & 1], in + n, 16, 2, 0);
            wait_group_events(1, &e[n & 1]);
            out[i] += tile[n & 1][lid % 16];
            barrier(CLK_LOCAL_MEM_FENCE);
        }",
    );
}

#[test]
fn a_pointer_that_outlives_its_variable() {
    let case = "int outer = 1, *p; { int inner = i; p = &«inner|outer»; }\n out[i] = *p; // here\n";
    assert_found(case, "dangling-pointer", &["reads inner, but the life of 'inner' has ended"]);
    let case = "int *pick(int *given) { int own[2] = {1, 2}; return «own + 1|given»; }
        int other(int *p) { int fresh[2] = {3, 4};
            return *p + fresh[*fresh - 3]; } // here
        /* kernel */ out[i] = other(pick(&i));";
    assert_found(case, "dangling-pointer", &["reads own[1]", "in 'other', which is called here"]);
}

#[test]
fn the_lower_stages_are_checked_too() {
    for stage in [Stage::Ssa, Stage::Spirv] {
        assert_found_at(stage, "\n out[i] = in[«i + 2|i»]; // here\n", "out-of-bounds", &["'in'"]);
        assert_found_at(stage, "\n out[«i / 2|i»] = i; // here\n", "data-race", &["'out'"]);
    }
}
