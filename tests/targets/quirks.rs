//! Each work-around is there exactly when the profile names its quirk.

use crate::support::{Scratch, aclspv, vulkan};
use crate::{Assembly, assembly};
use aclspv_common::Quirk;

/// For a profile file with this line.
fn assembly_with(base: &str, line: &str, source: &str) -> Assembly {
    let folder = Scratch::new().with("gpu.toml", format!("[profile.gpu]\nbase = '{base}'\n{line}"));
    assembly(&format!("--target {}", folder.path("gpu.toml").display()), source)
}

const SEARCH: &str = "kernel void k(global int *p) { int x; while ((x = *p) != get_global_id(0)) p++; p[1] = x; }";

/// A kernel that meets the fault, an instruction, and whether the work-around makes more of those or fewer.
fn example(quirk: Quirk) -> (&'static str, &'static str, bool) {
    match quirk {
        Quirk::LostLoopValues => (SEARCH, "OpBranchConditional", true),
        Quirk::IdleLanes => (SEARCH, "LocalInvocationIndex", true),
        Quirk::DoubleToWhole => ("kernel void k(global double2 *p) { *p = rint(*p); }", "RoundEven", false),
        Quirk::SubGroupCount => ("kernel void k(global uint *p) { *p = get_sub_group_id(); }", "OpAtomic", true),
        Quirk::WideSignedCompare => ("kernel void k(global long *p) { *p = *p < p[1]; }", "OpSLessThan", false),
        Quirk::FoldedConversions => ("kernel void k(global long *p) { *p = (float)*p; }", "NoContraction", true),
        Quirk::ByteSwap => ("kernel void k(global ushort *p) { *p = *p << 8 | *p >> 8; }", "OpBitField", true),
        Quirk::NarrowArithmetic => ("kernel void k(global char2 *p) { *p = -*p < p[1]; }", "OpBitField", true),
        Quirk::NonWritableSpreads => {
            ("kernel void k(global int *a, global int *b) { *a = *b; }", "0 NonWritable", true)
        }
        Quirk::DontInline => (
            "__attribute__((noinline)) int f(int x) { return -x; } kernel void k(global int *p) { *p = f(*p); }",
            "DontInline",
            false,
        ),
        Quirk::FmaFoldedAsFused => {
            ("kernel void k(global float *p) { *p = fma(*p, p[1], p[2]); }", "OpBitwiseOr", true)
        }
        Quirk::InexactDoubleDivision => ("kernel void k(global double *p) { *p /= p[1]; }", "OpFDiv", true),
        Quirk::OneOrZero => ("kernel void k(global float *p) { *p = *p < 3 ? -1.0f : 0.0f; }", "OpBitwiseXor", true),
        Quirk::OperandWithoutPhi => {
            ("kernel void k(global int *p) { int i = 0; while (i < *p) i += 3; *p = i; }", "OpPhi", true)
        }
    }
}

#[test]
fn a_quirk_turns_on_its_own_work_around() {
    let manual = std::fs::read_to_string("docs/targets.md").unwrap();
    for quirk in Quirk::all() {
        let ((source, instruction, is_added), name) = (example(quirk), quirk.name());
        let base = if quirk == Quirk::OperandWithoutPhi { "webgpu" } else { "vulkan1.3" };
        let [without, with] = ["quirks = []", &format!("quirks = ['{name}']")]
            .map(|line| assembly_with(base, line, source).all(instruction).len());
        assert!(
            if is_added { with > without } else { with < without },
            "{name}: {with} and {without} of {instruction}"
        );
        assert!(manual.contains(&format!("| `{name}` |")), "the manual lacks {name}");
    }
}

#[test]
fn a_profile_that_names_no_quirks_has_all() {
    assert_eq!(assembly_with("vulkan1.3", "", SEARCH).0, assembly("", SEARCH).0);
    assembly("", SEARCH).has("LocalInvocationIndex");
}

#[test]
fn an_unknown_quirk_is_refused_with_the_known_ones() {
    let folder =
        Scratch::new().with("gpu.toml", "[profile.gpu]\nbase = 'vulkan1.3'\nquirks = ['slow']").with("k.cl", SEARCH);
    folder.aclspv("compile k.cl --target gpu.toml").assert_failure(1, "idle-lanes");
}

#[test]
fn a_short_changes_the_shifts_of_its_own_kernel_alone() {
    let source = "__attribute__((noinline)) uint high(uint x) { return x >> 8; }
                  kernel void shorts(global ushort *p) { *p = *p << 8 | high(*p); }
                  kernel void words(global uint *p) { *p = *p >> 8 ^ p[1] >> p[2]; }";
    let module = assembly("", source);
    assert_eq!([module.all("OpBitFieldUExtract").len(), module.all("OpShiftRightLogical").len()], [1, 2]);
}

#[test]
fn a_device_lists_the_quirks_that_its_profile_has() {
    if vulkan().is_some() {
        let [list, profile] =
            ["devices", "devices --profile 0"].map(|line| crate::support::Finished::of(&mut aclspv(line)).success());
        let listed = list.lines().find_map(|line| line.trim().strip_prefix("quirks:")).unwrap();
        for name in Quirk::all().into_iter().map(Quirk::name) {
            assert_eq!(listed.contains(name), profile.contains(name), "{name}");
        }
        // No driver that we test on has the faults of both makers.
        assert!(!listed.contains("idle-lanes") || !listed.contains("byte-swap"), "{listed}");
    }
}
