//! Tries a rule on sample values of every type that it can have, with the meanings that the interpreter runs.

use super::rule::{Bindings, FloatMode, Literal, Rule, Term};
use aclspv_plugin::analyses::bits::Facts;
use aclspv_plugin::{Diagnostic, Result, Type, meaning};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

const TYPES: [Type; 8] = [Type::I32, Type::F32, Type::BOOL, Type::I8, Type::I16, Type::I64, Type::F64, Type::F16];
/// For each choice of types. With more variables than two, it tries a spread of the combinations.
const MAX_TRIALS: usize = 600;
/// How many more it tries, with integers of every size that follow no pattern.
const SCATTERED_TRIALS: u64 = 200;

const INTEGERS: [i64; 18] = [0, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 100, 255, 0x1234_5678_9abc_def1, -1, -2, -7, -64];
const FLOATS: [f64; 14] = [1.0, 2.0, 3.0, 0.5, 0.1, -1.0, -2.5, 100.0, 0.0, -0.0, 1e30, 1e-40, f64::INFINITY, f64::NAN];
/// How many of `FLOATS` stay clear of overflow, and how many are finite.
const MODERATE: usize = 10;
const FINITE: usize = 12;

pub fn check(rule: &Rule) -> Result<()> {
    let (mode, mut was_tried) = (mode_for(rule), false);
    for_each_trial(rule, |values, typing| try_on(rule, values, typing, mode).map(|applies| was_tried |= applies))?;
    if was_tried {
        Ok(())
    } else {
        Err(refusal(rule, "never applies: its types or its conditions cannot be met".into()))
    }
}

/// The flags that the rule's conditions ask for.
pub fn mode_for(rule: &Rule) -> FloatMode {
    let needs = |flag: &str| rule.conditions.iter().any(|(condition, _)| condition.name == flag);
    let (no_signed_zeros, finite_only, unsafe_math) =
        (needs("no_signed_zeros"), needs("finite_math"), needs("unsafe_math"));
    FloatMode { no_signed_zeros, finite_only, unsafe_math }
}

/// Calls `visit` with sample values for the rule's variables, at every type that it can have, until that fails.
pub fn for_each_trial<E>(rule: &Rule, mut visit: impl FnMut(&[Facts], Typing) -> Result<(), E>) -> Result<(), E> {
    let (mode, mut literals) = (mode_for(rule), Vec::new());
    let conditions = rule.conditions.iter().flat_map(|(_, terms)| terms);
    [&rule.pattern, &rule.replacement].into_iter().chain(conditions).for_each(|term| integers_in(term, &mut literals));
    for types in combinations(&vec![TYPES.to_vec(); rule.variables.len()], usize::MAX) {
        for typing in typings(rule, &types) {
            let samples: Vec<_> = types.iter().map(|&ty| samples(ty, mode, &literals)).collect();
            let trials =
                combinations(&samples, MAX_TRIALS).chain((0..SCATTERED_TRIALS).map(|seed| scattered(&samples, seed)));
            for values in trials {
                visit(&values, typing)?;
            }
        }
    }
    Ok(())
}

fn integers_in(term: &Term, found: &mut Vec<i64>) {
    match term {
        Term::Literal(Literal::Int(value)) => found.push(*value),
        Term::Apply(_, operands) => operands.iter().for_each(|operand| integers_in(operand, found)),
        _ => {}
    }
}

/// The type of the pattern, and that of the parts that its variables leave open.
pub type Typing = (Type, Option<Type>);

/// The ways in which both sides are well typed, given the types of the variables.
fn typings(rule: &Rule, variables: &[Type]) -> Vec<Typing> {
    let unknown: Vec<Facts> = variables.iter().map(|&ty| Facts::unknown(ty)).collect();
    let fits = |(ty, open): Typing| {
        rule.pattern.build(&mut Bindings(&unknown), Some(ty), open).is_some_and(|facts| facts.ty == ty)
    };
    let can_replace = |&ty: &Type| rule.replace(&mut Bindings(&unknown), ty).is_some_and(|facts| facts.ty == ty);
    let mut typings = Vec::new();
    for ty in TYPES.into_iter().filter(can_replace) {
        if fits((ty, None)) {
            typings.push((ty, None));
        } else {
            typings.extend(TYPES.map(|open| (ty, Some(open))).into_iter().filter(|&typing| fits(typing)));
        }
    }
    typings
}

/// Returns whether the rule applies to these values.
fn try_on(rule: &Rule, values: &[Facts], (ty, open): Typing, mode: FloatMode) -> Result<bool> {
    let Some(before) = rule.pattern.build(&mut Bindings(values), Some(ty), open) else { return Ok(false) };
    let after = rule.replace(&mut Bindings(values), before.ty).filter(|_| rule.allows(values, before.ty, mode));
    match after {
        Some(after) if !agree(before, after, mode) => {
            let given: Vec<String> =
                rule.variables.iter().zip(values).map(|(name, &value)| format!("{name} = {}", show(value))).collect();
            let (given, before, after) = (given.join(", "), show(before), show(after));
            Err(refusal(
                rule,
                format!("is false: with {given}, the pattern gives {before} but the replacement {after}"),
            ))
        }
        _ => Ok(after.is_some()),
    }
}

fn refusal(rule: &Rule, cause: String) -> Diagnostic {
    Diagnostic::error("false-rule", rule.loc, format!("the rule '{}' {cause}", rule.name))
}

/// A rule is most likely to fail at the ends of a type, and next to its own `literals`.
fn samples(ty: Type, mode: FloatMode, literals: &[i64]) -> Vec<Facts> {
    let mut bits: Vec<u64> = if ty.is_float() {
        let count = if mode.unsafe_math {
            MODERATE
        } else if mode.finite_only {
            FINITE
        } else {
            FLOATS.len()
        };
        let all = FLOATS[..count].iter().map(|&value| meaning::float_to_bits(ty, value));
        all.filter(|&bits| !mode.finite_only || meaning::float_from_bits(ty, bits).is_finite()).collect()
    } else {
        let greatest = ty.mask() >> 1;
        let near = literals.iter().flat_map(|&literal| [-1, 0, 1].map(|step| literal.wrapping_add(step)));
        let all = INTEGERS.into_iter().chain(near).map(|value| value as u64 & ty.mask());
        all.chain([greatest, greatest + 1]).collect()
    };
    bits.sort_unstable();
    bits.dedup();
    bits.into_iter().map(|bits| Facts::constant(ty, bits)).collect()
}

/// A value for each variable: one of its `samples`, or for two integers in three, bits of any length from `seed`.
fn scattered(samples: &[Vec<Facts>], seed: u64) -> Vec<Facts> {
    let pick = |(variable, list): (usize, &Vec<Facts>)| {
        let [choice, bits] = [0, 1].map(|part| FxBuildHasher.hash_one((seed, variable, part, seed)));
        let sample = list[(choice >> 8) as usize % list.len()];
        let dropped = match choice % 3 {
            1 if sample.ty.is_int() => 0,
            2 if sample.ty.is_int() => (choice >> 32) as u32 % sample.ty.bits(),
            _ => return sample,
        };
        Facts::constant(sample.ty, (bits & sample.ty.mask()) >> dropped)
    };
    samples.iter().enumerate().map(pick).collect()
}

/// One from each list in every way, or `limit` of those ways.
fn combinations<T: Copy>(lists: &[Vec<T>], limit: usize) -> impl Iterator<Item = Vec<T>> {
    /// A prime above any total, so that its multiples visit every way once, in a scattered order.
    const STRIDE: u64 = 2_654_435_761;
    let total: u64 = lists.iter().map(|list| list.len() as u64).product();
    (0..total).take(limit).map(move |step| {
        let mut rest = if total > limit as u64 { step * STRIDE % total } else { step } as usize;
        let pick = |list: &Vec<T>| {
            let chosen = list[rest % list.len()];
            rest /= list.len();
            chosen
        };
        lists.iter().map(pick).collect()
    })
}

fn agree(before: Facts, after: Facts, mode: FloatMode) -> bool {
    if before == after || !before.ty.is_float() {
        return before == after;
    }
    let [a, b] = [before, after].map(|facts| meaning::float_from_bits(facts.ty, facts.constant.unwrap_or_default()));
    let tolerance = if before.ty == Type::F16 { 0.1 } else { 1e-4 };
    (a.is_nan() && b.is_nan())
        || (mode.no_signed_zeros && a == b)
        || (mode.unsafe_math && (!a.is_finite() || (a - b).abs() <= tolerance * a.abs().max(1.0)))
}

fn show(value: Facts) -> String {
    let (ty, bits) = (value.ty, value.constant.unwrap_or_default());
    match ty {
        Type::BOOL => (bits != 0).to_string(),
        _ if ty.is_float() => format!("{ty} {:?}", meaning::float_from_bits(ty, bits)),
        _ => format!("{ty} {}", ty.sign_extend(bits)),
    }
}
