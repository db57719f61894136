//! Each file is a program that checks itself: its function `test` holds `CHECK(condition)` lines, and has a parameter
//! `zero` whose value the compiler cannot know. It runs once for each of its `// flags:` lines.

use crate::support::{Scratch, has_tool, on_every_backend};
use crate::{directives, file_tests, read};
use aclspv::run::Launch;

file_tests!(run_on_devices: arithmetic vectors matrices objects initializers unions names scopes control extensions generic_pointers);

const PRELUDE: &str = "#define CHECK(...) if (!(__VA_ARGS__)) return __LINE__\n#line 1\n";

fn run_on_devices(name: &str) {
    let program = read("programs", name);
    let source = format!("{PRELUDE}{program}\nkernel void k(global int *line) {{ *line = test(*line) - 1; }}");
    for flags in directives(&program, "flags") {
        on_every_backend(flags, &source, |program| {
            let mut line = [0i32];
            program.run(Launch::new("k", [1]).buffer(&mut line)).unwrap();
            assert!(line == [-1], "the check at {name}:{} fails", line[0] + 1);
        });
    }
}

/// The host's C is gcc's too, so gcc must pass the same checks.
#[test]
fn the_host_takes_plain_c() {
    let source = format!("{PRELUDE}{}\nint main(void) {{ return test(0); }}", read("programs", "host.c"));
    let scratch = Scratch::new().with("host.c", source);
    for flags in ["-O0", "-O2 --stage ssa"] {
        let printed = scratch.aclspv(&format!("run host.c --side host --kernel test --arg 0 {flags}")).success();
        assert_eq!(printed.trim(), "test returned 0");
    }
    if has_tool("gcc") {
        scratch.run("gcc", "-w host.c -o host").success();
        scratch.run(scratch.path("host"), "").success();
    }
}

#[test]
fn contraction_follows_its_pragma_to_the_end_of_the_block() {
    let source = "
        kernel void k(global float *p) {
            p[0] = p[1] * p[2] + p[3];
            {
                #pragma OPENCL FP_CONTRACT OFF
                p[4] = p[5] * p[6] + p[7];
            }
            p[8] -= p[9] * p[10];
        }";
    let ir = Scratch::new().with("k.cl", source).aclspv("compile k.cl -O0 --print-ir-before=lower-cl -o k.spv");
    assert_eq!([ir.stderr.matches("cl.mad").count(), ir.stderr.matches("cl.mul").count()], [2, 1], "{ir:?}");
}

#[test]
fn float_control_keeps_functions_precise_until_it_is_popped() {
    let source = "
        #pragma float_control(precise, on, push)
        kernel void kept(global float *p) { p[0] = p[1] + p[2]; }
        #pragma float_control(pop)
        kernel void free(global float *p) { p[0] = p[1] - p[2]; }";
    let ir = Scratch::new().with("k.cl", source).aclspv("compile k.cl -O0 --print-ir-before=lower-cl -o k.spv");
    let is_precise = |name| ir.stderr.lines().any(|line| line.contains(name) && line.contains("precise"));
    assert_eq!(["cl.add", "cl.sub"].map(is_precise), [true, false], "{ir:?}");
}
