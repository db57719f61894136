//! Each file holds cases, split by `// -----`. A case must give exactly the messages that its lines ask for:
//! `// error@12: text`, `// warning@12: text` or `// note@12: text`, where 12 is the column, and `// help: text`.
//! `// flags: ..` sets options. `// twin: old => new` edits the case into one that must give no message at all.

use crate::{directives, file_tests, read};
use aclspv::internal::{Disk, Flags, Session, Source};
use aclspv::{Diagnostic, Severity};

file_tests!(run_file: syntax declarations expressions statements attributes graphics restrictions device_rules matrices);

/// A message by its line, its label such as `error@12`, and its text.
type Message = (u32, String, String);

fn run_file(name: &str) {
    let (mut first_line, mut faults) = (0, Vec::new());
    for case in read("diagnostics", name).split("// -----\n") {
        // Blank lines keep the numbers that the file has.
        let source = "\n".repeat(first_line) + case;
        faults.extend(mismatches(&source).into_iter().map(|fault| format!("{name}:{fault}")));
        first_line += case.lines().count() + 1;
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

fn mismatches(source: &str) -> Vec<String> {
    let (mut given, mut faults) = (messages(source), Vec::new());
    for (line, label, text) in wanted(source) {
        match given.iter().position(|message| (message.0, &message.1) == (line, &label) && message.2.contains(&text)) {
            Some(found) => _ = given.remove(found),
            None => faults.push(format!("{line}: missing {label}: {text}")),
        }
    }
    given.retain(|(_, label, _)| label.starts_with("error") || label.starts_with("warning"));
    let edits = directives(source, "twin").map(|edit| edit.split_once("=>").expect("old => new"));
    let twin = edits.fold(source.to_owned(), |twin, (old, new)| twin.replace(old.trim(), new.trim()));
    if twin != source {
        given.extend(messages(&twin).into_iter().map(|(line, label, text)| (line, label + " in the twin", text)));
    }
    faults.extend(given.iter().map(|(line, label, text)| format!("{line}: unexpected {label}: {text}")));
    faults
}

fn wanted(source: &str) -> Vec<Message> {
    let comments = (1..)
        .zip(source.lines())
        .flat_map(|(line, text)| text.split(" // ").skip(1).map(move |comment| (line, comment)));
    let messages = comments.filter_map(|(line, comment)| Some((line, comment.split_once(": ")?)));
    messages.map(|(line, (label, text))| (line, label.to_owned(), text.trim().to_owned())).collect()
}

fn messages(source: &str) -> Vec<Message> {
    let mut messages = Vec::new();
    for diagnostic in analyse(source, &directives(source, "flags").collect::<Vec<_>>().join(" ")) {
        let (line, column) = diagnostic.location.as_ref().map_or((0, 0), |place| (place.line, place.column));
        let severity = if diagnostic.severity == Severity::Error { "error" } else { "warning" };
        messages.push((line, format!("{severity}@{column}"), diagnostic.message));
        messages.extend(diagnostic.notes.into_iter().map(|note| match note.location {
            Some(place) => (place.line, format!("note@{}", place.column), note.message),
            None => (line, "help".to_owned(), note.message),
        }));
    }
    messages
}

pub fn analyse(source: &str, flags: &str) -> Vec<Diagnostic> {
    let mut session = Session::new(Flags::parse(flags).and_then(|flags| flags.options()).unwrap());
    match session.analyse(&Source::new("test.cl", source), &Disk) {
        Ok(()) => session.take_warnings(),
        Err(error) => error.diagnostics().to_vec(),
    }
}
