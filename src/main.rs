//! The `aclspv` command.

fn main() -> std::process::ExitCode {
    aclspv::plugin::compiler_main()
}
