//! What the `cl` dialect keeps of the source, and that its text loses none of it.

use crate::support::Scratch;

const SOURCE: &str = "typedef float real;
    typedef enum { REST = -1, MOVING } State;
    typedef struct Body { real mass; real path[2][3]; State state; union { int i; global struct Body *next; }; } Body;
    kernel void k(global Body *p) {
        for (int step = 0; step < 2; step++) {
            { real mass = p[3].mass; p->path[1][step] = mass; }
            { State mass = REST; if (p->i) return; p->state = mass; break; }
        }
    }";

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no '{part}' in\n{text}"));
}

fn opt(folder: &Scratch, arguments: &str) -> String {
    folder.aclspv_opt(arguments).success()
}

#[test]
fn types_members_and_scopes_are_in_the_text() {
    let folder = Scratch::new().with("k.cl", SOURCE);
    let text = opt(&folder, "k.cl");
    assert_has(
        &text,
        &[
            r#"!Body_1 = distinct !cl.struct<"Body", 36, 4, [{name="mass" offset=0 type=!cl.typedef<"real", f32>}"#,
            r#"!cl.array<!cl.typedef<"real", f32>, 3>"#,
            r#"distinct !cl.enum<"", si32, [["REST", -1], ["MOVING", 0]]>"#,
            r#"{name="next" offset=0 type=!cl.pointer<!Body_1, "global">}"#,
            "3 stride=36 type=!Body_1",
            "index=0 offset=0 within=!Body_1",
            "stride=4 type=f32 within=!cl.array<f32, 3>",
        ],
    );
    assert_eq!(text.matches("scf.scope lexical").count(), 3, "{text}");

    let folder = folder.with("k.ir", &text);
    assert_eq!(opt(&folder, "k.ir"), text);
    assert_eq!(opt(&folder, "k.ir -p standard"), opt(&folder, "k.cl -p standard"));
}

#[test]
fn the_interpreters_stage_keeps_them_and_the_optimisers_does_not() {
    let folder = Scratch::new().with("k.cl", SOURCE);
    let kept = opt(&folder, "k.cl -p stage-cl-source");
    assert_has(&kept, &["scf.scope lexical", "index=0 offset=0 stride=1 within=!Body_1", "within=!cl.array<f32, 3>"]);
    let dropped = opt(&folder, "k.cl -p stage-cl");
    assert!(!dropped.contains("scf.scope") && !dropped.contains("within="), "{dropped}");
}

#[test]
fn a_long_chain_of_structs_is_no_deep_type() {
    let links = (1..1000).map(|index| format!("struct S{index} {{ struct S{} *next; }};", index - 1));
    let source = format!("{} kernel void k() {{ struct S999 s; }}", String::from_iter(links));
    let folder = Scratch::new().with("k.cl", source);
    let text = opt(&folder, "k.cl");
    assert_eq!(text.matches(" = distinct ").count(), 1000);
    assert_eq!(opt(&folder.with("k.ir", &text), "k.ir"), text);
}

#[test]
fn a_trace_takes_the_sign_from_the_type_and_not_from_its_name() {
    let source = "typedef uint count; struct unit { int x[2]; };
        kernel void k() {
            count large = -1;
            struct unit cell;
            cell.x[1] = -1;
        }";
    let trace = Scratch::new().with("k.cl", source).aclspv("run k.cl --global 1 --trace 0").success();
    assert_eq!((trace.matches("= 4294967295").count(), trace.contains("large = 4294967295")), (1, true), "{trace}");
}

#[test]
fn the_library_rounds_as_written_after_a_trip_through_text() {
    let source = "kernel void k(global float *x) { x[0] = erf(x[1]) * x[2] + x[3]; }";
    let folder = Scratch::new().with("k.cl", source);
    let exact = |input: &str| {
        let module = folder.aclspv(&format!("compile {input} -cl-fast-relaxed-math --emit spvasm")).success();
        module.matches("NoContraction").count()
    };
    for stage in ["cl", "ssa"] {
        folder.aclspv(&format!("compile k.cl -cl-fast-relaxed-math --stage {stage} -o k.ir")).success();
        assert_eq!(exact("k.ir"), exact("k.cl"), "at {stage}");
    }
    folder.aclspv("compile k.cl -o strict.ir").success();
    assert!(0 < exact("k.cl") && exact("k.cl") < exact("strict.ir"));
}
