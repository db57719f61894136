//! Finds the facts that a variant must not count on, because a float could then round differently.
//!
//! A device only approximates a division or a root, but its driver folds one of constants exactly. So in `x / (float)n`
//! the argument `n` has to stay unknown. So has a loop's bound, if unrolling could make such an operand constant.

use super::{code, decorated, ids, variables};
use rspirv::dr::{Instruction, Module};
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::collections::{HashMap, HashSet};

/// A bit for each fact.
pub type FactSet = u128;
const ALL: FactSet = FactSet::MAX;

/// For each value that a driver might find to be constant, the facts that could help it to.
struct Folding {
    causes: HashMap<u32, FactSet>,
    float_types: HashSet<u32>,
    variables: HashMap<u32, (u32, StorageClass)>,
}

/// `carriers` has the values that hold a fact, each with that fact's place.
pub fn facts_that_could_change_it(module: &Module, carriers: &HashMap<u32, usize>) -> FactSet {
    // Where the options let a driver regroup arithmetic, any change to the code can change how it does.
    let exact = decorated(module, Decoration::NoContraction);
    let is_loose = |instruction: &Instruction| {
        matches!(instruction.class.opcode, Op::FAdd | Op::FSub | Op::FMul)
            && instruction.result_id.is_some_and(|id| !exact.contains_key(&id))
    };
    if code(module).any(is_loose) {
        return ALL;
    }
    let folding = Folding::of(module, carriers);
    let approximated = code(module).filter_map(|instruction| match instruction.class.opcode {
        Op::FDiv | Op::FRem | Op::FMod => ids(instruction).last(),
        Op::ExtInst if folding.gives_floats(instruction) => instruction.result_id,
        _ => None,
    });
    approximated.filter_map(|value| folding.causes.get(&value)).fold(0, |all, causes| all | causes)
}

impl Folding {
    fn of(module: &Module, carriers: &HashMap<u32, usize>) -> Folding {
        let causes = carriers.iter().map(|(&value, &fact)| (value, 1 << fact)).collect();
        let mut folding = Folding { causes, float_types: HashSet::new(), variables: variables(module) };
        for global in module.global_inst_iter() {
            let Some(id) = global.result_id else { continue };
            let holds_floats = ids(global).any(|element| folding.float_types.contains(&element));
            match global.class.opcode {
                Op::TypeFloat => _ = folding.float_types.insert(id),
                Op::TypeVector if holds_floats => _ = folding.float_types.insert(id),
                Op::Variable if !folding.is_private(id) => {}
                _ => _ = folding.add(id, folding.of_any(global).unwrap_or(0)),
            }
        }
        // The kernel comes first. No branch decides whether its first block runs.
        let unconditional = module.functions[0].parameters.len() + module.functions[0].blocks[0].instructions.len();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, instruction) in code(module).enumerate() {
                if let Some((id, causes)) = folding.learn(instruction, index <= unconditional) {
                    has_changed |= folding.add(id, causes);
                }
            }
        }
        folding
    }

    /// The value or variable that an instruction may make constant, and the facts that could do that.
    fn learn(&self, instruction: &Instruction, always_runs: bool) -> Option<(u32, FactSet)> {
        let pointer = ids(instruction).next();
        let causes = match instruction.class.opcode {
            Op::Store => {
                let &(variable, _) = self.variables.get(&pointer.filter(|&pointer| self.is_private(pointer))?)?;
                return Some((variable, if always_runs { self.of_any(instruction)? } else { ALL }));
            }
            Op::Load if !self.is_private(pointer?) => return None,
            Op::Variable => 0,
            Op::FunctionParameter | Op::FunctionCall => ALL,
            // Any fact might decide the branch that chooses among its values.
            Op::Phi => self.of_any(instruction).map(|_| ALL)?,
            // Arithmetic on floats folds only if all operands do. Integers need only one, as in `x * 0`.
            Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::ExtInst if self.gives_floats(instruction) => {
                ids(instruction).try_fold(0, |all, operand| Some(all | self.causes.get(&operand)?))?
            }
            _ => self.of_any(instruction)?,
        };
        Some((instruction.result_id?, causes))
    }

    fn of_any(&self, instruction: &Instruction) -> Option<FactSet> {
        ids(instruction).filter_map(|operand| self.causes.get(&operand).copied()).reduce(|all, causes| all | causes)
    }

    /// Gives whether that is news.
    fn add(&mut self, id: u32, causes: FactSet) -> bool {
        let known = self.causes.get(&id).copied();
        self.causes.insert(id, known.unwrap_or(0) | causes) != Some(known.unwrap_or(0) | causes)
    }

    fn gives_floats(&self, instruction: &Instruction) -> bool {
        instruction.result_type.is_some_and(|ty| self.float_types.contains(&ty))
    }

    fn is_private(&self, pointer: u32) -> bool {
        matches!(self.variables.get(&pointer), Some((_, StorageClass::Private | StorageClass::Function)))
    }
}
