//! Definitions, references, renaming and symbols, across the files of a project.

use super::{ask_at, assert_mentions, play_in};
use crate::support::Scratch;
use serde_json::{Value, json};

const HEADER: &str = "#define GAIN 2\r
typedef struct { float mass; } Body;\r
/* 😀 */ float scale(Body body);\r
";
const MAIN: &str = "#include \"body.h\"
#define HEAVY(b) ((b).mass > GAIN)
static float twice(float x);
float shift(float x);
kernel void k(global float *out, float mass) {
    Body one = { .mass = mass };
    for (int i = 0; i < 2; i++) out[i] = twice(scale(one)) + shift(HEAVY(one));
#ifdef GAIN
    { float mass = 1; out[2] = mass; }
#else
    out[2] = scale(one);
#endif
}
static float twice(float x) { return 2 * x; }
";
const LIBRARY: &str = "#include \"body.h\"
float scale(Body body) { return GAIN * body.mass; }
float shift(float x) { return x + 1; }
float spare(void) { return 0; }
";
const UNRELATED: &str =
    "float shift(float x) { return x; }\nkernel void other(global float *mass) { *mass = shift(1); }\n";

fn project() -> Scratch {
    let recipe = "[project]\nfiles = ['other.cl']\nmodules.main = ['main.cl', 'library.cl']";
    let scratch = Scratch::new().with("aclspv.toml", recipe).with("body.h", HEADER).with("main.cl", MAIN);
    scratch.with("library.cl", LIBRARY).with("other.cl", UNRELATED)
}

/// The answers to `steps`, with `main.cl` open.
fn in_main(scratch: &Scratch, steps: &[Value]) -> Option<Vec<Value>> {
    Some(play_in(scratch, &[&[json!({"open": "main.cl"})], steps].concat())?.split_off(1))
}

/// `FILE:LINE:CHARACTER` of one location or of several.
fn spell(answer: &Value) -> String {
    if let Some(list) = answer.as_array() {
        return Vec::from_iter(list.iter().map(spell)).join(" ");
    }
    let (file, start) = (answer["uri"].as_str().unwrap_or("").rsplit('/').next().unwrap(), &answer["range"]["start"]);
    format!("{file}:{}:{}", start["line"], start["character"])
}

fn references(at: &str, with_declarations: bool) -> Value {
    let params = json!({"context": {"includeDeclaration": with_declarations}});
    json!({"request": "textDocument/references", "at": at, "params": params})
}

fn rename(at: &str, name: &str) -> Value {
    json!({"rename": name, "at": at})
}

#[test]
fn names_lead_to_their_places() {
    let (steps, wanted): (Vec<_>, Vec<_>) = [
        (ask_at("definition", "= tw^ice("), "main.cl:13:13"),
        (ask_at("declaration", "= tw^ice("), "main.cl:2:13"),
        (ask_at("definition", "(^scale(one))"), "library.cl:1:6"),
        (ask_at("declaration", "(^scale(one))"), "body.h:2:15"),
        (ask_at("definition", "+ shift^("), "library.cl:2:6"),
        (references("{ .^mass", true), "body.h:1:23 library.cl:1:44 main.cl:1:22 main.cl:5:18"),
        (references("float ^mass)", false), "main.cl:5:25"),
        (references("+ shift^(", true), "library.cl:2:6 main.cl:3:6 main.cl:6:61"),
        (references("> ^GAIN", false), "library.cl:1:32 main.cl:1:29 main.cl:7:7"),
        (ask_at("documentHighlight", "out[^i]"), ":6:13 :6:20 :6:27 :6:36"),
    ]
    .into_iter()
    .unzip();
    let Some(answers) = in_main(&project(), &steps) else { return };
    assert_eq!(Vec::from_iter(answers.iter().map(spell)), wanted);
}

#[test]
fn renaming_changes_every_use_and_nothing_else() {
    let scratch = project();
    let steps = [
        rename("{ .^mass", "weight"),
        rename("+ ^shift(", "move"),
        rename("> ^GAIN", "FACTOR"),
        rename("(^scale(one))", "größe"),
    ];
    // The editor keeps the files that a renaming has edited, and each run starts with none.
    for (step, files) in steps.into_iter().zip([3, 2, 3, 3]) {
        let Some(answers) = in_main(&scratch, std::slice::from_ref(&step)) else { return };
        assert_eq!(answers[0]["files"], files, "{answers:#?}");
        let warning = json!("'scale' was left as it is in code that is not compiled, at main.cl:11");
        assert_eq!(answers[0]["warning"], if step["rename"] == "größe" { warning } else { Value::Null });
    }
    let renamed = |text: &str| text.replace(".mass", ".weight").replace("shift", "move").replace("GAIN", "FACTOR");
    assert_eq!(scratch.read_text("main.cl"), renamed(MAIN).replacen("scale", "größe", 1));
    assert_eq!(scratch.read_text("library.cl"), renamed(LIBRARY).replace("scale", "größe"));
    assert_eq!(scratch.read_text("body.h"), renamed(HEADER).replace("mass", "weight").replace("scale", "größe"));
    assert_eq!(scratch.read_text("other.cl"), UNRELATED);
    scratch.aclspv("check").success();
}

#[test]
fn a_renaming_that_would_change_the_program_is_refused() {
    let steps = [
        rename("int ^i", "one"),
        rename("float ^mass = 1", "out"),
        rename("int ^i", "for"),
        rename("int ^i", "GAIN"),
        rename("+ ^shift(", "spare"),
        rename("> ^GAIN", "out"),
        rename("int ^i", "two words"),
        ask_at("prepareRename", "^kernel"),
    ];
    let Some(answers) = in_main(&project(), &steps) else { return };
    answers[..6].iter().for_each(|answer| assert_mentions(answer, &["would change what the program means"]));
    assert_mentions(&answers[6], &["is not a name in C"]);
    assert_mentions(&answers[7], &["no name here"]);
}

#[test]
fn a_name_that_a_macro_pastes_is_not_renamed() {
    let source = "#define GET(what) get_##what()\nint get_one(void) { return 1; }\nint f(void) { return GET(one); }\n";
    let Some(answers) = in_main(&Scratch::new().with("main.cl", source), &[rename("^get_one", "one")]) else { return };
    assert_mentions(&answers[0], &["a macro forms"]);
}

#[test]
fn symbols_are_what_is_declared_outside_functions() {
    let search = json!({"request": "workspace/symbol", "params": {"query": "S"}});
    let Some(answers) = in_main(&project(), &[ask_at("documentSymbol", "^kernel"), search]) else { return };
    let [outline, found] = [0, 1].map(|at| answers[at].as_array().unwrap());
    let names = |list: &[Value]| Vec::from_iter(list.iter().map(|symbol| symbol["name"].as_str().unwrap())).join(" ");
    assert_eq!([names(outline), names(found)], ["HEAVY shift k twice", "shift shift scale shift spare mass scale"]);
    assert_eq!(outline[2]["location"]["range"]["end"], json!({"line": 12, "character": 1}));
    assert_eq!(found[5]["containerName"], "Body");
}
