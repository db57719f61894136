//! What depends on what in one function. A node is a value, a private object, or the control flow at some place.
//! Invariant: a node is never more uniform than one that it depends on.

use super::Level;
use aclspv_ir::{Op, SideTable, Value};
use petgraph::Direction;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashSet;

/// How uniform something is, in terms of the function's parameters.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Fact {
    /// Its level if all the parameters are uniform.
    pub level: Level,
    /// A bit for each parameter that it depends on. The last bit also stands for all later ones.
    pub params: u64,
}

impl Fact {
    pub fn bit(param: usize) -> u64 {
        1 << param.min(63)
    }

    /// `all` has an entry for each parameter. Gives the entries of those that this fact depends on.
    pub fn among<T>(self, all: &[T]) -> impl Iterator<Item = &T> {
        all.iter().enumerate().filter(move |&(index, _)| self.params & Fact::bit(index) != 0).map(|(_, each)| each)
    }

    fn join(self, other: Fact) -> Fact {
        Fact { level: self.level.max(other.level), params: self.params | other.params }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Data,
    Control,
    /// The control flow that this branch or switch chooses.
    Choice(Op),
}

#[derive(Default)]
pub struct Dependences {
    pub graph: DiGraph<(Role, Fact), ()>,
    pub values: SideTable<Value, Option<NodeIndex>>,
    pub controls: SideTable<Op, Option<NodeIndex>>,
    pub results: Vec<NodeIndex>,
    /// What is stored in each private global, by its place in the module.
    pub private_stores: Vec<(usize, NodeIndex)>,
    /// Each call, with its callee's place in the module.
    pub calls: Vec<(Op, usize)>,
}

impl Dependences {
    pub fn value(&self, value: Value) -> Fact {
        self.values[value].map_or_else(Fact::default, |node| self.graph[node].1)
    }

    pub fn control(&self, op: Op) -> Fact {
        self.controls[op].map_or_else(Fact::default, |node| self.graph[node].1)
    }

    pub fn private_stores(&self) -> impl Iterator<Item = (usize, Fact)> {
        self.private_stores.iter().map(|&(global, node)| (global, self.graph[node].1))
    }

    pub fn deciders(&self, ops: &[Op]) -> Vec<Op> {
        let mut pending: Vec<NodeIndex> = ops.iter().filter_map(|&op| self.controls[op]).collect();
        let (mut seen, mut deciders) = (FxHashSet::default(), Vec::new());
        while let Some(node) = pending.pop() {
            match self.graph[node].0 {
                _ if !seen.insert(node) => {}
                Role::Data => {}
                Role::Control => pending.extend(self.graph.neighbors_directed(node, Direction::Incoming)),
                Role::Choice(construct) => deciders.push(construct),
            }
        }
        deciders
    }

    pub fn propagate(&mut self) {
        let mut pending: Vec<NodeIndex> = self.graph.node_indices().rev().collect();
        while let Some(node) = pending.pop() {
            let mut dependents = self.graph.neighbors(node).detach();
            while let Some(dependent) = dependents.next_node(&self.graph) {
                let joined = self.graph[dependent].1.join(self.graph[node].1);
                if std::mem::replace(&mut self.graph[dependent].1, joined) != joined {
                    pending.push(dependent);
                }
            }
        }
    }
}
