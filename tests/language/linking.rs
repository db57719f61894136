//! Several files as one module, and the index of one file for editors.

use crate::support::Scratch;
use aclspv::internal::{Disk, Session, Source};
use aclspv_common::{Options, Sources};
use aclspv_frontend::Unit;

const MAIN: &str = "
    struct Pair { int a, b; };
    extern constant int table[];
    int sum(struct Pair pair);
    static int own(void) { return 100; }
    inline int shared(void) { return 1000; }
    kernel void k(global int *out) { *out = sum((struct Pair){table[0], table[1]}) + own() + shared(); }";

const HELPERS: &str = "
    struct Pair { int a, b; };
    constant int table[] = {1, 2};
    static int own(void) { return 10; }
    inline int shared(void) { return 1000; }
    int sum(struct Pair pair) { return pair.a + pair.b + own() + shared(); }";

fn link(helpers: &str) -> aclspv::Result<Vec<u32>> {
    Session::new(Options::default()).link(&[Source::new("main.cl", MAIN), Source::new("helpers.cl", helpers)], &Disk)
}

#[test]
fn files_share_external_names_and_keep_static_ones() {
    let bytes: Vec<u8> = link(HELPERS).unwrap().into_iter().flat_map(u32::to_le_bytes).collect();
    let printed = Scratch::new().with("k.spv", bytes).aclspv("run k.spv --kernel k --global 1 --arg zeros:1").success();
    assert!(printed.contains("2113"), "{printed}");
}

#[test]
fn faults_between_files_name_both() {
    let faults = [
        (HELPERS.replace("int sum(", "float sum("), "conflicting-types", "helpers.cl"),
        (format!("{HELPERS} kernel void k(void) {{}}"), "redefinition", "main.cl"),
        (HELPERS.replace("int sum(", "static int sum("), "undefined-symbol", "main.cl"),
        (HELPERS.replace("table", "other"), "undefined-symbol", "main.cl"),
    ];
    for (helpers, code, other_file) in faults {
        let error = link(&helpers).unwrap_err();
        let fault = &error.diagnostics()[0];
        assert_eq!((&*fault.code, &*fault.notes[0].location.as_ref().unwrap().file), (code, other_file), "{error}");
    }
}

#[test]
fn a_device_function_cannot_call_into_a_host_file() {
    let scratch = Scratch::new()
        .with(
            "io.h",
            "#pragma aclspv side(host)\nextern int errors;\nint log_line(const char *format, ...);\nint next(void);\n",
        )
        .with("k.cl", "#include \"io.h\"\nkernel void k(global int *p) { *p = next(); }\n")
        .with("twin.cl", "#include \"io.h\"\nkernel void k(global int *p) { *p = 1; }\n");
    let refused = scratch.aclspv("check k.cl");
    refused.assert_failure(1, "k.cl:2:37");
    refused.assert_failure(1, "cannot call 'next', which belongs to a host file");
    scratch.aclspv("check twin.cl").success();
}

#[test]
fn the_index_survives_errors() {
    let text = "typedef struct { char tag; float4 v; } Cell;\nkernel void k(global Cell *cells) {\n  int = ;\n  cells->v = 0;\n";
    let mut sources = Sources::default();
    let index =
        aclspv_frontend::index(&mut sources, Unit { name: "k.cl", bytes: text.as_bytes() }, &Options::default(), &Disk);
    let place = |loc| sources.position(loc).map(|position| (position.line, position.column)).unwrap();
    let at = |wanted| &index.entities[index.uses.iter().find(|found| place(found.loc) == wanted).unwrap().entity];
    assert_eq!(
        (place(at((4, 10)).definition), &*at((4, 10)).description),
        ((1, 35), "float4 v; // size 16, alignment 16, offset 16")
    );
    assert_eq!(at((4, 3)).parameter_of, Some(("k".to_owned(), 0)));
    assert!(
        at((2, 22)).description.starts_with("typedef struct Cell Cell; // size 32, alignment 16"),
        "{:?}",
        at((2, 22))
    );
}
