//! A TOML file whose faults are reported at their line, like those of a source file.

use crate::source::Source;
use crate::{Error, Result};
use aclspv_common::{Diagnostic, Loc, Sources};
use std::sync::Arc;
use toml::Spanned;

pub(crate) const CODE: &str = "invalid-recipe";

pub struct TomlFile {
    sources: Sources,
    start: Loc,
    text: Arc<str>,
}

impl TomlFile {
    pub fn new(source: &Source) -> Result<TomlFile> {
        let text: Arc<str> = source.text()?.into();
        let mut sources = Sources::default();
        let start = sources.add(&*source.name, text.clone(), Loc::UNKNOWN);
        Ok(TomlFile { sources, start, text })
    }

    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let loc = self.start.plus(error.span().map_or(0, |span| span.start));
            let fault = Diagnostic::error(CODE, loc, error.message().replace('`', "'"));
            // serde lists the known names after the unknown one, each in backquotes.
            let mut quoted = error.message().split('`').skip(1).step_by(2);
            let typed = quoted.next().filter(|_| error.message().starts_with("unknown"));
            self.fail(match typed {
                Some(typed) => fault.suggest(typed, quoted),
                None => fault,
            })
        })
    }

    pub fn fault<T>(&self, at: &Spanned<T>, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(CODE, self.start.plus(at.span().start), message)
    }

    pub fn fail(&self, fault: Diagnostic) -> Error {
        Error { diagnostics: vec![self.sources.report(&fault)] }
    }

    /// Gives a place in this file to an error that has none.
    pub fn blame<T>(&self, at: &Spanned<T>, mut error: Error) -> Error {
        for diagnostic in error.diagnostics.iter_mut().filter(|diagnostic| diagnostic.location.is_none()) {
            diagnostic.code = CODE.into();
            diagnostic.location = self.sources.location(self.start.plus(at.span().start));
        }
        error
    }
}
