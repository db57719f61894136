//! The functions and operators of matrices. A template has too few widths for them, so their text is written here,
//! with every loop unrolled. The parameters are `a` and `b`, and `a[1][2]` is row 2 of column 1.

use super::{Origin, Overload, overload, text};
use crate::program::BinaryOp;
use crate::types::{ColumnMatrix, Type, Types};

/// The functions that users call, with their prototypes.
pub const FUNCTIONS: [(&str, &str); 5] = [
    ("aclspv_determinant", "T aclspv_determinant(Tnxn a)"),
    ("aclspv_inverse", "Tnxn aclspv_inverse(Tnxn a)"),
    ("aclspv_multiply_elements", "Tnxm aclspv_multiply_elements(Tnxm a, Tnxm b)"),
    ("aclspv_outer_product", "Tnxm aclspv_outer_product(Tm column, Tn row)"),
    ("aclspv_transpose", "Tmxn aclspv_transpose(Tnxm a)"),
];
const ADD: &str = "matrix_add";
const SUBTRACT: &str = "matrix_subtract";
const MULTIPLY: &str = "matrix_multiply";
const DIVIDE: &str = "matrix_divide";
/// Before the name of the type that it gives.
const CONVERT: &str = "matrix_to_";

#[derive(Clone, Copy)]
pub enum Gives {
    Matrix(ColumnMatrix),
    Plain(Type),
}

/// One instance of a function.
pub struct Formula {
    params: Vec<Type>,
    pub gives: Gives,
    statements: String,
}

pub fn operator(op: BinaryOp) -> Option<&'static str> {
    use BinaryOp::*;
    let names = [(Add, ADD), (Subtract, SUBTRACT), (Multiply, MULTIPLY), (Divide, DIVIDE)];
    names.into_iter().find(|known| known.0 == op).map(|known| known.1)
}

/// The function that makes this matrix from a number or another matrix.
pub fn conversion(to: ColumnMatrix) -> String {
    format!("{CONVERT}{to}")
}

/// `None` if `name` is no function of matrices. Otherwise its instance for these arguments, or the message for the call.
pub fn formula(name: &str, args: &[Type], types: &Types) -> Option<Result<Formula, String>> {
    let prototype = FUNCTIONS.iter().find(|known| known.0 == name).map(|known| known.1);
    if prototype.is_none() && !name.starts_with("matrix_") {
        return None;
    }
    let element = args.iter().find_map(|&arg| types.as_column_matrix(arg)).map(|matrix| matrix.element);
    let params =
        args.iter().map(|&arg| if let (Type::Scalar(_), Some(to)) = (arg, element) { Type::Scalar(to) } else { arg });
    let operands =
        Vec::from_iter(params.clone().map(|ty| types.as_column_matrix(ty).map_or(Gives::Plain(ty), Gives::Matrix)));
    let found =
        body(name, &operands).map(|(gives, statements)| Formula { params: params.collect(), gives, statements });
    let given = || overload::spell_all(args, types);
    Some(found.ok_or_else(|| {
        format!("no overload of '{name}' takes ({}); there is {}", given(), prototype.unwrap_or("none"))
    }))
}

impl Formula {
    pub fn into_overload(self, name: &str, result: Type, types: &Types) -> Overload {
        let (symbol, origin) = (overload::symbol(name, &self.params, types), Origin::Written(self.statements));
        Overload { symbol, params: self.params, result, warning: None, origin, fixed: Vec::new() }
    }
}

pub fn function(overload: &Overload, statements: &str, types: &Types) -> String {
    format!("{}{{ {statements} }}", text::head(overload, ["a", "b"].into_iter(), types))
}

fn joined(count: u8, separator: &str, each: impl Fn(u8) -> String) -> String {
    Vec::from_iter((0..count).map(each)).join(separator)
}

fn by_columns(matrix: ColumnMatrix, column: impl Fn(u8) -> String) -> (Gives, String) {
    (Gives::Matrix(matrix), format!("return ({matrix})({});", joined(matrix.columns, ", ", column)))
}

/// `element` takes a column and a row.
fn by_elements(matrix: ColumnMatrix, element: impl Fn(u8, u8) -> String) -> (Gives, String) {
    by_columns(matrix, |column| joined(matrix.rows, ", ", |row| element(column, row)))
}

fn body(name: &str, operands: &[Gives]) -> Option<(Gives, String)> {
    use Gives::{Matrix as Mat, Plain};
    let sign = [(ADD, "+"), (SUBTRACT, "-"), (MULTIPLY, "*"), (DIVIDE, "/")].into_iter().find(|known| known.0 == name);
    Some(match (name, operands) {
        (MULTIPLY, &[Mat(a), Mat(b)]) if (a.element, a.columns) == (b.element, b.rows) => {
            by_columns(ColumnMatrix { columns: b.columns, ..a }, |column| format!("a * b[{column}]"))
        }
        (MULTIPLY, &[Mat(a), Plain(b)]) if b == Type::Vector(a.element, a.columns) => {
            (Plain(a.column()), format!("return {};", joined(a.columns, " + ", |at| format!("a[{at}] * b[{at}]"))))
        }
        (MULTIPLY, &[Plain(a), Mat(b)]) if a == b.column() => {
            let lanes = joined(b.columns, ", ", |column| format!("dot(a, b[{column}])"));
            (Plain(Type::Vector(b.element, b.columns)), format!("return ({}{})({lanes});", b.element.name(), b.columns))
        }
        (ADD | SUBTRACT | "aclspv_multiply_elements", &[Mat(a), Mat(b)]) if a == b => {
            by_columns(a, |column| format!("a[{column}] {} b[{column}]", sign.map_or("*", |sign| sign.1)))
        }
        (_, &[Mat(a), Plain(Type::Scalar(_))]) if let Some((_, sign)) = sign => {
            by_columns(a, |column| format!("a[{column}] {sign} b"))
        }
        (_, &[Plain(Type::Scalar(_)), Mat(b)]) if let Some((_, sign)) = sign => {
            by_columns(b, |column| format!("a {sign} b[{column}]"))
        }
        (
            "aclspv_outer_product",
            &[Plain(Type::Vector(element, rows @ ..=4)), Plain(Type::Vector(other, columns @ ..=4))],
        ) if element == other && element.is_float() => {
            by_columns(ColumnMatrix { element, columns, rows }, |column| format!("a * b[{column}]"))
        }
        ("aclspv_transpose", &[Mat(a)]) => {
            by_elements(ColumnMatrix { columns: a.rows, rows: a.columns, ..a }, |column, row| {
                format!("a[{row}][{column}]")
            })
        }
        ("aclspv_determinant", &[Mat(a)]) if a.columns == a.rows => {
            let all = Vec::from_iter(0..a.rows);
            (Plain(Type::Scalar(a.element)), format!("return {};", determinant(&all, &all)))
        }
        ("aclspv_inverse", &[Mat(a)]) if a.columns == a.rows => {
            let without = |left_out| Vec::from_iter((0..a.rows).filter(|&index| index != left_out));
            let (gives, cofactors) = by_elements(a, |column, row| {
                let sign = if (column + row) % 2 == 0 { "" } else { "-" };
                format!("{sign}{} * scale", determinant(&without(row), &without(column)))
            });
            (gives, format!("{} scale = 1 / aclspv_determinant(a); {cofactors}", a.element.name()))
        }
        // What a smaller matrix lacks comes from the identity.
        (_, &[from]) if let Some(to) = name.strip_prefix(CONVERT).and_then(ColumnMatrix::named) => {
            by_elements(to, |column, row| match from {
                Mat(from) if column < from.columns && row < from.rows => format!("a[{column}][{row}]"),
                Plain(_) if column == row => "a".into(),
                _ => u8::from(column == row).to_string(),
            })
        }
        _ => return None,
    })
}

/// That of the part of `a` in these columns and rows, developed along the first column.
fn determinant(columns: &[u8], rows: &[u8]) -> String {
    let mut sum = String::new();
    for (index, &row) in rows.iter().enumerate() {
        sum += if index == 0 { "" } else { [" + ", " - "][index % 2] };
        sum += &format!("a[{}][{row}]", columns[0]);
        if rows.len() > 1 {
            let others = Vec::from_iter(rows.iter().copied().filter(|&other| other != row));
            sum += &format!(" * {}", determinant(&columns[1..], &others));
        }
    }
    format!("({sum})")
}
