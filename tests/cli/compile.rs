//! `compile` on real files: streams, encodings, dependency files and diagnostics.

use crate::support::{Scratch, has_tool};
use crate::{SCALE, shell, text, with_kernel};
use serde_json::{Value, json};

#[test]
fn a_dash_is_a_standard_stream() {
    let scratch = with_kernel();
    shell(&scratch, r#""$0" compile k.cl && "$0" compile - < k.cl > piped.spv && "$0" compile k.cl -o /dev/null"#)
        .success();
    assert_eq!(scratch.read("piped.spv"), scratch.read("k.spv"));
    assert!(shell(&scratch, r#""$0" reflect - < k.spv"#).success().starts_with("kernel scale\n"));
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
    let windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
    assert!(compile(windows.as_bytes()) == plain);
    assert!(compile(&Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))) == plain);
    assert!(compile(&Vec::from_iter(source.chars().map(|letter| letter as u8))) == plain);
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
        text(&scratch, "k.d"),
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
    assert_eq!(text(&scratch, "k.d"), "all: k.cl \\\n  a.h\na.h:\n");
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
