//! Runs the test kernels in each form. Those in `tests/web/kernels` must work; the rest may need what the web lacks.

use crate::hosts::{Failure, Form, Job};
use crate::support::{Scratch, kernel_files};
use aclspv::internal::{Given, TestFile};
use std::path::Path;

/// For local memory, as many zeros as it has bytes.
fn bytes(given: &Given) -> Vec<u8> {
    match given {
        Given::Local(size) => vec![0; *size as usize],
        _ => given.array().map_or(Vec::new(), |array| array.bytes.clone()),
    }
}

/// Runs the tests of a file, up to the first that fails.
fn run(path: &Path, form: Form) -> Result<(), Failure> {
    let source = std::fs::read_to_string(path).unwrap();
    let (file, folder) = (TestFile::parse(path, &source).unwrap(), Scratch::new().with("k.cl", &source));
    // A launch of OpenGL or Direct3D has three dimensions and no offset.
    let has_launch_constants = matches!(form, Form::Wgsl | Form::Spirv);
    for test in &file.tests {
        if !has_launch_constants && (test.offset.iter().any(|&start| start != 0) || source.contains("get_work_dim")) {
            continue;
        }
        let count = test.inputs.keys().chain(test.outputs.keys()).max().map_or(0, |last| last + 1);
        let argument =
            |index| test.inputs.get(&index).map_or_else(|| test.outputs[&index].unwritten(), |arg| arg.given.clone());
        let job = Job {
            flags: file.flags.clone(),
            kernel: test.kernel.clone(),
            global: test.global.clone(),
            local: test.local.clone().unwrap_or(vec![1; test.global.len()]),
            offset: test.offset.clone(),
            args: (0..count).map(|index| bytes(&argument(index))).collect(),
            ..Job::default()
        };
        let found = job.run(&folder, form)?;
        for (&index, expected) in &test.outputs {
            let differs = |why| Failure::Rejected(format!("{}: argument {index}{why}", test.name));
            expected.compare(&found[index]).map_err(differs)?;
        }
    }
    Ok(())
}

fn all_are_right_or_refused_at_a_line(form: Form) {
    if !form.can_run() {
        return;
    }
    let (general, own) = (kernel_files("tests/kernels"), kernel_files("tests/web/kernels"));
    let (mut refused, mut failures) = (0, Vec::new());
    for path in general.iter().chain(&own) {
        match run(path, form) {
            Ok(()) => {}
            Err(Failure::Refused(messages)) if general.contains(path) && messages.starts_with("k.cl:") => refused += 1,
            Err(Failure::Refused(messages)) if messages.contains("wgpu-compare-exchange") => {}
            Err(Failure::Refused(why) | Failure::Rejected(why)) => failures.push(format!("{}: {why}", path.display())),
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(5 * refused < general.len(), "{refused} of {} are refused", general.len());
}

#[test]
fn pass_as_wgsl() {
    all_are_right_or_refused_at_a_line(Form::Wgsl);
}

/// OpenCL leaves such a kernel undefined, so only WGSL has to give these results.
#[test]
fn spare_work_items_may_return_before_a_barrier() {
    if Form::Wgsl.can_run() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/web/returns-before-barriers.cl");
        assert_eq!(run(&path, Form::Wgsl), Ok(()));
    }
}

#[test]
fn pass_as_spirv_in_wgpu() {
    all_are_right_or_refused_at_a_line(Form::Spirv);
}

#[test]
fn pass_as_glsl() {
    all_are_right_or_refused_at_a_line(Form::Glsl);
}

#[test]
fn glsl_leaves_local_memory_as_it_finds_it() {
    let folder = crate::folder_with(
        "kernel void k(global int *x) { local int t[4000]; t[x[0]] = 1; barrier(CLK_LOCAL_MEM_FENCE); x[1] = t[x[2]]; }",
    );
    let text = folder.aclspv("compile k.cl --emit glsl --workgroup-size 1").success();
    assert!(text.contains("[4000];") && text.len() < 4000, "{text}");
}

#[test]
fn pass_as_hlsl() {
    all_are_right_or_refused_at_a_line(Form::Hlsl);
}

#[test]
fn those_of_the_web_pass_as_c() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/web/kernels");
    Scratch::new().aclspv(&format!("test '{folder}' --quiet --stage cl")).success();
}

/// No compiler for it can be had here, so this only shows that naga writes each.
#[test]
fn those_of_the_web_become_msl() {
    for path in kernel_files("tests/web/kernels") {
        let folder = Scratch::new().with("k.cl", std::fs::read(&path).unwrap());
        assert!(folder.aclspv("compile k.cl --emit msl -cl-std=CL2.0").success().contains("kernel void"), "{path:?}");
    }
}
