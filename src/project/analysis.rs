//! Decides on which sides a file is analysed and with which flags, and merges what the sides report.
//! Invariant: the device side has the flags and the fellow files that the build gives it.

use super::Recipe;
use super::recipe::Configuration;
use crate::flags::Flags;
use crate::reflection::Reflection;
use crate::session::{Session, is_same_fault};
use crate::source::Source;
use crate::{Diagnostic, Module, Result, Side};
use aclspv_frontend::preprocess::{self, Disk, Files, declared_side};
use std::path::{Path, PathBuf};

/// How one file is analysed.
pub struct Plan {
    host: Flags,
    device: Flags,
    /// `None` for a file with both sides.
    only: Option<Side>,
    /// The other files of its module.
    fellows: Vec<PathBuf>,
    /// The recipe names no device target, so the target in `device` is only a default.
    is_target_open: bool,
}

/// What the user chose, in the place of the defaults.
#[derive(Clone, Copy, Default)]
pub struct Choice<'a> {
    pub configuration: Option<&'a str>,
    pub side: Option<Side>,
}

impl Plan {
    /// `flags` come after the recipe's.
    pub fn new(source: &Source, flags: &Flags, recipe: Option<&Recipe>, choice: Choice) -> Result<Plan> {
        let (host, device) = (flags.for_host(), flags.clone());
        let mut plan = Plan { host, device, only: None, fellows: Vec::new(), is_target_open: false };
        let mut is_listed = false;
        if let Some(recipe) = recipe {
            let full = |configuration: &Configuration| {
                configuration.flags.clone().relative_to(&recipe.root).followed_by(flags)
            };
            let candidates = recipe.select(choice.configuration)?;
            let listing = candidates.iter().find_map(|known| Some((known, fellows(source, known, &recipe.root)?)));
            is_listed = listing.is_some() && (recipe.names_device || recipe.host.is_none());
            let (device, fellows) = listing.unwrap_or((&candidates[0], Vec::new()));
            let host = full(recipe.host.as_ref().unwrap_or(device)).for_host();
            plan = Plan { host, device: full(device), only: None, fellows, is_target_open: !recipe.names_device };
        }
        let is_plain_c = source.extension() == "c" && !is_listed && !flags.imply_device();
        let only = match declared_side(&source.bytes) {
            _ if flags.target() == Some("host") => Some(Side::Host),
            Some(preprocess::Side::HostAndDevice) => None,
            Some(preprocess::Side::Host) => Some(Side::Host),
            None if is_plain_c => Some(Side::Host),
            Some(preprocess::Side::DeviceOnly) | None => Some(Side::Device),
        };
        Ok(Plan { only: choice.side.or(only), ..plan })
    }

    /// The diagnostics of all its sides as one list, and the record if the device side compiles.
    pub fn analyse(&self, source: &Source, files: &dyn Files) -> Result<(Vec<Diagnostic>, Option<Reflection>)> {
        let (mut host, mut device, mut record) = (Vec::new(), Vec::new(), None);
        if self.only != Some(Side::Device) {
            let mut session = Session::new(self.host.options()?);
            let outcome = session.analyse(source, files);
            host = outcome.map_or_else(|error| error.diagnostics, |()| session.take_warnings());
        }
        if self.only != Some(Side::Host) {
            let fellows = self.fellows.iter().map(|path| Source::read_from(files, path));
            let mut sources = fellows.collect::<Result<Vec<_>>>()?;
            sources.retain(is_for_device);
            sources.insert(0, source.clone());
            (device, record) = match Module::build(Session::new(self.device.options()?), &sources, files) {
                Ok(module) => (module.warnings().into(), Some(module.reflection().clone())),
                Err(error) => (error.diagnostics, None),
            };
        }
        Ok((if self.only.is_none() { merge(host, device) } else { [host, device].concat() }, record))
    }

    /// The flags of a run, and `sources` with the other files of their module. `given` are the user's own flags.
    pub fn program(self, mut sources: Vec<Source>, given: &Flags) -> Result<(Flags, Vec<Source>)> {
        let is_host = given.target() == Some("host");
        let named = Vec::from_iter(sources.iter().map(|source| Disk.identity(source.name.as_ref())));
        for path in self.fellows.iter().filter(|path| !named.contains(&Disk.identity(path))) {
            let fellow = Source::read(path)?;
            let is_for_host = declared_side(&fellow.bytes).is_some_and(|side| side != preprocess::Side::DeviceOnly);
            let belongs = if is_host { is_for_host } else { is_for_device(&fellow) };
            sources.extend(belongs.then_some(fellow));
        }
        let flags = match given.target() {
            Some("host") => self.host,
            // A Vulkan device then runs code for its own profile, as it does with no recipe.
            None if self.is_target_open => self.device.without_target(),
            _ => self.device,
        };
        Ok((flags, sources))
    }

    /// The flags of each side that is analysed, the host's first.
    pub fn flags_of_sides(&self) -> Vec<&Flags> {
        match self.only {
            Some(Side::Host) => vec![&self.host],
            Some(Side::Device) => vec![&self.device],
            None => vec![&self.host, &self.device],
        }
    }

    /// The other files of its module.
    pub fn fellows(&self) -> &[PathBuf] {
        &self.fellows
    }
}

pub fn is_for_device(source: &Source) -> bool {
    declared_side(&source.bytes) != Some(preprocess::Side::Host)
}

/// The other files of the first module that holds `source`.
fn fellows(source: &Source, configuration: &Configuration, root: &Path) -> Option<Vec<PathBuf>> {
    let identity = |path: &Path| Disk.identity(path);
    let own = identity(source.name.as_ref());
    configuration.modules.values().find_map(|files| {
        let others: Vec<_> = files.iter().map(|file| root.join(file)).filter(|path| identity(path) != own).collect();
        (others.len() < files.len()).then_some(others)
    })
}

/// What both sides report stands once. The rest is tagged with its side.
fn merge(host: Vec<Diagnostic>, mut device: Vec<Diagnostic>) -> Vec<Diagnostic> {
    device.iter_mut().for_each(|diagnostic| diagnostic.side = Some(Side::Device));
    let mut merged = device;
    for mut diagnostic in host {
        match merged.iter_mut().find(|known| is_same_fault(known, &diagnostic)) {
            Some(known) => known.side = None,
            None => {
                diagnostic.side = Some(Side::Host);
                merged.push(diagnostic);
            }
        }
    }
    merged.sort_by_key(|diagnostic| diagnostic.location.as_ref().map(|at| (at.file.clone(), at.line, at.column)));
    merged
}
