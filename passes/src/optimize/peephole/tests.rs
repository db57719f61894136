//! Every built-in rule is true and fires, and bad rules are refused.

use super::rule::{Rule, Scope};
use super::*;
use aclspv_analysis::bits::Facts;
use aclspv_dialects::{arith, func};
use aclspv_ir::{Attrs, Builder, OpDef, Type};

fn refusal(text: &str) -> String {
    check_rules(&aclspv_dialects::context(), text, Loc::UNKNOWN).expect_err("the rule is refused").message
}

#[test]
fn every_built_in_rule_holds_on_sample_values() {
    assert_eq!(check_rules(&aclspv_dialects::context(), catalog::BUILT_IN, Loc::UNKNOWN), Ok(()));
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
struct Code<'a> {
    b: Builder<'a>,
    variables: Values,
}

impl Scope for Code<'_> {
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
fn instance(cx: &mut Context, rule: &Rule, samples: &[Facts], (ty, open): check::Typing) -> Option<Body> {
    let mut body = Body::with_params(&Vec::from_iter(samples.iter().map(|sample| sample.ty)));
    let (entry, mut variables) = (body.entry(), Values::from(body.params()));
    let mut b = Builder::at_end(cx, &mut body, entry, Loc::UNKNOWN);
    for ((variable, name), sample) in variables.iter_mut().zip(&rule.variables).zip(samples) {
        if name.starts_with('#') {
            *variable = b.constant(sample.ty, sample.constant?);
        } else if sample.ty.is_int() {
            *variable = b.apply_with(arith::ANDI, *variable, sample.constant.filter(|&bits| bits != 0)?);
        }
    }
    let mut code = Code { b, variables };
    let result = rule.pattern.build_with(&mut code, Some(ty), open)?;
    code.b.jump(func::RETURN, &[result], &[]);
    Some(body)
}

/// Whether the pass would load the rule for some instance of its pattern, and then learn something from it.
fn fires(cx: &mut Context, rule: &Rule, own: &[&str]) -> bool {
    let (mode, catalog) = (check::mode_for(rule), Catalog::new(own.iter().copied(), "").unwrap());
    let fired = check::for_each_trial(rule, |samples, typing| {
        let Some(body) = rule.allows(samples, typing.0, mode).then(|| instance(cx, rule, samples, typing)).flatten()
        else {
            return Ok(());
        };
        let (mut graph, _) = graph_of(&body, mode);
        graph.rebuild();
        let mut rewrites = catalog.rewrites(cx, &graph);
        rewrites.retain(|rewrite| rewrite.name.as_str().split('/').next() == Some(&rule.name));
        let matches: Vec<_> = rewrites.iter().map(|rewrite| rewrite.search(&graph)).collect();
        let has_merged =
            rewrites.iter().zip(&matches).any(|(rewrite, found)| !rewrite.apply(&mut graph, found).is_empty());
        if has_merged { Err(()) } else { Ok(()) }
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
