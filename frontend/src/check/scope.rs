//! What each name means at the present point of the source.

use crate::preprocess::Symbol;
use crate::program::{FunctionId, VariableId};
use crate::types::{EnumId, Qualified, RecordId, Scalar};
use aclspv_common::Loc;
use smallvec::SmallVec;

/// The meaning of an ordinary identifier.
#[derive(Clone)]
pub enum Entity {
    Variable(VariableId),
    /// More than one where they are overloaded, or differ in their restriction.
    Functions(SmallVec<[FunctionId; 1]>),
    /// With the enum that it means, if any.
    Typedef(Qualified, Option<EnumId>),
    Enumerator(Scalar, u64),
    /// Its declaration was faulty, so its uses are not reported too.
    Broken,
}

#[derive(Clone, Copy)]
pub enum Tag {
    Record(RecordId),
    /// It has no definition until its closing brace.
    Enum(Option<EnumId>),
}

#[derive(Clone)]
pub struct Binding<T> {
    pub meaning: T,
    pub loc: Loc,
    depth: usize,
}

/// One name space, as a table by symbol and a log of what inner scopes hide.
pub struct Scopes<T> {
    bindings: Vec<Option<Binding<T>>>,
    hidden: Vec<(Symbol, Option<Binding<T>>)>,
    /// The length of the log where each open scope began.
    starts: Vec<usize>,
}

impl<T> Default for Scopes<T> {
    fn default() -> Self {
        Scopes { bindings: Vec::new(), hidden: Vec::new(), starts: Vec::new() }
    }
}

impl<T> Scopes<T> {
    pub fn enter(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn leave(&mut self) {
        for (symbol, outer) in self.hidden.drain(self.starts.pop().unwrap_or(0)..).rev() {
            self.bindings[symbol.index()] = outer;
        }
    }

    /// 1 at file scope.
    pub fn depth(&self) -> usize {
        self.starts.len()
    }

    pub fn get(&self, symbol: Symbol) -> Option<&Binding<T>> {
        self.bindings.get(symbol.index())?.as_ref()
    }

    /// Only what the innermost scope declares.
    pub fn get_here(&self, symbol: Symbol) -> Option<&Binding<T>> {
        self.get(symbol).filter(|binding| binding.depth == self.depth())
    }

    pub fn bind(&mut self, symbol: Symbol, meaning: T, loc: Loc) {
        if symbol.index() >= self.bindings.len() {
            self.bindings.resize_with(symbol.index() + 64, || None);
        }
        let binding = Binding { meaning, loc, depth: self.depth() };
        match self.bindings[symbol.index()].replace(binding) {
            Some(earlier) if earlier.depth == self.depth() => {}
            outer => self.hidden.push((symbol, outer)),
        }
    }

    /// The latest first.
    pub fn visible(&self) -> impl Iterator<Item = (Symbol, &T)> {
        self.hidden.iter().rev().filter_map(|&(symbol, _)| Some((symbol, &self.get(symbol)?.meaning)))
    }
}
