//! Contexts: a set of open devices, and the program's callback for errors.

use crate::answer::Answer;
use crate::border::{In, Param, UserData};
use crate::device::{Device, IS_CHECKED};
use crate::object::{Destructors, Handle, Kind, Notify, Object, Ref};
use crate::platform::{self, Platform};
use crate::{Result, ensure};
use aclspv_device::{View, code};
use aclspv_driver::Diagnostic;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::sync::Mutex;

type OnError = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    properties: Vec<cl_context_properties>,
    pub reporter: Reporter,
    /// Shared virtual memory, by its address.
    pub shared: Mutex<BTreeMap<usize, View>>,
    destructors: Destructors,
}

/// Says why something failed, which an error code cannot.
#[derive(Clone, Copy)]
pub struct Reporter(Option<OnError>, UserData);

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
}

impl Reporter {
    pub fn tell(self, diagnostic: &Diagnostic) {
        if *IS_CHECKED {
            crate::checking::tell(diagnostic, None, &diagnostic.message);
        }
        if let (Some(callback), Ok(text)) = (self.0, CString::new(diagnostic.to_string())) {
            // SAFETY: the caller gave this function for just this call.
            unsafe { callback(text.as_ptr(), std::ptr::null(), 0, self.1.raw()) }
        }
    }
}

impl Context {
    /// The place of a device in this context.
    pub fn index_of(&self, device: &Ref<Device>) -> Result<usize> {
        self.devices.iter().position(|own| own == device).ok_or(CL_INVALID_DEVICE)
    }

    /// Tells the program why the device layer refused something, and gives the code for it.
    pub fn refuse(&self, why: impl Into<aclspv_device::Report>) -> cl_int {
        let report = why.into();
        report.diagnostics.iter().for_each(|diagnostic| self.reporter.tell(diagnostic));
        match report.error() {
            Some(error) if error.code == code::OUT_OF_MEMORY => CL_MEM_OBJECT_ALLOCATION_FAILURE,
            _ => CL_OUT_OF_RESOURCES,
        }
    }
}

pub fn create(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<Handle<Device>>,
    on_error: Option<OnError>,
    data: UserData,
) -> Result<cl_context> {
    ensure(count > 0, CL_INVALID_VALUE)?;
    let devices = devices.list(count, CL_INVALID_VALUE)?.iter().map(Handle::get).collect::<Result<_>>()?;
    open(properties, devices, Reporter(on_error, data))
}

pub fn create_from_type(
    properties: In<cl_context_properties>,
    wanted: cl_device_type,
    on_error: Option<OnError>,
    data: UserData,
) -> Result<cl_context> {
    open(properties, platform::devices_of(wanted)?, Reporter(on_error, data))
}

fn open(properties: In<cl_context_properties>, named: Vec<Ref<Device>>, reporter: Reporter) -> Result<cl_context> {
    ensure(reporter.0.is_some() || reporter.1.raw().is_null(), CL_INVALID_VALUE)?;
    let pairs = properties.properties(CL_INVALID_PROPERTY)?;
    for &[name, value] in &pairs {
        match name {
            CL_CONTEXT_PLATFORM => _ = Handle::<Platform>::from_raw(value as *mut c_void).get()?,
            CL_CONTEXT_INTEROP_USER_SYNC => ensure(matches!(value, 0 | 1), CL_INVALID_PROPERTY)?,
            _ => return Err(CL_INVALID_PROPERTY),
        }
    }
    let mut devices = Vec::new();
    for device in named {
        device.open()?;
        if !devices.contains(&device) {
            devices.push(device);
        }
    }
    let (shared, destructors) = Default::default();
    Ok(Object::new(Context { devices, properties: properties.echo(&pairs), reporter, shared, destructors }).retained())
}

pub fn info(context: Handle<Context>, name: cl_context_info) -> Result<Answer> {
    let context = context.get()?;
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.reference_count().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as cl_uint).into(),
        CL_CONTEXT_DEVICES => Answer::list(&Vec::from_iter(context.devices.iter().map(|device| device.handle()))),
        CL_CONTEXT_PROPERTIES => Answer::list(&context.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn add_destructor(context: Handle<Context>, callback: Option<Notify>, data: UserData) -> Result {
    let context = context.get()?;
    context.destructors.add(context.handle(), callback, data)
}
