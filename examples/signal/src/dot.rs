//! One instruction of SPIR-V, with its meaning for the interpreter.

use aclspv_plugin::*;

const WORD: Class = Class::Exactly(Type::I32);

ops! {
    /// Dot products of packed bytes.
    dialect dot;

    /// Adds the products of four signed taps with four unsigned samples to a sum, which saturates.
    ACCUMULATE "accumulate" = OpDef::new()
        .with(Traits::PURE.or(Traits::ELEMENTWISE))
        .takes(&[WORD, WORD, WORD])
        .gives(&[WORD])
        .eval(|_, _| Some(meaning::ternary(accumulate)))
        .instruction(
            "SUDotAccSat, literal=0, capability=DotProduct, capability=DotProductInput4x8BitPacked, \
             extension=SPV_KHR_integer_dot_product, feature=shaderIntegerDotProduct",
        );
}

fn accumulate(taps: u32, samples: u32, sum: i32) -> i32 {
    let pairs = taps.to_le_bytes().into_iter().zip(samples.to_le_bytes());
    sum.saturating_add(pairs.map(|(tap, sample)| i32::from(tap as i8) * i32::from(sample)).sum())
}
