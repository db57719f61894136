//! The language: what it refuses and where, and what the programs that it accepts compute.

#[path = "../support/mod.rs"]
mod support;

mod diagnostics;
mod dialect;
mod linking;
mod parser;
mod programs;

/// The text of a file under this folder.
fn read(folder: &str, name: &str) -> String {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/language").join(folder).join(name);
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The text after `// key:` on each line that starts so.
fn directives<'a>(source: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    source.lines().filter_map(move |line| Some(line.strip_prefix("// ")?.strip_prefix(key)?.strip_prefix(':')?.trim()))
}

/// A test for each named file.
macro_rules! file_tests {
    ($run:ident: $($name:ident)*) => {$(
        #[test]
        fn $name() {
            $run(concat!(stringify!($name), ".cl"));
        }
    )*};
}
use file_tests;
