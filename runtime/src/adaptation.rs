//! Rewrites a module for what only a launch knows: which arguments are one buffer, and the formats of its images.
//!
//! Vulkan's memory model orders two accesses only if they go through one descriptor. So the parameters that are given
//! one buffer all take the binding of the first. And where a device cannot access a storage image unless the shader
//! names its format, the image's variable gets a type that does.
//!
//! ```text
//! OpDecorate %b Binding 1                    =>    OpDecorate %b Binding 0
//! %image = OpTypeImage %float 2D .. Unknown  =>    %image = OpTypeImage %float 2D .. Rgba8
//! ```

use crate::gpu::Gpu;
use crate::image;
use aclspv_common::reflection::{ArgumentKind, Binding, Kernel, NumberClass};
use aclspv_common::words::{HEADER_WORDS, append, instructions, new_id};
use aclspv_device::{Arg, Dispatch, View};
use rspirv::spirv::{Capability, Decoration, ImageFormat, Op};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The place of the format among the operands of `OpTypeImage` that follow its id.
const FORMAT_OPERAND: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Adaptation {
    /// For each binding of a buffer that is passed more than once, the one that they all take.
    shared: BTreeMap<Binding, Binding>,
    formats: BTreeMap<Binding, (ImageFormat, NumberClass)>,
}

impl Adaptation {
    /// `None` if the module serves this launch as it is.
    pub fn of(gpu: &Gpu, kernel: &Kernel, dispatch: &Dispatch) -> Option<Adaptation> {
        let mut adaptation = Adaptation { shared: shared_bindings(kernel, &dispatch.args), ..Adaptation::default() };
        for (parameter, arg) in kernel.args.iter().zip(&dispatch.args) {
            if let Arg::Image(image, _) = arg
                && image::access_that_needs_a_format(gpu, image.layout, parameter).is_some()
                && let Some((place, format)) = parameter.binding().zip(image::format_to_name(image.layout, parameter))
            {
                adaptation.formats.insert(place, (format, image::class_of(image.layout.format)));
            }
        }
        (adaptation != Adaptation::default()).then_some(adaptation)
    }

    /// `words` is a valid module.
    pub fn apply(&self, words: &[u32]) -> Vec<u32> {
        let places = places(words);
        self.name_formats(&self.share_bindings(words, &places), &places)
    }

    fn share_bindings(&self, words: &[u32], places: &HashMap<u32, Binding>) -> Vec<u32> {
        let new_place = |variable| self.shared.get(places.get(&variable)?);
        // A driver may take the decorations of one variable for the whole binding, so none may stay read-only.
        let (mut pointees, mut written) = (HashMap::new(), HashSet::new());
        for instruction in instructions(words) {
            match (Op::from_u32(instruction.opcode), instruction.operands) {
                (Some(Op::TypePointer), &[id, _, pointee]) => _ = pointees.insert(id, pointee),
                (Some(Op::Variable), &[ty, id, ..]) if new_place(id).is_some() => written.extend([id, pointees[&ty]]),
                _ => {}
            }
        }
        let mut rewritten = words[..HEADER_WORDS].to_vec();
        for instruction in instructions(words) {
            match (Op::from_u32(instruction.opcode), instruction.operands) {
                (Some(Op::Decorate), &[id, decoration]) | (Some(Op::MemberDecorate), &[id, _, decoration])
                    if decoration == Decoration::NonWritable as u32 && written.contains(&id) => {}
                (Some(Op::Decorate), &[id, decoration, number]) if let Some(place) = new_place(id) => {
                    let number = match Decoration::from_u32(decoration) {
                        Some(Decoration::DescriptorSet) => place.set,
                        Some(Decoration::Binding) => place.binding,
                        _ => number,
                    };
                    append(&mut rewritten, Op::Decorate as u32, &[id, decoration, number]);
                }
                _ => append(&mut rewritten, instruction.opcode, instruction.operands),
            }
        }
        rewritten
    }

    /// The images are those of our own compiler, which only loads a variable and accesses what it has loaded.
    fn name_formats(&self, words: &[u32], places: &HashMap<u32, Binding>) -> Vec<u32> {
        let mut rewritten = words[..HEADER_WORDS].to_vec();
        if !self.formats.is_empty() {
            append(&mut rewritten, Op::Capability as u32, &[Capability::StorageImageExtendedFormats as u32]);
        }
        let mut types = Types::default();
        // The new image type of each variable that has one.
        let mut retyped = HashMap::new();
        for instruction in instructions(words) {
            types.note(Op::from_u32(instruction.opcode), instruction.operands);
            match (Op::from_u32(instruction.opcode), instruction.operands) {
                (Some(Op::Variable), &[old_pointer, id, storage])
                    if let Some(&(format, class)) = places.get(&id).and_then(|place| self.formats.get(place))
                        && let Some(image) = types.with_format(&mut rewritten, old_pointer, format, class) =>
                {
                    let pointer = new_id(&mut rewritten);
                    append(&mut rewritten, Op::TypePointer as u32, &[pointer, storage, image]);
                    append(&mut rewritten, Op::Variable as u32, &[pointer, id, storage]);
                    retyped.insert(id, image);
                }
                (Some(Op::Load), &[_, id, variable]) if let Some(&image) = retyped.get(&variable) => {
                    append(&mut rewritten, Op::Load as u32, &[image, id, variable]);
                }
                _ => append(&mut rewritten, instruction.opcode, instruction.operands),
            }
        }
        rewritten
    }
}

/// Only a buffer that the kernel may write to has accesses to order.
fn shared_bindings(kernel: &Kernel, args: &[Arg]) -> BTreeMap<Binding, Binding> {
    let buffers = kernel.args.iter().zip(args).filter_map(|(parameter, arg)| match (&parameter.kind, arg) {
        (&ArgumentKind::StorageBuffer { set, binding }, Arg::Buffer(view)) if parameter.array_index.is_none() => {
            Some((Binding { set, binding }, view, !parameter.read_only))
        }
        _ => None,
    });
    let is_same = |a: &View, b: &View| a.overlaps(b) && (a.offset(), a.size()) == (b.offset(), b.size());
    let mut shared = BTreeMap::new();
    for (_, written, _) in buffers.clone().filter(|&(.., is_written)| is_written) {
        let mut places = buffers.clone().filter(|(_, view, _)| is_same(view, written)).map(|(place, ..)| place);
        if let Some(first) = places.next() {
            shared.extend(places.flat_map(|place| [(first, first), (place, first)]));
        }
    }
    shared
}

/// Where each variable is bound.
fn places(words: &[u32]) -> HashMap<u32, Binding> {
    let mut places = HashMap::new();
    for instruction in instructions(words) {
        if let (Some(Op::Decorate), &[id, decoration, number]) =
            (Op::from_u32(instruction.opcode), instruction.operands)
        {
            let unset = Binding { set: 0, binding: 0 };
            match Decoration::from_u32(decoration) {
                Some(Decoration::DescriptorSet) => places.entry(id).or_insert(unset).set = number,
                Some(Decoration::Binding) => places.entry(id).or_insert(unset).binding = number,
                _ => {}
            }
        }
    }
    places
}

/// The types that a module has declared so far, by their ids.
#[derive(Default)]
struct Types<'m> {
    classes: HashMap<u32, NumberClass>,
    images: HashMap<u32, &'m [u32]>,
    pointees: HashMap<u32, u32>,
    /// The ids of the image types that have been added, since no two may be equal.
    added: HashMap<Vec<u32>, u32>,
}

impl<'m> Types<'m> {
    fn note(&mut self, opcode: Option<Op>, operands: &'m [u32]) {
        match (opcode, operands) {
            (Some(Op::TypeFloat), &[id, ..]) => _ = self.classes.insert(id, NumberClass::Float),
            (Some(Op::TypeInt), &[id, _, 0]) => _ = self.classes.insert(id, NumberClass::Unsigned),
            (Some(Op::TypeInt), &[id, _, _]) => _ = self.classes.insert(id, NumberClass::Signed),
            (Some(Op::TypeImage), &[id, ref description @ ..]) => _ = self.images.insert(id, description),
            (Some(Op::TypePointer), &[id, _, pointee]) => _ = self.pointees.insert(id, pointee),
            _ => {}
        }
    }

    /// Declares the type of the image behind `pointer`, with a format. A variable that sees the image as another class
    /// of numbers gets none: it can only be asked for its size.
    fn with_format(
        &mut self,
        module: &mut Vec<u32>,
        pointer: u32,
        format: ImageFormat,
        class: NumberClass,
    ) -> Option<u32> {
        let mut description = self.images.get(self.pointees.get(&pointer)?)?.to_vec();
        self.classes.get(&description[0]).filter(|&&seen_as| seen_as == class)?;
        description[FORMAT_OPERAND] = format as u32;
        Some(*self.added.entry(description).or_insert_with_key(|description| {
            let id = new_id(module);
            append(module, Op::TypeImage as u32, &[&[id], &description[..]].concat());
            id
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use aclspv_common::reflection::Argument;
    use rspirv::binary::Assemble;
    use rspirv::spirv::StorageClass;

    fn at(binding: u32) -> Binding {
        Binding { set: 0, binding }
    }

    #[test]
    fn only_a_written_buffer_that_is_passed_twice_is_shared() {
        let mut kernel = Kernel::default();
        for (binding, read_only) in (0..).zip([true, true, false, true, false]) {
            let mut argument = Argument::new("p", ArgumentKind::StorageBuffer { set: 0, binding });
            argument.read_only = read_only;
            kernel.args.push(argument);
        }
        let [twice, only_read, once] = [(); 3].map(|()| View::on_host(16).unwrap());
        let args = [&only_read, &twice, &twice, &only_read, &once].map(|view| Arg::Buffer(view.clone()));
        assert_eq!(shared_bindings(&kernel, &args), [(at(1), at(1)), (at(2), at(1))].into());
    }

    #[test]
    fn shared_variables_take_one_binding_and_are_writable() {
        let module = |bindings: [u32; 3], read_only: &[u32]| {
            let mut b = rspirv::dr::Builder::new();
            let word = b.type_int(32, 0);
            let block = b.type_struct([word]);
            let pointer = b.type_pointer(None, StorageClass::StorageBuffer, block);
            for (index, binding) in (0..).zip(bindings) {
                let variable = b.variable(pointer, None, StorageClass::StorageBuffer, None);
                b.decorate(variable, Decoration::Binding, [binding.into()]);
                if read_only.contains(&index) {
                    b.decorate(variable, Decoration::NonWritable, []);
                }
            }
            b.module().assemble()
        };
        let adaptation = Adaptation { shared: [(at(0), at(0)), (at(2), at(0))].into(), ..Adaptation::default() };
        assert_eq!(adaptation.apply(&module([0, 1, 2], &[0, 1])), module([0, 1, 0], &[1]));
    }
}
