//! Types. Scalars, vectors and pointers are packed into the id itself, so they are constants that need no context.

use std::fmt;

/// A built-in type, or the index of a [`DialectType`](crate::DialectType) in its context.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Type(u32);

/// What a type is, or for a vector what its lanes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TypeKind {
    /// `i1`
    Bool,
    /// An integer of 8 to 64 bits.
    Int,
    /// An IEEE 754 float.
    Float,
    /// An address in some [`Space`].
    Pointer,
    /// A [`DialectType`](crate::DialectType).
    Dialect,
}

/// Source languages give integers a sign. Below them it belongs to the operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// `i32`, as below the `cl` dialect.
    Signless,
    /// `si32`
    Signed,
    /// `ui32`
    Unsigned,
}

/// Where a pointer points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Space {
    /// The memory of one invocation.
    Private,
    /// A buffer.
    Global,
    /// Memory that no invocation writes.
    Constant,
    /// The memory of one work-group.
    Local,
    /// Any of private, global and local.
    Generic,
    /// The input of a stage.
    Input,
    /// The output of a stage.
    Output,
    /// The by-value arguments of a launch.
    PushConstant,
    /// An image or a sampler. It has no bytes to load.
    Handle,
    /// Global memory, by its address on the device.
    Physical,
}

impl Space {
    #[doc(hidden)]
    pub const ALL: [Space; 10] = {
        use Space::*;
        [Private, Global, Constant, Local, Generic, Input, Output, PushConstant, Handle, Physical]
    };

    /// As IR text spells it.
    pub fn name(self) -> &'static str {
        ["private", "global", "constant", "local", "generic", "input", "output", "push_constant", "handle", "physical"]
            [self as usize]
    }

    /// Whether a kernel can only load from it.
    pub fn is_read_only(self) -> bool {
        matches!(self, Space::Constant | Space::Input | Space::PushConstant)
    }
}

// From the low end, a byte each: the width in bits, the lanes, the sign or space, and the kind.
const LANES: u32 = 8;
const DETAIL: u32 = 16;
const KIND: u32 = 24;

impl Type {
    /// `i1`
    pub const BOOL: Type = Type::pack(TypeKind::Bool, 0, 1);
    /// `i8`
    pub const I8: Type = Type::int(8);
    /// `i16`
    pub const I16: Type = Type::int(16);
    /// `i32`
    pub const I32: Type = Type::int(32);
    /// `i64`
    pub const I64: Type = Type::int(64);
    /// `f16`
    pub const F16: Type = Type::float(16);
    /// `f32`
    pub const F32: Type = Type::float(32);
    /// `f64`
    pub const F64: Type = Type::float(64);

    const fn pack(kind: TypeKind, detail: u32, bits: u32) -> Type {
        Type((kind as u32) << KIND | detail << DETAIL | 1 << LANES | bits)
    }

    /// A signless integer of 8, 16, 32 or 64 bits.
    pub const fn int(bits: u32) -> Type {
        Type::pack(TypeKind::Int, Sign::Signless as u32, bits)
    }

    /// A float of 16, 32 or 64 bits.
    pub const fn float(bits: u32) -> Type {
        Type::pack(TypeKind::Float, 0, bits)
    }

    /// A pointer. It has a space, but no type that it points to.
    pub const fn pointer(space: Space) -> Type {
        Type::pack(TypeKind::Pointer, space as u32, 0)
    }

    pub(crate) fn from_dialect_index(index: usize) -> Type {
        Type((TypeKind::Dialect as u32) << KIND | index as u32)
    }

    pub(crate) fn dialect_index(self) -> Option<usize> {
        (self.kind() == TypeKind::Dialect).then_some((self.0 & ((1 << KIND) - 1)) as usize)
    }

    /// The byte at `shift` of a built-in type, or `otherwise`.
    #[inline]
    const fn field(self, shift: u32, otherwise: u32) -> u32 {
        if matches!(self.kind(), TypeKind::Dialect) { otherwise } else { self.0 >> shift & 0xff }
    }

    #[inline]
    const fn with_field(self, shift: u32, value: u32) -> Type {
        if matches!(self.kind(), TypeKind::Dialect) { self } else { Type(self.0 & !(0xff << shift) | value << shift) }
    }

    /// What it is, or for a vector what its lanes are.
    #[inline]
    pub const fn kind(self) -> TypeKind {
        match self.0 >> KIND {
            0 => TypeKind::Bool,
            1 => TypeKind::Int,
            2 => TypeKind::Float,
            3 => TypeKind::Pointer,
            _ => TypeKind::Dialect,
        }
    }

    /// The width of one lane. It is 0 for a pointer, whose width is the module's to say.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.field(0, 0)
    }

    /// The number of its lanes: 1 for all but vectors.
    #[inline]
    pub const fn lanes(self) -> u32 {
        self.field(LANES, 1)
    }

    /// The bytes that a load or store of a number or vector touches: 12 for three floats.
    #[inline]
    pub const fn size(self) -> u32 {
        self.bits() / 8 * self.lanes()
    }

    /// A vector of up to 128 of its lanes, or with 1 the scalar.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Type {
        self.with_field(LANES, lanes)
    }

    /// The type of one lane.
    #[inline]
    pub const fn scalar(self) -> Type {
        self.with_lanes(1)
    }

    /// Signless for all but the integers of the `cl` dialect.
    pub const fn sign(self) -> Sign {
        match (self.kind(), self.field(DETAIL, 0)) {
            (TypeKind::Int, 1) => Sign::Signed,
            (TypeKind::Int, 2) => Sign::Unsigned,
            _ => Sign::Signless,
        }
    }

    /// The integer type with this sign. It leaves other types as they are.
    pub const fn with_sign(self, sign: Sign) -> Type {
        if self.is_int() { self.with_field(DETAIL, sign as u32) } else { self }
    }

    /// The same type without its sign.
    #[doc(hidden)]
    pub const fn signless(self) -> Type {
        self.with_sign(Sign::Signless)
    }

    /// Where a pointer points.
    #[inline]
    pub const fn space(self) -> Option<Space> {
        if self.is_pointer() { Some(Space::ALL[self.field(DETAIL, 0) as usize]) } else { None }
    }

    /// Whether it is a boolean, or a vector of them.
    #[inline]
    pub const fn is_bool(self) -> bool {
        matches!(self.kind(), TypeKind::Bool)
    }

    /// Whether it is an integer, or a vector of them. A boolean is none.
    #[inline]
    pub const fn is_int(self) -> bool {
        matches!(self.kind(), TypeKind::Int)
    }

    /// Whether it is a float, or a vector of them.
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), TypeKind::Float)
    }

    /// Whether it is a pointer.
    #[inline]
    pub const fn is_pointer(self) -> bool {
        matches!(self.kind(), TypeKind::Pointer)
    }

    /// Whether it has several lanes.
    #[inline]
    pub const fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    /// The bits that one lane can hold.
    #[inline]
    pub const fn mask(self) -> u64 {
        if self.bits() == 0 { u64::MAX } else { u64::MAX >> (64 - self.bits()) }
    }

    /// Reads the bits of one lane as a signed number.
    #[inline]
    pub const fn sign_extend(self, bits: u64) -> i64 {
        let unused = self.mask().leading_zeros();
        (bits << unused) as i64 >> unused
    }
}

/// The form in IR text. A dialect's type shows only its index, since its name is in the context.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            return write!(f, "vector<{}x{}>", self.lanes(), self.scalar());
        }
        match (self.kind(), self.sign(), self.space()) {
            (_, _, Some(space)) => write!(f, "ptr<{}>", space.name()),
            (_, Sign::Signed, _) => write!(f, "si{}", self.bits()),
            (_, Sign::Unsigned, _) => write!(f, "ui{}", self.bits()),
            (TypeKind::Float, ..) => write!(f, "f{}", self.bits()),
            (TypeKind::Dialect, ..) => write!(f, "!{}", self.dialect_index().unwrap_or_default()),
            _ => write!(f, "i{}", self.bits()),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
