//! Each case is a source, and the tokens or the diagnostic that it gives.

use super::*;
use aclspv_common::options::Standard;
use aclspv_common::{Feature, Profile};

const HEADERS: [(&str, &str); 6] = [
    ("once.h", "#pragma once\nonce"),
    ("guarded.h", "#ifndef GUARD\n#define GUARD\nguarded\n#endif\n"),
    ("sub/a.h", "#include \"b.h\""),
    ("sub/b.h", "beside __FILE__ __INCLUDE_LEVEL__"),
    ("first/next.h", "first\n#include_next <next.h>"),
    ("second/next.h", "second"),
];

fn run(source: &[u8], options: &Options) -> (Preprocessed, Symbols, Sources) {
    let (mut sources, mut symbols, mut files) = (Sources::default(), Symbols::default(), Memory::default());
    HEADERS.iter().for_each(|(name, text)| files.insert(name, *text));
    files.insert("k.cl", source);
    (preprocess(&mut sources, &mut symbols, "k.cl", source, options, &files), symbols, sources)
}

/// The tokens with one blank between them, or else the place and code of each diagnostic.
fn outcome(source: impl AsRef<[u8]>, options: &Options) -> String {
    let (output, symbols, sources) = run(source.as_ref(), options);
    let faults = output.diagnostics.iter().map(|diagnostic| match sources.location(diagnostic.loc) {
        Some(location) => format!("{location} {}", diagnostic.code),
        None => diagnostic.code.into(),
    });
    let tokens = output.tokens.iter().map(|token| symbols[token.text].to_owned());
    if output.diagnostics.is_empty() { tokens.collect::<Vec<_>>() } else { faults.collect() }.join(" ")
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    let options = Options { include_dirs: vec!["first".into(), "second".into()], ..Options::default() };
    for (source, expected) in cases {
        assert_eq!(outcome(source, &options), *expected, "in:\n{source}");
    }
}

#[test]
fn tokens_are_the_longest_match() {
    check(&[
        ("a+++++b>>=c...->", "a ++ ++ + b >>= c ... ->"),
        ("1.5e+3f .5 0x1p-2 1.xy 1+2", "1.5e+3f .5 0x1p-2 1.xy 1 + 2"),
        (r#"L'a' '\'' "a\"//" u8"b" größe $x"#, r#"L'a' '\'' "a\"//" u8"b" größe $x"#),
        ("a/**/b // c \\\n d\ne", "a b e"),
        ("na\\\nme +\\  \n= \"a\\\nb\"", "name += \"ab\""),
        ("%:define A <: :>\nA ??( ???)", "[ ] [ ? ]"),
    ]);
}

#[test]
fn a_macro_never_expands_inside_itself() {
    check(&[
        ("#define a a b\n#define b a\na b", "a a a b"),
        ("#define f(x) x f\nf(1)(2)", "1 f ( 2 )"),
        ("#define id(x) x\n#define a id(a) + 1\nid(id(a))", "a + 1"),
        ("#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)", "2 * 9 * g"),
        ("#define id(x) x\n#define open id(open\nopen)", "open"),
    ]);
}

#[test]
fn calls_span_lines_and_directives() {
    check(&[
        ("#define f(x, y) [x|y]\nf\n/**/ ((1,2),\n) f + f(,)", "[ ( 1 , 2 ) | ] f + [ | ]"),
        ("#define f(x) x\nf(\n#if 0\n1\n#else\n2\n#endif\n)", "2"),
        ("#define f(x) <x>\n#define g f\n#define call(h) h(1)\ng(0) call(g)", "< 0 > < 1 >"),
        ("#define E\n#define f() 1\n#define id(x) x\nf E () id(f E ())", "f ( ) 1"),
        ("#define f (x)\nf", "( x )"),
    ]);
}

#[test]
fn quoting_and_pasting() {
    check(&[
        ("#define s(x) #x\ns(  a  +\n b\"\\n\"'\"' ) s()", r#""a + b\"\\n\"'\"'" """#),
        ("#define s(x) #x\n#define x(y) s(y)\n#define N 4\ns(N) x(N) x(a/N.h) x(- N)", r#""N" "4" "a/4.h" "- 4""#),
        ("#define j(a,b,c) a##b##c\nj(1,2,3) j(,4,5) j(6,,7) j(,,8) j(,,) j(x y,,z w)", "123 45 67 8 x yz w"),
        ("#define j(a,b) a ## b\n#define N 1\n#define NN 2\nj(N,N) j(<<,=) j(1e,+) j(N,)", "2 <<= 1e+ 1"),
        ("#define h # ## #\n#define s(x) #x\n#define x(y) s(y)\nx(a h b)", "\"a ## b\""),
    ]);
}

#[test]
fn variable_arguments() {
    check(&[
        ("#define f(a, ...) a:__VA_ARGS__:#__VA_ARGS__\nf(1) f(1,2, 3)", "1 : : \"\" 1 : 2 , 3 : \"2, 3\""),
        ("#define f(a, rest...) g(a, ## rest)\nf(1) f(1,2,3)", "g ( 1 ) g ( 1 , 2 , 3 )"),
        ("#define E\n#define f(...) a##__VA_OPT__(b (,)) c\nf() f(E) f(1)", "a c a c ab ( , ) c"),
    ]);
}

#[test]
fn conditions_use_64_bit_arithmetic() {
    let holding = [
        "1 + 2 * 3 == 7 && (1 ? 2 : 3) == 2 && 10 - 3 - 2 == 5",
        "-1 > 0u && -1 < 0 && (0 ? 1u : -1) > 0",
        "18446744073709551615 == ~0u && 1 << 40 == 0x10000000000 && -8 >> 1 == -4",
        "1 || 1 / 0",
        "-7 / 2 == -3 && -7 % 2 == -1 && 010 == 8 && 0b11 == 3",
        r"'a' == 97 && '\n' == 10 && '\e' == 27 && '\377' < 0 && '\x41' == 'A'",
        "defined M_PI && defined(__has_include) && !defined nothing && !nothing && true",
        "__has_include(<aclspv.h>) && __has_include(\"sub/a.h\") && !__has_include(<no.h>)",
        "__has_attribute(__packed__) && !__has_attribute(nothing) && __has_feature(c_static_assert)",
    ];
    for condition in holding {
        check(&[(&format!("#if {condition}\nyes\n#else\nno\n#endif"), "yes")]);
    }
}

#[test]
fn skipped_groups_may_hold_anything() {
    check(&[
        ("#if 0\ndon't @\n#bad\n#if (\n#else\n#endif\n#elif 1\na\n#elif 1/0\n#else\nb\n#endif", "a"),
        ("#if 0\n/*\n#endif\n*/ \"/*\"\n#elifndef X\na\n#endif", "a"),
        ("#define D defined(X)\n#define X\n#if D\na\n#endif\n#\n", "a"),
    ]);
}

#[test]
fn includes() {
    check(&[
        ("#include \"once.h\"\n#include \"sub/../once.h\"", "once"),
        ("#include \"guarded.h\"\n#include \"guarded.h\"\n#undef GUARD\n#include \"guarded.h\"", "guarded guarded"),
        ("#define S(x) #x\n#define X(x) S(x)\n#define D sub\n#include X(D/a.h)", "beside \"sub/b.h\" 2"),
        ("#define H <next.h>\n#include H", "first second"),
    ]);
}

#[test]
fn places_and_counters() {
    check(&[
        ("__LINE__ \\\n__LINE__\n#define L __LINE__\nL __COUNTER__ __COUNTER__", "1 2 4 0 1"),
        ("#line 40 \"a/b.c\"\n__LINE__ __FILE__\n__LINE__ __FILE_NAME__", "40 \"a/b.c\" 41 \"b.c\""),
        ("# 7 \"x.c\" 1\n\n  @", "x.c:8:3 stray-character"),
        ("#define A 1\n#pragma push_macro(\"A\")\n#undef A\nA\n#pragma pop_macro(\"A\")\nA", "A 1"),
    ]);
}

#[test]
fn faults_are_reported_where_they_are() {
    check(&[
        ("a /* b", "k.cl:1:3 unclosed-comment"),
        ("a\\\n \"b", "k.cl:2:2 unclosed-literal"),
        ("#if 1\n", "k.cl:1:2 unbalanced-conditional"),
        ("#endif\n#if 1\n#else\n#else\n#endif", "k.cl:1:2 unbalanced-conditional k.cl:4:2 unbalanced-conditional"),
        ("#if 1 +\n#elif 1.0\n#endif", "k.cl:1:7 invalid-condition k.cl:2:7 invalid-condition"),
        (
            "#inclde <a>\n#error no\n#warning",
            "k.cl:1:2 unknown-directive k.cl:2:2 error-directive k.cl:3:2 warning-directive",
        ),
        (
            "#define f(a,a)\n#define g(a) #b\n#define h ##",
            "k.cl:1:13 malformed-macro k.cl:2:14 malformed-macro k.cl:3:11 malformed-macro",
        ),
        ("#define A 1\n#define A  1\n#define A 2", "k.cl:3:9 macro-redefined"),
        ("#define f(a) a\n f(1,2)", "k.cl:2:2 macro-arguments"),
        ("#define f(a) a\n f(1", "k.cl:2:2 macro-arguments"),
        ("#define f(a) a##+\nf(1)", "k.cl:2:3 invalid-paste"),
        ("#include \"no.h\"", "k.cl:1:2 include-not-found"),
        ("#pragma OPENCL EXTENSION cl_amd_printf : enable", "k.cl:1:26 ignored-pragma"),
        ("int a;\n#pragma aclspv side(host)", "k.cl:2:2 side-declaration"),
    ]);
}

#[test]
fn pragmas_become_data() {
    use PragmaKind::*;
    let source = "#pragma aclspv side(host)\n#define N 2*4\n#define U _Pragma(\"unroll N\")\n#pragma unknown\na U b
        #pragma pack(push, 2)\n#pragma pack(1)\n#pragma pack(pop)\n#pragma clang fp contract(off) reassociate(on)\nc";
    let (output, symbols, sources) = run(source.as_bytes(), &Options::default());
    let pragmas: Vec<_> = output.pragmas.iter().map(|pragma| (pragma.before, pragma.kind)).collect();
    let late =
        [Pack(Some(2)), Pack(Some(1)), Pack(None), Contract(Some(false)), Reassociate(true)].map(|kind| (2, kind));
    assert_eq!(pragmas, [&[(0, Side(Some(super::Side::Host))), (1, Unroll(Some(8)))][..], &late].concat());

    let again = run(output.to_text(&symbols, &sources).as_bytes(), &Options::default()).0;
    assert!(again.pragmas.iter().map(|pragma| (pragma.before, pragma.kind)).eq(pragmas));
}

#[test]
fn printed_tokens_stay_apart() {
    let (output, symbols, sources) = run(b"#define f(x) x\n  f(+)+f(/)*f(a)1\nb(c)", &Options::default());
    assert_eq!(output.to_text(&symbols, &sources), "  + +/ *a 1\nb(c)\n");
}

#[test]
fn predefined_macros_follow_the_standard_and_the_profile() {
    let source = "__OPENCL_C_VERSION__ cl_khr_fp64 __opencl_c_fp64 __ACLSPV_HOST__ __SIZEOF_POINTER__ CHAR_BIT";
    let mut options = Options::default();
    assert_eq!(outcome(source, &options), "120 1 __opencl_c_fp64 __ACLSPV_HOST__ 4 8");
    options.standard = Standard::Cl3_0;
    assert_eq!(outcome(source, &options), "300 1 1 __ACLSPV_HOST__ 4 8");
    options.profile.features.remove(&Feature::Float64);
    assert_eq!(outcome(source, &options), "300 cl_khr_fp64 __opencl_c_fp64 __ACLSPV_HOST__ 4 8");
    options.profile = Profile::named("host").unwrap();
    assert_eq!(outcome(source, &options), "__OPENCL_C_VERSION__ cl_khr_fp64 __opencl_c_fp64 1 8 8");
}

#[test]
fn flags_apply_in_order() {
    let define = |text: &str| MacroFlag::Define(text.into());
    let undefine = |text: &str| MacroFlag::Undefine(text.into());
    let macros =
        vec![define("A"), define("B="), define("C=1"), undefine("C"), undefine("M_PI"), define("f(x,y)=x##y==1;")];
    let options = Options { macros, forced_includes: vec!["once.h".into()], ..Options::default() };
    assert_eq!(outcome("A B C M_PI f(a,b)\n#include \"once.h\"", &options), "once 1 C M_PI ab == 1 ;");
}

#[test]
fn every_way_to_save_a_file_gives_the_same_text() {
    let text = "// größe\n#define A \\\n 1\n\u{c}A";
    let utf16 = |unit: fn(u16) -> [u8; 2], mark| format!("{mark}{text}").encode_utf16().flat_map(unit).collect();
    let saved: [Vec<u8>; 7] = [
        format!("\u{feff}{text}").into(),
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.chars().map(|letter| letter as u8).collect(),
        utf16(u16::to_le_bytes, "\u{feff}"),
        utf16(u16::to_be_bytes, "\u{feff}"),
        utf16(u16::to_le_bytes, ""),
    ];
    for bytes in saved {
        assert_eq!(decode(&bytes).unwrap(), text);
        assert_eq!(outcome(bytes, &Options::default()), "1");
    }
    assert_eq!(outcome(b"\x7fELF\0\x01", &Options::default()), "unreadable-file");
}

#[test]
fn runaway_input_is_refused() {
    let nested = |open: &str, close: &str| format!("{}1{}", open.repeat(300), close.repeat(300));
    for source in [
        "#include \"k.cl\"".into(),
        format!("#if {}\n#endif", nested("(", ")")),
        format!("#define f(x) x\n{}", nested("f(", ")")),
        format!("#define j(x) x##x\n#define d(x) j(x)\n{}a{}", "d(".repeat(40), ")".repeat(40)),
    ] {
        assert!(outcome(&source, &Options::default()).ends_with("limit-exceeded"), "in:\n{source}");
    }
}

#[test]
fn a_diagnostic_shows_the_macros_that_led_to_it() {
    let (output, _, sources) = run(b"#define INNER 1 + @\n#define OUTER (INNER)\n\tx = OUTER;", &Options::default());
    let expected = "\
k.cl:3:6: error: stray '@' (U+0040) in the program [stray-character]
    3 |     x = OUTER;
      |         ^~~~~
k.cl:2:16: note: expanded from macro 'OUTER'
    2 | #define OUTER (INNER)
      |                ^~~~~
k.cl:1:19: note: expanded from macro 'INNER'
    1 | #define INNER 1 + @
      |                   ^";
    assert_eq!(sources.report(&output.diagnostics[0]).to_string(), expected);
}

/// Any soup of the preprocessor's own words ends in tokens or diagnostics, and its tokens can be printed and read again.
/// `ACLSPV_FUZZ_CASES` sets how many are tried.
#[test]
fn random_text_never_panics() {
    let directives = "define f(x)|define g(x,...)|define A|define B()|undef A|undef f|if|ifdef|ifndef|elif|else|endif|line|\
        include|include_next|error|pragma|pragma once|pragma unroll|pragma pack(|pragma clang loop|pragma aclspv side(|\
        pragma push_macro(\"f\")|pragma pop_macro(\"f\")|";
    let words = "f f( g( A B x x ( ) ) ) , # ## ## ... __VA_ARGS__ __VA_OPT__( defined __has_include( _Pragma( __LINE__ \
        __FILE__ \"once.h\" \"unroll\" < > ? : / % << - ! 0 1 0x 9223372036854775808 1e 'a' '\\ \" \\ \\\n ??/ ??= %: /* */ // é . \
        push pop host \n \n";
    let (directives, words) = (Vec::from_iter(directives.split('|')), Vec::from_iter(words.split(' ')));
    for case in 0..std::env::var("ACLSPV_FUZZ_CASES").map_or(3000, |count| count.parse().unwrap()) {
        let mut state: u64 = case;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % bound
        };
        let mut source = String::new();
        for _ in 0..below(12) {
            source += &match below(3) {
                0 => "\n".into(),
                1 => format!("\n#{} ", directives[below(4)]),
                _ => format!("\n#{} ", directives[below(directives.len())]),
            };
            (0..below(9)).for_each(|_| source.extend([words[below(words.len())], ["", " "][below(2)]]));
        }
        let (output, symbols, sources) = run(source.as_bytes(), &Options::default());
        assert!(output.diagnostics.iter().all(|diagnostic| !sources.report(diagnostic).to_string().is_empty()));
        let tokens = Vec::from_iter(output.tokens.iter().map(|token| &symbols[token.text]));
        let mut again = Symbols::default();
        let read = Lexer::split(&output.to_text(&symbols, &sources), &mut again);
        let read = read.iter().map(|token| &again[token.text]);
        assert!(!output.pragmas.is_empty() || read.eq(tokens), "in:\n{source}");
    }
}
