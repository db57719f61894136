//! Right up to each limit Chrome takes the shader, and past it we refuse the source.

use crate::{assert_no_wgsl, folder_with, wgsl};

#[test]
fn a_kernel_fits_a_device_with_the_default_limits() {
    let grouped =
        |size| format!("kernel __attribute__((reqd_work_group_size({size}))) void k(global int *p) {{ *p = 1; }}");
    wgsl("", &grouped("2, 2, 64"));
    assert_no_wgsl(&grouped("257, 1, 1"), 1, "257 work-items");
    assert_no_wgsl(&grouped("1, 1, 65"), 1, "deeper than 64");

    let sharing = |count| {
        format!("kernel void k(global int *p) {{ local int a[{count}], b; a[*p] = b = p[1]; barrier(1); *p = a[b]; }}")
    };
    wgsl("", &sharing(4092));
    assert_no_wgsl(&sharing(4093), 1, "16400 bytes of local memory");

    let with_buffers = |count| {
        let names = Vec::from_iter((0..count).map(|index| format!("*p{index}")));
        format!("kernel void k(global int {}) {{ {} = 1; }}", names.join(", global int "), names.join(" = "))
    };
    wgsl("", &with_buffers(8));
    assert_no_wgsl(&with_buffers(9), 1, "9 storage buffers");
    assert_no_wgsl("kernel void k(aclspv_set(4) global int *p) { *p = 1; }", 1, "descriptor sets past 3");

    let folder =
        folder_with(&with_buffers(9)).with("big.toml", "[profile.big]\nbase = 'webgpu'\nmax-storage-buffers = 10");
    folder.aclspv("compile k.cl -Werror --target big.toml --emit wgsl").success();
    folder.aclspv("compile k.cl -Werror --emit msl").success();
    assert!(folder.aclspv("compile k.cl --target webgpu").stderr.contains("warning: 'k' has 9 storage buffers"));
}

#[test]
fn control_flow_nests_as_deep_as_tint_takes() {
    let nested = |depth| {
        let levels = (0..depth).map(|level| format!("if (atomic_cmpxchg(p + {level}, 1, 2)) {{\n"));
        format!(
            "kernel void k(global int *p) {{\n{} atomic_cmpxchg(p, 3, 4); {} }}",
            String::from_iter(levels),
            "}".repeat(depth)
        )
    };
    wgsl("", &nested(60));
    assert_no_wgsl(&nested(61), 62, "60 levels");
}

#[test]
fn long_runs_of_breaks_and_long_expressions_stay_flat() {
    let breaks = String::from_iter((0..150).map(|index| format!("if (p[i + {index}] == {index}) break; p[i]++; ")));
    wgsl("-O1", &format!("kernel void k(global int *p) {{ for (int i = 0; i < *p; i++) {{ {breaks} }} }}"));
    wgsl(
        "-O1",
        &format!("kernel void k(global int *p) {{ int x = *p; {} *p = x; }}", "x = x * 7 >> 1 ^ 5; ".repeat(200)),
    );
}

#[test]
fn variables_and_tables_are_as_large_as_chrome_takes() {
    let table = |count| format!("constant int t[{count}] = {{1, 2}};\nkernel void k(global int *p) {{ *p = t[*p]; }}");
    wgsl("", &table(16_384));
    assert_no_wgsl(&table(16_385), 1, "65536 bytes");
    assert_no_wgsl("kernel void k(global int *p) {\n int a[16385]; a[p[0]] = 1; *p = a[p[1]]; }", 2, "65536 bytes");
}

#[test]
fn specialisation_constants_are_never_evaluated_ahead_of_time() {
    let source = "kernel void k(global int *p) {
        aclspv_specid(0) int zero = 0;
        aclspv_specid(1) float most = FLT_MAX;
        local int few[2];
        few[*p] = 1;
        if (zero) *p = p[1] / zero + few[zero + 2] + (int)(most * most) + ((zero - 1) << 31);
    }";
    wgsl("", source);
    assert_no_wgsl("kernel void k(global int *p) { aclspv_specid(70000) int n = 0; *p = n; }", 1, "ids past 65535");
    assert_no_wgsl("kernel void k(global float *p) { aclspv_specid(0) float x = INFINITY; *p = x; }", 1, "not finite");
}
