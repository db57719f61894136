//! NumPy's `.npy` files. `ndarray-npy` reads and writes the header, and this module gives the data a parameter's type.
//! Invariant: a number arrives with its value, or rounded to a narrower float, or else the file is refused.

mod convert;
mod layout;

pub use layout::Layout;

use super::array::{Array, count};
use super::element::{Element, Scalar};
use convert::Conversion;
use layout::{CLASS_LETTERS, Part};
use ndarray_npy::npy::header::{Header, Layout as Order};
use py_literal::Value;

/// The parser of Python's literals may read what stands in brackets twice, so its work doubles with each level.
/// This bounds the bytes that it reads, and admits records in records about six deep.
const MAX_HEADER_WORK: u64 = 1 << 22;

/// The array in a file.
pub struct Stored {
    /// The layout of one item.
    layout: Layout,
    shape: Vec<usize>,
    /// The items, with the last axis varying fastest.
    bytes: Vec<u8>,
}

pub fn read(mut file: Vec<u8>) -> Result<Stored, String> {
    check_header_size(&file)?;
    let mut data = &file[..];
    let header = Header::from_reader(&mut data).map_err(|why| format!("it is not a .npy file: {why}"))?;
    let (layout, shape) = (Layout::from_descriptor(&header.type_descriptor)?, header.shape);
    let (size, item_size) = (data.len(), layout.size());
    if item_size == 0 || count(&shape).checked_mul(item_size) != Some(size) {
        return Err(format!(
            "its {size} bytes of data are not the {shape:?} items of {item_size} bytes that it states"
        ));
    }
    file.drain(..file.len() - size);
    let bytes = if header.layout.is_fortran() { in_c_order(&file, &shape, item_size) } else { file };
    Ok(Stored { layout, shape, bytes })
}

fn check_header_size(file: &[u8]) -> Result<(), String> {
    // After the magic string come the version and the header's length, which has two bytes in version 1.
    let (length, header) = match *file.strip_prefix(b"\x93NUMPY").ok_or("it is not a .npy file")? {
        [1, _, a, b, ref header @ ..] => (u32::from_le_bytes([a, b, 0, 0]), header),
        [_, _, a, b, c, d, ref header @ ..] => (u32::from_le_bytes([a, b, c, d]), header),
        _ => (u32::MAX, &[][..]),
    };
    let (mut depth, mut work) = (0u32, 0u64);
    for byte in header.get(..length as usize).ok_or("it ends inside its header")? {
        depth = (depth + u32::from(b"([{".contains(byte))).saturating_sub(b")]}".contains(byte).into());
        work += 1 << depth;
        if work > MAX_HEADER_WORK {
            return Err("its header is too long, or its records nest too deep".into());
        }
    }
    Ok(())
}

/// In Fortran's order the first axis is the fastest.
fn in_c_order(bytes: &[u8], shape: &[usize], item_size: usize) -> Vec<u8> {
    let axes = Vec::from_iter(shape.iter().rev().copied().filter(|&length| length > 1));
    let item = |mut index: usize| {
        let mut position = 0;
        for &length in &axes {
            (position, index) = (position * length + index % length, index / length);
        }
        &bytes[position * item_size..][..item_size]
    };
    (0..bytes.len() / item_size).flat_map(item).copied().collect()
}

impl Stored {
    /// The data for a parameter whose type says nothing, such as `void *`. Only the byte order changes.
    pub fn into_own_type(mut self) -> Result<Array, String> {
        if let Part::Number(scalar, _) = self.layout.part {
            self.split_complex_numbers();
            return self.into_elements(Element { scalar, lanes: 1 });
        }
        let own = self.layout.clone();
        self.into_items(&own).map(|bytes| Array::flat(Element::BYTE, bytes))
    }

    /// The data as scalars or vectors. A last axis that is the vector's lanes goes away.
    pub fn into_elements(mut self, wanted: Element) -> Result<Array, String> {
        match self.layout.part {
            Part::Raw(_) => return Ok(Array::flat(wanted, self.bytes)),
            Part::Number(..) if self.layout.count == 2 && wanted.lanes == 3 => {
                return Err(format!("it holds complex numbers, and a {wanted} is no whole number of those"));
            }
            Part::Number(..) => self.split_complex_numbers(),
            _ => {
                let shape = self.shape.clone();
                let lanes = self.layout.numbers().filter(|_| wanted.lanes == 1).unwrap_or(1);
                let bytes = self.into_items(&Layout::of_element(wanted).times(lanes))?;
                let shape = shape.into_iter().chain((lanes > 1).then_some(lanes)).collect();
                return Ok(Array { element: wanted, shape, bytes });
            }
        }
        let shape = wanted.shape_of_lanes(&self.shape)?;
        self.layout.count = wanted.lanes;
        Ok(Array { element: wanted, shape, bytes: self.into_items(&Layout::of_element(wanted))? })
    }

    /// The bytes of an array of `wanted`, which is a struct or an array type. `name` is C's for it.
    pub fn into_aggregates(mut self, wanted: &Layout, name: &str) -> Result<Vec<u8>, String> {
        let is_image_of_memory = match self.layout.part {
            Part::Raw(_) => true,
            // `--save` writes a buffer of structs as bytes.
            Part::Number(Scalar::BYTE, _) if self.shape.len() == 1 && wanted.is_record() => true,
            Part::Number(..) => {
                self.split_complex_numbers();
                let numbers = wanted.numbers().ok_or(format!("it holds plain numbers, and a {name} needs records"))?;
                let has_an_axis_for_them = self.shape.last() == Some(&numbers);
                // A row of eight floats is a struct of two `float3`, as it lies in memory.
                let is_padded = !has_an_axis_for_them && wanted.is_made_of(&self.layout.part);
                let is_dense = wanted.is_made_of_one_type() && count(&self.shape).is_multiple_of(numbers.max(1));
                if !has_an_axis_for_them && !is_padded && !is_dense {
                    return Err(format!("a {name} holds {numbers} numbers, but the file's shape is {:?}", self.shape));
                }
                self.layout.count = numbers.max(1);
                is_padded
            }
            _ => {
                // Several records make one item of a pointer to arrays.
                return self.into_items(&Layout { count: 1, ..wanted.clone() });
            }
        };
        match is_image_of_memory {
            true if self.bytes.len().is_multiple_of(wanted.size()) => Ok(self.bytes),
            true => Err(format!("its {} bytes are no whole number of {name}", self.bytes.len())),
            false => self.into_items(wanted),
        }
    }

    /// Makes the two parts of complex numbers one more axis.
    fn split_complex_numbers(&mut self) {
        self.shape.extend((self.layout.count > 1).then_some(self.layout.count));
        self.layout.count = 1;
    }

    fn into_items(self, wanted: &Layout) -> Result<Vec<u8>, String> {
        if self.layout == *wanted && wanted.is_native_number() {
            return Ok(self.bytes);
        }
        Conversion::new(&self.layout, wanted)?.apply(&self.bytes)
    }
}

/// The file for an array. The lanes of a vector are one more axis, and the padding of three lanes is left out.
pub fn write(array: &Array) -> Result<Vec<u8>, String> {
    let Element { scalar, lanes } = array.element;
    let letter = CLASS_LETTERS.iter().find(|(class, _)| *class == scalar.class).map_or('u', |&(_, letter)| letter);
    let header = Header {
        type_descriptor: Value::String(format!("<{letter}{}", scalar.size)),
        layout: Order::Standard,
        shape: array.shape.iter().copied().chain((lanes > 1).then_some(lanes)).collect(),
    };
    let mut file = header.to_bytes().map_err(|why| why.to_string())?;
    match lanes {
        3 => array.bytes.chunks(array.element.size()).for_each(|one| file.extend(&one[..3 * scalar.size])),
        _ => file.extend(&array.bytes),
    }
    Ok(file)
}
