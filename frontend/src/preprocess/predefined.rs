//! The macros that no source defines. Each is looked up when its name first appears.
//! Fixed ones are in `headers/predefined.h`; those that follow the standard or the profile are here.

use super::runtime;
use aclspv_common::Feature::{Float16, Float64, Int64Atomics, Subgroups};
use aclspv_common::options::Standard;
use aclspv_common::profile::Api;
use aclspv_common::{Feature, Options};
use std::borrow::Cow;

const FIXED: &str = include_str!("headers/predefined.h");

/// Extensions, each with the features that it needs.
const EXTENSIONS: &[(&str, &[Feature])] = &[
    ("cl_khr_3d_image_writes", &[]),
    ("cl_khr_byte_addressable_store", &[]),
    ("cl_khr_depth_images", &[]),
    ("cl_khr_global_int32_base_atomics", &[]),
    ("cl_khr_global_int32_extended_atomics", &[]),
    ("cl_khr_local_int32_base_atomics", &[]),
    ("cl_khr_local_int32_extended_atomics", &[]),
    ("cl_khr_extended_bit_ops", &[]),
    ("cl_khr_integer_dot_product", &[]),
    ("cl_ext_float_atomics", &[]),
    ("cl_arm_integer_dot_product_int8", &[]),
    ("cl_arm_integer_dot_product_accumulate_int8", &[]),
    ("cl_arm_integer_dot_product_accumulate_int16", &[]),
    ("cl_arm_integer_dot_product_accumulate_saturate_int8", &[]),
    ("cl_khr_fp16", &[Float16]),
    ("cl_khr_fp64", &[Float64]),
    ("cl_khr_int64_base_atomics", &[Int64Atomics]),
    ("cl_khr_int64_extended_atomics", &[Int64Atomics]),
    ("cl_khr_subgroups", &[Subgroups]),
    ("cl_khr_subgroup_ballot", &[Subgroups]),
    ("cl_khr_subgroup_clustered_reduce", &[Subgroups]),
    ("cl_khr_subgroup_extended_types", &[Subgroups]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[Subgroups]),
    ("cl_khr_subgroup_non_uniform_vote", &[Subgroups]),
    ("cl_khr_subgroup_rotate", &[Subgroups]),
    ("cl_khr_subgroup_shuffle", &[Subgroups]),
    ("cl_khr_subgroup_shuffle_relative", &[Subgroups]),
    ("cl_aclspv_cooperative_matrix", &[Subgroups]),
    ("cl_intel_required_subgroup_size", &[Subgroups]),
    ("cl_intel_subgroups", &[Subgroups]),
    ("cl_intel_subgroups_char", &[Subgroups]),
    ("cl_intel_subgroups_short", &[Subgroups]),
    ("cl_intel_subgroups_long", &[Subgroups]),
];

/// The optional parts of OpenCL C 2.0 and 3.0.
const LANGUAGE_FEATURES: &[(&str, &[Feature])] = &[
    ("__opencl_c_3d_image_writes", &[]),
    ("__opencl_c_atomic_order_acq_rel", &[]),
    ("__opencl_c_atomic_scope_device", &[]),
    ("__opencl_c_ext_fp32_global_atomic_add", &[]),
    ("__opencl_c_ext_fp32_global_atomic_min_max", &[]),
    ("__opencl_c_ext_fp32_local_atomic_add", &[]),
    ("__opencl_c_ext_fp32_local_atomic_min_max", &[]),
    ("__opencl_c_generic_address_space", &[]),
    ("__opencl_c_images", &[]),
    ("__opencl_c_integer_dot_product_input_4x8bit", &[]),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", &[]),
    ("__opencl_c_read_write_images", &[]),
    ("__opencl_c_work_group_collective_functions", &[]),
    ("__opencl_c_ext_fp64_global_atomic_add", &[Float64, Int64Atomics]),
    ("__opencl_c_ext_fp64_global_atomic_min_max", &[Float64, Int64Atomics]),
    ("__opencl_c_ext_fp64_local_atomic_add", &[Float64, Int64Atomics]),
    ("__opencl_c_ext_fp64_local_atomic_min_max", &[Float64, Int64Atomics]),
    ("__opencl_c_fp64", &[Float64]),
    ("__opencl_c_int64", &[]),
    ("__opencl_c_subgroups", &[Subgroups]),
];

fn offers(table: &[(&str, &[Feature])], name: &str, options: &Options) -> bool {
    table.iter().any(|&(known, needs)| known == name && needs.iter().all(|&feature| options.profile.has(feature)))
}

pub fn has_extension(name: &str, options: &Options) -> bool {
    offers(EXTENSIONS, name, options)
}

/// The names of the fixed macros and the extensions, for an editor to offer.
pub fn predefined_names(options: &Options) -> impl Iterator<Item = &'static str> {
    let fixed = FIXED.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
    fixed.filter(|name| definition(name, options).is_some()).chain(optional_features(options))
}

/// The macros of the extensions and the optional parts of the language that are there under these options.
pub fn optional_features(options: &Options) -> impl Iterator<Item = &'static str> {
    let all = EXTENSIONS.iter().chain(LANGUAGE_FEATURES).map(|&(name, _)| name);
    all.filter(|name| definition(name, options).is_some())
}

/// What follows the name in the `#define` of a predefined macro.
pub fn definition(name: &str, options: &Options) -> Option<Cow<'static, str>> {
    // Most names in a source are ruled out here, with no search.
    if name.len() < 3 || name.as_bytes()[0].is_ascii_lowercase() && !name.starts_with("cl_") && name != "kernel_exec" {
        return None;
    }
    let is_host = options.profile.api == Api::Host;
    let number = |value: u32| Some(format!(" {value}").into());
    let is_set = match name {
        "__OPENCL_VERSION__" | "__OPENCL_C_VERSION__" if !is_host => return number(options.standard.number()),
        "__SIZEOF_POINTER__" | "__SIZEOF_SIZE_T__" => return number(options.size_t_bits() / 8),
        "__ACLSPV__" => return number(compiler_version()),
        runtime::VERSION_MACRO => return runtime::version(options).map(Cow::Owned),
        "__ACLSPV_HOST__" => is_host,
        "__ACLSPV_DEVICE__" | "__IMAGE_SUPPORT__" | "__SPIRV__" => !is_host,
        "__ACLSPV_VULKAN__" => options.profile.api.vulkan_minor().is_some(),
        "__ACLSPV_OPENGL__" => options.profile.api == Api::OpenGl4_5,
        "__ACLSPV_WEBGPU__" => options.profile.api == Api::WebGpu,
        "__ACLSPV_MATRIX_UNITS__" => options.profile.has(Feature::CooperativeMatrix),
        "__FAST_RELAXED_MATH__" => options.float.fast_relaxed,
        "__FINITE_MATH_ONLY__" => return number(options.float.finite_only.into()),
        "FP_FAST_FMAF" => options.profile.has(Feature::FusedFma),
        "FP_FAST_FMA" => options.profile.has(Feature::FusedFma) && options.profile.has(Feature::Float64),
        _ if name.starts_with("cl_") => !is_host && has_extension(name, options),
        _ if name.starts_with("__opencl_c_") => {
            // Those of an extension come with it, whatever the standard.
            let has_them = options.standard >= Standard::Cl2_0 || name.starts_with("__opencl_c_integer_dot_product");
            !is_host && has_them && offers(LANGUAGE_FEATURES, name, options)
        }
        _ => return defined_in(FIXED, name).map(Cow::Borrowed),
    };
    is_set.then_some(" 1".into())
}

/// What follows `name` in its `#define` in `header`.
pub fn defined_in<'a>(header: &'a str, name: &str) -> Option<&'a str> {
    if !header.contains(name) {
        return None;
    }
    header.match_indices(name).find_map(|(at, _)| {
        let rest = header[at + name.len()..].lines().next()?;
        (header[..at].trim_end_matches([' ', '\t']).ends_with("define") && rest.starts_with([' ', '\t', '(']))
            .then_some(rest)
    })
}

/// 1.2.3 is 10203.
fn compiler_version() -> u32 {
    let parts = [env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"), env!("CARGO_PKG_VERSION_PATCH")];
    parts.iter().fold(0, |version, part| version * 100 + part.parse().unwrap_or(0))
}
