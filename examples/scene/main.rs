//! Draws a lit scene with shadows under a sky box, from shaders written in C, and saves it as `scene.png`.
//!
//! ```sh
//! cargo run --release --example scene             # on Vulkan
//! cargo run --release --example scene -- interp   # on the interpreter
//! ```

mod scene;

use aclspv::run::Backend;

const SIZE: u32 = 512;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let is_interpreted = std::env::args().nth(1).is_some_and(|name| name == "interp");
    let backend = if is_interpreted { Backend::default() } else { Backend::vulkan()? };
    let pixels = scene::draw(&backend, SIZE)?;

    let mut encoder = png::Encoder::new(std::fs::File::create("scene.png")?, SIZE, SIZE);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(pixels.as_flattened())?;
    println!("wrote scene.png");
    Ok(())
}
