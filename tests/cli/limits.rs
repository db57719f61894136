//! Input past a limit is refused with its place, and input well inside it compiles.

use aclspv::Compiler;

fn kernel(body: &str) -> String {
    format!("kernel void k(global int *p) {{ int x = p[1]; {body} }}")
}

fn nest(open: &str, inner: &str, close: &str, depth: usize) -> String {
    format!("{}{inner}{}", open.repeat(depth), close.repeat(depth))
}

/// A kind of input, by its size.
type Shape = fn(usize) -> String;

const NESTED: [(&str, Shape); 10] = [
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
fn growth_has_a_limit() {
    let text = format!("#define A \"{}\"\n#define B A A A A A A A A\nB B B B B B B B", "x".repeat(1 << 20));
    assert_refused(&Compiler::new(), "expanded text", &text);
    let doubling = (0..30).fold(Compiler::new().read_disk(false).header("30", ""), |compiler, level| {
        compiler.header(level.to_string(), format!("#include \"{}\"\n", level + 1).repeat(2))
    });
    assert_refused(&doubling, "includes", "#include \"0\"");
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
    let error = Compiler::new().compile("k.cl", kernel(&"y = 1;\n".repeat(1000))).unwrap_err();
    assert!(error.diagnostics().len() <= 101, "{} diagnostics", error.diagnostics().len());
}
