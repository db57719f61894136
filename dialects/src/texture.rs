//! The operands of `gpu.image_sample`, `gpu.image_gather` and `gpu.image_level_of`.
//!
//! Each takes an image, a sampler and coordinates. Every further operand is announced by a flag, in this order:
//!
//! ```text
//! reference  channel  bias | level | gradients (two)  offset  min_level
//! ```

use crate::{ensure, keys};
use aclspv_ir::{Attrs, Body, Op, Surroundings, Type, Value, Values};

/// How a lookup chooses its mip level.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Level {
    /// By how the coordinates change from fragment to fragment, plus this bias.
    Implicit(Option<Value>),
    Explicit(Value),
    /// By these changes in x and in y.
    Gradients([Value; 2]),
}

/// One use of a texture through a sampler.
#[derive(Clone, Copy, Debug)]
pub struct Lookup {
    pub image: Value,
    pub sampler: Value,
    /// A direction for a cube. An array's layer is last.
    pub coordinates: Value,
    /// The depth that each texel is compared with.
    pub reference: Option<Value>,
    /// The one that a gather takes.
    pub channel: Option<Value>,
    pub level: Level,
    /// In texels.
    pub offset: Option<Value>,
    pub min_level: Option<Value>,
}

impl Lookup {
    /// `None` if the flags do not announce exactly the operands that there are.
    pub fn of(body: &Body, op: Op) -> Option<Lookup> {
        let (attrs, (&[image, sampler, coordinates], rest)) = (body.attrs(op), body.operands(op).split_first_chunk()?);
        let announces = |flag| attrs.has(flag);
        // A level alone needs no flag.
        let has_bare_level = rest.len() == 1 && !FLAGS.into_iter().any(announces);
        if FLAGS.into_iter().filter(|&flag| announces(flag)).count() + usize::from(has_bare_level) != rest.len() {
            return None;
        }
        let mut rest = rest.iter().copied();
        let [reference, channel, bias, level, across, down, offset, min_level] =
            FLAGS.map(|flag| (announces(flag) || has_bare_level && flag == keys::LEVEL).then(|| rest.next())?);
        let level = match (bias, level, across.zip(down)) {
            (bias, None, None) => Level::Implicit(bias),
            (None, Some(level), None) => Level::Explicit(level),
            (None, None, Some(gradients)) => Level::Gradients(gradients.into()),
            _ => return None,
        };
        Some(Lookup { image, sampler, coordinates, reference, channel, level, offset, min_level })
    }

    /// The operands and the flags of an operation that makes this lookup.
    pub fn parts(&self) -> (Values, Attrs) {
        let [bias, level, across, down] = match self.level {
            Level::Implicit(bias) => [bias, None, None, None],
            Level::Explicit(level) => [None, Some(level), None, None],
            Level::Gradients([across, down]) => [None, None, Some(across), Some(down)],
        };
        let (mut operands, mut attrs) =
            (Values::from_slice(&[self.image, self.sampler, self.coordinates]), Attrs::NONE);
        let optional = [self.reference, self.channel, bias, level, across, down, self.offset, self.min_level];
        for (flag, operand) in FLAGS.into_iter().zip(optional) {
            if let Some(operand) = operand {
                operands.push(operand);
                attrs.set(flag, ());
            }
        }
        (operands, attrs)
    }
}

/// The flag of each optional operand.
const FLAGS: [&str; 8] = [
    keys::REFERENCE,
    keys::CHANNEL,
    keys::BIAS,
    keys::LEVEL,
    keys::GRADIENTS,
    keys::GRADIENTS,
    keys::OFFSET,
    keys::MIN_LEVEL,
];

pub(crate) fn verify_lookup(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    ensure(Lookup::of(body, op).is_some(), "needs a flag for each operand after its coordinates")?;
    let is_number = |&operand: &Value| body.ty(operand).is_float() || body.ty(operand).is_int();
    ensure(body.operands(op)[2..].iter().all(is_number), "takes only numbers after its sampler")
}

/// For the operations that may take a level or a sample.
pub(crate) fn verify_plane(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let optional = body.types(&body.operands(op)[body.def(op).fixed_operand_count()..]);
    ensure(matches!(optional[..], [] | [Type::I32]), "takes at most one more operand, which is an i32")
}
