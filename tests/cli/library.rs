//! The Rust library.

use crate::{SCALE, with_kernel};
use aclspv::reflection::ArgumentKind;
use aclspv::{Compiler, Module, Severity};

#[test]
fn includes_come_from_memory() {
    let compiler = Compiler::new().header("lib/scale.h", "#include \"body.h\"").header("lib/body.h", SCALE);
    let module = compiler.compile("k.cl", "#include <lib/scale.h>").unwrap();
    let kernel = module.reflection().kernel("scale").unwrap();
    assert!(matches!(kernel.args[0].kind, ArgumentKind::StorageBuffer { set: 0, binding: 0, .. }));
    assert_eq!(module.dependencies(), ["lib/scale.h", "lib/body.h"].map(std::path::Path::new));
}

#[test]
fn the_disk_can_be_shut_out() {
    let scratch = with_kernel();
    let source = format!("#include \"{}\"", scratch.path("k.cl").display());
    assert!(Compiler::new().compile("k.cl", &source).is_ok());
    let error = Compiler::new().read_disk(false).compile("k.cl", &source).unwrap_err();
    assert_eq!(error.diagnostics()[0].code, "include-not-found");
}

#[test]
fn diagnostics_are_data() {
    let error = Compiler::new().compile("k.cl", "#warning first\n#error second").unwrap_err();
    let summary = error
        .diagnostics()
        .iter()
        .map(|found| (found.severity, &*found.message, found.location.as_ref().unwrap().line));
    assert_eq!(Vec::from_iter(summary), [(Severity::Warning, "first", 1), (Severity::Error, "second", 2)]);
    assert!(error.to_string().contains("k.cl:2:2: error: second"));
    assert_eq!(Compiler::new().compile("k.cl", "#warning first").unwrap().warnings().len(), 1);
    assert!(Compiler::new().flags("-O9").is_err() && Compiler::new().flags("-D 'open").is_err());
}

#[test]
fn the_library_and_the_command_agree() {
    let scratch = with_kernel();
    scratch.aclspv("compile k.cl -O1 --target vulkan1.1").success();
    let module =
        Compiler::new().args(["-O1", "--target", "vulkan1.1"]).unwrap().compile_file(scratch.path("k.cl")).unwrap();
    assert!(module.to_bytes() == scratch.read("k.spv"));
    assert_eq!(Module::from_bytes(&scratch.read("k.spv")).unwrap().reflection(), module.reflection());
    assert!(Module::from_bytes(&scratch.read("k.spv")[..101]).is_err());
}

#[test]
fn a_module_for_any_target_can_be_read_back() {
    for flags in ["vulkan1.1", "vulkan1.2 --addressing physical", "vulkan1.3", "opengl4.5", "webgpu"] {
        let module = Compiler::new().flags(&format!("--target {flags}")).unwrap().compile("k.cl", SCALE).unwrap();
        assert_eq!(Module::from_bytes(&module.to_bytes()).unwrap().reflection(), module.reflection(), "for {flags}");
    }
}

#[test]
fn one_compiler_serves_many_threads_with_small_stacks() {
    let compiler = Compiler::new();
    let source = SCALE.replace("gain;", &format!("{}gain{};", "(".repeat(200), ")".repeat(200)));
    let compile = || compiler.compile("k.cl", &source).unwrap().to_bytes();
    std::thread::scope(|scope| {
        let threads =
            [(); 4].map(|()| std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, compile).unwrap());
        let expected = compile();
        assert!(threads.into_iter().all(|thread| thread.join().unwrap() == expected));
    });
}
