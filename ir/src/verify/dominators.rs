//! Dominance in a graph, by Lengauer and Tarjan's algorithm. It is close to linear on any shape, and a query is constant.

const NONE: usize = usize::MAX;

pub(super) struct Dominators {
    /// For each node that the root reaches, the range of numbers that it and the nodes that it dominates have.
    spans: Vec<Option<(usize, usize)>>,
}

impl Dominators {
    /// Node 0 is the root.
    pub fn of(successors: &[Vec<usize>]) -> Dominators {
        let search = Search::of(successors);
        let immediate = search.immediate_dominators();
        let count = immediate.len();
        let mut sizes = vec![1; count];
        (1..count).rev().for_each(|node| sizes[immediate[node]] += sizes[node]);
        // A dominator is found before its children, so it can hand each a part of its range.
        let (mut starts, mut free) = (vec![0; count], vec![1; count]);
        for node in 1..count {
            starts[node] = free[immediate[node]];
            free[immediate[node]] += sizes[node];
            free[node] = starts[node] + 1;
        }
        let span = |&number: &usize| (number != NONE).then(|| (starts[number], starts[number] + sizes[number]));
        Dominators { spans: search.numbers.iter().map(span).collect() }
    }

    /// What nothing reaches is dominated by all.
    pub fn dominates(&self, earlier: usize, later: usize) -> bool {
        self.spans[later]
            .is_none_or(|(at, _)| self.spans[earlier].is_some_and(|(start, end)| (start..end).contains(&at)))
    }
}

/// A depth-first search. All but `numbers` is in the order in which it found the nodes.
struct Search {
    numbers: Vec<usize>,
    parents: Vec<usize>,
    predecessors: Vec<Vec<usize>>,
}

impl Search {
    fn of(successors: &[Vec<usize>]) -> Search {
        let (mut numbers, mut parents, mut predecessors) = (vec![NONE; successors.len()], Vec::new(), Vec::new());
        let mut edges = vec![(0, 0)];
        while let Some((from, node)) = edges.pop() {
            if numbers[node] == NONE {
                numbers[node] = parents.len();
                parents.push(from);
                predecessors.push(Vec::new());
                edges.extend(successors[node].iter().map(|&next| (numbers[node], next)));
            }
            predecessors[numbers[node]].push(from);
        }
        Search { numbers, parents, predecessors }
    }

    fn immediate_dominators(&self) -> Vec<usize> {
        let count = self.parents.len();
        let mut forest = Forest { above: vec![NONE; count], least: (0..count).collect(), semi: (0..count).collect() };
        let (mut immediate, mut waiting) = (vec![0; count], vec![Vec::new(); count]);
        for node in (1..count).rev() {
            for &predecessor in &self.predecessors[node] {
                let least = forest.least_on_path(predecessor);
                forest.semi[node] = forest.semi[node].min(forest.semi[least]);
            }
            waiting[forest.semi[node]].push(node);
            let parent = self.parents[node];
            forest.above[node] = parent;
            for below in std::mem::take(&mut waiting[parent]) {
                let least = forest.least_on_path(below);
                immediate[below] = if forest.semi[least] < forest.semi[below] { least } else { parent };
            }
        }
        for node in 1..count {
            if immediate[node] != forest.semi[node] {
                immediate[node] = immediate[immediate[node]];
            }
        }
        immediate
    }
}

/// The part of the search tree that is done, with its paths compressed.
struct Forest {
    above: Vec<usize>,
    /// The node with the least semi-dominator on the way to `above`.
    least: Vec<usize>,
    semi: Vec<usize>,
}

impl Forest {
    /// Of the nodes from `node` up to its root, without the root.
    fn least_on_path(&mut self, node: usize) -> usize {
        let up = |&node: &usize| Some(self.above[node]).filter(|&above| above != NONE && self.above[above] != NONE);
        let path: Vec<_> = std::iter::successors(Some(node), up).collect();
        for pair in path.windows(2).rev() {
            let (below, above) = (pair[0], pair[1]);
            if self.semi[self.least[above]] < self.semi[self.least[below]] {
                self.least[below] = self.least[above];
            }
            self.above[below] = self.above[above];
        }
        self.least[node]
    }
}

#[cfg(test)]
mod tests {
    use super::Dominators;
    use std::hash::BuildHasher;

    fn reaches(graph: &[Vec<usize>], avoided: usize, goal: usize) -> bool {
        let (mut seen, mut pending) = (vec![false; graph.len()], vec![0]);
        while let Some(node) = pending.pop() {
            if node != avoided && !std::mem::replace(&mut seen[node], true) {
                pending.extend(&graph[node]);
            }
        }
        seen[goal]
    }

    #[test]
    fn a_node_dominates_what_cannot_be_reached_without_it() {
        for seed in 0..1000 {
            let count = 2 + seed % 11;
            let random = |salt| (rustc_hash::FxBuildHasher.hash_one((seed, salt)) >> 8) as usize;
            let targets = |node| (0..1 + random((node, 3)) % 3).map(|edge| random((node, edge)) % count).collect();
            let graph: Vec<Vec<usize>> = (0..count).map(targets).collect();
            let dominators = Dominators::of(&graph);
            for (earlier, later) in (0..count * count).map(|pair| (pair / count, pair % count)) {
                let expected = !reaches(&graph, earlier, later);
                assert_eq!(dominators.dominates(earlier, later), expected, "{earlier} and {later} in {graph:?}");
            }
        }
    }
}
