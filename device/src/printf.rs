//! Turns what `printf` calls leave in their buffer into text.
//!
//! The buffer is words. Word 0 counts the words that calls have reserved after it, by an atomic add. A call whose
//! reservation fits writes the number of words that follow, then its format and each argument as a length in bytes
//! and whole words. A string is its text. A lane of a number takes one word, or two if it has 64 bits.

/// The size in bytes of the buffer that a host binds, as in OpenCL's full profile.
pub const BUFFER_SIZE: usize = 1 << 20;
/// Widths and precisions are cut to this.
const MAX_FIELD: usize = 4096;

/// The byte that fills an empty buffer. Read as a length it is too large, so reading stops at a call that did not fit.
pub const FILLING: u8 = 0xFF;

/// A buffer that holds no call.
pub fn empty_buffer() -> Vec<u8> {
    let mut buffer = vec![FILLING; BUFFER_SIZE];
    buffer[..4].fill(0);
    buffer
}

/// Appends the text of every call in `buffer`, and a last line if some did not fit.
pub fn render_buffer(buffer: &[u8], out: &mut Vec<u8>) {
    let Some((count, calls)) = buffer.split_first_chunk() else { return };
    let reserved = (u32::from_le_bytes(*count) as usize).saturating_mul(4);
    for record in items(&calls[..reserved.min(calls.len())], 4) {
        let mut items = items(record, 1);
        render(items.next().unwrap_or_default(), items, out);
    }
    if reserved > calls.len() {
        out.extend(b"\n[the printf buffer is full: later output is lost]\n");
    }
}

/// The parts of `bytes`, each of which follows a word with its length in `unit`s.
fn items(mut bytes: &[u8], unit: usize) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let item = rest.get(..(u32::from_le_bytes(*length) as usize).checked_mul(unit)?)?;
        bytes = rest.get(item.len().next_multiple_of(4)..)?;
        Some(item)
    })
}

/// Appends the text of one call.
fn render<'a>(format: &[u8], mut args: impl Iterator<Item = &'a [u8]>, out: &mut Vec<u8>) {
    for chunk in format.utf8_chunks() {
        let mut text = chunk.valid();
        while let Some((before, after)) = text.split_once('%') {
            out.extend(before.as_bytes());
            text = after;
            match Conversion::parse(&mut text) {
                Some(Conversion { letter: '%', .. }) | None => out.push(b'%'),
                Some(conversion) => conversion.render(args.next().unwrap_or_default(), out),
            }
        }
        out.extend([text.as_bytes(), chunk.invalid()].concat());
    }
}

/// What stands between a `%` and its letter.
struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    /// The width of an integer.
    bits: u32,
    letter: char,
}

impl<'a> Conversion<'a> {
    /// Takes a conversion off the front of `text`, if it starts with one.
    fn parse(text: &mut &'a str) -> Option<Self> {
        fn take<'a>(rest: &mut &'a str, set: &str) -> &'a str {
            let (taken, after) = rest.split_at(rest.find(|c| !set.contains(c)).unwrap_or(rest.len()));
            *rest = after;
            taken
        }
        let number = |rest: &mut &str| take(rest, "0123456789").parse().unwrap_or(0).min(MAX_FIELD);
        let mut rest = *text;
        let flags = take(&mut rest, "-+ #0");
        let width = number(&mut rest);
        let precision = (!take(&mut rest, ".").is_empty()).then(|| number(&mut rest));
        let lanes = if take(&mut rest, "v").is_empty() { 1 } else { number(&mut rest).max(1) };
        let bits = match take(&mut rest, "hlzjt") {
            "hh" => 8,
            "h" => 16,
            "" | "hl" => 32,
            _ => 64,
        };
        let letter = rest.chars().next().filter(|&c| "diouxXfFeEgGaAcsp%".contains(c))?;
        *text = &rest[1..];
        Some(Conversion { flags, width, precision, lanes, bits, letter })
    }

    fn render(&self, arg: &[u8], out: &mut Vec<u8>) {
        if self.letter == 's' {
            return self.pad("", &arg[..arg.len().min(self.precision.unwrap_or(usize::MAX))], false, out);
        }
        let lane_size = if arg.len() >= 8 * self.lanes { 8 } else { 4 };
        for (index, lane) in arg.chunks_exact(lane_size).take(self.lanes).enumerate() {
            out.extend((index > 0).then_some(b','));
            let value = lane.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
            match self.letter {
                'c' => self.pad("", &[value as u8], false, out),
                'p' => self.pad("0x", format!("{value:x}").as_bytes(), true, out),
                'd' | 'i' | 'o' | 'u' | 'x' | 'X' => self.integer(value, self.bits.min(8 * lane_size as u32), out),
                _ if lane_size == 8 => self.float(f64::from_bits(value), out),
                _ => self.float(f32::from_bits(value as u32).into(), out),
            }
        }
    }

    fn integer(&self, value: u64, bits: u32, out: &mut Vec<u8>) {
        let spare = 64 - bits;
        let (signed, unsigned) = ((value << spare) as i64 >> spare, value << spare >> spare);
        let is_marked = self.flags.contains('#') && unsigned != 0;
        let (prefix, digits) = match self.letter {
            'd' | 'i' => (self.sign(signed < 0), signed.unsigned_abs().to_string()),
            'o' => ("", format!("{}{unsigned:o}", if is_marked { "0" } else { "" })),
            'x' => (if is_marked { "0x" } else { "" }, format!("{unsigned:x}")),
            'X' => (if is_marked { "0X" } else { "" }, format!("{unsigned:X}")),
            _ => ("", unsigned.to_string()),
        };
        let digits = match self.precision {
            Some(0) if unsigned == 0 && !(self.letter == 'o' && self.flags.contains('#')) => String::new(),
            least => format!("{digits:0>0$}", least.unwrap_or(0)),
        };
        self.pad(prefix, digits.as_bytes(), self.precision.is_none(), out);
    }

    fn float(&self, value: f64, out: &mut Vec<u8>) {
        let (magnitude, precision) = (value.abs(), self.precision.unwrap_or(6));
        let mut prefix = self.sign(value.is_sign_negative()).to_owned();
        let mut digits = match self.letter.to_ascii_lowercase() {
            _ if value.is_nan() => "nan".into(),
            _ if value.is_infinite() => "inf".into(),
            'f' => self.point(&format!("{magnitude:.precision$}")),
            'e' => self.scientific(magnitude, precision),
            'g' => self.general(magnitude, precision.max(1)),
            _ => {
                prefix += "0x";
                self.hexadecimal(magnitude)
            }
        };
        if self.letter.is_ascii_uppercase() {
            prefix.make_ascii_uppercase();
            digits.make_ascii_uppercase();
        }
        self.pad(&prefix, digits.as_bytes(), value.is_finite(), out);
    }

    /// Gives `digits` the point that `#` asks for. Without it, `%g` drops the zeros at the end of a fraction.
    fn point(&self, digits: &str) -> String {
        match (self.flags.contains('#'), digits.contains('.')) {
            (true, false) => format!("{digits}."),
            (false, true) if "gG".contains(self.letter) => digits.trim_end_matches('0').trim_end_matches('.').into(),
            _ => digits.into(),
        }
    }

    fn scientific(&self, magnitude: f64, precision: usize) -> String {
        let (digits, exponent) = decimal_parts(magnitude, precision);
        format!("{}e{exponent:+03}", self.point(&digits))
    }

    /// `%g`: fixed or scientific notation, by the size of the exponent.
    fn general(&self, magnitude: f64, significant: usize) -> String {
        let (_, exponent) = decimal_parts(magnitude, significant - 1);
        match usize::try_from(significant as i32 - 1 - exponent) {
            Ok(decimals) if exponent >= -4 => self.point(&format!("{magnitude:.decimals$}")),
            _ => self.scientific(magnitude, significant - 1),
        }
    }

    /// `%a`, without the sign and the `0x`.
    fn hexadecimal(&self, magnitude: f64) -> String {
        const DIGITS: usize = 13;
        let (biased, fraction) = ((magnitude.to_bits() >> 52) as i32, magnitude.to_bits() & ((1 << 52) - 1));
        let exponent = if magnitude == 0.0 { 0 } else { biased.max(1) - 1023 };
        let wanted = self.precision.unwrap_or(DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4));
        let kept = wanted.min(DIGITS);
        let significand = u64::from(biased != 0) << 52 | fraction;
        let rounded = (significand as f64 / (1u64 << (4 * (DIGITS - kept))) as f64).round_ties_even() as u64;
        let all = format!("{rounded:00$x}", kept + 1);
        let digits = format!("{}.{:0<wanted$}", &all[..1], &all[1..]);
        format!("{}p{exponent:+}", self.point(digits.trim_end_matches('.')))
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        if is_negative { "-" } else { ["+", " "].into_iter().find(|flag| self.flags.contains(flag)).unwrap_or("") }
    }

    fn pad(&self, prefix: &str, body: &[u8], takes_zeros: bool, out: &mut Vec<u8>) {
        let fill = |byte| vec![byte; self.width.saturating_sub(prefix.len() + body.len())];
        out.extend(if self.flags.contains('-') {
            [prefix.as_bytes(), body, &fill(b' ')].concat()
        } else if takes_zeros && self.flags.contains('0') {
            [prefix.as_bytes(), &fill(b'0'), body].concat()
        } else {
            [&fill(b' '), prefix.as_bytes(), body].concat()
        });
    }
}

/// The digits and the exponent of `magnitude`, with `precision` digits after the point.
fn decimal_parts(magnitude: f64, precision: usize) -> (String, i32) {
    let text = format!("{magnitude:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number");
    (digits.into(), exponent.parse().expect("an exponent"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(format: &str, args: &[&[u8]]) -> String {
        let mut out = Vec::new();
        render(format.as_bytes(), args.iter().copied(), &mut out);
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn integers_print_as_in_c() {
        let (minus_one, zero) = (&(-1i32).to_le_bytes()[..], &[0; 4][..]);
        assert_eq!(printed("%05d|%-4hhu|%#hx|%.3i|%%", &[minus_one; 4]), "-0001|255 |0xffff|-001|%");
        assert_eq!(printed("%+d|%.0d|%#o|%5.2s", &[zero, zero, zero, b"text"]), "+0||0|   te");
        assert_eq!(printed("%ld", &[&i64::MIN.to_le_bytes()]), "-9223372036854775808");
    }

    #[test]
    fn floats_print_as_in_c() {
        let value = &1234.5f64.to_le_bytes()[..];
        assert_eq!(printed("%.0f %.2E %g %.2g %a", &[value; 5]), "1234 1.23E+03 1234.5 1.2e+03 0x1.34ap+10");
        assert_eq!(printed("%g %#.0f %a %.1a", &[&[0u8; 8][..]; 4]), "0 0. 0x0p+0 0x0.0p+0");
        assert_eq!(printed("%05F", &[&f32::NEG_INFINITY.to_le_bytes()]), " -INF");
    }

    #[test]
    fn vector_lanes_are_joined_by_commas() {
        let lanes = [1.5f32, -2.0].map(f32::to_le_bytes).concat();
        assert_eq!(printed("(%.1v2hlf)", &[&lanes]), "(1.5,-2.0)");
    }

    #[test]
    fn a_full_buffer_keeps_the_calls_that_fit() {
        let words = [10, 4, 3, u32::from_le_bytes(*b"%d;\0"), 4, 7, u32::MAX];
        let mut out = Vec::new();
        render_buffer(&words.map(u32::to_le_bytes).concat(), &mut out);
        assert_eq!(out, b"7;\n[the printf buffer is full: later output is lost]\n");
    }
}
