//! What the integration tests share. Each takes it in with `#[path = "../support/mod.rs"] mod support;`.
//! A test that lacks a device or a tool says so and passes, unless `ACLSPV_REQUIRE_DEVICES=1` makes that a failure.

#![allow(dead_code, reason = "each test binary uses a part of this module")]

pub mod random;

use aclspv::Compiler;
use aclspv::run::{Backend, Interpreter, Launch, Pod, Program, Stage};
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};

/// Says that part of a test cannot run here.
pub fn skip(why: &str) {
    assert!(std::env::var_os("ACLSPV_REQUIRE_DEVICES").is_none_or(|value| value != "1"), "cannot run: {why}");
    // Past the test harness, which hides the output of a test that passes.
    _ = writeln!(std::io::stderr(), "skipped in {}: {why}", std::thread::current().name().unwrap_or("a test"));
}

/// Whether a program is installed. If not, that is a [`skip`].
pub fn has_tool(name: &str) -> bool {
    let is_found =
        std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(name).is_file());
    if !is_found {
        skip(&format!("{name} is not installed"));
    }
    is_found
}

/// A path in the folder where the scripts install drivers and tools.
pub fn installed(path: &str) -> PathBuf {
    let in_home = || PathBuf::from(std::env::var_os("HOME").unwrap_or_default()).join(".cache");
    std::env::var_os("XDG_CACHE_HOME").map_or_else(in_home, PathBuf::from).join("aclspv").join(path)
}

/// The `.cl` files in a folder of the checkout.
pub fn kernel_files(folder: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/{folder}/*.cl", glob::Pattern::escape(env!("CARGO_MANIFEST_DIR")));
    glob::glob(&pattern).unwrap().map(Result::unwrap).collect()
}

/// The Vulkan device, opened once. If there is none, that is a [`skip`].
pub fn vulkan() -> Option<&'static Backend> {
    static DEVICE: OnceLock<aclspv::Result<Backend>> = OnceLock::new();
    DEVICE.get_or_init(Backend::vulkan).as_ref().inspect_err(|error| skip(&error.diagnostics()[0].message)).ok()
}

/// The interpreter at each stage, and Vulkan if it is here.
pub fn backends() -> Vec<Backend> {
    let stages = [Stage::Cl, Stage::Ssa, Stage::Spirv].map(|stage| Interpreter::new().stage(stage).into());
    stages.into_iter().chain(vulkan().cloned()).collect()
}

pub fn compiler(flags: &str) -> Compiler {
    Compiler::new().flags(flags).unwrap()
}

/// Compiles `source` for each of [`backends`], and hands it to `test`. A failure's output names the backend.
pub fn on_every_backend(flags: &str, source: &str, mut test: impl FnMut(&Program)) {
    for backend in backends() {
        println!("on {backend:?}, with flags '{flags}'");
        test(&backend.compile(&compiler(flags), "test.cl", source).unwrap());
    }
}

/// Runs `kernel void k(global T *)` on every backend, with a work-item for each of `input`, and compares the buffer.
pub fn assert_maps<T: Pod + PartialEq + std::fmt::Debug>(flags: &str, source: &str, input: &[T], expected: &[T]) {
    on_every_backend(flags, source, |program| {
        let mut data = input.to_vec();
        program.run(Launch::new("k", [input.len() as u32]).buffer(&mut data)).unwrap();
        assert_eq!(data, expected);
    });
}

/// What a command left.
#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    /// Runs a command to its end. A signal is a failure of the test.
    pub fn of(command: &mut Command) -> Finished {
        let output = command.output().unwrap_or_else(|why| panic!("cannot start {command:?}: {why}"));
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let status = output.status.code().unwrap_or_else(|| panic!("{command:?}: {}\n{stderr}", output.status));
        Finished { status, stdout, stderr }
    }

    /// The standard output of a command that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(self.status == 0, "exit status {}\n{}{}", self.status, self.stdout, self.stderr);
        self.stdout
    }

    /// Holds a command to an exit status, and to a text among its messages.
    #[track_caller]
    pub fn assert_failure(&self, status: i32, text: &str) {
        assert!(self.status == status && self.stderr.contains(text), "wanted {status} and '{text}', got {self:#?}");
    }
}

/// The `aclspv` command, with arguments quoted as in a shell.
pub fn aclspv(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_aclspv"));
    command.args(shlex::split(arguments).expect("balanced quotes")).env("NO_COLOR", "1");
    command
}

/// An empty folder, which goes away with this value.
pub struct Scratch(PathBuf);

impl Scratch {
    pub fn new() -> Scratch {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("scratch-{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        // A run that was killed may have left a folder of this name.
        _ = std::fs::remove_dir_all(&path);
        std::fs::create_dir_all(&path).unwrap();
        Scratch(path)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    /// Adds a file, and the folders that its name needs.
    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Scratch {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn read_text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Runs [`aclspv`] in this folder.
    pub fn aclspv(&self, arguments: &str) -> Finished {
        Finished::of(aclspv(arguments).current_dir(&self.0))
    }

    /// Runs `aclspv-opt` in this folder.
    pub fn aclspv_opt(&self, arguments: &str) -> Finished {
        self.run(env!("CARGO_BIN_EXE_aclspv-opt"), arguments)
    }

    /// Runs another program in this folder.
    pub fn run(&self, program: impl AsRef<OsStr>, arguments: &str) -> Finished {
        Finished::of(Command::new(program).args(shlex::split(arguments).expect("balanced quotes")).current_dir(&self.0))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = std::fs::remove_dir_all(&self.0);
    }
}
