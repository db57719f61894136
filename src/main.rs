//! The `aclspv` command.

// With the unwinder linked in, there is one library less to load, which is a thirtieth of a small compile.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

fn main() -> std::process::ExitCode {
    aclspv::plugin::compiler_main()
}
