//! Tracing an invocation, and profiling a launch.

use crate::support::{Finished, Scratch};

const SOURCE: &str = "kernel void k(global float *out, global const int *in) {
    int i = get_global_id(0);
    float sum = 0.5f;
    for (int n = 0; n < i; n++)
        sum += in[n];
    out[i] = sum;
}";

fn run(options: &str) -> Finished {
    Scratch::new().with("k.cl", SOURCE).aclspv(&format!("run k.cl --global 4 --arg zeros --arg 10,20,30 {options}"))
}

/// The lines of the output that name a line of the source, with single spaces.
fn observations(finished: Finished) -> Vec<String> {
    assert_eq!(finished.status, 0, "{finished:?}");
    let lines = finished.stdout.lines().chain(finished.stderr.lines()).filter(|line| line.contains("k.cl:"));
    lines.map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn a_trace_shows_each_line_with_what_it_assigns() {
    let trace = observations(run("--trace 2"));
    let expected = [
        "k.cl:1 kernel void k(global float *out, global const int *in) {",
        "k.cl:2 int i = get_global_id(0); i = 2",
        "k.cl:3 float sum = 0.5f; sum = 0.5",
        "k.cl:4 for (int n = 0; n < i; n++) n = 0",
        "k.cl:5 sum += in[n]; sum = 10.5",
        "k.cl:4 for (int n = 0; n < i; n++) n = 1",
        "k.cl:5 sum += in[n]; sum = 30.5",
        "k.cl:4 for (int n = 0; n < i; n++) n = 2",
        "k.cl:6 out[i] = sum; out[2] = 30.5",
    ];
    assert_eq!(trace, expected);
}

#[test]
fn tracing_an_invocation_outside_the_launch_is_refused() {
    run("--trace 4").assert_failure(1, "no invocation [4, 0, 0]");
}

#[test]
fn a_profile_counts_traffic_by_line() {
    let profile = observations(run("--profile"));
    assert!(profile.iter().any(|line| line.ends_with("% 24 0 0 0 k.cl:5 sum += in[n];")), "{profile:#?}");
    assert!(profile.iter().any(|line| line.ends_with("% 0 16 0 0 k.cl:6 out[i] = sum;")), "{profile:#?}");
}
