//! Control flow and calls, in Graphviz's language.

use aclspv_analysis::call_graph::CallGraph;
use aclspv_dialects::scf;
use aclspv_ir::text::{self, Style};
use aclspv_ir::{Body, Context, Id, Module, Op, Traits};
use std::collections::HashMap;

const STYLE: &str = "  node [shape=box fontname=monospace];\n";

fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}

pub fn calls(module: &Module) -> String {
    let mut dot = format!("digraph calls {{\n{STYLE}");
    for (index, item) in module.items.values().enumerate().filter(|(_, item)| !item.body.is_empty()) {
        let weight = if aclspv_dialects::func::is_kernel(item) { "bold" } else { "solid" };
        dot += &format!("  f{index} [label=\"{}\" style={weight}];\n", escape(&item.name));
    }
    dot.extend(CallGraph::new(module).calls().map(|call| format!("  f{} -> f{};\n", call.caller, call.callee)));
    dot + "}\n"
}

/// A node is a straight run of operations. It ends at a terminator or at a construct.
pub fn control_flow(cx: &Context, module: &Module) -> String {
    let lines = text::lines(cx, module, Style::default());
    let texts: HashMap<_, _> = lines.iter().map(|line| ((line.item, line.op), line.text.trim())).collect();
    let mut dot = format!("digraph control_flow {{\n{STYLE}");
    for (index, item) in module.items.values().enumerate().filter(|(_, item)| !item.body.is_empty()) {
        let body = &item.body;
        let node = |first: Op| format!("n{index}_{}", first.index());
        let ends_run = |op: Op| !body.regions(op).is_empty();
        dot += &format!("  subgraph cluster_{index} {{\n    label=\"@{}\";\n", escape(&item.name));
        for first in body.walk().into_iter().filter(|&op| body.previous(op).is_none_or(ends_run)) {
            let run: Vec<_> =
                std::iter::successors(Some(first), |&op| body.next(op).filter(|_| !ends_run(op))).collect();
            let label: String = run.iter().map(|&op| escape(texts[&(Some(index), Some(op))]) + "\\l").collect();
            dot += &format!("    {} [label=\"{label}\"];\n", node(first));
            let targets = followers(body, run[run.len() - 1]);
            for (number, &target) in targets.iter().enumerate() {
                let label = if targets.len() > 1 { format!(" [label={number}]") } else { String::new() };
                dot += &format!("    {} -> {}{label};\n", node(first), node(target));
            }
        }
        dot += "  }\n";
    }
    dot + "}\n"
}

/// The operations that may run right after the last of a run.
fn followers(body: &Body, last: Op) -> Vec<Op> {
    if body.kind(last) == scf::EXIT {
        return body.successors(last).iter().filter_map(|&block| body.next(body.parent(block)?)).collect();
    }
    let entries = body.regions(last).iter().filter_map(|&region| body.blocks(region).first());
    let targets = body.successors(last).iter().filter(|_| body.is(last, Traits::TERMINATOR));
    entries.chain(targets).filter_map(|&block| body.first(block)).collect()
}
