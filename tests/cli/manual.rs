//! The examples in the manual's pages on the command line and on projects work as written.

use crate::support::{Scratch, has_tool};
use crate::{SCALE, example_project, shell};

const PROJECTS: &str = include_str!("../../docs/projects.md");

fn blocks(page: &str, language: &str) -> Vec<String> {
    page.split("```").filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n')).map(String::from).collect()
}

/// Runs the commands of a page, but for those that start with one of `except`.
fn run_commands(scratch: &Scratch, page: &str, except: &[&str]) {
    let script = blocks(page, "sh").concat();
    let commands = Vec::from_iter(script.lines().filter(|line| !except.iter().any(|start| line.starts_with(start))));
    assert!(!commands.is_empty());
    shell(scratch, &format!("set -e; aclspv() {{ \"$0\" \"$@\"; }}\n{}", commands.join("\n"))).success();
}

#[test]
fn the_commands_succeed() {
    let scratch = Scratch::new().with("blur.cl", SCALE).with("k.cl", SCALE);
    run_commands(&scratch, include_str!("../../docs/command-line.md"), &[]);
    run_commands(&scratch, include_str!("../../docs/from-clspv.md"), &["clspv "]);
    if has_tool("cc") {
        run_commands(&example_project(), PROJECTS, &["cd "]);
    }
}

#[test]
fn the_recipe_builds() {
    let scratch = Scratch::new().with("aclspv.toml", blocks(PROJECTS, "toml").concat());
    let scratch = scratch.with("kernels/a.cl", SCALE).with("solver/main.cl", SCALE).with("shared/matrix.c", "");
    scratch.aclspv("build --target phone").success();
    assert!(scratch.path("build/gpu/a.spv").is_file() && scratch.path("build/gpu/solver.json").is_file());
}

#[test]
fn the_diagnostic_is_the_real_one() {
    let scratch = Scratch::new().with("k.cl", "#include \"a.h\"\n");
    let scratch = scratch.with("a.h", "#define ONE onr\nint f(int one) { return ONE; }\n");
    assert_eq!(scratch.aclspv("check k.cl").stderr, blocks(include_str!("../../docs/command-line.md"), "text")[0]);
}

/// Whether `whole` has each line of `part`, in order. The numbers of values do not count, and `...` stands for anything.
#[track_caller]
fn assert_is_excerpt(part: &str, whole: &str) {
    let numbers = regex_lite::Regex::new(r"%\d+").unwrap();
    let mut lines = whole.lines().map(|line| numbers.replace_all(line.trim(), "%"));
    for wanted in part.lines().map(str::trim).filter(|&line| line != "...") {
        assert!(lines.any(|line| line == numbers.replace_all(wanted, "%")), "no '{wanted}' in its place in:\n{whole}");
    }
}

/// The text of every block of code on a page, in order.
fn all_blocks(page: &str) -> Vec<&str> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap().1).collect()
}

#[test]
fn the_walkthrough_shows_real_output() {
    let blocks = all_blocks(include_str!("../../docs/walkthrough.md"));
    let (scratch, (steps, rest)) = (Scratch::new().with("scale.cl", blocks[0]), blocks[1..].as_chunks());
    assert_eq!((steps.len(), rest.len()), (7, 0));
    for [commands, excerpt] in steps {
        let output = shell(&scratch, &format!("set -e; aclspv() {{ \"$0\" \"$@\" 2>&1; }}\n{commands}")).success();
        assert_is_excerpt(excerpt, &output);
    }
}

#[test]
fn the_page_on_adding_quotes_the_source() {
    let blocks = all_blocks(include_str!("../../docs/adding.md"));
    let quotes = Vec::from_iter(blocks.iter().filter_map(|block| block.strip_prefix("// ")?.split_once('\n')));
    assert_eq!(quotes.len(), 7);
    for (path, code) in quotes {
        assert_is_excerpt(code, &std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap());
    }
}

/// An example gives a diagnostic for each code that it has in a comment, and no other.
#[test]
fn the_examples_in_c_give_the_diagnostics_that_they_name() {
    let pages = [
        include_str!("../../docs/editors.md"),
        include_str!("../../docs/language.md"),
        include_str!("../../docs/lowering.md"),
        include_str!("../../docs/preprocessor.md"),
        include_str!("../../docs/reflection.md"),
        PROJECTS,
    ];
    let code_of = |line: &str| Some(line.strip_suffix(']')?.rsplit_once(" [")?.1.to_owned());
    for example in pages.iter().flat_map(|page| blocks(page, "c")) {
        let printed = Scratch::new().with("k.cl", &example).aclspv("check k.cl").stderr;
        let given = printed.lines().filter(|line| line.starts_with("k.cl:")).filter_map(code_of);
        assert_eq!(Vec::from_iter(given), Vec::from_iter(example.lines().filter_map(code_of)), "{example}{printed}");
    }
}

#[test]
fn the_parameters_are_bound_where_their_comments_say() {
    let example = &blocks(include_str!("../../docs/targets.md"), "c")[0];
    let table = Scratch::new().with("k.cl", example).aclspv("reflect k.cl").success();
    let places = ["storage buffer set 0, binding 0", "image set 0, binding 1", "uniform buffer set 0, binding 2"];
    let table = Vec::from_iter(table.split_whitespace()).join(" ");
    assert!(places.iter().chain(&["offset 0", "offset 4"]).all(|place| table.contains(place)), "{table}");
}

#[test]
fn the_example_rules_are_accepted() {
    let scratch = Scratch::new().with("my.rules", &blocks(include_str!("../../docs/rules.md"), "text")[0]);
    scratch.with("k.cl", SCALE).aclspv("compile k.cl --rules my.rules").success();
}

#[test]
fn every_link_leads_somewhere() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let link = regex_lite::Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap();
    let anchor_of = |heading: &str| {
        let kept = heading.chars().filter(|&letter| letter.is_alphanumeric() || " -_".contains(letter));
        String::from_iter(kept).trim().to_lowercase().replace(' ', "-")
    };
    let pages = root.join("docs").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut broken = Vec::new();
    for page in pages.filter(|path| path.extension() == Some("md".as_ref())).chain([root.join("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        for found in text.split("```").step_by(2).flat_map(|prose| link.captures_iter(prose)) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            let has_heading = |anchor: regex_lite::Match| {
                let text = std::fs::read_to_string(&target).unwrap();
                text.lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}

#[test]
fn the_examples_of_aclspv_opt_and_of_ir_text_work() {
    let (opt, ir) = (include_str!("../../docs/aclspv-opt.md"), include_str!("../../docs/ir.md"));
    let scratch = Scratch::new().with("k.cl", SCALE).with("case.ir", &blocks(opt, "mlir")[0]);
    let scratch = scratch.with("total.ir", &blocks(ir, "mlir")[0]);
    let script = blocks(opt, "sh").concat() + "aclspv-opt --test case.ir\naclspv-opt total.ir";
    shell(&scratch, &format!("set -e; PATH=${{0%/*}}:$PATH\n{script}")).success();
}
