//! The `aclspv-opt` command.

fn main() -> std::process::ExitCode {
    aclspv::plugin::opt_main()
}
