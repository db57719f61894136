//! The web target and the other shading languages, in the hands of their real consumers.

#![cfg(feature = "naga")]

mod hosts;
#[path = "../support/mod.rs"]
mod support;

mod barriers;
mod graphics;
mod interface;
mod kernels;
mod limits;

use hosts::{Failure, Form};
use support::Scratch;

fn folder_with(source: &str) -> Scratch {
    Scratch::new().with("k.cl", format!("#include <aclspv.h>\n#line 1\n{source}"))
}

/// The WGSL of a source, which Chrome must take.
#[track_caller]
fn wgsl(flags: &str, source: &str) -> String {
    let folder = folder_with(source);
    let record = hosts::compile(&folder, "k.wgsl", flags).unwrap();
    if Form::Wgsl.can_run() {
        assert_eq!(hosts::show_to_chrome(&folder, &record, &Default::default()), Ok(()));
    }
    folder.read_text("k.wgsl")
}

#[track_caller]
fn assert_no_wgsl(source: &str, line: usize, why: &str) {
    match hosts::compile(&folder_with(source), "k.wgsl", "-cl-std=CL2.0") {
        Err(Failure::Refused(messages)) if messages.contains(&format!("k.cl:{line}:")) && messages.contains(why) => {}
        other => panic!("wanted a refusal at line {line} with '{why}', got {other:?} for {source}"),
    }
}
