//! The tutorial's plug-in. It makes an unsigned division by zero give its dividend, where C leaves that open.

use aclspv_plugin::dialects::arith;
use aclspv_plugin::*;

pub static PLUGIN: Plugin = Plugin::new("safe-division")
    .passes(&[GUARD, REPORT])
    .dialects(&[&DIALECT])
    .additions(&[(Point::BeforeOptimization, "func.func(guard-divisions)")]);

export!(PLUGIN);

const GUARD: PassDef = function_pass("guard-divisions", "Makes unsigned divisions safe.", guard);

fn guard(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    for op in body.walk() {
        if body.kind(op) == arith::DIVUI && body.ty(body.result(op)).bits() >= 32 {
            let operands = body.operands(op).to_vec();
            let quotient = Builder::before(pass.cx, body, op).apply(DIVIDE, &operands);
            body.replace(op, &[quotient]);
            pass.count("divisions guarded", 1);
            logging::debug!("guarded a division");
        }
    }
    Ok(())
}

ops! {
    /// Arithmetic with no undefined cases.
    dialect safe;

    /// Divides unsigned values. A zero divisor counts as 1.
    DIVIDE "divide" = OpDef::new()
        .with(Traits::PURE.or(Traits::ELEMENTWISE))
        .takes(&[Class::Int, Class::Like(0)])
        .gives(&[Class::Like(0)])
        .verify(verify)
        .fold(fold)
        .eval(eval)
        .expand(expand);
}

fn verify(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    if body.ty(body.result(op)).bits() >= 32 { Ok(()) } else { Err("takes 32 or 64 bits".into()) }
}

fn fold(body: &mut Body, op: Proposal) -> Option<Value> {
    matches!(body.as_constant(op.operands[1]), Some(0 | 1)).then_some(op.operands[0])
}

fn eval(_: &[Type], result: Type) -> Option<meaning::Kernel> {
    Some(match result.bits() {
        64 => meaning::binary(|a: u64, b: u64| a / b.max(1)),
        _ => meaning::binary(|a: u32, b: u32| a / b.max(1)),
    })
}

fn expand(b: &mut Builder, op: Proposal) -> Value {
    let divisor = b.apply_with(arith::MAXUI, op.operands[1], 1);
    b.apply(arith::DIVUI, &[op.operands[0], divisor])
}

const REPORT: PassDef = analysis("report-divisions", "Warns of each unsigned division by a variable.", report);

fn report(pass: &mut PassContext, module: &Module) -> Result<()> {
    for Item { body, .. } in module.items() {
        for op in body.walk() {
            if body.kind(op) == arith::DIVUI && body.as_constant(body.operand(op, 1)).is_none() {
                pass.diagnostics.push(Diagnostic::warning("unsafe-division", body.loc(op), "this may divide by zero"));
            }
        }
    }
    Ok(())
}
