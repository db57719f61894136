//! A template with a value for each of its variables. A variable is replaced wherever it is a whole piece of an
//! identifier, between underscores: with `T` as `float` and `n` as 4, `as_Un` is `as_uint4`.

use super::catalog::{Definition, OPERATIONS, ROUNDINGS};
use crate::types::{Scalar, Type, VECTOR_WIDTHS};

#[derive(Clone, Copy, Debug)]
pub struct Instance {
    pub definition: Definition,
    /// `T`. `I` and `U` are the signed and unsigned integers of its width.
    pub element: Scalar,
    /// `D`, a second type.
    pub destination: Scalar,
    /// `n`.
    pub lanes: u8,
    /// `m`, a second width.
    pub other_lanes: u8,
    /// `R` or `OP`.
    pub word: &'static str,
}

impl Instance {
    /// Whether it wraps the template's `float` instance.
    pub fn computes_in_float(&self) -> bool {
        self.element == Scalar::Half && self.definition.has("half_via_float")
    }

    /// The scalar or vector that a word such as `Tn`, `U2` or `intn` stands for, if it holds a variable.
    pub fn variable_type(&self, word: &str) -> Option<(Scalar, u8)> {
        let (stem, lanes) = match word.as_bytes() {
            [_, .., b'n'] => (&word[..word.len() - 1], self.lanes),
            [_, .., b'm'] => (&word[..word.len() - 1], self.other_lanes),
            [b'A'..=b'Z'] => (word, 1),
            [b'A'..=b'Z', width @ b'2'..=b'8'] => (&word[..1], width - b'0'),
            _ => return None,
        };
        let element = match stem {
            "T" => self.element,
            "D" => self.destination,
            "U" => self.element.unsigned(),
            // `B` is what a comparison gives.
            "B" if lanes == 1 => Scalar::Int,
            "I" | "B" => self.element.signed(),
            _ => Scalar::named(stem)?,
        };
        Some((element, lanes))
    }

    /// The scalar, vector or atomic type that a word of a prototype stands for.
    pub fn value_type(&self, word: &str) -> Option<Type> {
        if let Some(element) = word.strip_prefix("atomic_") {
            return self.value_type(element)?.element().map(Type::Atomic);
        }
        let ty = self.variable_type(word).map(|(element, lanes)| Type::with_lanes(element, lanes));
        match ty.or_else(|| Type::named(word))? {
            Type::Scalar(element) if self.definition.has("elementwise") => Some(Type::with_lanes(element, self.lanes)),
            ty => Some(ty),
        }
    }

    /// Appends `identifier` with its variables replaced.
    pub fn substitute(&self, identifier: &str, out: &mut String) {
        for (index, piece) in identifier.split('_').enumerate() {
            out.extend((index > 0).then_some('_'));
            let (stem, lanes) = match (piece, self.variable_type(piece)) {
                (_, Some((element, lanes))) => (element.name(), lanes),
                ("R" | "OP", _) => (self.word, 1),
                ("vloadn" | "vstoren", _) => (&piece[..piece.len() - 1], self.lanes),
                _ => (piece, 1),
            };
            out.push_str(stem);
            out.extend((lanes > 1).then(|| lanes.to_string()));
        }
    }

    /// The name that calls it.
    pub fn name(&self) -> String {
        let mut name = String::new();
        self.substitute(self.definition.name, &mut name);
        name
    }
}

/// Every name that `definition` answers to, some many times.
pub fn names(definition: Definition) -> Vec<String> {
    let mut names = Vec::new();
    for destination in definition.scalars("D") {
        for lanes in VECTOR_WIDTHS.into_iter().chain([1]).filter(|&lanes| definition.allows_width("n", lanes)) {
            let instance =
                |word| Instance { definition, element: Scalar::Int, destination, lanes, other_lanes: 1, word };
            let words = ROUNDINGS.into_iter().chain(OPERATIONS).filter(|word| definition.allows_word(word));
            names.extend(words.map(|word| instance(word).name()));
        }
    }
    names
}
