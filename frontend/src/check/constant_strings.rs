//! The `__builtin_` functions of string literals, which give constants.

use super::fold::float_bits;
use super::{Checked, Checker};
use crate::program::Expr;
use crate::syntax::tree::{self, ExprKind};
use crate::types::{Scalar, Type};
use aclspv_common::Loc;

fn until_terminator(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

impl Checker<'_> {
    /// With its terminator.
    fn literal_bytes(&mut self, expr: &tree::Expr) -> Checked<Vec<u8>> {
        match &expr.without_parentheses().kind {
            ExprKind::String(tokens) => Ok([self.string_bytes(tokens)?, vec![0]].concat()),
            _ => self.fail("unsupported", expr.loc, "this built-in function takes only string literals"),
        }
    }

    pub(super) fn string_length(&mut self, text: &tree::Expr, loc: Loc) -> Checked<Expr> {
        let length = until_terminator(&self.literal_bytes(text)?).len();
        Ok(Expr::constant(self.size_t(), length as u64, loc))
    }

    /// Gives -1, 0 or 1. As `memcmp`, it goes on past a zero byte.
    pub(super) fn compare_strings(
        &mut self,
        [left, right]: [&tree::Expr; 2],
        count: Option<&tree::Expr>,
        ends_at_zero: bool,
        loc: Loc,
    ) -> Checked<Expr> {
        let sides = [self.literal_bytes(left)?, self.literal_bytes(right)?];
        let count = count.map(|count| self.integer_constant(count)).transpose()?;
        let count = count.and_then(|count| usize::try_from(count).ok()).unwrap_or(usize::MAX);
        if !ends_at_zero && sides.iter().any(|bytes| bytes.len() < count) {
            return self.fail("invalid-operands", loc, "this compares more bytes than a string has");
        }
        let [left, right] = sides.each_ref().map(|bytes| {
            let compared = &bytes[..count.min(bytes.len())];
            if ends_at_zero { until_terminator(compared) } else { compared }
        });
        Ok(Expr::constant(Type::INT, left.cmp(right) as i64 as u64, loc))
    }

    /// A NaN whose low bits are the number in the string.
    pub(super) fn nan(&mut self, ty: Scalar, is_signalling: bool, payload: &tree::Expr, loc: Loc) -> Checked<Expr> {
        let text = String::from_utf8_lossy(until_terminator(&self.literal_bytes(payload)?)).to_lowercase();
        let number = match text.strip_prefix("0x") {
            _ if text.is_empty() => Ok(0),
            Some(digits) => u64::from_str_radix(digits, 16),
            None => u64::from_str_radix(&text, if text.starts_with('0') { 8 } else { 10 }),
        };
        let Ok(number) = number else {
            return self.fail("invalid-operands", payload.loc, "the payload of a NaN must be a number");
        };
        let exponent = float_bits(ty, f64::INFINITY);
        let quiet_bit = 1 << (exponent.trailing_zeros() - 1);
        let mantissa = match number & (quiet_bit - 1) {
            0 if is_signalling => quiet_bit >> 1,
            payload if is_signalling => payload,
            payload => quiet_bit | payload,
        };
        Ok(Expr::constant(Type::Scalar(ty), exponent | mantissa, loc))
    }
}
