//! The parser: tokens in, one external declaration at a time out.
//! Invariant: it takes time linear in the tokens, and no tree is deeper than the limits here allow.

mod declarations;
mod expressions;
mod letters;
mod recovery;
mod statements;
pub mod tree;
mod word;

pub use letters::Vocabulary;
pub use word::{Basic, Keyword, Storage};

use crate::preprocess::{Pragma, Preprocessed, Symbol, Symbols, Token};
use aclspv_common::{Diagnostic, Loc};
use pest::Parser as _;
use pest::error::{Error, ErrorVariant, InputLocation};
use tree::{Name, Statement, StatementKind};
use word::Word;

/// How deep brackets and types may nest.
pub const MAX_NESTING: usize = 256;
/// A statement that governs a block is two levels in one pair of brackets.
const MAX_STATEMENT_DEPTH: usize = 2 * MAX_NESTING;
/// How many tokens may follow each other inside one pair of brackets, with no `,`, `;`, `:` or braces among them.
const MAX_RUN: usize = 16 * MAX_EXPRESSION_DEPTH;
/// A function is parsed whole before anything in it can be refused, so its tokens bound how long that takes.
const MAX_FUNCTION_TOKENS: usize = 1_000_000;
/// How many operators may stand between an expression and its deepest operand.
const MAX_EXPRESSION_DEPTH: usize = 16_384;
/// Parsing stops at this many syntax errors.
const MAX_SYNTAX_ERRORS: usize = 20;
/// After an error its declaration is parsed again, so it counts once more for each so many tokens before it there.
const TOKENS_WORTH_AN_ERROR: usize = 50_000;

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

pub struct Parser<'a> {
    tokens: &'a [Token],
    pragmas: &'a [Pragma],
    end: Loc,
    letters: String,
    /// The index of the next token.
    next: usize,
    /// The `extern "C"` of each block that is open.
    linkages: Vec<Loc>,
    errors: usize,
    /// The words of the text that was left out after errors. It may have declared any of them.
    pub struck_out: Vec<Symbol>,
}

/// Turns the pairs of one external declaration into a tree.
struct Builder<'a> {
    /// From the start of the declaration on, as the positions of pairs count.
    tokens: &'a [Token],
    first_token: usize,
    pragmas: &'a [Pragma],
    end: Loc,
    vocabulary: &'a Vocabulary,
    symbols: &'a Symbols,
    statement_depth: usize,
    /// How many operators are known to stand above what is being built.
    operators_above: usize,
    /// How many stand above the deepest operand of what has just been built.
    height: usize,
}

type Built<T> = Result<T, Diagnostic>;

impl<'a> Parser<'a> {
    pub fn new(unit: &'a Preprocessed, vocabulary: &mut Vocabulary, symbols: &Symbols) -> Built<Self> {
        let letters = vocabulary.spell(&unit.tokens, symbols);
        check_extent(&letters, &unit.tokens)?;
        check_function_sizes(&letters, &unit.tokens)?;
        let letters = String::from_utf8(letters).expect("the alphabet is ASCII");
        let Preprocessed { tokens, pragmas, end, .. } = unit;
        Ok(Parser {
            tokens,
            pragmas,
            end: *end,
            letters,
            next: 0,
            linkages: Vec::new(),
            errors: 0,
            struck_out: Vec::new(),
        })
    }

    /// The next external declaration. Its faulty parts are reported, and left out of it.
    pub fn next(&mut self, vocabulary: &Vocabulary, symbols: &Symbols, out: &mut Vec<Diagnostic>) -> Option<Statement> {
        while self.next < self.tokens.len() && self.errors < MAX_SYNTAX_ERRORS {
            let tokens = &self.tokens[self.next..];
            let pair = match Grammar::parse(Rule::external, &self.letters[self.next..]) {
                Ok(mut pairs) => pairs.next()?,
                Err(error) => {
                    out.extend(self.recover(error, symbols));
                    continue;
                }
            };
            let (first_token, pragmas, end) = (self.next, self.pragmas, self.end);
            let mut builder = Builder {
                tokens,
                first_token,
                pragmas,
                end,
                vocabulary,
                symbols,
                statement_depth: 0,
                operators_above: 0,
                height: 0,
            };
            let length = pair.as_span().end();
            self.next += length;
            let external = builder.external(pair, &mut self.linkages).unwrap_or_else(|error| {
                out.push(error);
                self.errors += 1;
                self.struck_out.extend(tokens.iter().take(length).map(|token| token.text));
                Statement { loc: tokens[0].loc, prefixes: Vec::new(), kind: StatementKind::Empty }
            });
            self.pragmas = &pragmas[pragmas.len() - builder.pragmas.len()..];
            return Some(external);
        }
        let unclosed = self.linkages.pop().filter(|_| self.errors == 0);
        out.extend(unclosed.map(|loc| syntax_error(loc, "this 'extern \"C\"' block is never closed")));
        None
    }

    /// Changes the letters so that the next attempt gets further.
    fn recover(&mut self, error: Error<Rule>, symbols: &Symbols) -> Option<Diagnostic> {
        let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
        let ErrorVariant::ParsingError { positives, .. } = error.variant else {
            self.errors = MAX_SYNTAX_ERRORS;
            let message = "a statement or an expression in this declaration nests too deeply";
            return Some(Diagnostic::error("limit-exceeded", self.tokens[self.next].loc, message));
        };
        let letters = &self.letters.as_bytes()[self.next..];
        let braces = recovery::open_braces(letters, at);
        let follows_recovery = letters.get(at) == Some(&b'@') || self.next + at > self.tokens.len();
        let mut diagnostic = self.describe(self.next + at, recovery::wanted(&positives), symbols);
        let mut struck = recovery::statement_around(letters, at);
        if let Some(&brace) = braces.last().filter(|_| at == letters.len() && !follows_recovery) {
            let brace = self.tokens[self.next + brace].loc;
            diagnostic = syntax_error(self.end, "expected '}' at the end of the file").note(brace, "to match this '{'");
            self.letters.push_str(&"}".repeat(braces.len()));
        } else if follows_recovery || struck.is_empty() {
            struck = recovery::statement_around(letters, 0);
        } else if recovery::is_class_syntax(letters, braces.last().copied(), struck.start, at) {
            diagnostic = not_plain_data(self.tokens[(self.next + at).min(self.tokens.len() - 1)].loc);
        }
        self.struck_out
            .extend(self.tokens.iter().skip(self.next + struck.start).take(struck.len()).map(|token| token.text));
        self.letters.replace_range(self.next + struck.start..self.next + struck.end, &"@".repeat(struck.len()));
        self.errors += if follows_recovery { 0 } else { 1 + at / TOKENS_WORTH_AN_ERROR };
        (!follows_recovery).then_some(diagnostic)
    }

    fn describe(&self, at: usize, wanted: Option<&str>, symbols: &Symbols) -> Diagnostic {
        let found = self.tokens.get(at).map(|token| (token.loc, &symbols[token.text]));
        let previous = at.checked_sub(1).and_then(|at| self.tokens.get(at));
        match (wanted, found, previous) {
            (_, Some((loc, "^")), _) => Diagnostic::error("unsupported", loc, "blocks are not supported on Vulkan"),
            (Some("';'"), _, Some(last)) => {
                let text = &symbols[last.text];
                syntax_error(last.loc.plus(text.len()), format!("expected ';' after '{text}'"))
            }
            (Some(wanted), Some((loc, text)), _) => syntax_error(loc, format!("expected {wanted}, found '{text}'")),
            (None, Some((loc, text)), _) => syntax_error(loc, format!("unexpected '{text}'")),
            (_, None, _) => {
                syntax_error(self.end, format!("expected {} at the end of the file", wanted.unwrap_or("more")))
            }
        }
    }
}

fn syntax_error(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("syntax", loc, message)
}

/// For a struct that has what only C++'s classes can.
pub fn not_plain_data(loc: Loc) -> Diagnostic {
    Diagnostic::error("class", loc, "a struct must be plain old data, with no functions, bases or access labels")
}

pub fn too_deep(loc: Loc, what: &str, limit: usize) -> Diagnostic {
    Diagnostic::error("limit-exceeded", loc, format!("{what} nest more than {limit} levels deep"))
}

/// Refuses what would take the grammar long to find too deep.
fn check_extent(letters: &[u8], tokens: &[Token]) -> Built<()> {
    let (mut run, mut outer_runs) = (0, Vec::new());
    for (letter, token) in letters.iter().zip(tokens) {
        run = match letter {
            b',' | b';' | b':' | b'{' | b'"' => 0,
            _ => run + 1,
        };
        match letter {
            _ if run > MAX_RUN => {
                let message = format!("this expression or declarator has more than {MAX_RUN} tokens in a row");
                return Err(Diagnostic::error("limit-exceeded", token.loc, message));
            }
            b'(' | b'[' | b'{' if outer_runs.len() == MAX_NESTING => {
                return Err(too_deep(token.loc, "brackets", MAX_NESTING));
            }
            b'(' | b'[' | b'{' => outer_runs.push(std::mem::take(&mut run)),
            b')' | b']' | b'}' => run = outer_runs.pop().unwrap_or(0),
            _ => {}
        }
    }
    Ok(())
}

fn check_function_sizes(letters: &[u8], tokens: &[Token]) -> Built<()> {
    let (mut start, mut depth) = (0, 0);
    for (at, pair) in letters.windows(2).enumerate().take(tokens.len()) {
        match (pair, depth) {
            (b"){", 0) => (start, depth) = (at, 1),
            (_, 0) => {}
            _ if at - start > MAX_FUNCTION_TOKENS => {
                let message = format!("this function has more than {MAX_FUNCTION_TOKENS} tokens");
                return Err(Diagnostic::error("limit-exceeded", tokens[start].loc, message));
            }
            ([_, b'{'], _) => depth += 1,
            ([_, b'}'], _) => depth -= 1,
            _ => {}
        }
    }
    Ok(())
}

/// The pairs inside `pair`, less the punctuation that is named only for errors.
fn children(pair: Pair<'_>) -> impl Iterator<Item = Pair<'_>> {
    use Rule::{close_brace, close_bracket, close_paren, colon, open_paren, semicolon, while_keyword};
    let punctuation = [semicolon, close_paren, open_paren, close_bracket, close_brace, colon, while_keyword];
    pair.into_inner().filter(move |child| !punctuation.contains(&child.as_rule()))
}

/// The next of some children, where the grammar promises one.
fn take<'a>(children: &mut impl Iterator<Item = Pair<'a>>) -> Pair<'a> {
    children.next().expect("the grammar requires this part")
}

impl Builder<'_> {
    fn token(&self, pair: &Pair) -> Token {
        self.tokens[pair.as_span().start()]
    }

    fn loc_at(&self, at: usize) -> Loc {
        self.tokens.get(at).map_or(self.end, |token| token.loc)
    }

    fn loc(&self, pair: &Pair) -> Loc {
        self.loc_at(pair.as_span().start())
    }

    fn word(&self, pair: &Pair) -> Word {
        self.vocabulary.word(self.token(pair))
    }

    fn text(&self, pair: &Pair) -> &str {
        &self.symbols[self.token(pair).text]
    }

    fn name(&self, pair: &Pair) -> Name {
        let Token { text, loc, .. } = self.token(pair);
        Name { symbol: text, loc }
    }

    fn all<'p, T>(
        &mut self,
        pairs: impl Iterator<Item = Pair<'p>>,
        build: fn(&mut Self, Pair<'p>) -> Built<T>,
    ) -> Built<Vec<T>> {
        pairs.map(|pair| build(self, pair)).collect()
    }
}
