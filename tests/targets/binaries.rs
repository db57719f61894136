//! Writing binaries, and reading them back: ours, other compilers' and damaged ones.

use crate::support::{self, Scratch};
use crate::{arguments, assert_refused, compile};
use aclspv_backend::{limits, read, reflection, validate_foreign, write};
use aclspv_common::Options;
use aclspv_dialects::spirv::enums::Op;
use aclspv_ir::text;
use serde_json::json;

const SOURCE: &str = "constant float weights[] = {0.25f, 0.5f};
kernel void k(global float *out, local float *scratch, long n) {
    float sum = 0;
    for (long i = 0; i < n; i++)
        switch (i) { case 1L << 40: continue; case 2: sum += 1; default: sum += weights[i & 1] * scratch[i]; }
    out[get_global_id(0)] = sqrt(sum);
}";

const SHADER: &str = "#version 450
layout(local_size_x_id = 4, local_size_y = 2) in;
layout(constant_id = 1) const int COUNT = 3;
layout(set = 1, binding = 0) readonly buffer In { vec4 points[]; };
layout(binding = 2) buffer Out { float lengths[]; };
layout(binding = 1) uniform Frame { mat4 view; };
layout(push_constant) uniform Push { int first; vec2 gain; };
shared float partial[COUNT * 2];
void main() {
    for (int i = first; i < COUNT && gain.x > 0; i++) partial[i] = length(view * points[i]);
    lengths[gl_GlobalInvocationID.x] = partial[1];
}";

/// Reads a binary, prints and parses its IR, and writes that.
fn round_trip(words: &[u32]) -> Vec<u32> {
    let mut cx = aclspv_dialects::context();
    let module = read(&mut cx, words).unwrap();
    let printed = text::print(&cx, &module);
    let parsed = text::parse(&mut cx, "read.ir", &printed).unwrap_or_else(|error| panic!("{error:?}\n{printed}"));
    assert_eq!(text::print(&cx, &parsed), printed);
    write(&cx, &parsed, &Options::default()).unwrap()
}

fn sorted_opcodes(words: &[u32]) -> Vec<u32> {
    let instructions = aclspv_backend::instructions(words).unwrap();
    let mut opcodes: Vec<u32> = instructions.iter().map(|instruction| instruction.opcode as u32).collect();
    opcodes.sort_unstable();
    opcodes
}

fn foreign_module() -> Option<Vec<u32>> {
    let folder = support::has_tool("glslangValidator").then(|| Scratch::new().with("k.comp", SHADER))?;
    folder.run("glslangValidator", "-V k.comp -o k.spv").success();
    Some(folder.read("k.spv").as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
}

#[test]
fn a_module_is_read_back_whole() {
    for flags in ["-O0", "-O2 --target vulkan1.1"] {
        let module = compile(flags, SOURCE);
        let written = round_trip(module.words());
        validate_foreign(&written).unwrap();
        assert_eq!(sorted_opcodes(&written), sorted_opcodes(module.words()));
        assert_eq!(&reflection(&written).unwrap(), module.reflection());
    }
}

#[test]
fn another_compilers_module_is_read_and_gets_a_record() {
    let Some(words) = foreign_module() else { return };
    validate_foreign(&round_trip(&words)).unwrap();
    let kernel = serde_json::to_value(&reflection(&words).unwrap().kernels[0]).unwrap();
    let names: Vec<_> = kernel["args"].as_array().unwrap().iter().map(|argument| &argument["name"]).collect();
    assert_eq!(names, ["view", "lengths", "points", "first", "gain"]);
    let facts = json!([
        kernel["args"][0]["max_size"],
        kernel["args"][2]["type"],
        kernel["args"][2]["read_only"],
        kernel["args"][4]["offset"]
    ]);
    assert_eq!(facts, json!([64, "float4", true, 8]));
    assert_eq!(
        json!([kernel["workgroup_size"], kernel["workgroup_axis_spec_ids"]]),
        json!([[1, 2, 1], [4, null, null]])
    );
}

#[test]
fn a_truncated_module_is_refused_and_a_damaged_one_never_panics() {
    let words = compile("", SOURCE).words().to_vec();
    let read = |words: &[u32]| read(&mut aclspv_dialects::context(), words).map(drop).map_err(|error| error.message);
    for length in 0..words.len() {
        assert!(read(&words[..length]).is_err(), "{length} of {} words", words.len());
    }
    assert!(read(&words[..words.len() / 8]).unwrap_err().contains("cut short"));
    for at in (0..words.len()).step_by(5) {
        let mut damaged = words.clone();
        damaged[at] ^= 1 << (at % 3 + at % 2 * 16);
        if let Err(reason) = read(&damaged) {
            assert!(reason.contains("module"), "{reason}");
        }
    }
}

#[test]
fn debug_information_carries_the_text_the_lines_and_the_names() {
    let compile = |flags| support::compiler(flags).compile("sum.cl", SOURCE).unwrap();
    let [plain, debug] = ["", "-g"].map(|flags| aclspv_backend::disassemble(compile(flags).words()).unwrap());
    for text in ["OpSource OpenCL_C", "float sum = 0;", "OpName %sum", "OpName %out", "OpLine"] {
        assert!(debug.contains(text) && !plain.contains(text), "{text}");
    }
    let mut cx = aclspv_dialects::context();
    let body = read(&mut cx, compile("-g").words()).unwrap().items.swap_remove("k").unwrap().body;
    let store = body.walk().into_iter().rfind(|&op| body.def(op).name == "Store").unwrap();
    let position = cx.sources.position(body.loc(store)).unwrap();
    assert_eq!((position.file, position.line, position.text), ("sum.cl", 6, SOURCE.lines().nth(5)));
}

#[test]
fn a_record_may_be_longer_than_one_instruction() {
    let names: Vec<String> = (0..300).map(|number| format!("n{number:01000}")).collect();
    let source = format!("kernel void k(int {}) {{}}", names.join(", int "));
    assert!(arguments("-g", &source, &["name"]) == names);
}

#[test]
fn what_would_stall_the_validator_is_refused_first() {
    let depth = limits::MAX_NESTING + 1;
    let loops: String = (0..depth).map(|level| format!("while (p[{level}]--) ")).collect();
    assert_refused("", &format!("kernel void k(global int *p) {{ {loops}; }}"), 1, &["nest"]);

    // Each struct holds the one before it twice, or points to it twice. The first is empty.
    let doubled = (2..40).flat_map(|id| encode(Op::TypeStruct, &[id, id - 1, id - 1]));
    let pointing = (1..40).flat_map(|level| {
        let pointer = encode(Op::TypePointer, &[2 * level, 5349, 2 * level - 1]);
        [pointer, encode(Op::TypeStruct, &[2 * level + 1, 2 * level, 2 * level])].concat()
    });
    for types in [Vec::from_iter(doubled), Vec::from_iter(pointing)] {
        assert!(refusal(&[encode(Op::TypeStruct, &[1]), types].concat()).contains("parts in one type"));
    }

    // Neither the nesting nor the length of this function is past its own limit.
    let blocks = (1..10_000).flat_map(|label| {
        let merge = if label < 200 { encode(Op::SelectionMerge, &[20_000 + label, 0]) } else { Vec::new() };
        [encode(Op::Label, &[label]), merge, encode(Op::Branch, &[label + 1])].concat()
    });
    assert!(refusal(&Vec::from_iter(blocks)).contains("work for the validator"));
}

fn encode(opcode: Op, operands: &[u32]) -> Vec<u32> {
    [&[(operands.len() as u32 + 1) << 16 | opcode as u32], operands].concat()
}

fn refusal(instructions: &[u32]) -> String {
    validate_foreign(&[&[0x0723_0203, 0x1_0000, 0, 1 << 16, 0], instructions].concat()).unwrap_err().message
}

#[test]
fn the_zeros_of_a_long_table_take_no_room() {
    let source = "constant uint table[1 << 20] = {[1000000] = 5}; kernel void k(global uint *io) { *io = table[*io]; }";
    assert!(compile("", source).words().len() < 1 << 16);
}

#[test]
fn a_long_chain_of_globals_that_name_later_ones_is_refused() {
    let link = |index| format!("spirv.SpecConstantOp @c{index} -> i32 operands=[200, @c{}]\n", index + 1);
    let head = r#"builtin.module spirv_version=0x10000 addressing_model="Logical" memory_model="GLSL450""#;
    let source =
        format!("{head}\n{}spirv.SpecConstant @c100 -> i32 operands=[1]", String::from_iter((0..100).map(link)));
    let error = support::compiler("").compile("chain.ir", source).unwrap_err();
    assert!(error.to_string().contains("each names a later one"), "{error}");
}
