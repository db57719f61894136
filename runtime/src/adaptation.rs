//! Rewrites a module for what only a launch knows: which of its buffers [overlap](crate::overlap), and the formats of
//! its images. Where a device cannot access a storage image unless the shader names its format, the image's variable
//! gets a type that does.
//!
//! ```text
//! %image = OpTypeImage %float 2D .. Unknown  =>    %image = OpTypeImage %float 2D .. Rgba8
//! ```

use crate::gpu::Gpu;
use crate::image;
use crate::overlap::{self, Entry, Moves};
use aclspv_common::reflection::{Binding, NumberClass};
use aclspv_common::words::{HEADER_WORDS, append, instructions, new_id};
use aclspv_device::Arg;
use rspirv::spirv::{Capability, Decoration, ImageFormat, Op};
use std::collections::{BTreeMap, HashMap};

/// The place of the format among the operands of `OpTypeImage` that follow its id.
const FORMAT_OPERAND: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Adaptation {
    moves: Moves,
    formats: BTreeMap<Binding, (ImageFormat, NumberClass)>,
}

impl Adaptation {
    /// `None` if the module serves this launch as it is.
    pub fn of(gpu: &Gpu, stages: &[Entry]) -> Option<Adaptation> {
        let mut adaptation = Adaptation { moves: overlap::moves(&overlap::groups(stages)), ..Adaptation::default() };
        for (parameter, arg) in stages.iter().flat_map(|(kernel, dispatch)| kernel.args.iter().zip(&dispatch.args)) {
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
        self.name_formats(&overlap::rebind(words, &places, &self.moves), &places)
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
