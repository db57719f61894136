//! What the pointer analysis finds: the roots of each pointer, and what divides its offset.
//! A function is analysed once for each combination of roots that it is called with. Each of those is an *instance*.

use super::outline::Outline;
use super::position::gcd;
use super::roots::{Root, RootSet, Roots};
use super::solver;
use aclspv_analysis::bits::Congruence;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Options};
use aclspv_dialects::{func, keys};
use aclspv_ir::{Body, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// The longest chain of calls that were not inlined.
const MAX_CALL_DEPTH: usize = 1000;

/// What is known of a pointer. With no roots, it is undefined.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fact {
    pub roots: RootSet,
    /// Every step that made the offset is a multiple of this. It is 0 where the offset is.
    pub grain: i64,
    pub low_bits: Congruence,
}

impl Fact {
    pub fn start_of(root: Root) -> Fact {
        Fact { roots: RootSet::of(root), ..Fact::default() }
    }

    /// Widens this fact so that it covers `other` too. Says whether it changed.
    pub fn include(&mut self, other: &Fact) -> bool {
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
    /// Its index in the module.
    pub function: usize,
    facts: FxHashMap<Value, Fact>,
    /// Parallel to the function's parameters and results.
    pub params: Vec<Fact>,
    pub results: Vec<Fact>,
    /// The instance that each call goes to.
    pub callees: FxHashMap<Op, usize>,
    /// The solver's count of visits when it last went through this function, or 0.
    pub last_visit: usize,
}

impl Instance {
    /// One of which nothing is known yet.
    pub fn new(function: usize, params: usize, results: usize) -> Instance {
        let (params, results) = (vec![Fact::default(); params], vec![Fact::default(); results]);
        Instance { function, params, results, ..Instance::default() }
    }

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

    /// Says whether the pointer's fact changed.
    pub fn learn(&mut self, pointer: Value, fact: &Fact) -> bool {
        !fact.roots.all().is_empty() && self.facts.entry(pointer).or_default().include(fact)
    }
}

#[derive(Debug)]
pub struct Analysis {
    pub roots: Roots,
    /// By the index of the function.
    pub outlines: FxHashMap<usize, Outline>,
    pub instances: Vec<Instance>,
    /// The instances that the entry points reach, those first. The others were outgrown while the solver ran.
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

        let (instances, live) = solver::solve(module, options, &outlines, &mut roots, &entries);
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
