//! No reader panics or hangs, whatever it is given. Each test is one reader, with its seeds and its quick batch.

mod campaign;
mod mutate;
mod pumping;

use aclspv::internal::{Given, Memory, Recipe, Session, Source, Stage, TestFile, npy};
use aclspv_common::options::RuleFile;
use aclspv_ir::text;
use campaign::{Reader, seeds};
use mutate::Unit;
use std::sync::LazyLock;

fn session() -> Session {
    Session::new(Default::default())
}

fn fuzz_text(name: &'static str, batch: u64, seeds: Vec<Vec<u8>>, read: fn(&[u8]) -> bool) {
    Reader { name, unit: Unit::Text, seeds, read }.fuzz(batch);
}

fn lines(text: &str) -> Vec<Vec<u8>> {
    text.lines().map(Vec::from).collect()
}

/// Whether something was accepted. A refusal must also render.
fn accepted<T>(outcome: aclspv::Result<T>) -> bool {
    outcome.inspect_err(|error| assert!(!error.to_string().is_empty())).is_ok()
}

#[test]
fn preprocessor() {
    fuzz_text("preprocessor", 500, seeds("h", "tests/cli"), |input| {
        let mut files = Memory::default();
        files.insert("again.h", input);
        accepted(session().preprocess(&Source::new("fuzz.cl", input), &files))
    });
}

/// What the front end accepts must compile, or be refused with a cause.
#[test]
fn parser() {
    fuzz_text("parser", 100, seeds("cl", "tests/kernels"), |input| {
        compiles(session().words(&Source::new("fuzz.cl", input), &Memory::default()))
    });
}

fn compiles(outcome: aclspv::Result<Vec<u32>>) -> bool {
    let is_invalid = |error: &aclspv::Error| error.diagnostics().iter().any(|found| found.code == "invalid-spirv");
    assert!(!outcome.as_ref().is_err_and(is_invalid), "{outcome:?}");
    accepted(outcome)
}

#[test]
fn ir_text() {
    fuzz_text("ir_text", 500, seeds("ir", "tests/passes"), |input| {
        let (mut session, source) = (session(), Source::new("fuzz.ir", input));
        let Ok(module) = session.load(std::slice::from_ref(&source), &Memory::default()) else { return false };
        let printed = text::print(&session.cx, &module);
        let again = text::parse(&mut session.cx, "printed.ir", &printed).expect("printed text parses");
        assert_eq!(text::print(&session.cx, &again), printed);
        if !aclspv_dialects::spirv::is_stage_of(&module) {
            _ = aclspv_interp::preflight(&session.cx, &module);
        }
        let binary = session.module(&source, &Memory::default(), Stage::Spirv);
        accepted(binary.inspect(|binary| _ = aclspv_interp::preflight(&session.cx, binary)));
        true
    });
}

#[test]
fn pipelines() {
    fuzz_text("pipelines", 1000, lines(include_str!("seeds/pipelines.txt")), |input| {
        let mut session = session();
        let Ok(printed) = session.pipeline(&String::from_utf8_lossy(input)).map(|pipeline| pipeline.to_string()) else {
            return false;
        };
        // Anchors count as elements, so the longest pipelines print past the limit.
        session.pipeline(&printed).inspect(|again| assert_eq!(again.to_string(), printed)).is_ok()
    });
}

#[test]
fn rule_files() {
    let seeds = lines(include_str!("../../passes/src/optimize/peephole/built_in.rules"));
    fuzz_text("rule_files", 150, seeds, |input| {
        let (mut session, text) = (session(), String::from_utf8_lossy(input).into());
        session.options.rules.push(RuleFile { name: "fuzz.rules".into(), text });
        let source = Source::new("seed.ir", include_str!("seeds/loop.ir"));
        let mut module = session.load(&[source], &Memory::default()).unwrap();
        accepted(session.run_passes(&mut module, "structurize,peephole"))
    });
}

#[test]
fn recipes() {
    fuzz_text("recipes", 1000, seeds("toml", "tests/cli"), |input| {
        let (mut files, path) = (Memory::default(), "tests/fuzz/seeds/aclspv.toml");
        files.insert(path, input);
        accepted(Recipe::read(path.as_ref(), &files))
    });
}

/// Sizes in these formats are honoured up to gigabytes, which would only test the machine.
fn asks_for_much(text: &str) -> bool {
    let numbers = text.split(|letter: char| !letter.is_ascii_digit() && letter != 'x');
    let product = |sizes: &str| sizes.split('x').filter_map(|size| size.parse::<f64>().ok()).product::<f64>();
    numbers.map(product).any(|count| (1e6..2e10).contains(&count))
}

#[test]
fn test_files() {
    fuzz_text("test_files", 500, seeds("cl", "tests/kernels"), |input| {
        let text = String::from_utf8_lossy(input);
        !asks_for_much(&text) && TestFile::parse("fuzz.cl".as_ref(), &text).is_ok()
    });
}

fn compile_seed(seed: &[u8]) -> Option<aclspv::Module> {
    aclspv::Compiler::new().flags("-g").unwrap().compile("seed.cl", seed).ok()
}

#[test]
fn spirv_import() {
    let seeds = seeds("cl", "tests/kernels").iter().filter_map(|seed| Some(compile_seed(seed)?.to_bytes())).collect();
    let read = |input: &[u8]| {
        let (mut session, source) = (session(), Source::new("fuzz.spv", input));
        let Ok(module) = session.module(&source, &Memory::default(), Stage::Spirv) else { return false };
        let words = source.words().unwrap();
        _ = (text::print(&session.cx, &module), aclspv_interp::preflight(&session.cx, &module), session.write(&module));
        accepted(session.disassemble(&words)) & accepted(session.reflection(&words))
    };
    Reader { name: "spirv_import", unit: Unit::Word, seeds, read }.fuzz(300);
}

#[test]
fn run_arguments() {
    static MODULE: LazyLock<aclspv::Module> = LazyLock::new(|| {
        let source = "struct S { int a; float2 b; };
            kernel void k(global float3 *a, constant uchar *b, local int *c, long2 d, struct S e, global struct S *f,
                          image2d_t g, sampler_t h) {}";
        compile_seed(source.as_bytes()).unwrap()
    });
    fuzz_text("run_arguments", 1500, lines(include_str!("seeds/arguments.txt")), |input| {
        let (text, parameters) = (String::from_utf8_lossy(input), &MODULE.reflection().kernels[0].args);
        let (structs, is_tame) = (&MODULE.reflection().structs, !asks_for_much(&text) && !text.contains('@'));
        let parses = |parameter| Given::parse(&text, parameter, structs, &[2, 3]).is_ok();
        // Every parameter tries the text, also after one has accepted it.
        is_tame && Vec::from_iter(parameters.iter().map(parses)).contains(&true)
    });
}

#[test]
fn npy_files() {
    let file = |header: &str| {
        let length = (header.len() as u16 + 1).to_le_bytes();
        [b"\x93NUMPY\x01\x00", &length[..], header.as_bytes(), b"\n", &[1; 24]].concat()
    };
    let headers = [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }",
        "{'descr': '>i8', 'fortran_order': True, 'shape': (3,), }",
        "{'descr': [('a', '|u1'), ('', '|V3'), ('b', [('c', '>f2', (2,))])], 'fortran_order': True, 'shape': (3, 1), }",
    ];
    fuzz_text("npy_files", 500, headers.map(file).into(), |input| {
        npy::read(input.to_vec()).and_then(npy::Stored::into_own_type).is_ok()
    });
}
