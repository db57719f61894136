//! Evaluates expressions of OpenCL C over many inputs. Every value travels as its bits in a `u64`.

use crate::support::random::Random;
use aclspv::run::{Backend, Launch, Program};
use half::f16;
use std::fmt::Write;

pub const INTEGERS: [Number; 8] = {
    const fn integer(name: &'static str, bits: u32) -> Number {
        Number { name, bits, precision: 0 }
    }
    [
        integer("char", 8),
        integer("uchar", 8),
        integer("short", 16),
        integer("ushort", 16),
        integer("int", 32),
        integer("uint", 32),
        integer("long", 64),
        integer("ulong", 64),
    ]
};
pub const HALF: Number = Number { name: "half", bits: 16, precision: 11 };
pub const FLOAT: Number = Number { name: "float", bits: 32, precision: 24 };
pub const DOUBLE: Number = Number { name: "double", bits: 64, precision: 53 };

/// A scalar type.
#[derive(Clone, Copy, PartialEq)]
pub struct Number {
    pub name: &'static str,
    pub bits: u32,
    /// The bits of a float's significand; 0 for an integer.
    pub precision: i32,
}

impl Number {
    pub fn is_signed(self) -> bool {
        !self.name.starts_with('u')
    }

    pub fn wrap(self, value: i128) -> u64 {
        value as u64 & u64::MAX >> (64 - self.bits)
    }

    pub fn integer(self, bits: u64) -> i128 {
        let unused = 64 - self.bits;
        if self.is_signed() { ((bits << unused) as i64 >> unused).into() } else { (bits << unused >> unused).into() }
    }

    pub fn saturate(self, value: i128) -> i128 {
        let greatest = (1 << (self.bits - u32::from(self.is_signed()))) - 1;
        value.clamp(if self.is_signed() { !greatest } else { 0 }, greatest)
    }

    /// An integer that is often at or beside a power of two, where integer functions go wrong.
    pub fn random_integer(self, random: &mut Random) -> u64 {
        let near_power = (1 << random.below(self.bits + 1)) + i128::from(random.below(5)) - 2;
        let any = i128::from(random.bits() >> random.below(64));
        self.wrap([near_power, -near_power, any, -any, random.bits().into()][random.below(5) as usize])
    }

    pub fn real(self, bits: u64) -> f64 {
        match self.bits {
            16 => f16::from_bits(bits as u16).to_f64(),
            32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest float.
    pub fn nearest(self, value: f64) -> u64 {
        let rounded =
            if value.is_finite() { (value / self.ulp(value)).round_ties_even() * self.ulp(value) } else { value };
        match self.bits {
            16 => f16::from_f64(rounded).to_bits().into(),
            32 => (rounded as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    pub fn greatest(self) -> f64 {
        self.real(self.nearest(f64::INFINITY) - 1)
    }

    pub fn least_normal(self) -> f64 {
        self.real(1 << (self.precision - 1))
    }

    /// The gap between the floats around `value`.
    pub fn ulp(self, value: f64) -> f64 {
        let binade = f64::from_bits(value.abs().max(self.least_normal()).to_bits() >> 52 << 52);
        binade * 0.5f64.powi(self.precision - 1)
    }
}

/// The interpreter, and Vulkan if there is a device.
pub fn backends() -> Vec<Backend> {
    [Backend::default()].into_iter().chain(crate::support::vulkan().cloned()).collect()
}

pub fn compile(backend: &Backend, flags: &str, source: &str) -> Program {
    let source = format!("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#line 1\n{source}");
    backend
        .compile(&crate::support::compiler(flags), "test.cl", source)
        .unwrap_or_else(|error| panic!("with '{flags}': {error}"))
}

/// For each input, the value of each expression. They see the input as `x`, `y` and `z`, which have the type `T`.
pub fn evaluate(
    backend: &Backend,
    flags: &str,
    ty: Number,
    expressions: &[(Number, String)],
    inputs: &[[u64; 3]],
) -> Vec<Vec<u64>> {
    let (name, count) = (ty.name, expressions.len());
    let mut source = format!(
        "typedef {name} T;
        kernel void probe(global const uint2 *in, global uint2 *out) {{
            in += 3 * get_global_id(0), out += {count} * get_global_id(0);
            T x = *(global const T *)in, y = *(global const T *)(in + 1), z = *(global const T *)(in + 2), second;
            int whole;\n"
    );
    for (result, expression) in expressions {
        writeln!(source, "*(global {} *)out++ = {expression};", result.name).unwrap();
    }
    let mut outputs = vec![0u64; count * inputs.len()];
    let launch = Launch::new("probe", [inputs.len() as u32]).input(inputs).buffer(&mut outputs);
    compile(backend, flags, &(source + "}")).run(launch).unwrap();
    outputs.chunks(count).map(<[u64]>::to_vec).collect()
}
