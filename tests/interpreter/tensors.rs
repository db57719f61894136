//! `SPV_NV_cooperative_matrix2` and its tensors, against the same matrices worked out here.

use crate::foreign::{assembled, compiled, has_tools, loaded};
use aclspv::Compiler;
use aclspv::run::{Interpreter, Launch};

const WORKGROUP: u32 = 2;
const SUBGROUP: u32 = 3;
const UNWRITTEN: u32 = u32::MAX;

type Results = [[u32; 32]; 10];

fn input(index: usize) -> u32 {
    (index * index % 41 + 100) as u32
}

/// Those of the work-group, or of each of its two sub-groups.
fn run(module: &[u8], scope: u32, clamp_mode: u32) -> [Results; 2] {
    let program = loaded(&Interpreter::new().subgroup_size(8).check(true).into(), module);
    let (inputs, mut results) = (Vec::from_iter((0..48).map(input)), [[[UNWRITTEN; 32]; 10]; 2]);
    let launch = Launch::new("main", [16]).input(&inputs).buffer(&mut results);
    program.run(launch.spec(0, scope.into()).spec(1, clamp_mode.into())).unwrap();
    results
}

fn matrix(rows: usize, columns: usize, element: impl Fn(usize, usize) -> u32) -> [u32; 32] {
    std::array::from_fn(|at| if at < rows * columns { element(at / columns, at % columns) } else { UNWRITTEN })
}

#[test]
fn a_load_beyond_a_tensor_follows_its_clamp_mode() {
    if !has_tools() {
        return;
    }
    // The slice has the rows -2 to 1 of 3, and the columns 2 to 7 of 5.
    let module = compiled("tensors.spvasm", "");
    let constant =
        matrix(4, 6, |row, column| if row < 2 || column > 2 { 99 } else { input(7 * (row - 2) + column + 2) });
    assert_eq!(run(&module, WORKGROUP, 1)[0][0], constant);
    for (mode, rows, columns) in [
        (2, [0, 0, 0, 1], [2, 3, 4, 4, 4, 4]),
        (3, [1, 2, 0, 1], [2, 3, 4, 0, 1, 2]),
        (4, [2, 1, 0, 1], [2, 3, 4, 3, 2, 1]),
    ] {
        let expected = matrix(4, 6, |row, column| input(7 * rows[row] + columns[column]));
        assert_eq!(run(&module, WORKGROUP, mode)[0][0], expected, "in the mode {mode}");
    }
}

#[test]
fn views_decoders_reductions_and_products_in_both_scopes() {
    if !has_tools() {
        return;
    }
    let m = |row, column| input(row + 8 * column);
    let clipped = |row, column| match (row, column) {
        (1..=2, 2..=4) => input(2 * (column - 2) + row - 1),
        _ => 7,
    };
    let marked = |row, column| 100 * (3 * m(row, column) + clipped(row, column)) + (10 * row + column) as u32;
    let row_sum = |row| (0..6).map(|column| m(row, column)).sum::<u32>();
    let expected = [
        matrix(4, 6, clipped),
        matrix(4, 6, |row, column| 100 * input(2 * (2 * row + column / 4) + 1) + (column / 4 * 10 + column % 4) as u32),
        matrix(4, 6, marked),
        matrix(4, 4, |row, _| row_sum(row)),
        matrix(4, 6, |_, column| (0..4).map(|row| m(row, column)).sum()),
        matrix(2, 3, |_, _| (0..4).map(row_sum).sum()),
        matrix(2, 3, |row, column| (0..4).map(|corner| m(2 * row + corner / 2, 2 * column + corner % 2)).sum()),
        matrix(4, 4, |row, column| 1 + (0..6).map(|step| m(row, step) * marked(column, step)).sum::<u32>()),
        matrix(4, 5, |row, column| if column < 4 { m(column, row) } else { UNWRITTEN }),
    ];
    let module = compiled("tensors.spvasm", "");
    let ([of_group, _], [of_first, of_second]) = (run(&module, WORKGROUP, 1), run(&module, SUBGROUP, 1));
    for (sharers, results) in [of_group, of_first, of_second].iter().enumerate() {
        for (number, (result, expected)) in (1..).zip(results[1..].iter().zip(&expected)) {
            assert_eq!(result, expected, "result {number} of the sharers {sharers}");
        }
    }
}

#[test]
fn a_constant_that_is_no_clamp_mode_is_refused() {
    if has_tools() {
        let (program, mut words) =
            (loaded(&Interpreter::new().subgroup_size(8).into(), &compiled("tensors.spvasm", "")), [0u32; 640]);
        let refusal =
            program.run(Launch::new("main", [16]).input(&[0u32; 48]).buffer(&mut words).spec(1, 5)).unwrap_err();
        assert!(refusal.to_string().contains("the clamp mode 5"), "{refusal}");
    }
}

#[test]
fn the_optimiser_leaves_a_module_with_tensors_alone() {
    if has_tools() {
        let module = compiled("tensors.spvasm", "");
        let output = Compiler::new().flags("-O2").unwrap().compile("m.spv", &module).unwrap();
        assert!(output.warnings()[0].message.contains("OpTypeTensorLayoutNV"), "{:?}", output.warnings());
        assert_eq!(run(&output.to_bytes(), WORKGROUP, 1), run(&module, WORKGROUP, 1));
    }
}

#[test]
fn a_work_group_multiplies_floats_into_halves_and_saturates_integers() {
    // The matrix of 2 by 2 in `data` becomes its square plus `%addend`.
    let text = |types: &str, to_data: &str, flags: u32| {
        format!(
            "OpCapability Shader
        OpCapability Float16
        OpCapability VulkanMemoryModel
        OpCapability !6022
        OpExtension \"SPV_KHR_cooperative_matrix\"
        OpMemoryModel Logical Vulkan
        OpEntryPoint GLCompute %main \"main\" %data
        OpExecutionMode %main LocalSize 4 1 1
        OpDecorate %numbers ArrayStride 4
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0
        %void = OpTypeVoid
        %plain = OpTypeFunction %void
        %uint = OpTypeInt 32 0
        %c0 = OpConstant %uint 0
        %c1 = OpConstant %uint 1
        %c2 = OpConstant %uint 2
        {types}
        %Left = OpTypeCooperativeMatrixKHR %number %c2 %c2 %c2 %c0
        %Right = OpTypeCooperativeMatrixKHR %number %c2 %c2 %c2 %c1
        %addends = OpConstantComposite %Sum %addend
        %numbers = OpTypeRuntimeArray %number
        %block = OpTypeStruct %numbers
        %to_block = OpTypePointer StorageBuffer %block
        %to_number = OpTypePointer StorageBuffer %number
        %data = OpVariable %to_block StorageBuffer
        %main = OpFunction %void None %plain
        %start = OpLabel
        %first = OpAccessChain %to_number %data %c0 %c0
        %left = OpCooperativeMatrixLoadKHR %Left %first %c0 %c2
        %right = OpCooperativeMatrixLoadKHR %Right %first %c0 %c2
        %sum = OpCooperativeMatrixMulAddKHR %Sum %left %right %addends {flags}
        %result = {to_data} %sum
        OpCooperativeMatrixStoreKHR %first %result %c0 %c2
        OpReturn
        OpFunctionEnd"
        )
    };
    let squared = |text: String, mut data: [u32; 4]| {
        let program = loaded(&Interpreter::new().subgroup_size(4).into(), &assembled(&text));
        program.run(Launch::new("main", [4]).buffer(&mut data)).unwrap();
        data
    };
    if !has_tools() {
        return;
    }
    let floats = "%number = OpTypeFloat 32\n%half = OpTypeFloat 16\n%addend = OpConstant %half 1
        %Sum = OpTypeCooperativeMatrixKHR %half %c2 %c2 %c2 %c2
        %Wide = OpTypeCooperativeMatrixKHR %number %c2 %c2 %c2 %c2";
    // No half holds the factor 2^17, and 46 * 46 + 1 + 1 + 1/4 rounds to 2118.
    let factors = [46.0, 131072.0, 1.25 / 131072.0, -46.0f32];
    assert_eq!(
        squared(text(floats, "OpFConvert %Wide", 0), factors.map(f32::to_bits)).map(f32::from_bits),
        [2118.0, 1.0, 1.0, 2118.0]
    );

    let integers = "%number = OpTypeInt 32 1\n%addend = OpConstant %number 2147483640
        %Sum = OpTypeCooperativeMatrixKHR %number %c2 %c2 %c2 %c2";
    let (all_signed_and_saturating, addend) = (0x1f, i32::MAX - 7);
    let sums =
        squared(text(integers, "OpCopyObject %Sum", all_signed_and_saturating), [1, -2, 3, 4].map(i32::cast_unsigned));
    assert_eq!(sums.map(u32::cast_signed), [addend - 5, addend - 10, i32::MAX, i32::MAX]);
}
