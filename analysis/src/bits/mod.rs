//! What is sure about each integer of a function. The rewrite rules ask it for their conditions, pointer lowering for
//! alignment, and the back end for shift counts.
//! Invariant: a fact holds in each lane, each time that the value is computed.

mod congruence;
mod facts;

pub use congruence::{Congruence, lowest_bit};
pub use facts::Facts;

use crate::loops::{Counter, Induction};
use aclspv_dialects::{gpu, vector};
use aclspv_ir::{Body, Flow, Op, SideTable, Traits, Type, Value, ValueDef, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// No device has a larger work-group than this.
pub const MAX_LOCAL_SIZE: u64 = 0xffff;

/// Works facts out when they are first asked for, and keeps them. The function may change between two questions, as long
/// as each value keeps its type and meaning.
#[derive(Default)]
pub struct KnownBits {
    facts: SideTable<Value, Option<Facts>>,
    counters: FxHashMap<Op, Option<Counter>>,
}

/// What the facts of a value follow from.
enum Source {
    /// The operands of an element-wise operation.
    Operation(Op),
    /// The first value and the step of a loop's variable, and its limit if it is the loop's counter.
    Induction {
        first: Value,
        step: Value,
        counter: Option<Counter>,
    },
    Itself(Facts),
}

impl KnownBits {
    /// What is sure about a value of `body`, which must be the same function at each call.
    pub fn of(&mut self, body: &Body, value: Value) -> Facts {
        if self.is_open(body, value) {
            self.work_out(body, value);
        }
        self.so_far(body, value)
    }

    fn is_open(&self, body: &Body, value: Value) -> bool {
        self.facts[value].is_none() && body.ty(value).is_int() && body.defining_block(value).is_some()
    }

    /// Chains of operations are too long to recurse on. A value comes up once to list its inputs, and once after them.
    fn work_out(&mut self, body: &Body, value: Value) {
        let mut pending = SmallVec::<[(Value, Option<Source>); 4]>::from_iter([(value, None)]);
        while let Some((value, source)) = pending.pop() {
            if let Some(source) = source {
                self.facts[value] = Some(self.derive(body, value, source));
            } else if self.is_open(body, value) {
                // A loop's step or limit may depend on the variable itself, and then finds this.
                self.facts[value] = Some(Facts::unknown(body.ty(value)));
                let source = self.source(body, value);
                let inputs = source.inputs(body);
                pending.push((value, Some(source)));
                pending
                    .extend(inputs.into_iter().filter(|&input| self.is_open(body, input)).map(|input| (input, None)));
            }
        }
    }

    fn so_far(&self, body: &Body, value: Value) -> Facts {
        match body.as_constant(value) {
            Some(bits) => Facts::constant(body.ty(value), bits),
            None => self.facts[value].unwrap_or(Facts::unknown(body.ty(value))),
        }
    }

    fn source(&mut self, body: &Body, value: Value) -> Source {
        match body.value_def(value) {
            ValueDef::Result(op) if body.is(op, Traits::ELEMENTWISE) && body.results(op).len() == 1 => {
                Source::Operation(op)
            }
            ValueDef::Result(_) if is_within_group(body, value) => {
                Source::Itself(Facts::bounded(Type::I32, MAX_LOCAL_SIZE, u64::MAX))
            }
            ValueDef::Argument(block)
                if let Some(repeat) = body.parent(block).filter(|&parent| body.flow(parent) == Flow::Loop)
                    && let Some(Induction { index, step }) = Induction::of(body, repeat, value) =>
            {
                let counter = *self.counters.entry(repeat).or_insert_with(|| Counter::of(body, repeat));
                let counter = counter.filter(|counter| counter.variable == value);
                Source::Induction { first: body.operand(repeat, index), step, counter }
            }
            _ => Source::Itself(Facts::unknown(body.ty(value))),
        }
    }

    fn derive(&self, body: &Body, value: Value, source: Source) -> Facts {
        let (ty, of) = (body.ty(value), |input| self.so_far(body, input));
        match source {
            Source::Operation(op) => {
                let operands: SmallVec<[_; 4]> = body.operands(op).iter().copied().map(of).collect();
                Facts::after(body.def(op), &operands, ty)
            }
            Source::Induction { first, step, counter } => {
                let (first, step) = (of(first), of(step));
                let max = counter.and_then(|counter| counter.max(ty, first.max, of(counter.limit).max));
                let possible = u64::MAX.checked_shl((first.possible | step.possible).trailing_zeros()).unwrap_or(0);
                let low_bits = first.low_bits().plus(step.low_bits().times(Congruence::ANY));
                Facts::bounded(ty, max.unwrap_or(u64::MAX), possible).with_low_bits(low_bits)
            }
            Source::Itself(facts) => facts,
        }
    }
}

impl Source {
    fn inputs(&self, body: &Body) -> Values {
        match *self {
            Source::Operation(op) => body.operands(op).into(),
            Source::Induction { first, step, counter } => {
                [first, step].into_iter().chain(counter.map(|counter| counter.limit)).collect()
            }
            Source::Itself(_) => Values::new(),
        }
    }
}

/// Whether it is a place in a work-group, or the size of one, along some axis.
fn is_within_group(body: &Body, value: Value) -> bool {
    let axes = vector::Extract::defining(body, value).and_then(|extract| body.defining_op(extract.vector));
    axes.is_some_and(|axes| matches!(body.kind(axes), gpu::LOCAL_ID | gpu::LOCAL_SIZE))
}
