//! Cuts `library/` into definitions and sorts them by name, so that a compile finds one without reading the rest.
//! A record is a line of five fields between tabs: name, pragma, result, parameters and body.

use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=library");
    let mut records = Vec::new();
    collect(Path::new("library"), &mut records)?;
    // Among equal overloads the first wins, so those with a condition go first.
    records.sort_by_key(|[name, pragma, ..]| (name.clone(), !pragma.contains("when(")));

    let (mut text, mut starts) = (String::new(), Vec::new());
    for record in records {
        starts.push(text.len());
        text += &(record.join("\t") + "\n");
    }
    let code = format!("static RECORDS: &str = {text:?};\nstatic STARTS: &[u32] = &{starts:?};\n");
    fs::write(PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets it")).join("library.rs"), code)
}

fn collect(path: &Path, records: &mut Vec<[String; 5]>) -> Result<()> {
    if path.is_dir() {
        let mut entries = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| collect(entry, records))?;
    } else if path.extension().is_some_and(|extension| extension == "cl") {
        split(&fs::read_to_string(path)?, records);
    }
    Ok(())
}

fn split(source: &str, records: &mut Vec<[String; 5]>) {
    let (mut pragma, mut function) = ("", String::new());
    for line in source.lines().map(|line| line.split("//").next().unwrap_or(line).trim()) {
        if let Some(clauses) = line.strip_prefix("#pragma overload") {
            pragma = clauses.trim();
        } else if let Some((name, value)) = line.strip_prefix("#define ").and_then(|rest| rest.split_once(' ')) {
            records.push([name, pragma, "#define", "", value.trim()].map(String::from));
        } else {
            function = format!("{function} {line}");
            if line.ends_with([';', '}']) && function.matches('{').count() == function.matches('}').count() {
                let [name, result, parameters, body] = parts(&function).unwrap_or_else(|| panic!("bad: {function}"));
                records.push([name, pragma, result, parameters, body].map(|part| part.trim().into()));
                function.clear();
            }
        }
    }
    assert!(function.trim().is_empty(), "unfinished: {function}");
}

fn parts(function: &str) -> Option<[&str; 4]> {
    let (head, rest) = function.split_once('(')?;
    let (result, name) = head.split_at(head.rfind([' ', '*'])? + 1);
    let (parameters, body) = rest.split_once(')')?;
    Some([name, result, parameters, body])
}
