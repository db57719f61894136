//! A module stays in proportion to its source, and what keeps it so changes no result.

use crate::repeat;
use crate::support::{assert_maps, compiler, on_every_backend};
use aclspv::Module;
use aclspv::run::Launch;

fn compile(flags: &str, source: &str) -> Module {
    compiler(flags).compile("k.cl", source).unwrap_or_else(|error| panic!("{error}"))
}

fn size(flags: &str, source: &str) -> usize {
    compile(flags, source).words().len()
}

const STEPS: usize = 100;

/// A large function that reads through `p`, and the same in Rust.
fn walk(pointer: &str) -> String {
    let steps = "h = p[h & 3] + (h >> 3) * 0x9e3779b1u;\n".repeat(STEPS);
    format!("__attribute__((noinline)) uint walk({pointer}p, uint h) {{\n{steps}return h;\n}}\n")
}

fn walked(table: [u32; 4], start: u32) -> u32 {
    (0..STEPS).fold(start, |h, _| table[h as usize & 3].wrapping_add((h >> 3).wrapping_mul(0x9e37_79b1)))
}

#[test]
fn kernels_share_one_copy_of_a_function() {
    let image = "__attribute__((noinline)) uint walk(read_only image2d_t p, uint h) {".to_owned()
        + &"h += read_imageui(p, (int2)(h & 7, h >> 29)).x;".repeat(STEPS)
        + "return h; }";
    for (function, parameter, start) in [
        (walk("global const uint *"), "global const uint *p", ""),
        (walk("constant uint *"), "constant uint *p", ""),
        (walk("local uint *"), "uint n", "local uint p[4]; p[get_local_id(0)] = n; barrier(CLK_LOCAL_MEM_FENCE);"),
        (walk("uint *"), "uint n", "uint p[4] = {n, 1, 2, 3};"),
        (image, "read_only image2d_t p", ""),
    ] {
        let kernel = |n| format!("kernel void k{n}({parameter}, global uint *o) {{ {start} *o = walk(p, *o + {n}); }}");
        let source = function + &repeat(12, kernel);
        for level in ["-O2", "-O0"] {
            let [all, one] = ["", "--entry k0"].map(|entry| size(&format!("{level} {entry}"), &source));
            assert!(all < 4 * one, "{parameter}, {start} at {level}: {all} words against {one}");
        }
    }
}

#[test]
fn kernels_share_a_function_that_reads_its_buffers_from_memory() {
    let function = walk("global uint **").replace("p[h & 3]", "p[h & 1][h & 2]");
    let kernel = |n| {
        format!(
            "kernel void k{n}(global uint *a, global uint *b) {{ global uint *p[] = {{a, b}}; *a = walk(p, {n}); }}"
        )
    };
    let source = function + &repeat(8, kernel);
    assert!(size("", &source) < 2 * size("--entry k0", &source));
}

#[test]
fn a_shared_buffer_is_read_only_for_the_kernels_that_only_read_it() {
    let source = walk("global uint *")
        + "kernel void reads(global uint *p, global uint *o) { *o = walk(p, 1); }
           kernel void reads_then_writes(global uint *p, global uint *o) { *o = 9; o[1] = walk(p, 2); }
           kernel void writes(global uint *p, global uint *o) { p[0] = 5; *o = walk(p, 3); }";
    let module = compile("", &source);
    assert_eq!(Vec::from_iter(module.reflection().kernels.iter().map(|k| k.args[0].read_only)), [true, true, false]);
    // `reads` alone could take its input through a read-only cache. Its twin cannot, since `o` may be `p`.
    assert!(!aclspv_backend::disassemble(module.words()).unwrap().contains("NonWritable"));
    on_every_backend("", &source, |program| {
        for (name, expected) in [
            ("reads", [walked([1, 2, 3, 4], 1), 0]),
            ("reads_then_writes", [9, walked([1, 2, 3, 4], 2)]),
            ("writes", [walked([5, 2, 3, 4], 3), 0]),
        ] {
            let (mut table, mut out) = ([1_u32, 2, 3, 4], [0_u32; 2]);
            program.run(Launch::new(name, [1]).buffer(&mut table).buffer(&mut out)).unwrap();
            assert_eq!(out, expected, "{name}");
        }
    });
}

/// The caller's arrays must outlast those of its callees, which may share their place with each other.
#[test]
fn private_variables_share_one_copy_of_a_function() {
    let helper = |n| {
        format!(
            "__attribute__((noinline)) uint f{n}(uint h) {{ uint own[4] = {{h, {n}, 7, 8}}; return walk(own, h); }}\n"
        )
    };
    let source = |count| {
        let arrays = repeat(count, |n| format!("uint a{n}[4] = {{{n}, h, 3, 4}};"));
        let calls = repeat(count, |n| format!("h = walk(a{n}, f{n}(h));"));
        walk("uint *")
            + &repeat(count, helper)
            + &format!("kernel void k(global uint *o) {{ uint h = *o; {arrays} {calls} *o = h; }}")
    };
    assert!(size("", &source(10)) < 2 * size("", &source(1)));
    let expected = (0..3).fold(77, |h, n| walked([n, 77, 3, 4], walked([h, n, 7, 8], h)));
    on_every_backend("", &source(3), |program| {
        let mut out = [77_u32];
        program.run(Launch::new("k", [1]).buffer(&mut out)).unwrap();
        assert_eq!(out, [expected]);
    });
}

#[test]
fn a_pointer_to_one_of_many_objects_needs_no_case_for_each() {
    let names = repeat(40, |n| format!("a{n},"));
    let tables = repeat(40, |n| format!("constant int a{n}[] = {{{n}, {}}};", 3 * n));
    let variables = |space| repeat(40, |n| format!("{space} int a{n}[2]; a{n}[0] = {n}; a{n}[1] = {};", 3 * n));
    for (outside, inside) in [
        (format!("{tables} constant int *constant all[] = {{{names}}};"), String::new()),
        (String::new(), format!("{} int *all[] = {{{names}}};", variables("private"))),
        (String::new(), format!("{} local int *all[] = {{{names}}};", variables("local"))),
    ] {
        let source = format!(
            "{outside} kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k(global int *p) {{
                 {inside} p += get_global_id(0); *p = all[*p][1] - all[39 - *p][0] + 1000 * (all[*p] == a17); }}"
        );
        for level in ["-O2", "-O0"] {
            assert!(!aclspv_backend::disassemble(compile(level, &source).words()).unwrap().contains("OpSwitch"));
            assert_maps(level, &source, &[0, 17, 39], &[-39, 1029, 117]);
        }
    }
}

#[test]
fn too_many_choices_among_buffers_are_refused_at_an_access() {
    let (parameters, names) = (repeat(250, |n| format!("global int *b{n}, ")), repeat(250, |n| format!("b{n},")));
    let reads = "x += *all[x];\n".repeat(201);
    let source = format!("kernel void k({parameters}int x) {{ global int *all[] = {{{names}}};\n{reads}*b0 = x; }}");
    let error = compiler("").compile("k.cl", source).unwrap_err();
    assert!(error.to_string().starts_with("k.cl:202:") && error.diagnostics()[0].code == "limit-exceeded", "{error}");
}

/// Inlined whole, it would nest deeper than a module may.
#[test]
fn a_long_chain_of_calls_compiles() {
    let link = |n| format!("void f{}(global int *p, int x) {{ if (x > {n}) {{ f{n}(p, x); *p += 1; }} }}\n", n + 1);
    let source = format!(
        "void f0(global int *p, int x) {{}}\n{}kernel void k(global int *p) {{ f300(p, *p); }}",
        repeat(300, link)
    );
    for level in ["-O2", "-O0"] {
        let program = aclspv::run::Backend::default().compile(&compiler(level), "k.cl", &source).unwrap();
        let mut value = [1000];
        program.run(Launch::new("k", [1]).buffer(&mut value)).unwrap();
        assert_eq!(value, [1300]);
    }
}

#[test]
fn a_long_row_of_branches_computes_the_same_in_groups() {
    let step = |n| format!("if (x == {n}) {{ *p = y; break; }} if (x & {}) y += own[x + {n} & 1];\n", 1 << (n % 8));
    let source = format!(
        "kernel void k(global int *p) {{ p += get_global_id(0); int x = *p, y = 0, own[2] = {{1, 3}};
             for (;; x -= 110) {{ {} }} }}",
        repeat(110, step)
    );
    let expected = |start: i32| {
        let steps = (0..).flat_map(|round| (0..110).map(move |n| (start - 110 * round, n)));
        let taken = steps.take_while(|(x, n)| x != n).filter(|(x, n)| x & 1 << (n % 8) != 0);
        taken.map(|(x, n)| [1, 3][(x + n) as usize & 1]).sum()
    };
    assert!(aclspv_backend::disassemble(compile("", &source).words()).unwrap().contains("OpBranchConditional %true"));
    assert_maps("", &source, &[0, 57, 109, 250], &[0, 57, 109, 250].map(expected));
}
