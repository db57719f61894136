//! Checked statements.

use super::{Annotations, Expr, Store, VariableId};
use aclspv_common::Loc;

/// A named label or a `case`, numbered within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

#[derive(Clone)]
pub struct Statement {
    pub loc: Loc,
    /// Whether a jump from outside may land in it. Such a statement cannot keep its structure.
    pub has_entry: bool,
    pub kind: StatementKind,
}

#[derive(Clone)]
pub enum StatementKind {
    Expr(Expr),
    Declare(VariableId, Option<Vec<Store>>),
    /// An array with this many elements.
    DeclareVariableLength(VariableId, Expr),
    Block(Vec<Statement>),
    /// Each condition of an `else if` ladder with its statements, and then those of the last `else`.
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(Label),
    /// The target of a `case` or `default`.
    Case(Label),
    Goto(Label),
    Break,
    Continue,
    Return(Option<Expr>),
}

#[derive(Clone)]
pub struct Loop {
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Vec<Statement>,
    /// False for `do .. while`.
    pub tests_first: bool,
    pub has_break: bool,
    pub has_continue: bool,
    /// How many times a pragma or an attribute asks to unroll it. 0 means fully.
    pub unroll: Option<u32>,
    pub annotations: Annotations,
}

#[derive(Clone)]
pub struct Switch {
    pub selector: Expr,
    pub cases: Vec<(u64, Label)>,
    pub default: Option<Label>,
    pub body: Vec<Statement>,
    pub has_break: bool,
}

/// Whether control may reach the end of these statements. In doubt, it may.
pub fn may_complete(statements: &[Statement]) -> bool {
    for statement in statements.iter().rev() {
        let completes = statement.may_complete();
        if statement.has_entry || !completes {
            return completes;
        }
    }
    true
}

impl Statement {
    pub fn new(kind: StatementKind, loc: Loc) -> Statement {
        let has_entry = match &kind {
            StatementKind::Label(_) | StatementKind::Case(_) => true,
            StatementKind::Block(statements) => any_entry(statements),
            StatementKind::If(arms, otherwise) => any_entry(otherwise) || arms.iter().any(|arm| any_entry(&arm.1)),
            StatementKind::Loop(repeat) => any_entry(&repeat.body),
            // A `case` inside a nested statement is a jump into that statement.
            StatementKind::Switch(switch) => {
                switch.body.iter().any(|inner| inner.has_entry && !matches!(inner.kind, StatementKind::Case(_)))
            }
            _ => false,
        };
        Statement { loc, has_entry, kind }
    }

    fn may_complete(&self) -> bool {
        match &self.kind {
            StatementKind::Goto(_) | StatementKind::Break | StatementKind::Continue | StatementKind::Return(_) => false,
            StatementKind::Block(statements) => may_complete(statements),
            StatementKind::If(arms, otherwise) => {
                may_complete(otherwise) || arms.iter().any(|arm| may_complete(&arm.1))
            }
            StatementKind::Loop(repeat) => {
                let is_tested = repeat.tests_first || repeat.has_continue || may_complete(&repeat.body);
                repeat.has_break
                    || is_tested && repeat.condition.as_ref().is_some_and(|test| test.as_integer() != Some(1))
            }
            StatementKind::Switch(switch) => switch.has_break || switch.default.is_none() || may_complete(&switch.body),
            _ => true,
        }
    }
}

fn any_entry(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| statement.has_entry)
}
