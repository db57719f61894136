//! The commands and the library, used as people use them.

#[path = "../support/mod.rs"]
mod support;

mod build;
mod compile;
mod editor;
mod faults;
mod growth;
mod inputs;
mod library;
mod limits;
mod manual;
mod options;
mod outputs;
mod recipe_runs;
mod sides;

use support::Scratch;

const SCALE: &str = "kernel void scale(global float *data, float gain) { data[get_global_id(0)] *= gain; }\n";

/// A folder with [`SCALE`] in `k.cl`.
fn with_kernel() -> Scratch {
    Scratch::new().with("k.cl", SCALE)
}

/// A copy of `examples/project`.
fn example_project() -> Scratch {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("examples/project");
    let files = ["aclspv.toml", "src/collatz.h", "src/collatz.c", "src/steps.cl", "src/main.c"];
    files.iter().fold(Scratch::new(), |scratch, name| scratch.with(name, std::fs::read(root.join(name)).unwrap()))
}

/// The pieces for 0, 1 and so on, end to end.
fn repeat(count: usize, piece: impl Fn(usize) -> String) -> String {
    (0..count).map(piece).collect()
}

/// Runs a shell script in the folder, with the command under test in `$0`.
fn shell(scratch: &Scratch, script: &str) -> support::Finished {
    let words = shlex::try_join(["-c", script, env!("CARGO_BIN_EXE_aclspv")]).unwrap();
    scratch.run("sh", &words)
}
