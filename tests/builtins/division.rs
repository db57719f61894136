//! The division of `double`s on a device that only multiplies by a reciprocal.

use crate::support::compiler;
use crate::support::random::Random;
use aclspv::Module;
use aclspv::run::{Backend, Launch};

#[test]
fn the_correction_rounds_as_ieee_754_does() {
    let source = "kernel void k(global double2 *p) { p += get_global_id(0); p->x /= p->y; }";
    let mut bytes = compiler("").compile("k.cl", source).unwrap().to_bytes();
    // The interpreter divides exactly. With another expected quotient, the module's test of the device fails.
    let expected = bytes.windows(8).position(|bytes| bytes == (5.0f64 / 3.0).to_le_bytes());
    bytes[expected.expect("the module tests the device")] ^= 1;

    let specials = [0.0, -0.0, 5e-324, f64::MIN_POSITIVE, 1.0, -3.0, f64::MAX, f64::INFINITY, f64::NAN];
    let mut inputs = Vec::from_iter(specials.into_iter().flat_map(|x| specials.map(|y| [x, y])));
    let mut random = Random(53);
    inputs.resize_with(4096, || {
        let (x, y) = (random.bits(), random.bits());
        // Every other quotient is a denormal, which rounds at another place.
        if x % 2 == 0 { [x, y].map(f64::from_bits) } else { [f64::from_bits(x >> 11), 1.0 + (y >> 56) as f64 / 8.0] }
    });
    let (program, mut results) =
        (Backend::default().load(&Module::from_bytes(&bytes).unwrap()).unwrap(), inputs.clone());
    program.run(Launch::new("k", [inputs.len() as u32]).buffer(&mut results)).unwrap();
    for ([x, y], [got, _]) in inputs.into_iter().zip(results) {
        assert!(got.to_bits() == (x / y).to_bits() || got.is_nan() && (x / y).is_nan(), "{x:e} / {y:e} is not {got:e}");
    }
}
