//! The built-in dialects, from C's level down to SPIR-V's.

#![forbid(unsafe_code)]

#[macro_use]
mod meaning;

#[warn(missing_docs)]
pub mod arith;
#[warn(missing_docs)]
pub mod carrier;
#[warn(missing_docs)]
pub mod cf;
pub mod cl;
#[warn(missing_docs)]
pub mod func;
#[warn(missing_docs)]
pub mod gpu;
pub mod keys;
mod launchable;
#[warn(missing_docs)]
pub mod math;
#[warn(missing_docs)]
pub mod matrix;
#[warn(missing_docs)]
pub mod mem;
pub mod raw;
#[warn(missing_docs)]
pub mod scf;
pub mod spirv;
pub mod texture;
mod upgrade;
#[warn(missing_docs)]
pub mod vector;

use aclspv_ir::{Body, Context, Type, Value};

/// A context with every built-in dialect registered.
pub fn context() -> Context {
    let mut cx = Context::default();
    for dialect in [
        cl::DIALECT,
        func::DIALECT,
        scf::DIALECT,
        cf::DIALECT,
        arith::DIALECT,
        math::DIALECT,
        vector::DIALECT,
        mem::DIALECT,
        gpu::DIALECT,
        matrix::DIALECT,
        carrier::DIALECT,
        raw::DIALECT,
    ] {
        cx.register(dialect);
    }
    cx.defer("spirv", spirv::dialect);
    cx.on_old_text(upgrade::from_version_1);
    cx
}

fn ensure(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}

/// Checks the values that an operation hands to `receiver`.
fn ensure_types(body: &Body, values: &[Value], wanted: &[Type], receiver: &str) -> Result<(), String> {
    let given = body.types(values);
    if *given == *wanted { Ok(()) } else { Err(format!("has values of types {given:?}, but {receiver} {wanted:?}")) }
}
