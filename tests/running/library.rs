//! The library's way to run kernels: each sort of argument on every backend, and the launches that it refuses.

use crate::support::{backends, compiler, on_every_backend};
use aclspv::run::{AddressMode, Backend, ChannelOrder, ChannelType, Image, ImageFormat, Interpreter, Launch, Sampler};

const SAXPY: &str = "kernel void saxpy(global float *y, global const float *x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}";

#[test]
fn buffers_values_and_local_memory_reach_the_kernel() {
    let source = "typedef struct { int words[40]; } Large;
        kernel void k(global int *out, constant short *table, local int *shared, char small, Large large) {
            shared[get_local_id(0)] = table[get_global_id(0) - 10];
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0) - 10] = shared[1 - get_local_id(0)] + small + large.words[39];
        }";
    on_every_backend("", source, |program| {
        let mut out = [0; 4];
        let launch = Launch::new("k", [4]).local_size([2]).offset([10]).buffer(&mut out).input(&[1i16, 2, 3, 4]);
        program.run(launch.local_memory(8).value(&-10i8).value(&[1000; 40])).unwrap();
        assert_eq!(out, [992, 991, 994, 993]);
    });
}

#[test]
fn one_buffer_may_be_passed_twice() {
    let source = "kernel void k(global int *a, global int *b) { a[0] = 1; b[0] += 2; a[1] = a[0]; }";
    for flags in ["", "--addressing physical"] {
        on_every_backend(flags, source, |program| {
            let mut data = [0; 2];
            program.run(Launch::new("k", [1]).buffer(&mut data).same_as(0)).unwrap();
            assert_eq!(data, [3, 3]);
        });
    }
}

#[test]
fn one_program_runs_in_place_and_between_two_buffers() {
    on_every_backend("", SAXPY, |program| {
        let (mut y, launch) = ([1.0f32, 2.0], || Launch::new("saxpy", [2]));
        program.run(launch().buffer(&mut y).same_as(0).value(&2.0f32)).unwrap();
        program.run(launch().buffer(&mut y).input(&[10.0f32, 20.0]).value(&1.0f32)).unwrap();
        assert_eq!(y, [13.0, 26.0]);
    });
}

#[test]
fn a_kernel_can_tell_a_null_buffer() {
    let source =
        "kernel void k(global int *out, global int *a, global int *b) { *out = (a ? *a : 5) + (b ? *b : 50); }";
    for flags in ["", "--addressing physical"] {
        on_every_backend(flags, source, |program| {
            let mut out = [0];
            program.run(Launch::new("k", [1]).buffer(&mut out).input(&[7]).null()).unwrap();
            assert_eq!(out, [57]);
        });
    }
}

#[test]
fn specialisation_constants_have_their_own_width() {
    let source = "#include <aclspv.h>
        kernel void k(global long *out) { aclspv_specid(3) long wide = 1; aclspv_specid(4) int kept = 2; *out = wide + kept; }";
    on_every_backend("", source, |program| {
        let mut out = [0i64];
        program.run(Launch::new("k", [1]).spec(3, 1 << 40).buffer(&mut out)).unwrap();
        assert_eq!(out, [(1 << 40) + 2]);
    });
}

#[test]
fn images_are_sampled_and_written_in_their_formats() {
    let source = "kernel void k(read_only image2d_t in, sampler_t sampler, write_only image3d_t out) {
        float4 between = read_imagef(in, sampler, (float2)(1.0f, 0.5f));
        write_imagei(out, (int4)(0, 0, 1, 0), convert_int4_rte(between * 1000.0f));
    }";
    on_every_backend("", source, |program| {
        let input = ImageFormat { order: ChannelOrder::Bgra, channel: ChannelType::Unorm8 };
        let output = ImageFormat { order: ChannelOrder::Rg, channel: ChannelType::Int16 };
        let mut out = [[-1i16; 2]; 2];
        let launch = Launch::new("k", [1])
            .image(Image::input(input, [2, 1, 1], &[[0u8, 51, 255, 0], [0, 51, 0, 0]]))
            .sampler(Sampler { linear: true, normalized: false, address: AddressMode::ClampToEdge });
        program.run(launch.image(Image::output(output, [1, 1, 2], &mut out))).unwrap();
        assert_eq!(out, [[-1, -1], [500, 200]]);
    });
}

/// Some devices read a storage image only if the module names its format, which each launch then does.
#[test]
fn images_that_are_read_and_written_take_each_launchs_formats() {
    let source = "kernel void k(read_write image2d_t a, read_write image2d_t b, read_write image1d_t counts) {
        write_imagef(a, (int2)(0, 0), read_imagef(a, (int2)(0, 0)) + read_imagef(b, (int2)(0, 0)));
        write_imagei(counts, 0, read_imagei(counts, 0) - get_image_width(b));
    }";
    on_every_backend("-cl-std=CL3.0", source, |program| {
        let rgba = |channel| ImageFormat { order: ChannelOrder::Rgba, channel };
        let (floats, bytes) = (rgba(ChannelType::Float32), rgba(ChannelType::Unorm8));
        let (mut sum, mut counts) = ([1.0f32, 2.0, 3.0, 4.0], [1i16; 4]);
        let (mut of_floats, mut of_bytes) = ([0.5f32; 4], [255u8, 0, 255, 0]);
        for b in [Image::output(floats, [1; 3], &mut of_floats), Image::output(bytes, [1; 3], &mut of_bytes)] {
            let launch = Launch::new("k", [1]).image(Image::output(floats, [1; 3], &mut sum)).image(b);
            program.run(launch.image(Image::output(rgba(ChannelType::Int16), [1; 3], &mut counts))).unwrap();
        }
        assert_eq!((sum, counts), ([2.5, 2.5, 4.5, 4.5], [-1; 4]));
    });
}

#[test]
fn every_shape_of_image_keeps_its_layout() {
    let source =
        "kernel void k(global uint *out, image1d_t a, image1d_buffer_t b, image1d_array_t c, image2d_array_t d,
                                write_only image1d_buffer_t e) {
        out[0] = read_imageui(a, 7).x;
        out[1] = read_imageui(b, 6).x;
        out[2] = read_imageui(c, (int2)(1, 1)).x;
        out[3] = read_imageui(d, (int4)(0, 0, 1, 0)).x;
        write_imageui(e, 1, (uint4)(9));
    }";
    on_every_backend("", source, |program| {
        let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Uint32 };
        let (texels, mut out, mut written) = ([0u32, 10, 20, 30, 40, 50, 60, 70], [0u32; 4], [0u32; 2]);
        let images = [[8, 1, 1], [8, 1, 1], [4, 2, 1], [2, 2, 2]].map(|size| Image::input(format, size, &texels));
        let launch = images.into_iter().fold(Launch::new("k", [1]).buffer(&mut out), Launch::image);
        program.run(launch.image(Image::output(format, [2, 1, 1], &mut written))).unwrap();
        assert_eq!((out, written), ([70, 60, 50, 40], [0, 9]));
    });
}

#[test]
fn printf_output_comes_back() {
    on_every_backend("", r#"kernel void k(int n) { printf("%d, %.1v2hlf\n", n, (float2)(0.5f, n)); }"#, |program| {
        assert_eq!(program.run(Launch::new("k", [1]).value(&3)).unwrap().printed(), b"3, 0.5,3.0\n");
    });
}

#[test]
fn threads_share_a_compiled_module() {
    let module = compiler("").compile("saxpy.cl", SAXPY).unwrap();
    for backend in backends() {
        let program = &backend.load(&module).unwrap();
        std::thread::scope(|scope| {
            for a in [1.0f32, 2.0, 3.0] {
                scope.spawn(move || {
                    let mut y = [1.0f32; 3];
                    program.run(Launch::new("saxpy", [3]).buffer(&mut y).input(&[2.0f32; 3]).value(&a)).unwrap();
                    assert_eq!(y, [1.0 + 2.0 * a; 3]);
                });
            }
        });
    }
}

#[test]
fn a_checked_run_fails_at_the_faulty_line() {
    let program = Backend::from(Interpreter::new().check(true)).compile(&compiler(""), "saxpy.cl", SAXPY).unwrap();
    let mut y = [0.0f32; 3];
    let error = program.run(Launch::new("saxpy", [3]).buffer(&mut y).input(&[0.0f32; 2]).value(&1.0f32)).unwrap_err();
    let fault = &error.diagnostics()[0];
    assert_eq!((fault.code.as_str(), fault.location.as_ref().unwrap().line), ("out-of-bounds", 2));
}

#[test]
fn a_wrong_launch_is_refused_with_its_reason() {
    on_every_backend("", SAXPY, |program| {
        let buffers = |global: &[u32]| Launch::new("saxpy", global).input(&[0.0f32; 6]).input(&[0.0f32; 6]);
        let whole = |global: &[u32]| buffers(global).value(&1.0f32);
        for (launch, reason) in [
            (Launch::new("saxby", [1]), "did you mean 'saxpy'?"),
            (buffers(&[6]), "takes 3 arguments, but the launch has 2"),
            (buffers(&[6]).value(&1.0f64), "takes one float (4 bytes), but was given 8 bytes"),
            (buffers(&[6]).local_memory(4), "but was given a size of __local memory"),
            (Launch::new("saxpy", [1]).same_as(2).null().value(&1.0f32), "argument 2, which holds none"),
            (whole(&[6]).local_size([4]), "the local size 4 does not divide the global size 6"),
            (whole(&[6]).local_size([1, 2]), "the local size has more dimensions"),
            (whole(&[6]).offset([u32::MAX]), "past 32 bits"),
            (whole(&[6]).spec(9, 0), "no specialisation constant with id 9"),
            (whole(&[0]), "a size is 0"),
            (whole(&[]), "1 to 3 dimensions"),
        ] {
            let message = program.run(launch).unwrap_err().to_string();
            assert!(message.contains(reason), "{message}");
        }
    });
}
