//! The passes and the tools around them. Each `.ir` or `.cl` file in this folder holds cases for `aclspv-opt --test`.

mod debugging;
mod dumps;
mod extending;
mod file_tests;
mod foreign;
mod pipelines;
mod plugins;
mod remarks;
mod structure;
#[path = "../support/mod.rs"]
mod support;
mod text;

use support::{Finished, Scratch};

const KERNEL: &str = "\
int twice(int x) { return x + x; }
kernel void k(global int *out, global float *scaled, int n) {
    int id = get_global_id(0), sum = 0;
    for (int i = 0; i < n; i++)
        sum += i & 1 ? twice(i) * id : i ^ id;
    out[id] = sum - id;
    scaled[id] = (scaled[id] - 2) * 3.0f; // <b>&
}
";

/// A folder with [`KERNEL`] as `k.cl`.
fn with_kernel() -> Scratch {
    Scratch::new().with("k.cl", KERNEL)
}

impl Scratch {
    fn opt(&self, arguments: &str) -> Finished {
        self.run(env!("CARGO_BIN_EXE_aclspv-opt"), arguments)
    }

    /// The same with the plug-in of planted faults, which cargo builds beside this program.
    fn planted(&self, arguments: &str) -> Finished {
        self.opt(&format!("{} {arguments}", load_planted()))
    }
}

fn load_planted() -> String {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    let library = std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}planted{DLL_SUFFIX}"));
    format!("--load-pass-plugin '{}'", library.display())
}

/// The standard error of a command that must have succeeded.
#[track_caller]
fn messages(finished: Finished) -> String {
    assert_eq!(finished.status, 0, "{}", finished.stderr);
    finished.stderr
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "no '{wanted}' in:\n{text}");
}
