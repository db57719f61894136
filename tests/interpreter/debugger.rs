//! `aclspv dap`, as VS Code's client for debug adapters sees it. The scenarios are in `debugger.mjs`.

use crate::support::{Finished, Scratch, has_tool, skip};
use std::path::{Path, PathBuf};
use std::process::Command;

fn play(scenario: &str) {
    let home = || Path::new(&std::env::var_os("HOME").unwrap_or_default()).join(".cache");
    let tools = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from).join("aclspv/debugger");
    if !tools.join("node_modules/@vscode/debugadapter-testsupport").is_dir() {
        skip("the debugger's client is not installed; run scripts/install-debugger-client");
    } else if has_tool("node") {
        let (script, folder) =
            (Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/interpreter/debugger.mjs"), Scratch::new());
        let mut node = Command::new("node");
        node.arg(script).arg(tools).args([env!("CARGO_BIN_EXE_aclspv"), scenario]).current_dir(folder.path(""));
        Finished::of(&mut node).success();
    }
}

#[test]
fn a_conditional_breakpoint_shows_variables_and_expressions_in_c() {
    play("variables");
}

#[test]
fn steps_follow_one_work_item_while_others_wait_elsewhere() {
    play("stepping");
}

#[test]
fn a_fault_stops_the_work_item_that_commits_it() {
    play("faults");
}

#[test]
fn a_capture_that_never_ends_can_be_paused() {
    play("capture");
}

#[test]
fn a_wrong_launch_is_refused_with_its_reason() {
    play("refusals");
}
