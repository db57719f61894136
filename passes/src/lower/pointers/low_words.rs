//! Computes a 64-bit index again in 32 bits, which is all that an index into an object needs.
//!
//! ```text
//! %wide = arith.extsi %i : i64   =>   %index = arith.addi %i, 1
//! %index = arith.addi %wide, 1
//! ```

use aclspv_dialects::arith;
use aclspv_ir::{Builder, Type, Value, Values};
use rustc_hash::FxHashMap;

/// How many operations deep an index is computed again.
const MAX_DEPTH: u32 = 12;

/// The low words that were built in one function, by their 64-bit values.
#[derive(Default)]
pub struct LowWords(FxHashMap<Value, Value>);

impl LowWords {
    /// The low word of a 64-bit value, computed from low words where that is the same.
    pub fn of(&mut self, b: &mut Builder, wide: Value) -> Value {
        self.narrowed(b, wide, MAX_DEPTH)
    }

    fn narrowed(&mut self, b: &mut Builder, wide: Value, depth: u32) -> Value {
        let Some(op) = b.body.defining_op(wide).filter(|_| depth > 0) else {
            return b.convert(arith::TRUNCI, wide, Type::I32);
        };
        if let Some(&known) = self.0.get(&wide) {
            return known;
        }
        let (kind, operands) = (b.body.kind(op), Values::from(b.body.operands(op)));
        let b = &mut Builder::new(b.cx, b.body, b.body.after(op), b.body.loc(op));
        let is_short_shift = kind == arith::SHLI && b.body.as_constant(operands[1]).is_some_and(|count| count < 32);
        let is_modular = matches!(
            kind,
            arith::ADDI | arith::SUBI | arith::MULI | arith::ANDI | arith::ORI | arith::XORI | arith::SELECT
        );
        let narrow = if is_modular || is_short_shift {
            let mut narrow = |value| if b.ty(value).is_bool() { value } else { self.narrowed(b, value, depth - 1) };
            let operands: Values = operands.into_iter().map(&mut narrow).collect();
            b.apply(kind, &operands)
        } else if matches!(kind, arith::EXTSI | arith::EXTUI) {
            arith::resize(b, operands[0], Type::I32, kind == arith::EXTSI)
        } else {
            b.convert(arith::TRUNCI, wide, Type::I32)
        };
        self.0.insert(wide, narrow);
        narrow
    }
}
