//! What each kernel uses, in its own body and in all that it calls.

use aclspv_dialects::{func, keys, mem};
use aclspv_ir::{Item, Module, OpKind, Space};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

#[derive(Default)]
pub struct Reach {
    /// Functions and globals, by their places in the module. The kernel is the first.
    pub items: IndexSet<usize, FxBuildHasher>,
    kinds: FxHashSet<OpKind>,
    /// It can tell a null buffer from another, since it compares such pointers or takes their addresses.
    pub tests_for_null: bool,
}

impl Reach {
    pub fn uses(&self, kinds: &[OpKind]) -> bool {
        kinds.iter().any(|kind| self.kinds.contains(kind))
    }

    /// What one item names itself.
    fn direct(module: &Module, item: &Item) -> Reach {
        let mut reach = Reach::default();
        let mut name = |symbol| reach.items.extend(module.items.get_index_of(symbol));
        item.attrs.for_each_symbol(&mut name);
        for op in item.body.walk() {
            item.body.attrs(op).for_each_symbol(&mut name);
            reach.kinds.insert(item.body.kind(op));
            let may_be_buffer = |&pointer| {
                matches!(item.body.ty(pointer).space(), Some(Space::Global | Space::Constant | Space::Generic))
            };
            reach.tests_for_null |=
                matches!(item.body.kind(op), mem::EQ | mem::TO_INT) && item.body.operands(op).iter().any(may_be_buffer);
        }
        reach
    }
}

/// The reach of each kernel, in the module's order. A host function that describes its `params` can be run, so it counts.
pub fn of_kernels(module: &Module) -> Vec<Reach> {
    let direct: Vec<Reach> = module.items.values().map(|item| Reach::direct(module, item)).collect();
    let close = |kernel: usize| {
        let mut reach = Reach { items: [kernel].into_iter().collect(), ..Reach::default() };
        let mut visited = 0;
        while let Some(&index) = reach.items.get_index(visited) {
            reach.items.extend(&direct[index].items);
            reach.kinds.extend(&direct[index].kinds);
            reach.tests_for_null |= direct[index].tests_for_null;
            visited += 1;
        }
        reach
    };
    let is_entry = |item: &Item| func::is_kernel(item) || item.attrs.has(keys::PARAMS);
    (0..module.items.len()).filter(|&index| is_entry(&module.items[index])).map(close).collect()
}
