//! Plug-ins. This is the crate `aclspv-plugin`, which is all that a plug-in depends on, with the ways to link one in.
//!
//! ```no_run
//! static PLUGIN: aclspv::plugin::Plugin = aclspv::plugin::Plugin::new("mine");
//!
//! fn main() -> aclspv::Result<std::process::ExitCode> {
//!     aclspv::plugin::install(PLUGIN)?;
//!     Ok(aclspv::plugin::opt_main())
//! }
//! ```

pub use aclspv_plugin::*;

use std::process::ExitCode;

/// Adds a plug-in to every compile that this process starts from now on. It is refused if one of its names is taken,
/// or if its additions are no valid pipeline.
pub fn install(plugin: Plugin) -> crate::Result {
    aclspv_driver::plugins::install(plugin)
}

/// Runs the `aclspv` command on the process's arguments.
pub fn compiler_main() -> ExitCode {
    crate::cli::main()
}

/// Runs the `aclspv-opt` command on the process's arguments.
pub fn opt_main() -> ExitCode {
    crate::opt::command::main()
}
