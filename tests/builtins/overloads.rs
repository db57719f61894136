//! Which overload a call means, and what is said when none or several fit.

use aclspv::Compiler;

fn compile(statement: &str) -> aclspv::Result<aclspv::Module> {
    let parameters = "global int *p, constant float *table, char c, uint u, long l, float f, float4 v";
    Compiler::new().compile("test.cl", format!("kernel void k({parameters}) {{ {statement}; }}"))
}

fn assert_refused(call: &str, message: &str) {
    let error = compile(call).expect_err(call).to_string();
    assert!(error.contains(message), "{error}");
}

#[test]
fn the_best_overload_gives_the_result_its_size() {
    let sizes = [("abs(c)", 1), ("min(c, c)", 1), ("pow(f, 2)", 4), ("fmax(v, 0.0)", 16), ("step(f, v)", 16)];
    for (call, size) in sizes {
        let module = compile(&format!("_Static_assert(sizeof {call} == {size}, \"\")")).unwrap();
        assert!(module.warnings().is_empty(), "{call}");
    }
}

#[test]
fn an_ambiguous_call_narrows_nothing_and_warns() {
    for (call, taken) in [("clamp(l, 0, 9)", "clamp(long, long, long)"), ("fmax(f, 0.0)", "fmax(double, double)")] {
        let module = compile(&format!("*p = {call}")).unwrap();
        assert!(module.warnings()[0].message.ends_with(&format!("is ambiguous; it is taken as {taken}")));
    }
}

#[test]
fn a_call_that_fits_nothing_shows_the_prototypes() {
    assert_refused("sin(p)", "no overload of 'sin' takes (__global int *); there is T sin(T x), with T real");
    assert_refused("dot(v, v.xy)", "no overload of 'dot'");
    assert_refused("vstore4(v, 0, table)", "no overload of 'vstore4'");
    assert_refused("atomic_inc(&u)", "no overload of 'atomic_inc'");
    assert_refused("as_long(f)", "'as_long' takes one scalar or vector of 8 bytes, not (float)");
    assert_refused("printf(p)", "the first argument of 'printf' must be a string");
}

#[test]
fn helpers_and_templates_are_not_functions() {
    for name in ["exp_tail", "vloadn", "vload5", "convert_Dn", "convert_float_sat", "atomic_fetch_weak", "PI"] {
        assert_refused(&format!("{name}(f)"), "undeclared");
    }
}

#[test]
fn what_vulkan_lacks_is_refused_by_name() {
    assert_refused("read_pipe(0, p)", "'read_pipe' needs pipes");
    assert_refused("get_default_queue()", "'get_default_queue' needs device-side enqueue");
}

#[test]
fn the_users_names_do_not_reach_the_library() {
    let source = "#define x 1 +
        typedef int square;
        float sin_tail(float a) { return 0; }
        kernel void k(global float *p) { float rint = 1; *p = sin(*p) + rint; }";
    let plain = "kernel void k(global float *p) { *p = sin(*p) + 1; }";
    let words = |source| Compiler::new().compile("test.cl", source).unwrap().words().len();
    assert_eq!(words(source), words(plain));
}
