//! One `arg_in` or `arg_out` of a test file: `INDEX [buffer | image] TYPE[[COUNT]] VALUES [tolerance N [ulp]]`.

use crate::launch::argument::{Given, whole_number};
use crate::launch::array::Array;
use crate::launch::element::{Class, Element, Number, Scalar};
use crate::launch::image::{address_mode_named, format_named};
use crate::launch::options::add_use;
use crate::launch::random::Random;
use aclspv_device::Sampler;
use aclspv_interp::scrutiny::BufferUse;

/// What a buffer holds before the run if the test only states its result: nothing that a kernel is likely to write.
const UNWRITTEN: u8 = 0xCD;

pub struct TestArg {
    /// `Local` stands for the file's `NULL`, which is a null pointer where the parameter is not `__local`.
    pub given: Given,
    /// What it says of a buffer, for the checks.
    pub stated: BufferUse,
    tolerance: f64,
    is_in_ulps: bool,
}

/// Words that come in pairs, a name and then its value.
struct Named<'a>(&'a [&'a str]);

impl TestArg {
    pub fn parse(text: &str) -> Result<(usize, TestArg), String> {
        let (mut words, mut stated) = (Vec::from_iter(text.split_whitespace()), BufferUse::default());
        while words.get(1).is_some_and(|word| add_use(&mut stated, word)) {
            words.remove(1);
        }
        let (words, tolerance, is_in_ulps) = match &words[..] {
            [words @ .., "tolerance", amount] => (words, *amount, false),
            [words @ .., "tolerance", amount, "ulp"] => (words, *amount, true),
            words => (words, "0", false),
        };
        let given = match words {
            [_, "same", holder] => Given::SameAs(whole_number(holder)?),
            [_, "sampler", settings @ ..] => Given::Sampler(sampler(Named(settings))?.into()),
            [_, "image", ty, rest @ ..] => image(element(ty)?, rest)?,
            [_, "buffer", ty, values @ ..] => {
                let parts = ty.strip_suffix(']').and_then(|ty| ty.split_once('['));
                let (ty, count) = parts.ok_or("a buffer's type is written as in int[4]")?;
                data(element(ty)?, whole_number(count)?, values)?
            }
            [_, ty, values @ ..] => data(element(ty)?, 1, values)?,
            _ => return Err("an argument has an index, a type and values".into()),
        };
        let tolerance = Scalar { class: Class::Float, size: 8 }.parse(tolerance)?.to_f64();
        Ok((whole_number(words[0])?, TestArg { given, stated, tolerance, is_in_ulps }))
    }

    /// An argument of the same size, for the kernel to fill.
    pub fn unwritten(&self) -> Given {
        let mut given = self.given.clone();
        if let Given::Data(array) | Given::Image { array, .. } = &mut given {
            array.bytes.fill(UNWRITTEN);
        }
        given
    }

    /// Compares what a run left with these values, and describes the first that differs.
    pub fn compare(&self, found: &[u8]) -> Result<(), String> {
        let Some(Array { element, bytes, .. }) = self.given.array() else { return Ok(()) };
        if found.len() < bytes.len() {
            return Err(format!(" has {} bytes, but {} are expected", found.len(), bytes.len()));
        }
        let pairs = element.unpack(found).zip(element.unpack(bytes)).enumerate();
        let mut wrong = pairs.filter(|&(_, (found, wanted))| !self.accepts(element.scalar, found, wanted));
        let Some((index, (found, wanted))) = wrong.next() else { return Ok(()) };
        let lane = if element.lanes > 1 { format!(".s{:x}", index % element.lanes) } else { String::new() };
        let others = match wrong.count() {
            0 => String::new(),
            count => format!(" (and {count} more values differ)"),
        };
        let (found, wanted) = (element.scalar.show(found), element.scalar.show(wanted));
        Err(format!("[{}]{lane} is {found}, expected {wanted}{others}", index / element.lanes))
    }

    fn accepts(&self, scalar: Scalar, found: Number, wanted: Number) -> bool {
        if let (Number::Integer(found), Number::Integer(wanted)) = (found, wanted) {
            return found.abs_diff(wanted) as f64 <= self.tolerance;
        }
        let (found, wanted) = (found.to_f64(), wanted.to_f64());
        let allowed = if self.is_in_ulps { self.tolerance * ulp(scalar, wanted) } else { self.tolerance };
        found == wanted || found.is_nan() && wanted.is_nan() || wanted.is_finite() && (found - wanted).abs() <= allowed
    }
}

/// The spacing of floats of this type around `value`.
fn ulp(scalar: Scalar, value: f64) -> f64 {
    let (epsilon, least_normal) = match scalar.size {
        2 => (half::f16::EPSILON.into(), half::f16::MIN_POSITIVE.into()),
        4 => (f32::EPSILON.into(), f32::MIN_POSITIVE.into()),
        _ => (f64::EPSILON, f64::MIN_POSITIVE),
    };
    let power_of_two = f64::from_bits(value.to_bits() & f64::INFINITY.to_bits());
    power_of_two.max(least_normal) * epsilon
}

fn element(name: &str) -> Result<Element, String> {
    Element::named(name).ok_or(format!("'{name}' is no scalar or vector type"))
}

fn data(element: Element, count: usize, words: &[&str]) -> Result<Given, String> {
    let (is_repeated, words) = match words {
        [word] if word.eq_ignore_ascii_case("null") => {
            let size = count.saturating_mul(element.size()).try_into().or(Err("it is too large"))?;
            return Ok(Given::Local(size));
        }
        [word] if word.eq_ignore_ascii_case("random") => {
            let mut random = Random(0);
            return Array::generate(element, vec![count], |_| random.next(element.scalar)).map(Given::Data);
        }
        [word, rest @ ..] if word.eq_ignore_ascii_case("repeat") => (true, rest),
        _ => (false, words),
    };
    // The format cuts an integer down to its type, as a cast does.
    let wrap =
        |number| if let Number::Integer(value) = number { element.scalar.load(&value.to_le_bytes()) } else { number };
    let values = words.iter().map(|word| element.scalar.parse(word).map(wrap)).collect::<Result<Vec<_>, _>>()?;
    if values.is_empty() || !is_repeated && Some(values.len()) != count.checked_mul(element.lanes) {
        return Err(format!("{} values do not make {count} of {element}", values.len()));
    }
    Array::generate(element, vec![count], |index| values[index % values.len()]).map(Given::Data)
}

fn image(element: Element, words: &[&str]) -> Result<Given, String> {
    let (values, settings) = words.split_at(words.iter().position(|word| word.starts_with("image_")).unwrap_or(0));
    let settings = Named(settings);
    let (order, channel) = (settings.get("image_channel_order")?, settings.get("image_channel_data_type")?);
    let (format, _) = format_named(order, channel).ok_or(format!("there is no image format {order} {channel}"))?;
    let extent = |name| settings.get(name).map_or(Ok(1), whole_number::<u32>);
    let size = [whole_number(settings.get("image_width")?)?, extent("image_height")?, extent("image_depth")?];
    let bytes = size.iter().fold(format.texel_size(), |bytes, &size| bytes.saturating_mul(size as usize));
    match data(element, bytes / element.size(), values)? {
        Given::Data(array) => Ok(Given::Image { array, format, size, texture: Default::default() }),
        _ => Err("an image needs values".into()),
    }
}

fn sampler(settings: Named) -> Result<Sampler, String> {
    let address = settings.get("addressing_mode")?;
    Ok(Sampler {
        normalized: !["0", "false"].contains(&settings.get("normalized_coords")?),
        address: address_mode_named(address).ok_or(format!("there is no addressing mode {address}"))?,
        linear: settings.get("filter_mode")?.eq_ignore_ascii_case("linear"),
    })
}

impl<'a> Named<'a> {
    fn get(&self, name: &str) -> Result<&'a str, String> {
        self.0.chunks_exact(2).find(|pair| pair[0] == name).map(|pair| pair[1]).ok_or(format!("{name} is missing"))
    }
}
