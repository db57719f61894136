//! `aclspv-opt` with the plug-in linked in.

use std::process::ExitCode;

fn main() -> aclspv::Result<ExitCode> {
    aclspv::plugin::install(safe_division::PLUGIN)?;
    Ok(aclspv::plugin::opt_main())
}
