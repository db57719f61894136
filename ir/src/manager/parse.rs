//! Pipeline text, in mlir-opt's syntax. A function pass may also stand directly in the module.
//!
//! ```text
//! list    = [ element { "," element } ]
//! element = anchor "(" list ")"  |  pass [ "{" { option [ "=" value ] } "}" ]  |  named-pipeline
//! ```

use super::{Argument, Pipeline, Registry, Step};
use crate::text::MODULE;
use crate::{Context, OpDef, PassDef, Run, Traits};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};

/// The most anchors and named pipelines that may stand inside each other.
const MAX_NESTING: usize = 32;
/// The most elements that a pipeline may expand to.
const MAX_STEPS: usize = 10_000;

/// The anchor for every item that has a body.
const ANY: &str = "any";

/// What the passes at some place in the text run on.
#[derive(Clone, Copy)]
enum Level {
    Module,
    Items(Option<&'static OpDef>),
}

/// An error, with the text that it is in and how much of that was left. It gets its place only when it is reported.
type Fault<'a> = Box<(Diagnostic, &'a str, usize)>;

pub(super) fn parse(cx: &mut Context, registry: &Registry, text: &str) -> Result<Pipeline> {
    let mut parser = Parser { cx, registry, text, rest: text, steps: Vec::new(), depth: 0, elements: 0 };
    let (mut error, text, left) = match parser.whole(text, Level::Module) {
        Ok(()) => return Ok(Pipeline { steps: parser.steps }),
        Err(fault) => *fault,
    };
    let text = text.to_owned();
    let offset = text.len() - left;
    error.loc = cx.sources.add("<pass-pipeline>", text, Loc::UNKNOWN).plus(offset);
    Err(error)
}

fn error(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("invalid-pipeline", Loc::UNKNOWN, message)
}

struct Parser<'a> {
    cx: &'a Context,
    registry: &'a Registry,
    text: &'a str,
    rest: &'a str,
    steps: Vec<Step>,
    depth: usize,
    elements: usize,
}

impl<'a> Parser<'a> {
    fn fault(&self, at: &str, error: Diagnostic) -> Fault<'a> {
        Box::new((error, self.text, at.len()))
    }

    fn eat(&mut self, token: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest.trim_start();
        true
    }

    /// The next word, and the text from its start.
    fn word(&mut self, what: &str) -> Result<(&'a str, &'a str), Fault<'a>> {
        let at = self.rest;
        let is_part = |character: char| character.is_alphanumeric() || matches!(character, '-' | '_' | '.');
        let rest = at.trim_start_matches(is_part);
        self.rest = rest.trim_start();
        match &at[..at.len() - rest.len()] {
            "" => Err(self.fault(at, error(format!("expected {what}")))),
            word => Ok((word, at)),
        }
    }

    /// All of `text`, which is the user's or a named pipeline's.
    fn whole(&mut self, text: &'a str, level: Level) -> Result<(), Fault<'a>> {
        let outer = (self.text, self.rest);
        (self.text, self.rest) = (text, text.trim_start());
        self.list(level)?;
        if !self.rest.is_empty() {
            return Err(self.fault(self.rest, error("expected ',' or the end of the pipeline")));
        }
        (self.text, self.rest) = outer;
        Ok(())
    }

    fn list(&mut self, level: Level) -> Result<(), Fault<'a>> {
        self.depth += 1;
        let mut has_more = !self.rest.is_empty() && !self.rest.starts_with(')');
        while has_more {
            self.elements += 1;
            if self.depth > MAX_NESTING || self.elements > MAX_STEPS {
                let message = format!("a pipeline may nest {MAX_NESTING} deep and have {MAX_STEPS} elements");
                return Err(self.fault(self.rest, Diagnostic::error("limit-exceeded", Loc::UNKNOWN, message)));
            }
            self.element(level)?;
            has_more = self.eat(',');
        }
        self.depth -= 1;
        Ok(())
    }

    fn element(&mut self, level: Level) -> Result<(), Fault<'a>> {
        let (name, at) = self.word("the name of a pass")?;
        if self.eat('(') {
            let inner = self.anchor(name, level).map_err(|error| self.fault(at, error))?;
            self.list(inner)?;
            return if self.eat(')') { Ok(()) } else { Err(self.fault(self.rest, error("expected ',' or ')'"))) };
        }
        if let Some(&def) = self.registry.passes.iter().find(|pass| pass.name == name) {
            let anchor = match (level, def.run) {
                (Level::Module, _) => None,
                (Level::Items(anchor), Run::Function(_)) => anchor,
                (Level::Items(_), _) => {
                    let error = error(format!("'{name}' runs on the whole module, not on one function"));
                    return Err(self.fault(at, error.help(format!("put it directly in '{MODULE}(..)'"))));
                }
            };
            let arguments = self.arguments(def)?;
            self.steps.push(Step { def, anchor, arguments });
            return Ok(());
        }
        match self.registry.pipelines.iter().find(|pipeline| pipeline.name == name) {
            Some(_) if self.rest.starts_with('{') => {
                Err(self.fault(self.rest, error(format!("'{name}' is a pipeline, and takes no options"))))
            }
            Some(pipeline) => self.whole(&pipeline.text, level),
            None => {
                Err(self.fault(at, error(format!("unknown pass '{name:.80}'")).suggest(name, self.registry.names())))
            }
        }
    }

    fn anchor(&self, name: &str, outer: Level) -> Result<Level> {
        let inner = match (name, self.cx.find_def(name).filter(|def| def.is(Traits::ITEM))) {
            (MODULE, _) => Level::Module,
            (ANY, _) => Level::Items(None),
            (_, Some(def)) => Level::Items(Some(def)),
            (_, None) => {
                let defs = self.cx.all_defs();
                let items: Vec<_> = defs.filter(|def| def.is(Traits::ITEM)).map(OpDef::to_string).collect();
                let error = error(format!("unknown anchor '{name:.80}'"));
                return Err(if self.registry.names().any(|known| known == name) {
                    error.help(format!("the options of a pass go in braces: '{name}{{option=value}}'"))
                } else {
                    error.suggest(name, items.iter().map(String::as_str).chain([MODULE, ANY]))
                });
            }
        };
        match (outer, inner) {
            (Level::Module, _) => Ok(inner),
            (Level::Items(Some(outer)), Level::Items(Some(same))) if outer.kind == same.kind => Ok(inner),
            _ => Err(error(format!("'{name}' cannot be nested in a function"))),
        }
    }

    fn arguments(&mut self, pass: &PassDef) -> Result<Vec<(&'static str, Argument)>, Fault<'a>> {
        let mut arguments = Vec::new();
        if !self.eat('{') {
            return Ok(arguments);
        }
        while !self.eat('}') {
            let (name, at) = self.word("an option or '}'")?;
            let names = pass.options.iter().map(|option| option.name);
            let option = pass.options.iter().find(|known| known.name == name).ok_or_else(|| {
                self.fault(at, error(format!("'{}' has no option '{name:.80}'", pass.name)).suggest(name, names))
            })?;
            let value = match (self.eat('='), option.is_text) {
                (true, true) => Argument::Text(self.text_value()?),
                (true, false) => Argument::Number(self.value()?),
                (false, true) => return Err(self.fault(self.rest, error(format!("expected '=' after '{name}'")))),
                (false, false) => Argument::Number(1),
            };
            arguments.push((option.name, value));
            self.eat(',');
        }
        Ok(arguments)
    }

    /// A word, or anything between double quotes, where a backslash keeps the next character as it is.
    fn text_value(&mut self) -> Result<String, Fault<'a>> {
        let Some(quoted) = self.rest.strip_prefix('"') else {
            return Ok(self.word("a word or a quoted text")?.0.into());
        };
        let (mut text, mut characters) = (String::new(), quoted.chars());
        while let Some(character) = characters.next() {
            if character == '"' {
                self.rest = characters.as_str().trim_start();
                return Ok(text);
            }
            text.extend(if character == '\\' { characters.next() } else { Some(character) });
        }
        Err(self.fault(self.rest, error("this quote is not closed")))
    }

    fn value(&mut self) -> Result<u32, Fault<'a>> {
        const WANTED: &str = "a whole number, 'true' or 'false'";
        let (word, at) = self.word(WANTED)?;
        let value = word.parse().or_else(|_| word.parse::<bool>().map(u32::from));
        value.map_err(|_| self.fault(at, error(format!("expected {WANTED}"))))
    }
}
