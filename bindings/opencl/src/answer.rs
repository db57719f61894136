//! The answers of the `clGet..Info` functions.

use crate::border::Out;
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::c_void;

pub enum Answer {
    Bytes(Vec<u8>),
    /// The caller gives an array of pointers, and each of these goes where its pointer says.
    Binaries(Vec<Vec<u8>>),
}

impl Answer {
    /// The bytes of `values`, whose type must have no padding.
    pub fn list<T: Copy>(values: &[T]) -> Answer {
        // SAFETY: every byte of such values is initialised.
        Answer::Bytes(unsafe { std::slice::from_raw_parts(values.as_ptr().cast(), size_of_val(values)) }.into())
    }

    pub fn versioned<'a>(names: impl IntoIterator<Item = (&'a str, cl_version)>) -> Answer {
        let entry = |(text, version): (&str, cl_version)| {
            let name = std::array::from_fn(|index| text.as_bytes().get(index).copied().unwrap_or(0));
            cl_name_version { version, name }
        };
        Answer::list(&Vec::from_iter(names.into_iter().map(entry)))
    }

    /// Stores the answer in the `room` bytes at `place`, and its length in `size`. Either may be null.
    pub fn give(self, room: usize, place: *mut c_void, size: Out<usize>) -> Result {
        let needed = match &self {
            Answer::Bytes(bytes) => bytes.len(),
            Answer::Binaries(binaries) => binaries.len() * size_of::<*mut u8>(),
        };
        ensure(place.is_null() || room >= needed, CL_INVALID_VALUE)?;
        size.set(needed);
        let copy = |bytes: &[u8], place: *mut u8| {
            if !place.is_null() {
                // SAFETY: the caller has said, or has asked, how much room it needs there.
                unsafe { place.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
            }
        };
        match self {
            Answer::Bytes(bytes) => copy(&bytes, place.cast()),
            Answer::Binaries(_) if place.is_null() => {}
            Answer::Binaries(binaries) => {
                for (index, binary) in binaries.iter().enumerate() {
                    // SAFETY: there is room for this many pointers.
                    copy(binary, unsafe { place.cast::<*mut u8>().add(index).read_unaligned() });
                }
            }
        }
        Ok(())
    }
}

macro_rules! scalars {
    ($($ty:ty),*) => {$(
        impl From<$ty> for Answer {
            fn from(value: $ty) -> Answer {
                Answer::list(&[value])
            }
        }
    )*};
}

scalars!(i32, u32, u64, usize, *mut c_void);

impl From<bool> for Answer {
    fn from(value: bool) -> Answer {
        cl_bool::from(value).into()
    }
}

impl From<&str> for Answer {
    fn from(text: &str) -> Answer {
        Answer::Bytes([text.as_bytes(), &[0]].concat())
    }
}

pub const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}
