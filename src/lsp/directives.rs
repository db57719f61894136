//! Picks the names out of a file as it is written, and tells what its directives do with each.

use aclspv_frontend::preprocess::{TokenKind, WrittenToken, written_tokens};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It follows `#define`.
    Defined,
    /// It follows `#undef`.
    Undefined,
    Used,
}

/// The identifiers of a file. It leaves out words that name nothing in the program: directives, header names, messages and macro parameters.
pub fn names(text: &str) -> Vec<(WrittenToken<'_>, Role)> {
    let mut names = Vec::new();
    for line in written_tokens(text).chunk_by(|_, next| !next.starts_line) {
        let (mut used, mut parameters) = (line, &line[..0]);
        if let [WrittenToken { text: "#", .. }, directive, operands @ ..] = line {
            used = operands;
            match (directive.text, operands) {
                ("define", [name, rest @ ..]) => {
                    names.push((*name, Role::Defined));
                    (parameters, used) = rest.split_at(parameter_list_length(name, rest));
                }
                ("undef", [name, ..]) => {
                    names.push((*name, Role::Undefined));
                    continue;
                }
                ("error" | "warning", _) | (_, [WrittenToken { text: "<", .. }, ..]) => continue,
                ("pragma", [_, rest @ ..]) => used = rest,
                _ => {}
            }
        }
        let is_parameter = |token: &WrittenToken| parameters.iter().any(|parameter| parameter.text == token.text);
        names.extend(used.iter().filter(|token| !is_parameter(token)).map(|&token| (token, Role::Used)));
    }
    names.retain(|(token, _)| token.kind == TokenKind::Identifier);
    names
}

/// A macro has parameters only if a parenthesis follows its name with no space between.
fn parameter_list_length(name: &WrittenToken, rest: &[WrittenToken]) -> usize {
    match rest.first() {
        Some(open) if open.text == "(" && open.offset == name.offset + name.text.len() => {
            rest.iter().position(|token| token.text == ")").unwrap_or(rest.len())
        }
        _ => 0,
    }
}
