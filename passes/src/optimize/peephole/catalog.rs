//! Chooses the rules for one iteration on one e-graph. Parsing all of them would take a fifth of a small compile, so a
//! rule is only skimmed for the shape of its pattern, and is parsed once an e-graph has that shape.

use super::graph::{self, Analysis, Graph, Head, Node};
use super::parse;
use aclspv_plugin::{Context, Diagnostic, Loc, OpKind, Result};
use egg::Rewrite;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::{LazyLock, OnceLock};

pub const BUILT_IN: &str = include_str!("built_in.rules");

static SKIMMED: LazyLock<Vec<Entry>> = LazyLock::new(|| skim(BUILT_IN));

/// An operation, and something that is true of one of its operands.
type Edge = (OpKind, Operand);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    Any,
    Constant,
    Result(OpKind),
}

struct Entry<'a> {
    line: &'a str,
    /// What an e-graph must hold for the pattern to match.
    needs: SmallVec<[Edge; 4]>,
    rewrites: OnceLock<Vec<Rewrite<Node, Analysis>>>,
}

/// The built-in rules and the user's.
pub struct Catalog<'a> {
    own: Vec<Entry<'a>>,
    /// The names of those that are left out.
    without: Vec<String>,
}

impl<'a> Catalog<'a> {
    pub fn new(files: impl Iterator<Item = &'a str>, without: &str) -> Result<Self> {
        let without = without.split(',').map(str::trim).filter(|name| !name.is_empty()).map(Into::into).collect();
        let catalog = Catalog { own: files.flat_map(skim).collect(), without };
        let names = || SKIMMED.iter().chain(&catalog.own).map(|entry| name_in(entry.line));
        if let Some(typed) = catalog.without.iter().find(|&typed| names().all(|name| name != typed)) {
            let error = Diagnostic::error("invalid-pipeline", Loc::UNKNOWN, format!("there is no rule '{typed}'"));
            return Err(error.suggest(typed, names()));
        }
        Ok(catalog)
    }

    /// The rewrites that may match somewhere in `graph`.
    pub fn rewrites(&self, cx: &Context, graph: &Graph) -> Vec<&Rewrite<Node, Analysis>> {
        let (present, mut chosen) = (edges_in(graph), Vec::new());
        for (number, Entry { line, needs, rewrites }) in SKIMMED.iter().chain(&self.own).enumerate() {
            if needs.iter().all(|edge| present.contains(edge)) && self.without.iter().all(|name| name != name_in(line))
            {
                chosen.extend(rewrites.get_or_init(|| {
                    let rules = parse::rules(cx, line, Loc::UNKNOWN).into_iter().flatten();
                    rules.flat_map(|rule| graph::rewrites(&rule.into(), number)).collect()
                }));
            }
        }
        chosen
    }
}

fn name_in(line: &str) -> &str {
    line.split(':').next().unwrap_or_default().trim()
}

fn skim(text: &str) -> Vec<Entry<'_>> {
    let entry = |line| {
        let (head, _) = str::split_once(line, '=')?;
        Some(Entry { line, needs: edges_of(head.split_once('(')?.1), rewrites: OnceLock::new() })
    };
    text.lines().filter_map(entry).collect()
}

/// `pattern` starts after its first parenthesis.
fn edges_of(pattern: &str) -> SmallVec<[Edge; 4]> {
    let (mut edges, mut open) = (SmallVec::new(), SmallVec::<[OpKind; 4]>::new());
    for opened in pattern.split('(') {
        let (name, operands) = opened.trim_start().split_once(char::is_whitespace).unwrap_or((opened, ""));
        let (dialect, name) = name.split_once('.').unwrap_or(("arith", name));
        let kind = OpKind::named(dialect, name.trim_start());
        edges.push(open.last().map_or((kind, Operand::Any), |&user| (user, Operand::Result(kind))));
        open.push(kind);
        let mut is_in_word = false;
        for byte in operands.bytes() {
            match byte {
                b')' => _ = open.pop(),
                b'#' | b'-' | b'0'..=b'9' if !is_in_word => {
                    edges.extend(open.last().map(|&user| (user, Operand::Constant)))
                }
                _ => {}
            }
            is_in_word = byte != b')' && !byte.is_ascii_whitespace();
        }
    }
    edges
}

fn edges_in(graph: &Graph) -> FxHashSet<Edge> {
    let mut edges = FxHashSet::default();
    for node in graph.classes().flat_map(|class| class.iter()) {
        let Head::Apply(kind) = node.head else { continue };
        edges.insert((kind, Operand::Any));
        for &child in &node.children {
            let class = &graph[child];
            if class.data.constant.is_some() {
                edges.insert((kind, Operand::Constant));
            }
            for operand in class.iter() {
                if let Head::Apply(source) = operand.head {
                    edges.insert((kind, Operand::Result(source)));
                }
            }
        }
    }
    edges
}
