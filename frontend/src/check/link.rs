//! Joins the files into one program, and adds the library functions that its roots reach.

use super::{Checker, Context, Reported};
use crate::builtins::{self, Caller};
use crate::preprocess::{Symbol, tokenize};
use crate::program::{
    Body, Definition, Expr, FunctionId, Kind, Linkage, Statement, StatementKind, Storage, VariableId,
};
use crate::syntax::tree::Name;
use crate::types::{Qualified, Space, Type};
use aclspv_common::{Diagnostic, Loc, Sources};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

impl Checker<'_> {
    /// Resolves what one file declares and another defines.
    pub fn link(&mut self) {
        self.link_functions();
        self.link_variables();
    }

    /// Each file has its own struct types, so across files types are the same if they are spelt the same.
    fn ensure_same_spelling(
        &mut self,
        name: Name,
        ty: Qualified,
        definition: (Qualified, Loc),
    ) -> Result<(), Reported> {
        let is_same = self.is_compatible(ty.ty, definition.0.ty)
            && ty.qualifiers.space == definition.0.qualifiers.space
            || self.spell(ty) == self.spell(definition.0);
        if is_same { Ok(()) } else { Err(self.conflict(name, ty, definition.0, definition.1)) }
    }

    fn link_name(&self, id: FunctionId) -> (Symbol, Option<String>) {
        let function = &self.program[id];
        (function.name, function.is_overloadable.then(|| self.spell(Type::Function(function.signature))))
    }

    fn link_functions(&mut self) {
        let all = (0..self.program.functions.len()).map(FunctionId);
        let mut visible: Vec<_> =
            all.filter(|&id| self.program[id].linkage != Linkage::Internal && self.runs_here(id)).collect();
        visible.sort_by_key(|&id| {
            (matches!(self.program[id].body, Body::Missing), self.program[id].linkage == Linkage::Inline)
        });
        let mut definitions = FxHashMap::default();
        for id in visible {
            let (function, key) = (&self.program[id], self.link_name(id));
            let name = Name { symbol: function.name, loc: function.loc };
            match (&function.body, definitions.get(&key)) {
                (Body::Missing, None) => self.define_as_builtin(id),
                (Body::Missing, Some(&target)) => {
                    let [ty, defined] =
                        [id, target].map(|id: FunctionId| Type::Function(self.program[id].signature).into());
                    if self.ensure_same_spelling(name, ty, (defined, self.program[target].loc)).is_ok() {
                        self.program[id].body = Body::Linked(target);
                    }
                }
                (_, Some(&first)) if function.linkage == Linkage::External => {
                    _ = self.redefinition(name.symbol, name.loc, self.program[first].loc)
                }
                (_, Some(_)) => {}
                (_, None) => _ = definitions.insert(key, id),
            }
        }
    }

    /// A prototype such as `double sin(double);` that nothing defines means the built-in function.
    fn define_as_builtin(&mut self, id: FunctionId) {
        let (loc, signature) = (self.program[id].loc, self.program.types[self.program[id].signature].clone());
        let name = self.symbols[self.program[id].name].to_owned();
        if builtins::resolve(&name, &signature.parameters, Caller::User, self.options, &mut self.program.types).is_err()
        {
            return;
        }
        let parameters: Vec<_> =
            signature.parameters.iter().map(|ty| self.automatic(None, ty.in_space(Space::Private), loc)).collect();
        let read = |&id: &VariableId| {
            Expr::place(Kind::Variable(id), self.program[id].ty, loc).wrapped(Kind::Load, self.program[id].ty.ty)
        };
        let call =
            self.call_builtin(&name, parameters.iter().map(read).collect(), loc).and_then(|call| {
                match signature.result {
                    Type::Void => Ok(StatementKind::Expr(call)),
                    result => Ok(StatementKind::Return(Some(self.assignable(call, result)?))),
                }
            });
        let statements = call.into_iter().map(|kind| Statement { loc, has_entry: false, kind }).collect();
        let definition = Definition { parameters, statements, ..std::mem::take(&mut self.function.definition) };
        self.program[id].linkage = Linkage::Internal;
        self.program[id].body = Body::Defined(Box::new(definition));
    }

    fn link_variables(&mut self) {
        let all = (0..self.program.variables.len()).map(VariableId);
        let rank = |id: VariableId| match self.program[id].storage {
            Storage::Static { linkage: Linkage::External, .. } => Some((false, id.0)),
            Storage::Extern => Some((true, id.0)),
            _ => None,
        };
        let mut visible: Vec<_> = all.filter_map(rank).collect();
        visible.sort_unstable();
        let mut definitions = FxHashMap::default();
        for (is_extern, id) in visible.into_iter().map(|(is_extern, id)| (is_extern, VariableId(id))) {
            let name = Name { symbol: self.program[id].name.unwrap_or(Symbol::EMPTY), loc: self.program[id].loc };
            match definitions
                .get(&name.symbol)
                .map(|&target: &VariableId| (target, self.program[target].ty, self.program[target].loc))
            {
                None if is_extern => {}
                None => _ = definitions.insert(name.symbol, id),
                Some((target, ty, loc)) if is_extern => {
                    if self.ensure_same_spelling(name, self.program[id].ty, (ty, loc)).is_ok() {
                        self.program[id].storage = Storage::Linked(target);
                    }
                }
                Some((.., first)) => _ = self.redefinition(name.symbol, name.loc, first),
            }
        }
    }

    /// The kernels that were asked for. On the host, any function can be run.
    pub fn entry_points(&mut self) -> Vec<FunctionId> {
        let is_entry = |id: &FunctionId| {
            let function = &self.program[*id];
            matches!(function.body, Body::Defined(_)) && (function.is_kernel || self.context.is_host)
        };
        let mut entries: Vec<_> = (0..self.program.functions.len()).map(FunctionId).filter(is_entry).collect();
        let wanted = &self.options.entries;
        for name in wanted {
            let known = || entries.iter().map(|&id| &self.symbols[self.program[id].name]);
            if known().all(|known| known != name) {
                self.report(
                    Diagnostic::error("unknown-kernel", Loc::UNKNOWN, format!("there is no kernel '{name}'"))
                        .suggest(name, known()),
                );
            }
        }
        entries
            .retain(|&id| wanted.is_empty() || wanted.iter().any(|name| *name == self.symbols[self.program[id].name]));
        entries
    }

    /// Checks the text of each library function that `roots` reach.
    pub fn instantiate_reached(&mut self, roots: &[FunctionId], sources: &mut Sources) {
        let mut reached: IndexSet<_> = roots.iter().copied().collect();
        let mut next = 0;
        while let Some(&id) = reached.get_index(next) {
            self.instantiate(id, sources);
            if let Body::Defined(definition) = &self.program[id].body {
                reached.extend(definition.callees.iter().map(|&callee| self.program.resolve(callee)));
            }
            next += 1;
        }
    }

    fn instantiate(&mut self, id: FunctionId, sources: &mut Sources) {
        let Body::Library(text) = &self.program[id].body else { return };
        let (name, first, faults) = (self.program[id].name, self.program.functions.len(), self.diagnostics.len());
        let file = format!("<{}>", &self.symbols[name]);
        let unit = tokenize(sources, &mut self.symbols, &file, text);
        let user_call = Some(self.program[id].loc);
        self.check_text(unit, Context { is_library: true, user_call, contracts: true, ..Context::default() });
        let is_instance = |&at: &usize| {
            self.program.functions[at].name == name && matches!(self.program.functions[at].body, Body::Defined(_))
        };
        if let Some(at) = (first..self.program.functions.len()).find(is_instance) {
            let body = std::mem::replace(&mut self.program.functions[at].body, Body::Linked(id));
            (self.program[id].body, self.program[id].inline) = (body, self.program.functions[at].inline);
        }
        for fault in &mut self.diagnostics[faults..] {
            fault.notes.push((
                self.program[id].loc,
                format!("in the built-in function '{}', called here", &self.symbols[name]),
            ));
        }
    }
}
