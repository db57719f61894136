//! Who calls whom. A node's index is its item's index in the module.

use aclspv_common::Loc;
use aclspv_dialects::func;
use aclspv_ir::Module;
use petgraph::Direction;
use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

/// One edge for each call, with its place.
pub struct CallGraph(DiGraph<(), Loc>);

/// One call. Functions are named by their index in the module.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The function that holds it.
    pub caller: usize,
    /// The function that it calls.
    pub callee: usize,
    /// Its place.
    pub loc: Loc,
}

impl CallGraph {
    /// The direct calls of a module.
    pub fn new(module: &Module) -> CallGraph {
        let mut graph = DiGraph::new();
        let nodes: Vec<_> = module.items.iter().map(|_| graph.add_node(())).collect();
        for (item, &caller) in module.items.values().zip(&nodes) {
            for op in item.body.walk() {
                if let Some(callee) = func::callee(&item.body, op).and_then(|name| module.items.get_index_of(name)) {
                    graph.add_edge(caller, nodes[callee], item.body.loc(op));
                }
            }
        }
        CallGraph(graph)
    }

    /// Every call.
    pub fn calls(&self) -> impl Iterator<Item = Call> {
        self.0.edge_references().map(|edge| Call {
            caller: edge.source().index(),
            callee: edge.target().index(),
            loc: *edge.weight(),
        })
    }

    /// One for each call that the item makes.
    pub fn callees(&self, item: usize) -> impl Iterator<Item = usize> {
        self.0.neighbors(NodeIndex::new(item)).map(NodeIndex::index)
    }

    /// The items, in groups that call each other, with each group after all that it calls.
    pub fn callees_first(&self) -> Vec<Vec<usize>> {
        kosaraju_scc(&self.0).into_iter().map(|group| group.into_iter().map(NodeIndex::index).collect()).collect()
    }

    /// Whether some function calls the item.
    #[doc(hidden)]
    pub fn is_called(&self, item: usize) -> bool {
        self.0.first_edge(NodeIndex::new(item), Direction::Incoming).is_some()
    }

    /// Whether the items of one of the [groups](Self::callees_first) can reach themselves.
    pub fn is_recursive(&self, group: &[usize]) -> bool {
        group.len() > 1 || self.0.contains_edge(NodeIndex::new(group[0]), NodeIndex::new(group[0]))
    }

    /// A shortest chain of calls from `item` back to itself.
    #[doc(hidden)]
    pub fn cycle(&self, item: usize) -> Option<Vec<Call>> {
        let start = NodeIndex::new(item);
        let (_, mut path) = astar(&self.0, start, |node| self.0.contains_edge(node, start), |_| 1, |_| 0)?;
        path.push(start);
        let call = |pair: &[NodeIndex]| {
            let loc = self.0.edges_connecting(pair[0], pair[1]).last().map(|edge| *edge.weight())?;
            Some(Call { caller: pair[0].index(), callee: pair[1].index(), loc })
        };
        path.windows(2).map(call).collect()
    }
}
