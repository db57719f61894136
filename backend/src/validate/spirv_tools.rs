//! Khronos's validator and disassembler, in process.

use crate::binary::invalid;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use spirv_tools::TargetEnv;
use spirv_tools::assembler::{self, Assembler, DisassembleOptions};
use spirv_tools::val::{self, Validator, ValidatorOptions};
use spirv_tools_sys::{diagnostics, shared, val as sys};

/// Why the module is invalid, if it is. Without an `api`, only SPIR-V's own rules count, and no block layouts.
pub fn find_fault(words: &[u32], api: Option<Api>) -> Result<Option<String>> {
    let environment = match api {
        None => TargetEnv::Universal_1_6,
        Some(Api::OpenGl4_5) => TargetEnv::OpenGL_4_5,
        Some(Api::Vulkan1_1 | Api::WebGpu) => TargetEnv::Vulkan_1_1,
        Some(Api::Vulkan1_2) => TargetEnv::Vulkan_1_2,
        Some(Api::Vulkan1_4) => TargetEnv::Vulkan_1_4,
        Some(_) => TargetEnv::Vulkan_1_3,
    };
    Ok(check(words, environment, api.is_none()).err())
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
