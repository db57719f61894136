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

#[test]
fn a_trace_and_printed_buffers_name_members_with_their_types() {
    let source = "typedef enum { OFF, ON } Mode; typedef struct { float at[2]; uchar age; Mode mode; } Body;
        kernel void k(global Body *p) {
            union { int bits; float value; } u; u.value = -2; Mode mode = ON;
            global Body *own = p + 1; uint4 v; v.z = -1;
            own->at[1] = u.value; own->age = 200; own->mode = mode; p[0] = *own;
        }";
    let printed = Scratch::new().with("k.cl", source).aclspv("run k.cl --global 1 --arg zeros:2 --trace 0").success();
    let body = "{at = {0.0, -2.0}, age = 200, mode = 1}";
    for text in [
        "u.value = -2.0, mode = ON\n",
        "own = &p[1], v.z = 4294967295\n",
        "p[1].at[1] = -2.0, p[1].age = 200, p[1].mode = ON, p[0] = {at = {0.0, -2.0}, age = 200, mode = ON}\n",
        &format!("p: struct Body[2] = {body} {body}\n"),
    ] {
        assert!(printed.contains(text), "no '{text}' in:\n{printed}");
    }
}

#[test]
fn a_profile_names_uncoalesced_accesses_and_bank_conflicts() {
    let source = "kernel void k(global float *x) { local float tile[32][WIDTH]; int i = get_local_id(0);
        tile[i][0] = vload4(i, x + 1).x + x[0];
        x[i * STEP] = 0;
    }";
    let remarks = |options: &str| {
        let command = format!("run k.cl --global 32 --arg zeros:512 --profile {options}");
        let lines = observations(Scratch::new().with("k.cl", source).aclspv(&command));
        Vec::from_iter(lines.into_iter().filter(|line| line.starts_with("k.cl")))
    };
    let expected = [
        "k.cl:2: bank conflicts: 32 passes where 1 would do (32.0 times)",
        "k.cl:3: uncoalesced: 32 sectors of 32 bytes where 4 would do (8.0 times)",
    ];
    assert_eq!(remarks("-DWIDTH=32 -DSTEP=16"), expected);
    assert_eq!(remarks("-DWIDTH=33 -DSTEP=1"), [""; 0]);
}
