//! Every built-in rule is true and fires, and bad rules are refused.

use super::rule::{Rule, Scope, Test};
use super::*;
use aclspv_analysis::bits::Facts;
use aclspv_dialects::{arith, func, gpu};
use aclspv_ir::{Attrs, Builder, OpDef, Type, Value, Values};

fn refusal(text: &str) -> String {
    check_rules(&aclspv_dialects::context(), text, Loc::UNKNOWN).expect_err("the rule is refused").message
}

#[test]
fn every_built_in_rule_holds_on_sample_values() {
    assert_eq!(check_rules(&aclspv_dialects::context(), catalog::BUILT_IN, Loc::UNKNOWN), Ok(()));
}

#[test]
fn skimming_sees_what_parsing_does() {
    let parsed = Entry::all_in(&aclspv_dialects::context(), [catalog::BUILT_IN].into_iter());
    let summary = |entries: &[Entry]| Vec::from_iter(entries.iter().map(|it| (it.name(), it.root, it.outline)));
    assert_eq!(summary(&catalog::SKIMMED), summary(&parsed));
}

#[test]
fn a_condition_on_rates_excuses_no_false_rule() {
    assert!(refusal("a: (subi (subi ?x ?a) ?b) => (subi ?x (subi ?a ?b)) if steadier(?a, ?x)").contains("is false"));
}

#[test]
fn a_false_rule_is_refused_with_a_counter_example() {
    let message = refusal("halve: (divsi ?x 2) => (shrsi ?x 1)");
    assert!(message.contains("?x = i32 -") && message.contains("is false"), "{message}");
    assert!(refusal("zero: (addf ?x 0.0) => ?x").contains("?x = f32 -0.0"));
}

#[test]
fn an_ill_formed_rule_is_refused_with_the_cause() {
    assert_eq!(refusal("a: (addi ?x 1) => ?y"), "'?y' is not in the pattern");
    assert_eq!(refusal("a: (adi ?x 1) => ?x"), "unknown operation 'adi'");
    assert_eq!(refusal("a: (addi ?x) => ?x"), "expected an operand");
    assert!(refusal("a: (addi ?x 1.5) => ?x").contains("never applies"));
    assert!(refusal(&format!("a: {}", "(clz ".repeat(100_000))).contains("at most 16 operations"));
}

#[test]
fn a_rule_is_tried_at_every_width_and_beyond_the_round_numbers() {
    let ninth = "ninth: (divui ?x 9) => (shrui (mulhui ?x 0x38e38e39) 1) if narrow(?x)";
    assert!(refusal(ninth).contains("?x = i16 "));
    assert!(refusal("hit: (eq ?x 12345) => 0 if wide(?x)").contains("?x = i64 12345"));
    assert!(refusal("rare: (andi (andi ?x 0x4200) (xori (shrui ?x 5) 0x4000)) => 0 if wide(?x)").contains("is false"));
}

/// Builds a term as operations, with no folding.
struct Operations<'a> {
    b: Builder<'a>,
    variables: Values,
}

impl Scope for Operations<'_> {
    type Item = Value;

    fn variable(&self, index: usize) -> Value {
        self.variables[index]
    }

    fn type_of(&self, value: Value) -> Type {
        self.b.ty(value)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.b.constant(ty, bits)
    }

    fn apply(&mut self, def: &'static OpDef, operands: &[Value], ty: Type) -> Value {
        let op = self.b.create(def.kind, operands, &[ty], Attrs::NONE);
        self.b.body.result(op)
    }
}

/// A function that computes the pattern. A `#c` is its sample, and a `?x` an unknown with at most its sample's bits.
/// Where the rule asks for rates, `?a`, `?b` and `?n` are uniform.
fn instance(cx: &mut Context, rule: &Rule, samples: &[Facts], (ty, open): check::Typing) -> Option<Body> {
    let asks_rates = rule.conditions.iter().any(|(condition, _)| matches!(condition.test, Test::Rates(_)));
    let mut body = Body::with_params(&Vec::from_iter(samples.iter().map(|sample| sample.ty)));
    let (entry, mut variables) = (body.entry(), Values::from(body.params()));
    let mut b = Builder::at_end(cx, &mut body, entry, Loc::UNKNOWN);
    for ((variable, name), sample) in variables.iter_mut().zip(&rule.variables).zip(samples) {
        if name.starts_with('#') {
            *variable = b.constant(sample.ty, sample.constant?);
        } else if sample.ty.is_int() {
            if asks_rates && matches!(&name[..], "?a" | "?b" | "?n") {
                let uniform = b.value(gpu::NUM_SUBGROUPS, &[], Type::I32, Attrs::NONE);
                *variable = arith::resize(&mut b, uniform, sample.ty, false);
            }
            *variable = b.apply_with(arith::ANDI, *variable, sample.constant.filter(|&bits| bits != 0)?);
        }
    }
    let mut code = Operations { b, variables };
    let result = rule.pattern.build(&mut code, Some(ty), open)?;
    code.b.jump(func::RETURN, &[result], &[]);
    Some(body)
}

/// Whether the pass would find some instance of the rule's pattern, and then learn something from it.
fn fires(cx: &mut Context, rule: &Rule, own: &[&str]) -> bool {
    let own = Entry::all_in(cx, own.iter().copied());
    let others = catalog::SKIMMED.iter().chain(&own).map(Entry::name).filter(|&name| name != rule.name);
    let (mode, catalog) = (check::mode_for(rule), Catalog::new(&own, &Vec::from_iter(others).join(",")).unwrap());
    let fired = check::for_each_trial(rule, |samples, typing| {
        let Some(body) = rule.allows(samples, typing.0, mode).then(|| instance(cx, rule, samples, typing)).flatten()
        else {
            return Ok(());
        };
        let (code, search) = (Code::new(&body), Search { cx, catalog: &catalog, mode });
        let openings = code.openings(&search);
        let (mut graph, _, openings) = graph::of(&code, &code.around(&openings, ITERATIONS.default), &openings);
        if graph::saturate(&mut graph, &search, openings, 1).is_empty() { Ok(()) } else { Err(()) }
    });
    fired.is_err()
}

fn idle_rules(text: &str, own: &[&str]) -> Vec<String> {
    let cx = &mut aclspv_dialects::context();
    let rules = parse::rules(cx, text, Loc::UNKNOWN).unwrap();
    assert!(!rules.is_empty());
    rules.into_iter().filter(|rule| !fires(cx, rule, own)).map(|rule| rule.name).collect()
}

#[test]
fn every_built_in_rule_fires() {
    assert_eq!(idle_rules(catalog::BUILT_IN, &[]), [""; 0]);
}

#[test]
fn a_rule_fires_however_it_repeats_its_variables() {
    let text = "\
        or-minus-and: (subi (ori ?x ?y) (andi ?x ?y)) => (xori ?x ?y)
        mirrored:(subi (ori ?x ?y) (andi ?y ?x))=>(xori ?x ?y)
        beside: (minui ?x (maxui ?x ?x)) => ?x
        constant-twice: (subi (addi ?x #a) (addi ?y #a)) => (subi ?x ?y)
        spaces: ( subi(addi ?x1 -2)?x1 ) => -2 // (a = b)
        floats: (math.maxf (math.absf ?x) (math.absf ?x)) => (math.absf ?x)";
    assert_eq!(idle_rules(text, &[text]), [""; 0]);
}
