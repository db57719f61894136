//! The operations on 64-bit integers that take a few operations on their words.
//!
//! ```text
//! %same = arith.eq %a, %b    =>    %same = <%a.low is %b.low, and %a.high is %b.high>
//! %x = arith.xori %a, %b     =>    %x.low = arith.xori %a.low, %b.low
//!                                  %x.high = arith.xori %a.high, %b.high
//! ```

use super::{Pair, join, split};
use aclspv_dialects::arith::*;
use aclspv_ir::{Builder, OpKind, Type, Value};

/// The result, which has the type `ty`. `None` for an operation that is not one of these.
pub fn lower(b: &mut Builder, kind: OpKind, operands: &[Value], ty: Type) -> Option<Value> {
    let words = match (kind, operands) {
        (TRUNCI, &[value]) => {
            let [low, _] = split(b, value);
            return Some(resize(b, low, ty, false));
        }
        (EXTUI, &[value]) => [resize(b, value, Type::I32, false), b.constant(Type::I32, 0)],
        (EXTSI, &[value]) => {
            let low = resize(b, value, Type::I32, true);
            [low, b.apply_with(SHRSI, low, 31)]
        }
        (SELECT, &[condition, then, otherwise]) => {
            let (then, otherwise) = (split(b, then), split(b, otherwise));
            select(b, condition, then, otherwise)
        }
        (_, &[left, right]) => {
            let (left, right) = (split(b, left), split(b, right));
            if ty.is_bool() {
                return compare(b, kind, left, right);
            }
            combine(b, kind, left, right)?
        }
        _ => return None,
    };
    Some(join(b, words))
}

fn each(b: &mut Builder, kind: OpKind, left: Pair, right: Pair) -> Pair {
    [0, 1].map(|word| b.apply(kind, &[left[word], right[word]]))
}

fn select(b: &mut Builder, condition: Value, then: Pair, otherwise: Pair) -> Pair {
    [0, 1].map(|word| b.apply(SELECT, &[condition, then[word], otherwise[word]]))
}

fn is_zero(b: &Builder, word: Value) -> bool {
    b.body.as_constant(word) == Some(0)
}

/// 1 if the first word is below the second, else 0.
fn borrow(b: &mut Builder, left: Value, right: Value) -> Value {
    if is_zero(b, right) {
        return right;
    }
    let is_below = b.apply(ULT, &[left, right]);
    resize(b, is_below, Type::I32, false)
}

fn compare(b: &mut Builder, kind: OpKind, left: Pair, right: Pair) -> Option<Value> {
    let (on_low, on_high) = match kind {
        EQ | NE => {
            let words = each(b, kind, left, right);
            return Some(b.apply(if kind == EQ { ANDI } else { ORI }, &words));
        }
        ULT | ULE => (kind, ULT),
        SLT => (ULT, SLT),
        SLE => (ULE, SLT),
        _ => return None,
    };
    let highs = [left[1], right[1]];
    let choices = [b.apply(EQ, &highs), b.apply(on_low, &[left[0], right[0]]), b.apply(on_high, &highs)];
    Some(b.apply(SELECT, &choices))
}

fn combine(b: &mut Builder, kind: OpKind, left: Pair, right: Pair) -> Option<Pair> {
    Some(match kind {
        ANDI | ORI | XORI => each(b, kind, left, right),
        ADDI | SUBI => {
            let [low, high] = each(b, kind, left, right);
            let carry = borrow(b, if kind == ADDI { low } else { left[0] }, right[0]);
            [low, b.apply(kind, &[high, carry])]
        }
        MULI => {
            let lows = [left[0], right[0]];
            let mut high = high_product(b, lows);
            for factors in [[left[0], right[1]], [left[1], right[0]]] {
                let product = b.apply(MULI, &factors);
                high = b.apply(ADDI, &[high, product]);
            }
            [b.apply(MULI, &lows), high]
        }
        MINSI | MINUI | MAXSI | MAXUI => {
            let is_less = compare(b, if matches!(kind, MINSI | MAXSI) { SLT } else { ULT }, left, right)?;
            let (then, otherwise) = if matches!(kind, MINSI | MINUI) { (left, right) } else { (right, left) };
            select(b, is_less, then, otherwise)
        }
        SHLI | SHRUI | SHRSI => shift(b, kind, left, right[0]),
        _ => return None,
    })
}

fn high_product(b: &mut Builder, factors: [Value; 2]) -> Value {
    let is_trivial = factors.iter().any(|&factor| b.body.as_constant(factor).is_some_and(|bits| bits <= 1));
    if is_trivial { b.constant(Type::I32, 0) } else { b.apply(MULHUI, &factors) }
}

/// Bits move out of the `source` word and into the `sink`. A word's own shifts take their count modulo 32.
fn shift(b: &mut Builder, kind: OpKind, [low, high]: Pair, count: Value) -> Pair {
    let ([source, sink], forwards, backwards) =
        if kind == SHLI { ([low, high], SHLI, SHRUI) } else { ([high, low], SHRUI, SHLI) };
    let within_word = b.apply_with(ANDI, count, 31);
    let crossing = match b.body.as_constant(within_word) {
        Some(0) => within_word,
        Some(bits) => b.apply_with(backwards, source, 32 - bits),
        // In two steps, since one of 32 bits would move nothing.
        None => {
            let steps = [b.apply_with(backwards, source, 1), b.apply_with(XORI, within_word, 31)];
            b.apply(backwards, &steps)
        }
    };
    let (moved, staying) = (b.apply(kind, &[source, within_word]), b.apply(forwards, &[sink, within_word]));
    let near = [moved, b.apply(ORI, &[staying, crossing])];
    let far = [if kind == SHRSI { b.apply_with(SHRSI, source, 31) } else { b.constant(Type::I32, 0) }, moved];
    let whole_word = b.apply_with(ANDI, count, 32);
    let is_near = b.apply_with(EQ, whole_word, 0);
    let [source, sink] = select(b, is_near, near, far);
    if kind == SHLI { [source, sink] } else { [sink, source] }
}

/// The value, or its negation where `is_negative`.
pub fn negate_if(b: &mut Builder, is_negative: Value, value: Value) -> Value {
    let zero = b.constant(b.ty(value), 0);
    let negated = b.apply(SUBI, &[zero, value]);
    b.apply(SELECT, &[is_negative, negated, value])
}

/// Whether a signed value is negative, and its magnitude.
pub fn sign_and_magnitude(b: &mut Builder, value: Value) -> (Value, Value) {
    let [_, high] = split(b, value);
    let is_negative = b.apply_with(SLT, high, 0);
    (is_negative, negate_if(b, is_negative, value))
}
