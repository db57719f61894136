//! Matrices, such as `float4x3`: four columns of three rows. Each is a struct of its columns, made at its first use.

use super::{MemberRequest, Scalar, Type, Types};
use crate::preprocess::Symbol;
use aclspv_common::Loc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ColumnMatrix {
    pub element: Scalar,
    pub columns: u8,
    pub rows: u8,
}

impl ColumnMatrix {
    pub fn named(name: &str) -> Option<ColumnMatrix> {
        let &[.., columns @ b'2'..=b'4', b'x', rows @ b'2'..=b'4'] = name.as_bytes() else { return None };
        let element = Scalar::named(&name[..name.len() - 3]).filter(|element| element.is_float())?;
        Some(ColumnMatrix { element, columns: columns - b'0', rows: rows - b'0' })
    }

    pub fn column(self) -> Type {
        Type::Vector(self.element, self.rows)
    }
}

impl std::fmt::Display for ColumnMatrix {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}x{}", self.element.name(), self.columns, self.rows)
    }
}

impl Types {
    pub fn as_column_matrix(&self, ty: Type) -> Option<ColumnMatrix> {
        self.matrices.iter().find(|known| Type::Record(known.1) == ty).map(|known| known.0)
    }

    /// `name_of` gives the symbol of a column's name.
    pub fn column_matrix(&mut self, matrix: ColumnMatrix, mut name_of: impl FnMut(&str) -> Symbol) -> Type {
        if let Some(&(_, id)) = self.matrices.iter().find(|known| known.0 == matrix) {
            return Type::Record(id);
        }
        let (ty, loc) = (matrix.column().into(), Loc::UNKNOWN);
        let column = |index| {
            let (name, align) = (Some(name_of(&format!("c{index}"))), self.align_of(ty));
            MemberRequest {
                name,
                loc,
                ty,
                alias: None,
                align,
                is_packed: false,
                width: None,
                placement: Default::default(),
            }
        };
        let (members, layout) = self.lay_out((0..matrix.columns).map(column).collect(), false, 1);
        let id = self.add_record(false, Some(matrix.to_string()), loc);
        self.complete(id, members, layout);
        self.matrices.push((matrix, id));
        Type::Record(id)
    }
}
