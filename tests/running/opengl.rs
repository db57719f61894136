//! Runs modules of `--target opengl4.5` on an OpenGL driver, through the host in `opengl.py`.

use crate::graphics::COVER;
use crate::support::{Scratch, has_tool, skip};

/// The host's exit status where EGL or OpenGL 4.5 is missing.
const NO_OPENGL: i32 = 77;

/// Compiles `source` and does `job` with it. The folder holds the results, if the machine has OpenGL.
fn run(folder: Scratch, source: &str, job: &str) -> Option<Scratch> {
    let folder = folder.with("k.cl", source).with("opengl.py", include_str!("opengl.py"));
    folder.aclspv("compile k.cl --target opengl4.5 -o k.spv --reflect k.json").success();
    let finished = has_tool("python3").then(|| folder.run("python3", &format!("opengl.py k.spv k.json {job}")))?;
    if finished.status == NO_OPENGL {
        skip(&finished.stderr);
        return None;
    }
    finished.success();
    Some(folder)
}

#[test]
fn a_kernel_with_every_sort_of_buffer_computes() {
    let source = "kernel void k(global uchar *out, constant short *table, local int *shared, int bias, float gain) {
        shared[get_local_id(0)] = table[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        out[get_global_id(0)] = gain * shared[get_local_size(0) - 1 - get_local_id(0)] + bias;
    }";
    let folder = Scratch::new()
        .with("out", [0; 6])
        .with("table", [1i16, 2, 3, -4, 5, 6].map(i16::to_le_bytes).concat())
        .with("bias", 100i32.to_le_bytes())
        .with("gain", 2f32.to_le_bytes());
    if let Some(folder) = run(folder, source, "compute k 2 3 out table 12 bias gain") {
        assert_eq!(folder.read("out"), [106, 104, 102, 112, 110, 92]);
    }
}

#[test]
fn vertex_and_fragment_shaders_draw() {
    let shade = "aclspv_fragment kernel void shade(aclspv_in(0) float2 uv, aclspv_out(0) float4 *pixel) {
        *pixel = (float4)(step(0.5f, uv), 0.2f, 1.0f);
    }";
    if let Some(folder) = run(Scratch::new(), &format!("{COVER}\n{shade}"), "draw cover shade 2 pixels") {
        assert_eq!(
            folder.read("pixels"),
            [[0, 0, 51, 255], [255, 0, 51, 255], [0, 255, 51, 255], [255, 255, 51, 255]].concat()
        );
    }
}
