//! The examples in the manual's pages on running and drawing do what those pages say.

use crate::support::{Finished, Scratch, compiler, has_tool};
use std::path::Path;
use std::process::Command;

const RUNNING: &str = include_str!("../../docs/running.md");

fn first_block<'a>(page: &'a str, language: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

#[test]
fn the_runs_print_their_comments() {
    if has_tool("sh") {
        let script = String::from_iter(RUNNING.split("```").filter_map(|block| block.strip_prefix("sh\n")));
        let folder = Scratch::new();
        let binaries = Path::new(env!("CARGO_BIN_EXE_aclspv")).parent().unwrap();
        let printed = Finished::of(
            Command::new("/bin/sh").args(["-ec", &script]).env("PATH", binaries).current_dir(folder.path("")),
        );
        let comments: Vec<_> = script.lines().filter_map(|line| line.strip_prefix("# ")).collect();
        assert_eq!(printed.success().lines().collect::<Vec<_>>(), comments);
    }
}

#[test]
fn the_test_file_passes() {
    assert!(Scratch::new().with("k.cl", first_block(RUNNING, "c")).aclspv("test k.cl").success().contains("1 passed"));
}

#[test]
fn the_shaders_compile() {
    let module = compiler("").compile("k.cl", first_block(include_str!("../../docs/graphics.md"), "c")).unwrap();
    assert_eq!(module.reflection().kernels.len(), 2);
}

#[test]
fn the_first_lines_of_rust_scale_a_slice() -> aclspv::Result {
    use aclspv::run::{Backend, Launch};

    let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
    let module = aclspv::Compiler::new().flags("--target vulkan1.2")?.compile("scale.cl", source)?;
    let program = Backend::default().load(&module)?; // the interpreter; or Backend::vulkan()?

    let mut x = [1.0f32, 2.0, 3.0];
    program.run(Launch::new("scale", [3]).buffer(&mut x).value(&2.0f32))?;
    assert_eq!(x, [2.0, 4.0, 6.0]);
    Ok(())
}

#[test]
fn the_lines_on_devices_keep_a_buffer() -> aclspv::Result {
    use aclspv::run::{Device, Dispatch};

    let device = Device::best()?; // the first of Device::list(), or the one that ACLSPV_DEVICE names
    let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
    let program = device.compile(&aclspv::Compiler::new(), "scale.cl", source)?;

    let x = device.buffer(&[1.0f32, 2.0, 3.0])?;
    let double = Dispatch::new("scale", [3]).buffer(&x).value(&2.0f32);
    device.submit(&program, double.clone())?;
    let event = device.submit(&program, double)?;
    assert_eq!(x.read()?, [4.0, 8.0, 12.0]);
    println!("the second launch ran during {:?}", event.span());
    Ok(())
}

#[test]
fn the_page_on_rust_quotes_code_that_runs() {
    let typed = [include_str!("../../examples/typed/build.rs"), include_str!("../../examples/typed/src/lib.rs")];
    let code = typed.concat() + include_str!("manual.rs");
    let blocks = include_str!("../../docs/rust.md").split("```").filter_map(|block| block.strip_prefix("rust\n"));
    let missing = Vec::from_iter(blocks.flat_map(str::lines).filter(|line| !code.contains(line.trim())));
    assert_eq!(missing, [""; 0]);
}
