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
fn the_first_run_prints_its_comments() {
    if has_tool("sh") {
        let (script, folder) = (first_block(RUNNING, "sh"), Scratch::new());
        let binaries = Path::new(env!("CARGO_BIN_EXE_aclspv")).parent().unwrap();
        let printed = Finished::of(
            Command::new("/bin/sh").args(["-ec", script]).env("PATH", binaries).current_dir(folder.path("")),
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
