//! The passes and the tools around them. Each `.ir` or `.cl` file in this folder holds cases for `aclspv-opt --test`.

use std::process::Command;

#[test]
fn file_tests_hold() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aclspv-opt"));
    let output = command.args(["--test", "tests/passes"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}
