//! Preprocessed tokens as source text, which compiles to the same module as the original.

use super::lexer::scan;
use super::token::{Gap, Symbols};
use super::{PragmaKind, Preprocessed};
use aclspv_common::Sources;

impl Preprocessed {
    pub fn to_text(&self, symbols: &Symbols, sources: &Sources) -> String {
        let mut text = String::new();
        let mut pragmas = self.pragmas.iter().peekable();
        let mut previous = "";
        for (index, token) in self.tokens.iter().enumerate() {
            while let Some(pragma) = pragmas.next_if(|pragma| pragma.before == index) {
                if let Some(words) = spell(pragma.kind, symbols, text.is_empty()) {
                    start_line(&mut text);
                    text.extend(["#pragma ", &words, "\n"]);
                }
            }
            let next = &symbols[token.text];
            if token.gap == Gap::Line {
                start_line(&mut text);
                let line = sources.position(token.loc).and_then(|position| position.text).unwrap_or_default();
                text.extend(line.chars().take(80).take_while(|letter| matches!(letter, ' ' | '\t')));
            } else if token.gap == Gap::Blank || would_join(previous, next) {
                text.push(' ');
            }
            text.push_str(next);
            previous = next;
        }
        start_line(&mut text);
        text
    }
}

fn start_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

/// Whether two tokens would be read otherwise with nothing between them.
fn would_join(left: &str, right: &str) -> bool {
    match (left, right.as_bytes()) {
        ("" | "(" | ")" | "[" | "]" | ",", _) | (_, b"(" | b")" | b"[" | b"]" | b"," | b";") => false,
        ("/", [b'/' | b'*', ..]) | (".", [b'.', ..]) | ("?", [b'?', ..]) => true,
        _ => scan(&[left, right].concat()).1 != left.len(),
    }
}

fn spell(kind: PragmaKind, symbols: &Symbols, at_head: bool) -> Option<String> {
    let number = |number: Option<u32>| number.map(|number| number.to_string()).unwrap_or_default();
    Some(match kind {
        PragmaKind::Unroll(count) => format!("unroll {}", number(count)).trim_end().into(),
        PragmaKind::Contract(state) => {
            format!("OPENCL FP_CONTRACT {}", state.map_or("DEFAULT", |is_on| if is_on { "ON" } else { "OFF" }))
        }
        PragmaKind::Reassociate(is_on) => format!("clang fp reassociate({})", if is_on { "on" } else { "off" }),
        PragmaKind::Precise(is_on) => format!("float_control(precise, {})", if is_on { "on" } else { "off" }),
        PragmaKind::Pack(alignment) => format!("pack({})", number(alignment)),
        PragmaKind::Extension { name, enabled } => {
            format!("OPENCL EXTENSION {} : {}", &symbols[name], if enabled { "enable" } else { "disable" })
        }
        PragmaKind::Annotation(text) => symbols[text].into(),
        PragmaKind::Side(side) => format!("aclspv side({})", side.filter(|_| at_head)?.name()),
    })
}
