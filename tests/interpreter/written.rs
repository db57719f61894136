//! IR that no pass would make, and modules that only just pass the validator. Each runs or is refused, and none panics.

use crate::foreign::{has_tools, shader};
use crate::support::{Scratch, compiler};
use aclspv::internal::{Memory, Session, Source};
use aclspv::run::{Backend, Interpreter, Stage};
use aclspv_common::Options;
use aclspv_device::{Dispatch, Grid};
use aclspv_dialects::mem;
use aclspv_interp::Settings;
use aclspv_ir::{Attr, AttrKind, Attrs, Class, Context, Module, OpDef, Place, Traits, Type, Value};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The named values are the operands to try. Each differs from lane to lane, and their types are the results to try.
const OPERANDS: &str = "
mem.global @g -> ptr<local> size=64 align=16
mem.global @image -> ptr<handle> image=\"2d\" binding=0
func.func @f() {
  %0 = gpu.global_id
  %word = vector.extract %0 lane=0 : i32
  %truth = arith.eq %word, 1
  %byte = arith.trunci %word : i8
  %long = arith.extui %word : i64
  %float = arith.uitofp %word : f32
  %truths = vector.build %truth, %truth : vector<2xi1>
  %longs = vector.build %long, %long : vector<2xi64>
  %floats = vector.build %float, %float, %float, %float : vector<4xf32>
  %bytes = vector.build %byte, %byte, %byte, %byte, %byte, %byte, %byte, %byte : vector<8xi8>
  %1 = mem.address @g : ptr<local>
  %element = mem.element %1, %word view=i32
  %handle = mem.address @image : ptr<handle>
  %own = mem.alloca size=8 align=4 spec_id=1 element_size=3
  func.return
}";

/// Each way to pick `count` of the `choices`, with repeats.
fn picks<T: Copy>(choices: &[T], count: usize) -> Vec<Vec<T>> {
    let longer = |pick: Vec<T>| choices.iter().map(move |&next| [&pick[..], &[next]].concat());
    (0..count).fold(vec![Vec::new()], |picks, _| picks.into_iter().flat_map(longer).collect())
}

/// The lists that a signature may admit: `Rest` stands for none or one.
fn lists<T: Copy>(choices: &[T], classes: &[Class]) -> Vec<Vec<T>> {
    let least = classes.len() - usize::from(classes.last() == Some(&Class::Rest));
    (least..=classes.len().min(3).max(least)).flat_map(|count| picks(choices, count)).collect()
}

fn attributes(def: &OpDef, types: &[Type]) -> Vec<Attrs> {
    let with_type = |&ty: &Type| {
        let value = |key, kind| match kind {
            AttrKind::Type => Attr::Type(ty),
            AttrKind::Symbol => Attr::Symbol("g".into()),
            AttrKind::Str => Attr::from(if key == "scan" { "exclusive" } else { "maxsi" }),
            _ => Attr::Int(1),
        };
        def.attrs.iter().fold(Attrs::NONE, |attrs, &(key, kind)| attrs.with(key, value(key, kind)))
    };
    let takes_type = def.attrs.iter().any(|attr| matches!(attr.1, AttrKind::Type));
    types.iter().take(if takes_type { types.len() } else { 1 }).map(with_type).collect()
}

/// `base`, with this operation and a use of its result.
fn extended(
    cx: &Context,
    base: &Module,
    def: &'static OpDef,
    operands: &[Value],
    results: &[Type],
    attrs: Attrs,
) -> Module {
    let mut module = base.clone();
    let item = &mut module.items["f"];
    let (body, end) = (&mut item.body, Place::End(base.items["f"].body.entry()));
    let old = body.last(body.entry()).unwrap();
    let (finish, loc) = (body.def(old), body.loc(old));
    body.erase(old);
    let op = body.insert(end, def, loc, operands, attrs);
    let mut results: Vec<Value> = results.iter().map(|&ty| body.add_result(op, ty)).collect();
    if results.first().is_some_and(|&result| body.ty(result).is_pointer()) {
        let load = body.insert(end, cx.def(mem::LOAD), loc, &results, Attrs::of("align", 4));
        results = vec![body.add_result(load, Type::I32)];
    }
    body.insert(end, finish, loc, &results, Attrs::NONE);
    item.results = body.types(&results).to_vec();
    module
}

/// Gives whether the interpreter ran it, and whether it was written.
fn run_and_write(session: &mut Session, mut module: Module) -> [bool; 2] {
    let grid = Grid { dimensions: 1, global: [4, 1, 1], local: [4, 1, 1], offset: [0; 3] };
    let settings = Settings { check: true, ..Settings::default() };
    let outcome = aclspv_interp::run(&session.cx, &module, &Dispatch::new("f", grid, Vec::new()), &settings);
    let written = session.run_passes(&mut module, "convert-to-spirv").and_then(|()| session.write(&module));
    [outcome.diagnostics.iter().all(|found| found.code != "unimplemented-opcode"), written.is_ok()]
}

#[test]
fn each_operation_on_all_types_that_it_admits() {
    let mut session = Session::new(Options { skip_validation: true, ..Options::default() });
    let base = session.load(&[Source::new("operands.ir", OPERANDS)], &Memory::default()).unwrap();
    let body = &base.items["f"].body;
    let values = body.walk().into_iter().flat_map(|op| body.results(op).to_vec());
    let values: Vec<Value> = values.filter(|&value| body.name(value).is_some()).collect();
    let types = body.types(&values);
    let is_plain = |def: &&OpDef| {
        ["arith", "math", "vector", "mem", "gpu"].contains(&def.dialect) && !def.is(Traits::ITEM.or(Traits::TERMINATOR))
    };
    let (defs, mut panics, mut counts) = (Vec::from_iter(session.cx.all_defs().filter(is_plain)), Vec::new(), [0; 2]);
    for def in defs {
        for operands in lists(&values, def.operands) {
            let given = body.types(&operands);
            for results in lists(&types, def.results).iter().filter(|results| def.accepts(&given, results)) {
                for attrs in attributes(def, &types) {
                    let module = extended(&session.cx, &base, def, &operands, results, attrs.clone());
                    if aclspv_ir::verify(&session.cx, &module).is_err() {
                        continue;
                    }
                    match catch_unwind(AssertUnwindSafe(|| run_and_write(&mut session, module))) {
                        Ok(done) => counts = [0, 1].map(|index| counts[index] + usize::from(done[index])),
                        Err(_) => panics.push(format!("{def} {given:?} -> {results:?} {attrs:?}")),
                    }
                }
            }
        }
    }
    assert!(panics.is_empty(), "{panics:#?}");
    assert!(counts.iter().all(|&count| count > 300), "only {counts:?} were run and written");
}

#[test]
fn spirv_as_text_is_validated_before_it_runs() {
    let source = concat!(
        r#"builtin.module spirv_version=0x10300 addressing_model="Logical" memory_model="GLSL450" "#,
        r#"capabilities=["Shader"] entry_points=[{function=@k model="GLCompute" modes=[["LocalSize", 1, 1, 1]] name="k"}]"#,
        "\nspirv.Function @k() {\n spirv.Store\n spirv.Return\n}",
    );
    let valid = source.replace("spirv.Store", "");
    for (flags, stage) in [("", Stage::Cl), ("", Stage::Ssa), ("", Stage::Spirv), ("--no-validate", Stage::Spirv)] {
        let load = |source| Backend::from(Interpreter::new().stage(stage)).compile(&compiler(flags), "k.ir", source);
        let error = load(source).unwrap_err();
        assert_eq!(error.diagnostics()[0].code, "invalid-spirv", "{error}");
        load(&valid).unwrap().run(aclspv::run::Launch::new("k", [1])).unwrap();
    }
    let test = Scratch::new().with("k.ir", format!("// RUN: dce\n// EXPECT: @k() ==\n{source}"));
    let finished = test.run(env!("CARGO_BIN_EXE_aclspv-opt"), "--test k.ir");
    assert!(finished.status == 1 && finished.stdout.contains("no functions to call"), "{finished:?}");
}

/// Why the interpreter refuses a shader with these declarations, which has `%u`, `%one` and `%two`.
fn refusal(declarations: &str, code: &str) -> String {
    let numbers = "%u = OpTypeInt 32 0\n%one = OpConstant %u 1\n%two = OpConstant %u 2";
    let module = shader("", &format!("{numbers}\n{declarations}"), code);
    Backend::default().compile(&compiler(""), "k.spv", module).unwrap().preflight().unwrap_err().to_string()
}

#[test]
fn what_the_validator_leaves_unchecked_is_refused() {
    if !has_tools() {
        return;
    }
    let declarations = "%empty = OpTypeStruct\n %nothing = OpConstantNull %empty
        %pair = OpTypeArray %u %two\n %both = OpConstantComposite %pair %one %two";
    for operation in ["IAdd %one %nothing", "CompositeInsert %both %both 0", "CompositeExtract %both"] {
        let declarations = format!("{declarations}\n %odd = OpSpecConstantOp %u {operation}");
        assert!(refusal(&declarations, "%sum = OpIAdd %u %odd %one").contains("on these operands"), "{operation}");
    }
    let specialised = "%length = OpSpecConstant %u 3\n %list = OpTypeArray %u %length";
    assert!(refusal(specialised, "%short = OpCompositeConstruct %list %one").contains("on these operands"));
}

#[test]
fn large_values_have_a_budget() {
    let declarations = "%length = OpConstant %u 1000000\n %list = OpTypeArray %u %length
        %pointer = OpTypePointer Function %list";
    if has_tools() {
        let code = "%variable = OpVariable %pointer Function\n %all = OpLoad %list %variable";
        assert!(refusal(declarations, code).contains("limit-exceeded"));
    }
}
