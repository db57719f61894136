//! One input or output of a stage, with a value for each invocation.

use crate::machine::bytes::{Bytes, with_element};
use aclspv_common::reflection::{NumberClass, NumberType, Varying};
use half::f16;
use std::array::from_fn;

/// The bits of up to four lanes.
type Lanes = [u64; 4];

pub struct Stream<'a> {
    pub bytes: Bytes<'a>,
    pub stride: usize,
}

impl Stream<'_> {
    pub fn new(count: u32, stride: u32) -> Stream<'static> {
        let stride = stride as usize;
        Stream { bytes: Bytes::owned(&[], (count as usize * stride).next_multiple_of(4)), stride }
    }

    fn place(&self, invocation: u32, part: Varying, lane: usize) -> usize {
        invocation as usize * self.stride + part.offset as usize + lane * usize::from(part.number.size)
    }

    pub fn get(&self, invocation: u32, part: Varying) -> Lanes {
        from_fn(|lane| {
            let place = self.place(invocation, part, lane);
            let bits = with_element!(E = u32::from(part.number.size) => self.bytes.read::<E>(place));
            bits.filter(|_| lane < part.number.lanes.into()).unwrap_or(0)
        })
    }

    pub fn set(&self, invocation: u32, part: Varying, lanes: Lanes) {
        for (lane, bits) in lanes.into_iter().enumerate().take(part.number.lanes.into()) {
            let place = self.place(invocation, part, lane);
            with_element!(E = u32::from(part.number.size) => self.bytes.write::<E>(place, bits));
        }
    }

    pub fn word(&self, invocation: u32, word: usize) -> u32 {
        self.bytes.read::<u32>(invocation as usize * self.stride + 4 * word).unwrap_or(0) as u32
    }

    pub fn float(&self, invocation: u32, word: usize) -> f64 {
        f32::from_bits(self.word(invocation, word)).into()
    }

    pub fn set_words(&self, invocation: u32, words: &[u32]) {
        for (index, &word) in words.iter().enumerate().take(self.stride / 4) {
            self.bytes.write::<u32>(invocation as usize * self.stride + 4 * index, word.into());
        }
    }

    /// An output as four 32-bit channels.
    pub fn colour(&self, invocation: u32, part: Varying) -> [u32; 4] {
        let unused = 64 - 8 * u32::from(part.number.size);
        self.get(invocation, part).map(|bits| match part.number.class {
            NumberClass::Float => (as_float(part.number, bits) as f32).to_bits(),
            NumberClass::Signed => ((bits << unused) as i64 >> unused) as u32,
            NumberClass::Unsigned => bits as u32,
        })
    }
}

fn as_float(number: NumberType, bits: u64) -> f64 {
    if number.size == 2 { f16::from_bits(bits as u16).into() } else { f32::from_bits(bits as u32).into() }
}

/// The weighted sum of three vectors of floats or halves.
pub fn mix(number: NumberType, corners: [Lanes; 3], weights: [f64; 3]) -> Lanes {
    from_fn(|lane| {
        let sum: f64 = (0..3).map(|corner| weights[corner] * as_float(number, corners[corner][lane])).sum();
        if number.size == 2 { f16::from_f64(sum).to_bits().into() } else { (sum as f32).to_bits().into() }
    })
}
