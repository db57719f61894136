//! An instruction that the lifter does not know has the meaning of the plug-in's operation that is said to be it.

use super::function::{Function, Instruction};
use aclspv_dialects::raw::Description;
use aclspv_dialects::vector;
use aclspv_ir::{Attrs, Sign, Type, Values};

/// `None` if no operation with these types is that instruction.
pub fn lift(function: &mut Function, instruction: &Instruction) -> Option<Values> {
    let signless = |ty: Type| ty.with_sign(Sign::Signless);
    let types: Vec<_> = instruction.types.iter().copied().map(signless).collect();
    let results = Vec::from_iter(instruction.result.map(signless));
    let def = function.lifter.cx.dialects().iter().flat_map(|dialect| dialect.ops).find(|def| {
        let description = def.instruction.and_then(|text| Description::parse(text).ok());
        description.is_some_and(|it| it.matches(instruction.opcode, instruction.attrs)) && def.accepts(&types, &results)
    });
    let def = def.filter(|_| types.iter().chain(&results).all(|ty| ty.bits() > 0))?;
    let b = &mut function.builder();
    let operands: Values = instruction.args.iter().map(|lanes| vector::build(b, lanes)).collect();
    let op = b.create(def.kind, &operands, &results, Attrs::NONE);
    Some(b.body.results(op).first().copied().map_or_else(Values::new, |result| vector::lanes(b, result)))
}
