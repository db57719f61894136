//! Replaces what a kernel asks of its launch with constants and specialisation constants.
//! Invariant: the ids that split a launch default to 0, which leaves the built-ins as they are.
//!
//! ```text
//! vector.extract (gpu.local_size) lane=0   =>   64                                  // if the kernel requires that size
//!                                               gpu.spec_constant id=0 default=1    // if the host chooses it
//! ```

use super::reach::Reach;
use aclspv_common::Loc;
use aclspv_common::reflection::{Kernel, Reflection, Stage};
use aclspv_dialects::{arith, gpu, keys, mem, vector};
use aclspv_ir::{Attrs, Builder, Context, Item, Module, Name, Op, Space, Type, Value};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Where a function finds the size of its work-group.
#[derive(Clone, PartialEq)]
enum Size {
    Fixed([u32; 3]),
    Specialised([u32; 3]),
    /// Its kernels differ, so each leaves its size in a private global.
    Stored,
}

impl Size {
    fn of(kernel: &Kernel) -> Size {
        match (kernel.workgroup_size, kernel.workgroup_size_spec_ids) {
            (None, Some(ids)) => Size::Specialised(ids),
            (size, _) => Size::Fixed(size.unwrap_or([1; 3])),
        }
    }
}

/// What the kernels of a module share.
struct Shared<'a> {
    record: &'a Reflection,
    size_global: Name,
    offset_global: Name,
    printf_global: Name,
}

pub fn spec_constant(b: &mut Builder, id: u32, default: u32) -> Value {
    b.value(gpu::SPEC_CONSTANT, &[], Type::I32, Attrs::of(keys::DEFAULT, default).with(keys::ID, id))
}

/// Adds a global, whose name is `wanted` or close to it.
pub fn add_global(cx: &Context, module: &mut Module, wanted: &str, loc: Loc, space: Space, attrs: Attrs) -> Name {
    let name = module.unused_name(wanted);
    module.insert(Item::new(cx.def(mem::GLOBAL), name.clone(), loc, vec![Type::pointer(space)]).with_attrs(attrs));
    name
}

/// Gives the name of the private global in which a kernel leaves a pushed offset, for the functions that it calls.
pub fn bind(cx: &mut Context, module: &mut Module, record: &Reflection, reaches: &[Reach]) -> Name {
    let reached = sizes_of_items(module, record, reaches);
    // Nothing could answer the questions of a function that no kernel reaches, so it goes.
    module.retain(|item| reached.contains_key(&item.name));

    let [size_global, offset_global, printf_global] =
        ["local_size", "global_offset", "printf"].map(|wanted| module.unused_name(wanted));
    let shared = Shared { record, size_global, offset_global, printf_global };
    let mut is_size_stored = false;
    for (name, size) in &reached {
        let body = &mut module.items[name].body;
        for op in body.walk() {
            let kind = body.kind(op);
            is_size_stored |= *size == Size::Stored
                && matches!(kind, gpu::LOCAL_SIZE | gpu::ENQUEUED_LOCAL_SIZE | gpu::GLOBAL_SIZE | gpu::GLOBAL_ID);
            if !body.is_erased(op) {
                shared.replace(&mut Builder::before(cx, body, op), op, size);
            }
        }
    }
    if is_size_stored {
        shared.store_sizes(cx, module);
    }
    if let Some(place) = shared.find(|kernel| kernel.printf) {
        let attrs = Attrs::of(keys::ALIGN, 4)
            .with(keys::BINDING, place.binding)
            .with(keys::RESTRICT, ())
            .with(keys::SET, place.set);
        add_global(cx, module, &shared.printf_global, Loc::UNKNOWN, Space::Global, attrs);
    }
    if shared.find(|kernel| kernel.pushed_offset_spec_id).is_some() {
        add_cells(cx, module, &shared.offset_global);
    }
    shared.offset_global
}

/// For each item that some kernel reaches, where it finds the size of its work-group.
fn sizes_of_items(module: &Module, record: &Reflection, reaches: &[Reach]) -> IndexMap<Name, Size, FxBuildHasher> {
    let mut sizes = IndexMap::default();
    for (kernel, reach) in record.kernels.iter().zip(reaches) {
        for &index in &reach.items {
            let size = sizes.entry(module[index].name.clone()).or_insert_with(|| Size::of(kernel));
            if *size != Size::of(kernel) {
                *size = Size::Stored;
            }
        }
    }
    sizes
}

/// Adds a private global with a word for each axis.
fn add_cells(cx: &Context, module: &mut Module, name: &str) {
    add_global(cx, module, name, Loc::UNKNOWN, Space::Private, Attrs::of(keys::ALIGN, 4).with(keys::SIZE, 12));
}

/// The address of one axis in a global of [`add_cells`].
pub fn cell(b: &mut Builder, global: &Name, axis: usize) -> Value {
    let cells = mem::address(b, global.clone(), Space::Private);
    mem::offset_by_bytes(b, cells, 4 * axis as i64)
}

impl Shared<'_> {
    fn find<T>(&self, field: fn(&Kernel) -> Option<T>) -> Option<T> {
        self.record.kernels.iter().find_map(field)
    }

    fn replace(&self, b: &mut Builder, op: Op, size: &Size) {
        match b.body.kind(op) {
            gpu::LOCAL_SIZE => replace_axes(b, op, |b, axis| self.local_size(b, size, axis)),
            gpu::ENQUEUED_LOCAL_SIZE => replace_axes(b, op, |b, axis| self.full_size(b, size, axis)),
            gpu::GLOBAL_SIZE => {
                let in_part = b.apply(gpu::NUM_GROUPS, &[]);
                replace_axes(b, op, |b, axis| {
                    let factors = [self.group_count(b, in_part, axis), self.local_size(b, size, axis)];
                    let of_full_groups = b.apply(arith::MULI, &factors);
                    self.stated_or(b, |kernel| kernel.global_size_spec_ids, axis, of_full_groups)
                });
            }
            gpu::GLOBAL_OFFSET if let Some(ids) = self.find(|kernel| kernel.global_offset_spec_ids) => {
                replace_axes(b, op, |b, axis| spec_constant(b, ids[axis], 0));
            }
            // Most launches have no offset. Their pipeline knows that, and does not read one.
            gpu::GLOBAL_OFFSET if let Some(id) = self.find(|kernel| kernel.pushed_offset_spec_id) => {
                replace_axes(b, op, |b, axis| {
                    let place = cell(b, &self.offset_global, axis);
                    let factors = [mem::load(b, place, Type::I32, 4), spec_constant(b, id, 0)];
                    b.apply(arith::MULI, &factors)
                });
            }
            kind @ (gpu::GLOBAL_ID | gpu::GROUP_ID)
                if let Some(ids) = self.find(|kernel| kernel.group_offset_spec_ids) =>
            {
                let in_part = b.apply(kind, &[]);
                replace_axes(b, op, |b, axis| {
                    let mut start = spec_constant(b, ids[axis], 0);
                    if kind == gpu::GLOBAL_ID {
                        let size = self.full_size(b, size, axis);
                        start = b.apply(arith::MULI, &[start, size]);
                    }
                    let id = vector::extract(b, in_part, axis as u32);
                    b.apply(arith::ADDI, &[id, start])
                });
            }
            gpu::NUM_GROUPS if self.find(|kernel| kernel.group_count_spec_ids).is_some() => {
                let in_part = b.apply(gpu::NUM_GROUPS, &[]);
                replace_axes(b, op, |b, axis| self.group_count(b, in_part, axis));
            }
            gpu::WORK_DIM if let Some(id) = self.find(|kernel| kernel.work_dim_spec_id) => {
                let dimensions = spec_constant(b, id, 3);
                b.body.replace(op, &[dimensions]);
            }
            // The graphics stages have no work-groups.
            gpu::UNFORESEEN => {
                let [mut word] = b.body.first_operands(op);
                if b.ty(word) == Type::I32 && self.record.kernels.iter().all(|kernel| kernel.stage == Stage::Compute) {
                    let group = b.apply(gpu::GROUP_ID, &[]);
                    word = vector::extract(b, group, 0);
                }
                b.body.replace(op, &[word]);
            }
            gpu::PRINTF_BUFFER => {
                let buffer = mem::address(b, self.printf_global.clone(), Space::Global);
                b.body.replace(op, &[buffer]);
            }
            _ => {}
        }
    }

    fn group_count(&self, b: &mut Builder, in_part: Value, axis: usize) -> Value {
        let own = vector::extract(b, in_part, axis as u32);
        self.stated_or(b, |kernel| kernel.group_count_spec_ids, axis, own)
    }

    /// The size of a work-group that is not among the smaller last ones.
    fn full_size(&self, b: &mut Builder, size: &Size, axis: usize) -> Value {
        let own = self.local_size(b, size, axis);
        self.stated_or(b, |kernel| kernel.enqueued_size_spec_ids, axis, own)
    }

    /// What the host says of the whole launch, or the part's `own` value where it has left that 0.
    fn stated_or(&self, b: &mut Builder, ids: fn(&Kernel) -> Option<[u32; 3]>, axis: usize, own: Value) -> Value {
        let Some(ids) = self.find(ids) else { return own };
        let stated = spec_constant(b, ids[axis], 0);
        let is_unstated = b.apply_with(arith::EQ, stated, 0);
        b.apply(arith::SELECT, &[is_unstated, own, stated])
    }

    fn local_size(&self, b: &mut Builder, size: &Size, axis: usize) -> Value {
        match size {
            Size::Fixed(size) => b.constant(Type::I32, size[axis].into()),
            Size::Specialised(ids) => spec_constant(b, ids[axis], 1),
            Size::Stored => {
                let place = cell(b, &self.size_global, axis);
                mem::load(b, place, Type::I32, 4)
            }
        }
    }

    fn store_sizes(&self, cx: &mut Context, module: &mut Module) {
        add_cells(cx, module, &self.size_global);
        for kernel in &self.record.kernels {
            let Item { body, loc, .. } = &mut module.items[kernel.name.as_str()];
            let b = &mut Builder::new(cx, body, body.start_of(body.entry()), *loc);
            for axis in 0..3 {
                let (place, size) = (cell(b, &self.size_global, axis), self.local_size(b, &Size::of(kernel), axis));
                mem::store(b, place, size, 4);
            }
        }
    }
}

/// Replaces an operation that gives three lanes. Only the lanes that are read are built.
fn replace_axes(b: &mut Builder, op: Op, lane: impl Fn(&mut Builder, usize) -> Value) {
    let (old, mut lanes) = (b.body.result(op), [None; 3]);
    let mut lane = |b: &mut Builder, axis: usize| *lanes[axis].get_or_insert_with(|| lane(b, axis));
    let extracts: Vec<Op> =
        b.body.uses(old).map(|used| used.op).filter(|&user| b.body.kind(user) == vector::EXTRACT).collect();
    for extract in extracts {
        let new = lane(b, vector::lane_of(b.body, extract) as usize);
        b.body.replace(extract, &[new]);
    }
    if b.body.is_used(old) {
        let lanes = [0, 1, 2].map(|axis| lane(b, axis));
        let new = vector::build(b, &lanes);
        b.body.replace_uses(old, new);
    }
    b.body.erase(op);
}
