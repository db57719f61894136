//! Reads one `--arg` in the light of its parameter, which supplies the type that the text leaves out.

use super::array::{Array, count};
use super::element::{Class, Element, Number, Scalar};
use super::npy::{self, Layout};
use super::random::Random;
use super::{extension, image, picture};
use aclspv_common::inputs;
use aclspv_common::reflection::{Argument, Struct};
use aclspv_device::launch::{Arg, Image, Texels};
use aclspv_device::{ImageFormat, Sampling, Sort};
use std::io::Read;

/// An argument that owns its data.
#[derive(Clone, Debug)]
pub enum Given {
    Data(Array),
    Image { array: Array, format: ImageFormat, size: [u32; 3], texture: image::Texture },
    Local(u32),
    SameAs(usize),
    Null,
    Sampler(Sampling),
}

impl Given {
    /// `grid` is the global size, slowest axis first: the shape of data whose size is not stated.
    pub fn parse(text: &str, parameter: &Argument, structs: &[Struct], grid: &[usize]) -> Result<Given, String> {
        // An array type has the data type of its elements, so only the size tells the two apart.
        let declared =
            Element::of(parameter.data_type).filter(|element| element.size() >= parameter.type_size as usize);
        let numpy_file = text.strip_prefix('@').filter(|path| extension(path.as_ref()) == "npy");
        match (parameter.sort(), text.split_once(':').unwrap_or((text, ""))) {
            (_, ("local", bytes)) => Ok(Given::Local(whole_number(bytes)?)),
            (_, ("same", index)) => Ok(Given::SameAs(whole_number(index)?)),
            (_, ("null", "")) => Ok(Given::Null),
            (Sort::Local, _) => Err("write its size as local:BYTES".into()),
            (Sort::Sampler, _) => image::parse_sampler(text).map(Given::Sampler),
            (Sort::Image(shape), _) => image::parse(text, shape, grid),
            _ if let (None, Some(path)) = (declared, numpy_file)
                && let Some(layout) = Layout::of_c_type(parameter.data_type, parameter.type_size, structs) =>
            {
                let bytes = read(path, |file| npy::read(file)?.into_aggregates(&layout, &parameter.type_name))?;
                Ok(Given::Data(Array::flat(Element::BYTE, bytes)))
            }
            (Sort::Value(size), _) => value(text, declared, size as usize).map(Given::Data),
            _ => typed_data(text, declared, parameter.type_size as usize, grid).map(Given::Data),
        }
    }

    pub fn lend(&mut self) -> Arg<'_> {
        match *self {
            Given::Data(ref mut array) => Arg::Buffer(&mut array.bytes),
            Given::Image { ref mut array, format, size, texture: image::Texture { levels, samples, sampling } } => {
                Arg::Image(Image { format, size, levels, samples, texels: Texels::Mutable(&mut array.bytes), sampling })
            }
            Given::Local(bytes) => Arg::Local(bytes),
            Given::SameAs(index) => Arg::SameAs(index),
            Given::Null => Arg::Null,
            Given::Sampler(sampler) => Arg::Sampler(sampler),
        }
    }

    pub fn array(&self) -> Option<&Array> {
        if let Given::Data(array) | Given::Image { array, .. } = self { Some(array) } else { None }
    }
}

pub fn whole_number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("'{text}' is not a whole number in range"))
}

/// A by-value argument. One number fills a whole vector.
fn value(text: &str, declared: Option<Element>, size: usize) -> Result<Array, String> {
    match declared.and_then(|element| Some((element, element.scalar.parse(text).ok()?))) {
        Some((element, number)) => Array::generate(element, vec![1], |_| number),
        None => typed_data(text, declared, size, &[1]),
    }
}

/// Data of the `declared` type, or of the types that the text names. A struct of `size` bytes has no declared type.
fn typed_data(text: &str, declared: Option<Element>, size: usize, grid: &[usize]) -> Result<Array, String> {
    let named = |piece| str::split_once(piece, ':').and_then(|(name, rest)| Some((Element::named(name)?, rest)));
    match named(text) {
        Some((element, rest)) if rest.starts_with('@') => data(rest, Some(element), grid),
        Some(_) => {
            let mut pieces = text.split_whitespace().map(|piece| {
                let (element, rest) = named(piece).ok_or(format!("'{piece}' does not start with a type"))?;
                data(rest, Some(element), grid)
            });
            let first = pieces.next().expect("the text starts with a type")?;
            let mut all = pieces.try_fold(first, |all, piece| piece.map(|piece| append(all, &piece)))?;
            if declared.is_none() && !all.bytes.len().is_multiple_of(size.max(1)) {
                all.bytes.resize(all.bytes.len().next_multiple_of(size), 0);
                all = Array::flat(all.element, all.bytes);
            }
            Ok(all)
        }
        None if declared.is_none() && text.starts_with("zeros") => {
            let structs = count(&shape_of(text.split_once(':').map(|(_, shape)| shape), grid)?);
            Array::zeros(Element::BYTE, vec![structs.saturating_mul(size.max(1))])
        }
        None => data(text, declared, grid),
    }
}

/// Lays `piece` after `all`, aligned as a struct's member would be.
fn append(mut all: Array, piece: &Array) -> Array {
    all.bytes.resize(all.bytes.len().next_multiple_of(piece.element.size()), 0);
    all.bytes.extend(&piece.bytes);
    Array::flat(if all.element == piece.element { all.element } else { Element::BYTE }, all.bytes)
}

/// The array that a file, a generator or a list describes.
pub fn data(text: &str, element: Option<Element>, grid: &[usize]) -> Result<Array, String> {
    if let Some(path) = text.strip_prefix('@') {
        return read(path, |file| decode(path, file, element));
    }
    let element =
        element.ok_or("its type is no scalar or vector: give @FILE, or name types, as in 'int:1 float:2,3'")?;
    let scalar = element.scalar;
    let parts: Vec<_> = text.split(':').collect();
    let shape = || shape_of(parts.get(1).copied(), grid);
    match parts[..] {
        ["zeros"] | ["zeros", _] => Array::zeros(element, shape()?),
        ["range"] | ["range", _] => Array::generate(element, shape()?, |index| Number::Integer(index as i128)),
        ["fill", _, values] => {
            let values = list(values, scalar)?;
            Array::generate(element, shape()?, |index| values[index % values.len()])
        }
        ["random", ..] if parts.len() <= 3 => {
            let mut random = Random(parts.get(2).map_or(Ok(0), |seed| whole_number(seed))?);
            Array::generate(element, shape()?, |_| random.next(scalar))
        }
        [span] | [span, _] if span.contains("..") => span_of(span, parts.get(1).unwrap_or(&"1"), element),
        [values] => {
            let values = list(values, scalar)?;
            vectors(element, values.len(), |index| values[index])
        }
        _ => Err("it is no form of argument: see `aclspv run --help`".into()),
    }
}

/// Hands the bytes of a file to `decode`, and names the file in a refusal.
fn read<T>(path: &str, decode: impl FnOnce(Vec<u8>) -> Result<T, String>) -> Result<T, String> {
    let bytes = read_bytes(path).map_err(|why| why.to_string());
    bytes.and_then(decode).map_err(|why| format!("cannot read {path}: {why}"))
}

fn read_bytes(path: &str) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (inputs::open(path.as_ref())?, Vec::new());
    bytes.try_reserve_exact(file.metadata()?.len() as usize)?;
    aclspv_device::prefer_huge_pages(bytes.spare_capacity_mut());
    file.read_to_end(&mut bytes).map(|_| bytes)
}

fn decode(path: &str, file: Vec<u8>, element: Option<Element>) -> Result<Array, String> {
    match (extension(path.as_ref()).as_str(), element) {
        ("png", _) => picture::read(&file, element),
        ("npy", Some(element)) => npy::read(file)?.into_elements(element),
        ("npy", None) => npy::read(file)?.into_own_type(),
        ("npz", _) => Err("it is an archive of arrays: save the one that is meant with numpy.save".into()),
        _ => Ok(Array::flat(element.unwrap_or(Element::BYTE), file)),
    }
}

/// The shape of `640x480`, or else the grid's.
fn shape_of(text: Option<&str>, grid: &[usize]) -> Result<Vec<usize>, String> {
    text.filter(|text| !text.is_empty()).map_or(Ok(grid.to_vec()), |text| text.rsplit('x').map(whole_number).collect())
}

fn list(text: &str, scalar: Scalar) -> Result<Vec<Number>, String> {
    let words = text.split([',', ' ', '[', ']', '(', ')']).filter(|word| !word.is_empty());
    let values = words.map(|word| scalar.parse(word)).collect::<Result<Vec<_>, _>>()?;
    if values.is_empty() { Err("it holds no number".into()) } else { Ok(values) }
}

/// The numbers of `START..END`, without the end, `step` apart.
fn span_of(span: &str, step: &str, element: Element) -> Result<Array, String> {
    let (start, end) = span.split_once("..").unwrap_or_default();
    let exact =
        if element.scalar.class == Class::Float { Scalar { size: 8, ..element.scalar } } else { element.scalar };
    let (start, end, step) = (exact.parse(start)?, exact.parse(end)?, exact.parse(step)?);
    let lanes = match (start, end) {
        (Number::Integer(start), Number::Integer(end)) => (end - start) as f64 / step.to_f64(),
        _ => (end.to_f64() - start.to_f64()) / step.to_f64(),
    };
    if !lanes.is_finite() || lanes <= 0.0 {
        return Err("its step does not lead from its start to its end".into());
    }
    vectors(element, lanes.ceil() as usize, |index| match (start, step) {
        (Number::Integer(start), Number::Integer(step)) => Number::Integer(start + step * index as i128),
        _ => Number::Float(start.to_f64() + step.to_f64() * index as f64),
    })
}

fn vectors(element: Element, lanes: usize, lane: impl FnMut(usize) -> Number) -> Result<Array, String> {
    Array::generate(element, vec![element.count_of(lanes)?], lane)
}
