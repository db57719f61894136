//! The operators on 64-bit integers where they are emulated, against 128-bit arithmetic.

use crate::probe::{INTEGERS, Number, backends, evaluate};
use crate::support::random::Random;

type Reference = fn(i128, i128) -> i128;

/// `z` is never 0 or -1.
const OPERATORS: &[(&str, Reference)] = &[
    ("x + y", |x, y| x + y),
    ("x - y", |x, y| x - y),
    ("x * y", i128::wrapping_mul),
    ("x ^ ~y", |x, y| x ^ !y),
    ("x << y", |x, y| x << (y & 63)),
    ("x >> y", |x, y| x >> (y & 63)),
    ("(x << 7) + (x << 32) + (x << 45)", |x, _| (x << 7) + (x << 32) + (x << 45)),
    ("(x >> 7) ^ (x >> 32) ^ (x >> 45)", |x, _| (x >> 7) ^ (x >> 32) ^ (x >> 45)),
    ("(x < y) + 2 * (x <= y) + 4 * (x == y)", |x, y| {
        i128::from(x < y) + 2 * i128::from(x <= y) + 4 * i128::from(x == y)
    }),
    ("x / 16 + x % 8 + x / 1000000007", |x, _| x / 16 + x % 8 + x / 1_000_000_007),
    ("(T)(char)x + (ushort)y", |x, y| i128::from(x as i8) + i128::from(y as u16)),
    ("x / z", |x, y| x / divisor(y)),
    ("x % z", |x, y| x % divisor(y)),
];

fn divisor(y: i128) -> i128 {
    if y == 0 || y == -1 { 3 } else { y }
}

/// Often a multiple of `y`, or beside one, where an estimated quotient is most easily wrong.
fn dividend(ty: Number, y: u64, random: &mut Random) -> u64 {
    let (any, y) = (ty.random_integer(random), divisor(ty.integer(y)));
    [any, ty.wrap(ty.integer(any) / y * y - i128::from(random.below(2)))][random.below(2) as usize]
}

#[test]
fn operators_are_exact_in_words() {
    for &ty in &INTEGERS[6..] {
        let mut random = Random(64);
        let input = |_| {
            let y = ty.random_integer(&mut random);
            [dividend(ty, y, &mut random), y, ty.wrap(divisor(ty.integer(y)))]
        };
        let inputs: Vec<_> = (0..4096).map(input).collect();
        let expressions: Vec<_> = OPERATORS.iter().map(|&(text, _)| (ty, text.to_owned())).collect();
        for backend in backends() {
            for (&[x, y, _], results) in
                inputs.iter().zip(evaluate(&backend, "--disable int64", ty, &expressions, &inputs))
            {
                let (x, y) = (ty.integer(x), ty.integer(y));
                for ((text, reference), got) in OPERATORS.iter().zip(results) {
                    assert_eq!(got, ty.wrap(reference(x, y)), "{} {text} of {x} and {y} on {backend:?}", ty.name);
                }
            }
        }
    }
}
