//! A barrier's memory scope reaches the module, whatever the level of optimisation.

use crate::support::compiler;
use aclspv_dialects::spirv::enums::Op;
use std::collections::HashMap;

/// The barriers of a kernel and its fences, each with its scope.
fn barriers(statement: &str, flags: &str) -> Vec<String> {
    let source = format!("kernel void k(global atomic_int *p, uint scope) {{ {statement}; }}");
    let module = compiler(&format!("-cl-std=CL2.0 {flags}")).compile("k.cl", source).unwrap();
    let (mut constants, mut found) = (HashMap::new(), Vec::new());
    for instruction in aclspv_backend::instructions(module.words()).unwrap() {
        match (instruction.opcode, instruction.operands) {
            (Op::Constant, &[_, id, value, ..]) => _ = constants.insert(id, value),
            (Op::ControlBarrier, [scope, ..]) => found.push(format!("wait {}", SCOPES[constants[scope] as usize])),
            (Op::MemoryBarrier, [scope, ..]) => found.push(format!("fence {}", SCOPES[constants[scope] as usize])),
            _ => {}
        }
    }
    found
}

/// By SPIR-V's numbers. The last is the queue family, which stands for the device in Vulkan's memory model.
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
