//! A run that has stopped: its work-items, their call stacks, and the variables of each call.

use super::Value;
use crate::code::{Address, Shape, Source, Variable};
use crate::machine::Machine;
use crate::machine::state::Pointer;
use crate::watch::is_users;
use aclspv_ir::Space;
use rustc_hash::FxHashMap;

pub struct Paused<'a> {
    pub(crate) machine: &'a Machine<'a>,
    /// What the parameters that have no variable of their own point to: structs and images.
    pub(crate) parameters: &'a FxHashMap<u32, Pointer>,
}

/// One call of a user's function by one work-item. It is valid for as long as the run is stopped.
#[derive(Clone, Debug)]
pub struct Frame {
    pub item: usize,
    pub function: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    address: Address,
}

impl Paused<'_> {
    /// Which of the launch's work-groups this is.
    pub fn group(&self) -> u64 {
        self.machine.batch
    }

    /// The work-items of this group, by their place in it.
    pub fn items(&self) -> impl Iterator<Item = usize> {
        self.machine.alive.lanes()
    }

    /// The work-items that are at the current line. The others wait for them at a later one.
    pub fn active_items(&self) -> impl Iterator<Item = usize> {
        self.machine.flow.active.lanes()
    }

    /// What `get_global_id` gives, for each of the launch's dimensions.
    pub fn global_id(&self, item: usize) -> Vec<u32> {
        let batches = &self.machine.batches;
        batches.invocation(self.machine.batch, item)[..batches.grid.dimensions.clamp(1, 3) as usize].into()
    }

    /// How many calls a work-item is in.
    pub fn depth(&self, item: usize) -> usize {
        self.machine.path_of(item).len()
    }

    /// A work-item's calls, from the innermost out.
    pub fn stack(&self, item: usize) -> Vec<Frame> {
        let machine = self.machine;
        let frame = |address: Address| {
            let function = machine.program.function_at(address);
            let loc = Some(machine.program.code[address as usize].loc).filter(|&loc| is_users(machine.sources, loc))?;
            let at = super::position(machine.sources, loc)?;
            let function = machine.function_name(function).into();
            Some(Frame { item, function, file: at.file.into(), line: at.line, column: at.column, address })
        };
        machine.path_of(item).into_iter().filter_map(frame).collect()
    }

    /// The parameters and private variables that are in scope, in the order of their declaration.
    pub fn locals(&self, frame: &Frame) -> Vec<(String, Value)> {
        let (program, state) = (self.machine.program, &self.machine.state);
        let index = program.function_at(frame.address);
        let function = &program.functions[index];
        let passed = function.params.iter().filter_map(|variable| {
            let Pointer { object, offset } = self.parameters.get(variable)?;
            self.named(&program.variables[*variable as usize], (object.get(frame.item), offset.get(frame.item)))
        });
        let own = (state.home(index).unwrap_or(0) as u64..).zip(&function.allocas).filter_map(|(number, alloca)| {
            let variable = &program.variables[alloca.variable as usize];
            self.named(variable, (number, 0)).filter(|_| variable.life.0.contains(&frame.address))
        });
        let mut all: Vec<(String, Value)> = Vec::new();
        for (name, value) in passed.chain(own) {
            all.retain(|(hidden, _)| *hidden != name);
            all.push((name, value));
        }
        all
    }

    /// The variables in local and constant memory that the kernel reaches.
    pub fn shared(&self) -> Vec<(String, Value)> {
        let (program, plan) = (self.machine.program, self.machine.plan);
        let globals = program.sources.iter().zip(&plan.sources).filter(|((it, _), _)| matches!(it, Source::Global(_)));
        let declared = globals.map(|((_, &variable), &number)| (&program.variables[variable as usize], number));
        let users = declared.filter(|(variable, _)| is_users(self.machine.sources, variable.loc));
        users.filter_map(|(variable, number)| self.named(variable, (number, 0))).collect()
    }

    fn named(&self, variable: &Variable, at: (u64, u32)) -> Option<(String, Value)> {
        let value = match variable.shape {
            Shape::One(ty) => Value::Object { ty, at, bits: None },
            Shape::Many(pointee) => Value::Pointer { pointee, to: at },
            Shape::Unknown => return None,
        };
        Some((variable.name.as_ref()?.to_string(), value))
    }

    pub(super) fn space_of(&self, (number, _): (u64, u32)) -> Space {
        self.machine.state.objects.get(number).space
    }
}
