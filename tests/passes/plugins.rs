//! Loading and refusing plug-ins. `.ci/checks/plugin` does the same from another workspace.

use crate::support::{Scratch, has_tool};
use crate::{KERNEL, load_planted, with_kernel};
use aclspv::plugin::{Plugin, Point, install};

#[test]
fn a_panic_is_an_error_that_names_the_plugin() {
    let folder = with_kernel().with("bomb.ir", "func.func @f() -> i32 {\n%x = planted.bomb : i32\nfunc.return %x\n}");
    let in_pass = "the plug-in 'planted' panicked in its pass 'fear-xor': an xor, at tests/passes/planted/lib.rs";
    folder.planted("k.cl -p stage-cl,fear-xor").assert_failure(1, in_pass);
    folder.planted("k.cl -p stage-cl,misbuild").assert_failure(1, "the plug-in 'planted' panicked");
    folder.planted("bomb.ir -p canonicalize").assert_failure(1, "the plug-in 'planted' panicked: a folder");
}

#[test]
fn the_compiler_loads_plugins_too() {
    let (folder, command) = (with_kernel(), "compile k.cl --print-ir-after=fear-xor");
    folder.aclspv(command).assert_failure(2, "unknown pass 'fear-xor'");
    folder.aclspv(&format!("{command} {}", load_planted())).success();
}

#[test]
fn a_library_that_does_not_fit_is_refused() {
    let folder = Scratch::new()
        .with("old.c", "const char *aclspv_plugin_fingerprint(void) { return \"aclspv 0.0.1\"; }")
        .with("other.c", "int unrelated;");
    let load = |name: &str| folder.opt(&format!("--load-pass-plugin {name} --list-passes"));
    load("absent.so").assert_failure(1, "cannot use the plug-in 'absent.so'");
    load("old.c").assert_failure(1, "cannot use the plug-in 'old.c'");
    folder.planted(&format!("{} --list-passes", load_planted())).assert_failure(1, "the name 'planted' is taken");
    if has_tool("cc") {
        for (name, why) in [("old", "it has aclspv 0.0.1"), ("other", "it has no `export!`")] {
            folder.run("cc", &format!("-shared -fPIC {name}.c -o {name}.so")).success();
            load(&format!("{name}.so")).assert_failure(1, why);
        }
    }
}

#[test]
fn a_plugin_with_a_mistyped_addition_is_refused_whole() {
    let error = install(Plugin::new("typo").additions(&[(Point::BeforeSpirv, "func.func(gnv)")])).unwrap_err();
    assert!(error.to_string().contains("cannot use the plug-in 'typo': unknown pass 'gnv'"), "{error}");
    aclspv::Compiler::new().compile("k.cl", KERNEL).unwrap();
}
