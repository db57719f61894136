//! The `aclspv` command.

fn main() -> std::process::ExitCode {
    aclspv::cli::main()
}
