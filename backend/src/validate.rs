//! Khronos's validator and disassembler, in process.

use crate::binary::invalid;
use crate::{limits, newer};
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_ir::Module;
use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler, DisassembleOptions};
use spirv_tools::val::{self, Validator, ValidatorOptions};
use spirv_tools_sys::{diagnostics, shared, val as sys};

/// Holds the `words` that this compiler wrote for `module` to the rules of their target.
pub fn validate(words: &[u32], module: &Module, options: &Options) -> Result<()> {
    let environment = match options.profile.api {
        Api::OpenGl4_5 => TargetEnv::OpenGL_4_5,
        Api::Vulkan1_1 | Api::WebGpu => TargetEnv::Vulkan_1_1,
        Api::Vulkan1_2 => TargetEnv::Vulkan_1_2,
        Api::Vulkan1_4 => TargetEnv::Vulkan_1_4,
        _ => TargetEnv::Vulkan_1_3,
    };
    limits::check(words, module.items.values().filter(|item| !item.body.is_empty()).map(|function| function.loc))?;
    check(words, environment, false).map_err(|reason| {
        let message = format!("the validator refuses the module for '{}': {reason}", options.profile.name);
        Diagnostic::error("invalid-spirv", Loc::UNKNOWN, message)
    })
}

/// Holds any compiler's module to SPIR-V's own rules. Block layouts are left to the device, whose features decide.
pub fn validate_foreign(words: &[u32]) -> Result<()> {
    let verdict = limits::check(words, std::iter::empty());
    let verdict = verdict.and_then(|()| check(words, TargetEnv::Universal_1_6, true).map_err(invalid));
    verdict.map_err(|refusal| newer::excuse(words, refusal))
}

fn check(words: &[u32], environment: TargetEnv, skip_block_layout: bool) -> Result<(), String> {
    let _span = tracing::debug_span!("validate").entered();
    if is_valid(words, environment, skip_block_layout)? {
        return Ok(());
    }
    let options = ValidatorOptions { skip_block_layout, ..ValidatorOptions::default() };
    val::create(Some(environment)).validate(words, Some(options)).map_err(reason)
}

fn reason(error: spirv_tools::Error) -> String {
    let Some(diagnostic) = &error.diagnostic else { return error.to_string() };
    format!("{} {}", diagnostic.message, diagnostic.notes.trim()).trim().to_owned()
}

/// Validates without naming the ids, which takes a third of the time, and which the safe wrapper cannot turn off.
#[allow(unsafe_code)]
fn is_valid(words: &[u32], environment: TargetEnv, skip_block_layout: bool) -> Result<bool, String> {
    unsafe extern "C" {
        fn spvValidatorOptionsSetFriendlyNames(options: *mut sys::ValidatorOptions, are_wanted: bool);
    }
    let binary = shared::Binary { code: words.as_ptr(), size: words.len() };
    let mut diagnostic = std::ptr::null_mut();
    // SAFETY: `binary` describes `words`, which outlive the call. Each object comes from the library, and is destroyed
    // once, after its last use. A null diagnostic may be destroyed.
    unsafe {
        let context = shared::context_create(environment);
        // A build may link the system's library, which may be older than the crate's.
        if context.is_null() {
            return Err("this build of aclspv has a version of SPIRV-Tools that is too old for that target".into());
        }
        let options = sys::validator_options_create();
        spvValidatorOptionsSetFriendlyNames(options, false);
        sys::validator_options_set_skip_block_layout(options, skip_block_layout);
        let outcome = sys::validate_with_options(context, options, &binary, &mut diagnostic);
        diagnostics::diagnostic_destroy(diagnostic);
        sys::validator_options_destroy(options);
        shared::context_destroy(context);
        Ok(outcome == shared::SpirvResult::Success)
    }
}

/// The module as `spirv-dis` prints it.
pub fn disassemble(words: &[u32]) -> Result<String> {
    let options = DisassembleOptions { print: false, color: false, comment: false, ..DisassembleOptions::default() };
    let text = assembler::create(Some(TargetEnv::Universal_1_6)).disassemble(words, options);
    text.map(Option::unwrap_or_default).map_err(|error| invalid(reason(error)))
}
