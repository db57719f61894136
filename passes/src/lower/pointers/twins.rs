//! Lets equal instances of a function be one. The analysis keeps an instance for each kernel where a function reads
//! pointers from memory, since the kernels may have put different ones there. Often they have not.

use super::analysis::Instance;
use super::roots::RootSet;
use rustc_hash::FxHashMap;

/// Makes every call below `entries` go to the first of the instances that equal its callee.
pub fn redirect_calls(instances: &mut [Instance], entries: impl Iterator<Item = usize>) {
    let mut twins = Twins { chosen: vec![None; instances.len()], instances, distinct: FxHashMap::default() };
    entries.for_each(|entry| _ = twins.choose(entry));
}

struct Twins<'a> {
    instances: &'a mut [Instance],
    /// The instance that stands for each.
    chosen: Vec<Option<usize>>,
    /// By their function, and the roots of their parameters.
    distinct: FxHashMap<(usize, Vec<RootSet>), Vec<usize>>,
}

impl Twins<'_> {
    fn choose(&mut self, index: usize) -> usize {
        if let Some(chosen) = self.chosen[index] {
            return chosen;
        }
        let mut callees = std::mem::take(&mut self.instances[index].callees);
        callees.values_mut().for_each(|callee| *callee = self.choose(*callee));
        self.instances[index].callees = callees;

        let instance = &self.instances[index];
        let key = (instance.function, instance.params.iter().map(|fact| fact.roots.clone()).collect());
        let known = self.distinct.entry(key).or_default();
        let twin = known.iter().copied().find(|&other| self.instances[other].lowers_like(instance));
        if twin.is_none() {
            known.push(index);
        }
        *self.chosen[index].insert(twin.unwrap_or(index))
    }
}
