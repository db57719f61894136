//! A rewrite rule, and how its terms get their types. One rule serves every width that its conditions allow.

use super::rate::{Rate, Spread};
use aclspv_plugin::analyses::bits::Facts;
use aclspv_plugin::dialects::arith;
use aclspv_plugin::{Class, Loc, OpDef, Type, meaning};
use smallvec::SmallVec;

/// It bounds the types that a rule is checked at.
pub const MAX_VARIABLES: usize = 5;

/// What the options let a rule assume of floats.
#[derive(Clone, Copy, Debug, Default)]
pub struct FloatMode {
    pub no_signed_zeros: bool,
    pub finite_only: bool,
    pub unsafe_math: bool,
}

#[derive(Debug)]
pub struct Rule {
    pub name: String,
    pub loc: Loc,
    /// With their sigils. One that begins with `#` matches only constants.
    pub variables: Vec<String>,
    pub pattern: Term,
    pub replacement: Term,
    pub conditions: Vec<(Condition, Vec<Term>)>,
}

#[derive(Clone, Debug)]
pub enum Term {
    Variable(usize),
    Literal(Literal),
    Apply(&'static OpDef, Vec<Term>),
}

#[derive(Clone, Copy, Debug)]
pub enum Literal {
    Int(i64),
    Float(f64),
}

impl Literal {
    pub fn bits(self, ty: Type) -> Option<u64> {
        match self {
            Literal::Int(value) => (ty.is_int() || ty.is_bool()).then_some(value as u64 & ty.mask()),
            Literal::Float(value) => ty.is_float().then(|| meaning::float_to_bits(ty, value)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Condition {
    pub name: &'static str,
    pub arity: usize,
    pub test: Test,
}

#[derive(Clone, Copy, Debug)]
pub enum Test {
    /// Whether the rule is true.
    Facts(fn(&[Facts], FloatMode) -> bool),
    /// Whether it is worth applying. The rule must be true either way.
    Rates(fn(&[Rate]) -> bool),
}

const fn condition(name: &'static str, arity: usize, holds: fn(&[Facts], FloatMode) -> bool) -> Condition {
    Condition { name, arity, test: Test::Facts(holds) }
}

pub const CONDITIONS: &[Condition] = &[
    condition("nonnegative", 1, |of, _| of[0].ty.is_int() && of[0].is_nonnegative()),
    condition("below", 2, |of, _| of[1].constant.is_some_and(|limit| of[0].max < limit)),
    condition("disjoint", 2, |of, _| of[0].possible & of[1].possible == 0),
    condition("shift", 1, |of, _| of[0].max < of[0].ty.bits().into()),
    condition("word", 1, |of, _| of[0].ty.is_int() && of[0].max <= u32::MAX.into()),
    condition("power_of_two", 1, |of, _| is_power_of_two(of[0])),
    condition("normal", 1, |of, _| normal_magnitude(of[0]).is_some()),
    condition("wide", 1, |of, _| of[0].ty.bits() == 64),
    condition("narrow", 1, |of, _| of[0].ty.bits() < 64),
    condition("i8", 1, |of, _| of[0].ty == Type::I8),
    condition("i16", 1, |of, _| of[0].ty == Type::I16),
    condition("i32", 1, |of, _| of[0].ty == Type::I32),
    condition("i64", 1, |of, _| of[0].ty == Type::I64),
    condition("f16", 1, |of, _| of[0].ty == Type::F16),
    condition("f32", 1, |of, _| of[0].ty == Type::F32),
    condition("f64", 1, |of, _| of[0].ty == Type::F64),
    condition("no_signed_zeros", 0, |_, mode| mode.no_signed_zeros),
    condition("finite_math", 0, |_, mode| mode.finite_only),
    condition("unsafe_math", 0, |_, mode| mode.unsafe_math),
    Condition { name: "steadier", arity: 2, test: Test::Rates(|of| of[0].weight() < of[1].weight()) },
    Condition { name: "variable", arity: 1, test: Test::Rates(|of| of[0].spread != Spread::Fixed) },
];

fn normal_magnitude(facts: Facts) -> Option<f64> {
    let smallest = match facts.ty {
        Type::F16 => 1.0 / 16384.0,
        Type::F32 => f32::MIN_POSITIVE.into(),
        Type::F64 => f64::MIN_POSITIVE,
        _ => return None,
    };
    Some(meaning::float_from_bits(facts.ty, facts.constant?).abs()).filter(|size| size.is_finite() && *size >= smallest)
}

fn is_power_of_two(facts: Facts) -> bool {
    match normal_magnitude(facts) {
        Some(size) => size.to_bits().trailing_zeros() >= f64::MANTISSA_DIGITS - 1,
        None => facts.ty.is_int() && facts.constant.is_some_and(u64::is_power_of_two),
    }
}

/// What a term is built in: an e-graph, or just the facts about its variables.
pub trait Scope {
    type Item: Copy;
    fn variable(&self, index: usize) -> Self::Item;
    fn type_of(&self, item: Self::Item) -> Type;
    fn constant(&mut self, ty: Type, bits: u64) -> Self::Item;
    fn apply(&mut self, def: &'static OpDef, operands: &[Self::Item], ty: Type) -> Self::Item;
}

pub struct Bindings<'a>(pub &'a [Facts]);

impl Scope for Bindings<'_> {
    type Item = Facts;

    fn variable(&self, index: usize) -> Facts {
        self.0[index]
    }

    fn type_of(&self, facts: Facts) -> Type {
        facts.ty
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Facts {
        Facts::constant(ty, bits)
    }

    fn apply(&mut self, def: &'static OpDef, operands: &[Facts], ty: Type) -> Facts {
        Facts::after(def, operands, ty)
    }
}

impl Rule {
    /// Whether a variable matches only constants.
    pub fn is_constant(&self, variable: usize) -> bool {
        self.variables[variable].starts_with('#')
    }

    /// Whether the conditions on rates hold, given that of each variable.
    pub fn pays(&self, rate_of: &dyn Fn(usize) -> Rate) -> bool {
        self.conditions.iter().all(|(condition, terms)| match condition.test {
            Test::Rates(holds) => holds(&SmallVec::<[_; 2]>::from_iter(terms.iter().map(|term| term.rate(rate_of)))),
            Test::Facts(_) => true,
        })
    }

    /// Whether its other conditions hold of such values, where the pattern has the type `ty`.
    pub fn allows(&self, variables: &[Facts], ty: Type, mode: FloatMode) -> bool {
        self.conditions.iter().all(|(condition, terms)| {
            let Test::Facts(holds) = condition.test else { return true };
            let arguments = terms.iter().map(|term| term.build(&mut Bindings(variables), Some(ty), None));
            arguments.collect::<Option<SmallVec<[_; 2]>>>().is_some_and(|arguments| holds(&arguments, mode))
        })
    }

    /// The same, and the replacement has that type too.
    pub fn applies(&self, variables: &[Facts], ty: Type, mode: FloatMode) -> bool {
        self.allows(variables, ty, mode) && self.replace(&mut Bindings(variables), ty).is_some_and(|it| it.ty == ty)
    }

    /// Builds the replacement. It has the type `ty` unless its variables say otherwise. `None` if it cannot be typed.
    pub fn replace<S: Scope>(&self, scope: &mut S, ty: Type) -> Option<S::Item> {
        self.replacement.build(scope, Some(ty), Some(Type::I32))
    }
}

impl Term {
    fn rate(&self, rate_of: &dyn Fn(usize) -> Rate) -> Rate {
        match self {
            Term::Variable(index) => rate_of(*index),
            Term::Literal(_) => Rate::default(),
            Term::Apply(_, terms) => terms.iter().map(|term| term.rate(rate_of)).fold(Rate::default(), Rate::with),
        }
    }

    /// `open` is the type of a part that nothing else fixes, such as the middle of two conversions.
    pub fn build<S: Scope>(&self, scope: &mut S, expected: Option<Type>, open: Option<Type>) -> Option<S::Item> {
        let ty = self.own_type(scope).or(expected).or(open)?;
        let (def, terms) = match self {
            Term::Variable(index) => return Some(scope.variable(*index)),
            Term::Literal(literal) => return Some(scope.constant(ty, literal.bits(ty)?)),
            Term::Apply(def, terms) => (*def, terms),
        };
        let (mut operands, mut types) = (SmallVec::<[_; 4]>::new(), SmallVec::<[_; 4]>::new());
        for (index, term) in terms.iter().enumerate() {
            let implied = match def.operands[index] {
                Class::Bool => Some(Type::BOOL),
                _ => (def.results == [Class::Like(model_of(def, index))]).then_some(ty),
            };
            let operand = term.build(scope, shared_type(def, terms, index, scope).or(implied), open)?;
            types.push(scope.type_of(operand));
            operands.push(operand);
        }
        is_well_typed(def, &types, ty).then(|| scope.apply(def, &operands, ty))
    }

    fn own_type(&self, scope: &impl Scope) -> Option<Type> {
        match self {
            Term::Variable(index) => Some(scope.type_of(scope.variable(*index))),
            Term::Literal(_) => None,
            Term::Apply(def, terms) => def.result_type(|index| shared_type(def, terms, index, scope)),
        }
    }
}

/// The first operand that must have the type of this one.
fn model_of(def: &OpDef, index: usize) -> usize {
    if let Class::Like(model) = def.operands[index] { model } else { index }
}

/// The type that an operand has, if it or one that must be like it says so.
fn shared_type(def: &OpDef, terms: &[Term], index: usize, scope: &impl Scope) -> Option<Type> {
    let mut alike = (0..terms.len()).filter(|&other| model_of(def, other) == model_of(def, index));
    alike.find_map(|other| terms[other].own_type(scope))
}

fn is_well_typed(def: &OpDef, operands: &[Type], result: Type) -> bool {
    def.accepts(operands, &[result]) && arith::width_fault(def.kind, operands[0], result).is_none()
}
