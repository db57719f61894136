//! Spells tokens in the grammar's alphabet, one letter each.
//!
//! C cannot be parsed without knowing which names are types, and pest cannot ask. So this scan follows brackets
//! and declarations just far enough to see each name being declared, and spells typedef names differently.

use super::tree::UnaryOp;
use super::word::{Keyword, Storage, Word, is_contextual};
use crate::preprocess::{Symbol, Symbols, Token};
use crate::types::is_predefined_type;

/// The words of a compile's symbols, each worked out when first met.
#[derive(Default)]
pub struct Vocabulary {
    entries: Vec<Option<Entry>>,
    pub is_host: bool,
}

#[derive(Clone, Copy)]
struct Entry {
    word: Word,
    is_contextual: bool,
    meaning: Meaning,
}

#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Undeclared,
    Ordinary,
    Type,
}

/// What a pair of brackets holds.
#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Externals,
    /// Or an initialiser list, which needs no treatment of its own.
    Statements,
    Members,
    Enumerators,
    ForClauses,
    Parameters,
    Declarator,
    Expression,
    AttributeList,
    Attributes,
}

/// How far a declaration has got.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Start,
    /// Specifiers have come, but no type.
    Specified,
    Tag {
        is_enum: bool,
        is_named: bool,
    },
    /// The next name is being declared.
    Typed,
    Named,
    Initializer,
    NoDeclaration,
}

#[derive(Clone, Copy)]
struct Level {
    holds: Holds,
    stage: Stage,
    /// What the names declared here become. Members and the names in casts become nothing.
    declares: Option<Meaning>,
    /// The length of the undo log when the level opened.
    scope: usize,
    /// The same for parameters or a `for`, whose scope lasts beyond their parentheses.
    lingering_scope: Option<usize>,
}

struct Scan<'a> {
    vocabulary: &'a mut Vocabulary,
    tokens: &'a [Token],
    letters: Vec<u8>,
    level: Level,
    outer_levels: Vec<Level>,
    undo_log: Vec<(Symbol, Meaning)>,
}

impl Vocabulary {
    pub fn new(is_host: bool) -> Self {
        Vocabulary { entries: Vec::new(), is_host }
    }

    /// The word of a token that has been spelled.
    pub fn word(&self, token: Token) -> Word {
        self.entry(token.text).word
    }

    /// The letters of one translation unit. What it declares is forgotten afterwards.
    pub fn spell(&mut self, tokens: &[Token], symbols: &Symbols) -> Vec<u8> {
        let letters = tokens.iter().map(|&token| self.learn(token, symbols).letter()).collect();
        let level = Level::new(Holds::Externals, 0);
        let mut scan = Scan { vocabulary: self, tokens, letters, level, outer_levels: vec![], undo_log: vec![] };
        (0..tokens.len()).for_each(|at| scan.token(at));
        scan.leave_scope(0);
        scan.letters
    }

    fn learn(&mut self, token: Token, symbols: &Symbols) -> Word {
        let index = token.text.index();
        if index >= self.entries.len() {
            self.entries.resize(index + 64, None);
        }
        let entry = self.entries[index].get_or_insert_with(|| {
            let text = &symbols[token.text];
            let meaning = if is_predefined_type(text) { Meaning::Type } else { Meaning::Undeclared };
            Entry { word: Word::of(token.kind, text), is_contextual: is_contextual(text, self.is_host), meaning }
        });
        entry.word
    }

    fn entry(&self, symbol: Symbol) -> Entry {
        self.entries[symbol.index()].expect("every token is learnt before the scan")
    }

    fn set_meaning(&mut self, symbol: Symbol, meaning: Meaning) {
        self.entries[symbol.index()] = Some(Entry { meaning, ..self.entry(symbol) });
    }
}

impl Level {
    fn new(holds: Holds, scope: usize) -> Level {
        let declares = (!matches!(holds, Holds::Members | Holds::Expression)).then_some(Meaning::Ordinary);
        Level { holds, stage: Stage::Start, declares, scope, lingering_scope: None }
    }

    fn is_braced(self) -> bool {
        matches!(self.holds, Holds::Externals | Holds::Statements | Holds::Members | Holds::Enumerators)
    }

    fn awaits_name(self) -> bool {
        matches!(self.stage, Stage::Typed | Stage::Tag { .. })
    }
}

impl Scan<'_> {
    fn token(&mut self, at: usize) {
        if self.is_name(at) {
            self.letters[at] = self.name(at);
            return;
        }
        let word = self.vocabulary.word(self.tokens[at]);
        let stage = self.level.stage;
        if word == Word::Unary(UnaryOp::Extension) && (self.letter(at + 1).is_ascii_uppercase() || self.is_type(at + 1))
        {
            self.letters[at] = b'S';
        }
        if word == Word::Specifier(Keyword::Storage(Storage::Typedef)) {
            self.level.declares = self.level.declares.and(Some(Meaning::Type));
        }
        match self.letters[at] {
            b'B' | b'W' => self.level.stage = Stage::Typed,
            letter @ (b'U' | b'V' | b'C') => self.level.stage = Stage::Tag { is_enum: letter == b'V', is_named: false },
            b'Q' | b'R' | b'S' if stage == Stage::Start => self.level.stage = Stage::Specified,
            b'p' if stage == Stage::Named => self.letters[at] = b'y',
            b'(' => self.open_parenthesis(at),
            b'[' => self.open(Holds::Expression),
            b'{' => self.open_brace(at),
            b')' | b']' if !self.level.is_braced() => self.close(),
            b'}' => self.close_brace(),
            b';' => self.semicolon(),
            b',' => self.comma(),
            b'=' | b':' if matches!(stage, Stage::Typed | Stage::Named) => self.level.stage = Stage::Initializer,
            b':' if stage == Stage::NoDeclaration => self.level.stage = Stage::Start,
            b'A' | b'L' | b'D' => {}
            _ if stage == Stage::Start => self.level.stage = Stage::NoDeclaration,
            _ => {}
        }
    }

    fn letter(&self, at: usize) -> u8 {
        self.letters.get(at).copied().unwrap_or(0)
    }

    fn previous(&self, at: usize) -> u8 {
        self.letter(at.wrapping_sub(1))
    }

    fn is_type(&self, at: usize) -> bool {
        self.tokens.get(at).is_some_and(|token| self.vocabulary.entry(token.text).meaning == Meaning::Type)
    }

    fn is_name(&self, at: usize) -> bool {
        let entry = self.vocabulary.entry(self.tokens[at].text);
        let is_hidden_keyword = || {
            let ends_declarator = !matches!(self.letter(at + 1), b'*' | b'x' | b'A'..=b'Z');
            entry.meaning != Meaning::Undeclared
                || self.level.awaits_name() && ends_declarator
                || self.level.holds == Holds::Enumerators
                || matches!(self.previous(at), b'.' | b'g')
                || self.letter(at + 1) == b':'
        };
        entry.word == Word::Name
            || entry.is_contextual && is_hidden_keyword()
            || self.level.holds == Holds::Attributes && self.letters[at].is_ascii_alphabetic()
    }

    /// Follows a name, and gives its letter.
    fn name(&mut self, at: usize) -> u8 {
        let Level { holds, stage, .. } = self.level;
        let next = self.letter(at + 1);
        let is_label = holds == Holds::Statements && stage == Stage::Start && next == b':';
        match stage {
            _ if holds == Holds::Attributes => {}
            _ if is_label || matches!(self.previous(at), b'.' | b'g') => {
                self.level.stage = if stage == Stage::Start { Stage::NoDeclaration } else { stage };
            }
            Stage::Tag { is_enum, is_named: false } => self.level.stage = Stage::Tag { is_enum, is_named: true },
            Stage::Typed | Stage::Tag { .. } => self.declare(at),
            Stage::Start if holds == Holds::Enumerators => self.declare(at),
            Stage::Start | Stage::Specified if self.is_type(at) || self.is_misspelt_type(at) => {
                self.level.stage = Stage::Typed;
                return b'T';
            }
            Stage::Specified => self.declare(at),
            Stage::Start => self.level.stage = Stage::NoDeclaration,
            _ if self.is_type(at) => return b'T',
            _ => {}
        }
        b'x'
    }

    /// Whether only a type could stand here, so that the checker can say that the name is none.
    fn is_misspelt_type(&self, at: usize) -> bool {
        let must_declare = self.level.stage == Stage::Specified
            || matches!(self.level.holds, Holds::Externals | Holds::Members | Holds::Parameters);
        let is_undeclared = self.vocabulary.entry(self.tokens[at].text).meaning == Meaning::Undeclared;
        match self.letter(at + 1) {
            b'x' | b'Q' => must_declare || is_undeclared,
            b'*' => must_declare || is_undeclared && matches!(self.letter(at + 2), b')'),
            b')' | b',' => self.level.holds == Holds::Parameters,
            _ => false,
        }
    }

    fn declare(&mut self, at: usize) {
        self.level.stage = Stage::Named;
        if let Some(meaning) = self.level.declares {
            let symbol = self.tokens[at].text;
            self.undo_log.push((symbol, self.vocabulary.entry(symbol).meaning));
            self.vocabulary.set_meaning(symbol, meaning);
        }
    }

    fn leave_scope(&mut self, scope: usize) {
        for (symbol, meaning) in self.undo_log.drain(scope.min(self.undo_log.len())..).rev() {
            self.vocabulary.set_meaning(symbol, meaning);
        }
    }

    fn open(&mut self, holds: Holds) {
        self.outer_levels.push(self.level);
        self.level = Level::new(holds, self.undo_log.len());
    }

    fn open_parenthesis(&mut self, at: usize) {
        let nests = matches!(self.letter(at + 1), b'*' | b'(' | b'[' | b'x') && !self.is_type(at + 1);
        let holds = match (self.previous(at), self.level.stage) {
            (b'A', _) => Holds::AttributeList,
            (b'D', _) => Holds::Attributes,
            _ if self.level.holds == Holds::AttributeList => Holds::Attributes,
            (b'W' | b'L' | b'y', _) | (b'R', Stage::Named) => Holds::Expression,
            (b'f', _) => Holds::ForClauses,
            (_, Stage::Start | Stage::Initializer | Stage::NoDeclaration) => Holds::Expression,
            (_, Stage::Typed | Stage::Specified | Stage::Tag { .. }) if nests => Holds::Declarator,
            _ => Holds::Parameters,
        };
        let declares = self.level.declares;
        if matches!(holds, Holds::Declarator | Holds::Parameters) {
            self.level.stage = Stage::Named;
        }
        self.open(holds);
        if holds == Holds::Declarator {
            self.level = Level { stage: Stage::Typed, declares, ..self.level };
        }
    }

    fn open_brace(&mut self, at: usize) {
        let holds = match self.level.stage {
            Stage::Tag { is_enum, .. } => {
                self.level.stage = Stage::Typed;
                if is_enum { Holds::Enumerators } else { Holds::Members }
            }
            _ if self.previous(at) == b'"' => Holds::Externals,
            _ => Holds::Statements,
        };
        self.open(holds);
    }

    fn close(&mut self) {
        let Some(outer) = self.outer_levels.pop() else { return };
        let inner = std::mem::replace(&mut self.level, outer);
        match inner.holds {
            Holds::Parameters | Holds::ForClauses => _ = self.level.lingering_scope.get_or_insert(inner.scope),
            Holds::Statements | Holds::Expression => self.leave_scope(inner.scope),
            _ => {}
        }
        let ends_declaration = outer.is_braced() && outer.stage != Stage::Initializer;
        if matches!(inner.holds, Holds::Statements | Holds::Externals) && ends_declaration {
            self.restart();
        }
    }

    fn close_brace(&mut self) {
        while !self.level.is_braced() {
            self.close();
        }
        self.close();
    }

    /// Parentheses that are still open were left so by mistake.
    fn semicolon(&mut self) {
        while !self.level.is_braced() && self.level.holds != Holds::ForClauses {
            self.close();
        }
        self.restart();
    }

    fn comma(&mut self) {
        match (self.level.holds, self.level.stage) {
            (Holds::Parameters | Holds::Expression | Holds::Enumerators, _) => self.restart(),
            (_, Stage::Named | Stage::Initializer) => {
                self.end_lingering_scope();
                self.level.stage = Stage::Typed;
            }
            _ => {}
        }
    }

    fn restart(&mut self) {
        self.end_lingering_scope();
        self.level = Level::new(self.level.holds, self.level.scope);
    }

    fn end_lingering_scope(&mut self) {
        if let Some(scope) = self.level.lingering_scope.take() {
            self.leave_scope(scope);
        }
    }
}
