//! Computes 64-bit integers as pairs of words where the profile lacks them.
//!
//! ```text
//! %sum = arith.addi %a, %b        %low = arith.addi %a.low, %b.low
//!                            =>   %carry = <1 if %low is below %a.low>
//!                                 %high = arith.addi %a.high, %b.high, and %carry
//! ```
//!
//! While the pass runs, a 64-bit value is the `vector.bitcast` of its two words, which its users look through. So a hard
//! operation may be built from easier 64-bit ones, and these are lowered in their turn.

mod arithmetic;
mod division;
mod floats;
mod group;

use crate::legalize::{self, erase_unused_values};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Feature, Profile};
use aclspv_dialects::{arith, func, gpu, keys, scf, vector};
use aclspv_ir::rewrite::{self, Converter, Pattern, Rewrite, TypeConversion, Types};
use aclspv_ir::{
    Attr, Body, Builder, Context, Item, Join, Module, Op, PassContext, PassDef, Run, Traits, Type, Value, ValueDef,
    Values,
};

pub const PASS: PassDef = PassDef::new(
    "emulate-wide",
    "Computes 64-bit integers as pairs of words, if the profile lacks them.",
    Run::Module(emulate_wide),
)
.needs_gone(&["cf", "mem.offset"]);

/// The low word and the high word.
type Pair = [Value; 2];

fn is_wide(ty: Type) -> bool {
    ty.scalar() == Type::I64
}

fn emulate_wide(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let profile = &pass.options.profile;
    if profile.has(Feature::Int64) {
        return Ok(());
    }
    let mut first_division = None;
    for item in module.items_mut().filter(|item| !item.body.is_empty()) {
        emulate(pass.cx, profile, item)?;
        let body = &item.body;
        let divides = |&op: &Op| func::callee(body, op).is_some_and(|callee| &**callee == division::FUNCTION);
        first_division = first_division.or_else(|| body.walk().into_iter().find(divides).map(|op| body.loc(op)));
    }
    if let Some(loc) = first_division.filter(|_| module.item(division::FUNCTION).is_none()) {
        let mut function = division::define(pass.cx, loc);
        emulate(pass.cx, profile, &mut function)?;
        module.insert(function);
    }
    Ok(())
}

struct State<'a> {
    profile: &'a Profile,
    converter: Converter<Words>,
}

fn emulate(cx: &mut Context, profile: &Profile, function: &mut Item) -> Result<()> {
    let carriers = |&ty: &Type| if is_wide(ty) { Words.part_types(&ty) } else { Types::from_elem(ty, 1) };
    function.results = function.results.iter().flat_map(carriers).collect();
    let (entry, body) = (function.body.entry(), &mut function.body);
    let parameters = layouts(body, body.params());
    rewrite::receive(
        &mut Words,
        &mut Builder::at_end(cx, body, entry, function.loc),
        Join::Arguments(entry),
        &parameters,
    );
    rewrite::apply(cx, body, &[Pattern::any(lower)], &mut State { profile, converter: Converter::default() })?;
    erase_unused_values(body);
    Ok(())
}

fn layouts(body: &Body, values: &[Value]) -> Vec<Option<Type>> {
    values.iter().map(|&value| Words.layout(body, value)).collect()
}

fn lower(b: &mut Builder, op: Op, state: &mut State) -> Result<Rewrite> {
    let (kind, operands) = (b.body.kind(op), Values::from(b.body.operands(op)));
    if !operands.iter().chain(b.body.results(op)).any(|&value| is_wide(b.ty(value))) {
        return Ok(Rewrite::Declined);
    }
    if kind == scf::SWITCH && is_wide(b.ty(operands[0])) {
        switch_on_arm_number(b, op);
    }
    if state.converter.convert(&mut Words, b, op) {
        return Ok(Rewrite::Done);
    }
    if matches!(kind, func::CALL | func::RETURN) {
        let (sent, received) = (layouts(b.body, &operands), layouts(b.body, b.body.results(op)));
        rewrite::send(&Words, b, op, &sent);
        rewrite::receive(&mut Words, b, Join::Results(op), &received);
        return Ok(Rewrite::Done);
    }
    let &[result] = b.body.results(op) else { return Err(refusal(b, state.profile)) };
    let ty = b.ty(result);
    Ok(match kind {
        // These only gather values. They go with their last user.
        vector::BUILD => Rewrite::Declined,
        vector::BITCAST if ty == Type::I64 && b.ty(operands[0]) == Type::I32.with_lanes(2) => Rewrite::Declined,
        vector::EXTRACT => vector::extract(b, operands[0], vector::lane_of(b.body, op)).into(),
        vector::BITCAST | arith::BITCAST => reinterpret(b, operands[0], ty).into(),
        _ if ty.is_vector() && b.body.is(op, Traits::ELEMENTWISE) => legalize::lane_by_lane(b, op).into(),
        gpu::OPAQUE => {
            let words: Values =
                Words.split(b, operands[0], &ty).into_iter().map(|word| b.apply(kind, &[word])).collect();
            join_lanes(b, &words).into()
        }
        gpu::SUBGROUP_SHUFFLE => {
            let words = split(b, operands[0]).map(|word| b.apply(kind, &[word, operands[1]]));
            join(b, words).into()
        }
        gpu::SUBGROUP_FOLD => group::fold(b, op).ok_or_else(|| refusal(b, state.profile))?.into(),
        arith::SITOFP | arith::UITOFP => floats::from_integer(b, operands[0], ty, kind == arith::SITOFP).into(),
        arith::FPTOSI | arith::FPTOUI => floats::to_integer(b, operands[0]).into(),
        arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI => division::lower(b, kind, &operands).into(),
        arith::MULHSI | arith::MULHUI => {
            legalize::long_multiplication(b, operands[0], operands[1], kind == arith::MULHSI).into()
        }
        arith::POPCOUNT | arith::CLZ | arith::REVERSE => legalize::by_words(b, op, operands[0]).into(),
        _ if let Some(value) = arithmetic::lower(b, kind, &operands, ty) => value.into(),
        _ if b.body.def(op).expand.is_some() => rewrite::expand(b, op, state)?,
        _ => return Err(refusal(b, state.profile)),
    })
}

/// Two words cannot stand for what the device must do in one step, nor for what the host sets.
fn refusal(b: &Builder, profile: &Profile) -> Diagnostic {
    let message = format!("this needs the feature 'int64', which the profile '{}' lacks", profile.name);
    Diagnostic::error("missing-feature", b.loc, message).help(
        "64-bit integers are emulated, but not as atomics, addresses, specialisation constants or stage variables",
    )
}

fn split(b: &mut Builder, value: Value) -> Pair {
    match b.body.value_def(value) {
        ValueDef::Constant(bits) => [bits & Type::I32.mask(), bits >> 32].map(|word| b.constant(Type::I32, word)),
        ValueDef::Undef => [b.constant(Type::I32, 0); 2],
        _ => {
            let pair = Type::I32.with_lanes(2);
            let joined = b.body.defined_by(value, vector::BITCAST).map(|cast| b.body.first_operands(cast));
            let words = match joined {
                Some([words]) if b.ty(words) == pair => words,
                // It has just been built. This cast is lowered after it.
                _ => b.convert(vector::BITCAST, value, pair),
            };
            [0, 1].map(|lane| vector::extract(b, words, lane))
        }
    }
}

fn join(b: &mut Builder, words: Pair) -> Value {
    if let [Some(low), Some(high)] = words.map(|word| b.body.as_constant(word)) {
        return b.constant(Type::I64, high << 32 | low);
    }
    let words = vector::build(b, &words);
    b.convert(vector::BITCAST, words, Type::I64)
}

/// The 64-bit scalar or vector that has these words.
fn join_lanes(b: &mut Builder, words: &[Value]) -> Value {
    let lanes: Values = words.as_chunks().0.iter().map(|&pair| join(b, pair)).collect();
    vector::build(b, &lanes)
}

fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    let from = b.ty(value);
    let row = if is_wide(from) { Words.split(b, value, &from) } else { vector::lanes(b, value) };
    if !is_wide(to) {
        return super::bytes::read(b, &row, 0, to);
    }
    let words: Values = (0..2 * to.lanes()).map(|word| super::bytes::read(b, &row, 4 * word, Type::I32)).collect();
    join_lanes(b, &words)
}

/// Makes a switch choose by the number of its arm, which comparisons find.
fn switch_on_arm_number(b: &mut Builder, switch: Op) {
    let (selector, cases) = (scf::selector(b.body, switch), scf::cases(b.body, switch));
    let mut chosen = b.constant(Type::I32, cases.len() as u64);
    for (arm, values) in (0..).zip(&cases) {
        for &value in values {
            let choices = [b.apply_with(arith::EQ, selector, value), b.constant(Type::I32, arm), chosen];
            chosen = b.apply(arith::SELECT, &choices);
        }
    }
    b.body.set_operand(switch, 0, chosen);
    let numbers: Attr = (0..cases.len() as u64).map(|arm| Attr::from_iter([arm])).collect();
    b.body.attrs_mut(switch).set(keys::CASES, numbers);
}

/// A 64-bit value passes into and out of constructs and functions as two words for each lane.
struct Words;

impl TypeConversion for Words {
    type Layout = Type;

    fn layout(&self, body: &Body, receiver: Value) -> Option<Type> {
        Some(body.ty(receiver)).filter(|&ty| is_wide(ty))
    }

    fn part_types(&self, ty: &Type) -> Types {
        Types::from_elem(Type::I32, 2 * ty.lanes() as usize)
    }

    fn split(&self, b: &mut Builder, value: Value, _: &Type) -> Values {
        vector::lanes(b, value).into_iter().flat_map(|lane| split(b, lane)).collect()
    }

    fn assemble(&mut self, b: &mut Builder, receiver: Value, _: &Type, words: &[Value]) {
        words.iter().for_each(|&word| b.body.inherit_name(word, receiver));
        let whole = join_lanes(b, words);
        b.body.replace_uses(receiver, whole);
    }
}
