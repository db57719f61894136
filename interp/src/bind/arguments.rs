//! The objects of a launch's arguments. A buffer is used where it lies.

use super::{Binder, checked_size, little_endian};
use crate::machine::bytes::Bytes;
use crate::machine::image::Texture;
use crate::machine::objects::Storage;
use crate::memory;
use crate::prepare::has_wide_pointers;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_device::{Arg, Dispatch, ImageStorage, View, refusal};
use aclspv_ir::Space;

impl<'a> Binder<'a, '_, '_> {
    /// The object of each argument: its own, which is its index plus 1, or that of an earlier one with the same bytes.
    pub(super) fn holders(args: &[Arg]) -> Vec<u64> {
        let holder = |(index, arg): (usize, &Arg)| match arg {
            Arg::Null => 0,
            Arg::Buffer(view) => {
                let is_same = |other: &Arg| matches!(other, Arg::Buffer(other) if other == view);
                args.iter().position(is_same).unwrap_or(index) as u64 + 1
            }
            _ => index as u64 + 1,
        };
        args.iter().enumerate().map(holder).collect()
    }

    pub(super) fn pass_parameters(&mut self, dispatch: &Dispatch) -> Result<()> {
        let (name, params) = (&dispatch.kernel, &self.program.functions[0].signature.params);
        if params.len() != dispatch.args.len() {
            let (wanted, given) = (params.len(), dispatch.args.len());
            return Err(refusal(format!("'{name}' takes {wanted} arguments, but the launch has {given}")));
        }
        for (index, (&ty, arg)) in params.iter().zip(&dispatch.args).enumerate() {
            let lane_size = ty.scalar().size().max(1) as usize;
            match (ty.space(), arg) {
                _ if crate::decode::stage_parameter(self.parameter(index)).is_some() => {}
                (None, Arg::Sampler(sampling)) => self.plan.arguments.push(sampling.sampler.bits().into()),
                (None, Arg::Value(bytes)) if bytes.len() >= lane_size * ty.lanes() as usize => {
                    let lanes = bytes.chunks(lane_size).take(ty.lanes() as usize);
                    self.plan.arguments.extend(lanes.map(|lane| little_endian(lane) & ty.mask()));
                }
                (Some(_), _) => self.plan.arguments.extend([self.plan.holders[index], 0]),
                _ => return Err(refusal(format!("argument {index} of '{name}' takes the bytes of one {ty}"))),
            }
        }
        Ok(())
    }

    /// Makes the object of argument `index`.
    pub(super) fn place_argument(&mut self, index: usize, arg: &'a Arg, variable: u32) -> Result<()> {
        let declared =
            if self.record.is_some() { None } else { self.program.functions[0].signature.params[index].space() };
        let mut space = if declared == Some(Space::Constant) { Space::Constant } else { Space::Global };
        let (storage, size) = match arg {
            Arg::Buffer(view) if self.plan.holders[index] == index as u64 + 1 => {
                // Once bound, a kernel may see any buffer as words.
                let size = checked_size(view.padded_size(if self.record.is_some() { 4 } else { 1 }), Loc::UNKNOWN)?;
                (Storage::Shared(bytes_of(view, size.into())?), size)
            }
            Arg::Value(bytes) if let Some(declared) = declared => {
                let size = checked_size(bytes.len() as u64, Loc::UNKNOWN)?;
                space = if declared == Space::Private { declared } else { space };
                (self.own(space, size, bytes)?, size)
            }
            &Arg::Local(size) if declared.is_some() => {
                space = Space::Local;
                (self.own(space, checked_size(size.into(), Loc::UNKNOWN)?, &[])?, size)
            }
            &Arg::Image(ref image, sampling) => {
                let ImageStorage::Linear(view) = &image.storage else { return Err(not_ours()) };
                let (layout, size) = (image.layout, checked_size(image.layout.byte_size(), Loc::UNKNOWN)?);
                (Storage::Image(Box::new(Texture::new(bytes_of(view, size.into())?, layout, sampling))), size)
            }
            &Arg::Sampler(sampler) => (Storage::Sampler(sampler), 0),
            _ => (Storage::Nothing, 0),
        };
        let object = self.plan.objects.add(storage, space, size, 1, variable);
        if let Arg::Buffer(view) = arg
            && let Some(address) = memory::address(view).filter(|_| size > 0 && has_wide_pointers(self.module))
        {
            self.plan.objects.pin_argument(object, address);
        }
        Ok(())
    }

    /// Makes an object of memory that is no argument, since a pointer to it may have been kept.
    pub(super) fn place_elsewhere(&mut self, address: u64, view: &'a View) -> Result<()> {
        let objects = &mut self.plan.objects;
        let size = checked_size(view.size(), Loc::UNKNOWN)?;
        let object = match objects.argument_covering(address, size) {
            Some(object) => object,
            None => objects.add(
                Storage::Shared(bytes_of(view, size.into())?),
                Space::Global,
                size,
                1,
                self.program.sources[0],
            ),
        };
        objects.pin_allocation(object, address);
        Ok(())
    }
}

fn not_ours() -> aclspv_common::Diagnostic {
    refusal("an argument belongs to another device")
}

fn bytes_of(view: &View, size: u64) -> Result<Bytes<'_>> {
    Bytes::of(view, size).ok_or_else(not_ours)
}
