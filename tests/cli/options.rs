//! The compile options, the help, and wrong usage.

use crate::support::{Finished, Scratch, aclspv, has_tool};
use crate::with_kernel;
use aclspv::Feature;
use aclspv::internal::Flags;
use aclspv_common::Options;

fn options(flags: &str) -> Options {
    Flags::parse(flags).unwrap().options().unwrap()
}

#[test]
fn joined_and_separate_forms_are_the_same() {
    let separate = options("-D A=1 -U B -I 'my dir' -include x.h --target webgpu -cl-std CL2.0 --size-t 64");
    assert_eq!(separate, options("-DA=1 -UB '-Imy dir' -includex.h --target=webgpu -cl-std=CL2.0 --size-t=64"));
    assert_ne!(separate, options(""));
}

#[test]
fn later_flags_win() {
    assert_eq!(options("-O0 -g -Werror --target webgpu -O2 -g0 -Wno-error --target vulkan1.3"), options("-O2"));
    assert!(options("--disable int8,int16 --enable int8").profile.has(Feature::Int8));
}

#[test]
fn features_go_on_top_of_a_later_target() {
    assert!(!options("--disable float64 --target vulkan1.1").profile.has(Feature::Float64));
}

#[test]
fn flags_can_be_spelt_again() {
    let flags = Flags::parse("-D 'F(x)=x + 1' -I '' -O1 -w --target=opengl4.5 -cl-fast-relaxed-math").unwrap();
    assert_eq!(Flags::from_words(flags.words()).unwrap().options(), flags.options());
}

#[test]
fn wrong_usage_has_status_2_and_a_hint() {
    let scratch = with_kernel();
    for (arguments, hint) in [
        ("compile k.cl -cl-mad-enabel", "did you mean '-cl-mad-enable'?"),
        ("compile k.cl --reflet k.json", "did you mean '--reflect'?"),
        ("compile k.cl --target vulkan13", "did you mean 'vulkan1.3'?"),
        ("check k.cl --disable flaot64", "did you mean 'float64'?"),
        ("compile k.cl --addressing physical --size-t 32", "needs --size-t 64"),
        ("check k.cl -cl-std=CL1.3", "CL1.2"),
        ("check k.cl --memory-model simple", "is not offered"),
        ("check k.cl --relax-block-layout", "is not offered"),
        ("check k.cl --workgroup-size 8,0", "positive"),
        ("compile k.cl -I", "'-I' needs a value"),
        ("compile k.cl -o k.cl", "would replace an input"),
        ("compile k.cl -o a --reflect ./a", "two outputs"),
        ("compile k.cl -E --message-format json", "standard output"),
        ("compile k.cl --target host", "has no module"),
        ("compile", "Usage:"),
        ("complie k.cl", "compile"),
        ("check", "name a file"),
    ] {
        scratch.aclspv(arguments).assert_failure(2, hint);
    }
}

#[test]
fn the_value_of_another_option_is_no_compile_option() {
    let scratch = with_kernel();
    scratch.aclspv("-DX compile -O0 k.cl --reflect=-w -w").success();
    assert!(scratch.path("-w").is_file() && scratch.path("k.spv").is_file());
}

#[test]
fn warnings_can_be_hidden_or_made_errors() {
    let scratch = Scratch::new().with("k.cl", "#warning mind this\n");
    scratch.aclspv("check k.cl").assert_failure(0, "k.cl:1:2: warning: mind this [warning-directive]");
    scratch.aclspv("check k.cl -Werror").assert_failure(1, "error: mind this");
    scratch.aclspv("check k.cl -Werror=warning-directive").assert_failure(1, "error: mind this");
    scratch.aclspv("check k.cl -Wno-error=warning-directive -Werror").assert_failure(0, "warning: mind this");
    for flags in ["-w", "-w -Werror", "-Wno-warning-directive -Wall"] {
        assert_eq!(scratch.aclspv(&format!("check k.cl {flags}")).stderr, "");
    }
}

#[test]
fn colour_follows_the_environment() {
    let is_coloured = |no_color: &str, force: &str| {
        let finished = Finished::of(aclspv("check missing.cl").env("NO_COLOR", no_color).env("CLICOLOR_FORCE", force));
        finished.stderr.contains('\x1b')
    };
    assert_eq!([is_coloured("", ""), is_coloured("", "1"), is_coloured("1", "1")], [false, true, false]);
}

#[test]
fn help_has_the_compile_options_and_examples() {
    let help = Scratch::new().aclspv("compile --help").success();
    assert!(["--reflect", "-cl-fast-relaxed-math", "Examples:"].iter().all(|part| help.contains(part)), "{help}");
}

#[test]
fn bash_completes_a_target() {
    let scratch = Scratch::new();
    let script = scratch.aclspv("completions bash").success()
        + "COMP_WORDS=(aclspv compile --target web); COMP_CWORD=3; _aclspv aclspv web --target; echo \"${COMPREPLY[@]}\"";
    if has_tool("bash") {
        assert_eq!(scratch.with("try.bash", script).run("bash", "try.bash").success(), "webgpu\n");
    }
}
