//! The recipe, and `aclspv build`.

use crate::support::{Finished, Scratch, aclspv};
use crate::{SCALE, example_project};

fn project() -> Scratch {
    let recipe =
        "[project]\nflags = '-g -I first -I second'\n[configuration.gpu]\ntarget = 'vulkan1.2'\nfiles = ['src/*.cl']\n";
    Scratch::new()
        .with("aclspv.toml", recipe)
        .with("src/a.cl", "#include <n.h>\nkernel void a(global int *x) { *x = N + sizeof(__FILE__); }")
        .with("src/b.cl", SCALE)
        .with("second/n.h", "#define N 1")
}

/// What became of each module.
fn build(scratch: &Scratch, flags: &str) -> String {
    let finished = scratch.aclspv(&format!("build {flags}"));
    Vec::from_iter(
        finished.stderr.lines().filter(|line| line.ends_with(".spv")).flat_map(|line| line.split_whitespace().next()),
    )
    .join(" ")
}

#[test]
fn only_what_changed_is_built() {
    let scratch = project();
    assert_eq!([build(&scratch, ""), build(&scratch, "")], ["built built", "fresh fresh"]);
    let scratch = scratch.with("src/b.cl", SCALE).with("second/n.h", "#define N 2");
    assert_eq!(build(&scratch, ""), "built fresh");
    let scratch = scratch.with("first/n.h", "#define N 3");
    assert_eq!(build(&scratch, ""), "built fresh", "a new header hides the one that was used");
    let scratch = scratch.with("build/gpu/b.spv", "damaged");
    assert_eq!(build(&scratch, ""), "fresh built");
    assert_eq!([build(&scratch, "--force"), build(&scratch, "-O1")], ["built built"; 2]);
}

#[test]
fn a_module_that_fails_keeps_its_last_output() {
    let scratch = project();
    scratch.aclspv("build").success();
    let before = scratch.read("build/gpu/a.spv");
    let scratch = scratch.with("second/n.h", "#error broken").with("src/b.cl", format!("\n{SCALE}"));
    assert_eq!([build(&scratch, ""), build(&scratch, "")], ["failed built", "failed fresh"]);
    assert!(scratch.read("build/gpu/a.spv") == before);
    Finished::of(aclspv("build").current_dir(scratch.path("src")))
        .assert_failure(1, "../second/n.h:1:2: error: broken");
}

#[test]
fn outputs_are_the_same_from_any_folder() {
    let (first, second) = (project(), project());
    first.aclspv("build -j1").success();
    Finished::of(aclspv("build -j4").arg(second.path(""))).success();
    for name in ["a.spv", "a.json", "b.spv"].map(|name| format!("build/gpu/{name}")) {
        assert!(first.read(&name) == second.read(&name), "{name} differs");
    }
    Finished::of(aclspv("build --verify").current_dir(first.path("src"))).success();
}

#[test]
fn verify_finds_each_difference_and_writes_nothing() {
    let scratch = project();
    scratch.aclspv("build --verify").assert_failure(1, "'build/gpu/a.spv' cannot be read");
    assert!(!scratch.path("build").exists());
    scratch.aclspv("build").success();
    assert_eq!(build(&scratch, "--verify"), "verified verified");
    let scratch = scratch.with("second/n.h", "#define N 2").with("build/gpu/b.json", "{}");
    let finished = scratch.aclspv("build --verify");
    finished.assert_failure(1, "'build/gpu/a.spv' differs");
    finished.assert_failure(1, "'build/gpu/b.json' differs");
    assert_eq!(scratch.read_text("build/gpu/b.json"), "{}");
}

#[test]
fn files_link_into_one_module() {
    let own = |value: u32| format!("static int own(void) {{ return {value}; }}\n");
    let scratch = Scratch::new()
        .with("aclspv.toml", "[project]\nmodules.app = ['main.cl', 'lib.cl']")
        .with("main.cl", own(1) + "extern constant int base; int other(void);\nkernel void k(global int *x) { *x = base + own() + other(); }")
        .with("lib.cl", own(20) + "constant int base = 300; int other(void) { return own(); }");
    scratch.aclspv("check main.cl").success();
    scratch.aclspv("build").success();
    assert!(scratch.aclspv("run build/app.spv --global 1 --arg 0").success().contains("321"));
    scratch.aclspv("compile main.cl").assert_failure(1, "main.cl:");
    scratch.aclspv("compile main.cl lib.cl lib.cl").assert_failure(1, "'other'");
}

#[test]
fn a_configuration_can_be_chosen() {
    let scratch = example_project();
    assert_eq!([build(&scratch, "--config web"), build(&scratch, "")], ["built", "built fresh"]);
    scratch.aclspv("build --config wbe").assert_failure(2, "did you mean 'web'?");
    Scratch::new().aclspv("build").assert_failure(1, "no aclspv.toml");
}

#[test]
fn the_device_side_has_the_flags_of_the_device_build() {
    let source =
        "#pragma aclspv side(host_and_device)\n#if SIZE != (__ACLSPV_HOST__ ? 1 : GPU_SIZE)\n#error size\n#endif\n";
    let native = "[project]\nflags = '-DGPU_SIZE=2'\n[configuration.native]\nflags = '-DSIZE=1'\n";
    let scratch = Scratch::new()
        .with("src/k.c", source)
        .with("aclspv.toml", format!("{native}[configuration.gpu]\nflags = ['--target', 'webgpu', '-DSIZE=2']"));
    scratch.aclspv("check src/k.c").success();

    let retargeted = scratch.with("aclspv.toml", native);
    retargeted.aclspv("check src/k.c").assert_failure(1, "[device] size");
    retargeted.aclspv("check src/k.c -w -DGPU_SIZE=1").success();
}

#[test]
fn a_mistake_in_the_recipe_is_reported_at_its_line() {
    for (recipe, place, message) in [
        ("[project]\nfiles = ['a.cl'", "2:16", "expected ']'"),
        ("[project]\nfile = []", "2:1", "did you mean 'files'?"),
        ("[project]\nfiles = 'a.cl'", "2:9", "expected a sequence"),
        ("[project]\nfiles = [\n  'a.cl',\n  'b.cl',\n]", "4:3", "no file matches 'b.cl'"),
        ("[project]\nfiles = ['a.cl', 'sub/a.cl']", "2:18", "two modules would be called 'a'"),
        ("[project]\nflags = [\n  '-I', 'sub',\n  '-cl-fast',\n]", "4:3", "unknown option '-cl-fast'"),
        ("[configuration.gpu]\n\ntarget = 'vulkan2'", "3:10", "unknown target 'vulkan2'"),
        ("[configuration.gpu]\nmodules.'../x' = ['a.cl']", "2:9", "a plain name"),
        (
            "[configuration.a]\ntarget = 'webgpu'\noutput = 'build/b'\n[configuration.b]\ntarget = 'webgpu'",
            "4:16",
            "'a' writes to",
        ),
        ("[profile.mine]\nbase = 'webgpu'\nenable = ['int65']", "3:11", "did you mean 'int64'?"),
    ] {
        let scratch = Scratch::new().with("aclspv.toml", recipe).with("a.cl", "").with("sub/a.cl", "");
        for command in ["build", "check a.cl"] {
            let finished = scratch.aclspv(command);
            finished.assert_failure(1, &format!("aclspv.toml:{place}: error:"));
            finished.assert_failure(1, message);
        }
    }
}

#[test]
fn patterns_skip_hidden_files_unless_they_name_them() {
    let scratch = project().with("src/._b.cl", [0, 5, 22, 7]).with("src/.old/c.cl", "#error").with(".gen/d.cl", SCALE);
    let recipe = scratch.read_text("aclspv.toml").replace("'src/*.cl'", "'src/**/*.cl', './.gen/*.cl'");
    assert_eq!(build(&scratch.with("aclspv.toml", recipe), ""), "built built built");
}

#[test]
fn a_deleted_source_leaves_no_output() {
    let scratch = project().with("src/c.cl", SCALE).with("src/d.cl", SCALE).with("build/gpu/mine.spv", "kept");
    scratch.aclspv("build").success();
    ["src/b.cl", "src/c.cl"].iter().for_each(|name| std::fs::remove_file(scratch.path(name)).unwrap());
    let scratch = scratch.with("build/gpu/c.json", "edited").with("src/d.cl", "#pragma aclspv side(host)");
    scratch.aclspv("build --verify").assert_failure(1, "'build/gpu/b.spv' is left from a module");
    assert_eq!([build(&scratch, ""), build(&scratch, "--verify")], ["fresh removed removed removed", "verified"]);
    let names = scratch.path("build/gpu").read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let names = std::collections::BTreeSet::from_iter(names);
    assert_eq!(Vec::from_iter(names), [".stamps", "a.json", "a.spv", "c.json", "mine.spv"]);
}

#[test]
fn projects_that_share_an_output_folder_keep_each_others_files() {
    let recipe = "[project]\nfiles = ['*.cl']\noutput = '../out'";
    let scratch = Scratch::new().with("one/aclspv.toml", recipe).with("two/aclspv.toml", recipe);
    let scratch = scratch.with("one/a.cl", SCALE).with("one/b.cl", SCALE).with("two/c.cl", SCALE);
    assert_eq!([build(&scratch, "one"), build(&scratch, "two")], ["built built", "built"]);
    std::fs::remove_file(scratch.path("one/b.cl")).unwrap();
    assert_eq!([build(&scratch, "two"), build(&scratch, "one")], ["fresh", "fresh removed"]);
}

#[test]
#[cfg(feature = "naga")]
fn a_deleted_kernel_leaves_no_shader() {
    let scratch = Scratch::new().with("aclspv.toml", "[project]\nfiles = ['k.cl']\nemit = ['glsl']");
    let scratch = scratch.with("k.cl", format!("{SCALE}{}", SCALE.replace("scale", "old")));
    scratch.aclspv("build").success();
    assert!(scratch.path("build/k.old.glsl").exists());
    let scratch = scratch.with("k.cl", SCALE);
    scratch.aclspv("build").success();
    assert!(scratch.path("build/k.scale.glsl").exists() && !scratch.path("build/k.old.glsl").exists());
}
