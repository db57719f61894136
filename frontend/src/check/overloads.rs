//! Chooses among the user's overloads of a function. The built-in functions have rules of their own.

use super::conversions::encloses;
use super::{Checked, Checker};
use crate::program::{Expr, FunctionId};
use crate::syntax::tree::Name;
use crate::types::{Scalar, Type};
use aclspv_common::Diagnostic;

/// How far an argument is from the type of its parameter, nearest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Exact,
    Qualifiers,
    /// An integer promotion, `float` to `double`, or a pointer that becomes generic.
    Promotion,
    Conversion,
    /// A scalar that fills a vector.
    Splat,
    UnrelatedPointer,
}

impl Checker<'_> {
    /// The overload that fits every argument at least as well as all others do, and whether it fits exactly.
    pub(super) fn best_overload(&self, overloads: &[FunctionId], arguments: &[Expr]) -> Option<(FunctionId, bool)> {
        // A function of the other side counts only if this side has none, so that calling it gets its own error.
        let has_own = overloads.iter().any(|&id| self.runs_here(id));
        let candidates = Vec::from_iter(overloads.iter().copied().filter(|&id| self.runs_here(id) || !has_own));
        if let [only] = candidates[..]
            && !self.program[only].is_overloadable
        {
            return Some((only, true));
        }
        let viable = Vec::from_iter(candidates.into_iter().filter_map(|id| Some((id, self.costs(id, arguments)?))));
        let (best, costs) =
            viable.iter().min_by_key(|(_, costs)| costs.iter().map(|&cost| cost as u32).sum::<u32>())?;
        let beats = |other: &[Cost]| costs != other && costs.iter().zip(other).all(|(own, theirs)| own <= theirs);
        let is_unambiguous = viable.iter().all(|(id, other)| id == best || beats(other));
        is_unambiguous.then(|| (*best, costs.iter().all(|&cost| cost <= Cost::Qualifiers)))
    }

    /// The cost of each argument, if the function can take them all.
    fn costs(&self, id: FunctionId, arguments: &[Expr]) -> Option<Vec<Cost>> {
        let parameters = &self.program.types[self.program[id].signature].parameters;
        if parameters.len() != arguments.len() {
            return None;
        }
        arguments.iter().zip(parameters).map(|(argument, &to)| self.cost(argument, to)).collect()
    }

    fn cost(&self, argument: &Expr, to: Type) -> Option<Cost> {
        Some(match (argument.ty, to) {
            (from, _) if from == to => Cost::Exact,
            (Type::Scalar(Scalar::Float), Type::Scalar(Scalar::Double)) => Cost::Promotion,
            (Type::Scalar(from), Type::Scalar(to)) if from.promoted() == to => Cost::Promotion,
            (Type::Scalar(_), Type::Scalar(_) | Type::Sampler) | (Type::Pointer(_), Type::BOOL) => Cost::Conversion,
            (Type::Scalar(_), Type::Vector(..)) => Cost::Splat,
            (_, Type::Pointer(_) | Type::Event) if argument.is_null() => Cost::Conversion,
            (Type::Pointer(from), Type::Pointer(to)) => {
                let (from, to) = (self.program.types[from], self.program.types[to]);
                let keeps_const = to.is_read_only() || !from.qualifiers.is_const;
                if !encloses(to.qualifiers.space, from.qualifiers.space) {
                    return None;
                } else if keeps_const && self.is_compatible(from.ty, to.ty) {
                    if from.qualifiers.space == to.qualifiers.space { Cost::Qualifiers } else { Cost::Promotion }
                } else if from.ty == Type::Void || to.ty == Type::Void {
                    Cost::Conversion
                } else {
                    Cost::UnrelatedPointer
                }
            }
            _ => return None,
        })
    }

    pub(super) fn no_overload(&mut self, name: Name, overloads: &[FunctionId], arguments: &[Expr]) -> Checked<Expr> {
        let given: Vec<_> = arguments.iter().map(|argument| self.spell(argument.ty)).collect();
        let message =
            format!("no single overload of '{}' fits ({}) best", &self.symbols[name.symbol], given.join(", "));
        let mut error = Diagnostic::error("no-overload", name.loc, message);
        for function in overloads.iter().take(8).map(|&id| &self.program[id]) {
            error = error.note(function.loc, format!("one is '{}'", self.spell(Type::Function(function.signature))));
        }
        Err(self.report(error))
    }
}
