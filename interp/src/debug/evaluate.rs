//! Evaluates an expression in one call of one work-item, by C's rules for conversions.

use super::expression::{Node, integer};
use super::{Expression, Frame, Parts, Paused, Value};
use crate::code::{Id, Shape};
use aclspv_dialects::cl::CType;
use aclspv_ir::eval::{float_from_bits, float_to_bits};
use aclspv_ir::{Sign, Type};

/// How far into structs and arrays an enum is looked for.
const MAX_ENUM_DEPTH: u32 = 6;

type Result<T> = std::result::Result<T, String>;

#[derive(Clone, Copy)]
struct Number {
    ty: Type,
    bits: u64,
}

impl Number {
    fn from_integer(ty: Type, value: i128) -> Number {
        Number { ty, bits: if ty.is_float() { float_to_bits(ty, value as f64) } else { value as u64 & ty.mask() } }
    }

    fn truth(holds: bool) -> Number {
        Number::from_integer(integer(32, true), holds.into())
    }

    fn integer(self) -> i128 {
        match self.ty.sign() {
            _ if self.ty.is_float() => self.float() as i128,
            Sign::Signed => self.ty.sign_extend(self.bits).into(),
            _ => self.bits.into(),
        }
    }

    fn float(self) -> f64 {
        if self.ty.is_float() { float_from_bits(self.ty, self.bits) } else { self.integer() as f64 }
    }

    fn to(self, ty: Type) -> Number {
        if ty.is_float() {
            Number { ty, bits: float_to_bits(ty, self.float()) }
        } else {
            Number::from_integer(ty, self.integer())
        }
    }

    fn promoted(self) -> Number {
        if self.ty.is_float() || self.ty.bits() >= 32 { self } else { self.to(integer(32, true)) }
    }
}

impl From<Number> for Value {
    fn from(Number { ty, bits }: Number) -> Value {
        Value::Number { ty, bits }
    }
}

impl Paused<'_> {
    pub fn evaluate(&self, frame: &Frame, expression: &Expression) -> Result<Value> {
        Evaluator { run: self, frame }.value(&expression.0)
    }

    /// Whether it is true, as the condition of an `if`.
    pub fn holds(&self, frame: &Frame, expression: &Expression) -> Result<bool> {
        Evaluator { run: self, frame }.is_true(&expression.0)
    }
}

struct Evaluator<'a> {
    run: &'a Paused<'a>,
    frame: &'a Frame,
}

impl Evaluator<'_> {
    fn value(&self, node: &Node) -> Result<Value> {
        let (run, item) = (self.run, self.frame.item);
        Ok(match node {
            &Node::Number(ty, bits) => Value::Number { ty, bits },
            Node::Name(name) => self.named(name).ok_or(format!("there is no variable '{name}' here"))?,
            Node::Call(name, axis) => self.query(name, axis.as_deref())?,
            Node::Member(whole, name) => self.member(self.value(whole)?, name)?,
            Node::Index(operands) => {
                run.element(item, self.value(&operands[0])?, self.number(&operands[1])?.integer() as i64)?
            }
            Node::Cast(ty, operand) => self.number(operand)?.to(*ty).into(),
            Node::Unary("*", operand) => run.element(item, self.value(operand)?, 0)?,
            Node::Unary("&", operand) => match self.value(operand)? {
                Value::Object { ty, at, bits: None } => Value::Pointer { pointee: ty, to: at },
                _ => return Err("only an object has an address".into()),
            },
            Node::Unary("!", operand) => Number::truth(!self.is_true(operand)?).into(),
            Node::Unary(operator, operand) => match (*operator, self.number(operand)?.promoted()) {
                ("+", number) => number.into(),
                ("-", Number { ty, bits }) if ty.is_float() => Value::Number { ty, bits: bits ^ 1 << (ty.bits() - 1) },
                ("-", number) => Number::from_integer(number.ty, -number.integer()).into(),
                // The operator that is left is `~`.
                (_, number) => arithmetic("^", number, Number::from_integer(number.ty, -1))?.into(),
            },
            Node::Binary("&&", operands) => {
                Number::truth(self.is_true(&operands[0])? && self.is_true(&operands[1])?).into()
            }
            Node::Binary("||", operands) => {
                Number::truth(self.is_true(&operands[0])? || self.is_true(&operands[1])?).into()
            }
            Node::Binary(operator, operands) => {
                self.binary(operator, self.loaded(&operands[0])?, self.loaded(&operands[1])?)?
            }
            Node::Conditional(operands) => self.value(&operands[if self.is_true(&operands[0])? { 1 } else { 2 }])?,
        })
    }

    fn loaded(&self, node: &Node) -> Result<Value> {
        self.run.load(self.frame.item, self.value(node)?)
    }

    /// A pointer counts as its address.
    fn as_number(&self, loaded: Value) -> Number {
        match loaded {
            Value::Number { ty, bits } => Number { ty, bits },
            Value::Pointer { to: at, .. } | Value::Object { at, .. } => {
                Number { ty: integer(64, false), bits: self.run.machine.state.objects.address_of(at.0, at.1) }
            }
        }
    }

    fn number(&self, node: &Node) -> Result<Number> {
        self.loaded(node).map(|loaded| self.as_number(loaded))
    }

    fn is_true(&self, node: &Node) -> Result<bool> {
        self.number(node).map(|number| number.float() != 0.0)
    }

    /// A variable, or an enumerator of some variable's type.
    fn named(&self, name: &str) -> Option<Value> {
        let find = |all: Vec<(String, Value)>| all.into_iter().find(|known| known.0 == name).map(|known| known.1);
        let constant = || match name {
            "true" | "false" | "NULL" => Some(Number::truth(name == "true").into()),
            _ => self.run.machine.program.variables.iter().find_map(|variable| match variable.shape {
                Shape::One(ty) | Shape::Many(ty) => self.enumerator(ty, name, MAX_ENUM_DEPTH),
                Shape::Unknown => None,
            }),
        };
        find(self.run.locals(self.frame)).or_else(|| find(self.run.shared())).or_else(constant)
    }

    fn enumerator(&self, ty: Type, name: &str, depth: u32) -> Option<Value> {
        let inner = |ty| self.enumerator(ty, name, depth.checked_sub(1)?);
        match CType::of(self.run.machine.cx, ty)? {
            CType::Enum { underlying, enumerators, .. } => {
                let &(_, value) = enumerators.iter().find(|known| &*known.0 == name)?;
                Some(Number::from_integer(underlying, value.into()).into())
            }
            CType::Typedef { meaning: ty, .. } | CType::Array { element: ty, .. } => inner(ty),
            CType::Aggregate(aggregate) => aggregate.members().find_map(|member| inner(member.ty)),
            _ => None,
        }
    }

    fn member(&self, whole: Value, name: &str) -> Result<Value> {
        let missing = || format!("a {} has no member '{name}'", self.run.type_name(whole));
        let Parts::Named(parts) = self.run.parts(self.frame.item, whole) else { return Err(missing()) };
        let is_vector = matches!(whole, Value::Object { ty, .. } if matches!(self.run.machine.types().of(ty), Some(CType::Number(_))));
        let lane = name.strip_prefix('s').filter(|_| is_vector).and_then(|digit| usize::from_str_radix(digit, 16).ok());
        let index = parts.iter().position(|part| part.0 == name).or(lane);
        index.and_then(|index| parts.get(index)).map(|part| part.1).ok_or_else(missing)
    }

    fn query(&self, name: &str, axis: Option<&Node>) -> Result<Value> {
        let (machine, item) = (self.run.machine, self.frame.item);
        let axis = axis.map(|axis| self.number(axis)).transpose()?.map(|axis| axis.integer() as usize);
        let id = |id| machine.id(id, item);
        let bits = match (name, axis) {
            ("get_global_id", Some(axis @ 0..3)) => machine.batches.invocation(machine.batch, item)[axis].into(),
            ("get_local_id", Some(axis @ 0..3)) => id(Id::Local(axis)),
            ("get_group_id", Some(axis @ 0..3)) => id(Id::Group(axis)),
            ("get_local_size", Some(axis @ 0..3)) => id(Id::LocalSize(axis)),
            ("get_global_size", Some(axis @ 0..3)) => id(Id::GlobalSize(axis)),
            ("get_num_groups", Some(axis @ 0..3)) => id(Id::GroupCount(axis)),
            ("get_sub_group_id", None) => id(Id::Subgroup),
            ("get_sub_group_local_id", None) => id(Id::InSubgroup),
            _ => return Err("only the work-item functions can be called, as in get_local_id(0)".into()),
        };
        Ok(Value::Number { ty: integer(32, false), bits })
    }

    fn binary(&self, operator: &str, left: Value, right: Value) -> Result<Value> {
        let (a, b) = (self.as_number(left), self.as_number(right));
        let moved = |pointer: Value, by: i128| match self.run.element(self.frame.item, pointer, by as i64)? {
            Value::Object { ty, at, .. } => Ok(Value::Pointer { pointee: ty, to: at }),
            other => Ok(other),
        };
        match (operator, left, right) {
            ("+" | "-", Value::Pointer { .. }, _) | ("+", _, Value::Pointer { .. })
                if a.ty.is_float() || b.ty.is_float() =>
            {
                Err("a pointer moves only by an integer".into())
            }
            ("+", Value::Pointer { .. }, Value::Number { .. }) => moved(left, b.integer()),
            ("+", Value::Number { .. }, Value::Pointer { .. }) => moved(right, a.integer()),
            ("-", Value::Pointer { .. }, Value::Number { .. }) => moved(left, -b.integer()),
            ("-", Value::Pointer { pointee, .. }, Value::Pointer { .. }) => {
                let size = self.run.machine.types().size(pointee).unwrap_or(1);
                Ok(Number::from_integer(integer(64, true), (a.integer() - b.integer()) / i128::from(size)).into())
            }
            _ => arithmetic(operator, a, b).map(Value::from),
        }
    }
}

fn arithmetic(operator: &str, left: Number, right: Number) -> Result<Number> {
    let (left, right) = (left.promoted(), right.promoted());
    let rank = |ty: Type| (ty.is_float(), ty.bits(), ty.sign() == Sign::Unsigned);
    let ty =
        if matches!(operator, "<<" | ">>") { left.ty } else { std::cmp::max_by_key(left.ty, right.ty, |&ty| rank(ty)) };
    let (left, right) = (left.to(ty), right.to(ty));
    let (a, b, x, y) = (left.integer(), right.integer(), left.float(), right.float());
    let order = if ty.is_float() { x.partial_cmp(&y) } else { Some(a.cmp(&b)) };
    let float = |value: f64| Ok(Number { ty, bits: float_to_bits(ty, value) });
    let value = match operator {
        "==" => return Ok(Number::truth(order.is_some_and(|order| order.is_eq()))),
        "!=" => return Ok(Number::truth(order.is_none_or(|order| order.is_ne()))),
        "<" => return Ok(Number::truth(order.is_some_and(|order| order.is_lt()))),
        ">" => return Ok(Number::truth(order.is_some_and(|order| order.is_gt()))),
        "<=" => return Ok(Number::truth(order.is_some_and(|order| order.is_le()))),
        ">=" => return Ok(Number::truth(order.is_some_and(|order| order.is_ge()))),
        "+" if ty.is_float() => return float(x + y),
        "-" if ty.is_float() => return float(x - y),
        "*" if ty.is_float() => return float(x * y),
        "/" if ty.is_float() => return float(x / y),
        _ if ty.is_float() => return Err("that operator takes integers".into()),
        "/" | "%" if b == 0 => return Err("it divides by zero".into()),
        "+" => a + b,
        "-" => a - b,
        "*" => a.wrapping_mul(b),
        "/" => a / b,
        "%" => a % b,
        "&" => a & b,
        "|" => a | b,
        "^" => a ^ b,
        "<<" => a << (b as u32 % ty.bits()),
        _ => a >> (b as u32 % ty.bits()),
    };
    Ok(Number::from_integer(ty, value))
}
