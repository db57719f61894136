//! The `aclspv` command.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc;

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    glibc::heap::prepare();
    aclspv::plugin::compiler_main()
}
