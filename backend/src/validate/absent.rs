//! Takes the place of SPIRV-Tools in WebAssembly, for which that C++ library is not built. It refuses every request.

use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc};

fn lacking(tool: &str) -> Diagnostic {
    Diagnostic::error("no-spirv-tools", Loc::UNKNOWN, format!("aclspv has no SPIR-V {tool} in WebAssembly"))
}

pub fn find_fault(_: &[u32], _: Option<Api>) -> Result<Option<String>> {
    Err(lacking("validator").help("C compiles with --no-validate, but SPIR-V and IR text are never taken unvalidated"))
}

pub fn disassemble(_: &[u32]) -> Result<String> {
    Err(lacking("disassembler"))
}
