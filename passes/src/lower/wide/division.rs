//! 64-bit division from 32-bit divisions. It is long, so a module has it once, as a function.
//! It has no loop: the quotient is estimated from the divisor's leading bits and then corrected, as in Knuth's algorithm D.
//!
//! ```text
//! %q = arith.divui %a, %b : i64    =>    %q = func.call @aclspv.divide_ulong(%a, %b)
//! ```

use super::arithmetic::{negate_if, sign_and_magnitude};
use super::{join, split};
use aclspv_common::Loc;
use aclspv_dialects::arith::*;
use aclspv_dialects::{func, scf};
use aclspv_ir::{Body, Builder, Context, Item, OpKind, Type, Value};

/// The unsigned division. No C function can have this name.
pub const FUNCTION: &str = "aclspv.divide_ulong";

/// For any of the four operations that divide.
pub fn lower(b: &mut Builder, kind: OpKind, operands: &[Value]) -> Value {
    let (dividend, divisor) = (operands[0], operands[1]);
    let quotient = if matches!(kind, DIVUI | REMUI) {
        unsigned_quotient(b, dividend, divisor)
    } else {
        let [(is_dividend_negative, dividend), (is_divisor_negative, divisor)] =
            [dividend, divisor].map(|value| sign_and_magnitude(b, value));
        let magnitude = unsigned_quotient(b, dividend, divisor);
        let is_negative = b.apply(XORI, &[is_dividend_negative, is_divisor_negative]);
        negate_if(b, is_negative, magnitude)
    };
    if matches!(kind, DIVUI | DIVSI) { quotient } else { remainder(b, dividend, divisor, quotient) }
}

fn unsigned_quotient(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    if let Some(power) = b.body.as_constant(divisor).filter(|bits| bits.is_power_of_two()) {
        return b.apply_with(SHRUI, dividend, power.ilog2().into());
    }
    let call = func::call(b, FUNCTION.into(), &[dividend, divisor], &[Type::I64]);
    b.body.result(call)
}

fn remainder(b: &mut Builder, dividend: Value, divisor: Value, quotient: Value) -> Value {
    let whole = b.apply(MULI, &[quotient, divisor]);
    b.apply(SUBI, &[dividend, whole])
}

/// The function, still in 64-bit operations.
pub fn define(cx: &mut Context, loc: Loc) -> Item {
    let mut body = Body::with_params(&[Type::I64; 2]);
    let (entry, dividend, divisor) = (body.entry(), body.params()[0], body.params()[1]);
    body.set_name(dividend, "dividend".into());
    body.set_name(divisor, "divisor".into());
    let b = &mut Builder::at_end(cx, &mut body, entry, loc);
    let ([low, high], [divisor_low, divisor_high]) = (split(b, dividend), split(b, divisor));
    let is_short = b.apply_with(EQ, divisor_high, 0);
    let by_word = |b: &mut Builder| {
        let high_quotient = b.apply(DIVUI, &[high, divisor_low]);
        let rest = remainder(b, high, divisor_low, high_quotient);
        let (rest, zeros) = (join(b, [low, rest]), b.apply(CLZ, &[divisor_low]));
        let count = b.convert(EXTUI, zeros, Type::I64);
        let (rest, normal) = (b.apply(SHLI, &[rest, count]), b.apply(SHLI, &[divisor_low, zeros]));
        let low_quotient = word_quotient(b, rest, normal);
        [join(b, [low_quotient, high_quotient])].into_iter().collect()
    };
    let quotient = scf::if_else(b, is_short, by_word, |b| [by_long(b, dividend, divisor)].into_iter().collect());
    b.jump(func::RETURN, &quotient, &[]);
    Item::new(cx.def(func::FUNC), FUNCTION, loc, vec![Type::I64]).with_body(body)
}

/// For a divisor of more than 32 bits. Its leading word gives a quotient that is right or one too great.
fn by_long(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let [_, high] = split(b, divisor);
    let zeros = b.apply(CLZ, &[high]);
    let count = b.convert(EXTUI, zeros, Type::I64);
    let normal = b.apply(SHLI, &[divisor, count]);
    let ([_, leading], half) = (split(b, normal), b.apply_with(SHRUI, dividend, 1));
    let scaled = [word_quotient(b, half, leading), b.apply_with(XORI, zeros, 31)];
    let estimate = b.apply(SHRUI, &scaled);

    // One less cannot overflow when it is multiplied back.
    let estimate = b.apply_with(MAXUI, estimate, 1);
    let least = b.apply_with(SUBI, estimate, 1);
    let [least, estimate] = [least, estimate].map(|word| b.convert(EXTUI, word, Type::I64));
    let rest = remainder(b, dividend, divisor, least);
    let is_enough = b.apply(ULT, &[rest, divisor]);
    b.apply(SELECT, &[is_enough, least, estimate])
}

/// Divides by a word whose top bit is set, where the quotient fits in a word. It takes two digits of 16 bits.
fn word_quotient(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let halves = |b: &mut Builder, word| [b.apply_with(SHRUI, word, 16), b.apply_with(ANDI, word, 0xffff)];
    let append = |b: &mut Builder, word, digit| {
        let raised = b.apply_with(SHLI, word, 16);
        b.apply(ORI, &[raised, digit])
    };
    let ([low, mut rest], [upper, lower]) = (split(b, dividend), halves(b, divisor));
    let mut quotient = b.constant(Type::I32, 0);
    for next in halves(b, low) {
        let mut digit = b.apply(DIVUI, &[rest, upper]);
        rest = remainder(b, rest, upper, digit);
        rest = append(b, rest, next);
        let owed = b.apply(MULI, &[digit, lower]);
        // The digit is at most two too great. A rest that has overflowed is enough.
        let mut is_short = b.apply(ULT, &[rest, owed]);
        for _ in 0..2 {
            let (fewer, more) = (b.apply_with(SUBI, digit, 1), b.apply(ADDI, &[rest, divisor]));
            digit = b.apply(SELECT, &[is_short, fewer, digit]);
            rest = b.apply(SELECT, &[is_short, more, rest]);
            for condition in [b.apply(ULE, &[divisor, more]), b.apply(ULT, &[more, owed])] {
                is_short = b.apply(ANDI, &[is_short, condition]);
            }
        }
        rest = b.apply(SUBI, &[rest, owed]);
        quotient = append(b, quotient, digit);
    }
    quotient
}
