//! Where differences between invocations come from: their ids, and memory.

use super::{Level, Rules};
use crate::alias::Root;
use crate::roots::Written;
use aclspv_common::reflection::Reflection;
use aclspv_dialects::{gpu, keys, mem, vector};
use aclspv_ir::{Body, Item, Module, Op, Space, Traits, Value};

/// What a pointer certainly points into.
pub enum Object {
    Alloca(Op),
    /// By its place in the module.
    Global(usize),
}

pub struct Sources<'a> {
    pub module: &'a Module,
    pub rules: Rules,
    /// For each private global, the level of all that it ever holds, as far as is known yet.
    contents: Vec<Level>,
    /// Left empty unless the rules are WGSL's.
    written: Written,
    /// The axes along which every kernel's work-groups have one invocation.
    flat_axes: [bool; 3],
}

/// Whether anything but plain loads and stores can reach the object behind a pointer.
pub fn escapes(body: &Body, pointer: Value) -> bool {
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        for used in body.uses(pointer) {
            match body.kind(used.op) {
                mem::LOAD | mem::STORE if used.index == 0 => {}
                mem::OFFSET | mem::ELEMENT => pending.push(body.result(used.op)),
                _ => return true,
            }
        }
    }
    false
}

impl<'a> Sources<'a> {
    pub fn new(module: &'a Module, rules: Rules) -> Sources<'a> {
        let record = gpu::record(module);
        let is_flat = |record: &Reflection, axis: usize| {
            record.kernels.iter().all(|kernel| kernel.workgroup_size.is_some_and(|size| size[axis] == 1))
        };
        let flat_axes = [0, 1, 2].map(|axis| record.is_some_and(|record| is_flat(record, axis)));
        let written = if rules == Rules::Wgsl { Written::by(module.items()) } else { Written::default() };
        let mut sources =
            Sources { module, rules, contents: vec![Level::Launch; module.items.len()], written, flat_axes };
        for body in module.items().map(|item| &item.body) {
            for op in body.walk().into_iter().filter(|&op| body.kind(op) == mem::ADDRESS) {
                if let Some(Object::Global(index)) = sources.object(body, body.result(op))
                    && sources.is_private(index)
                    && escapes(body, body.result(op))
                {
                    sources.contents[index] = Level::Varying;
                }
            }
        }
        sources
    }

    pub fn object(&self, body: &Body, pointer: Value) -> Option<Object> {
        match Root::of(body, pointer)? {
            Root::Variable(alloca) => Some(Object::Alloca(alloca)),
            Root::Global(name) => self.module.index_of(&name).map(Object::Global),
            Root::Parameter(_) => None,
        }
    }

    pub fn is_private(&self, global: usize) -> bool {
        self.module.items[global].results[0].space() == Some(Space::Private)
    }

    fn is_read_only_binding(&self, global: usize) -> bool {
        let Item { name, attrs, .. } = &self.module.items[global];
        attrs.has(keys::BINDING) && !self.written.globals.contains(name) && !self.written.has_unknown_root
    }

    /// Notes a store to a private global, and says whether that made it less uniform.
    pub fn note_store(&mut self, global: usize, level: Level) -> bool {
        let contents = &mut self.contents[global];
        std::mem::replace(contents, level.max(*contents)) < level
    }

    /// How uniform an operation's results can be at best, and whether they also depend on its operands.
    pub fn level_of(&self, body: &Body, op: Op) -> (Level, bool) {
        match body.kind(op) {
            vector::EXTRACT if self.rules == Rules::Semantic && self.is_id_along_flat_axis(body, op) => {
                (Level::Group, false)
            }
            mem::LOAD => (self.level_of_load(body, op), true),
            _ => (level_by_itself(body, op, self.rules), true),
        }
    }

    fn is_id_along_flat_axis(&self, body: &Body, extract: Op) -> bool {
        let vector::Extract { vector, lane, .. } = vector::Extract::at(body, extract);
        let id = body.defining_op(vector).map(|op| body.kind(op));
        matches!(id, Some(gpu::GLOBAL_ID | gpu::LOCAL_ID)) && self.flat_axes[lane as usize]
    }

    /// How uniform a load is if its address is uniform. What a `mem.alloca` holds is a node of the graph instead.
    fn level_of_load(&self, body: &Body, load: Op) -> Level {
        let pointer = mem::Load::at(body, load).pointer;
        match (self.rules, body.ty(pointer).space(), self.object(body, pointer)) {
            (.., Some(Object::Alloca(_))) => Level::Launch,
            // WGSL trusts only read-only bindings. Even a constant table is a private variable there.
            (Rules::Wgsl, _, Some(Object::Global(global))) if self.is_read_only_binding(global) => Level::Launch,
            (Rules::Wgsl, ..) => Level::Varying,
            (_, Some(Space::Private), Some(Object::Global(global))) => self.contents[global],
            _ => level_by_itself(body, load, self.rules),
        }
    }
}

/// How uniform an operation's results are if its operands are, as far as the operation alone shows.
pub fn level_by_itself(body: &Body, op: Op, rules: Rules) -> Level {
    let is_semantic = rules == Rules::Semantic;
    match body.kind(op) {
        mem::LOAD => match body.ty(mem::Load::at(body, op).pointer).space() {
            Some(Space::Constant | Space::PushConstant) => Level::Launch,
            // If two invocations read different values at once, a third would have to race with them.
            Some(Space::Global | Space::Physical | Space::Local) if !mem::is_volatile(body, op) => Level::Group,
            _ => Level::Varying,
        },
        gpu::GROUP_ID => Level::Group,
        gpu::NUM_GROUPS | gpu::LOCAL_SIZE | gpu::GLOBAL_OFFSET | gpu::WORK_DIM | gpu::SPEC_CONSTANT => Level::Launch,
        gpu::ENQUEUED_LOCAL_SIZE | gpu::GLOBAL_SIZE => Level::Launch,
        gpu::PRINTF_BUFFER | gpu::IMAGE_FORMAT | mem::ADDRESS | mem::ALLOCA | mem::STORE => Level::Launch,
        gpu::SUBGROUP_SIZE | gpu::NUM_SUBGROUPS | gpu::IMAGE_SIZE if is_semantic => Level::Launch,
        gpu::IMAGE_READ if is_semantic => Level::Group,
        // Each invocation's private objects may have addresses of their own.
        mem::TO_INT => Level::Varying,
        _ if body.is(op, Traits::PURE) && !body.operands(op).is_empty() => Level::Launch,
        _ => Level::Varying,
    }
}
