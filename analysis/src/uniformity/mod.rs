//! Uniformity: among which invocations a value is the same, and which of them reach an operation together.
//!
//! A value is judged among the invocations that compute it together, so a loop's counter is uniform even under a
//! condition that is not. [`Function::control`] says whether those are all of them.
//!
//! Each function becomes a graph of what depends on what. Callees go first, and leave a summary: how uniform each result
//! is, given the parameters. So a helper may give a uniform result at one call and a varying one at the next.
//! Inside a function, a parameter is as uniform as the least uniform of its arguments.

mod build;
mod graph;
mod sources;

use crate::call_graph::CallGraph;
use aclspv_common::reflection::Stage;
use aclspv_dialects::{func, gpu, keys};
use aclspv_ir::{Body, Module, Op, Value};
use graph::{Dependences, Fact};
use sources::Sources;

/// From the most uniform to the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    /// The same in the whole launch.
    #[default]
    Launch,
    /// The same in a work-group.
    Group,
    /// It may differ between any two invocations.
    Varying,
}

impl Level {
    /// How uniform the results of `op` are if its operands are. It looks at nothing else, so it is cheap, and knows less
    /// than [`Uniformity`].
    pub fn given_by(body: &Body, op: Op) -> Level {
        sources::level_by_itself(body, op, Rules::Semantic)
    }
}

/// What counts as proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rules {
    /// What holds in every program without a data race.
    Semantic,
    /// No more than a WGSL compiler finds in the code that we give it. It trusts no memory that can change, and once a
    /// jump leaves a construct, it takes every condition inside to decide what follows.
    #[doc(hidden)]
    Wgsl,
}

/// The uniformity of a module. Functions are numbered as the module's items are.
pub struct Uniformity(Vec<Function>);

/// The uniformity of one function, over all its calls.
#[derive(Default)]
pub struct Function {
    dependences: Dependences,
    params: Vec<Level>,
    /// The level of the control flow at its calls.
    entry: Level,
}

impl Uniformity {
    /// Analyses all functions.
    pub fn new(module: &Module, rules: Rules) -> Uniformity {
        let calls = CallGraph::new(module);
        let groups = calls.callees_first();
        let order = groups.concat();
        let recursive: Vec<usize> = groups.into_iter().filter(|group| calls.is_recursive(group)).flatten().collect();
        let mut sources = Sources::new(module, rules);
        loop {
            let mut uniformity = Uniformity(module.items().map(|_| Function::default()).collect());
            for &index in order.iter().filter(|&&index| !module.items[index].body.is_empty()) {
                uniformity.0[index].dependences = Dependences::of(&module.items[index].body, &sources, &uniformity);
            }
            uniformity.pass_down(module, &order, &recursive);
            // A private global carries values between functions, so the analysis runs again until those settle.
            let mut has_changed = false;
            for function in &uniformity.0 {
                for (global, fact) in function.dependences.private_stores() {
                    has_changed |= sources.note_store(global, function.level(fact).max(function.entry));
                }
            }
            if !has_changed {
                return uniformity;
            }
        }
    }

    /// The uniformity of the item at `index`.
    pub fn function(&self, index: usize) -> &Function {
        &self.0[index]
    }

    /// Gives each function the levels of its arguments and of its calls. `order` has callees first.
    fn pass_down(&mut self, module: &Module, order: &[usize], recursive: &[usize]) {
        for &index in order.iter().rev().filter(|&&index| !module.items[index].body.is_empty()) {
            let (item, function) = (&module.items[index], &mut self.0[index]);
            let is_compute_kernel = func::is_kernel(item) && gpu::stage_of(item) == Stage::Compute;
            function.params.resize(item.body.params().len(), Level::Launch);
            let has_unknown_callers = item.attrs.has(keys::PUBLIC) || func::is_kernel(item);
            if has_unknown_callers && !is_compute_kernel || recursive.contains(&index) {
                function.params.fill(Level::Varying);
                function.entry = Level::Varying;
            }

            for (call, callee) in self.0[index].dependences.calls.clone() {
                let caller = &self.0[index];
                let control = caller.control(call);
                let arguments: Vec<Level> = item.body.operands(call).iter().map(|&value| caller.value(value)).collect();
                let callee = &mut self.0[callee];
                callee.entry = callee.entry.max(control);
                callee.params.resize(arguments.len(), Level::Launch);
                callee.params.iter_mut().zip(arguments).for_each(|(param, level)| *param = level.max(*param));
            }
        }
    }
}

impl Function {
    /// Among which of the invocations that compute a value together it is the same.
    pub fn value(&self, value: Value) -> Level {
        self.level(self.dependences.value(value))
    }

    /// Which invocations reach an operation all together, or not at all.
    pub fn control(&self, op: Op) -> Level {
        self.level(self.dependences.control(op)).max(self.entry)
    }

    /// The branches and switches of this function whose choice decides whether any of `ops` is reached.
    #[doc(hidden)]
    pub fn deciders(&self, ops: &[Op]) -> Vec<Op> {
        self.dependences.deciders(ops)
    }

    fn level(&self, fact: Fact) -> Level {
        fact.among(&self.params).copied().fold(fact.level, Level::max)
    }
}
