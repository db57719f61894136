//! How often a value must be computed: in how many loops it changes, and whether invocations can share it.
//! It only steers costs, so a poor estimate changes no result.

use aclspv_plugin::analyses::loops::Induction;
use aclspv_plugin::analyses::uniformity::Level;
use aclspv_plugin::dialects::{gpu, scf};
use aclspv_plugin::{Block, Body, Flow, Op, SideTable, Traits, Value};

/// A loop is taken to run 8 times. Deeper ones than this all count alike, so that costs cannot overflow.
const MAX_DEPTH: u8 = 12;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spread {
    /// A constant, at the latest when the driver compiles the module.
    #[default]
    Fixed,
    /// The same in a work-group. GPUs have a separate unit for such values.
    Uniform,
    Varying,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rate {
    pub depth: u8,
    pub spread: Spread,
}

impl Rate {
    /// The rate of what is computed from both.
    pub fn with(self, other: Rate) -> Rate {
        Rate { depth: self.depth.max(other.depth), spread: self.spread.max(other.spread) }
    }

    /// The rate of a value that has both.
    pub fn or(self, other: Rate) -> Rate {
        Rate { depth: self.depth.min(other.depth), spread: self.spread.min(other.spread) }
    }

    /// What the cost of an operation is multiplied by.
    pub fn weight(self) -> u64 {
        (1 + u64::from(self.spread == Spread::Varying)) << (3 * self.depth)
    }
}

/// The loops around a block.
#[derive(Clone, Copy, Default)]
struct Nest {
    depth: u8,
    /// How many of them `licm` cannot take an operation out of, since a branch lies between.
    floor: u8,
}

/// The rates in one function.
#[derive(Default)]
pub struct Rates {
    values: SideTable<Value, Option<Rate>>,
    nests: SideTable<Block, Nest>,
}

impl Rates {
    /// `ops` are the function's, in the order of the text.
    pub fn new(body: &Body, ops: &[Op]) -> Rates {
        let mut rates = Rates::default();
        for &param in body.params() {
            rates.values[param] = Some(Rate { depth: 0, spread: Spread::Varying });
        }
        for &op in ops {
            if !body.regions(op).is_empty() {
                rates.enter(body, op);
            }
            for &result in body.results(op) {
                rates.values[result] = Some(rates.of_results(body, op));
            }
        }
        rates
    }

    pub fn of(&self, value: Value) -> Rate {
        self.values[value].unwrap_or_default()
    }

    /// The least rate of anything that is built in `block`.
    pub fn floor(&self, block: Block) -> Rate {
        Rate { depth: self.nests[block].floor, spread: Spread::Fixed }
    }

    fn of_results(&self, body: &Body, op: Op) -> Rate {
        let depth = if body.is(op, Traits::PURE) { 0 } else { self.nests[body.block_of(op)].depth };
        let spread = match body.operands(op) {
            _ if !body.regions(op).is_empty() => return Rate { depth, spread: Spread::Varying },
            [] if body.kind(op) == gpu::SPEC_CONSTANT => Spread::Fixed,
            _ if Level::given_by(body, op) == Level::Varying => Spread::Varying,
            [] => Spread::Uniform,
            _ => Spread::Fixed,
        };
        body.operands(op).iter().fold(Rate { depth, spread }, |rate, &operand| rate.with(self.of(operand)))
    }

    fn enter(&mut self, body: &Body, construct: Op) {
        let (outside, is_loop) = (self.nests[body.block_of(construct)], body.flow(construct) == Flow::Loop);
        let depth = MAX_DEPTH.min(outside.depth + u8::from(is_loop));
        let floor = if is_loop || body.kind(construct) == scf::SCOPE { outside.floor } else { depth };
        for block in body.inner_blocks(construct) {
            self.nests[block] = Nest { depth, floor };
            for (index, &variable) in body.arguments(block).iter().enumerate() {
                let is_uniform = body.kind(construct) == scf::LOOP
                    && body.ty(variable).is_int()
                    && self.is_uniform(body, body.operand(construct, index))
                    && Induction::of(body, construct, variable).is_some_and(|it| self.is_uniform(body, it.step));
                let spread = if is_uniform { Spread::Uniform } else { Spread::Varying };
                self.values[variable] = Some(Rate { depth, spread });
            }
        }
    }

    /// A value that has not been met yet is not.
    fn is_uniform(&self, body: &Body, value: Value) -> bool {
        self.values[value].map_or(body.as_constant(value).is_some(), |rate| rate.spread != Spread::Varying)
    }
}
