//! What only the Vulkan host does: devices, their limits, split launches and timing.

use crate::support::{Finished, Scratch, aclspv, compiler, skip, vulkan};
use aclspv::run::{Device, Dispatch, Launch};

const VALIDATION_LAYER: &str = "VK_LAYER_KHRONOS_validation";

#[test]
fn a_launch_with_too_many_groups_is_split_unnoticed() {
    let Some(device) = vulkan() else { return };
    let source = "kernel void k(global uint4 *out) {
        out[get_global_id(1) - 5] = (uint4)(get_group_id(1), get_num_groups(1), get_global_size(1), get_global_offset(1));
    }";
    // Many devices take 65,535 groups in the second dimension.
    let (groups, program) = (70_000, device.compile(&compiler(""), "k.cl", source).unwrap());
    let mut out = vec![[0u32; 4]; 2 * groups as usize];
    program.run(Launch::new("k", [1, 2 * groups]).local_size([1, 2]).offset([0, 5]).buffer(&mut out)).unwrap();
    assert!((0..).zip(out).all(|(index, found)| found == [index / 2, groups, 2 * groups, 5]));
}

#[test]
fn what_passes_a_limit_never_reaches_the_driver() {
    let Some(device) = vulkan() else { return };
    let source = "#include <aclspv.h>\nkernel void k(local int *a) {}\nkernel void far(aclspv_set(4000) global int *a) { *a = 1; }";
    let program = device.compile(&compiler(""), "k.cl", source).unwrap();
    for (launch, what) in [
        (Launch::new("k", [1 << 15]).local_size([1 << 15]).local_memory(4), "the local size in dimension 0"),
        (Launch::new("k", [128, 128]).local_size([128, 128]).local_memory(4), "invocations in a work-group"),
        (Launch::new("k", [1]).local_memory(1 << 30), "bytes of __local memory"),
        (Launch::new("far", [1]).input(&[0]), "descriptor sets"),
    ] {
        let message = program.run(launch).unwrap_err().to_string();
        assert!(message.contains(what) && message.contains("past the device's limit"), "{message}");
    }
}

#[test]
fn repeated_runs_are_timed_and_do_not_change_the_result() {
    if vulkan().is_some() {
        let folder = Scratch::new().with("k.cl", "kernel void k(global int *a) { *a += 1; }");
        let printed = folder.aclspv("run k.cl --global 1 --arg 0 --backend vulkan --repeat 5").success();
        assert!(
            printed.starts_with("a: int[1] = 1\nkernel time: ") && printed.contains("median of 5 runs"),
            "{printed}"
        );
    }
}

#[test]
fn a_devices_profile_is_a_target() {
    if vulkan().is_some() {
        let folder = Scratch::new().with("k.cl", "kernel void k(global char *a) { *a += 1; }");
        assert!(folder.aclspv("devices").success().starts_with("0: "));
        folder.aclspv("devices --profile 0 -o gpu.toml").success();
        let run = "run k.cl --target gpu.toml --global 1 --arg 4 --backend vulkan --device 0";
        assert_eq!(folder.aclspv(run).success(), "a: char[1] = 5\n");
        folder.aclspv("devices --profile abacus").assert_failure(1, "no Vulkan device is 'abacus'");
    }
}

#[test]
fn without_a_driver_the_message_says_what_to_install() {
    let no_drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|variable| (variable, "absent.json"));
    Finished::of(aclspv("devices").envs(no_drivers)).assert_failure(1, "apt install libvulkan1 mesa-vulkan-drivers");
}

#[test]
fn overlapping_slices_that_no_descriptor_can_cover_are_refused() {
    let Some(device) = vulkan().cloned().map(Device::from) else { return };
    // This is lavapipe's limit, and the least that Vulkan allows.
    const RANGE: usize = 128 << 20;
    if !device.info().name.contains("llvmpipe") {
        return;
    }
    let source = "kernel void k(global char *a, global char *b) { *a = *b; }";
    let (program, all) =
        (device.compile(&compiler(""), "k.cl", source).unwrap(), device.zeros::<u8>(RANGE + 256).unwrap());
    let dispatch = Dispatch::new("k", [1]).buffer(&all.slice(..RANGE).unwrap()).buffer(&all.slice(256..).unwrap());
    let message = device.submit(&program, dispatch).unwrap_err().to_string();
    assert!(message.contains("overlapping buffers cover together") && message.contains("physical"), "{message}");
}

/// Runs this binary's tests of every sort of argument, of drawing and of splitting again, under the layer.
#[test]
fn the_validation_layer_has_nothing_to_say() {
    let layer = [("VK_INSTANCE_LAYERS", VALIDATION_LAYER)];
    let loaded = Finished::of(aclspv("devices").envs(layer).env("VK_LOADER_DEBUG", "layer"));
    if !loaded.stderr.lines().any(|line| line.contains("Insert") && line.contains(VALIDATION_LAYER)) {
        return skip("the Khronos validation layer is not installed");
    }
    let mut tests = std::process::Command::new(std::env::current_exe().unwrap());
    tests
        .args(["library::", "graphics::", "devices::a_write_through", "vulkan::a_launch_with", "vulkan::repeated_runs"])
        .envs(layer);
    tests.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
    let printed = Finished::of(&mut tests).success();
    assert!(!printed.contains("Validation") && !printed.contains(" 0 passed"), "{printed}");
}
