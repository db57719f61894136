//! The `--arg` forms of images and samplers. An image is data, as for a buffer, after an optional sampler and format.

use super::argument::{self, Given};
use super::array::{Array, count};
use super::element::{Class, Element, Scalar};
use aclspv_device::{AddressMode, ChannelOrder, ChannelType, Compare, ImageFormat, ImageLayout, ImageShape, Sampling};

const ORDERS: [(&str, ChannelOrder); 5] = [
    ("r", ChannelOrder::R),
    ("rg", ChannelOrder::Rg),
    ("rgba", ChannelOrder::Rgba),
    ("bgra", ChannelOrder::Bgra),
    ("depth", ChannelOrder::Depth),
];

/// Our name, OpenCL's name, and the type in memory. The first with a type is the format of an array of that type.
const CHANNELS: [(&str, &str, ChannelType, Class); 12] = [
    ("unorm8", "UNORM_INT8", ChannelType::Unorm8, Class::Unsigned),
    ("unorm16", "UNORM_INT16", ChannelType::Unorm16, Class::Unsigned),
    ("int8", "SIGNED_INT8", ChannelType::Int8, Class::Signed),
    ("int16", "SIGNED_INT16", ChannelType::Int16, Class::Signed),
    ("int32", "SIGNED_INT32", ChannelType::Int32, Class::Signed),
    ("uint8", "UNSIGNED_INT8", ChannelType::Uint8, Class::Unsigned),
    ("uint16", "UNSIGNED_INT16", ChannelType::Uint16, Class::Unsigned),
    ("uint32", "UNSIGNED_INT32", ChannelType::Uint32, Class::Unsigned),
    ("snorm8", "SNORM_INT8", ChannelType::Snorm8, Class::Signed),
    ("snorm16", "SNORM_INT16", ChannelType::Snorm16, Class::Signed),
    ("half", "HALF_FLOAT", ChannelType::Float16, Class::Float),
    ("float", "FLOAT", ChannelType::Float32, Class::Float),
];

const ADDRESS_MODES: [(&str, AddressMode); 5] = [
    ("none", AddressMode::None),
    ("clamp-to-edge", AddressMode::ClampToEdge),
    ("clamp", AddressMode::Clamp),
    ("repeat", AddressMode::Repeat),
    ("mirrored-repeat", AddressMode::MirroredRepeat),
];

const COMPARISONS: [(&str, Compare); 8] = [
    ("never", Compare::Never),
    ("less", Compare::Less),
    ("equal", Compare::Equal),
    ("less-or-equal", Compare::LessOrEqual),
    ("greater", Compare::Greater),
    ("not-equal", Compare::NotEqual),
    ("greater-or-equal", Compare::GreaterOrEqual),
    ("always", Compare::Always),
];

/// What an image has beside its format, its size and its texels.
#[derive(Clone, Copy, Debug)]
pub struct Texture {
    pub levels: u32,
    pub samples: u32,
    pub sampling: Sampling,
}

impl Default for Texture {
    fn default() -> Texture {
        Texture { levels: 1, samples: 1, sampling: Sampling::default() }
    }
}

/// The format with these names, ours or OpenCL's, and the element that is one of its texels.
pub fn format_named(order: &str, channel: &str) -> Option<(ImageFormat, Element)> {
    let &(_, order) = ORDERS.iter().find(|(name, _)| name.eq_ignore_ascii_case(order))?;
    let &(_, _, channel, class) = CHANNELS.iter().find(|entry| entry.0 == channel || entry.1 == channel)?;
    let element = Element { scalar: Scalar { class, size: channel.size() }, lanes: order.components().len() };
    Some((ImageFormat { order, channel }, element))
}

/// Our names for the format with OpenCL's numbers for an order and a channel type.
pub fn format_names([order, channel]: [u32; 2]) -> Option<(&'static str, &'static str)> {
    let (order, _) = ORDERS.into_iter().find(|known| known.1 as u32 == order)?;
    let (channel, ..) = CHANNELS.into_iter().find(|known| known.2 as u32 == channel)?;
    Some((order, channel))
}

pub fn address_mode_name(mode: AddressMode) -> &'static str {
    ADDRESS_MODES.into_iter().find(|known| known.1 == mode).expect("the table has every mode").0
}

pub fn address_mode_named(name: &str) -> Option<AddressMode> {
    let name = name.to_ascii_lowercase().replace('_', "-");
    ADDRESS_MODES.iter().find(|(known, _)| *known == name).map(|&(_, mode)| mode)
}

/// Reads words such as `linear,normalized,repeat`.
pub fn parse_sampler(text: &str) -> Result<Sampling, String> {
    let Sampling { mut sampler, mut compare } = Sampling::default();
    for word in text.split(',') {
        match word {
            "nearest" | "linear" => sampler.linear = word == "linear",
            "normalized" => sampler.normalized = true,
            _ if let Some(address) = address_mode_named(word) => sampler.address = address,
            _ if let Some(known) = COMPARISONS.iter().find(|known| known.0 == word) => compare = Some(known.1),
            _ => {
                let [modes, tests] = [&ADDRESS_MODES.map(|mode| mode.0)[..], &COMPARISONS.map(|test| test.0)]
                    .map(|names| names.join(", "));
                return Err(format!(
                    "a sampler is a list of these words: nearest, linear, normalized, {modes}, {tests}"
                ));
            }
        }
    }
    Ok(Sampling { sampler, compare })
}

/// Reads `[SAMPLER:]IMAGE`, or `[SAMPLER:]levels:IMAGE IMAGE..`, or the same with `samples:`.
pub fn parse(text: &str, shape: ImageShape, grid: &[usize]) -> Result<Given, String> {
    let stated = text.split_once(':').and_then(|(words, rest)| Some((parse_sampler(words).ok()?, rest)));
    let (sampling, text) = stated.unwrap_or((Sampling::default(), text));
    let mut texture = Texture { sampling, ..Texture::default() };
    let Some((kind @ ("levels" | "samples"), list)) = text.split_once(':') else {
        let Plane { array, format, size } = plane(text, shape, grid)?;
        return Ok(Given::Image { array, format, size, texture });
    };
    let planes: Vec<Plane> = list.split_whitespace().map(|text| plane(text, shape, grid)).collect::<Result<_, _>>()?;
    let &Plane { format, size, ref array } = planes.first().ok_or(format!("it lists no {kind}"))?;
    for (index, plane) in (0..).zip(&planes) {
        let wanted = ImageLayout::new(format, shape, size).level(if kind == "levels" { index } else { 0 }).size;
        if (plane.format, plane.size) != (format, wanted) {
            return Err(format!("number {index} of its {kind} needs the format of the first, and the size {wanted:?}"));
        }
    }
    if kind == "levels" {
        texture.levels = planes.len() as u32;
    } else {
        texture.samples = planes.len() as u32;
    }
    let array = Array::flat(array.element, planes.iter().flat_map(|plane| plane.array.bytes.iter().copied()).collect());
    Ok(Given::Image { array, format, size, texture })
}

/// One mip level, or one sample of each texel.
struct Plane {
    array: Array,
    format: ImageFormat,
    size: [u32; 3],
}

fn plane(text: &str, shape: ImageShape, grid: &[usize]) -> Result<Plane, String> {
    let stated = text.split_once(':').and_then(|(name, rest)| {
        let (order, channel) = name.split_once('-')?;
        Some((format_named(order, channel)?, rest))
    });
    let (format, mut array) = match stated {
        Some(((format, element), rest)) => {
            let mut array = argument::data(rest, Some(element), grid)?;
            if rest.starts_with('@') && super::extension(rest.as_ref()) == "png" {
                swap_red_and_blue(format, &mut array);
            }
            (format, array)
        }
        None => {
            let element = (!text.starts_with('@')).then_some(Element { scalar: Scalar::FLOAT, lanes: 4 });
            implied_format(argument::data(text, element, grid)?, shape)?
        }
    };
    if array.shape.len() < shape.coordinates() && count(&array.shape) == count(grid) {
        array.shape = grid.to_vec();
    }
    if array.shape.len() != shape.coordinates() {
        let (axes, wanted) = (array.shape.len(), shape.coordinates());
        return Err(format!("the image has {wanted} coordinates, but the data has {axes} axes of {}", array.element));
    }
    let mut size = [1; 3];
    for (size, &axis) in size.iter_mut().zip(array.shape.iter().rev()) {
        *size = axis.try_into().map_err(|_| "the image is too large")?;
    }
    Ok(Plane { array, format, size })
}

/// The format that an array's type suggests. An axis beyond the image's coordinates is its channels.
fn implied_format(mut array: Array, shape: ImageShape) -> Result<(ImageFormat, Array), String> {
    let scalar = array.element.scalar;
    if let Some(&lanes) = array.shape.get(shape.coordinates()).filter(|&&lanes| lanes > 1) {
        array = array.into_vectors(lanes)?;
    }
    let order = ORDERS.iter().find(|(_, order)| order.components().len() == array.element.lanes);
    let channel = CHANNELS.iter().find(|entry| (entry.3, entry.2.size()) == (scalar.class, scalar.size));
    match (order, channel) {
        (Some(&(_, order)), Some(&(_, _, channel, _))) => Ok((ImageFormat { order, channel }, array)),
        _ => Err(format!("no image has texels of type {}: state a format, as in rgba-float:@FILE", array.element)),
    }
}

/// Turns the texels of a BGRA image into the pixels of a picture, or back. Other formats are in a picture's order.
pub fn swap_red_and_blue(format: ImageFormat, array: &mut Array) {
    if format.order == ChannelOrder::Bgra {
        let size = array.element.scalar.size;
        for texel in array.bytes.chunks_exact_mut(4 * size) {
            (0..size).for_each(|byte| texel.swap(byte, 2 * size + byte));
        }
    }
}
