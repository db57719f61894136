//! Turns variables into values. With structured control flow that takes no dominators: a construct gives
//! back each variable that is assigned inside it, and a loop carries them. `canonicalize` drops the needless ones.
//!
//! ```text
//! %v = mem.alloca size=4               %v = scf.if %c : i32 {
//! mem.store %v, 0                 =>     scf.exit 1
//! scf.if %c { mem.store %v, 1 }        } else { scf.exit 0 }
//! use(mem.load %v)                     use(%v)
//! ```

use crate::define::function_pass;
use aclspv_plugin::analyses::roots;
use aclspv_plugin::dialects::mem;
use aclspv_plugin::{Block, Body, Flow, Join, Name, Op, PassDef, PassOption, SideTable, Type, Value, Values};
use smallvec::SmallVec;

const POINTERS_ONLY: PassOption =
    PassOption::new("pointers-only", 0, "Whether to leave in memory the variables that hold no pointer.");

pub const PASS: PassDef = function_pass(
    "mem2reg",
    "Turns objects that are only loaded and stored whole into SSA values.",
    |pass, body, _| {
        let pointers_only = pass.argument(&POINTERS_ONLY) != 0;
        pass.count("variables promoted", promote(body, |ty| ty.is_pointer() || !pointers_only));
        Ok(())
    },
)
.options(&[POINTERS_ONLY])
.needs_gone(&["cf"]);

struct Variable {
    alloca: Op,
    ty: Type,
    name: Option<Name>,
    current: Value,
}

#[derive(Default)]
struct Promotion {
    variables: Vec<Variable>,
    /// By the variable's address.
    index_of: SideTable<Value, Option<usize>>,
    /// For each construct, the variables from outside that it assigns.
    assigned: SideTable<Op, SmallVec<[u32; 4]>>,
}

/// Promotes the variables whose type `is_wanted`, and returns how many they were.
pub fn promote(body: &mut Body, is_wanted: impl Fn(Type) -> bool) -> usize {
    let mut promotion = Promotion::default();
    let ops = body.walk();
    let has_opaque_region = ops.iter().any(|&op| !body.regions(op).is_empty() && !body.is_construct(op));
    for op in ops {
        if body.kind(op) == mem::ALLOCA
            && let Some(ty) = whole_type(body, op)
            && is_wanted(ty)
            && (!has_opaque_region || is_used_in_known_order(body, op))
        {
            promotion.add(body, op, ty);
        }
    }
    if !promotion.variables.is_empty() {
        promotion.rewrite(body, body.entry());
    }
    promotion.variables.iter().for_each(|variable| body.erase(variable.alloca));
    promotion.variables.len()
}

/// The one type in which an object is loaded and stored, if nothing else is done with it.
pub fn whole_type(body: &Body, alloca: Op) -> Option<Type> {
    let address = body.result(alloca);
    roots::sole_access_type(body, address)
        .filter(|_| !body.uses(address).any(|access| mem::is_volatile(body, access.op)))
}

/// Whether only constructs stand between an object and its accesses. Nothing says how often, or when, other regions run.
fn is_used_in_known_order(body: &Body, alloca: Op) -> bool {
    let is_beside = |op: Op| body.block_of(op) == body.block_of(alloca);
    body.uses(body.result(alloca)).all(|access| {
        is_beside(access.op) || body.ancestors(access.op).take_while(|&op| body.is_construct(op)).any(is_beside)
    })
}

impl Promotion {
    fn add(&mut self, body: &mut Body, alloca: Op, ty: Type) {
        let (address, index) = (body.result(alloca), self.variables.len());
        self.index_of[address] = Some(index);
        self.variables.push(Variable { alloca, ty, name: body.name(address).cloned(), current: body.undef(ty) });
        let home = body.parent(body.block_of(alloca));
        for store in body.uses(address).filter(|access| body.kind(access.op) == mem::STORE) {
            for construct in body.ancestors(store.op).take_while(|&construct| Some(construct) != home) {
                if self.assigned[construct].last() == Some(&(index as u32)) {
                    break;
                }
                self.assigned[construct].push(index as u32);
            }
        }
    }

    fn rewrite(&mut self, body: &mut Body, block: Block) {
        let mut next = body.first(block);
        while let Some(op) = next {
            next = body.next(op);
            match body.kind(op) {
                mem::LOAD | mem::STORE => self.rewrite_access(body, op),
                _ if let Some(construct) = body.jump_target(op) => {
                    body.append_operands(op, &self.current_values(construct))
                }
                _ if body.is_construct(op) => self.rewrite_construct(body, op),
                _ if body.regions(op).is_empty() => {}
                // It may hold variables of its own, and jumps to the constructs around it.
                _ => Vec::from_iter(body.inner_blocks(op)).into_iter().for_each(|inner| self.rewrite(body, inner)),
            }
        }
    }

    fn rewrite_access(&mut self, body: &mut Body, op: Op) {
        let Some(index) = self.index_of[mem::accessed_pointer(body, op)] else { return };
        let variable = &mut self.variables[index];
        if body.kind(op) == mem::LOAD {
            return body.replace(op, &[variable.current]);
        }
        variable.assign(body, mem::Store::at(body, op).value);
        body.erase(op);
    }

    fn rewrite_construct(&mut self, body: &mut Body, construct: Op) {
        let before = self.current_values(construct);
        for arm in 0..body.regions(construct).len() {
            let block = body.arm(construct, arm);
            if body.flow(construct) == Flow::Loop {
                body.append_operands(construct, &before);
                self.receive(body, construct, Join::Arguments(block));
            } else {
                for (&index, &value) in self.assigned[construct].iter().zip(&before) {
                    self.variables[index as usize].assign(body, value);
                }
            }
            self.rewrite(body, block);
        }
        self.receive(body, construct, Join::Results(construct));
    }

    /// Gives `join` a receiver for each variable that `construct` assigns, which is then that variable's value.
    fn receive(&mut self, body: &mut Body, construct: Op, join: Join) {
        for &index in &self.assigned[construct] {
            let variable = &mut self.variables[index as usize];
            let receiver = body.add_receiver(join, variable.ty);
            variable.assign(body, receiver);
        }
    }

    fn current_values(&self, construct: Op) -> Values {
        self.assigned[construct].iter().map(|&index| self.variables[index as usize].current).collect()
    }
}

impl Variable {
    fn assign(&mut self, body: &mut Body, value: Value) {
        self.current = value;
        if let Some(name) = self.name.as_ref().filter(|_| body.name(self.current).is_none()) {
            body.set_name(self.current, name.clone());
        }
    }
}
