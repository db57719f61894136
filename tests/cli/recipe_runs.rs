//! `run` and `test` take their flags and their other files from the recipe, as `check` does.

use crate::support::Scratch;

const KERNEL: &str = "/*!
[test]
kernel_name: k
arg_out: 0 buffer int[1] 42
!*/
#include <n.h>
int twice(int x);
kernel void k(global int *x) { *x = twice(N); }
";

fn project() -> Scratch {
    let recipe = "[project]
flags = '-I include'
modules.k = ['src/k.cl', 'src/twice.c', 'src/main.c']
[configuration.gpu]
target = 'vulkan1.2'
flags = '-DBASE=20'
[configuration.other]
target = 'vulkan1.1'
flags = '-DBASE=1'";
    Scratch::new()
        .with("p/aclspv.toml", recipe)
        .with("p/include/n.h", "#define N (BASE + 1)")
        .with("p/src/k.cl", KERNEL)
        .with("p/src/twice.c", "#pragma aclspv side(host_and_device)\nint twice(int x) { return 2 * x; }")
        .with("p/src/main.c", "#pragma aclspv side(host)\nint twice(int x);\nint f(void) { return twice(BASE); }")
}

#[test]
fn run_compiles_a_file_as_the_build_does() {
    let scratch = project();
    let run = |words: &str| scratch.aclspv(&format!("run p/src/k.cl {words} --global 1 --arg zeros"));
    for (words, result) in [
        ("", 42),
        ("--check", 42),
        ("p/src/../src/twice.c", 42),
        ("--config other", 4),
        ("-UBASE -DBASE=2", 6),
        ("p/src/twice.c --no-recipe -I p/include -DBASE=3", 8),
    ] {
        assert_eq!(run(words).success(), format!("x: int[1] = {result}\n"), "with {words}");
    }
    run("--no-recipe").assert_failure(1, "n.h");
    run("--config missing").assert_failure(2, "no configuration 'missing'");
    assert!(scratch.aclspv("run p/src/main.c --side host --kernel f").success().contains("40"));
}

#[test]
fn test_compiles_a_file_as_the_build_does() {
    let scratch = project();
    assert!(scratch.aclspv("test p/src").success().contains("1 passed"));
    assert!(scratch.aclspv("test p/src --config other").stdout.contains("1 failed"));
    let listed = crate::shell(&scratch, "cd p/src && \"$0\" test").success();
    assert!(listed.contains("k.cl::k ... ok") && listed.contains("2 passed"), "{listed}");
    scratch.aclspv("test").assert_failure(2, "name a file");
}

#[test]
fn every_comment_of_a_test_file_counts() {
    let file = "/*! \\brief Doxygen's. */
/*!
[config]
kernel_name: one
[test]
arg_out: 0 buffer int[1] 1
!*/
kernel void one(global int *x) { *x = 1; }
/*!
[config]
kernel_name: two
[test]
arg_out: 0 buffer int[1] 3
!*/
kernel void two(global int *x) { *x = 2; }
";
    let printed = Scratch::new().with("k.cl", file).aclspv("test k.cl").stdout;
    assert!(printed.contains("k.cl::one ... ok") && printed.contains("k.cl::two ... FAILED"), "{printed}");
    let scratch = Scratch::new().with("k.cl", file.replace("kernel_name: two", "build_options: -DN"));
    assert!(scratch.aclspv("test k.cl").stdout.contains("k.cl:11: error: 'build_options' holds for the whole file"));
}
