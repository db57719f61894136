//! Whatever goes wrong while writing, the outputs of the last good run stay whole.
#![cfg(unix)]

use crate::support::{Finished, Scratch, aclspv, skip};
use crate::{shell, with_kernel};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;

fn with_old_outputs() -> Scratch {
    with_kernel().with("out/k.spv", "old").with("out/k.json", "old")
}

#[track_caller]
fn assert_untouched(scratch: &Scratch) {
    assert_eq!([scratch.read_text("out/k.spv"), scratch.read_text("out/k.json")], ["old", "old"]);
    assert_eq!(scratch.path("out").read_dir().unwrap().count(), 2, "a temporary file was left");
}

#[test]
fn a_refused_source_changes_nothing() {
    let scratch = with_old_outputs().with("k.cl", "kernel void k(");
    scratch.aclspv("compile k.cl -o out/k.spv --reflect out/k.json").assert_failure(1, "error");
    assert_untouched(&scratch);
}

#[test]
fn one_output_that_fails_holds_back_the_others() {
    let scratch = with_old_outputs();
    scratch
        .aclspv("compile k.cl -o out/k.spv --reflect nowhere/k.json")
        .assert_failure(1, "cannot write 'nowhere/k.json'");
    scratch.aclspv("compile k.cl -o out/k.spv --reflect out").assert_failure(1, "cannot write 'out'");
    assert_untouched(&scratch);
}

#[test]
fn a_log_behind_a_descriptor_is_added_to() {
    let scratch = with_kernel().with("log", "earlier\n");
    shell(&scratch, r#""$0" compile k.cl --reflect /dev/stderr 2>> log"#).success();
    assert!(scratch.read_text("log").starts_with("earlier\n{"));
}

#[test]
fn a_disk_that_fills_in_mid_write() {
    let scratch = with_old_outputs();
    shell(&scratch, r#"ulimit -f 1; "$0" compile k.cl -o out/k.spv --reflect out/k.json"#)
        .assert_failure(1, "cannot write");
    assert_untouched(&scratch);
    if cfg!(target_os = "linux") {
        scratch.aclspv("compile k.cl -o out/k.spv --reflect /dev/full").assert_failure(1, "No space left");
        shell(&scratch, r#""$0" compile k.cl -o - --reflect out/k.json > /dev/full"#)
            .assert_failure(1, "standard output");
        assert_untouched(&scratch);
    }
}

#[test]
fn a_read_only_folder() {
    let scratch = with_old_outputs();
    let set_mode = |mode| std::fs::set_permissions(scratch.path("out"), PermissionsExt::from_mode(mode)).unwrap();
    // Root ignores permissions unless it gives that power up.
    let is_root = scratch.path("out").metadata().unwrap().uid() == 0;
    let as_user = if is_root { "setpriv --bounding-set=-dac_override" } else { "" };
    set_mode(0o555);
    if shell(&scratch, &format!("{as_user} test ! -w out")).status == 0 {
        shell(&scratch, &format!(r#"{as_user} "$0" compile k.cl -o out/k.spv"#)).assert_failure(1, "Permission denied");
        assert_untouched(&scratch);
    } else {
        skip("no folder is read-only to this user");
    }
    set_mode(0o755);
}

#[test]
fn a_kill_between_writing_and_renaming() {
    let scratch = with_old_outputs();
    // Nobody reads this pipe, so the command waits there with the module already in its temporary file.
    scratch.run("mkfifo", "pipe").success();
    let mut child = aclspv("compile k.cl -o out/k.spv --reflect pipe").current_dir(scratch.path("")).spawn().unwrap();
    while scratch.path("out").read_dir().unwrap().count() == 2 {
        assert!(child.try_wait().unwrap().is_none(), "the command ended early");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(scratch.read_text("out/k.spv"), "old");
    scratch.aclspv("compile k.cl -o out/k.spv").success();
    assert_ne!(scratch.read("out/k.spv"), b"old");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let scratch = with_kernel();
    let closed = || Stdio::from(std::io::pipe().unwrap().1);
    for arguments in ["compile k.cl --emit spvasm", "reflect k.cl", "completions bash", "--help"] {
        let finished = Finished::of(aclspv(arguments).current_dir(scratch.path("")).stdout(closed()));
        assert_eq!((finished.status, &*finished.stderr), (0, ""), "from {arguments}");
    }
    assert_eq!(Finished::of(aclspv("check missing.cl").stderr(closed())).status, 1);
}

#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    let scratch = with_old_outputs();
    symlink("out/k.spv", scratch.path("link.spv")).unwrap();
    std::fs::set_permissions(scratch.path("out/k.spv"), PermissionsExt::from_mode(0o600)).unwrap();
    scratch.aclspv("compile k.cl -o link.spv").success();
    assert!(scratch.path("link.spv").is_symlink() && scratch.read("out/k.spv") != b"old");
    assert_eq!(scratch.path("out/k.spv").metadata().unwrap().mode() & 0o777, 0o600);
}
