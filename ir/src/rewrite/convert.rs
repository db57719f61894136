//! Replaces each value of some type by any number of *parts*, where it passes into or out of a construct.
//!
//! ```text
//! %v = scf.if %c : vector<2xf32> {        %x, %y = scf.if %c : f32, f32 {
//!   scf.exit %a                      =>     scf.exit <the parts of %a>
//! } ..                                    } ..
//!                                         <%v, assembled from %x and %y>
//! ```
//!
//! The pass visits operations in the order of the text, and converts those that compute with such values itself.

use crate::{Body, Builder, Join, Op, Type, Value, Values};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A short list of types.
pub type Types = SmallVec<[Type; 4]>;

/// Says which values are converted, and how.
pub trait TypeConversion {
    /// How one receiver is cut up. Whatever is sent to it is cut up in the same way.
    type Layout;

    /// `None` for a receiver that stays as it is.
    fn layout(&self, body: &Body, receiver: Value) -> Option<Self::Layout>;

    /// The types of the parts, in order. There may be none.
    fn part_types(&self, layout: &Self::Layout) -> Types;

    /// Builds the parts of `value`.
    fn split(&self, b: &mut Builder, value: Value, layout: &Self::Layout) -> Values;

    /// Lets `parts` stand for `receiver`, which must have lost its uses when the pass ends.
    fn assemble(&mut self, b: &mut Builder, receiver: Value, layout: &Self::Layout, parts: &[Value]);
}

/// Converts the constructs and jumps of one function.
pub struct Converter<C: TypeConversion> {
    /// For the joins that have changed. Their jumps come later in the text, when the old receivers are gone.
    layouts: FxHashMap<Join, Vec<Option<C::Layout>>>,
}

impl<C: TypeConversion> Default for Converter<C> {
    fn default() -> Self {
        Converter { layouts: FxHashMap::default() }
    }
}

impl<C: TypeConversion> Converter<C> {
    /// Converts what `op` receives and sends. Says whether it is a construct or a jump. `b` stands before it.
    pub fn convert(&mut self, conversion: &mut C, b: &mut Builder, op: Op) -> bool {
        for join in b.body.joins(op) {
            let layouts = || b.body.receivers(join).iter().map(|&receiver| conversion.layout(b.body, receiver));
            if layouts().any(|layout| layout.is_some()) {
                self.layouts.insert(join, layouts().collect());
            }
        }
        let destination = b.body.destination(op);
        if let Some(layouts) = destination.and_then(|join| self.layouts.get(&join)) {
            send(conversion, b, op, layouts);
        }
        for join in b.body.joins(op) {
            if let Some(layouts) = self.layouts.get(&join) {
                receive(conversion, b, join, layouts);
            }
        }
        destination.is_some() || b.body.is_construct(op)
    }
}

/// Replaces each operand of `sender` that has a layout by its parts. With [`receive`], it also serves calls and returns.
pub fn send<C: TypeConversion>(conversion: &C, b: &mut Builder, sender: Op, layouts: &[Option<C::Layout>]) {
    let mut operands = Values::new();
    for (value, layout) in Values::from(b.body.operands(sender)).into_iter().zip(layouts) {
        match layout {
            Some(layout) => operands.extend(conversion.split(b, value, layout)),
            None => operands.push(value),
        }
    }
    b.body.set_operands(sender, &operands);
}

/// Replaces each receiver that has a layout by new ones for its parts.
pub fn receive<C: TypeConversion>(conversion: &mut C, b: &mut Builder, join: Join, layouts: &[Option<C::Layout>]) {
    let place = match join {
        Join::Results(op) => b.body.after(op),
        Join::Arguments(block) => b.body.start_of(block),
    };
    let b = &mut Builder::new(b.cx, b.body, place, b.loc);
    let mut receivers = Values::new();
    for (receiver, layout) in Values::from(b.body.receivers(join)).into_iter().zip(layouts) {
        let Some(layout) = layout else {
            receivers.push(receiver);
            continue;
        };
        let parts: Values = conversion.part_types(layout).into_iter().map(|ty| b.body.add_receiver(join, ty)).collect();
        conversion.assemble(b, receiver, layout, &parts);
        receivers.extend(parts);
    }
    b.body.set_receivers(join, &receivers);
}
