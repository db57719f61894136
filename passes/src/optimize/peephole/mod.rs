//! Algebra, as rules over an e-graph of the function's scalar arithmetic, where some rule applies to it.
//! Every limit is a count, never a time, so that the output is the same on any machine.
//!
//! ```text
//! %a = arith.addi %x, 3     =>   %b = arith.addi %x, 8
//! %b = arith.addi %a, 5          %c = arith.andi %b, 15
//! %c = arith.remui %b, 16
//! ```

mod catalog;
mod check;
mod extract;
mod graph;
mod outline;
mod parse;
mod rate;
mod rule;
mod scan;
mod search;
#[cfg(test)]
mod tests;

use crate::define::function_pass;
use aclspv_plugin::{Body, Context, Loc, PassContext, PassDef, PassOption, Result, Surroundings};
use catalog::{Catalog, Entry};
use graph::Head;
use rule::FloatMode;
use scan::Code;
use search::Search;

const ITERATIONS: PassOption = PassOption::new("iterations", 2, "How often the rules are applied.");
const WITHOUT: PassOption = PassOption::text("without", "The names of rules to leave out, with commas between.");

pub const PASS: PassDef =
    function_pass("peephole", "Applies algebraic rules, and keeps the forms that are cheaper on a GPU.", run)
        .options(&[ITERATIONS, WITHOUT])
        .needs_gone(&["cf"]);

/// Refuses a file with a rule that is ill-formed, or false on sample values. The pass trusts the files that it is given.
/// `start` is the place of the text's first byte.
pub fn check_rules(cx: &Context, text: &str, start: Loc) -> Result<()> {
    parse::rules(cx, text, start)?.iter().try_for_each(check::check)
}

/// The function's e-graph after the rules, in Graphviz's language.
pub fn graphviz(pass: &PassContext, body: &Body) -> Result<String> {
    let (own, code) = (Entry::all_in(pass.cx, pass.rule_files()), Code::new(body));
    let search = Search { cx: pass.cx, catalog: &Catalog::new(&own, "")?, mode: mode_of(pass) };
    let (mut graph, _, openings) = graph::of(&code, &code.ops, &code.openings(&search));
    graph::saturate(&mut graph, &search, openings, ITERATIONS.default);
    let mut text = graph.dot().to_string();
    for def in pass.cx.dialects().iter().flat_map(|dialect| dialect.ops).filter(|def| parse::is_rewritable(def)) {
        text = text.replace(&format!("{:?}", Head::Apply(def.kind)), &def.to_string());
    }
    Ok(text)
}

fn run(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    let (own, code) = (Entry::all_in(pass.cx, pass.rule_files()), Code::new(body));
    let catalog = Catalog::new(&own, pass.text(&WITHOUT).unwrap_or_default())?;
    let (search, iterations) =
        (Search { cx: pass.cx, catalog: &catalog, mode: mode_of(pass) }, pass.argument(&ITERATIONS));
    let openings = code.openings(&search);
    let (mut nodes, mut replaced, mut fired) = (0, 0, Vec::new());
    if !openings.is_empty() {
        // A user's pattern may reach much further than the built-in ones.
        let ops = if own.is_empty() { &code.around(&openings, iterations) } else { &code.ops };
        let (mut graph, classes, openings) = graph::of(&code, ops, &openings);
        fired = graph::saturate(&mut graph, &search, openings, iterations);
        let rates = code.rates;
        (nodes, replaced) = (graph.total_size(), extract::cheapest(pass.cx, body, &graph, classes, &rates));
    }
    pass.count("e-nodes", nodes);
    pass.count("operations replaced", replaced);
    fired.into_iter().for_each(|rule| pass.count(rule, 1));
    Ok(())
}

fn mode_of(pass: &PassContext) -> FloatMode {
    FloatMode {
        no_signed_zeros: pass.ignores_signed_zeros(),
        finite_only: pass.assumes_finite_math(),
        unsafe_math: pass.allows_unsafe_math(),
    }
}
