//! PNG files, to and from arrays of pixels. A channel is all of an integer's range, or 0 to 1 in a float.

use super::array::{Array, count};
use super::element::{Class, Element, Number, Scalar};
use png::{BitDepth, ColorType, Transformations};
use std::io::Cursor;

/// The types of pixels with one, two, three and four channels.
const COLOR_TYPES: [ColorType; 4] = [ColorType::Grayscale, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];

/// How the channels of a pixel lie in an element. One 32-bit integer is four bytes.
fn channels_of(element: Element) -> Element {
    let is_packed = element.lanes == 1 && element.scalar.size == 4 && element.scalar.class != Class::Float;
    if is_packed { Element { scalar: Scalar::BYTE, lanes: 4 } } else { element }
}

/// The value of a channel that is fully on. Integers wider than 16 bits count as bytes do.
fn full_scale(scalar: Scalar) -> f64 {
    match (scalar.class, scalar.size) {
        (Class::Float, _) => 1.0,
        (class, size @ ..=2) => f64::from((1u32 << (8 * size - usize::from(class == Class::Signed))) - 1),
        _ => 255.0,
    }
}

fn rescale(channel: Number, from: Scalar, to: Scalar) -> Number {
    let value = (channel.to_f64() / full_scale(from)).clamp(0.0, 1.0) * full_scale(to);
    if to.class == Class::Float { Number::Float(value) } else { Number::Integer(value.round() as i128) }
}

/// The pixels of a file as `wanted` elements, by default RGBA of the file's own depth.
/// Scalars take the channels that the file has, as one more axis if there are several.
/// A palette stands for its colours, and one of only greys for a single channel.
pub fn read(file: &[u8], wanted: Option<Element>) -> Result<Array, String> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::EXPAND);
    let mut reader = decoder.read_info().map_err(|why| why.to_string())?;
    let size = reader.output_buffer_size().unwrap_or(usize::MAX);
    let mut samples = Array::zeros(Element::BYTE, vec![size])?.bytes;
    let frame = reader.next_frame(&mut samples).map_err(|why| why.to_string())?;
    let stored = Scalar { class: Class::Unsigned, size: frame.bit_depth as usize / 8 };
    samples.chunks_mut(stored.size).for_each(<[u8]>::reverse);

    let mut found = frame.color_type.samples();
    let info = reader.info();
    let palette = info.palette.as_deref().filter(|_| info.color_type == ColorType::Indexed);
    if palette.is_some_and(|colours| colours.chunks(3).all(|colour| colour.iter().all(|&part| part == colour[0]))) {
        samples = samples.chunks(found).flat_map(|pixel| &pixel[2..]).copied().collect();
        found -= 2;
    }

    let wanted = wanted.unwrap_or(Element { scalar: stored, lanes: 4 });
    let channels = channels_of(wanted);
    if channels.lanes > 4 {
        return Err(format!("a pixel has at most 4 channels, and a {wanted} has {}", channels.lanes));
    }
    let mut shape = vec![frame.height as usize, frame.width as usize];
    shape.extend((channels.lanes == 1 && found > 1).then_some(found));
    let sample = |index: usize| stored.load(&samples[index * stored.size..]);
    // Grey fills all three colours, and a file without alpha is opaque.
    let lane = |index: usize| match (index / channels.lanes * found, index % channels.lanes) {
        _ if channels.lanes == 1 || channels.lanes == found => sample(index),
        (pixel, colour @ ..3) => sample(pixel + if found < 3 { 0 } else { colour }),
        (pixel, _) if found % 2 == 0 => sample(pixel + found - 1),
        _ => Number::Float(full_scale(stored)),
    };
    let array = Array::generate(channels, shape, |index| rescale(lane(index), stored, channels.scalar))?;
    Ok(Array { element: wanted, ..array })
}

/// The file for an array. One of a single axis is taken to have the `fallback` height and width.
pub fn write(array: &Array, fallback: [usize; 2]) -> Result<Vec<u8>, String> {
    let [height, width] = *array.shape.first_chunk().unwrap_or(&fallback);
    let channels = channels_of(array.element);
    let (lanes, pixels) = (count(&array.shape) * channels.lanes, count(&[height, width]).max(1));
    let color = COLOR_TYPES.get((lanes / pixels).wrapping_sub(1)).filter(|_| lanes.is_multiple_of(pixels));
    let color = color.ok_or(format!("{lanes} numbers are not {width}x{height} pixels of 1 to 4 channels"))?;
    let is_deep = channels.scalar.size == 2 && channels.scalar.class != Class::Float;
    let stored = Scalar { class: Class::Unsigned, size: if is_deep { 2 } else { 1 } };
    let mut samples = Vec::new();
    channels
        .unpack(&array.bytes)
        .try_for_each(|lane| stored.store(rescale(lane, channels.scalar, stored), &mut samples))?;
    samples.chunks_mut(stored.size).for_each(<[u8]>::reverse);

    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_color(*color);
    encoder.set_depth(if is_deep { BitDepth::Sixteen } else { BitDepth::Eight });
    encoder.write_header().and_then(|mut writer| writer.write_image_data(&samples)).map_err(|why| why.to_string())?;
    Ok(file)
}
