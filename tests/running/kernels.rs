//! Runs every file of `tests/kernels` at each level of the IR, under the options that change the code the most.

use crate::support::{Finished, aclspv, vulkan};

/// The poorest device that we support: bytes and shorts are emulated in words.
const NARROW_TYPES_DISABLED: &str = "--target vulkan1.1 --memory-model glsl450 --disable int8,int16,storage8,storage16";

fn all_pass(options: &str) {
    Finished::of(aclspv(&format!("test tests/kernels --quiet {options}")).current_dir(env!("CARGO_MANIFEST_DIR")))
        .success();
}

#[test]
fn pass_as_c_and_the_checks_find_nothing() {
    all_pass("--stage cl --check");
}

#[test]
fn pass_as_optimised_ssa() {
    all_pass("--stage ssa");
}

#[test]
fn pass_as_spirv() {
    all_pass("--stage spirv");
}

#[test]
fn pass_unoptimised() {
    all_pass("-O0");
}

#[test]
fn pass_with_narrow_types_disabled() {
    all_pass(NARROW_TYPES_DISABLED);
}

#[test]
fn pass_on_vulkan() {
    if vulkan().is_some() {
        all_pass("--backend vulkan");
    }
}

#[test]
fn stray_pointers_pass_with_wide_addresses() {
    for options in ["--stage cl", "-O0", "-O2"] {
        let command = format!("test tests/kernels/pointers-that-start-before-their-object.cl --size-t 64 {options}");
        Finished::of(aclspv(&command).current_dir(env!("CARGO_MANIFEST_DIR"))).success();
    }
}
