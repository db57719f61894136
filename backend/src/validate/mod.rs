//! Holds a module to our limits and to SPIR-V's rules.

#[cfg_attr(target_family = "wasm", path = "absent.rs")]
mod spirv_tools;

pub use spirv_tools::disassemble;

use crate::binary::invalid;
use crate::{limits, newer};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_ir::Module;

/// Holds the `words` that this compiler wrote for `module` to the rules of their target.
pub fn validate(words: &[u32], module: &Module, options: &Options) -> Result<()> {
    limits::check(words, module.items.values().filter(|item| !item.body.is_empty()).map(|function| function.loc))?;
    let Some(reason) = spirv_tools::find_fault(words, Some(options.profile.api))? else { return Ok(()) };
    let message = format!("the validator refuses the module for '{}': {reason}", options.profile.name);
    Err(Diagnostic::error("invalid-spirv", Loc::UNKNOWN, message))
}

/// Holds any compiler's module to SPIR-V's own rules. Block layouts are left to the device, whose features decide.
pub fn validate_foreign(words: &[u32]) -> Result<()> {
    let fault = limits::check(words, std::iter::empty()).and_then(|()| spirv_tools::find_fault(words, None));
    let verdict = fault.and_then(|fault| fault.map_or(Ok(()), |reason| Err(invalid(reason))));
    verdict.map_err(|refusal| newer::excuse(words, refusal))
}
