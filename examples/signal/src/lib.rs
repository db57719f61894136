//! A plug-in for signal processing: complex numbers in C, a loop pass, an instruction of SPIR-V, and a counter of loops.

mod complex;
mod dot;
mod hoist;
mod profile;

use aclspv_plugin::*;

pub static PLUGIN: Plugin = Plugin::new("signal")
    .dialects(&[&complex::DIALECT, &dot::DIALECT])
    .declarations(include_str!("signal.h"))
    .passes(&[hoist::PASS, profile::PASS])
    .pragmas(&["signal"])
    .additions(&[(Point::BeforeOptimization, "count-iterations"), (Point::AfterOptimization, "hoist-loads")]);

export!(PLUGIN);
