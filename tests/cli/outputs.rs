//! The forms of `--emit`, and `reflect`.

use crate::support::{Scratch, has_tool};
use crate::{SCALE, with_kernel};

#[test]
fn preprocessed_source_and_ir_text_compile_to_the_same_module() {
    let scratch = Scratch::new().with("k.cl", format!("#define gain factor\n{SCALE}"));
    scratch.aclspv("compile k.cl").success();
    for (form, name) in [("-E", "k.i"), ("--stage cl", "cl.ir"), ("--stage spirv", "spirv.ir")] {
        scratch.aclspv(&format!("compile k.cl {form} -o {name}")).success();
        scratch.aclspv(&format!("compile {name} -o again.spv")).success();
        assert!(scratch.read("again.spv") == scratch.read("k.spv"), "through {name}");
    }
}

#[test]
fn text_forms_go_to_standard_output() {
    let scratch = with_kernel();
    for (form, part) in [("spvasm", "OpEntryPoint GLCompute"), ("ir", "arith.mulf"), ("preprocessed", "*= gain")] {
        assert!(scratch.aclspv(&format!("compile k.cl --emit {form}")).success().contains(part), "in {form}");
    }
}

#[test]
fn reflect_shows_a_table_or_the_record() {
    let scratch = with_kernel();
    scratch.aclspv("compile k.cl --reflect k.json").success();
    assert_eq!(scratch.aclspv("reflect k.spv --json").success(), scratch.read_text("k.json"));
    let table = scratch.aclspv("reflect k.spv").success();
    let has_row =
        |start: &str| table.lines().any(|line| Vec::from_iter(line.split_whitespace()).join(" ").starts_with(start));
    assert!(
        has_row("0 data float storage buffer set 0, binding 0")
            && has_row("1 gain float push constant offset 0, size 4"),
        "{table}"
    );
}

#[test]
fn a_c_header_holds_the_module_and_its_layout() {
    let program = r#"#include "2d-scale.h"
        #include <stdio.h>
        int main(void) {
            fwrite(module_2d_scale_spv, 1, module_2d_scale_SPV_SIZE, fopen("embedded.spv", "wb"));
            printf("%s %d %d", module_2d_scale_scale_ENTRY, module_2d_scale_scale_ARG_data_BINDING,
                   module_2d_scale_scale_ARG_gain_SIZE);
        }"#;
    let scratch = with_kernel().with("main.c", program);
    scratch.aclspv("compile k.cl -o 2d-scale.h").success();
    scratch.aclspv("compile k.cl").success();
    if has_tool("gcc") {
        scratch.run("gcc", "-std=c99 -Wall -Wextra -Werror -pedantic main.c -o main").success();
        assert_eq!(scratch.run(scratch.path("main"), "").success(), "scale 0 4");
        assert!(scratch.read("embedded.spv") == scratch.read("k.spv"));
    }
}

#[cfg(feature = "naga")]
#[test]
fn other_shading_languages_keep_the_bindings() {
    let scratch = with_kernel();
    for (form, parts) in [
        ("wgsl", ["@workgroup_size(32", "@group(0) @binding(1)"]),
        ("msl", ["kernel void scale", "[[buffer(1)]]"]),
        ("hlsl", ["[numthreads(32, 1, 1)]", "register(b1)"]),
        ("glsl", ["local_size_x = 32", "binding = 1"]),
    ] {
        let shader = scratch.aclspv(&format!("compile k.cl --emit {form} --workgroup-size 32")).success();
        assert!(parts.iter().all(|part| shader.contains(part)), "{shader}");
    }
    if has_tool("glslangValidator") {
        scratch.aclspv("compile k.cl -o k.glsl").success();
        scratch.run("glslangValidator", "-S comp k.glsl").success();
    }
    let two = scratch.with("two.cl", format!("{SCALE}kernel void other(void) {{}}"));
    two.aclspv("compile two.cl --emit glsl").assert_failure(2, "choose with --entry from scale, other");
}
