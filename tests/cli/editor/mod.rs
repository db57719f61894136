//! `aclspv lsp`, through a real client: headless Neovim. Lines and characters count from 0 here, as in the protocol.

mod completion;
mod connection;
mod navigation;

use crate::example_project;
use crate::support::{Finished, Scratch, has_tool};
use serde_json::{Value, json};
use std::process::Command;

/// One answer for each step, or `None` with no Neovim.
fn play<const N: usize>(scratch: Scratch, steps: [Value; N]) -> Option<[Value; N]> {
    play_in(&scratch, &steps).map(|answers| answers.try_into().unwrap())
}

fn play_in(scratch: &Scratch, steps: &[Value]) -> Option<Vec<Value>> {
    has_tool("nvim").then(|| {
        std::fs::write(scratch.path("steps.json"), json!(steps).to_string()).unwrap();
        std::fs::write(scratch.path("neovim.lua"), include_str!("../neovim.lua")).unwrap();
        let mut neovim = Command::new("nvim");
        neovim
            .args(["--headless", "--clean", "-n", "-c", "luafile neovim.lua", "-c", "cquit"])
            .current_dir(scratch.path(""));
        neovim.env("ACLSPV", env!("CARGO_BIN_EXE_aclspv")).env("XDG_CACHE_HOME", scratch.path("cache"));
        let finished = Finished::of(neovim.env("XDG_STATE_HOME", scratch.path("state")));
        assert!(finished.status == 0, "{finished:#?}\n{}", scratch.read_text("answers.json"));
        serde_json::from_slice(&scratch.read("answers.json")).unwrap()
    })
}

fn ask(what: &str, line: u32, character: u32) -> Value {
    json!({"request": format!("textDocument/{what}"), "line": line, "character": character})
}

/// `at` is some text of the buffer, with `^` where the cursor is.
fn ask_at(what: &str, at: &str) -> Value {
    json!({"request": format!("textDocument/{what}"), "at": at})
}

#[track_caller]
fn assert_mentions(answer: &Value, parts: &[&str]) {
    assert!(parts.iter().all(|part| answer.to_string().contains(part)), "wanted {parts:?} in {answer:#}");
}

#[test]
fn a_string_typed_into_the_shared_file_is_one_device_error() {
    let steps = [
        json!({"open": "src/collatz.c"}),
        json!({"replace": ["steps = 0;", "steps = /* 😀 */ \"start\"[0];"]}),
        json!({"replace": ["\"start\"[0]", "0"]}),
    ];
    let Some([before, typed, after]) = play(example_project(), steps) else { return };
    assert_eq!([before, after], [json!([]), json!([])]);
    assert_eq!(
        (typed.as_array().unwrap().len(), &typed[0]["line"], &typed[0]["byte"]),
        (1, &json!(6), &json!(27)),
        "{typed:#}"
    );
    assert_mentions(&typed, &["[device] "]);
}

const KERNEL: &str = r#"#include "my types.h"
kernel void step(global Particle *all, float dt) {
    Particle one = all[get_global_id(0)];
    all[0].mass = one.mass * dt * DRAG * M_PI_F;
}
"#;

fn with_particles() -> Scratch {
    let header = "#define DRAG 0.5f\ntypedef struct { float3 place; float mass; } Particle;\n";
    Scratch::new().with("größe 1/k.cl", KERNEL).with("größe 1/my types.h", header)
}

#[test]
fn hover_and_definition() {
    let steps = [
        json!({"open": "größe 1/k.cl"}),
        ask("hover", 2, 14),
        ask("hover", 3, 23),
        ask("hover", 3, 5),
        ask("hover", 3, 35),
        ask("hover", 3, 43),
        ask("definition", 3, 19),
        ask("definition", 2, 6),
        ask("definition", 0, 12),
        ask("hover", 90, 0),
    ];
    let Some([opened, variable, member, parameter, own_macro, predefined, local, in_header, include, nothing]) =
        play(with_particles(), steps)
    else {
        return;
    };
    assert_eq!([opened, nothing], [json!([]), Value::Null]);
    assert_mentions(&variable, &["one", "32"]);
    assert_mentions(&member, &["float", "offset 16"]);
    assert_mentions(&parameter, &["storage buffer", "set 0, binding 0"]);
    assert_mentions(&own_macro, &["#define DRAG 0.5f"]);
    assert_mentions(&predefined, &["3.14159"]);
    assert_eq!(local["range"], json!({"start": {"line": 2, "character": 13}, "end": {"line": 2, "character": 16}}));
    assert_eq!(in_header["range"]["start"], json!({"line": 1, "character": 45}));
    assert_mentions(&json!([in_header["uri"]]), &["/gr%C3%B6%C3%9Fe%201/my%20types.h"]);
    assert_eq!(include["uri"], in_header["uri"]);
}

#[test]
fn half_written_code_still_gets_answers() {
    let steps = [
        json!({"open": "größe 1/k.cl"}),
        json!({"replace": ["* DRAG * M_PI_F;\n}", "* (get_loc \"unclosed"]}),
        ask("completion", 3, 42),
        ask("hover", 3, 30),
    ];
    let Some([_, broken, completions, hover]) = play(with_particles(), steps) else { return };
    assert_eq!(broken[0]["line"], 3);
    assert_mentions(&completions, &["get_local_id", "get_local_size"]);
    assert_mentions(&hover, &["float", "push constant"]);
}

#[test]
fn an_unsaved_header_counts_and_its_fault_shows_at_the_include() {
    let steps = [
        json!({"open": "größe 1/my types.h"}),
        json!({"replace": ["float mass", "flaot mass"]}),
        json!({"open": "größe 1/k.cl"}),
    ];
    let Some([_, header, kernel]) = play(with_particles(), steps) else { return };
    assert_eq!(header[0]["line"], 1);
    assert!(
        kernel
            .as_array()
            .unwrap()
            .iter()
            .any(|shown| shown["line"] == 0 && shown.to_string().contains("my types.h:2:32")),
        "{kernel:#}"
    );
}

#[test]
fn hovers_come_from_the_host_side() {
    let source = "#pragma aclspv side(host_and_device)\nstruct Link { size_t next; };\nvoid f(struct Link link) {}\n";
    let steps = [json!({"open": "shared.c"}), ask("hover", 2, 20)];
    let Some([_, hover]) = play(Scratch::new().with("shared.c", source), steps) else { return };
    assert_mentions(&hover, &["size 8"]);
}

#[test]
fn the_recipe_is_checked_as_it_is_typed() {
    let steps = [json!({"open": "aclspv.toml"}), json!({"replace": ["\"webgpu\"", "\"webgl\""]})];
    let Some([before, typed]) = play(example_project(), steps) else { return };
    assert_eq!((before, &typed[0]["line"]), (json!([]), &json!(10)));
    assert_mentions(&typed, &["unknown target 'webgl'"]);
}

#[test]
fn line_directives_do_not_move_diagnostics() {
    let source = "#line 500 \"model.py\"\nkernel void k(global int *x) {\n#line 7\n    *x = missing;\n}\n";
    let Some([shown]) = play(Scratch::new().with("k.cl", source), [json!({"open": "k.cl"})]) else { return };
    assert_eq!(shown, json!([{"line": 3, "byte": 9, "message": "'missing' is not declared"}]));
}
