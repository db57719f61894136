//! Labels, `case`s, and where a function's jumps go.

use super::references::Target;
use super::{Checked, Checker};
use crate::preprocess::Symbol;
use crate::program::{Label, Statement, StatementKind};
use crate::syntax::tree::{self, Name};
use crate::types::Scalar;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexMap;

/// How many values the `case`s of one `switch` may have, ranges included.
const MAX_CASES: usize = 16_383;

/// The jumps of one function, as far as it has been read.
#[derive(Default)]
pub struct Jumps {
    labels: IndexMap<Symbol, NamedLabel>,
    label_count: usize,
    /// The loops and switches around the present statement, innermost last.
    pub around: Vec<Breakable>,
    /// The number of the innermost statement expression. No jump may enter one.
    pub expression: Option<usize>,
    pub expression_count: usize,
}

struct NamedLabel {
    label: Label,
    /// Its place, and the statement expression that it is in.
    definition: Option<(Loc, Option<usize>)>,
    /// The place of each `goto`, and the statement expression that it is in.
    uses: Vec<(Loc, Option<usize>)>,
}

#[derive(Default)]
pub struct Breakable {
    /// The type of the selector, for a switch.
    pub selector: Option<Scalar>,
    pub expression: Option<usize>,
    pub cases: IndexMap<u64, (Label, Loc)>,
    pub default: Option<(Label, Loc)>,
    pub has_break: bool,
    pub has_continue: bool,
}

impl Jumps {
    fn new_label(&mut self) -> Label {
        self.label_count += 1;
        Label(self.label_count - 1)
    }

    fn named(&mut self, name: Symbol) -> &mut NamedLabel {
        let label = self.new_label();
        self.labels.entry(name).or_insert(NamedLabel { label, definition: None, uses: Vec::new() })
    }
}

impl Checker<'_> {
    /// `default` has no range.
    pub(super) fn case(&mut self, range: Option<&tree::Range>, loc: Loc) -> Checked<Statement> {
        let range = range.map(|range| self.range(range)).transpose()?;
        if let Some((first, last)) = range {
            self.charge_range((last - first).clamp(0, MAX_CASES as i128) as u64, loc)?;
        }
        let jumps = &mut self.function.jumps;
        let (label, expression) = (jumps.new_label(), jumps.expression);
        let innermost = jumps.around.iter_mut().rev().find_map(|around| Some((around.selector?, around)));
        let Some((ty, switch)) = innermost.filter(|(_, switch)| switch.expression == expression) else {
            return self.fail("invalid-jump", loc, "this label is in no switch");
        };
        let earlier = match range {
            Some((first, last)) if last - first + switch.cases.len() as i128 >= MAX_CASES as i128 => {
                return self.fail("limit-exceeded", loc, format!("this switch has more than {MAX_CASES} values"));
            }
            Some((first, last)) => {
                (first..=last).find_map(|value| switch.cases.insert(ty.bits_of(value), (label, loc)))
            }
            None => switch.default.replace((label, loc)),
        };
        if let Some((_, earlier)) = earlier {
            let error = Diagnostic::error("duplicate-case", loc, "the switch has this case already");
            return Err(self.report(error.note(earlier, "it is here")));
        }
        Ok(Statement::new(StatementKind::Case(label), loc))
    }

    pub(super) fn goto(&mut self, name: Name) -> StatementKind {
        let expression = self.function.jumps.expression;
        let target = self.function.jumps.named(name.symbol);
        target.uses.push((name.loc, expression));
        StatementKind::Goto(target.label)
    }

    pub(super) fn label(&mut self, name: Name) -> Checked<Statement> {
        self.refer_in_declaration(name, Target::Label(name.loc));
        let expression = self.function.jumps.expression;
        let named = self.function.jumps.named(name.symbol);
        match named.definition.replace((name.loc, expression)) {
            Some((earlier, _)) => Err(self.redefinition(name.symbol, name.loc, earlier)),
            None => Ok(Statement::new(StatementKind::Label(named.label), name.loc)),
        }
    }

    pub(super) fn check_labels(&mut self) {
        let labels = std::mem::take(&mut self.function.jumps.labels);
        for (&symbol, label) in &labels {
            for &(loc, from) in &label.uses {
                match label.definition {
                    Some((_, Some(into))) if from != Some(into) => {
                        self.error("invalid-jump", loc, "a 'goto' cannot enter a statement expression");
                    }
                    Some((definition, _)) => self.refer(Name { symbol, loc }, Target::Label(definition)),
                    None if self.excuses(symbol) => {}
                    None => {
                        let name = &self.symbols[symbol];
                        let defined = labels.iter().filter(|(_, label)| label.definition.is_some());
                        let error = Diagnostic::error("undeclared-label", loc, format!("there is no label '{name}'"));
                        self.report(error.suggest(name, defined.map(|(&name, _)| &self.symbols[name])));
                        break;
                    }
                }
            }
        }
    }
}
