//! The `aclspv-opt` command.

fn main() -> std::process::ExitCode {
    aclspv::opt::main()
}
