//! What matrix units compute. A profile lists the products that a device has, and a record those that a module uses.

use serde::{Deserialize, Serialize};
use std::fmt;

/// `c + a * b`, where `a` has `m` rows and `k` columns, and `b` has `k` rows and `n` columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MatrixProduct {
    /// The rows of `a` and `c`.
    pub m: u32,
    /// The columns of `b` and `c`.
    pub n: u32,
    /// The columns of `a`, and the rows of `b`.
    pub k: u32,
    /// The type of the left factor's elements, as OpenCL C spells it.
    pub a: String,
    /// That of the right factor's.
    pub b: String,
    /// That of the accumulator's, and of the result's.
    pub c: String,
    /// Whether the addition of integers saturates.
    #[serde(default)]
    pub saturates: bool,
}

impl MatrixProduct {
    #[doc(hidden)]
    pub fn new([m, n, k]: [u32; 3], [a, b, c]: [String; 3], saturates: bool) -> MatrixProduct {
        MatrixProduct { m, n, k, a, b, c, saturates }
    }
}

impl fmt::Display for MatrixProduct {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let MatrixProduct { m, n, k, a, b, c, saturates } = self;
        write!(out, "{a} {m}x{k} times {b} {k}x{n} into {c}{}", if *saturates { ", saturating" } else { "" })
    }
}
