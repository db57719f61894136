//! Handles, and the counts of references to them.
//!
//! A handle is the address of a slot, which starts with the table that the loader calls through. Slots are never freed,
//! and wait long before they are used again. So a released handle still reaches us, and gets its error code.

use crate::border::{Param, UserData};
use crate::table::TABLE;
use crate::{Result, ensure};
use aclspv_device::lock;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};
use std::any::Any;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, Weak};

/// A released slot is used again only after this many others have been released.
const QUARANTINE: usize = 4096;

static FREE: Mutex<VecDeque<&'static Slot>> = Mutex::new(VecDeque::new());

#[repr(C)]
struct Slot {
    table: &'static cl_icd_dispatch,
    entry: Mutex<Entry>,
}

#[derive(Default)]
struct Entry {
    object: Option<Weak<dyn Any + Send + Sync>>,
    /// The program's references. Other objects may keep this one alive after the last.
    count: cl_uint,
    /// Keeps the object alive while `count` is above 0.
    retained: Option<Arc<dyn Any + Send + Sync>>,
}

pub trait Kind: Any + Send + Sync {
    /// The error for a handle that is no live object of this kind.
    const INVALID: cl_int;
}

pub struct Object<T> {
    value: T,
    /// It comes last, so that the value can still name its handle while it is dropped.
    slot: OwnedSlot,
}

struct OwnedSlot(&'static Slot);

pub type Ref<T> = Arc<Object<T>>;

/// What the caller says is a `T`.
pub struct Handle<T>(*mut c_void, PhantomData<T>);

impl<T> Param for Handle<T> {
    type Raw = *mut c_void;
    fn from_raw(raw: Self::Raw) -> Self {
        Handle(raw, PhantomData)
    }
}

impl<T: Kind> Handle<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self) -> Result<Ref<T>> {
        // SAFETY: the handle of any platform starts with a pointer to its table. One with ours is a slot, and those stay.
        let slot = unsafe {
            let is_ours = !self.0.is_null()
                && self.0.cast::<Slot>().is_aligned()
                && std::ptr::eq(*self.0.cast::<*const cl_icd_dispatch>(), &*TABLE);
            ensure(is_ours, T::INVALID)?;
            &*self.0.cast::<Slot>()
        };
        let object = lock(&slot.entry).object.as_ref().and_then(Weak::upgrade);
        object.and_then(|object| object.downcast().ok()).ok_or(T::INVALID)
    }
}

impl<T: Kind> Object<T> {
    /// An object that the program has no reference to yet.
    pub fn new(value: T) -> Ref<T> {
        let reused = take_free_slot();
        let slot = reused.unwrap_or_else(|| Box::leak(Box::new(Slot { table: &TABLE, entry: Mutex::default() })));
        let object = Arc::new(Object { value, slot: OwnedSlot(slot) });
        lock(&slot.entry).object = Some(Arc::downgrade(&object) as _);
        object
    }

    pub fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self.slot.0).cast_mut().cast()
    }

    /// The handle, with one more reference for the program.
    pub fn retained(self: &Arc<Self>) -> *mut c_void {
        let mut entry = lock(&self.slot.0.entry);
        entry.count += 1;
        entry.retained.get_or_insert_with(|| self.clone());
        self.handle()
    }

    pub fn reference_count(&self) -> cl_uint {
        lock(&self.slot.0.entry).count
    }
}

fn take_free_slot() -> Option<&'static Slot> {
    let mut free = lock(&FREE);
    if free.len() > QUARANTINE { free.pop_front() } else { None }
}

pub fn retain<T: Kind>(handle: Handle<T>) -> Result {
    handle.get()?.retained();
    Ok(())
}

pub fn release<T: Kind>(handle: Handle<T>) -> Result {
    // This reference outlives the lock, so the object is never dropped under it.
    let object = handle.get()?;
    let mut entry = lock(&object.slot.0.entry);
    entry.count = entry.count.checked_sub(1).ok_or(T::INVALID)?;
    if entry.count == 0 {
        entry.retained = None;
    }
    Ok(())
}

impl<T> std::ops::Deref for Object<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

/// Objects are equal only to themselves.
impl<T> PartialEq for Object<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Drop for OwnedSlot {
    fn drop(&mut self) {
        *lock(&self.0.entry) = Entry::default();
        lock(&FREE).push_back(self.0);
    }
}

/// Callbacks that run when their object goes, the last first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, handle: *mut c_void, callback: Option<Notify>, data: UserData) -> Result {
        let (callback, handle) = (callback.ok_or(opencl_sys::CL_INVALID_VALUE)?, UserData::from_raw(handle));
        // SAFETY: the caller gave this function for just this call.
        lock(&self.0).push(Box::new(move || unsafe { callback(handle.raw(), data.raw()) }));
        Ok(())
    }
}

/// A callback that takes an object and the caller's data.
pub type Notify = unsafe extern "C" fn(*mut c_void, *mut c_void);

impl Drop for Destructors {
    fn drop(&mut self) {
        std::mem::take(&mut *lock(&self.0)).into_iter().rev().for_each(|callback| callback());
    }
}
