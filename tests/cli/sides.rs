//! Profiles, runtime headers, and which sides `check` analyses.

use crate::example_project;
use crate::support::{Finished, Scratch, aclspv, has_tool};

/// Says which side sees it, and under which flags.
const PROBE: &str = "#ifdef __ACLSPV_HOST__\n#warning on host\n#else\n#warning on device\n#endif\n";

/// The first line of each diagnostic.
fn headlines(finished: &Finished) -> Vec<&str> {
    finished.stderr.lines().filter(|line| line.contains("error: ") || line.contains("warning: ")).collect()
}

fn sides(scratch: &Scratch, arguments: &str) -> String {
    let stderr = scratch.aclspv(&format!("check {arguments}")).stderr;
    Vec::from_iter(["host", "device"].into_iter().filter(|side| stderr.contains(&format!("on {side} [")))).join(" ")
}

#[test]
fn a_file_has_the_side_that_it_declares() {
    for (side, expected) in [("host", "host"), ("device_only", "device"), ("host_and_device", "host device")] {
        let scratch =
            Scratch::new().with("k.c", format!("// A licence.\n#pragma once\n#pragma aclspv side({side})\n{PROBE}"));
        assert_eq!(sides(&scratch, "k.c"), expected);
    }
}

#[test]
fn an_undeclared_file_is_device_code_unless_it_is_plain_c() {
    let scratch = Scratch::new().with("k.c", PROBE).with("k.cl", PROBE);
    for (arguments, expected) in [
        ("k.cl", "device"),
        ("k.c", "host"),
        ("k.c -DX -O1", "host"),
        ("k.c --target vulkan1.1", "device"),
        ("k.c -cl-mad-enable", "device"),
        ("k.c --side device", "device"),
        ("k.cl --target host", "host"),
    ] {
        assert_eq!(sides(&scratch, arguments), expected, "for {arguments}");
    }
    scratch.aclspv("compile k.c").assert_failure(0, "on device");
    let listed =
        scratch.with("aclspv.toml", "[configuration.gpu]\ntarget = 'webgpu'\nfiles = ['k.c']").with("other.c", PROBE);
    assert_eq!(
        [sides(&listed, "k.c"), sides(&listed, "other.c"), sides(&listed, "k.c --no-recipe")],
        ["device", "host", "host"]
    );
}

#[test]
fn a_wrong_declaration_is_an_error() {
    let scratch = Scratch::new()
        .with("typo.cl", "#pragma aclspv side(host_and_devise)\n")
        .with("late.cl", "typedef int T;\n#pragma aclspv side(host)\n")
        .with("host.c", "#pragma aclspv side(host)\n");
    scratch.aclspv("check typo.cl").assert_failure(1, "did you mean 'host_and_device'?");
    scratch.aclspv("check late.cl").assert_failure(1, "late.cl:2:2: error: the side must be declared at the head");
    scratch.aclspv("compile host.c").assert_failure(1, "has no device side");
}

#[test]
fn both_sides_give_one_list() {
    let source = "#pragma aclspv side(host_and_device)\n#error both\n#if __ACLSPV_HOST__\n#error cpu\n#else\n#error gpu\n#endif\n";
    let scratch = Scratch::new().with("k.c", source);
    let both = "k.c:2:2: error: both [error-directive]";
    let tagged = ["k.c:4:2: error: [host] cpu [error-directive]", "k.c:6:2: error: [device] gpu [error-directive]"];
    assert_eq!(headlines(&scratch.aclspv("check k.c")), [both, tagged[0], tagged[1]]);
    assert_eq!(headlines(&scratch.aclspv("check k.c --side host")), [both, "k.c:4:2: error: cpu [error-directive]"]);
    assert!(scratch.aclspv("check k.c --message-format json").stdout.contains(r#""side":"device""#));
}

#[test]
fn a_string_in_the_shared_file_is_one_device_error() {
    let project = example_project();
    assert_eq!(project.aclspv("check").stderr, "");
    let edited = project.read_text("src/collatz.c").replace("steps = 0;", "steps = \"start\"[0];");
    let finished = project.with("src/collatz.c", edited).aclspv("check src/collatz.c");
    assert!(
        matches!(headlines(&finished)[..], [only] if only.starts_with("src/collatz.c:7:17: error: [device] ")),
        "{finished:#?}"
    );
}

#[test]
fn the_shared_function_gives_the_same_on_both_sides() {
    let project = example_project();
    project.aclspv("build").success();
    project.aclspv("build --verify").success();
    let device = project.aclspv("run build/gpu/steps.spv --global 4 --arg 25,26,27,28").success();
    assert!(device.contains("23 10 111 18"), "{device}");
    let host =
        project.aclspv("run src/collatz.c -DMAX_STEPS=1000 --side host --kernel collatz_steps --arg 27").success();
    assert!(host.contains("111"), "{host}");
    project.aclspv("headers include").success();
    for compiler in ["gcc", "clang"].into_iter().filter(|compiler| has_tool(compiler)) {
        project.run(compiler, "-Werror -I include -DMAX_STEPS=1000 src/main.c src/collatz.c -o collatz").success();
        assert_eq!(project.run(project.path("collatz"), "").success(), "23\n10\n111\n18\n");
    }
}

#[test]
fn each_profile_has_its_own_headers() {
    let headers = [
        "aclspv", "assert", "float", "limits", "math", "stdarg", "stdbool", "stddef", "stdint", "stdio", "stdlib",
        "string",
    ];
    let includes: String = headers.map(|name| format!("#include <{name}.h>\n")).concat();
    let scratch =
        Scratch::new().with("k.c", includes + "float f(uint8_t n) { assert(n); return sqrtf(n + strlen(\"a\")); }");
    assert_eq!(scratch.aclspv("check k.c").stderr, "");
    scratch
        .aclspv("check k.c --target webgpu")
        .assert_failure(1, "not among the runtime headers of the profile 'webgpu'");
}

#[test]
fn the_runtime_version_comes_from_the_headers_in_use() {
    let scratch = Scratch::new().with("k.cl", "ACLSPV_RUNTIME_VERSION").with("empty/other.h", "");
    let version = |folder: &str, flags: &str| {
        Finished::of(
            aclspv(&format!("compile -E k.cl {flags}"))
                .current_dir(scratch.path(""))
                .env("ACLSPV_RUNTIME_HEADERS", folder),
        )
    };
    scratch.aclspv("headers own").success();
    std::fs::create_dir(scratch.path("own/webgpu")).unwrap();
    std::fs::write(scratch.path("own/webgpu/aclspv.h"), "#define ACLSPV_RUNTIME_VERSION 777\n").unwrap();
    assert_eq!(
        [version("", "").success(), version("own", "").success(), version("own", "--target webgpu").success()],
        ["100\n", "100\n", "777\n"]
    );
    version("missing", "").assert_failure(1, "ACLSPV_RUNTIME_HEADERS names 'missing', which cannot be read");
    version("empty", "").assert_failure(1, "ACLSPV_RUNTIME_HEADERS names 'empty', which has no aclspv.h");
}

#[test]
fn a_profile_of_ones_own_is_named_in_errors() {
    let profile = "[profile.phone]\nbase = 'vulkan1.1'\ndisable = ['float64']\nmax-push-constant-size = 0\n";
    let scratch =
        Scratch::new().with("phone.toml", profile).with("k.cl", "kernel void k(global REAL *x, int n) { x[n] = 1; }");
    scratch.aclspv("check k.cl -DREAL=double --target phone.toml").assert_failure(1, "'phone'");
    assert!(scratch.aclspv("reflect k.cl -DREAL=float --target phone.toml").success().contains("uniform value"));
    let project = scratch.with("aclspv.toml", format!("{profile}[configuration.app]\ntarget = 'phone'"));
    project.aclspv("check k.cl -DREAL=double").assert_failure(1, "'phone'");
    project.aclspv("compile k.cl -DREAL=double --target phone").assert_failure(1, "'phone'");
    project.aclspv("check k.cl -DREAL=double --target vulkan1.1").success();
}
