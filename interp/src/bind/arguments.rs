//! The objects of a launch's arguments. A buffer is used where it lies, unless it needs padding or aligning.

use super::{Binder, WriteBack, checked_size, little_endian};
use crate::code::Variable;
use crate::machine::bytes::Bytes;
use crate::machine::image::Texture;
use crate::machine::objects::Storage;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{Arg, ImageShape, Launch, Sort, Texels, refusal};
use aclspv_ir::Space;

impl<'a> Binder<'a, '_, '_> {
    pub(super) fn pass_parameters(&mut self, launch: &Launch) -> Result<()> {
        let (name, params) = (launch.kernel, &self.program.functions[0].signature.params);
        if params.len() != launch.args.len() {
            let (wanted, given) = (params.len(), launch.args.len());
            return Err(refusal(format!("'{name}' takes {wanted} arguments, but the launch has {given}")));
        }
        for (index, (&ty, arg)) in params.iter().zip(&launch.args).enumerate() {
            let lane_size = ty.scalar().size().max(1) as usize;
            match (ty.space(), arg) {
                _ if crate::decode::stage_parameter(self.parameter(index)).is_some() => {}
                (None, Arg::Sampler(sampler)) => self.plan.arguments.push(sampler.bits().into()),
                (None, _) if arg.bytes().len() >= lane_size * ty.lanes() as usize => {
                    let lanes = arg.bytes().chunks(lane_size).take(ty.lanes() as usize);
                    self.plan.arguments.extend(lanes.map(|lane| little_endian(lane) & ty.mask()));
                }
                (Some(_), &Arg::SameAs(other)) if other >= params.len() => {
                    return Err(refusal(format!("there is no argument {other}")));
                }
                (Some(_), _) => self.plan.arguments.extend([self.plan.holders[index], 0]),
                _ => return Err(refusal(format!("argument {index} of '{name}' takes the bytes of one {ty}"))),
            }
        }
        Ok(())
    }

    /// Gives argument `index` object `index + 1`, which has no storage yet.
    pub(super) fn place_argument(&mut self, index: usize, arg: &Arg) -> Result<()> {
        let function = &self.program.functions[0];
        let (declared, variable) = match self.record {
            Some(kernel) => {
                let name = Some(kernel.args[index].name.as_str().into());
                (None, self.program.variable(Variable { name, loc: Loc::UNKNOWN, ty: None, is_unsigned: false }))
            }
            None => (function.signature.params[index].space(), function.params[index]),
        };
        let is_by_value = self.parameter(index).has("by_value") || matches!(arg, Arg::Bytes(_));
        // Once bound, a kernel may see any buffer as words.
        let size = if self.record.is_some() { arg.bytes().len().next_multiple_of(4) } else { arg.bytes().len() };
        let (space, size) = match (arg, declared) {
            (&Arg::Local(size), Some(_)) => (Space::Local, size as usize),
            (_, Some(Space::Private)) if is_by_value => (Space::Private, size),
            (_, Some(Space::Constant)) => (Space::Constant, size),
            _ => (Space::Global, size),
        };
        let size = checked_size(size as u64, Loc::UNKNOWN)?;
        let storage = if matches!(space, Space::Local | Space::Private) {
            self.own(space, size, arg.bytes())?
        } else {
            Storage::Nothing
        };
        self.plan.objects.add(storage, space, size, 1, variable);
        Ok(())
    }

    pub(super) fn fill_argument(&mut self, index: usize, arg: &'a mut Arg) -> Option<WriteBack<'a>> {
        let is_layered = match self.record.map(|kernel| kernel.args[index].sort()) {
            Some(sort) => matches!(sort, Sort::Image(ImageShape::D1Array | ImageShape::D2Array)),
            None => self.parameter(index).str("image").is_some_and(|shape| shape.ends_with("array")),
        };
        let (object, mut write_back) = (&mut self.plan.objects.0[index + 1], None);
        let size = object.size as usize;
        object.storage = match arg {
            _ if object.space == Space::Private => return None,
            Arg::Buffer(bytes) => Storage::Shared({
                // Atomics need their alignment.
                let is_fit = bytes.len() == size && bytes.as_ptr().addr() % 8 == 0;
                if is_fit {
                    Bytes::lend(bytes)
                } else {
                    write_back.insert((Bytes::owned(bytes, size), &mut **bytes)).0.clone()
                }
            }),
            Arg::Bytes(bytes) => Storage::Shared(Bytes::owned(bytes, size)),
            Arg::Sampler(sampler) => Storage::Sampler(*sampler),
            Arg::Image(image) => {
                let texels = match &mut image.texels {
                    Texels::Shared(bytes) => Bytes::owned(bytes, bytes.len()),
                    Texels::Mutable(bytes) => Bytes::lend(bytes),
                };
                let (format, size, sampler) = (image.format, image.size, image.sampler);
                Storage::Image(Box::new(Texture { texels, format, size, is_layered, sampler }))
            }
            _ => return None,
        };
        write_back
    }
}
