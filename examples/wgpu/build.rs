//! Compiles the kernel with the `aclspv` command: the one that `ACLSPV` names, or else the one on the `PATH`.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    let compiler = env::var("ACLSPV").unwrap_or("aclspv".into());
    let module = Path::new(&env::var("OUT_DIR").expect("set by cargo")).join("histogram.spv");
    let status =
        Command::new(&compiler).args(["compile", "histogram.cl", "--target", "webgpu", "-o"]).arg(module).status();
    assert!(status.expect("aclspv is not installed").success());
    println!("cargo::rerun-if-changed=histogram.cl");
    println!("cargo::rerun-if-env-changed=ACLSPV");
    if Path::new(&compiler).exists() {
        println!("cargo::rerun-if-changed={compiler}");
    }
}
