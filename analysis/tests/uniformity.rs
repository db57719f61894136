//! In each module, a value's name starts with its level, and a barrier's operand is the level of its control flow:
//! 0 for the launch, 1 for the group, and 2 for varying.

use aclspv_analysis::uniformity::{Level, Rules, Uniformity};
use aclspv_dialects::gpu;

const LEVELS: [(&str, Level); 3] = [("launch", Level::Launch), ("group", Level::Group), ("varying", Level::Varying)];

/// `kernel` continues a kernel that has a parameter, a group's id and an invocation's id, and a condition on each.
fn assert_levels(rules: Rules, kernel: &str, others: &str) {
    let text = format!(
        "aclspv.ir 1
        builtin.module
        func.func @k(%launch: i32, %buffer: ptr<global>) kernel {{
          %0 = gpu.group_id
          %group = vector.extract %0 lane=0 : i32
          %1 = gpu.local_id
          %varying = vector.extract %1 lane=0 : i32
          %launch_is_0 = arith.eq %launch, 0
          %group_is_0 = arith.eq %group, 0
          %varying_is_0 = arith.eq %varying, 0
          {kernel}
          func.return
        }}
        {others}"
    );
    let module = aclspv_ir::text::parse(&mut aclspv_dialects::context(), "test.ir", &text).unwrap();
    let uniformity = Uniformity::new(&module, rules);
    for (index, body) in module.items().map(|item| &item.body).enumerate() {
        let function = uniformity.function(index);
        for op in body.walk() {
            if body.kind(op) == gpu::BARRIER {
                let wanted = body.as_constant(body.operand(op, 0)).unwrap() as usize;
                assert_eq!(function.control(op), LEVELS[wanted].1, "at a barrier of item {index}");
            }
            for (value, name) in body.results(op).iter().filter_map(|&value| Some((value, body.name(value)?))) {
                let wanted = LEVELS.iter().find(|(prefix, _)| name.starts_with(prefix));
                assert!(wanted.is_none_or(|wanted| function.value(value) == wanted.1), "{name}");
            }
        }
    }
}

#[test]
fn a_choice_is_as_uniform_as_its_condition_and_control_meets_again_after_it() {
    let kernel = "%varying_choice = scf.if %varying_is_0 : i32 {
          gpu.barrier 2
          %launch_inside = arith.addi %launch, 1
          scf.exit %launch_inside
        } else { scf.exit 1 }
        gpu.barrier 0
        scf.if %group_is_0 { func.return } else { scf.exit }
        gpu.barrier 1";
    assert_levels(Rules::Semantic, kernel, "");
    assert_levels(Rules::Wgsl, kernel, "");
}

#[test]
fn a_divergent_exit_spoils_the_next_iteration_and_the_result_but_not_the_counter() {
    let kernel = "%varying_count = scf.loop 0 : i32 { ^again(%i: i32):
          gpu.barrier 2
          %launch_next = arith.addi %i, 1
          %done = arith.eq %i, %varying
          scf.if %done { scf.exit ^again(%i) } else { scf.exit }
          scf.continue %launch_next
        }
        gpu.barrier 0";
    assert_levels(Rules::Semantic, kernel, "");
}

#[test]
fn only_wgsl_holds_a_divergent_continue_against_the_next_iteration() {
    let kernel = |level| {
        format!(
            "scf.loop {{ ^again:
              gpu.barrier {level}
              scf.if %launch_is_0 {{ scf.exit ^again }} else {{ scf.exit }}
              scf.if %varying_is_0 {{ scf.continue ^again }} else {{ scf.exit }}
              scf.continue
            }}"
        )
    };
    assert_levels(Rules::Semantic, &kernel(0), "");
    assert_levels(Rules::Wgsl, &kernel(2), "");
}

#[test]
fn results_follow_each_call_and_a_callee_follows_them_all() {
    let kernel = "%launch_same = func.call %launch callee=@same : i32
        %varying_same = func.call %varying callee=@same : i32
        scf.if %group_is_0 { func.call callee=@wait
          scf.exit } else { scf.exit }";
    let callees = "func.func @same(%x: i32) -> i32 {
          %varying_sum = arith.addi %x, 1
          func.return %varying_sum
        }
        func.func @wait() { gpu.barrier 1
          func.return }";
    assert_levels(Rules::Semantic, kernel, callees);
}

#[test]
fn memory_is_as_uniform_as_what_can_be_in_it() {
    let kernel = "%group_loaded = mem.load %buffer align=4 : i32
        %varying_polled = mem.load %buffer align=4 volatile : i32
        %own = mem.alloca align=4 size=4
        mem.store %own, %group align=4
        %group_kept = mem.load %own align=4 : i32
        %shared = mem.address @cell : ptr<private>
        %varying_left = mem.load %shared align=4 : i32
        scf.if %varying_is_0 { func.call callee=@set
          scf.exit } else { scf.exit }";
    let others = "func.func @set() {
          %cell = mem.address @cell : ptr<private>
          mem.store %cell, 1 align=4
          func.return
        }
        mem.global @cell -> ptr<private> align=4 size=4";
    assert_levels(Rules::Semantic, kernel, others);
    assert_levels(
        Rules::Wgsl,
        &kernel.replace("%group_loaded", "%varying_loaded").replace("%group_kept", "%varying_kept"),
        others,
    );
}
