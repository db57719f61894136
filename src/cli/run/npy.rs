//! NumPy's `.npy` files: a magic string, a version, the length of a header that is a Python literal, then the data.

use super::array::{Array, count};
use super::element::{Class, Element, Scalar};
use std::io::Read;

const MAGIC: &[u8] = b"\x93NUMPY";
const CLASS_LETTERS: [(Class, char); 4] =
    [(Class::Signed, 'i'), (Class::Unsigned, 'u'), (Class::Float, 'f'), (Class::Unsigned, 'b')];

/// What a file holds.
pub enum Contents {
    Scalars(Array),
    /// The bytes of an array of records, or of complex numbers.
    Records(Vec<u8>),
}

pub fn read(mut file: impl Read) -> Result<Contents, String> {
    let header = read_header(&mut file).ok_or("it is not a .npy file")?;
    let field = |name: &str| {
        let (_, after) = header.rsplit_once(&format!("'{name}':")).ok_or(format!("its header has no '{name}'"))?;
        Ok::<_, String>(after.trim_start())
    };
    let axes = field("shape")?.trim_start_matches('(').split(')').next().unwrap_or_default();
    let shape = axes.split(',').map(str::trim).filter(|axis| !axis.is_empty()).map(str::parse);
    let shape: Vec<usize> = shape.collect::<Result<_, _>>().map_err(|_| "its shape is not a list of sizes")?;
    if field("fortran_order")?.starts_with("True") && shape.len() > 1 {
        return Err("it is in Fortran order: save numpy.ascontiguousarray of it".into());
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map_err(|why| why.to_string())?;
    let Some(dtype) = field("descr")?.strip_prefix('\'').and_then(|rest| rest.split('\'').next()) else {
        return Ok(Contents::Records(bytes));
    };
    if ["<c8", "<c16"].contains(&dtype) || dtype.starts_with("|V") {
        return Ok(Contents::Records(bytes));
    }
    let scalar = scalar_of(dtype).ok_or(format!("OpenCL C has no type like its '{dtype}'"))?;
    if count(&shape).checked_mul(scalar.size) != Some(bytes.len()) {
        return Err(format!("its {} bytes of data are not the {shape:?} of {scalar} that it states", bytes.len()));
    }
    if dtype.starts_with('>') {
        bytes.chunks_mut(scalar.size).for_each(<[u8]>::reverse);
    }
    Ok(Contents::Scalars(Array { element: Element { scalar, lanes: 1 }, shape, bytes }))
}

fn read_header(file: &mut impl Read) -> Option<String> {
    let (mut start, mut length) = ([0; 8], [0; 4]);
    file.read_exact(&mut start).ok().filter(|()| start.starts_with(MAGIC))?;
    let major_version = start[MAGIC.len()];
    file.read_exact(&mut length[..if major_version == 1 { 2 } else { 4 }]).ok()?;
    let mut header = Vec::new();
    file.take(u32::from_le_bytes(length).into()).read_to_end(&mut header).ok()?;
    Some(String::from_utf8_lossy(&header).into())
}

/// The type that NumPy writes as, say, `<f4`.
fn scalar_of(dtype: &str) -> Option<Scalar> {
    let dtype = dtype.trim_start_matches(['<', '>', '|', '=']);
    let &(class, _) = CLASS_LETTERS.iter().find(|(_, letter)| dtype.starts_with(*letter))?;
    Scalar::new(class, dtype[1..].parse().ok()?)
}

/// The file for an array. The lanes of a vector are one more axis, and the padding of three lanes is left out.
pub fn write(array: &Array) -> Vec<u8> {
    let Element { scalar, lanes } = array.element;
    let letter = CLASS_LETTERS.iter().find(|(class, _)| *class == scalar.class).map_or('u', |&(_, letter)| letter);
    let axes: String = array.shape.iter().chain((lanes > 1).then_some(&lanes)).map(|size| format!("{size},")).collect();
    let header = format!("{{'descr': '<{letter}{}', 'fortran_order': False, 'shape': ({axes}), }}", scalar.size);
    let before = MAGIC.len() + 4;
    let length = (before + header.len() + 1).next_multiple_of(64) - before;
    let header = format!("{header:0$}\n", length - 1);
    let mut file = [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes()].concat();
    match lanes {
        3 => array.bytes.chunks(array.element.size()).for_each(|one| file.extend(&one[..3 * scalar.size])),
        _ => file.extend(&array.bytes),
    }
    file
}
