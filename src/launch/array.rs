//! The data of one argument, with the type and shape that files and printing need.

use super::element::{Element, Number};

/// A longer array is printed by its two ends.
const MAX_PRINTED: usize = 1024;
const PRINTED_AT_EACH_END: usize = 8;

#[derive(Clone, Debug)]
pub struct Array {
    pub element: Element,
    /// In elements, slowest axis first, as in NumPy.
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

impl Array {
    /// An array of one axis. Bytes that are no whole number of `element`s are seen as bytes.
    pub fn flat(element: Element, bytes: Vec<u8>) -> Array {
        let element = if bytes.len().is_multiple_of(element.size()) { element } else { Element::BYTE };
        Array { element, shape: vec![bytes.len() / element.size()], bytes }
    }

    /// An array of this shape, whose lanes are `lane(0)`, `lane(1)` and so on.
    pub fn generate(element: Element, shape: Vec<usize>, lane: impl FnMut(usize) -> Number) -> Result<Array, String> {
        Ok(Array { element, bytes: element.pack(count(&shape), lane)?, shape })
    }

    pub fn zeros(element: Element, shape: Vec<usize>) -> Result<Array, String> {
        // A zeroed allocation costs nothing until it is touched, but aborts if it fails. So first see that there is room.
        element.room_for(count(&shape))?;
        let size = count(&shape) * element.size();
        Ok(Array { element, shape, bytes: vec![0; size] })
    }

    /// An array of scalars as vectors of them.
    pub fn into_vectors(self, lanes: usize) -> Result<Array, String> {
        let (scalar, element) = (self.element.scalar, Element { lanes, ..self.element });
        let shape = element.shape_of_lanes(&self.shape)?;
        if lanes != 3 {
            return Ok(Array { element, shape, ..self });
        }
        Array::generate(element, shape, |index| scalar.load(&self.bytes[index * scalar.size..]))
    }

    /// A line such as `out: float2[2] = (1.0, 2.0) (3.0, 4.0)`.
    pub fn show(&self, name: &str, is_whole: bool) -> String {
        let (element, total) = (self.element, count(&self.shape));
        let values =
            show_list(self.bytes.chunks_exact(element.size()), is_whole, |it| element.show(element.unpack(it)));
        format!("{name}: {element}[{total}] ={values}\n")
    }
}

/// The text of each element, after a space. Unless `is_whole`, a long list has only its two ends.
pub fn show_list(all: std::slice::ChunksExact<u8>, is_whole: bool, show: impl Fn(&[u8]) -> String) -> String {
    let (total, show) = (all.len(), |bytes| format!(" {}", show(bytes)));
    if is_whole || total <= MAX_PRINTED {
        return all.map(show).collect();
    }
    let (head, tail) = (all.clone().take(PRINTED_AT_EACH_END), all.skip(total - PRINTED_AT_EACH_END));
    head.map(show).chain([" ...".into()]).chain(tail.map(show)).collect()
}

/// The elements in an array of this shape.
pub fn count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |product, &size| product.saturating_mul(size))
}
