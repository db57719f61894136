//! Variants of a kernel that count on its arguments. They must give what the general form gives.

use crate::support::{Finished, Scratch, aclspv, vulkan};

/// What a run on Vulkan prints, and its log.
fn run(source: &str, arguments: &str, setting: &str) -> Finished {
    let folder = Scratch::new().with("k.cl", source);
    let mut command = aclspv(&format!("run k.cl --backend vulkan --kernel k {arguments}"));
    command.current_dir(folder.path("")).env("ACLSPV_SPECIALIZE", setting).env("ACLSPV_LOG", "debug");
    Finished::of(command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"))
}

#[track_caller]
fn assert_specialised(source: &str, arguments: &str, on: &str, expected: &str) {
    if vulkan().is_none() {
        return;
    }
    let (special, general) = (run(source, arguments, "always"), run(source, arguments, "off"));
    assert!(special.stderr.contains(&format!("'k' is specialised on {on}")), "{special:#?}");
    assert!(!general.stderr.contains("is specialised") && general.stdout.contains(expected), "{general:#?}");
    assert_eq!(special.success(), general.success());
}

const SUMS: &str = "kernel void other(global float *out, int n) { *out = 1.0f / n; }
kernel void k(global int *out, global const int *in, int count, short step, long offset) {
    for (int i = 0; i < count; i++) out[get_global_id(0)] += in[i] * step + (offset >> 32) + get_global_size(0);
}";

#[test]
fn integers_of_any_width_become_constants_and_inputs_read_only() {
    let arguments = "--global 2 --arg 0,0 --arg 1,2,3 --arg 3 --arg -5 --arg -8589934592";
    assert_specialised(SUMS, &format!("{arguments} --print 0"), "5 numbers and 2 buffers", "-30");
}

#[test]
fn a_buffer_that_is_passed_twice_keeps_its_order() {
    let arguments = "--global 1 --arg 1,2 --arg same:0 --arg 2 --arg 1 --arg 0 --print 0";
    if vulkan().is_some() {
        let [special, general] = ["always", "off"].map(|setting| run(SUMS, arguments, setting).success());
        assert!(special == general && general.contains('6'), "{special} {general}");
    }
}

#[test]
fn an_argument_that_a_driver_could_round_differently_stays_unknown() {
    let arguments = "--global 1 --arg 6,6,6,6 --arg 3 --arg 2 --print 0";
    let divides = "kernel void k(global float *x, int n, int at) { x[at + get_global_id(0)] /= n; }";
    assert_specialised(divides, arguments, "1 numbers", "2");
    // Unrolled, the loop would take roots of constants.
    let counts = "kernel void k(global float *x, int n, int at) { for (int i = 0; i < n; i++) x[at + get_global_id(0)] += sqrt(i + 1.f); }";
    assert_specialised(counts, arguments, "0 numbers", "10.14");
}
