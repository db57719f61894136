//! No option of either command replaces or deletes an input.
#![cfg(unix)]

use crate::shell;
use crate::support::Scratch;

const FILES: [(&str, &str); 5] = [
    ("k.cl", "#include \"k.h\"\nkernel void k(global int *n) { *n += ONE; }\n"),
    ("k.h", "#define ONE 1\n"),
    ("mine.rules", ""),
    ("gpu.toml", "[profile.gpu]\nbase = \"vulkan1.1\"\n"),
    ("n.bin", "1234"),
];
const FLAGS: &str = "--rules mine.rules --target gpu.toml";
const LAUNCH: &str = "--global 1 --arg @n.bin";

fn folder() -> Scratch {
    FILES.iter().fold(Scratch::new(), |scratch, (name, content)| scratch.with(name, content))
}

#[track_caller]
fn assert_refused(scratch: &Scratch, command: &str) {
    let opt = shlex::try_quote(env!("CARGO_BIN_EXE_aclspv-opt")).unwrap();
    let command = command.replace("aclspv-opt", &opt).replace("aclspv ", "\"$0\" ");
    println!("{command}");
    shell(scratch, &command).assert_failure(2, "would replace an input");
    FILES.iter().for_each(|(name, content)| assert_eq!(scratch.read_text(name), *content));
}

#[test]
fn no_output_replaces_any_input() {
    let scratch = folder();
    let compile = format!("aclspv compile k.cl {FLAGS} --verify-by-running '{LAUNCH}'");
    let opt = format!("aclspv-opt k.cl {FLAGS} -p stage-cl --verify-by-running '{LAUNCH}'");
    for (input, _) in FILES {
        for option in ["--emit spv -o", "--reflect", "-MF", "--html", "--reproducer"] {
            assert_refused(&scratch, &format!("{compile} {option} {input}"));
        }
        for option in ["-o", "--html", "--reproducer"] {
            assert_refused(&scratch, &format!("{opt} {option} {input}"));
        }
        assert_refused(&scratch, &format!("aclspv run k.cl {FLAGS} {LAUNCH} --save 0={input}"));
    }
    assert_refused(&scratch, "aclspv-opt k.cl --list-passes -o k.cl");
    assert!(!scratch.path("k.spv").exists());
}

#[test]
fn an_input_is_known_under_any_name() {
    let scratch = folder().with("sub/other", "");
    shell(&scratch, "ln -s k.cl soft; ln k.cl hard; ln -s .. sub/up; ln -s k.h 000-input.ir").success();
    for output in ["soft", "hard", "sub/up/k.cl", "sub/../k.cl", "\"$PWD\"/k.cl", "/dev/fd/3 3>>k.cl"] {
        assert_refused(&scratch, &format!("aclspv compile k.cl -o {output}"));
    }
    assert_refused(&scratch, "aclspv compile soft -o k.cl");
    assert_refused(&scratch, "aclspv compile - -o k.cl < k.cl");
    assert_refused(&scratch, "aclspv compile k.cl --print-ir-dir .");
}

#[test]
fn a_header_that_a_failed_compile_never_reached_stays() {
    let scratch = folder().with("k.cl", "#include \"absent.h\"\n#include \"k.h\"");
    scratch.aclspv("compile k.cl --html k.h").assert_failure(1, "absent.h");
    assert_eq!(scratch.read_text("k.h"), "#define ONE 1\n");
}

#[test]
fn a_build_replaces_neither_its_recipe_nor_a_later_modules_header() {
    let recipe = "[project]\noutput = \".\"\nfiles = [\"k.cl\", \"later.cl\"]\n";
    // The first module is long finished when the second comes to its header.
    let later = "#define A\n#undef A\n".repeat(20_000) + "int f() { return\n#include \"k.json\"\n; }";
    let scratch = folder().with("aclspv.toml", recipe).with("later.cl", later);
    let scratch = scratch.with("k.json", "7");
    assert_refused(&scratch, "aclspv build -j 1");
    assert_eq!(scratch.read_text("k.json"), "7");

    shell(&scratch, "rm k.json; echo > later.cl; ln -s aclspv.toml k.spv").success();
    assert_refused(&scratch, "aclspv build");
    assert_eq!(scratch.read_text("aclspv.toml"), recipe);
}
