//! Samplers. A kernel takes one as a number, so they need nothing of a device.

use crate::answer::Answer;
use crate::border::In;
use crate::context::Context;
use crate::object::{Handle, Kind, Object, Ref};
use crate::{Result, ensure};
use aclspv_device::AddressMode;
use opencl_sys::*;

const ADDRESS_MODES: [(cl_addressing_mode, AddressMode); 5] = [
    (CL_ADDRESS_NONE, AddressMode::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, AddressMode::ClampToEdge),
    (CL_ADDRESS_CLAMP, AddressMode::Clamp),
    (CL_ADDRESS_REPEAT, AddressMode::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, AddressMode::MirroredRepeat),
];

pub struct Sampler {
    pub context: Ref<Context>,
    pub inner: aclspv_device::Sampler,
    addressing: cl_addressing_mode,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const INVALID: cl_int = CL_INVALID_SAMPLER;
}

fn sampler(
    context: Handle<Context>,
    [normalized, addressing, filter]: [u32; 3],
    properties: Vec<u64>,
) -> Result<cl_sampler> {
    let context = context.get()?;
    let (_, address) = ADDRESS_MODES.into_iter().find(|(known, _)| *known == addressing).ok_or(CL_INVALID_VALUE)?;
    ensure(matches!(filter, CL_FILTER_NEAREST | CL_FILTER_LINEAR) && normalized <= 1, CL_INVALID_VALUE)?;
    let inner = aclspv_device::Sampler { normalized: normalized != 0, address, linear: filter == CL_FILTER_LINEAR };
    Ok(Object::new(Sampler { context, inner, addressing, properties }).retained())
}

pub fn create(context: Handle<Context>, normalized: cl_bool, addressing: u32, filter: u32) -> Result<cl_sampler> {
    sampler(context, [normalized, addressing, filter], Vec::new())
}

pub fn create_with_properties(context: Handle<Context>, properties: In<cl_sampler_properties>) -> Result<cl_sampler> {
    let names = [CL_SAMPLER_NORMALIZED_COORDS, CL_SAMPLER_ADDRESSING_MODE, CL_SAMPLER_FILTER_MODE].map(u64::from);
    let (pairs, mut values) =
        (properties.properties(CL_INVALID_VALUE)?, [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST]);
    for &[name, value] in &pairs {
        let index = names.iter().position(|&known| known == name).ok_or(CL_INVALID_VALUE)?;
        values[index] = value.try_into().or(Err(CL_INVALID_VALUE))?;
    }
    sampler(context, values, properties.echo(&pairs))
}

pub fn info(sampler: Handle<Sampler>, name: cl_sampler_info) -> Result<Answer> {
    let sampler = sampler.get()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.reference_count().into(),
        CL_SAMPLER_CONTEXT => sampler.context.handle().into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.inner.normalized.into(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        CL_SAMPLER_FILTER_MODE => (if sampler.inner.linear { CL_FILTER_LINEAR } else { CL_FILTER_NEAREST }).into(),
        CL_SAMPLER_PROPERTIES => Answer::list(&sampler.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}
