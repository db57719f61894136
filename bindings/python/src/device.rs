//! Devices, their buffers as bytes, and events. Every wait is made here, where Ctrl-C can end it.

use crate::{Backend, POLL_INTERVAL, Program, Sizes, json, raised};
use aclspv_device::Arg;
use aclspv_driver::run::{self, DeviceInfo, Dispatch, Sampler};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The fields of `DeviceInfo` in `aclspv/_device.py`.
type Description = (String, String, Vec<&'static str>, u64, u32);

fn describe(info: DeviceInfo) -> Description {
    let features = info.features.iter().map(|feature| feature.name()).collect();
    (info.name, info.kind.to_string(), features, info.max_buffer_size, info.max_group_size)
}

#[pyfunction]
pub fn devices() -> Vec<Description> {
    run::Device::list().into_iter().map(describe).collect()
}

#[pyclass(frozen)]
pub struct Device {
    inner: run::Device,
    /// The last wait was ended by Ctrl-C, and a GPU may still be at work.
    was_interrupted: AtomicBool,
}

#[pyclass(frozen)]
pub struct Buffer(run::Buffer<u8>);

#[pyclass(frozen)]
pub struct Event(run::Event);

#[pymethods]
impl Device {
    #[new]
    fn new(backend: &Backend) -> Device {
        Device { inner: backend.inner.clone().into(), was_interrupted: AtomicBool::new(false) }
    }

    fn describe(&self) -> Description {
        describe(self.inner.info())
    }

    fn zeros(&self, size: usize) -> PyResult<Buffer> {
        self.inner.zeros(size).map(Buffer).map_err(raised)
    }

    fn buffer(&self, py: Python, data: PyBuffer<u8>) -> PyResult<Buffer> {
        let data = bytes(&data)?;
        py.detach(|| self.inner.buffer(data)).map(Buffer).map_err(raised)
    }

    fn submit(
        &self,
        program: &Program,
        kernel: &str,
        sizes: Sizes,
        args: Vec<Bound<PyAny>>,
        specs: Vec<(u32, u64)>,
    ) -> PyResult<Event> {
        let (global, local, offset) = sizes;
        let mut dispatch = Dispatch::new(kernel, global).offset(offset);
        if let Some(local) = local {
            dispatch = dispatch.local_size(local);
        }
        for (id, bits) in specs {
            dispatch = dispatch.spec(id, bits);
        }
        self.inner.submit(&program.0, args.iter().try_fold(dispatch, add_argument)?).map(Event).map_err(raised)
    }

    /// Waits for an event, or for all commands. Returns what they printed and their diagnostics, if there is any of it.
    fn wait(&self, py: Python, event: Option<&Event>) -> PyResult<Option<(Vec<u8>, String)>> {
        if let Some(event) = event.map(|event| event.0.clone()).or_else(|| self.inner.last_event()) {
            while !py.detach(|| event.wait_for(POLL_INTERVAL)) {
                py.check_signals().inspect_err(|_| {
                    self.was_interrupted.store(true, Relaxed);
                    self.inner.cancel_all();
                })?;
            }
        }
        self.was_interrupted.store(false, Relaxed);
        let untold = self.inner.take_untold();
        let is_empty = untold.printed().is_empty() && untold.diagnostics.is_empty();
        Ok((!is_empty).then(|| (untold.printed().into(), json(&untold.diagnostics))))
    }

    fn was_interrupted(&self) -> bool {
        self.was_interrupted.load(Relaxed)
    }
}

fn add_argument(dispatch: Dispatch, given: &Bound<PyAny>) -> PyResult<Dispatch> {
    Ok(if let Ok(buffer) = given.cast::<Buffer>() {
        dispatch.buffer(&buffer.get().0)
    } else if let Ok(value) = given.cast::<PyBytes>() {
        dispatch.arg(Arg::Value(value.as_bytes().into()))
    } else if given.is_none() {
        dispatch.null()
    } else if let Some(size) = given.getattr_opt("size")? {
        dispatch.local_memory(size.extract()?)
    } else {
        dispatch.arg(Arg::Sampler(Sampler::from_bits(given.getattr("bits")?.extract()?).into()))
    })
}

#[pymethods]
impl Buffer {
    fn slice(&self, start: usize, end: usize) -> PyResult<Buffer> {
        self.0.slice(start..end).map(Buffer).map_err(raised)
    }

    #[allow(unsafe_code)]
    fn read(&self, py: Python, data: PyBuffer<u8>) -> PyResult<()> {
        let data = match data.len_bytes() {
            0 => &mut [],
            _ if data.readonly() || !data.is_c_contiguous() => {
                return Err(PyValueError::new_err("the array must be writable and C-contiguous"));
            }
            // SAFETY: the buffer pins these writable bytes. As with NumPy's own functions, other threads must leave them alone.
            size => unsafe { std::slice::from_raw_parts_mut(data.buf_ptr().cast(), size) },
        };
        py.detach(|| self.0.read_into(data)).map_err(raised)
    }

    fn write(&self, py: Python, data: PyBuffer<u8>) -> PyResult<()> {
        let data = bytes(&data)?;
        py.detach(|| self.0.write(data)).map_err(raised)
    }

    fn fill(&self, pattern: &[u8]) -> PyResult<Event> {
        self.0.fill_with(pattern).map(Event).map_err(raised)
    }

    fn copy_from(&self, source: &Buffer) -> PyResult<Event> {
        self.0.copy_from(&source.0).map(Event).map_err(raised)
    }

    /// Where the host sees its memory, if it does.
    fn address(&self) -> Option<usize> {
        self.0.view().mapped().map(|start| start.expose_provenance().get())
    }
}

#[allow(unsafe_code)]
fn bytes(data: &PyBuffer<u8>) -> PyResult<&[u8]> {
    match data.len_bytes() {
        _ if !data.is_c_contiguous() => Err(PyValueError::new_err("an array is not contiguous")),
        0 => Ok(&[]),
        // SAFETY: the buffer pins these bytes while it is borrowed.
        size => Ok(unsafe { std::slice::from_raw_parts(data.buf_ptr().cast(), size) }),
    }
}

#[pymethods]
impl Event {
    fn is_done(&self) -> bool {
        self.0.is_done()
    }

    /// Raises the failure of a command that is done.
    fn check(&self) -> PyResult<()> {
        self.0.wait().map(drop).map_err(raised)
    }

    fn span(&self) -> Option<(f64, f64)> {
        self.0.span().map(|span| (span.start.as_secs_f64(), span.end.as_secs_f64()))
    }
}
