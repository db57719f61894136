//! Holds a dispatch against its kernel's record, so that a wrong one is a message and not a fault in a device.

use crate::{AddressMode, Arg, Dispatch, Grid, Sampling, Sort, View, refusal};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, ArgumentKind, Kernel, Reflection, Stage};
use aclspv_common::storage_format::StorageFormat;

impl Dispatch {
    /// The record of the entry point to run, if the dispatch fits it.
    pub fn check<'r>(&self, record: &'r Reflection) -> Result<&'r Kernel> {
        let kernel = record.entry(&self.kernel)?;
        self.grid.check(kernel)?;
        kernel.check_argument_count(self.args.len())?;
        for (index, (arg, parameter)) in self.args.iter().zip(&kernel.args).enumerate() {
            arg.check(parameter).map_err(|why| wrong_argument(kernel, index, &why))?;
        }
        match self.specs.iter().find(|(id, _)| record.spec_constants.iter().all(|known| known.id != *id)) {
            Some((id, _)) => Err(refusal(format!("the source names no specialisation constant with id {id}"))),
            None => Ok(kernel),
        }
    }

    /// Like [`Self::check`], but the entry point must also be of the `wanted` stage.
    pub fn check_stage<'r>(&self, record: &'r Reflection, wanted: Stage) -> Result<&'r Kernel> {
        match record.entry(&self.kernel)?.stage {
            stage if stage == wanted => self.check(record),
            stage => Err(refusal(format!("'{}' is a {stage:?} entry point, not a {wanted:?} one", self.kernel))),
        }
    }
}

/// Refuses an argument. `why` ends the sentence that names it, as in "needs at least 1 byte".
pub fn wrong_argument(kernel: &Kernel, index: usize, why: &str) -> Diagnostic {
    refusal(format!("argument {index} '{}' of '{}' {why}", kernel.args[index].name, kernel.name))
}

impl Arg {
    fn check(&self, parameter: &Argument) -> Result<(), String> {
        match (parameter.sort(), self) {
            (Sort::Buffer | Sort::Varying, Arg::Buffer(view)) => check_buffer(view, parameter),
            (Sort::Local, Arg::Local(0)) => Err("needs at least 1 byte of __local memory".into()),
            (Sort::Local, Arg::Local(bytes)) if let Some(most) = parameter.size_limit.filter(|most| most < bytes) => {
                Err(format!(
                    "wants {bytes} bytes, but has {most}: compile with --local-memory {}={bytes}",
                    parameter.name
                ))
            }
            (Sort::Value(size), Arg::Value(bytes)) if bytes.len() == size as usize => Ok(()),
            (Sort::Image(_), Arg::Image(image, _))
                if let Some(fixed) = parameter.image_format.as_deref().and_then(StorageFormat::named)
                    && fixed.codes != image.layout.format.codes() =>
            {
                Err(format!("takes only images of the format {}: compile with --image-format", fixed.name))
            }
            (Sort::Image(shape), Arg::Image(image, _)) if image.layout.shape == shape => Ok(()),
            (Sort::Sampler, Arg::Sampler(Sampling { sampler, .. })) => match sampler.address {
                AddressMode::Repeat | AddressMode::MirroredRepeat if !sampler.normalized => {
                    Err("repeats the image, which needs normalised coordinates".into())
                }
                _ => Ok(()),
            },
            (Sort::Local, Arg::Local(_)) | (Sort::Buffer | Sort::Varying, Arg::Null) => Ok(()),
            _ => Err(mismatch(parameter, &self.description())),
        }
    }

    fn description(&self) -> String {
        match self {
            Arg::Buffer(_) => "a buffer".into(),
            Arg::Value(bytes) => format!("{} bytes", bytes.len()),
            Arg::Local(_) => "a size of __local memory".into(),
            Arg::Null => "a null pointer".into(),
            Arg::Image(image, _) => format!("an image of the shape {:?}", image.layout.shape),
            Arg::Sampler(_) => "a sampler".into(),
        }
    }
}

pub fn mismatch(parameter: &Argument, given: &str) -> String {
    format!("takes {}, but was given {given}", parameter.expectation())
}

fn check_buffer(view: &View, parameter: &Argument) -> Result<(), String> {
    let (size, most) = (view.size(), parameter.size_limit.unwrap_or(u32::MAX));
    match parameter.kind {
        _ if !view.offset().is_multiple_of(View::ALIGNMENT) => {
            Err(format!("starts {} bytes into its buffer, which is no multiple of {}", view.offset(), View::ALIGNMENT))
        }
        ArgumentKind::UniformBuffer { max_size, .. } if size > max_size.into() => Err(format!(
            "has {size} bytes, but a uniform buffer holds {max_size}: compile with --constant-args storage"
        )),
        ArgumentKind::StorageBuffer { .. } if size > most.into() => {
            Err(format!("has {size} bytes, but the kernel can address {most}: compile with --addressing physical"))
        }
        _ => Ok(()),
    }
}

impl Grid {
    /// Refuses work-groups that would leave a sub-group short, where the kernel needs them full.
    pub fn check_subgroups(&self, kernel: &Kernel, size: u32) -> Result<()> {
        let is_full = |width: u32| width.is_multiple_of(size);
        if !kernel.needs_full_subgroups || is_full(self.local[0]) && is_full(self.global[0]) {
            return Ok(());
        }
        let name = &kernel.name;
        Err(refusal(format!(
            "'{name}' uses cooperative matrices, so its work-groups' width must be a multiple of {size}"
        )))
    }

    /// Refuses a size of 0, a local size that does not divide the global one, or one other than the kernel requires.
    pub fn check(&self, kernel: &Kernel) -> Result<()> {
        let ids = kernel.workgroup_axis_spec_ids.unwrap_or_default();
        let clashes = |fixed: &[u32; 3]| (0..3).any(|axis| ids[axis].is_none() && fixed[axis] != self.local[axis]);
        if let Some(fixed) = kernel.workgroup_size.filter(clashes) {
            let (name, local) = (&kernel.name, self.local);
            return Err(refusal(format!("the work-group size of '{name}' is fixed at {fixed:?}, not {local:?}")));
        }
        for axis in 0..3 {
            let (global, local, offset) = (self.global[axis], self.local[axis], self.offset[axis]);
            let why = if global == 0 || local == 0 {
                "a size is 0".into()
            } else if global % local != 0 && !kernel.allows_partial_groups {
                format!("the local size {local} does not divide the global size {global}")
            } else if offset.checked_add(global - 1).is_none() {
                format!("the offset {offset} takes the global ids past 32 bits")
            } else {
                continue;
            };
            return Err(refusal(format!("in dimension {axis}, {why}")));
        }
        Ok(())
    }
}
