//! Loading and refusing plug-ins. `.ci/checks/plugin` does the same from another workspace.

use crate::support::{Scratch, has_tool};
use crate::{KERNEL, load_planted, with_kernel};
use aclspv::plugin::{self, Feature, Module, PassContext, PassDef, PassOption, Plugin, Point, install, module_pass};
use aclspv_ir::manager::{Pipeline, Registry};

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

#[test]
fn a_build_is_not_fresh_under_other_plugins() {
    let folder = with_kernel().with("aclspv.toml", "[project]\nfiles = ['k.cl']");
    folder.aclspv("build").success();
    let command = format!("build {}", load_planted());
    assert!(folder.aclspv(&command).stderr.contains("built") && folder.aclspv(&command).stderr.contains("fresh"));
}

#[test]
fn a_module_pass_sees_items_options_and_the_target() {
    const MARK: PassOption = PassOption::new("mark", 0, "The number that each item gets.");
    fn prune(pass: &mut PassContext, module: &mut Module) -> plugin::Result<()> {
        assert!(pass.has_feature(Feature::Int64) && !pass.allows_unsafe_math() && !pass.assumes_finite_math());
        let removed = module.remove("f").expect("it is there");
        module.item_mut("g").expect("it is there").attrs.set("after", &*removed.name);
        module.items_mut().for_each(|item| item.attrs.set("mark", pass.argument(&MARK)));
        Ok(())
    }
    static PRUNE: PassDef = module_pass("prune", "Removes `f`.", prune).options(&[MARK]);

    // Installing it would show it to the other tests of this process.
    let (mut cx, registry) = (aclspv_dialects::context(), Registry { passes: vec![&PRUNE], pipelines: Vec::new() });
    let mut module = aclspv_ir::text::parse(&mut cx, "k.ir", "func.func @f\nfunc.func @g").unwrap();
    let pipeline = Pipeline::parse(&mut cx, &registry, "prune{mark=7}").unwrap();
    pipeline.run(&mut PassContext::new(&mut cx, &Default::default()), &mut module, &mut []).unwrap();
    let attrs = &module.item("g").unwrap().attrs;
    assert_eq!((module.items().count(), attrs.str("after"), attrs.int("mark")), (1, Some("f"), Some(7)));
}
