//! IR text on real code, and at its limits.

use aclspv::internal::{Disk, Session, Source};
use aclspv_ir::manager::Pipeline;
use aclspv_ir::text::{self, MAX_ATTRIBUTE_DEPTH, MAX_REGION_DEPTH, Style};

/// Reads `printed` in a context of its own, as another process would.
fn print_again(printed: &str, style: Style) -> Result<String, String> {
    let mut cx = aclspv_dialects::context();
    match text::parse(&mut cx, "printed.ir", printed) {
        Ok(module) => Ok(text::print_with(&cx, &module, style)),
        Err(error) => Err(cx.sources.report(&error).to_string()),
    }
}

#[test]
fn every_stage_of_every_test_kernel_prints_parses_and_prints_the_same() {
    let mut paths: Vec<_> = std::fs::read_dir("tests/kernels").unwrap().map(|entry| entry.unwrap().path()).collect();
    while let Some(path) = paths.pop() {
        if let Ok(entries) = path.read_dir() {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            check_stages(&Source::read(&path).unwrap());
        }
    }
}

fn check_stages(source: &Source) {
    let (style, mut checked) = (Style { locations: true }, String::new());
    let mut check = |session: &Session, module: &_, stage: &str| {
        let printed = text::print_with(&session.cx, module, style);
        if printed != checked {
            let again =
                print_again(&printed, style).unwrap_or_else(|why| panic!("{} after {stage}: {why}", source.name));
            assert_eq!(again, printed, "{} after {stage}", source.name);
            checked = printed;
        }
    };
    let mut session = Session::new(Default::default());
    let mut module = session.load(std::slice::from_ref(source), &Disk).unwrap();
    check(&session, &module, "the front end");
    for step in session.pipeline("standard").unwrap().steps {
        let single = Pipeline { steps: vec![step] }.to_string();
        session.run_passes(&mut module, &single).unwrap();
        check(&session, &module, &single);
    }
    let words = session.write(&module).unwrap();
    let imported = session.import(&words).unwrap();
    check(&session, &imported, "import");
}

#[test]
fn regions_nest_to_the_limit_on_a_small_stack() {
    let nest = |depth: usize| {
        let (opening, closing) = ("scf.scope {\n".repeat(depth - 1), "func.return\n}\n".repeat(depth));
        print_again(&format!("func.func @f() {{\n{opening}{closing}"), Style::default())
    };
    let printed = nest(MAX_REGION_DEPTH).unwrap();
    assert_eq!(print_again(&printed, Style::default()).unwrap(), printed);
    assert!(nest(MAX_REGION_DEPTH + 1).unwrap_err().contains("regions nest more than"));
}

#[test]
fn attributes_and_types_nest_to_the_limit_and_print_in_linear_size() {
    let lists = |depth| format!("builtin.module a={}{}", "[".repeat(depth), "]".repeat(depth));
    let pairs = |depth: usize| {
        let aliases: String =
            (0..depth).map(|level| format!("!t{} = !d.pair<!t{level}, !t{level}>\n", level + 1)).collect();
        format!("!t0 = f32\n{aliases}builtin.module a=!t{depth}")
    };
    for nest in [&lists as &dyn Fn(usize) -> String, &pairs] {
        assert!(print_again(&nest(MAX_ATTRIBUTE_DEPTH), Style::default()).unwrap().len() < 100 * MAX_ATTRIBUTE_DEPTH);
        assert!(print_again(&nest(MAX_ATTRIBUTE_DEPTH + 1), Style::default()).unwrap_err().contains("nest more than"));
    }
}

#[test]
fn every_half_and_a_spread_of_wider_floats_keep_their_bits() {
    use aclspv_ir::Type;
    for ty in [Type::F16, Type::F32, Type::F64] {
        for bits in (0..=u64::from(u16::MAX)).map(|index| index.wrapping_mul(0x9e37_79b9_7f4a_7c15) & ty.mask()) {
            assert_eq!(text::parse_constant(ty, &text::format_constant(ty, bits)), Some(bits), "{ty} {bits:#x}");
        }
    }
}
