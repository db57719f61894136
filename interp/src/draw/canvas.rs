//! The images that a draw goes into: the depth test, and blending.

use aclspv_common::diagnostic::Result;
use aclspv_device::draw::{Blend, Draw, DrawState};
use aclspv_device::{ChannelType, Image, ImageFormat, ImageStorage, Transfer, View};

/// A copy of an image's texels, until the draw ends.
struct Sheet<'a> {
    home: &'a View,
    texels: Vec<u8>,
    format: ImageFormat,
    width: usize,
}

pub struct Canvas<'a> {
    colours: Vec<Sheet<'a>>,
    depth: Option<Sheet<'a>>,
    state: DrawState,
}

impl<'a> Sheet<'a> {
    fn of(image: &'a Image) -> Sheet<'a> {
        let ImageStorage::Linear(home) = &image.storage else { unreachable!("the interpreter has made the image") };
        let texels = home.to_vec().expect("the interpreter's memory is the host's");
        Sheet { home, texels, format: image.layout.format, width: image.layout.size[0] as usize }
    }

    fn texel(&mut self, [x, y]: [u32; 2]) -> &mut [u8] {
        let size = self.format.texel_size();
        &mut self.texels[(y as usize * self.width + x as usize) * size..][..size]
    }
}

impl<'a> Canvas<'a> {
    pub fn new(draw: &'a Draw) -> Canvas<'a> {
        let (colours, depth) = (draw.colours.iter().map(Sheet::of).collect(), draw.depth.as_ref().map(Sheet::of));
        Canvas { colours, depth, state: draw.state }
    }

    /// Whether a fragment at this depth is kept. If so, the depth is noted.
    pub fn test_depth(&mut self, pixel: [u32; 2], depth: f32) -> bool {
        let Some(sheet) = &mut self.depth else { return true };
        // Depths are compared as the image would hold them.
        let (format, mut new) = (sheet.format, [0; 4]);
        format.write(&mut new, [depth.clamp(0.0, 1.0).to_bits(); 4]);
        let (stored, value) = (sheet.texel(pixel), |texel: &[u8]| f32::from_bits(format.read(texel)[0]));
        let passes = self.state.depth_test.passes(value(&new), value(stored));
        if passes && !self.state.keeps_depth {
            stored.copy_from_slice(&new[..stored.len()]);
        }
        passes
    }

    pub fn blend(&mut self, location: usize, pixel: [u32; 2], colour: [u32; 4]) {
        let (format, blend) = (self.colours[location].format, self.state.blend);
        let texel = self.colours[location].texel(pixel);
        if blend == Blend::Replace {
            return format.write(texel, colour);
        }
        let new = colour.map(f32::from_bits).map(|channel| match format.channel {
            ChannelType::Float16 | ChannelType::Float32 => channel,
            ChannelType::Snorm8 | ChannelType::Snorm16 => channel.clamp(-1.0, 1.0),
            _ => channel.clamp(0.0, 1.0),
        });
        let (old, alpha) = (format.read(texel).map(f32::from_bits), new[3]);
        let blended = std::array::from_fn(|channel| {
            let of_new = if blend == Blend::Alpha && channel < 3 { alpha } else { 1.0 };
            let of_old = if blend == Blend::Add { 1.0 } else { 1.0 - alpha };
            (of_new * new[channel] + of_old * old[channel]).to_bits()
        });
        format.write(texel, blended);
    }

    /// Writes the copies back.
    pub fn finish(mut self) -> Result<()> {
        for sheet in self.colours.drain(..).chain(self.depth.take()) {
            Transfer::between(View::holding(&sheet.texels)?, sheet.home.clone())?.run_on_host();
        }
        Ok(())
    }
}
