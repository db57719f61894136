//! Where the numbers of one item lie. A NumPy dtype and a C type are both described so, and can then be matched.

use crate::launch::element::{Class, Element, Scalar};
use aclspv_common::reflection::{DataType, Struct};
use py_literal::Value;
use std::rc::Rc;

pub const CLASS_LETTERS: [(Class, char); 3] = [(Class::Signed, 'i'), (Class::Unsigned, 'u'), (Class::Float, 'f')];

/// A struct that nests deeper is left as bytes. No C source gives one.
const MAX_DEPTH: usize = 300;

/// Parts that follow each other: all dimensions of an array, the lanes of a vector, or the halves of a complex number.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub part: Part,
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Number(Scalar, ByteOrder),
    /// C's vector of three, which has the room of four.
    Triple(Scalar),
    /// C's `bool`. NumPy's is read as a byte.
    Bool,
    /// This many bytes of unknown meaning.
    Raw(usize),
    /// A string of this many bytes.
    Text(usize),
    Record(Rc<Record>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ByteOrder {
    Little,
    Big,
}

#[derive(Debug, PartialEq)]
pub struct Record {
    pub size: usize,
    pub fields: Vec<Field>,
    /// As [`Layout::numbers`] gives it.
    numbers: Option<usize>,
    /// The type that all of its numbers have.
    scalar: Option<Scalar>,
}

#[derive(Debug, PartialEq)]
pub struct Field {
    pub name: String,
    pub offset: usize,
    pub layout: Layout,
}

impl Record {
    fn layout(size: usize, fields: Vec<Field>) -> Layout {
        let overlap = fields.windows(2).any(|pair| pair[0].offset + pair[0].layout.size() > pair[1].offset);
        let numbers = fields.iter().try_fold(0, |sum: usize, field| sum.checked_add(field.layout.numbers()?));
        let scalars = fields.iter().map(|field| field.layout.scalar());
        let scalar = scalars.reduce(|all, next| all.filter(|_| all == next)).flatten();
        Part::Record(Rc::new(Record { size, fields, numbers: numbers.filter(|_| !overlap), scalar })).once()
    }
}

impl Part {
    pub fn once(self) -> Layout {
        Layout { part: self, count: 1 }
    }

    pub fn size(&self) -> usize {
        match self {
            Part::Number(scalar, _) => scalar.size,
            Part::Triple(scalar) => 4 * scalar.size,
            Part::Bool => 1,
            Part::Raw(size) | Part::Text(size) => *size,
            Part::Record(record) => record.size,
        }
    }
}

impl Layout {
    pub fn of_element(Element { scalar, lanes }: Element) -> Layout {
        if lanes == 3 {
            Part::Triple(scalar).once()
        } else {
            Part::Number(scalar, ByteOrder::Little).once().times(lanes)
        }
    }

    /// A parameter's type of `size` bytes. `None` if the record does not describe it.
    pub fn of_c_type(data_type: DataType, size: u32, structs: &[Struct]) -> Option<Layout> {
        let layout = CTypes { structs, known: vec![None; structs.len()] }.layout(data_type, size, 0);
        Some(layout).filter(|layout| !matches!(layout.part, Part::Raw(_)) && layout.size() > 0)
    }

    /// Reads the `descr` of a header: a string such as `<f4`, or a list of fields.
    pub fn from_descriptor(descriptor: &Value) -> Result<Layout, String> {
        let Value::List(entries) = descriptor else {
            let text = descriptor.as_string().ok_or("its type is neither a string nor a list of fields")?;
            return plain_layout(text).ok_or_else(|| format!("OpenCL C has no type like its '{text}'"));
        };
        let (mut size, mut fields) = (0usize, Vec::new());
        for entry in entries {
            let (name, descriptor, count) = field_parts(entry).ok_or("one of its fields is no name with a type")?;
            let layout = Layout::from_descriptor(descriptor)?.times(count);
            let offset = size;
            size =
                size.checked_add(layout.size()).filter(|&size| size < usize::MAX).ok_or("its items are too large")?;
            // NumPy writes padding as fields with no name.
            fields.extend((!name.is_empty() && size > offset).then(|| Field { name: name.into(), offset, layout }));
        }
        Ok(Record::layout(size, fields))
    }

    pub fn times(self, count: usize) -> Layout {
        Layout { count: self.count.saturating_mul(count), ..self }
    }

    pub fn size(&self) -> usize {
        self.part.size().saturating_mul(self.count)
    }

    /// How many numbers it holds, without padding. `None` if it holds anything else, or a union.
    pub fn numbers(&self) -> Option<usize> {
        self.count.checked_mul(match &self.part {
            Part::Number(..) | Part::Bool => 1,
            Part::Triple(_) => 3,
            Part::Record(record) => record.numbers?,
            Part::Raw(_) | Part::Text(_) => return None,
        })
    }

    fn scalar(&self) -> Option<Scalar> {
        match &self.part {
            Part::Number(scalar, _) | Part::Triple(scalar) => Some(*scalar),
            Part::Record(record) => record.scalar,
            _ => None,
        }
    }

    pub fn is_record(&self) -> bool {
        matches!(self.part, Part::Record(_))
    }

    pub fn is_native_number(&self) -> bool {
        matches!(self.part, Part::Number(_, ByteOrder::Little))
    }

    /// Whether all of its numbers are like this one.
    pub fn is_made_of(&self, number: &Part) -> bool {
        self.scalar().is_some_and(|scalar| *number == Part::Number(scalar, ByteOrder::Little))
    }

    /// Whether it is numbers of one type, with no padding among them.
    pub fn is_made_of_one_type(&self) -> bool {
        self.scalar().zip(self.numbers()).is_some_and(|(scalar, numbers)| scalar.size * numbers == self.size())
    }
}

/// `(name, type)` or `(name, type, shape)`. A field that has a title too is called `(title, name)`.
fn field_parts(entry: &Value) -> Option<(&str, &Value, usize)> {
    let [name, descriptor, shape @ ..] = &entry.as_tuple()?[..] else { return None };
    let name = name.as_tuple().map_or(Some(name), |names| names.last())?.as_string()?;
    let axes = shape.first().map_or(Some(&[][..]), |shape| Some(&shape.as_tuple()?[..]))?;
    let count = axes.iter().try_fold(1usize, |count, axis| count.checked_mul(axis.as_integer()?.try_into().ok()?))?;
    Some((name, descriptor, count))
}

/// The type that NumPy writes as, say, `<f4`.
fn plain_layout(text: &str) -> Option<Layout> {
    let order = if text.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
    let mut letters = text.trim_start_matches(['<', '>', '|', '=']).chars();
    let (letter, size) = (letters.next()?, letters.as_str().parse().ok()?);
    Some(match letter {
        'V' => Part::Raw(size).once(),
        'S' => Part::Text(size).once(),
        'b' if size == 1 => Part::Number(Scalar::BYTE, order).once(),
        'c' => Part::Number(Scalar::new(Class::Float, size / 2)?, order).once().times(2),
        _ => Part::Number(Scalar::new(CLASS_LETTERS.iter().find(|entry| entry.1 == letter)?.0, size)?, order).once(),
    })
}

/// Describes each of a record's structs once, however often others hold it.
struct CTypes<'a> {
    structs: &'a [Struct],
    known: Vec<Option<Layout>>,
}

impl CTypes<'_> {
    /// One of the type, or an array of it that has `size` bytes.
    fn layout(&mut self, data_type: DataType, size: u32, depth: usize) -> Layout {
        let one = match (data_type, Element::of(data_type)) {
            (_, Some(element)) => Layout::of_element(element),
            (DataType::Bool, _) => Part::Bool.once(),
            (DataType::Struct { index }, _) if depth < MAX_DEPTH => self.record(index as usize, depth),
            _ => Part::Raw(size as usize).once(),
        };
        let count = size as usize / one.size().max(1);
        one.times(count)
    }

    fn record(&mut self, index: usize, depth: usize) -> Layout {
        if let Some(known) = &self.known[index] {
            return known.clone();
        }
        let Struct { size, members, .. } = &self.structs[index];
        // A flexible array member has no place in an array of structs.
        let fields = members.iter().filter(|member| member.size > 0).map(|member| Field {
            name: member.name.clone(),
            offset: member.offset as usize,
            layout: self.layout(member.data_type, member.size, depth + 1),
        });
        let layout = Record::layout(*size as usize, fields.collect());
        self.known[index].insert(layout).clone()
    }
}
