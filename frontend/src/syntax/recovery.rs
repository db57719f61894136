//! Syntax errors: what to say, and which tokens to strike out so that the rest can still be parsed.

use super::Rule;
use std::ops::Range;

/// What to ask for, when the parser could have gone on in several ways. The first that applies is the likeliest.
const WANTED: [(&[Rule], &str); 12] = [
    (&[Rule::statement], "a statement"),
    (&[Rule::operand, Rule::assignment, Rule::expression, Rule::element, Rule::for_start], "an expression"),
    (&[Rule::external], "a declaration"),
    (&[Rule::semicolon], "';'"),
    (&[Rule::parameter, Rule::ellipsis], "a parameter"),
    (&[Rule::close_paren], "')'"),
    (&[Rule::close_bracket], "']'"),
    (&[Rule::close_brace], "'}'"),
    (&[Rule::colon], "':'"),
    (&[Rule::open_paren], "'('"),
    (&[Rule::while_keyword], "'while'"),
    (&[Rule::name, Rule::enumerator, Rule::enumerators], "a name"),
];

/// Names what the rules that failed at the error were looking for.
pub fn wanted(failed: &[Rule]) -> Option<&'static str> {
    WANTED.iter().find(|(rules, _)| rules.iter().any(|rule| failed.contains(rule))).map(|&(_, words)| words)
}

/// Follows braces, and the parentheses of `for`, inside which a semicolon ends no statement.
#[derive(Default)]
struct Nesting {
    /// For each open brace, its position and where its latest statement starts.
    braces: Vec<(usize, usize)>,
    for_parentheses: usize,
}

impl Nesting {
    /// Whether the letter at `at` ends a statement.
    fn step(&mut self, letters: &[u8], at: usize) -> bool {
        match letters[at] {
            b'(' if self.for_parentheses > 0 || at > 0 && letters[at - 1] == b'f' => self.for_parentheses += 1,
            b')' => self.for_parentheses = self.for_parentheses.saturating_sub(1),
            b'{' => {
                self.for_parentheses = 0;
                self.braces.push((at, at + 1));
            }
            b'}' => _ = self.braces.pop(),
            _ => {}
        }
        let ends = letters[at] == b'}' || letters[at] == b';' && self.for_parentheses == 0;
        if let Some((_, start)) = self.braces.last_mut().filter(|_| ends) {
            *start = at + 1;
        }
        ends
    }

    fn before(letters: &[u8], error: usize) -> Nesting {
        let mut nesting = Nesting::default();
        (0..error).for_each(|at| _ = nesting.step(letters, at));
        nesting
    }
}

/// The braces that are still open at `error`, outermost first.
pub fn open_braces(letters: &[u8], error: usize) -> Vec<usize> {
    Nesting::before(letters, error).braces.iter().map(|&(brace, _)| brace).collect()
}

/// Whether an error is at a struct's list of bases, or in a member that is a function or an access label.
pub fn is_class_syntax(letters: &[u8], brace: Option<usize>, member: usize, error: usize) -> bool {
    let follows_tag = |at: usize| letters[..at].ends_with(b"Ux") || letters[..at].ends_with(b"U");
    let starts =
        ["x(", "!x(", "!T(", "S!", "x:", "Q:"].iter().any(|start| letters[member..].starts_with(start.as_bytes()));
    let has_body = letters[..error].ends_with(b")") && matches!(letters.get(error), Some(b'{' | b'Q' | b'='));
    brace.is_some_and(follows_tag) && (starts || has_body) || follows_tag(error) && letters.get(error) == Some(&b':')
}

/// The innermost statement or member around `error`, or the whole declaration that `letters` start with.
pub fn statement_around(letters: &[u8], error: usize) -> Range<usize> {
    let mut nesting = Nesting::before(letters, error);
    let (depth, start) = (nesting.braces.len(), nesting.braces.last().map_or(0, |&(_, start)| start));
    for at in error..letters.len() {
        if letters[at] == b'}' && nesting.braces.len() == depth && depth > 0 {
            return start..at;
        }
        let ends = nesting.step(letters, at) && nesting.braces.len() == depth;
        if ends && !matches!(letters.get(at + 1), Some(b'e' | b',' | b';')) {
            return start..at + 1;
        }
    }
    start..letters.len()
}
