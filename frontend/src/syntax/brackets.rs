//! One pass over a file's brackets: it pairs the braces, and refuses deep nesting before the grammar spends time on it.

use super::word::{Lexeme, Word};
use super::{MAX_EXPRESSION_DEPTH, MAX_NESTING, Parsed, too_deep};
use crate::preprocess::Token;
use aclspv_common::Diagnostic;

/// How many tokens may follow each other inside one pair of brackets, with no `,`, `;`, `:` or braces among them.
const MAX_RUN: usize = 16 * MAX_EXPRESSION_DEPTH;

/// Braces pair up with no regard to other brackets, so that a missing `)` spoils only its own statement.
#[derive(Default)]
pub struct Braces {
    /// The index of each `{`, in order, and of its `}`.
    pairs: Vec<(usize, Option<usize>)>,
    /// The innermost `{` that the file leaves open.
    pub unclosed: Option<usize>,
}

impl Braces {
    pub fn closing(&self, opening: usize) -> Option<usize> {
        self.pairs[self.pairs.binary_search_by_key(&opening, |pair| pair.0).ok()?].1
    }
}

pub fn match_braces(lexemes: &[Lexeme], tokens: &[Token]) -> Parsed<Braces> {
    let (mut pairs, mut open_pairs) = (Vec::new(), Vec::new());
    let (mut run, mut outer_runs) = (0, Vec::new());
    for (at, &Lexeme { word, .. }) in lexemes.iter().enumerate() {
        run += 1;
        match word {
            Word::Comma | Word::Semicolon | Word::Colon | Word::String => run = 0,
            Word::OpenBrace => {
                open_pairs.push(pairs.len());
                pairs.push((at, None));
                run = 0;
            }
            Word::CloseBrace if let Some(pair) = open_pairs.pop() => pairs[pair].1 = Some(at),
            _ if run > MAX_RUN => {
                let message = format!("this expression or declarator has more than {MAX_RUN} tokens in a row");
                return Err(Diagnostic::error("limit-exceeded", tokens[at].loc, message));
            }
            _ => {}
        }
        match word {
            Word::OpenParen | Word::OpenBracket | Word::OpenBrace => outer_runs.push(std::mem::take(&mut run)),
            Word::CloseParen | Word::CloseBracket | Word::CloseBrace => run = outer_runs.pop().unwrap_or(0),
            _ => continue,
        }
        if outer_runs.len() > MAX_NESTING {
            return Err(too_deep(tokens[at].loc, "brackets", MAX_NESTING));
        }
    }
    Ok(Braces { unclosed: open_pairs.last().map(|&pair| pairs[pair].0), pairs })
}
