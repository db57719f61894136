//! Completion and signature help, in code that is still being typed.

use super::{ask_at, assert_mentions, play_in};
use crate::support::Scratch;
use serde_json::{Value, json};

const SOURCE: &str = "#define TWICE(value, unused) (2 * (value))
typedef struct { float3 place; union { int id; float key; }; } Cell;
typedef struct { Cell first; int count; } Grid;
float weigh(global Cell *cell, float by) { float inner = by; return inner; }
kernel void k(global Cell *cells, Grid grid, int8 wide) {
    { int in_block; }
    for (int in_loop = 0; in_loop < 2; in_loop++) wide.s0++;
    int in_scope = 0;
    /* here */
    int in_future = 0;
}
";

/// Types each text into the kernel in turn, and asks where its `^` is.
fn answers(what: &str, texts: &[&str]) -> Option<Vec<Value>> {
    let mut steps = vec![json!({"open": "k.cl"})];
    for text in texts {
        let typed = format!("/* here */ {}", text.replace('^', ""));
        steps.push(json!({"replace": ["/* here */", typed]}));
        steps.push(ask_at(what, &format!("/* here */ {text}")));
        steps.push(json!({"replace": [typed, "/* here */"]}));
    }
    Some(play_in(&Scratch::new().with("k.cl", SOURCE), &steps)?.into_iter().skip(2).step_by(3).collect())
}

#[track_caller]
fn assert_completes(cases: &[(&str, &str)]) {
    let Some(answers) = answers("completion", &Vec::from_iter(cases.iter().map(|case| case.0))) else { return };
    for (&(text, wanted), answer) in cases.iter().zip(&answers) {
        let labels = answer.as_array().into_iter().flatten().map(|offer| offer["label"].as_str().unwrap());
        assert_eq!(Vec::from_iter(labels).join(" "), wanted, "for {text}");
    }
}

#[test]
fn members_follow_a_dot_or_an_arrow() {
    let cell = "place id key";
    assert_completes(&[
        ("cells->^", cell),
        ("grid.^", "first count"),
        ("cells[get_global_id(0)].pl^", cell),
        ("((global Grid *)cells)->first.^", cell),
        ("for (global Cell *at = cells; at->^", cell),
        ("float x = max(1.0f, grid.count ? grid.first.^)", cell),
        ("if (TWICE(cells->^, 0)) return;", cell),
        ("Grid other = { .first = { .^", cell),
        ("Grid other = (Grid){ .count = 1, .first.^ };", cell),
        ("int list[2] = { 1, cells->^", cell),
        ("grid.count.^", ""),
        ("// grid.^", ""),
        ("float one = 1.^", ""),
    ]);
}

#[test]
fn a_comparison_does_not_open_the_list() {
    let params = json!({"context": {"triggerKind": 2, "triggerCharacter": ">"}});
    let typed = |at: &str| json!({"request": "textDocument/completion", "at": at, "params": params});
    let scratch = Scratch::new().with("k.cl", SOURCE.replace("/* here */", "cells->id > 0;"));
    let steps = [json!({"open": "k.cl"}), typed("cells->^"), typed("id >^")];
    let Some(answers) = play_in(&scratch, &steps) else { return };
    assert_eq!((&answers[1][0]["label"], &answers[2]), (&json!("place"), &Value::Null));
}

#[test]
fn swizzles_fit_the_width() {
    assert_completes(&[
        ("cells->place.^", "x y z s0 s1 s2 xy xyz lo hi even odd"),
        ("wide.hi.lo.^", "x y s0 s1 xy lo hi even odd"),
        ("convert_float8(wide).^", "x y z w s0 s1 s2 s3 s4 s5 s6 s7 xy xyz xyzw lo hi even odd"),
    ]);
}

#[test]
fn only_names_in_scope_are_offered() {
    assert_completes(&[
        ("in_^", "in_scope"),
        ("inn^", ""),
        ("for (int in_turn = 0;;) in_^;", "in_scope in_turn"),
        ("wei^", "weigh"),
        ("TWI^", "TWICE"),
    ]);
}

#[test]
fn signatures_mark_the_argument() {
    let cases = [
        ("clamp(1.0f, (float2)(0, 1).x, ^", "clamp("),
        ("weigh(cells, fabs(1.0f) + (^", "weigh(__global struct Cell *cell, float by)"),
        ("TWICE(^)", "#define TWICE(value, unused)"),
        ("printf(\"%d, %d\", 1, ^", "printf("),
        ("vload4(0, ^", "vload4("),
        ("if (^", ""),
    ];
    let Some(answers) = answers("signatureHelp", &cases.map(|case| case.0)) else { return };
    for ((answer, (_, label)), parameter) in answers.iter().zip(cases).zip([2, 1, 0, 1, 1]) {
        assert_mentions(&answer["signatures"][0]["label"], &[label]);
        assert_eq!(answer["activeParameter"], parameter, "{answer:#}");
    }
    assert_eq!(answers[2]["signatures"][0]["parameters"], json!([{"label": [14, 19]}, {"label": [21, 27]}]));
    assert_eq!(answers[5], Value::Null);
}
