//! WGSL's rule that a whole work-group must provably reach a barrier, and its lack of fences.

use crate::{assert_no_wgsl, folder_with, wgsl};

const BROADCAST: &str = "workgroupUniformLoad";

/// A kernel whose `body` starts on line 2.
fn kernel(body: &str) -> String {
    format!(
        "kernel void k(global int *p, global const int *in, int n) {{ local int s[64]; int l = get_local_id(0);\n{body} }}"
    )
}

#[test]
fn what_wgsl_can_prove_costs_no_broadcast() {
    for condition in ["n > 0", "in[n] > 0", "get_group_id(0) < n", "get_num_groups(0) > 2", "as_float(n) * 3e38f < 1"] {
        let source = kernel(&format!("s[l] = l; if ({condition}) barrier(CLK_LOCAL_MEM_FENCE); p[l] = s[1];"));
        assert!(!wgsl("", &source).contains(BROADCAST), "{condition}");
    }
}

#[test]
fn a_uniform_condition_that_wgsl_doubts_is_broadcast() {
    for condition in ["s[0] > 0", "p[n] > 0", "get_global_id(1) > 3", "table[n] > 2", "own[n & 3] > 0"] {
        let body =
            format!("int own[4] = {{n, 1, 2, 3}}; own[in[0]] = 0; if ({condition}) barrier(1); p[l] = s[l] = own[l];");
        let source = format!("constant int table[] = {{1, 2, 3, 4, 5}}; {}", kernel(&body));
        assert!(wgsl("", &source).contains(BROADCAST), "{condition}");
    }
}

#[test]
fn a_barrier_that_only_some_may_reach_is_refused() {
    for body in [
        "if (l < n)\n barrier(1);",
        "if (get_global_id(0) >= n) return; for (int i = l; i < n; i++)\n barrier(1);",
        "for (int i = l; i < n; i++)\n barrier(1);",
        "for (int i = 0; i < n; i++) {\n barrier(1); if (in[i] == l) break; }",
        "if (atomic_inc(p) == 0)\n barrier(1);",
        "if (*(volatile global int *)p)\n barrier(1); p[l] = 1;",
        "int own[4] = {0}; own[l & 3] = 1; if (own[n])\n barrier(1); p[l] = 1;",
        "int m = 0; while (in[m] != l) m++; if (m > 2)\n barrier(1);",
    ] {
        assert_no_wgsl(&kernel(body), 3, "may differ between its work-items");
    }
    let helper = "__attribute__((noinline)) void wait(int go) { if (go) barrier(1); }";
    assert_no_wgsl(&format!("{helper} {}", kernel("wait(n); wait(l);")), 1, "non-uniform-barrier");
    assert_no_wgsl(&format!("{helper} {}", kernel("if (l) wait(n);")), 2, "non-uniform-barrier");
}

#[test]
fn outside_a_browser_such_a_barrier_stays() {
    let folder = folder_with(&kernel("if (l < n) barrier(1);"));
    let finished = folder.aclspv("compile k.cl --target webgpu -o k.spv");
    assert!(finished.status == 0 && finished.stderr.contains("warning: WGSL takes a barrier"), "{finished:?}");
    for language in ["msl", "hlsl", "glsl"] {
        folder.aclspv(&format!("compile k.cl -Werror --emit {language}")).success();
    }
}

#[test]
fn a_barrier_that_orders_nothing_still_waits() {
    for flags in ["0", "CLK_IMAGE_MEM_FENCE"] {
        assert!(wgsl("-cl-std=CL2.0", &kernel(&format!("barrier({flags});"))).contains("workgroupBarrier()"));
    }
}

#[test]
fn a_fence_is_a_barrier_only_where_all_reach_it() {
    let fenced =
        |condition, access| kernel(&format!("if ({condition}) {{ s[l] = 1;\n mem_fence(1); p[l] = {access}; }}"));
    assert!(wgsl("", &fenced("n", "atomic_inc(s)")).contains("workgroupBarrier()"));
    assert!(!wgsl("", &fenced("l", "s[n]")).contains("Barrier()"));
    assert_no_wgsl(&fenced("l", "atomic_inc(s)"), 3, "fences that only some work-items reach");
    assert_no_wgsl(
        &kernel("p[1] = 1;\n mem_fence(CLK_GLOBAL_MEM_FENCE); atomic_inc(p);"),
        3,
        "fences between work-groups",
    );

    let folder = folder_with(&fenced("l", "atomic_inc(s)"));
    folder.aclspv("compile k.cl --emit msl").assert_failure(1, "k.cl:3:");
    assert!(folder.aclspv("compile k.cl --emit hlsl").success().contains("GroupMemoryBarrier();"));
}

#[test]
fn a_derivative_may_stand_under_any_condition() {
    let source = "aclspv_fragment kernel void paint(aclspv_in(0) float x, aclspv_out(0) float4 *pixel) {
        if (x < 0) aclspv_discard();
        *pixel = x > 1 ? aclspv_dfdx(x * x) : 0.0f;
    }";
    assert!(wgsl("", source).contains("dpdx"));
}
