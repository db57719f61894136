//! Holds a record that came from a file against itself. Hosts size, index and bind by its fields without asking again.
//! The back end then holds it against its module.

use super::{Argument, ArgumentKind, Binding, DataType, FORMAT_VERSION, Kernel, Reflection, Stage, Varying};
use std::collections::BTreeSet;
use std::hash::Hash;

type Checked = Result<(), String>;

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(otherwise()) }
}

fn first_repeat<T: Copy + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().find(|&item| !seen.insert(item))
}

impl Argument {
    /// The descriptor that holds it, if one does.
    #[doc(hidden)]
    pub fn binding(&self) -> Option<Binding> {
        use ArgumentKind::*;
        match self.kind {
            StorageBuffer { set, binding }
            | UniformBuffer { set, binding, .. }
            | UniformValue { set, binding, .. }
            | PointerUniform { set, binding, .. }
            | SampledImage { set, binding, .. }
            | StorageImage { set, binding, .. }
            | CombinedImageSampler { set, binding, .. }
            | Sampler { set, binding } => Some(Binding { set, binding }),
            _ => None,
        }
    }

    /// The offset and size of what the host copies into the push constants or into the uniform buffer of values.
    #[doc(hidden)]
    pub fn value_extent(&self) -> Option<(u32, u32)> {
        use ArgumentKind::*;
        match self.kind {
            PushConstant { offset, size } | UniformValue { offset, size, .. } => Some((offset, size)),
            PointerPushConstant { offset } | PointerUniform { offset, .. } => Some((offset, 8)),
            _ => None,
        }
    }
}

impl Reflection {
    /// Says which of its fields contradict each other, if any do.
    #[doc(hidden)]
    pub fn check_consistency(&self) -> Checked {
        let version = self.format_version;
        ensure(version == FORMAT_VERSION, || format!("it has version {version}, and aclspv reads {FORMAT_VERSION}"))?;
        if let Some(name) = first_repeat(self.kernels.iter().map(|kernel| &kernel.name)) {
            return Err(format!("two kernels are called '{name}'"));
        }
        if let Some(id) = first_repeat(self.spec_constants.iter().map(|constant| constant.id)) {
            return Err(format!("two specialisation constants have the id {id}"));
        }
        for constant in &self.spec_constants {
            // A `bool` is set as 32 bits.
            let size = constant.data_type.number().map_or(constant.size, |number| number.size.into());
            ensure(size == constant.size && size <= 8, || {
                format!("the constant '{}' has a wrong size", constant.name)
            })?;
        }
        self.check_structs()?;
        let named = self.spec_constants.iter().map(|constant| constant.id).collect();
        let check = |kernel| self.check_kernel(kernel, &named).map_err(|why| format!("in '{}', {why}", kernel.name));
        self.kernels.iter().try_for_each(check)
    }

    /// Whether `size` bytes are a whole number of this type, which may be one of the first `structs` structs.
    fn is_made_of(&self, size: u32, data_type: DataType, structs: usize) -> bool {
        match (data_type, data_type.number()) {
            (DataType::Struct { index }, _) => {
                self.structs[..structs].get(index as usize).is_some_and(|layout| size.is_multiple_of(layout.size))
            }
            // Other compilers do not pad three lanes.
            (_, Some(number)) => {
                let lanes = [number.lanes, number.lanes.checked_next_power_of_two().unwrap_or(1)];
                let divides = |lanes| size.is_multiple_of(u32::from(lanes) * u32::from(number.size));
                number.name().is_some() && lanes.into_iter().any(divides)
            }
            _ => true,
        }
    }

    fn check_structs(&self) -> Checked {
        for (index, layout) in self.structs.iter().enumerate() {
            for member in &layout.members {
                let is_inside = member.offset.checked_add(member.size).is_some_and(|end| end <= layout.size);
                let element_size = member.size / member.count.unwrap_or(1).max(1);
                let fits = is_inside && self.is_made_of(element_size, member.data_type, index);
                ensure(fits, || format!("the member '{}' does not fit '{}'", member.name, layout.name))?;
            }
        }
        Ok(())
    }

    fn check_kernel(&self, kernel: &Kernel, named_ids: &BTreeSet<u32>) -> Checked {
        let has_size = kernel.workgroup_size.is_some() || kernel.workgroup_size_spec_ids.is_some();
        let is_empty = kernel.workgroup_size.is_some_and(|size| size.contains(&0));
        ensure(has_size == (kernel.stage == Stage::Compute) && !is_empty, || "the work-group size is wrong".into())?;
        ensure(kernel.subgroup_size.is_none_or(u32::is_power_of_two), || "the sub-group size is wrong".into())?;
        for argument in &kernel.args {
            let stated = match argument.kind {
                ArgumentKind::PushConstant { size, .. } | ArgumentKind::UniformValue { size, .. } => size,
                ArgumentKind::Workgroup { element_size, .. } if argument.type_size > 0 => element_size,
                _ => argument.type_size,
            };
            let size = argument.type_size;
            let fits = stated == size && self.is_made_of(size, argument.data_type, self.structs.len());
            let is_inside = |part: &Varying| {
                part.number.name().is_some()
                    && part.number.lanes <= 4
                    && part.offset.saturating_add(part.size()) <= size
            };
            let fits = fits && argument.varyings.iter().all(is_inside);
            ensure(fits, || format!("the sizes and the type of '{}' disagree", argument.name))?;
        }
        check_spec_ids(kernel, named_ids)?;
        check_bindings(kernel)?;
        check_values(kernel)
    }
}

/// Each id has one meaning. Only those of the work-group size may be a source's too, as in other compilers' modules.
fn check_spec_ids(kernel: &Kernel, named_ids: &BTreeSet<u32>) -> Checked {
    let triples = [
        kernel.global_offset_spec_ids,
        kernel.group_offset_spec_ids,
        kernel.group_count_spec_ids,
        kernel.enqueued_size_spec_ids,
        kernel.global_size_spec_ids,
    ];
    ensure(triples.iter().flatten().all(|ids| ids.is_sorted()), || "the ids of three axes are out of order".into())?;
    let mut ids = Vec::from_iter(triples.into_iter().flatten().flatten().chain(kernel.work_dim_spec_id));
    ids.extend(kernel.pushed_offset_spec_id);
    for argument in &kernel.args {
        let length = if let ArgumentKind::Workgroup { spec_id, .. } = argument.kind { spec_id } else { None };
        ids.extend(argument.image_format_spec_ids.into_iter().flatten().chain(length).chain(argument.null_spec_id));
    }
    let of_axes = kernel.workgroup_axis_spec_ids.into_iter().flatten().flatten();
    let of_size = Vec::from_iter(kernel.workgroup_size_spec_ids.into_iter().flatten().chain(of_axes));
    let taken = ids.iter().copied().find(|id| named_ids.contains(id) || of_size.contains(id));
    taken.or(first_repeat(ids)).map_or(Ok(()), |id| Err(format!("the specialisation id {id} has two meanings")))
}

/// In each set the bindings rise, but for those that the source states. The elements of an array follow each other.
/// The one buffer of values and that of `printf` have bindings of their own.
fn check_bindings(kernel: &Kernel) -> Checked {
    let mut before: Option<&Argument> = None;
    for argument in &kernel.args {
        let follows =
            |index| before.is_some_and(|before| before.kind == argument.kind && before.array_index == Some(index));
        let is_in_place = argument.array_index.and_then(|index| index.checked_sub(1)).is_none_or(follows);
        ensure(is_in_place, || format!("'{}' is not the next element of an array", argument.name))?;
        before = Some(argument);
    }
    let firsts = kernel.args.iter().filter(|argument| argument.array_index.unwrap_or(0) == 0);
    let (values, others): (Vec<_>, Vec<_>) = firsts.partition(|argument| argument.value_extent().is_some());
    let of_values = BTreeSet::from_iter(values.into_iter().filter_map(Argument::binding));
    ensure(of_values.len() <= 1, || "the by-value arguments are in two uniform buffers".into())?;
    let all = others.iter().filter_map(|argument| argument.binding()).chain(of_values).chain(kernel.printf);
    if let Some(Binding { set, binding }) = first_repeat(all) {
        return Err(format!("binding {binding} of set {set} is taken twice"));
    }
    let counted = others.into_iter().filter(|argument| !argument.binding_is_stated);
    let mut counted = Vec::from_iter(counted.filter_map(Argument::binding));
    counted.sort_by_key(|place| place.set);
    ensure(counted.is_sorted(), || "the bindings are not in the order of the arguments".into())
}

/// No two values overlap, and the push constants end with the last of theirs.
fn check_values(kernel: &Kernel) -> Checked {
    for is_pushed in [true, false] {
        let values = kernel.args.iter().filter(|argument| argument.binding().is_none() == is_pushed);
        let mut extents = Vec::from_iter(values.filter_map(Argument::value_extent));
        extents.sort_unstable();
        let mut end = if is_pushed { kernel.pushed_offset_size().into() } else { 0 };
        for (offset, size) in extents {
            ensure(u64::from(offset) >= end, || format!("two values overlap at offset {offset}"))?;
            end = u64::from(offset) + u64::from(size);
        }
        let (needed, stated) = (end.next_multiple_of(4), kernel.push_constant_size);
        let fits = !is_pushed || needed == u64::from(stated);
        ensure(fits, || format!("the push constants take {needed} bytes, not {stated}"))?;
    }
    Ok(())
}
