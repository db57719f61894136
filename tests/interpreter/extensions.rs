//! Extensions of SPIR-V: those that the interpreter runs, and those that are newer than the validator.

use crate::foreign::{FLOATS, assembled, compiled, has_tools, loaded, made_by, shader};
use crate::support::{compiler, vulkan};
use aclspv::Compiler;
use aclspv::run::{Backend, ChannelOrder, Compare, Image, ImageFormat, Interpreter, Launch, Target};

fn from_glsl(name: &str, source: &str) -> Vec<u8> {
    made_by("glslangValidator", &format!("--target-env vulkan1.3 {name}"), &[(name, source.as_bytes())])
}

#[test]
fn votes_ballots_and_orders_of_three() {
    if has_tools() {
        let (program, mut rows) = (loaded(&Backend::default(), &compiled("extensions.comp", "vulkan1.3")), [[0; 8]; 8]);
        program.run(Launch::new("main", [8]).buffer(&mut rows)).unwrap();
        assert_eq!([rows[1], rows[7]], [[6, 0b100_1001, 40, -6, 2, 1, 1, 7], [6, 0b100_1001, 40, -6, 1, 4, 5, 14]]);
    }
}

#[test]
fn interlocked_fragments_keep_their_order_and_early_tests_their_effects_away() {
    if !has_tools() {
        return;
    }
    let sheets = "#version 460
        void main() {
            int corner = gl_VertexIndex % 3;
            gl_Position = vec4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, float[](0.5, 0.7, 0.3)[gl_VertexIndex / 3], 1);
        }";
    let (vertex, fragment) = (from_glsl("sheets.vert", sheets), compiled("ordered.frag", "vulkan1.3"));
    let module = made_by("spirv-link", "--target-env vulkan1.3 v f", &[("v", &vertex), ("f", &fragment)]);
    let (mut numbers, mut depths) = ([0i32; 2], [1.0f32, 0.4]);
    let depths = Image::output(ImageFormat { order: ChannelOrder::Depth, ..FLOATS }, [2, 1, 1], &mut depths);
    let stages =
        (Launch::new("main", [9]).null().null().null(), Launch::new("frag", [1]).buffer(&mut numbers).null().null());
    let program = loaded(&Interpreter::new().into(), &module);
    program.draw_into(stages.0, stages.1, Target::depth_only(depths, Compare::Less)).unwrap();
    assert_eq!(numbers, [13, 3]);
}

fn with_instruction(extension: &str, capability: u32, opcode: u32) -> Vec<u8> {
    let source = format!(
        "#version 460
        #extension GL_EXT_spirv_intrinsics : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        spirv_instruction(extensions = [\"{extension}\"], capabilities = [{capability}], id = {opcode})
        float special(f16vec2 a, f16vec2 b, float sum);
        layout(binding = 0) buffer Data {{ vec2 a, b; float sum; }};
        void main() {{ sum = special(f16vec2(a), f16vec2(b), sum); }}"
    );
    from_glsl("in.comp", &source)
}

#[test]
fn a_mixed_dot_product_sums_in_floats_on_every_backend() {
    if has_tools() {
        let module = with_instruction("SPV_VALVE_mixed_float_dot_product", 6912, 6916);
        for backend in [Backend::default()].into_iter().chain(vulkan().cloned()) {
            let mut data = [1024f32, -3.0, 2048.0, 0.5, 0.25];
            loaded(&backend, &module).run(Launch::new("main", [1]).buffer(&mut data)).unwrap();
            assert_eq!(data[4], 2097152.0 - 1.25);
        }
    }
}

#[test]
fn a_module_with_an_unknown_extension_is_not_called_invalid() {
    if has_tools() {
        let module = with_instruction("SPV_KHR_of_tomorrow", 9000, 9001);
        let refusal = Backend::default().compile(&Compiler::new(), "m.spv", module).unwrap_err();
        assert_eq!(refusal.diagnostics()[0].code, "unsupported-spirv");
        assert!(refusal.to_string().contains("SPV_KHR_of_tomorrow"), "{refusal}");
    }
}

#[test]
fn a_pointer_to_void_may_be_declared() {
    if has_tools() {
        loaded(&Backend::default(), &shader("", "%unused = OpTypePointer Function %void", "")).preflight().unwrap();
    }
}

#[test]
fn an_open_array_has_the_descriptors_that_constants_name() {
    let source = "#version 460
        #extension GL_EXT_nonuniform_qualifier : require
        layout(binding = 0) buffer Part { int number; } parts[];
        void main() { parts[2].number = parts[parts[0].number].number; }";
    for (flags, count) in [("", 3), ("--descriptors 2", 3), ("--descriptors 5", 5)].into_iter().filter(|_| has_tools())
    {
        let program = Backend::default().compile(&compiler(flags), "m.spv", from_glsl("in.comp", source));
        assert_eq!(program.unwrap().reflection().kernels[0].args.len(), count, "{flags}");
    }
}

#[test]
fn small_floats_round_to_even_and_overflow_each_in_its_way() {
    if !has_tools() {
        return;
    }
    // A float, and its bits as a bfloat16, an E4M3, an E5M2, and an E5M2 that saturates.
    let cases = [
        (1.0625, [0x3f88, 0x38, 0x3c, 0x3c]),
        (-1.1875, [0xbf98, 0xba, 0xbd, 0xbd]),
        (1.0 + 3.0 / 256.0, [0x3f82, 0x38, 0x3c, 0x3c]),
        (1.99, [0x3fff, 0x40, 0x40, 0x40]),
        (3.0 / 512.0, [0x3bc0, 0x03, 0x1e, 0x1e]),
        (-0.0, [0x8000, 0x80, 0x80, 0x80]),
        (464.0, [0x43e8, 0x7e, 0x5f, 0x5f]),
        (-61440.0, [0xc770, 0xff, 0xfc, 0xfb]),
        (f32::MAX, [0x7f80, 0x7f, 0x7c, 0x7b]),
        (f32::NAN, [0x7fff, 0x7f, 0x7f, 0x7f]),
    ];
    let code = |index: usize| index as u32 * 0x101;
    let mut rows = Vec::from_iter((0..256).map(|index| {
        let given: f32 = cases[index % cases.len()].0;
        [[given.to_bits(), 0, 0, 0], [code(index), 0, 0, 0], [0; 4]]
    }));
    let program = loaded(&Interpreter::new().subgroup_size(4).into(), &compiled("small.spvasm", ""));
    program.run(Launch::new("main", [256]).buffer(&mut rows)).unwrap();
    let same = |bits: u32, float: f32| bits == float.to_bits() || (f32::from_bits(bits).is_nan() && float.is_nan());
    for (index, [meanings, codes, products]) in rows.iter().enumerate() {
        assert_eq!(*codes, cases[index % cases.len()].1, "of {}", cases[index % cases.len()].0);
        assert!(same(meanings[0], f32::from_bits(code(index) << 16)), "{index}: {meanings:x?}");
        assert_eq!(products.map(f32::from_bits), [18.0, -23.5, 3.0, 4.0]);
    }
    let (nan, least) = (f32::NAN, 1.0 / 65536.0);
    for (index, e4m3, e5m2) in [
        (0x01, 1.0 / 512.0, least),
        (0x3a, 1.25, 0.75),
        (0xfc, -384.0, -f32::INFINITY),
        (0x7e, 448.0, nan),
        (0x7f, nan, nan),
    ] {
        assert!(same(rows[index][0][1], e4m3) && same(rows[index][0][2], e5m2), "{index:x}: {:x?}", rows[index][0]);
    }
}

#[test]
fn floats_of_four_bits_mean_the_same_on_every_backend() {
    if !has_tools() {
        return;
    }
    let meaning = |code: u32| {
        [0f32, 0.5, 1.0, 1.5, 2.0, 3.0, 4.0, 6.0][code as usize % 8] * if code & 8 == 0 { 1.0 } else { -1.0 }
    };
    let module = compiled("float4.spvasm", "");
    for backend in [Backend::default()].into_iter().chain(vulkan().cloned()) {
        let mut rows: [[u32; 8]; 16] = std::array::from_fn(|index| [0x7654_3210 ^ (index as u32 * 0x1111_1111); 8]);
        loaded(&backend, &module).run(Launch::new("main", [16]).buffer(&mut rows)).unwrap();
        for [word, extracted, _, _, cast @ ..] in rows {
            assert_eq!(extracted, meaning(word >> 20).to_bits(), "of {word:x}");
            assert_eq!(cast, [0, 4, 8, 12].map(|shift| meaning(word >> shift).to_bits()), "of {word:x}");
        }
    }
}

#[test]
fn rounding_to_a_float_of_four_bits_is_refused_but_not_called_invalid() {
    if has_tools() {
        let text =
            include_str!("shaders/float4.spvasm").replace("%new =", "%rounded = OpFConvert %fp4 %one_float\n%new =");
        let refusal = Backend::default().compile(&Compiler::new(), "m.spv", assembled(&text)).unwrap_err();
        assert_eq!(refusal.diagnostics()[0].code, "unsupported-spirv");
        assert!(refusal.to_string().contains("SPV_EXT_ocp_microscaling_types"), "{refusal}");
    }
}

#[test]
fn debug_information_of_a_later_version_may_refer_forward() {
    // The raw words are an `OpExtInstWithForwardRefsKHR`: the type of a pointer to what is declared after it.
    let imports = "OpExtension \"SPV_KHR_relaxed_extended_instruction\"
        %set = OpExtInstImport \"NonSemantic.Shader.DebugInfo.102\"";
    let declarations = "%uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0
        !0x81151 %void %pointer %set 3 %pointee %zero %zero
        %pointee = OpExtInst %void %set 0";
    if has_tools() {
        loaded(&Backend::default(), &shader(imports, declarations, "")).preflight().unwrap();
    }
}
