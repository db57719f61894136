//! Rewrites a kernel for the facts of its launches: its integer arguments, its number of work-groups, and that its
//! buffers do not overlap. The driver then unrolls, folds and caches as if the source had said so.
//! Invariant: the variant gives the same bits as the module, in every launch that has those facts.
//!
//! ```text
//! %n = OpLoad %uint %push_constant     =>    %n = OpCopyObject %uint %uint_34
//! OpDecorate %input Aliased            =>    OpDecorate %input Restrict
//!                                            OpMemberDecorate %input_block 0 NonWritable
//! ```

mod buffers;
mod rounding;

use aclspv_common::reflection::{ArgumentKind, DataType, Kernel, NumberClass};
use aclspv_device::{Arg, Dispatch, Facts, ImageStorage, View};
use rspirv::binary::Assemble;
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, Op, StorageClass};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The places of the facts: that no written buffer overlaps another, then the work-groups along each axis, and then
/// each word of the push constants.
const APART: usize = 0;
const FIRST_AXIS: usize = 1;
const FIRST_WORD: usize = 4;
const MAX_FACTS: usize = rounding::FactSet::BITS as usize;

/// A driver takes seconds over a larger kernel, and a program that ends would have to wait for that.
const MAX_INSTRUCTIONS: usize = 8_000;

pub fn facts(kernel: &Kernel, dispatch: &Dispatch) -> Facts {
    let mut facts = vec![None; MAX_FACTS.min(FIRST_WORD + kernel.push_constant_size as usize / 4)];
    facts[APART] = are_apart(kernel, &dispatch.args).then_some(1);
    if kernel.group_count_spec_ids.is_some() {
        facts[FIRST_AXIS..FIRST_WORD].copy_from_slice(&dispatch.grid.groups().map(Some));
    }
    for (parameter, arg) in kernel.args.iter().zip(&dispatch.args) {
        if let (ArgumentKind::PushConstant { offset, .. }, Arg::Value(bytes)) = (&parameter.kind, arg)
            && matches!(parameter.data_type, DataType::Number(number) if number.class != NumberClass::Float)
        {
            for (fact, word) in facts.iter_mut().skip(FIRST_WORD + *offset as usize / 4).zip(bytes.chunks(4)) {
                *fact = Some(word.iter().rfold(0, |higher, &byte| higher << 8 | u32::from(byte)));
            }
        }
    }
    facts
}

fn are_apart(kernel: &Kernel, args: &[Arg]) -> bool {
    fn memory(arg: &Arg) -> Option<&View> {
        match arg {
            Arg::Buffer(view) => Some(view),
            Arg::Image(image, _) if let ImageStorage::Linear(view) = &image.storage => Some(view),
            _ => None,
        }
    }
    let views = args.iter().enumerate().filter_map(|(index, arg)| Some((index, memory(arg)?)));
    let mut written = views.clone().filter(|&(index, _)| !kernel.args[index].read_only);
    written.all(|(index, view)| views.clone().all(|(other_index, other)| other_index == index || !view.overlaps(other)))
}

/// The variant's words. The facts that are specialisation constants go to `constants`. `None` if no fact is of use.
pub fn variant(words: &[u32], kernel: &Kernel, facts: &Facts, constants: &mut BTreeMap<u32, u64>) -> Option<Vec<u32>> {
    let mut module = rspirv::dr::load_words(words).ok()?;
    keep_only(&mut module, &kernel.name)?;
    if code(&module).count() > MAX_INSTRUCTIONS {
        return None;
    }
    let mut carriers = carriers(&module, kernel);
    carriers.retain(|_, &mut fact| facts.get(fact).is_some_and(Option::is_some));
    let unusable = rounding::facts_that_could_change_it(&module, &carriers);
    carriers.retain(|_, &mut fact| unusable >> fact & 1 == 0);

    for (fact, id) in (FIRST_AXIS..).zip(kernel.group_count_spec_ids.into_iter().flatten()) {
        constants.extend(facts[fact].filter(|_| unusable >> fact & 1 == 0).map(|count| (id, count.into())));
    }
    fix_loads(&mut module, |load| facts[*carriers.get(&load)?]);
    let buffers = if facts[APART].is_some() { buffers::set_apart(&mut module, kernel) } else { 0 };
    let numbers = HashSet::<usize>::from_iter(carriers.into_values()).len();
    tracing::debug!("'{}' is specialised on {numbers} numbers and {buffers} buffers", kernel.name);
    (numbers + buffers > 0).then(|| module.assemble())
}

fn code(module: &Module) -> impl Iterator<Item = &Instruction> {
    module.functions.iter().flat_map(|function| function.all_inst_iter())
}

fn ids(instruction: &Instruction) -> impl Iterator<Item = u32> {
    instruction.operands.iter().filter_map(Operand::id_ref_any)
}

fn new_id(module: &mut Module) -> u32 {
    let bound = &mut module.header.as_mut().expect("it was read from words").bound;
    std::mem::replace(bound, *bound + 1)
}

/// The ids that have this decoration, each with its number if it takes one.
fn decorated(module: &Module, wanted: Decoration) -> HashMap<u32, u32> {
    let read = |annotation: &Instruction| match annotation.operands[..] {
        [Operand::IdRef(id), Operand::Decoration(found)] if found == wanted => Some((id, 0)),
        [Operand::IdRef(id), Operand::Decoration(found), Operand::LiteralBit32(number)] if found == wanted => {
            Some((id, number))
        }
        _ => None,
    };
    module.annotations.iter().filter_map(read).collect()
}

/// For each pointer, the variable that it points into and that variable's storage class.
fn variables(module: &Module) -> HashMap<u32, (u32, StorageClass)> {
    let mut variables = HashMap::new();
    for instruction in module.all_inst_iter() {
        let found = match (instruction.class.opcode, instruction.result_id, instruction.operands.first()) {
            (Op::Variable, Some(id), Some(&Operand::StorageClass(class))) => Some((id, class)),
            (Op::AccessChain, _, Some(Operand::IdRef(base))) => variables.get(base).copied(),
            _ => None,
        };
        variables.extend(instruction.result_id.zip(found));
    }
    variables
}

/// Drops the other kernels, of which the facts do not hold.
fn keep_only(module: &mut Module, name: &str) -> Option<()> {
    module.entry_points.retain(|entry| entry.operands[2] == Operand::from(name));
    let entry = ids(module.entry_points.first()?).next()?;
    module.execution_modes.retain(|mode| ids(mode).next() == Some(entry));
    let (mut wanted, mut reached) = (vec![entry], Vec::new());
    while let Some(id) = wanted.pop() {
        if let Some(index) = module.functions.iter().position(|function| function.def_id() == Some(id)) {
            let function = module.functions.swap_remove(index);
            let calls = function.all_inst_iter().filter(|instruction| instruction.class.opcode == Op::FunctionCall);
            wanted.extend(calls.filter_map(|call| ids(call).next()));
            reached.push(function);
        }
    }
    let dropped: HashSet<u32> = code(module).filter_map(|instruction| instruction.result_id).collect();
    module.functions = reached;
    for section in [&mut module.annotations, &mut module.debug_names] {
        section.retain(|instruction| ids(instruction).all(|id| !dropped.contains(&id)));
    }
    Some(())
}

/// The values that hold a fact, each with that fact's place. The push constants are one array of words.
fn carriers(module: &Module, kernel: &Kernel) -> HashMap<u32, usize> {
    let (mut literals, mut words, mut carriers) = (HashMap::new(), HashMap::new(), HashMap::new());
    let variables = variables(module);
    let is_pushed = |pointer| variables.get(pointer).is_some_and(|&(_, class)| class == StorageClass::PushConstant);
    for instruction in module.all_inst_iter() {
        let Some(id) = instruction.result_id else { continue };
        match (instruction.class.opcode, &instruction.operands[..]) {
            (Op::Constant, &[Operand::LiteralBit32(number)]) => _ = literals.insert(id, number as usize),
            (Op::AccessChain, [Operand::IdRef(block), _, Operand::IdRef(index)]) if is_pushed(block) => {
                words.extend(literals.get(index).map(|word| (id, FIRST_WORD + word)));
            }
            (Op::Load, [Operand::IdRef(pointer), ..]) => carriers.extend(words.get(pointer).map(|&fact| (id, fact))),
            _ => {}
        }
    }
    for (constant, spec_id) in decorated(module, Decoration::SpecId) {
        let axis = kernel.group_count_spec_ids.iter().flatten().position(|&id| id == spec_id);
        carriers.extend(axis.map(|axis| (constant, FIRST_AXIS + axis)));
    }
    carriers
}

/// Replaces each load for which `value_of` knows the word.
fn fix_loads(module: &mut Module, value_of: impl Fn(u32) -> Option<u32>) {
    let mut functions = std::mem::take(&mut module.functions);
    for load in functions.iter_mut().flat_map(|function| function.all_inst_iter_mut()) {
        if let Some(value) = load.result_id.and_then(&value_of) {
            let (ty, constant) = (load.result_type, new_id(module));
            module.types_global_values.push(Instruction::new(Op::Constant, ty, Some(constant), vec![value.into()]));
            *load = Instruction::new(Op::CopyObject, ty, load.result_id, vec![Operand::IdRef(constant)]);
        }
    }
    module.functions = functions;
}
