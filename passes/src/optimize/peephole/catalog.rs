//! The rules, by the operation at the root of their patterns. Parsing all the built-in ones would take a fifth of a
//! small compile. So they are skimmed when aclspv is built, and one is parsed only once some code has its outline.

use super::outline::Outline;
use super::parse;
use super::rule::{Rule, Term};
use aclspv_plugin::{Context, Diagnostic, Loc, OpKind, Result};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

pub const BUILT_IN: &str = include_str!("built_in.rules");
const BUILT_IN_HEIGHT: usize = 3;

pub static SKIMMED: [Entry; count_rules(BUILT_IN)] = skim(BUILT_IN);

pub struct Entry {
    /// A user's rule is parsed already, and has only its name here.
    line: &'static str,
    pub root: OpKind,
    pub outline: Outline,
    rule: OnceLock<Box<Rule>>,
}

impl Entry {
    /// The rules of the user's files, which have been checked.
    pub fn all_in<'a>(cx: &Context, files: impl Iterator<Item = &'a str>) -> Vec<Entry> {
        let entry = |rule: Rule| {
            let Term::Apply(def, operands) = &rule.pattern else { return None };
            let outline = Outline::of(operands, &|index| rule.is_constant(index), 0);
            // A statistic needs a name that lasts.
            let line = egg::Symbol::from(&rule.name).as_str();
            Some(Entry { line, root: def.kind, outline, rule: Box::new(rule).into() })
        };
        files.flat_map(|text| parse::rules(cx, text, Loc::UNKNOWN)).flatten().filter_map(entry).collect()
    }

    pub fn name(&self) -> &'static str {
        self.line.split(':').next().unwrap_or_default()
    }

    pub fn rule(&self, cx: &Context) -> &Rule {
        let parse = || parse::rules(cx, self.line, Loc::UNKNOWN).ok().and_then(|mut rules| rules.pop());
        self.rule.get_or_init(|| Box::new(parse().expect("a built-in rule is well formed")))
    }
}

/// The built-in rules and the user's.
pub struct Catalog<'a> {
    by_root: FxHashMap<OpKind, Vec<&'a Entry>>,
    has_own: bool,
}

impl<'a> Catalog<'a> {
    /// `without` names those that are left out.
    pub fn new(own: &'a [Entry], without: &str) -> Result<Self> {
        let without: Vec<&str> = without.split(',').map(str::trim).filter(|name| !name.is_empty()).collect();
        let all = || SKIMMED.iter().chain(own);
        if let Some(typed) = without.iter().find(|&&typed| all().all(|entry| entry.name() != typed)) {
            let error = Diagnostic::error("invalid-pipeline", Loc::UNKNOWN, format!("there is no rule '{typed}'"));
            return Err(error.suggest(typed, all().map(Entry::name)));
        }
        let mut by_root = FxHashMap::<_, Vec<_>>::with_capacity_and_hasher(48, Default::default());
        for entry in all().filter(|entry| without.is_empty() || !without.contains(&entry.name())) {
            by_root.entry(entry.root).or_default().push(entry);
        }
        Ok(Catalog { by_root, has_own: !own.is_empty() })
    }

    /// No pattern has more levels of operations.
    pub fn height(&self) -> usize {
        if self.has_own { parse::MAX_OPERATIONS } else { BUILT_IN_HEIGHT }
    }

    pub fn with_root(&self, kind: OpKind) -> &[&'a Entry] {
        self.by_root.get(&kind).map_or(&[], |entries| entries)
    }
}

/// What comes before the first `mark`, and what comes after it.
const fn split(text: &str, mark: u8) -> (&str, &str) {
    let mut at = 0;
    while at < text.len() {
        if text.as_bytes()[at] == mark {
            return (text.split_at(at).0, text.split_at(at + 1).1);
        }
        at += 1;
    }
    (text, "")
}

/// The first line that is a rule, and the text after it.
const fn next_rule(mut text: &str) -> Option<(&str, &str)> {
    while !text.is_empty() {
        let (line, rest) = split(text, b'\n');
        if matches!(line.as_bytes(), [b'a'..=b'z', ..]) {
            return Some((line, rest));
        }
        text = rest;
    }
    None
}

const fn count_rules(mut text: &str) -> usize {
    let mut count = 0;
    while let Some((_, rest)) = next_rule(text) {
        (count, text) = (count + 1, rest);
    }
    count
}

/// It knows only the plain layout of the built-in file. A test holds it to the parser.
const fn skim<const N: usize>(mut text: &'static str) -> [Entry; N] {
    let mut entries =
        [const { Entry { line: "", root: OpKind::named("", ""), outline: Outline::EMPTY, rule: OnceLock::new() } }; N];
    let mut index = 0;
    while let Some((line, rest)) = next_rule(text) {
        let entry = &mut entries[index];
        let (root, mut words) = split(split(split(line, b'=').0, b'(').1, b' ');
        (entry.line, entry.root) = (line, kind_of(root));
        let mut level = 0;
        while !words.is_empty() {
            let word;
            (word, words) = split(words, b' ');
            match word.as_bytes()[0] {
                b'(' => {
                    entry.outline = entry.outline.with_operation(level, kind_of(word.split_at(1).1));
                    level += 1;
                    assert!((level as usize) < BUILT_IN_HEIGHT);
                }
                b'?' => {}
                _ => entry.outline = entry.outline.with_constant(level),
            }
            level = level.saturating_sub((word.len() - split(word, b')').0.len()) as u32);
        }
        (index, text) = (index + 1, rest);
    }
    entries
}

const fn kind_of(name: &str) -> OpKind {
    let (first, second) = split(name, b'.');
    if second.is_empty() { OpKind::named("arith", first) } else { OpKind::named(first, second) }
}
