//! Leaves one launch for `aclspv exec --capture`: its source, its sizes, and its arguments before and after it runs.
//! The call that enqueues it waits for it.

use crate::kernel::Kernel;
use crate::{Result, checking};
use aclspv_device::{Arg, Command, Dispatch, Event, Place, Sampling, Transfer, View};
use aclspv_driver::element::Element;
use aclspv_driver::exec::scrutiny::{self, BufferUse};
use aclspv_driver::exec::{self, CAPTURE_VARIABLE, CapturedArg, Choice, LAUNCH_VARIABLE, LaunchInfo, Origin};
use opencl_sys::*;
use std::io::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The launch to capture, and the folder that gets its files.
pub static WANTED: LazyLock<Option<(Choice, PathBuf)>> = LazyLock::new(|| {
    Some((std::env::var(LAUNCH_VARIABLE).ok()?.parse().ok()?, std::env::var_os(CAPTURE_VARIABLE)?.into()))
});

pub struct Capture {
    folder: &'static PathBuf,
    manifest: exec::Capture,
    args: Vec<Arg>,
}

/// `None` unless this is the launch that is wanted.
pub fn choose(
    kernel: &Kernel,
    origin: &Origin,
    device: &str,
    dispatch: &Dispatch,
    launch: &LaunchInfo,
) -> Option<Capture> {
    static MATCHES: AtomicU64 = AtomicU64::new(0);
    let (choice, folder) = WANTED.as_ref()?;
    let is_counted = choice.kernel.as_ref().is_none_or(|name| *name == launch.kernel);
    // Of several processes, the first to get there makes the folder.
    if !is_counted || MATCHES.fetch_add(1, Relaxed) + 1 != choice.number || std::fs::create_dir(folder).is_err() {
        return None;
    }
    let (args, uses) = (&dispatch.args, checking::buffer_uses(kernel));
    let views = || args.iter().filter_map(|arg| if let Arg::Buffer(view) = arg { Some(view) } else { None });
    let manifest = exec::Capture {
        launch: launch.clone(),
        device: device.into(),
        origin: origin.clone(),
        args: (0..args.len()).map(|index| describe(kernel, args, index, uses[index])).collect(),
        has_overlap: views().any(|one| views().any(|other| one != other && one.overlaps(other))),
    };
    Some(Capture { folder, manifest, args: args.clone() })
}

fn describe(kernel: &Kernel, args: &[Arg], index: usize, stated: BufferUse) -> CapturedArg {
    let number = Element::of(kernel.record.args[index].data_type).map(|element| element.to_string());
    match &args[index] {
        Arg::Buffer(view) => {
            let is_same = |other: &Arg| matches!(other, Arg::Buffer(other) if other == view);
            if let Some(holder) = args[..index].iter().position(is_same) {
                return CapturedArg::SameAs(holder);
            }
            let words = [
                stated.is_read_only.then_some("read_only"),
                stated.is_write_only.then_some("write_only"),
                scrutiny::is_unfilled(view).then_some("unfilled"),
            ];
            CapturedArg::Buffer { number, uses: words.into_iter().flatten().map(Into::into).collect() }
        }
        Arg::Value(_) => CapturedArg::Value { number },
        &Arg::Local(size) => CapturedArg::Local(size),
        Arg::Null => CapturedArg::Null,
        Arg::Image(image, _) => CapturedArg::Image { format: image.layout.format.codes(), size: image.layout.size },
        Arg::Sampler(Sampling { sampler, .. }) => CapturedArg::Sampler(sampler.bits()),
    }
}

impl Capture {
    /// Runs `launch` between two copies of its arguments. `submit` puts a command in its queue, after its wait list.
    pub fn around(self, launch: Command, submit: impl Fn(Command) -> Result<Event>) -> Result<Event> {
        let before = self.save("in", &submit);
        let event = submit(launch)?;
        // An out-of-order queue would not wait by itself.
        event.wait();
        let saved = before.and_then(|()| self.save("out", &submit)).and_then(|()| self.save_manifest());
        if let Err(why) = saved {
            _ = writeln!(std::io::stderr(), "error: the launch cannot be captured: {why}");
        }
        Ok(event)
    }

    /// It is written last, so that `aclspv exec` never takes half a capture for a whole one.
    fn save_manifest(&self) -> std::io::Result<()> {
        std::fs::write(self.folder.join(exec::MANIFEST), serde_json::to_vec(&self.manifest)?)
    }

    /// Writes the bytes of each argument to a file that is named by its index.
    fn save(&self, extension: &str, submit: &impl Fn(Command) -> Result<Event>) -> std::io::Result<()> {
        for (index, arg) in self.args.iter().enumerate() {
            let bytes = match arg {
                Arg::Buffer(view) => {
                    fetch(Place::tight(view.clone(), [view.size(), 1, 1]), [view.size(), 1, 1], submit)
                }
                Arg::Image(image, _) => fetch(image.place([0; 3]), image.layout.extent(image.layout.size), submit),
                Arg::Value(bytes) => Ok(bytes.to_vec()),
                _ => continue,
            };
            let bytes = bytes.map_err(|code| std::io::Error::other(format!("a copy has failed with error {code}")))?;
            std::fs::write(self.folder.join(format!("{index}.{extension}")), bytes)?;
        }
        Ok(())
    }
}

fn fetch(from: Place, extent: [u64; 3], submit: &impl Fn(Command) -> Result<Event>) -> Result<Vec<u8>> {
    let host = View::on_host(extent.iter().product()).or(Err(CL_OUT_OF_HOST_MEMORY))?;
    let copy = Transfer::new(from, Place::tight(host.clone(), extent), extent).or(Err(CL_INVALID_VALUE))?;
    submit(copy.into())?.wait().outcome().or(Err(CL_OUT_OF_RESOURCES))?;
    host.to_vec().ok_or(CL_OUT_OF_HOST_MEMORY)
}
