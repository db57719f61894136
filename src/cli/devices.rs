//! `aclspv devices`: lists the Vulkan devices, or writes the profile of one.

use crate::{Error, Result, output};
use aclspv_runtime::Adapter;
use std::path::PathBuf;

const HELP: &str = "\
Examples:
  aclspv devices
  aclspv devices --profile 0 -o gpu.toml && aclspv compile k.cl --target gpu.toml";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Write the profile of this device: its index in the list, or a part of its name
    #[arg(long, value_name = "DEVICE")]
    profile: Option<String>,
    /// Where to write it
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
}

pub fn main(args: Args) -> Result {
    let text = match args.profile {
        Some(device) => Adapter::choose(Some(&device))
            .and_then(|adapter| adapter.profile())
            .map(|profile| aclspv_driver::profile::profile_to_toml(&profile)),
        None => Adapter::all().and_then(|all| all.iter().enumerate().map(describe).collect()),
    };
    output::write(&args.output, text.map_err(Error::placeless)?.as_bytes())
}

fn describe((index, adapter): (usize, &Adapter)) -> Result<String, aclspv_common::Diagnostic> {
    let ((major, minor), limits) = (adapter.version(), adapter.limits());
    let profile = adapter.profile()?;
    let features: Vec<_> = profile.features.iter().map(|feature| feature.name()).collect();
    let quirks: Vec<_> = profile.quirks.iter().map(|quirk| quirk.name()).collect();
    Ok(format!(
        "{index}: {} ({}, Vulkan {major}.{minor})\n   features: {}\n   quirks: {}\n   limits: {} invocations and {} KiB of local memory a group, {} MiB a buffer\n",
        adapter.name(),
        adapter.kind(),
        features.join(", "),
        quirks.join(", "),
        limits.max_compute_work_group_invocations,
        limits.max_compute_shared_memory_size >> 10,
        limits.max_storage_buffer_range >> 20,
    ))
}
