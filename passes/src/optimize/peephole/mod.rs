//! Algebra, as rules over an e-graph of the function's scalar arithmetic.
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
mod parse;
mod rule;
#[cfg(test)]
mod tests;

use super::dce;
use crate::define::function_pass;
use aclspv_plugin::analyses::bits::KnownBits;
use aclspv_plugin::{
    Body, Context, Loc, Op, PassContext, PassDef, PassOption, Result, SideTable, Surroundings, Value, Values,
};
use catalog::Catalog;
use egg::{Id, Runner, SimpleScheduler, StopReason};
use extract::Extraction;
use graph::{Analysis, Graph, Head, Node};
use rule::FloatMode;

const ITERATIONS: PassOption = PassOption::new("iterations", 2, "How often the rules are applied.");
const WITHOUT: PassOption = PassOption::text("without", "The names of rules to leave out, with commas between.");
/// How many times its first size the e-graph may grow to.
const MAX_GROWTH: usize = 4;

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
    let (graph, _) = saturate(pass, body, ITERATIONS.default, "", &mut Vec::new())?;
    let mut text = graph.dot().to_string();
    for def in pass.cx.dialects().iter().flat_map(|dialect| dialect.ops).filter(|def| parse::is_rewritable(def)) {
        text = text.replace(&format!("{:?}", Head::Apply(def.kind)), &def.to_string());
    }
    Ok(text)
}

fn run(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    let (without, mut fired) = (pass.text(&WITHOUT).unwrap_or_default(), Vec::new());
    let (graph, classes) = saturate(pass, body, pass.argument(&ITERATIONS), without, &mut fired)?;
    let (entry, visible, dying) = (body.entry(), Default::default(), Values::new());
    let mut extraction =
        Extraction { cx: pass.cx, body, graph: &graph, classes: &classes, visible, dying, replaced: 0 };
    extraction.block(entry);
    let replaced = extraction.replaced;
    if replaced > 0 {
        dce::erase_unused(body);
    }
    pass.count("e-nodes", graph.total_size());
    pass.count("operations replaced", replaced);
    fired.into_iter().for_each(|(rule, times)| pass.count(rule, times));
    Ok(())
}

/// Whether rules can see into it.
fn is_transparent(body: &Body, op: Op) -> bool {
    let is_scalar = |&value: &Value| body.ty(value).bits() > 0 && !body.ty(value).is_vector() && !body.is_undef(value);
    parse::is_rewritable(body.def(op)) && body.attrs(op).is_empty() && body.operands(op).iter().all(is_scalar)
}

/// The class of each value that rules can see.
type Classes = SideTable<Value, Option<Id>>;

/// The e-graph of a function before any rule.
fn graph_of(body: &Body, mode: FloatMode) -> (Graph, Classes) {
    let mut known = KnownBits::default();
    let (mut graph, mut classes) = (Graph::new(Analysis::new(mode)), Classes::default());
    for op in body.walk().into_iter().filter(|&op| is_transparent(body, op)) {
        let class_of = |&value: &Value| {
            *classes[value]
                .get_or_insert_with(|| graph::add(&mut graph, Head::Opaque(value), &[], known.of(body, value)))
        };
        let children: smallvec::SmallVec<[Id; 4]> = body.operands(op).iter().map(class_of).collect();
        let result = body.result(op);
        classes[result] = Some(graph::apply(&mut graph, body.def(op), &children, known.of(body, result)));
    }
    (graph, classes)
}

/// Adds to `fired` each rule that found a new form, and how often.
fn saturate(
    pass: &PassContext,
    body: &Body,
    iterations: u32,
    without: &str,
    fired: &mut Vec<(&'static str, usize)>,
) -> Result<(Graph, Classes)> {
    let mode = FloatMode {
        no_signed_zeros: pass.ignores_signed_zeros(),
        finite_only: pass.assumes_finite_math(),
        unsafe_math: pass.allows_unsafe_math(),
    };
    let (mut graph, classes) = graph_of(body, mode);
    let (catalog, max_nodes) = (Catalog::new(pass.rule_files(), without)?, (graph.total_size() + 50) * MAX_GROWTH);
    // The real clock takes up to 80 ms to calibrate, and would make the output depend on the machine's load.
    let clock = quanta::Clock::mock().0;
    for _ in 0..iterations {
        let rewrites = catalog.rewrites(pass.cx, &graph);
        let runner = quanta::with_clock(&clock, || {
            let runner = Runner::<Node, Analysis>::new(Analysis::new(mode)).with_scheduler(SimpleScheduler);
            runner.with_iter_limit(1).with_node_limit(max_nodes).with_egraph(graph).run(rewrites)
        });
        let applied = runner.iterations.iter().flat_map(|iteration| &iteration.applied);
        fired.extend(applied.map(|(rewrite, &times)| (graph::rule_of(*rewrite), times)));
        graph = runner.egraph;
        if !matches!(runner.stop_reason, Some(StopReason::IterationLimit(_))) {
            break;
        }
    }
    Ok((graph, classes))
}
