//! Moves the numbers of a file's items to where C has them. Fields are matched once, and then each item is converted.

use super::layout::{ByteOrder, Field, Layout, Part, Record};
use crate::launch::array::Array;
use crate::launch::element::{Element, Number, Scalar};

/// An item is converted number by number. A larger one is quicker to load as raw bytes.
const MAX_NUMBERS: usize = 1 << 22;

pub struct Conversion {
    moves: Vec<Move>,
    /// The paths of fields, such as `.inner.mass`, for messages.
    paths: Vec<String>,
    /// The bytes of an item in the file, and in C.
    sizes: [usize; 2],
}

struct Move {
    from: Leaf,
    to: Leaf,
    path: usize,
}

/// One number or string, at its offset in an item.
#[derive(Clone)]
struct Leaf {
    offset: usize,
    part: Part,
}

/// Something within an item, at its offset.
type Placed<'a> = (usize, &'a Layout);

impl Conversion {
    pub fn new(from: &Layout, to: &Layout) -> Result<Conversion, String> {
        let mut conversion = Conversion { moves: Vec::new(), paths: Vec::new(), sizes: [from.size(), to.size()] };
        conversion.add((0, from), (0, to), "")?;
        Ok(conversion)
    }

    fn add(&mut self, (start, from): Placed, (target, to): Placed, path: &str) -> Result<(), String> {
        let in_field = |why: String| if path.is_empty() { why } else { format!("in the field {path}, {why}") };
        if self.moves.len().saturating_add(from.count) > MAX_NUMBERS {
            return Err(format!("one item holds more than {MAX_NUMBERS} numbers"));
        }
        let is_bytes = matches!(to.part, Part::Number(Scalar { size: 1, .. }, _) | Part::Text(_));
        let pairs: Vec<_> = match (&from.part, &to.part) {
            (Part::Record(fields), Part::Record(members)) if from.count == to.count => {
                let pairs = match_fields(fields, members).map_err(in_field)?;
                for index in 0..from.count {
                    for (field, member) in &pairs {
                        let from = (start + index * fields.size + field.offset, &field.layout);
                        let to = (target + index * members.size + member.offset, &member.layout);
                        self.add(from, to, &format!("{path}.{}", field.name))?;
                    }
                }
                return Ok(());
            }
            (Part::Raw(_), _) if from.size() == to.size() => vec![bytes_to(start, target, from.size())],
            (Part::Text(_), _)
                if is_bytes && (from.size() == to.size() || from.count == 1 && from.size() < to.size()) =>
            {
                vec![bytes_to(start, target, from.size())]
            }
            _ => {
                // NumPy has no vectors, so there three lanes may come with the fourth.
                let padded = if let Part::Triple(scalar) = to.part { Some(Element { scalar, lanes: 4 }) } else { None };
                let padded = padded.map(|element| Layout::of_element(element).times(to.count));
                let to = padded.as_ref().filter(|padded| padded.numbers() == from.numbers()).unwrap_or(to);
                if from.numbers().is_none_or(|numbers| Some(numbers) != to.numbers() || numbers > MAX_NUMBERS) {
                    let why = format!("the file has {} where the kernel has {}", describe(from), describe(to));
                    return Err(in_field(why));
                }
                leaves(start, from).into_iter().zip(leaves(target, to)).collect()
            }
        };
        self.moves.extend(pairs.into_iter().map(|(from, to)| Move { from, to, path: self.paths.len() }));
        self.paths.push(path.into());
        Ok(())
    }

    /// Converts whole items. Padding becomes zeros.
    pub fn apply(&self, bytes: &[u8]) -> Result<Vec<u8>, String> {
        let [from_size, to_size] = self.sizes;
        let mut converted = Array::zeros(Element::BYTE, vec![bytes.len() / from_size, to_size])?.bytes;
        let mut scratch = Vec::new();
        for (index, (from, to)) in bytes.chunks(from_size).zip(converted.chunks_mut(to_size.max(1))).enumerate() {
            for step in &self.moves {
                step.apply(from, to, &mut scratch)
                    .map_err(|why| format!("at [{index}]{}, {why}", self.paths[step.path]))?;
            }
        }
        Ok(converted)
    }
}

impl Move {
    fn apply(&self, item: &[u8], converted: &mut [u8], scratch: &mut Vec<u8>) -> Result<(), String> {
        scratch.clear();
        scratch.extend(&item[self.from.offset..][..self.from.part.size()]);
        if let Part::Number(stored, order) = self.from.part {
            if order == ByteOrder::Big {
                scratch.reverse();
            }
            match (&self.to.part, stored.load(scratch)) {
                // Its bits stay, even those of a NaN.
                (&Part::Number(wanted, _), _) if wanted == stored => {}
                (&Part::Number(wanted, _), number) => {
                    scratch.clear();
                    wanted.store_value(number, scratch)?;
                }
                (_, Number::Integer(0 | 1)) => scratch.truncate(1),
                (_, number) => return Err(format!("{} does not fit the type bool", stored.show(number))),
            }
        }
        converted[self.to.offset..][..scratch.len()].copy_from_slice(scratch);
        Ok(())
    }
}

fn bytes_to(start: usize, target: usize, size: usize) -> (Leaf, Leaf) {
    (Leaf { offset: start, part: Part::Raw(size) }, Leaf { offset: target, part: Part::Raw(size) })
}

/// Every number, in order.
fn leaves(start: usize, layout: &Layout) -> Vec<Leaf> {
    let of_one: Vec<Leaf> = match layout.part {
        Part::Record(ref record) => {
            record.fields.iter().flat_map(|field| leaves(field.offset, &field.layout)).collect()
        }
        Part::Triple(scalar) => leaves(0, &Part::Number(scalar, ByteOrder::Little).once().times(3)),
        ref part => vec![Leaf { offset: 0, part: part.clone() }],
    };
    let count = if of_one.is_empty() { 0 } else { layout.count };
    let starts = (0..count).map(|index| start + index * layout.part.size());
    starts
        .flat_map(|start| of_one.iter().map(move |leaf| Leaf { offset: start + leaf.offset, ..leaf.clone() }))
        .collect()
}

fn describe(layout: &Layout) -> String {
    match layout.numbers() {
        Some(1) => "1 number".into(),
        Some(numbers) => format!("{numbers} numbers"),
        None if layout.is_record() => format!("{} bytes of records or unions", layout.size()),
        None => format!("{} bytes that are no numbers", layout.size()),
    }
}

/// Pairs a file's fields with a struct's members: by name, or in order where no name says otherwise.
fn match_fields<'a>(file: &'a Record, wanted: &'a Record) -> Result<Vec<(&'a Field, &'a Field)>, String> {
    let named = |field: &Field| wanted.fields.iter().find(|member| member.name == field.name);
    let is_padding = |field: &Field| {
        let is_apart = |member: &Field| !overlap(member, field);
        file.size == wanted.size && named(field).is_none() && wanted.fields.iter().all(is_apart)
    };
    let without_padding = Vec::from_iter(file.fields.iter().filter(|field| !is_padding(field)));
    let fields = if file.fields.len() > wanted.fields.len() { without_padding } else { file.fields.iter().collect() };

    if let Some(pairs) = fields.iter().map(|&field| Some((field, named(field)?))).collect::<Option<Vec<_>>>() {
        // Of the members of a union, one is enough.
        let is_filled = |member: &Field| pairs.iter().any(|(_, filled)| overlap(member, filled));
        if wanted.fields.iter().all(is_filled) && !have_overlap(pairs.iter().map(|pair| pair.1)) {
            return Ok(pairs);
        }
    }
    let pairs = Vec::from_iter(fields.iter().copied().zip(&wanted.fields));
    let is_in_order = pairs.iter().all(|(field, member)| named(field).is_none() || field.name == member.name);
    if fields.len() == wanted.fields.len() && is_in_order && !have_overlap(wanted.fields.iter()) {
        return Ok(pairs);
    }
    let names = |record: &Record| Vec::from_iter(record.fields.iter().map(|field| &*field.name)).join(", ");
    Err(format!("the file's fields ({}) do not match the members ({})", names(file), names(wanted)))
}

fn overlap(left: &Field, right: &Field) -> bool {
    left.offset < right.offset + right.layout.size() && right.offset < left.offset + left.layout.size()
}

fn have_overlap<'a>(fields: impl Iterator<Item = &'a Field>) -> bool {
    let mut fields = Vec::from_iter(fields);
    fields.sort_by_key(|field| field.offset);
    fields.windows(2).any(|pair| overlap(pair[0], pair[1]))
}
