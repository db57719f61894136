//! Takes the place of two shared libraries. Loading each would be a thirtieth of a small compile.

// The unwinder.
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
unsafe extern "C" {}

/// Defines functions of C's maths library by those of the `libm` crate. naga folds constants with them.
macro_rules! maths {
    ($float:ty: $($name:ident($($operand:ident),+))+) => {$(
        // A driver that is loaded later must still get the system's.
        std::arch::global_asm!(concat!(".hidden ", stringify!($name)));

        #[unsafe(no_mangle)]
        extern "C" fn $name($($operand: $float),+) -> $float {
            libm::$name($($operand),+)
        }
    )+};
}

maths!(f32: sinf(x) cosf(x) tanf(x) asinf(x) acosf(x) atanf(x) atan2f(y, x) sinhf(x) coshf(x) tanhf(x));
maths!(f32: expf(x) exp2f(x) logf(x) log2f(x) log1pf(x) powf(x, y) hypotf(x, y));
maths!(f64: sin(x) cos(x) tan(x) asin(x) acos(x) atan(x) atan2(y, x) sinh(x) cosh(x) tanh(x));
maths!(f64: exp(x) exp2(x) log(x) log2(x) log1p(x) pow(x, y) hypot(x, y));
