//! The one platform, and its list of devices.

use crate::answer::{Answer, version};
use crate::border::Out;
use crate::device::{Device, IS_CHECKED};
use crate::object::{Handle, Kind, Object, Ref};
use crate::{BUILD, Result, ensure};
use opencl_sys::*;
use std::sync::LazyLock;

pub struct Platform;

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
}

pub static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| Object::new(Platform));
/// Found on first use, so that a program which picks another platform never starts Vulkan.
static DEVICES: LazyLock<Vec<Ref<Device>>> = LazyLock::new(|| Device::all().into_iter().map(Object::new).collect());

/// Refuses the handle of anything but this platform. A null handle stands for this platform.
fn check(platform: Handle<Platform>) -> Result {
    if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
}

pub fn ids(room: cl_uint, out: Out<Handle<Platform>>, count: Out<cl_uint>) -> Result {
    ensure(if out.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    out.set_list(room, count, &[PLATFORM.handle()]);
    Ok(())
}

pub fn info(platform: Handle<Platform>, name: cl_platform_info) -> Result<Answer> {
    check(platform)?;
    Ok(match name {
        CL_PLATFORM_PROFILE => "FULL_PROFILE".into(),
        CL_PLATFORM_VERSION => format!("OpenCL 3.0 aclspv {BUILD}").as_str().into(),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 0).into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => "aclspv".into(),
        CL_PLATFORM_EXTENSIONS => "cl_khr_icd".into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Answer::versioned([("cl_khr_icd", version(1, 0))]),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 0u64.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn devices_of(wanted: cl_device_type) -> Result<Vec<Ref<Device>>> {
    let known = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU;
    let known = known | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    // Programs pass parts of `CL_DEVICE_TYPE_ALL`, such as its low byte.
    ensure(wanted & known != 0, CL_INVALID_DEVICE_TYPE)?;
    // A program that insists on a GPU can be checked too.
    let wanted = if *IS_CHECKED { CL_DEVICE_TYPE_ALL } else { wanted };
    let is_wanted = |(index, device): &(usize, &Ref<Device>)| {
        wanted & device.device_type() != 0 || *index == 0 && wanted & CL_DEVICE_TYPE_DEFAULT != 0
    };
    let found: Vec<_> = DEVICES.iter().enumerate().filter(is_wanted).map(|(_, device)| device.clone()).collect();
    ensure(!found.is_empty(), CL_DEVICE_NOT_FOUND).map(|()| found)
}

pub fn device_ids(
    platform: Handle<Platform>,
    wanted: cl_device_type,
    room: cl_uint,
    out: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result {
    check(platform)?;
    ensure(if out.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)?;
    let found = devices_of(wanted).inspect_err(|_| count.set(0))?;
    out.set_list(room, count, &Vec::from_iter(found.iter().map(|device| device.handle())));
    Ok(())
}

pub fn unload_compiler(platform: Handle<Platform>) -> Result {
    platform.get().map(drop)
}
