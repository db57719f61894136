//! The IR as an `egg` language, and the rules at work on its e-graph.

use super::rate::Rate;
use super::rule::Scope;
use super::scan::Code;
use super::search::{Expressions, Search};
use aclspv_plugin::analyses::bits::Facts;
use aclspv_plugin::{Op, OpDef, OpKind, SideTable, Traits, Type, Value};
use egg::{DidMerge, Id, Language};
use smallvec::SmallVec;

/// How many times its first size the e-graph may grow to.
const MAX_GROWTH: usize = 4;
/// How many forms of an operand a search tries. Thousands of values may prove to be one constant, with as many users.
const MAX_FORMS: usize = 32;

/// The class of each value that the e-graph has.
pub type Classes = SideTable<Value, Option<Id>>;

pub type Graph = egg::EGraph<Node, Analysis>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    Constant(u64),
    /// A value that no rule can see into.
    Opaque(Value),
    Apply(OpKind),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub head: Head,
    pub ty: Type,
    pub children: SmallVec<[Id; 4]>,
}

impl Language for Node {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head
    }

    fn matches(&self, other: &Node) -> bool {
        (self.head, self.ty) == (other.head, other.ty)
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}", self.head)
    }
}

/// What is known of a class, from all its nodes.
#[derive(Clone, Copy, Debug)]
pub struct Known {
    pub facts: Facts,
    pub rate: Rate,
}

#[derive(Clone, Debug)]
pub struct Analysis {
    /// That of the node that is being added.
    incoming: Known,
}

impl egg::Analysis<Node> for Analysis {
    type Data = Known;

    fn make(graph: &mut Graph, _: &Node, _: Id) -> Known {
        graph.analysis.incoming
    }

    fn remake(graph: &mut Graph, _: &Node, class: Id) -> Known {
        graph[class].data
    }

    fn merge(&mut self, kept: &mut Known, other: Known) -> DidMerge {
        *kept = Known { facts: kept.facts.and(other.facts), rate: kept.rate.or(other.rate) };
        DidMerge(false, false)
    }
}

impl Expressions for Graph {
    type Item = Id;

    fn forms(&self, class: Id) -> impl Iterator<Item = (OpKind, &[Id])> {
        self[class].iter().filter_map(Node::form).take(MAX_FORMS)
    }

    fn constant(&self, class: Id) -> Option<(Type, u64)> {
        let Facts { ty, constant, .. } = self[class].data.facts;
        constant.map(|bits| (ty, bits))
    }

    fn facts(&self, class: Id) -> Facts {
        self[class].data.facts
    }

    fn rate(&self, class: Id) -> Rate {
        self[class].data.rate
    }
}

impl Node {
    pub fn form(&self) -> Option<(OpKind, &[Id])> {
        if let Head::Apply(kind) = self.head { Some((kind, &self.children)) } else { None }
    }
}

/// The e-graph of `ops`, which are in the order of the text, before any rule. It also gives the classes of `openings`.
pub fn of(code: &Code, ops: &[Op], openings: &[Op]) -> (Graph, Classes, Vec<Id>) {
    let incoming = Known { facts: Facts::unknown(Type::BOOL), rate: Rate::default() };
    let (mut graph, mut classes) = (Graph::new(Analysis { incoming }), Classes::default());
    let known = |value| Known { facts: code.facts(value), rate: code.rate(value) };
    for &op in ops {
        let class_of = |&value: &Value| {
            *classes[value].get_or_insert_with(|| add(&mut graph, Head::Opaque(value), &[], known(value)))
        };
        let children: SmallVec<[Id; 4]> = code.body.operands(op).iter().map(class_of).collect();
        let result = code.body.result(op);
        classes[result] = Some(apply(&mut graph, code.body.def(op), &children, known(result)));
    }
    let openings = openings.iter().filter_map(|&op| classes[code.body.result(op)]).collect();
    (graph, classes, openings)
}

/// Applies the rules so often, or until they find nothing new. Returns the name of a rule for each form that it found.
/// The first iteration searches the classes in `openings`, and each later one only what the last has changed.
pub fn saturate(graph: &mut Graph, search: &Search, openings: Vec<Id>, iterations: u32) -> Vec<&'static str> {
    let (max_nodes, mut fired) = ((graph.total_size() + 50) * MAX_GROWTH, Vec::new());
    // The real clock takes up to 80 ms to calibrate, and `egg` reads it only for its log.
    let clock = quanta::Clock::mock().0;
    let mut changed = Vec::from_iter(openings.iter().copied().filter(|&class| graph.constant(class).is_some()));
    let mut fresh = openings;
    for _ in 0..iterations {
        let mut matches = Vec::new();
        for id in with_users(graph, fresh, &changed, search.catalog.height() - 1) {
            let node = graph.id_to_node(id).clone().map_children(|child| graph.find(child));
            if let Some(form) = node.form() {
                search.at(&*graph, form, node.ty, |found| matches.push((id, node.ty, found)));
            }
        }
        let known = graph.nodes().len();
        changed.clear();
        for (class, ty, found) in matches {
            if graph.total_size() < max_nodes
                && let Some(new) = found.rule.replace(&mut Builder { graph, variables: &found.variables }, ty)
                && graph.union(class, new)
            {
                changed.push(class);
                fired.push(found.entry.name());
            }
        }
        if changed.is_empty() {
            break;
        }
        quanta::with_clock(&clock, || graph.rebuild());
        fresh = (known..graph.nodes().len()).map(Id::from).collect();
    }
    fired
}

/// In order: `nodes`, and those that are at most `levels` above one of `classes`.
fn with_users(graph: &Graph, mut nodes: Vec<Id>, classes: &[Id], levels: usize) -> Vec<Id> {
    let (mut level, mut seen) = (classes.to_vec(), vec![false; graph.nodes().len()]);
    for _ in 0..levels {
        level.retain(|&id| !std::mem::replace(&mut seen[usize::from(graph.find(id))], true));
        level = level.iter().flat_map(|&class| graph[class].parents()).collect();
        nodes.extend(&level);
    }
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

/// A node whose value is known is added as that constant.
fn add(graph: &mut Graph, head: Head, children: &[Id], mut known: Known) -> Id {
    let (head, children) = known.facts.constant.map_or((head, children), |bits| (Head::Constant(bits), &[]));
    if known.facts.constant.is_some() {
        known.rate = Rate::default();
    }
    graph.analysis.incoming = known;
    graph.add(Node { head, ty: known.facts.ty, children: SmallVec::from_slice(children) })
}

fn apply(graph: &mut Graph, def: &OpDef, operands: &[Id], known: Known) -> Id {
    add(graph, Head::Apply(def.kind), &in_order(graph, def, operands), known)
}

/// Sorts commutative operands, with a constant last, so that `x + y` and `y + x` are one node.
pub fn in_order(graph: &Graph, def: &OpDef, operands: &[Id]) -> SmallVec<[Id; 4]> {
    let mut operands = SmallVec::<[Id; 4]>::from_slice(operands);
    if let Some(pair) = operands.get_mut(..2).filter(|_| def.is(Traits::COMMUTATIVE)) {
        pair.sort_by_key(|&class| (graph.constant(class).is_some(), graph.find(class)));
    }
    operands
}

/// Builds the replacement of one match.
struct Builder<'a> {
    graph: &'a mut Graph,
    variables: &'a [Id],
}

impl Scope for Builder<'_> {
    type Item = Id;

    fn variable(&self, index: usize) -> Id {
        self.variables[index]
    }

    fn type_of(&self, class: Id) -> Type {
        self.graph.facts(class).ty
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Id {
        add(self.graph, Head::Constant(bits), &[], Known { facts: Facts::constant(ty, bits), rate: Rate::default() })
    }

    fn apply(&mut self, def: &'static OpDef, operands: &[Id], ty: Type) -> Id {
        let facts: SmallVec<[_; 4]> = operands.iter().map(|&operand| self.graph.facts(operand)).collect();
        let rate = operands.iter().map(|&operand| self.graph.rate(operand)).fold(Rate::default(), Rate::with);
        apply(self.graph, def, operands, Known { facts: Facts::after(def, &facts, ty), rate })
    }
}
