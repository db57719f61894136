//! Names for the specialisation constants that the compiler adds, so that a shading language can be read.

use aclspv_common::reflection::{ArgumentKind, Kernel};

/// What the record of a kernel uses this id for.
pub fn spec_constant_name(kernel: &Kernel, id: u32) -> Option<String> {
    let along_axes = [
        ("global_offset", kernel.global_offset_spec_ids),
        ("group_offset", kernel.group_offset_spec_ids),
        ("group_count", kernel.group_count_spec_ids),
    ];
    let mut uses = vec![(kernel.work_dim_spec_id, "work", "dim")];
    for (name, ids) in along_axes {
        uses.extend(ids.into_iter().flatten().zip(["x", "y", "z"]).map(|(id, axis)| (Some(id), name, axis)));
    }
    for argument in &kernel.args {
        let (name, formats) = (argument.name.as_str(), argument.image_format_spec_ids.into_iter().flatten());
        uses.extend(formats.zip(["channel_order", "channel_type"]).map(|(id, part)| (Some(id), name, part)));
        uses.push((argument.null_spec_id, name, "is_null"));
        if let ArgumentKind::Workgroup { spec_id, .. } = argument.kind {
            uses.push((spec_id, name, "count"));
        }
    }
    uses.into_iter().find(|found| found.0 == Some(id)).map(|(_, subject, part)| format!("{subject}_{part}"))
}
