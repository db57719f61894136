//! What inlining may cost. There is a budget for the copies of each function, one for each caller, and one for the
//! module. So the code stays proportional to the source, and inlining takes no function past a limit of the back end.

use aclspv_plugin::dialects::{keys, scf};
use aclspv_plugin::{Body, Item, Module, Op, PassContext, PassOption, SideTable};

pub const SMALL: PassOption =
    PassOption::new("small", 30, "A function of up to this many operations is inlined however often it is called.");
pub const GROWTH: PassOption = PassOption::new(
    "growth",
    3000,
    "How many operations the copies of one function may add, for each kernel that calls it. An eighth of it in all, if it takes no pointer.",
);
pub const CALLER: PassOption =
    PassOption::new("caller", 40_000, "The size at which a function takes in only small ones that have no branch.");

/// How much more a function may grow the module when its source says `always_inline`.
const INSISTENCE: usize = 4;
/// The copies of all functions may add this many times `growth`, and the module's own size on top.
const MODULE_FACTOR: usize = 16;
/// One function gets at most this part of what is left of that, so that cheap ones still fit later.
const MODULE_SHARES: usize = 4;
/// How deep branches and loops may nest in a caller. The validator's time is cubic in that, and WGSL takes 60 levels.
const MAX_NESTING: usize = 40;
/// How often the same code is copied up a chain of calls. Each time, it is simplified again.
const MAX_GENERATIONS: usize = 32;

/// What the budget knows of a function.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// In operations.
    pub size: usize,
    /// How deep its branches and loops nest.
    nesting: usize,
    /// The longest chain of calls that was inlined into it.
    pub generations: usize,
}

/// Who calls a function.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub calls: usize,
    /// How many kernels call it themselves.
    pub kernels: usize,
}

/// A refusal says why, for a remark.
pub type Verdict<T> = Result<T, &'static str>;

pub struct Budget {
    small: usize,
    growth: usize,
    largest_caller: usize,
    /// How many operations copies may still add to the module.
    left: usize,
}

impl Budget {
    pub fn new(pass: &PassContext, module: &Module) -> Budget {
        let [small, growth, largest_caller] = [SMALL, GROWTH, CALLER].map(|option| pass.argument(&option) as usize);
        let size: usize = module.items().map(|item| item.body.walk().len()).sum();
        Budget { small, growth, largest_caller, left: growth * MODULE_FACTOR + size }
    }

    /// Gives the function's shape if its calls are worth inlining, and pays for the copies.
    pub fn consider(&mut self, function: &Item, demand: Demand, generations: usize) -> Verdict<Shape> {
        if function.attrs.has(keys::NOINLINE) {
            return Err("it is declared 'noinline'");
        }
        let (body, ops) = (&function.body, function.body.walk());
        let depths = nesting_depths(body, &ops);
        let shape =
            Shape { size: ops.len(), nesting: ops.iter().map(|&op| depths[op]).max().unwrap_or(0), generations };
        if shape.size <= self.small {
            return Ok(Shape { generations: 0, ..shape });
        }
        // Inlining is what frees the objects behind pointers from memory. A driver can do the rest itself.
        let takes_pointers = body.params().iter().any(|&param| body.ty(param).is_pointer());
        // It also compiles one kernel at a time, so each of those has an allowance of its own.
        let allowed = if takes_pointers { self.growth * demand.kernels.max(1) } else { self.growth / 8 };
        let allowed = if function.attrs.has(keys::ALWAYS_INLINE) { allowed * INSISTENCE } else { allowed };
        let added = shape.size * (demand.calls - 1);
        if added > allowed.min(self.left / MODULE_SHARES) {
            return Err("it is large, and its copies would add more than the option 'growth' allows");
        } else if generations >= MAX_GENERATIONS {
            return Err("too long a chain of calls was inlined into it");
        }
        self.left -= added;
        Ok(shape)
    }

    /// Counts a callee inside `depth` constructs into the caller, if that has room for it.
    pub fn admit(&self, caller: &mut Shape, callee: Shape, depth: usize) -> Verdict<()> {
        let is_trivial = callee.size <= self.small && callee.nesting == 0;
        let is_shallow = callee.nesting == 0 || depth + callee.nesting <= MAX_NESTING;
        if !is_trivial && !is_shallow {
            return Err("its branches and loops would nest too deep");
        } else if !is_trivial && caller.size + callee.size > self.largest_caller {
            return Err("the caller is as large as the option 'caller' allows");
        }
        caller.size += callee.size;
        caller.generations = caller.generations.max(callee.generations + 1);
        Ok(())
    }
}

/// How many branches and loops are around each of `ops`, which are all of the body's. Scopes mostly vanish, so they
/// do not count.
pub fn nesting_depths(body: &Body, ops: &[Op]) -> SideTable<Op, usize> {
    let mut depths = SideTable::<Op, usize>::default();
    for &op in ops {
        if let Some(parent) = body.parent(body.block_of(op)) {
            depths[op] = depths[parent] + usize::from(body.kind(parent) != scf::SCOPE);
        }
    }
    depths
}
