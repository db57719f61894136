//! A barrier's memory scope reaches the module, whatever the level of optimisation.

use crate::support::Scratch;

/// The barriers of a kernel and its fences, each with its scope.
fn barriers(statement: &str, flags: &str) -> Vec<String> {
    let source = format!("kernel void k(global atomic_int *p, uint scope) {{ {statement}; }}");
    let command = format!("compile k.cl -cl-std=CL2.0 --emit spv -o k.spv {flags}");
    let scratch = Scratch::new().with("k.cl", source);
    scratch.aclspv(&command).success();
    let bytes = std::fs::read(scratch.path("k.spv")).unwrap();
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    let (mut rest, mut constants, mut found) = (&words[5..], std::collections::HashMap::new(), Vec::new());
    while let Some(first) = rest.first() {
        match (first & 0xffff, &rest[1..]) {
            (CONSTANT, &[_, id, value, ..]) => _ = constants.insert(id, value),
            (CONTROL_BARRIER, [scope, ..]) => found.push(format!("wait {}", SCOPES[constants[scope] as usize])),
            (MEMORY_BARRIER, [scope, ..]) => found.push(format!("fence {}", SCOPES[constants[scope] as usize])),
            _ => {}
        }
        rest = &rest[(first >> 16) as usize..];
    }
    found
}

const CONSTANT: u32 = 43;
const CONTROL_BARRIER: u32 = 224;
const MEMORY_BARRIER: u32 = 225;
const SCOPES: [&str; 6] = ["all", "device", "group", "sub-group", "item", "device"];

#[test]
fn a_wider_scope_puts_fences_around_the_barrier() {
    let cases: [(&str, &[&str]); 6] = [
        ("work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_work_group)", &["wait group"]),
        ("work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device)", &["wait group"]),
        (
            "work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device)",
            &["fence device", "wait group", "fence device"],
        ),
        ("sub_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_sub_group)", &["wait sub-group"]),
        (
            "sub_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_work_group)",
            &["fence group", "wait sub-group", "fence group"],
        ),
        ("atomic_store_explicit(p, 1, memory_order_relaxed, memory_scope_device)", &[]),
    ];
    for (statement, wanted) in cases {
        for level in ["-O0", "-O2"] {
            assert_eq!(barriers(statement, level), wanted, "{statement} at {level}");
        }
    }
    let chosen_at_run_time = barriers("work_group_barrier(CLK_IMAGE_MEM_FENCE, scope)", "-O2");
    assert_eq!(chosen_at_run_time, ["fence device", "wait group", "fence device"]);
}
