//! Random kernels, free of undefined behaviour by construction, so that every way to run one must give the same bytes.
//!
//! Expressions have no effects and cannot overflow. Memory comes in initialised *regions* of 64 bytes that belong to one
//! work-item, and a pointer is always the start of a 32-byte *window* of one. Loops count, and a `goto` burns fuel.

mod expression;
mod memory;
mod program;
mod search;
mod statement;
mod types;

use crate::support::random::Random;
use memory::{Pointer, Region, Space};
pub use search::kernel as search_kernel;
use types::{Aggregate, Ty};

pub const GROUP_SIZE: u32 = 8;
pub const GLOBAL_SIZE: u32 = 16;

pub struct Kernel {
    /// The source, with the marks of [`crate::shrink`].
    pub marked: String,
    pub global_size: u32,
    pub group_size: u32,
    /// It has no `double`, and no `__local` argument.
    pub fits_webgpu: bool,
    pub has_generic_pointers: bool,
}

impl Kernel {
    /// PoCL 3.1 has no generic pointers, and crashes or hangs on most kernels that have both barriers and a `goto`.
    pub fn suits_opencl(&self) -> bool {
        !self.has_generic_pointers && !self.marked.contains("goto")
    }
}

pub fn kernel(seed: u64) -> Kernel {
    let mut generator = Generator { random: Random(seed), ..Generator::default() };
    generator.fits_webgpu = !generator.random.chance(60);
    generator.has_generic_pointers = generator.random.chance(20);
    let marked = generator.program();
    let Generator { fits_webgpu, has_generic_pointers, .. } = generator;
    Kernel { marked, global_size: GLOBAL_SIZE, group_size: GROUP_SIZE, fits_webgpu, has_generic_pointers }
}

/// An lvalue.
#[derive(Clone)]
struct Place {
    text: String,
    ty: Ty,
}

#[derive(Clone)]
enum Parameter {
    Value(Ty),
    Pointer(Space, Ty),
    Aggregate(usize),
    AggregatePointer(usize),
}

#[derive(Clone)]
struct Function {
    name: String,
    parameters: Vec<Parameter>,
}

/// What the function that is being written can name. All of it is declared at its top, so a `goto` skips nothing.
#[derive(Default)]
struct Scope {
    variables: Vec<Place>,
    /// Integers that must not be assigned to.
    readings: Vec<Place>,
    /// Each with the number of its type.
    aggregates: Vec<(String, usize)>,
    regions: Vec<Region>,
    pointers: Vec<Pointer>,
    labels: Vec<String>,
    unplaced_labels: Vec<String>,
    loop_depth: u32,
    can_break: bool,
    is_kernel: bool,
}

#[derive(Default)]
struct Generator {
    random: Random,
    fits_webgpu: bool,
    has_generic_pointers: bool,
    aggregates: Vec<Aggregate>,
    functions: Vec<Function>,
    tables: Vec<Region>,
    scope: Scope,
    names: u32,
    /// How many more statements the function may have.
    budget: u32,
}

impl Generator {
    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Between `least` and `most` results of `make`.
    fn several<T>(&mut self, least: u32, most: u32, mut make: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..least + self.random.below(most - least + 1)).map(|_| make(self)).collect()
    }
}
