//! What keeps the project's shape and its generated pages true.

use crate::support::{Finished, Scratch};
use std::fs::read_to_string;
use std::process::Command;

/// Each layer may depend only on those before it.
const LAYERS: [&[&str]; 8] = [
    &["aclspv-common"],
    &["aclspv-device", "aclspv-ir"],
    &["aclspv-dialects"],
    &["aclspv-analysis"],
    &["aclspv-plugin"],
    &["aclspv-backend", "aclspv-frontend", "aclspv-interp", "aclspv-passes", "aclspv-runtime"],
    &["aclspv-driver"],
    &["aclspv"],
];

#[test]
fn crates_depend_only_on_lower_layers() {
    let metadata = Finished::of(Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]));
    let metadata: serde_json::Value = serde_json::from_str(&metadata.success()).unwrap();
    let layer = |package: &serde_json::Value| {
        LAYERS.iter().position(|names| names.contains(&package["name"].as_str().unwrap())).unwrap_or(LAYERS.len())
    };
    for package in metadata["packages"].as_array().unwrap() {
        let is_inner = |dependency: &&serde_json::Value| dependency["path"].is_string() && dependency["kind"] != "dev";
        for dependency in package["dependencies"].as_array().unwrap().iter().filter(is_inner) {
            assert!(layer(dependency) < layer(package), "{} depends on {}", package["name"], dependency["name"]);
        }
    }
}

/// The modules of `src`. Each may use only those of the layers before it.
const MODULES: [&[&str]; 6] = [
    &["run", "terminal"],
    &["launch", "libraries"],
    &["command", "project", "tools"],
    &["lsp"],
    &["cli", "opt"],
    &["plugin"],
];

#[test]
fn the_modules_of_the_commands_form_no_cycle() {
    let layer = |name: &str| MODULES.iter().position(|names| names.contains(&name));
    let uses = regex_lite::Regex::new(r"\bcrate::(\w+|\{[^}]*\})").unwrap();
    for path in glob::glob("src/**/*.rs").unwrap().map(Result::unwrap) {
        let module = path.iter().nth(1).unwrap().to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main", "glibc", "bin"].contains(&module) {
            continue;
        }
        let (own, text) = (layer(module).expect("a module with a layer"), read_to_string(&path).unwrap());
        for used in
            uses.captures_iter(&text).flat_map(|found| found.get(1).unwrap().as_str().split(['{', ',', ' ', '}']))
        {
            assert!(used == module || layer(used).is_none_or(|other| other < own), "{path:?} uses {used}");
        }
    }
}

#[test]
fn the_bindings_carry_nothing_of_the_commands() {
    for package in ["aclspv-c", "aclspv-opencl", "aclspv-python"] {
        let tree = ["tree", "--locked", "--edges=normal", "--prefix=none", "--package", package];
        let tree = Finished::of(Command::new(env!("CARGO")).args(tree)).success();
        let carried: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
        assert!(carried.contains(&"aclspv-driver"));
        assert!(["aclspv", "clap", "lsp-server", "png"].iter().all(|name| !carried.contains(name)), "{tree}");
    }
}

#[test]
fn the_reference_is_current() {
    let is_current = Scratch::new().opt("--print-reference").success() == read_to_string("docs/reference.md").unwrap();
    assert!(is_current, "renew it: cargo run --bin aclspv-opt -- --print-reference -o docs/reference.md");
}

#[test]
fn every_pass_has_a_file_test() {
    let mut session = aclspv::internal::Session::new(Default::default());
    let (mut paths, mut untested) = (vec![std::path::PathBuf::from("tests/passes")], session.registry().passes);
    while let Some(path) = paths.pop() {
        paths.extend(path.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()));
        for line in read_to_string(&path).unwrap_or_default().lines().filter_map(|line| line.strip_prefix("// RUN:")) {
            let steps = session.pipeline(line).unwrap().steps;
            untested.retain(|pass| !(line.contains(pass.name) && steps.iter().any(|step| step.def.name == pass.name)));
        }
    }
    assert_eq!(untested.iter().map(|pass| pass.name).collect::<Vec<_>>(), [""; 0]);
}

/// Each line of the compiler's own code that `pattern` matches, with its place. Tests may spell things out.
fn lines_matching(pattern: &str, crates: &[&str]) -> Vec<String> {
    let (pattern, mut found) = (regex_lite::Regex::new(pattern).unwrap(), Vec::new());
    for path in crates.iter().flat_map(|folder| glob::glob(&format!("{folder}/**/*.rs")).unwrap()).map(Result::unwrap) {
        let text = read_to_string(&path).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines().zip(1..);
        let matching = code.filter(|(line, _)| !line.trim_start().starts_with("//") && pattern.is_match(line));
        found.extend(matching.map(|(line, number)| format!("{}:{number}: {}", path.display(), line.trim())));
    }
    found
}

const USERS_OF_THE_IR: [&str; 7] =
    ["analysis/src", "backend/src", "driver/src", "frontend/src", "interp/src", "passes/src", "src"];

#[test]
fn every_attribute_key_is_declared() {
    let reads = r#"(attrs|decorations)(_mut)?(\([\w.&]*\))?\.(has|get|int|str|ty|list|symbol|set|remove|with)\(""#;
    let pattern = format!(r#"{reads}|Attrs::of\("|\.with\(""#);
    assert_eq!(lines_matching(&pattern, &[&USERS_OF_THE_IR[..], &["dialects/src"]].concat()), [""; 0]);
}

#[test]
fn only_a_dialect_knows_the_places_of_its_operands() {
    assert_eq!(lines_matching(r"\.operand\(\w+, \d\)", &USERS_OF_THE_IR), [""; 0]);
}

#[test]
fn nothing_asks_for_a_dialect_by_its_spelling() {
    assert_eq!(lines_matching(r#"\.dialect( [=!]= "|, )"#, &USERS_OF_THE_IR), [""; 0]);
}

/// The members of the IR's types that `#[doc(hidden)]` keeps from plug-ins, each as a pattern for its uses.
fn hidden_members() -> Vec<String> {
    let hidden =
        regex_lite::Regex::new(r"#\[doc\(hidden\)\]\s*(?:#\[.*\]\s*)*pub (?:const )?(fn )?(\w+)[(:<]").unwrap();
    let public = regex_lite::Regex::new(r"pub (?:const )?(fn )?(\w+)[(:<]").unwrap();
    let paths = ["ir", "dialects", "analysis"].map(|folder| glob::glob(&format!("{folder}/src/**/*.rs")).unwrap());
    let text: String = paths.into_iter().flatten().map(|path| read_to_string(path.unwrap()).unwrap()).collect();
    let members = |pattern: &regex_lite::Regex| -> Vec<(bool, String)> {
        pattern.captures_iter(&text).map(|found| (found.get(1).is_some(), found[2].to_owned())).collect()
    };
    // A name that some type also has in the open cannot be told apart by its text.
    let (hidden, all) = (members(&hidden), members(&public));
    let count = |list: &[(bool, String)], member: &(bool, String)| list.iter().filter(|&other| other == member).count();
    let only_hidden = hidden.iter().filter(|member| count(&hidden, member) == count(&all, member));
    let is_own =
        |name| !lines_matching(&format!(r"^ *(pub )?{name}: .*,$|fn {name}\("), &["passes/src/optimize"]).is_empty();
    let only_hidden = only_hidden.filter(|member| !is_own(&member.1));
    let uses = |(is_function, name): &(bool, String)| match is_function {
        true => format!(r"(\.|[A-Z]\w*::){name}\("),
        false => format!(r"(\.{name}([^(\w]|$))|[A-Z]\w*::{name}\b"),
    };
    only_hidden.map(uses).collect()
}

#[test]
fn the_optimiser_uses_only_what_a_plugin_can() {
    let hidden = hidden_members();
    assert!(hidden.iter().any(|pattern| pattern.contains(".items(")) && hidden.len() > 20, "{hidden:?}");
    let other_crates = r"aclspv_(common|ir|dialects|analysis)|crate::[^d]|super::super|(PassDef|Proposal)::new";
    let mut found = lines_matching(&format!("{other_crates}|{}", hidden.join("|")), &["passes/src/optimize"]);
    found.retain(|line| !line.contains("/tests.rs:"));
    assert_eq!(found, [""; 0]);
}
