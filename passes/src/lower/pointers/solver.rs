//! Works out the facts of all pointers. It goes through each entry point and what that calls, until it learns no more.
//! Invariant: facts only grow, so that comes to an end.

use super::analysis::{Fact, Instance};
use super::heap::{Contents, Heap};
use super::outline::{Outline, Role, is_atomic, steps};
use super::position::gcd;
use super::roots::{Addressed, Root, RootSet, Roots};
use super::twins;
use aclspv_analysis::bits::{Congruence, KnownBits};
use aclspv_common::Options;
use aclspv_common::options::Addressing;
use aclspv_dialects::{arith, func, mem};
use aclspv_ir::{Body, Flow, Module, Op, Space};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// Past this many instances of a function for one entry point, its other calls share one, which takes tags.
const MAX_INSTANCES: usize = 16;

/// Gives all instances, and the indices of those that the entry points reach.
pub fn solve(
    module: &Module,
    options: &Options,
    outlines: &FxHashMap<usize, Outline>,
    roots: &mut Roots,
    entries: &[usize],
) -> (Vec<Instance>, Vec<usize>) {
    let has_device_addresses = options.addressing == Addressing::Physical;
    let mut solver = Solver {
        module,
        outlines,
        roots,
        known_bits: module.items().map(|_| KnownBits::default()).collect(),
        heaps: entries.iter().map(|_| Heap::new(has_device_addresses)).collect(),
        instances: Vec::new(),
        by_key: FxHashMap::default(),
        instance_counts: FxHashMap::default(),
        entry: 0,
        tracks_memory: false,
        visit: 0,
        has_changed: true,
    };
    let live = solver.solve(entries);
    (solver.instances, live)
}

/// What tells one instance from another.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    function: usize,
    /// Set where the instance depends on what the entry point has in memory.
    entry: Option<usize>,
    /// `None` for the instance that takes all the rest.
    arguments: Option<Vec<RootSet>>,
}

struct Solver<'a> {
    module: &'a Module,
    outlines: &'a FxHashMap<usize, Outline>,
    roots: &'a mut Roots,
    /// By the index of the function.
    known_bits: Vec<KnownBits>,
    heaps: Vec<Heap>,
    instances: Vec<Instance>,
    by_key: FxHashMap<Key, usize>,
    /// By function and entry point.
    instance_counts: FxHashMap<(usize, usize), usize>,
    /// The number of the entry point that is being visited.
    entry: usize,
    /// Whether that entry point ever makes a pointer from memory or a number.
    tracks_memory: bool,
    /// Counts the visits to entry points. An instance is gone through once in each, unless its arguments grow.
    visit: usize,
    /// Whether a fact grew after it was used, so that the entry points must be visited again.
    has_changed: bool,
}

impl Solver<'_> {
    /// Gives the live instances.
    fn solve(&mut self, entries: &[usize]) -> Vec<usize> {
        let mut live = IndexSet::<usize, FxBuildHasher>::default();
        while std::mem::take(&mut self.has_changed) {
            for (entry, &function) in entries.iter().enumerate() {
                (self.entry, self.visit) = (entry, self.visit + 1);
                self.tracks_memory = self.outlines[&function].reads_addresses;
                let arguments = vec![Fact::default(); self.module.items[function].body.params().len()];
                live.insert(self.call(function, &arguments));
            }
        }
        twins::redirect_calls(&mut self.instances, live.iter().copied());
        let mut next = 0;
        while let Some(instance) = live.get_index(next).map(|&instance| &self.instances[instance]) {
            let ops = &self.outlines[&instance.function].ops;
            live.extend(ops.iter().filter_map(|(op, _)| instance.callees.get(op)));
            next += 1;
        }
        live.into_iter().collect()
    }

    fn instance_for(&mut self, function: usize, arguments: &[Fact]) -> usize {
        let entry = self.outlines[&function].reads_addresses.then_some(self.entry);
        let mut key =
            Key { function, entry, arguments: Some(arguments.iter().map(|fact| fact.roots.clone()).collect()) };
        let count = self.instance_counts.entry((function, self.entry)).or_default();
        if *count >= MAX_INSTANCES && !self.by_key.contains_key(&key) {
            key = Key { function, entry: Some(self.entry), arguments: None };
        }
        *self.by_key.entry(key).or_insert_with(|| {
            *count += 1;
            self.instances.push(Instance::new(function, arguments.len(), self.module[function].results.len()));
            self.instances.len() - 1
        })
    }

    /// Brings the instance for these arguments up to date.
    fn call(&mut self, function: usize, arguments: &[Fact]) -> usize {
        let index = self.instance_for(function, arguments);
        let mut instance = std::mem::take(&mut self.instances[index]);
        let body = &self.module.items[function].body;
        let mut is_stale = instance.last_visit != self.visit;
        for (position, argument) in arguments.iter().enumerate() {
            instance.learn(body.params()[position], argument);
            is_stale |= instance.params[position].include(argument);
        }
        if is_stale {
            let results = instance.results.clone();
            for (op, role) in &self.outlines[&function].ops {
                self.transfer(&mut instance, body, *op, role);
            }
            self.has_changed |= instance.last_visit != 0 && instance.results != results;
            instance.last_visit = self.visit;
        }
        self.instances[index] = instance;
        index
    }

    /// Learns what follows from one operation.
    fn transfer(&mut self, instance: &mut Instance, body: &Body, op: Op, role: &Role) {
        let operands = |instance: &Instance| -> Vec<Fact> {
            body.operands(op).iter().map(|&operand| instance.fact(body, operand)).collect()
        };
        match role {
            Role::Names(root) => _ = instance.learn(body.result(op), &Fact::start_of(*root)),
            Role::Feeds(receivers) => {
                for (&receiver, fact) in receivers.iter().zip(operands(instance)) {
                    let is_news = instance.learn(receiver, &fact);
                    self.has_changed |= is_news && body.flow(op) == Flow::Continue;
                }
            }
            Role::Calls(function) => {
                let callee = self.call(*function, &operands(instance));
                instance.callees.insert(op, callee);
                for (&result, fact) in body.results(op).iter().zip(&self.instances[callee].results) {
                    instance.learn(result, fact);
                }
            }
            Role::Other if body.kind(op) == func::RETURN => {
                for (position, fact) in operands(instance).iter().enumerate() {
                    instance.results[position].include(fact);
                }
            }
            Role::Other if matches!(body.kind(op), mem::OFFSET | mem::ELEMENT) => {
                let [pointer] = body.first_operands(op);
                let fact = moved(body, op, instance.fact(body, pointer), &mut self.known_bits[instance.function]);
                instance.learn(body.result(op), &fact);
            }
            Role::Other => {
                if let Some(fact) = self.evaluate(body, op, |index| instance.fact(body, body.operand(op, index))) {
                    instance.learn(body.result(op), &fact);
                }
            }
        }
    }

    /// Notes what an operation does to memory, and gives the fact of the pointer that it makes.
    fn evaluate(&mut self, body: &Body, op: Op, operand: impl Fn(usize) -> Fact) -> Option<Fact> {
        let space = body.results(op).first().and_then(|&result| body.ty(result).space());
        match (body.kind(op), space) {
            (arith::SELECT, _) => {
                let mut either = operand(1);
                either.include(&operand(2));
                return Some(either);
            }
            (mem::CAST, Some(space)) => return Some(self.cast(body, op, operand(0), space)),
            (mem::FROM_INT, Some(space)) => return Some(self.decoded(Contents::numbers(), space)),
            (mem::LOAD, Some(space)) => return Some(self.decoded(self.read(&operand(0)), space)),
            (mem::STORE, _) if body.ty(mem::Store::at(body, op).value).is_pointer() => {
                let stored = self.addressed(operand(1));
                self.write(&operand(0), &Contents::pointers(stored));
            }
            (mem::TO_INT, _) => {
                let exposed = self.addressed(operand(0));
                self.expose(&exposed);
            }
            // Beside a device address, a pointer is compared as a number.
            (mem::EQ, _) if (0..2).any(|side| operand(side).roots.contains(Root::DEVICE)) => {
                (0..2).for_each(|side| _ = self.addressed(operand(side)));
            }
            _ if !self.tracks_memory => {}
            (mem::LOAD, _) => self.expose(&self.read(&operand(0)).pointers),
            (mem::STORE, _) => self.write(&operand(0), &Contents::numbers()),
            (mem::ZERO, _) => self.write(&operand(0), &Contents::pointers(RootSet::of(Root::NULL))),
            (mem::COPY, _) => self.write(&operand(0), &self.read(&operand(1))),
            _ if is_atomic(body, op) => {
                self.expose(&self.read(&operand(0)).pointers);
                self.write(&operand(0), &Contents::numbers());
            }
            _ => {}
        }
        None
    }

    /// A cast out of the generic space selects roots. Any other lets them be seen in a new space.
    fn cast(&mut self, body: &Body, op: Op, mut fact: Fact, space: Space) -> Fact {
        if body.ty(mem::Cast::at(body, op).pointer).space() == Some(Space::Generic) {
            fact.roots.retain(|root| self.roots[root].may_be_seen_as(space));
        }
        for &root in fact.roots.objects() {
            self.has_changed |= self.roots[root].allow(space);
        }
        fact
    }

    /// The fact of a pointer that is made from these bytes.
    fn decoded(&self, contents: Contents, space: Space) -> Fact {
        let mut roots = self.heaps[self.entry].as_pointer(contents);
        roots.retain(|root| self.roots[root].may_be_seen_as(space));
        if roots.contains(Root::DEVICE) {
            // Null is the device address 0.
            roots.retain(|root| root != Root::NULL);
        }
        Fact { roots, grain: 1, low_bits: Congruence::ANY }
    }

    /// Notes that a pointer becomes a number, so that its objects need addresses. Gives its roots.
    fn addressed(&mut self, fact: Fact) -> RootSet {
        for &root in fact.roots.objects() {
            let addressed = &mut self.roots[root].addressed;
            let is_ours = [Addressed::Never, Addressed::By(self.entry)].contains(addressed);
            *addressed = if is_ours { Addressed::By(self.entry) } else { Addressed::ByMany };
        }
        fact.roots
    }

    fn read(&self, source: &Fact) -> Contents {
        self.heaps[self.entry].read(self.roots, &source.roots)
    }

    fn write(&mut self, target: &Fact, written: &Contents) {
        self.has_changed |= self.tracks_memory && self.heaps[self.entry].write(self.roots, &target.roots, written);
    }

    fn expose(&mut self, pointers: &RootSet) {
        self.has_changed |= self.tracks_memory && self.heaps[self.entry].expose(pointers);
    }
}

/// The fact of a pointer after a `mem.offset` or `mem.element`.
fn moved(body: &Body, op: Op, mut fact: Fact, known: &mut KnownBits) -> Fact {
    for (index, stride) in steps(body, op) {
        fact.grain = gcd(fact.grain, stride.wrapping_mul(body.as_signed(index).unwrap_or(1)));
        fact.low_bits = fact.low_bits.plus(known.of(body, index).low_bits().times(Congruence::exactly(stride)));
    }
    fact
}
