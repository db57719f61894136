//! Pass tests: input with its pipeline and its expectations in comments. `// -----` separates the cases of a file.
//! Besides what a case states, the IR must verify after each pass, and the result must survive printing and parsing.

mod check;
mod expect;

use crate::flags::Flags;
use crate::session::Session;
use crate::source::{Source, find_files};
use crate::tools::{Directive, Dumps};
use crate::{Error, Result, Severity, output, terminal};
use aclspv_frontend::preprocess::Disk;
use aclspv_ir::{Module, text};
use std::path::PathBuf;

const SEPARATOR: &str = "// -----";

/// The line of the directive that does not hold, and why.
type Failure = (usize, String);

impl Directive<'_> {
    fn fails<T>(&self, why: impl ToString) -> Result<T, Failure> {
        Err((self.line, why.to_string()))
    }
}

/// Runs every case under `paths`, reports those that fail, and sums up.
pub fn run_all(paths: &[PathBuf], flags: &Flags) -> Result {
    let (mut cases, mut failed) = (0, 0);
    for path in find_files(paths, &["ir", "cl"])? {
        let source = Source::read(&path)?;
        for outcome in run_file(&source.name, &source.text()?, flags) {
            cases += 1;
            if let Err((line, why)) = outcome {
                failed += 1;
                output::print(&format!("FAIL {}:{line}: {why}\n\n", path.display()))?;
            }
        }
    }
    output::print(&format!("{} of {cases} cases passed\n", cases - failed))?;
    if failed == 0 && cases > 0 { Ok(()) } else { Err(Error::silent()) }
}

fn run_file(name: &str, text: &str, flags: &Flags) -> Vec<Result<(), Failure>> {
    let (mut first_line, mut pipeline) = (1, String::new());
    let run_case = |part: &str| {
        // Blank lines stand for the earlier cases, so that messages name the lines of the file.
        let text = "\n".repeat(first_line - 1) + part;
        let directives: Vec<_> = Directive::all(&text).collect();
        if let Some(run) = directives.iter().rfind(|directive| directive.name == "RUN") {
            pipeline = run.text.into();
        }
        let case = Case { source: Source::new(name, &*text), first_line, pipeline: &pipeline, directives };
        first_line += part.matches('\n').count();
        case.run(flags)
    };
    text.split(SEPARATOR).map(run_case).collect()
}

struct Case<'a> {
    source: Source,
    first_line: usize,
    /// A case without a `RUN` has that of the case before.
    pipeline: &'a str,
    directives: Vec<Directive<'a>>,
}

impl Case<'_> {
    fn named(&self, prefix: &str) -> Vec<Directive<'_>> {
        self.directives.iter().filter(|directive| directive.name.starts_with(prefix)).copied().collect()
    }

    fn run(&self, flags: &Flags) -> Result<(), Failure> {
        let is_known =
            |name: &str| matches!(name, "RUN" | "FLAGS" | "LAUNCH" | "EXPECT" | "ERROR") || name.starts_with("CHECK");
        if let Some(unknown) = self.directives.iter().find(|directive| !is_known(directive.name)) {
            return unknown.fails(format!("unknown directive '{}'", unknown.name));
        }
        let (checks, expectations, errors) = (self.named("CHECK"), self.named("EXPECT"), self.named("ERROR"));
        let states_a_result = !checks.is_empty() || !expectations.is_empty();
        let is_sound = if errors.is_empty() { states_a_result || self.launch().is_some() } else { !states_a_result };
        if !is_sound {
            return Err((
                self.first_line,
                "a case needs either ERROR lines, or some of CHECK, EXPECT and LAUNCH".into(),
            ));
        }
        let mut session = self.session(flags).map_err(|error| (self.first_line, error.to_string()))?;
        let (before, after) = match (self.transform(&mut session), errors.first()) {
            (Ok(modules), None) => modules,
            (Ok(_), Some(error)) => return error.fails("there was no error"),
            (Err(error), None) => return Err((self.first_line, error.to_string())),
            (Err(error), Some(_)) => return errors.iter().try_for_each(|wanted| find_error(wanted, &error)),
        };
        terminal::print(&session.take_warnings());
        let printed = text::print(&session.cx, &after);
        check::check(&checks, &printed)
            .and_then(|()| expectations.iter().try_for_each(|line| expect::check(line, &session, &before, &after)))
            .and_then(|()| survives_text(&mut session, &printed).map_err(|why| (self.first_line, why)))
            .map_err(|(line, why)| (line, format!("{why}\nThe passes gave:\n{printed}")))
    }

    fn launch(&self) -> Option<String> {
        self.named("LAUNCH").first().map(|directive| directive.text.into())
    }

    fn session(&self, flags: &Flags) -> Result<Session> {
        let own = self.named("FLAGS").iter().map(|directive| directive.text).collect::<Vec<_>>().join(" ");
        Ok(Session::new(flags.followed_by(&Flags::parse(&own)?).options()?))
    }

    /// The module before and after the passes.
    fn transform(&self, session: &mut Session) -> Result<(Module, Module)> {
        Dumps::verifying(self.launch()).watch(session, &Flags::default(), |session| {
            let before = session.load(std::slice::from_ref(&self.source), &Disk)?;
            let mut after = before.clone();
            session.run_passes(&mut after, self.pipeline).map(|()| (before, after))
        })
    }
}

fn find_error(wanted: &Directive, error: &Error) -> Result<(), Failure> {
    let is_found = error.diagnostics().iter().any(|found| {
        let is_here = found.location.as_ref().is_some_and(|place| place.line as usize == wanted.line);
        let mut messages = found.notes.iter().map(|note| &note.message).chain([&found.message]);
        let says_it = messages.any(|message| message.contains(wanted.text));
        found.severity == Severity::Error && says_it && (is_here || !wanted.is_trailing)
    });
    if is_found { Ok(()) } else { wanted.fails(format!("expected the error '{}', but got:\n{error}", wanted.text)) }
}

fn survives_text(session: &mut Session, printed: &str) -> Result<(), String> {
    let parsed = text::parse(&mut session.cx, "<printed>", printed);
    let parsed = session.check(parsed).map_err(|error| format!("the result does not parse: {error}"))?;
    let again = text::print(&session.cx, &parsed);
    if again == printed { Ok(()) } else { Err(format!("parsed and printed again, the result is:\n{again}")) }
}
