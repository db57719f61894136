//! Drivers other than the machine's own: SwiftShader and a current lavapipe run the test kernels, and AMD's compiler
//! builds them for three generations of its cards. `scripts/install-drivers` installs all three.

use crate::support::{Finished, aclspv, compiler, installed, kernel_files, skip};
use aclspv::internal::TestFile;
use aclspv_runtime::{Adapter, Vulkan};
use std::path::{Path, PathBuf};
use std::process::Command;

const SWIFTSHADER: &str = "/usr/lib/chromium/vk_swiftshader_icd.json";
const RADV: &str = "/usr/share/vulkan/icd.d/radeon_icd.x86_64.json";
/// The files for [`build_for_the_chosen_device`], as a list like `PATH`.
const FILES_VARIABLE: &str = "ACLSPV_TEST_FILES";

fn current_lavapipe() -> PathBuf {
    installed("lavapipe/share/vulkan/icd.d/lvp_icd.x86_64.json")
}

fn is_installed(driver: &Path) -> bool {
    if !driver.exists() {
        skip(&format!("there is no {}; run scripts/install-drivers", driver.display()));
    }
    driver.exists()
}

fn test_kernels() -> Vec<PathBuf> {
    kernel_files("tests/kernels")
}

/// The messages of each file that fails on this driver.
fn failures_on(driver: &Path) -> Vec<String> {
    let run = |file| Finished::of(aclspv("test --quiet --backend vulkan").arg(file).env("VK_ICD_FILENAMES", driver));
    test_kernels().into_iter().map(run).filter(|run| run.status != 0).map(|run| run.stdout + &run.stderr).collect()
}

#[test]
fn swiftshader_runs_all_that_it_has_the_features_for() {
    if is_installed(SWIFTSHADER.as_ref()) {
        let mut failures = failures_on(SWIFTSHADER.as_ref());
        assert!(failures.len() < test_kernels().len() / 5, "{}", failures.join("\n"));
        failures.retain(|failure| !failure.contains("float64") && !failure.contains("int64-atomics"));
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}

#[test]
fn a_current_lavapipe_runs_all() {
    if is_installed(&current_lavapipe()) {
        let mut command = aclspv("test --quiet --backend vulkan");
        Finished::of(command.args(test_kernels()).env("VK_ICD_FILENAMES", current_lavapipe())).success();
    }
}

/// A driver reads its settings when it is loaded, so this runs in a process of its own.
#[test]
#[ignore = "the tests of AMD's compiler start it"]
fn build_for_the_chosen_device() {
    let device = Vulkan::open(Adapter::choose(None).unwrap()).unwrap();
    for path in std::env::split_paths(&std::env::var_os(FILES_VARIABLE).unwrap()) {
        let source = std::fs::read_to_string(&path).unwrap();
        let flags = TestFile::parse(&path, &source).map(|file| file.flags).unwrap_or_default();
        let module = compiler(&format!("{flags} --workgroup-size 64")).compile("k.cl", &source).unwrap();
        let loaded = device.load(module.words().into(), module.reflection().clone());
        for kernel in &module.reflection().kernels {
            loaded.compile(&kernel.name).unwrap_or_else(|fault| panic!("{}: {}", path.display(), fault.message));
        }
    }
}

/// Gives what the driver prints with these `RADV_DEBUG` options. The family is only pretended, so nothing can run.
fn build_for_amd(family: &str, debug: &str, files: &[PathBuf]) -> String {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", "drivers::build_for_the_chosen_device", "--nocapture"]);
    command.envs([("VK_ICD_FILENAMES", RADV), ("RADV_FORCE_FAMILY", family), ("RADV_DEBUG", debug)]);
    command.env(FILES_VARIABLE, std::env::join_paths(files).unwrap()).env_remove("ACLSPV_DEVICE");
    let finished = Finished::of(command.env("MESA_SHADER_CACHE_DISABLE", "true").env_remove("VK_INSTANCE_LAYERS"));
    assert!(finished.status == 0 && finished.stdout.contains("1 passed"), "{family}: {finished:#?}");
    finished.stderr
}

/// GCN 4, RDNA and RDNA 2.
const FAMILIES: [&str; 3] = ["polaris10", "navi10", "navi21"];

#[test]
fn amds_compiler_builds_all() {
    if is_installed(RADV.as_ref()) {
        FAMILIES.into_iter().for_each(|family| _ = build_for_amd(family, "nocache", &test_kernels()));
    }
}

/// The names of the instructions for `*p = EXPRESSION`.
fn amd_instructions(family: &str, ty: &str, expression: &str) -> Vec<String> {
    let source = format!("kernel void k(global {ty} *p) {{ p += 4 * get_global_id(0); *p = {expression}; }}");
    let folder = crate::support::Scratch::new().with("k.cl", source);
    let listing = build_for_amd(family, "shaders,nocache", &[folder.path("k.cl")]);
    let (_, code) = listing.rsplit_once("disasm:").expect("the driver prints the machine code");
    code.lines().filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect()
}

#[test]
fn fma_on_amd_is_one_instruction_or_the_exact_emulation() {
    if !is_installed(RADV.as_ref()) {
        return;
    }
    for (family, is_fused) in FAMILIES.into_iter().zip([false, false, true]) {
        let code = amd_instructions(family, "float", "fma(p[1], p[2], p[3])");
        let count =
            |names: &[&str]| code.iter().filter(|name| names.iter().any(|start| name.starts_with(start))).count();
        let (fused, sums) = (count(&["v_fma_f32", "v_fmac_f32"]), count(&["v_add_f32", "v_sub_f32"]));
        assert!(if is_fused { (fused, sums) == (1, 0) } else { sums > 10 }, "{family}: {code:?}");
    }
}

#[test]
fn division_of_doubles_on_amd_corrects_its_reciprocal() {
    if is_installed(RADV.as_ref()) {
        // The correction is the only part that converts to integers.
        let code = amd_instructions("navi21", "double", "p[1] / p[2]");
        assert!(code.iter().any(|name| name.starts_with("v_cvt_u32_f64")), "{code:?}");
    }
}
