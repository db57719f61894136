//! Input past a limit is refused with its place, and input well inside it compiles.

use crate::repeat;
use crate::support::Scratch;
use aclspv::Compiler;

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{ int x = p[1]; {body} }}")
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

/// A kind of input, by its size.
type Shape = fn(usize) -> String;

const NESTED: [(&str, Shape); 11] = [
    // Each struct holds the one before it. The first has none before it, and points to itself.
    ("tags", |depth| {
        repeat(depth.min(300), |n| format!("struct S{n} {{ struct S{} {}m; }};", n.max(1) - 1, ["*", ""][n.min(1)]))
    }),
    ("parentheses", |depth| kernel(&format!("*p = {};", nest("(", "x", ")", depth)))),
    ("calls", |depth| kernel(&format!("*p = {};", nest("abs(", "x", ")", depth)))),
    ("unary operators", |depth| kernel(&format!("*p = {};", nest("- ", "x", "", depth)))),
    ("assignments", |depth| kernel(&format!("{};", nest("*p = ", "x", "", depth)))),
    ("blocks", |depth| kernel(&nest("{", "*p = x;", "}", depth))),
    ("ifs", |depth| kernel(&nest("if (p[x++]) ", "*p = x;", "", depth))),
    ("structs", |depth| format!("struct S {{ {} }};", nest("struct { ", "int x;", " } m;", depth))),
    ("arrays", |depth| kernel(&format!("int a{};", "[1]".repeat(depth)))),
    ("macro arguments", |depth| format!("#define f(x) x\n{}", kernel(&nest("f(", "*p = x;", ")", depth)))),
    ("conditions", |depth| format!("#if {}\n#endif", nest("(", "1", ")", depth))),
];

#[track_caller]
fn assert_refused(compiler: &Compiler, what: &str, source: &str) {
    let Err(error) = compiler.compile("k.cl", source) else { panic!("{what} compiled") };
    let first = &error.diagnostics()[0];
    assert!(first.code == "limit-exceeded" && first.location.is_some(), "{what}: {error}");
}

#[test]
fn nesting_has_a_limit() {
    for (what, shape) in NESTED {
        Compiler::new().compile("k.cl", shape(30)).unwrap_or_else(|error| panic!("{what}: {error}"));
        assert_refused(&Compiler::new(), what, &shape(20_000));
    }
}

#[test]
fn ir_text_has_limits() {
    for text in [
        format!("func.func @f() {{\n{}", "scf.scope {\n".repeat(20_000)),
        format!("builtin.module a={}", "[".repeat(20_000)),
        format!("builtin.module a={}", "!a.b<".repeat(20_000)),
        "builtin.module a=vector<129xi8>".into(),
    ] {
        let error = Compiler::new().compile("k.ir", text).unwrap_err();
        assert_eq!(error.diagnostics()[0].code, "limit-exceeded", "{error}");
    }
}

#[test]
fn growth_has_a_limit() {
    let text = format!("#define A \"{}\"\n#define B A A A A A A A A\nB B B B B B B B", "x".repeat(1 << 20));
    assert_refused(&Compiler::new(), "expanded text", &text);
    let doubling = (0..30).fold(Compiler::new().read_disk(false).header("30", ""), |compiler, level| {
        compiler.header(level.to_string(), format!("#include \"{}\"\n", level + 1).repeat(2))
    });
    assert_refused(&doubling, "includes", "#include \"0\"");
    assert_refused(&Compiler::new(), "a function", &kernel(&"{x++;}".repeat(200_001)));
}

#[test]
fn nothing_is_read_past_a_limit() {
    let error = Compiler::new().compile("k.cl", "typedef char huge[1ul << 40]; int later = undeclared;").unwrap_err();
    assert_eq!(Vec::from_iter(error.diagnostics().iter().map(|found| &*found.code)), ["limit-exceeded"]);
}

/// Each of these is short, and no one declaration in it is too large.
#[test]
fn what_few_tokens_can_ask_for_has_a_limit() {
    let doubled = |n| format!("typedef void (*F{})(F{n}, F{n});", n + 1);
    let overload = |n| format!("struct S{n}; __attribute__((overloadable)) void f(struct S{n} *);");
    for (what, source) in [
        ("case ranges", kernel(&"switch (x) { case 0 ... 16000:; }".repeat(70))),
        ("data", repeat(5, |n| format!("constant char a{n}[64 << 20] = {{[(64 << 20) - 1] = 1}};"))),
        ("function types", format!("typedef int F0; {}", repeat(60, doubled))),
        ("overloads", repeat(1025, overload)),
        ("a work-group", "kernel __attribute__((reqd_work_group_size(2, 2, 1u << 31))) void k() {}".into()),
        ("a name", format!("int {};", "n".repeat(1025))),
        ("an alignment", "typedef int wide __attribute__((aligned(1 << 17)));".into()),
    ] {
        assert_refused(&Compiler::new(), what, &source);
    }
}

#[test]
fn a_flood_of_one_warning_hides_no_other() {
    let source =
        format!("{}#pragma pack 1\n{}", "#warning\n".repeat(200), kernel(&("x == 1;".repeat(200) + "*p = x / 0;")));
    for code in ["ignored-pragma", "division-by-zero"] {
        let flags = format!("-Wno-warning-directive -Wno-unused-comparison -Werror={code}");
        let error = Scratch::new().with("k.cl", &*source).aclspv(&format!("compile k.cl -o k.spv {flags}"));
        assert!(error.stderr.lines().any(|line| line.contains("error:") && line.contains(code)), "{error:?}");
    }
}

#[test]
fn a_file_has_a_greatest_size() {
    for mebibytes in [16, 64] {
        let error = Compiler::new().compile("k.cl", vec![b' '; (mebibytes << 20) + 1]).unwrap_err();
        assert!(error.to_string().contains(&format!("the limit of {mebibytes} MiB")), "{error}");
    }
}

#[test]
fn a_flood_of_errors_is_cut_short() {
    let error = Compiler::new().compile("k.cl", kernel(&repeat(1000, |n| format!("y{n} = 1;\n")))).unwrap_err();
    let codes: Vec<_> = error.diagnostics().iter().map(|diagnostic| &*diagnostic.code).collect();
    assert_eq!(codes, [&["undeclared-identifier"; 100][..], &["too-many-diagnostics"]].concat());
}
