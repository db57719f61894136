//! Memory objects, and buffers among them.

use crate::answer::Answer;
use crate::border::{In, UserData, bytes_at};
use crate::context::Context;
use crate::mapping::Mapping;
use crate::object::{Destructors, Handle, Kind, Notify, Object, Ref};
use crate::queue::Queue;
use crate::storage::{Held, Storage};
use crate::{Result, ensure};
use aclspv_device::{Image, ImageLayout, ImageStorage, Strided, View, lock};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const HOST_POINTER: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub struct Memory {
    /// It comes first, so that the callbacks run while the parent is still there.
    pub destructors: Destructors,
    pub context: Ref<Context>,
    pub flags: cl_mem_flags,
    pub size: u64,
    /// Where a sub-buffer starts in the storage.
    pub offset: u64,
    /// Only an image has one.
    pub layout: Option<ImageLayout>,
    /// The program's own memory, with `CL_MEM_USE_HOST_PTR`.
    pub host: Option<Strided>,
    pub parent: Option<Ref<Memory>>,
    pub storage: Arc<Storage>,
    pub mappings: Mutex<Vec<Mapping>>,
    pub properties: Vec<cl_mem_properties>,
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

/// Refuses flags that are unknown or contradict each other.
pub fn check_flags(flags: cl_mem_flags) -> Result {
    let is_known = flags & !(KERNEL_ACCESS | HOST_ACCESS | HOST_POINTER) == 0;
    let are_single = [KERNEL_ACCESS, HOST_ACCESS].iter().all(|group| (flags & group).count_ones() <= 1);
    let uses_alone = flags & CL_MEM_USE_HOST_PTR == 0 || flags & HOST_POINTER == CL_MEM_USE_HOST_PTR;
    ensure(is_known && are_single && uses_alone, CL_INVALID_VALUE)
}

/// The program's memory at `start`, which OpenCL makes it keep for as long as commands use it.
pub fn host_view(start: *const c_void, size: u64) -> Result<View> {
    ensure(!start.is_null(), CL_INVALID_VALUE)?;
    // SAFETY: the program keeps that memory valid. Only a pointer that the program gave for writing is written through.
    Ok(unsafe { View::lent(start.cast_mut().cast(), size as usize) })
}

impl Memory {
    /// An object with storage of its own. `given` is what the host pointer points to.
    pub fn new(
        context: Ref<Context>,
        flags: cl_mem_flags,
        size: u64,
        layout: Option<ImageLayout>,
        given: Option<Strided>,
    ) -> Result<Memory> {
        ensure(given.is_some() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0), CL_INVALID_HOST_PTR)?;
        let host = given.clone().filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
        let storage = Arc::new(Storage::new(&context, size, layout, given, host.is_some())?);
        let (destructors, offset, parent, mappings, properties) = Default::default();
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        let memory =
            Memory { destructors, context, flags, size, offset, layout, host, parent, storage, mappings, properties };
        crate::checking::owners::created(&memory);
        Ok(memory)
    }

    /// A part of `parent`, which may be no more open to kernels or the host than that is.
    pub fn within(parent: Ref<Memory>, flags: cl_mem_flags, offset: u64, size: u64) -> Result<Memory> {
        check_flags(flags)?;
        ensure(flags & HOST_POINTER == 0, CL_INVALID_VALUE)?;
        let mut all = flags | parent.flags & HOST_POINTER;
        // In each group of flags, the part may repeat its parent's, state none, or state the strictest. Under a parent
        // that restricts nothing, it may state any.
        for (group, open, closed) in [(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)] {
            let (own, inherited) = (flags & group, parent.flags & group);
            ensure([0, inherited, closed].contains(&own) || [0, open].contains(&inherited), CL_INVALID_VALUE)?;
            all |= if own == 0 { inherited } else { 0 };
        }
        let (destructors, layout, mappings, properties) = Default::default();
        Ok(Memory {
            context: parent.context.clone(),
            flags: all,
            offset: parent.offset + offset,
            host: parent.host.as_ref().map(|host| host.moved([offset, 0, 0])),
            storage: parent.storage.clone(),
            parent: Some(parent),
            size,
            destructors,
            layout,
            mappings,
            properties,
        })
    }

    fn bytes_on(&self, queue: &Queue) -> Result<View> {
        let Held::Buffer(whole) = self.storage.on(&self.context, queue.index)? else {
            return Err(CL_INVALID_MEM_OBJECT);
        };
        whole.slice(self.offset, self.size).or(Err(CL_INVALID_VALUE))
    }

    /// The buffer, on the queue's device.
    pub fn view(&self, queue: &Queue) -> Result<View> {
        ensure(self.layout.is_none(), CL_INVALID_MEM_OBJECT)?;
        self.bytes_on(queue)
    }

    /// The image, on the queue's device.
    pub fn image(&self, queue: &Queue) -> Result<Image> {
        let layout = self.layout.ok_or(CL_INVALID_MEM_OBJECT)?;
        match self.storage.on(&self.context, queue.index)? {
            Held::Image(image) => Ok(image.clone()),
            Held::Buffer(_) => Ok(Image { layout, storage: ImageStorage::Linear(self.bytes_on(queue)?) }),
        }
    }

    pub fn check_host_reads(&self) -> Result {
        ensure(self.flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0, CL_INVALID_OPERATION)
    }

    pub fn check_host_writes(&self) -> Result {
        ensure(self.flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0, CL_INVALID_OPERATION)
    }

    pub fn host_pointer(&self) -> *mut c_void {
        self.host.as_ref().map_or(std::ptr::null_mut(), crate::mapping::address)
    }
}

/// OpenCL 3.0 defines no property of a memory object, so the list must be null or empty.
pub fn no_properties(properties: In<cl_mem_properties>) -> Result<Vec<cl_mem_properties>> {
    ensure(properties.at(0).unwrap_or(0) == 0, CL_INVALID_PROPERTY).map(|()| properties.echo(&[]))
}

pub fn create_buffer(context: Handle<Context>, flags: cl_mem_flags, size: usize, host: *mut c_void) -> Result<cl_mem> {
    Ok(Object::new(buffer(context, flags, size as u64, host)?).retained())
}

pub fn create_buffer_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    let properties = context.get().and(no_properties(properties))?;
    Ok(Object::new(Memory { properties, ..buffer(context, flags, size as u64, host)? }).retained())
}

fn buffer(context: Handle<Context>, flags: cl_mem_flags, size: u64, host: *mut c_void) -> Result<Memory> {
    let context = context.get()?;
    check_flags(flags)?;
    let fits = context.devices.iter().any(|device| size <= device.max_buffer_size());
    ensure(size > 0 && fits, CL_INVALID_BUFFER_SIZE)?;
    // A buffer on shared virtual memory keeps that memory's address in kernels.
    let shared = crate::svm::view_at(&context, host).and_then(|view| view.slice(0, size).ok());
    let given = shared.or(host_view(host, size).ok());
    Memory::new(context, flags, size, None, given.map(|view| Strided::tight(view, [size, 1, 1])))
}

pub fn create_sub_buffer(
    parent: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
) -> Result<cl_mem> {
    let parent = parent.get()?;
    ensure(parent.parent.is_none() && parent.layout.is_none(), CL_INVALID_MEM_OBJECT)?;
    ensure(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    let region = bytes_at(region, size_of::<cl_buffer_region>()).ok_or(CL_INVALID_VALUE)?;
    let [origin, size] = [0, 1].map(|field| usize::from_ne_bytes(region.as_chunks().0[field]) as u64);
    ensure(origin.saturating_add(size) <= parent.size, CL_INVALID_VALUE)?;
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    let part = Memory::within(parent, flags, origin, size)?;
    ensure(origin.is_multiple_of(View::ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    Ok(Object::new(part).retained())
}

pub fn info(memory: Handle<Memory>, name: cl_mem_info) -> Result<Answer> {
    let memory = memory.get()?;
    Ok(match name {
        CL_MEM_TYPE => memory.layout.map_or(CL_MEM_OBJECT_BUFFER, |layout| crate::image::type_of(layout.shape)).into(),
        CL_MEM_FLAGS => memory.flags.into(),
        CL_MEM_SIZE => (memory.size as usize).into(),
        CL_MEM_HOST_PTR => memory.host_pointer().into(),
        CL_MEM_MAP_COUNT => (lock(&memory.mappings).len() as cl_uint).into(),
        CL_MEM_REFERENCE_COUNT => memory.reference_count().into(),
        CL_MEM_CONTEXT => memory.context.handle().into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent.as_ref().map_or(std::ptr::null_mut(), |of| of.handle()).into(),
        CL_MEM_OFFSET => (if memory.layout.is_none() { memory.offset as usize } else { 0 }).into(),
        CL_MEM_USES_SVM_POINTER => crate::svm::view_at(&memory.context, memory.host_pointer()).is_some().into(),
        CL_MEM_PROPERTIES => Answer::list(&memory.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn add_destructor(memory: Handle<Memory>, callback: Option<Notify>, data: UserData) -> Result {
    let memory = memory.get()?;
    memory.destructors.add(memory.handle(), callback, data)
}
