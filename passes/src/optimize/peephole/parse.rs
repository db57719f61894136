//! Reads rules, one a line: `name: pattern => replacement if condition(term), ..`.

use super::rule::{CONDITIONS, Condition, Literal, MAX_VARIABLES, Rule, Term};
use aclspv_plugin::{Class, Context, Diagnostic, Loc, OpDef, Result, Traits};

/// It bounds the depth of every walk over a rule.
pub const MAX_OPERATIONS: usize = 16;

/// `start` is the place of the text's first byte.
pub fn rules(cx: &Context, text: &str, start: Loc) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let code = line.split("//").next().unwrap_or_default().trim_start_matches('\u{feff}').trim_end();
        if !code.is_empty() {
            let parser = Parser {
                cx,
                rest: code,
                line: start.plus(offset),
                length: code.len(),
                variables: Vec::new(),
                operations: 0,
            };
            rules.push(parser.rule()?);
        }
        offset += line.len();
    }
    Ok(rules)
}

struct Parser<'a> {
    cx: &'a Context,
    rest: &'a str,
    line: Loc,
    length: usize,
    variables: Vec<String>,
    operations: usize,
}

fn error(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("bad-rule", loc, message)
}

impl<'a> Parser<'a> {
    fn rule(mut self) -> Result<Rule> {
        let (loc, name) = self.word("a name for the rule")?;
        self.expect(":")?;
        let (start, pattern) = (self.here(), self.term(true)?);
        if !matches!(pattern, Term::Apply(..)) {
            return Err(error(start, "a pattern must be an operation"));
        }
        self.expect("=>")?;
        let replacement = self.term(false)?;
        let mut conditions = Vec::new();
        while self.accept(if conditions.is_empty() { "if" } else { "," }) {
            conditions.push(self.condition()?);
        }
        if !self.rest.is_empty() {
            return Err(error(self.here(), "expected a condition or the end of the line"));
        }
        Ok(Rule { name: name.into(), loc, variables: self.variables, pattern, replacement, conditions })
    }

    fn condition(&mut self) -> Result<(Condition, Vec<Term>)> {
        let (loc, name) = self.word("a condition")?;
        let unknown = || {
            error(loc, format!("unknown condition '{name}'")).suggest(name, CONDITIONS.iter().map(|known| known.name))
        };
        let condition = *CONDITIONS.iter().find(|known| known.name == name).ok_or_else(unknown)?;
        let mut terms = Vec::new();
        for index in 0..condition.arity {
            self.expect(if index == 0 { "(" } else { "," })?;
            terms.push(self.term(false)?);
        }
        if condition.arity > 0 {
            self.expect(")")?;
        }
        Ok((condition, terms))
    }

    fn term(&mut self, is_pattern: bool) -> Result<Term> {
        if self.accept("(") {
            let def = self.operation()?;
            let operands = def.operands.iter().map(|_| self.term(is_pattern)).collect::<Result<_>>()?;
            self.expect(")")?;
            return Ok(Term::Apply(def, operands));
        }
        let (loc, word) = self.word("an operand")?;
        if word.starts_with(['?', '#']) {
            return self.variable(loc, word, is_pattern);
        }
        let integer = match word.strip_prefix("0x") {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
            None => word.parse().ok(),
        };
        let literal = integer.map(Literal::Int).or_else(|| word.parse().ok().map(Literal::Float));
        literal.map(Term::Literal).ok_or_else(|| error(loc, format!("'{word}' is no number, ?variable or #constant")))
    }

    fn variable(&mut self, loc: Loc, name: &str, is_pattern: bool) -> Result<Term> {
        match self.variables.iter().position(|known| known == name) {
            Some(index) => Ok(Term::Variable(index)),
            None if !is_pattern => Err(error(loc, format!("'{name}' is not in the pattern"))),
            None if self.variables.len() == MAX_VARIABLES => {
                Err(error(loc, format!("a rule has at most {MAX_VARIABLES} variables")))
            }
            None => {
                self.variables.push(name.into());
                Ok(Term::Variable(self.variables.len() - 1))
            }
        }
    }

    fn operation(&mut self) -> Result<&'static OpDef> {
        let (loc, name) = self.word("an operation")?;
        self.operations += 1;
        if self.operations > MAX_OPERATIONS {
            return Err(error(loc, format!("a rule has at most {MAX_OPERATIONS} operations")));
        }
        let full_name = if name.contains('.') { name.to_owned() } else { ["arith.", name].concat() };
        match self.cx.find_def(&full_name) {
            Some(def) if is_rewritable(def) => Ok(def),
            Some(def) => Err(error(loc, format!("'{def}' is no pure element-wise operation, so rules cannot name it"))),
            None => {
                let known: Vec<String> =
                    self.cx.dialects().iter().flat_map(|dialect| dialect.ops).map(OpDef::to_string).collect();
                Err(error(loc, format!("unknown operation '{name}'"))
                    .suggest(&full_name, known.iter().map(String::as_str)))
            }
        }
    }

    fn here(&mut self) -> Loc {
        self.rest = self.rest.trim_start();
        self.line.plus(self.length - self.rest.len())
    }

    fn accept(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.accept(token) { Ok(()) } else { Err(error(self.here(), format!("expected '{token}'"))) }
    }

    fn word(&mut self, what: &str) -> Result<(Loc, &'a str)> {
        let loc = self.here();
        let length = self.rest.find(|c: char| c.is_whitespace() || "():,=".contains(c)).unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        if word.is_empty() { Err(error(loc, format!("expected {what}"))) } else { Ok((loc, word)) }
    }
}

pub fn is_rewritable(def: &OpDef) -> bool {
    def.is(Traits::PURE)
        && def.has_meaning()
        && def.attrs.is_empty()
        && matches!(def.results, [class] if *class != Class::Rest)
        && !matches!(def.operands, [] | [.., Class::Rest])
}
