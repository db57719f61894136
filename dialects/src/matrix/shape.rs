//! The type of a cooperative matrix, as attributes state it.

use crate::{arith, cl, keys};
use aclspv_common::reflection::MatrixProduct;
use aclspv_ir::{Attr, Attrs, Body, Op, OpKind, Sign, Type};

/// The place that a matrix may take in `accumulator + a * b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// The left factor.
    A,
    /// The right factor.
    B,
    /// The addend and the result.
    Accumulator,
}

impl Role {
    /// In the order of SPIR-V's numbers for them.
    pub const ALL: [Role; 3] = [Role::A, Role::B, Role::Accumulator];

    /// As IR text spells it.
    pub fn name(self) -> &'static str {
        ["a", "b", "accumulator"][self as usize]
    }
}

/// The type of a cooperative matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    /// A scalar. An integer has its sign, since products and conversions depend on it.
    pub element: Type,
    /// At most [`Matrix::MAX_EXTENT`].
    pub rows: u32,
    /// The same.
    pub columns: u32,
    /// What it may be in a product.
    pub role: Role,
}

impl Matrix {
    /// The most rows or columns.
    pub const MAX_EXTENT: u32 = 128;
    /// A fragment has room for its share in a sub-group of this many invocations, which is the least.
    const LEAST_SHARERS: u32 = 4;
    /// Vulkan asks no more of the start of a row.
    const MAX_ALIGNMENT: u32 = 16;

    /// The `matrix` of a verified operation of this dialect.
    pub fn of(body: &Body, op: Op) -> Matrix {
        Matrix::stated(body.attrs(op), keys::MATRIX).expect("the verifier has read it")
    }

    /// `None` if the attribute is absent, or describes no matrix.
    pub fn stated(attrs: &Attrs, key: &str) -> Option<Matrix> {
        let [element, rows, columns, role] = attrs.list(key) else { return None };
        let extent = |attr: &Attr| u32::try_from(attr.as_int()?).ok().filter(|n| (1..=Matrix::MAX_EXTENT).contains(n));
        Some(Matrix {
            element: element.as_type().filter(|ty| (ty.is_int() || ty.is_float()) && !ty.is_vector())?,
            rows: extent(rows)?,
            columns: extent(columns)?,
            role: Role::ALL.into_iter().find(|known| Some(known.name()) == role.as_str())?,
        })
    }

    /// The type of an element as a value.
    pub fn scalar(self) -> Type {
        self.element.signless()
    }

    /// Whether its elements are signed integers.
    pub fn is_signed(self) -> bool {
        self.element.sign() == Sign::Signed
    }

    /// The bytes of a fragment.
    pub fn size(self) -> u32 {
        (self.rows * self.columns).div_ceil(Matrix::LEAST_SHARERS) * self.element.size()
    }

    /// What each row in memory must start at a multiple of, or each column if those are what lies together.
    pub fn alignment(self, is_column_major: bool) -> u32 {
        let line = if is_column_major { self.rows } else { self.columns } * self.element.size();
        Matrix::MAX_ALIGNMENT.min(1 << line.trailing_zeros())
    }

    /// Whether the two differ in their elements at most.
    pub fn is_shaped_like(self, other: Matrix) -> bool {
        Matrix { element: self.element, ..other } == self
    }

    /// Whether it can take the product of these two. If not, the end of a sentence that says why.
    pub fn accumulates(self, left: Matrix, right: Matrix) -> Result<(), &'static str> {
        let fits = |factor: Matrix| {
            factor.element.kind() == self.element.kind() && factor.element.bits() <= self.element.bits()
        };
        if [left.role, right.role, self.role] != Role::ALL {
            Err("takes an A, a B and an accumulator, in that order")
        } else if (left.rows, left.columns, right.columns) != (self.rows, right.rows, self.columns) {
            Err("takes matrices of M by K, K by N and M by N elements")
        } else if !fits(left) || !fits(right) {
            Err("takes all integers or all floats, and no factor that is wider than the accumulator")
        } else {
            Ok(())
        }
    }

    /// What `matrix.combine` does to each element, for the `operation` of this name.
    pub fn operation(self, name: &str) -> Option<OpKind> {
        let [float, signed, unsigned] = match name {
            "add" => [arith::ADDF, arith::ADDI, arith::ADDI],
            "sub" => [arith::SUBF, arith::SUBI, arith::SUBI],
            "mul" => [arith::MULF, arith::MULI, arith::MULI],
            "div" => [arith::DIVF, arith::DIVSI, arith::DIVUI],
            _ => return None,
        };
        Some(if self.element.is_float() {
            float
        } else if self.is_signed() {
            signed
        } else {
            unsigned
        })
    }

    /// What turns one of its elements into a `to`, unless the bits stay as they are.
    pub fn conversion(self, to: Type) -> Option<OpKind> {
        let (from, is_signed) = (self.scalar(), self.is_signed());
        Some(match (from.is_float(), to.is_float()) {
            _ if from == to.signless() => return None,
            (true, true) => arith::CONVERTF,
            (true, false) if to.sign() == Sign::Signed => arith::FPTOSI,
            (true, false) => arith::FPTOUI,
            (false, true) if is_signed => arith::SITOFP,
            (false, true) => arith::UITOFP,
            _ if from.bits() > to.bits() => arith::TRUNCI,
            _ if is_signed => arith::EXTSI,
            _ => arith::EXTUI,
        })
    }

    /// The type of its elements, as OpenCL C spells it.
    pub fn element_name(self) -> String {
        cl::number_type(self.element).and_then(|number| number.name()).unwrap_or_default()
    }

    /// Whether it is one of the three matrices of `product`.
    pub fn takes_part_in(self, product: &MatrixProduct) -> bool {
        let (rows, columns, element) = match self.role {
            Role::A => (product.m, product.k, &product.a),
            Role::B => (product.k, product.n, &product.b),
            Role::Accumulator => (product.m, product.n, &product.c),
        };
        (rows, columns) == (self.rows, self.columns) && *element == self.element_name()
    }
}

impl From<Matrix> for Attr {
    fn from(Matrix { element, rows, columns, role }: Matrix) -> Attr {
        Attr::from_iter([Attr::from(element), rows.into(), columns.into(), role.name().into()])
    }
}

/// What a `matrix.multiply_add` asks of a device. `None` for any other operation.
pub fn product_of(body: &Body, op: Op) -> Option<MatrixProduct> {
    let [sum, left, right, _] = super::fragments(body, op)[..] else { return None };
    let (sizes, saturates) =
        ([sum.matrix.rows, sum.matrix.columns, left.matrix.columns], body.attrs(op).has(keys::SATURATES));
    Some(MatrixProduct::new(sizes, [left, right, sum].map(|part| part.matrix.element_name()), saturates))
}
