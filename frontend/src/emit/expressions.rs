//! Expressions, from left to right.

use super::assignments::is_current;
use super::objects::Address;
use super::{Source, Writer, ir_result};
use crate::program::{BinaryOp, Expr, Kind, Storage};
use crate::types::Type;
use aclspv_dialects::{cl, func, gpu, keys};
use aclspv_ir::{self as ir, Attr, Attrs, OpKind, Value, Values};
use std::slice::from_ref;

/// How deep an operand of `?:`, `&&` or `||` in the library may be, and still be evaluated to save a branch.
const MAX_SPECULATED_DEPTH: u32 = 4;

impl<'a> Writer<'_, 'a> {
    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, expr: &'a Expr) {
        if expr.ty.is_aggregate() {
            self.address(expr);
        } else {
            self.value(expr);
        }
    }

    pub(super) fn value(&mut self, expr: &'a Expr) -> Value {
        let ty = self.ty(expr.ty);
        self.loc = expr.loc;
        match &expr.kind {
            Kind::Constant(lanes) => self.constant(lanes, ty),
            Kind::SpecConstant { id, default } => {
                self.op(gpu::SPEC_CONSTANT, &[], ty, Attrs::of(keys::ID, *id).with(keys::DEFAULT, *default))
            }
            Kind::Load(place) => {
                let address = self.address(place);
                if lies_in_padding(place) { self.body.constant(ty, 0) } else { self.load(address, expr.ty) }
            }
            Kind::Address(place) => self.address(place).pointer,
            Kind::Function(id) => {
                let callee = Attr::Symbol(self.emitter.name_of(Source::Function(*id)));
                self.op(func::ADDRESS, &[], ty, Attrs::of(keys::CALLEE, callee))
            }
            Kind::Convert(operand) => self.convert(operand, expr),
            Kind::Reinterpret(operand) => self.apply(cl::REINTERPRET, from_ref(operand), expr, Attrs::NONE),
            Kind::Negate(operand) => self.apply(cl::NEG, from_ref(operand), expr, Attrs::NONE),
            Kind::Not(operand) => self.apply(cl::NOT, from_ref(operand), expr, Attrs::NONE),
            Kind::Binary(op, operands) => self.binary(*op, operands, expr),
            Kind::MultiplyAdd(operands) => self.apply(cl::MAD, &**operands, expr, self.float_attrs.clone()),
            Kind::Offset(operands) => {
                let attrs = self.element_attrs(&operands[0]);
                self.apply(cl::ELEMENT, &**operands, expr, attrs)
            }
            Kind::Difference(operands) => {
                let stride = self.emitter.shared_attrs(keys::STRIDE, self.program.types.stride(operands[0].ty));
                self.apply(cl::DIFFERENCE, &**operands, expr, stride)
            }
            Kind::Swizzle(vector, picks) => {
                let lanes = Attr::from_iter(picks.iter().map(|&pick| u32::from(pick)));
                self.apply(cl::SWIZZLE, from_ref(vector), expr, Attrs::of(keys::LANES, lanes))
            }
            Kind::Vector(parts) => self.apply(cl::VECTOR, parts, expr, Attrs::NONE),
            Kind::Conditional(operands) if operands[0].ty.is_vector() => {
                self.apply(cl::SELECT, &**operands, expr, Attrs::NONE)
            }
            Kind::Conditional(operands) if matches!(expr.ty, Type::Scalar(_)) && self.may_speculate(&operands[1..]) => {
                self.apply(cl::SELECT, &**operands, expr, Attrs::NONE)
            }
            Kind::Sequence(list) => {
                let last = self.all_but_last(list);
                self.value(last)
            }
            Kind::Assign { target, value, gives_old } => self.assign(target, value, *gives_old, expr),
            Kind::Current => self.read_target(),
            Kind::Operation(text, operands) => {
                let operands = self.values(operands, expr);
                self.call(cl::BUILTIN, &operands, expr.ty, operation_attrs(text))
            }
            _ => self.produce(expr, None),
        }
    }

    /// Evaluates a struct that is no place, and gives where it is.
    pub(super) fn aggregate(&mut self, expr: &'a Expr) -> Address {
        match &expr.kind {
            Kind::Sequence(list) => {
                let last = self.all_but_last(list);
                self.address(last)
            }
            Kind::Assign { target, value, .. } => {
                let (source, target) = (self.address(value), self.address(target));
                self.loc = expr.loc;
                self.copy(target, source, expr.ty);
                target
            }
            _ => {
                let temporary = self.temporary(expr.ty);
                self.produce(expr, Some(temporary));
                temporary
            }
        }
    }

    /// The expressions that can give a value of any type: an aggregate goes to `target`.
    fn produce(&mut self, expr: &'a Expr, target: Option<Address>) -> Value {
        let result = target.map(|target| target.pointer);
        match &expr.kind {
            Kind::Call(callee, arguments) => {
                let operands: Values = result.into_iter().chain(self.values(arguments, expr)).collect();
                let callee = Attr::Symbol(self.emitter.name_of(Source::Function(*callee)));
                self.call(func::CALL, &operands, expr.ty, Attrs::of(keys::CALLEE, callee))
            }
            Kind::IndirectCall(operands) => {
                let mut operands = self.values(operands, expr);
                operands.insert_many(1, result);
                self.call(func::CALL_INDIRECT, &operands, expr.ty, Attrs::NONE)
            }
            Kind::Statements(statements, value) => {
                self.statement_expression(statements, value.as_deref(), expr.ty, target)
            }
            Kind::Matrix(op, operands) => self.matrix(*op, operands, expr, target),
            Kind::Conditional(_) => self.conditional(expr, target),
            _ => unreachable!("the checker reads every place whose value is wanted"),
        }
    }

    /// Evaluates all but the last of a comma expression, and gives that one.
    fn all_but_last(&mut self, list: &'a [Expr]) -> &'a Expr {
        for expr in &list[..list.len() - 1] {
            self.discard(expr);
        }
        &list[list.len() - 1]
    }

    /// Evaluates the operands of `user`. An assignment's target is read last, since the others may change it.
    pub(super) fn values(&mut self, operands: &'a [Expr], user: &Expr) -> Values {
        let late = operands.iter().position(is_current);
        let mut values = Values::new();
        for (_, operand) in operands.iter().enumerate().filter(|&(index, _)| Some(index) != late) {
            values.push(self.operand(operand));
        }
        if let Some(index) = late {
            values.insert(index, self.value(&operands[index]));
        }
        self.loc = user.loc;
        values
    }

    /// A struct is copied, since a callee may change it.
    fn operand(&mut self, operand: &'a Expr) -> Value {
        if !operand.ty.is_aggregate() {
            return self.value(operand);
        }
        let copy = self.temporary(operand.ty);
        self.put(copy, operand);
        copy.pointer
    }

    fn apply(&mut self, kind: OpKind, operands: &'a [Expr], expr: &Expr, attrs: Attrs) -> Value {
        let operands = self.values(operands, expr);
        self.op(kind, &operands, self.ty(expr.ty), attrs)
    }

    fn call(&mut self, kind: OpKind, operands: &[Value], result: Type, attrs: Attrs) -> Value {
        let results = ir_result(self.program, result);
        let op = self.builder().create(kind, operands, results.as_slice(), attrs);
        self.result_of(op)
    }

    pub(super) fn result_of(&mut self, op: ir::Op) -> Value {
        self.body.results(op).first().copied().unwrap_or_else(|| self.body.undef(ir::Type::BOOL))
    }

    fn constant(&mut self, lanes: &[u64], ty: ir::Type) -> Value {
        if lanes.iter().all(|&lane| lane == lanes[0]) {
            return self.body.constant(ty, lanes[0]);
        }
        let lanes: Values = lanes.iter().map(|&bits| self.body.constant(ty.scalar(), bits)).collect();
        self.op(cl::VECTOR, &lanes, ty, Attrs::NONE)
    }

    /// A conversion between a pointer and an integer goes through `size_t`.
    fn convert(&mut self, operand: &'a Expr, expr: &Expr) -> Value {
        if expr.ty == Type::Void {
            self.discard(operand);
            return self.body.undef(ir::Type::BOOL);
        }
        let mut value = self.values(from_ref(operand), expr)[0];
        if operand.ty.is_pointer() != expr.ty.is_pointer() && expr.ty != Type::BOOL {
            value = self.convert_value(value, Type::Scalar(self.program.types.size_t));
        }
        self.convert_value(value, expr.ty)
    }

    fn convert_value(&mut self, value: Value, to: Type) -> Value {
        let ty = self.ty(to);
        if ty == self.body.ty(value) { value } else { self.op(cl::CONVERT, &[value], ty, Attrs::NONE) }
    }

    fn binary(&mut self, op: BinaryOp, operands: &'a [Expr; 2], expr: &Expr) -> Value {
        let kind = match op {
            BinaryOp::And | BinaryOp::Or if !self.may_speculate(&operands[1..]) => {
                return self.short_circuit(op, operands);
            }
            BinaryOp::Add => cl::ADD,
            BinaryOp::Subtract => cl::SUB,
            BinaryOp::Multiply => cl::MUL,
            BinaryOp::Divide => cl::DIV,
            BinaryOp::Remainder => cl::REM,
            BinaryOp::ShiftLeft => cl::SHL,
            BinaryOp::ShiftRight => cl::SHR,
            BinaryOp::BitAnd | BinaryOp::And => cl::AND,
            BinaryOp::BitOr | BinaryOp::Or => cl::OR,
            BinaryOp::BitXor => cl::XOR,
            BinaryOp::Equal => cl::EQ,
            BinaryOp::NotEqual => cl::NE,
            BinaryOp::Less | BinaryOp::Greater => cl::LT,
            BinaryOp::LessOrEqual | BinaryOp::GreaterOrEqual => cl::LE,
        };
        let (mut values, ty) = (self.values(operands, expr), self.ty(expr.ty));
        if matches!(op, BinaryOp::Greater | BinaryOp::GreaterOrEqual) {
            values.reverse();
        }
        self.op(kind, &values, ty, if ty.is_float() { self.float_attrs.clone() } else { Attrs::NONE })
    }

    /// Whether to evaluate these operands even where the source would not, to save a branch. Only the library's are:
    /// in the user's code, the interpreter's checks must see just what the source evaluates.
    fn may_speculate(&self, operands: &[Expr]) -> bool {
        self.is_library() && operands.iter().all(|operand| self.is_harmless(operand, MAX_SPECULATED_DEPTH))
    }

    fn is_harmless(&self, expr: &Expr, depth: u32) -> bool {
        let all = |operands: &[Expr]| depth > 0 && operands.iter().all(|operand| self.is_harmless(operand, depth - 1));
        match &expr.kind {
            Kind::Constant(_) => true,
            Kind::Load(place) => {
                matches!(place.kind, Kind::Variable(id) if matches!(self.program[id].storage, Storage::Automatic))
            }
            Kind::Convert(operand) | Kind::Reinterpret(operand) | Kind::Negate(operand) | Kind::Not(operand) => {
                self.is_harmless(operand, depth)
            }
            Kind::Binary(op, operands) => !matches!(op, BinaryOp::Divide | BinaryOp::Remainder) && all(&**operands),
            Kind::MultiplyAdd(operands) | Kind::Conditional(operands) => all(&**operands),
            _ => false,
        }
    }
}

/// Whether this is the fourth lane of a vector of three, as `.hi.y` is.
fn lies_in_padding(place: &Expr) -> bool {
    matches!(&place.kind, Kind::Swizzle(vector, picks) if picks[0] >= vector.ty.lanes())
}

/// Reads `name key=value flag ..`, as the library writes an operation.
fn operation_attrs(text: &str) -> Attrs {
    let mut words = text.split_whitespace();
    let mut attrs = Attrs::of(keys::OP, words.next().unwrap_or_default());
    for word in words {
        let (key, value) = word.split_once('=').map_or((word, None), |(key, value)| (key, Some(value)));
        let space = ir::Space::ALL.into_iter().find(|space| key == "space" && Some(space.name()) == value);
        let value = match (value, space) {
            (_, Some(space)) => ir::Type::pointer(space).into(),
            (Some(value), _) => value.parse::<i64>().map_or(value.into(), Attr::Int),
            (None, _) => Attr::Unit,
        };
        attrs.set(key.to_owned(), value);
    }
    attrs
}
