//! `aclspv run`: the forms of its arguments, its files and its options.

use crate::support::{Scratch, has_tool, vulkan};

/// A folder whose `k.cl` has a kernel that takes these parameters and does nothing.
fn idle(parameters: &str) -> Scratch {
    Scratch::new().with("k.cl", format!("typedef struct {{ char c; float f; }} S;\nkernel void k({parameters}) {{}}"))
}

fn printed(parameter: &str, arg: &str) -> String {
    idle(parameter).aclspv(&format!("run k.cl --global 3 --arg {arg}")).success()
}

#[test]
fn buffers_are_made_from_descriptions_and_printed_by_type() {
    assert_eq!(printed("global char *a", "-1,0x10,3"), "a: char[3] = -1 16 3\n");
    assert_eq!(printed("global uint *a", "zeros"), "a: uint[3] = 0 0 0\n");
    assert_eq!(printed("global short3 *a", "range:2"), "a: short3[2] = (0, 1, 2) (3, 4, 5)\n");
    assert_eq!(printed("global float *a", "1..0:-0.25"), "a: float[4] = 1.0 0.75 0.5 0.25\n");
    assert_eq!(printed("global long *a", "fill:3:7,8"), "a: long[3] = 7 8 7\n");
    assert_eq!(printed("global uchar *a", "random:2:1"), "a: uchar[2] = 193 103\n");
    assert_eq!(printed("global S *a", "'char:1 float:-2'"), "a: struct S[1] = {c = 1, f = -2.0}\n");
    assert_eq!(
        printed("global int *a", "range:2000"),
        "a: int[2000] = 0 1 2 3 4 5 6 7 ... 1992 1993 1994 1995 1996 1997 1998 1999\n"
    );
}

#[test]
fn values_local_memory_and_shared_buffers_are_passed() {
    let source = "#include <aclspv.h>
        kernel void k(global float *out, global float *again, float2 v, local float *cell) {
            aclspv_specid(7) float bias = 0;
            *cell = v.x * v.y + bias;
            out[get_global_id(0) - 2] = *cell + again[0];
        }";
    let run =
        "run k.cl --global 1 --offset 3 --arg 10,0 --arg same:0 --arg -3 --arg local:4 --spec 7=0.5 --print again";
    assert_eq!(Scratch::new().with("k.cl", source).aclspv(run).success(), "out: float[2] = 10.0 19.5\n");
}

#[test]
fn a_wrong_argument_is_explained() {
    let folder = idle("global int2 *a, uchar n");
    for (args, reason) in [
        ("--arg zeros", "argument 1 'n' is one uchar"),
        ("--arg 1,2,3 --arg 1", "3 numbers are no whole number of int2 vectors"),
        ("--arg zeros --arg 300", "300 does not fit the type uchar"),
        ("--arg zeros:99999999999999 --arg 1", "do not fit in memory"),
        ("--arg @absent.npy --arg 1", "cannot read absent.npy"),
        ("--arg @k.cl --arg @k.cl", "takes one uchar"),
        ("--arg zeros --arg 1 --save 1=n.bin", "argument 1 of 'k' is no buffer"),
    ] {
        folder.aclspv(&format!("run k.cl --global 1 {args}")).assert_failure(1, reason);
    }
    folder.aclspv("run k.cl --global 1 --check --backend vulkan").assert_failure(2, "need the interpreter");
}

#[test]
fn pictures_go_in_and_out_of_images_and_buffers() {
    let source = "kernel void ramp(global uchar *grey) { grey[get_global_id(0)] = 51 * get_global_id(0); }
        kernel void redden(image2d_t in, write_only image2d_t out) {
            int2 at = (int2)(get_global_id(0), 0);
            write_imagef(out, at, read_imagef(in, at) * (float4)(2, 1, 0, 1));
        }
        kernel void show(global uchar4 *pixels) {}";
    let folder = Scratch::new().with("k.cl", source);
    folder.aclspv("run k.cl --kernel ramp --global 4,1 --arg zeros --save 0=grey.png").success();
    folder.aclspv("run k.cl --kernel redden --global 4,1 --arg @grey.png --arg zeros --save 1=red.png").success();
    assert_eq!(
        folder.aclspv("run k.cl --kernel show --global 1 --arg @red.png").success(),
        "pixels: uchar4[4] = (0, 0, 0, 255) (102, 51, 0, 255) (204, 102, 0, 255) (255, 153, 0, 255)\n"
    );
    folder.aclspv("run k.cl --global 1").assert_failure(2, "ramp, redden, show");
}

#[test]
fn source_ir_text_and_binaries_run_alike() {
    let folder = Scratch::new().with("k.cl", "kernel void k(global int *a) { a[get_global_id(0)] *= 3; }");
    folder.aclspv("compile k.cl -o k.spv").success();
    folder.aclspv("compile k.cl --emit ir -o k.ir").success();
    for input in ["k.cl --stage cl", "k.cl --backend auto", "k.ir", "k.ir --stage ssa", "k.spv", "k.spv --check"] {
        assert_eq!(
            folder.aclspv(&format!("run {input} --global 2 --arg 1,2")).success(),
            "a: int[2] = 3 6\n",
            "{input}"
        );
    }
}

#[test]
fn another_compilers_module_runs() {
    let shader = "#version 450
        layout(local_size_x = 2) in;
        layout(binding = 0) buffer Data { uint words[]; };
        layout(push_constant) uniform Push { uint factor; };
        void main() { words[gl_GlobalInvocationID.x] *= factor; }";
    if has_tool("glslangValidator") {
        let folder = Scratch::new().with("k.comp", shader);
        folder.run("glslangValidator", "-V k.comp -o k.spv").success();
        for backend in std::iter::once("interp").chain(vulkan().map(|_| "vulkan")) {
            let printed =
                folder.aclspv(&format!("run k.spv --global 2 --arg uint:1,2 --arg uint:5 --backend {backend}"));
            assert!(printed.success().ends_with("uint[2] = 5 10\n"));
        }
    }
}

#[test]
fn auto_turns_to_vulkan_and_says_why() {
    let module = "OpCapability Shader
        OpCapability VariablePointers
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %plain = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %block = OpTypeStruct %uint
        %to_block = OpTypePointer StorageBuffer %block
        %to_uint = OpTypePointer StorageBuffer %uint
        %to_pointer = OpTypePointer Private %to_block
        %zero = OpConstant %uint 0
        %seven = OpConstant %uint 7
        %data = OpVariable %to_block StorageBuffer
        %pointer = OpVariable %to_pointer Private %data
        %main = OpFunction %void None %plain
        %start = OpLabel
        %found = OpLoad %to_block %pointer
        %place = OpAccessChain %to_uint %data %zero
        OpStore %place %seven
        OpReturn
        OpFunctionEnd";
    if has_tool("spirv-as") && vulkan().is_some() {
        let folder = Scratch::new().with("k.spvasm", module);
        folder.run("spirv-as", "--target-env vulkan1.1 k.spvasm -o k.spv").success();
        let run = "run k.spv --global 1 --arg uint:zeros:1";
        folder.aclspv(run).assert_failure(1, "unimplemented-opcode");
        let finished = folder.aclspv(&format!("{run} --backend auto"));
        assert!(finished.stderr.contains("running on Vulkan") && finished.stderr.contains("pointer"), "{finished:#?}");
        assert!(finished.success().contains("uint[1] = 7\n"));
    }
}

#[test]
fn a_failed_run_leaves_earlier_outputs() {
    let folder = Scratch::new()
        .with("k.cl", "kernel void k(volatile global int *a) { while (*a == 0) {} }")
        .with("a.bin", "old");
    folder.aclspv("run k.cl --global 1 --arg 0 --max-steps 100 --save 0=a.bin").assert_failure(1, "infinite-loop");
    assert_eq!(folder.read("a.bin"), b"old");
}

#[test]
fn a_host_function_returns_its_value() {
    let folder = Scratch::new().with("f.c", "long factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }");
    assert_eq!(folder.aclspv("run f.c --side host --arg 20").success(), "factorial returned 2432902008176640000\n");
}

#[test]
fn a_trace_and_a_profile_name_source_lines() {
    let folder = Scratch::new().with(
        "k.cl",
        "kernel void k(global int *a) {\n  int twice = 2 * a[get_global_id(0)];\n  a[get_global_id(0)] = twice;\n}",
    );
    assert!(folder.aclspv("run k.cl --global 2 --arg 4,21 --trace 1").success().contains("twice = 42"));
    assert!(folder.aclspv("run k.cl --global 2 --arg 4,21 --profile").success().contains("k.cl:3"));
}

#[test]
fn the_first_example_paints_a_sponge_on_a_grey_sky() {
    let folder = Scratch::new().with("sponge.cl", include_str!("../../examples/sponge.cl"));
    folder.aclspv("run sponge.cl --global 24,16 --arg zeros --save 0=pixels.bin").success();
    let pixels = folder.read("pixels.bin");
    assert_eq!(pixels[..4], [201, 207, 225, 255]);
    let orange = pixels.chunks(4).filter(|pixel| pixel[0] > pixel[2].saturating_add(20)).count();
    assert!((60..200).contains(&orange), "{orange} of 384 pixels");
}
