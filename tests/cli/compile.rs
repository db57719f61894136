//! `compile` on real files: streams, encodings, dependency files and diagnostics.

use crate::support::{Scratch, has_tool};
use crate::{SCALE, shell, with_kernel};
use serde_json::{Value, json};

#[test]
fn a_dash_is_a_standard_stream() {
    let scratch = with_kernel();
    shell(&scratch, r#""$0" compile k.cl && "$0" compile - < k.cl > piped.spv && "$0" compile k.cl -o /dev/null"#)
        .success();
    assert_eq!(scratch.read("piped.spv"), scratch.read("k.spv"));
    assert!(shell(&scratch, r#""$0" reflect - < k.spv"#).success().starts_with("kernel scale\n"));
}

/// With a BOM and CRLF in UTF-8 and in UTF-16, and in Latin-1.
fn as_people_save(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [windows.into(), utf16, text.chars().map(|letter| letter as u8).collect()]
}

#[test]
fn however_a_file_was_saved_the_module_is_the_same() {
    let source = format!("// Größe\n#define TWO \\\n  2\n\u{c}\n{}", SCALE.replace("gain;", "gain * TWO;"));
    let compile = |bytes: &[u8]| {
        let scratch = Scratch::new().with("k.cl", bytes);
        scratch.aclspv("compile k.cl -g").success();
        scratch.read("k.spv")
    };
    let plain = compile(source.as_bytes());
    assert!(as_people_save(&source).iter().all(|bytes| compile(bytes) == plain));
}

/// Each file must be read in full for its command to fail as stated.
#[test]
fn every_other_kind_of_text_may_be_saved_so_too() {
    let test = "[config]\n[test]\nkernel_name: scale\narg_in: 1 \\\n float 0\narg_out: 0 buffer float[1] 7\n";
    let (in_comment, with_source) = (format!("/*!\n{test}!*/\n{SCALE}"), format!("{test}[program source]\n{SCALE}"));
    let function = "func.func @f() {\nfunc.return\n}\n";
    let (pass_test, reproducer) = (format!("// CHECK: absent\n{function}"), format!("// RUN: gnv\n{function}"));
    for (name, content, command, message) in [
        ("f.txt", "// Größe\nfunc.func @f() {\n}\n", r#""$0" compile - < f.txt -o f.spv"#, "has an empty block"),
        ("aclspv.toml", "[project]\n# Größe\nfiles = ['a.cl']\n", r#""$0" build"#, "3:10: error: no file matches"),
        ("p.toml", "[profile.p]\nbase = 'host'\n", r#""$0" compile k.cl --target p.toml"#, "has no module"),
        ("r.rules", "\nr: (adi ?x 0) => ?x\n", r#""$0" compile k.cl --rules r.rules"#, "r.rules:2:"),
        ("t.cl", &in_comment, r#""$0" test t.cl"#, "expected 7.0"),
        ("t.program_test", &with_source, r#""$0" test t.program_test"#, "expected 7.0"),
        ("t.ir", &pass_test, r#""$0-opt" --test t.ir"#, "no match for 'absent'"),
        ("t.ir", &reproducer, r#""$0-opt" --run-reproducer t.ir"#, "unknown pass 'gnv'"),
    ] {
        for bytes in as_people_save(content) {
            let finished = shell(&with_kernel().with(name, &bytes), &format!("{command} 2>&1"));
            assert!(finished.status != 0 && finished.stdout.contains(message), "{bytes:?}: {finished:#?}");
        }
    }
}

#[test]
fn a_file_that_is_not_source_is_refused_with_the_cause() {
    let scratch =
        Scratch::new().with("a.cl", b"\x7fELF\0\0\x01").with("b.cl", b"\xff\xfe\0\0k\0\0\0").with("c.spv", SCALE);
    for (name, cause) in [
        ("a.cl", "not text"),
        ("b.cl", "UTF-32"),
        ("c.spv", "magic number"),
        (".", "directory"),
        ("d.cl", "No such file"),
    ] {
        scratch.aclspv(&format!("compile {name} -o out.spv")).assert_failure(1, cause);
    }
}

#[test]
fn make_reads_the_dependency_file() {
    let scratch = Scratch::new()
        .with("my kernels/größe.cl", format!("#include \"#1 $a:b.h\"\n#include <aclspv.h>\n{SCALE}"))
        .with("my kernels/#1 $a:b.h", "")
        .with("forced.h", "");
    scratch.aclspv("compile 'my kernels/größe.cl' -include forced.h -o k.spv -MD -MF k.d").success();
    assert_eq!(
        scratch.read_text("k.d"),
        "k.spv: my\\ kernels/größe.cl \\\n  forced.h \\\n  my\\ kernels/\\#1\\ $$a\\:b.h\n"
    );
    if has_tool("make") {
        let scratch = scratch.with("Makefile", "k.spv:\n\t@echo stale\ninclude k.d\n");
        assert_eq!(scratch.run("make", "-q").status, 0);
        assert_eq!(scratch.run("make", "-W 'my kernels/#1 $a:b.h'").success(), "stale\n");
    }
}

#[test]
fn the_dependency_rule_can_be_shaped() {
    let scratch = with_kernel().with("a.h", "");
    scratch.aclspv("compile k.cl -include a.h -MD -MP -MTall").success();
    assert_eq!(scratch.read_text("k.d"), "all: k.cl \\\n  a.h\na.h:\n");
}

#[test]
fn a_profile_in_a_file_is_a_dependency() {
    let scratch = with_kernel().with("p.toml", "[profile.p]\nbase = 'vulkan1.1'");
    scratch.aclspv("compile k.cl --target p.toml -MD").success();
    assert_eq!(scratch.read_text("k.d"), "k.spv: k.cl \\\n  p.toml\n");
}

#[test]
fn a_diagnostic_traces_its_macros_and_includes() {
    let scratch = Scratch::new()
        .with("k.cl", "#include \"a.h\"\n")
        .with("a.h", "#define ONE onr\nint f(int one) { return ONE; }\n");
    let finished = scratch.aclspv("check k.cl --message-format json");
    assert_eq!((finished.status, &*finished.stderr), (1, ""));
    let diagnostic: Value = serde_json::from_str(&finished.stdout).unwrap();
    let place = |file: &str, line: u32, column: u32, length: u32| json!({"file": file, "line": line, "column": column, "length": length});
    assert_eq!((&diagnostic["severity"], &diagnostic["location"]), (&json!("error"), &place("a.h", 2, 25, 3)));
    let notes = json!([
        {"message": "expanded from macro 'ONE'", "location": place("a.h", 1, 13, 3)},
        {"message": "included from here", "location": place("k.cl", 1, 2, 7)},
        {"message": "did you mean 'one'?", "location": null},
    ]);
    assert_eq!(diagnostic["notes"], notes);
}

#[test]
fn a_message_keeps_control_characters_and_long_lines_off_the_terminal() {
    let scratch = Scratch::new().with("k.cl", format!("/* {0} \x1b[2J */ @ /* {0} */", "x".repeat(5000)));
    let message = scratch.aclspv("check k.cl").stderr;
    assert!(
        message.starts_with("k.cl:1:5013: error:") && message.len() < 500 && !message.contains('\x1b'),
        "{message}"
    );
}

#[test]
fn entry_keeps_the_named_kernels() {
    let scratch = Scratch::new().with("k.cl", format!("{SCALE}kernel void other(void) {{}}"));
    let table = scratch.aclspv("reflect k.cl --entry other").success();
    assert!(table.contains("kernel other") && !table.contains("scale"), "{table}");
    scratch.aclspv("compile k.cl --entry scael").assert_failure(1, "did you mean 'scale'?");
}
