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
    /// Gives this length to each array of descriptors whose length is open.
    #[doc(hidden)]
    pub fn size_open_arrays(&mut self, length: u32) {
        for kernel in &mut self.kernels {
            for mut argument in std::mem::take(&mut kernel.args) {
                if !argument.array_is_open {
                    kernel.args.push(argument);
                } else if argument.array_index == Some(0) {
                    argument.name = argument.name.trim_end_matches("[0]").into();
                    kernel.args.extend(argument.array_of(length));
                }
            }
        }
    }
}
