//! `CHECK` lines, as in LLVM's FileCheck: patterns that the printed IR must match, in order.
//! In a pattern `{{regex}}` matches anything it describes, `[[x:regex]]` captures that, and `[[x]]` repeats the capture.
//! The first `[[x]]` may do without a regex: it then captures a name.

use super::{Directive, Failure};
use regex_lite::Regex;
use std::collections::HashMap;
use std::ops::Range;

const NAME: &str = r"[\w.$#]+";
const NAME_END: &str = r"\b";

pub fn check(directives: &[Directive], text: &str) -> Result<(), Failure> {
    let mut matcher = Matcher { text, at: 0, end: 0, captures: HashMap::new() };
    let sections: Vec<_> = directives.chunk_by(|_, next| next.name != "CHECK-LABEL").collect();
    for (index, section) in sections.iter().enumerate() {
        // The next label ends this section, so that no line matches in another function.
        let own_label = section.first().filter(|first| first.name == "CHECK-LABEL");
        let start = own_label.map(|label| matcher.require(label, matcher.at..text.len())).transpose()?;
        let rest = start.map_or(0, |found| found.end)..text.len();
        let next_label = sections.get(index + 1).map(|next| matcher.require(&next[0], rest)).transpose()?;
        matcher.end = next_label.map_or(text.len(), |found| found.start);
        matcher.section(section)?;
        matcher.at = matcher.end;
    }
    Ok(())
}

struct Matcher<'t> {
    text: &'t str,
    /// The end of the last match, and of the section.
    at: usize,
    end: usize,
    captures: HashMap<String, &'t str>,
}

impl Matcher<'_> {
    fn section(&mut self, directives: &[Directive]) -> Result<(), Failure> {
        let mut forbidden = Vec::new();
        // The matches of a row of `CHECK-DAG` lines, which may come in any order.
        let mut unordered: Vec<Range<usize>> = Vec::new();
        for directive in directives {
            if directive.name != "CHECK-DAG" {
                self.at = unordered.drain(..).map(|found| found.end).max().unwrap_or(self.at);
            }
            let found = match directive.name {
                "CHECK-NOT" => {
                    forbidden.push(directive);
                    continue;
                }
                "CHECK-DAG" => self.require_apart(directive, &unordered)?,
                _ => self.require_in_order(directive)?,
            };
            forbidden.drain(..).try_for_each(|directive| self.forbid(directive, found.start))?;
            if directive.name == "CHECK-DAG" { unordered.push(found) } else { self.at = found.end }
        }
        forbidden.into_iter().try_for_each(|directive| self.forbid(directive, self.end))
    }

    fn require_in_order(&mut self, directive: &Directive) -> Result<Range<usize>, Failure> {
        let line_end = |from: usize| self.text[from..self.end].find('\n').map_or(self.end, |length| from + length + 1);
        let (range, count) = match directive.name {
            "CHECK" | "CHECK-LABEL" => (self.at..self.end, 1),
            "CHECK-SAME" => (self.at..line_end(self.at), 1),
            "CHECK-NEXT" => (line_end(self.at)..line_end(line_end(self.at)), 1),
            other => match other.strip_prefix("CHECK-COUNT-").and_then(|count| count.parse::<u16>().ok()) {
                Some(count @ 1..) => (self.at..self.end, count),
                _ => return directive.fails(format!("unknown directive '{other}'")),
            },
        };
        let first = self.require(directive, range)?;
        (1..count).try_fold(first, |all, _| Ok(all.start..self.require(directive, all.end..self.end)?.end))
    }

    fn require_apart(&mut self, directive: &Directive, taken: &[Range<usize>]) -> Result<Range<usize>, Failure> {
        let (mut from, captures) = (self.at, self.captures.clone());
        loop {
            let found = self.require(directive, from..self.end)?;
            match taken.iter().find(|other| other.start < found.end && found.start < other.end) {
                Some(other) => (from, self.captures) = (other.end, captures.clone()),
                None => return Ok(found),
            }
        }
    }

    fn require(&mut self, directive: &Directive, range: Range<usize>) -> Result<Range<usize>, Failure> {
        let from = range.start;
        let Some(found) = self.find(directive, range)? else {
            let Directive { name, text, .. } = directive;
            return directive.fails(format!("{name}: no match for '{text}' from {}", self.show(from)));
        };
        Ok(found)
    }

    fn forbid(&mut self, directive: &Directive, until: usize) -> Result<(), Failure> {
        match self.find(directive, self.at..until)? {
            Some(found) => {
                directive.fails(format!("CHECK-NOT: '{}' matches {}", directive.text, self.show(found.start)))
            }
            None => Ok(()),
        }
    }

    fn show(&self, at: usize) -> String {
        let number = self.text[..at].matches('\n').count();
        format!("line {} of the result, '{}'", number + 1, self.text.lines().nth(number).unwrap_or_default().trim())
    }

    fn find(&mut self, directive: &Directive, range: Range<usize>) -> Result<Option<Range<usize>>, Failure> {
        let pattern = self.compile(directive.text).or_else(|why| directive.fails(why))?;
        let Some(groups) = pattern.captures_at(&self.text[..range.end], range.start) else { return Ok(None) };
        for name in pattern.capture_names().flatten() {
            self.captures.extend(groups.name(name).map(|group| (name.into(), group.as_str())));
        }
        Ok(groups.get(0).map(|whole| whole.range()))
    }

    fn compile(&self, mut pattern: &str) -> Result<Regex, String> {
        if pattern.is_empty() {
            return Err("the pattern is empty".into());
        }
        let mut regex = String::from("(?m)");
        while let Some(first) = pattern.chars().next() {
            let enclosed = |open: &str, close: &str| pattern.strip_prefix(open)?.split_once(close);
            let capture = enclosed("[[", "]]").and_then(|(inside, rest)| Some((self.capture(inside)?, rest)));
            let (piece, rest) = match (enclosed("{{", "}}"), capture) {
                (Some((inside, rest)), _) => (format!("(?:{inside})"), rest),
                (_, Some(capture)) => capture,
                _ if first.is_whitespace() => (" +".into(), pattern.trim_start()),
                _ => (regex_lite::escape(&pattern[..first.len_utf8()]), &pattern[first.len_utf8()..]),
            };
            regex += &piece;
            pattern = rest;
        }
        Regex::new(&regex).map_err(|error| format!("the pattern is not valid: {error}"))
    }

    /// `None` where the brackets are those of nested lists.
    fn capture(&self, inside: &str) -> Option<String> {
        let (name, regex) = inside.split_once(':').map_or((inside, None), |(name, regex)| (name, Some(regex)));
        let is_name = name.starts_with(char::is_alphabetic)
            && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        is_name.then(|| match (regex, self.captures.get(name)) {
            (None, Some(known)) if known.ends_with(char::is_alphanumeric) => regex_lite::escape(known) + NAME_END,
            (None, Some(known)) => regex_lite::escape(known),
            (regex, _) => format!("(?<{name}>{})", regex.unwrap_or(NAME)),
        })
    }
}
