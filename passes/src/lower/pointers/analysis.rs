//! Finds the roots of each pointer, and what divides its offset.
//! A function is analysed once for each combination of roots that it is called with: an *instance*.
//! Invariant: facts only grow, so rounds over the entry points end.

use super::heap::{Contents, Heap};
use super::outline::{Outline, Role, is_atomic, steps};
use super::position::gcd;
use super::roots::{Addressed, Root, RootSet, Roots};
use super::twins;
use aclspv_analysis::bits::{Congruence, KnownBits};
use aclspv_common::diagnostic::Result;
use aclspv_common::options::Addressing;
use aclspv_common::{Diagnostic, Options};
use aclspv_dialects::{arith, func, keys, mem};
use aclspv_ir::{Body, Flow, Module, Op, Space, Value};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// The longest chain of calls that were not inlined.
const MAX_CALL_DEPTH: usize = 1000;
/// Past this many instances of a function for one entry point, its other calls share one, which takes tags.
const MAX_INSTANCES: usize = 16;

/// What is known of a pointer. With no roots, it is undefined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fact {
    pub roots: RootSet,
    /// Every step that made the offset is a multiple of this. It is 0 where the offset is.
    pub grain: i64,
    pub low_bits: Congruence,
}

impl Fact {
    fn start_of(root: Root) -> Fact {
        Fact { roots: RootSet::of(root), ..Fact::default() }
    }

    /// Says whether that is news.
    fn include(&mut self, other: &Fact) -> bool {
        if other.roots.all().is_empty() {
            return false;
        }
        let before = (self.grain, self.low_bits);
        self.low_bits = if self.roots.all().is_empty() { other.low_bits } else { self.low_bits.either(other.low_bits) };
        self.grain = gcd(self.grain, other.grain);
        self.roots.extend(&other.roots) || before != (self.grain, self.low_bits)
    }
}

#[derive(Debug, Default)]
pub struct Instance {
    pub function: usize,
    facts: FxHashMap<Value, Fact>,
    /// Parallel to the function's parameters and results.
    pub params: Vec<Fact>,
    pub results: Vec<Fact>,
    pub callees: FxHashMap<Op, usize>,
    last_visit: usize,
}

impl Instance {
    pub fn fact(&self, body: &Body, pointer: Value) -> Fact {
        match body.as_constant(pointer) {
            Some(_) if body.ty(pointer).is_pointer() => Fact::start_of(Root::NULL),
            _ => self.facts.get(&pointer).cloned().unwrap_or_default(),
        }
    }

    /// Each pointer that is no constant, with what is known of it.
    pub fn facts(&self) -> impl Iterator<Item = (Value, &Fact)> {
        self.facts.iter().map(|(&pointer, fact)| (pointer, fact))
    }

    /// Whether two instances of one function would become the same code.
    pub fn lowers_like(&self, other: &Instance) -> bool {
        (&self.params, &self.results, &self.callees, &self.facts)
            == (&other.params, &other.results, &other.callees, &other.facts)
    }

    fn learn(&mut self, pointer: Value, fact: &Fact) -> bool {
        !fact.roots.all().is_empty() && self.facts.entry(pointer).or_default().include(fact)
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Key {
    function: usize,
    /// Set where the instance depends on what the entry point has in memory.
    entry: Option<usize>,
    /// `None` for the instance that takes all the rest.
    arguments: Option<Vec<RootSet>>,
}

#[derive(Debug)]
pub struct Analysis {
    pub roots: Roots,
    /// By the index of the function.
    pub outlines: FxHashMap<usize, Outline>,
    pub instances: Vec<Instance>,
    /// The instances that the entry points reach, those first. The others served an earlier round.
    pub live: Vec<usize>,
}

impl Analysis {
    pub fn of(module: &Module, options: &Options) -> Result<Analysis> {
        let mut roots = Roots::new(module);
        let functions = (0..module.items.len()).filter(|&index| !module.items[index].body.is_empty());
        let mut outlines = functions.map(|function| (function, Outline::of(module, function, &mut roots))).collect();
        let entries = entry_points(module, &outlines)?;
        let mut heights = FxHashMap::default();
        for &entry in &entries {
            inherit_from_callees(module, &mut outlines, &mut heights, entry, 0)?;
        }

        let has_device_addresses = options.addressing == Addressing::Physical;
        let mut solver = Solver {
            module,
            outlines: &outlines,
            roots,
            known_bits: module.items.iter().map(|_| KnownBits::default()).collect(),
            heaps: entries.iter().map(|_| Heap::new(has_device_addresses)).collect(),
            instances: Vec::new(),
            by_key: FxHashMap::default(),
            instance_counts: FxHashMap::default(),
            entry: 0,
            tracks_memory: false,
            visit: 0,
            needs_another_round: true,
        };
        let live = solver.solve(&entries);
        let Solver { roots, instances, .. } = solver;
        Ok(Analysis { roots, outlines, instances, live })
    }
}

/// Kernels, public functions, and the functions without pointers in their signature that nothing calls.
fn entry_points(module: &Module, outlines: &FxHashMap<usize, Outline>) -> Result<Vec<usize>> {
    let called: FxHashSet<usize> = outlines.values().flat_map(Outline::callees).collect();
    let mut entries = Vec::new();
    for (index, item) in module.items.values().enumerate().filter(|(_, item)| !item.body.is_empty()) {
        let is_exported = func::is_kernel(item) || item.attrs.has(keys::PUBLIC);
        let has_pointers = item.body.types(item.body.params()).iter().chain(&item.results).any(|ty| ty.is_pointer());
        if has_pointers && is_exported {
            let message = format!("nothing says what the pointers that '{}' takes or gives point to", item.name);
            return Err(Diagnostic::error("unbound-pointer", item.loc, message).help("run bind-arguments first"));
        }
        if is_exported || !has_pointers && !called.contains(&index) {
            entries.push(index);
        }
    }
    Ok(entries)
}

/// Completes `reads_addresses`, and gives the length of the longest chain of calls below `function`.
fn inherit_from_callees(
    module: &Module,
    outlines: &mut FxHashMap<usize, Outline>,
    heights: &mut FxHashMap<usize, usize>,
    function: usize,
    depth: usize,
) -> Result<usize> {
    let known = heights.get(&function).copied();
    if depth + known.unwrap_or(0) > MAX_CALL_DEPTH {
        let message = format!("calls are nested more than {MAX_CALL_DEPTH} deep");
        return Err(Diagnostic::error("limit-exceeded", module.items[function].loc, message));
    }
    if let Some(height) = known {
        return Ok(height);
    }
    let mut height = 0;
    for callee in outlines[&function].callees().collect::<Vec<_>>() {
        height = height.max(1 + inherit_from_callees(module, outlines, heights, callee, depth + 1)?);
        let inherited = outlines[&callee].reads_addresses;
        outlines.entry(function).and_modify(|outline| outline.reads_addresses |= inherited);
    }
    heights.insert(function, height);
    Ok(height)
}

struct Solver<'a> {
    module: &'a Module,
    outlines: &'a FxHashMap<usize, Outline>,
    roots: Roots,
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
    visit: usize,
    needs_another_round: bool,
}

impl Solver<'_> {
    /// Gives the live instances.
    fn solve(&mut self, entries: &[usize]) -> Vec<usize> {
        let mut live = IndexSet::<usize, FxBuildHasher>::default();
        while std::mem::take(&mut self.needs_another_round) {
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
            let params = vec![Fact::default(); arguments.len()];
            let results = vec![Fact::default(); self.module.items[function].results.len()];
            self.instances.push(Instance { function, params, results, ..Instance::default() });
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
            self.needs_another_round |= instance.last_visit != 0 && instance.results != results;
            instance.last_visit = self.visit;
        }
        self.instances[index] = instance;
        index
    }

    fn transfer(&mut self, instance: &mut Instance, body: &Body, op: Op, role: &Role) {
        let operands = |instance: &Instance| -> Vec<Fact> {
            body.operands(op).iter().map(|&operand| instance.fact(body, operand)).collect()
        };
        match role {
            Role::Names(root) => _ = instance.learn(body.result(op), &Fact::start_of(*root)),
            Role::Feeds(receivers) => {
                for (&receiver, fact) in receivers.iter().zip(operands(instance)) {
                    let is_news = instance.learn(receiver, &fact);
                    self.needs_another_round |= is_news && body.flow(op) == Flow::Continue;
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
            self.needs_another_round |= self.roots[root].allow(space);
        }
        fact
    }

    fn decoded(&self, contents: Contents, space: Space) -> Fact {
        let mut roots = self.heaps[self.entry].as_pointer(contents);
        roots.retain(|root| self.roots[root].may_be_seen_as(space));
        if roots.contains(Root::DEVICE) {
            // Null is the device address 0.
            roots.retain(|root| root != Root::NULL);
        }
        Fact { roots, grain: 1, low_bits: Congruence::ANY }
    }

    fn addressed(&mut self, fact: Fact) -> RootSet {
        for &root in fact.roots.objects() {
            let addressed = &mut self.roots[root].addressed;
            let is_ours = [Addressed::Never, Addressed::By(self.entry)].contains(addressed);
            *addressed = if is_ours { Addressed::By(self.entry) } else { Addressed::ByMany };
        }
        fact.roots
    }

    fn read(&self, source: &Fact) -> Contents {
        self.heaps[self.entry].read(&self.roots, &source.roots)
    }

    fn write(&mut self, target: &Fact, written: &Contents) {
        self.needs_another_round |=
            self.tracks_memory && self.heaps[self.entry].write(&self.roots, &target.roots, written);
    }

    fn expose(&mut self, pointers: &RootSet) {
        self.needs_another_round |= self.tracks_memory && self.heaps[self.entry].expose(pointers);
    }
}

fn moved(body: &Body, op: Op, mut fact: Fact, known: &mut KnownBits) -> Fact {
    for (index, stride) in steps(body, op) {
        fact.grain = gcd(fact.grain, stride.wrapping_mul(body.as_signed(index).unwrap_or(1)));
        fact.low_bits = fact.low_bits.plus(known.of(body, index).low_bits().times(Congruence::exactly(stride)));
    }
    fact
}
