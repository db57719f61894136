//! Draws a textured triangle off screen through Vulkan, from shaders written in C, and saves it as `triangle.png`.
//!
//! ```sh
//! cargo run --example triangle
//! ```

use aclspv::Compiler;
use aclspv::run::{AddressMode, Backend, ChannelOrder, ChannelType, Image, ImageFormat, Launch, Sampler};

const SIZE: u32 = 512;
const RGBA8: ImageFormat = ImageFormat { order: ChannelOrder::Rgba, channel: ChannelType::Unorm8 };

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let program = Backend::vulkan()?.compile(&Compiler::new(), "shaders.cl", include_str!("shaders.cl"))?;

    let corners: [[f32; 2]; 3] = [[0.0, -1.0], [1.0, 1.0], [-1.0, 1.0]];
    let texels: [[f32; 2]; 3] = [[4.0, 0.0], [8.0, 8.0], [0.0, 8.0]];
    let tints: [[f32; 4]; 3] = [[1.0, 0.2, 0.2, 1.0], [0.2, 1.0, 0.2, 1.0], [0.3, 0.4, 1.0, 1.0]];
    // The pipeline connects the outputs, so they take nothing from the host.
    let vertex =
        Launch::new("place", [3]).input(&corners).input(&texels).input(&tints).value(&0.9f32).null().null().null();

    let checks: [[u8; 4]; 4] = [[255; 4], [140, 140, 140, 255], [140, 140, 140, 255], [255; 4]];
    let tiled = Sampler { address: AddressMode::Repeat, ..Sampler::default() };
    let texture = Image::input(RGBA8, [2, 2, 1], &checks).sampled_with(tiled);
    let fragment = Launch::new("paint", [1]).null().null().image(texture).null();

    let mut pixels = vec![[24u8, 24, 32, 255]; (SIZE * SIZE) as usize];
    program.draw(vertex, fragment, Image::output(RGBA8, [SIZE, SIZE, 1], &mut pixels))?;

    let mut encoder = png::Encoder::new(std::fs::File::create("triangle.png")?, SIZE, SIZE);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    println!("wrote triangle.png");
    Ok(())
}
