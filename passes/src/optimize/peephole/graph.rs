//! The IR as an `egg` language, and rules as its rewrites.

use super::rule::{Bindings, FloatMode, Literal, Rule, Scope, Term};
use aclspv_plugin::analyses::bits::Facts;
use aclspv_plugin::{OpDef, OpKind, Traits, Type, Value};
use egg::{DidMerge, ENodeOrVar, Id, Pattern, PatternAst, Rewrite, Subst, Symbol, Var};
use smallvec::SmallVec;
use std::sync::Arc;

pub type Graph = egg::EGraph<Node, Analysis>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Head {
    Constant(u64),
    /// A value that no rule can see into.
    Opaque(Value),
    Apply(OpKind),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node {
    pub head: Head,
    pub ty: Type,
    pub children: SmallVec<[Id; 4]>,
}

impl egg::Language for Node {
    type Discriminant = Head;

    fn discriminant(&self) -> Head {
        self.head
    }

    /// Types are left out, so that a pattern matches at every width.
    fn matches(&self, other: &Node) -> bool {
        self.head == other.head
    }

    fn children(&self) -> &[Id] {
        &self.children
    }

    fn children_mut(&mut self) -> &mut [Id] {
        &mut self.children
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{:?}", self.head)
    }
}

/// Each class has the facts of all its nodes.
#[derive(Clone, Debug)]
pub struct Analysis {
    mode: FloatMode,
    /// Those of the node that is being added.
    incoming: Facts,
}

impl egg::Analysis<Node> for Analysis {
    type Data = Facts;

    fn make(graph: &mut Graph, _: &Node, _: Id) -> Facts {
        graph.analysis.incoming
    }

    fn remake(graph: &mut Graph, _: &Node, class: Id) -> Facts {
        graph[class].data
    }

    fn merge(&mut self, kept: &mut Facts, other: Facts) -> DidMerge {
        *kept = kept.and(other);
        DidMerge(false, false)
    }
}

impl Analysis {
    pub fn new(mode: FloatMode) -> Analysis {
        Analysis { mode, incoming: Facts::unknown(Type::BOOL) }
    }
}

/// A node whose value is known is added as that constant.
pub fn add(graph: &mut Graph, head: Head, children: &[Id], facts: Facts) -> Id {
    graph.analysis.incoming = facts;
    let (head, children) = facts.constant.map_or((head, children), |bits| (Head::Constant(bits), &[]));
    graph.add(Node { head, ty: facts.ty, children: children.into() })
}

/// Commutative operands are sorted, with a constant last, so that `x + y` and `y + x` are one node.
pub fn apply(graph: &mut Graph, def: &OpDef, operands: &[Id], facts: Facts) -> Id {
    let mut operands = SmallVec::<[Id; 4]>::from(operands);
    if let Some(pair) = operands.get_mut(..2).filter(|_| def.is(Traits::COMMUTATIVE)) {
        pair.sort_by_key(|&class| (graph[class].data.constant.is_some(), graph.find(class)));
    }
    add(graph, Head::Apply(def.kind), &operands, facts)
}

struct Match<'a> {
    graph: &'a mut Graph,
    variables: &'a [Id],
}

impl Scope for Match<'_> {
    type Item = Id;

    fn variable(&self, index: usize) -> Id {
        self.variables[index]
    }

    fn type_of(&self, class: Id) -> Type {
        self.graph[class].data.ty
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Id {
        add(self.graph, Head::Constant(bits), &[], Facts::constant(ty, bits))
    }

    fn apply(&mut self, def: &'static OpDef, operands: &[Id], ty: Type) -> Id {
        let facts: SmallVec<[_; 4]> = operands.iter().map(|&operand| self.graph[operand].data).collect();
        apply(self.graph, def, operands, Facts::after(def, &facts, ty))
    }
}

/// A variable or a literal in a pattern.
#[derive(Clone, Copy)]
enum Leaf {
    Variable(usize),
    Literal(Literal),
}

/// To `egg`, each leaf of a pattern is a variable of its own, and the replacement checks what the leaves have matched.
/// A literal has bits only once its type is known. And `egg` looks a term up by equality when all its variables are
/// bound already, which would compare the pattern's type, which is none, with the node's.
struct Replacement {
    rule: Arc<Rule>,
    leaves: Vec<Leaf>,
}

impl Replacement {
    /// The class of each of the rule's variables, if the leaves have matched as the pattern says.
    fn variables(&self, graph: &Graph, found: &Subst) -> Option<SmallVec<[Id; 8]>> {
        let mut classes = SmallVec::<[Option<Id>; 8]>::from_elem(None, self.rule.variables.len());
        for (number, &leaf) in (0..).zip(&self.leaves) {
            let class = graph.find(found[Var::from_u32(number)]);
            let fits = match leaf {
                Leaf::Variable(index) => *classes[index].get_or_insert(class) == class,
                Leaf::Literal(literal) => {
                    let Facts { ty, constant, .. } = graph[class].data;
                    constant.is_some() && constant == literal.bits(ty)
                }
            };
            if !fits {
                return None;
            }
        }
        classes.into_iter().collect()
    }
}

impl egg::Applier<Node, Analysis> for Replacement {
    fn apply_one(
        &self,
        graph: &mut Graph,
        class: Id,
        found: &Subst,
        _: Option<&PatternAst<Node>>,
        _: Symbol,
    ) -> Vec<Id> {
        let (rule, ty) = (&self.rule, graph[class].data.ty);
        let Some(classes) = self.variables(graph, found) else { return Vec::new() };
        let facts: SmallVec<[Facts; 8]> = classes.iter().map(|&class| graph[class].data).collect();
        let applies = rule.allows(&facts, ty, graph.analysis.mode)
            && rule.replacement.build(&mut Bindings(&facts), ty).is_some_and(|facts| facts.ty == ty);
        if applies
            && let Some(new) = rule.replacement.build(&mut Match { graph, variables: &classes }, ty)
            && graph.union(class, new)
        {
            return vec![class];
        }
        Vec::new()
    }
}

/// One rewrite for each order of the pattern's commutative operands. `egg` wants names that differ, hence `number`.
pub fn rewrites(rule: &Arc<Rule>, number: usize) -> Vec<Rewrite<Node, Analysis>> {
    let rewrite = |(order, pattern): (usize, Term)| {
        let (mut tree, mut leaves) = (PatternAst::default(), Vec::new());
        add_pattern(&pattern, &mut tree, &mut leaves);
        Rewrite::new(
            format!("{}/{number}/{order}", rule.name),
            Pattern::new(tree),
            Replacement { rule: rule.clone(), leaves },
        )
        .ok()
    };
    orders(&rule.pattern, rule).into_iter().enumerate().filter_map(rewrite).collect()
}

/// The name of the rule that one of those rewrites comes from.
pub fn rule_of(rewrite: Symbol) -> &'static str {
    rewrite.as_str().rsplitn(3, '/').last().unwrap_or_default()
}

fn add_pattern(term: &Term, tree: &mut PatternAst<Node>, leaves: &mut Vec<Leaf>) -> Id {
    leaves.push(match term {
        Term::Variable(index) => Leaf::Variable(*index),
        Term::Literal(literal) => Leaf::Literal(*literal),
        Term::Apply(def, operands) => {
            let children = operands.iter().map(|operand| add_pattern(operand, tree, leaves)).collect();
            return tree.add(ENodeOrVar::ENode(Node { head: Head::Apply(def.kind), ty: Type::BOOL, children }));
        }
    });
    tree.add(ENodeOrVar::Var(Var::from_u32(leaves.len() as u32 - 1)))
}

/// Constants are always on the right, so they need no second order.
fn orders(term: &Term, rule: &Rule) -> Vec<Term> {
    const MAX_ORDERS: usize = 16;
    let Term::Apply(def, operands) = term else { return vec![term.clone()] };
    let mut lists: Vec<Vec<Term>> = vec![Vec::new()];
    for operand in operands {
        let choices = orders(operand, rule);
        let longer = lists
            .iter()
            .flat_map(|list| choices.iter().map(move |choice| [&list[..], std::slice::from_ref(choice)].concat()));
        lists = longer.take(MAX_ORDERS).collect();
    }
    let is_constant = |term: &Term| match term {
        Term::Variable(index) => rule.variables[*index].starts_with('#'),
        _ => matches!(term, Term::Literal(_)),
    };
    if def.is(Traits::COMMUTATIVE) && operands.get(1).is_some_and(|right| !is_constant(right)) {
        let mut swapped = lists.clone();
        swapped.iter_mut().for_each(|list| list.swap(0, 1));
        lists.extend(swapped);
    }
    lists.into_iter().map(|list| Term::Apply(def, list)).collect()
}
