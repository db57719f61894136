//! Arrays of descriptors, of which each element is an argument.

use super::{Argument, Reflection};

/// The most descriptors in one array. A module that declares more is taken to leave the length open.
pub const MAX_ARRAY_LENGTH: u32 = 4096;

impl Argument {
    /// The elements of an array that has this name.
    #[doc(hidden)]
    pub fn array_of(self, length: u32) -> impl Iterator<Item = Argument> {
        (0..length).map(move |index| Argument {
            name: format!("{}[{index}]", self.name),
            array_index: Some(index),
            ..self.clone()
        })
    }
}

impl Reflection {
    /// Lengthens each array of descriptors whose length is open to `length`.
    #[doc(hidden)]
    pub fn size_open_arrays(&mut self, length: u32) {
        for kernel in &mut self.kernels {
            let arguments = std::mem::take(&mut kernel.args);
            for array in arguments.chunk_by(|first, next| first.array_is_open && first.binding() == next.binding()) {
                let mut first = array[0].clone();
                if first.array_is_open {
                    first.name = first.name.trim_end_matches("[0]").into();
                    kernel.args.extend(first.array_of(length.max(array.len() as u32)));
                } else {
                    kernel.args.push(first);
                }
            }
        }
    }
}
