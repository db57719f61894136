//! Gives the buffers of a launch that overlap one descriptor, if one of them is written.
//!
//! Vulkan's memory model orders a write before another access only if both go through one descriptor, whatever the
//! module says of `Aliased` or `Coherent`. So the buffer that starts first is bound with a range that covers them all.
//! The others take its binding, and a block type whose members start as far in as they do. No code changes.
//!
//! ```text
//! OpDecorate %b Binding 1                  =>    OpDecorate %b Binding 0
//! OpMemberDecorate %block 0 Offset 0       =>    OpMemberDecorate %block_of_b 0 Offset 256
//! ```

use crate::gpu::Gpu;
use crate::{unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{ArgumentKind, Binding, Kernel};
use aclspv_common::words::{HEADER_WORDS, append, instructions, new_id};
use aclspv_device::{Arg, Dispatch, View};
use rspirv::spirv::{Decoration, Op};
use std::collections::{BTreeMap, HashMap, HashSet};

/// An entry point of a pipeline, with its arguments. A draw has two.
pub type Entry<'a> = (&'a Kernel, &'a Dispatch);

/// For each binding that shares a descriptor: the binding of that descriptor, and how many bytes into it this one starts.
pub type Moves = BTreeMap<Binding, (Binding, u32)>;

#[derive(Clone, Copy)]
struct Buffer<'a> {
    place: Binding,
    view: &'a View,
    is_written: bool,
    /// Our own code only indexes into a block. Another compiler's may ask for its length, or pass it around.
    is_ours: bool,
}

impl Buffer<'_> {
    fn joins(&self, other: &Buffer) -> bool {
        self.view.overlaps(other.view) && (self.view == other.view || self.is_ours && other.is_ours)
    }
}

/// The buffers that share a descriptor, by their offsets.
pub struct Group<'a>(Vec<Buffer<'a>>);

impl Group<'_> {
    /// The binding that they all take.
    pub fn place(&self) -> Binding {
        self.0[0].place
    }

    /// The bytes from the start of the first buffer to the last end.
    pub fn range(&self) -> u64 {
        let ends = self.0.iter().map(|buffer| buffer.view.offset() + buffer.view.padded_size(View::GRANULE));
        ends.max().unwrap_or(0) - self.0[0].view.offset()
    }
}

fn buffers<'a>(entries: &[Entry<'a>]) -> impl Iterator<Item = Buffer<'a>> + Clone {
    let arguments = entries.iter().flat_map(|&(kernel, dispatch)| kernel.args.iter().zip(&dispatch.args));
    arguments.filter_map(|(parameter, arg)| match (&parameter.kind, arg) {
        (&ArgumentKind::StorageBuffer { set, binding }, Arg::Buffer(view))
            if parameter.array_index.is_none() && view.size() > 0 =>
        {
            let (is_written, is_ours) = (!parameter.read_only, parameter.declared.is_some());
            Some(Buffer { place: Binding { set, binding }, view, is_written, is_ours })
        }
        _ => None,
    })
}

/// Two buffers are in one group if they overlap, or if a chain of overlaps leads from one to the other.
pub fn groups<'a>(entries: &[Entry<'a>]) -> Vec<Group<'a>> {
    let all = buffers(entries);
    let has_partner = |buffer: &Buffer| all.clone().any(|other| other.place != buffer.place && other.joins(buffer));
    let mut groups: Vec<Group> = Vec::new();
    for buffer in all.clone().filter(has_partner) {
        let joined = groups.extract_if(.., |group| group.0.iter().any(|member| member.joins(&buffer)));
        let mut members = Vec::from_iter(joined.flat_map(|group| group.0).chain([buffer]));
        members.sort_by_key(|member| (member.view.offset(), member.place));
        groups.push(Group(members));
    }
    groups.retain(|group| group.0.iter().any(|member| member.is_written));
    groups
}

/// Refuses the groups that this device cannot bind.
pub fn check(gpu: &Gpu, entries: &[Entry]) -> Result<()> {
    for group in groups(entries) {
        // Drivers keep a member's offset in a signed number.
        let most = gpu.limits().max_storage_buffer_range.min(i32::MAX as u32);
        within("the bytes that overlapping buffers cover together", group.range(), most)
            .map_err(|refusal| refusal.help("compile with --addressing physical"))?;
        // The variables of a group lose `NonWritable`, which a stage without stores needs on all of its own.
        for entry in entries.iter().filter(|(kernel, _)| !gpu.offer.has_stores_in(kernel.stage)) {
            if buffers(&[*entry]).any(|buffer| group.0.iter().any(|member| member.place == buffer.place)) {
                let (name, stage) = (&entry.0.name, entry.0.stage);
                return Err(unsupported(format!(
                    "a buffer of '{name}' overlaps one that is written, which the device's {stage:?} stage cannot have"
                )));
            }
        }
    }
    Ok(())
}

/// The groups have passed [`check`].
pub fn moves(groups: &[Group]) -> Moves {
    let mut moves = Moves::new();
    for group in groups {
        let distance = |member: &Buffer| (member.view.offset() - group.0[0].view.offset()) as u32;
        moves.extend(group.0.iter().map(|member| (member.place, (group.place(), distance(member)))));
    }
    moves
}

/// A variable that starts inside its descriptor, and so needs a copy of its block type.
struct Shifted {
    old_block: u32,
    new_block: u32,
    distance: u32,
}

/// Makes the moves in a valid module. `places` has the binding of each variable.
pub fn rebind(words: &[u32], places: &HashMap<u32, Binding>, moves: &Moves) -> Vec<u32> {
    let move_of = |variable| moves.get(places.get(&variable)?);
    let mut rewritten = words[..HEADER_WORDS].to_vec();
    let (mut pointees, mut members) = (HashMap::new(), HashMap::new());
    // A driver may take the decorations of one variable for the whole binding, so none may stay read-only.
    let (mut written, mut shifted) = (HashSet::new(), BTreeMap::new());
    for instruction in instructions(words) {
        match (Op::from_u32(instruction.opcode), instruction.operands) {
            (Some(Op::TypePointer), &[id, _, pointee]) => _ = pointees.insert(id, pointee),
            (Some(Op::TypeStruct), &[id, ref types @ ..]) => _ = members.insert(id, types),
            (Some(Op::Variable), &[ty, id, ..]) if let Some(&(_, distance)) = move_of(id) => {
                let old_block = pointees[&ty];
                written.extend([id, old_block]);
                // Another kernel of the module may have an image at this binding.
                if distance > 0 && members.contains_key(&old_block) {
                    shifted.insert(id, Shifted { old_block, new_block: new_id(&mut rewritten), distance });
                }
            }
            _ => {}
        }
    }
    for instruction in instructions(words) {
        match (Op::from_u32(instruction.opcode), instruction.operands) {
            (Some(Op::Decorate), &[id, decoration]) | (Some(Op::MemberDecorate), &[id, _, decoration])
                if decoration == Decoration::NonWritable as u32 && written.contains(&id) => {}
            (Some(Op::Decorate), &[id, decoration, number]) if let Some((place, _)) = move_of(id) => {
                let number = match Decoration::from_u32(decoration) {
                    Some(Decoration::DescriptorSet) => place.set,
                    Some(Decoration::Binding) => place.binding,
                    _ => number,
                };
                append(&mut rewritten, Op::Decorate as u32, &[id, decoration, number]);
            }
            (Some(opcode @ (Op::Decorate | Op::MemberDecorate)), &[id, ref rest @ ..]) => {
                append(&mut rewritten, instruction.opcode, instruction.operands);
                for copy in shifted.values().filter(|copy| copy.old_block == id) {
                    let mut operands = [&[copy.new_block], rest].concat();
                    if let (Op::MemberDecorate, [_, _, decoration, offset]) = (opcode, &mut operands[..])
                        && *decoration == Decoration::Offset as u32
                    {
                        *offset += copy.distance;
                    }
                    append(&mut rewritten, instruction.opcode, &operands);
                }
            }
            (Some(Op::Variable), &[_, id, storage]) if let Some(copy) = shifted.get(&id) => {
                let pointer = new_id(&mut rewritten);
                append(&mut rewritten, Op::TypeStruct as u32, &[&[copy.new_block], members[&copy.old_block]].concat());
                append(&mut rewritten, Op::TypePointer as u32, &[pointer, storage, copy.new_block]);
                append(&mut rewritten, Op::Variable as u32, &[pointer, id, storage]);
            }
            _ => append(&mut rewritten, instruction.opcode, instruction.operands),
        }
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;
    use aclspv_common::reflection::Argument;
    use aclspv_device::Grid;
    use rspirv::binary::Assemble;
    use rspirv::spirv::StorageClass;

    fn at(binding: u32) -> Binding {
        Binding { set: 0, binding }
    }

    /// The moves, and the range of each group, for views at the bindings 0, 1 and so on.
    fn plan(views: &[View], written: u32, is_ours: bool) -> (Moves, Vec<u64>) {
        let mut kernel = Kernel::default();
        for binding in 0..views.len() as u32 {
            let mut argument = Argument::new("p", ArgumentKind::StorageBuffer { set: 0, binding });
            (argument.read_only, argument.declared) = (binding != written, is_ours.then(Default::default));
            kernel.args.push(argument);
        }
        let dispatch = Dispatch::new("k", Grid::SINGLE, views.iter().cloned().map(Arg::Buffer).collect());
        let groups = groups(&[(&kernel, &dispatch)]);
        (moves(&groups), groups.iter().map(Group::range).collect())
    }

    #[test]
    fn only_a_written_buffer_that_is_passed_twice_is_shared() {
        let [twice, only_read, once] = [(); 3].map(|()| View::on_host(16).unwrap());
        let views = [&only_read, &twice, &twice, &only_read, &once].map(View::clone);
        assert_eq!(plan(&views, 2, false), ([(at(1), (at(1), 0)), (at(2), (at(1), 0))].into(), vec![16]));
    }

    #[test]
    fn a_chain_of_overlaps_shares_the_descriptor_of_its_first_buffer() {
        let whole = View::on_host(4096).unwrap();
        let views = [(1024, 512), (256, 512), (1536, 512), (512, 768)].map(|(at, size)| whole.slice(at, size).unwrap());
        let moves = [(at(0), (at(1), 768)), (at(1), (at(1), 0)), (at(3), (at(1), 256))];
        assert_eq!(plan(&views, 0, true), (moves.into(), vec![1280]));
        assert_eq!(plan(&views, 0, false), Default::default(), "another compiler's blocks stay where they are");
    }

    #[test]
    fn shared_variables_take_one_binding_and_are_writable() {
        let module = |bindings: [u32; 3], read_only: &[u32]| {
            let mut b = rspirv::dr::Builder::new();
            let word = b.type_int(32, 0);
            let block = b.type_struct([word]);
            let pointer = b.type_pointer(None, StorageClass::StorageBuffer, block);
            let mut places = HashMap::new();
            for (index, binding) in (0..).zip(bindings) {
                let variable = b.variable(pointer, None, StorageClass::StorageBuffer, None);
                places.insert(variable, at(binding));
                b.decorate(variable, Decoration::Binding, [binding.into()]);
                if read_only.contains(&index) {
                    b.decorate(variable, Decoration::NonWritable, []);
                }
            }
            (b.module().assemble(), places)
        };
        let ((words, places), moves) = (module([0, 1, 2], &[0, 1]), [(at(0), (at(0), 0)), (at(2), (at(0), 0))]);
        assert_eq!(rebind(&words, &places, &moves.into()), module([0, 1, 0], &[1]).0);
    }
}
