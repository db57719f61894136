//! Lends the memory of Python's buffers to a launch, with no copy.
//! Invariant: no byte is lent twice. Two arguments are the same buffer, or they do not overlap, or neither is written.

#![allow(unsafe_code, reason = "this is the boundary with Python's C buffers")]

use aclspv_driver::run::{ChannelOrder, ChannelType, Image, ImageFormat, Launch, Sampler};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use std::ops::Range;

/// Told apart by the attributes of the classes in `aclspv/_arguments.py`, tried in this order.
#[derive(FromPyObject)]
pub enum Argument {
    Image { data: PyBuffer<u8>, size: [u32; 3], channels: usize, channel_type: String },
    Data { data: PyBuffer<u8> },
    Local { size: u32 },
    Sampler { bits: u32 },
}

/// The addresses that each argument so far was lent, and whether it may write there.
#[derive(Default)]
pub struct Lender(Vec<(Range<usize>, bool)>);

enum Loan<'a> {
    Shared(&'a [u8]),
    Mutable(&'a mut [u8]),
    SameAs(usize),
}

impl Lender {
    pub fn add<'a>(&mut self, launch: Launch<'a>, argument: &'a Option<Argument>) -> PyResult<Launch<'a>> {
        self.0.push((0..0, false));
        let Some(argument) = argument else { return Ok(launch.null()) };
        Ok(match argument {
            Argument::Data { data } => match self.lend(data)? {
                Loan::Shared(bytes) => launch.input(bytes),
                Loan::Mutable(bytes) => launch.buffer(bytes),
                Loan::SameAs(index) => launch.same_as(index),
            },
            Argument::Image { data, size, channels, channel_type } => {
                let format = image_format(*channels, channel_type)?;
                launch.image(match self.lend(data)? {
                    Loan::Shared(bytes) => Image::input(format, *size, bytes),
                    Loan::Mutable(bytes) => Image::output(format, *size, bytes),
                    Loan::SameAs(index) => return Err(self.overlap(index)),
                })
            }
            Argument::Local { size } => launch.local_memory(*size),
            Argument::Sampler { bits } => launch.sampler(Sampler::from_bits(*bits)),
        })
    }

    fn lend<'a>(&mut self, data: &'a PyBuffer<u8>) -> PyResult<Loan<'a>> {
        let (start, size, is_written) = (data.buf_ptr().cast::<u8>(), data.len_bytes(), !data.readonly());
        let range = start.addr()..start.addr() + size;
        if !data.is_c_contiguous() {
            return Err(PyValueError::new_err("an array is not contiguous"));
        } else if size == 0 {
            return Ok(Loan::Shared(&[]));
        }
        let clashes = |(lent, writes): &(Range<usize>, bool)| {
            (*writes || is_written) && lent.start < range.end && range.start < lent.end
        };
        match self.0.iter().position(clashes) {
            Some(index) if self.0[index] == (range.clone(), true) => return Ok(Loan::SameAs(index)),
            Some(index) => return Err(self.overlap(index)),
            None => *self.0.last_mut().expect("this argument's") = (range, is_written),
        }
        // SAFETY: the buffer pins `size` contiguous bytes while it is borrowed, and no other loan writes them or,
        // if this one does, reads them. As with NumPy's own functions, other threads must leave the array alone.
        Ok(unsafe {
            match is_written {
                true => Loan::Mutable(std::slice::from_raw_parts_mut(start, size)),
                false => Loan::Shared(std::slice::from_raw_parts(start, size)),
            }
        })
    }

    fn overlap(&self, earlier: usize) -> PyErr {
        PyValueError::new_err(format!(
            "arguments {earlier} and {} overlap in memory: copy one of them",
            self.0.len() - 1
        ))
    }
}

/// `channel_type` is the name of a dtype, after `normalized` if kernels see it as floats.
fn image_format(channels: usize, channel_type: &str) -> PyResult<ImageFormat> {
    let unknown = || PyValueError::new_err(format!("there is no image of {channels} channels of {channel_type}"));
    let order = match channels {
        1 => ChannelOrder::R,
        2 => ChannelOrder::Rg,
        4 => ChannelOrder::Rgba,
        _ => return Err(unknown()),
    };
    let channel = match channel_type {
        "normalized int8" => ChannelType::Snorm8,
        "normalized int16" => ChannelType::Snorm16,
        "normalized uint8" => ChannelType::Unorm8,
        "normalized uint16" => ChannelType::Unorm16,
        "int8" => ChannelType::Int8,
        "int16" => ChannelType::Int16,
        "int32" => ChannelType::Int32,
        "uint8" => ChannelType::Uint8,
        "uint16" => ChannelType::Uint16,
        "uint32" => ChannelType::Uint32,
        "float16" => ChannelType::Float16,
        "float32" => ChannelType::Float32,
        _ => return Err(unknown()),
    };
    Ok(ImageFormat { order, channel })
}
