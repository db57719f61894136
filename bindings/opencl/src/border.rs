//! Makes C functions of Rust ones. It gives their parameters types, and turns results and panics into error codes.
//!
//! Each shape of entry point has a trait, with one implementation for each number of parameters. For example,
//! `memory::info.query()` turns `fn(Handle<Memory>, cl_mem_info) -> Result<Answer>` into `clGetMemObjectInfo`.
//!
//! Invariant: a parameter comes from a caller who keeps OpenCL's rules, so a pointer is null or good for its stated size.

use crate::answer::Answer;
use crate::enqueue::{Work, enqueue};
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A type that an entry point takes in the place of C's.
pub trait Param {
    type Raw: Copy;
    fn from_raw(raw: Self::Raw) -> Self;
}

macro_rules! plain {
    ($([$($generic:tt)*] $ty:ty),*) => {$(
        impl<$($generic)*> Param for $ty {
            type Raw = Self;
            fn from_raw(raw: Self) -> Self {
                raw
            }
        }
    )*};
}

plain!([] i8, [] u8, [] i32, [] u32, [] u64, [] isize, [] usize, [] cl_image_format, [] cl_image_desc);
plain!([T] *const T, [T] *mut T, [F: Copy] Option<F>);

/// Values that the caller gives. It may be null.
pub struct In<T: Param>(*const T::Raw);

/// A place for values that the caller wants. It may be null.
pub struct Out<T: Param>(*mut T::Raw);

/// What a caller wants handed to its callback.
#[derive(Clone, Copy)]
pub struct UserData(*mut c_void);

// SAFETY: it is only handed back, and OpenCL says that callbacks come on any thread.
unsafe impl Send for UserData {}
// SAFETY: as above.
unsafe impl Sync for UserData {}

impl<T: Param> Param for In<T> {
    type Raw = *const T::Raw;
    fn from_raw(raw: Self::Raw) -> Self {
        In(raw)
    }
}

impl<T: Param> Param for Out<T> {
    type Raw = *mut T::Raw;
    fn from_raw(raw: Self::Raw) -> Self {
        Out(raw)
    }
}

impl Param for UserData {
    type Raw = *mut c_void;
    fn from_raw(raw: Self::Raw) -> Self {
        UserData(raw)
    }
}

impl UserData {
    pub fn raw(self) -> *mut c_void {
        self.0
    }
}

impl<T: Param> In<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn at(&self, index: usize) -> Option<T> {
        // SAFETY: see the invariant.
        (!self.is_null()).then(|| T::from_raw(unsafe { self.0.add(index).read_unaligned() }))
    }

    /// The first `count` values. It fails with `otherwise` if only one of the pointer and the count is 0.
    pub fn list(&self, count: cl_uint, otherwise: cl_int) -> Result<Vec<T>> {
        ensure(self.is_null() == (count == 0), otherwise)?;
        Ok((0..count as usize).filter_map(|index| self.at(index)).collect())
    }
}

impl<T: Param + Copy + Default + PartialEq> In<T> {
    /// Pairs of a name and a value, up to a 0. A name may come only once.
    pub fn properties(&self, otherwise: cl_int) -> Result<Vec<[T; 2]>> {
        let mut pairs: Vec<[T; 2]> = Vec::new();
        while let Some(name) = self.at(2 * pairs.len()).filter(|name| *name != T::default()) {
            ensure(pairs.iter().all(|[earlier, _]| *earlier != name), otherwise)?;
            pairs.push([name, self.at(2 * pairs.len() + 1).unwrap_or_default()]);
        }
        Ok(pairs)
    }

    /// The list of `pairs` as a query gives it back: ended by a 0, or empty if the caller passed null.
    pub fn echo(&self, pairs: &[[T; 2]]) -> Vec<T> {
        pairs.iter().flatten().copied().chain((!self.is_null()).then(T::default)).collect()
    }
}

impl In<usize> {
    /// An origin or a region.
    pub fn triple(&self) -> Result<[u64; 3]> {
        ensure(!self.is_null(), CL_INVALID_VALUE)?;
        Ok([0, 1, 2].map(|axis| self.at(axis).unwrap_or(0) as u64))
    }
}

impl In<c_char> {
    /// `length` bytes, or with 0 those of a C string.
    pub fn bytes(&self, length: usize) -> Option<Vec<u8>> {
        match length {
            // SAFETY: see the invariant.
            0 if !self.is_null() => Some(unsafe { CStr::from_ptr(self.0) }.to_bytes().into()),
            _ => bytes_at(self.0.cast(), length),
        }
    }

    pub fn text(&self) -> Option<String> {
        self.bytes(0).map(|bytes| String::from_utf8_lossy(&bytes).into())
    }
}

/// A copy of what the caller points to.
pub fn bytes_at(start: *const c_void, length: usize) -> Option<Vec<u8>> {
    // SAFETY: see the invariant.
    (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start.cast(), length) }.into())
}

impl<T: Param> Out<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn set_at(&self, index: usize, value: T::Raw) {
        if !self.is_null() {
            // SAFETY: see the invariant.
            unsafe { self.0.add(index).write_unaligned(value) }
        }
    }

    /// For a list that the caller only gives, though C's type lets it be written.
    pub fn given<U: Param<Raw = T::Raw>>(&self) -> In<U> {
        In(self.0)
    }

    pub fn set(&self, value: T::Raw) {
        self.set_at(0, value);
    }

    /// Gives as many of `all` as there is `room` for, and their number.
    pub fn set_list(&self, room: cl_uint, count: Out<cl_uint>, all: &[T::Raw]) {
        all.iter().take(room as usize).enumerate().for_each(|(index, &value)| self.set_at(index, value));
        count.set(all.len() as cl_uint);
    }
}

/// Turns a panic into an error code, since unwinding into C would abort the caller's process.
pub fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or(Err(CL_OUT_OF_RESOURCES))
}

/// The return value of an entry point that gives an error code.
pub fn status(call: impl FnOnce() -> Result) -> cl_int {
    guarded(call).err().unwrap_or(CL_SUCCESS)
}

/// The return value of an entry point that gives a pointer, and stores its error code in `code`.
fn pointer(code: *mut cl_int, call: impl FnOnce() -> Result<*mut c_void>) -> *mut c_void {
    let made = guarded(call);
    Out::<cl_int>(code).set(made.err().unwrap_or(CL_SUCCESS));
    made.unwrap_or(std::ptr::null_mut())
}

/// Makes a value of a function's own type. A C function can capture nothing, so it finds the Rust function that it
/// wraps through a type parameter. That works because each function has a type of its own, with no data.
fn function<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: it has no bytes, and a value of it was handed to the method that made the caller.
    unsafe { std::mem::zeroed() }
}

/// For `clGet..Info`: what follows the object and the name are the room, the place for the answer, and that for its size.
pub trait Query<Args> {
    type C;
    fn query(self) -> Option<Self::C>;
}

/// For a function that returns an error code.
pub trait Call<Args> {
    type C;
    fn call(self) -> Option<Self::C>;
}

/// For a function that returns a handle, and takes a place for the error code last.
pub trait Create<Args> {
    type C;
    fn create(self) -> Option<Self::C>;
}

/// For `clEnqueue..`, which take a queue first, and a wait list and a place for the event last.
pub trait Enqueue<Args> {
    type C;
    fn enqueue(self) -> Option<Self::C>;
}

/// The same for the two that return a pointer.
pub trait Map<Args> {
    type C;
    fn map(self) -> Option<Self::C>;
}

/// An entry point of something that the platform does not offer.
pub trait Absent {
    fn absent() -> Self;
}

macro_rules! adapters {
    ($($arg:ident: $ty:ident),*) => {
        impl<F: Copy + Fn($($ty),*) -> Result, $($ty: Param),*> Call<($($ty,)*)> for F {
            type C = unsafe extern "C" fn($($ty::Raw),*) -> cl_int;
            fn call(self) -> Option<Self::C> {
                extern "C" fn c<F: Copy + Fn($($ty),*) -> Result, $($ty: Param),*>($($arg: $ty::Raw),*) -> cl_int {
                    status(|| function::<F>()($($ty::from_raw($arg)),*))
                }
                Some(c::<F, $($ty),*>)
            }
        }

        impl<F: Copy + Fn($($ty),*) -> Result<*mut c_void>, $($ty: Param),*> Create<($($ty,)*)> for F {
            type C = unsafe extern "C" fn($($ty::Raw,)* *mut cl_int) -> *mut c_void;
            fn create(self) -> Option<Self::C> {
                extern "C" fn c<F: Copy + Fn($($ty),*) -> Result<*mut c_void>, $($ty: Param),*>(
                    $($arg: $ty::Raw,)* code: *mut cl_int,
                ) -> *mut c_void {
                    pointer(code, || function::<F>()($($ty::from_raw($arg)),*))
                }
                Some(c::<F, $($ty),*>)
            }
        }

        impl<F: Copy + Fn($($ty),*) -> Result<Answer>, $($ty: Param),*> Query<($($ty,)*)> for F {
            type C = unsafe extern "C" fn($($ty::Raw,)* usize, *mut c_void, *mut usize) -> cl_int;
            fn query(self) -> Option<Self::C> {
                extern "C" fn c<F: Copy + Fn($($ty),*) -> Result<Answer>, $($ty: Param),*>(
                    $($arg: $ty::Raw,)* room: usize, place: *mut c_void, size: *mut usize,
                ) -> cl_int {
                    status(|| function::<F>()($($ty::from_raw($arg)),*)?.give(room, place, Out(size)))
                }
                Some(c::<F, $($ty),*>)
            }
        }

        impl<F: Copy + Fn(&Ref<Queue>, $($ty),*) -> Result<Work>, $($ty: Param),*> Enqueue<($($ty,)*)> for F {
            type C = unsafe extern "C" fn(cl_command_queue, $($ty::Raw,)* cl_uint, *const cl_event, *mut cl_event) -> cl_int;
            fn enqueue(self) -> Option<Self::C> {
                extern "C" fn c<F: Copy + Fn(&Ref<Queue>, $($ty),*) -> Result<Work>, $($ty: Param),*>(
                    queue: cl_command_queue, $($arg: $ty::Raw,)* count: cl_uint, list: *const cl_event, event: *mut cl_event,
                ) -> cl_int {
                    let plan = |queue: &Ref<Queue>| function::<F>()(queue, $($ty::from_raw($arg)),*);
                    status(|| enqueue(Handle::from_raw(queue), plan, count, In(list), Out(event)).map(drop))
                }
                Some(c::<F, $($ty),*>)
            }
        }

        impl<F: Copy + Fn(&Ref<Queue>, $($ty),*) -> Result<Work>, $($ty: Param),*> Map<($($ty,)*)> for F {
            type C = unsafe extern "C" fn(
                cl_command_queue, $($ty::Raw,)* cl_uint, *const cl_event, *mut cl_event, *mut cl_int,
            ) -> *mut c_void;
            fn map(self) -> Option<Self::C> {
                extern "C" fn c<F: Copy + Fn(&Ref<Queue>, $($ty),*) -> Result<Work>, $($ty: Param),*>(
                    queue: cl_command_queue, $($arg: $ty::Raw,)*
                    count: cl_uint, list: *const cl_event, event: *mut cl_event, code: *mut cl_int,
                ) -> *mut c_void {
                    let plan = |queue: &Ref<Queue>| function::<F>()(queue, $($ty::from_raw($arg)),*);
                    pointer(code, || enqueue(Handle::from_raw(queue), plan, count, In(list), Out(event)))
                }
                Some(c::<F, $($ty),*>)
            }
        }

        impl<$($ty),*> Absent for Option<unsafe extern "C" fn($($ty),*) -> cl_int> {
            fn absent() -> Self {
                extern "C" fn c<$($ty),*>($(_: $ty),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                Some(c::<$($ty),*>)
            }
        }

        impl<$($ty),*> Absent for Option<unsafe extern "C" fn($($ty,)* *mut cl_int) -> *mut c_void> {
            fn absent() -> Self {
                extern "C" fn c<$($ty),*>($(_: $ty,)* code: *mut cl_int) -> *mut c_void {
                    pointer(code, || Err(CL_INVALID_OPERATION))
                }
                Some(c::<$($ty),*>)
            }
        }
    };
}

/// Makes the adapters for each number of parameters, from all of these down to none.
macro_rules! for_each_arity {
    () => { adapters!(); };
    ($first:ident: $first_ty:ident $(, $arg:ident: $ty:ident)*) => {
        adapters!($first: $first_ty $(, $arg: $ty)*);
        for_each_arity!($($arg: $ty),*);
    };
}

for_each_arity!(a0: A0, a1: A1, a2: A2, a3: A3, a4: A4, a5: A5, a6: A6, a7: A7, a8: A8, a9: A9, a10: A10);
