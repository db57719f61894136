//! A `switch` becomes an `scf.switch`, whose regions cannot fall through. So sections that fall through into each other
//! form a *chain*, which is one region.
//!
//! ```text
//! case 1: a;                 case 1, 2: entry = (x == 1 ? 0 : 1); if (entry <= 0) a; b;
//! case 2: b; break;
//! case 3: c;                 case 3:    c;
//! ```

use super::Writer;
use super::control::Jump;
use crate::program::{Label, Statement, StatementKind, Switch, may_complete};
use aclspv_dialects::{cl, scf};
use aclspv_ir::{self as ir, Attrs, Sign, Value};
use rustc_hash::FxHashMap;

const INDEX: ir::Type = ir::Type::I32.with_sign(Sign::Signed);

/// The statements of a switch from one run of labels to the next.
struct Section<'a> {
    values: Vec<u64>,
    is_default: bool,
    statements: &'a [Statement],
}

impl<'a> Writer<'_, 'a> {
    pub(super) fn switch(&mut self, switch: &'a Switch) {
        let (selector, sections) = (self.value(&switch.selector), sections(switch));
        let mut chains: Vec<_> = sections.split_inclusive(|section| !may_complete(section.statements)).collect();
        let default =
            chains.iter().position(|chain| chain.iter().any(|section| section.is_default)).map(|at| chains.remove(at));
        let cases: Vec<Vec<u64>> =
            chains.iter().map(|chain| chain.iter().flat_map(|section| section.values.clone()).collect()).collect();
        let (_, regions) = scf::switch(&mut self.builder(), selector, &cases, &[]);
        for (chain, region) in chains.into_iter().chain([default.unwrap_or_default()]).zip(regions) {
            self.breaks.push(Jump::Exit(region));
            self.fill(region, |this| this.chain(chain, selector));
            self.breaks.pop();
        }
    }

    /// Each section but the last runs if the selector enters the chain there or before. So none nests in another.
    fn chain(&mut self, chain: &[Section<'a>], selector: Value) -> Option<Value> {
        let (last, earlier) = chain.split_last()?;
        let entry = (!earlier.is_empty()).then(|| self.entry_index(chain, selector));
        for (index, section) in earlier.iter().enumerate() {
            let operands = [entry?, self.body.constant(INDEX, index as u64)];
            let is_entered = self.op(cl::LE, &operands, ir::Type::BOOL, Attrs::NONE);
            let (_, [yes, no]) = scf::branch(&mut self.builder(), is_entered, &[]);
            self.fill(yes, |this| this.section(section));
            self.fill(no, |_| None);
        }
        self.section(last)
    }

    fn section(&mut self, section: &Section<'a>) -> Option<Value> {
        self.sequence(section.statements, true);
        None
    }

    /// The index of the section that the selector picks.
    fn entry_index(&mut self, chain: &[Section], selector: Value) -> Value {
        let default = chain.iter().position(|section| section.is_default).unwrap_or(chain.len() - 1);
        let others: Vec<_> = (0..chain.len()).filter(|&index| index != default).collect();
        let cases: Vec<_> = others.iter().map(|&index| chain[index].values.clone()).collect();
        let (op, regions) = scf::switch(&mut self.builder(), selector, &cases, &[INDEX]);
        for (index, region) in others.into_iter().chain([default]).zip(regions) {
            self.fill(region, |this| Some(this.body.constant(INDEX, index as u64)));
        }
        self.body.result(op)
    }
}

/// What comes before the first label never runs, so it is in no section.
fn sections(switch: &Switch) -> Vec<Section<'_>> {
    let mut values: FxHashMap<Label, Vec<u64>> = FxHashMap::default();
    for &(value, label) in &switch.cases {
        values.entry(label).or_default().push(value);
    }
    let label_of =
        |statement: &Statement| if let StatementKind::Case(label) = statement.kind { Some(label) } else { None };
    let runs = switch.body.chunk_by(|earlier, later| label_of(earlier).is_some() || label_of(later).is_none());
    let sections = runs.filter(|run| label_of(&run[0]).is_some()).map(|run| {
        let labels: Vec<_> = run.iter().map_while(label_of).collect();
        Section {
            values: labels.iter().filter_map(|label| values.remove(label)).flatten().collect(),
            is_default: switch.default.is_some_and(|default| labels.contains(&default)),
            statements: &run[labels.len()..],
        }
    });
    sections.collect()
}
