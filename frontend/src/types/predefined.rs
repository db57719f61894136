//! The typedefs and enumerators that every OpenCL C program starts with. A program may declare its own over them.

use super::{Access, ColumnMatrix, Image, ImageShape, Scalar, Type};

/// The type of this name. `Err` names the feature that the type belongs to, where Vulkan lacks that.
pub fn predefined_type(name: &str, size_t: Scalar) -> Option<Result<Type, &'static str>> {
    if let Some(value) = name.strip_prefix("atomic_") {
        let scalar = if value == "flag" { Scalar::Int } else { predefined_type(value, size_t)?.ok()?.element()? };
        let is_scalar = !value.ends_with(|last: char| last.is_ascii_digit());
        return (is_scalar && scalar.bits() >= 32).then_some(Ok(Type::Atomic(scalar)));
    }
    Some(Ok(match name {
        "size_t" | "uintptr_t" => Type::Scalar(size_t),
        "ptrdiff_t" | "intptr_t" => Type::Scalar(size_t.signed()),
        "cl_mem_fence_flags" | "memory_order" | "memory_scope" => Type::Scalar(Scalar::UInt),
        // The address of the next variadic argument.
        "__builtin_va_list" => Type::Scalar(size_t),
        "sampler_t" => Type::Sampler,
        "event_t" => Type::Event,
        "reserve_id_t" => return Some(Err("pipes")),
        "queue_t" | "ndrange_t" | "clk_event_t" => return Some(Err("device-side enqueue")),
        _ if let Some(shape) = ImageShape::CUBES.into_iter().find(|shape| shape.type_name() == name) => {
            Type::Image(Image { shape, access: Access::ReadOnly })
        }
        _ => Type::named(name)?,
    }))
}

/// Whether this is a predefined typedef, such as `uint` or `float4`. `int` and `float` are keywords instead.
pub fn is_predefined_type(name: &str) -> bool {
    let is_keyword = Scalar::named(name).is_some() && !name.starts_with('u');
    !is_keyword && predefined_type(name, Scalar::UInt).is_some() || ColumnMatrix::named(name).is_some()
}

pub fn predefined_constant(name: &str) -> Option<(Scalar, u64)> {
    let value = match name {
        "false" | "true" => return Some((Scalar::Bool, u64::from(name == "true"))),
        "memory_order_relaxed" | "memory_scope_work_item" => 0,
        "memory_scope_work_group" => 1,
        "memory_order_acquire" | "memory_scope_device" => 2,
        "memory_order_release" | "memory_scope_all_svm_devices" | "memory_scope_all_devices" => 3,
        "memory_order_acq_rel" | "memory_scope_sub_group" => 4,
        "memory_order_seq_cst" => 5,
        "ACLSPV_COOP_MAT_ROW_MAJOR" => 0,
        "ACLSPV_COOP_MAT_COLUMN_MAJOR" => 1,
        _ => super::matrix::ROLE_NAMES.iter().position(|&role| role == name)? as u64,
    };
    Some((Scalar::Int, value))
}
