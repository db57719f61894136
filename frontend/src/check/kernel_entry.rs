//! What depends on all that a kernel reaches: the values that it takes on entry, and its need of sub-groups.

use super::Checker;
use crate::program::{Body, Data, Definition, Expr, FunctionId, Kind, Statement, StatementKind};
use crate::types::Space;
use aclspv_common::Loc;
use indexmap::IndexSet;

impl Checker<'_> {
    /// The private variable in which kernels keep the result of an `at_entry` function of the library.
    pub(super) fn entry_value(&mut self, function: FunctionId, loc: Loc) -> Expr {
        let object = self.program.types[self.program[function].signature].result.in_space(Space::Private);
        let known = self.entry_values.get(&function).copied();
        let variable = known.unwrap_or_else(|| self.anonymous_static(object, Data::default(), false, loc));
        self.entry_values.insert(function, variable);
        Expr::place(Kind::Variable(variable), object, loc)
    }

    /// Gives a kernel the prologue that computes its entry values, and drops a sub-group size that it does not need.
    pub fn complete_kernel(&mut self, kernel: FunctionId) {
        let required_size = self.program[kernel].interface.sub_group_size;
        if self.entry_values.is_empty() && required_size.is_none() {
            return;
        }
        let mut reached = self.reached_from(kernel);
        // A kernel that cannot tell the size may run on a device that lacks it.
        if !reached.iter().any(|&id| self.definition(id).is_some_and(|body| body.uses_sub_groups)) {
            self.program[kernel].interface.sub_group_size = None;
        }
        reached.retain(|id| self.entry_values.contains_key(id));
        let prologue = reached.into_iter().map(|function| self.take_entry_value(function)).collect();
        if let Body::Defined(definition) = &mut self.program[kernel].body {
            definition.prologue = prologue;
        }
    }

    fn take_entry_value(&mut self, function: FunctionId) -> Statement {
        let loc = self.program[function].loc;
        let target = Box::new(self.entry_value(function, loc));
        let ty = target.ty;
        let value = Box::new(Expr::new(Kind::Call(function, Vec::new()), ty, loc));
        let assignment = Expr::new(Kind::Assign { target, value, gives_old: false }, ty, loc);
        Statement::new(StatementKind::Expr(assignment), loc)
    }

    fn definition(&self, id: FunctionId) -> Option<&Definition> {
        if let Body::Defined(definition) = &self.program[id].body { Some(definition) } else { None }
    }

    fn reached_from(&self, root: FunctionId) -> IndexSet<FunctionId> {
        let (mut reached, mut next) = (IndexSet::from([root]), 0);
        while let Some(&id) = reached.get_index(next) {
            let callees = self.definition(id).into_iter().flat_map(|definition| &definition.callees);
            reached.extend(callees.map(|&callee| self.program.resolve(callee)));
            next += 1;
        }
        reached
    }
}
