//! Another compiler's SPIR-V, through the optimiser.
//! Invariant: a valid module gives a valid one. Where that cannot be done, it comes back as it is, with a warning.

use crate::session::{Session, check_untrusted};
use crate::{Error, Result};
use aclspv_backend as backend;
use aclspv_common::options::OptLevel;
use aclspv_common::{Diagnostic, Loc};

impl Session {
    /// Optimises a valid binary if the options name a level or a pipeline. By default, a binary is left alone.
    pub(crate) fn optimize_binary(&mut self, words: Vec<u32>) -> Result<Vec<u32>> {
        let options = &self.options;
        if (!options.is_level_given || options.opt_level == OptLevel::O0) && options.pipelines.is_empty() {
            return Ok(words);
        } else if backend::has_record(&words) {
            return self.leave(words, "aclspv made it, and another round could undo its work-arounds for drivers");
        }
        let outcome = self.import(&words).and_then(|mut module| {
            self.run_passes(&mut module, "optimize-spirv")?;
            Ok(module)
        });
        let module = match outcome {
            Ok(module) => module,
            Err(Error { diagnostics }) => match diagnostics.last() {
                Some(last) if last.code == backend::UNRAISED => return self.leave(words, &last.message),
                _ => return Err(Error { diagnostics }),
            },
        };
        let written = self.timed("write", |session| backend::write(&session.cx, &module, &session.options));
        let checked = written.and_then(|new| check_untrusted(&new).map(|()| new));
        checked.or_else(|error| self.leave(words, &error.message))
    }

    fn leave(&mut self, words: Vec<u32>, why: &str) -> Result<Vec<u32>> {
        let warning = Diagnostic::warning("not-optimized", Loc::UNKNOWN, format!("the module is left as it is: {why}"));
        self.add(vec![warning]).map(|()| words)
    }
}
