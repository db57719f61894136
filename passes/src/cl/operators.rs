//! Lowers C's operators and built-in functions. The type of an operator's operands chooses the operation.
//!
//! ```text
//! cl.lt %a, %b   // si32        arith.slt %a, %b
//! cl.lt %a, %b   // ui32   =>   arith.ult %a, %b
//! cl.lt %a, %b   // f32         arith.flt %a, %b
//! ```

use super::{conversions, objects, work_item};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, cl, keys, math, mem, scf, vector};
use aclspv_ir::{Attrs, Body, Builder, Op, OpKind, Sign, Traits, Type, Value, Values};

/// Builds the operation that a `cl.builtin` names.
pub fn builtin(b: &mut Builder, operands: &[Value], results: &[Type], attrs: &Attrs) -> Result<Values> {
    let (name, mut attrs) = (attrs.str(keys::OP).unwrap_or_default(), attrs.clone());
    if let (Some(query), &[axis], &[ty]) = (name.strip_prefix("work_item."), operands, results)
        && let Some(value) = work_item::lower(b, query, axis, ty)
    {
        return Ok(Values::from_elem(value, 1));
    }
    let def = b.cx.find_def(name).filter(|def| def.dialect != cl::DIALECT.name);
    let def = def.ok_or_else(|| {
        Diagnostic::error("unknown-operation", b.loc, format!("there is no operation '{name}' to lower this to"))
    })?;
    attrs.remove(keys::OP);
    if let Some((key, kind)) = def.attrs.iter().find(|(key, kind)| !attrs.get(key).is_some_and(|it| kind.admits(it))) {
        let message = format!("'{def}' needs the attribute '{key}' to be {kind}");
        return Err(Diagnostic::error("invalid-ir", b.loc, message));
    }
    if def.is(Traits::TERMINATOR) {
        // The code after a call of it is still there, so it ends a block of its own.
        let (_, block) = scf::scope(b, &[]);
        b.inside(block).create(def.kind, operands, &[], attrs);
        return Ok(results.iter().map(|&ty| b.body.undef(ty)).collect());
    }
    if let [result] = *results {
        return Ok(Values::from_elem(b.value(def.kind, operands, result, attrs), 1));
    }
    let op = b.create(def.kind, operands, results, attrs);
    Ok(b.body.results(op).into())
}

/// Lowers an operation with one result. With `marks_signs`, arithmetic that C forbids to overflow says that it is signed.
pub fn expression(b: &mut Builder, source: &Body, op: Op, operands: &[Value], marks_signs: bool) -> Value {
    let (attrs, result) = (source.attrs(op), source.ty(source.result(op)));
    let first = source.operands(op).first().map_or(result, |&operand| source.ty(operand));
    let number = |key| attrs.int(key).unwrap_or_default();
    let signed = (marks_signs && first.sign() == Sign::Signed).then(|| Attrs::of(keys::SIGNED, ()));
    match source.kind(op) {
        cl::VARIABLE => b.value(mem::ALLOCA, &[], result, attrs.clone()),
        cl::LOAD => objects::load(b, operands[0], result, attrs),
        cl::DIFFERENCE => objects::difference(b, operands, result.signless(), number(keys::STRIDE) as u64),
        cl::CONVERT => conversions::convert(b, operands[0], first, result),
        cl::REINTERPRET => conversions::reinterpret(b, operands[0], result.signless()),
        cl::SWIZZLE => {
            let lanes = attrs.list(keys::LANES).iter().map(|lane| lane.as_int().unwrap_or(-1) as u32);
            conversions::pick(b, operands[0], lanes)
        }
        cl::VECTOR => {
            let lanes: Values = operands.iter().flat_map(|&part| vector::lanes(b, part)).collect();
            vector::build(b, &lanes)
        }
        cl::NOT => arith::not(b, operands[0]),
        cl::NEG if !first.is_float() => {
            let zero = b.constant(first.signless(), 0);
            b.value(arith::SUBI, &[zero, operands[0]], first.signless(), signed.unwrap_or(Attrs::NONE))
        }
        kind @ (cl::ADD | cl::SUB | cl::MUL) if let Some(signed) = signed => {
            b.value(operator(kind, first), operands, result.signless(), signed)
        }
        kind if first.is_pointer() => objects::compare(b, kind, operands),
        kind => b.value(operator(kind, first), operands, result.signless(), attrs.clone()),
    }
}

/// The operation that does on `ty` what one of C's operators does.
fn operator(kind: OpKind, ty: Type) -> OpKind {
    use arith::*;
    let [float, signed, unsigned] = match kind {
        cl::ADD => [ADDF, ADDI, ADDI],
        cl::SUB => [SUBF, SUBI, SUBI],
        cl::MUL => [MULF, MULI, MULI],
        cl::DIV => [DIVF, DIVSI, DIVUI],
        cl::REM => [REMSI, REMSI, REMUI],
        cl::SHR => [SHRSI, SHRSI, SHRUI],
        cl::EQ => [FEQ, EQ, EQ],
        cl::NE => [FNE, NE, NE],
        cl::LT => [FLT, SLT, ULT],
        cl::LE => [FLE, SLE, ULE],
        cl::SHL => return SHLI,
        cl::AND => return ANDI,
        cl::OR => return ORI,
        cl::XOR => return XORI,
        cl::NEG => return NEGF,
        cl::MAD => return math::MAD,
        cl::SELECT => return SELECT,
        _ => unreachable!("the other operations of `cl` are no operators"),
    };
    match ty.sign() {
        _ if ty.is_float() => float,
        Sign::Unsigned => unsigned,
        _ => signed,
    }
}
