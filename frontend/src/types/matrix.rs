//! The type of a cooperative matrix. It is an aggregate: each work-item has its fragment as an object.

use super::Scalar;
use aclspv_dialects::matrix::{self, Role};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub element: Scalar,
    pub rows: u8,
    pub columns: u8,
    pub role: Role,
}

/// The names of the roles, in the order of [`Role::ALL`].
pub const ROLE_NAMES: [&str; 3] = ["ACLSPV_COOP_MAT_A", "ACLSPV_COOP_MAT_B", "ACLSPV_COOP_MAT_ACCUMULATOR"];

impl Matrix {
    /// What a load gives, until what it is assigned to gives it a shape.
    pub fn unshaped(element: Scalar) -> Matrix {
        Matrix { element, rows: 0, columns: 0, role: Role::Accumulator }
    }

    pub fn is_shaped(self) -> bool {
        self.rows > 0
    }

    pub fn in_ir(self) -> matrix::Matrix {
        let Matrix { element, rows, columns, role } = self;
        matrix::Matrix { element: crate::emit::ir_scalar(element), rows: rows.into(), columns: columns.into(), role }
    }
}

impl std::fmt::Display for Matrix {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Matrix { element, rows, columns, role } = *self;
        write!(out, "{} matrix", element.name())?;
        if self.is_shaped() { write!(out, "({rows}x{columns}, {})", role.name()) } else { Ok(()) }
    }
}
