//! A plug-in as a whole citizen: from C, through the optimiser, and out to SPIR-V, for one compiler alone.

use crate::support::{Scratch, backends, vulkan};
use crate::{KERNEL, assert_has, load_planted, messages, with_kernel};
use aclspv::Compiler;
use aclspv::plugin::dialects::{arith, carrier, func, keys, mem, scf};
use aclspv::plugin::rewrite::Rewrite;
use aclspv::plugin::*;
use aclspv::run::{Interpreter, Launch, Stage};

const FIXED: TypeDef = TypeDef::new("fix.number", "Sixteen bits of fraction.", |_| Ok(Type::I32));
const NUMBER: Class = Class::Dialect(FIXED.name);
const WORD: Class = Class::Exactly(Type::I32);
const PURE: OpDef = OpDef::new().with(Traits::PURE);

ops! {
    /// Fixed point, and some other shapes of operation.
    dialect fix with &[FIXED];

    /// The product.
    MUL "mul" = PURE.takes(&[NUMBER, NUMBER]).gives(&[NUMBER]).lower(lower_mul);
    /// Adds its attribute `by`.
    SHIFT "shift" = PURE.takes(&[WORD]).gives(&[WORD]).attrs(&[("by", AttrKind::Int)])
        .eval_with_attrs(|attrs, _, _| {
            let by = attrs.int("by")? as u32;
            Some(meaning::unary(move |x: u32| x.wrapping_add(by)))
        });
    /// The bits in the other order.
    MIRROR "mirror" = PURE.takes(&[WORD]).gives(&[WORD]).instruction("BitReverse")
        .eval(|_, _| Some(meaning::unary(u32::reverse_bits)));
    /// Runs its region, and does not say so.
    BLOCK "block" = OpDef::new().regions(Count::Exactly(1)).lower(|b, op| {
        let (scope, _) = scf::scope(b, &[]);
        let regions = b.body.regions(op).to_vec();
        b.body.set_regions(op, &[]);
        b.body.set_regions(scope, &regions);
        Ok(Rewrite::Replace(Values::new()))
    });
}

fn lower_mul(b: &mut Builder, op: Op) -> Result<Rewrite> {
    let halves = b.body.first_operands::<2>(op).map(|number| {
        let bits = carrier::unwrap(b, number);
        b.apply_with(arith::SHRSI, bits, 8)
    });
    let (product, ty) = (b.apply(arith::MULI, &halves), b.ty(b.body.result(op)));
    Ok(carrier::wrap(b, product, ty).into())
}

const LABEL: PassOption = PassOption::text("label", "What each warning starts with.");

/// Warns of each annotation, with its line.
fn list_annotations(pass: &mut PassContext, module: &Module) -> Result<()> {
    let label = pass.text(&LABEL).unwrap_or_default().to_owned();
    for item in module.items() {
        let params = item.attrs.list(keys::PARAMS).iter().filter_map(Attr::as_dict).map(|attrs| (attrs, item.loc));
        let ops = item.body.walk().into_iter().map(|op| (item.body.attrs(op), item.body.loc(op)));
        for (attrs, loc) in [(&item.attrs, item.loc)].into_iter().chain(params).chain(ops) {
            for text in attrs.list(keys::ANNOTATIONS).iter().filter_map(Attr::as_str) {
                let line = pass.cx.location(loc).unwrap().line;
                pass.diagnostics.push(Diagnostic::warning("annotated", loc, format!("{label}{line} {text}")));
            }
        }
    }
    Ok(())
}

/// Has each kernel write 7 to a new buffer.
fn sign(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    for kernel in module.items_mut().filter(|item| func::is_kernel(item)) {
        let out =
            func::add_kernel_parameter(kernel, "signature", Type::I32.with_sign(Sign::Signed), Some(Space::Global));
        let (start, loc) = (kernel.body.start_of(kernel.body.entry()), kernel.loc);
        let b = &mut Builder::new(pass.cx, &mut kernel.body, start, loc);
        let seven = b.constant(Type::I32, 7);
        mem::store(b, out, seven, 4);
    }
    pass.run("func.func(canonicalize)", module)
}

static PLUGIN: Plugin = Plugin::new("fix")
    .dialects(&[&DIALECT])
    .pragmas(&["fix"])
    .declarations(
        r#"typedef struct { int bits; } fixed;
        fixed fmul(fixed, fixed) __attribute__((annotate("aclspv_op(fix.mul)")));
        uint mirror(uint) __attribute__((annotate("aclspv_op(fix.mirror)")));"#,
    )
    .passes(&[
        analysis("list-annotations", "", list_annotations).options(&[LABEL]),
        module_pass("sign", "", sign),
        module_pass("recur", "", |pass, module| pass.run("recur", module)),
    ]);

fn compiler(flags: &[&str]) -> Compiler {
    Compiler::new().plugin(PLUGIN).unwrap().args(flags).unwrap()
}

fn refusal(flags: &[&str], source: &str) -> String {
    compiler(flags).compile("k.cl", source).unwrap_err().to_string()
}

#[test]
fn a_type_and_an_instruction_are_usable_from_c_by_one_compiler() {
    let source = "kernel void k(global fixed *x) {
        fixed power = x[0];
        for (int i = 0; i < x[2].bits; i++) power = fmul(power, x[0]);
        x[0] = power;
        x[1].bits = mirror(x[1].bits) + mirror(0x80000000u);
    }";
    for (backend, level) in backends().iter().flat_map(|backend| [(backend, "-O0"), (backend, "-O2")]) {
        let mut x = [-0x18000, 6, 2];
        backend
            .compile(&compiler(&[level]), "k.cl", source)
            .unwrap()
            .run(Launch::new("k", [1]).buffer(&mut x))
            .unwrap();
        assert_eq!(x, [-0x36000, 0x6000_0001, 2]);
    }
    assert_has(&Compiler::new().compile("k.cl", source).unwrap_err().to_string(), "fixed");
}

#[test]
fn attributes_and_regions_reach_the_hooks() {
    let source = "func.func @k(%out: ptr<global>) kernel params=[{name=\"out\"}] {
        fix.block {
            %x = fix.shift 40 by=2 : i32
            mem.store %out, %x align=4
            scf.exit
        }
        func.return
    }";
    for backend in backends() {
        let mut out = [0];
        backend.compile(&compiler(&[]), "k.ir", source).unwrap().run(Launch::new("k", [1]).buffer(&mut out)).unwrap();
        assert_eq!(out, [42]);
    }
}

#[test]
fn annotations_and_pragmas_reach_a_pass_with_its_text_option() {
    let source = "#define N 4
        __attribute__((annotate(\"hot\"))) kernel void k(global int *x __attribute__((annotate(\"a \\\"b\\\"\")))) {
            #pragma fix scale(N)  now
            int y = x[0];
            #pragma other
            _Pragma(\"fix tile N\") for (int i = 0; i < y; i++) x[i]++;
            while (x[0]--) {}
        }";
    let module =
        compiler(&["--pipeline", r#"at-start=list-annotations{label="\"at, }"}"#]).compile("k.cl", source).unwrap();
    let seen = Vec::from_iter(module.warnings().iter().map(|warning| warning.message.strip_prefix("\"at, }").unwrap()));
    // A parameter is also a variable.
    assert_eq!(seen, ["2 hot", "2 a \"b\"", "2 a \"b\"", "4 fix scale(4) now", "6 fix tile 4"]);
}

#[test]
fn an_added_parameter_is_in_the_record() {
    for backend in backends() {
        let compiler = compiler(&["--pipeline", "before-optimization=sign"]);
        let program = backend.compile(&compiler, "k.cl", "kernel void k(global int *x, int n) { *x = n; }").unwrap();
        assert_eq!(program.reflection().kernels[0].args[2].name, "signature");
        let (mut x, mut signature) = ([0], [0]);
        program.run(Launch::new("k", [1]).buffer(&mut x).value(&-3).buffer(&mut signature)).unwrap();
        assert_eq!([x, signature], [[-3], [7]]);
    }
}

#[test]
fn a_prototype_can_be_an_instruction() {
    let source = r#"
        #define INSTRUCTION(text) __attribute__((annotate("aclspv_instruction(" text ")")))
        int extract(int, int, int) INSTRUCTION("OpBitFieldSExtract, pure");
        uint2 top(uint2) INSTRUCTION("GLSL.std.450:75");
        kernel void k(global int *x) { x[0] = extract(x[0], 4, 8); vstore2(as_int2(top((uint2)(x[1], x[2]))), 0, x + 1); }"#;
    for backend in [Interpreter::new().stage(Stage::Spirv).into()].into_iter().chain(vulkan().cloned()) {
        let mut x = [0xf80, -1, 9];
        backend.compile(&Compiler::new(), "k.cl", source).unwrap().run(Launch::new("k", [1]).buffer(&mut x)).unwrap();
        assert_eq!(x, [-8, 31, 3]);
    }
}

#[test]
fn the_record_shows_what_an_instruction_needs_and_a_body_serves_other_targets() {
    let source = r#"
        __attribute__((annotate("aclspv_instruction(ReadClockKHR, capability=ShaderClockKHR, "
                                "extension=SPV_KHR_shader_clock, feature=shaderSubgroupClock)")))
        uint2 now(uint scope) { return 5; }
        kernel void k(global uint2 *x) { *x = now(3); }"#;
    let record = Scratch::new().with("k.cl", source).aclspv("reflect k.cl").success();
    for name in ["ShaderClockKHR", "SPV_KHR_shader_clock", "shaderSubgroupClock"] {
        assert_has(&record, name);
    }
    let (web, mut x) = (Compiler::new().flags("--target webgpu").unwrap(), [0u32; 2]);
    let program = aclspv::run::Backend::from(Interpreter::new()).compile(&web, "k.cl", source).unwrap();
    program.run(Launch::new("k", [64]).buffer(&mut x)).unwrap();
    assert!(x == [5, 5] && program.reflection().requirements.is_empty());
}

#[test]
fn a_false_declaration_is_refused_with_its_cause() {
    for (annotation, cause) in [
        ("aclspv_instruction(Nothing)", "SPIR-V has no instruction 'Nothing'"),
        ("aclspv_instruction(Branch)", "gives a module its shape"),
        ("aclspv_instruction(Not, capability=Magic)", "no capability 'Magic'"),
        ("aclspv_instruction(Not, fast)", "not 'fast'"),
        ("aclspv_instruction(IAdd)", "OpIAdd cannot take 1 operands"),
        ("aclspv_instruction(FNegate)", "FNegate"),
        ("aclspv_op(fix.absent)", "there is no operation 'fix.absent'"),
        ("aclspv_op(fix.block)", "no function can stand for 'fix.block'"),
        ("aclspv_op(arith.negf)", "not those of 'arith.negf'"),
        ("aclspv_op", "takes a name in parentheses"),
    ] {
        let source = format!(
            "int f(int) __attribute__((annotate(\"{annotation}\")));\nkernel void k(global int *x) {{ *x = f(*x); }}"
        );
        assert_has(&refusal(&[], &source), cause);
    }
}

#[test]
fn false_pipelines_and_plugins_are_refused() {
    assert_has(&refusal(&["--pipeline", "optimise=dce"], KERNEL), "did you mean 'optimize'?");
    assert_has(&refusal(&["--pipeline", "optimize=recur"], KERNEL), "'recur' goes further");
    assert_has(&refusal(&["--pipeline", "optimize=optimize"], KERNEL), "optimize");
    assert_has(&refusal(&["--pipeline", "at-start=list-annotations{label=\"a}"], KERNEL), "this quote is not closed");
    let twin = Plugin::new("twin").dialects(PLUGIN.dialects);
    assert_has(&compiler(&[]).plugin(twin).unwrap_err().to_string(), "the name 'fix' is taken");
}

#[test]
fn a_recipe_names_a_plugin_and_a_pipeline_for_one_configuration() {
    let plugin = load_planted().replace("--load-pass-plugin", "--plugin");
    let recipe = format!(
        "[project]\nfiles = ['k.cl']\n[configuration.plain]\ntarget = 'vulkan1.3'\n\
         [configuration.odd]\ntarget = 'vulkan1.3'\nflags = \"{plugin} --pipeline after-optimization=swap-subtraction\""
    );
    let folder =
        Scratch::new().with("k.cl", "kernel void k(global int *x) { x[0] -= x[1]; }").with("aclspv.toml", recipe);
    messages(folder.aclspv("build"));
    for (configuration, result) in [("plain", "= 4 1"), ("odd", "= -4 1")] {
        assert_has(&folder.aclspv(&format!("run build/{configuration}/k.spv --global 1 --arg 5,1")).success(), result);
    }
    with_kernel().aclspv("compile k.cl --plugin absent.so").assert_failure(1, "cannot use the plug-in 'absent.so'");
}
