//! Changes an input a token at a time, so that many mutants get past the first checks of their reader.

use fastrand::Rng;
use std::ops::Range;

/// Mutants are cut off here.
const MAX_SIZE: usize = 1 << 16;

const EDGE_NUMBERS: &str = "0 1 -1 2 3 7 8 16 31 32 33 64 255 256 65536 2147483647 2147483648 -2147483648 4294967295 \
    4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 18446744073709551616 0x 1e999 0.5";
const EDGE_TEXT: [&str; 12] = ["\0", "\\\n", "\r", "\n", "é", "\u{feff}", "\u{1f600}", "\"", "'", "/*", "\\", "#"];

#[derive(Clone, Copy, PartialEq)]
pub enum Unit {
    /// Names, numbers and single other bytes.
    Text,
    /// Four bytes.
    Word,
}

fn is_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn tokens(input: &[u8], unit: Unit) -> Vec<&[u8]> {
    match unit {
        Unit::Text => input.chunk_by(|&left, &right| is_name(left) && is_name(right)).collect(),
        Unit::Word => input.chunks(4).collect(),
    }
}

/// `input` with a few changes, some of them taken from `donor`.
pub fn mutate(random: &mut Rng, input: &[u8], donor: &[u8], unit: Unit) -> Vec<u8> {
    let mut mutant = input.to_vec();
    for _ in 0..[1, 1, 1, 2, 3, 6][random.usize(..6)] {
        let (mut own, foreign) = (tokens(&mutant, unit), tokens(donor, unit));
        let (range, replacement) = change(random, &own, &foreign, unit);
        own.splice(range, [&replacement[..]]);
        mutant = own.concat();
        mutant.truncate(MAX_SIZE);
    }
    mutant
}

/// Which tokens to replace, and by what.
fn change(random: &mut Rng, own: &[&[u8]], foreign: &[&[u8]], unit: Unit) -> (Range<usize>, Vec<u8>) {
    let (here, there) = (run(random, own), run(random, foreign));
    let first_where =
        |wanted: fn(u8) -> bool| (here.start..own.len()).find(|&at| wanted(own[at][0])).unwrap_or(here.start);
    let one = |at: usize| at..own.len().min(at + 1);
    match (random.u8(..16), unit) {
        (0, _) => (here, Vec::new()),
        (1, _) => (here.clone(), own[here].concat().repeat([2, 2, 40, 600][random.usize(..4)])),
        (2, _) => (here, foreign[there].concat()),
        (3, _) => (here.start..own.len(), Vec::new()),
        (4, Unit::Text) => (here.start..here.start, random.choice(EDGE_TEXT).unwrap().into()),
        (5, Unit::Text) => (one(here.start), vec![random.u8(..)]),
        (6 | 7, Unit::Text) => {
            let number = random.choice(EDGE_NUMBERS.split_whitespace().collect::<Vec<_>>()).unwrap();
            (one(first_where(|byte| byte.is_ascii_digit())), number.into())
        }
        (8, Unit::Text) => (line(own, here.start), Vec::new()),
        (9 | 10, Unit::Text) => {
            let start = line(own, here.start).start;
            (start..start, own[line(own, random.usize(..=own.len()))].concat())
        }
        (choice, Unit::Text) => {
            let names = if choice < 13 { foreign } else { own };
            let name = names[random.usize(..=names.len())..].iter().find(|token| token[0].is_ascii_alphabetic());
            (one(first_where(|byte| byte.is_ascii_alphabetic())), name.map(|name| name.to_vec()).unwrap_or_default())
        }
        (choice, Unit::Word) => {
            let old = own.get(here.start).and_then(|&word| word.try_into().ok()).map_or(0, u32::from_le_bytes);
            let new = [old ^ 1 << random.u8(..32), old.wrapping_add_signed(random.i32(-3..=3)), random.u32(..80)];
            (one(here.start), new[usize::from(choice) % 3].to_le_bytes().into())
        }
    }
}

fn run(random: &mut Rng, tokens: &[&[u8]]) -> Range<usize> {
    let (start, longest) = (random.usize(..=tokens.len()), [2, 8, 40][random.usize(..3)]);
    start..tokens.len().min(start + random.usize(1..=longest))
}

fn line(tokens: &[&[u8]], at: usize) -> Range<usize> {
    let start = tokens[..at].iter().rposition(|&token| token == b"\n").map_or(0, |end| end + 1);
    start..(at..tokens.len()).find(|&at| tokens[at] == b"\n").map_or(tokens.len(), |end| end + 1)
}

/// Drops ever shorter runs of tokens, while `still_fails`.
pub fn shrink(input: &[u8], unit: Unit, mut still_fails: impl FnMut(&[u8]) -> bool) -> Vec<u8> {
    let mut kept = tokens(input, unit);
    let mut length = kept.len() / 2;
    while length > 0 {
        for start in (0..kept.len()).step_by(length.div_ceil(4)).rev() {
            let (before, rest) = kept.split_at(start.min(kept.len()));
            let shorter = [before, rest.get(length..).unwrap_or_default()].concat();
            if still_fails(&shorter.concat()) {
                kept = shorter;
            }
        }
        length = if length > 8 { length / 2 } else { length - 1 };
    }
    kept.concat()
}
