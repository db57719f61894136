//! The parser on hostile input. A grammar that tried something recursive twice would never finish these.

use crate::diagnostics::analyse;
use crate::read;

/// Pieces that open something recursive, and so can be pumped.
const OPENERS: [&str; 26] = [
    "(",
    "(int)",
    "(int[",
    "f(",
    "x[",
    "sizeof ",
    "sizeof(",
    "sizeof(int[",
    "{",
    "({",
    "if (x) ",
    "if (x) ; else ",
    "for (;;",
    "do ",
    "x ? ",
    "x: ",
    "case ",
    "(int){",
    "[0] = ",
    "struct { ",
    "enum { e = ",
    "int (*",
    "void g(",
    "typeof(",
    "__attribute__((a(",
    "_Generic(x, int: ",
];

#[test]
fn every_pair_of_unclosed_constructs_is_refused_at_once() {
    for (first, second) in OPENERS.iter().flat_map(|first| OPENERS.map(|second| (first, second))) {
        let source = format!("void f(int x) {{ {} ] }}", format!("{first}{second}").repeat(24));
        assert!(!analyse(&source, "").is_empty(), "{source}");
    }
}

#[test]
fn a_program_that_lacks_any_one_token_brings_no_panic() {
    let program = "#define CHECK(...) if (!(__VA_ARGS__)) return 1\n".to_owned() + &read("programs", "names.cl");
    let cuts =
        program.match_indices(['(', ')', '{', '}', '[', ']', ';', ',', '=', '*']).map(|(at, _)| at).skip(8).step_by(3);
    let refused = cuts
        .map(|at| analyse(&format!("{} {}", &program[..at], &program[at + 1..]), ""))
        .filter(|faults| !faults.is_empty());
    assert!(refused.count() > 20);
}

#[test]
fn a_deduced_type_checks_its_initializer_once() {
    let source = format!("int f(void) {{ return {}1{}; }}", "({ __auto_type x = ".repeat(60), "; x; })".repeat(60));
    assert_eq!(analyse(&source, ""), []);
}

#[test]
fn long_lists_cost_no_depth() {
    let arms: String = (0..2000).map(|n| format!("if (x == {n}) x++; else ")).collect();
    let labels: String = (0..2000).map(|n| format!("case {n}: ")).collect();
    let source = format!("int f(int x) {{ {arms}; switch (x) {{ {labels}; }} return x{}; }}", " + x".repeat(8000));
    assert_eq!(analyse(&source, ""), []);
}

#[test]
fn an_unclosed_block_names_its_brace_and_is_still_checked() {
    let faults = analyse("void f(void) {\n  missing = 1;\n", "");
    let codes: Vec<_> = faults.iter().map(|fault| &*fault.code).collect();
    assert_eq!(codes, ["syntax", "undeclared-identifier"]);
    assert_eq!(faults[0].notes[0].location.as_ref().map(|place| (place.line, place.column)), Some((1, 14)));
}

#[test]
fn the_depth_of_an_expression_is_limited_and_not_its_length() {
    let codes = |sum: String| {
        Vec::from_iter(analyse(&format!("int f(int x) {{ return {sum}; }}"), "").into_iter().map(|fault| fault.code))
    };
    assert!(codes("x * x + ".repeat(16_383) + "x").is_empty());
    assert_eq!(codes("x * x + ".repeat(16_384) + "x"), ["limit-exceeded"]);
    assert_eq!(codes(format!("(x{0}){0}", " + x".repeat(8_193))), ["limit-exceeded"]);
}

#[test]
fn a_function_has_a_greatest_number_of_tokens() {
    let faults = analyse(&format!("void f(void) {{ {} }}", ";".repeat(1_000_001)), "");
    assert_eq!(Vec::from_iter(faults.iter().map(|fault| &*fault.code)), ["limit-exceeded"]);
}

#[test]
fn statement_expressions_share_the_limit_on_depth() {
    let chain = " + x".repeat(9_000);
    let faults = analyse(&format!("int f(int x) {{ return ({{ x{chain}; }}){chain}; }}"), "");
    assert_eq!(Vec::from_iter(faults.iter().map(|fault| &*fault.code)), ["limit-exceeded"]);
}
