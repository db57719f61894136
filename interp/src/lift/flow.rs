//! Branches, calls and barriers.
//! Blocks are ordered so that a construct comes whole before its merge block, which is where its lanes then meet again.

use super::function::{Function, Instruction};
use super::table::Rule::{self, Custom};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{MemorySemantics, Op as Opcode, Scope};
use aclspv_dialects::{cf, func, gpu, keys, scf, spirv};
use aclspv_ir::{Attr, Attrs, Block, Body, Builder, OpKind, Place, SideTable, Type, Value, Values};

pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(Custom(match opcode {
        Nop | SelectionMerge | LoopMerge | AssumeTrueKHR => |_, _| Ok(Values::new()),
        // A launch has one fragment for each pixel. A draw that meets these launches one triangle at a time.
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => |_, _| Ok(Values::new()),
        ExpectKHR => |_, instruction| Ok(instruction.args[0].clone()),
        Branch | BranchConditional | Switch => |function, instruction| function.branch(instruction),
        Return | ReturnValue => |function, instruction| end(function, func::RETURN, &instruction.args.concat()),
        Kill | TerminateInvocation => |function, _| end(function, gpu::DISCARD, &[]),
        Unreachable => |function, _| end(function, scf::UNREACHABLE, &[]),
        FunctionCall => |function, instruction| {
            let callee = instruction.attrs.symbol(keys::CALLEE).ok_or_else(|| instruction.invalid())?;
            let (callee, results) = (function.lifter.function_name(callee), function.scalar_types(instruction.result)?);
            let call = func::call(&mut function.builder(), callee, &instruction.args.concat(), &results);
            Ok(function.body.results(call).into())
        },
        ControlBarrier => |function, instruction| {
            let b = &mut function.builder();
            let [scope, memory, semantics] =
                [0, 1, 2].map(|index| b.body.as_constant(instruction.args[index][0]).unwrap_or(0));
            let kind = if scope == Scope::Subgroup as u64 { gpu::SUBGROUP_BARRIER } else { gpu::BARRIER };
            let flags = b.constant(Type::I32, fence_flags(semantics));
            let is_wider = memory != scope && memory != Scope::Subgroup as u64 && memory != Scope::Invocation as u64;
            let fenced = if is_wider { fence_flags(semantics) } else { 0 };
            fence(b, fenced);
            b.create(kind, &[flags], &[], Attrs::NONE);
            fence(b, fenced);
            Ok(Values::new())
        },
        MemoryBarrier => |function, instruction| {
            let flags = function.body.as_constant(instruction.args[1][0]).map_or(0, fence_flags);
            fence(&mut function.builder(), flags);
            Ok(Values::new())
        },
        _ => return None,
    }))
}

fn end(function: &mut Function, kind: OpKind, values: &[Value]) -> Result<Values> {
    function.builder().jump(kind, values, &[]);
    Ok(Values::new())
}

/// The memory that some semantics order.
pub fn fence_flags(semantics: u64) -> u64 {
    let kinds = [
        (MemorySemantics::WORKGROUP_MEMORY, gpu::FENCE_LOCAL),
        (MemorySemantics::UNIFORM_MEMORY, gpu::FENCE_GLOBAL),
        (MemorySemantics::IMAGE_MEMORY, gpu::FENCE_IMAGE),
    ];
    kinds.iter().filter(|(kind, _)| semantics as u32 & kind.bits() != 0).map(|(_, flag)| flag).sum()
}

pub fn fence(b: &mut Builder, flags: u64) {
    if flags != 0 {
        let flags = b.constant(Type::I32, flags);
        b.create(gpu::FENCE, &[flags], &[], Attrs::NONE);
    }
}

/// The blocks in reverse post-order, where a merge block and then a continue target are the first successors.
pub fn structured_order(body: &Body) -> Vec<Block> {
    let successors = |block: Block| {
        let last = body.last(block);
        let merge = last.and_then(|last| body.previous(last));
        let targets = last.into_iter().flat_map(|last| body.successors(last).iter().rev());
        merge.into_iter().flat_map(|merge| body.successors(merge)).chain(targets).copied()
    };
    let (mut order, mut is_seen) = (Vec::new(), SideTable::<Block, bool>::default());
    let mut path = vec![(body.entry(), successors(body.entry()))];
    while let Some((block, rest)) = path.last_mut() {
        match rest.find(|&next| !std::mem::replace(&mut is_seen[next], true)) {
            Some(next) => path.push((next, successors(next))),
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Function<'_, '_> {
    /// An edge of a conditional branch that carries values gets a block of its own, right behind the branch.
    fn branch(&mut self, instruction: &Instruction) -> Result<Values> {
        let (source, op) = instruction.site.ok_or_else(|| instruction.invalid())?;
        let (edges, from) = (spirv::edges(source, op), self.block);
        let mut targets = Vec::new();
        for &(target, values) in &edges {
            let target = self.blocks[target].ok_or_else(|| instruction.invalid())?;
            let values: Values =
                values.iter().map(|&value| self.scalars(source, value)).collect::<Result<Vec<_>>>()?.concat().into();
            if values.is_empty() {
                targets.push(target);
                continue;
            }
            if source.kind(op) != spirv::kind(Opcode::Branch) {
                let edge = self.body.add_block(self.body.root(), &[]);
                targets.push(self.continue_in(edge));
            }
            let (place, def) = (Place::End(self.block), spirv::def(Opcode::Branch));
            let branch = self.body.insert(place, def, self.loc, &values, Attrs::NONE);
            self.body.set_successors(branch, &[target]);
        }
        self.block = from;
        let b = &mut self.builder();
        match spirv::opcode(source.def(op)) {
            Some(Opcode::BranchConditional) => _ = b.jump(cf::COND_BR, &instruction.args[0], &targets),
            Some(Opcode::Switch) => {
                targets.rotate_left(1);
                let switch = b.jump(cf::SWITCH, &instruction.args[0], &targets);
                b.body.attrs_mut(switch).set(keys::CASES, Attr::from_iter(instruction.literals.iter().copied()));
            }
            _ => targets.iter().for_each(|&target| _ = b.jump(cf::BR, &[], &[target])),
        }
        Ok(Values::new())
    }
}
