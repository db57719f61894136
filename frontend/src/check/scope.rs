//! The symbol table, which the parser asks too.
//!
//! Scopes form a tree, and each keeps its names after it has been left. So the checker can go back into any scope,
//! as a function's body goes back into the scope of its parameters. A table by symbol shows what is visible from the
//! current scope, so a look-up costs the same at any depth.

use crate::preprocess::Symbol;
use crate::program::{FunctionId, VariableId};
use crate::syntax::Meaning;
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
    Broken {
        is_type: bool,
    },
}

#[derive(Clone, Copy)]
pub enum Tag {
    Record(RecordId),
    /// It has no definition until its closing brace.
    Enum(Option<EnumId>),
}

pub struct Binding<T> {
    pub meaning: T,
    pub loc: Loc,
    symbol: Symbol,
    scope: ScopeId,
    /// While it is visible, the binding of an outer scope that it hides.
    hides: Option<usize>,
}

/// The default is the root, which is empty, and whose children are the files.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct ScopeId(usize);

#[derive(Default)]
struct Scope {
    parent: ScopeId,
    depth: usize,
    /// Its last token, as far as it has been read.
    end: Loc,
    /// Indices into the two name spaces.
    names: Vec<usize>,
    tags: Vec<usize>,
}

pub struct Scopes {
    tree: Vec<Scope>,
    current: ScopeId,
    names: NameSpace<Entity>,
    tags: NameSpace<Tag>,
}

impl Scopes {
    pub fn new() -> Scopes {
        Scopes {
            tree: vec![Scope::default()],
            current: ScopeId::default(),
            names: NameSpace::new(),
            tags: NameSpace::new(),
        }
    }

    pub fn current(&self) -> ScopeId {
        self.current
    }

    /// 1 at file scope.
    pub fn depth(&self) -> usize {
        self.tree[self.current.0].depth
    }

    pub fn file_scope(&self) -> ScopeId {
        self.enclosing().find(|scope| self.tree[scope.0].depth == 1).unwrap_or_default()
    }

    /// Makes a scope inside the current one, and enters it.
    pub fn open(&mut self) {
        self.tree.push(Scope { parent: self.current, depth: self.depth() + 1, ..Scope::default() });
        self.current = ScopeId(self.tree.len() - 1);
    }

    pub fn leave(&mut self) {
        let scope = &self.tree[self.current.0];
        self.names.hide(&scope.names);
        self.tags.hide(&scope.tags);
        self.current = scope.parent;
    }

    /// Notes that the current scope reaches as far as `end`.
    pub fn extend_to(&mut self, end: Loc) {
        self.tree[self.current.0].end = end;
    }

    /// For each name and tag below file scope, the places where it is declared and where its scope ends.
    pub fn local_names(&self) -> impl Iterator<Item = (Loc, Loc)> {
        let names = self.names.bindings.iter().map(|name| (name.loc, &self.tree[name.scope.0]));
        let tags = self.tags.bindings.iter().map(|tag| (tag.loc, &self.tree[tag.scope.0]));
        names.chain(tags).filter(|(_, scope)| scope.depth > 1).map(|(loc, scope)| (loc, scope.end))
    }

    /// Goes to any scope of the tree: up to the one around both, and then down.
    pub fn move_to(&mut self, mut target: ScopeId) {
        let mut way_down = SmallVec::<[ScopeId; 4]>::new();
        while self.current != target {
            if self.depth() >= self.tree[target.0].depth {
                self.leave();
            } else {
                way_down.push(target);
                target = self.tree[target.0].parent;
            }
        }
        while let Some(scope) = way_down.pop() {
            self.names.show(&self.tree[scope.0].names);
            self.tags.show(&self.tree[scope.0].tags);
            self.current = scope;
        }
    }

    pub fn name(&self, symbol: Symbol) -> Option<&Binding<Entity>> {
        self.names.get(symbol)
    }

    /// Only what the current scope declares.
    pub fn name_here(&self, symbol: Symbol) -> Option<&Binding<Entity>> {
        self.name(symbol).filter(|binding| binding.scope == self.current)
    }

    pub fn bind_name(&mut self, symbol: Symbol, meaning: Entity, loc: Loc) {
        let binding = Binding { meaning, loc, symbol, scope: self.current, hides: None };
        self.names.bind(binding, &mut self.tree[self.current.0].names);
    }

    pub fn tag(&self, symbol: Symbol) -> Option<&Binding<Tag>> {
        self.tags.get(symbol)
    }

    pub fn tag_here(&self, symbol: Symbol) -> Option<&Binding<Tag>> {
        self.tag(symbol).filter(|binding| binding.scope == self.current)
    }

    pub fn bind_tag(&mut self, symbol: Symbol, meaning: Tag, loc: Loc) {
        let binding = Binding { meaning, loc, symbol, scope: self.current, hides: None };
        self.tags.bind(binding, &mut self.tree[self.current.0].tags);
    }

    /// The answer for the parser.
    pub fn meaning(&self, symbol: Symbol) -> Option<Meaning> {
        let is_type = matches!(self.name(symbol)?.meaning, Entity::Typedef(..) | Entity::Broken { is_type: true });
        Some(if is_type { Meaning::Type } else { Meaning::Value })
    }

    /// The latest first.
    pub fn visible_names(&self) -> impl Iterator<Item = (Symbol, &Entity)> {
        let indices = self.enclosing().flat_map(|scope| self.tree[scope.0].names.iter().rev());
        let symbols = indices.map(|&index| self.names.bindings[index].symbol);
        symbols.filter_map(|symbol| Some((symbol, &self.name(symbol)?.meaning)))
    }

    /// From the current scope outwards.
    fn enclosing(&self) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(self.current), |scope| Some(self.tree[scope.0].parent)).take(self.depth())
    }
}

/// C keeps tags apart from other names.
struct NameSpace<T> {
    /// Those of every scope.
    bindings: Vec<Binding<T>>,
    /// For each symbol, the index of the binding that the current scope sees.
    visible: Vec<Option<usize>>,
}

impl<T> NameSpace<T> {
    fn new() -> Self {
        NameSpace { bindings: Vec::new(), visible: Vec::new() }
    }

    fn get(&self, symbol: Symbol) -> Option<&Binding<T>> {
        Some(&self.bindings[(*self.visible.get(symbol.index())?)?])
    }

    /// A second binding of a symbol in one scope takes the place of the first.
    fn bind(&mut self, binding: Binding<T>, of_scope: &mut Vec<usize>) {
        let symbol = binding.symbol.index();
        if symbol >= self.visible.len() {
            self.visible.resize(symbol + 64, None);
        }
        match self.visible[symbol].map(|index| &mut self.bindings[index]) {
            Some(earlier) if earlier.scope == binding.scope => *earlier = Binding { hides: earlier.hides, ..binding },
            _ => {
                of_scope.push(self.bindings.len());
                self.bindings.push(binding);
                self.show(&[self.bindings.len() - 1]);
            }
        }
    }

    fn show(&mut self, indices: &[usize]) {
        for &index in indices {
            let binding = &mut self.bindings[index];
            binding.hides = self.visible[binding.symbol.index()].replace(index);
        }
    }

    fn hide(&mut self, indices: &[usize]) {
        for &index in indices {
            let binding = &self.bindings[index];
            self.visible[binding.symbol.index()] = binding.hides;
        }
    }
}
