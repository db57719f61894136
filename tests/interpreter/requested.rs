//! The checks that need a word on the command line: what the host knows of its buffers, and `--also`.

use crate::support::{Finished, Scratch};

fn run(parameters: &str, body: &str, options: &str) -> Finished {
    let source = format!("kernel void k({parameters}) {{ int i = get_global_id(0);\n{body}\n}}");
    Scratch::new().with("k.cl", source).aclspv(&format!("run k.cl --check -w {options}"))
}

/// `«wrong|right»` marks where the twins differ, in the body or in the options.
#[track_caller]
fn assert_twins(parameters: &str, body: &str, options: &str, report: &str) {
    let twin = |text: &str, side: usize| match text.split_once('«').and_then(|(a, b)| Some((a, b.split_once('»')?))) {
        Some((before, (twins, after))) => [before, twins.split('|').nth(side).unwrap(), after].concat(),
        None => text.into(),
    };
    let wrong = run(parameters, &twin(body, 0), &twin(options, 0));
    wrong.assert_failure(1, report);
    assert_eq!(wrong.stderr.matches("error:").count(), 1, "{}", wrong.stderr);
    run(parameters, &twin(body, 1), &twin(options, 1)).success();
}

const INTS: &str = "global int *out, global int *in";

#[test]
fn buffers_that_are_read_only_write_only_or_unfilled() {
    let report = "invocation 0 writes in[0], but the host has made 'in' read-only [forbidden-access]";
    assert_twins(INTS, "out[i] = in[i]«++|»;", "--global 4 --arg zeros --arg read-only:range", report);
    let report = "reads out[0], but the host has made 'out' write-only";
    assert_twins(INTS, "out[i] «+=|=» in[i];", "--global 4 --arg write-only:zeros --arg range", report);
    let options = "--global 4 --arg zeros --arg unfilled:zeros";
    assert_twins(
        INTS,
        "if (i «> 0|>= 0») in[i] = 1; out[i] = in[i];",
        options,
        "from 'in' is written to 'out', in invocation 0",
    );
    assert_twins(INTS, "«|in[i] = 0;» atomic_inc(in + i);", options, "from 'in' is changed atomically");
}

#[test]
fn races_on_images() {
    let (both, at) = ("read_only image2d_t from, write_only image2d_t to", "int2 at = (int2)(i, 1);");
    let options = "--global 4 --arg zeros:4x2 --arg zeros:4x2";
    let report = "data race on 'to': invocation 1 writes the texel [0, 1]";
    assert_twins(both, &format!("{at} write_imagef(to, (int2)(«i / 2|i», 1), i);"), options, report);
    run(both, "write_imagef(to, (int2)(0, 0), 0.5f);", options).success();
    let body = format!(
        "{at} write_imagef(both, at, i); «|barrier(CLK_IMAGE_MEM_FENCE);» read_imagef(both, at ^ (int2)(1, 0));"
    );
    let options = "-cl-std=CL2.0 --global 4 --local 4 --arg zeros:4x2";
    assert_twins("read_write image2d_t both", &body, options, "invocation 0 reads the texel [1, 1]");
}

#[test]
fn the_line_that_first_makes_a_nan() {
    let (floats, options) = ("global float *x", "--global 4 --arg range --also nan");
    let report = "k.cl:2:16: error: this operation makes a NaN of 0.0, 0.0, in invocation 0";
    assert_twins(floats, "float a = x[i] / (x[i]«| + 1»);\n x[i] = sqrt(a) + 1;", options, report);
    assert_twins(floats, "x[i] = log(x[i] «- 1|+ 1») + pow(x[i], 0);", options, "this call makes a NaN of -1.0");
    assert_twins(floats, "x[i] /= x[i];", "--global 4 --arg range «--also nan|»", "[nan]");
}

#[test]
fn signed_overflow() {
    let options = "--global 2 --arg zeros --arg 1,2147483647 --also overflow";
    let report = "2147483647 + 1 overflows a signed integer of 32 bits, in invocation 1";
    assert_twins(INTS, "out[i] = in[i] + «1|1u»;", options, report);
    assert_twins(INTS, "out[i] = «-|-(long)»~in[i] + mul_hi(in[i], in[i]) * 0;", options, "0 - -2147483648");
    assert_twins(INTS, "out[i] = ~in[i] / («-1|1» * i | 1);", options, "-2147483648 / -1");
    assert_twins(INTS, "out[i] = (long)in[i] * in[i] * «4|2» > 0;", options, "of 64 bits");
}

#[test]
fn a_result_that_depends_on_the_order_of_work_items() {
    let report = "k.cl:2:21: error: out[0] ends as 0, but as 7 when the work-items run in the opposite order";
    for local in [1, 8] {
        let options = format!("--global 8 --local {local} --arg zeros --arg zeros:1 --also order");
        assert_twins(INTS, "out[atomic_inc(in)] = «i|5»;", &options, report);
    }
    let once = run(INTS, "atomic_add(in, i);", "--global 8 --arg zeros:1 --arg 100 --also all").success();
    assert!(once.ends_with("in: int[1] = 128\n"), "the other runs leave no trace: {once}");
}

#[test]
fn a_result_that_depends_on_the_size_of_sub_groups() {
    let body =
        "int sum = sub_group_reduce_add(in[i]); if («i % 32|get_sub_group_local_id()» == 0) atomic_add(out, sum);";
    let options = "-cl-std=CL3.0 --global 64 --local 64 --arg 0 --arg fill:64:1 --also subgroup-size";
    assert_twins(INTS, body, options, "out[0] ends as 64, but as 16 with sub-groups of 8 instead of 32");
}

#[test]
fn a_known_fault_can_be_allowed() {
    let options = "--global 4 --arg zeros --arg zeros --allow data-race:k:«3|2»";
    assert_twins(INTS, "out[0] = i;", options, "[data-race]");
    let body = "out[0] = i; // aclspv-allow: «out-of-bounds|nan, data-race»";
    assert_twins(INTS, body, "--global 4 --arg zeros --arg zeros", "[data-race]");
}

#[test]
fn a_kernel_that_ends_without_the_checks_ends_with_them() {
    let body = "for (int n = 0; n < in[0]; n++) out[i] = clamp(out[i] + n, -5, 5);";
    let options = "--global 1 --arg 0 --arg «1001|999» --max-steps 1000";
    assert_twins(INTS, body, options, "more than 1000 iterations");
}

#[test]
fn calls_that_multiply_without_a_loop_are_stopped_too() {
    let calls = (1..=40).map(|level| format!("void f{level}() {{ f{0}(); f{0}(); }}\n", level - 1));
    let source = format!("void f0() {{}}\n{}kernel void k() {{ f40(); }}", calls.collect::<String>());
    let finished = Scratch::new().with("k.cl", source).aclspv("run k.cl --global 1 --check --max-steps 100");
    finished.assert_failure(1, "[infinite-loop]");
}
