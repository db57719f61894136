//! Runs the kernels in `facts/`, each of which states facts with `CHECK`. The interpreter also looks for races and
//! stray accesses, and Vulkan runs them unoptimised so that nothing is folded away.

use crate::probe::compile;
use aclspv::run::{Backend, Interpreter, Launch};

const PRELUDE: &str = "
#define FACTS(name) kernel void name(global int *failed_line, global int *zeros)
#define CHECK(...) do if (!(__VA_ARGS__)) atomic_max(failed_line, __LINE__); while (0)
#define SAME(x, y) CHECK(all((x) == (y)))
#define SAME_BITS(x, y) CHECK(as_uint(x) == as_uint(y))
#define NEAR(x, y) CHECK(fabs((x) - (y)) <= 2e-3f * fabs(y))
#line 1
";

fn check(source: &str, flags: &str, global: &[u32], local: &[u32], offset: &[u32]) {
    let interpreters = [(Interpreter::new().check(true).into(), ""), (Backend::default(), "")];
    let device = crate::support::vulkan().map(|device| (device.clone(), "-O0"));
    check_on(interpreters.into_iter().chain(device), source, flags, [global, local, offset]);
}

/// Each backend comes with flags of its own.
fn check_on(
    backends: impl IntoIterator<Item = (Backend, &'static str)>,
    source: &str,
    flags: &str,
    [global, local, offset]: [&[u32]; 3],
) {
    for (backend, level) in backends {
        let program = compile(&backend, &format!("{flags} {level}"), &format!("{PRELUDE}{source}"));
        for kernel in &program.reflection().kernels {
            let (mut failed_line, mut zeros) = ([0], [0; 1024]);
            let launch = Launch::new(&kernel.name, global).local_size(local).offset(offset);
            let outcome = program.run(launch.buffer(&mut failed_line).buffer(&mut zeros));
            outcome.unwrap_or_else(|error| panic!("{} on {backend:?}: {error}", kernel.name));
            if let line @ 1.. = failed_line[0] {
                panic!("false on {backend:?}, at line {line}: {}", source.lines().nth(line as usize - 1).unwrap());
            }
        }
    }
}

fn check_alone(source: &str, flags: &str) {
    check(source, flags, &[1], &[1], &[0]);
}

#[test]
fn work_items() {
    check(include_str!("facts/work_items.cl"), "", &[6, 4], &[3, 2], &[10, 20]);
    check(include_str!("facts/work_items.cl"), "--size-t 64", &[6, 4], &[3, 2], &[10, 20]);
}

#[test]
fn maths() {
    check_alone(include_str!("facts/maths.cl"), "");
}

#[test]
fn approximations() {
    check_alone(include_str!("facts/approximations.cl"), "-cl-fast-relaxed-math");
}

#[test]
fn vectors() {
    check_alone(include_str!("facts/vectors.cl"), "");
}

#[test]
fn loads_and_stores() {
    check_alone(include_str!("facts/loads_and_stores.cl"), "--disable float16");
}

#[test]
fn clang_builtins() {
    check_alone(include_str!("facts/clang.cl"), "");
    check_alone(include_str!("facts/clang_constants.cl"), "");
}

#[test]
fn atomics() {
    check(include_str!("facts/atomics.cl"), "-cl-std=CL2.0", &[32], &[32], &[0]);
}

/// The group is larger than a scan's scratch array.
#[test]
fn groups() {
    check(include_str!("facts/groups.cl"), "-cl-std=CL2.0", &[100, 3], &[100, 3], &[0, 0]);
}

/// The last sub-group is not full. On lavapipe, nor is the last of each row.
#[test]
fn sub_groups() {
    check(include_str!("facts/sub_groups.cl"), "-cl-std=CL2.0", &[100], &[100], &[0]);
    check(include_str!("facts/sub_groups.cl"), "-cl-std=CL2.0", &[22, 3, 2], &[11, 3, 2], &[0, 0, 0]);
}

/// The interpreter's C and SPIR-V with sub-groups of this size, the latter with the device's own instructions too.
fn with_sub_groups_of(size: u32, native: &'static str) -> [(Backend, &'static str); 3] {
    let interpreter = Interpreter::new().subgroup_size(size);
    [(interpreter.check(true).into(), ""), (interpreter.into(), ""), (interpreter.into(), native)]
}

#[test]
fn sub_group_extensions() {
    let source = include_str!("facts/sub_group_extensions.cl");
    check(source, "", &[128], &[128], &[0]);
    for size in [4, 64, 128] {
        check_on(with_sub_groups_of(size, "--enable clustered-subgroups"), source, "", [&[128], &[128], &[0]]);
    }
}

#[test]
fn bit_fields_and_integer_dots() {
    for flags in ["", "--disable integer-dot,int8,int16"] {
        check_alone(include_str!("facts/bits_and_dots.cl"), flags);
    }
}

#[test]
fn float_atomics() {
    let source = include_str!("facts/float_atomics.cl");
    check(source, "-cl-std=CL2.0", &[32], &[32], &[0]);
    let native = "--enable float32-atomic-add,float64-atomic-add,float32-atomic-min-max";
    check_on([(Backend::default(), native)], source, "-cl-std=CL2.0", [&[32], &[32], &[0]]);
}

#[test]
fn last_groups_that_are_not_full() {
    check(include_str!("facts/partial_groups.cl"), "-cl-std=CL2.0", &[7, 5, 2], &[3, 2, 4], &[10, 20, 30]);
}

#[test]
fn cooperative_matrices() {
    let source = include_str!("facts/matrices.cl");
    check(source, "", &[64], &[64], &[0]);
    check(source, "-DM=8", &[64], &[64], &[0]);
    for (size, native) in [
        (4, "--enable cooperative-matrix -O0"),
        (32, "--enable cooperative-matrix"),
        (128, "--enable cooperative-matrix -O1"),
    ] {
        check_on(with_sub_groups_of(size, native), source, "-DSATURATES", [&[128], &[128], &[0]]);
    }
}
