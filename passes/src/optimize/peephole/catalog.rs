//! Chooses the rules for one function. Reading all of them would be a fifth of a small compile, so a rule is
//! only skimmed for the names in it until a function has those operations.

use super::graph::{self, Analysis, Node};
use super::parse;
use aclspv_common::Loc;
use aclspv_common::options::RuleFile;
use aclspv_ir::{Context, OpKind};
use egg::Rewrite;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use std::sync::{LazyLock, OnceLock};

pub const BUILT_IN: &str = include_str!("built_in.rules");

struct Entry<'a> {
    line: &'a str,
    /// The operations in its pattern.
    needs: SmallVec<[OpKind; 4]>,
    /// The outermost one in its replacement.
    brings: Option<OpKind>,
    rewrites: OnceLock<Vec<Rewrite<Node, Analysis>>>,
}

fn skim(text: &str) -> Vec<Entry<'_>> {
    fn operations(term: &str) -> impl Iterator<Item = OpKind> {
        term.split('(').skip(1).filter_map(|rest| rest.split_ascii_whitespace().next()).map(|name| {
            let (dialect, name) = name.split_once('.').unwrap_or(("arith", name));
            OpKind::named(dialect, name)
        })
    }
    let entry = |line| {
        let (pattern, replacement) = str::split_once(line, '=')?;
        let is_operation = replacement.strip_prefix('>')?.trim_start().starts_with('(');
        let brings = is_operation.then(|| operations(replacement).next()).flatten();
        Some(Entry { line, needs: operations(pattern).collect(), brings, rewrites: OnceLock::new() })
    };
    text.lines().filter_map(entry).collect()
}

/// The rewrites whose patterns need only operations that are `present`, or that another such rule brings in.
pub fn rewrites(cx: &Context, own: &[RuleFile], mut present: FxHashSet<OpKind>) -> Vec<Rewrite<Node, Analysis>> {
    static SKIMMED: LazyLock<Vec<Entry>> = LazyLock::new(|| skim(BUILT_IN));
    let own: Vec<Entry> = own.iter().flat_map(|file| skim(&file.text)).collect();
    let entries = || SKIMMED.iter().chain(&own);
    let fits = |entry: &Entry, present: &FxHashSet<OpKind>| entry.needs.iter().all(|kind| present.contains(kind));

    let brought: Vec<OpKind> =
        entries().filter(|entry| fits(entry, &present)).filter_map(|entry| entry.brings).collect();
    present.extend(brought);
    let usable = entries().enumerate().filter(|(_, entry)| fits(entry, &present));
    let compile = |number, entry: &Entry| {
        let rules = parse::rules(cx, entry.line, Loc::UNKNOWN).into_iter().flatten();
        rules.flat_map(|rule| graph::rewrites(&rule.into(), number)).collect()
    };
    usable.flat_map(|(number, entry)| entry.rewrites.get_or_init(|| compile(number, entry))).cloned().collect()
}
