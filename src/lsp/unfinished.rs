//! Reads code that stops at the cursor: which brackets are open there, and what would close them.
//!
//! ```text
//! void f() { for (int i = min(n, cell->      the text before the cursor
//! x);;);}                                    a name, and the ending that lets it parse
//! ```

use aclspv_frontend::index::CURSOR;
use aclspv_frontend::preprocess::{TokenKind, WrittenToken, written_tokens};

enum Open<'a> {
    /// With the name before it, if any.
    Parenthesis {
        name: Option<&'a str>,
        commas: usize,
        semicolons: usize,
    },
    Subscript,
    /// A `?` that has no `:` yet.
    Choice,
    Initializer,
    Block,
}

pub struct Unfinished<'a> {
    /// The innermost is last.
    open: Vec<Open<'a>>,
    /// The tokens before the cursor, without the directives that have ended.
    tokens: Vec<WrittenToken<'a>>,
    open_conditionals: usize,
}

impl<'a> Unfinished<'a> {
    /// `text` ends in [`CURSOR`]. The result is `None` if that is inside a comment, a string or a number.
    pub fn read(text: &'a str) -> Option<Unfinished<'a>> {
        let mut all = written_tokens(text);
        all.last().filter(|last| last.text == CURSOR && last.offset + CURSOR.len() == text.len())?;
        let (mut tokens, mut open_conditionals) = (Vec::new(), 0usize);
        let last_line = all.split_off(all.iter().rposition(|token| token.starts_line).unwrap_or(0));
        for line in all.chunk_by(|_, next| !next.starts_line) {
            match (line[0].text, line.get(1).map(|directive| directive.text)) {
                ("#", Some("if" | "ifdef" | "ifndef")) => open_conditionals += 1,
                ("#", Some("endif")) => open_conditionals = open_conditionals.saturating_sub(1),
                ("#", _) => {}
                _ => tokens.extend(line),
            }
        }
        tokens.extend(&last_line[..last_line.len() - 1]);
        Some(Unfinished { open: open_brackets(&tokens), tokens, open_conditionals })
    }

    pub fn wants_member(&self) -> bool {
        self.tokens.last().is_some_and(|last| matches!(last.text, "." | "->"))
    }

    /// The names before the parentheses around the cursor, innermost first, each with the index of the argument.
    pub fn calls(&self) -> impl Iterator<Item = (&'a str, usize)> {
        let in_statement = self.open.iter().rev().take_while(|open| !matches!(open, Open::Block));
        in_statement.filter_map(|open| match *open {
            Open::Parenthesis { name, commas, .. } => Some((name?, commas)),
            _ => None,
        })
    }

    /// What must follow a member's name at the cursor, for the file to end there.
    pub fn ending(&self) -> String {
        let closers = self.open.iter().rev().map(|open| match *open {
            Open::Parenthesis { name: Some("for"), semicolons, .. } => &";;)"[semicolons.min(2)..],
            Open::Parenthesis { .. } => ")",
            Open::Subscript => "]",
            Open::Choice => ":0",
            Open::Initializer => "}",
            Open::Block => ";}",
        });
        let value = if self.is_in_designator() { "=0" } else { "" };
        format!("{value}{};\n{}", String::from_iter(closers), "#endif\n".repeat(self.open_conditionals))
    }

    /// As in `{ .size.` but not in `{ other.size.`
    fn is_in_designator(&self) -> bool {
        let is_in_path = |token: &WrittenToken| token.text == "." || token.kind == TokenKind::Identifier;
        let start = self.tokens.iter().rposition(|token| !is_in_path(token)).unwrap_or(0);
        matches!(self.tokens[start..], [WrittenToken { text: "{" | ",", .. }, WrittenToken { text: ".", .. }, ..])
    }
}

fn open_brackets<'a>(tokens: &[WrittenToken<'a>]) -> Vec<Open<'a>> {
    let (mut open, mut previous) = (Vec::new(), None::<&WrittenToken>);
    // The last token closed a parenthesis that follows no name, so a brace would open a compound literal.
    let mut follows_cast = false;
    for token in tokens {
        let was_cast = std::mem::take(&mut follows_cast);
        match (token.text, open.last_mut()) {
            ("(", _) => {
                let name = previous.filter(|it| it.kind == TokenKind::Identifier && it.text != "return");
                open.push(Open::Parenthesis { name: name.map(|name| name.text), commas: 0, semicolons: 0 });
            }
            ("[", _) => open.push(Open::Subscript),
            ("?", _) => open.push(Open::Choice),
            ("{", Some(Open::Initializer)) => open.push(Open::Initializer),
            ("{", _) if was_cast || previous.is_some_and(|it| it.text == "=") => open.push(Open::Initializer),
            ("{", _) => open.push(Open::Block),
            (",", Some(Open::Parenthesis { commas, .. })) => *commas += 1,
            (";", Some(Open::Parenthesis { name: Some("for"), semicolons, .. })) => *semicolons += 1,
            // An earlier statement may have left brackets open.
            (";", _) => open.truncate(open.iter().rposition(|it| matches!(it, Open::Block)).map_or(0, |at| at + 1)),
            ("}", _) => {
                open.truncate(open.iter().rposition(|it| matches!(it, Open::Block | Open::Initializer)).unwrap_or(0))
            }
            (")", Some(Open::Parenthesis { .. })) | ("]", Some(Open::Subscript)) | (":", Some(Open::Choice)) => {
                follows_cast = matches!(open.pop(), Some(Open::Parenthesis { name: None, .. }));
            }
            _ => {}
        }
        previous = Some(token);
    }
    open
}
