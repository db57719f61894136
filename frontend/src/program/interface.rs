//! What attributes say about a declaration: its place in the shader's interface, and texts for plug-ins.

use crate::preprocess::{Symbol, Symbols};
use aclspv_common::Loc;
use aclspv_common::reflection::Interpolation;

/// SPIR-V's numbers for execution models.
pub mod execution_model {
    pub const VERTEX: u32 = 0;
    pub const FRAGMENT: u32 = 4;
    pub const COMPUTE: u32 = 5;
    /// By number.
    pub const MODEL_NAMES: [&str; 7] =
        ["Vertex", "TessellationControl", "TessellationEvaluation", "Geometry", "Fragment", "GLCompute", "Kernel"];
}

/// SPIR-V's numbers for storage classes.
pub mod storage_class {
    pub const UNIFORM_CONSTANT: u32 = 0;
    pub const INPUT: u32 = 1;
    pub const UNIFORM: u32 = 2;
    pub const OUTPUT: u32 = 3;
    pub const WORKGROUP: u32 = 4;
    pub const PRIVATE: u32 = 6;
    pub const FUNCTION: u32 = 7;
    pub const PUSH_CONSTANT: u32 = 9;
    pub const STORAGE_BUFFER: u32 = 12;
    /// By number.
    pub const CLASS_NAMES: [&str; 13] = [
        "UniformConstant",
        "Input",
        "Uniform",
        "Output",
        "Workgroup",
        "CrossWorkgroup",
        "Private",
        "Function",
        "Generic",
        "PushConstant",
        "AtomicCounter",
        "Image",
        "StorageBuffer",
    ];
}

/// How many annotations one declaration or loop keeps. Later ones are left out.
const MAX_ANNOTATIONS: usize = 32;

/// What the attributes of a declaration ask of the shader's interface, each with the place that asks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interface {
    pub set: Option<(u32, Loc)>,
    pub location: Option<(u32, Loc)>,
    pub storage_class: Option<(u32, Loc)>,
    pub spec_id: Option<(u32, Loc)>,
    pub builtin: Option<(u32, Loc)>,
    pub binding: Option<(u32, Loc)>,
    pub interpolation: Option<(Interpolation, Loc)>,
    /// For one of an array of textures: its index, and the array's length.
    pub array_element: Option<[u32; 2]>,
    pub execution_model: Option<(u32, Loc)>,
    pub workgroup_size: Option<([u32; 3], Loc)>,
    pub sub_group_size: Option<(u32, Loc)>,
    /// OpenCL's attributes that change nothing, but that a host may ask for.
    pub hints: Annotations,
    /// The full name of the operation that a function is.
    pub operation: Option<(Symbol, Loc)>,
    /// The description of the instruction that it is.
    pub instruction: Option<(Symbol, Loc)>,
    pub annotations: Annotations,
}

/// The texts that are there for plug-ins to read. They are one symbol, with a zero byte after each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations(Option<Symbol>);

impl Annotations {
    pub fn texts(self, symbols: &Symbols) -> impl Iterator<Item = &str> {
        self.0.map_or("", |all| &symbols[all]).split_terminator('\0')
    }

    /// These, and each of `more` that is not among them.
    pub fn and(self, more: Annotations, symbols: &mut Symbols) -> Annotations {
        let added: Vec<String> = more.texts(symbols).map(Into::into).collect();
        added.iter().fold(self, |all, text| all.with(text, symbols))
    }

    /// These, and `text` unless it is among them.
    pub fn with(self, text: &str, symbols: &mut Symbols) -> Annotations {
        let text = text.split('\0').next().unwrap_or_default();
        if self.texts(symbols).any(|known| known == text) || self.texts(symbols).count() == MAX_ANNOTATIONS {
            return self;
        }
        let all = format!("{}{text}\0", self.0.map_or("", |all| &symbols[all]));
        Annotations(Some(symbols.intern(&all)))
    }
}

impl Interface {
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation.map(|stated| stated.0).unwrap_or_default()
    }
}
