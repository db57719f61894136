//! Builds the graph of one function, in one walk.
//!
//! A jump matters to what it skips. If only some invocations take it, then the rest of each construct that it leaves is
//! divergent, and so are a left loop's later iterations, and the values that it sends.

use super::graph::{Dependences, Fact, Role};
use super::sources::{Object, Sources, escapes};
use super::{Level, Rules, Uniformity};
use aclspv_dialects::{func, mem, scf};
use aclspv_ir::{Block, Body, Flow, Op, Traits, Value};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

impl Dependences {
    /// `known` must already hold the dependences of the callees.
    pub fn of(body: &Body, sources: &Sources, known: &Uniformity) -> Dependences {
        let (found, open, objects) = Default::default();
        let mut builder = Builder { body, sources, known, found, open, objects };
        for (index, &param) in body.params().iter().enumerate() {
            let node = builder.value(param);
            builder.found.graph[node].1.params = Fact::bit(index);
        }
        let start = builder.join(Role::Control, &[]);
        builder.open.push(Frame { construct: None, choice: start, local: start, absolute: start, escapes: None });
        builder.region(body.blocks(body.root()));
        builder.found.propagate();
        builder.found
    }
}

/// A construct that is open, or the function itself.
struct Frame {
    construct: Option<Op>,
    /// What decides which arm runs, or whether a loop's invocations are all still in it.
    choice: NodeIndex,
    /// What decides who gets to the current place, of those that entered the construct.
    local: NodeIndex,
    /// The same, of those that entered the function.
    absolute: NodeIndex,
    /// What decides who jumps out of the construct to somewhere other than its end.
    escapes: Option<NodeIndex>,
}

struct Builder<'a> {
    body: &'a Body,
    sources: &'a Sources<'a>,
    known: &'a Uniformity,
    found: Dependences,
    open: Vec<Frame>,
    /// What each `mem.alloca` holds.
    objects: FxHashMap<Op, NodeIndex>,
}

impl Builder<'_> {
    fn join(&mut self, role: Role, inputs: &[NodeIndex]) -> NodeIndex {
        let node = self.found.graph.add_node((role, Fact::default()));
        inputs.iter().for_each(|&input| self.flow(input, node));
        node
    }

    fn flow(&mut self, from: NodeIndex, to: NodeIndex) {
        self.found.graph.add_edge(from, to, ());
    }

    fn at_least(&mut self, node: NodeIndex, level: Level) {
        let fact = &mut self.found.graph[node].1;
        fact.level = fact.level.max(level);
    }

    fn value(&mut self, value: Value) -> NodeIndex {
        let node = self.found.values[value].unwrap_or_else(|| self.join(Role::Data, &[]));
        *self.found.values[value].insert(node)
    }

    fn values(&mut self, values: &[Value]) -> Vec<NodeIndex> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn frame(&mut self) -> &mut Frame {
        self.open.last_mut().expect("the function's own frame stays open")
    }

    /// From here on in the block, `control` also decides who gets there.
    fn narrow_by(&mut self, control: NodeIndex) {
        let (local, absolute) = (self.frame().local, self.frame().absolute);
        self.frame().local = self.join(Role::Control, &[local, control]);
        self.frame().absolute = self.join(Role::Control, &[absolute, control]);
    }

    fn region(&mut self, blocks: &[Block]) {
        for (index, &block) in blocks.iter().enumerate() {
            // Nothing is known of the branches between blocks.
            if blocks.len() > 1 {
                let unknown = self.join(Role::Control, &[]);
                self.at_least(unknown, Level::Varying);
                self.narrow_by(unknown);
                for argument in self.values(if index > 0 { self.body.arguments(block) } else { &[] }) {
                    self.flow(unknown, argument);
                }
            }
            for op in self.body.ops(block) {
                self.found.controls[op] = Some(self.frame().absolute);
                match self.body.kind(op) {
                    _ if !self.body.regions(op).is_empty() => self.construct(op),
                    scf::UNREACHABLE if self.sources.rules == Rules::Semantic => {}
                    _ if self.body.is(op, Traits::TERMINATOR) => self.jump(op, self.body.jump_target(op)),
                    func::CALL => self.call(op),
                    _ => self.plain(op),
                }
            }
        }
    }

    fn construct(&mut self, op: Op) {
        let (body, is_wgsl) = (self.body, self.sources.rules == Rules::Wgsl);
        let operands = self.values(body.operands(op));
        let choice = match body.flow(op) {
            Flow::Choice if !operands.is_empty() => self.join(Role::Choice(op), &operands),
            _ => self.join(Role::Control, &[]),
        };
        let arguments: Vec<Value> = body.inner_blocks(op).flat_map(|block| body.arguments(block)).copied().collect();
        let arguments = self.values(&arguments);
        if body.is_construct(op) {
            operands.iter().zip(arguments).for_each(|(&initial, argument)| self.flow(initial, argument));
        } else {
            let unknown = arguments.into_iter().chain(self.values(body.results(op))).chain([choice]);
            unknown.for_each(|node| self.at_least(node, Level::Varying));
        }

        let outside = self.frame().absolute;
        let (inside, arm_ends) = (self.join(Role::Control, &[outside, choice]), self.join(Role::Control, &[]));
        self.open.push(Frame { construct: Some(op), choice, local: choice, absolute: inside, escapes: None });
        for &region in body.regions(op) {
            (self.frame().local, self.frame().absolute) = (choice, inside);
            self.region(body.blocks(region));
            let end = self.frame().local;
            self.flow(end, arm_ends);
        }
        if is_wgsl && body.flow(op) == Flow::Loop {
            self.flow(arm_ends, choice);
        }
        if let Some(escapes) = self.open.pop().and_then(|frame| frame.escapes) {
            self.narrow_by(if is_wgsl { arm_ends } else { escapes });
        }
    }

    /// A jump to the end or the next iteration of `target`, or else out of the function.
    fn jump(&mut self, op: Op, target: Option<Op>) {
        let (body, is_continue) = (self.body, self.body.flow(op) == Flow::Continue);
        // What decides who makes the jump, of those that entered the construct that the loop below has reached.
        let mut path = self.frame().local;
        for depth in (0..self.open.len()).rev() {
            let Frame { construct, choice, local, escapes, .. } = self.open[depth];
            path = self.join(Role::Control, &[path, local]);
            let is_target = construct == target;
            if construct.is_some_and(|construct| body.flow(construct) == Flow::Loop) && !(is_target && is_continue) {
                self.flow(path, choice);
            }
            if is_target {
                break;
            }
            let escapes = escapes.unwrap_or_else(|| self.join(Role::Control, &[]));
            self.flow(path, escapes);
            self.open[depth].escapes = Some(escapes);
        }

        let destination = body.destination(op);
        let receivers = match destination {
            Some(join) => self.values(body.receivers(join)),
            None if body.kind(op) == func::RETURN => self.results(body.operands(op).len()),
            None => return,
        };
        // The loop itself is a sender too.
        let is_only_continue = is_continue && destination.is_some_and(|join| body.senders(join).nth(2).is_none());
        for (&value, receiver) in body.operands(op).iter().zip(receivers) {
            let given = self.value(value);
            self.flow(given, receiver);
            // Where all jumps that give something else are uniform, it does not matter which of the rest gives zero.
            let is_zero = body.as_constant(value) == Some(0) || body.is_undef(value);
            if !(is_only_continue || is_zero && self.sources.rules == Rules::Semantic) {
                self.flow(path, receiver);
            }
        }
    }

    /// The nodes of the function's results. In WGSL they travel in one struct, which is uniform only as a whole.
    fn results(&mut self, count: usize) -> Vec<NodeIndex> {
        while self.found.results.len() < count {
            let shared = self.found.results.first().copied().filter(|_| self.sources.rules == Rules::Wgsl);
            let node = shared.unwrap_or_else(|| self.join(Role::Data, &[]));
            self.found.results.push(node);
        }
        self.found.results.clone()
    }

    fn call(&mut self, op: Op) {
        let callee = func::callee(self.body, op).and_then(|name| self.sources.module.items.get_index_of(name));
        self.found.calls.extend(callee.map(|callee| (op, callee)));
        let arguments = self.values(self.body.operands(op));
        for (index, result) in self.values(self.body.results(op)).into_iter().enumerate() {
            let summary = callee.map(|callee| &self.known.function(callee).dependences);
            let Some(fact) = summary.and_then(|summary| Some(summary.graph[*summary.results.get(index)?].1)) else {
                self.at_least(result, Level::Varying);
                continue;
            };
            self.at_least(result, fact.level);
            fact.among(&arguments).for_each(|&argument| self.flow(argument, result));
        }
    }

    fn plain(&mut self, op: Op) {
        let (body, kind) = (self.body, self.body.kind(op));
        let (level, follows_operands) = self.sources.level_of(body, op);
        let mut inputs = if follows_operands { self.values(body.operands(op)) } else { Vec::new() };
        if kind == mem::STORE {
            inputs.push(self.frame().absolute);
        }
        let node = self.join(Role::Data, &inputs);
        self.at_least(node, level);
        for result in self.values(body.results(op)) {
            self.flow(node, result);
        }

        let pointer = matches!(kind, mem::LOAD | mem::STORE).then(|| mem::accessed_pointer(body, op));
        match pointer.and_then(|pointer| self.sources.object(body, pointer)) {
            Some(Object::Alloca(alloca)) => {
                let object = self.objects.get(&alloca).copied().unwrap_or_else(|| self.contents(alloca));
                if kind == mem::STORE { self.flow(node, object) } else { self.flow(object, node) }
            }
            Some(Object::Global(global)) if kind == mem::STORE && self.sources.is_private(global) => {
                self.found.private_stores.push((global, node));
            }
            _ => {}
        }
    }

    /// A new node for all that an object ever holds.
    fn contents(&mut self, alloca: Op) -> NodeIndex {
        let node = self.join(Role::Data, &[]);
        if self.sources.rules == Rules::Wgsl || escapes(self.body, self.body.result(alloca)) {
            self.at_least(node, Level::Varying);
        }
        self.objects.insert(alloca, node);
        node
    }
}
