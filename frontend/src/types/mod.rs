//! C's types. A [`Type`] is a small value to copy and match on; the parts of derived types live in [`Types`].
//! Invariant: derived types are interned, so equal types compare equal. Typedefs and enums are kept apart, as an [`Alias`].

mod alias;
mod column_matrix;
mod layout;
mod matrix;
mod predefined;
mod record;
mod scalar;
mod spelling;
mod varying;

pub use alias::{Alias, Enum};
pub use column_matrix::ColumnMatrix;
pub use layout::{Layout, MemberRequest, align_at};
pub use matrix::Matrix;
pub use predefined::{is_predefined_type, predefined_constant, predefined_type};
pub use record::{BitField, Member, Placement, Record};
pub use scalar::Scalar;
pub use varying::VaryingPart;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

/// The lane counts that a vector may have.
pub const VECTOR_WIDTHS: [u8; 5] = [2, 3, 4, 8, 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of something already reported. It fits everywhere, so that one fault gives one message.
    Error,
    Void,
    Scalar(Scalar),
    Vector(Scalar, u8),
    Pointer(PointerId),
    Array(ArrayId),
    Record(RecordId),
    Function(SignatureId),
    /// `atomic_int` and its kin. `atomic_flag` is `atomic_int`.
    Atomic(Scalar),
    Matrix(Matrix),
    Image(Image),
    Sampler,
    Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointerId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ArrayId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SignatureId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EnumId(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Space {
    /// The declaration names no space, so its context decides. No finished pointee or object has this one.
    #[default]
    Unstated,
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Qualifiers {
    pub space: Space,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// The alignment in bytes that a typedef or a packed struct gives, in place of the type's own.
    pub align: Option<u32>,
}

/// The type of an object. The qualifiers of an array are those of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Qualified {
    pub ty: Type,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Array {
    pub element: Type,
    pub length: Length,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    Fixed(u64),
    /// Written `[]`.
    Unknown,
    /// Set by the specialisation constant `id`.
    Specialized {
        id: u32,
        default: u64,
    },
    /// Computed at run time.
    Variable,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
    pub is_variadic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub shape: ImageShape,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageShape {
    D1,
    D1Array,
    D1Buffer,
    D2,
    D2Array,
    D3,
    D2Depth,
    D2ArrayDepth,
    Cube,
    CubeArray,
    CubeDepth,
    CubeArrayDepth,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// The derived types of one compile.
#[derive(Debug)]
pub struct Types {
    /// `size_t`, which is as wide as a pointer.
    pub size_t: Scalar,
    pointees: IndexSet<Qualified, FxBuildHasher>,
    arrays: IndexSet<Array, FxBuildHasher>,
    /// The layout of each of `arrays`.
    array_layouts: Vec<Option<Layout>>,
    signatures: IndexSet<Signature, FxBuildHasher>,
    /// For each of `signatures`, the summed [`Self::weight`] of its parameters.
    parameter_weights: Vec<usize>,
    records: Vec<Record>,
    enums: Vec<Enum>,
    /// The struct that stands for each matrix type in use.
    matrices: Vec<(ColumnMatrix, RecordId)>,
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::Bool);
    pub const INT: Type = Type::Scalar(Scalar::Int);

    /// A vector, or a scalar if there is one lane.
    pub fn with_lanes(element: Scalar, lanes: u8) -> Type {
        if lanes == 1 { Type::Scalar(element) } else { Type::Vector(element, lanes) }
    }

    /// The scalar or vector type of this name, such as `uint` or `float4`.
    pub fn named(name: &str) -> Option<Type> {
        let (element, width) = name.split_at(name.trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let element = Scalar::named(element)?;
        match width {
            "" => Some(Type::Scalar(element)),
            "2" | "3" | "4" | "8" | "16" if element != Scalar::Bool => Some(Type::Vector(element, width.parse().ok()?)),
            _ => None,
        }
    }

    /// The type of each lane of a scalar or vector.
    pub fn element(self) -> Option<Scalar> {
        match self {
            Type::Scalar(element) | Type::Vector(element, _) => Some(element),
            _ => None,
        }
    }

    /// 1 for all but vectors.
    pub fn lanes(self) -> u8 {
        if let Type::Vector(_, lanes) = self { lanes } else { 1 }
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Type::Scalar(scalar) if scalar.is_integer())
    }

    pub fn is_pointer(self) -> bool {
        matches!(self, Type::Pointer(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    pub fn is_aggregate(self) -> bool {
        self.has_parts() || self.is_matrix()
    }

    /// Whether an initialiser can name its parts.
    pub fn has_parts(self) -> bool {
        matches!(self, Type::Array(_) | Type::Record(_))
    }

    pub fn is_matrix(self) -> bool {
        matches!(self, Type::Matrix(_))
    }

    /// This type in an address space, with no other qualifier.
    pub fn in_space(self, space: Space) -> Qualified {
        Qualified { ty: self, qualifiers: Qualifiers { space, ..Qualifiers::default() } }
    }
}

impl Qualified {
    pub fn is_read_only(self) -> bool {
        self.qualifiers.is_const || self.qualifiers.space == Space::Constant
    }
}

impl From<Type> for Qualified {
    fn from(ty: Type) -> Self {
        ty.in_space(Space::Unstated)
    }
}

impl Types {
    pub fn new(size_t_bits: u32) -> Self {
        Types {
            size_t: Scalar::integer(size_t_bits, false),
            pointees: IndexSet::default(),
            arrays: IndexSet::default(),
            array_layouts: Vec::new(),
            signatures: IndexSet::default(),
            parameter_weights: Vec::new(),
            records: Vec::new(),
            enums: Vec::new(),
            matrices: Vec::new(),
        }
    }

    pub fn pointer_to(&mut self, pointee: Qualified) -> Type {
        Type::Pointer(PointerId(self.pointees.insert_full(pointee).0 as u32))
    }

    /// The element type is complete.
    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        let array = Array { element, length };
        let (index, is_new) = self.arrays.insert_full(array);
        if is_new {
            self.array_layouts.push(self.lay_out_array(array));
        }
        Type::Array(ArrayId(index as u32))
    }

    pub fn function(&mut self, signature: Signature) -> SignatureId {
        let weight: usize = signature.parameters.iter().map(|&parameter| self.weight(parameter)).sum();
        let (index, is_new) = self.signatures.insert_full(signature);
        if is_new {
            self.parameter_weights.push(weight);
        }
        SignatureId(index as u32)
    }

    /// How many types it is made of when written out with no typedefs. Comparing it takes as many steps.
    pub fn weight(&self, ty: Type) -> usize {
        let parameters = |ty| if let Type::Function(id) = ty { self.parameter_weights[id.0 as usize] } else { 0 };
        self.derivations(ty).map(|ty| 1 + parameters(ty)).sum()
    }

    /// What `ty` points to, if it is a pointer.
    pub fn pointee(&self, ty: Type) -> Option<Qualified> {
        if let Type::Pointer(id) = ty { Some(self[id]) } else { None }
    }

    /// The type under all of an array's dimensions.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Type::Array(id) = ty {
            ty = self[id].element;
        }
        ty
    }

    /// `ty`, what it points to, holds or returns, and so on down to a type that is not derived.
    pub fn derivations(&self, ty: Type) -> impl Iterator<Item = Type> {
        std::iter::successors(Some(ty), |&ty| match ty {
            Type::Pointer(id) => Some(self[id].ty),
            Type::Array(id) => Some(self[id].element),
            Type::Function(id) => Some(self[id].result),
            _ => None,
        })
    }

    /// Whether it points to a function, through any arrays and other pointers.
    pub fn holds_function_pointer(&self, ty: Type) -> bool {
        self.derivations(ty).skip(1).any(|inner| matches!(inner, Type::Function(_)))
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $entry:ty),*) => {$(
        impl std::ops::Index<$id> for Types {
            type Output = $entry;
            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.0 as usize]
            }
        }
    )*};
}

index_by!(
    PointerId => pointees: Qualified,
    ArrayId => arrays: Array,
    SignatureId => signatures: Signature,
    RecordId => records: Record,
    EnumId => enums: Enum
);
