//! Finds where rules apply. The same search serves the function as it stands, and its e-graph.

use super::catalog::{Catalog, Entry};
use super::outline::Outline;
use super::rate::Rate;
use super::rule::{FloatMode, MAX_VARIABLES, Rule, Term};
use aclspv_plugin::analyses::bits::Facts;
use aclspv_plugin::{Context, OpDef, OpKind, Traits, Type};
use smallvec::SmallVec;

/// A pattern with many commutative operations has too many orders to try. This bounds one rule's work at one place.
const MAX_STEPS: u32 = 2000;

/// What is searched. An item is a value, or a class of equal values.
pub trait Expressions {
    type Item: Copy + PartialEq;
    /// Each way in which it is computed.
    fn forms(&self, item: Self::Item) -> impl Iterator<Item = (OpKind, &[Self::Item])>;
    fn constant(&self, item: Self::Item) -> Option<(Type, u64)>;
    fn facts(&self, item: Self::Item) -> Facts;
    fn rate(&self, item: Self::Item) -> Rate;
}

pub struct Match<'a, Item> {
    pub entry: &'a Entry,
    pub rule: &'a Rule,
    pub variables: SmallVec<[Item; MAX_VARIABLES]>,
}

pub struct Search<'a> {
    pub cx: &'a Context,
    pub catalog: &'a Catalog<'a>,
    pub mode: FloatMode,
}

impl<'a> Search<'a> {
    /// Gives `found` each way in which a rule applies to one form, whose result has the type `ty`.
    pub fn at<E: Expressions>(
        &self,
        within: &E,
        (kind, operands): (OpKind, &[E::Item]),
        ty: Type,
        mut found: impl FnMut(Match<'a, E::Item>),
    ) {
        let entries = self.catalog.with_root(kind);
        if entries.is_empty() {
            return;
        }
        let outline = outline_of(within, operands, 0);
        for &entry in entries.iter().filter(|entry| outline.covers(entry.outline)) {
            let rule = entry.rule(self.cx);
            let Term::Apply(def, terms) = &rule.pattern else { continue };
            let accept = &mut |variables: SmallVec<[E::Item; MAX_VARIABLES]>| {
                let facts = || SmallVec::<[_; MAX_VARIABLES]>::from_iter(variables.iter().map(|&it| within.facts(it)));
                if rule.pays(&|index| within.rate(variables[index])) && rule.applies(&facts(), ty, self.mode) {
                    found(Match { entry, rule, variables });
                }
            };
            let (goals, bound) = Default::default();
            Matcher { within, rule, goals, bound, steps: 0, accept }.operands(def, terms, operands);
        }
    }
}

fn outline_of<E: Expressions>(within: &E, operands: &[E::Item], level: u32) -> Outline {
    let mut outline = Outline::EMPTY;
    for &operand in operands {
        if within.constant(operand).is_some() {
            outline = outline.with_constant(level);
        }
        for (kind, inner) in within.forms(operand) {
            outline = outline.with_operation(level, kind);
            if level + 1 < Outline::LEVELS {
                outline = outline.with_all(outline_of(within, inner, level + 1));
            }
        }
    }
    outline
}

/// Matches one pattern by backtracking.
struct Matcher<'a, E: Expressions> {
    within: &'a E,
    rule: &'a Rule,
    /// The terms that have still to match, each with its item.
    goals: SmallVec<[(&'a Term, E::Item); 8]>,
    bound: [Option<E::Item>; MAX_VARIABLES],
    steps: u32,
    accept: &'a mut dyn FnMut(SmallVec<[E::Item; MAX_VARIABLES]>),
}

impl<'a, E: Expressions> Matcher<'a, E> {
    fn operands(&mut self, def: &OpDef, terms: &'a [Term], operands: &[E::Item]) {
        let first = self.goals.len();
        self.goals.extend(terms.iter().zip(operands.iter().copied()));
        self.rest();
        if let [left, right, ..] = *operands
            && def.is(Traits::COMMUTATIVE)
            && left != right
        {
            (self.goals[first].1, self.goals[first + 1].1) = (right, left);
            self.rest();
        }
        self.goals.truncate(first);
    }

    /// Tries every way to meet the goals, and leaves them as they were.
    fn rest(&mut self) {
        self.steps += 1;
        if self.steps > MAX_STEPS {
            return;
        }
        let Some((term, item)) = self.goals.pop() else {
            return (self.accept)(self.bound.iter().flatten().copied().collect());
        };
        let within = self.within;
        match *term {
            Term::Variable(index) if self.bound[index] == Some(item) => self.rest(),
            Term::Variable(index) => {
                if self.bound[index].is_none() && (!self.rule.is_constant(index) || within.constant(item).is_some()) {
                    self.bound[index] = Some(item);
                    self.rest();
                    self.bound[index] = None;
                }
            }
            Term::Literal(literal) => {
                if within.constant(item).is_some_and(|(ty, bits)| literal.bits(ty) == Some(bits)) {
                    self.rest();
                }
            }
            Term::Apply(def, ref terms) => {
                for (_, operands) in within.forms(item).filter(|form| form.0 == def.kind) {
                    self.operands(def, terms, operands);
                }
            }
        }
        self.goals.push((term, item));
    }
}
