//! Other compilers' SPIR-V. The shaders in `shaders/` run on the interpreter and on Vulkan, and must agree.

use crate::support::{Scratch, has_tool, vulkan};
use aclspv::Compiler;
use aclspv::run::support::{first_unimplemented_opcode, first_unsupported_float, is_glsl_implemented, is_implemented};
use aclspv::run::{
    AddressMode, Backend, ChannelOrder, ChannelType, Image, ImageFormat, Interpreter, Launch, Program, Sampler,
};
use aclspv_dialects::spirv::enums::{GlslStd450Op, Op};
use aclspv_dialects::spirv::opcode_named;
use std::collections::BTreeSet;

const SHADERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/interpreter/shaders");
const INVOCATIONS: usize = 16;
const RESULTS_EACH: usize = 512;
const IS_FLOAT: u32 = 1 << 31;
pub const FLOATS: ImageFormat = ImageFormat { order: ChannelOrder::Rgba, channel: ChannelType::Float32 };
const WORDS: ImageFormat = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Uint32 };
pub const TILING: Sampler = Sampler { normalized: true, address: AddressMode::Repeat, linear: true };
const COMPUTE: [&str; 9] = [
    "integers.comp",
    "floats.comp",
    "matrices.comp",
    "control.comp",
    "sharing.comp",
    "subgroups.comp",
    "images.comp",
    "addresses.comp",
    "rare.spvasm",
];

pub fn has_tools() -> bool {
    ["glslangValidator", "spirv-as", "spirv-link", "spirv-opt"].into_iter().all(has_tool)
}

/// Builds a module with one of the Khronos tools, in a folder that has these files.
pub fn made_by(tool: &str, arguments: &str, files: &[(&str, &[u8])]) -> Vec<u8> {
    let scratch = files.iter().fold(Scratch::new(), |scratch, (name, content)| scratch.with(name, content));
    scratch.run(tool, &format!("{arguments} -o out.spv")).success();
    scratch.read("out.spv")
}

pub fn assembled(text: &str) -> Vec<u8> {
    let text = Vec::from_iter(text.lines().map(|line| by_first_word(line).unwrap_or_else(|| line.into()))).join("\n");
    made_by("spirv-as", "--target-env vulkan1.3 in", &[("in", text.as_bytes())])
}

/// Assembles a compute shader of one invocation, whose `main` is `code`. It has the type `%void`.
pub fn shader(imports: &str, declarations: &str, code: &str) -> Vec<u8> {
    assembled(&format!(
        "OpCapability Shader
        {imports}
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        {declarations}
        %main = OpFunction %void None %signature
        %entry = OpLabel
        {code}
        OpReturn
        OpFunctionEnd"
    ))
}

/// Older assemblers lack the instructions of cooperative matrices and tensors, but take any instruction as raw words.
/// The `OpNoLine` keeps those from being read as optional operands of the instruction before.
fn by_first_word(line: &str) -> Option<String> {
    let (result, instruction) = line.split_once(" = ").map_or((None, line), |(result, rest)| (Some(result), rest));
    let mut words = Vec::from_iter(instruction.split_whitespace());
    let name =
        words.first()?.strip_prefix("Op").filter(|name| name.contains("Cooperative") || name.contains("Tensor"))?;
    let opcode = opcode_named(name)?;
    if let Some(result) = result {
        words.insert(if opcode.is_type() { 1 } else { 2 }, result);
    }
    Some(format!("OpNoLine !{} {}", (words.len() as u32) << 16 | opcode as u32, words[1..].join(" ")))
}

pub fn compiled(name: &str, target: &str) -> Vec<u8> {
    let path = format!("{SHADERS}/{name}");
    match name.split_once('.') {
        Some((_, "spvasm")) => assembled(&std::fs::read_to_string(path).unwrap()),
        Some((stem, "vert" | "frag")) => {
            let entry = format!("-e {} --source-entrypoint main", &name[stem.len() + 1..]);
            made_by("glslangValidator", &format!("--target-env {target} {entry} '{path}'"), &[])
        }
        _ => made_by("glslangValidator", &format!("--target-env {target} '{path}'"), &[]),
    }
}

pub fn loaded(backend: &Backend, module: &[u8]) -> Program {
    backend.compile(&Compiler::new(), "shader.spv", module).unwrap()
}

fn words(module: &[u8]) -> Vec<u32> {
    module.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
}

fn noise(count: usize) -> Vec<u32> {
    let next = |state: &u64| Some(state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407));
    std::iter::successors(Some(7), next).skip(1).map(|state| (state >> 32) as u32).take(count).collect()
}

pub fn picture(texels: usize) -> Vec<f32> {
    noise(4 * texels).into_iter().map(|word| (word >> 24) as f32 / 256.0).collect()
}

/// Adds the arguments that a shader takes after the noise and the results.
type More<'m> = &'m dyn for<'a> Fn(Launch<'a>) -> Launch<'a>;

/// Each result of each invocation, with its line.
fn results(backend: &Backend, module: &[u8], more: More) -> Vec<[u32; 2]> {
    let (program, noise, texels) = (loaded(backend, module), noise(256), picture(32));
    let (mut results, mut canvas) = (vec![[0; 2]; 2 * INVOCATIONS * RESULTS_EACH], picture(16));
    let mut counts = noise[..16].to_vec();
    let mut launch = more(Launch::new("main", [INVOCATIONS as u32]).input(&noise).buffer(&mut results));
    if program.reflection().kernels[0].args.iter().any(|argument| argument.name == "canvas") {
        launch = launch
            .image(Image::input(FLOATS, [8, 4, 1], &texels).sampled_with(TILING))
            .image(Image::input(FLOATS, [4, 4, 2], &texels))
            .sampler(Sampler { address: AddressMode::MirroredRepeat, linear: false, ..TILING })
            .image(Image::output(FLOATS, [4, 4, 1], &mut canvas))
            .image(Image::output(WORDS, [4, 4, 1], &mut counts));
    }
    if !program.reflection().spec_constants.is_empty() {
        launch = launch.spec(3, 4).spec(5, 1);
    }
    program.run(launch).unwrap();
    results.truncate(INVOCATIONS * RESULTS_EACH);
    results
}

/// Devices filter with few bits, and compute some functions roughly.
fn is_close(ours: f32, theirs: f32) -> bool {
    (ours - theirs).abs() <= 0.005 * theirs.abs().max(1.0)
}

fn assert_agrees(name: &str, module: &[u8]) {
    assert_agrees_with(name, module, &|launch| launch);
}

pub fn assert_agrees_with(name: &str, module: &[u8], more: More) {
    let ours = results(&Interpreter::new().check(true).into(), module, more);
    assert!(ours.iter().filter(|result| result[0] != 0).count() >= INVOCATIONS, "{name} gave no results");
    let Some(device) = vulkan() else { return };
    for (index, ([line, ours], [their_line, theirs])) in ours.into_iter().zip(results(device, module, more)).enumerate()
    {
        let agrees =
            if line & IS_FLOAT == 0 { ours == theirs } else { is_close(f32::from_bits(ours), f32::from_bits(theirs)) };
        let (invocation, result) = (index / RESULTS_EACH, index % RESULTS_EACH);
        let place = format!("{name}:{}, result {result} of invocation {invocation}", line & !IS_FLOAT);
        assert!(line == their_line && agrees, "{place}: {ours:#x}, but Vulkan gives {theirs:#x}");
    }
}

#[test]
fn compute_shaders_agree_with_vulkan() {
    for name in COMPUTE.into_iter().filter(|_| has_tools()) {
        assert_agrees(name, &compiled(name, "vulkan1.3"));
    }
}

#[test]
fn optimised_shaders_agree_with_vulkan() {
    for name in ["control.comp", "matrices.comp", "subgroups.comp"].into_iter().filter(|_| has_tools()) {
        assert_agrees(name, &made_by("spirv-opt", "-O in", &[("in", &compiled(name, "vulkan1.1"))]));
    }
}

#[test]
fn our_optimiser_keeps_the_results_and_the_record_of_a_shader() {
    let (interpreter, optimiser) = (Interpreter::new().check(true).into(), Compiler::new().flags("-O2").unwrap());
    for name in COMPUTE.into_iter().filter(|name| has_tools() && name.ends_with(".comp") && *name != "addresses.comp") {
        let plain = compiled(name, "vulkan1.3");
        for input in [made_by("spirv-opt", "-O in", &[("in", &plain)]), plain] {
            let [before, after] =
                [&Compiler::new(), &optimiser].map(|compiler| compiler.compile("m.spv", &input).unwrap());
            assert!(after.warnings().is_empty() && before.words() != after.words(), "{name}: {:?}", after.warnings());
            assert_eq!(before.reflection(), after.reflection(), "{name}");
            assert!(
                results(&interpreter, &input, &|launch| launch)
                    == results(&interpreter, &after.to_bytes(), &|launch| launch),
                "{name}"
            );
            assert_agrees(name, &after.to_bytes());
        }
    }
}

#[test]
fn an_optimised_shader_keeps_its_semantics_and_can_still_be_translated() {
    let source = "RWStructuredBuffer<float> data;
        [numthreads(4, 1, 1)] void main(uint3 id : SV_DispatchThreadID) {
            int n = int(data[id.x]) - 3;
            data[id.x] = float(n / (n + 9) + (n >> 1) + (n < -2 ? n : -2)) + float(uint(n) >> 31);
        }";
    if has_tools() {
        let plain = made_by(
            "glslangValidator",
            "-V -D -Od -fhlsl_functionality1 -e main -S comp in",
            &[("in", source.as_bytes())],
        );
        let folder = Scratch::new().with("m.spv", plain);
        let text = folder.aclspv("compile m.spv -O2 -Werror --emit spvasm -o -").success();
        assert!(text.contains("SV_DISPATCHTHREADID") && !text.contains("OpFunctionCall"), "{text}");
        folder.aclspv("compile m.spv -O2 -o small.spv").success();
        aclspv_backend::check_signs(&words(&folder.read("small.spv"))).unwrap();
        let printed = folder.aclspv("run small.spv --global 4 --arg -4,0,3,10").success();
        assert!(printed.contains("= -13.0 -4.0 -2.0 1.0"), "{printed}");
    }
}

#[test]
fn a_module_that_the_optimiser_cannot_take_comes_back_with_a_warning() {
    let optimiser = Compiler::new().flags("-O2").unwrap();
    let own = optimiser.compile("k.cl", "kernel void k(global int *x) { *x = 1; }").unwrap().to_bytes();
    let imports = "OpExtension \"SPV_KHR_non_semantic_info\"\n%set = OpExtInstImport \"NonSemantic.Mine\"";
    let foreign = has_tools().then(|| (shader(imports, "", "%mark = OpExtInst %void %set 1"), "NonSemantic.Mine"));
    for (input, why) in [(own, "aclspv made it")].into_iter().chain(foreign) {
        let output = optimiser.compile("m.spv", &input).unwrap();
        assert!(output.to_bytes() == input && output.warnings()[0].message.contains(why), "{:?}", output.warnings());
    }
}

#[test]
fn dot_products_and_clusters_which_a_device_may_lack() {
    if has_tools() {
        let program = loaded(&Interpreter::new().into(), &compiled("optional.spvasm", "vulkan1.3"));
        let mut rows = [[0x02ff; 4], [1; 4], [2; 4], [3; 4]];
        program.run(Launch::new("main", [4]).buffer(&mut rows)).unwrap();
        assert_eq!(rows, [[5, 65029, -251, 0x300], [1, 1, 1, 0x300], [4, 4, 4, 5], [9, 9, 9, 5]]);
    }
}

#[test]
fn cooperative_matrices_rotations_and_saturating_dot_products() {
    if has_tools() {
        let interpreter = Interpreter::new().subgroup_size(4).into();
        let mut rows = [[0u32; 4]; 9];
        rows[0] = [2.5f32, 2.5, 0.0, 0.0].map(f32::to_bits);
        rows[1..5].copy_from_slice(&[[1, 2, 0, 0], [0, 1, 0, 0], [0, 0, 3, 0], [1, 0, 0, 0]]);
        let program = loaded(&interpreter, &compiled("cooperative.spvasm", "vulkan1.3"));
        program.run(Launch::new("main", [4]).buffer(&mut rows)).unwrap();
        assert_eq!(rows[0], [0f32, 3.0, 0.0, 0.0].map(f32::to_bits));
        assert_eq!(rows[1..5], [[24, 12, 4, 8], [12, 8, 4, 4], [4, 4, 40, 4], [8, 4, 4, 8]]);
        assert_eq!(rows[5], [1, 0x8000_0001, 0xffff_fe00, 0x7fff_fffd]);
        assert_eq!(rows[8], [2, 0x8000_0000, 0xffff_ffff, 0x7fff_ffff]);
    }
}

#[test]
fn graphics_stages_agree_with_a_drawn_triangle() {
    const SIZE: usize = 8;
    for target in ["vulkan1.1", "vulkan1.3"].into_iter().filter(|_| has_tools()) {
        let [vertex, fragment] = ["screen.vert", "screen.frag"].map(|name| compiled(name, target));
        let module = made_by("spirv-link", &format!("--target-env {target} v f"), &[("v", &vertex), ("f", &fragment)]);
        let (corners, turn, texels) =
            ([[-1f32, -1.0], [3.0, -1.0], [-1.0, 3.0]], [0.5f32, 0.25, -0.25, 0.75], picture(16));
        let texture = || Image::input(FLOATS, [4, 4, 1], &texels).sampled_with(TILING);
        let program = loaded(&Interpreter::new().check(true).into(), &module);

        let (mut places, mut positions) = ([[0f32; 2]; 3], [[0f32; 4]; 3]);
        let launch = || Launch::new("vert", [3]).value(&turn).input(&corners).null();
        program.run(launch().buffer(&mut places).buffer(&mut positions).null()).unwrap();
        assert_eq!(positions, corners.map(|[x, y]| [x, y, 0.0, 1.0]));

        let weight = |pixel: usize| (pixel as f32 + 0.5) / (2 * SIZE) as f32;
        let blend = |at: usize, axis: usize| {
            let [origin, right, below] = places.map(|place| place[axis]);
            origin + (right - origin) * weight(at % SIZE) + (below - origin) * weight(at / SIZE)
        };
        let inputs: Vec<[f32; 2]> = (0..SIZE * SIZE).map(|at| [blend(at, 0), blend(at, 1)]).collect();
        let (mut ours, mut theirs) = (vec![0f32; 4 * SIZE * SIZE], vec![0f32; 4 * SIZE * SIZE]);
        let shade = Launch::new("frag", [SIZE as u32; 2]).local_size([4, 4]);
        program.run(shade.image(texture()).input(&inputs).null().buffer(&mut ours)).unwrap();
        assert!(ours[..4] == [0.0; 4] && ours[4] != 0.0, "only the diagonal is discarded");

        let Some(device) = vulkan() else { return };
        let shade = Launch::new("frag", [1]).image(texture()).null().null().null();
        let canvas = Image::output(FLOATS, [SIZE as u32, SIZE as u32, 1], &mut theirs);
        loaded(device, &module).draw(launch().null().null().null(), shade, canvas).unwrap();
        assert!(ours.iter().zip(&theirs).all(|(&ours, &theirs)| is_close(ours, theirs)), "{ours:?}\n{theirs:?}");
    }
}

/// The tests above run each of these modules.
#[test]
fn each_implemented_instruction_is_in_a_shader() {
    if !has_tools() {
        return;
    }
    let names = COMPUTE.into_iter().chain([
        "optional.spvasm",
        "cooperative.spvasm",
        "tensors.spvasm",
        "modes.spvasm",
        "small.spvasm",
        "textures.comp",
        "lookups.frag",
        "extensions.comp",
        "ordered.frag",
        "screen.vert",
        "screen.frag",
    ]);
    let (mut opcodes, mut extended) = (BTreeSet::new(), BTreeSet::new());
    for (name, target) in names.map(|name| (name, "vulkan1.3")).chain([("screen.frag", "vulkan1.1")]) {
        let words = words(&compiled(name, target));
        assert_eq!(first_unimplemented_opcode(&words), None, "in {name}");
        let starts =
            std::iter::successors(Some(5), |&at| Some(at + (words[at] >> 16) as usize).filter(|&at| at < words.len()));
        for at in starts {
            opcodes.insert(words[at] & 0xffff);
            extended.extend((words[at] & 0xffff == Op::ExtInst as u32).then(|| words[at + 4]));
        }
    }
    let untested = (0..1 << 16).filter(|opcode| is_implemented(*opcode) && !opcodes.contains(opcode));
    assert_eq!(untested.filter_map(Op::from_u32).collect::<Vec<_>>(), []);
    let untested = (0..1 << 8).filter(|number| is_glsl_implemented(*number) && !extended.contains(number));
    assert_eq!(untested.filter_map(GlslStd450Op::from_u32).collect::<Vec<_>>(), []);
}

#[test]
fn all_of_glsl_std_450_is_implemented() {
    let missing = (0..1 << 8).filter(|&number| !is_glsl_implemented(number)).filter_map(GlslStd450Op::from_u32);
    assert_eq!(missing.collect::<Vec<_>>(), [GlslStd450Op::IMix], "its number is only reserved");
}

#[test]
fn an_unimplemented_opcode_is_refused_by_name_before_anything_runs() {
    if !has_tools() {
        return;
    }
    let source = "#version 460
        #extension GL_ARB_shader_clock : require
        layout(binding = 0) buffer Out { uint results[]; };
        void main() { results[0] = 1; results[0] = clock2x32ARB().x; }";
    let module = made_by("glslangValidator", "-V in.comp", &[("in.comp", source.as_bytes())]);
    let named = Some((Op::ReadClockKHR as u32, "OpReadClockKHR".into()));
    assert_eq!(first_unimplemented_opcode(&words(&module)), named);

    let (program, mut results) = (loaded(&Interpreter::new().into(), &module), [0u32]);
    let refusal = program.run(Launch::new("main", [1]).buffer(&mut results)).unwrap_err();
    for error in [refusal, program.preflight().unwrap_err()] {
        assert_eq!(error.diagnostics()[0].code, "unimplemented-opcode");
        assert!(error.diagnostics()[0].message.contains("OpReadClockKHR"), "{error}");
    }
    assert_eq!(results, [0]);
}

#[test]
fn floats_of_other_encodings_are_named() {
    let module = |float: &[u32]| {
        let first = (float.len() as u32 + 2) << 16 | Op::TypeFloat as u32;
        [&[0x0723_0203, 0x0001_0600, 0, 2, 0, first, 1], float].concat()
    };
    assert_eq!(first_unsupported_float(&module(&[16])), None);
    assert_eq!(first_unsupported_float(&module(&[16, 0])), None);
    assert_eq!(first_unsupported_float(&module(&[8, 9000])), Some((8, "a float of the encoding 9000".into())));
}

#[test]
fn a_truncated_module_is_refused_with_a_reason() {
    if let Some(module) = has_tools().then(|| compiled("control.comp", "vulkan1.1")) {
        for length in (4..module.len()).step_by(404) {
            let cut = Backend::from(Interpreter::new()).compile(&Compiler::new(), "cut.spv", &module[..length]);
            assert!(cut.unwrap_err().to_string().contains("SPIR-V"), "cut at {length}");
        }
    }
}
