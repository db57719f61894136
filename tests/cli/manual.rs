//! The examples in the manual's pages on the command line and on projects work as written.

use crate::support::{Scratch, has_tool};
use crate::{SCALE, example_project, shell};

const PROJECTS: &str = include_str!("../../docs/projects.md");

fn blocks(page: &str, language: &str) -> Vec<String> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(String::from).collect()
}

/// Runs the commands of a page, but for those that start with one of `except`.
fn run_commands(scratch: &Scratch, page: &str, except: &[&str]) {
    let script = blocks(page, "sh").concat();
    let commands = Vec::from_iter(script.lines().filter(|line| !except.iter().any(|start| line.starts_with(start))));
    assert!(!commands.is_empty());
    shell(scratch, &format!("set -e; aclspv() {{ \"$0\" \"$@\"; }}\n{}", commands.join("\n"))).success();
}

#[test]
fn the_commands_succeed() {
    let scratch = Scratch::new().with("blur.cl", SCALE).with("k.cl", SCALE);
    run_commands(&scratch, include_str!("../../docs/command-line.md"), &[]);
    run_commands(&scratch, include_str!("../../docs/from-clspv.md"), &["clspv "]);
    if has_tool("cc") {
        run_commands(&example_project(), PROJECTS, &["cd "]);
    }
}

#[test]
fn the_recipe_builds() {
    let scratch = Scratch::new().with("aclspv.toml", blocks(PROJECTS, "toml").concat());
    let scratch = scratch.with("kernels/a.cl", SCALE).with("solver/main.cl", SCALE).with("shared/matrix.c", "");
    scratch.aclspv("build --target phone").success();
    assert!(scratch.path("build/gpu/a.spv").is_file() && scratch.path("build/gpu/solver.json").is_file());
}

#[test]
fn the_diagnostic_is_the_real_one() {
    let scratch = Scratch::new().with("k.cl", "#include \"a.h\"\n");
    let scratch = scratch.with("a.h", "#define ONE onr\nint f(int one) { return ONE; }\n");
    assert_eq!(scratch.aclspv("check k.cl").stderr, blocks(include_str!("../../docs/command-line.md"), "text")[0]);
}
