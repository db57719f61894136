//! The devices that could be opened: each Vulkan device, GPUs first, and then the interpreter.

use super::{Backend, Interpreter, Vulkan};
use crate::{Error, Result};
use aclspv_common::Options;
use aclspv_common::options::Standard;
use aclspv_device::{Device, Info, code, failure};
use aclspv_runtime::{Adapter, DEVICE_VARIABLE};

pub struct Candidate {
    pub info: Info,
    /// The interpreter has none.
    adapter: Option<Adapter>,
}

impl Candidate {
    pub fn interpreter() -> Candidate {
        Candidate { info: aclspv_interp::Interpreter::get().info().clone(), adapter: None }
    }

    pub fn all() -> Vec<Candidate> {
        let describe = |adapter: Adapter| Some(Candidate { info: adapter.info().ok()?, adapter: Some(adapter) });
        Adapter::all().unwrap_or_default().into_iter().filter_map(describe).chain([Candidate::interpreter()]).collect()
    }

    /// The interpreter for `interp`, the device with this index, or the first that has `name` in its own.
    pub fn named(name: &str) -> Result<Candidate> {
        if name == aclspv_interp::Interpreter::NAME {
            return Ok(Candidate::interpreter());
        }
        let mut all = Candidate::all();
        let index = match name.parse::<usize>() {
            Ok(index) => (index < all.len()).then_some(index),
            Err(_) => all.iter().position(|each| each.info.name.to_lowercase().contains(&name.to_lowercase())),
        };
        index.map(|index| all.swap_remove(index)).ok_or_else(|| {
            let unknown = failure(code::UNKNOWN_DEVICE, format!("no device is '{name}'"));
            let listed = all.iter().enumerate().map(|(index, each)| format!("{index}: {}", each.info.name));
            Error::placeless(listed.fold(unknown, |unknown, line| unknown.help(line)))
        })
    }

    /// The value of `ACLSPV_DEVICE`, if that is set.
    pub fn wanted() -> Option<String> {
        std::env::var(DEVICE_VARIABLE).ok().filter(|name| !name.is_empty())
    }

    /// All of them, or the one that the environment names.
    pub fn shown() -> Vec<Candidate> {
        Candidate::wanted().map_or_else(Candidate::all, |name| Vec::from_iter(Candidate::named(&name)))
    }

    /// Opens it. The interpreter gets the settings in `interpreter`. Unless `draws`, Vulkan prefers a compute-only queue.
    pub fn open_for(&self, interpreter: Interpreter, draws: bool) -> Result<Backend> {
        let Some(adapter) = &self.adapter else { return Ok(interpreter.into()) };
        let opened = aclspv_runtime::Vulkan::open_for(adapter.clone(), draws).map_err(Error::placeless)?;
        Ok(Vulkan::from_open(opened).into())
    }

    /// The macros of the extensions and the optional features that kernels have on it.
    pub fn optional_features(&self) -> Vec<&'static str> {
        let options = Options { profile: self.info.profile.clone(), standard: Standard::Cl3_0, ..Options::default() };
        aclspv_frontend::preprocess::optional_features(&options).collect()
    }
}
