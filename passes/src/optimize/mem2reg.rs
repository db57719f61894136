//! Turns variables into values. With structured control flow that takes no dominators: a construct gives
//! back each variable that is assigned inside it, and a loop carries them. `canonicalize` drops the needless ones.

use aclspv_dialects::{mem, scf};
use aclspv_ir::{Block, Body, Name, Op, PassDef, PassOption, Run, SideTable, Type, Value, Values};
use smallvec::SmallVec;

const POINTERS_ONLY: PassOption =
    PassOption::new("pointers-only", 0, "Whether to leave in memory the variables that hold no pointer.");

pub const PASS: PassDef = PassDef::new(
    "mem2reg",
    "Turns objects that are only loaded and stored whole into SSA values.",
    Run::Function(|pass, body, _| {
        let pointers_only = pass.argument(&POINTERS_ONLY) != 0;
        pass.count("variables promoted", promote(body, |ty| ty.is_pointer() || !pointers_only));
        Ok(())
    }),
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
    if ops.iter().any(|&op| !body.regions(op).is_empty() && !scf::is_construct(body, op)) {
        // Nothing says how often, or when, another dialect's regions run.
        return 0;
    }
    for op in ops {
        if let Some(ty) = (body.kind(op) == mem::ALLOCA).then(|| whole_type(body, op)).flatten()
            && is_wanted(ty)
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
    let mut only = None;
    for access in body.uses(body.result(alloca)) {
        let is_plain = matches!(body.kind(access.op), mem::LOAD | mem::STORE) && access.index == 0;
        if !is_plain || mem::is_volatile(body, access.op) {
            return None;
        }
        let ty = mem::access_type(body, access.op);
        if *only.get_or_insert(ty) != ty {
            return None;
        }
    }
    only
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
                scf::EXIT | scf::CONTINUE => {
                    let values = self.current_values(scf::target(body, op));
                    body.append_operands(op, &values);
                }
                _ if scf::is_construct(body, op) => self.rewrite_construct(body, op),
                _ => {}
            }
        }
    }

    fn rewrite_access(&mut self, body: &mut Body, op: Op) {
        let Some(index) = self.index_of[body.operand(op, 0)] else { return };
        let variable = &mut self.variables[index];
        if body.kind(op) == mem::LOAD {
            return body.replace(op, &[variable.current]);
        }
        variable.assign(body, |body| body.operand(op, 1));
        body.erase(op);
    }

    fn rewrite_construct(&mut self, body: &mut Body, construct: Op) {
        let before = self.current_values(construct);
        let is_loop = body.kind(construct) == scf::LOOP;
        if is_loop {
            body.append_operands(construct, &before);
        }
        for arm in 0..body.regions(construct).len() {
            let block = body.arm(construct, arm);
            for (&index, &value) in self.assigned[construct].iter().zip(&before) {
                let variable = &mut self.variables[index as usize];
                let ty = variable.ty;
                variable.assign(body, |body| if is_loop { body.add_argument(block, ty) } else { value });
            }
            self.rewrite(body, block);
        }
        for &index in &self.assigned[construct] {
            let variable = &mut self.variables[index as usize];
            let ty = variable.ty;
            variable.assign(body, |body| body.add_result(construct, ty));
        }
    }

    fn current_values(&self, construct: Op) -> Values {
        self.assigned[construct].iter().map(|&index| self.variables[index as usize].current).collect()
    }
}

impl Variable {
    fn assign(&mut self, body: &mut Body, value: impl FnOnce(&mut Body) -> Value) {
        self.current = value(body);
        if let Some(name) = self.name.as_ref().filter(|_| body.name(self.current).is_none()) {
            body.set_name(self.current, name.clone());
        }
    }
}
