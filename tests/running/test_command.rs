//! `aclspv test`: the format of its files, and what it reports.

use crate::support::Scratch;

const HALVE: &str = "kernel void halve(global float2 *out, global const float2 *in) {
    out[get_global_id(0)] = in[get_global_id(0)] / DIVISOR;
}";

fn with_tests(tests: &str) -> String {
    format!("/*!\n[config]\nkernel_name: halve\nglobal_size: 2 0 0\nbuild_options: -DDIVISOR=2\n{tests}\n!*/\n{HALVE}")
}

#[test]
fn the_report_reads_like_cargos() {
    let tests = "[test]
        name: near # within two steps of 0.5
        arg_in: 1 buffer float2[2] repeat 1
        arg_out: 0 buffer float2[2] 0.5 0x1.000004p-1 \\
                                    0.5 0.5 tolerance 2 ulp
        [test]
        name: far
        arg_in: 1 buffer float2[2] 1 2 3 nan
        arg_out: 0 buffer float2[2] 0.5 1 1.6 nan tolerance 0.05";
    let folder = Scratch::new()
        .with("all/a.cl", with_tests(tests))
        .with("all/more/b.cl", "/*!\n[config]\nexpect_build_fail: true\n!*/ not C")
        .with("all/more/c.cl", "/*!\n[config]\nrequire_device_extensions: cl_khr_fp64\n!*/")
        .with("all/notes.txt", "no test");
    let finished = folder.aclspv("test all --disable float64");
    let expected = "
running 4 tests
test all/a.cl::near ... ok
test all/a.cl::far ... FAILED
test all/more/b.cl::build ... ok
test all/more/c.cl::build ... ignored, it needs cl_khr_fp64

failures:

---- all/a.cl::far ----
argument 0: out[1].s0 is 1.5, expected 1.6

failures:
    all/a.cl::far

test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 filtered out";
    assert_eq!((finished.status, finished.stdout.split("; finished").next().unwrap()), (1, expected));
    assert!(
        folder.aclspv("test all --filter near").success().contains("1 passed; 0 failed; 0 ignored; 3 filtered out")
    );
}

#[test]
fn a_program_may_follow_its_tests_and_take_images() {
    let file = "[config]
        [test]
        kernel_name: k
        arg_in: 0 image uchar4 1 2 3 4 5 6 7 8 image_type 2d image_width 1 image_height 2 \\
                image_channel_order RGBA image_channel_data_type UNSIGNED_INT8
        arg_in: 1 sampler normalized_coords 0 addressing_mode CLAMP_TO_EDGE filter_mode NEAREST
        arg_in: 2 buffer uint[1] NULL
        arg_out: 3 buffer uint[1] 6
        [program source]
        kernel void k(image2d_t in, sampler_t sampler, local uint *cell, global uint *out) {
            *out = *cell = read_imageui(in, sampler, (int2)(0, 9)).y;
        }";
    assert!(Scratch::new().with("k.program_test", file).aclspv("test k.program_test").success().contains("1 passed"));
}

#[test]
fn a_malformed_file_fails_at_its_line() {
    for (tests, fault) in [
        ("[test]\narg_ot: 0 int 1", "k.cl:7: error: 'arg_ot' is no key"),
        ("[test]\narg_in: 0 buffer int[3] 1 2", "k.cl:7: error: 2 values do not make 3 of int"),
        ("[test]\nlocal_size: two", "k.cl:7: error: local_size takes a size"),
        ("[test]\narg_in: 1 buffer float2[2] random", "the test leaves out argument 0"),
    ] {
        let finished = Scratch::new().with("k.cl", with_tests(tests)).aclspv("test k.cl");
        assert!(finished.status == 1 && finished.stdout.contains(fault), "{finished:#?}");
    }
}
